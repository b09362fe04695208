//! A repository's CI health: its pass rate and build times by day, and the state of its base branch.

use axum::Json;
use chrono::{Days, NaiveDate};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::Period;
use super::base_branch::{self, BaseBranch};
use crate::service::store::history::health::{self, Sums};
use crate::service::store::history::repositories::Repository;
use crate::service::web::request::{Params, PathRepository, Problem, Result, Viewer};

#[derive(Serialize, ToSchema)]
pub struct Health {
    #[serde(flatten)]
    pub repository: Repository,
    pub base: BaseBranch,
    pub period: Figures,
    /// The same number of days, just before `period`.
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
    /// Only passing builds count, because a failing build ends early.
    pub mean_duration_seconds: Option<f64>,
    pub mean_queue_seconds: Option<f64>,
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TriggerFilter {
    /// Count only this trigger's builds, in the figures and for the base branch.
    pub trigger: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Repositories {
    pub repositories: Vec<Health>,
}

/// List the repositories, each with its health
#[utoipa::path(get, path = "/api/v1/repos", operation_id = "list_repositories", params(Period),
    responses((status = 200, description = "The repositories that the caller may see", body = Repositories)))]
pub async fn all(viewer: Viewer, Params(period): Params<Period>) -> Result<Json<Repositories>> {
    Ok(Json(Repositories {
        repositories: load(&viewer, viewer.repositories(), period, None).await?,
    }))
}

/// Get a repository's pass rate, duration and queue time by day
#[utoipa::path(get, path = "/api/v1/repos/{owner}/{name}", operation_id = "get_repository",
    params(("owner" = String, Path), ("name" = String, Path), Period, TriggerFilter),
    responses((status = 200, description = "Its health", body = Health)))]
pub async fn one(
    viewer: Viewer,
    PathRepository(repository): PathRepository,
    Params(period): Params<Period>,
    Params(filter): Params<TriggerFilter>,
) -> Result<Json<Health>> {
    let mut found = load(&viewer, &[repository], period, filter.trigger.as_deref()).await?;
    found.pop().map(Json).ok_or_else(Problem::not_found)
}

pub async fn load(
    viewer: &Viewer,
    repositories: &[Repository],
    period: Period,
    trigger: Option<&str>,
) -> Result<Vec<Health>> {
    let first_day = period.first_day()?;
    let previous_first_day = first_day - Days::new(period.days().into());
    let ids = Repository::ids(repositories);
    let all_sums = health::days(viewer.db(), &ids, previous_first_day, trigger).await?;
    let bases = base_branch::load(viewer, repositories, trigger).await?;

    let mut found = Vec::new();
    for (repository, base) in repositories.iter().zip(bases) {
        let (current, previous): (Vec<&Sums>, Vec<&Sums>) = all_sums
            .iter()
            .filter(|sums| sums.repository_id == repository.id)
            .partition(|sums| sums.day >= first_day);
        let mut days = Vec::new();
        for day in first_day.iter_days().take(period.days().into()) {
            let figures = match current.iter().find(|sums| sums.day == day) {
                Some(sums) => Figures::of(&[sums]),
                None => Figures::of(&[]),
            };
            days.push(Day { day, figures });
        }
        found.push(Health {
            repository: repository.clone(),
            base,
            period: Figures::of(&current),
            previous_period: Figures::of(&previous),
            days,
        });
    }
    Ok(found)
}

impl Figures {
    fn of(days: &[&Sums]) -> Self {
        let total = |field: fn(&Sums) -> i64| days.iter().map(|sums| field(sums)).sum::<i64>();
        let passed = total(|sums| sums.passed);
        let failed = total(|sums| sums.failed);
        Self {
            passed,
            failed,
            pass_rate: divide(passed, passed + failed),
            mean_duration_seconds: divide(total(|sums| sums.run_seconds), total(|sums| sums.timed)),
            mean_queue_seconds: divide(
                total(|sums| sums.queue_seconds),
                total(|sums| sums.started),
            ),
        }
    }
}

fn divide(amount: i64, count: i64) -> Option<f64> {
    if count <= 0 {
        return None;
    }
    Some(amount as f64 / count as f64)
}
