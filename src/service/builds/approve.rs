//! Spends permits on pending builds. A permit and its build arrive in either order, so this runs
//! after both.

use anyhow::Result;

use super::start::Started;
use super::{discover, is_active, is_withheld, refusal, trigger_of};
use crate::service::bot::Context;
use crate::service::model::ids::PullRequestNumber;
use crate::service::providers::cloud_build::builds::Decision;
use crate::service::providers::cloud_build::{Build, Status};
use crate::service::store::approvals::{self, Permit};

/// For each trigger, approves one pending build of the head and rejects its twins.
pub async fn run(context: &Context<'_>, number: PullRequestNumber) -> Result<Vec<Started>> {
    let permits = approvals::permits_for_head(context.db, context.repository.id, number).await?;
    let Some(newest) = permits.first() else {
        return Ok(Vec::new());
    };
    let mut builds = context.history().of_commit(number, &newest.commit).await?;
    builds.retain(Build::is_for_pull_request);
    builds.sort_by(|one, other| trigger_of(one).cmp(trigger_of(other)));
    let mut outcomes = Vec::new();
    for builds in builds.chunk_by(|one, other| trigger_of(one) == trigger_of(other)) {
        let applies = |permit: &&Permit| {
            permit.trigger.is_empty() || permit.trigger == trigger_of(&builds[0])
        };
        if let Some(permit) = permits.iter().find(applies) {
            outcomes.push(decide(context, permit, builds).await?);
        }
    }
    Ok(outcomes)
}

async fn decide(context: &Context<'_>, permit: &Permit, builds: &[Build]) -> Result<Started> {
    let ids: Vec<_> = builds.iter().map(Build::build_id).collect();
    let approvals = approvals::of_builds(context.db, &ids).await?;
    let approval_of = |build: &Build| {
        approvals
            .iter()
            .find(|approval| approval.build_id == build.build_id())
    };
    let (pending, running): (Vec<_>, Vec<_>) = builds
        .iter()
        .filter(|build| is_active(build))
        .partition(|build| build.status == Status::Pending);

    let is_spent = approvals
        .iter()
        .any(|approval| approval.created_at >= permit.created_at);
    let already_chosen = running
        .iter()
        .chain(&pending)
        .find(|build| build.status != Status::Pending || approval_of(build).is_some());
    let Some(chosen) = already_chosen.or(pending.first().filter(|_| !is_spent)) else {
        return Ok(Ok(None));
    };
    if chosen.status == Status::Pending
        && !approval_of(chosen).is_some_and(|approval| approval.sent)
        && let Err(refusal) = approve(context, permit, chosen).await?
    {
        return Ok(Err(refusal));
    }
    for twin in pending.iter().filter(|build| build.id != chosen.id) {
        if is_withheld(context, format!("Reject the build {}", twin.id)).await? {
            continue;
        }
        let comment = format!("Build {} has the same commit.", chosen.id);
        match context
            .bot
            .cloud_build
            .decide(twin.reference(), Decision::Rejected, &comment)
            .await
        {
            // It is no longer pending.
            Err(error) if error.is_permanent() => {}
            other => other?,
        }
    }
    Ok(Ok(Some(chosen.build_id())))
}

async fn approve(context: &Context<'_>, permit: &Permit, build: &Build) -> Result<Started> {
    let (db, cloud_build) = (context.db, &context.bot.cloud_build);
    approvals::mark_sending(db, &build.build_id()).await?;
    let comment = format!("Approved by Bowsprit for {}.", permit.granted_by);
    if !is_withheld(context, format!("Approve the build {}", build.id)).await?
        && let Err(error) = cloud_build
            .decide(build.reference(), Decision::Approved, &comment)
            .await
    {
        // An earlier call whose reply was lost may have approved it.
        match cloud_build.build(build.reference()).await {
            Ok(now) if now.status != Status::Pending => discover::take(context, &now).await?,
            Err(unknown) if !unknown.is_permanent() && error.is_permanent() => {
                return Err(unknown.into());
            }
            _ => {
                let refusal = refusal("approve the build", &error).ok_or(error)?;
                return approvals::delete(db, &build.build_id())
                    .await
                    .map(|()| Err(refusal));
            }
        }
    }
    approvals::mark_sent(db, &build.build_id())
        .await
        .map(|()| Ok(Some(build.build_id())))
}
