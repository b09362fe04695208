//! A test's handle on an entry of the merge queue.

use serde_json::{Value, json};

use super::{OWNER, Pull};
use crate::sim::Sim;
use crate::sim::git::Change;
use crate::sim::github::model::{CheckRun, CommitStatus, DEFAULT_BRANCH};
use crate::sim::github::{app, payloads};

pub struct MergeGroup {
    sim: Sim,
    repo: usize,
    head: String,
    reference: String,
    parent: String,
}

impl Pull {
    /// Adds it to the merge queue: behind `ahead`, or else at the front.
    pub fn enqueue(&self, ahead: Option<&MergeGroup>) -> MergeGroup {
        let (repository_head, git) = {
            let world = self.sim.world.lock();
            let repository = &world.repositories[self.id.repo];
            (repository.head.clone(), repository.git.clone())
        };
        let parent = ahead.map_or(repository_head, |group| group.head.clone());
        let number = self.number();
        let reference =
            format!("refs/heads/gh-readonly-queue/{DEFAULT_BRANCH}/pr-{number}-{parent}");
        let tree = git.run_or_panic(&["merge-tree", "--write-tree", &parent, &self.head()]);
        let change = Change::tree_of(git.path(), &tree);
        let group = MergeGroup {
            sim: self.sim.clone(),
            repo: self.id.repo,
            head: git.commit(&reference, Some(&parent), OWNER, change),
            reference,
            parent,
        };
        group.announce("checks_requested");
        group
    }
}

impl MergeGroup {
    /// Only an App that subscribes to the event hears of it.
    fn announce(&self, action: &str) {
        let group = json!({
            "head_sha": self.head, "head_ref": self.reference,
            "base_sha": self.parent, "base_ref": format!("refs/heads/{DEFAULT_BRANCH}"),
        });
        self.sim.act(|world| {
            let app = app::app(world);
            let events = app["events"].as_array().unwrap();
            if events.contains(&Value::from("merge_group")) {
                let payload = json!({"action": action, "merge_group": group});
                world.send_webhook(self.repo, "merge_group", OWNER, payload);
            }
        });
    }

    /// Takes it out of the queue.
    pub fn destroy(&self) {
        let git = self.sim.world.lock().repositories[self.repo].git.clone();
        git.run_or_panic(&["update-ref", "-d", &self.reference]);
        self.announce("destroyed");
    }

    /// Presses "Re-run" on its latest check run.
    pub fn rerun_check(&self, sender: &str) {
        let mut run = payloads::check_run(self.check_runs().last().expect("a check run"));
        run["pull_requests"] = json!([]);
        let payload = json!({"action": "rerequested", "check_run": run});
        self.sim
            .act(|world| world.send_webhook(self.repo, "check_run", sender, payload));
    }

    /// The check runs on its commit, oldest first.
    pub fn check_runs(&self) -> Vec<CheckRun> {
        let mut runs = self.sim.world.lock().repositories[self.repo]
            .check_runs
            .clone();
        runs.retain(|run| run.head_sha == self.head);
        runs
    }

    /// The statuses of its commit, oldest first.
    pub fn statuses(&self) -> Vec<CommitStatus> {
        let mut statuses = self.sim.world.lock().repositories[self.repo]
            .statuses
            .clone();
        statuses.retain(|status| status.sha == self.head);
        statuses
    }
}
