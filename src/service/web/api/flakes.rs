//! The steps and tests whose flakes cost the most.

use std::cmp::Reverse;
use std::collections::HashMap;

use axum::Json;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::PgPool;
use utoipa::{IntoParams, ToSchema};

use super::Period;
use crate::service::model::State;
use crate::service::model::ids::{BuildId, RepositoryId};
use crate::service::store::failures::Kind;
use crate::service::store::history::build_list::{self, Filter};
use crate::service::store::history::builds::Build;
use crate::service::store::history::flakes::{self, Cost, Failure, Sums};
use crate::service::web::request::{Params, PathRepository, Result, Viewer};

const MAX_RANKED: usize = 40;
const MAX_OF_EACH_KIND: usize = 20;
const RECENT_BUILDS: i64 = 50;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    Reruns,
    Time,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Ranking {
    /// What to rank by. The default is `time` for `ranked`, and `reruns` for `steps` and `tests`.
    pub sort: Option<Order>,
}

#[derive(Serialize, ToSchema)]
pub struct Flakes {
    /// The commits that passed, counted once for each trigger.
    pub passing_commits: i64,
    /// How many of those failed before they passed.
    pub needed_rerun: i64,
    /// The test or step that lost the most time.
    pub fix_first: Option<Cost>,
    /// The 40 tests and steps that cost the most. Here a step counts only the failures in which none
    /// of its tests failed.
    pub ranked: Vec<Flake>,
    /// How many more tests and steps flaked than `ranked` has.
    pub left_out: usize,
    /// The 20 that cost the most, with the failures of their tests.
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
    order: Option<Order>,
) -> Result<Flakes> {
    let (db, since) = (viewer.db(), period.first_day()?);
    let passes = flakes::passes(db, repository, since).await?;
    let sums = flakes::sums_of_flaky(db, repository, since).await?;

    let own_costs = sums.iter().map(Sums::without_its_tests);
    let mut together: Vec<Cost> = own_costs.filter(|cost| cost.reruns > 0).collect();
    sort(&mut together, Order::Time);
    let fix_first = together.first().cloned();
    sort(&mut together, order.unwrap_or(Order::Time));
    let left_out = together.len().saturating_sub(MAX_RANKED);
    together.truncate(MAX_RANKED);

    let by_kind = order.unwrap_or(Order::Reruns);
    let steps = most_costly_of_kind(&sums, Kind::Step, by_kind);
    let tests = most_costly_of_kind(&sums, Kind::Test, by_kind);
    let listed: Vec<&Cost> = together.iter().chain(&steps).chain(&tests).collect();
    let recent = RecentBuilds::load(db, repository, &listed).await?;

    Ok(Flakes {
        passing_commits: passes.commits,
        needed_rerun: passes.needed_rerun,
        fix_first,
        ranked: recent.flakes(together, TestFailures::CountForTheTest),
        left_out,
        steps: recent.flakes(steps, TestFailures::CountForTheStepToo),
        tests: recent.flakes(tests, TestFailures::CountForTheTest),
    })
}

/// Ties keep the order of the names.
fn sort(costs: &mut [Cost], order: Order) {
    costs.sort_by_key(|cost| match order {
        Order::Reruns => Reverse([cost.reruns, cost.seconds_lost]),
        Order::Time => Reverse([cost.seconds_lost, cost.reruns]),
    });
}

fn most_costly_of_kind(sums: &[Sums], kind: Kind, order: Order) -> Vec<Cost> {
    let of_kind = sums.iter().filter(|sums| sums.kind == kind);
    let mut costs: Vec<Cost> = of_kind.map(Sums::whole).collect();
    sort(&mut costs, order);
    costs.truncate(MAX_OF_EACH_KIND);
    costs
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TestFailures {
    CountForTheTest,
    CountForTheStepToo,
}

/// The latest builds of the flakes' triggers, and what failed in them.
struct RecentBuilds {
    by_trigger: HashMap<String, Vec<Build>>,
    failures: Vec<Failure>,
}

impl RecentBuilds {
    async fn load(db: &PgPool, repository: RepositoryId, costs: &[&Cost]) -> Result<Self> {
        let mut by_trigger = HashMap::new();
        let mut failed_builds = Vec::new();
        for cost in costs {
            let trigger = cost.trigger.as_deref().unwrap_or_default();
            if by_trigger.contains_key(trigger) {
                continue;
            }
            let filter = Filter {
                repositories: &[repository],
                trigger: Some(trigger),
                statuses: &State::CODE_RESULTS,
                ..Filter::default()
            };
            let builds = build_list::list(db, &filter, RECENT_BUILDS).await?;
            let failed = builds.iter().filter(|build| build.status != State::Passed);
            failed_builds.extend(failed.map(|build| build.id.clone()));
            by_trigger.insert(trigger.to_owned(), builds);
        }
        Ok(Self {
            by_trigger,
            failures: flakes::failures(db, &failed_builds).await?,
        })
    }

    fn flakes(&self, costs: Vec<Cost>, test_failures: TestFailures) -> Vec<Flake> {
        let mut flakes = Vec::new();
        for cost in costs {
            let builds = &self.by_trigger[cost.trigger.as_deref().unwrap_or_default()];
            let mut recent = Vec::new();
            for build in builds.iter().rev() {
                recent.push(Run {
                    build: build.id.clone(),
                    created_at: build.created_at,
                    result: self.result(&cost, build, test_failures),
                });
            }
            flakes.push(Flake { cost, recent });
        }
        flakes
    }

    fn result(&self, cost: &Cost, build: &Build, test_failures: TestFailures) -> RunResult {
        if build.status == State::Passed {
            return RunResult::Passed;
        }
        let is_same = |failure: &&Failure| {
            failure.build_id == build.id && failure.kind == cost.kind && failure.name == cost.name
        };
        let Some(failure) = self.failures.iter().find(is_same) else {
            return RunResult::Other;
        };
        if failure.has_failed_test && test_failures == TestFailures::CountForTheTest {
            RunResult::Other
        } else if failure.passed_in.is_some() {
            RunResult::Flaked
        } else {
            RunResult::Failed
        }
    }
}
