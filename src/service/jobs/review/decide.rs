//! Turns a review's facts into its labels and its status. No I/O.

use super::facts::Facts;
use crate::service::config::{self, review::Feature};
use crate::service::github::pulls::PullRequest;
use crate::service::review::labels::{self, Labels};
use crate::service::review::permissions::PermissionReview;
use crate::service::review::status::{self, Blocker};
use crate::service::review::votes::Votes;
use crate::service::store::reviews::{Review, Status};

/// The labels that the pull request should have.
pub fn labels(
    settings: &config::Repository,
    pull: &PullRequest,
    votes: &Votes,
    facts: &Facts<'_>,
) -> Labels {
    let mut labels = Labels::new(pull.label_names());
    for (name, vote) in votes.label_requests() {
        labels.set(name, vote.in_favour);
    }
    if settings.reviews(Feature::Labels) {
        for (family, options) in &settings.labels {
            if let Some(fallback) = &options.fallback {
                labels.fall_back(family, fallback);
            }
        }
    }
    if let Some(lines) = facts.changed_lines {
        labels.set_size(&settings.sizes, lines);
    }
    if settings.reviews(Feature::Lgtm) {
        labels.set(labels::LGTM, !facts.lgtm.valid.is_empty());
    }
    match facts.permissions {
        Some(PermissionReview::Widened { .. }) => labels.set(labels::WIDENS_PERMISSIONS, true),
        Some(PermissionReview::NotWidened) => labels.set(labels::WIDENS_PERMISSIONS, false),
        Some(PermissionReview::Unchecked) | None => {}
    }
    if settings.reviews(Feature::Approve) {
        let missing = missing_approvals(settings, facts);
        // While we only wait for a fetch or a check, leave the label alone so that it does not
        // flicker. The status is pending in the meantime.
        let is_waiting = !missing.is_empty() && missing.iter().all(Blocker::is_temporary);
        if !is_waiting {
            labels.set(labels::APPROVED, missing.is_empty());
        }
    }
    labels
}

pub fn review(
    settings: &config::Repository,
    pull: &PullRequest,
    labels: &Labels,
    facts: &Facts<'_>,
) -> Review {
    let mut missing = Vec::new();
    if settings.reviews(Feature::Lgtm) && facts.lgtm.valid.is_empty() {
        missing.push(Blocker::Lgtm);
    }
    let missing_approvals = missing_approvals(settings, facts);
    let approved = settings.takes_approvals() && missing_approvals.is_empty();
    missing.extend(missing_approvals);

    let mut status = None;
    if settings.reviews(Feature::Hold) {
        missing.extend(labels.blocking().map(Blocker::Held));
        status = Some(Status {
            passed: missing.is_empty(),
            description: status::description(&missing),
        });
    }
    Review {
        commit: pull.head.sha.clone(),
        lgtm: facts.lgtm.people(),
        approvers: facts.approvers().into_iter().collect(),
        approved,
        held: missing.iter().any(|item| matches!(item, Blocker::Held(_))),
        widens_permissions: matches!(facts.permissions, Some(PermissionReview::Widened { .. })),
        labels: labels.sorted(),
        lacking: missing.iter().map(Blocker::sentence).collect(),
        waiting: !missing.is_empty() && missing.iter().all(Blocker::is_temporary),
        status,
        owners: facts.base.as_ref().map(|base| base.owners_digest.clone()),
    }
}

/// What is missing for the changed files, and any wider permissions, to be approved.
pub fn missing_approvals<'a>(
    settings: &'a config::Repository,
    facts: &'a Facts<'_>,
) -> Vec<Blocker<'a>> {
    let mut missing = Vec::new();
    if settings.reviews(Feature::Approve) {
        missing.extend(Blocker::of_approval(facts.approval.as_ref()));
    }
    if let Some(permissions) = &facts.permissions {
        let approvers = &settings.permission_approvers;
        missing.extend(Blocker::of_permissions(permissions, approvers));
    }
    missing
}
