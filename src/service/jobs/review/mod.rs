//! Works out a pull request's review from the current facts, and makes GitHub show it.

mod apply_labels;
mod base;
mod decide;
mod facts;
pub mod merge_groups;
mod notifier;
mod status;

use anyhow::Result;
use base::BaseState;
use facts::{Facts, Lgtm};
pub use status::refresh_others_with_same_commit;

use crate::service::bot::{Context, JobOutcome};
use crate::service::comments::Slot;
use crate::service::config::review::Feature;
use crate::service::github::pulls::PullRequest;
use crate::service::model::ids::PullRequestNumber;
use crate::service::review::labels::{self, Labels};
use crate::service::review::votes::{Topic, Votes};
use crate::service::store;
use crate::service::store::jobs::Publishing;

pub async fn pull_request(
    context: &Context<'_>,
    number: PullRequestNumber,
    publishing: Publishing,
) -> Result<JobOutcome> {
    let Some(pull) = context.open_pull_request(number).await? else {
        return Ok(JobOutcome::Done);
    };
    let votes = store::votes::of_pull_request(context.db, context.repository.id, number).await?;
    let votes = Votes::new(votes);
    let base = base::read(context, &pull.base.name).await;
    let facts = Facts::gather(context, &pull, &votes, &base).await?;
    let labels = decide::labels(context.settings, &pull, &votes, &facts);
    let review = decide::review(context.settings, &pull, &labels, &facts);

    // The status guards the merge, so it goes first, where no other failure can delay it.
    let outcome = status::publish(context, number, &review).await?;
    if outcome.is_postponed() {
        return Ok(outcome);
    }
    merge_groups::request_update(context).await?;
    if publishing == Publishing::Everything {
        let outcome = label_and_comment(context, &pull, &votes, &facts, &labels).await?;
        if outcome.is_postponed() {
            return Ok(outcome);
        }
    }

    match base {
        BaseState::Fetching => Ok(JobOutcome::soon()),
        BaseState::Failed(error) if context.settings.reviews(Feature::Approve) => Err(error),
        _ => Ok(JobOutcome::Done),
    }
}

/// After a push to `branch`, reviews its pull requests again if its OWNERS files have changed.
pub async fn branch(context: &Context<'_>, branch: &str) -> Result<JobOutcome> {
    let reviews = store::reviews::open_on_branch(context.db, context.repository.id, branch).await?;
    if reviews.is_empty() {
        return Ok(JobOutcome::Done);
    }
    let base = match base::read(context, branch).await {
        BaseState::Ready(base) => base,
        BaseState::NotNeeded => return Ok(JobOutcome::Done),
        BaseState::Fetching => return Ok(JobOutcome::soon()),
        BaseState::Failed(error) => return Err(error),
    };
    for review in reviews {
        if review.owners.as_ref() != Some(&base.owners_digest) {
            context.request_review(review.number).await?;
        }
    }
    Ok(JobOutcome::Done)
}

async fn label_and_comment(
    context: &Context<'_>,
    pull: &PullRequest,
    votes: &Votes,
    facts: &Facts<'_>,
    labels: &Labels,
) -> Result<JobOutcome> {
    let refused = apply_labels::apply(context, pull.number, labels).await?;
    let outcome = announce_lapsed_lgtm(context, pull, &facts.lgtm).await?;
    if outcome.is_postponed() {
        return Ok(outcome);
    }
    update_votes(context, votes, labels, &refused, &facts.lgtm).await?;
    notifier::update(context, pull, facts).await
}

async fn announce_lapsed_lgtm(
    context: &Context<'_>,
    pull: &PullRequest,
    lgtm: &Lgtm<'_>,
) -> Result<JobOutcome> {
    if !lgtm.valid.is_empty() {
        return Ok(JobOutcome::Done);
    }
    let Some(last) = lgtm.lapsed.last() else {
        return Ok(JobOutcome::Done);
    };
    let body = format!(
        "The pull request has changed, so the `lgtm` label has been removed. \
         A reviewer can `/lgtm` {} again.",
        pull.head.sha
    );
    Slot::new(context, pull.number, &format!("lgtm-lapsed:{}", last.id))
        .post_once(Some("lgtm-lapsed"), &body)
        .await
}

/// Records which label requests have been applied, and which votes no longer count.
async fn update_votes(
    context: &Context<'_>,
    votes: &Votes,
    labels: &Labels,
    refused_labels: &[String],
    lgtm: &Lgtm<'_>,
) -> Result<()> {
    // A request whose label was refused stays in force. Otherwise a hold would seem to have been
    // lifted by hand.
    let mut requests = votes.label_requests();
    requests.retain(|(name, _)| !labels::contains(refused_labels, name));
    let applied: Vec<_> = requests.iter().map(|(_, vote)| vote.id).collect();
    let mut lapsed: Vec<_> = lgtm.lapsed.iter().map(|vote| vote.id).collect();
    if !labels.has(labels::HOLD) {
        // If there are holds but no label, someone has removed the label by hand.
        let holds = votes.in_effect(&Topic::Label(labels::HOLD.into()));
        lapsed.extend(holds.iter().map(|vote| vote.id));
    }
    store::votes::mark_applied_and_lapsed(context.db, &applied, &lapsed).await
}
