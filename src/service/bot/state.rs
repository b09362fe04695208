//! The clients and caches that all jobs share.

use std::sync::Arc;

use anyhow::Result;
use chrono::{DateTime, Utc};
use sqlx::PgPool;

use super::base_branch::BaseCache;
use super::shadow::Shadow;
use crate::checker::check::Checker;
use crate::checker::recipe::Deriver;
use crate::service::build_comment::Templates;
use crate::service::config::Config;
use crate::service::github::GitHub;
use crate::service::providers::Providers;
use crate::service::served::Served;

pub struct Bot {
    pub config: Arc<Config>,
    pub served: Arc<Served>,
    pub db: PgPool,
    pub github: GitHub,
    pub providers: Providers,
    pub shadow: Shadow,
    pub checker: Arc<Checker>,
    pub deriver: Arc<Deriver>,
    pub templates: Templates,
    pub bases: BaseCache,
    pub started_at: DateTime<Utc>,
}

impl Bot {
    pub fn new(
        config: Arc<Config>,
        served: Arc<Served>,
        db: PgPool,
        github: GitHub,
    ) -> Result<Self> {
        Ok(Self {
            providers: Providers::new(&config.cloud_build, Some(github.clone()))?,
            shadow: Shadow::new(db.clone(), &served),
            checker: Arc::new(
                Checker::new(Some(config.render_cache()))
                    .with_go_modules(config.module_source()?)
                    .with_time_limit(config.limits.check_time()),
            ),
            deriver: Arc::default(),
            templates: Templates::new(&config)?,
            bases: BaseCache::default(),
            started_at: Utc::now(),
            config,
            served,
            db,
            github,
        })
    }
}
