//! If nobody names a namespace, a chart is rendered in `default`. Some charts only work in the one
//! that their project tells users to install in. So an error that goes away there rests on a guess.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::inspect::InspectedTarget;
use super::inspector::Inspector;
use super::load::{BaseObjects, Loaded, Loader, Objects};
use super::sides::Side;
use crate::checker::confidence::Caveat;
use crate::checker::needs::{Doubt, Scope};
use crate::checker::package;
use crate::checker::rbac::Binding;
use crate::checker::report::{Finding, Severity};
use crate::checker::rules::Inspection;
use crate::checker::source::Tree;
use crate::checker::source::path::base_name;

const MAX_GUIDES: usize = 20;
const MAX_GUIDE_BYTES: u64 = 256 << 10;

/// A chart may rely on the built-in Roles of this namespace without naming it.
const SYSTEM_NAMESPACE: &str = "kube-system";

static INSTALL_COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"helm +(?:install|upgrade) (?:.* )?(?:-n|--namespace)[ =]+([a-z0-9][a-z0-9-]*)")
        .expect("the pattern is valid")
});

/// `inspected` has one entry for each of `loaded.targets`. An `Err` is a fault of this machine.
pub fn weigh(
    loader: &Loader<'_, '_>,
    loaded: &Loaded<'_>,
    inspected: &mut [InspectedTarget<'_>],
) -> Result<()> {
    for (index, inspected) in inspected.iter_mut().enumerate() {
        if let (Ok(objects), Ok(head)) = (&loaded.targets[index].head, &mut inspected.head) {
            let inspector = Inspector {
                plan: loader.plan,
                loaded,
                index,
                side: Side::Head,
            };
            doubt_errors(loader, &inspector, objects, head)?;
        }
    }
    Ok(())
}

/// Lowers the errors of `head` that the chart does not have in its intended namespace.
fn doubt_errors(
    loader: &Loader<'_, '_>,
    inspector: &Inspector<'_, '_>,
    objects: &Objects,
    head: &mut Inspection,
) -> Result<()> {
    let mut target = inspector.target().clone();
    let has_errors = head.findings.iter().any(is_error);
    if !has_errors || !target.install.is_namespace_assumed || !target.package.is_chart() {
        return Ok(());
    }
    // The namespace is taken from the base, so that a change cannot soften its own check.
    let input = loader.plan.input;
    let guides = input.base.unwrap_or(input.head);
    let earlier = match &inspector.loaded.targets[inspector.index].base {
        BaseObjects::Loaded(base) => base,
        _ => objects,
    };
    let intended = fixed_namespace(earlier).or_else(|| documented_namespace(guides, objects, head));
    let Some(namespace) = intended else {
        return Ok(());
    };

    target.install.namespace.clone_from(&namespace);
    let elsewhere = match loader.load_head(&target) {
        Ok(objects) => inspector.inspect(&objects),
        Err(package::Error::Machine(error)) => return Err(error),
        Err(_) => return Ok(()),
    };
    let Ok(elsewhere) = elsewhere else {
        return Ok(());
    };
    let caveat = Caveat {
        doubt: Some(Doubt::AssumedNamespace),
        explanation: format!(
            "This does not happen in the namespace `{namespace}`, which the chart seems meant for. \
             If it is, say so with `--namespace`, or `namespace` in the settings."
        ),
    };
    for finding in &mut head.findings {
        let mut others = elsewhere.findings.iter();
        if is_error(finding) && !others.any(|other| is_same_error(finding, other)) {
            finding.add_caveat(&caveat);
        }
    }
    Ok(())
}

fn is_error(finding: &Finding) -> bool {
    finding.severity == Severity::Error
}

/// The account is left out, since its namespace differs.
fn is_same_error(one: &Finding, other: &Finding) -> bool {
    is_error(other)
        && one.rule == other.rule
        && one.about.verb() == other.about.verb()
        && one.about.resource() == other.about.resource()
}

/// The namespace that all the workloads and their accounts are in, if that is not the release's.
fn fixed_namespace(objects: &Objects) -> Option<String> {
    let manifests = &objects.rendered.manifests;
    let namespace = &manifests.workloads.first()?.account.namespace;
    let is_fixed = manifests.workloads.iter().all(|workload| {
        workload.account.namespace == *namespace && manifests.accounts.contains(&workload.account)
    });
    if is_fixed && *namespace != objects.namespace {
        Some(namespace.clone())
    } else {
        None
    }
}

/// Of the namespaces that could make a difference, the one that the guides name most often.
fn documented_namespace(guides: &Tree, objects: &Objects, head: &Inspection) -> Option<String> {
    let mut documented = count_namespaces(guides);
    // Most charts work anywhere, and those are not worth a second analysis.
    documented.retain(|name, _| *name != objects.namespace && may_rely_on(name, objects, head));
    let (name, _) = documented.into_iter().max_by_key(|(_, count)| *count)?;
    Some(name)
}

fn may_rely_on(namespace: &str, objects: &Objects, head: &Inspection) -> bool {
    let manifests = &objects.rendered.manifests;
    let mut accounts = manifests.bindings.iter().flat_map(Binding::accounts);
    let scope = Scope::Namespace(namespace.to_owned());
    namespace == SYSTEM_NAMESPACE
        || accounts.any(|account| account.namespace == namespace)
        || head.needs.iter().any(|need| need.scope == scope)
        || manifests
            .roles
            .iter()
            .any(|role| role.namespace() == Some(namespace))
}

/// How often each namespace is given to `helm install` in the READMEs and installation guides.
fn count_namespaces(tree: &Tree) -> BTreeMap<String, usize> {
    let mut paths = Vec::new();
    for (path, entry) in tree.files() {
        if is_guide(path) && entry.size <= MAX_GUIDE_BYTES {
            paths.push(path);
        }
    }
    paths.sort_by_key(|path| path.matches('/').count());

    let mut counts = BTreeMap::new();
    for path in paths.into_iter().take(MAX_GUIDES) {
        let text = tree.read_text(path).unwrap_or_default();
        let text = text.replace("\\\r\n", " ").replace("\\\n", " ");
        for command in INSTALL_COMMAND.captures_iter(&text) {
            *counts.entry(command[1].to_owned()).or_default() += 1;
        }
    }
    counts
}

fn is_guide(path: &str) -> bool {
    let name = base_name(path).to_lowercase();
    let is_about_installing = name.starts_with("readme") || name.contains("install");
    is_about_installing && name.ends_with(".md") && !path.starts_with("vendor/")
}
