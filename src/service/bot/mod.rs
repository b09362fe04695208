//! What to do about an event: one file for each job and each slash command.

pub mod build_comment;
pub mod builds;
pub mod commands;
mod comments;
mod context;
mod housekeeping;
mod jobs;
pub mod shadow;
mod sweep;
pub mod workers;

use std::sync::Arc;

use anyhow::Result;
use build_comment::Templates;
use context::Context;
use sqlx::PgPool;

use crate::checker::check::Checker;
use crate::service::config::Config;
use crate::service::github::GitHub;
use crate::service::providers::cloud_build::CloudBuild;
use crate::service::served::Served;

/// What all jobs share.
pub struct Bot {
    config: Arc<Config>,
    served: Arc<Served>,
    db: PgPool,
    github: GitHub,
    cloud_build: CloudBuild,
    checker: Arc<Checker>,
    templates: Templates,
    bases: jobs::review::Bases,
}

impl Bot {
    pub fn new(
        config: Arc<Config>,
        served: Arc<Served>,
        db: PgPool,
        github: GitHub,
    ) -> Result<Self> {
        let cloud_build = CloudBuild::new(&config.cloud_build)?;
        let shadow = Arc::new(shadow::Shadow {
            served: served.clone(),
            db: db.clone(),
        });
        github.gate().appoint(shadow.clone());
        cloud_build.gate().appoint(shadow);
        Ok(Self {
            cloud_build,
            checker: Arc::new(Checker::new(Some(config.render_cache()))),
            templates: Templates::new(&config)?,
            bases: Default::default(),
            config,
            served,
            db,
            github,
        })
    }
}
