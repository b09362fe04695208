//! The API call that carries out each effect, and how shadow mode describes it. No I/O.

use http::Method;
use serde_json::{Value, json};

use super::actions::RunAction;
use super::comments::MAX_COMMENT;
use super::text::{clip, escape};
use crate::service::model::effect::{
    Annotation, CheckRun, CommitStatus, Conclusion, Description, Effect, GitHubEffect, Kind,
    NewComment, Redelivery,
};
use crate::service::model::ids::CheckRunId;

/// GitHub's limits on text, which we count in bytes.
const MAX_CHECK_OUTPUT: usize = 65_535;
const MAX_CHECK_TITLE: usize = 255;
const MAX_STATUS_DESCRIPTION: usize = 140;
const ANNOTATIONS_PER_CALL: usize = 50;

const COLLAPSE_MUTATION: &str = "mutation($id: ID!) { \
    minimizeComment(input: {subjectId: $id, classifier: OUTDATED}) \
    { minimizedComment { isMinimized } } }";

pub struct Call {
    pub method: Method,
    /// For a REST call in a repository, this is relative to the repository.
    pub path: String,
    pub body: Option<Value>,
}

impl Call {
    fn new(method: Method, path: impl Into<String>, body: Value) -> Self {
        Self {
            method,
            path: path.into(),
            body: Some(body),
        }
    }

    fn without_body(method: Method, path: String) -> Self {
        Self {
            method,
            path,
            body: None,
        }
    }

    pub fn of(effect: &GitHubEffect) -> Self {
        let thumbs_up = |path| Self::new(Method::POST, path, json!({"content": "+1"}));
        match effect {
            GitHubEffect::EditComment { comment, body } => Self::new(
                Method::PATCH,
                format!("issues/comments/{comment}"),
                json!({"body": clip(body, MAX_COMMENT)}),
            ),
            GitHubEffect::CollapseComment { node_id } => Self::new(
                Method::POST,
                "graphql",
                json!({"query": COLLAPSE_MUTATION, "variables": {"id": node_id}}),
            ),
            GitHubEffect::ReactToComment(comment) => {
                thumbs_up(format!("issues/comments/{comment}/reactions"))
            }
            GitHubEffect::ReactToReviewComment(comment) => {
                thumbs_up(format!("pulls/comments/{comment}/reactions"))
            }
            GitHubEffect::SetStatus(status) => Self::new(
                Method::POST,
                format!("statuses/{}", escape(&status.commit)),
                status_json(status),
            ),
            GitHubEffect::AddLabels {
                pull_request,
                labels,
            } => Self::new(
                Method::POST,
                format!("issues/{pull_request}/labels"),
                json!({"labels": labels}),
            ),
            GitHubEffect::RemoveLabel {
                pull_request,
                label,
            } => Self::without_body(
                Method::DELETE,
                format!("issues/{pull_request}/labels/{}", escape(label)),
            ),
        }
    }

    pub fn of_new_comment(comment: &NewComment) -> Self {
        Self::new(
            Method::POST,
            format!("issues/{}/comments", comment.pull_request),
            json!({"body": clip(&comment.body, MAX_COMMENT)}),
        )
    }

    pub fn of_redelivery(Redelivery(attempt): &Redelivery) -> Self {
        let path = format!("app/hook/deliveries/{attempt}/attempts");
        Self::without_body(Method::POST, path)
    }

    pub fn of_run_action(run: &str, action: RunAction) -> Self {
        let action = match action {
            RunAction::RerunFailedJobs => "rerun-failed-jobs",
            RunAction::Cancel => "cancel",
            RunAction::Approve => "approve",
        };
        Self::without_body(Method::POST, format!("actions/runs/{run}/{action}"))
    }

    pub fn of_check_run(run: &CheckRun) -> Self {
        let first_batch = annotation_batches(run).next();
        let mut body = check_run_json(run, first_batch.unwrap_or_default());
        if let Some(existing) = run.existing {
            return Self::new(Method::PATCH, format!("check-runs/{}", existing.id), body);
        }
        body["head_sha"] = json!(run.commit);
        Self::new(Method::POST, "check-runs", body)
    }

    /// The calls that add the annotations which did not fit in the first call.
    pub fn of_further_annotations(run: &CheckRun, run_id: CheckRunId) -> Vec<Self> {
        let path = format!("check-runs/{run_id}");
        let batches = annotation_batches(run).skip(1);
        batches
            .map(|batch| Self::new(Method::PATCH, &path, check_run_json(run, batch)))
            .collect()
    }

    /// `call` and `request` are a stored format: `store::shadow` matches on them.
    fn describe(self, kind: Kind, summary: impl Into<String>) -> Description {
        Description {
            kind,
            summary: summary.into(),
            body: None,
            pull_request: None,
            call: format!("{} /{}", self.method, self.path),
            request: self.body.unwrap_or_default(),
        }
    }
}

/// The annotations that the run does not have yet.
fn annotation_batches(run: &CheckRun) -> impl Iterator<Item = &[Annotation]> {
    let already_sent = run.existing.map_or(0, |existing| existing.annotations);
    let unsent = run.annotations.get(already_sent..).unwrap_or_default();
    unsent.chunks(ANNOTATIONS_PER_CALL)
}

fn check_run_json(run: &CheckRun, annotations: &[Annotation]) -> Value {
    let mut body = json!({
        "name": run.name,
        "external_id": run.external_id,
        "status": "in_progress",
        "output": {
            "title": clip(&run.title, MAX_CHECK_TITLE),
            "summary": clip(&run.summary, MAX_CHECK_OUTPUT),
            "annotations": annotations.iter().map(annotation_json).collect::<Value>(),
        },
    });
    if let Some(conclusion) = run.conclusion {
        body["status"] = json!("completed");
        body["conclusion"] = json!(conclusion.as_str());
    }
    if let Some(url) = &run.details_url {
        body["details_url"] = json!(url);
    }
    body
}

fn annotation_json(annotation: &Annotation) -> Value {
    let line = annotation.line.max(1);
    json!({
        "path": annotation.path,
        "start_line": line,
        "end_line": line,
        "annotation_level": annotation.level,
        "title": clip(&annotation.title, MAX_CHECK_TITLE),
        "message": clip(&annotation.message, MAX_CHECK_OUTPUT),
    })
}

fn status_json(status: &CommitStatus) -> Value {
    // GitHub refuses four-byte characters, such as most emoji, in a description.
    let description = status.description.replace(|c: char| c.len_utf8() == 4, "");
    let mut body = json!({
        "context": status.name,
        "state": status.state.as_str(),
        "description": clip(&description, MAX_STATUS_DESCRIPTION),
    });
    if let Some(url) = &status.target_url {
        body["target_url"] = json!(url);
    }
    body
}

impl Effect for GitHubEffect {
    fn describe(&self) -> Description {
        let call = Call::of(self);
        match self {
            Self::EditComment { body, .. } => Description {
                body: Some(body.clone()),
                ..call.describe(Kind::Comment, "Edit a comment")
            },
            Self::CollapseComment { .. } => {
                call.describe(Kind::Comment, "Collapse an outdated comment")
            }
            Self::ReactToComment(_) | Self::ReactToReviewComment(_) => {
                call.describe(Kind::Reaction, "React with +1")
            }
            Self::SetStatus(status) => {
                let summary = format!(
                    "Set the status {} to {}: {}",
                    status.name,
                    status.state.as_str(),
                    status.description
                );
                call.describe(Kind::Status, summary)
            }
            Self::AddLabels {
                pull_request,
                labels,
            } => Description {
                pull_request: Some(*pull_request),
                ..call.describe(Kind::Label, format!("Label it {}", labels.join(", ")))
            },
            Self::RemoveLabel {
                pull_request,
                label,
            } => Description {
                pull_request: Some(*pull_request),
                ..call.describe(Kind::Label, format!("Remove the label {label}"))
            },
        }
    }
}

impl Effect for CheckRun {
    fn describe(&self) -> Description {
        let state = self.conclusion.map_or("pending", Conclusion::as_str);
        let summary = format!("Set the check {} to {state}: {}", self.name, self.title);
        Description {
            body: Some(self.summary.clone()),
            ..Call::of_check_run(self).describe(Kind::CheckRun, summary)
        }
    }
}

impl Effect for NewComment {
    fn describe(&self) -> Description {
        Description {
            body: Some(self.body.clone()),
            pull_request: Some(self.pull_request),
            ..Call::of_new_comment(self).describe(Kind::Comment, "Post a comment")
        }
    }
}

impl Effect for Redelivery {
    fn describe(&self) -> Description {
        let summary = format!("Ask for delivery {} again", self.0);
        Call::of_redelivery(self).describe(Kind::Other, summary)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::service::model::ids::{GitHubCommentId, PullRequestNumber};

    #[test]
    fn a_description_names_the_action_and_its_pull_request() {
        let removal = GitHubEffect::RemoveLabel {
            pull_request: PullRequestNumber(7),
            label: "kind/a b".into(),
        };
        let description = removal.describe();
        assert_eq!(description.kind, Kind::Label);
        assert_eq!(description.summary, "Remove the label kind/a b");
        assert_eq!(description.pull_request, Some(PullRequestNumber(7)));
        assert_eq!(description.call, "DELETE /issues/7/labels/kind%2Fa%20b");
    }

    #[test]
    fn an_edit_and_a_collapse_are_recorded_in_the_form_that_going_live_looks_for() {
        let edit = GitHubEffect::EditComment {
            comment: GitHubCommentId(3),
            body: "text".into(),
        };
        let description = edit.describe();
        assert_eq!(description.summary, "Edit a comment");
        assert_eq!(description.call, "PATCH /issues/comments/3");

        let collapse = GitHubEffect::CollapseComment {
            node_id: "node".into(),
        };
        assert_eq!(collapse.describe().request["variables"]["id"], "node");
    }
}
