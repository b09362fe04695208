//! Comments on pull requests, and reactions to them.

use chrono::{DateTime, Utc};
use http::Method;
use serde::Deserialize;
use serde_json::json;

use super::error::{Error, Result};
use super::repo::Repo;
use super::text::{clip, nullable};
use super::users::User;

/// In bytes. A longer body is cut, so keep any marker at the start.
pub const MAX_COMMENT: usize = 65_536;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Comment {
    pub id: i64,
    pub node_id: String,
    #[serde(deserialize_with = "nullable")]
    pub user: User,
    #[serde(deserialize_with = "nullable")]
    pub body: String,
    pub created_at: Option<DateTime<Utc>>,
    /// For a comment on a line of the diff, the commit that it was written on.
    pub original_commit_id: Option<String>,
}

impl Repo {
    /// The comments that we wrote, oldest first. Anyone can copy a marker; nobody can copy an author.
    pub async fn own_comments(&self, number: i64) -> Result<Vec<Comment>> {
        let mut comments: Vec<Comment> = self.list(&format!("issues/{number}/comments")).await?;
        if !comments.is_empty() {
            let login = self.github.login().await?;
            comments.retain(|comment| match login {
                Some(login) => comment.user.login.eq_ignore_ascii_case(login),
                None => comment.user.is_bot(),
            });
        }
        Ok(comments)
    }

    pub async fn create_comment(&self, number: i64, body: &str) -> Result<Comment> {
        let (path, body) = (
            format!("issues/{number}/comments"),
            json!({"body": clip(body, MAX_COMMENT)}),
        );
        let comment: Comment = serde_json::from_value(self.write(Method::POST, &path, body).await?)
            .map_err(|error| Error::transient(&path, error))?;
        if !comment.user.login.is_empty() {
            self.github
                .known_login()
                .get_or_init(|| comment.user.login.clone());
        }
        Ok(comment)
    }

    pub async fn edit_comment(&self, id: i64, body: &str) -> Result<()> {
        let body = json!({"body": clip(body, MAX_COMMENT)});
        self.write(Method::PATCH, &format!("issues/comments/{id}"), body)
            .await
            .map(drop)
    }

    /// Collapses a comment as outdated.
    pub async fn minimize_comment(&self, node_id: &str) -> Result<()> {
        let query = "mutation($id: ID!) { minimizeComment(input: {subjectId: $id, classifier: OUTDATED}) \
                     { minimizedComment { isMinimized } } }";
        self.graphql(query, json!({"id": node_id})).await
    }

    /// Gives a thumbs up. Safe to repeat.
    pub async fn react(&self, comment: i64) -> Result<()> {
        let path = format!("issues/comments/{comment}/reactions");
        self.write(Method::POST, &path, json!({"content": "+1"}))
            .await
            .map(drop)
    }

    /// Reacts to a comment on a line of the diff.
    pub async fn react_in_review(&self, comment: i64) -> Result<()> {
        let path = format!("pulls/comments/{comment}/reactions");
        self.write(Method::POST, &path, json!({"content": "+1"}))
            .await
            .map(drop)
    }
}
