//! The list of commands that people typed.

use axum::Json;
use maud::{Markup, html};

use crate::service::web::api::paging::Paging;
use crate::service::web::api::{RepositoryFilter, commands};
use crate::service::web::html::frame::{Frame, Section};
use crate::service::web::html::parts;
use crate::service::web::html::rows::{self, ListScope};
use crate::service::web::request::{Params, Result, Viewer};

pub async fn page(
    viewer: Viewer,
    filter: Params<RepositoryFilter>,
    paging: Params<Paging>,
) -> Result<Markup> {
    let repository = viewer.optional_repository(filter.0.repository.as_deref())?;
    let Json(found) = commands::list(viewer.clone(), filter, paging).await?;
    let scope = ListScope::new(&viewer, repository);
    Ok(Frame::new(&viewer, Section::Commands, "Commands").in_repository(repository).live().render(html! {
        div.heading { h1 { "Commands" } a href="/help" { "Available commands" } }
        div #commands .stack data-live {
            div.card {
                (parts::list(&found.commands, "Nobody has typed a command yet.", |command| rows::command(command, scope)))
            }
            (parts::pager(&viewer, &found.cursors))
        }
    }))
}
