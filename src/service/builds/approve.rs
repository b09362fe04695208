//! Approves the builds that somebody has permitted.
//!
//! A permit allows one of Cloud Build's builds of a commit for each trigger, or all the commit's
//! workflow runs. The permit and the build can arrive in either order, so this runs after each.

use std::collections::BTreeMap;

use anyhow::Result;

use super::effects::{self, Reply};
use super::{RequestOutcome, discover};
use crate::service::bot::Context;
use crate::service::model::ids::PullRequestNumber;
use crate::service::model::{Build, BuildEffect, Provider};
use crate::service::providers::Error;
use crate::service::store::approvals::{self, Approval, Permit};

/// Approves the waiting builds of the pull request's head that have a permit.
pub async fn run(context: &Context<'_>, number: PullRequestNumber) -> Result<Vec<RequestOutcome>> {
    let permits = approvals::permits_for_head(context.db, context.repository.id, number).await?;
    let Some(newest) = permits.first() else {
        return Ok(Vec::new());
    };
    let mut by_trigger: BTreeMap<String, Vec<Build>> = BTreeMap::new();
    for build in context.history().of_commit(number, &newest.commit).await? {
        if build.is_for_pull_request() {
            let trigger = build.trigger().to_owned();
            by_trigger.entry(trigger).or_default().push(build);
        }
    }
    let mut outcomes = Vec::new();
    for (trigger, builds) in &by_trigger {
        let provider = builds[0].provider;
        let applies = |permit: &&Permit| {
            permit.provider == provider && (permit.trigger.is_empty() || permit.trigger == *trigger)
        };
        let Some(permit) = permits.iter().find(applies) else {
            continue;
        };
        match provider {
            Provider::CloudBuild => outcomes.push(use_permit(context, permit, builds).await?),
            Provider::Actions => outcomes.extend(approve_each(context, permit, builds).await?),
        }
    }
    Ok(outcomes)
}

/// A held workflow run is never a duplicate: each answers an event of its own.
async fn approve_each(
    context: &Context<'_>,
    permit: &Permit,
    builds: &[Build],
) -> Result<Vec<RequestOutcome>> {
    let ids: Vec<_> = builds.iter().map(|build| build.id.clone()).collect();
    let approvals = approvals::of_builds(context.db, &ids).await?;
    let mut outcomes = Vec::new();
    for build in builds {
        let is_sent = approval_of(build, &approvals).is_some_and(|approval| approval.sent);
        if is_waiting(build) && !is_sent {
            outcomes.push(approve(context, permit, build).await?);
        }
    }
    Ok(outcomes)
}

/// Approves one of a trigger's `builds`, which are oldest first, and rejects its duplicates.
async fn use_permit(
    context: &Context<'_>,
    permit: &Permit,
    builds: &[Build],
) -> Result<RequestOutcome> {
    let ids: Vec<_> = builds.iter().map(|build| build.id.clone()).collect();
    let approvals = approvals::of_builds(context.db, &ids).await?;
    let Some(chosen) = choose(permit, builds, &approvals) else {
        return Ok(RequestOutcome::Accepted(None));
    };
    let is_sent = approval_of(chosen, &approvals).is_some_and(|approval| approval.sent);
    if chosen.is_awaiting_approval() && !is_sent {
        let outcome = approve(context, permit, chosen).await?;
        if let RequestOutcome::Refused(_) = outcome {
            return Ok(outcome);
        }
    }
    for build in builds {
        if is_waiting(build) && build.id != chosen.id {
            reject_duplicate(context, build, chosen).await?;
        }
    }
    Ok(RequestOutcome::Accepted(Some(chosen.id.clone())))
}

/// The one build that may run.
fn choose<'a>(permit: &Permit, builds: &'a [Build], approvals: &[Approval]) -> Option<&'a Build> {
    for build in builds {
        if build.is_active() && !build.is_awaiting_approval() {
            return Some(build);
        }
    }
    // An earlier run of this job may have chosen one already.
    for build in builds {
        if is_waiting(build) && approval_of(build, approvals).is_some() {
            return Some(build);
        }
    }
    let is_permit_used = approvals
        .iter()
        .any(|approval| approval.created_at >= permit.created_at);
    if is_permit_used {
        return None;
    }
    builds.iter().find(|build| is_waiting(build))
}

fn is_waiting(build: &Build) -> bool {
    build.is_active() && build.is_awaiting_approval()
}

fn approval_of<'a>(build: &Build, approvals: &'a [Approval]) -> Option<&'a Approval> {
    approvals
        .iter()
        .find(|approval| approval.build_id == build.id)
}

async fn approve(context: &Context<'_>, permit: &Permit, build: &Build) -> Result<RequestOutcome> {
    approvals::mark_sending(context.db, &build.id).await?;
    let comment = &format!("Approved by Bowsprit for {}.", permit.granted_by);
    let reply = effects::send(context, BuildEffect::Approve { build, comment }).await?;
    if let Reply::Failed(error) = reply
        && !has_stopped_waiting(context, build, &error).await?
    {
        let refusal = RequestOutcome::from_error(build.provider, "approve the build", error)?;
        approvals::delete(context.db, &build.id).await?;
        return Ok(refusal);
    }
    approvals::mark_sent(context.db, &build.id).await?;
    Ok(RequestOutcome::Accepted(Some(build.id.clone())))
}

/// Approving fails if an earlier call, whose reply was lost, has already approved the build. So
/// this asks the provider for the build's present state, and records it.
async fn has_stopped_waiting(
    context: &Context<'_>,
    build: &Build,
    approval_error: &Error,
) -> Result<bool> {
    match context.bot.providers.refresh(build).await {
        Ok(current) if current.is_awaiting_approval() => Ok(false),
        Ok(current) => {
            discover::record(context, &current).await?;
            Ok(true)
        }
        // We cannot tell yet whether the refusal matters, so the job must try again.
        Err(error) if approval_error.is_permanent() && !error.is_permanent() => Err(error.into()),
        Err(_) => Ok(false),
    }
}

async fn reject_duplicate(context: &Context<'_>, build: &Build, chosen: &Build) -> Result<()> {
    let comment = &format!("Build {} has the same commit.", chosen.id);
    match effects::send(context, BuildEffect::Reject { build, comment }).await? {
        Reply::Accepted(_) => Ok(()),
        // It is no longer waiting.
        Reply::Failed(error) if error.is_permanent() => Ok(()),
        Reply::Failed(error) => Err(error.into()),
    }
}
