//! A binding's subject has no namespace, or not the one in which its account is created. The
//! account then gets nothing from that binding.

use super::Rule;
use super::context::Context;
use super::finding::Finding;
use super::fix::namespace_yaml;
use super::rule::Definition;
use super::subjects::{BrokenSubject, Problem, broken_subjects};
use crate::checker::confidence::Severity;
use crate::checker::rbac::Account;
use crate::checker::rbac::yaml::scalar;

pub const RULE: Definition = Definition {
    name: "wrong-namespace",
    summary: "A binding looks for its account in the wrong namespace",
    severity: Severity::Error,
    check,
    access_title: None,
};

fn check(context: &Context<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for broken in broken_subjects(context) {
        match &broken.problem {
            Problem::NoNamespace => findings.push(no_namespace(context, &broken)),
            Problem::WrongNamespace { named, existing } => {
                findings.push(wrong_namespace(context, &broken, named, existing));
            }
            Problem::InvalidKind | Problem::NoSuchAccount(_) => {}
        }
    }
    findings
}

fn no_namespace(context: &Context<'_>, broken: &BrokenSubject<'_>) -> Finding {
    let title = format!(
        "{} gives no namespace for the account `{}`, which the API server refuses",
        broken.binding, broken.subject.name
    );
    let mut finding = broken.finding(Rule::WrongNamespace, title);
    let namespace = namespace_yaml(context, context.input.namespace);
    finding.fix = Some(broken.fix(&format!("namespace: {namespace}")));
    finding
}

fn wrong_namespace(
    context: &Context<'_>,
    broken: &BrokenSubject<'_>,
    named: &Account,
    existing: &Account,
) -> Finding {
    let package = context.input.package.noun();
    let title = format!(
        "{} names `{named}`, but the {package} creates that account in `{}`",
        broken.binding, existing.namespace
    );
    let mut finding = broken.finding(Rule::WrongNamespace, title);
    finding.fix = Some(broken.fix(&format!(
        "kind: ServiceAccount\nname: {}\nnamespace: {}",
        scalar(&broken.subject.name),
        namespace_yaml(context, &existing.namespace)
    )));
    finding
}
