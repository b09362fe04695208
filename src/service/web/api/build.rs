//! One build: its steps, why it failed, and what it made.

use anyhow::Context;
use axum::Json;
use chrono::{DateTime, Days, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Period, install};
use crate::service::failure::explanation::Explanation;
use crate::service::failure::mask;
use crate::service::model::ids::BuildId;
use crate::service::providers::cloud_build;
use crate::service::store::history::builds::{self, Build};
use crate::service::store::history::flakes::{self, Failure};
use crate::service::web::access::Viewer;
use crate::service::web::extract::Id;
use crate::service::web::problem::{Problem, Result};

#[derive(Serialize, ToSchema)]
pub struct BuildDetail {
    #[serde(flatten)]
    pub build: Build,
    /// Cloud Build's own words on the status.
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
    /// The build in Cloud Build's console.
    pub log_url: Option<String>,
    pub log_download_url: Option<String>,
    pub children: Vec<Build>,
    /// The other builds of this commit, newest first.
    pub siblings: Vec<Build>,
}

#[derive(Serialize, ToSchema)]
pub struct Step {
    pub name: String,
    pub status: String,
    /// Whether the build goes on if it fails.
    pub may_fail: bool,
    pub exit_code: Option<i32>,
    pub started_at: Option<DateTime<Utc>>,
    pub finished_at: Option<DateTime<Utc>>,
}

#[derive(Serialize, ToSchema)]
pub struct Blamed {
    #[serde(flatten)]
    pub failure: Failure,
    /// How often it failed and then passed on one commit in the last 28 days.
    pub recent_flakes: i64,
}

/// Get a build, with its steps, its cause of failure and its images
#[utoipa::path(get, path = "/api/v1/builds/{id}", operation_id = "get_build", params(("id" = String, Path)),
    responses((status = 200, description = "The build", body = BuildDetail)))]
pub async fn one(viewer: Viewer, Id(id): Id<BuildId>) -> Result<Json<BuildDetail>> {
    load(&viewer, &id).await.map(Json)
}

pub async fn load(viewer: &Viewer, id: &BuildId) -> Result<BuildDetail> {
    let (db, config) = (viewer.db(), &viewer.dashboard().config);
    let stored = builds::find(db, &viewer.scope(None)?, id)
        .await?
        .ok_or_else(Problem::not_found)?;
    let data: cloud_build::Build =
        serde_json::from_value(stored.data).context("a stored build is unreadable")?;
    let build = stored.build;

    let mut siblings = match &build.commit {
        Some(commit) => builds::of_commit(db, stored.repository_id, commit).await?,
        None => Vec::new(),
    };
    siblings.retain(|sibling| sibling.id != *id);
    let images: Vec<String> = data.images().into_iter().map(str::to_owned).collect();
    let kept_days = config
        .dashboard
        .artifact_days
        .filter(|_| !images.is_empty());
    let expiry = kept_days
        .zip(build.finished_at)
        .and_then(|(days, at)| at.checked_add_days(Days::new(days.into())));
    let install = match data.status {
        cloud_build::Status::Success => {
            let remote = config.github.web_link(&format!("{}.git", build.repository));
            install::commands(
                stored.comment.as_deref(),
                &remote,
                build.pull_request,
                &images,
            )
        }
        _ => Vec::new(),
    };
    let details = [
        data.status_detail.clone(),
        data.failure_info.as_ref().map(|info| info.detail.clone()),
    ];
    Ok(BuildDetail {
        status_detail: details
            .into_iter()
            .flatten()
            .find(|detail| !detail.is_empty())
            .as_deref()
            .map(mask),
        steps: data.steps.iter().map(Step::new).collect(),
        explanation: stored
            .explanation
            .and_then(|json| serde_json::from_value(json).ok()),
        failures: if data.status.is_failure() {
            blamed(viewer, id).await?
        } else {
            Vec::new()
        },
        images,
        install,
        artifacts_expire_at: expiry,
        artifacts_expired: expiry.map(|at| at <= Utc::now()),
        log_url: data
            .log_url
            .clone()
            .filter(|url| url.starts_with("https://")),
        log_download_url: data
            .log_object()
            .map(|(bucket, object)| format!("https://storage.googleapis.com/{bucket}/{object}")),
        children: builds::children(db, stored.repository_id, id).await?,
        siblings,
        build,
    })
}

async fn blamed(viewer: &Viewer, id: &BuildId) -> Result<Vec<Blamed>> {
    let record = flakes::record(viewer.db(), id, Period::default().first_day()?).await?;
    let with_record = |failure: Failure| {
        let own = record
            .iter()
            .find(|(kind, name, _)| *kind == failure.kind && *name == failure.name);
        Blamed {
            recent_flakes: own.map_or(0, |(.., count)| *count),
            failure,
        }
    };
    Ok(flakes::failures(viewer.db(), std::slice::from_ref(id))
        .await?
        .into_iter()
        .map(with_record)
        .collect())
}

impl Step {
    fn new(step: &cloud_build::build::Step) -> Self {
        Self {
            name: step.label().to_owned(),
            status: step.status.to_string(),
            may_fail: step.may_fail(),
            exit_code: step.exit_code,
            started_at: step.timing.as_ref().and_then(|timing| timing.start_time),
            finished_at: step.timing.as_ref().and_then(|timing| timing.end_time),
        }
    }
}
