//! Keeps a build's state, and sets off what that state calls for.

use anyhow::Result;

use super::announce_build;
use crate::service::bot::{Context, JobOutcome};
use crate::service::builds::{has_result, is_active};
use crate::service::config::Mode;
use crate::service::model::ids::{BuildId, CommitSha, PullRequestNumber};
use crate::service::providers::cloud_build::{Build, Status};
use crate::service::store;
use crate::service::store::jobs::{Lane, Work};

/// Runs in the lane of the pull request that the build names.
pub async fn run(context: Context<'_>, build: &Build) -> Result<JobOutcome> {
    if let Some(parent) = build.parent_id() {
        child(&context, build, &BuildId::from(parent)).await?;
        return Ok(JobOutcome::Done);
    }
    let pull_request = match build.pull_request_number() {
        Some(number) => Some(number),
        None => by_commit(&context, build).await?,
    };
    if !context.history().save(build, pull_request).await? {
        return Ok(JobOutcome::Done);
    }
    let (id, settings) = (build.build_id(), &context.settings.builds);
    match pull_request {
        // Another job would only add its wait to the comment's.
        Some(number) if has_result(build) && build.pull_request_number().is_some() => {
            return announce_build::run(context, &id, number).await;
        }
        Some(pull_request) if has_result(build) => {
            context
                .enqueue(
                    pull_request,
                    Work::AnnounceBuild {
                        build: id,
                        pull_request,
                    },
                    None,
                )
                .await?;
            return Ok(JobOutcome::Done);
        }
        Some(pull_request) if is_active(build) => {
            if settings.mode == Mode::Approval && build.status == Status::Pending {
                context
                    .enqueue(pull_request, Work::ApproveBuilds { pull_request }, None)
                    .await?;
            }
            if settings.cancel_superseded && build.status != Status::Working {
                context
                    .enqueue(pull_request, Work::CancelSuperseded { pull_request }, None)
                    .await?;
            }
        }
        None if build.status.is_failure() => {
            context
                .enqueue(
                    Lane::Repository,
                    Work::ExplainBuild {
                        build: id,
                        attempt: 0,
                    },
                    None,
                )
                .await?;
        }
        _ => {}
    }
    learn_visibility(&context).await?;
    Ok(JobOutcome::Done)
}

/// A child that fails after its parent was explained adds to the explanation.
async fn child(context: &Context<'_>, build: &Build, parent: &BuildId) -> Result<()> {
    context.history().save(build, None).await?;
    if !build.status.is_failure() {
        return Ok(());
    }
    let explanation = context
        .history()
        .get(parent)
        .await?
        .and_then(|parent| parent.explanation);
    let lacks_it = explanation.is_some_and(|explanation| {
        explanation
            .causes
            .iter()
            .filter_map(|cause| cause.child.as_ref())
            .all(|child| child.id != build.id)
    });
    if lacks_it {
        context
            .enqueue(
                Lane::Repository,
                Work::ExplainBuild {
                    build: parent.to_owned(),
                    attempt: 1,
                },
                None,
            )
            .await?;
    }
    Ok(())
}

/// The open pull request of a build that has lost its number, as re-runs do.
async fn by_commit(context: &Context<'_>, build: &Build) -> Result<Option<PullRequestNumber>> {
    let Some(commit) = build
        .commit()
        .filter(|_| build.substitution("TAG_NAME").is_none())
    else {
        return Ok(None);
    };
    let built = build.branch().filter(|_| build.base_branch().is_none());
    let is_of_default = built.is_some() && built == context.repository.default_branch.as_deref();
    // A push to a long-lived branch can have the same commit as a pull request from or to it.
    let fits = |head: &str, base: &str| match built {
        Some(_) if is_of_default => built == Some(head) && built == Some(base),
        Some(branch) => branch == head || branch != base,
        None => true,
    };
    if let Some(known) = store::pull_requests::find_open_by_commit(
        context.db,
        context.repository.id,
        &CommitSha::from(commit),
    )
    .await?
    {
        return Ok(fits(&known.head_branch, &known.base_branch).then_some(known.number));
    }
    if is_of_default || !has_result(build) {
        return Ok(None);
    }
    let pulls = match context.github.pull_requests_with(&commit.into()).await {
        Err(error) if error.is_permanent() => return Ok(None),
        // History does not wait for GitHub; the next try adds the pull request.
        Err(error) => {
            return context
                .history()
                .save(build, None)
                .await
                .and(Err(error.into()));
        }
        Ok(pulls) => pulls,
    };
    let mut open = pulls
        .iter()
        .filter(|pull| pull.is_open() && &*pull.head.sha == commit);
    Ok(open
        .find(|pull| fits(&pull.head.name, &pull.base.name))
        .map(|pull| pull.number))
}

/// Until GitHub says that a repository is public, the dashboard hides its builds.
pub async fn learn_visibility(context: &Context<'_>) -> Result<()> {
    if context.repository.private.is_some() {
        return Ok(());
    }
    match context.github.repository().await {
        Ok(repository) => context.save_repository(&repository, None).await,
        Err(error) if error.is_permanent() => Ok(()),
        Err(error) => Err(error.into()),
    }
}
