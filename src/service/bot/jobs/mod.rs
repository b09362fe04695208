//! One file for each kind of job. Every job is safe to repeat, and reads the present state
//! instead of trusting the order in which events arrived.

mod announce_build;
mod check;
mod explain_build;
mod missing_build;
mod publish_check;
pub(super) mod record_build;
mod retry_flake;
pub(super) mod review;
mod steer_builds;
mod webhook;

use anyhow::Result;

use super::{Bot, Context};
use crate::service::github::event::Webhook;
use crate::service::providers::cloud_build::push;
use crate::service::store::deliveries::{self, Source};
use crate::service::store::jobs::{Job, Work};

pub async fn run(bot: &Bot, job: &Job) -> Result<()> {
    let Some(context) = Context::new(bot, job.repository, job.delivery.clone()).await? else {
        return Ok(());
    };
    match &job.work {
        Work::Delivery => delivery(context).await,
        Work::AnnounceBuild {
            build,
            pull_request,
        } => announce_build::run(context, build, *pull_request).await,
        Work::RecordBuild { build } => {
            record_build::run(context, &serde_json::from_value(build.clone())?).await
        }
        Work::ExplainBuild { build, attempt } => {
            explain_build::run(&context, build, *attempt).await
        }
        Work::RetryFlake {
            build,
            pull_request,
        } => retry_flake::run(&context, build, *pull_request).await,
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
        } => check::pull_request(&context, *pull_request, request).await,
        Work::ReviewPullRequest { pull_request } => {
            review::pull_request(&context, *pull_request).await
        }
        Work::ReviewBranch { branch } => review::branch(&context, branch).await,
        Work::CheckBranch { branch } => check::branch(&context, branch).await,
    }
}

async fn delivery(context: Context<'_>) -> Result<()> {
    let db = context.db;
    let Some(id) = context.delivery.clone() else {
        return Ok(());
    };
    let Some(delivery) = deliveries::find_unprocessed(db, &id).await? else {
        return Ok(());
    };
    match delivery.source {
        Source::Github => {
            webhook::run(
                context,
                Webhook::parse(&delivery.event, &delivery.body)?,
                delivery.received_at,
            )
            .await?;
        }
        Source::CloudBuild => record_build::run(context, &push::parse(&delivery.body)?).await?,
    }
    deliveries::mark_processed(db, delivery.source, &id).await
}
