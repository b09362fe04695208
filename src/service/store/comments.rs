//! The comments that we have posted, or are about to post.
//!
//! A job claims a comment by inserting its row before it calls GitHub, so that a repeated job
//! cannot post the comment twice.

use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, Utc};
use sqlx::PgPool;

use super::without_nul;
use crate::service::model::ids::{CommentId, GitHubCommentId, PullRequestNumber, RepositoryId};

/// Identifies one of our comments.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    pub repository: RepositoryId,
    pub pull_request: PullRequestNumber,
    /// What the comment is about, such as `rbac` or `build:ID`.
    pub key: &'a str,
}

pub struct Comment {
    pub id: CommentId,
    pub body: String,
    /// `None` until GitHub is known to have the comment.
    pub github_id: Option<GitHubCommentId>,
    /// The comment's id in GitHub's GraphQL API.
    pub node_id: Option<String>,
    /// When the claim expires. Until then, a request to post the comment may be in flight.
    pub posting_until: Option<DateTime<Utc>>,
    pub collapsed: bool,
    /// Whether `posting_until` is still in the future, by the database's clock.
    pub being_posted: bool,
}

pub async fn find(db: &PgPool, key: Key<'_>) -> Result<Option<Comment>> {
    let query = sqlx::query_as!(
        Comment,
        r#"select id, body, github_id as "github_id: _", node_id, posting_until, collapsed,
                  coalesce(posting_until > now(), false) as "being_posted!"
           from comments where repository_id = $1 and pull_request = $2 and key = $3"#,
        key.repository.0,
        key.pull_request.0,
        without_nul(key.key),
    );
    Ok(query.fetch_optional(db).await?)
}

/// Claims the right to post a comment, for the duration `lease`. Returns `None` if the comment is
/// already claimed or posted.
pub async fn claim(
    db: &PgPool,
    key: Key<'_>,
    series: Option<&str>,
    body: &str,
    lease: Duration,
) -> Result<Option<CommentId>> {
    let query = sqlx::query_scalar!(
        "insert into comments (repository_id, pull_request, key, series, body, posting_until)
         values ($1, $2, $3, $4, $5, now() + $6::interval) on conflict do nothing returning id",
        key.repository.0,
        key.pull_request.0,
        without_nul(key.key),
        series.map(without_nul),
        without_nul(body),
        lease as _,
    );
    Ok(query.fetch_optional(db).await?.map(CommentId))
}

/// Deletes a claim that did not result in a comment. Returns `false`, and deletes nothing, if the row
/// has changed since it was read.
pub async fn delete_unposted(db: &PgPool, comment: &Comment) -> Result<bool> {
    let deleted = sqlx::query!(
        "delete from comments where id = $1 and github_id is null and posting_until = $2",
        comment.id.0,
        comment.posting_until,
    )
    .execute(db)
    .await?;
    Ok(deleted.rows_affected() == 1)
}

/// Makes a claim expire after `grace`. Call this when the request to post the comment has failed.
pub async fn release(db: &PgPool, id: CommentId, grace: Duration) -> Result<()> {
    sqlx::query!(
        "update comments set posting_until = now() + $2::interval where id = $1 and github_id is null",
        id.0, grace as _,
    ).execute(db).await?;
    Ok(())
}

pub async fn mark_posted(
    db: &PgPool,
    id: CommentId,
    github_id: GitHubCommentId,
    node_id: &str,
) -> Result<()> {
    sqlx::query!(
        "update comments set github_id = $2, node_id = $3, posting_until = null where id = $1",
        id.0,
        github_id.0,
        node_id,
    )
    .execute(db)
    .await?;
    Ok(())
}

pub async fn set_body(db: &PgPool, id: CommentId, body: &str) -> Result<()> {
    sqlx::query!(
        "update comments set body = $2 where id = $1",
        id.0,
        without_nul(body)
    )
    .execute(db)
    .await?;
    Ok(())
}

/// Deletes our record of a comment that GitHub does not have.
pub async fn delete(db: &PgPool, id: CommentId) -> Result<()> {
    sqlx::query!("delete from comments where id = $1", id.0)
        .execute(db)
        .await?;
    Ok(())
}

/// Lists the earlier comments of the same series as `key` that are posted and not yet collapsed.
pub async fn outdated_by(db: &PgPool, key: Key<'_>) -> Result<Vec<Comment>> {
    let query = sqlx::query_as!(
        Comment,
        r#"select earlier.id, earlier.body, earlier.github_id as "github_id: _", earlier.node_id,
                  earlier.posting_until, earlier.collapsed, false as "being_posted!"
           from comments newer join comments earlier using (repository_id, pull_request, series)
           where newer.repository_id = $1 and newer.pull_request = $2 and newer.key = $3
             and earlier.id < newer.id and earlier.github_id is not null and not earlier.collapsed"#,
        key.repository.0,
        key.pull_request.0,
        without_nul(key.key),
    );
    Ok(query.fetch_all(db).await?)
}

pub async fn mark_collapsed(db: &PgPool, id: CommentId) -> Result<()> {
    sqlx::query!("update comments set collapsed = true where id = $1", id.0)
        .execute(db)
        .await?;
    Ok(())
}
