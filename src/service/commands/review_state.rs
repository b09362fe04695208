//! An approving review counts like `/lgtm` and `/approve`, and one that requests changes counts
//! like their cancellation.

use super::command::Command;
use super::message::Message;
use super::{approve, lgtm};
use crate::service::config::{self, review::Feature};
use crate::service::github::pulls::ReviewState;
use crate::service::review::votes::Topic;

pub struct ImpliedVote {
    pub topic: Topic,
    pub in_favour: bool,
}

/// The votes that a review's state implies. A command in its text overrides the state.
pub fn implied_votes(
    settings: &config::Repository,
    message: &Message<'_>,
    typed: &[&Command],
) -> Vec<ImpliedVote> {
    let in_favour = match message.review_state {
        Some(ReviewState::Approved) => true,
        Some(ReviewState::ChangesRequested) => false,
        Some(ReviewState::Other) | None => return Vec::new(),
    };
    let was_typed = |command: &Command| typed.iter().any(|typed| typed.name() == command.name());
    let mut votes = Vec::new();
    if settings.reviews(Feature::LgtmFromReviews) && !was_typed(&lgtm::COMMAND) {
        votes.push(ImpliedVote {
            topic: Topic::Lgtm,
            in_favour,
        });
    }
    if settings.takes_approvals() && !was_typed(&approve::COMMAND) {
        votes.push(ImpliedVote {
            topic: Topic::Approve,
            in_favour,
        });
    }
    votes
}
