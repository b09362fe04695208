//! `missing-role`, `missing-account` and `wrong-namespace`: objects that name what is not there.

use std::collections::{BTreeMap, BTreeSet};

use super::Context;
use super::fix;
use crate::checker::package::{Object, Workload};
use crate::checker::rbac::yaml::scalar;
use crate::checker::rbac::{Account, Binding, Subject};
use crate::checker::report::{Finding, Severity};
use crate::toml_file::closest;

pub fn check(context: &Context<'_>) -> Vec<Finding> {
    let mut accounts = Accounts {
        created: BTreeMap::new(),
        running: BTreeSet::new(),
    };
    for account in context
        .manifests
        .accounts
        .iter()
        .chain(&context.input.cluster.accounts)
    {
        accounts
            .created
            .entry(&account.name)
            .or_default()
            .insert(&account.namespace);
    }
    accounts.running.extend(
        context
            .manifests
            .workloads
            .iter()
            .map(|workload| &workload.account),
    );

    let workloads = context
        .manifests
        .workloads
        .iter()
        .filter(|workload| !accounts.has(&workload.account));
    let mut findings: Vec<_> = workloads
        .map(|workload| missing_account(context, &accounts, workload))
        .collect();
    for binding in &context.manifests.bindings {
        let Some(header) = context.grants.binding_header(binding) else {
            continue;
        };
        if context.grants.policy.role_of(binding).is_none() {
            findings.push(missing_role(context, binding, header));
        }
        for (index, subject) in binding.subjects.iter().enumerate() {
            findings.extend(
                lost_subject(context, &accounts, binding, subject).map(|finding| Finding {
                    account: subject
                        .account(binding.namespace())
                        .map(|account| account.user_name()),
                    name: Some(binding.name().to_owned()),
                    evidence: vec![header.item_origin(index)],
                    fix: finding.fix.as_ref().map(|yaml| {
                        format!(
                            "# {}: in this subject, write\n{yaml}\n",
                            header.item_origin(index)
                        )
                    }),
                    ..finding
                }),
            );
        }
    }
    findings
}

struct Accounts<'a> {
    /// For each name, the namespaces that have it.
    created: BTreeMap<&'a str, BTreeSet<&'a str>>,
    running: BTreeSet<&'a Account>,
}

impl Accounts<'_> {
    fn has(&self, account: &Account) -> bool {
        account.name == "default"
            || self
                .created
                .get(&*account.name)
                .is_some_and(|it| it.contains(&*account.namespace))
    }

    fn namesake(&self, account: &Account) -> Option<Account> {
        Some(Account::new(
            *self.created.get(&*account.name)?.first()?,
            &account.name,
        ))
    }

    fn similar(&self, account: &Account) -> Option<&str> {
        closest(
            &account.name,
            self.created.keys().copied().take(super::MAX_SUGGESTIONS),
        )
    }
}

/// How sure it is that a missing object of this kind is a mistake, and why it may not be.
fn doubt(context: &Context<'_>, kind: &str) -> (Severity, String) {
    let rendered = context.input.rendered;
    match (
        rendered.disabled.condition_hiding_kind(kind),
        rendered.omitted.first(),
    ) {
        (Some(gate), _) => (
            Severity::Warning,
            format!(
                " The chart has a {kind} behind `{}` ({}), which these values leave off.",
                gate.text, gate.location
            ),
        ),
        (_, Some(omitted)) => (
            Severity::Note,
            format!(" It may be in `{}`, which was not rendered.", omitted.name),
        ),
        _ => (Severity::Error, String::new()),
    }
}

fn missing_account(context: &Context<'_>, accounts: &Accounts<'_>, workload: &Workload) -> Finding {
    let Workload {
        kind,
        name,
        account,
        origin,
        ..
    } = workload;
    let hint = match (accounts.namesake(account), accounts.similar(account)) {
        (Some(other), _) => Some(format!(
            " It is created in namespace `{}` instead.",
            other.namespace
        )),
        (_, Some(other)) => Some(format!(" Did you mean `{other}`?")),
        _ => None,
    };
    let (severity, hint) = hint.map_or_else(
        || doubt(context, "ServiceAccount"),
        |hint| (Severity::Error, hint),
    );
    let message = format!(
        "{kind} `{name}` runs as `{account}`, which the chart does not create. Its pods will not start unless that \
         account exists beforehand; if it does, give it with `--cluster`.{hint}"
    );
    let fix = fix::new_account(context, account);
    Finding {
        account: Some(account.user_name()),
        name: Some(name.clone()),
        evidence: vec![origin.clone()],
        fix: Some(fix.text),
        edit: fix.edit,
        ..Finding::new("missing-account", severity, message)
    }
}

fn missing_role(context: &Context<'_>, binding: &Binding, header: &Object) -> Finding {
    let (kind, name) = (&binding.role_ref.kind, &binding.role_ref.name);
    let roles = || context.manifests.roles.iter().take(super::MAX_SUGGESTIONS);
    let similar = closest(
        name,
        roles()
            .map(|role| role.name())
            .chain(["admin", "cluster-admin", "edit", "view"]),
    );
    let meant = similar.and_then(|similar| {
        context
            .grants
            .policy
            .roles()
            .find(|role| role.name() == similar)
    });

    let (severity, hint) = match meant {
        Some(role) => (Severity::Error, format!(" Did you mean {role}?")),
        None if is_platform_role(name) => (
            Severity::Note,
            " It looks like one that the platform provides.".to_owned(),
        ),
        None => doubt(context, kind),
    };
    let message = format!(
        "{binding} grants nothing, because there is no {kind} `{name}`. If that exists beforehand, give it with \
         `--cluster`.{hint}"
    );
    let reachable = meant.filter(|role| {
        role.namespace()
            .is_none_or(|own| Some(own) == binding.namespace())
    });
    Finding {
        account: binding.accounts().next().map(|account| account.user_name()),
        name: Some(binding.name().to_owned()),
        evidence: vec![header.origin.clone()],
        fix: reachable.map(|role| {
            let (origin, kind, name) = (&header.origin, role.kind, scalar(role.name()));
            format!("# {origin}: in this binding's roleRef, write\nkind: {kind:?}\nname: {name}\n")
        }),
        ..Finding::new("missing-role", severity, message)
    }
}

/// Whether it is named like the roles that distributions and clouds bring.
pub fn is_platform_role(name: &str) -> bool {
    ["cluster-", "eks:", "gce:", "openshift-", "psp", "system:"]
        .iter()
        .any(|start| name.starts_with(start))
}

/// A subject that matches nobody. Its `fix` is the bare YAML to write.
fn lost_subject(
    context: &Context<'_>,
    accounts: &Accounts<'_>,
    binding: &Binding,
    subject: &Subject,
) -> Option<Finding> {
    let finding = |rule, severity, message, fix| {
        Some(Finding {
            fix,
            ..Finding::new(rule, severity, message)
        })
    };
    let name = &subject.name;
    if !matches!(subject.kind.as_str(), "ServiceAccount" | "User" | "Group") {
        let message = format!(
            "{binding} has a subject of kind `{}`, which the API server refuses.",
            subject.kind
        );
        return finding(
            "missing-account",
            Severity::Error,
            message,
            Some("kind: ServiceAccount".into()),
        );
    }
    let Some(account) = subject.account(binding.namespace()) else {
        let message = format!(
            "{binding} gives no namespace for the account `{name}`, which the API server refuses."
        );
        let fix = format!(
            "namespace: {}",
            fix::namespace(context, context.input.namespace)
        );
        return finding("wrong-namespace", Severity::Error, message, Some(fix))
            .filter(|_| subject.kind == "ServiceAccount");
    };
    // A workload's missing account is reported there.
    if accounts.has(&account) || accounts.running.contains(&account) {
        return None;
    }
    if let Some(real) = accounts
        .namesake(&account)
        .filter(|real| binding.accounts().all(|named| named != *real))
    {
        let message = format!(
            "{binding} names `{account}`, but the chart creates that account in `{}`.",
            real.namespace
        );
        let fix = format!(
            "kind: ServiceAccount\nname: {}\nnamespace: {}",
            scalar(name),
            fix::namespace(context, &real.namespace)
        );
        return finding("wrong-namespace", Severity::Error, message, Some(fix));
    }
    // Accounts in other namespaces are other people's, such as Prometheus's.
    if account.namespace != context.input.namespace {
        return None;
    }
    let message = format!("{binding} names `{account}`, which the chart does not create.");
    match accounts
        .similar(&account)
        .filter(|other| binding.accounts().all(|named| named.name != *other))
    {
        Some(other) => {
            let fix = format!("name: {}", scalar(other));
            finding(
                "missing-account",
                Severity::Error,
                format!("{message} Did you mean `{other}`?"),
                Some(fix),
            )
        }
        None => {
            let (severity, hint) = doubt(context, "ServiceAccount");
            let severity = if severity == Severity::Error {
                Severity::Warning
            } else {
                Severity::Note
            };
            finding("missing-account", severity, message + &hint, None)
        }
    }
}
