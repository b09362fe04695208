//! A test's handle on a pull request.

use serde_json::{Value, json};

use super::{OWNER, Repo, commit_to_pull, push_to_base};
use crate::sim::git::Change;
use crate::sim::github::model::{
    CheckRun, Comment, CommitStatus, DEFAULT_BRANCH, PullId, PullRequest, Repository, now,
};
use crate::sim::github::payloads;
use crate::sim::world::World;
use crate::sim::{APP_LOGIN, Sim, TOKEN_LOGIN};

#[derive(Clone)]
pub struct Pull {
    pub(in crate::sim) sim: Sim,
    pub(in crate::sim) id: PullId,
}

impl Pull {
    fn with<T>(&self, read: impl FnOnce(&Repository, &PullRequest) -> T) -> T {
        let world = self.sim.world.lock();
        read(&world.repositories[self.id.repo], world.pull(self.id))
    }

    fn change(&self, action: &str, payload: Value, change: impl FnOnce(&mut PullRequest)) {
        self.sim.act(|world| {
            change(world.pull_mut(self.id));
            let author = world.pull(self.id).author.clone();
            world.send_pull_webhook(self.id, action, &author, payload);
        });
    }

    pub fn number(&self) -> i64 {
        self.id.number as i64
    }

    pub fn head(&self) -> String {
        self.with(|_, pull| pull.head.clone())
    }

    /// Returns the new head.
    pub fn push(&self, change: impl Into<Change>) -> String {
        self.sim.act(|world| {
            let before = world.pull(self.id).head.clone();
            commit_to_pull(world, self.id, change.into());
            let after = world.pull(self.id).head.clone();
            let author = world.pull(self.id).author.clone();
            world.send_pull_webhook(
                self.id,
                "synchronize",
                &author,
                json!({"before": before, "after": after}),
            );
            world.build_on_change(self.id);
            world.run_workflows_of_pull(self.id);
            after
        })
    }

    /// Opens another pull request with the same head.
    pub fn open_twin(&self, author: &str) -> Self {
        self.open_twin_against(author, DEFAULT_BRANCH)
    }

    pub fn open_twin_against(&self, author: &str, base_branch: &str) -> Self {
        let repo = Repo {
            sim: self.sim.clone(),
            index: self.id.repo,
        };
        // The webhook for this opening would name the wrong head, so it is dropped.
        let (twin, _) = self
            .sim
            .intercept(|| repo.open_pull(author, Change::none()));
        let head = self.head();
        self.sim.act(|world| {
            let reference = format!("refs/pull/{}/head", twin.id.number);
            world.repositories[twin.id.repo]
                .git
                .run_or_panic(&["update-ref", &reference, &head]);
            world.pull_mut(twin.id).head = head;
            world.pull_mut(twin.id).base_branch = base_branch.to_owned();
            world.pull_mut(twin.id).files = world.diff(twin.id);
            world.send_pull_webhook(twin.id, "opened", author, json!({}));
        });
        twin
    }

    /// Makes it look as if it was opened, and last changed, this much earlier.
    pub fn backdate(&self, age: std::time::Duration) {
        let mut world = self.sim.world.lock();
        let pull = world.pull_mut(self.id);
        pull.created_at -= age;
        pull.updated_at -= age;
    }

    pub fn describe(&self, body: &str) {
        let changes =
            json!({"changes": {"body": {"from": self.with(|_, pull| pull.body.clone())}}});
        self.change("edited", changes, |pull| pull.body = body.to_owned());
    }

    pub fn close(&self) {
        self.change("closed", json!({}), |pull| {
            pull.closed = true;
            pull.closed_at = Some(now());
        });
    }

    pub fn reopen(&self) {
        self.change("reopened", json!({}), |pull| {
            pull.closed = false;
            pull.closed_at = None;
        });
    }

    pub fn lock(&self) {
        self.change("locked", json!({}), |pull| pull.locked = true);
    }

    /// Squashes it onto `main`, and returns the commit.
    pub fn merge(&self) -> String {
        let change = self.with(|repository, pull| {
            let tree = repository.git.run_or_panic(&[
                "merge-tree",
                "--write-tree",
                &repository.head,
                &pull.head,
            ]);
            Change::tree_of(repository.git.path(), &tree)
        });
        self.sim.act(|world| {
            let commit = push_to_base(world, self.id.repo, change);
            let pull = world.pull_mut(self.id);
            pull.closed = true;
            pull.closed_at = Some(now());
            pull.merged_at = pull.closed_at;
            pull.merge_commit = Some(commit.clone());
            world.send_pull_webhook(self.id, "closed", OWNER, json!({}));
            commit
        })
    }

    /// Returns the comment's id.
    pub fn comment(&self, author: &str, body: &str) -> i64 {
        self.sim
            .act(|world| world.add_comment(self.id, author, body).id)
    }

    pub fn edit_comment(&self, id: i64, body: &str) {
        self.sim.act(|world| world.edit_comment(self.id, id, body));
    }

    pub fn delete_comment(&self, id: i64) {
        self.sim.act(|world| world.delete_comment(self.id, id));
    }

    /// Comments on a line of the diff, and returns the comment's id.
    pub fn review_comment(&self, author: &str, body: &str) -> i64 {
        self.sim.act(|world| {
            let comment = world.new_comment(author, body);
            let mut json = world.comment_json(self.id, &comment);
            json["original_commit_id"] = world.pull(self.id).head.as_str().into();
            let payload =
                json!({"action": "created", "comment": json, "pull_request": world.pull_json(self.id)});
            world.send_webhook(self.id.repo, "pull_request_review_comment", author, payload);
            world.pull_mut(self.id).review_comments.push_mut(comment).id
        })
    }

    /// `state` is `approved`, `changes_requested` or `commented`. Returns the review's id.
    pub fn review(&self, author: &str, state: &str, body: &str) -> i64 {
        self.sim.act(|world| {
            let id = world.next_id();
            let pull = world.pull_mut(self.id);
            pull.reviews.push(json!({
                "id": id, "user": payloads::user(author), "body": payloads::or_null(body),
                "commit_id": pull.head, "submitted_at": now(),
            }));
            self.set_review(world, id, state, "submitted", author);
            id
        })
    }

    pub fn dismiss_review(&self, id: i64) {
        self.sim
            .act(|world| self.set_review(world, id, "dismissed", "dismissed", OWNER));
    }

    fn set_review(&self, world: &mut World, id: i64, state: &str, action: &str, sender: &str) {
        let review = world
            .pull_mut(self.id)
            .reviews
            .iter_mut()
            .find(|review| review["id"] == id)
            .unwrap();
        review["state"] = state.to_uppercase().into();
        let mut payload = json!({"action": action, "review": review});
        payload["review"]["state"] = state.into();
        payload["pull_request"] = world.pull_json(self.id);
        world.send_webhook(self.id.repo, "pull_request_review", sender, payload);
    }

    pub fn set_label(&self, sender: &str, name: &str, present: bool) {
        if present {
            self.sim.act(|world| world.add_label(self.id, sender, name));
        } else {
            self.sim
                .act(|world| world.remove_label(self.id, sender, name));
        }
    }

    /// Presses "Re-run" on the head's latest check run.
    pub fn rerun_check(&self, sender: &str) {
        let mut run = payloads::check_run(self.check_runs().last().expect("a check run"));
        let from_fork = self.with(|_, pull| pull.from_fork);
        run["pull_requests"] = if from_fork {
            json!([])
        } else {
            json!([{"number": self.number()}])
        };
        let payload = json!({"action": "rerequested", "check_run": run});
        self.sim
            .act(|world| world.send_webhook(self.id.repo, "check_run", sender, payload));
    }

    /// The whole conversation, oldest first.
    pub fn comments(&self) -> Vec<Comment> {
        self.with(|_, pull| pull.comments.clone())
    }

    /// The service's own comments, oldest first.
    pub fn bot_comments(&self) -> Vec<Comment> {
        self.comments()
            .into_iter()
            .filter(|comment| [APP_LOGIN, TOKEN_LOGIN].contains(&comment.author.as_str()))
            .collect()
    }

    pub fn reactions(&self, comment: i64) -> Vec<String> {
        self.with(|_, pull| {
            let comments = pull.comments.iter().chain(&pull.review_comments);
            comments
                .filter(|found| found.id == comment)
                .flat_map(|found| found.reactions.clone())
                .collect()
        })
    }

    pub fn labels(&self) -> Vec<String> {
        self.with(|_, pull| pull.labels.iter().cloned().collect())
    }

    /// The check runs on the head commit, oldest first.
    pub fn check_runs(&self) -> Vec<CheckRun> {
        self.with(|repository, pull| {
            repository
                .check_runs
                .iter()
                .filter(|run| run.head_sha == pull.head)
                .cloned()
                .collect()
        })
    }

    /// The statuses of the head commit, oldest first.
    pub fn statuses(&self) -> Vec<CommitStatus> {
        self.with(|repository, pull| {
            repository
                .statuses
                .iter()
                .filter(|status| status.sha == pull.head)
                .cloned()
                .collect()
        })
    }

    /// Waits until the service has posted a comment that contains `text`, and returns the latest.
    #[track_caller]
    pub fn wait_for_comment(&self, text: &str) -> Comment {
        let find = || {
            self.bot_comments()
                .into_iter()
                .rfind(|comment| comment.body.contains(text))
        };
        self.sim.wait_for(&format!("a comment with {text:?}"), find)
    }

    /// Waits until the head's latest check run is complete.
    #[track_caller]
    pub fn wait_for_check(&self) -> CheckRun {
        self.sim.wait_for("a completed check run", || {
            self.check_runs()
                .pop()
                .filter(|run| run.status == "completed")
        })
    }
}
