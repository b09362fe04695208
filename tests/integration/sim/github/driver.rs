//! What people do on GitHub, and what they see there.

use serde_json::{Value, json};

use super::super::git::{Change, Git};
use super::super::world::World;
use super::super::{APP_LOGIN, Sim, TOKEN_LOGIN};
use super::model::{
    CheckRun, Comment, CommitStatus, DEFAULT_BRANCH, PullId, PullRequest, Repository, now,
};
use super::payloads;

/// Who does what no test gives an author to.
const OWNER: &str = "owner";

#[derive(Clone)]
pub struct Repo {
    pub(in super::super) sim: Sim,
    pub(in super::super) index: usize,
}

#[derive(Clone)]
pub struct Pull {
    pub(in super::super) sim: Sim,
    pub(in super::super) id: PullId,
}

impl Sim {
    /// A public repository, `OWNER/NAME`, with `content` on `main`, no collaborators and no triggers.
    pub fn add_repository(&self, name: &str, content: impl Into<Change>) -> Repo {
        let mut world = self.world.lock();
        let id = world.next_id();
        let git = Git::create(world.directory.join(format!("{id}.git")));
        let head = git.commit(
            &format!("refs/heads/{DEFAULT_BRANCH}"),
            None,
            OWNER,
            content.into(),
        );
        world.repositories.push(Repository {
            id,
            name: name.to_owned(),
            former_names: Vec::new(),
            private: false,
            git,
            head,
            collaborators: [(TOKEN_LOGIN.to_owned(), "write".to_owned())].into(),
            labels: Default::default(),
            pulls: Vec::new(),
            check_runs: Vec::new(),
            statuses: Vec::new(),
        });
        Repo {
            sim: self.clone(),
            index: world.repositories.len() - 1,
        }
    }
}

impl Repo {
    fn with<T>(&self, use_it: impl FnOnce(&mut Repository) -> T) -> T {
        use_it(&mut self.sim.world.lock().repositories[self.index])
    }

    fn announce(&self, payload: Value) {
        self.sim
            .act(|world| world.announce(self.index, "repository", OWNER, payload));
    }

    pub fn name(&self) -> String {
        self.with(|repository| repository.name.clone())
    }

    pub fn head(&self) -> String {
        self.with(|repository| repository.head.clone())
    }

    /// A file's text on `main`.
    pub fn read(&self, path: &str) -> String {
        self.with(|repository| {
            repository
                .git
                .run(&["show", &format!("{DEFAULT_BRANCH}:{path}")])
        })
        .expect(path)
    }

    /// `permission` is `read`, `write` or `admin`.
    pub fn add_collaborator(&self, login: &str, permission: &str) -> &Self {
        self.with(|repository| {
            repository
                .collaborators
                .insert(login.to_lowercase(), permission.to_owned())
        });
        self
    }

    pub fn remove_collaborator(&self, login: &str) {
        self.with(|repository| repository.collaborators.remove(&login.to_lowercase()));
    }

    pub fn define_labels(&self, names: &[&str]) {
        self.with(|repository| {
            repository
                .labels
                .extend(names.iter().map(|name| name.to_string()))
        });
    }

    pub fn set_private(&self, private: bool) {
        self.with(|repository| repository.private = private);
        self.announce(json!({"action": if private { "privatized" } else { "publicized" }}));
    }

    pub fn rename(&self, name: &str) {
        let old = self.with(|repository| std::mem::replace(&mut repository.name, name.to_owned()));
        self.with(|repository| repository.former_names.push(old.clone()));
        self.announce(json!({"action": "renamed", "changes": {"repository": {"name": {"from": old.split('/').nth(1)}}}}));
    }

    /// Pushes to `main`, and returns the commit.
    pub fn push(&self, change: impl Into<Change>) -> String {
        self.sim
            .act(|world| push_to_base(world, self.index, change.into()))
    }

    /// Opens a pull request: from a branch if `author` may write, and otherwise from a fork.
    pub fn open_pull(&self, author: &str, change: impl Into<Change>) -> Pull {
        self.open_described_pull(author, "Change the operator", "change", "", change)
    }

    pub fn open_described_pull(
        &self,
        author: &str,
        title: &str,
        branch: &str,
        body: &str,
        change: impl Into<Change>,
    ) -> Pull {
        let id = self.sim.act(|world| {
            let repository = &mut world.repositories[self.index];
            repository.pulls.push(PullRequest {
                author: author.to_owned(),
                title: title.to_owned(),
                body: body.to_owned(),
                branch: branch.to_owned(),
                head: repository.head.clone(),
                from_fork: !repository.may_write(author),
                created_at: now(),
                ..PullRequest::default()
            });
            let id = PullId {
                repo: self.index,
                number: repository.pulls.len(),
            };
            commit_to_pull(world, id, change.into());
            world.announce_pull(id, "opened", author, json!({}));
            world.build_on_change(id);
            id
        });
        Pull {
            sim: self.sim.clone(),
            id,
        }
    }
}

fn push_to_base(world: &mut World, repo: usize, change: Change) -> String {
    let (repository, reference) = (
        &mut world.repositories[repo],
        format!("refs/heads/{DEFAULT_BRANCH}"),
    );
    let after = repository
        .git
        .commit(&reference, Some(&repository.head), OWNER, change);
    let before = std::mem::replace(&mut repository.head, after.clone());
    world.announce(
        repo,
        "push",
        OWNER,
        json!({"ref": reference, "before": before, "after": after, "deleted": false}),
    );
    world.build_on_push(repo);
    after
}

fn commit_to_pull(world: &mut World, id: PullId, change: Change) {
    let (repository, pull) = (&world.repositories[id.repo], world.pull(id));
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

impl Pull {
    fn with<T>(&self, read: impl FnOnce(&Repository, &PullRequest) -> T) -> T {
        let world = self.sim.world.lock();
        read(&world.repositories[self.id.repo], world.pull(self.id))
    }

    fn change(&self, action: &str, payload: Value, change: impl FnOnce(&mut PullRequest)) {
        self.sim.act(|world| {
            change(world.pull_mut(self.id));
            let author = world.pull(self.id).author.clone();
            world.announce_pull(self.id, action, &author, payload);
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
            let (after, author) = (
                world.pull(self.id).head.clone(),
                world.pull(self.id).author.clone(),
            );
            world.announce_pull(
                self.id,
                "synchronize",
                &author,
                json!({"before": before, "after": after}),
            );
            world.build_on_change(self.id);
            after
        })
    }

    /// Opens another pull request with the same head, as to another base branch.
    pub fn open_twin(&self, author: &str) -> Self {
        let (twin, _) = self.sim.intercept(|| {
            Repo {
                sim: self.sim.clone(),
                index: self.id.repo,
            }
            .open_pull(author, Change::none())
        });
        let head = self.head();
        self.sim.act(|world| {
            let reference = format!("refs/pull/{}/head", twin.id.number);
            world.repositories[twin.id.repo]
                .git
                .must(&["update-ref", &reference, &head]);
            world.pull_mut(twin.id).head = head;
            world.pull_mut(twin.id).files = world.diff(twin.id);
            world.announce_pull(twin.id, "opened", author, json!({}));
        });
        twin
    }

    pub fn describe(&self, body: &str) {
        let changes =
            json!({"changes": {"body": {"from": self.with(|_, pull| pull.body.clone())}}});
        self.change("edited", changes, |pull| pull.body = body.to_owned());
    }

    pub fn close(&self) {
        self.change("closed", json!({}), |pull| pull.closed = true);
    }

    pub fn reopen(&self) {
        self.change("reopened", json!({}), |pull| pull.closed = false);
    }

    pub fn lock(&self) {
        self.change("locked", json!({}), |pull| pull.locked = true);
    }

    /// Squashes it onto `main`, and returns the commit.
    pub fn merge(&self) -> String {
        let change = self.with(|repository, pull| {
            let tree =
                repository
                    .git
                    .must(&["merge-tree", "--write-tree", &repository.head, &pull.head]);
            Change::tree_of(repository.git.path(), &tree)
        });
        self.change("closed", json!({}), |pull| {
            (pull.closed, pull.merged_at) = (true, Some(now()))
        });
        self.sim
            .act(|world| push_to_base(world, self.id.repo, change))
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
            world.announce(self.id.repo, "pull_request_review_comment", author, payload);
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
        world.announce(self.id.repo, "pull_request_review", sender, payload);
    }

    pub fn set_label(&self, sender: &str, name: &str, present: bool) {
        self.sim
            .act(|world| world.set_label(self.id, sender, name, present));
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
            .act(|world| world.announce(self.id.repo, "check_run", sender, payload));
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

    /// Those on the head, oldest first.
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

    /// Those on the head, oldest first.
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

    /// Waits for a comment of the service's that contains `text`, and returns the latest.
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
