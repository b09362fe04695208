//! Pull requests.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::PgPool;
use utoipa::ToSchema;

use super::Page;
use crate::service::model::State;
use crate::service::model::ids::{CommitSha, PullRequestNumber, RepositoryId};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum PullRequestState {
    Open,
    Merged,
    Closed,
}

/// Which pull requests to list. `closed` includes the merged ones.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = State)]
pub enum StateFilter {
    #[default]
    Open,
    Closed,
}

#[derive(Serialize, ToSchema)]
pub struct PullRequest {
    pub number: PullRequestNumber,
    pub title: String,
    pub author: String,
    pub state: PullRequestState,
    pub head_commit: CommitSha,
    pub head_branch: String,
    pub base_branch: String,
    /// For each trigger, the status of its newest build of the head commit.
    #[schema(value_type = Vec<String>)]
    pub build_statuses: Vec<State>,
    pub updated_at: DateTime<Utc>,
    /// When it was merged or closed.
    pub closed_at: Option<DateTime<Utc>>,
    /// The commit that its merge put on the base branch.
    pub merge_commit: Option<CommitSha>,
}

/// Builds a query for [`PullRequest`]s that meet `$condition`, which is the rest of the SQL. This is
/// a macro because `query_as!` takes only string literals.
macro_rules! select_pull_requests {
    ($condition:literal, $($arguments:tt)*) => {
        sqlx::query_as!(
            PullRequest,
            r#"select number, title, author, head_commit, head_branch, base_branch, updated_at,
                      case when not open then coalesce(merged_at, closed_at) end as closed_at,
                      merge_commit as "merge_commit: _",
                      case when open then 'open' when merged_at is null then 'closed' else 'merged' end
                          as "state!: _",
                      array(select distinct on (trigger) status from builds
                            where (repository_id, pull_request) = (p.repository_id, p.number)
                              and commit = p.head_commit and parent_id is null
                            order by trigger, created_at desc) as "build_statuses!: _"
               from pull_requests p
            "# + $condition,
            $($arguments)*
        )
    };
}

/// Lists pull requests, highest number first.
pub async fn list(
    db: &PgPool,
    repository: RepositoryId,
    state: StateFilter,
    page: Page,
) -> Result<Vec<PullRequest>> {
    let query = select_pull_requests!(
        "where repository_id = $1 and open = $2 and number < $3 order by number desc limit $4",
        repository.0,
        state == StateFilter::Open,
        page.before,
        page.limit,
    );
    Ok(query.fetch_all(db).await?)
}

pub async fn find(
    db: &PgPool,
    repository: RepositoryId,
    number: PullRequestNumber,
) -> Result<Option<PullRequest>> {
    let query = select_pull_requests!(
        "where repository_id = $1 and number = $2",
        repository.0,
        number.0
    );
    Ok(query.fetch_optional(db).await?)
}
