//! The list of pull requests, and the timeline of one.

use axum::Json;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::checks::CheckDetail;
use super::paging::Paging;
use crate::service::model::ids::{CommitSha, PullRequestNumber, RepositoryId};
use crate::service::store::history::build_list::{self, Filter};
use crate::service::store::history::builds::Build;
use crate::service::store::history::checks::{self, Check, Verdict};
use crate::service::store::history::commands::{self, Command};
use crate::service::store::history::pull_requests::{self, PullRequest, Push, StateFilter};
use crate::service::store::history::shadow::{self, Withheld};
use crate::service::store::reviews::{self, Review};
use crate::service::web::request::{Params, PathId, PathRepository, Problem, Result, Viewer};

const MAX_EVENTS: usize = 300;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct StateQuery {
    /// `closed` includes the merged pull requests.
    #[serde(default)]
    pub state: StateFilter,
}

#[derive(Serialize, ToSchema)]
pub struct PullRequests {
    pub pull_requests: Vec<ListedPullRequest>,
    /// The cursor of the next page. Null on the last page.
    pub next: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct ListedPullRequest {
    #[serde(flatten)]
    pub pull_request: PullRequest,
    /// The RBAC check's verdict on the head. Null until it has been checked.
    pub verdict: Option<Verdict>,
}

/// List pull requests, newest first
#[utoipa::path(get, path = "/api/v1/repos/{owner}/{name}/pulls", operation_id = "list_pull_requests",
    params(("owner" = String, Path), ("name" = String, Path), StateQuery, Paging),
    responses((status = 200, description = "A page of pull requests", body = PullRequests)))]
pub async fn list(
    viewer: Viewer,
    PathRepository(repository): PathRepository,
    Params(query): Params<StateQuery>,
    Params(paging): Params<Paging>,
) -> Result<Json<PullRequests>> {
    load_list(&viewer, repository.id, query.state, &paging)
        .await
        .map(Json)
}

pub async fn load_list(
    viewer: &Viewer,
    repository: RepositoryId,
    state: StateFilter,
    paging: &Paging,
) -> Result<PullRequests> {
    let mut pulls = pull_requests::list(viewer.db(), repository, state, paging.page()?).await?;
    let next = paging.finish_page(&mut pulls, |last| last.number);
    let numbers: Vec<_> = pulls.iter().map(|pull| pull.number).collect();
    let checks = checks::of_pull_requests(viewer.db(), repository, &numbers, 1).await?;
    let mut listed = Vec::new();
    for pull in pulls {
        let check_of_head = checks.iter().find(|check| {
            check.pull_request == Some(pull.number) && check.commit == pull.head_commit
        });
        listed.push(ListedPullRequest {
            verdict: check_of_head.map(|check| check.verdict),
            pull_request: pull,
        });
    }
    Ok(PullRequests {
        pull_requests: listed,
        next,
    })
}

#[derive(Serialize, ToSchema)]
pub struct PullRequestDetail {
    pub number: PullRequestNumber,
    /// Null if only its builds are known, as after `bowsprit import`.
    pub pull_request: Option<PullRequest>,
    /// Its newest RBAC check, which may be of an earlier commit than the head.
    pub check: Option<CheckDetail>,
    /// Its `lgtm`s and approvals, and what is still missing. Null if the review commands are off.
    #[schema(value_type = Option<Object>)]
    pub review: Option<Review>,
    /// Oldest first.
    pub timeline: Vec<Event>,
    /// Whether events before the newest 300 were left out.
    pub truncated: bool,
}

#[derive(Serialize, ToSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Push(Push),
    Command(Command),
    Build(Build),
    Check(Check),
    /// A write that shadow mode withheld.
    Withheld(Withheld),
}

impl Event {
    pub fn at(&self) -> DateTime<Utc> {
        match self {
            Self::Push(Push { created_at, .. })
            | Self::Command(Command { created_at, .. })
            | Self::Build(Build { created_at, .. })
            | Self::Check(Check { created_at, .. })
            | Self::Withheld(Withheld { created_at, .. }) => *created_at,
        }
    }

    fn commit(&self) -> Option<&CommitSha> {
        match self {
            Self::Command(Command { commit, .. }) | Self::Check(Check { commit, .. }) => {
                Some(commit)
            }
            Self::Build(build) => build.commit.as_ref(),
            Self::Push(_) | Self::Withheld(_) => None,
        }
    }
}

/// Get a pull request's pushes, builds, commands and checks, in order
#[utoipa::path(get, path = "/api/v1/repos/{owner}/{name}/pulls/{number}", operation_id = "get_pull_request",
    params(("owner" = String, Path), ("name" = String, Path), ("number" = i64, Path)),
    responses((status = 200, description = "The pull request", body = PullRequestDetail)))]
pub async fn one(
    viewer: Viewer,
    PathRepository(repository): PathRepository,
    PathId(number): PathId<PullRequestNumber>,
) -> Result<Json<PullRequestDetail>> {
    load(&viewer, repository.id, number).await.map(Json)
}

pub async fn load(
    viewer: &Viewer,
    repository: RepositoryId,
    number: PullRequestNumber,
) -> Result<PullRequestDetail> {
    let db = viewer.db();
    // One more than is shown, to learn whether any are left out.
    let limit = MAX_EVENTS as i64 + 1;
    let filter = Filter {
        repositories: &[repository],
        pull_request: Some(number),
        ..Filter::default()
    };
    let pull_request = pull_requests::find(db, repository, number).await?;
    let checks = checks::of_pull_requests(db, repository, &[number], limit).await?;
    let commands = commands::of_pull_request(db, repository, number, limit).await?;
    let builds = build_list::list(db, &filter, limit).await?;
    let withheld = shadow::list(db, repository, Some(number), limit).await?;
    let pushes = pull_requests::pushes(db, repository, number, limit).await?;
    let check = match checks.first() {
        Some(newest) => Some(super::checks::with_report(viewer, newest.clone()).await?),
        None => None,
    };

    // The lists are newest first. Events with the same time keep the order in which they are added.
    let mut timeline = Vec::new();
    timeline.extend(commands.into_iter().rev().map(Event::Command));
    timeline.extend(builds.into_iter().rev().map(Event::Build));
    timeline.extend(checks.into_iter().rev().map(Event::Check));
    timeline.extend(withheld.into_iter().rev().map(Event::Withheld));
    for push in pushes.into_iter().rev() {
        add_push(&mut timeline, push);
    }
    if pull_request.is_none() && timeline.is_empty() {
        return Err(Problem::not_found());
    }
    timeline.sort_by_key(|event| {
        // A push comes before the other events of the same instant.
        let rank = if matches!(event, Event::Push(_)) {
            0
        } else {
            1
        };
        (event.at(), rank)
    });
    let excess = timeline.len().saturating_sub(MAX_EVENTS);
    timeline.drain(..excess);

    Ok(PullRequestDetail {
        number,
        pull_request,
        check,
        review: reviews::get(db, repository, number).await?,
        timeline,
        truncated: excess > 0,
    })
}

/// We can hear of a push after its build has started. So the first push of a commit is dated no later
/// than the first event of that commit.
fn add_push(timeline: &mut Vec<Event>, mut push: Push) {
    let was_pushed_before = timeline
        .iter()
        .any(|event| matches!(event, Event::Push(earlier) if earlier.commit == push.commit));
    if !was_pushed_before {
        for event in timeline.iter() {
            if event.commit() == Some(&push.commit) {
                push.created_at = push.created_at.min(event.at());
            }
        }
    }
    timeline.push(Event::Push(push));
}
