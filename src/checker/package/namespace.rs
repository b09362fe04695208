//! Finds the namespace that a kustomization or plain YAML is meant for. Unlike a chart, such a
//! package usually has one written in it.

use super::error::Failure;
use super::install::Install;
use super::objects::Manifests;
use super::rendered::Rendered;
use crate::checker::rbac::{Binding, Subject};

/// `parse` reads the package, and puts the objects that name no namespace in the one that it is given.
pub fn parse_in_own_namespace(
    install: &Install,
    parse: impl Fn(&str) -> Result<Manifests, Failure>,
) -> Result<Rendered, Failure> {
    let mut manifests = parse(&install.namespace)?;
    if install.is_namespace_assumed
        && let Some(namespace) = namespace_in_bindings(&manifests, &install.namespace)
    {
        manifests = parse(&namespace)?;
    }
    Ok(Rendered {
        namespace: namespace_of_workloads(&manifests, &install.namespace),
        manifests,
        ..Rendered::default()
    })
}

/// Where the bindings expect the accounts of the workloads in `assumed`, unless any expects one there.
fn namespace_in_bindings(manifests: &Manifests, assumed: &str) -> Option<String> {
    let mut expected = None;
    for binding in &manifests.bindings {
        for subject in named_accounts(binding) {
            let runs_as_subject = manifests.workloads.iter().any(|workload| {
                workload.account.namespace == assumed && workload.account.name == subject.name
            });
            if !runs_as_subject {
                continue;
            }
            if subject.namespace == assumed {
                return None;
            }
            expected.get_or_insert(&subject.namespace);
        }
    }
    expected.cloned()
}

/// The subjects that are service accounts and say their namespace.
fn named_accounts(binding: &Binding) -> impl Iterator<Item = &Subject> {
    let subjects = binding.subjects.iter();
    subjects.filter(|subject| subject.kind == "ServiceAccount" && !subject.namespace.is_empty())
}

/// `None` if a workload is in `asked`, or there are none.
fn namespace_of_workloads(manifests: &Manifests, asked: &str) -> Option<String> {
    let workloads = &manifests.workloads;
    if workloads
        .iter()
        .any(|workload| workload.account.namespace == asked)
    {
        return None;
    }
    Some(workloads.first()?.account.namespace.clone())
}
