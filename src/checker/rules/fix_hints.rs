//! What the repository's files say about where a fix belongs, beyond the rendered objects.

use std::collections::{BTreeMap, BTreeSet};

use crate::checker::controller_gen::GeneratedRoles;
use crate::checker::needs::go::RbacMarker;
use crate::checker::package::{Manifests, Package};
use crate::checker::rbac::Account;
use crate::checker::source::Tree;
use crate::checker::source::path::{below, directory};

#[derive(Default)]
pub struct FixHints<'a> {
    /// The package's objects at the base.
    pub base: Option<&'a Manifests>,
    pub generated: GeneratedRoles,
    /// How a chart computes each account's name, which may depend on the release's.
    pub account_templates: BTreeMap<Account, String>,
}

impl<'a> FixHints<'a> {
    pub fn read(
        tree: &Tree,
        package: &Package,
        manifests: &Manifests,
        base: Option<&'a Manifests>,
        markers: Vec<RbacMarker>,
    ) -> Self {
        let mut account_templates = BTreeMap::new();
        for workload in &manifests.workloads {
            let path = &workload.origin.path;
            // A subchart's `.Values` are not those of the chart that a new file goes in.
            if let Some(new_file) = package.file_for_new_objects("role")
                && below(path, directory(&new_file)).is_some()
                && let Ok(text) = tree.read_text(path)
                && let Some(template) = account_template(&text)
            {
                account_templates.insert(workload.account.clone(), template.to_owned());
            }
        }
        Self {
            base,
            generated: GeneratedRoles::find(tree, manifests, markers),
            account_templates,
        }
    }
}

/// The file's one `serviceAccountName`, if it is computed and would mean the same in another file.
fn account_template(text: &str) -> Option<&str> {
    let lines = text.lines().map(str::trim);
    let mut names: BTreeSet<&str> = lines
        .filter_map(|line| line.strip_prefix("serviceAccountName:"))
        .collect();
    let name = names.pop_first()?.trim();
    let is_global = |word: &str| {
        let word = word
            .strip_prefix("$.")
            .or(word.strip_prefix('.'))
            .unwrap_or(word);
        ["", "$", "Values", "Release", "Chart"].contains(&word.split('.').next().unwrap_or(word))
    };
    let mut variables = name
        .split([' ', '(', ')', '{', '}', '|'])
        .filter(|word| word.starts_with(['.', '$']));
    if names.is_empty() && name.contains("{{") && variables.all(is_global) {
        return Some(name);
    }
    None
}
