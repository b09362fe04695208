//! The steps and tests that failed, and what history says of each.

use anyhow::Result;
use serde::Serialize;
use sqlx::PgPool;

use super::{json, text};
use crate::service::model::ids::BuildId;

/// How far back evidence of a flake is looked for.
pub const EVIDENCE_DAYS: i32 = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Kind {
    Step,
    Test,
}

/// Adds a finished build's failures of one kind, each with its step's index, and compares the
/// builds of its commit again.
pub async fn add(
    db: &PgPool,
    build: &BuildId,
    kind: Kind,
    failures: &[(usize, String)],
) -> Result<()> {
    sqlx::query("select add_failures($1, $2, $3, $4)")
        .bind(text(build))
        .bind(kind)
        .bind(
            failures
                .iter()
                .map(|(step, _)| i32::try_from(*step))
                .collect::<Result<Vec<_>, _>>()?,
        )
        .bind(
            failures
                .iter()
                .map(|(_, name)| text(name))
                .collect::<Vec<_>>(),
        )
        .execute(db)
        .await?;
    Ok(())
}

pub async fn explain(db: &PgPool, build: &BuildId, explanation: &impl Serialize) -> Result<()> {
    let query = sqlx::query("update builds set explanation = $2, updated_at = now() where id = $1");
    query
        .bind(text(build))
        .bind(json(explanation)?)
        .execute(db)
        .await?;
    Ok(())
}

/// What other builds say of one failure.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Evidence {
    pub name: String,
    /// How often it failed before, and how often of those it then passed on the same commit.
    pub failures: i64,
    pub flakes: i64,
    /// How often it failed before on this very commit.
    pub repeats: i64,
    /// How many of the base branch's latest builds were looked at, and in how many it failed.
    pub base_builds: i64,
    pub base_failures: i64,
    pub fails_in_latest_base: bool,
}

/// For each test that failed in a build, and each step that failed without naming a test.
pub async fn evidence(db: &PgPool, build: &BuildId, base_branch: &str) -> Result<Vec<Evidence>> {
    let query = sqlx::query_as(
        "with this as (select repository_id, commit, created_at from builds where id = $1),
         base as (
             select id, created_at from builds
             where repository_id = (select repository_id from this) and branch = $2
               and pull_request is null and parent_id is null and status in ('SUCCESS', 'FAILURE', 'TIMEOUT')
             order by created_at desc limit 10),
         siblings as (
             select builds.id from builds join this using (commit)
             where builds.repository_id + 0 = this.repository_id and builds.created_at < this.created_at)
         select name, earlier.*, on_base.* from failures own,
         lateral (
             select count(*) as failures, count(passed_in) as flakes,
                    count(*) filter (where build_id in (table siblings)) as repeats
             from failures
             where (repository_id, kind, name) = (own.repository_id, own.kind, own.name) and build_id <> $1
               and created_at between own.created_at - make_interval(days => $3) and own.created_at) earlier,
         lateral (
             select count(*) as base_builds, count(build_id) as base_failures,
                    coalesce((array_agg(build_id is not null order by base.created_at desc))[1], false)
                        as fails_in_latest_base
             from base left join failures on (build_id, kind, name) = (base.id, own.kind, own.name)) on_base
         where build_id = $1 and (kind = 'test' or not exists (
             select from failures where build_id = $1 and kind = 'test' and step = own.step))
         order by step, name",
    );
    Ok(query
        .bind(text(build))
        .bind(text(base_branch))
        .bind(EVIDENCE_DAYS)
        .fetch_all(db)
        .await?)
}

/// Drops the lines of logs from the explanations of builds older than `days`, and our copies of the
/// comments that quote them under `heading`. The rest stays.
pub async fn delete_excerpts_older_than(db: &PgPool, days: u16, heading: &str) -> Result<()> {
    let update = "with old as (
                      select id, repository_id, pull_request from builds
                      where explanation @? '$.causes[*].excerpt[*]' and created_at < now() - make_interval(days => $1)
                      limit 1000 for update skip locked
                  ), posted as (
                      update comments set body = ''
                      where (repository_id, pull_request) in (select repository_id, pull_request from old)
                        and strpos(body, $2) > 0
                  ), withheld as (
                      update shadow_writes set body = null, request = request - 'body'
                      where (repository_id, pull_request) in (select repository_id, pull_request from old)
                        and strpos(body, $2) > 0
                  )
                  update builds set explanation = jsonb_set(explanation, '{causes}', (
                      select jsonb_agg(cause - 'excerpt') from jsonb_array_elements(explanation -> 'causes') cause))
                  where id in (select id from old)";
    while sqlx::query(update)
        .bind(i32::from(days))
        .bind(heading)
        .execute(db)
        .await?
        .rows_affected()
        > 0
    {}
    Ok(())
}
