//! Votes for and against `lgtm`, approval and labels.

use anyhow::Result;
use sqlx::PgPool;

use crate::service::model::ids::{CommitSha, PullRequestNumber, RepositoryId, VoteId};
use crate::service::review::timeline::Moment;
use crate::service::review::votes::{Topic, Vote};

/// Adds a vote, unless it is already stored. Its `id`, `applied` and `lapsed` are ignored.
pub async fn add(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
    vote: &Vote,
) -> Result<()> {
    sqlx::query!(
        "insert into votes (repository_id, pull_request, origin, position, topic, author, in_favour, commit,
                            base_branch, happened_at, received_at)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) on conflict do nothing",
        repository.0, pull_request.0, vote.origin, vote.position, format_topic(&vote.topic), vote.author,
        vote.in_favour, vote.commit.0, super::without_nul(&vote.base_branch), vote.at.happened_at, vote.at.received_at,
    ).execute(db).await?;
    Ok(())
}

/// Lists a pull request's votes, except for the `lgtm`s and approvals that were withdrawn.
pub async fn of_pull_request(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
) -> Result<Vec<Vote>> {
    let rows = sqlx::query!(
        "select id, origin, position, topic, author, in_favour, commit, base_branch, happened_at, received_at,
                applied, lapsed
         from votes where repository_id = $1 and pull_request = $2
           and not (in_favour and topic in ('lgtm', 'approve') and origin in (
               select origin from withdrawals where repository_id = $1 and pull_request = $2))
         order by id",
        repository.0, pull_request.0,
    ).fetch_all(db).await?;
    let mut votes = Vec::new();
    for row in rows {
        // A newer replica may have stored a topic that this one does not know.
        let Some(topic) = parse_topic(&row.topic) else {
            continue;
        };
        votes.push(Vote {
            id: VoteId(row.id),
            origin: row.origin,
            position: row.position,
            topic,
            author: row.author,
            in_favour: row.in_favour,
            commit: CommitSha(row.commit),
            base_branch: row.base_branch,
            at: Moment {
                happened_at: row.happened_at,
                received_at: row.received_at,
            },
            applied: row.applied,
            lapsed: row.lapsed,
        });
    }
    Ok(votes)
}

/// Reports whether the comment or review that `origin` names contained any vote.
pub async fn any_with_origin(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
    origin: &str,
) -> Result<bool> {
    let query = sqlx::query_scalar!(
        r#"select exists (
               select from votes where (repository_id, pull_request, origin) = ($1, $2, $3)) as "exists!""#,
        repository.0,
        pull_request.0,
        origin,
    );
    Ok(query.fetch_one(db).await?)
}

/// Records that a comment was deleted or a review dismissed. Its votes may be added later.
pub async fn withdraw(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
    origin: &str,
) -> Result<()> {
    sqlx::query!(
        "insert into withdrawals (repository_id, pull_request, origin) values ($1, $2, $3)
         on conflict do nothing",
        repository.0,
        pull_request.0,
        origin,
    )
    .execute(db)
    .await?;
    Ok(())
}

pub async fn mark_applied_and_lapsed(
    db: &PgPool,
    applied: &[VoteId],
    lapsed: &[VoteId],
) -> Result<()> {
    sqlx::query!(
        "update votes set applied = applied or id = any($1), lapsed = lapsed or id = any($2)
         where id = any($1::bigint[] || $2::bigint[])",
        applied as _,
        lapsed as _,
    )
    .execute(db)
    .await?;
    Ok(())
}

fn format_topic(topic: &Topic) -> String {
    match topic {
        Topic::Lgtm => "lgtm".to_owned(),
        Topic::Approve => "approve".to_owned(),
        Topic::Label(name) => format!("label:{name}"),
    }
}

fn parse_topic(stored: &str) -> Option<Topic> {
    match stored {
        "lgtm" => Some(Topic::Lgtm),
        "approve" => Some(Topic::Approve),
        _ => Some(Topic::Label(stored.strip_prefix("label:")?.to_owned())),
    }
}
