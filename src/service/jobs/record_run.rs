//! Acts on a webhook about a workflow run.

use anyhow::Result;

use super::record_build;
use crate::service::bot::{Context, JobOutcome};
use crate::service::builds::complete;
use crate::service::github::actions::WorkflowRun;
use crate::service::providers::actions;
use crate::service::store::jobs::Work;

pub async fn run(context: Context<'_>, run: &WorkflowRun) -> Result<JobOutcome> {
    let Some(named) = actions::build_of(run, &context.repository.name) else {
        return Ok(JobOutcome::Done);
    };
    let build = complete::run(&context, &named).await?;
    if build.pull_request == named.pull_request {
        return record_build::run(context, &build).await;
    }
    // The webhook named no pull request, so this job is not in that one's lane.
    let lane = build.pull_request;
    let work = Work::RecordDiscoveredBuild {
        build: Box::new(build),
    };
    context.enqueue(lane, work, None).await?;
    Ok(JobOutcome::Done)
}
