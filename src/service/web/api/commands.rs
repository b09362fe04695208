//! The slash commands that people typed.

use axum::Json;
use serde::Serialize;
use utoipa::ToSchema;

use super::RepositoryFilter;
use super::paging::{Cursors, Paging};
use crate::service::store::history::commands::{self, Command};
use crate::service::store::history::previous_page::{self, Table};
use crate::service::web::request::{Params, Result, Viewer};

#[derive(Serialize, ToSchema)]
pub struct Commands {
    pub commands: Vec<Command>,
    #[serde(flatten)]
    pub cursors: Cursors,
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
    let (db, page) = (viewer.db(), paging.page()?);
    let mut commands = commands::list(db, &repositories, page).await?;
    let previous = previous_page::in_table(db, Table::Commands, &repositories, page).await?;
    let cursors = paging.finish_page(&mut commands, previous, |last| last.id.0);
    Ok(Json(Commands { commands, cursors }))
}
