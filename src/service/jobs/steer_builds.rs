//! What Bowsprit does to builds unasked: it starts trusted pushes, and stops outdated ones.

use anyhow::Result;

use crate::service::bot::{Context, JobOutcome};
use crate::service::builds::start::{Order, Started};
use crate::service::builds::{approve, cancel, discover, is_active};
use crate::service::comments::Slot;
use crate::service::config::Mode;
use crate::service::github::event::{Event, PullAction, Webhook};
use crate::service::github::pulls::PullRequest;
use crate::service::github::users::Permission;
use crate::service::model::ids::{CommitSha, PullRequestNumber};
use crate::service::providers::cloud_build::Build;
use crate::service::store;
use crate::service::store::jobs::Work;

/// Asks for whatever a webhook that brings a new head calls for.
pub async fn on_webhook(context: &Context<'_>, webhook: &Webhook) -> Result<()> {
    let Event::PullRequest(event) = &webhook.event else {
        return Ok(());
    };
    if !matches!(event.action, PullAction::Opened | PullAction::Synchronize) {
        return Ok(());
    }
    let pull = &event.pull;
    let (settings, pull_request) = (&context.settings.builds, pull.number);
    if settings.cancel_superseded {
        context
            .enqueue(pull_request, Work::CancelSuperseded { pull_request }, None)
            .await?;
    }
    if settings.mode != Mode::CloudBuild {
        let (commit, pusher) = (pull.head.sha.clone(), webhook.sender.login.clone());
        context
            .enqueue(
                pull_request,
                Work::BuildPush {
                    pull_request,
                    commit,
                    pusher,
                },
                None,
            )
            .await?;
    }
    Ok(())
}

pub async fn build_push(
    context: &Context<'_>,
    number: PullRequestNumber,
    commit: &CommitSha,
    pusher: &str,
) -> Result<JobOutcome> {
    let pull = context.pull_request(number).await?;
    let Some(pull) = pull.filter(|pull| pull.is_open() && pull.head.sha == *commit) else {
        return Ok(JobOutcome::Done);
    };
    // A writer who presses "Update branch" on a stranger's pull request has not vouched for it.
    let is_trusted = is_authors_or_ours(&pull)
        && is_trusted(context, pusher).await?
        && (pusher == pull.user.login || is_trusted(context, &pull.user.login).await?);
    if !is_trusted {
        return Ok(JobOutcome::Done);
    }
    let order = Order {
        context,
        pull: &pull,
        cause: format!("push:{number}:{commit}"),
        by: pusher,
        capped: false,
    };
    match context.settings.builds.mode {
        Mode::CloudBuild => Ok(JobOutcome::Done),
        Mode::Approval => {
            order.permit(None).await?;
            approve_builds(context, number).await
        }
        Mode::Manual => {
            let is_building = discover::builds_of(context, number, commit)
                .await?
                .iter()
                .any(is_active);
            let outcomes = order.run_manual_triggers().await?;
            // Where somebody was quicker, there is nothing to say.
            if is_building {
                Ok(JobOutcome::Done)
            } else {
                report(context, number, outcomes).await
            }
        }
    }
}

pub async fn approve_builds(
    context: &Context<'_>,
    number: PullRequestNumber,
) -> Result<JobOutcome> {
    report(context, number, approve::run(context, number).await?).await
}

pub async fn cancel_superseded(
    context: &Context<'_>,
    number: PullRequestNumber,
) -> Result<JobOutcome> {
    let unfinished = store::builds::unfinished_of_pull_request::<Build>(
        context.db,
        context.repository.id,
        number,
        None,
    )
    .await?;
    if unfinished.is_empty() {
        return Ok(JobOutcome::Done);
    }
    let Some(pull) = context.pull_request(number).await? else {
        return Ok(JobOutcome::Done);
    };
    let head = pull.head.sha.clone();
    let mut superseded = store::builds::unfinished_of_pull_request::<Build>(
        context.db,
        context.repository.id,
        number,
        Some(&head),
    )
    .await?;
    superseded.retain(Build::is_for_pull_request);
    let cancelled = cancel::run(context, &superseded).await?;
    report(context, number, [cancelled.map(|()| None)]).await
}

/// Says each thing that went wrong once, however many pushes meet it.
async fn report(
    context: &Context<'_>,
    number: PullRequestNumber,
    outcomes: impl IntoIterator<Item = Started>,
) -> Result<JobOutcome> {
    for refusal in outcomes.into_iter().filter_map(Result::err) {
        let outcome = Slot::new(context, number, &format!("refusal:{refusal}"))
            .post_once(None, &refusal)
            .await?;
        if outcome.is_postponed() {
            return Ok(outcome);
        }
    }
    Ok(JobOutcome::Done)
}

async fn is_trusted(context: &Context<'_>, login: &str) -> Result<bool> {
    let is_listed = context
        .settings
        .builds
        .dependency_bots
        .iter()
        .any(|bot| bot.eq_ignore_ascii_case(login));
    Ok(is_listed
        || !login.is_empty() && context.github.permission(login).await? >= Permission::Write)
}

/// Anyone can open a pull request from a third party's fork, to which that party can then push.
fn is_authors_or_ours(pull: &PullRequest) -> bool {
    pull.head.repo.as_ref().is_some_and(|head| {
        let owner = head.full_name.split('/').next().unwrap_or_default();
        owner.eq_ignore_ascii_case(&pull.user.login)
            || pull
                .base
                .repo
                .as_ref()
                .is_some_and(|base| base.full_name == head.full_name)
    })
}
