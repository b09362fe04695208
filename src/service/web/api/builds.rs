//! The list of builds.

use axum::Json;
use chrono::{DateTime, Datelike, Days, NaiveDate, NaiveTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::paging::{Cursors, Paging};
use crate::service::model::State;
use crate::service::model::ids::{BuildId, PullRequestNumber, RepositoryId};
use crate::service::store::history::build_list::{self, Filter, Position};
use crate::service::store::history::builds::Build;
use crate::service::web::request::{Params, Problem, Result, Viewer};

/// A word that `status` takes for several statuses at once.
pub struct StatusGroup {
    pub name: &'static str,
    members: &'static [State],
}

pub static STATUS_GROUPS: [StatusGroup; 4] = [
    StatusGroup {
        name: "passed",
        members: &[State::Passed],
    },
    StatusGroup {
        name: "failed",
        members: &State::FAILURES,
    },
    StatusGroup {
        name: "running",
        members: &[State::Running, State::Queued, State::AwaitingApproval],
    },
    StatusGroup {
        name: "cancelled",
        members: &[State::Cancelled],
    },
];

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct BuildQuery {
    /// A commit, a build id, a Git tag, an image or an image's tag. Six characters of a commit or an id are enough.
    pub q: Option<String>,
    /// `OWNER/NAME`.
    pub repository: Option<String>,
    #[param(value_type = Option<i64>)]
    pub pull_request: Option<PullRequestNumber>,
    pub branch: Option<String>,
    /// The login of the pull request's author.
    pub author: Option<String>,
    /// `passed`, `failed`, `running`, `cancelled`, or a single status such as `TIMEOUT`.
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
    #[serde(flatten)]
    pub cursors: Cursors,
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
    let after = paging.position(parse_position)?;
    let repositories = viewer.repository_ids(query.repository.as_deref())?;
    let statuses = match &query.status {
        Some(word) => parse_statuses(viewer, &repositories, word).await?,
        None => Vec::new(),
    };
    let since = query.since.map(start_of_day).transpose()?;
    let last_day = query.until.map(start_of_day).transpose()?;
    if last_day.is_some() && last_day < since {
        return Err(Problem::bad_request("`since` must not be after `until`."));
    }
    let author = query.author.as_deref();
    let filter = Filter {
        repositories: &repositories,
        pull_request: query.pull_request,
        branch: query.branch.as_deref(),
        author: author.map(|login| login.trim_start_matches('@')),
        trigger: query.trigger.as_deref(),
        statuses: &statuses,
        since,
        until: last_day.map(|start| start + Days::new(1)),
        search: query.q.as_deref(),
        after,
    };
    let (db, limit) = (viewer.db(), paging.rows_to_read()?);
    let mut builds = build_list::list(db, &filter, limit).await?;
    let previous = build_list::previous_page(db, &filter, limit).await?;
    let cursors = paging.finish_page(&mut builds, previous, Position::of);
    Ok(Builds { builds, cursors })
}

pub fn parse_position(text: &str) -> Option<Position> {
    let (micros, id) = text.split_once(' ')?;
    let created_at = DateTime::from_timestamp_micros(micros.parse().ok()?)?;
    if !is_storable(created_at.date_naive()) {
        return None;
    }
    Some(Position {
        created_at,
        id: BuildId::from(id),
    })
}

async fn parse_statuses(
    viewer: &Viewer,
    repositories: &[RepositoryId],
    word: &str,
) -> Result<Vec<State>> {
    if let Some(group) = STATUS_GROUPS.iter().find(|group| group.name == word) {
        return Ok(group.members.to_vec());
    }
    for state in STATUS_GROUPS.iter().flat_map(|group| group.members) {
        if state.as_str().eq_ignore_ascii_case(word) {
            return Ok(vec![state.clone()]);
        }
    }
    // It may be a status that a provider added after this was written.
    let state = State::from(word.to_owned());
    if state == State::Unknown
        || build_list::has_status(viewer.db(), repositories, state.clone()).await?
    {
        return Ok(vec![state]);
    }
    Err(Problem::bad_request(
        "`status` must be passed, failed, running, cancelled, or a single status such as TIMEOUT.",
    ))
}

fn start_of_day(day: NaiveDate) -> Result<DateTime<Utc>> {
    if !is_storable(day) {
        return Err(Problem::bad_request(
            "`since` and `until` must be days such as 2026-01-31.",
        ));
    }
    Ok(day.and_time(NaiveTime::MIN).and_utc())
}

/// chrono accepts years that Postgres would refuse.
fn is_storable(day: NaiveDate) -> bool {
    (1..=9999).contains(&day.year())
}
