//! The list of RBAC checks, and one of them.

use axum::Json;
use maud::{Markup, html};

use crate::service::model::ids::CheckId;
use crate::service::web::api::paging::Paging;
use crate::service::web::api::{RepositoryFilter, checks};
use crate::service::web::html::format::{ago, short_commit};
use crate::service::web::html::frame::{Frame, Section};
use crate::service::web::html::rows::{self, ListScope};
use crate::service::web::html::status::Status;
use crate::service::web::html::{links, parts, report};
use crate::service::web::request::{Params, PathId, Result, Viewer};

pub async fn list(
    viewer: Viewer,
    filter: Params<RepositoryFilter>,
    paging: Params<Paging>,
) -> Result<Markup> {
    let repository = viewer.optional_repository(filter.0.repository.as_deref())?;
    let Json(found) = checks::list(viewer.clone(), filter, paging).await?;
    let scope = ListScope::new(&viewer, repository);
    Ok(Frame::new(&viewer, Section::Checks, "RBAC checks").in_repository(repository).live().render(html! {
        div.heading { h1 { "RBAC checks" } }
        div #checks .stack data-live {
            div.card {
                (parts::list(&found.checks, "No pull request has been checked yet.", |check| rows::check(check, scope)))
            }
            (parts::pager(&viewer, &found.cursors))
        }
    }))
}

pub async fn one(viewer: Viewer, PathId(id): PathId<CheckId>) -> Result<Markup> {
    let detail = checks::load(&viewer, id).await?;
    let check = &detail.check;
    let title = format!("RBAC check of {}", short_commit(&check.commit));
    let findings = parts::plain_card("Findings", report::findings(&viewer, &detail));
    Ok(Frame::new(&viewer, Section::Checks, &title).in_repository(viewer.repository(&check.repository)?).render(html! {
        div.heading.titled {
            h1 { "RBAC check: " (rows::check_summary(check)) }
            p.meta {
                (Status::of_check(check.verdict).pill())
                span {
                    @if let Some(number) = check.pull_request {
                        a href=(links::pull_request(&check.repository, number)) { "#" (number) } " into "
                    }
                    (check.base_branch)
                }
                span {
                    a href=(links::commit(&viewer, &check.repository, &check.commit)) {
                        code { (short_commit(&check.commit)) }
                    }
                }
                @for chart in &detail.report.charts { span { (chart) } }
                (ago(check.created_at))
            }
        }
        @if check.pull_request.is_some() {
            div.columns { (findings) (parts::plain_card("Permission changes", report::changes(&detail))) }
        } @else { (findings) }
    }))
}
