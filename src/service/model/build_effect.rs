//! The changes that we ask of a provider.

use serde::Serialize;
use serde_json::json;

use super::build::Build;
use super::build_source::{BuildSource, Provider};
use super::effect::{Description, Effect, Kind};
use super::ids::{CommitSha, PullRequestNumber};

/// One write to a provider. It is either sent, or recorded in shadow mode.
#[derive(Clone, Copy, Debug)]
pub enum BuildEffect<'a> {
    Start(&'a StartRequest<'a>),
    Retry(&'a Build),
    Cancel(&'a Build),
    /// The provider shows the comment beside its record of the decision.
    Approve {
        build: &'a Build,
        comment: &'a str,
    },
    Reject {
        build: &'a Build,
        comment: &'a str,
    },
}

/// A trigger that can be run on request.
#[derive(Clone, Debug, Serialize)]
pub struct Trigger {
    pub source: BuildSource,
    pub id: String,
    pub name: String,
}

/// A request to run a trigger on a pull request's head.
#[derive(Clone, Debug, Serialize)]
pub struct StartRequest<'a> {
    pub trigger: &'a Trigger,
    pub pull_request: PullRequestNumber,
    pub commit: &'a CommitSha,
    pub head_branch: &'a str,
    pub base_branch: &'a str,
}

impl BuildEffect<'_> {
    pub fn provider(&self) -> Provider {
        match self {
            Self::Start(request) => request.trigger.source.provider,
            Self::Retry(build)
            | Self::Cancel(build)
            | Self::Approve { build, .. }
            | Self::Reject { build, .. } => build.provider,
        }
    }
}

impl Effect for BuildEffect<'_> {
    fn describe(&self) -> Description {
        let summary = match self {
            Self::Start(request) => format!("Run the trigger {}", request.trigger.id),
            Self::Retry(build) => format!("Retry the build {}", build.id),
            Self::Cancel(build) => format!("Cancel the build {}", build.id),
            Self::Approve { build, .. } => format!("Approve the build {}", build.id),
            Self::Reject { build, .. } => format!("Reject the build {}", build.id),
        };
        // A build's variables can hold secrets, so only its id is recorded.
        let request = match self {
            Self::Start(request) => json!(request),
            Self::Retry(build) | Self::Cancel(build) => json!({"build": build.id}),
            Self::Approve { build, comment } | Self::Reject { build, comment } => {
                json!({"build": build.id, "comment": comment})
            }
        };
        Description {
            kind: Kind::Build,
            call: format!("{}: {summary}", self.provider().title()),
            summary,
            body: None,
            pull_request: None,
            request,
        }
    }
}
