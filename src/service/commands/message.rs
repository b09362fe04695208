//! The texts in which people type commands: comments, reviews and descriptions.

use chrono::{DateTime, Utc};

use crate::service::github::comments::Comment;
use crate::service::github::pulls::{PullRequest, Review, ReviewState};
use crate::service::github::users::User;
use crate::service::model::ids::{CommitSha, GitHubCommentId, GitHubReviewId, PullRequestNumber};
use crate::service::review::timeline::Moment;
use crate::service::review::votes::{Topic, Vote};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Comment(GitHubCommentId),
    /// A comment on a line of the diff.
    ReviewComment(GitHubCommentId),
    Review(GitHubReviewId),
    Description(PullRequestNumber),
}

impl Source {
    /// How the database refers to it.
    pub fn origin(self) -> String {
        match self {
            Self::Comment(id) => format!("comment:{id}"),
            Self::ReviewComment(id) => format!("review-comment:{id}"),
            Self::Review(id) => format!("review:{id}"),
            Self::Description(number) => format!("description:{number}"),
        }
    }

    pub(super) fn is_description(self) -> bool {
        matches!(self, Self::Description(_))
    }
}

pub struct Message<'a> {
    pub(super) source: Source,
    pub(super) author: &'a User,
    pub(super) body: &'a str,
    /// The commit that it was written on. GitHub gives one for reviews and comments on the diff.
    pub(super) commit: Option<&'a CommitSha>,
    /// `None` unless it is a review.
    pub(super) review_state: Option<ReviewState>,
    written_at: Option<DateTime<Utc>>,
    received_at: DateTime<Utc>,
}

impl<'a> Message<'a> {
    pub fn comment(source: Source, comment: &'a Comment, received_at: DateTime<Utc>) -> Self {
        Self {
            source,
            author: &comment.user,
            body: &comment.body,
            commit: comment.original_commit_id.as_ref(),
            review_state: None,
            written_at: comment.created_at,
            received_at,
        }
    }

    pub fn review(review: &'a Review, received_at: DateTime<Utc>) -> Self {
        Self {
            source: Source::Review(review.id),
            author: &review.user,
            body: &review.body,
            commit: review.commit_id.as_ref(),
            review_state: Some(review.state),
            written_at: review.submitted_at,
            received_at,
        }
    }

    pub fn description(pull: &'a PullRequest, received_at: DateTime<Utc>) -> Self {
        Self {
            source: Source::Description(pull.number),
            author: &pull.user,
            body: &pull.body,
            commit: None,
            review_state: None,
            written_at: pull.updated_at,
            received_at,
        }
    }

    pub(super) fn moment(&self, pull: &PullRequest) -> Moment {
        // It cannot have been written before the pull request existed, so ignore such a time.
        let is_plausible = self.written_at >= pull.created_at;
        Moment {
            happened_at: if is_plausible { self.written_at } else { None },
            received_at: self.received_at,
        }
    }

    pub(super) fn vote(&self, pull: &PullRequest, topic: Topic, in_favour: bool) -> Vote {
        Vote {
            origin: self.source.origin(),
            topic,
            author: self.author.login.clone(),
            in_favour,
            commit: self.commit.unwrap_or(&pull.head.sha).clone(),
            base_branch: pull.base.name.clone(),
            at: self.moment(pull),
            ..Vote::default()
        }
    }
}
