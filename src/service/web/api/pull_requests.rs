//! Pull requests, and all that happened on one.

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
use crate::service::web::access::Viewer;
use crate::service::web::extract::{Id, Named, Params};
use crate::service::web::problem::{Problem, Result};

const MAX_EVENTS: usize = 300;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct InState {
    /// Merged ones are closed.
    #[serde(default)]
    pub state: StateFilter,
}

#[derive(Serialize, ToSchema)]
pub struct PullRequests {
    pub pull_requests: Vec<Listed>,
    /// The cursor of the next page. Null on the last.
    pub next: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Listed {
    #[serde(flatten)]
    pub pull_request: PullRequest,
    /// The RBAC check's verdict on the head. Null until it has been checked.
    pub verdict: Option<Verdict>,
}

/// List pull requests, newest first
#[utoipa::path(get, path = "/api/v1/repos/{owner}/{name}/pulls", operation_id = "list_pull_requests",
    params(("owner" = String, Path), ("name" = String, Path), InState, Paging),
    responses((status = 200, description = "A page of pull requests", body = PullRequests)))]
pub async fn list(
    viewer: Viewer,
    Named(repository): Named,
    Params(wanted): Params<InState>,
    Params(paging): Params<Paging>,
) -> Result<Json<PullRequests>> {
    load_list(&viewer, repository.id, wanted.state, &paging)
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
    let next = paging.cut(&mut pulls, |last| last.number);
    let numbers: Vec<_> = pulls.iter().map(|pull| pull.number).collect();
    let checks = checks::of_pull_requests(viewer.db(), repository, &numbers, 1).await?;
    let listed = pulls.into_iter().map(|pull| {
        let check = checks.iter().find(|check| {
            check.pull_request == Some(pull.number) && check.commit == pull.head_commit
        });
        Listed {
            verdict: check.map(|check| check.verdict),
            pull_request: pull,
        }
    });
    Ok(PullRequests {
        pull_requests: listed.collect(),
        next,
    })
}

#[derive(Serialize, ToSchema)]
pub struct PullRequestDetail {
    pub number: PullRequestNumber,
    /// Null where only its builds are known, as after an import.
    pub pull_request: Option<PullRequest>,
    /// Its newest RBAC check, which may be of an earlier commit than the head.
    pub check: Option<CheckDetail>,
    /// Its `lgtm`s, approvals and what it still lacks. Null where review commands are off.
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
    /// Something that shadow mode kept from being sent.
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
    Named(repository): Named,
    Id(number): Id<PullRequestNumber>,
) -> Result<Json<PullRequestDetail>> {
    load(&viewer, repository.id, number).await.map(Json)
}

pub async fn load(
    viewer: &Viewer,
    repository: RepositoryId,
    number: PullRequestNumber,
) -> Result<PullRequestDetail> {
    let (db, limit) = (viewer.db(), MAX_EVENTS as i64 + 1);
    let pull_request = pull_requests::find(db, repository, number).await?;
    let checks = checks::of_pull_requests(db, repository, &[number], limit).await?;
    let check = match checks.first() {
        Some(newest) => Some(super::checks::with_report(viewer, newest.clone()).await?),
        None => None,
    };

    let filter = Filter {
        repositories: &[repository],
        pull_request: Some(number),
        ..Filter::default()
    };
    let commands = commands::of_pull_request(db, repository, number, limit).await?;
    let mut timeline: Vec<_> = commands.into_iter().rev().map(Event::Command).collect();
    timeline.extend(
        build_list::list(db, &filter, limit)
            .await?
            .into_iter()
            .rev()
            .map(Event::Build),
    );
    timeline.extend(checks.into_iter().rev().map(Event::Check));
    timeline.extend(
        shadow::list(db, repository, Some(number), limit)
            .await?
            .into_iter()
            .rev()
            .map(Event::Withheld),
    );
    add_pushes(
        &mut timeline,
        pull_requests::pushes(db, repository, number, limit).await?,
    );
    if pull_request.is_none() && timeline.is_empty() {
        return Err(Problem::not_found());
    }
    let truncated = timeline
        .drain(..timeline.len().saturating_sub(MAX_EVENTS))
        .count()
        > 0;
    let review = reviews::get(db, repository, number).await?;
    Ok(PullRequestDetail {
        number,
        pull_request,
        check,
        review,
        timeline,
        truncated,
    })
}

/// Merges and sorts. We can learn of a push after its build has begun, so a commit's first push is
/// dated no later than its first event.
fn add_pushes(timeline: &mut Vec<Event>, mut newest_first: Vec<Push>) {
    while let Some(mut push) = newest_first.pop() {
        let is_repeat = timeline
            .iter()
            .any(|event| matches!(event, Event::Push(own) if own.commit == push.commit));
        let effects = timeline
            .iter()
            .filter(|event| !is_repeat && event.commit() == Some(&push.commit));
        push.created_at = effects.map(Event::at).fold(push.created_at, Ord::min);
        timeline.push(Event::Push(push));
    }
    timeline.sort_by_key(|event| (event.at(), !matches!(event, Event::Push(_))));
}
