//! The list of builds.

use axum::Json;
use chrono::{DateTime, Datelike, Days, NaiveDate, NaiveTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::paging::Paging;
use crate::service::model::ids::{BuildId, PullRequestNumber};
use crate::service::store::history::builds::{self, Build, Filter};
use crate::service::web::access::Viewer;
use crate::service::web::extract::Params;
use crate::service::web::problem::{Problem, Result};

/// The groups that `status` takes, with Cloud Build's names for their members.
pub const STATUS_GROUPS: [(&str, &[&str]); 4] = [
    ("passed", &["SUCCESS"]),
    (
        "failed",
        &["FAILURE", "TIMEOUT", "INTERNAL_ERROR", "EXPIRED"],
    ),
    ("running", &["WORKING", "QUEUED", "PENDING"]),
    ("cancelled", &["CANCELLED"]),
];

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct BuildQuery {
    /// A commit or a build id, or its first six or more characters; or an image, or its tag.
    pub q: Option<String>,
    /// `OWNER/NAME`.
    pub repository: Option<String>,
    #[param(value_type = Option<i64>)]
    pub pull_request: Option<PullRequestNumber>,
    pub branch: Option<String>,
    /// The login of the pull request's author.
    pub author: Option<String>,
    /// `passed`, `failed`, `running`, `cancelled`, or one of Cloud Build's statuses.
    pub status: Option<String>,
    pub trigger: Option<String>,
    /// The first day of creation, in UTC.
    pub since: Option<NaiveDate>,
    /// The last day of creation, in UTC.
    pub until: Option<NaiveDate>,
}

#[derive(Serialize, ToSchema)]
pub struct Builds {
    pub builds: Vec<Build>,
    /// The cursor of the next page. Null on the last.
    pub next: Option<String>,
}

/// List builds, newest first
#[utoipa::path(get, path = "/api/v1/builds", operation_id = "list_builds", params(BuildQuery, Paging),
    responses((status = 200, description = "A page of builds", body = Builds)))]
pub async fn list(
    viewer: Viewer,
    Params(query): Params<BuildQuery>,
    Params(paging): Params<Paging>,
) -> Result<Json<Builds>> {
    load(&viewer, &query, &paging).await.map(Json)
}

pub async fn load(viewer: &Viewer, query: &BuildQuery, paging: &Paging) -> Result<Builds> {
    let after = paging.position(|key| {
        let (micros, id) = key.split_once(' ')?;
        let at = DateTime::from_timestamp_micros(micros.parse().ok()?)
            .filter(|at| is_storable(at.date_naive()))?;
        Some((at, BuildId::from(id)))
    })?;
    let filter = Filter {
        repositories: &viewer.scope(query.repository.as_deref())?,
        pull_request: query.pull_request,
        branch: query.branch.as_deref(),
        author: query
            .author
            .as_deref()
            .map(|author| author.trim_start_matches('@')),
        trigger: query.trigger.as_deref(),
        statuses: &query
            .status
            .as_deref()
            .map(statuses)
            .transpose()?
            .unwrap_or_default(),
        since: query.since.map(midnight).transpose()?,
        until: query
            .until
            .map(midnight)
            .transpose()?
            .map(|start| start + Days::new(1)),
        search: query.q.as_deref(),
        after: after.as_ref().map(|(at, id)| (*at, id)),
    };
    let mut builds = builds::list(viewer.db(), &filter, paging.rows_to_read()?).await?;
    let next = paging.cut(&mut builds, |last| {
        format!("{} {}", last.created_at.timestamp_micros(), last.id)
    });
    Ok(Builds { builds, next })
}

fn statuses(name: &str) -> Result<Vec<&str>> {
    if let Some((_, members)) = STATUS_GROUPS.iter().find(|(group, _)| *group == name) {
        return Ok(members.to_vec());
    }
    let mut known = STATUS_GROUPS
        .iter()
        .flat_map(|(_, members)| members.iter().copied());
    let is_a_new_status = name.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    let status = known
        .find(|status| status.eq_ignore_ascii_case(name))
        .or(is_a_new_status.then_some(name));
    status.map(|status| vec![status]).ok_or_else(|| {
        Problem::bad_request(
            "`status` must be passed, failed, running, cancelled or a Cloud Build status.",
        )
    })
}

fn midnight(day: NaiveDate) -> Result<DateTime<Utc>> {
    let start = is_storable(day).then(|| day.and_time(NaiveTime::MIN).and_utc());
    start
        .ok_or_else(|| Problem::bad_request("`since` and `until` must be days such as 2026-01-31."))
}

fn is_storable(day: NaiveDate) -> bool {
    (1..=9999).contains(&day.year())
}
