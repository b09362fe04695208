//! The list of builds, with its filters.

use maud::{Markup, html};

use crate::service::store::history::health;
use crate::service::web::api::Period;
use crate::service::web::api::builds::{self, BuildQuery, STATUS_GROUPS};
use crate::service::web::api::paging::Paging;
use crate::service::web::html::frame::{Frame, Section};
use crate::service::web::html::rows::{self, ListScope};
use crate::service::web::html::{links, parts};
use crate::service::web::request::{Params, Result, Viewer};

pub async fn page(
    viewer: Viewer,
    Params(query): Params<BuildQuery>,
    Params(paging): Params<Paging>,
) -> Result<Markup> {
    let found = builds::load(&viewer, &query, &paging).await?;
    let repository = match &query.repository {
        Some(name) => Some(viewer.repository(name)?),
        None => None,
    };
    let name = repository.map(|repository| repository.name.as_str());
    let triggers = health::triggers(
        viewer.db(),
        &viewer.repository_ids(name)?,
        Period::default().first_day()?,
    )
    .await?;
    let scope = ListScope::new(&viewer, repository);
    let when_empty = text_when_empty(&query);
    Ok(Frame::new(&viewer, Section::Builds, "Builds").in_repository(repository).live().render(html! {
        div.heading { h1 { "Builds" } }
        details.card.narrowing open[has_filters(&query)] {
            summary { "Filters" }
            (filter_form(&viewer, &query, name, &triggers))
        }
        div #builds .stack data-live {
            div.card { (parts::list(&found.builds, when_empty, |build| rows::build(build, scope))) }
            (parts::pager(&viewer, &found.cursors))
        }
    }))
}

fn text_when_empty(query: &BuildQuery) -> &'static str {
    if query.q.is_some() {
        "No build matches. Search by a whole Git tag, image or image tag, or by six or more characters of a commit or a build id."
    } else if has_filters(query) {
        "No build matches these filters."
    } else {
        "No build has been reported yet."
    }
}

/// Choosing a repository does not count as a filter.
fn has_filters(query: &BuildQuery) -> bool {
    query.q.is_some()
        || query.pull_request.is_some()
        || query.branch.is_some()
        || query.author.is_some()
        || query.status.is_some()
        || query.trigger.is_some()
        || query.since.is_some()
        || query.until.is_some()
}

fn filter_form(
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
    let statuses: Vec<_> = STATUS_GROUPS.iter().map(|group| group.name).collect();
    html! {
        form.filters action="/builds" {
            label.wide { "Commit, build id, Git tag or image" input type="search" name="q" value=[&query.q]; }
            label.wide { "Repository" (select("repository", repository, &repositories)) }
            label { "Status" (select("status", query.status.as_deref(), &statuses)) }
            label { "Trigger" input name="trigger" list="triggers" value=[&query.trigger]; }
            label { "Pull request" input type="number" name="pull_request" min="1" value=[query.pull_request]; }
            label { "Author" input name="author" autocapitalize="off" value=[&query.author]; }
            label { "Branch" input name="branch" autocapitalize="off" value=[&query.branch]; }
            label { "From" input type="date" name="since" value=[query.since]; }
            label { "To" input type="date" name="until" value=[query.until]; }
            div.actions {
                button.primary { "Filter" }
                @if has_filters(query) {
                    a href=(links::with_query("/builds", &[("repository", repository.unwrap_or_default())])) {
                        "Clear"
                    }
                }
            }
            datalist #triggers { @for trigger in triggers { option value=(trigger) {} } }
        }
    }
}

fn select(name: &str, chosen: Option<&str>, options: &[&str]) -> Markup {
    let mut options = options.to_vec();
    // The URL can hold a value that is not among the options. It must survive the form.
    if let Some(chosen) = chosen
        && !options.contains(&chosen)
    {
        options.push(chosen);
    }
    html! {
        select name=(name) {
            option value="" { "Any" }
            @for option in options {
                option value=(option) selected[chosen == Some(option)] { (option) }
            }
        }
    }
}
