//! The comments that we posted, or are about to.

use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, Utc};
use sqlx::PgPool;

use super::text;
use crate::service::model::ids::{CommentId, GitHubCommentId, PullRequestNumber, RepositoryId};

/// Names one comment.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    pub repository: RepositoryId,
    pub pull_request: PullRequestNumber,
    pub key: &'a str,
}

#[derive(sqlx::FromRow)]
pub struct Comment {
    pub id: CommentId,
    pub body: String,
    pub github_id: Option<GitHubCommentId>,
    pub node_id: Option<String>,
    pub posting_until: Option<DateTime<Utc>>,
    pub collapsed: bool,
    #[sqlx(default)]
    pub being_posted: bool,
}

pub async fn find(db: &PgPool, key: Key<'_>) -> Result<Option<Comment>> {
    Ok(sqlx::query_as(
        "select *, coalesce(posting_until > now(), false) as being_posted from comments
         where repository_id = $1 and pull_request = $2 and key = $3",
    )
    .bind(key.repository)
    .bind(key.pull_request)
    .bind(text(key.key))
    .fetch_optional(db)
    .await?)
}

/// Takes the sole right to post a comment, for `lease`, unless someone has it or has used it.
pub async fn claim(
    db: &PgPool,
    key: Key<'_>,
    series: Option<&str>,
    body: &str,
    lease: Duration,
) -> Result<Option<CommentId>> {
    Ok(sqlx::query_scalar(
        "insert into comments (repository_id, pull_request, key, series, body, posting_until)
         values ($1, $2, $3, $4, $5, now() + $6) on conflict do nothing returning id",
    )
    .bind(key.repository)
    .bind(key.pull_request)
    .bind(text(key.key))
    .bind(series.map(text))
    .bind(text(body))
    .bind(lease)
    .fetch_optional(db)
    .await?)
}

/// Drops a claim that led to no comment. Gives `false` if the row has changed since it was read.
pub async fn delete_unposted(db: &PgPool, comment: &Comment) -> Result<bool> {
    let done = sqlx::query(
        "delete from comments where id = $1 and github_id is null and posting_until = $2",
    )
    .bind(comment.id)
    .bind(comment.posting_until)
    .execute(db)
    .await?;
    Ok(done.rows_affected() == 1)
}

/// Ends a claim whose request has failed, after `grace`.
pub async fn release(db: &PgPool, id: CommentId, grace: Duration) -> Result<()> {
    let query = sqlx::query(
        "update comments set posting_until = now() + $2 where id = $1 and github_id is null",
    );
    query.bind(id).bind(grace).execute(db).await?;
    Ok(())
}

pub async fn mark_posted(
    db: &PgPool,
    id: CommentId,
    github_id: GitHubCommentId,
    node_id: &str,
) -> Result<()> {
    sqlx::query(
        "update comments set github_id = $2, node_id = $3, posting_until = null where id = $1",
    )
    .bind(id)
    .bind(github_id)
    .bind(node_id)
    .execute(db)
    .await?;
    Ok(())
}

pub async fn set_body(db: &PgPool, id: CommentId, body: &str) -> Result<()> {
    sqlx::query("update comments set body = $2 where id = $1")
        .bind(id)
        .bind(text(body))
        .execute(db)
        .await?;
    Ok(())
}

/// Forgets a comment that GitHub does not have.
pub async fn delete(db: &PgPool, id: CommentId) -> Result<()> {
    sqlx::query("delete from comments where id = $1")
        .bind(id)
        .execute(db)
        .await?;
    Ok(())
}

/// The posted comments that `key` outdates and that are not yet collapsed.
pub async fn outdated_by(db: &PgPool, key: Key<'_>) -> Result<Vec<Comment>> {
    Ok(sqlx::query_as(
        "select earlier.* from comments newer
         join comments earlier using (repository_id, pull_request, series)
         where newer.repository_id = $1 and newer.pull_request = $2 and newer.key = $3
           and earlier.id < newer.id and earlier.github_id is not null and not earlier.collapsed",
    )
    .bind(key.repository)
    .bind(key.pull_request)
    .bind(text(key.key))
    .fetch_all(db)
    .await?)
}

pub async fn mark_collapsed(db: &PgPool, id: CommentId) -> Result<()> {
    sqlx::query("update comments set collapsed = true where id = $1")
        .bind(id)
        .execute(db)
        .await?;
    Ok(())
}
