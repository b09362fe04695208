//! The list of pull requests, and the timeline of one.

use axum::Json;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::checks::CheckDetail;
use super::paging::{Cursors, Paging};
use super::push_changes;
use super::timeline::{self, Event};
use crate::service::model::ids::{PullRequestNumber, RepositoryId};
use crate::service::store;
use crate::service::store::history::build_list::{self, Filter};
use crate::service::store::history::checks::{self, Verdict};
use crate::service::store::history::pull_requests::{
    self, PullRequest, PullRequestState, StateFilter,
};
use crate::service::store::history::{Page, commands, previous_page, shadow};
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
    #[serde(flatten)]
    pub cursors: Cursors,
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
    let (db, page) = (viewer.db(), paging.page()?);
    let mut pulls = pull_requests::list(db, repository, state, page).await?;
    let previous = previous_page::of_pull_requests(db, repository, state, page).await?;
    let cursors = paging.finish_page(&mut pulls, previous, |last| last.number.0);
    let numbers: Vec<_> = pulls.iter().map(|pull| pull.number).collect();
    let checks = checks::of_pull_requests(db, repository, &numbers, 1).await?;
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
        cursors,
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
    /// Its pushes, oldest first, each followed by the events of its commit. Its merge or closing comes last.
    pub timeline: Vec<Event>,
    /// Whether earlier events were left out. At least the newest 300 are there.
    pub truncated: bool,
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
    let withheld = shadow::list(db, repository, Some(number), Page::first(limit)).await?;
    let heads = store::pull_requests::timeline(db, repository, number).await?;
    let check = match checks.first() {
        Some(newest) => Some(super::checks::with_report(viewer, newest.clone()).await?),
        None => None,
    };

    let lengths = [commands.len(), builds.len(), checks.len(), withheld.len()];
    let is_a_list_cut = lengths.iter().any(|length| *length > MAX_EVENTS);

    // The lists are newest first. Events with the same time keep the order in which they are added.
    let mut events = Vec::new();
    events.extend(commands.into_iter().rev().map(Event::Command));
    events.extend(builds.into_iter().rev().map(Event::Build));
    events.extend(checks.into_iter().rev().map(Event::Check));
    events.extend(withheld.into_iter().rev().map(Event::Withheld));
    let mut groups = timeline::group(&heads, pull_request.as_ref(), events);
    if pull_request.is_none() && groups.is_empty() {
        return Err(Problem::not_found());
    }
    push_changes::fill_in(db, &mut groups).await?;
    let has_dropped_groups = timeline::drop_oldest(&mut groups, MAX_EVENTS);

    let mut review = reviews::get(db, repository, number).await?;
    if let (Some(review), Some(pull)) = (&mut review, &pull_request)
        && pull.state != PullRequestState::Open
    {
        // Nothing is missing from a review that nobody needs any more.
        review.lacking.clear();
        review.status.take_if(|status| !status.passed);
    }
    Ok(PullRequestDetail {
        number,
        pull_request,
        check,
        review,
        timeline: timeline::flatten(groups),
        truncated: is_a_list_cut || has_dropped_groups,
    })
}
