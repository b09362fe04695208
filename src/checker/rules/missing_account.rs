//! A workload or a binding names a service account that does not exist. Such a workload's pods
//! are never created.

use super::context::Context;
use super::finding::{About, Finding};
use super::rule::Definition;
use super::subjects::{BrokenSubject, Problem, broken_subjects};
use super::{Rule, fix, hook_order};
use crate::checker::confidence::{self, Severity};
use crate::checker::grants::Holder;
use crate::checker::package::Workload;
use crate::checker::rbac::Account;
use crate::checker::rbac::yaml::scalar;

pub const RULE: Definition = Definition {
    name: "missing-account",
    summary: "A workload or a binding names an account that is never created",
    severity: Severity::Error,
    check,
    access_title: None,
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    let mut findings = hook_order::late_accounts(context);
    for workload in &context.manifests.workloads {
        if !context.accounts.exists(&workload.account) {
            findings.push(in_workload(context, workload));
        }
    }
    for broken in broken_subjects(context) {
        match &broken.problem {
            Problem::InvalidKind => findings.push(invalid_kind(&broken)),
            Problem::NoSuchAccount(account) => findings.push(in_subject(context, &broken, account)),
            Problem::NoNamespace | Problem::WrongNamespace { .. } => {}
        }
    }
    findings
}

fn in_workload(context: &Context<'_>, workload: &Workload) -> Finding {
    let Workload {
        kind,
        name,
        account,
        ..
    } = workload;
    let about = About::Object {
        name: name.clone(),
        holder: Some(Holder::Account(account.clone())),
    };
    let package = context.input.package.noun();
    let title = format!("{kind} `{name}` runs as `{account}`, which the {package} does not create");
    let mut finding = Finding::new(Rule::MissingAccount, about, title);
    finding.add_detail(
        "Its pods will not start without that account. \
         If the cluster has it already, pass its manifest with `--cluster`.",
    );
    if let Some(other) = context.accounts.with_same_name(account) {
        finding.add_detail(format!(
            "It is created in namespace `{}` instead.",
            other.namespace
        ));
    } else if let Some(similar) = context.accounts.similar_name(account) {
        finding.add_detail(format!("Did you mean `{similar}`?"));
    } else if let Some(caveat) = confidence::doubt_missing_account(context.input.rendered) {
        finding.add_caveat(&caveat);
    }
    finding.evidence.push(workload.origin.clone());
    finding.fix = Some(fix::new_account(context, account));
    finding
}

fn invalid_kind(broken: &BrokenSubject<'_>) -> Finding {
    let title = format!(
        "{} has a subject of kind `{}`, which the API server refuses",
        broken.binding, broken.subject.kind
    );
    let mut finding = broken.finding(Rule::MissingAccount, title);
    finding.fix = Some(broken.fix("kind: ServiceAccount"));
    finding
}

fn in_subject(context: &Context<'_>, broken: &BrokenSubject<'_>, account: &Account) -> Finding {
    let binding = broken.binding;
    let package = context.input.package.noun();
    let title = format!("{binding} names `{account}`, which the {package} does not create");
    let mut finding = broken.finding(Rule::MissingAccount, title);
    if let Some(similar) = context.accounts.similar_name(account)
        && !binding.accounts().any(|other| other.name == similar)
    {
        finding.add_detail(format!("Did you mean `{similar}`?"));
        finding.fix = Some(broken.fix(&format!("name: {}", scalar(similar))));
    } else {
        finding.add_caveat(&confidence::doubt_unused_subject(context.input.rendered));
    }
    finding
}
