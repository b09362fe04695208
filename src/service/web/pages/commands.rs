//! The list of commands that people typed.

use axum::Json;
use maud::{Markup, html};

use crate::service::web::access::Viewer;
use crate::service::web::api::paging::Paging;
use crate::service::web::api::{Scope, commands};
use crate::service::web::extract::Params;
use crate::service::web::html::frame::{Frame, Section};
use crate::service::web::html::parts;
use crate::service::web::html::rows::{self, Known};
use crate::service::web::problem::Result;

pub async fn page(viewer: Viewer, scope: Params<Scope>, paging: Params<Paging>) -> Result<Markup> {
    let repository = scope
        .0
        .repository
        .as_deref()
        .map(|name| viewer.repository(name))
        .transpose()?;
    let Json(found) = commands::list(viewer.clone(), scope, paging).await?;
    let known = Known::in_list(&viewer, repository.is_some());
    Ok(Frame::new(&viewer, Section::Commands, "Commands").within(repository).live().around(html! {
        div.heading { h1 { "Commands" } a href="/help" { "What you can type" } }
        div #commands .stack data-live {
            div.card { (parts::list(&found.commands, "Nobody has typed a command yet.", |command| rows::command(command, known))) }
            (parts::pager(&viewer, found.next.as_deref()))
        }
    }))
}
