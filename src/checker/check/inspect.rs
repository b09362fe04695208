//! Applies every rule to one chart, under one profile, in one tree.

use std::collections::HashMap;
use std::sync::Arc;

use super::grants;
use super::grants::Held;
use super::plan::{Standing, Target};
use crate::checker::needs::go::{Analysis, Coverage, Program, Runs};
use crate::checker::needs::{Cause, Need, Scope, Unchecked, implied};
use crate::checker::package::Failure;
use crate::checker::package::{self, Manifests, Object, Rendered};
use crate::checker::rbac::{Account, Binding, Policy, Resources, Role};
use crate::checker::report::{Finding, Grant, InstallerRoles};
use crate::checker::rules;
use crate::checker::settings::Settings;
use crate::checker::source::{Location, Tree};

/// The objects that a target comes to.
pub struct Objects {
    pub rendered: Arc<Rendered>,
    /// Those that exist beforehand.
    pub cluster: Manifests,
    pub installers: Vec<Installer>,
    pub release: String,
}

impl Objects {
    fn has_account(&self, is_it: impl Fn(&Account) -> bool) -> bool {
        let Manifests {
            accounts,
            workloads,
            ..
        } = &self.rendered.manifests;
        accounts
            .iter()
            .chain(workloads.iter().map(|it| &it.account))
            .any(is_it)
    }
}

pub struct Installer {
    pub user: String,
    /// Helm's major version.
    pub helm: u32,
    pub create_namespace: bool,
    pub wait: bool,
    /// What exists where it runs, beside `Objects::cluster`.
    pub cluster: Manifests,
}

pub struct Subject<'a> {
    pub target: &'a Target,
    pub tree: &'a Tree,
    pub settings: &'a Settings,

    pub is_base: bool,
    /// Each target that could be loaded, in order.
    pub all: &'a [(&'a Target, &'a Objects)],
}

impl Subject<'_> {
    /// Whether any chart, under any profile, has an account of this name or gives one a role.
    fn is_known(&self, account: &Account) -> bool {
        self.all.iter().any(|(_, objects)| {
            let bindings = objects
                .rendered
                .manifests
                .bindings
                .iter()
                .chain(&objects.cluster.bindings);
            objects.has_account(|own| own.name == account.name)
                || bindings
                    .flat_map(Binding::accounts)
                    .any(|bound| bound.name == account.name)
        })
    }

    /// A declared need is for the charts that have its account. If none has, it is for the first.
    fn answers_for(&self, objects: &Objects, account: &Account) -> bool {
        objects.has_account(|own| own == account)
            || self
                .all
                .first()
                .is_none_or(|(first, _)| first.chart == self.target.chart)
                && !self.all.iter().any(|(_, other)| {
                    other.has_account(|own| own.name == account.name)
                        && !std::ptr::eq(*other, objects)
                })
    }
}

#[derive(Default)]
pub struct Inspection {
    pub findings: Vec<Finding>,
    pub unchecked: Vec<Unchecked>,
    pub held: Held,
    pub grants: Vec<Grant>,
    pub needs: Vec<Need>,
    pub coverage: Vec<Coverage>,
    pub installers: Vec<InstallerRoles>,
}

/// All that a rule may look at.
pub struct Context<'a> {
    pub target: &'a Target,
    pub settings: &'a Settings,
    pub objects: &'a Objects,
    /// The chart's own objects.
    pub manifests: &'a Manifests,
    /// The built-in roles, the cluster's and the chart's.
    pub policy: Policy,
    pub resources: Resources,
    pub analysis: Analysis,
    headers: HashMap<(&'a str, &'a str, &'a str), &'a Object>,
}

impl<'a> Context<'a> {
    /// The release's namespace.
    pub fn namespace(&self) -> &str {
        &self.target.install.namespace
    }

    /// The chart's header for this role, unless it is built in or the cluster's.
    pub fn role_header(&self, role: &Role) -> Option<&'a Object> {
        let kind = if role.namespace().is_some() {
            "Role"
        } else {
            "ClusterRole"
        };
        self.headers
            .get(&(kind, role.namespace().unwrap_or_default(), role.name()))
            .copied()
    }

    pub fn binding_header(&self, binding: &Binding) -> Option<&'a Object> {
        let kind = if binding.namespace().is_some() {
            "RoleBinding"
        } else {
            "ClusterRoleBinding"
        };
        self.headers
            .get(&(
                kind,
                binding.namespace().unwrap_or_default(),
                binding.name(),
            ))
            .copied()
    }

    /// Whether the source of all that `account` runs was found.
    pub fn has_source(&self, account: &Account) -> bool {
        self.analysis
            .coverage
            .iter()
            .any(|it| it.account == *account)
            && !self.analysis.without_source.contains(account)
    }

    /// Where the settings are, for evidence.
    pub fn settings_file(&self) -> Location {
        let declaration = || Location {
            path: self.chart_file("Chart.yaml"),
            line: None,
        };
        self.settings.origin.clone().unwrap_or_else(declaration)
    }

    pub fn chart_file(&self, name: &str) -> String {
        package::join(
            if self.target.chart == "." {
                ""
            } else {
                &self.target.chart
            },
            name,
        )
    }

    /// Only a cluster-wide grant covers a resource that has no namespace.
    fn correct_scope(&self, need: &mut Need) {
        let plural = need
            .permission
            .resource
            .split('/')
            .next()
            .unwrap_or_default();
        let resource = self.resources.by_plural(&need.permission.group, plural);
        // A request for one namespace counts as made inside it.
        let is_own_namespace = plural == "namespaces"
            && !matches!(&*need.permission.verb, "create" | "list" | "watch");
        if resource.is_some_and(|resource| !resource.namespaced) && !is_own_namespace {
            need.scope = Scope::Cluster;
        }
    }
}

pub fn inspect(
    subject: &Subject<'_>,
    objects: &Objects,
    program: &Program<'_>,
) -> Result<Inspection, Failure> {
    let Subject {
        target, settings, ..
    } = *subject;
    let (manifests, cluster) = (&objects.rendered.manifests, &objects.cluster);
    let namespace = &target.install.namespace;
    let must_exist = !subject.is_base && target.standing == Standing::Own;
    let runs: Vec<Runs> = (target.runs.iter())
        .filter(|runs| must_exist || package::resolve(subject.tree, &runs.package).is_ok())
        .map(|runs| Runs {
            account: runs.account.in_release(namespace),
            package: runs.package.clone(),
        })
        .collect();
    let analysis = program
        .analyse(manifests, &runs)
        .map_err(|error| Failure::new(format!("{error:#}")))?;
    let mut context = Context {
        target,
        settings,
        objects,
        manifests,
        policy: Policy::new(
            cluster.roles.iter().chain(&manifests.roles).cloned(),
            cluster.bindings.iter().chain(&manifests.bindings).cloned(),
        ),
        resources: Resources::with(
            manifests
                .crds
                .iter()
                .chain(&cluster.crds)
                .map(package::Crd::resource),
        ),
        analysis,
        headers: manifests
            .objects
            .iter()
            .map(|it| ((&*it.kind, &*it.namespace, &*it.name), it))
            .collect(),
    };

    let mut needs = std::mem::take(&mut context.analysis.needs);
    needs.retain(|need| {
        need.cause != Cause::OwnerReference || settings.owner_references != Some(false)
    });
    let declared = settings
        .needs
        .iter()
        .flat_map(|it| it.needs(namespace, &context.settings_file()));
    needs.extend(declared.filter(|need| subject.answers_for(objects, &need.account)));
    needs.extend(implied::needs(manifests, &context.policy, |account| {
        !context.has_source(account)
    }));
    needs
        .iter_mut()
        .for_each(|need| context.correct_scope(need));
    context.analysis.needs = needs;

    let held = Held::of(&context)?;

    let (mut findings, installers) = rules::installer::check(&context);
    findings.extend(rules::apply(&context));

    let grants = if subject.is_base {
        Vec::new()
    } else {
        grants::list(&held, &context.analysis.needs)
    };
    let settings_file = context.settings_file();
    let Analysis {
        needs,
        mut unchecked,
        coverage,
        ..
    } = context.analysis;
    unchecked.extend(objects.rendered.omitted.iter().map(|omitted| Unchecked {
        what: format!("the dependency `{}` of `{}`", omitted.name, target.chart),
        why: omitted.why.clone(),
    }));
    let unread = objects.rendered.unread.iter().cloned();
    unchecked.extend(unread.map(|(what, why)| Unchecked { what, why }));
    let banned = settings
        .prohibitions
        .iter()
        .flat_map(|it| it.needs(namespace, &settings_file));
    unchecked.extend(
        banned
            .filter(|it| !subject.is_known(&it.account))
            .map(|banned| Unchecked {
                what: format!("the prohibition at {}", banned.location),
                why: format!(
                    "no chart has the account `{}`; is it misspelt?",
                    banned.account
                ),
            }),
    );
    Ok(Inspection {
        findings,
        unchecked,
        held,
        grants,
        needs,
        coverage,
        installers,
    })
}
