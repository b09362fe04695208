//! The slash commands that people typed.

use axum::Json;
use serde::Serialize;
use utoipa::ToSchema;

use super::Scope;
use super::paging::Paging;
use crate::service::store::history::commands::{self, Command};
use crate::service::web::access::Viewer;
use crate::service::web::extract::Params;
use crate::service::web::problem::Result;

#[derive(Serialize, ToSchema)]
pub struct Commands {
    pub commands: Vec<Command>,
    /// The cursor of the next page. Null on the last.
    pub next: Option<String>,
}

/// List the commands that people typed, newest first
#[utoipa::path(get, path = "/api/v1/commands", operation_id = "list_commands", params(Scope, Paging),
    responses((status = 200, description = "A page of commands", body = Commands)))]
pub async fn list(
    viewer: Viewer,
    Params(scope): Params<Scope>,
    Params(paging): Params<Paging>,
) -> Result<Json<Commands>> {
    let repositories = viewer.scope(scope.repository.as_deref())?;
    let mut commands = commands::list(viewer.db(), &repositories, paging.page()?).await?;
    let next = paging.cut(&mut commands, |last| last.id);
    Ok(Json(Commands { commands, next }))
}
