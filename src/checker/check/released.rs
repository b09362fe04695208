//! For a chart whose code is in another repository: finds the git tag of the code that it installs.

use std::collections::BTreeSet;

use super::load::{BaseObjects, LoadedTarget, Objects};
use super::request::Input;
use crate::checker::package::Package;
use crate::checker::source::{Checkout, Tree};
use crate::checker::unchecked::{Unchecked, UncheckedKind};
use crate::checker::workload::{path_of, tag_of};

const MAX_TAGS: usize = 8;
const MAX_TAG_BYTES: usize = 128;

/// The git tags that may hold the code of one package, the likeliest first.
pub struct WantedTags {
    pub package: String,
    pub head: Vec<String>,
    /// Empty if the check has no base, or the package is not in it.
    pub base: Vec<String>,
}

/// The code that one package installs.
#[derive(Debug)]
pub struct ReleasedCode {
    pub package: String,
    pub head: Checkout,
    /// `None` if the base is checked against the head's code.
    pub base: Option<Checkout>,
}

/// What was found for one package's tags.
#[derive(Default)]
pub struct Resolution {
    pub code: Option<ReleasedCode>,
    /// The tag of the head's code.
    pub tag: Option<String>,
    pub unchecked: Option<Unchecked>,
}

impl WantedTags {
    /// `project` is the name of the code's repository, without its owner.
    pub(super) fn of(loaded: &LoadedTarget<'_>, input: &Input<'_>, project: &str) -> Option<Self> {
        let package = &loaded.target.package;
        let mut base = Vec::new();
        if let (BaseObjects::Loaded(objects), Some(tree)) = (&loaded.base, input.base) {
            base = tags(package, objects, tree, project);
        }
        Some(Self {
            package: package.name(),
            head: tags(package, loaded.head.as_ref().ok()?, input.head, project),
            base,
        })
    }

    /// `open` gives the code at a tag, or `None` if `repository` has no such tag.
    pub fn resolve(
        self,
        repository: &str,
        mut open: impl FnMut(&str) -> anyhow::Result<Option<Checkout>>,
    ) -> anyhow::Result<Resolution> {
        let package = self.package;
        let mut resolution = Resolution::default();
        let Some((tag, head)) = first_found(&self.head, &mut open)? else {
            let what = format!("the version of the code that `{package}` installs");
            resolution.unchecked = Some(Unchecked {
                in_base: self.head == self.base,
                ..Unchecked::new(UncheckedKind::Version, what, no_tag(repository, &self.head))
            });
            return Ok(resolution);
        };
        let mut base = None;
        if !self.base.is_empty() && self.base != self.head {
            base = first_found(&self.base, &mut open)?.map(|(_, checkout)| checkout);
            if base.is_none() {
                let what = format!("what the new version of `{package}` changes in the code");
                let why = format!("for the base, {}", no_tag(repository, &self.base));
                resolution.unchecked = Some(Unchecked::new(UncheckedKind::Program, what, why));
            }
        }
        resolution.tag = Some(tag);
        resolution.code = Some(ReleasedCode {
            package,
            head,
            base,
        });
        Ok(resolution)
    }
}

fn first_found(
    tags: &[String],
    open: &mut impl FnMut(&str) -> anyhow::Result<Option<Checkout>>,
) -> anyhow::Result<Option<(String, Checkout)>> {
    for tag in tags {
        if let Some(checkout) = open(tag)? {
            return Ok(Some((tag.clone(), checkout)));
        }
    }
    Ok(None)
}

fn no_tag(repository: &str, tags: &[String]) -> String {
    if tags.is_empty() {
        return "neither its image's tag nor its `appVersion` is a version".to_owned();
    }
    format!("`{repository}` has no tag `{}`", tags.join("` or `"))
}

/// The tag of the project's own image and then `appVersion`, each with and without a `v`.
fn tags(package: &Package, objects: &Objects, tree: &Tree, project: &str) -> Vec<String> {
    let workloads = objects.rendered.manifests.workloads.iter();
    let containers = workloads.flat_map(|workload| &workload.containers);
    let images: Vec<&str> = containers
        .map(|container| container.image.as_str())
        .collect();
    let is_only_image = BTreeSet::from_iter(&images).len() == 1;

    let mut versions = Vec::new();
    for image in images {
        let path = path_of(image);
        if is_only_image
            || path.contains(&project.to_lowercase())
            || path.contains(&objects.release)
        {
            versions.extend(tag_of(image).map(str::to_owned));
        }
    }
    versions.extend(package.app_version(tree));

    let mut tags = Vec::new();
    for version in versions.into_iter().filter(|version| is_version(version)) {
        let other_spelling = match version.strip_prefix('v') {
            Some(bare) => bare.to_owned(),
            None => format!("v{version}"),
        };
        for tag in [version, other_spelling] {
            if !tags.contains(&tag) && tags.len() < MAX_TAGS {
                tags.push(tag);
            }
        }
    }
    tags
}

/// The text comes from a pull request and is given to git, so it must also be a harmless name.
fn is_version(text: &str) -> bool {
    let is_word = |part: &str| {
        let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_+".contains(letter);
        !part.is_empty() && part != "lock" && part.chars().all(is_allowed)
    };
    let starts_with_number = text
        .trim_start_matches('v')
        .starts_with(|first: char| first.is_ascii_digit());
    starts_with_number
        && text.len() <= MAX_TAG_BYTES
        && text.contains('.')
        && text.split('.').all(is_word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_version_is_looked_up() {
        for version in ["1.2", "v1.2.3", "v1.2.3-rc.1"] {
            assert!(is_version(version), "{version}");
        }
        for other in [
            "latest",
            "1",
            "-1.2",
            "1..2",
            "1.2:refs/heads/main",
            "1.*",
            "1.2.lock",
        ] {
            assert!(!is_version(other), "{other}");
        }
    }
}
