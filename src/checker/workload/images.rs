//! Decides whether an image is one of this project's.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::names::{has_operator_word, is_operator_word, normalized};
use super::project::Project;
use crate::checker::package::{Container, Workload};
use crate::checker::source::path::{base_name, directory};

/// How the names of well-known images and commands end. They are never a project's own.
const THIRD_PARTY_TOOLS: &[&str] = &[
    "kubectl",
    "sleep",
    "busybox",
    "alpine",
    "rbac-proxy",
    "certgen",
    "curl",
    "pause",
    "redis",
    "nginx",
    "envoy",
    "csi-provisioner",
    "csi-attacher",
    "csi-resizer",
    "csi-snapshotter",
    "snapshot-controller",
    "driver-registrar",
    "livenessprobe",
];

/// Why an image is taken for the project's. None of these proves that the repository builds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ImageEvidence {
    /// Its path has the project's name in it.
    NamesProject,
    /// It has the name of a `main` package, and that name has several words.
    NamesProgram,
    /// It is under the name of the project's owner, and ends with the name of a `main` package.
    NamesOwnerAndProgram,
    /// The package has no other image, well-known tools aside.
    OnlyImage,
    /// No image was matched by its name, and this is the only one that is called an operator.
    OnlyOperatorImage,
}

struct NameTest {
    evidence: ImageEvidence,
    passes: fn(&Project<'_>, &str) -> bool,
}

/// The tests of an image's path, in the order in which they are tried.
const NAME_TESTS: &[NameTest] = &[
    NameTest {
        evidence: ImageEvidence::NamesProject,
        passes: names_project,
    },
    NameTest {
        evidence: ImageEvidence::NamesProgram,
        passes: names_program,
    },
    NameTest {
        evidence: ImageEvidence::NamesOwnerAndProgram,
        passes: names_owner_and_program,
    },
];

fn names_project(project: &Project<'_>, path: &str) -> bool {
    project.name.appears_in(path)
}

fn names_program(project: &Project<'_>, path: &str) -> bool {
    let name = base_name(path);
    let mut mains = project.programs.product_mains();
    name.contains('-') && mains.any(|main| normalized(base_name(main)) == normalized(name))
}

fn names_owner_and_program(project: &Project<'_>, path: &str) -> bool {
    project.name.owner_appears_in(directory(path))
        && main_at_end_of(project, base_name(path)).is_some()
}

/// What an image's name says about its being the project's.
pub fn evidence_in_name(project: &Project<'_>, image: &str) -> Option<ImageEvidence> {
    if is_third_party_image(image) {
        return None;
    }
    let passed = NAME_TESTS
        .iter()
        .find(|test| (test.passes)(project, path_of(image)))?;
    Some(passed.evidence)
}

/// The package's only image, well-known tools aside.
pub fn only_image<'m>(containers: &[(&Workload, &'m Container)]) -> Option<&'m str> {
    only_one(containers.iter().map(|(_, container)| &container.image))
}

/// The only image that is called an operator, controller or manager. Subcharts do not count if
/// the parent chart has workloads of its own.
pub fn only_operator_image<'m>(containers: &[(&Workload, &'m Container)]) -> Option<&'m str> {
    let depth = |workload: &Workload| workload.origin.path.matches("charts/").count();
    let outermost = containers
        .iter()
        .map(|(workload, _)| depth(workload))
        .min()?;
    let images = containers
        .iter()
        .filter(|(workload, _)| depth(workload) == outermost)
        .map(|(_, container)| &container.image);
    only_one(images.filter(|image| has_operator_word(name_of(image))))
}

fn only_one<'m>(images: impl Iterator<Item = &'m String>) -> Option<&'m str> {
    let distinct: BTreeSet<_> = images
        .filter(|image| !is_third_party_image(image))
        .collect();
    if distinct.len() > 1 {
        return None;
    }
    distinct.into_iter().next().map(String::as_str)
}

/// The `main` package with the longest name that the image's name ends with. A short name, or a
/// word such as `operator`, would match too many images.
pub fn main_at_end_of<'t>(project: &Project<'t>, image_name: &str) -> Option<&'t str> {
    let image_name = normalized(image_name);
    let is_at_end = |name: &str| {
        name.len() > 3 && !is_operator_word(name) && image_name.ends_with(&normalized(name))
    };
    let mains = project.programs.product_mains();
    mains
        .filter(|main| is_at_end(base_name(main)))
        .max_by_key(|main| base_name(main).len())
}

pub fn is_third_party_command(name: &str) -> bool {
    THIRD_PARTY_TOOLS.contains(&name)
}

fn is_third_party_image(image: &str) -> bool {
    let name = name_of(image);
    THIRD_PARTY_TOOLS.iter().any(|tool| name.ends_with(tool))
}

/// The `app` of `example.dev/team/app:v1`.
pub fn name_of(image: &str) -> &str {
    base_name(path_of(image))
}

/// The `team/app` of `example.dev/team/app:v1`.
fn path_of(image: &str) -> &str {
    let without_digest = image.split('@').next().unwrap_or(image);
    let without_registry = match without_digest.split_once('/') {
        Some((host, path)) if host.contains(['.', ':']) => path,
        _ => without_digest,
    };
    without_registry.split(':').next().unwrap_or_default()
}
