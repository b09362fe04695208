//! Writes the commands that fetch and install a build's version.

use crate::checker::recipe::{Recipes, Reference, is_plain_word};
use crate::service::model::ids::PullRequestNumber;
use crate::service::model::{Build, InstallInstructions};

const MAX_IMAGES: usize = 200;
const MAX_PULLS: usize = 20;
/// GitHub serves a commit only by its whole hash.
const HASH_LENGTH: usize = 40;

/// Where the commit of a build can be fetched.
pub struct Origin<'a> {
    /// The repository's address on GitHub.
    pub repository_url: &'a str,
    pub pull_request: Option<PullRequestNumber>,
}

/// Without `recipes` there is no install command, and no note of why.
pub fn instructions(
    build: &Build,
    origin: &Origin<'_>,
    recipes: Option<&Recipes>,
) -> InstallInstructions {
    let images = build
        .images
        .iter()
        .filter_map(|name| Reference::parse(name));
    let images: Vec<Reference> = images.take(MAX_IMAGES).collect();
    if images.is_empty() {
        return InstallInstructions::default();
    }
    let pulls = images.iter().take(MAX_PULLS);
    let pulls: Vec<_> = pulls.map(|image| format!("docker pull {image}")).collect();
    let mut instructions = InstallInstructions {
        checkout: checkout(build, origin),
        pull: Some(pulls.join("\n")),
        ..InstallInstructions::default()
    };
    if let Some(recipes) = recipes {
        let applied = recipes.apply(&images, build.commit_hash().unwrap_or_default());
        if applied.commands.is_empty() {
            instructions
                .notes
                .push("There is no install command.".to_owned());
        } else {
            instructions.command = Some(applied.commands.join("\n"));
        }
        instructions.notes.extend(applied.notes);
    }
    instructions
}

/// It makes no branch, so it can be run again.
fn checkout(build: &Build, origin: &Origin<'_>) -> Option<String> {
    let remote = format!("{}.git", origin.repository_url);
    if !is_plain_word(&remote) {
        return None;
    }
    let commit = build.commit_hash();
    let source = match commit {
        Some(commit) if commit.len() >= HASH_LENGTH => commit.to_owned(),
        _ => format!("pull/{}/head", origin.pull_request?),
    };
    let target = commit.unwrap_or("FETCH_HEAD");
    Some(format!(
        "git fetch {remote} {source} && git checkout --detach {target}"
    ))
}
