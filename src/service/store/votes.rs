//! What people have said for or against `lgtm`, approval and labels.

use anyhow::Result;
use chrono::{DateTime, Utc};
use sqlx::PgPool;

use crate::service::model::ids::{CommitSha, PullRequestNumber, RepositoryId, VoteId};
use crate::service::review::timeline::Moment;
use crate::service::review::votes::{Topic, Vote};

#[derive(sqlx::FromRow)]
struct Row {
    id: VoteId,
    origin: String,
    position: i32,
    topic: String,
    author: String,
    in_favour: bool,
    commit: CommitSha,
    base_branch: String,
    happened_at: Option<DateTime<Utc>>,
    received_at: DateTime<Utc>,
    applied: bool,
    lapsed: bool,
}

/// Safe to repeat. The vote's `id` and progress are not read.
pub async fn add(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
    vote: &Vote,
) -> Result<()> {
    sqlx::query(
        "insert into votes (repository_id, pull_request, origin, position, topic, author, in_favour, commit,
                            base_branch, happened_at, received_at)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) on conflict do nothing",
    )
    .bind(repository)
    .bind(pull_request)
    .bind(&vote.origin)
    .bind(vote.position)
    .bind(match &vote.topic {
        Topic::Lgtm => "lgtm".to_owned(),
        Topic::Approve => "approve".to_owned(),
        Topic::Label(name) => format!("label:{name}"),
    })
    .bind(&vote.author)
    .bind(vote.in_favour)
    .bind(&vote.commit)
    .bind(super::text(&vote.base_branch))
    .bind(vote.at.happened_at)
    .bind(vote.at.received_at)
    .execute(db)
    .await?;
    Ok(())
}

/// All of a pull request's votes, but the `lgtm`s and approvals that were withdrawn.
pub async fn of_pull_request(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
) -> Result<Vec<Vote>> {
    let rows: Vec<Row> = sqlx::query_as(
        "select * from votes where repository_id = $1 and pull_request = $2
           and not (in_favour and topic in ('lgtm', 'approve') and origin in (
               select origin from withdrawals where repository_id = $1 and pull_request = $2))
         order by id",
    )
    .bind(repository)
    .bind(pull_request)
    .fetch_all(db)
    .await?;
    Ok(rows.into_iter().filter_map(vote).collect())
}

fn vote(row: Row) -> Option<Vote> {
    let Row {
        id,
        origin,
        position,
        topic,
        author,
        in_favour,
        commit,
        base_branch,
        applied,
        lapsed,
        ..
    } = row;
    let topic = match topic.as_str() {
        "lgtm" => Topic::Lgtm,
        "approve" => Topic::Approve,
        other => Topic::Label(other.strip_prefix("label:")?.to_owned()),
    };
    let at = Moment {
        happened_at: row.happened_at,
        received_at: row.received_at,
    };
    Some(Vote {
        id,
        origin,
        position,
        topic,
        author,
        in_favour,
        commit,
        base_branch,
        at,
        applied,
        lapsed,
    })
}

pub async fn any_with_origin(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
    origin: &str,
) -> Result<bool> {
    Ok(sqlx::query_scalar(
        "select exists (select from votes where (repository_id, pull_request, origin) = ($1, $2, $3))",
    )
    .bind(repository)
    .bind(pull_request)
    .bind(origin)
    .fetch_one(db)
    .await?)
}

pub async fn withdraw(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
    origin: &str,
) -> Result<()> {
    sqlx::query(
        "insert into withdrawals (repository_id, pull_request, origin) values ($1, $2, $3) on conflict do nothing",
    )
    .bind(repository)
    .bind(pull_request)
    .bind(origin)
    .execute(db)
    .await?;
    Ok(())
}

pub async fn mark_applied_and_lapsed(
    db: &PgPool,
    applied: &[VoteId],
    lapsed: &[VoteId],
) -> Result<()> {
    sqlx::query(
        "update votes set applied = applied or id = any($1), lapsed = lapsed or id = any($2)
         where id = any($1 || $2)",
    )
    .bind(applied)
    .bind(lapsed)
    .execute(db)
    .await?;
    Ok(())
}
