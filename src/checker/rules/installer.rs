//! What each installer lacks, and the findings that say so. `installer-access` and
//! `installer-escalation` share this.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Rule;
use super::context::{Input, Installer};
use super::finding::Finding;
use super::fix::{self, Fix};
use super::wording::join_first_few;
use crate::checker::grants::{Access, Grants, Holder};
use crate::checker::needs::Doubt;
use crate::checker::needs::installer::{self, Command, MissingPermission, Purpose, Release};
use crate::checker::package::Manifests;
use crate::checker::rbac::{Combination, Policy, PolicyRule, Resources, User};

/// What one installer needs for one chart under one profile.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct InstallerRoles {
    pub user: String,
    /// Helm's major version.
    pub helm: u32,
    pub chart: String,
    pub profile: String,
    /// Whether it has all that it needs already.
    pub sufficient: bool,
    /// The smallest roles that would do, and their bindings, as YAML.
    pub roles: String,
}

/// The result of trying one installer on the package.
pub struct InstallerCheck {
    pub roles: InstallerRoles,
    /// Whether any binding, other than the built-in ones, applies to the installer.
    pub has_binding: bool,
    missing: Vec<MissingPermission>,
    /// The objects that exist where this installer runs.
    existing: Manifests,
}

/// A rule without its verbs, and the namespace in which it is missing.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct MissingTarget<'a> {
    namespace: Option<&'a str>,
    rule: PolicyRule,
}

impl InstallerCheck {
    pub fn run(input: &Input<'_>, resources: &Resources, given: &Installer) -> Self {
        let mut existing = input.cluster.clone();
        existing.extend(given.cluster.clone());
        let cluster = existing.policy();
        let release = Release {
            name: input.release,
            namespace: input.namespace,
            manifests: &input.rendered.manifests,
            origin: input.settings_location(),
            cluster: &cluster,
            resources,
        };
        let installer = installer::Installer {
            user: &given.user,
            helm: given.helm,
            wait: given.wait,
            create_namespace: given.create_namespace,
        };
        let missing = release.missing_permissions(&installer);
        let rules = cluster.rules_for(&User::named(&given.user));
        Self {
            roles: InstallerRoles {
                user: given.user.clone(),
                helm: given.helm,
                chart: input.chart.to_owned(),
                profile: input.profile.to_owned(),
                sufficient: missing.is_empty(),
                roles: release.smallest_roles(&installer),
            },
            has_binding: rules
                .iter()
                .any(|bound| !Policy::is_builtin_binding(bound.binding)),
            missing,
            existing,
        }
    }

    /// One finding for each permission. Those on one resource share a fix, so they are shown as one.
    pub fn findings(&self, rule: Rule) -> Vec<Finding> {
        let mut by_target: BTreeMap<MissingTarget<'_>, BTreeMap<&str, Vec<&MissingPermission>>> =
            BTreeMap::new();
        for permission in &self.missing {
            if rule_for(permission.purpose) != rule {
                continue;
            }
            let target = MissingTarget {
                namespace: permission.namespace.as_deref(),
                rule: PolicyRule {
                    verbs: Vec::new(),
                    ..permission.rule.clone()
                },
            };
            let by_verb = by_target.entry(target).or_default();
            by_verb
                .entry(&permission.rule.verbs[0])
                .or_default()
                .push(permission);
        }

        if by_target.is_empty() {
            return Vec::new();
        }

        let grants = Grants::new(&self.existing, &Manifests::default());
        let mut findings = Vec::new();
        for (target, by_verb) in by_target {
            let missing_rule = PolicyRule {
                verbs: by_verb.keys().map(|verb| verb.to_string()).collect(),
                ..target.rule
            };
            let fix =
                fix::grant_to_installer(&grants, &self.roles.user, target.namespace, &missing_rule);
            for missing in by_verb.into_values() {
                findings.extend(self.finding(rule, missing, &fix));
            }
        }
        findings
    }

    /// `missing` are all for one permission, which several objects or commands may need.
    fn finding(
        &self,
        rule: Rule,
        mut missing: Vec<&MissingPermission>,
        fix: &Fix,
    ) -> Option<Finding> {
        let most_serious = *missing.iter().min_by_key(|permission| permission.purpose)?;
        let purpose = most_serious.purpose;
        missing.retain(|permission| permission.purpose == purpose);

        let Combination { request, .. } = most_serious.rule.combinations().next()?;
        let holder = Holder::of_user_name(&self.roles.user);
        let access = Access::of_request(holder, most_serious.namespace.as_deref(), &request);
        let mut finding = Finding::about_access(rule, access);
        finding.add_detail(why_needed(purpose, &missing, self.roles.helm));
        match purpose {
            Purpose::Tolerated => finding.add_doubts(Doubt::HelmContinues),
            Purpose::UnknownRole => finding.add_doubts(Doubt::UnknownRole),
            _ => {}
        }
        let origins: BTreeSet<_> = missing
            .iter()
            .map(|permission| &permission.origin)
            .collect();
        finding.evidence = origins.into_iter().cloned().collect();
        finding.fix = Some(fix.clone());
        Some(finding)
    }
}

pub fn title(installer: &Holder, access: &str) -> String {
    format!("The installer `{installer}` lacks {access}")
}

fn rule_for(purpose: Purpose) -> Rule {
    match purpose {
        Purpose::Request | Purpose::Tolerated => Rule::InstallerAccess,
        Purpose::Grant | Purpose::Aggregation | Purpose::EarlyBinding | Purpose::UnknownRole => {
            Rule::InstallerEscalation
        }
    }
}

fn why_needed(purpose: Purpose, missing: &[&MissingPermission], helm: u32) -> String {
    let commands: BTreeSet<Command> = missing
        .iter()
        .map(|permission| permission.command)
        .collect();
    let commands: Vec<_> = commands.into_iter().map(command_name).collect();
    let commands = join_first_few(&commands);
    let objects: BTreeSet<String> = missing
        .iter()
        .map(|permission| permission.object.clone())
        .collect();
    let objects = join_first_few(&Vec::from_iter(objects));
    match purpose {
        Purpose::Request => {
            format!("Helm {helm} needs that to {commands} the chart, for {objects}.")
        }
        Purpose::Tolerated => format!(
            "Helm {helm} asks for that to {commands} the chart, for {objects}, but continues if it is refused."
        ),
        Purpose::Grant => format!(
            "It cannot {commands} the chart, because a user may only grant what they hold, and this \
             is granted by {objects}."
        ),
        Purpose::Aggregation => format!(
            "It cannot {commands} the chart, because the `aggregationRule` of {objects} requires that."
        ),
        Purpose::EarlyBinding => format!(
            "It cannot {commands} the chart, because helm creates {objects} before its role exists. \
             A `helm.sh/hook-weight` that puts the role first would also fix this."
        ),
        Purpose::UnknownRole => format!(
            "Without that it must hold all that the role of {objects} grants, and that role is \
             unknown. Pass the role's manifest with `--cluster`."
        ),
    }
}

fn command_name(command: Command) -> String {
    let name = match command {
        Command::Install => "install",
        Command::Upgrade => "upgrade",
        Command::Uninstall => "uninstall",
    };
    name.to_owned()
}
