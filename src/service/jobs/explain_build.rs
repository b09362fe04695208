//! Reads the logs of a failed build, and tries again later if they were not all there.

use std::time::Duration;

use anyhow::Result;
use chrono::{TimeDelta, Utc};

use crate::service::bot::{Context, JobOutcome};
use crate::service::builds::explain::{self, Explained};
use crate::service::failure::explanation::Explanation;
use crate::service::model::Build;
use crate::service::model::ids::{BuildId, PullRequestNumber};
use crate::service::store::jobs::{Lane, Work};

/// No comment waits for this job, so it can take its time.
const TIME_LIMIT: Duration = Duration::from_secs(60);
/// The first attempt does nothing if the build is already explained. Later ones look again.
const FIRST_ATTEMPT: usize = 0;
/// The pause after each attempt that may have missed something.
const PAUSE_SECONDS: [i64; 3] = [3, 30, 300];

/// Asks for the build to be explained, if it has not been by then.
pub async fn enqueue(
    context: &Context<'_>,
    build: &BuildId,
    pull_request: Option<PullRequestNumber>,
) -> Result<()> {
    let work = Work::ExplainBuild {
        build: build.clone(),
        attempt: FIRST_ATTEMPT,
    };
    context.enqueue(pull_request, work, None).await
}

/// Asks for a build that has an explanation to be explained again.
pub async fn enqueue_update(context: &Context<'_>, build: &BuildId) -> Result<()> {
    let work = Work::ExplainBuild {
        build: build.clone(),
        attempt: FIRST_ATTEMPT + 1,
    };
    context.enqueue(Lane::Repository, work, None).await
}

pub async fn run(context: &Context<'_>, id: &BuildId, attempt: usize) -> Result<JobOutcome> {
    let Some(recorded) = context.history().get(id).await? else {
        return Ok(JobOutcome::Done);
    };
    if attempt == FIRST_ATTEMPT && recorded.explanation.is_some() {
        return Ok(JobOutcome::Done);
    }
    let (build, pull_request) = (&recorded.build, recorded.pull_request);
    let explanation = explain_and_save(context, build, pull_request, attempt, TIME_LIMIT).await?;
    // A comment may show the earlier explanation.
    if let Some(pull_request) = pull_request
        && let Some(earlier) = recorded.explanation
        && earlier != explanation
    {
        let work = Work::AnnounceBuild {
            build: id.clone(),
            pull_request,
        };
        context.enqueue(pull_request, work, None).await?;
    }
    Ok(JobOutcome::Done)
}

/// Makes the first attempt at once, for a comment that is waiting.
pub async fn explain_now(
    context: &Context<'_>,
    build: &Build,
    pull_request: PullRequestNumber,
    time_limit: Duration,
) -> Result<Explanation> {
    explain_and_save(
        context,
        build,
        Some(pull_request),
        FIRST_ATTEMPT,
        time_limit,
    )
    .await
}

/// Returns the explanation that is stored afterwards.
async fn explain_and_save(
    context: &Context<'_>,
    build: &Build,
    pull_request: Option<PullRequestNumber>,
    attempt: usize,
    time_limit: Duration,
) -> Result<Explanation> {
    let history = context.history();
    let Explained {
        explanation,
        is_incomplete,
    } = explain::run(context, build, pull_request, time_limit).await?;
    if is_incomplete {
        if let Some(pause) = PAUSE_SECONDS.get(attempt) {
            let work = Work::ExplainBuild {
                build: build.id.clone(),
                attempt: attempt + 1,
            };
            let run_at = Utc::now() + TimeDelta::seconds(*pause);
            context.enqueue(pull_request, work, Some(run_at)).await?;
        }
        if let Some(earlier) = history.explanation(&build.id).await?
            && earlier.log.covers_more_than(explanation.log)
        {
            return Ok(earlier);
        }
    }
    history.save_explanation(build, &explanation).await?;
    Ok(explanation)
}
