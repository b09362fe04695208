//! The list of builds. Its SQL depends on the filter, so it is put together at run time.

use std::fmt;

use anyhow::Result;
use chrono::{DateTime, Utc};
use sqlx::{PgPool, Postgres, QueryBuilder};

use super::build_search;
use super::builds::Build;
use crate::service::model::State;
use crate::service::model::ids::{BuildId, PullRequestNumber, RepositoryId};

const COLUMNS: &str = "
    b.id, b.provider, (select name from repositories where id = b.repository_id) as repository,
    b.pull_request, b.commit, b.status,
    (select title from pull_requests where (repository_id, number) = (b.repository_id, b.pull_request)) as title,
    b.branch, b.git_tag, b.author, b.trigger, b.failed_step, b.parent_id as parent, b.retry_of,
    b.created_at, b.started_at, b.finished_at";

type Query = QueryBuilder<Postgres>;

/// Child builds are left out, unless `search` finds them.
#[derive(Clone, Default)]
pub struct Filter<'a> {
    pub repositories: &'a [RepositoryId],
    pub pull_request: Option<PullRequestNumber>,
    pub branch: Option<&'a str>,
    pub author: Option<&'a str>,
    pub trigger: Option<&'a str>,
    /// Empty means any.
    pub statuses: &'a [State],
    pub since: Option<DateTime<Utc>>,
    pub until: Option<DateTime<Utc>>,
    /// See [`build_search`].
    pub search: Option<&'a str>,
    /// The last build of the previous page.
    pub after: Option<Position>,
}

/// A build's place in the list.
#[derive(Clone)]
pub struct Position {
    pub created_at: DateTime<Utc>,
    pub id: BuildId,
}

impl Position {
    pub fn of(build: &Build) -> Self {
        Self {
            created_at: build.created_at,
            id: build.id.clone(),
        }
    }
}

/// As a cursor holds it.
impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.created_at.timestamp_micros(), self.id)
    }
}

/// Which way to read from the filter's `after`.
#[derive(Clone, Copy)]
enum Direction {
    Older,
    Newer,
}

/// Newest first.
pub async fn list(db: &PgPool, filter: &Filter<'_>, limit: i64) -> Result<Vec<Build>> {
    read(db, filter, Direction::Older, limit).await
}

/// The build just before the previous page. See [`super::previous_page`].
pub async fn previous_page(
    db: &PgPool,
    filter: &Filter<'_>,
    limit: i64,
) -> Result<Option<Position>> {
    if filter.after.is_none() {
        return Ok(None);
    }
    let newer = read(db, filter, Direction::Newer, limit).await?;
    Ok(newer.get(limit as usize - 1).map(Position::of))
}

/// Whether any build that is listed has this status.
pub async fn has_status(db: &PgPool, repositories: &[RepositoryId], status: State) -> Result<bool> {
    let filter = Filter {
        repositories,
        statuses: &[status],
        ..Filter::default()
    };
    Ok(!list(db, &filter, 1).await?.is_empty())
}

/// An index has the builds of one repository in order. So the query reads the nearest `limit` of
/// each repository and merges them, and its time does not grow with the history.
async fn read(
    db: &PgPool,
    filter: &Filter<'_>,
    direction: Direction,
    limit: i64,
) -> Result<Vec<Build>> {
    let (comparison, order) = match direction {
        Direction::Older => ("<", "order by created_at desc, id desc"),
        Direction::Newer => (">=", "order by created_at, id"),
    };
    let mut query = Query::new(format!("select {COLUMNS} from (select found.* from "));
    open_inner_select(&mut query, filter);
    push_conditions(&mut query, filter);
    if let Some(Position { created_at, id }) = &filter.after {
        query.push(format!(" and (created_at, id) {comparison} ("));
        query.push_bind(created_at).push(", ");
        query.push_bind(id).push(")");
    }
    query.push(format!(" {order} limit {limit}) found"));
    query.push(format!(" {order} limit {limit}) b {order}"));
    Ok(query.build_query_as().fetch_all(db).await?)
}

/// Pushes the start of the innermost `select`, in the form that suits the best index. It includes
/// the conditions on the repository, the search and the status.
fn open_inner_select(query: &mut Query, filter: &Filter<'_>) {
    const OF_ONE_REPOSITORY: &str =
        "lateral (select * from builds where repository_id = repository and parent_id is null";
    let statuses = State::words(filter.statuses);
    let has_a_better_index = filter.pull_request.is_some()
        || filter.branch.is_some()
        || filter.author.is_some()
        || filter.trigger.is_some();

    if let Some(text) = filter.search {
        query.push("(select * from builds where repository_id = any(");
        query.push_bind(filter.repositories).push(")");
        build_search::push_condition(query, text);
    } else {
        query.push("unnest(").push_bind(filter.repositories);
        query.push(") repository, ");
        if !statuses.is_empty() && !has_a_better_index {
            // The index by status is in order for one status at a time, so each is read by itself.
            query.push("unnest(").push_bind(statuses).push(") wanted, ");
            query.push(OF_ONE_REPOSITORY).push(" and status = wanted");
            return;
        }
        query.push(OF_ONE_REPOSITORY);
    }
    if !statuses.is_empty() {
        query.push(" and status = any(");
        query.push_bind(statuses).push(")");
    }
}

/// Each expression is spelt as its index spells it.
fn push_conditions(query: &mut Query, filter: &Filter<'_>) {
    if let Some(number) = filter.pull_request {
        query.push(" and pull_request = ").push_bind(number);
    }
    if let Some(branch) = filter.branch {
        query.push(" and branch = ").push_bind(branch);
    }
    if let Some(author) = filter.author {
        query.push(" and lower(author) = ");
        query.push_bind(author.to_ascii_lowercase());
    }
    if let Some(trigger) = filter.trigger {
        query.push(" and coalesce(trigger, '') = ");
        query.push_bind(trigger);
    }
    if let Some(since) = filter.since {
        query.push(" and created_at >= ").push_bind(since);
    }
    if let Some(until) = filter.until {
        query.push(" and created_at < ").push_bind(until);
    }
}
