//! Where each pull request's review stands.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sqlx::PgPool;
use sqlx::types::Json;

/// Its JSON is a stored format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Review {
    pub commit: String,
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

pub async fn get(db: &PgPool, repository: i32, pull_request: i64) -> Result<Option<Review>> {
    Ok(with_publication(db, repository, pull_request)
        .await?
        .map(|(review, _)| review))
}

/// The review, if GitHub is known to show it.
pub async fn published(db: &PgPool, repository: i32, pull_request: i64) -> Result<Option<Review>> {
    let row = with_publication(db, repository, pull_request).await?;
    Ok(row.and_then(|(review, published)| published.then_some(review)))
}

async fn with_publication(
    db: &PgPool,
    repository: i32,
    pull_request: i64,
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

pub async fn save(
    db: &PgPool,
    repository: i32,
    pull_request: i64,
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

/// The open pull requests to `branch`, each with the [`Review::owners`] that it was judged by.
pub async fn open_on(
    db: &PgPool,
    repository: i32,
    branch: &str,
) -> Result<Vec<(i64, Option<String>)>> {
    Ok(sqlx::query_as(
        "select number, state ->> 'owners' from pull_requests pull
         join reviews on (reviews.repository_id, reviews.pull_request) = (pull.repository_id, pull.number)
         where pull.repository_id = $1 and open and base_branch = $2",
    )
    .bind(repository)
    .bind(super::text(branch))
    .fetch_all(db)
    .await?)
}

/// Another open pull request whose review at `commit` has not passed.
pub async fn lacking_twin(
    db: &PgPool,
    repository: i32,
    number: i64,
    commit: &str,
) -> Result<Option<i64>> {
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
pub async fn unpublish_twins(db: &PgPool, repository: i32, number: i64) -> Result<Vec<i64>> {
    let query = sqlx::query_scalar(
        "update reviews set published = false from pull_requests pull
         where (reviews.repository_id, reviews.pull_request) = (pull.repository_id, pull.number)
           and pull.repository_id = $1 and open and number <> $2
           and head_commit in (select commit from pushes where repository_id = $1 and pull_request = $2)
         returning number",
    );
    Ok(query.bind(repository).bind(number).fetch_all(db).await?)
}
