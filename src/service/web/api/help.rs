//! The slash commands that are enabled in the repositories.

use axum::Json;
use serde::Serialize;
use utoipa::ToSchema;

use crate::service::web::request::{CommandHelp, Viewer};

#[derive(Serialize, ToSchema)]
pub struct EnabledCommand {
    #[serde(flatten)]
    pub help: CommandHelp,
    /// The repositories in which it is enabled.
    pub repositories: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Help {
    pub commands: Vec<EnabledCommand>,
}

/// List the slash commands that are enabled in the repositories
#[utoipa::path(get, path = "/api/v1/help", operation_id = "get_help",
    responses((status = 200, description = "The commands", body = Help)))]
pub async fn commands(viewer: Viewer) -> Json<Help> {
    Json(load(&viewer))
}

pub fn load(viewer: &Viewer) -> Help {
    let dashboard = viewer.dashboard();
    let mut commands: Vec<EnabledCommand> = Vec::new();
    for repository in viewer.repositories() {
        let Some(settings) = dashboard.served.settings(repository.id) else {
            continue;
        };
        for help in (dashboard.list_commands)(settings) {
            match commands.iter_mut().find(|command| command.help == help) {
                Some(command) => command.repositories.push(repository.name.clone()),
                None => commands.push(EnabledCommand {
                    help,
                    repositories: vec![repository.name.clone()],
                }),
            }
        }
    }
    Help { commands }
}
