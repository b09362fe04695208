//! Stores a build's state, and starts whatever that state calls for.

use anyhow::Result;

use super::{announce_build, explain_build, prepare_install, summarize_runs};
use crate::service::bot::{Context, JobOutcome};
use crate::service::builds::discover;
use crate::service::config::{Mode, RunCommand};
use crate::service::model::ids::{BuildId, PullRequestNumber};
use crate::service::model::{Build, BuildEvent, Provider, State};
use crate::service::store;
use crate::service::store::builds::SaveOutcome;
use crate::service::store::jobs::Work;

/// Runs in the lane of the pull request that the build names, if it names one.
pub async fn run(context: Context<'_>, build: &Build) -> Result<JobOutcome> {
    if let Some(parent) = &build.parent {
        record_child(&context, build, parent).await?;
        return Ok(JobOutcome::Done);
    }
    let pull_request = match build.pull_request {
        Some(number) => Some(number),
        // `builds::complete` has already looked for a workflow run's.
        None if build.provider == Provider::Actions => None,
        None => find_pull_request_by_commit(&context, build).await?,
    };
    if context.history().save(build, pull_request).await? == SaveOutcome::Outdated {
        return Ok(JobOutcome::Done);
    }
    discover::record_previous_attempt(&context, build).await?;
    if build.provider == Provider::Actions
        && !build.state.has_result()
        && let Some(number) = pull_request
    {
        summarize_runs::enqueue_if_posted(&context, number).await?;
    }
    match pull_request {
        Some(number) if build.state.has_result() => return announce(context, build, number).await,
        Some(number) if build.is_active() => steer(&context, build, number).await?,
        None if build.state == State::Passed => prepare_install::enqueue(&context, build).await?,
        None if build.state.is_failure() => {
            explain_build::enqueue(&context, &build.id, None).await?
        }
        _ => {}
    }
    learn_visibility(&context).await?;
    Ok(JobOutcome::Done)
}

async fn announce(
    context: Context<'_>,
    build: &Build,
    pull_request: PullRequestNumber,
) -> Result<JobOutcome> {
    // This job is already in the pull request's lane, and a second job would only delay the comment.
    if build.pull_request.is_some() {
        return announce_build::run(context, &build.id, pull_request).await;
    }
    let work = Work::AnnounceBuild {
        build: build.id.clone(),
        pull_request,
    };
    context.enqueue(pull_request, work, None).await?;
    Ok(JobOutcome::Done)
}

/// A build that is waiting may need our approval, or may already be outdated.
async fn steer(
    context: &Context<'_>,
    build: &Build,
    pull_request: PullRequestNumber,
) -> Result<()> {
    let settings = &context.settings.builds;
    let approves_builds = match build.provider {
        Provider::CloudBuild => settings.mode == Mode::Approval,
        Provider::Actions => context
            .settings
            .allows(RunCommand::OkToTest, build.provider),
    };
    if approves_builds && build.is_awaiting_approval() {
        let work = Work::ApproveBuilds { pull_request };
        context.enqueue(pull_request, work, None).await?;
    }
    if settings.cancel_superseded && build.state != State::Running {
        let work = Work::CancelSuperseded { pull_request };
        context.enqueue(pull_request, work, None).await?;
    }
    Ok(())
}

/// A child that fails after its parent was explained is added to the explanation.
async fn record_child(context: &Context<'_>, child: &Build, parent: &BuildId) -> Result<()> {
    context.history().save(child, None).await?;
    if child.state.is_failure()
        && let Some(explanation) = context.history().explanation(parent).await?
        && !explanation.covers_child(&child.id)
    {
        explain_build::enqueue_update(context, parent).await?;
    }
    Ok(())
}

/// Finds the open pull request of a build that does not name one, such as a rerun from GitHub.
async fn find_pull_request_by_commit(
    context: &Context<'_>,
    build: &Build,
) -> Result<Option<PullRequestNumber>> {
    let Some(commit) = &build.commit else {
        return Ok(None);
    };
    if build.event == BuildEvent::Tag {
        return Ok(None);
    }
    let pushed = PushedBranch::of(build, context.repository.default_branch.as_deref());
    let stored =
        store::pull_requests::find_open_by_commit(context.db, context.repository.id, commit)
            .await?;
    if let Some(pull) = stored {
        if pushed.may_belong_to(&pull.head_branch, &pull.base_branch) {
            return Ok(Some(pull.number));
        }
        return Ok(None);
    }

    // Asking GitHub costs a call, so it is done only for a result that could get a comment.
    if matches!(pushed, PushedBranch::Default(_)) || !build.state.has_result() {
        return Ok(None);
    }
    let pulls = match context.github.pull_requests_with(commit).await {
        Ok(pulls) => pulls,
        Err(error) if error.is_permanent() => return Ok(None),
        Err(error) => {
            // The build goes into history now. The job's next try adds the pull request.
            context.history().save(build, None).await?;
            return Err(error.into());
        }
    };
    for pull in pulls {
        if pull.is_open()
            && pull.head.sha == *commit
            && pushed.may_belong_to(&pull.head.name, &pull.base.name)
        {
            return Ok(Some(pull.number));
        }
    }
    Ok(None)
}

/// The branch whose push started a build.
enum PushedBranch<'a> {
    /// The build is for a pull request, or names no branch.
    None,
    Default(&'a str),
    Other(&'a str),
}

impl<'a> PushedBranch<'a> {
    fn of(build: &'a Build, default_branch: Option<&str>) -> Self {
        match build.branch.as_deref() {
            None => Self::None,
            Some(_) if build.is_for_pull_request() => Self::None,
            Some(branch) if Some(branch) == default_branch => Self::Default(branch),
            Some(branch) => Self::Other(branch),
        }
    }

    /// Whether the build may belong to a pull request with these branches and the same commit. A
    /// push to a long-lived branch can share its commit with a pull request from or to that branch.
    fn may_belong_to(&self, head_branch: &str, base_branch: &str) -> bool {
        match *self {
            Self::None => true,
            // Only a pull request from a fork's default branch to ours has this name on both sides.
            Self::Default(branch) => branch == head_branch && branch == base_branch,
            Self::Other(branch) => branch == head_branch || branch != base_branch,
        }
    }
}

/// Asks GitHub whether the repository is public. Until that is known, the dashboard hides it.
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
