//! The state of a repository's base branch, which follows its newest commit.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use chrono::{DateTime, TimeDelta, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use crate::service::model::State;
use crate::service::store::history::branches::{self, BranchCommits};
use crate::service::store::history::builds::{self, Build};
use crate::service::store::history::checks::{self, Check, Verdict};
use crate::service::store::history::repositories::Repository;
use crate::service::web::request::{Result, Viewer};

const LISTED_BUILDS: i64 = 30;
/// A commit that skips CI keeps the results of the commit before it. But when the branch has moved
/// on for this long without any build, its triggers have been retired.
const RETIRED_AFTER: TimeDelta = TimeDelta::days(14);

#[derive(Serialize, ToSchema)]
pub struct BaseBranch {
    pub state: BranchState,
    /// The builds that decide the state: one for each trigger that builds the newest commit. While a
    /// trigger has no result for that commit, its result for an earlier one stands in.
    pub results: Vec<Build>,
    /// Its latest builds that passed or failed, newest first.
    pub builds: Vec<Build>,
    /// Its newest RBAC check. Null if a trigger was chosen.
    pub check: Option<Check>,
}

/// Failing if one of the results, or the RBAC check, is a failure.
#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum BranchState {
    Passing,
    Failing,
    Unknown,
}

/// Loads each repository's base branch, in the order of `repositories`.
pub async fn load(
    viewer: &Viewer,
    repositories: &[Repository],
    trigger: Option<&str>,
) -> Result<Vec<BaseBranch>> {
    let db = viewer.db();
    let ids = Repository::ids(repositories);
    let mut all_listed = builds::of_base_branches(db, &ids, trigger, LISTED_BUILDS).await?;
    let mut all_recent = builds::of_recent_base_commits(db, &ids, trigger).await?;
    let histories = branches::commits(db, &ids).await?;
    let mut all_checks = Vec::new();
    if trigger.is_none() {
        all_checks = checks::of_base_branches(db, &ids).await?;
    }

    let mut found = Vec::new();
    for repository in repositories {
        let is_ours = |build: &mut Build| build.repository == repository.name;
        let listed: Vec<Build> = all_listed.extract_if(.., is_ours).collect();
        let mut recent: Vec<Build> = all_recent.extract_if(.., is_ours).collect();
        let without_commit = listed.iter().filter(|build| build.commit.is_none());
        recent.extend(without_commit.cloned());
        let history = histories
            .iter()
            .find(|history| history.repository_id == repository.id);
        let check = all_checks
            .iter()
            .find(|check| check.repository == repository.name);
        let results = deciding_results(&recent, history, trigger);
        found.push(BaseBranch {
            state: state(&results, check),
            results,
            builds: listed,
            check: check.cloned(),
        });
    }
    Ok(found)
}

/// A commit's place on the branch, from oldest to newest. A commit that git has not told us of is
/// placed by the time of its first build, which a rerun does not change.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    BeforeKnownCommits(DateTime<Utc>),
    /// It holds the distance from the tip.
    Known(Reverse<usize>),
    AfterKnownCommits(DateTime<Utc>),
}

impl Place {
    const TIP: Self = Self::Known(Reverse(0));

    fn of(commit: &str, first_built: DateTime<Utc>, history: Option<&BranchCommits>) -> Self {
        let Some(history) = history else {
            return Self::AfterKnownCommits(first_built);
        };
        match history.commits.iter().position(|known| known.0 == commit) {
            Some(distance) => Self::Known(Reverse(distance)),
            None if first_built > history.fetched_at => Self::AfterKnownCommits(first_built),
            None => Self::BeforeKnownCommits(first_built),
        }
    }
}

struct PlacedBuild<'a> {
    place: Place,
    build: &'a Build,
}

fn deciding_results(
    builds: &[Build],
    history: Option<&BranchCommits>,
    chosen_trigger: Option<&str>,
) -> Vec<Build> {
    let mut placed = newest_commit_first(builds, history);
    if chosen_trigger.is_some() {
        placed.retain(|item| item.build.trigger.as_deref() == chosen_trigger);
    }
    let Some(newest_result) = placed.iter().find(|item| item.build.status.has_result()) else {
        return Vec::new();
    };
    if let Some(history) = history
        && placed[0].place < Place::TIP
        && placed[0].build.created_at + RETIRED_AFTER < history.fetched_at
    {
        return Vec::new();
    }

    let current = placed
        .iter()
        .filter(|item| item.place >= newest_result.place);
    let triggers: BTreeSet<_> = current.map(|item| &item.build.trigger).collect();
    let mut results = Vec::new();
    for trigger in triggers {
        let mut builds = placed.iter().map(|item| item.build);
        let result = builds.find(|build| build.trigger == *trigger && build.status.has_result());
        results.extend(result.cloned());
    }
    results
}

/// Within a commit, the newest build comes first.
fn newest_commit_first<'a>(
    builds: &'a [Build],
    history: Option<&BranchCommits>,
) -> Vec<PlacedBuild<'a>> {
    let mut first_built: HashMap<&str, DateTime<Utc>> = HashMap::new();
    for build in builds {
        let time = first_built.entry(commit_of(build));
        let earliest = time.or_insert(build.created_at);
        *earliest = build.created_at.min(*earliest);
    }
    let mut placed = Vec::new();
    for build in builds {
        let commit = commit_of(build);
        let place = Place::of(commit, first_built[commit], history);
        placed.push(PlacedBuild { place, build });
    }
    placed.sort_by_key(|item| Reverse((item.place, item.build.created_at)));
    placed
}

/// A build that names no commit counts as having one of its own.
fn commit_of(build: &Build) -> &str {
    build.commit.as_deref().unwrap_or(&build.id)
}

fn state(results: &[Build], check: Option<&Check>) -> BranchState {
    if results.iter().any(|build| build.status != State::Passed) {
        return BranchState::Failing;
    }
    match check.map(|check| check.verdict) {
        Some(Verdict::Failed | Verdict::Unchecked) => BranchState::Failing,
        Some(Verdict::Passed) => BranchState::Passing,
        Some(Verdict::NothingToCheck) | None if results.is_empty() => BranchState::Unknown,
        Some(Verdict::NothingToCheck) | None => BranchState::Passing,
    }
}
