//! Is CI healthy? Rates and times by day, and the state of the base branch.

use std::collections::HashSet;

use axum::Json;
use chrono::{Days, NaiveDate};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::Period;
use crate::service::model::State;
use crate::service::model::ids::RepositoryId;
use crate::service::store::history::builds::{self, Build};
use crate::service::store::history::checks::{self, Check, Verdict};
use crate::service::store::history::health::{self, Sums};
use crate::service::store::history::repositories::Repository;
use crate::service::web::access::Viewer;
use crate::service::web::extract::{Named, Params};
use crate::service::web::problem::{Problem, Result};

const BASE_BUILDS: i64 = 30;

#[derive(Serialize, ToSchema)]
pub struct Health {
    #[serde(flatten)]
    pub repository: Repository,
    pub base: BaseBranch,
    pub period: Figures,
    /// As many days again, before the period.
    pub previous_period: Figures,
    /// Oldest first.
    pub days: Vec<Day>,
}

#[derive(Serialize, ToSchema)]
pub struct Day {
    pub day: NaiveDate,
    #[serde(flatten)]
    pub figures: Figures,
}

/// Cancelled builds and child builds do not count.
#[derive(Serialize, ToSchema)]
pub struct Figures {
    pub passed: i64,
    pub failed: i64,
    /// From 0 to 1.
    pub pass_rate: Option<f64>,
    /// Of passing builds, since a failure ends early.
    pub mean_duration_seconds: Option<f64>,
    pub mean_queue_seconds: Option<f64>,
}

#[derive(Serialize, ToSchema)]
pub struct BaseBranch {
    pub state: BranchState,
    /// Its latest builds that passed or failed, newest first.
    pub builds: Vec<Build>,
    pub check: Option<Check>,
}

/// Failing if the newest result of any trigger, or the newest RBAC check, is a failure.
#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum BranchState {
    Passing,
    Failing,
    Unknown,
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct OfTrigger {
    /// Count only this trigger's builds in the figures.
    pub trigger: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Repositories {
    pub repositories: Vec<Health>,
}

/// List the repositories, each with its health
#[utoipa::path(get, path = "/api/v1/repos", operation_id = "list_repositories", params(Period),
    responses((status = 200, description = "All that the caller may see", body = Repositories)))]
pub async fn all(viewer: Viewer, Params(period): Params<Period>) -> Result<Json<Repositories>> {
    Ok(Json(Repositories {
        repositories: load(&viewer, viewer.repositories(), period, None).await?,
    }))
}

/// Get a repository's pass rate, duration and queue time by day
#[utoipa::path(get, path = "/api/v1/repos/{owner}/{name}", operation_id = "get_repository",
    params(("owner" = String, Path), ("name" = String, Path), Period, OfTrigger),
    responses((status = 200, description = "Its health", body = Health)))]
pub async fn one(
    viewer: Viewer,
    Named(repository): Named,
    Params(period): Params<Period>,
    Params(of): Params<OfTrigger>,
) -> Result<Json<Health>> {
    let mut found = load(&viewer, &[repository], period, of.trigger.as_deref()).await?;
    found.pop().map(Json).ok_or_else(Problem::not_found)
}

pub async fn load(
    viewer: &Viewer,
    repositories: &[Repository],
    period: Period,
    trigger: Option<&str>,
) -> Result<Vec<Health>> {
    let first = period.first_day()?;
    let sums = health::days(
        viewer.db(),
        &ids(repositories),
        first - Days::new(period.days().into()),
        trigger,
    )
    .await?;
    let bases = base_branches(viewer, repositories).await?;
    let health = repositories.iter().zip(bases).map(|(repository, base)| {
        let (now, before): (Vec<_>, Vec<_>) = sums
            .iter()
            .filter(|sums| sums.repository_id == repository.id)
            .partition(|sums| sums.day >= first);
        let days = first.iter_days().take(period.days().into()).map(|day| Day {
            day,
            figures: Figures::of(now.iter().find(|sums| sums.day == day).copied().as_slice()),
        });
        Health {
            repository: repository.clone(),
            base,
            period: Figures::of(&now),
            previous_period: Figures::of(&before),
            days: days.collect(),
        }
    });
    Ok(health.collect())
}

/// One for each repository, in their order.
pub async fn base_branches(
    viewer: &Viewer,
    repositories: &[Repository],
) -> Result<Vec<BaseBranch>> {
    let ids = ids(repositories);
    let mut all_builds = builds::of_base_branches(viewer.db(), &ids, BASE_BUILDS).await?;
    let all_checks = checks::of_base_branches(viewer.db(), &ids).await?;
    let bases = repositories.iter().map(|repository| {
        let builds: Vec<_> = all_builds
            .extract_if(.., |build| build.repository == repository.name)
            .collect();
        let check = all_checks
            .iter()
            .find(|check| check.repository == repository.name)
            .cloned();
        BaseBranch {
            state: state(&builds, check.as_ref()),
            builds,
            check,
        }
    });
    Ok(bases.collect())
}

/// Of `builds`, which are newest first, each trigger's newest.
pub fn newest_of_each_trigger(builds: &[Build]) -> impl Iterator<Item = &Build> {
    let mut seen = HashSet::new();
    builds
        .iter()
        .filter(move |build| seen.insert(build.trigger.as_deref()))
}

fn state(builds: &[Build], check: Option<&Check>) -> BranchState {
    let verdict = check
        .map(|check| check.verdict)
        .filter(|verdict| *verdict != Verdict::NothingToCheck);
    let builds = newest_of_each_trigger(builds).map(|build| build.status == State::Passed);
    match builds
        .chain(verdict.map(|verdict| verdict == Verdict::Passed))
        .min()
    {
        Some(true) => BranchState::Passing,
        Some(false) => BranchState::Failing,
        None => BranchState::Unknown,
    }
}

fn ids(repositories: &[Repository]) -> Vec<RepositoryId> {
    repositories
        .iter()
        .map(|repository| repository.id)
        .collect()
}

impl Figures {
    fn of(days: &[&Sums]) -> Self {
        let sum = |field: fn(&Sums) -> i64| days.iter().map(|sums| field(sums)).sum::<i64>();
        let ratio = |part: i64, whole: i64| (whole > 0).then(|| part as f64 / whole as f64);
        let (passed, failed) = (sum(|sums| sums.passed), sum(|sums| sums.failed));
        Self {
            passed,
            failed,
            pass_rate: ratio(passed, passed + failed),
            mean_duration_seconds: ratio(sum(|sums| sums.run_seconds), sum(|sums| sums.timed)),
            mean_queue_seconds: ratio(sum(|sums| sums.queue_seconds), sum(|sums| sums.started)),
        }
    }
}
