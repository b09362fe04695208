//! The steps and tests that cost the most reruns.

use std::collections::{BTreeSet, HashMap};

use axum::Json;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::Period;
use crate::service::model::State;
use crate::service::model::ids::{BuildId, RepositoryId};
use crate::service::store::failures::Kind;
use crate::service::store::history::build_list::{self, Filter};
use crate::service::store::history::builds::Build;
use crate::service::store::history::flakes::{self, Cost, Failure, RankBy};
use crate::service::web::request::{Params, PathRepository, Result, Viewer};

/// How many steps are listed, and how many tests.
const MAX_LISTED: i64 = 20;
const RECENT_BUILDS: i64 = 50;

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    #[default]
    Reruns,
    Time,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Ranking {
    /// What to rank by.
    #[serde(default)]
    pub sort: Order,
}

#[derive(Serialize, ToSchema)]
pub struct Flakes {
    /// The commits that passed, counted once for each trigger.
    pub passing_commits: i64,
    /// How many of those failed before they passed.
    pub needed_rerun: i64,
    /// The 20 that cost the most.
    pub steps: Vec<Flake>,
    /// The 20 that cost the most.
    pub tests: Vec<Flake>,
}

#[derive(Serialize, ToSchema)]
pub struct Flake {
    #[serde(flatten)]
    pub cost: Cost,
    /// Its result in each of its trigger's latest builds, oldest first.
    pub recent: Vec<Run>,
}

#[derive(Serialize, ToSchema)]
pub struct Run {
    pub build: BuildId,
    pub created_at: DateTime<Utc>,
    pub result: RunResult,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunResult {
    Passed,
    Failed,
    /// It failed, and then passed on the same commit.
    Flaked,
    /// The build failed for another reason.
    Other,
}

/// Rank the steps and tests that failed and then passed on the same commit
#[utoipa::path(get, path = "/api/v1/repos/{owner}/{name}/flakes", operation_id = "list_flakes",
    params(("owner" = String, Path), ("name" = String, Path), Period, Ranking),
    responses((status = 200, description = "The flakes", body = Flakes)))]
pub async fn ranked(
    viewer: Viewer,
    PathRepository(repository): PathRepository,
    Params(period): Params<Period>,
    Params(ranking): Params<Ranking>,
) -> Result<Json<Flakes>> {
    load(&viewer, repository.id, period, ranking.sort)
        .await
        .map(Json)
}

pub async fn load(
    viewer: &Viewer,
    repository: RepositoryId,
    period: Period,
    order: Order,
) -> Result<Flakes> {
    let (db, since) = (viewer.db(), period.first_day()?);
    let passes = flakes::passes(db, repository, since).await?;
    let rank_by = if order == Order::Time {
        RankBy::TimeLost
    } else {
        RankBy::Reruns
    };
    let costs = flakes::ranked(db, repository, since, rank_by, MAX_LISTED).await?;

    let triggers: BTreeSet<String> = costs
        .iter()
        .map(|cost| cost.trigger.clone().unwrap_or_default())
        .collect();
    let mut recent = HashMap::new();
    for trigger in triggers {
        let filter = Filter {
            repositories: &[repository],
            trigger: Some(&trigger),
            statuses: &State::CODE_RESULTS,
            ..Filter::default()
        };
        let builds = build_list::list(db, &filter, RECENT_BUILDS).await?;
        recent.insert(trigger, builds);
    }
    let failed_builds: Vec<BuildId> = recent
        .values()
        .flatten()
        .filter(|build| build.status != State::Passed)
        .map(|build| build.id.clone())
        .collect();
    let failures = flakes::failures(db, &failed_builds).await?;

    let mut steps = Vec::new();
    let mut tests = Vec::new();
    for cost in costs {
        let builds = &recent[cost.trigger.as_deref().unwrap_or_default()];
        let runs = builds
            .iter()
            .rev()
            .map(|build| run(&cost, build, &failures));
        let flake = Flake {
            recent: runs.collect(),
            cost,
        };
        if flake.cost.kind == Kind::Step {
            steps.push(flake);
        } else {
            tests.push(flake);
        }
    }

    Ok(Flakes {
        passing_commits: passes.commits,
        needed_rerun: passes.needed_rerun,
        steps,
        tests,
    })
}

fn run(cost: &Cost, build: &Build, failures: &[Failure]) -> Run {
    let is_same_failure = |failure: &&Failure| {
        failure.build_id == build.id && failure.kind == cost.kind && failure.name == cost.name
    };
    let result = match failures.iter().find(is_same_failure) {
        Some(failure) if failure.passed_in.is_some() => RunResult::Flaked,
        Some(_) => RunResult::Failed,
        None if build.status == State::Passed => RunResult::Passed,
        None => RunResult::Other,
    };
    Run {
        build: build.id.clone(),
        created_at: build.created_at,
        result,
    }
}
