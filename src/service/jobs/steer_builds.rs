//! What Bowsprit does to builds without a command: it builds trusted pushes, and cancels the
//! builds of outdated commits.

use anyhow::Result;

use super::summarize_runs;
use crate::service::bot::{Context, JobOutcome};
use crate::service::builds::request::BuildRequest;
use crate::service::builds::{RequestOutcome, approve, cancel, discover};
use crate::service::comments::Slot;
use crate::service::config::Mode;
use crate::service::github::event::{Event, PullAction, Webhook};
use crate::service::github::pulls::PullRequest;
use crate::service::github::users::Permission;
use crate::service::model::ids::{CommitSha, PullRequestNumber};
use crate::service::model::{Build, Provider};
use crate::service::store;
use crate::service::store::jobs::Work;

/// Adds the jobs that a pull request's new head calls for.
pub async fn on_webhook(context: &Context<'_>, webhook: &Webhook) -> Result<()> {
    let Event::PullRequest(event) = &webhook.event else {
        return Ok(());
    };
    if !matches!(event.action, PullAction::Opened | PullAction::Synchronize) {
        return Ok(());
    }
    let pull = &event.pull;
    let settings = &context.settings.builds;
    let pull_request = pull.number;
    if context.settings.actions.is_some() {
        summarize_runs::enqueue_if_posted(context, pull_request).await?;
    }
    if settings.cancel_superseded {
        let work = Work::CancelSuperseded { pull_request };
        context.enqueue(pull_request, work, None).await?;
    }
    if settings.mode != Mode::CloudBuild {
        let work = Work::BuildPush {
            pull_request,
            commit: pull.head.sha.clone(),
            pusher: webhook.sender.login.clone(),
        };
        context.enqueue(pull_request, work, None).await?;
    }
    Ok(())
}

pub async fn build_push(
    context: &Context<'_>,
    number: PullRequestNumber,
    commit: &CommitSha,
    pusher: &str,
) -> Result<JobOutcome> {
    let Some(pull) = context.open_pull_request(number).await? else {
        return Ok(JobOutcome::Done);
    };
    if pull.head.sha != *commit || !is_trusted_push(context, &pull, pusher).await? {
        return Ok(JobOutcome::Done);
    }
    let request = BuildRequest {
        context,
        pull: &pull,
        cause: format!("push:{number}:{commit}"),
        requester: pusher,
        is_limited: false,
    };
    match context.settings.builds.mode {
        Mode::CloudBuild => Ok(JobOutcome::Done),
        Mode::Approval => {
            request.permit_all_triggers(Provider::CloudBuild).await?;
            approve_builds(context, number).await
        }
        Mode::Manual => {
            let builds = discover::current_builds(context, number, commit).await?;
            let mut outcomes = request.run_manual_triggers().await?;
            // If somebody has already started a build, a refusal is not worth a comment.
            let is_started =
                |build: &Build| build.provider == Provider::CloudBuild && build.is_active();
            if builds.iter().any(is_started) {
                outcomes.retain(RequestOutcome::is_postponed);
            }
            finish(context, number, outcomes).await
        }
    }
}

pub async fn approve_builds(
    context: &Context<'_>,
    number: PullRequestNumber,
) -> Result<JobOutcome> {
    let outcomes = approve::run(context, number).await?;
    finish(context, number, outcomes).await
}

pub async fn cancel_superseded(
    context: &Context<'_>,
    number: PullRequestNumber,
) -> Result<JobOutcome> {
    let (db, repository) = (context.db, context.repository.id);
    // This saves a call to GitHub in the usual case.
    let unfinished = store::builds::unfinished(db, repository, number).await?;
    if unfinished.is_empty() {
        return Ok(JobOutcome::Done);
    }
    let Some(pull) = context.pull_request(number).await? else {
        return Ok(JobOutcome::Done);
    };
    let mut builds = store::builds::superseded(db, repository, number, &pull.head.sha).await?;
    builds.retain(|build| build.is_for_pull_request() && cancel::is_possible(context, build));
    let outcome = cancel::run(context, &builds).await?;
    finish(context, number, vec![outcome]).await
}

/// Postpones the job if any outcome is still open. Otherwise it comments on each refusal, once for
/// a pull request however many pushes meet it.
async fn finish(
    context: &Context<'_>,
    number: PullRequestNumber,
    outcomes: Vec<RequestOutcome>,
) -> Result<JobOutcome> {
    let mut refusals = Vec::new();
    for outcome in outcomes {
        match outcome {
            RequestOutcome::Accepted(_) => {}
            RequestOutcome::Refused(reason) => refusals.push(reason),
            RequestOutcome::Postponed(until) => return Ok(JobOutcome::Postponed(until)),
        }
    }
    for reason in refusals {
        let key = format!("refusal:{reason}");
        let slot = Slot::new(context, number, &key);
        let outcome = slot.post_once(None, &reason).await?;
        if outcome.is_postponed() {
            return Ok(outcome);
        }
    }
    Ok(JobOutcome::Done)
}

async fn is_trusted_push(context: &Context<'_>, pull: &PullRequest, pusher: &str) -> Result<bool> {
    if !is_branch_ours_or_the_authors(pull) || !is_trusted_user(context, pusher).await? {
        return Ok(false);
    }
    // A writer who presses "Update branch" on a stranger's pull request has not vouched for it.
    let author = &pull.user.login;
    Ok(pusher == author || is_trusted_user(context, author).await?)
}

async fn is_trusted_user(context: &Context<'_>, login: &str) -> Result<bool> {
    let bots = &context.settings.builds.dependency_bots;
    if bots.iter().any(|bot| bot.eq_ignore_ascii_case(login)) {
        return Ok(true);
    }
    // A deleted account has no login.
    if login.is_empty() {
        return Ok(false);
    }
    Ok(context.github.permission(login).await? >= Permission::Write)
}

/// Anyone can open a pull request from a third party's fork, and that party can then push to it.
fn is_branch_ours_or_the_authors(pull: &PullRequest) -> bool {
    let Some(head) = &pull.head.repo else {
        return false;
    };
    let base = pull.base.repo.as_ref();
    if base.is_some_and(|base| base.full_name == head.full_name) {
        return true;
    }
    let owner = head.full_name.split('/').next().unwrap_or_default();
    owner.eq_ignore_ascii_case(&pull.user.login)
}
