//! Webhook payloads, reduced to what we act on.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::comments::Comment;
use super::pulls::{PullRequest, Review};
use super::repo::Repository;
use super::text::nullable;
use super::users::User;

/// A delivery that concerns us.
#[derive(Debug)]
pub struct Webhook {
    pub repository: Repository,
    pub installation: Option<i64>,
    pub sender: User,
    pub event: Event,
}

#[derive(Debug)]
pub enum Event {
    PullRequest {
        action: PullAction,
        pull: Box<PullRequest>,
        /// Whether an edit moved it to another base branch.
        base_changed: bool,
    },
    /// In a pull request's conversation. The payload does not name the head commit.
    Comment {
        action: CommentAction,
        number: i64,
        comment: Comment,
    },
    Review {
        action: ReviewAction,
        pull: Box<PullRequest>,
        review: Review,
    },
    /// On a line of the diff.
    ReviewComment {
        action: CommentAction,
        pull: Box<PullRequest>,
        comment: Comment,
    },
    Push {
        branch: String,
    },
    /// Someone asked for one check (`name`) or all to run again.
    Rerun {
        commit: String,
        name: Option<String>,
    },
    /// Renamed, transferred, or made public or private.
    RepositoryChanged,
    Other,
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
            "push" => |payload| Ok(payload.push().unwrap_or(Event::Other)),
            "check_run" | "check_suite" => Payload::rerun,
            "repository" => |_| Ok(Event::RepositoryChanged),
            _ => {
                // Other events reuse the same field names for other shapes.
                serde_json::from_slice::<IgnoredAny>(json)?;
                let (repository, sender) = Default::default();
                return Ok(Self {
                    repository,
                    installation: None,
                    sender,
                    event: Event::Other,
                });
            }
        };
        let mut payload: Payload = serde_json::from_slice(json)?;
        let (repository, sender) = (
            std::mem::take(&mut payload.repository),
            payload.sender.clone(),
        );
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

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    action: String,
    repository: Repository,
    installation: Option<Installation>,
    #[serde(deserialize_with = "nullable")]
    sender: User,
    number: i64,
    pull_request: Option<Box<PullRequest>>,
    changes: Option<Changes>,
    issue: Option<Issue>,
    comment: Option<Comment>,
    review: Option<Review>,
    #[serde(rename = "ref")]
    reference: Option<String>,
    deleted: bool,
    check_run: Option<Checked>,
    check_suite: Option<Checked>,
}

#[derive(Deserialize)]
struct Installation {
    id: i64,
}

#[derive(Deserialize)]
struct Changes {
    base: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Issue {
    number: i64,
    pull_request: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Checked {
    head_sha: String,
    name: Option<String>,
}

impl Payload {
    /// `None` for an action that we do not know.
    fn action<A: serde::de::DeserializeOwned>(&self) -> Option<A> {
        serde_json::from_value(self.action.as_str().into()).ok()
    }

    fn take_pull(&mut self) -> Result<Box<PullRequest>, Malformed> {
        let mut pull = self
            .pull_request
            .take()
            .ok_or(Malformed::Missing("pull_request"))?;
        pull.number = pull.number.max(self.number);
        if pull.number > 0 {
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
        Ok(Event::PullRequest {
            action,
            pull: self.take_pull()?,
            base_changed,
        })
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
        let pull = self.take_pull()?;
        Ok(Event::Review {
            action,
            pull,
            review: self.review.ok_or(Malformed::Missing("review"))?,
        })
    }

    fn review_comment(mut self) -> Result<Event, Malformed> {
        let Some(action) = self.action() else {
            return Ok(Event::Other);
        };
        Ok(Event::ReviewComment {
            action,
            pull: self.take_pull()?,
            comment: self.take_comment()?,
        })
    }

    fn push(self) -> Option<Event> {
        let branch = self.reference?.strip_prefix("refs/heads/")?.to_owned();
        (!self.deleted).then_some(Event::Push { branch })
    }

    fn rerun(self) -> Result<Event, Malformed> {
        if self.action != "rerequested" {
            return Ok(Event::Other);
        }
        let checked = self
            .check_run
            .or(self.check_suite)
            .ok_or(Malformed::Missing("check_run"))?;
        Ok(Event::Rerun {
            commit: checked.head_sha,
            name: checked.name,
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn accepts_every_published_example() {
        let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/github/webhooks");
        let Ok(files) = std::fs::read_dir(directory) else {
            return eprintln!("skipped: {directory} is absent");
        };
        for path in files.map(|file| file.unwrap().path()) {
            let name = path.file_stem().unwrap().to_str().unwrap();
            for example in
                serde_json::from_slice::<Vec<Value>>(&std::fs::read(&path).unwrap()).unwrap()
            {
                let webhook = Webhook::parse(name, example.to_string().as_bytes()).unwrap();
                if example["action"] == "opened" {
                    let Event::PullRequest { pull, .. } = webhook.event else {
                        panic!("{webhook:?}")
                    };
                    assert_eq!(pull.head.sha, example["pull_request"]["head"]["sha"]);
                }
            }
        }
    }

    #[test]
    fn tells_the_unknown_from_the_malformed() {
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
