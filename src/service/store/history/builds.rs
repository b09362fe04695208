//! Builds, as the dashboard shows them.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::PgPool;
use sqlx::types::Json;
use utoipa::ToSchema;

use crate::service::failure::explanation::Explanation;
use crate::service::model::ids::{BuildId, CommitSha, PullRequestNumber, RepositoryId};
use crate::service::model::{self, Provider, State};

#[derive(Clone, Serialize, ToSchema, sqlx::FromRow)]
pub struct Build {
    pub id: BuildId,
    pub provider: Provider,
    pub repository: String,
    pub pull_request: Option<PullRequestNumber>,
    pub commit: Option<CommitSha>,
    /// Such as `WORKING`, `SUCCESS` or `FAILURE`. The words are the same for every provider.
    #[schema(value_type = String)]
    pub status: State,
    /// The pull request's title.
    pub title: Option<String>,
    pub branch: Option<String>,
    /// The Git tag that set it off.
    pub git_tag: Option<String>,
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

/// The most builds that [`children`] and [`of_commit`] return.
pub const MAX_RELATED: usize = 100;

/// A checked query for [`Build`]s. `$from` is the rest of its SQL, and must call the builds `b`.
macro_rules! select_builds {
    ($from:literal, $($argument:tt)*) => {
        sqlx::query_as!(
            Build,
            r#"select b.id as "id!: _", b.provider as "provider!: _",
                      (select name from repositories where id = b.repository_id) as "repository!",
                      b.pull_request as "pull_request: _", b.commit as "commit: _", b.status as "status!: _",
                      (select title from pull_requests
                       where (repository_id, number) = (b.repository_id, b.pull_request)) as title,
                      b.branch, b.git_tag, b.author, b.trigger, b.failed_step,
                      b.parent_id as "parent: _", b.retry_of as "retry_of: _",
                      b.created_at as "created_at!", b.started_at, b.finished_at
            "# + $from,
            $($argument)*
        )
    };
}

/// A build with all that is stored of it.
pub struct Stored {
    pub build: Build,
    pub repository_id: RepositoryId,
    pub details: model::Build,
    pub explanation: Option<Explanation>,
    /// What its comment concluded, if it failed and got one.
    pub verdict: Option<serde_json::Value>,
    /// Its comment, if it passed and the project's own template wrote the commands.
    pub comment: Option<String>,
    /// `None` for a build that is older than this column, or was imported.
    pub install: Option<model::InstallInstructions>,
}

pub async fn find(
    db: &PgPool,
    repositories: &[RepositoryId],
    id: &BuildId,
) -> Result<Option<Stored>> {
    let build = select_builds!(
        "from builds b where id = $1 and repository_id = any($2)",
        id.0,
        repositories as _,
    )
    .fetch_optional(db)
    .await?;
    let Some(build) = build else {
        return Ok(None);
    };
    let rest = sqlx::query!(
        r#"select repository_id as "repository_id: RepositoryId", details as "details: Json<model::Build>",
                  explanation, verdict, comment,
                  install as "install: Json<model::InstallInstructions>"
           from builds b where id = $1"#,
        id.0,
    )
    .fetch_one(db)
    .await?;
    Ok(Some(Stored {
        build,
        repository_id: rest.repository_id,
        details: rest.details.0,
        verdict: rest.verdict,
        comment: rest.comment,
        // The page is still useful without an explanation that cannot be read.
        explanation: rest
            .explanation
            .and_then(|json| serde_json::from_value(json).ok()),
        install: rest.install.map(|json| json.0),
    }))
}

/// The caller must know that the visitor may see these builds.
pub async fn with_ids(db: &PgPool, ids: &[&BuildId]) -> Result<Vec<Build>> {
    let query = select_builds!("from builds b where id = any($1)", ids as _,);
    Ok(query.fetch_all(db).await?)
}

/// The builds that `parent` started, oldest first.
pub async fn children(
    db: &PgPool,
    repository: RepositoryId,
    parent: &BuildId,
) -> Result<Vec<Build>> {
    let builds = select_builds!(
        "from builds b where parent_id = $2 and repository_id = $1 order by created_at, id limit $3",
        repository.0,
        parent.0,
        MAX_RELATED as i64,
    )
    .fetch_all(db)
    .await?;
    Ok(builds)
}

/// The builds of one commit, newest first. Child builds are left out.
pub async fn of_commit(
    db: &PgPool,
    repository: RepositoryId,
    commit: &CommitSha,
) -> Result<Vec<Build>> {
    // Adding zero to the repository and to the time keeps the planner on the commit's index.
    let builds = select_builds!(
        "from builds b where commit = $2 and repository_id + 0 = $1 and parent_id is null
         order by created_at + interval '0' desc, id desc limit $3",
        repository.0,
        commit.0,
        MAX_RELATED as i64,
    )
    .fetch_all(db)
    .await?;
    Ok(builds)
}

/// The latest builds of each repository's default branch that passed or failed, newest first.
pub async fn of_base_branches(
    db: &PgPool,
    repositories: &[RepositoryId],
    trigger: Option<&str>,
    limit_for_each: i64,
) -> Result<Vec<Build>> {
    let builds = select_builds!(
        "from repositories r, lateral (
             select * from builds
             where repository_id = r.id and branch = r.default_branch
               and pull_request is null and parent_id is null and has_result(status)
               and ($3::text is null or trigger = $3)
             order by created_at desc limit $2) b
         where r.id = any($1) order by b.created_at desc",
        repositories as _,
        limit_for_each,
        trigger,
    )
    .fetch_all(db)
    .await?;
    Ok(builds)
}

/// Every build of the recent commits of each repository's default branch. A commit is recent if it is
/// near the tip, or if it has one of the latest builds of `trigger`, or of any.
pub async fn of_recent_base_commits(
    db: &PgPool,
    repositories: &[RepositoryId],
    trigger: Option<&str>,
) -> Result<Vec<Build>> {
    // `offset 0` keeps the planner on the commit's index.
    let builds = select_builds!(
        "from repositories r, lateral (
             (select commit from builds
              where repository_id = r.id and branch = r.default_branch and pull_request is null
                and parent_id is null and ($2::text is null or trigger = $2)
              order by created_at desc limit 30)
             union select unnest(commits[:10]) from branch_commits
                   where (repository_id, branch) = (r.id, r.default_branch)) recent,
             lateral (select * from builds where commit = recent.commit offset 0) b
         where r.id = any($1) and b.repository_id = r.id and b.branch = r.default_branch
           and b.pull_request is null and b.parent_id is null",
        repositories as _,
        trigger,
    )
    .fetch_all(db)
    .await?;
    Ok(builds)
}
