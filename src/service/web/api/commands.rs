//! The slash commands that people typed.

use axum::Json;
use serde::Serialize;
use utoipa::ToSchema;

use super::RepositoryFilter;
use super::paging::Paging;
use crate::service::store::history::commands::{self, Command};
use crate::service::web::request::{Params, Result, Viewer};

#[derive(Serialize, ToSchema)]
pub struct Commands {
    pub commands: Vec<Command>,
    /// The cursor of the next page. Null on the last page.
    pub next: Option<String>,
}

/// List the commands that people typed, newest first
#[utoipa::path(get, path = "/api/v1/commands", operation_id = "list_commands", params(RepositoryFilter, Paging),
    responses((status = 200, description = "A page of commands", body = Commands)))]
pub async fn list(
    viewer: Viewer,
    Params(filter): Params<RepositoryFilter>,
    Params(paging): Params<Paging>,
) -> Result<Json<Commands>> {
    let repositories = viewer.repository_ids(filter.repository.as_deref())?;
    let mut commands = commands::list(viewer.db(), &repositories, paging.page()?).await?;
    let next = paging.finish_page(&mut commands, |last| last.id);
    Ok(Json(Commands { commands, next }))
}
