//! The texts in which people type commands.

use chrono::{DateTime, Utc};

use crate::service::github::comments::Comment;
use crate::service::github::pulls::{PullRequest, Review};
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
    /// Of the pull request with this number.
    Description(PullRequestNumber),
}

impl Source {
    /// Its name in the store.
    pub fn origin(self) -> String {
        match self {
            Self::Comment(id) => format!("comment:{id}"),
            Self::ReviewComment(id) => format!("review-comment:{id}"),
            Self::Review(id) => format!("review:{id}"),
            Self::Description(number) => format!("description:{number}"),
        }
    }
}

pub struct Message<'a> {
    pub(super) source: Source,
    pub(super) author: &'a User,
    pub(super) body: &'a str,
    /// The commit that it was written on, where GitHub says.
    pub(super) commit: Option<CommitSha>,
    /// Whether a review approves or requests changes.
    pub(super) verdict: Option<bool>,
    written_at: Option<DateTime<Utc>>,
    received_at: DateTime<Utc>,
}

impl<'a> Message<'a> {
    pub fn comment(source: Source, comment: &'a Comment, received_at: DateTime<Utc>) -> Self {
        Self {
            source,
            author: &comment.user,
            body: &comment.body,
            commit: comment.original_commit_id.clone().map(CommitSha),
            verdict: None,
            written_at: comment.created_at,
            received_at,
        }
    }

    pub fn review(review: &'a Review, received_at: DateTime<Utc>) -> Self {
        Self {
            source: Source::Review(GitHubReviewId(review.id)),
            author: &review.user,
            body: &review.body,
            commit: review.commit_id.clone().map(CommitSha),
            verdict: match review.state.as_str() {
                "approved" => Some(true),
                "changes_requested" => Some(false),
                _ => None,
            },
            written_at: review.submitted_at,
            received_at,
        }
    }

    pub fn description(pull: &'a PullRequest, received_at: DateTime<Utc>) -> Self {
        Self {
            source: Source::Description(pull.number()),
            author: &pull.user,
            body: &pull.body,
            commit: None,
            verdict: None,
            written_at: pull.updated_at,
            received_at,
        }
    }

    pub(super) fn moment(&self, pull: &PullRequest) -> Moment {
        // A time before the pull request's own says nothing.
        let happened_at = self
            .written_at
            .filter(|written| Some(*written) >= pull.created_at);
        Moment {
            happened_at,
            received_at: self.received_at,
        }
    }

    pub(super) fn vote(&self, pull: &PullRequest, topic: Topic, in_favour: bool) -> Vote {
        Vote {
            origin: self.source.origin(),
            topic,
            author: self.author.login.clone(),
            in_favour,
            commit: self.commit.clone().unwrap_or_else(|| pull.head_commit()),
            base_branch: pull.base.name.clone(),
            at: self.moment(pull),
            ..Vote::default()
        }
    }
}
