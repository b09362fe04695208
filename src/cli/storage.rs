//! The disk and the database, as `serve` and `import` need them.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;

use anyhow::{Context, Result, ensure};
use sqlx::postgres::PgConnectOptions;

use crate::service::config::Config;
use crate::service::store::{self, private_postgres::PrivatePostgres};

/// Creates the data directory, and migrates the database. If a private Postgres was started, it
/// runs until the returned value is dropped.
pub async fn open(config: &Config) -> Result<(PgConnectOptions, Option<PrivatePostgres>)> {
    create_directories(config).with_context(|| {
        format!(
            "cannot write to {}; set `data_dir`",
            config.data_dir.display()
        )
    })?;
    let (options, private) = database(config).await?;
    store::migrate(&options).await?;
    Ok((options, private))
}

fn create_directories(config: &Config) -> io::Result<()> {
    fs::create_dir_all(&config.data_dir)?;
    // Only this user may read the caches, since they hold the files of private repositories.
    for cache in [config.git_cache(), config.render_cache()] {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(cache)?;
    }
    Ok(())
}

async fn database(config: &Config) -> Result<(PgConnectOptions, Option<PrivatePostgres>)> {
    if let Some(url) = config.database_url.as_ref().filter(|url| !url.is_empty()) {
        let options = url
            .expose()
            .parse()
            .context("DATABASE_URL must look like postgres://USER:PASSWORD@HOST/NAME")?;
        return Ok((options, None));
    }
    ensure!(
        config.private_database,
        "DATABASE_URL is not set, and `private_database` is off; set DATABASE_URL"
    );
    let postgres = PrivatePostgres::start(&config.data_dir.canonicalize()?).await?;
    tracing::info!(data_dir = %config.data_dir.display(), "DATABASE_URL is not set, so a private Postgres is running");
    Ok((postgres.options(), Some(postgres)))
}
