//! Chooses among a repository's kustomizations. Most are parts of others, or differ from another
//! only in ways that RBAC does not care about.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::survey::{Survey, is_shipped};
use super::{Discovered, Standing};
use crate::checker::package::Package;
use crate::checker::package::kinds::Kinds;
use crate::checker::package::kustomize::{FILE_NAMES, Kustomization, Outline, Outlines};
use crate::checker::source::path::{base_name, directory};

const MAX_CONSIDERED: usize = 300;

pub struct Kustomized {
    pub packages: Vec<Discovered>,
    /// The files that any kustomization uses, and that so are not plain YAML.
    pub files: BTreeSet<String>,
}

struct Candidate<'t> {
    directory: &'t str,
    outline: Outline,
    /// The files that decide its RBAC. Of the candidates that have the same, one is checked.
    rbac_files: BTreeSet<String>,
    preference: Preference,
}

/// The most likely to be what users install comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Preference {
    KubebuilderDefault,
    Built,
    RootOrDefault,
    None,
}

pub fn discover(survey: &mut Survey<'_>) -> Kustomized {
    let tree = survey.tree;
    let mut outlines = Outlines::new(tree);
    let mut files = BTreeSet::new();
    let mut candidates = Vec::new();
    let paths = tree.files().map(|(path, _)| path);
    let paths =
        paths.filter(|path| FILE_NAMES.contains(&base_name(path)) && is_shipped(directory(path)));
    for path in paths.take(MAX_CONSIDERED) {
        let outline = outlines.of(directory(path));
        files.extend(outline.files.iter().cloned());
        candidates.extend(Candidate::new(directory(path), outline, survey));
    }
    candidates.sort_by_key(|candidate| (candidate.preference, candidate.outline.files.len()));

    let mut chosen = Vec::new();
    let mut seen = BTreeSet::new();
    for candidate in &candidates {
        if !candidate.is_only_a_base(&candidates) && seen.insert(&candidate.rbac_files) {
            chosen.push(candidate);
        }
    }
    // Of those that are equally likely, the one that installs the most is the usual one.
    chosen.sort_by_key(|candidate| {
        let size = Reverse(candidate.outline.resources.len());
        (candidate.preference, size, candidate.directory)
    });

    let mut packages = Vec::new();
    for candidate in chosen {
        packages.push(Discovered {
            package: Package::Kustomize(Kustomization::at(candidate.directory)),
            standing: match candidate.preference {
                Preference::KubebuilderDefault => Standing::Main,
                _ => Standing::Other,
            },
        });
    }
    Kustomized { packages, files }
}

impl<'t> Candidate<'t> {
    /// `None` if the kustomization does not install a workload and its RBAC.
    fn new(directory: &'t str, outline: Outline, survey: &mut Survey<'_>) -> Option<Self> {
        let mut kinds = Kinds::default();
        for path in &outline.resources {
            kinds |= survey.facts(path).kinds;
        }
        // operator-sdk makes a bundle from this one.
        let is_for_bundle = directory.ends_with("config/manifests");
        if outline.is_component || is_for_bundle || !kinds.is_install() {
            return None;
        }
        let mut rbac_files = outline.files.clone();
        rbac_files.retain(|path| survey.facts(path).touches_rbac);
        Some(Self {
            directory,
            outline,
            rbac_files,
            preference: preference(directory, survey),
        })
    }

    /// Whether nothing suggests that it is installed other than through an overlay.
    fn is_only_a_base(&self, all: &[Self]) -> bool {
        let mut parts = self.directory.split('/');
        let is_named_as_part = parts.any(|part| matches!(part, "base" | "bases" | "components"));
        let is_included = all
            .iter()
            .any(|other| other.outline.included.contains(self.directory));
        let is_part_of_default = all.iter().any(|other| {
            other.preference == Preference::KubebuilderDefault
                && other.outline.included.contains(self.directory)
        });
        is_part_of_default || (is_included && is_named_as_part)
    }
}

fn preference(directory: &str, survey: &Survey<'_>) -> Preference {
    if directory == "config/default" || directory.ends_with("/config/default") {
        return Preference::KubebuilderDefault;
    }
    let builds_it = |command: &String| {
        let mut words = command.split_whitespace();
        let names_it =
            words.any(|word| word.trim_start_matches("./").trim_end_matches('/') == directory);
        names_it && (command.to_lowercase().contains("kustomize") || command.contains(" -k "))
    };
    if directory.is_empty() || base_name(directory) == "default" {
        Preference::RootOrDefault
    } else if survey.commands.iter().any(builds_it) {
        Preference::Built
    } else {
        Preference::None
    }
}
