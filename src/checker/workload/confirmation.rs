//! Decides whether a match is more than a guess.

use serde::{Deserialize, Serialize};

use super::binaries::Binaries;
use super::images;
use super::project::Project;
use super::strategies::{Choice, Strategy};
use crate::checker::source::path::{base_name, directory};

/// What shows that an account really runs the program that was matched to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Confirmation {
    /// The user said so.
    Runs,
    /// The repository builds the image.
    Build,
    /// The image has the project's whole name, and no other word but the program's.
    ProjectName,
    /// The account's grants largely fit the program's needs. Only `confidence` can tell.
    Grants,
    /// The account ran the same program at the base, where that was confirmed.
    Base,
}

/// How a container's program was found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lookup {
    ByOwnName,
    /// Nothing fitted, so the image was taken for the operator's.
    AsOperatorImage,
}

/// What the repository alone shows. `None` leaves it to the grants.
pub fn confirm(
    project: &Project<'_>,
    image: &str,
    choice: &Choice<'_>,
    lookup: Lookup,
) -> Option<Confirmation> {
    let path = images::path_of(image);
    let is_program_named =
        lookup == Lookup::ByOwnName && choice.strategy != Strategy::OnlyProgramWithFlags;
    // A repository may also build images that run no Go, such as a web interface.
    if images::is_built(project, path)
        && (is_program_named || sole_program(project) == Some(choice.main))
    {
        return Some(Confirmation::Build);
    }
    let is_owners =
        images::is_under_own_name(project, path) || project.name.owner_appears_in(base_name(path));
    // Hardly any chart installs another owner's operator that is called just like its own project.
    let is_namesake = project.name.is_operator_called(base_name(path));
    if project.name.has_owner() && !is_owners && !is_namesake {
        return None;
    }
    let has_whole_name = lookup == Lookup::ByOwnName
        && (has_whole_name(project, path, choice.main)
            || has_name_of_stage(project, base_name(path), choice.main)
            || is_published_by_repository(project, path, choice.main));
    if has_whole_name || has_name_of_binary(project, base_name(path), choice.main) {
        return Some(Confirmation::ProjectName);
    }
    None
}

/// The program that every image of the repository runs, if there is one.
pub fn sole_program<'t>(project: &Project<'t>) -> Option<&'t str> {
    let binaries = Binaries::in_image(project, "");
    let mut mains = Vec::new();
    for image in &project.builds.images {
        mains.push(binaries.entry_point_of(image)?);
    }
    // ko needs no Dockerfile.
    if mains.is_empty() {
        mains.extend(project.programs.product_mains());
    }
    mains.dedup();
    match mains[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// As in `beacon-operator`, `beacon-agent` or `beacon/agent`, where `agent` is the program.
fn has_whole_name(project: &Project<'_>, path: &str, main: &str) -> bool {
    let name = base_name(path);
    // In the project `beacon-operator`, the image `beacon-operator/beacon` is what it manages.
    let searched = if project.name.appears_in(name) {
        name
    } else {
        path
    };
    project.name.is_wholly_in(searched) && project.name.adds_only_words_of(name, main)
}

/// As in `acme/beacon/fast-agent`, where `agent` is the program.
fn is_published_by_repository(project: &Project<'_>, path: &str, main: &str) -> bool {
    let repository = directory(path);
    project.name.owner_appears_in(directory(repository))
        && project.name.is_wholly_in(base_name(repository))
        && images::main_at_end_of(project, base_name(path)) == Some(main)
}

/// As in `beacon-agent`, where a Dockerfile's stage `agent` runs the program.
fn has_name_of_stage(project: &Project<'_>, name: &str, main: &str) -> bool {
    let words = project.name.extra_words(name);
    if words.is_empty() || !project.name.is_wholly_in(name) {
        return false;
    }
    let binaries = Binaries::in_image(project, name);
    project.builds.images.iter().any(|image| {
        project.name.extra_words(&image.stage) == words
            && binaries.entry_point_of(image) == Some(main)
    })
}

/// As where the project `beacon-operator` builds the binary `beacon`, and the image is called so.
fn has_name_of_binary(project: &Project<'_>, name: &str, main: &str) -> bool {
    let mut binaries = project.builds.binaries.iter();
    project.name.appears_in(name) && binaries.any(|built| built.main == main && built.name == name)
}
