//! One build: its steps, why it failed, and what it made.

use axum::Json;
use chrono::{DateTime, Days, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Period, install};
use crate::service::config::Config;
use crate::service::failure::explanation::Explanation;
use crate::service::failure::mask;
use crate::service::model::ids::BuildId;
use crate::service::model::{self, State};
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
    pub images: Vec<String>,
    /// Shell commands that fetch and install this version.
    pub install: Vec<String>,
    /// Null unless `dashboard.artifact_days` is set and the build made images.
    pub artifacts_expire_at: Option<DateTime<Utc>>,
    pub artifacts_expired: Option<bool>,
    /// The provider's page for the build.
    pub log_url: Option<String>,
    pub log_download_url: Option<String>,
    /// The builds that this one started.
    pub children: Vec<Build>,
    /// The other builds of this commit, newest first.
    pub siblings: Vec<Build>,
}

#[derive(Serialize, ToSchema)]
pub struct Step {
    pub name: String,
    #[schema(value_type = String)]
    pub status: State,
    /// Whether the build goes on if it fails.
    pub may_fail: bool,
    pub exit_code: Option<i32>,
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
#[utoipa::path(get, path = "/api/v1/builds/{id}", operation_id = "get_build", params(("id" = String, Path)),
    responses((status = 200, description = "The build", body = BuildDetail)))]
pub async fn one(viewer: Viewer, PathId(id): PathId<BuildId>) -> Result<Json<BuildDetail>> {
    load(&viewer, &id).await.map(Json)
}

pub async fn load(viewer: &Viewer, id: &BuildId) -> Result<BuildDetail> {
    let (db, config) = (viewer.db(), &viewer.dashboard().config);
    let Some(stored) = builds::find(db, &viewer.repository_ids(None)?, id).await? else {
        return Err(Problem::not_found());
    };
    let mut siblings = Vec::new();
    if let Some(commit) = &stored.build.commit {
        siblings = builds::of_commit(db, stored.repository_id, commit).await?;
        siblings.retain(|sibling| sibling.id != *id);
    }
    let mut failures = Vec::new();
    if stored.build.status.is_failure() {
        failures = load_failures(viewer, id).await?;
    }
    let install = install_commands(&stored, config);
    let artifacts_expire_at = artifact_expiry(&stored, config);
    let details = stored.details;
    Ok(BuildDetail {
        status_detail: status_detail(&details),
        steps: details.steps.iter().map(Step::new).collect(),
        explanation: stored.explanation,
        failures,
        images: details.images,
        install,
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

fn status_detail(build: &model::Build) -> Option<String> {
    match &build.state_detail {
        Some(detail) if !detail.is_empty() => Some(mask(detail)),
        _ => build.failure_detail.as_deref().map(mask),
    }
}

fn install_commands(stored: &Stored, config: &Config) -> Vec<String> {
    let build = &stored.build;
    if build.status != State::Passed {
        return Vec::new();
    }
    let remote = config.github.web_link(&format!("{}.git", build.repository));
    let comment = stored.comment.as_deref();
    install::commands(comment, &remote, build.pull_request, &stored.details.images)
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
    fn new(step: &model::Step) -> Self {
        Self {
            name: step.label().to_owned(),
            status: step.state.clone(),
            may_fail: step.may_fail,
            exit_code: step.exit_code,
            started_at: step.started_at,
            finished_at: step.finished_at,
        }
    }
}
