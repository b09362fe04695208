//! Triggers and builds, and when Cloud Build starts a build by itself.

use chrono::Utc;
use serde_json::{Value, json};

use crate::sim::PROJECT;
use crate::sim::github::model::{DEFAULT_BRANCH, PullId};
use crate::sim::world::World;

pub const GLOBAL: &str = "global";
pub const PROJECT_NUMBER: &str = "123456789012";
const COMMAND: &str = "/gcbrun";

/// Whose pull requests wait for a writer's command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommentControl {
    Nobody,
    Outsiders,
    Everybody,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    PullRequest(CommentControl),
    Push,
    Manual,
}

#[derive(Clone, Debug)]
pub struct Trigger {
    pub(super) name: String,
    pub(super) event: Event,
    pub(super) location: String,
    needs_approval: bool,
    cloud_logging: bool,
}

impl Trigger {
    fn new(name: &str, event: Event) -> Self {
        Self {
            name: name.to_owned(),
            event,
            location: GLOBAL.to_owned(),
            needs_approval: false,
            cloud_logging: false,
        }
    }

    pub fn pull_request(name: &str, comment_control: CommentControl) -> Self {
        Self::new(name, Event::PullRequest(comment_control))
    }

    /// Builds each push to `main`.
    pub fn push(name: &str) -> Self {
        Self::new(name, Event::Push)
    }

    pub fn manual(name: &str) -> Self {
        Self::new(name, Event::Manual)
    }

    pub fn with_approval(self) -> Self {
        Self {
            needs_approval: true,
            ..self
        }
    }

    /// Makes it regional, and of the second generation.
    pub fn in_region(self, location: &str) -> Self {
        Self {
            location: location.to_owned(),
            ..self
        }
    }

    /// Its builds write no log to Cloud Storage.
    pub fn with_cloud_logging(self) -> Self {
        Self {
            cloud_logging: true,
            ..self
        }
    }
}

pub struct TriggerState {
    pub id: String,
    pub repo: usize,
    pub trigger: Trigger,
}

pub struct BuildState {
    pub json: Value,
    pub location: String,
    pub trigger: Option<usize>,
    pub log: String,
}

impl BuildState {
    pub fn status(&self) -> &str {
        self.json["status"].as_str().unwrap_or_default()
    }

    pub fn is_active(&self) -> bool {
        matches!(self.status(), "PENDING" | "QUEUED" | "WORKING")
    }
}

impl World {
    pub fn trigger_json(&self, index: usize) -> Value {
        let TriggerState { id, repo, trigger } = &self.triggers[index];
        let (owner, name) = self.repositories[*repo].name.split_once('/').unwrap();
        let mut json = json!({"id": id, "name": trigger.name, "approvalConfig": {"approvalRequired": trigger.needs_approval}});
        let (event, filter) = match trigger.event {
            Event::Manual => return json,
            Event::Push => ("push", json!({"branch": DEFAULT_BRANCH})),
            Event::PullRequest(comment_control) => {
                let control = match comment_control {
                    CommentControl::Nobody => "COMMENTS_DISABLED",
                    CommentControl::Outsiders => "COMMENTS_ENABLED_FOR_EXTERNAL_CONTRIBUTORS_ONLY",
                    CommentControl::Everybody => "COMMENTS_ENABLED",
                };
                (
                    "pullRequest",
                    json!({"branch": DEFAULT_BRANCH, "commentControl": control}),
                )
            }
        };
        if trigger.location == GLOBAL {
            json["github"] = json!({"owner": owner, "name": name, event: filter});
        } else {
            let repository = format!(
                "projects/{PROJECT}/locations/{}/connections/github/repositories/{owner}-{name}",
                trigger.location
            );
            json["repositoryEventConfig"] = json!({"repository": repository, event: filter});
        }
        json
    }

    pub fn substitutions(&self, trigger: usize, commit: &str) -> Value {
        let state = &self.triggers[trigger];
        let name = &self.repositories[state.repo].name;
        json!({
            "COMMIT_SHA": commit, "REVISION_ID": commit, "SHORT_SHA": commit[..7], "TRIGGER_NAME": state.trigger.name,
            "REPO_FULL_NAME": name, "REPO_NAME": name.split('/').nth(1),
        })
    }

    /// Returns the build's index.
    pub fn create_build(&mut self, trigger: Option<usize>, substitutions: Value) -> usize {
        let id = self.next_uuid();
        let state = trigger.map(|index| &self.triggers[index]);
        let Trigger {
            location,
            needs_approval,
            cloud_logging,
            ..
        } = match state {
            Some(state) => state.trigger.clone(),
            // A build without a trigger has the default settings.
            None => Trigger::manual(""),
        };
        let mut json = json!({
            "id": id, "projectId": PROJECT, "name": format!("projects/{PROJECT_NUMBER}/locations/{location}/builds/{id}"),
            "createTime": Utc::now(), "timeout": "3600s", "substitutions": substitutions, "source": {},
            "steps": [{"id": "build", "name": "golang"}],
            "logUrl": format!("https://console.cloud.google.com/cloud-build/builds/{id}?project={PROJECT_NUMBER}"),
            "options": {"logging": if cloud_logging { "CLOUD_LOGGING_ONLY" } else { "LEGACY" }},
        });
        if let Some(state) = state {
            json["buildTriggerId"] = state.id.as_str().into();
            json["tags"] = json!([format!("trigger-{}", state.id)]);
        }
        if !cloud_logging {
            json["logsBucket"] = format!("gs://{PROJECT}-logs").into();
        }
        if needs_approval {
            json["approval"] = json!({"state": "PENDING", "config": {"approvalRequired": true}});
        }
        self.builds.push(BuildState {
            json,
            location,
            trigger,
            log: String::new(),
        });
        let index = self.builds.len() - 1;
        self.set_status(index, if needs_approval { "PENDING" } else { "QUEUED" });
        index
    }

    /// Sets a build's status, and publishes the build to Pub/Sub.
    pub fn set_status(&mut self, index: usize, status: &str) {
        let build = &mut self.builds[index];
        build.json["status"] = status.into();
        if status == "WORKING" && build.json["startTime"].is_null() {
            build.json["startTime"] = json!(Utc::now());
        }
        if !build.is_active() && build.json["finishTime"].is_null() {
            build.json["finishTime"] = json!(Utc::now());
        }
        let json = build.json.clone();
        let message = self.pubsub(&json);
        self.outbox.post(message);
    }

    pub fn approve_build(&mut self, build: usize) {
        self.builds[build].json["approval"]["state"] = "APPROVED".into();
        self.set_status(build, "QUEUED");
    }

    pub fn reject_build(&mut self, build: usize) {
        self.builds[build].json["approval"]["state"] = "REJECTED".into();
        self.set_status(build, "CANCELLED");
    }

    pub fn triggers_of(&self, repo: usize, wanted: impl Fn(Event) -> bool) -> Vec<usize> {
        (0..self.triggers.len())
            .filter(|index| {
                self.triggers[*index].repo == repo && wanted(self.triggers[*index].trigger.event)
            })
            .collect()
    }

    /// Starts each pull-request trigger for which `should_start` accepts its comment control.
    pub fn build_pull(&mut self, id: PullId, should_start: impl Fn(CommentControl) -> bool) {
        let is_wanted = |event| match event {
            Event::PullRequest(comment_control) => should_start(comment_control),
            Event::Push | Event::Manual => false,
        };
        for trigger in self.triggers_of(id.repo, is_wanted) {
            let pull = self.pull(id);
            let mut substitutions = self.substitutions(trigger, &pull.head);
            substitutions["_PR_NUMBER"] = id.number.to_string().into();
            substitutions["_BASE_BRANCH"] = DEFAULT_BRANCH.into();
            for name in ["_HEAD_BRANCH", "BRANCH_NAME", "REF_NAME"] {
                substitutions[name] = pull.branch.as_str().into();
            }
            self.create_build(Some(trigger), substitutions);
        }
    }

    pub fn build_on_change(&mut self, id: PullId) {
        let pull = self.pull(id);
        let author_may_write = self.repositories[id.repo].may_write(&pull.author);
        let has_command = pull.body.contains(COMMAND);
        self.build_pull(id, |comment_control| match comment_control {
            CommentControl::Nobody => true,
            CommentControl::Outsiders => author_may_write,
            CommentControl::Everybody => author_may_write && has_command,
        });
    }

    /// The command counts anywhere in a writer's comment, even in a quote.
    pub fn build_on_comment(&mut self, id: PullId, author: &str, body: &str) {
        if body.contains(COMMAND)
            && self.repositories[id.repo].may_write(author)
            && !self.pull(id).closed
        {
            self.build_pull(id, |_| true);
        }
    }

    pub fn build_on_push(&mut self, repo: usize) {
        for trigger in self.triggers_of(repo, |event| event == Event::Push) {
            let mut substitutions = self.substitutions(trigger, &self.repositories[repo].head);
            substitutions["BRANCH_NAME"] = DEFAULT_BRANCH.into();
            self.create_build(Some(trigger), substitutions);
        }
    }
}
