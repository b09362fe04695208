//! One test or step: the builds in which it failed, and their messages.

use axum::Json;
use chrono::NaiveTime;
use serde::Serialize;
use utoipa::ToSchema;

use super::Period;
use super::builds::parse_position;
use super::paging::{Cursors, Paging};
use crate::service::failure::explanation::{Cause, Explanation, Test};
use crate::service::model::ids::{BuildId, RepositoryId};
use crate::service::store::failures::Kind;
use crate::service::store::history::build_list::Position;
use crate::service::store::history::builds::{self, Build};
use crate::service::store::history::failed_builds::{self, Filter};
use crate::service::store::history::flakes::{self, Cost};
use crate::service::web::request::{Params, PathFlake, PathRepository, Problem, Result, Viewer};

#[derive(Serialize, ToSchema)]
pub struct FlakeDetail {
    /// Over the whole period.
    #[serde(flatten)]
    pub cost: Cost,
    /// For a step, in how many of its failures one of its tests failed.
    pub failures_of_its_tests: i64,
    /// The builds in which it failed, newest first.
    pub builds: Vec<FailedBuild>,
    #[serde(flatten)]
    pub cursors: Cursors,
}

#[derive(Serialize, ToSchema)]
pub struct FailedBuild {
    #[serde(flatten)]
    pub build: Build,
    /// The later build of the same commit in which this test or step passed.
    pub passed_in: Option<BuildId>,
    /// What the log says of it, line by line. Empty if nothing of the log is kept.
    pub messages: Vec<String>,
}

/// List the builds in which a test or step failed, with their messages
#[utoipa::path(get, path = "/api/v1/repos/{owner}/{name}/flakes/{kind}/{flake}", operation_id = "get_flake",
    params(("owner" = String, Path), ("name" = String, Path),
           ("kind" = String, Path, description = "`test` or `step`"),
           ("flake" = String, Path, description = "Its name, with any slash as `%2F`"), Period, Paging),
    responses((status = 200, description = "The test or step", body = FlakeDetail)))]
pub async fn one(
    viewer: Viewer,
    PathRepository(repository): PathRepository,
    flake: PathFlake,
    Params(period): Params<Period>,
    Params(paging): Params<Paging>,
) -> Result<Json<FlakeDetail>> {
    load(&viewer, repository.id, &flake, period, &paging)
        .await
        .map(Json)
}

pub async fn load(
    viewer: &Viewer,
    repository: RepositoryId,
    flake: &PathFlake,
    period: Period,
    paging: &Paging,
) -> Result<FlakeDetail> {
    let (db, first_day) = (viewer.db(), period.first_day()?);
    let Some(sums) = flakes::sums_of(db, repository, flake.kind, &flake.name, first_day).await?
    else {
        return Err(Problem::not_found());
    };
    let filter = Filter {
        repository,
        kind: flake.kind,
        name: &flake.name,
        since: first_day.and_time(NaiveTime::MIN).and_utc(),
        after: paging.position(parse_position)?,
    };
    let limit = paging.rows_to_read()?;
    let mut failures = failed_builds::list(db, &filter, limit).await?;
    let previous = failed_builds::previous_page(db, &filter, limit).await?;
    let cursors = paging.finish_page(&mut failures, previous, |last| Position {
        created_at: last.created_at,
        id: last.build_id.clone(),
    });

    let ids: Vec<_> = failures.iter().map(|failure| &failure.build_id).collect();
    let builds = builds::with_ids(db, &ids).await?;
    let mut failed = Vec::new();
    for failure in failures {
        let Some(build) = builds.iter().find(|build| build.id == failure.build_id) else {
            continue;
        };
        let explanation = serde_json::from_value(failure.explanation.unwrap_or_default());
        failed.push(FailedBuild {
            build: build.clone(),
            passed_in: failure.passed_in,
            messages: messages(&explanation.unwrap_or_default(), flake),
        });
    }
    Ok(FlakeDetail {
        cost: sums.whole(),
        failures_of_its_tests: sums.test_failures,
        builds: failed,
        cursors,
    })
}

fn messages(explanation: &Explanation, flake: &PathFlake) -> Vec<String> {
    let mut lines = Vec::new();
    for cause in causes_of(explanation, flake) {
        // An excerpt already has the lines that name the errors and tests.
        if !cause.excerpt.is_empty() {
            lines.extend(cause.excerpt.iter().cloned());
            continue;
        }
        for error in &cause.errors {
            lines.push(format!("{}:{}: {}", error.path, error.line, error.message));
        }
        lines.extend(cause.helm.iter().map(|helm| helm.message.clone()));
        if flake.kind == Kind::Step {
            let tests = cause.tests.iter();
            lines.extend(tests.map(|test| format!("{} failed", test.name)));
        }
    }
    lines
}

fn causes_of<'a>(explanation: &'a Explanation, flake: &PathFlake) -> Vec<&'a Cause> {
    // A test goes by its qualified name if another package has a test of the same name.
    let is_it = |test: &Test| test.name == flake.name || test.qualified_name() == flake.name;
    let is_about_it = |cause: &&Cause| match flake.kind {
        // A child build's failures count for the step that waited for it.
        Kind::Step => cause.child.is_some() || cause.step == flake.name,
        Kind::Test => cause.tests.iter().any(is_it),
    };
    explanation.causes.iter().filter(is_about_it).collect()
}
