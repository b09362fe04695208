//! A test's handle on a repository.

use serde_json::{Value, json};

use super::{OWNER, Pull, commit_to_pull, push_to_base};
use crate::sim::git::{Change, Git};
use crate::sim::github::model::{DEFAULT_BRANCH, PullId, PullRequest, Repository, now};
use crate::sim::{Sim, TOKEN_LOGIN};

#[derive(Clone)]
pub struct Repo {
    pub(in crate::sim) sim: Sim,
    pub(in crate::sim) index: usize,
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
    fn with<T>(&self, access: impl FnOnce(&mut Repository) -> T) -> T {
        access(&mut self.sim.world.lock().repositories[self.index])
    }

    fn send_webhook(&self, payload: Value) {
        self.sim
            .act(|world| world.send_webhook(self.index, "repository", OWNER, payload));
    }

    pub fn name(&self) -> String {
        self.with(|repository| repository.name.clone())
    }

    pub fn head(&self) -> String {
        self.with(|repository| repository.head.clone())
    }

    /// Tags the tip of `main`. No webhook is sent.
    pub fn tag(&self, name: &str) {
        self.with(|repository| {
            repository
                .git
                .run_or_panic(&["tag", name, &repository.head])
        });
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
        self.send_webhook(json!({"action": if private { "privatized" } else { "publicized" }}));
    }

    pub fn rename(&self, name: &str) {
        let old = self.with(|repository| std::mem::replace(&mut repository.name, name.to_owned()));
        self.with(|repository| repository.former_names.push(old.clone()));
        self.send_webhook(json!({"action": "renamed", "changes": {"repository": {"name": {"from": old.split('/').nth(1)}}}}));
    }

    /// Pushes to `main`, and returns the commit.
    pub fn push(&self, change: impl Into<Change>) -> String {
        self.sim
            .act(|world| push_to_base(world, self.index, change.into()))
    }

    pub fn create_branch(&self, name: &str, commit: &str) {
        self.with(|repository| repository.git.run_or_panic(&["branch", name, commit]));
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
                base_branch: DEFAULT_BRANCH.to_owned(),
                from_fork: !repository.may_write(author),
                created_at: now(),
                ..PullRequest::default()
            });
            let id = PullId {
                repo: self.index,
                number: repository.pulls.len(),
            };
            commit_to_pull(world, id, change.into());
            world.send_pull_webhook(id, "opened", author, json!({}));
            world.build_on_change(id);
            world.run_workflows_of_pull(id);
            id
        });
        Pull {
            sim: self.sim.clone(),
            id,
        }
    }
}
