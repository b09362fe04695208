//! The list of RBAC checks, and one of them.

use axum::Json;
use maud::{Markup, html};

use crate::service::model::ids::CheckId;
use crate::service::web::access::Viewer;
use crate::service::web::api::paging::Paging;
use crate::service::web::api::{Scope, checks};
use crate::service::web::extract::{Id, Params};
use crate::service::web::html::format::{ago, short};
use crate::service::web::html::frame::{Frame, Section};
use crate::service::web::html::rows::{self, Known};
use crate::service::web::html::status::Status;
use crate::service::web::html::{links, parts, report};
use crate::service::web::problem::Result;

pub async fn list(viewer: Viewer, scope: Params<Scope>, paging: Params<Paging>) -> Result<Markup> {
    let repository = scope
        .0
        .repository
        .as_deref()
        .map(|name| viewer.repository(name))
        .transpose()?;
    let Json(found) = checks::list(viewer.clone(), scope, paging).await?;
    let known = Known::in_list(&viewer, repository.is_some());
    Ok(Frame::new(&viewer, Section::Checks, "RBAC checks").within(repository).live().around(html! {
        div.heading { h1 { "RBAC checks" } }
        div #checks .stack data-live {
            div.card { (parts::list(&found.checks, "No pull request has been checked yet.", |check| rows::check(check, known))) }
            (parts::pager(&viewer, found.next.as_deref()))
        }
    }))
}

pub async fn one(viewer: Viewer, Id(id): Id<CheckId>) -> Result<Markup> {
    let detail = checks::load(&viewer, id).await?;
    let check = &detail.check;
    let title = format!("RBAC check of {}", short(&check.commit));
    let findings = parts::plain_card("Findings", report::findings(&viewer, &detail));
    Ok(Frame::new(&viewer, Section::Checks, &title).within(viewer.repository(&check.repository)?).around(html! {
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
                span { a href=(links::commit(&viewer, &check.repository, &check.commit)) { code { (short(&check.commit)) } } }
                @for chart in &detail.report.charts { span { (chart) } }
                (ago(check.created_at))
            }
        }
        @if check.pull_request.is_some() {
            div.columns { (findings) (parts::plain_card("Permission changes", report::changes(&detail))) }
        } @else { (findings) }
    }))
}
