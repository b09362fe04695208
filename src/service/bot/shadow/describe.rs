//! Says what a withheld call would have done.

use serde_json::Value;

use crate::service::gate::{Target, Write};
use crate::service::model::ids::PullRequestNumber;

pub struct Description {
    pub kind: &'static str,
    pub summary: String,
    /// The Markdown that people would have read.
    pub body: Option<String>,
    pub pull_request: Option<PullRequestNumber>,
}

pub fn write(write: &Write<'_>) -> Description {
    let segments: Vec<_> = write.path.split('/').collect();
    let in_repository = segments
        .iter()
        .position(|segment| *segment == "repos")
        .map(|at| at + 3);
    let path = in_repository
        .and_then(|start| segments.get(start..))
        .unwrap_or(&segments);
    let described = match write.target {
        Target::Project(_) => of_cloud_build(path, write.body).map(|summary| ("build", summary)),
        _ => of_github(write.method.as_str(), path, write.body),
    };
    let (kind, summary) =
        described.unwrap_or_else(|| ("other", format!("{} {}", write.method, write.path)));
    let text = write.body["body"]
        .as_str()
        .or(write.body["output"]["summary"].as_str());
    Description {
        kind,
        summary,
        body: text.map(str::to_owned),
        pull_request: match path {
            ["issues" | "pulls", number, ..] => number.parse().ok(),
            _ => None,
        },
    }
}

fn of_github(method: &str, path: &[&str], body: &Value) -> Option<(&'static str, String)> {
    let text = |pointer| {
        body.pointer(pointer)
            .and_then(Value::as_str)
            .unwrap_or_default()
    };
    Some(match (method, path) {
        ("POST", ["issues", _, "comments"]) => ("comment", "Post a comment".to_owned()),
        ("PATCH", ["issues", "comments", _]) => ("comment", "Edit a comment".to_owned()),
        ("POST", [.., "graphql"]) if text("/query").contains("minimizeComment") => {
            ("comment", "Collapse an outdated comment".to_owned())
        }
        ("POST", [.., "reactions"]) => ("reaction", format!("React with {}", text("/content"))),
        (_, ["check-runs", ..]) => {
            let state = text("/conclusion");
            (
                "check_run",
                format!(
                    "Set the check {} to {state}: {}",
                    text("/name"),
                    text("/output/title")
                ),
            )
        }
        (_, ["statuses", _]) => (
            "status",
            format!(
                "Set the status {} to {}: {}",
                text("/context"),
                text("/state"),
                text("/description")
            ),
        ),
        ("POST", ["issues", _, "labels"]) => {
            let labels: Vec<_> = body["labels"]
                .as_array()?
                .iter()
                .filter_map(Value::as_str)
                .collect();
            ("label", format!("Label it {}", labels.join(", ")))
        }
        ("DELETE", ["issues", _, "labels", escaped]) => {
            let (label, _) = url::form_urlencoded::parse(escaped.as_bytes()).next()?;
            ("label", format!("Remove the label {label}"))
        }
        ("POST", [.., "deliveries", id, "attempts"]) => {
            ("other", format!("Ask for delivery {id} again"))
        }
        _ => return None,
    })
}

fn of_cloud_build(path: &[&str], body: &Value) -> Option<String> {
    let (id, verb) = path.last()?.rsplit_once(':')?;
    let action = match verb {
        "run" => "Run the trigger",
        "retry" => "Retry the build",
        "cancel" => "Cancel the build",
        "approve" if body["approvalResult"]["decision"] == "REJECTED" => "Reject the build",
        "approve" => "Approve the build",
        _ => return None,
    };
    Some(format!("{action} {id}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn describe(
        target: Target<'_>,
        call: &str,
        body: Value,
    ) -> (&'static str, String, Option<i64>) {
        let (method, path) = call.split_once(' ').unwrap();
        let description = write(&Write {
            target,
            method: &method.parse().unwrap(),
            path,
            body: &body,
        });
        (
            description.kind,
            description.summary,
            description.pull_request.map(|number| number.0),
        )
    }

    #[test]
    fn names_the_action_and_its_pull_request() {
        let repository = Target::Repository("repos/issues");
        assert_eq!(
            describe(
                repository,
                "DELETE /api/v3/repos/repos/issues/issues/7/labels/kind%2Fa%20b",
                Value::Null
            ),
            ("label", "Remove the label kind/a b".into(), Some(7))
        );
        assert_eq!(
            describe(
                repository,
                "PATCH /repos/repos/issues/issues/comments/-3",
                json!({"body": "text"})
            ),
            ("comment", "Edit a comment".into(), None)
        );
        let rejection = json!({"approvalResult": {"decision": "REJECTED"}});
        assert_eq!(
            describe(
                Target::Project("p"),
                "POST /v1/projects/p/builds/b:approve",
                rejection
            ),
            ("build", "Reject the build b".into(), None)
        );
    }

    #[test]
    fn an_unknown_call_is_shown_as_it_is() {
        assert_eq!(
            describe(
                Target::Repository("o/r"),
                "PUT /repos/o/r/pulls/2/merge",
                Value::Null
            ),
            ("other", "PUT /repos/o/r/pulls/2/merge".into(), Some(2))
        );
    }
}
