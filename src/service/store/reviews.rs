//! Where each pull request's review stands.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sqlx::PgPool;
use sqlx::types::Json;

use crate::service::model::ids::{CommitSha, PullRequestNumber, RepositoryId};

/// Its JSON is a stored format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Review {
    pub commit: CommitSha,
    /// Whose `lgtm` stands.
    pub lgtm: Vec<String>,
    pub approvers: Vec<String>,
    pub approved: bool,
    pub held: bool,
    pub widens_permissions: bool,
    pub labels: Vec<String>,
    /// Sentences of plain text.
    pub lacking: Vec<String>,
    /// `None` where only labels are turned on.
    pub status: Option<Status>,
    /// Identifies the OWNERS files that the approval was judged by.
    pub owners: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    pub passed: bool,
    pub description: String,
}

pub async fn get(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
) -> Result<Option<Review>> {
    Ok(with_publication(db, repository, pull_request)
        .await?
        .map(|(review, _)| review))
}

/// The review, if GitHub is known to show it.
pub async fn get_published(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
) -> Result<Option<Review>> {
    let row = with_publication(db, repository, pull_request).await?;
    Ok(row.and_then(|(review, published)| published.then_some(review)))
}

async fn with_publication(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
) -> Result<Option<(Review, bool)>> {
    let row: Option<(Json<Review>, bool)> = sqlx::query_as(
        "select state, published from reviews where repository_id = $1 and pull_request = $2",
    )
    .bind(repository)
    .bind(pull_request)
    .fetch_optional(db)
    .await?;
    Ok(row.map(|(Json(review), published)| (review, published)))
}

pub async fn save_published(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
    review: &Review,
) -> Result<()> {
    save(db, repository, pull_request, review, true).await
}

pub async fn save_unpublished(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
    review: &Review,
) -> Result<()> {
    save(db, repository, pull_request, review, false).await
}

async fn save(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
    review: &Review,
    published: bool,
) -> Result<()> {
    sqlx::query(
        "insert into reviews (repository_id, pull_request, state, published) values ($1, $2, $3, $4)
         on conflict (repository_id, pull_request) do update set (state, published, updated_at) = ($3, $4, now())",
    )
    .bind(repository)
    .bind(pull_request)
    .bind(super::json(review)?)
    .bind(published)
    .execute(db)
    .await?;
    Ok(())
}

#[derive(sqlx::FromRow)]
pub struct OpenReview {
    pub number: PullRequestNumber,
    pub owners: Option<String>,
}

/// The open pull requests to `branch`, each with the [`Review::owners`] that it was judged by.
pub async fn open_on_branch(
    db: &PgPool,
    repository: RepositoryId,
    branch: &str,
) -> Result<Vec<OpenReview>> {
    Ok(sqlx::query_as(
        "select number, state ->> 'owners' as owners from pull_requests pull
         join reviews on (reviews.repository_id, reviews.pull_request) = (pull.repository_id, pull.number)
         where pull.repository_id = $1 and open and base_branch = $2",
    )
    .bind(repository)
    .bind(super::text(branch))
    .fetch_all(db)
    .await?)
}

/// Another open pull request whose review at `commit` has not passed.
pub async fn find_incomplete_with_same_commit(
    db: &PgPool,
    repository: RepositoryId,
    number: PullRequestNumber,
    commit: &CommitSha,
) -> Result<Option<PullRequestNumber>> {
    let query = sqlx::query_scalar(
        "select min(number) from pull_requests pull
         join reviews on (reviews.repository_id, reviews.pull_request) = (pull.repository_id, pull.number)
         where pull.repository_id = $1 and open and number <> $2 and head_commit = $3
           and (state ->> 'commit', state #>> '{status,passed}') is distinct from ($3, 'true')",
    );
    Ok(query
        .bind(repository)
        .bind(number)
        .bind(commit)
        .fetch_one(db)
        .await?)
}

/// Notes that GitHub may no longer show the status of the other open pull requests at a commit that
/// this one has had, and gives their numbers.
pub async fn unpublish_with_same_commit(
    db: &PgPool,
    repository: RepositoryId,
    number: PullRequestNumber,
) -> Result<Vec<PullRequestNumber>> {
    let query = sqlx::query_scalar(
        "update reviews set published = false from pull_requests pull
         where (reviews.repository_id, reviews.pull_request) = (pull.repository_id, pull.number)
           and pull.repository_id = $1 and open and number <> $2
           and head_commit in (select commit from pushes where repository_id = $1 and pull_request = $2)
         returning number",
    );
    Ok(query.bind(repository).bind(number).fetch_all(db).await?)
}
