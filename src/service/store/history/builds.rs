//! Builds: filtered, searched, and one by one.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::Value;
use sqlx::{PgPool, Postgres, QueryBuilder};
use utoipa::ToSchema;

use crate::service::model::ids::{BuildId, CommitSha, PullRequestNumber, RepositoryId};

/// A shorter start of a commit or an id would match too much.
const MIN_PREFIX: usize = 6;

#[derive(Clone, Serialize, ToSchema, sqlx::FromRow)]
pub struct Build {
    pub id: BuildId,
    pub repository: String,
    pub pull_request: Option<PullRequestNumber>,
    pub commit: Option<CommitSha>,
    /// As Cloud Build names it, such as `WORKING`, `SUCCESS` or `FAILURE`.
    pub status: String,
    /// The pull request's title.
    pub title: Option<String>,
    pub branch: Option<String>,
    pub author: Option<String>,
    pub trigger: Option<String>,
    pub failed_step: Option<String>,
    /// The build that started this one.
    pub parent: Option<BuildId>,
    /// The failed build before this one, of the same commit and trigger.
    pub retry_of: Option<BuildId>,
    pub created_at: DateTime<Utc>,
    pub started_at: Option<DateTime<Utc>>,
    pub finished_at: Option<DateTime<Utc>>,
}

/// Selects [`Build`]s from the rows named `b` that follow.
macro_rules! select_builds {
    ($rest:literal) => {
        concat!(
            "select b.id, (select name from repositories where id = b.repository_id) as repository,
                    b.pull_request, b.commit, b.status, b.branch, b.author, b.trigger, b.failed_step,
                    (select title from pull_requests
                     where (repository_id, number) = (b.repository_id, b.pull_request)) as title,
                    b.parent_id as parent, b.retry_of, b.created_at, b.started_at, b.finished_at ",
            $rest
        )
    };
}

/// Child builds are left out, unless `search` names them.
#[derive(Default)]
pub struct Filter<'a> {
    pub repositories: &'a [RepositoryId],
    pub pull_request: Option<PullRequestNumber>,
    pub branch: Option<&'a str>,
    pub author: Option<&'a str>,
    pub trigger: Option<&'a str>,
    /// Empty means any.
    pub statuses: &'a [&'a str],
    pub since: Option<DateTime<Utc>>,
    pub until: Option<DateTime<Utc>>,
    /// A commit or a build id, or the start of one, or an image's tag.
    pub search: Option<&'a str>,
    /// The creation time and id of the build that the list continues after.
    pub after: Option<(DateTime<Utc>, &'a BuildId)>,
}

/// Newest first. Each repository is read from its own stretch of an index, and these are merged.
pub async fn list(db: &PgPool, filter: &Filter<'_>, limit: i64) -> Result<Vec<Build>> {
    const OF_EACH: &str =
        "lateral (select * from builds where repository_id = repository and parent_id is null";
    let has_other_index = filter.pull_request.is_some()
        || filter.branch.or(filter.author).or(filter.trigger).is_some();
    let mut statuses = filter.statuses;
    let mut query = QueryBuilder::<Postgres>::new(select_builds!("from (select found.* from "));
    if let Some(text) = filter.search {
        query
            .push("(select * from builds where repository_id = any(")
            .push_bind(filter.repositories)
            .push(")");
        search(&mut query, text);
    } else if statuses.is_empty() || has_other_index {
        query
            .push("unnest(")
            .push_bind(filter.repositories)
            .push(") repository, ")
            .push(OF_EACH);
    } else {
        // An index gives its order for one status at a time.
        query
            .push("unnest(")
            .push_bind(filter.repositories)
            .push(") repository, ");
        query
            .push("unnest(")
            .push_bind(std::mem::take(&mut statuses))
            .push(") wanted, ");
        query.push(OF_EACH).push(" and status = wanted");
    }
    if !statuses.is_empty() {
        query
            .push(" and status = any(")
            .push_bind(statuses)
            .push(")");
    }
    narrow(&mut query, filter);
    let newest = format!(" order by created_at desc, id desc limit {limit}");
    query.push(format!(
        "{newest}) found {newest}) b order by created_at desc, id desc"
    ));
    Ok(query.build_query_as().fetch_all(db).await?)
}

fn narrow(query: &mut QueryBuilder<Postgres>, filter: &Filter<'_>) {
    if let Some(number) = filter.pull_request {
        query.push(" and pull_request = ").push_bind(number);
    }
    if let Some(branch) = filter.branch {
        query.push(" and branch = ").push_bind(branch);
    }
    if let Some(author) = filter.author {
        query
            .push(" and lower(author) = ")
            .push_bind(author.to_ascii_lowercase());
    }
    if let Some(trigger) = filter.trigger {
        query
            .push(" and coalesce(trigger, '') = ")
            .push_bind(trigger);
    }
    if let Some(since) = filter.since {
        query.push(" and created_at >= ").push_bind(since);
    }
    if let Some(until) = filter.until {
        query.push(" and created_at < ").push_bind(until);
    }
    if let Some((created_at, id)) = filter.after {
        query
            .push(" and (created_at, id) < (")
            .push_bind(created_at)
            .push(", ")
            .push_bind(id)
            .push(")");
    }
}

fn search(query: &mut QueryBuilder<Postgres>, text: &str) {
    let image = text.split('@').next().unwrap_or(text);
    let tag = image.rsplit(':').next().unwrap_or(image);
    query.push(" and (id = ").push_bind(text);
    query
        .push(" or image_tags(images) @> array[")
        .push_bind(tag)
        .push("]");
    if text.len() >= MIN_PREFIX && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-') {
        let prefix = text.to_ascii_lowercase();
        query
            .push(" or commit like ")
            .push_bind(format!("{prefix}%"));
        // The primary key follows the database's collation, where `like` cannot use it.
        query
            .push(" or id between ")
            .push_bind(&prefix)
            .push(" and ")
            .push_bind(format!("{prefix}z"));
        query
            .push(" and starts_with(id, ")
            .push_bind(&prefix)
            .push(")");
    }
    query.push(")");
}

/// A build with all that is stored of it.
#[derive(sqlx::FromRow)]
pub struct Stored {
    #[sqlx(flatten)]
    pub build: Build,
    pub repository_id: RepositoryId,
    pub data: Value,
    pub explanation: Option<Value>,
    /// The comment that announced it.
    pub comment: Option<String>,
}

pub async fn find(
    db: &PgPool,
    repositories: &[RepositoryId],
    id: &BuildId,
) -> Result<Option<Stored>> {
    Ok(sqlx::query_as(select_builds!(
        ", b.repository_id, b.data, b.explanation,
           (select body from comments
            where (repository_id, pull_request) = (b.repository_id, b.pull_request)
              and (key = 'build:' || b.id or key like 'builds:%' and strpos(body, b.id) > 0) limit 1) as comment
         from builds b where id = $2 and repository_id = any($1)"
    ))
    .bind(repositories)
    .bind(id)
    .fetch_optional(db)
    .await?)
}

/// The builds that `parent` started, oldest first.
pub async fn children(
    db: &PgPool,
    repository: RepositoryId,
    parent: &BuildId,
) -> Result<Vec<Build>> {
    Ok(sqlx::query_as(select_builds!(
        "from builds b where parent_id = $2 and repository_id = $1 order by created_at, id limit 100"
    ))
    .bind(repository)
    .bind(parent)
    .fetch_all(db)
    .await?)
}

/// The top-level builds of one commit, newest first.
pub async fn of_commit(
    db: &PgPool,
    repository: RepositoryId,
    commit: &CommitSha,
) -> Result<Vec<Build>> {
    // The sum keeps the planner on the commit's index.
    Ok(sqlx::query_as(select_builds!(
        "from builds b where commit = $2 and repository_id + 0 = $1 and parent_id is null
         order by created_at + interval '0' desc, id desc limit 20"
    ))
    .bind(repository)
    .bind(commit)
    .fetch_all(db)
    .await?)
}

/// The latest builds of each repository's default branch that passed or failed, newest first.
pub async fn of_base_branches(
    db: &PgPool,
    repositories: &[RepositoryId],
    each: i64,
) -> Result<Vec<Build>> {
    Ok(sqlx::query_as(select_builds!(
        "from repositories r, lateral (
             select * from builds
             where repository_id = r.id and branch = r.default_branch and pull_request is null
               and parent_id is null and status in ('SUCCESS', 'FAILURE', 'INTERNAL_ERROR', 'TIMEOUT', 'EXPIRED')
             order by created_at desc limit $2) b
         where r.id = any($1) order by b.created_at desc"
    ))
    .bind(repositories)
    .bind(each)
    .fetch_all(db)
    .await?)
}
