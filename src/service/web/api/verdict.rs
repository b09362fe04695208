//! What a failed build's comment concluded, and what has happened since.

use serde::Serialize;
use utoipa::ToSchema;

use crate::service::build_comment::{Diagnosis, Verdict};
use crate::service::config::RunCommand;
use crate::service::model::State;
use crate::service::model::ids::{BuildId, CommitSha};
use crate::service::store::failures;
use crate::service::store::history::builds::{Build, Stored};
use crate::service::store::history::pull_requests::{self, PullRequest, PullRequestState};
use crate::service::web::request::{Result, Viewer};

/// Both are null unless the build failed. A child build has neither, because its parent has them.
#[derive(Default, Serialize, ToSchema)]
pub struct Conclusion {
    /// What its comment says. A build that got no comment has what a comment would say.
    pub verdict: Option<Verdict>,
    /// What has happened since, if that makes the next step needless.
    pub since_then: Option<SinceThen>,
}

#[derive(Serialize, ToSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum SinceThen {
    /// A later build of the same commit and trigger passed.
    Passed {
        build: BuildId,
    },
    /// The commit was built again, and has not passed.
    Rerun {
        build: BuildId,
    },
    /// The pull request has another head.
    Pushed {
        commit: CommitSha,
    },
    Merged,
    Closed,
}

/// `siblings` are the other builds of the commit, newest first.
pub async fn load(viewer: &Viewer, stored: &Stored, siblings: &[Build]) -> Result<Conclusion> {
    let build = &stored.build;
    if !build.status.is_failure() || build.parent.is_some() {
        return Ok(Conclusion::default());
    }
    let mut pull = None;
    if let Some(number) = build.pull_request {
        pull = pull_requests::find(viewer.db(), stored.repository_id, number).await?;
    }
    Ok(Conclusion {
        verdict: Some(verdict(viewer, stored, pull.as_ref()).await?),
        since_then: since_then(build, siblings, pull.as_ref()),
    })
}

async fn verdict(viewer: &Viewer, stored: &Stored, pull: Option<&PullRequest>) -> Result<Verdict> {
    if let Some(json) = &stored.verdict
        && let Ok(verdict) = serde_json::from_value(json.clone())
    {
        return Ok(verdict);
    }
    let settings = viewer.dashboard().served.settings(stored.repository_id);
    let provider = stored.build.provider;
    let mut diagnosis = Diagnosis {
        is_retest_off: !settings
            .is_some_and(|repository| repository.allows(RunCommand::Retest, provider)),
        ..Diagnosis::default()
    };
    // Until the log has been read, a compile error would look like a flake of its step.
    if let Some(explanation) = &stored.explanation {
        let base_branch = pull.map_or("", |pull| &pull.base_branch);
        diagnosis.explanation = explanation.clone();
        diagnosis.evidence = failures::evidence(viewer.db(), &stored.build.id, base_branch).await?;
        diagnosis.base_branch = base_branch.to_owned();
    }
    if stored.build.pull_request.is_none() {
        return Ok(Verdict::without_pull_request(&stored.details, &diagnosis));
    }
    Ok(Verdict::of(&stored.details, &diagnosis))
}

fn since_then(build: &Build, siblings: &[Build], pull: Option<&PullRequest>) -> Option<SinceThen> {
    let mut reruns = Vec::new();
    for sibling in siblings {
        let is_later = sibling.created_at > build.created_at;
        if is_later && sibling.trigger == build.trigger && sibling.status != State::Cancelled {
            reruns.push(sibling);
        }
    }
    if let Some(passed) = reruns.iter().rfind(|rerun| rerun.status == State::Passed) {
        let build = passed.id.clone();
        return Some(SinceThen::Passed { build });
    }
    if let Some(pull) = pull {
        let is_of_head = build.commit.iter().all(|own| *own == pull.head_commit);
        match pull.state {
            PullRequestState::Merged => return Some(SinceThen::Merged),
            PullRequestState::Closed => return Some(SinceThen::Closed),
            PullRequestState::Open if is_of_head => {}
            PullRequestState::Open => {
                let commit = pull.head_commit.clone();
                return Some(SinceThen::Pushed { commit });
            }
        }
    }
    let build = reruns.first()?.id.clone();
    Some(SinceThen::Rerun { build })
}
