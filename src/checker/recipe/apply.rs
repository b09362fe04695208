//! Makes the commands for a build's images from the recipes of its commit. Nothing is rendered.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::images::Replacements;
use super::model::{Method, Recipe, Recipes};
use super::pairing;
use super::reference::Reference;
use crate::checker::source::path::{base_name, directory};

const MAX_REASONS: usize = 3;
const MAX_NAMES: usize = 8;

#[derive(Default)]
pub struct Applied {
    /// One for each package that has to be installed. Empty if none could be proved.
    pub commands: Vec<String>,
    /// Sentences with code spans: why there is no command, or what the commands leave out.
    pub notes: Vec<String>,
}

/// A package that runs some of the build's images.
struct Match<'a> {
    recipe: &'a Recipe,
    replacements: Replacements,
}

impl Recipes {
    pub fn apply(&self, built: &[Reference], commit: &str) -> Applied {
        let matches = self.matches(built, commit);
        let mut applied = Applied::default();
        let mut installed = BTreeSet::new();
        let mut refused = Vec::new();
        for found in &matches {
            // A second package for the same images is another way to install them.
            if found.adds_nothing_to(&installed) {
                continue;
            }
            let Some(command) = found.command() else {
                refused.push(found);
                continue;
            };
            applied.commands.push(command);
            applied.notes.extend(found.caveats());
            installed.extend(found.built_images());
        }
        refused.retain(|found| !found.adds_nothing_to(&installed));

        let mut reasons: Vec<String> = refused.iter().map(|found| found.refusal()).collect();
        if matches.is_empty() {
            reasons = self.why_nothing_matches();
        }
        applied.notes.extend(reasons.into_iter().take(MAX_REASONS));
        applied
    }

    /// The package that runs most of the images comes first.
    fn matches(&self, built: &[Reference], commit: &str) -> Vec<Match<'_>> {
        let mut matches = Vec::new();
        for recipe in &self.recipes {
            let replacements = pairing::pair(&recipe.images, built, commit);
            if !replacements.is_empty() {
                matches.push(Match {
                    recipe,
                    replacements,
                });
            }
        }
        matches.sort_by_key(|found| {
            let count = found.replacements.len();
            let is_chart = matches!(found.recipe.method, Method::Helm(_));
            (Reverse(count), !is_chart, !found.is_named_after_an_image())
        });
        matches
    }

    fn why_nothing_matches(&self) -> Vec<String> {
        let mut reasons = self.problems.clone();
        if !self.recipes.is_empty() {
            let packages = listed(self.recipes.iter().map(|recipe| recipe.package.as_str()));
            reasons.push(format!(
                "No image in {packages} has the name of an image that was built."
            ));
        }
        if reasons.is_empty() {
            reasons.push("This commit has no chart or kustomization to install.".to_owned());
        }
        reasons
    }
}

impl Match<'_> {
    fn built_images(&self) -> impl Iterator<Item = String> {
        self.replacements.values().map(Reference::to_string)
    }

    fn adds_nothing_to(&self, installed: &BTreeSet<String>) -> bool {
        self.built_images().all(|image| installed.contains(&image))
    }

    fn is_named_after_an_image(&self) -> bool {
        let name = base_name(&self.recipe.package);
        self.replacements.values().any(|image| image.name() == name)
    }

    fn command(&self) -> Option<String> {
        for image in &self.recipe.images {
            if let Some(built) = self.replacements.get(&image.repository)
                && !image.is_proved_for(built)
            {
                return None;
            }
        }
        match &self.recipe.method {
            Method::Helm(helm) => helm.command(&self.replacements),
            Method::Kustomize(kustomize) => Some(kustomize.command(&self.replacements)),
        }
    }

    fn refusal(&self) -> String {
        let package = &self.recipe.package;
        let names = listed(self.replacements.values().map(Reference::name));
        format!(
            "No settings were found that make `{package}` run this build's {names} and leave its other images as they are."
        )
    }

    fn caveats(&self) -> Vec<String> {
        let package = &self.recipe.package;
        let mut caveats = Vec::new();
        let required = match &self.recipe.method {
            Method::Helm(helm) => helm.still_required(&self.replacements),
            Method::Kustomize(_) => Vec::new(),
        };
        if !required.is_empty() {
            let names = listed(required);
            caveats.push(format!("`{package}` also needs your own {names}."));
        }
        let left = self.own_images_left();
        if !left.is_empty() {
            let names = listed(left);
            caveats.push(format!(
                "This build did not replace {names}, which `{package}` also uses."
            ));
        }
        let images = self.replacements.values();
        let architectures: BTreeSet<_> = images.filter_map(pairing::architecture).collect();
        if !architectures.is_empty() {
            let names = listed(architectures);
            caveats.push(format!("The images are for {names} nodes."));
        }
        caveats
    }

    /// The images that were not built, but are kept beside one that was.
    fn own_images_left(&self) -> Vec<&str> {
        let replaced = self.replacements.keys();
        let homes: BTreeSet<&str> = replaced.map(|name| directory(name)).collect();
        let mut left = Vec::new();
        for image in &self.recipe.images {
            let repository = image.repository.as_str();
            let home = directory(repository);
            let is_own = !home.is_empty() && homes.contains(home);
            let is_safe_to_show = Reference::parse(repository).is_some();
            if is_own && is_safe_to_show && !self.replacements.contains_key(repository) {
                left.push(repository);
            }
        }
        left
    }
}

/// Such as "`a`, `b` and `c`".
fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names: Vec<String> = names.into_iter().map(|name| format!("`{name}`")).collect();
    if names.len() > MAX_NAMES {
        let left_out = names.split_off(MAX_NAMES - 1).len();
        names.push(format!("{left_out} more"));
    }
    let last = names.pop().unwrap_or_default();
    if names.is_empty() {
        return last;
    }
    format!("{} and {last}", names.join(", "))
}
