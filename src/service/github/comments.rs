//! Comments on pull requests.

use chrono::{DateTime, Utc};
use serde::Deserialize;

use super::error::Result;
use super::repo::Repo;
use super::text::nullable;
use super::users::User;
use crate::service::model::ids::{CommitSha, GitHubCommentId, PullRequestNumber};

/// GitHub's limit, which we count in bytes. A longer body is cut at its end.
pub const MAX_COMMENT: usize = 65_536;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Comment {
    pub id: GitHubCommentId,
    pub node_id: String,
    #[serde(deserialize_with = "nullable")]
    pub user: User,
    #[serde(deserialize_with = "nullable")]
    pub body: String,
    pub created_at: Option<DateTime<Utc>>,
    /// For a comment on a line of the diff, the commit that it was written on.
    pub original_commit_id: Option<CommitSha>,
}

impl Repo {
    /// The comments that we wrote, oldest first. It goes by author, since anyone can copy a marker.
    pub async fn own_comments(&self, number: PullRequestNumber) -> Result<Vec<Comment>> {
        let mut comments: Vec<Comment> = self.list(&format!("issues/{number}/comments")).await?;
        if comments.is_empty() {
            return Ok(comments);
        }
        match self.github.login().await? {
            Some(ours) => comments.retain(|comment| comment.user.login.eq_ignore_ascii_case(ours)),
            None => comments.retain(|comment| comment.user.is_bot()),
        }
        Ok(comments)
    }
}
