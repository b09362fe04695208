//! The service accounts that exist, and the bindings' subjects that match none of them.
//! `missing-account` and `wrong-namespace` share this.

use std::collections::{BTreeMap, BTreeSet};

use super::Rule;
use super::context::Context;
use super::finding::{About, Finding};
use super::fix::Fix;
use super::wording::MAX_SUGGESTION_CANDIDATES;
use crate::checker::grants::Holder;
use crate::checker::package::Manifests;
use crate::checker::rbac::{Account, Binding, Subject};
use crate::checker::source::Location;
use crate::toml_file::closest;

pub struct KnownAccounts<'a> {
    /// The namespaces that have an account of each name.
    namespaces_by_name: BTreeMap<&'a str, BTreeSet<&'a str>>,
    used_by_workloads: BTreeSet<&'a Account>,
}

impl<'a> KnownAccounts<'a> {
    pub fn new(package: &'a Manifests, cluster: &'a Manifests) -> Self {
        let mut namespaces_by_name: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for account in package.accounts.iter().chain(&cluster.accounts) {
            namespaces_by_name
                .entry(&account.name)
                .or_default()
                .insert(&account.namespace);
        }
        Self {
            namespaces_by_name,
            used_by_workloads: package
                .workloads
                .iter()
                .map(|workload| &workload.account)
                .collect(),
        }
    }

    pub fn exists(&self, account: &Account) -> bool {
        // Kubernetes creates this one in every namespace.
        if account.name == "default" {
            return true;
        }
        let namespaces = self.namespaces_by_name.get(account.name.as_str());
        namespaces.is_some_and(|namespaces| namespaces.contains(account.namespace.as_str()))
    }

    /// An account of the same name, in any namespace.
    pub fn with_same_name(&self, account: &Account) -> Option<Account> {
        let namespaces = self.namespaces_by_name.get(account.name.as_str())?;
        Some(Account::new(*namespaces.first()?, &account.name))
    }

    pub fn similar_name(&self, account: &Account) -> Option<&str> {
        let names = self.namespaces_by_name.keys().copied();
        closest(&account.name, names.take(MAX_SUGGESTION_CANDIDATES))
    }
}

/// A subject of one of the package's bindings that matches nobody.
pub struct BrokenSubject<'a> {
    pub binding: &'a Binding,
    pub subject: &'a Subject,
    pub problem: Problem,
    origin: Location,
}

pub enum Problem {
    InvalidKind,
    /// A ClusterRoleBinding names an account without its namespace.
    NoNamespace,
    WrongNamespace {
        named: Account,
        existing: Account,
    },
    NoSuchAccount(Account),
}

pub fn broken_subjects<'a>(context: &Context<'a>) -> Vec<BrokenSubject<'a>> {
    let mut broken = Vec::new();
    for binding in &context.manifests.bindings {
        let Some(header) = context.grants.binding_header(binding) else {
            continue;
        };
        for (index, subject) in binding.subjects.iter().enumerate() {
            if let Some(problem) = problem_with(context, binding, subject) {
                let origin = header.item_origin(index);
                broken.push(BrokenSubject {
                    binding,
                    subject,
                    problem,
                    origin,
                });
            }
        }
    }
    broken
}

fn problem_with(context: &Context<'_>, binding: &Binding, subject: &Subject) -> Option<Problem> {
    if !matches!(subject.kind.as_str(), "ServiceAccount" | "User" | "Group") {
        return Some(Problem::InvalidKind);
    }
    let named = match subject.account(binding.namespace()) {
        Some(account) => account,
        None if subject.kind == "ServiceAccount" => return Some(Problem::NoNamespace),
        None => return None,
    };
    let accounts = &context.accounts;
    // If a workload runs as a missing account, that is reported at the workload.
    if accounts.exists(&named) || accounts.used_by_workloads.contains(&named) {
        return None;
    }
    if let Some(existing) = accounts.with_same_name(&named)
        && !binding.accounts().any(|other| other == existing)
    {
        return Some(Problem::WrongNamespace { named, existing });
    }
    // An account in another namespace probably belongs to other software, such as Prometheus.
    if named.namespace != context.input.namespace {
        return None;
    }
    Some(Problem::NoSuchAccount(named))
}

impl BrokenSubject<'_> {
    pub fn finding(&self, rule: Rule, title: String) -> Finding {
        let about = About::Object {
            name: self.binding.name().to_owned(),
            holder: self
                .subject
                .account(self.binding.namespace())
                .map(Holder::Account),
        };
        let mut finding = Finding::new(rule, about, title);
        finding.evidence.push(self.origin.clone());
        finding
    }

    /// The advice to write these fields in the subject.
    pub fn fix(&self, yaml: &str) -> Fix {
        Fix::advice(format!(
            "# {}: in this subject, write\n{yaml}\n",
            self.origin
        ))
    }
}
