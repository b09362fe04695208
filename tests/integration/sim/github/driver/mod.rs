//! What people do on GitHub, and what they see there.

mod merge_queue;
mod pull;
mod repo;
mod run;

use serde_json::json;

pub use merge_queue::MergeGroup;
pub use pull::Pull;
pub use repo::Repo;
pub use run::Run;

use super::model::{DEFAULT_BRANCH, PullId};
use crate::sim::git::Change;
use crate::sim::world::World;

/// The user behind every action for which a test names none.
const OWNER: &str = "owner";

fn push_to_base(world: &mut World, repo: usize, change: Change) -> String {
    let repository = &mut world.repositories[repo];
    let reference = format!("refs/heads/{DEFAULT_BRANCH}");
    let after = repository
        .git
        .commit(&reference, Some(&repository.head), OWNER, change);
    let before = std::mem::replace(&mut repository.head, after.clone());
    world.send_webhook(
        repo,
        "push",
        OWNER,
        json!({"ref": reference, "before": before, "after": after, "deleted": false}),
    );
    world.build_on_push(repo);
    world.run_workflows_of_push(repo);
    after
}

fn commit_to_pull(world: &mut World, id: PullId, change: Change) {
    let repository = &world.repositories[id.repo];
    let pull = world.pull(id);
    let head = repository.git.commit(
        &format!("refs/pull/{}/head", id.number),
        Some(&pull.head),
        &pull.author,
        change,
    );
    world.pull_mut(id).base = repository.head.clone();
    world.pull_mut(id).head = head;
    world.pull_mut(id).files = world.diff(id);
}
