//! Works out a pull request's review from the present facts, and makes GitHub show it.

mod base;
mod facts;
mod notifier;
mod publish;

use anyhow::Result;
pub use base::Bases;
use facts::{Facts, Lgtm};
pub use publish::release_twins;

use crate::service::bot::Context;
use crate::service::bot::comments::Slot;
use crate::service::bot::workers::Postpone;
use crate::service::config::review::Feature;
use crate::service::github::pulls::PullRequest;
use crate::service::model::ids::PullRequestNumber;
use crate::service::review::labels::{self, Labels};
use crate::service::review::permissions::Standing;
use crate::service::review::status::{self, Lack};
use crate::service::review::votes::{Topic, Vote, Votes};
use crate::service::store;
use crate::service::store::reviews::{OpenReview, Review, Status};

pub async fn pull_request(context: &Context<'_>, number: PullRequestNumber) -> Result<()> {
    let Some(pull) = context
        .pull_request(number)
        .await?
        .filter(PullRequest::is_open)
    else {
        return Ok(());
    };
    let (db, repository) = (context.db, context.repository.id);
    let votes = Votes::new(store::votes::of_pull_request(db, repository, number).await?);
    let base = base::read(context, &pull.base.name).await;
    let facts = Facts::gather(context, &pull, &votes, &base).await?;

    let requests = votes.label_requests();
    let (labels, review) = decide(context, &pull, &facts, &requests);
    // The status is what guards the merge, so nothing else that fails may keep it back.
    publish::run(context, number, &review).await?;
    for label in labels.removed() {
        context.github.remove_label(number.0, &label).await?;
    }
    context.github.add_labels(number.0, &labels.added()).await?;
    announce_lapse(context, &pull, &facts.lgtm).await?;

    let holds = votes.standing(&Topic::Label(labels::HOLD.into()));
    let lifted_by_hand = holds.into_iter().filter(|_| !labels.has(labels::HOLD));
    let lapsed: Vec<_> = facts
        .lgtm
        .lapsed
        .iter()
        .copied()
        .chain(lifted_by_hand)
        .map(|vote| vote.id)
        .collect();
    let applied: Vec<_> = requests.iter().map(|(_, vote)| vote.id).collect();
    store::votes::mark_applied_and_lapsed(db, &applied, &lapsed).await?;
    notifier::update(context, &pull, &facts).await?;

    match base {
        Ok(None) if base::is_needed(context.settings) => Err(Postpone::soon().into()),
        Err(error) if context.settings.reviews(Feature::Approve) => Err(error),
        _ => Ok(()),
    }
}

/// After a push to `branch`, reviews again the pull requests that were judged by other OWNERS.
pub async fn branch(context: &Context<'_>, branch: &str) -> Result<()> {
    let open = store::reviews::open_on_branch(context.db, context.repository.id, branch).await?;
    if open.is_empty() {
        return Ok(());
    }
    let base = base::read(context, branch)
        .await?
        .ok_or_else(Postpone::soon)?;
    for OpenReview { number, owners } in open {
        if owners.as_ref() != Some(&base.owners_digest) {
            context.request_review(number).await?;
        }
    }
    Ok(())
}

fn decide(
    context: &Context<'_>,
    pull: &PullRequest,
    facts: &Facts<'_>,
    requests: &[(&str, &Vote)],
) -> (Labels, Review) {
    let settings = context.settings;
    let mut labels = Labels::new(pull.labels.iter().map(|label| label.name.clone()).collect());
    for (name, vote) in requests {
        labels.set(name, vote.in_favour);
    }
    for (family, options) in settings
        .labels
        .iter()
        .filter(|_| settings.reviews(Feature::Labels))
    {
        if let Some(fallback) = &options.fallback {
            labels.fall_back(family, fallback);
        }
    }
    if let Some(lines) = facts.lines {
        labels.set_size(&settings.sizes, lines);
    }

    let mut lacks = Vec::new();
    if settings.reviews(Feature::Lgtm) {
        labels.set(labels::LGTM, !facts.lgtm.standing.is_empty());
        lacks.extend(facts.lgtm.standing.is_empty().then_some(Lack::Lgtm));
    }
    let mut unapproved = Vec::new();
    if settings.reviews(Feature::Approve) {
        unapproved.extend(Lack::of_approval(facts.approval.as_ref()));
    }
    if let Some(standing) = &facts.permissions {
        unapproved.extend(Lack::of_permissions(
            standing,
            &settings.permission_approvers,
        ));
        if *standing != Standing::Unchecked {
            labels.set(
                labels::WIDENS_PERMISSIONS,
                *standing != Standing::NotWidened,
            );
        }
    }
    let approved = settings.takes_approvals() && unapproved.is_empty();
    // While an answer is on its way, the label does not flicker; the status is pending all the same.
    let is_settled = unapproved.is_empty() || !unapproved.iter().all(Lack::is_temporary);
    if settings.reviews(Feature::Approve) && is_settled {
        labels.set(labels::APPROVED, approved);
    }
    lacks.extend(unapproved);
    let has_status = settings.reviews(Feature::Hold);
    lacks.extend(labels.blocking().filter(|_| has_status).map(Lack::Held));

    let review = Review {
        commit: pull.head_commit(),
        lgtm: facts.lgtm.people(),
        approvers: facts.approvers().into_iter().collect(),
        approved,
        held: lacks.iter().any(|lack| matches!(lack, Lack::Held(_))),
        widens_permissions: matches!(facts.permissions, Some(Standing::Widened { .. })),
        labels: labels.sorted(),
        lacking: lacks.iter().map(Lack::sentence).collect(),
        status: has_status.then(|| Status {
            passed: lacks.is_empty(),
            description: status::description(&lacks),
        }),
        owners: facts.base.as_ref().map(|base| base.owners_digest.clone()),
    };
    (labels, review)
}

async fn announce_lapse(context: &Context<'_>, pull: &PullRequest, lgtm: &Lgtm<'_>) -> Result<()> {
    let Some(last) = lgtm.lapsed.last().filter(|_| lgtm.standing.is_empty()) else {
        return Ok(());
    };
    let body = format!(
        "The pull request has changed, so the `lgtm` label has been removed. A reviewer can `/lgtm` {} again.",
        pull.head.sha
    );
    Slot::new(context, pull.number(), &format!("lgtm-lapsed:{}", last.id))
        .post_once(Some("lgtm-lapsed"), &body)
        .await
}
