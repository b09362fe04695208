//! `installer-access` and `installer-escalation`: helm would be refused, run as this account.

use std::collections::{BTreeMap, BTreeSet};

use super::Context;
use super::phrase;
use crate::checker::needs::Scope;
use crate::checker::needs::installer::{Command, Installer, Lack, Purpose, Release};
use crate::checker::rbac::{Account, Permission, Policy, PolicyRule, User};
use crate::checker::report::{Finding, InstallerRoles, Severity};
use crate::checker::source::Location;

/// The findings, and for each installer the smallest roles that would do.
pub fn check(context: &Context<'_>) -> (Vec<Finding>, Vec<InstallerRoles>) {
    let objects = context.input;
    let (mut findings, mut roles) = (Vec::new(), Vec::new());
    for given in objects.installers {
        let beforehand = [objects.cluster, &given.cluster];
        let cluster = Policy::new(
            beforehand.iter().flat_map(|it| &it.roles).cloned(),
            beforehand.iter().flat_map(|it| &it.bindings).cloned(),
        );
        let release = Release {
            name: objects.release,
            namespace: context.input.namespace,
            manifests: context.manifests,
            origin: context.input.settings_location(),
            cluster: &cluster,
            resources: &context.resources,
        };
        let (helm, wait, create_namespace) = (given.helm, given.wait, given.create_namespace);
        let installer = Installer {
            user: &given.user,
            helm,
            wait,
            create_namespace,
        };
        let lacks = release.lacks(&installer);
        roles.push(InstallerRoles {
            user: given.user.clone(),
            helm,
            chart: context.input.chart.to_owned(),
            profile: context.input.profile.to_owned(),
            sufficient: lacks.is_empty(),
            roles: release.smallest_roles(&installer),
        });
        let first = findings.len();
        findings.extend(report(&installer, &lacks));
        let held = cluster.rules_for(&User::named(&given.user));
        if held
            .iter()
            .all(|bound| Policy::is_builtin_binding(bound.binding))
            && let Some(finding) = findings.get_mut(first)
        {
            finding.message += " No binding names this user: give its roles with `--cluster`, and its full \
                                name, as in `system:serviceaccount:NAMESPACE:NAME`.";
        }
    }
    (findings, roles)
}

/// One finding for each permission. Those on one resource share a fix, so that they read as one.
fn report(installer: &Installer<'_>, lacks: &[Lack]) -> Vec<Finding> {
    let mut by_resource: BTreeMap<_, BTreeMap<&str, Vec<&Lack>>> = BTreeMap::new();
    for lack in lacks {
        let target = PolicyRule {
            verbs: Vec::new(),
            ..lack.rule.clone()
        };
        let verbs = by_resource
            .entry((rule_name(lack.purpose), &lack.namespace, target))
            .or_default();
        verbs.entry(&lack.rule.verbs[0]).or_default().push(lack);
    }
    let mut findings = Vec::new();
    for ((_, namespace, target), verbs) in by_resource {
        let rule = PolicyRule {
            verbs: verbs.keys().map(|&verb| verb.into()).collect(),
            ..target
        };
        let role = match namespace {
            Some(namespace) => format!("the installer's Role in {namespace:?}"),
            None => "the installer's ClusterRole".into(),
        };
        let fix = format!("# add to {role}\n{}", rule.to_yaml());
        findings.extend(verbs.values().map(|lacks| Finding {
            fix: Some(fix.clone()),
            ..finding(installer, lacks)
        }));
    }
    findings
}

fn rule_name(purpose: Purpose) -> &'static str {
    match purpose {
        Purpose::Request | Purpose::Tolerated => "installer-access",
        _ => "installer-escalation",
    }
}

fn finding(installer: &Installer<'_>, lacks: &[&Lack]) -> Finding {
    let purpose = lacks
        .iter()
        .map(|lack| lack.purpose)
        .min()
        .unwrap_or(Purpose::Request);
    let lacks: Vec<_> = lacks
        .iter()
        .filter(|lack| lack.purpose == purpose)
        .collect();
    let Lack {
        rule, namespace, ..
    } = lacks[0];
    let (group, name) = (rule.api_groups.first(), rule.resource_names.first());
    let resource = rule
        .resources
        .first()
        .unwrap_or_else(|| &rule.non_resource_urls[0]);
    let permission = Permission::new(&rule.verbs[0], group.cloned().unwrap_or_default(), resource);
    let scope = namespace.clone().map_or(Scope::Cluster, Scope::Namespace);

    let commands: BTreeSet<_> = lacks.iter().map(|lack| lack.command).collect();
    let commands = listed(commands.into_iter().map(|command| match command {
        Command::Install => "install",
        Command::Upgrade => "upgrade",
        Command::Uninstall => "uninstall",
    }));
    let objects = listed(
        lacks
            .iter()
            .map(|lack| lack.object.as_str())
            .collect::<BTreeSet<_>>()
            .into_iter(),
    );
    let helm = installer.helm;
    let why = match purpose {
        Purpose::Request => {
            format!("Helm {helm} needs that to {commands} the chart, for {objects}.")
        }
        Purpose::Tolerated => {
            format!(
                "Helm {helm} asks for that to {commands} the chart, for {objects}, but can get by without."
            )
        }
        Purpose::Grant => {
            format!(
                "It cannot {commands} the chart, since nobody may grant what they do not hold. That is granted by {objects}."
            )
        }
        Purpose::Aggregation => {
            format!(
                "It cannot {commands} the chart, since the `aggregationRule` of {objects} takes that."
            )
        }
        Purpose::EarlyBinding => format!(
            "It cannot {commands} the chart, since helm creates {objects} before its role exists. \
             A `helm.sh/hook-weight` that puts the role first would also do."
        ),
        Purpose::UnknownRole => format!(
            "Without that it must hold all that the role of {objects} grants, and that role is unknown. \
             Give it with `--cluster`."
        ),
    };
    let severity = match purpose {
        Purpose::Tolerated | Purpose::UnknownRole => Severity::Warning,
        _ => Severity::Error,
    };
    let who =
        Account::from_user_name(installer.user).map_or(installer.user.into(), |it| it.to_string());
    let message = format!(
        "The installer `{who}` lacks {}. {why}",
        phrase(&permission, &scope, name.map(String::as_str))
    );
    let evidence: BTreeSet<&Location> = lacks.iter().map(|lack| &lack.origin).collect();
    Finding {
        account: Some(installer.user.into()),
        verb: Some(permission.verb),
        group: group.cloned(),
        resource: Some(permission.resource),
        scope: Some(scope.parts().0.into()),
        namespace: namespace.clone(),
        name: name.cloned(),
        evidence: evidence.into_iter().cloned().collect(),
        ..Finding::new(rule_name(purpose), severity, message)
    }
}

/// As in "a, b and c", or "a, b and 7 more".
fn listed<'a>(items: impl Iterator<Item = &'a str>) -> String {
    match &items.collect::<Vec<_>>()[..] {
        [a, b] => format!("{a} and {b}"),
        [a, b, c] => format!("{a}, {b} and {c}"),
        [a, b, rest @ ..] => format!("{a}, {b} and {} more", rest.len()),
        few => few.concat(),
    }
}
