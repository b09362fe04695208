//! The commands that the repositories take.

use axum::Json;
use serde::Serialize;
use utoipa::ToSchema;

use crate::service::web::access::Viewer;

#[derive(PartialEq, Eq, Serialize, ToSchema)]
pub struct CommandHelp {
    /// As it is typed, with the slash.
    pub usage: String,
    /// Markdown.
    pub summary: String,
    /// Who may use it.
    pub who: String,
}

#[derive(Serialize, ToSchema)]
pub struct Offered {
    #[serde(flatten)]
    pub help: CommandHelp,
    /// The repositories that take it.
    pub repositories: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Help {
    pub commands: Vec<Offered>,
}

/// List the slash commands that the repositories take
#[utoipa::path(get, path = "/api/v1/help", operation_id = "get_help",
    responses((status = 200, description = "The commands", body = Help)))]
pub async fn commands(viewer: Viewer) -> Json<Help> {
    Json(load(&viewer))
}

pub fn load(viewer: &Viewer) -> Help {
    let dashboard = viewer.dashboard();
    let mut commands: Vec<Offered> = Vec::new();
    for repository in viewer.repositories() {
        for help in dashboard
            .served
            .settings(repository.id)
            .into_iter()
            .flat_map(dashboard.commands)
        {
            match commands.iter_mut().find(|offered| offered.help == help) {
                Some(offered) => offered.repositories.push(repository.name.clone()),
                None => commands.push(Offered {
                    help,
                    repositories: vec![repository.name.clone()],
                }),
            }
        }
    }
    Help { commands }
}
