//! A repository's pull requests.

use maud::{Markup, html};

use crate::service::store::history::pull_requests::{PullRequest, PullRequestState, StateFilter};
use crate::service::web::api::paging::Paging;
use crate::service::web::api::pull_requests::{self, ListedPullRequest, StateQuery};
use crate::service::web::html::format::ago;
use crate::service::web::html::frame::{Frame, Section};
use crate::service::web::html::parts::Choice;
use crate::service::web::html::status::{Status, Tone};
use crate::service::web::html::{links, parts};
use crate::service::web::request::{Params, PathRepository, Result, Viewer};

pub async fn page(
    viewer: Viewer,
    PathRepository(repository): PathRepository,
    Params(query): Params<StateQuery>,
    Params(paging): Params<Paging>,
) -> Result<Markup> {
    let found = pull_requests::load_list(&viewer, repository.id, query.state, &paging).await?;
    let state = if query.state == StateFilter::Open {
        "open"
    } else {
        "closed"
    };
    let when_empty = format!("Bowsprit has seen no {state} pull request.");
    let states = [Choice::new("open", "Open"), Choice::new("closed", "Closed")];
    Ok(Frame::new(&viewer, Section::PullRequests, "Pull requests").in_repository(&repository).live().render(html! {
        div.heading {
            h1 { "Pull requests" }
            (parts::switch(&viewer, "State", "state", state, &states))
        }
        div #pulls .stack data-live {
            div.card { (parts::list(&found.pull_requests, &when_empty, |listed| row(&repository.name, listed))) }
            (parts::pager(&viewer, &found.cursors))
        }
    }))
}

fn row(repository: &str, listed: &ListedPullRequest) -> Markup {
    let pull = &listed.pull_request;
    html! {
        li.row {
            (builds_status(pull))
            div.what {
                a.title href=(links::pull_request(repository, pull.number)) { (pull.title) }
                p.meta {
                    span { "#" (pull.number) } span { (pull.author) }
                    @if pull.state != PullRequestState::Open { span { (state_name(pull.state)) } }
                }
            }
            div.when {
                (ago(pull.updated_at))
                @if let Some(Status(tone, word)) = listed.verdict.map(Status::of_check) {
                    (Status(tone, &format!("RBAC: {}", word.to_lowercase())))
                }
            }
        }
    }
}

pub fn state_name(state: PullRequestState) -> &'static str {
    match state {
        PullRequestState::Open => "open",
        PullRequestState::Merged => "merged",
        PullRequestState::Closed => "closed",
    }
}

/// The most urgent status among the builds of the head commit.
pub fn builds_status(pull: &PullRequest) -> Status<'_> {
    const MOST_URGENT_FIRST: [Tone; 5] =
        [Tone::Fail, Tone::Run, Tone::Wait, Tone::Skip, Tone::Pass];
    let statuses = pull.build_statuses.iter().map(Status::of_build);
    statuses
        .min_by_key(|status| MOST_URGENT_FIRST.iter().position(|tone| *tone == status.0))
        .unwrap_or(Status(Tone::Skip, "No build"))
}
