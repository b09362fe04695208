//! Decides whether an image is one of this project's.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::names::{
    has_only_operator_words, has_operator_word, is_named_by_path, is_operator_word, normalized,
};
use super::project::Project;
use super::tags::UNKNOWN_PART;
use crate::checker::package::{Container, Workload};
use crate::checker::source::path::{base_name, directory};

/// How the names of well-known images and commands end.
const THIRD_PARTY_TOOLS: &[&str] = &[
    "kubectl",
    "sleep",
    "alpine",
    "certgen",
    "curl",
    "redis",
    "csi-provisioner",
    "csi-attacher",
    "csi-resizer",
    "csi-snapshotter",
    "external-provisioner",
    "external-attacher",
    "external-resizer",
    "external-snapshotter",
    "snapshot-controller",
    "driver-registrar",
    "livenessprobe",
];

/// The same, for proxies and other helpers that do none of a controller's work.
const SIDECARS: &[&str] = &[
    "rbac-proxy",
    "oauth-proxy",
    "oauth2-proxy",
    "cloud-sql-proxy",
    "cloudsql-proxy",
    "gce-proxy",
    "proxyv2",
    "haproxy",
    "ghostunnel",
    "nginx",
    "nginx-unprivileged",
    "envoy",
    "busybox",
    "pause",
];

/// Why an image is taken for the project's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ImageEvidence {
    /// A build file of the repository builds an image with its name.
    Built,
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
        evidence: ImageEvidence::Built,
        passes: is_built,
    },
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

/// Registries differ between a build and a chart, so the name counts for more than the rest.
pub fn is_built(project: &Project<'_>, path: &str) -> bool {
    let name = base_name(path);
    let owner = base_name(directory(path));
    project.builds.tags.iter().any(|tag| {
        let built = path_of(tag);
        if base_name(built) != name {
            return false;
        }
        let built_owner = base_name(directory(built));
        if built_owner == owner || is_under_own_name(project, path) {
            return true;
        }
        // Many projects have an image called `agent` or `controller-manager`.
        let is_distinctive = name.contains('-') && !has_only_operator_words(name);
        is_distinctive && (built_owner.is_empty() || built_owner.contains(UNKNOWN_PART))
    })
}

/// Whether the image is under the name of the project or its owner, or under nobody's.
pub fn is_under_own_name(project: &Project<'_>, path: &str) -> bool {
    let owner = directory(path);
    owner.is_empty() || project.name.owner_appears_in(owner) || project.name.appears_in(owner)
}

fn names_project(project: &Project<'_>, path: &str) -> bool {
    project.name.appears_in(path)
}

fn names_program(project: &Project<'_>, path: &str) -> bool {
    let name = base_name(path);
    let mut mains = project.programs.product_mains();
    if !name.contains('-') {
        return false;
    }
    let mut dockerfiles = project
        .builds
        .images
        .iter()
        .map(|image| base_name(image.dockerfile));
    mains
        .any(|main| normalized(base_name(main)) == normalized(name) || is_named_by_path(name, main))
        || (!has_only_operator_words(name)
            && dockerfiles.any(|dockerfile| is_named_by_path(name, dockerfile)))
}

fn names_owner_and_program(project: &Project<'_>, path: &str) -> bool {
    project.name.owner_appears_in(directory(path))
        && main_at_end_of(project, base_name(path)).is_some()
}

/// What an image's name says about its being the project's.
pub fn evidence_in_name(project: &Project<'_>, image: &str) -> Option<ImageEvidence> {
    if is_third_party_image(project, image) {
        return None;
    }
    let passed = NAME_TESTS
        .iter()
        .find(|test| (test.passes)(project, path_of(image)))?;
    Some(passed.evidence)
}

/// The package's only image, well-known tools aside.
pub fn only_image<'m>(
    project: &Project<'_>,
    containers: &[(&Workload, &'m Container)],
) -> Option<&'m str> {
    only_one(
        project,
        containers.iter().map(|(_, container)| &container.image),
    )
}

/// The only image that is called an operator, controller or manager. Subcharts do not count if
/// the parent chart has workloads of its own.
pub fn only_operator_image<'m>(
    project: &Project<'_>,
    containers: &[(&Workload, &'m Container)],
) -> Option<&'m str> {
    let depth = |workload: &Workload| workload.origin.path.matches("charts/").count();
    let outermost = containers
        .iter()
        .map(|(workload, _)| depth(workload))
        .min()?;
    let images = containers
        .iter()
        .filter(|(workload, _)| depth(workload) == outermost)
        .map(|(_, container)| &container.image);
    only_one(
        project,
        images.filter(|image| has_operator_word(name_of(image))),
    )
}

fn only_one<'m>(
    project: &Project<'_>,
    images: impl Iterator<Item = &'m String>,
) -> Option<&'m str> {
    let distinct: BTreeSet<_> = images
        .filter(|image| !is_third_party_image(project, image))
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
    THIRD_PARTY_TOOLS.contains(&name) || SIDECARS.contains(&name)
}

pub fn is_sidecar(project: &Project<'_>, image: &str) -> bool {
    is_one_of(SIDECARS, project, image)
}

fn is_third_party_image(project: &Project<'_>, image: &str) -> bool {
    is_one_of(THIRD_PARTY_TOOLS, project, image) || is_sidecar(project, image)
}

/// The project's own image may end like a well-known one, as `beacon-for-nginx` does.
fn is_one_of(well_known: &[&str], project: &Project<'_>, image: &str) -> bool {
    let (path, name) = (path_of(image), name_of(image));
    let ends_with = |tool: &&str| match name.strip_suffix(*tool) {
        Some(before) => before.is_empty() || before.ends_with(['-', '_', '.']),
        None => false,
    };
    if !well_known.iter().any(ends_with) {
        return false;
    }
    let is_stage = project
        .builds
        .images
        .iter()
        .any(|built| built.stage == name);
    let is_own = project.name.is_wholly_in(name)
        || names_program(project, path)
        || (!well_known.contains(&name) && (is_stage || is_built(project, path)));
    !is_own
}

/// The `app` of `example.dev/team/app:v1`.
pub fn name_of(image: &str) -> &str {
    base_name(path_of(image))
}

/// The `v1` of `example.dev/team/app:v1`.
pub fn tag_of(image: &str) -> Option<&str> {
    let without_digest = image.split('@').next()?;
    let (_, tag) = base_name(without_digest).split_once(':')?;
    Some(tag)
}

/// The `team/app` of `example.dev/team/app:v1`.
pub fn path_of(image: &str) -> &str {
    let without_digest = image.split('@').next().unwrap_or(image);
    let without_registry = match without_digest.split_once('/') {
        Some((host, path)) if host.contains(['.', ':']) => path,
        _ => without_digest,
    };
    without_registry.split(':').next().unwrap_or_default()
}
