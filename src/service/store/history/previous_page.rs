//! Paging backwards. Every page is read from newest to oldest, so the previous page is found by
//! looking for the row just before it. Each function returns that row's id or number, or `None` if
//! the previous page is the first.

use anyhow::Result;
use sqlx::{PgPool, Postgres, QueryBuilder};

use super::Page;
use super::operations::JobFilter;
use super::pull_requests::StateFilter;
use crate::service::model::ids::RepositoryId;

/// The tables that are listed by an index on `(repository_id, id)`.
#[derive(Clone, Copy)]
pub enum Table {
    Checks,
    Commands,
    Deliveries,
    WithheldWrites,
}

impl Table {
    fn name(self) -> &'static str {
        match self {
            Self::Checks => "checks",
            Self::Commands => "commands",
            Self::Deliveries => "deliveries",
            Self::WithheldWrites => "shadow_writes",
        }
    }
}

pub async fn in_table(
    db: &PgPool,
    table: Table,
    repositories: &[RepositoryId],
    page: Page,
) -> Result<Option<i64>> {
    if page.is_first() {
        return Ok(None);
    }
    let (table, Page { before, limit }) = (table.name(), page);
    let mut query = QueryBuilder::<Postgres>::new("select id from unnest(");
    query.push_bind(repositories).push(format!(
        ") repository, lateral (
             select id from {table}
             where (repository_id, id) >= (repository, {before}) and repository_id <= repository
             order by repository_id, id limit {limit}) newer
         order by id offset {limit} - 1 limit 1"
    ));
    Ok(query.build_query_scalar().fetch_optional(db).await?)
}

pub async fn of_pull_requests(
    db: &PgPool,
    repository: RepositoryId,
    state: StateFilter,
    page: Page,
) -> Result<Option<i64>> {
    let query = sqlx::query_scalar!(
        "select number from pull_requests where repository_id = $1 and open = $2 and number >= $3
         order by number offset $4 limit 1",
        repository.0,
        state == StateFilter::Open,
        page.before,
        page.limit - 1,
    );
    Ok(query.fetch_optional(db).await?)
}

pub async fn of_jobs(
    db: &PgPool,
    repositories: &[RepositoryId],
    filter: JobFilter,
    page: Page,
) -> Result<Option<i64>> {
    let query = sqlx::query_scalar!(
        "select id from graphile_worker._private_jobs
         where ($2::boolean is null or (last_error is not null) = $2) and id >= $3
           and payload ->> 'repository' = any($1::integer[]::text[])
         order by id offset $4 limit 1",
        repositories as _,
        filter.has_error(),
        page.before,
        page.limit - 1,
    );
    Ok(query.fetch_optional(db).await?)
}
