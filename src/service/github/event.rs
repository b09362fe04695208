//! Webhook payloads, reduced to what we act on.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::actions::WorkflowRun;
use super::comments::Comment;
use super::merge_groups::MergeGroupJson;
use super::pulls::{PullRequest, Review};
use super::repo::Repository;
use super::text::nullable;
use super::users::User;
use crate::service::model::MergeGroup;
use crate::service::model::ids::{CommitSha, InstallationId, PullRequestNumber};

#[derive(Debug)]
pub struct Webhook {
    pub repository: Repository,
    pub installation: Option<InstallationId>,
    pub sender: User,
    pub event: Event,
}

#[derive(Debug)]
pub enum Event {
    PullRequest(Box<PullRequestEvent>),
    /// A comment in a pull request's conversation. Its payload does not name the head commit.
    Comment {
        action: CommentAction,
        number: PullRequestNumber,
        comment: Comment,
    },
    Review {
        action: ReviewAction,
        number: PullRequestNumber,
        review: Review,
    },
    /// A comment on a line of the diff.
    ReviewComment {
        action: CommentAction,
        number: PullRequestNumber,
        comment: Comment,
    },
    Push {
        branch: String,
    },
    /// Someone asked to rerun the check called `name`, or all checks if that is `None`.
    Rerun {
        commit: CommitSha,
        name: Option<String>,
    },
    /// A merge queue asks for checks on a new entry.
    MergeGroupCreated(Box<MergeGroup>),
    /// The entry was merged, or taken out of the queue.
    MergeGroupDestroyed(Box<MergeGroup>),
    WorkflowRun(Box<WorkflowRun>),
    /// The repository was renamed, transferred, or made public or private.
    RepositoryChanged,
    Other,
}

#[derive(Debug)]
pub struct PullRequestEvent {
    pub action: PullAction,
    pub pull: PullRequest,
    /// Whether an edit moved it to another base branch.
    pub base_changed: bool,
    /// The head that a push replaced.
    pub previous_head: Option<CommitSha>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PullAction {
    Opened,
    Reopened,
    Synchronize,
    Edited,
    Closed,
    ReadyForReview,
    ConvertedToDraft,
    Labeled,
    Unlabeled,
    Locked,
    Unlocked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CommentAction {
    Created,
    Edited,
    Deleted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReviewAction {
    Submitted,
    Edited,
    Dismissed,
}

#[derive(Debug, thiserror::Error)]
pub enum Malformed {
    #[error("the body is not a webhook's JSON: {0}")]
    Json(#[from] serde_json::Error),
    #[error("the payload lacks `{0}`")]
    Missing(&'static str),
}

impl Webhook {
    /// `name` is the `X-GitHub-Event` header. The body is JSON, or a form with JSON in `payload`.
    pub fn parse(name: &str, body: &[u8]) -> Result<Self, Malformed> {
        if body.starts_with(b"payload=")
            && let Some((_, json)) = url::form_urlencoded::parse(body).next()
        {
            return Self::from_json(name, json.as_bytes());
        }
        Self::from_json(name, body)
    }

    fn from_json(name: &str, json: &[u8]) -> Result<Self, Malformed> {
        let read: fn(Payload) -> Result<Event, Malformed> = match name {
            "pull_request" => Payload::pull_request,
            "issue_comment" => Payload::comment,
            "pull_request_review" => Payload::review,
            "pull_request_review_comment" => Payload::review_comment,
            "push" => Payload::push,
            "check_run" | "check_suite" => Payload::rerun,
            "merge_group" => Payload::merge_group,
            "workflow_run" => Payload::workflow_run,
            "repository" => |_| Ok(Event::RepositoryChanged),
            _ => {
                // Other events use our field names for other types, so only check that it is JSON.
                serde_json::from_slice::<IgnoredAny>(json)?;
                return Ok(Self {
                    repository: Repository::default(),
                    installation: None,
                    sender: User::default(),
                    event: Event::Other,
                });
            }
        };
        let mut payload: Payload = serde_json::from_slice(json)?;
        let repository = std::mem::take(&mut payload.repository);
        let sender = std::mem::take(&mut payload.sender);
        let installation = payload
            .installation
            .take()
            .map(|installation| installation.id);
        let event = read(payload)?;
        if repository.full_name.is_empty() && !matches!(event, Event::Other) {
            return Err(Malformed::Missing("repository.full_name"));
        }
        Ok(Self {
            repository,
            installation,
            sender,
            event,
        })
    }
}

/// The fields of all the events that we read.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    action: String,
    repository: Repository,
    installation: Option<Installation>,
    #[serde(deserialize_with = "nullable")]
    sender: User,
    number: PullRequestNumber,
    pull_request: Option<PullRequest>,
    changes: Option<Changes>,
    issue: Option<Issue>,
    comment: Option<Comment>,
    review: Option<Review>,
    #[serde(rename = "ref")]
    reference: Option<String>,
    before: Option<CommitSha>,
    deleted: bool,
    merge_group: Option<MergeGroupJson>,
    check_run: Option<CheckRef>,
    check_suite: Option<CheckRef>,
    workflow_run: Option<Box<WorkflowRun>>,
}

#[derive(Deserialize)]
struct Installation {
    id: InstallationId,
}

#[derive(Deserialize)]
struct Changes {
    base: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Issue {
    number: PullRequestNumber,
    pull_request: Option<IgnoredAny>,
}

/// A check run or a check suite.
#[derive(Deserialize)]
struct CheckRef {
    head_sha: CommitSha,
    name: Option<String>,
}

impl Payload {
    /// `None` for an action that we do not know.
    fn action<A: serde::de::DeserializeOwned>(&self) -> Option<A> {
        serde_json::from_value(self.action.as_str().into()).ok()
    }

    fn take_pull(&mut self) -> Result<PullRequest, Malformed> {
        let mut pull = self
            .pull_request
            .take()
            .ok_or(Malformed::Missing("pull_request"))?;
        // Some payloads give the number only beside the pull request.
        pull.number = pull.number.max(self.number);
        if pull.number.0 > 0 {
            Ok(pull)
        } else {
            Err(Malformed::Missing("pull_request.number"))
        }
    }

    fn take_comment(&mut self) -> Result<Comment, Malformed> {
        self.comment.take().ok_or(Malformed::Missing("comment"))
    }

    fn pull_request(mut self) -> Result<Event, Malformed> {
        let Some(action) = self.action() else {
            return Ok(Event::Other);
        };
        let base_changed = self
            .changes
            .as_ref()
            .is_some_and(|changes| changes.base.is_some());
        Ok(Event::PullRequest(Box::new(PullRequestEvent {
            action,
            pull: self.take_pull()?,
            base_changed,
            previous_head: self.before,
        })))
    }

    fn comment(mut self) -> Result<Event, Malformed> {
        let Some(action) = self.action() else {
            return Ok(Event::Other);
        };
        let issue = self.issue.take().ok_or(Malformed::Missing("issue"))?;
        if issue.pull_request.is_none() {
            return Ok(Event::Other);
        }
        Ok(Event::Comment {
            action,
            number: issue.number,
            comment: self.take_comment()?,
        })
    }

    fn review(mut self) -> Result<Event, Malformed> {
        let Some(action) = self.action() else {
            return Ok(Event::Other);
        };
        Ok(Event::Review {
            action,
            number: self.take_pull()?.number,
            review: self.review.ok_or(Malformed::Missing("review"))?,
        })
    }

    fn review_comment(mut self) -> Result<Event, Malformed> {
        let Some(action) = self.action() else {
            return Ok(Event::Other);
        };
        Ok(Event::ReviewComment {
            action,
            number: self.take_pull()?.number,
            comment: self.take_comment()?,
        })
    }

    fn push(self) -> Result<Event, Malformed> {
        let reference = self.reference.unwrap_or_default();
        match reference.strip_prefix("refs/heads/") {
            Some(branch) if !self.deleted => Ok(Event::Push {
                branch: branch.to_owned(),
            }),
            _ => Ok(Event::Other),
        }
    }

    fn merge_group(self) -> Result<Event, Malformed> {
        let event = match self.action.as_str() {
            "checks_requested" => Event::MergeGroupCreated,
            "destroyed" => Event::MergeGroupDestroyed,
            _ => return Ok(Event::Other),
        };
        let json = self.merge_group.ok_or(Malformed::Missing("merge_group"))?;
        let group = json
            .into_group()
            .ok_or(Malformed::Missing("pr-NUMBER in merge_group.head_ref"))?;
        Ok(event(Box::new(group)))
    }

    fn workflow_run(self) -> Result<Event, Malformed> {
        match self.workflow_run {
            Some(run) if run.id > 0 => Ok(Event::WorkflowRun(run)),
            _ => Err(Malformed::Missing("workflow_run.id")),
        }
    }

    fn rerun(self) -> Result<Event, Malformed> {
        if self.action != "rerequested" {
            return Ok(Event::Other);
        }
        let check = self
            .check_run
            .or(self.check_suite)
            .ok_or(Malformed::Missing("check_run"))?;
        Ok(Event::Rerun {
            commit: check.head_sha,
            name: check.name,
        })
    }
}

#[cfg(test)]
#[path = "../../../tests/integration/sim/published.rs"]
mod published;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepts_every_published_example() {
        let mut opened = 0;
        for (name, examples) in published::webhook_examples() {
            for example in examples {
                let webhook = Webhook::parse(&name, example.to_string().as_bytes())
                    .unwrap_or_else(|error| panic!("{name}: {error}"));
                if name == "pull_request" && example["action"] == "opened" {
                    let Event::PullRequest(event) = webhook.event else {
                        panic!("{webhook:?}")
                    };
                    let head = &example["pull_request"]["head"]["sha"];
                    assert_eq!(event.pull.head.sha.0, *head);
                    opened += 1;
                }
            }
        }
        assert!(opened > 0);
    }

    #[test]
    fn an_unknown_event_is_ignored_and_a_malformed_one_is_an_error() {
        let event =
            |name, body: &str| Webhook::parse(name, body.as_bytes()).map(|webhook| webhook.event);
        assert!(matches!(
            event("pull_request", r#"{"action": "teleported"}"#),
            Ok(Event::Other)
        ));
        assert!(matches!(
            event("novelty", "payload=%7B%22comment%22%3A+1%7D"),
            Ok(Event::Other)
        ));
        assert!(matches!(
            event("pull_request", r#"{"action": "opened"}"#),
            Err(Malformed::Missing(_))
        ));
        assert!(matches!(event("ping", "{"), Err(Malformed::Json(_))));
    }
}
