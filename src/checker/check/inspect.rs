//! Applies every rule to one chart, under one profile, in one tree.

use std::sync::Arc;

use super::plan::{Standing, Target};
use crate::checker::confidence::Companions;
use crate::checker::needs::Cause;
use crate::checker::needs::go::{Program, Runs};
use crate::checker::package::{self, Failure, Manifests, Rendered};
use crate::checker::rbac::{Account, Binding};
use crate::checker::rules::{self, Inspection, Installer};
use crate::checker::settings::Settings;
use crate::checker::source::Tree;
use crate::checker::unchecked::{Unchecked, UncheckedKind};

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

pub struct Subject<'a> {
    pub target: &'a Target,
    pub tree: &'a Tree,
    pub settings: &'a Settings,
    pub companions: &'a Companions,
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
    let mut analysis = program
        .analyse(manifests, &runs)
        .map_err(|error| Failure::new(format!("{error:#}")))?;
    let input = rules::Input {
        chart: &target.chart,
        profile: &target.profile,
        release: &objects.release,
        namespace,
        is_helm_chart: target.install.manifests.is_empty(),
        rendered: &objects.rendered,
        cluster,
        installers: &objects.installers,
        declared_needs: &settings.needs,
        prohibitions: &settings.prohibitions,
        settings_file: settings.origin.as_ref(),
        companions: subject.companions,
        is_base: subject.is_base,
    };
    let settings_file = input.settings_location();
    if settings.owner_references == Some(false) {
        analysis
            .needs
            .retain(|need| need.cause != Cause::OwnerReference);
    }
    let declared = settings
        .needs
        .iter()
        .flat_map(|it| it.needs(namespace, &settings_file))
        .filter(|need| subject.answers_for(objects, &need.account));
    let mut inspection = rules::inspect(&input, analysis, declared.collect())?;

    let unchecked = &mut inspection.unchecked;
    unchecked.extend(objects.rendered.omitted.iter().map(|omitted| Unchecked {
        kind: UncheckedKind::Dependency,
        what: format!("the dependency `{}` of `{}`", omitted.name, target.chart),
        why: omitted.why.clone(),
    }));
    let unread = objects.rendered.unread.iter().cloned();
    unchecked.extend(unread.map(|(what, why)| Unchecked::new(UncheckedKind::File, what, why)));
    let banned = settings
        .prohibitions
        .iter()
        .flat_map(|it| it.needs(namespace, &settings_file));
    unchecked.extend(
        banned
            .filter(|it| !subject.is_known(&it.account))
            .map(|banned| Unchecked {
                kind: UncheckedKind::Prohibition,
                what: format!("the prohibition at {}", banned.location),
                why: format!(
                    "no chart has the account `{}`; is it misspelt?",
                    banned.account
                ),
            }),
    );
    Ok(inspection)
}
