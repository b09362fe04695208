//! The state that all of the dashboard's handlers share.

use std::sync::Arc;

use serde::Serialize;
use sqlx::PgPool;
use sqlx::postgres::PgConnectOptions;
use tokio_util::sync::CancellationToken;
use utoipa::ToSchema;

use super::permission_cache::PermissionCache;
use crate::service::config::{self, Config};
use crate::service::github::GitHub;
use crate::service::model::ids::RepositoryId;
use crate::service::served::Served;
use crate::service::store;

#[derive(PartialEq, Eq, Serialize, ToSchema)]
pub struct CommandHelp {
    /// How to type the command, with the slash.
    pub usage: String,
    /// What it does, as Markdown.
    pub summary: String,
    /// Who may use it.
    pub who: String,
}

/// Lists the slash commands that are enabled in a repository with these settings.
pub type ListCommands = fn(&config::Repository) -> Vec<CommandHelp>;

pub struct Dashboard {
    pub config: Arc<Config>,
    pub served: Arc<Served>,
    pub db: PgPool,
    pub github: GitHub,
    pub list_commands: ListCommands,
    /// Cancelled when the service shuts down, which ends the live streams.
    pub stop: CancellationToken,
    pub(super) permissions: PermissionCache,
}

impl Dashboard {
    pub fn new(
        config: Arc<Config>,
        served: Arc<Served>,
        database: &PgConnectOptions,
        github: GitHub,
        list_commands: ListCommands,
        stop: CancellationToken,
    ) -> Self {
        Self {
            config,
            served,
            db: store::history::pool(database),
            github,
            list_commands,
            stop,
            permissions: PermissionCache::default(),
        }
    }

    /// Every configured repository, including those that a visitor may not see.
    pub fn all_repository_ids(&self) -> Vec<RepositoryId> {
        self.served.all().map(|(id, _)| id).collect()
    }
}
