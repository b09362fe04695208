//! One build: its steps, why it failed, and what it made.

use axum::Json;
use chrono::{DateTime, Days, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::verdict::{self, Conclusion};
use super::{Period, install};
use crate::service::config::Config;
use crate::service::failure::explanation::Explanation;
use crate::service::failure::{mask, steps};
use crate::service::model::ids::BuildId;
use crate::service::model::{self, State};
use crate::service::store::history::build_search;
use crate::service::store::history::builds::{self, Build, Stored};
use crate::service::store::history::flakes::{self, Failure};
use crate::service::web::request::{PathId, Problem, Result, Viewer};

#[derive(Serialize, ToSchema)]
pub struct BuildDetail {
    #[serde(flatten)]
    pub build: Build,
    /// The provider's own remark on the status.
    pub status_detail: Option<String>,
    pub steps: Vec<Step>,
    /// What the log says of a failure: `log`, `causes` and `denials`. Null until it has been read.
    #[schema(value_type = Option<Object>)]
    pub explanation: Option<Explanation>,
    pub failures: Vec<Blamed>,
    #[serde(flatten)]
    pub conclusion: Conclusion,
    pub images: Vec<String>,
    /// Shell commands that fetch and install this version.
    pub install: Vec<String>,
    /// Why there is no install command, or what it leaves out.
    pub install_notes: Vec<String>,
    /// Null unless `dashboard.artifact_days` is set and the build made images.
    pub artifacts_expire_at: Option<DateTime<Utc>>,
    pub artifacts_expired: Option<bool>,
    /// The provider's page for the build.
    pub log_url: Option<String>,
    pub log_download_url: Option<String>,
    /// The first 100 builds that this one started.
    pub children: Vec<Build>,
    /// The other builds among the newest 100 of this commit, newest first.
    pub siblings: Vec<Build>,
}

#[derive(Serialize, ToSchema)]
pub struct Step {
    pub name: String,
    #[schema(value_type = String)]
    pub status: State,
    /// Whether the build's failure is put down to this step, as its comment says.
    pub blamed: bool,
    /// Whether the build goes on if it fails.
    pub may_fail: bool,
    pub exit_code: Option<i32>,
    /// For a workflow's job, the first of its own steps that failed.
    pub failed_part: Option<String>,
    pub started_at: Option<DateTime<Utc>>,
    pub finished_at: Option<DateTime<Utc>>,
}

/// A step or a test that failed in this build.
#[derive(Serialize, ToSchema)]
pub struct Blamed {
    #[serde(flatten)]
    pub failure: Failure,
    /// How often in the last 28 days it failed, and then passed on the same commit.
    pub recent_flakes: i64,
}

/// Get a build, with its steps, its cause of failure and its images
#[utoipa::path(get, path = "/api/v1/builds/{id}", operation_id = "get_build", 
    params(("id" = String, Path, description = "The build's id, or six or more of its first characters")),
    responses((status = 200, description = "The build", body = BuildDetail)))]
pub async fn one(viewer: Viewer, PathId(id): PathId<BuildId>) -> Result<Json<BuildDetail>> {
    load(&viewer, &id).await.map(Json)
}

pub async fn load(viewer: &Viewer, id: &BuildId) -> Result<BuildDetail> {
    let (db, config) = (viewer.db(), &viewer.dashboard().config);
    let stored = find(viewer, id).await?;
    let id = &stored.build.id;
    let mut siblings = Vec::new();
    if let Some(commit) = &stored.build.commit {
        siblings = builds::of_commit(db, stored.repository_id, commit).await?;
        siblings.retain(|sibling| sibling.id != *id);
    }
    let mut failures = Vec::new();
    if stored.build.status.is_failure() {
        failures = load_failures(viewer, id).await?;
    }
    let conclusion = verdict::load(viewer, &stored, &siblings).await?;
    let install = install::instructions(&stored, config);
    let artifacts_expire_at = artifact_expiry(&stored, config);
    let details = stored.details;
    Ok(BuildDetail {
        status_detail: status_detail(&details),
        steps: Step::all_of(&details),
        explanation: stored.explanation,
        failures,
        conclusion,
        images: details.images,
        install: install.commands,
        install_notes: install.notes,
        artifacts_expire_at,
        artifacts_expired: artifacts_expire_at.map(|time| time <= Utc::now()),
        // The URL becomes a link, so it must not have a scheme such as `javascript:`.
        log_url: details.log_url.filter(|url| url.starts_with("https://")),
        log_download_url: details.log_download_url,
        children: builds::children(db, stored.repository_id, id).await?,
        siblings,
        build: stored.build,
    })
}

/// Finds a build by its id, or by the start of its id as the pages show it.
async fn find(viewer: &Viewer, id: &BuildId) -> Result<Stored> {
    let (db, repositories) = (viewer.db(), viewer.repository_ids(None)?);
    if let Some(stored) = builds::find(db, &repositories, id).await? {
        return Ok(stored);
    }
    let found = match &build_search::ids_starting_with(db, &repositories, id).await?[..] {
        [] => None,
        [whole_id] => builds::find(db, &repositories, whole_id).await?,
        _ => {
            return Err(Problem::bad_request(
                "Several builds have an id that starts like this. Give more of it, or search for it.",
            ));
        }
    };
    found.ok_or_else(Problem::not_found)
}

fn status_detail(build: &model::Build) -> Option<String> {
    match &build.state_detail {
        Some(detail) if !detail.is_empty() => Some(mask(detail)),
        _ => build.failure_detail.as_deref().map(mask),
    }
}

fn artifact_expiry(stored: &Stored, config: &Config) -> Option<DateTime<Utc>> {
    if stored.details.images.is_empty() {
        return None;
    }
    let days = Days::new(config.dashboard.artifact_days?.into());
    stored.build.finished_at?.checked_add_days(days)
}

async fn load_failures(viewer: &Viewer, id: &BuildId) -> Result<Vec<Blamed>> {
    let since = Period::default().first_day()?;
    let counts = flakes::flake_counts(viewer.db(), id, since).await?;
    let mut blamed = Vec::new();
    for failure in flakes::failures(viewer.db(), std::slice::from_ref(id)).await? {
        let count = counts
            .iter()
            .find(|count| count.kind == failure.kind && count.name == failure.name);
        blamed.push(Blamed {
            recent_flakes: count.map_or(0, |count| count.flakes),
            failure,
        });
    }
    Ok(blamed)
}

impl Step {
    fn all_of(build: &model::Build) -> Vec<Self> {
        let blamed = steps::blamed(build);
        let mut all = Vec::new();
        for (index, step) in build.steps.iter().enumerate() {
            all.push(Self {
                blamed: build.state.is_failure() && blamed.iter().any(|one| one.index == index),
                ..Self::new(index, step)
            });
        }
        all
    }

    fn new(index: usize, step: &model::Step) -> Self {
        Self {
            name: steps::name(index, step),
            blamed: false,
            status: step.state.clone(),
            may_fail: step.may_fail,
            exit_code: step.exit_code,
            failed_part: step.failed_part_name().map(str::to_owned),
            started_at: step.started_at,
            finished_at: step.finished_at,
        }
    }
}
