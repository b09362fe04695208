//! The JSON that GitHub gives for what it stores, in replies and in webhooks.

use serde_json::{Value, json};

use super::model::{CheckRun, Comment, DEFAULT_BRANCH, PullId, now};
use crate::sim::world::World;
use crate::sim::{Auth, INSTALLATION};

pub fn user(login: &str) -> Value {
    // A hash gives each login an id of its own, which is the same in every run.
    let id = login
        .bytes()
        .fold(7, |id, byte| (id * 31 + i64::from(byte)) % 1_000_000_007);
    json!({"login": login, "id": id, "type": if login.ends_with("[bot]") { "Bot" } else { "User" }})
}

pub fn labels<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<Value> {
    names
        .into_iter()
        .map(|name| json!({"name": name}))
        .collect()
}

pub fn or_null(text: &str) -> Value {
    if text.is_empty() {
        Value::Null
    } else {
        text.into()
    }
}

pub fn check_run(run: &CheckRun) -> Value {
    json!({
        "id": run.id, "name": run.name, "head_sha": run.head_sha, "status": run.status,
        "conclusion": or_null(&run.conclusion), "external_id": run.external_id, "details_url": run.details_url,
        "output": {"title": run.title, "summary": run.summary, "annotations_count": run.annotations.len()},
    })
}

impl World {
    pub fn repository_json(&self, repo: usize) -> Value {
        let repository = &self.repositories[repo];
        let (owner, name) = repository.name.split_once('/').unwrap();
        json!({
            "id": repository.id, "name": name, "full_name": repository.name, "owner": user(owner),
            "private": repository.private, "default_branch": DEFAULT_BRANCH,
            "html_url": format!("{}/{}", self.url, repository.name),
        })
    }

    pub fn pull_url(&self, id: PullId) -> String {
        format!(
            "{}/{}/pull/{}",
            self.url, self.repositories[id.repo].name, id.number
        )
    }

    pub fn pull_json(&self, id: PullId) -> Value {
        let pull = self.pull(id);
        let repository = self.repository_json(id.repo);
        let fork = format!("{}/{}", pull.author, repository["name"].as_str().unwrap());
        let source = if pull.from_fork {
            json!({"id": 1, "full_name": fork, "fork": true})
        } else {
            repository.clone()
        };
        json!({
            "number": id.number, "title": pull.title, "body": or_null(&pull.body), "user": user(&pull.author),
            "state": if pull.closed { "closed" } else { "open" }, "locked": pull.locked, "draft": false,
            "head": {"ref": pull.branch, "sha": pull.head, "repo": source},
            "base": {"ref": pull.base_branch, "sha": pull.base, "repo": repository},
            "labels": labels(&pull.labels), "html_url": self.pull_url(id),
            "created_at": pull.created_at, "updated_at": pull.updated_at,
            "merged_at": pull.merged_at, "merged": pull.merged_at.is_some(),
            "closed_at": pull.closed_at, "merge_commit_sha": pull.merge_commit,
        })
    }

    pub fn comment_json(&self, pull: PullId, comment: &Comment) -> Value {
        json!({
            "id": comment.id, "node_id": format!("IC_{}", comment.id), "body": comment.body,
            "user": user(&comment.author), "created_at": comment.created_at, "updated_at": comment.updated_at,
            // GitHub shows a private member of the organisation like this, so a service that
            // trusts this field instead of asking for the permission fails its tests.
            "author_association": "CONTRIBUTOR",
            "html_url": format!("{}#issuecomment-{}", self.pull_url(pull), comment.id),
        })
    }

    pub fn send_webhook(&mut self, repo: usize, event: &str, sender: &str, mut payload: Value) {
        payload["repository"] = self.repository_json(repo);
        payload["sender"] = user(sender);
        if self.auth == Auth::App {
            payload["installation"] = json!({"id": INSTALLATION});
        }
        let message = self.webhook(event, &payload);
        self.outbox.post(message);
    }

    pub fn send_pull_webhook(
        &mut self,
        pull: PullId,
        action: &str,
        sender: &str,
        mut payload: Value,
    ) {
        self.pull_mut(pull).updated_at = now();
        if matches!(action, "opened" | "synchronize") {
            self.start_lagging(pull);
        }
        payload["action"] = action.into();
        payload["number"] = pull.number.into();
        payload["pull_request"] = self.pull_json(pull);
        self.send_webhook(pull.repo, "pull_request", sender, payload);
    }

    pub fn send_comment_webhook(&mut self, id: PullId, action: &str, comment: &Comment) {
        let pull = self.pull_json(id);
        let issue = json!({
            "number": id.number, "title": pull["title"], "user": pull["user"], "state": pull["state"],
            "labels": pull["labels"], "pull_request": {"html_url": pull["html_url"]},
        });
        let payload =
            json!({"action": action, "issue": issue, "comment": self.comment_json(id, comment)});
        self.send_webhook(id.repo, "issue_comment", &comment.author, payload);
    }
}
