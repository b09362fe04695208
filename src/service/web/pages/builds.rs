//! The list of builds, with its filters.

use maud::{Markup, html};

use crate::service::store::history::health;
use crate::service::web::access::Viewer;
use crate::service::web::api::Period;
use crate::service::web::api::builds::{self, BuildQuery, STATUS_GROUPS};
use crate::service::web::api::paging::Paging;
use crate::service::web::extract::Params;
use crate::service::web::html::frame::{Frame, Section};
use crate::service::web::html::rows::{self, Known};
use crate::service::web::html::{links, parts};
use crate::service::web::problem::Result;

pub async fn page(
    viewer: Viewer,
    Params(query): Params<BuildQuery>,
    Params(paging): Params<Paging>,
) -> Result<Markup> {
    let found = builds::load(&viewer, &query, &paging).await?;
    let repository = query
        .repository
        .as_deref()
        .map(|name| viewer.repository(name))
        .transpose()?;
    let name = repository.map(|repository| repository.name.as_str());
    let triggers = health::triggers(
        viewer.db(),
        &viewer.scope(name)?,
        Period::default().first_day()?,
    )
    .await?;
    let known = Known::in_list(&viewer, repository.is_some());
    let when_empty = match &query.q {
        Some(_) => {
            "No build matches. Search by a whole image tag, or by six or more characters of a commit or a build id."
        }
        None if is_narrowed(&query) => "No build matches these filters.",
        None => "No build has been reported yet.",
    };
    Ok(Frame::new(&viewer, Section::Builds, "Builds").within(repository).live().around(html! {
        div.heading { h1 { "Builds" } }
        details.card.narrowing open[is_narrowed(&query)] {
            summary { "Filters" }
            (filters(&viewer, &query, name, &triggers))
        }
        div #builds .stack data-live {
            div.card { (parts::list(&found.builds, when_empty, |build| rows::build(build, known))) }
            (parts::pager(&viewer, found.next.as_deref()))
        }
    }))
}

fn is_narrowed(query: &BuildQuery) -> bool {
    [
        &query.q,
        &query.branch,
        &query.author,
        &query.status,
        &query.trigger,
    ]
    .iter()
    .any(|field| field.is_some())
        || query.pull_request.is_some()
        || query.since.or(query.until).is_some()
}

fn filters(
    viewer: &Viewer,
    query: &BuildQuery,
    repository: Option<&str>,
    triggers: &[String],
) -> Markup {
    let repositories: Vec<_> = viewer
        .repositories()
        .iter()
        .map(|repository| repository.name.as_str())
        .collect();
    html! {
        form.filters action="/builds" {
            label.wide { "Commit, build id or image tag" input type="search" name="q" value=[&query.q]; }
            label.wide { "Repository" (select("repository", repository, &repositories)) }
            label { "Status" (select("status", query.status.as_deref(), &STATUS_GROUPS.map(|(group, _)| group))) }
            label { "Trigger" input name="trigger" list="triggers" value=[&query.trigger]; }
            label { "Pull request" input type="number" name="pull_request" min="1" value=[query.pull_request]; }
            label { "Author" input name="author" autocapitalize="off" value=[&query.author]; }
            label { "Branch" input name="branch" autocapitalize="off" value=[&query.branch]; }
            label { "From" input type="date" name="since" value=[query.since]; }
            label { "To" input type="date" name="until" value=[query.until]; }
            div.actions {
                button.primary { "Filter" }
                @if is_narrowed(query) {
                    a href=(links::with_query("/builds", &[("repository", repository.unwrap_or_default())])) { "Clear" }
                }
            }
            datalist #triggers { @for trigger in triggers { option value=(trigger) {} } }
        }
    }
}

/// A value from the address that is none of `options` is offered too.
fn select(name: &str, chosen: Option<&str>, options: &[&str]) -> Markup {
    html! {
        select name=(name) {
            option value="" { "Any" }
            @for option in options.iter().copied().chain(chosen.filter(|chosen| !options.contains(chosen))) {
                option value=(option) selected[chosen == Some(option)] { (option) }
            }
        }
    }
}
