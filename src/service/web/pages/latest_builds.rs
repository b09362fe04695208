//! The cards of running and recent builds, on the overview and on a repository's page.

use maud::{Markup, html};

use crate::service::model::State;
use crate::service::store::history::build_list::{self, Filter};
use crate::service::store::history::builds::Build;
use crate::service::store::history::repositories::Repository;
use crate::service::web::html::rows::{self, ListScope};
use crate::service::web::html::{links, parts};
use crate::service::web::request::{Result, Viewer};

const LATEST: usize = 10;
/// Builds that nobody approves pile up, so they have a small card of their own.
const AWAITING_APPROVAL: usize = 3;

pub async fn cards(
    viewer: &Viewer,
    repository: Option<&Repository>,
    trigger: Option<&str>,
) -> Result<Markup> {
    let name = repository.map(|repository| repository.name.as_str());
    let repositories = viewer.repository_ids(name)?;
    let filter = Filter {
        repositories: &repositories,
        trigger,
        ..Filter::default()
    };
    let mut running = newest(viewer, &filter, &[State::Running]).await?;
    running.extend(newest(viewer, &filter, &[State::Queued]).await?);
    let held = newest(viewer, &filter, &[State::AwaitingApproval]).await?;
    let ended = [&State::FAILURES[..], &[State::Passed, State::Cancelled]].concat();
    let finished = newest(viewer, &filter, &ended).await?;

    let scope = ListScope::new(viewer, repository);
    let list = |builds: &[Build], limit: usize, when_empty: &str| {
        let shown = &builds[..builds.len().min(limit)];
        parts::list(shown, when_empty, |build| rows::build(build, scope))
    };
    let link = |status: &str, label: &str| {
        let filters = [
            ("repository", name.unwrap_or_default()),
            ("trigger", trigger.unwrap_or_default()),
            ("status", status),
        ];
        html! { a href=(links::with_query("/builds", &filters)) { (label) } }
    };
    let all_running = html! { @if running.len() > LATEST { (link("running", "All running")) } };
    let all_held = link(State::AwaitingApproval.as_str(), "All waiting");
    Ok(html! {
        div #builds .stack data-live {
            (parts::card("Running now", all_running, list(&running, LATEST, "Nothing is running.")))
            @if !held.is_empty() {
                (parts::card("Waiting for approval", all_held, list(&held, AWAITING_APPROVAL, "")))
            }
            (parts::card("Latest builds", link("", "All builds"), list(&finished, LATEST, "No build has finished yet.")))
        }
    })
}

/// One more than a card shows, to learn whether any are left out.
async fn newest(viewer: &Viewer, filter: &Filter<'_>, statuses: &[State]) -> Result<Vec<Build>> {
    let filter = Filter {
        statuses,
        ..filter.clone()
    };
    Ok(build_list::list(viewer.db(), &filter, LATEST as i64 + 1).await?)
}
