//! Reads the logs of a failed build for which no comment is waiting.

use std::time::Duration;

use anyhow::Result;
use chrono::{TimeDelta, Utc};

use crate::service::bot::Context;
use crate::service::builds;
use crate::service::failure::explanation::Explanation;
use crate::service::model::ids::{BuildId, PullRequestNumber};
use crate::service::providers::cloud_build::Build;
use crate::service::store::jobs::Work;

const PATIENCE: Duration = Duration::from_secs(60);
/// The seconds before each further attempt.
const PAUSES: [i64; 3] = [3, 30, 300];

pub async fn run(context: &Context<'_>, id: &BuildId, attempt: usize) -> Result<()> {
    let Some(recorded) = context.history().get(id).await? else {
        return Ok(());
    };
    if attempt == 0 && recorded.explanation.is_some() {
        return Ok(());
    }
    let explanation = explain(
        context,
        &recorded.data,
        recorded.pull_request,
        attempt,
        PATIENCE,
    )
    .await?;
    match recorded.pull_request {
        Some(pull_request)
            if recorded
                .explanation
                .is_some_and(|earlier| earlier != explanation) =>
        {
            context
                .enqueue(
                    pull_request,
                    Work::AnnounceBuild {
                        build: id.to_owned(),
                        pull_request,
                    },
                    None,
                )
                .await
        }
        _ => Ok(()),
    }
}

/// Explains `build` and keeps that. Asks for another attempt if one may find more.
pub async fn explain(
    context: &Context<'_>,
    build: &Build,
    pull_request: Option<PullRequestNumber>,
    attempt: usize,
    patience: Duration,
) -> Result<Explanation> {
    let (explanation, interrupted) =
        builds::explain::run(context, build, pull_request, patience).await?;
    if let Some(pause) = PAUSES.get(attempt).filter(|_| interrupted) {
        let work = Work::ExplainBuild {
            build: build.build_id(),
            attempt: attempt + 1,
        };
        context
            .enqueue(
                pull_request,
                work,
                Some(Utc::now() + TimeDelta::seconds(*pause)),
            )
            .await?;
    }
    match context
        .history()
        .get(&build.build_id())
        .await?
        .and_then(|row| row.explanation)
    {
        Some(earlier) if interrupted && earlier.log < explanation.log => Ok(earlier),
        _ => context
            .history()
            .explain(build, &explanation)
            .await
            .map(|()| explanation),
    }
}
