//! One file for each kind of job. Every job is safe to repeat, and reads the current state
//! instead of trusting the order in which events arrived.

mod announce_build;
mod branch_history;
mod catch_up;
mod check;
mod check_run;
mod explain_build;
mod merge_group;
mod missing_build;
mod paired;
mod prepare_install;
mod publish_check;
pub(super) mod record_build;
mod record_run;
mod retry_flake;
mod review;
mod show_check;
mod steer_builds;
mod summarize_runs;
mod webhook;

use anyhow::Result;

use crate::service::bot::{Bot, Context, JobOutcome};
use crate::service::github::event::Webhook;
use crate::service::providers::cloud_build;
use crate::service::store::deliveries::{self, Source};
use crate::service::store::jobs::{Job, Work};

pub async fn run(bot: &Bot, job: &Job) -> Result<JobOutcome> {
    let Some(context) = Context::for_job(bot, job).await? else {
        return Ok(JobOutcome::Done);
    };
    match &job.work {
        Work::Delivery => delivery(context).await,
        Work::AnnounceBuild {
            build,
            pull_request,
        } => announce_build::run(context, build, *pull_request).await,
        Work::RecordDiscoveredBuild { build } => record_build::run(context, build).await,
        Work::RecordBuild { build } => {
            let build = cloud_build::push::parse(&serde_json::to_vec(build)?)?;
            record_build::run(context, &build).await
        }
        Work::ExplainBuild { build, attempt } => {
            explain_build::run(&context, build, *attempt).await
        }
        Work::PrepareInstall { build, attempt } => {
            prepare_install::run(&context, build, *attempt).await
        }
        Work::DeriveRecipes { commit } => {
            prepare_install::derive_in_advance(&context, commit).await
        }
        Work::RetryFlake {
            build,
            pull_request,
        } => retry_flake::run(&context, build, *pull_request).await,
        Work::SummarizeRuns { pull_request } => summarize_runs::run(&context, *pull_request).await,
        Work::BuildPush {
            pull_request,
            commit,
            pusher,
        } => steer_builds::build_push(&context, *pull_request, commit, pusher).await,
        Work::ApproveBuilds { pull_request } => {
            steer_builds::approve_builds(&context, *pull_request).await
        }
        Work::CancelSuperseded { pull_request } => {
            steer_builds::cancel_superseded(&context, *pull_request).await
        }
        Work::ReportMissingBuild {
            pull_request,
            commit,
            author,
        } => missing_build::run(&context, *pull_request, commit, author).await,
        Work::CheckPullRequest {
            pull_request,
            request,
            publishing,
        } => check::pull_request(&context, *pull_request, request, *publishing).await,
        Work::CheckMergeGroup { commit, request } => {
            merge_group::check(&context, commit, request).await
        }
        Work::RefreshCheck { commit } => show_check::refresh(&context, commit).await,
        Work::CatchUp { pull_request } => catch_up::run(&context, *pull_request).await,
        Work::ReviewPullRequest {
            pull_request,
            publishing,
        } => review::pull_request(&context, *pull_request, *publishing).await,
        Work::ReviewMergeGroups => review::merge_groups::update(&context).await,
        Work::ReviewBranch { branch } => review::branch(&context, branch).await,
        Work::CheckBranch { branch } => check::branch(&context, branch).await,
    }
}

/// Tells whoever is waiting for `job` that it will not be run again.
pub async fn report_set_aside(bot: &Bot, job: &Job) -> Result<()> {
    match Context::for_job(bot, job).await? {
        Some(context) => show_check::set_aside(&context, &job.work).await,
        None => Ok(()),
    }
}

/// Acts on a stored webhook or build message, unless that has been done.
async fn delivery(context: Context<'_>) -> Result<JobOutcome> {
    let db = context.db;
    let Some(id) = context.delivery.clone() else {
        return Ok(JobOutcome::Done);
    };
    let Some(delivery) = deliveries::find_unprocessed(db, &id).await? else {
        return Ok(JobOutcome::Done);
    };
    let outcome = match delivery.source {
        Source::Github => {
            let webhook = Webhook::parse(&delivery.event, &delivery.body)?;
            webhook::run(context, webhook, delivery.received_at).await?
        }
        Source::CloudBuild => {
            let build = cloud_build::push::parse(&delivery.body)?;
            record_build::run(context, &build).await?
        }
    };
    if outcome == JobOutcome::Done {
        deliveries::mark_processed(db, delivery.source, &id).await?;
    }
    Ok(outcome)
}
