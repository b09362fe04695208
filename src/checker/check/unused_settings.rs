//! Finds the settings that can have no effect. That depends on all the packages together.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::load::{BaseObjects, Loaded, Objects};
use super::plan::Plan;
use super::sides::Side;
use super::target::targets_of;
use crate::checker::needs::declared::{AccountName, Declaration};
use crate::checker::package::{FileSource, Package, keys_of_set};
use crate::checker::rbac::{Account, Binding};
use crate::checker::report::{Finding, Report};
use crate::checker::rules::Rule;
use crate::checker::rules::unused_setting::{about_account, about_key};
use crate::checker::settings::Settings;
use crate::toml_file::closest;

pub fn add_to_report(report: &mut Report, plan: &Plan<'_>, loaded: &Loaded<'_>) {
    let found = findings(plan, loaded, Side::Head);
    let mut titles_in_base = HashSet::new();
    if !found.is_empty() && plan.input.base.is_some() {
        let in_base = findings(plan, loaded, Side::Base);
        titles_in_base.extend(in_base.into_iter().map(|finding| finding.title));
    }
    for finding in found {
        if explain_unmet_needs(report, &finding) {
            continue;
        }
        if titles_in_base.contains(&finding.title) {
            report.existing.push(finding);
        } else {
            report.findings.push(finding);
        }
    }
}

/// A need for an unknown account is usually unmet too, and one mistake should be reported once.
/// Returns whether the report has such needs, which now carry the message of `unused`.
fn explain_unmet_needs(report: &mut Report, unused: &Finding) -> bool {
    let mut is_explained = false;
    for finding in report.findings.iter_mut().chain(&mut report.existing) {
        if finding.rule == Rule::DeclaredNeed && finding.about.holder() == unused.about.holder() {
            finding.add_detail(unused.message());
            is_explained = true;
        }
    }
    is_explained
}

fn findings(plan: &Plan<'_>, loaded: &Loaded<'_>, side: Side) -> Vec<Finding> {
    let settings = plan.settings.get(side);
    let mut findings = empty_strings(settings);
    findings.extend(unread_values(plan, side));
    // The account may belong to a chart that was left out, or that did not render.
    let left_charts_out = plan.overrides.package.is_some() && settings.packages.len() > 1;
    if !left_charts_out && let Some(installs) = installs(loaded, side) {
        findings.extend(unknown_accounts(settings, &installs));
    }
    findings
}

fn empty_strings(settings: &Settings) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut check = |table: &str, key: &str, value: &Option<String>, place| {
        if value.as_deref() == Some("") {
            let title = format!("In a `[[{table}]]`, the empty `{key}` is ignored");
            findings.push(about_key(
                key,
                title,
                "Give it a value, or remove it.",
                place,
            ));
        }
    };
    let file = settings.origin.as_ref();
    for package in &settings.packages {
        check("chart", "namespace", &package.namespace, file);
        check("chart", "release", &package.release, file);
        for profile in &package.profiles {
            check("chart.profile", "namespace", &profile.namespace, file);
        }
    }
    for (table, declarations) in [("need", &settings.needs), ("never", &settings.prohibitions)] {
        for declaration in declarations {
            let place = declaration.origin.as_ref().or(file);
            check(table, "namespace", &declaration.namespace, place);
            check(table, "name", &declaration.name, place);
        }
    }
    findings
}

/// The values that are set, by the settings or by a flag, and that none of their charts reads.
fn unread_values(plan: &Plan<'_>, side: Side) -> Vec<Finding> {
    let settings = plan.settings.get(side);
    // This saves discovering the packages again.
    if settings.packages.is_empty() && plan.overrides.set.is_empty() {
        return Vec::new();
    }
    let tree = *plan.input.trees().get(side);
    let files = FileSource {
        tree,
        fallback: None,
    };
    let mut read = BTreeSet::new();
    let mut unread: BTreeMap<Vec<String>, Package> = BTreeMap::new();
    for target in targets_of(tree, settings, plan.overrides).unwrap_or_default() {
        if target.install.set.is_empty() {
            continue;
        }
        let reads = target.package.value_reads(&target.install, files);
        for key in target.install.set.iter().flat_map(|set| keys_of_set(set)) {
            if reads.may_include(&key) {
                read.insert(key);
            } else {
                unread.entry(key).or_insert_with(|| target.package.clone());
            }
        }
    }
    unread.retain(|key, _| !read.contains(key));

    let from_flags = plan.overrides.set.iter().flat_map(|set| keys_of_set(set));
    let from_flags: BTreeSet<_> = from_flags.collect();
    let mut findings = Vec::new();
    for (key, package) in unread {
        let name = key.join(".");
        let title = format!("`{name}` is set, but `{}` never reads it", package.name());
        let place = if from_flags.contains(&key) {
            None
        } else {
            settings.origin.as_ref()
        };
        let advice = "It may be misspelt, or the package may have renamed it.";
        findings.push(about_key(&name, title, advice, place));
    }
    findings
}

/// One package under one profile.
struct Install<'a> {
    namespace: &'a str,
    /// The accounts that are created, used or given a role.
    accounts: BTreeSet<Account>,
}

impl<'a> Install<'a> {
    fn new(objects: &'a Objects) -> Self {
        let mut accounts = BTreeSet::new();
        for manifests in [&objects.rendered.manifests, &objects.cluster] {
            accounts.extend(manifests.accounts.iter().cloned());
            accounts.extend(
                manifests
                    .workloads
                    .iter()
                    .map(|workload| workload.account.clone()),
            );
            accounts.extend(manifests.bindings.iter().flat_map(Binding::accounts));
        }
        Self {
            namespace: &objects.namespace,
            accounts,
        }
    }

    fn has(&self, name: &AccountName) -> bool {
        let account = name.in_release(self.namespace);
        // Kubernetes creates `default` in every namespace.
        account.name == "default" || self.accounts.contains(&account)
    }
}

/// `None` unless every package was rendered whole.
fn installs<'a>(loaded: &'a Loaded<'_>, side: Side) -> Option<Vec<Install<'a>>> {
    let mut installs = Vec::new();
    for loaded in &loaded.targets {
        let objects = match (side, &loaded.head, &loaded.base) {
            (Side::Head, Ok(objects), _) => objects,
            (Side::Base, _, BaseObjects::Loaded(objects)) => objects.as_ref(),
            (Side::Base, _, BaseObjects::NewPackage) => continue,
            _ => return None,
        };
        if !objects.rendered.omitted.is_empty() || objects.unread_cluster().is_some() {
            return None;
        }
        installs.push(Install::new(objects));
    }
    Some(installs)
}

fn unknown_accounts(settings: &Settings, installs: &[Install<'_>]) -> Vec<Finding> {
    let Some(first) = installs.first() else {
        return Vec::new();
    };
    let known: BTreeSet<&Account> = installs
        .iter()
        .flat_map(|install| &install.accounts)
        .collect();
    let mut findings = Vec::new();
    let mut check = |table: &str, declaration: &Declaration| {
        if installs
            .iter()
            .any(|install| install.has(&declaration.account))
        {
            return;
        }
        let account = declaration.account.in_release(first.namespace);
        let title = format!("A `[[{table}]]` is for `{account}`, and no package has that account");
        let advice = match similar_account(&account, &known) {
            Some(similar) => format!("Did you mean `{similar}`?"),
            None => "Correct its name, or remove it.".to_owned(),
        };
        let place = declaration.origin.as_ref().or(settings.origin.as_ref());
        findings.push(about_account(account, title, &advice, place));
    };
    for need in &settings.needs {
        check("need", need);
    }
    for prohibition in &settings.prohibitions {
        // One whose account's name is unknown in every namespace is listed as unchecked.
        let name = prohibition.account.in_release(first.namespace).name;
        if known.iter().any(|account| account.name == name) {
            check("never", prohibition);
        }
    }
    findings
}

fn similar_account<'a>(account: &Account, known: &BTreeSet<&'a Account>) -> Option<&'a Account> {
    let name = closest(&account.name, known.iter().map(|other| other.name.as_str()))?;
    known.iter().copied().find(|other| other.name == name)
}
