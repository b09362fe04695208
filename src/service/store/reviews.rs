//! The state of each pull request's review.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sqlx::PgPool;

use crate::service::model::ids::{CommitSha, PullRequestNumber, RepositoryId};

/// Its JSON is stored and served by the API, so fields may be added but not renamed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Review {
    pub commit: CommitSha,
    /// The logins of the people whose `lgtm` still counts.
    pub lgtm: Vec<String>,
    pub approvers: Vec<String>,
    pub approved: bool,
    pub held: bool,
    pub widens_permissions: bool,
    pub labels: Vec<String>,
    /// What is missing before the pull request can be merged, as plain sentences.
    pub lacking: Vec<String>,
    /// Whether all that is missing will come by itself, once a fetch or a check has finished.
    pub waiting: bool,
    /// The commit status. `None` if only the label commands are turned on.
    pub status: Option<Status>,
    /// A digest of the OWNERS files that the approval was based on.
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
    let query = sqlx::query_scalar!(
        "select state from reviews where repository_id = $1 and pull_request = $2",
        repository.0,
        pull_request.0
    );
    match query.fetch_optional(db).await? {
        Some(state) => Ok(Some(serde_json::from_value(state)?)),
        None => Ok(None),
    }
}

/// Like [`get`], but returns the review only if GitHub is known to show its status.
pub async fn get_published(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
) -> Result<Option<Review>> {
    let query = sqlx::query_scalar!(
        "select state from reviews where repository_id = $1 and pull_request = $2 and published",
        repository.0,
        pull_request.0
    );
    match query.fetch_optional(db).await? {
        Some(state) => Ok(Some(serde_json::from_value(state)?)),
        None => Ok(None),
    }
}

/// Saves a review whose status GitHub already shows.
pub async fn save_published(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
    review: &Review,
) -> Result<()> {
    sqlx::query!(
        "insert into reviews (repository_id, pull_request, state, published) values ($1, $2, $3, true)
         on conflict (repository_id, pull_request) do update
         set (state, published, updated_at) = ($3, true, now())",
        repository.0, pull_request.0, super::to_jsonb(review)?,
    ).execute(db).await?;
    Ok(())
}

/// Saves a review whose status has yet to be sent to GitHub.
pub async fn save_unpublished(
    db: &PgPool,
    repository: RepositoryId,
    pull_request: PullRequestNumber,
    review: &Review,
) -> Result<()> {
    sqlx::query!(
        "insert into reviews (repository_id, pull_request, state, published) values ($1, $2, $3, false)
         on conflict (repository_id, pull_request) do update
         set (state, published, updated_at) = ($3, false, now())",
        repository.0, pull_request.0, super::to_jsonb(review)?,
    ).execute(db).await?;
    Ok(())
}

pub struct OpenReview {
    pub number: PullRequestNumber,
    /// See [`Review::owners`].
    pub owners: Option<String>,
}

/// Lists the reviews of the open pull requests whose base is `branch`.
pub async fn open_on_branch(
    db: &PgPool,
    repository: RepositoryId,
    branch: &str,
) -> Result<Vec<OpenReview>> {
    let query = sqlx::query_as!(
        OpenReview,
        "select number, state ->> 'owners' as owners from pull_requests pull
         join reviews on (reviews.repository_id, reviews.pull_request) = (pull.repository_id, pull.number)
         where pull.repository_id = $1 and open and base_branch = $2",
        repository.0, super::without_nul(branch),
    );
    Ok(query.fetch_all(db).await?)
}

/// Finds another open pull request that has `commit` as its head, and whose review of that commit
/// has not passed. GitHub keeps statuses by commit, so such pull requests share one status.
pub async fn find_incomplete_with_same_commit(
    db: &PgPool,
    repository: RepositoryId,
    number: PullRequestNumber,
    commit: &CommitSha,
) -> Result<Option<PullRequestNumber>> {
    let query = sqlx::query_scalar!(
        "select min(number) from pull_requests pull
         join reviews on (reviews.repository_id, reviews.pull_request) = (pull.repository_id, pull.number)
         where pull.repository_id = $1 and open and number <> $2 and head_commit = $3
           and (state ->> 'commit', state #>> '{status,passed}') is distinct from ($3, 'true')",
        repository.0, number.0, commit.0,
    );
    Ok(query.fetch_one(db).await?.map(PullRequestNumber))
}

/// Finds the other open pull requests whose head is, or once was, this one's head. This one may have
/// overwritten their status, so their reviews are marked as unpublished. Returns their numbers.
pub async fn unpublish_with_same_commit(
    db: &PgPool,
    repository: RepositoryId,
    number: PullRequestNumber,
) -> Result<Vec<PullRequestNumber>> {
    let query = sqlx::query_scalar!(
        r#"update reviews set published = false from pull_requests pull
           where (reviews.repository_id, reviews.pull_request) = (pull.repository_id, pull.number)
             and pull.repository_id = $1 and open and number <> $2
             and head_commit in (select commit from pushes where repository_id = $1 and pull_request = $2)
           returning number as "number: PullRequestNumber""#,
        repository.0,
        number.0,
    );
    Ok(query.fetch_all(db).await?)
}
