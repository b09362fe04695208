//! Decides what a commit's RBAC check says: that it is under way, that it is late, or its verdict.
//!
//! GitHub keeps checks by commit, but a verdict also depends on the base. So where several pull
//! requests have the same head, the check passes only when it has passed for all of them.

use anyhow::Result;

use super::check_run::{Content, LockedCheck};
use super::publish_check;
use crate::checker::report::Report;
use crate::service::bot::{Context, JobOutcome};
use crate::service::model::effect::Conclusion;
use crate::service::model::ids::{CheckId, CommitSha, PullRequestNumber};
use crate::service::store::check_runs::{self, Candidate};
use crate::service::store::checks::{self, Check};
use crate::service::store::jobs::Work;
use crate::service::store::pull_requests;

/// Why a check has no verdict yet.
#[derive(Clone, Copy)]
pub enum Delay {
    Slow,
    Failed,
}

/// Shows the check as pending. The verdict matters more, so a failure here is only logged.
pub async fn started(context: &Context<'_>, commit: &CommitSha) {
    show_progress(context, commit, None).await;
}

/// Says in the pending check that it is late. A failure here is only logged.
pub async fn delayed(context: &Context<'_>, commit: &CommitSha, delay: Delay) {
    show_progress(context, commit, Some(delay)).await;
}

async fn show_progress(context: &Context<'_>, commit: &CommitSha, delay: Option<Delay>) {
    // Shadow mode lists what people would have been told, and progress would only clutter that.
    if context.settings.shadow {
        return;
    }
    let show = async {
        let check = LockedCheck::new(context, commit).await?;
        // A further attempt leaves in place what the last one said.
        if delay.is_none() && check.is_pending() {
            return Ok(());
        }
        check.show(progress(delay)).await
    };
    if let Err(error) = show.await {
        tracing::info!(%error, "cannot show the check as pending");
    }
}

fn progress(delay: Option<Delay>) -> Content {
    match delay {
        None => without_verdict("Checking", "Bowsprit is checking this commit."),
        Some(Delay::Slow) => without_verdict(
            "Still checking; this is taking longer than usual",
            "Bowsprit is still fetching or checking this commit.",
        ),
        Some(Delay::Failed) => without_verdict(
            "Could not finish; trying again",
            "Bowsprit could not fetch or check this commit, and keeps trying. That is not a finding \
             about the change. To try again now, comment `/rbac`. Admins can see the error on the \
             dashboard's Operations page.",
        ),
    }
}

fn without_verdict(title: &str, summary: &str) -> Content {
    Content {
        note: title.to_owned(),
        title: title.to_owned(),
        summary: summary.to_owned(),
        ..Content::default()
    }
}

/// If `work` is a check that is still pending, says there that it will not be tried again.
pub async fn set_aside(context: &Context<'_>, work: &Work) -> Result<()> {
    let commit = match work {
        Work::CheckPullRequest { pull_request, .. } => {
            pull_requests::head_of(context.db, context.repository.id, *pull_request).await?
        }
        Work::CheckMergeGroup { commit, .. } => Some(commit.clone()),
        _ => None,
    };
    let Some(commit) = commit else {
        return Ok(());
    };
    let check = LockedCheck::new(context, &commit).await?;
    if !check.is_pending() {
        return Ok(());
    }
    let content = without_verdict(
        "Could not finish; needs an admin",
        "Bowsprit stopped several times while it checked this commit, perhaps for lack of memory. \
         An admin can retry the check from the dashboard's Operations page.",
    );
    check.show(content).await
}

/// Shows the commit's verdict, now that `finished` is among its checks.
pub async fn verdict(
    context: &Context<'_>,
    commit: &CommitSha,
    finished: &Check<Report>,
) -> Result<()> {
    let check = LockedCheck::new(context, commit).await?;
    let candidates = check_runs::candidates(context.db, context.repository.id, commit).await?;
    let content = match choose(&candidates) {
        Some(chosen) => content_for(context, commit, chosen, &candidates, Some(finished)).await?,
        // The pull request has moved on or closed, but this is still the commit's verdict.
        None => publish_check::content(context, commit, finished.id, &finished.report),
    };
    check.show(content).await
}

/// Brings the commit's check up to date, after a pull request or a merge group has left it.
pub async fn refresh(context: &Context<'_>, commit: &CommitSha) -> Result<JobOutcome> {
    let check = LockedCheck::new(context, commit).await?;
    let candidates = check_runs::candidates(context.db, context.repository.id, commit).await?;
    if let Some(chosen) = choose(&candidates) {
        let content = content_for(context, commit, chosen, &candidates, None).await?;
        check.show(content).await?;
    } else if check.is_pending() {
        let mut content = without_verdict(
            "Not checked",
            "This commit was no longer the head of an open pull request.",
        );
        content.conclusion = Some(Conclusion::Cancelled);
        check.show(content).await?;
    }
    Ok(JobOutcome::Done)
}

/// Has [`refresh`] run for the heads that a pull request has left, by a push or by closing.
pub async fn refresh_earlier_heads(context: &Context<'_>, number: PullRequestNumber) -> Result<()> {
    for commit in check_runs::left_behind_by(context.db, context.repository.id, number).await? {
        let work = Work::RefreshCheck { commit };
        context.enqueue(number, work, None).await?;
    }
    Ok(())
}

/// The candidate that decides: one that failed, or else one that is unchecked, or else the one that
/// was checked last.
fn choose(candidates: &[Candidate]) -> Option<&Candidate> {
    if let Some(failed) = candidates.iter().find(|candidate| candidate.failed) {
        return Some(failed);
    }
    if let Some(unchecked) = candidates
        .iter()
        .find(|candidate| candidate.check.is_none())
    {
        return Some(unchecked);
    }
    candidates.iter().max_by_key(|candidate| candidate.check)
}

async fn content_for(
    context: &Context<'_>,
    commit: &CommitSha,
    chosen: &Candidate,
    candidates: &[Candidate],
    finished: Option<&Check<Report>>,
) -> Result<Content> {
    let number = chosen.pull_request;
    let mut content = match chosen.check {
        Some(id) => verdict_of(context, commit, id, finished).await?,
        None => without_verdict(
            &format!("Waiting for the check of #{number}"),
            "This check passes only once it has passed for each pull request with this commit.",
        ),
    };
    if chosen.failed && candidates.len() > 1 {
        content.note = format!("Fails for #{number}, into {}: ", chosen.base_branch);
        content.title.insert_str(0, &content.note);
    }
    content.details_url = context.pull_request_link(number);
    Ok(content)
}

async fn verdict_of(
    context: &Context<'_>,
    commit: &CommitSha,
    id: CheckId,
    finished: Option<&Check<Report>>,
) -> Result<Content> {
    if let Some(finished) = finished
        && finished.id == id
    {
        return Ok(publish_check::content(
            context,
            commit,
            id,
            &finished.report,
        ));
    }
    let report: Report = checks::report(context.db, id).await?;
    Ok(publish_check::content(context, commit, id, &report))
}
