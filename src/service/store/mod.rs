//! All SQL: one file for each table, over plain types.

pub mod approvals;
pub mod builds;
pub mod checks;
pub mod commands;
pub mod comments;
pub mod deliveries;
pub mod failures;
pub mod history;
pub mod jobs;
pub mod private_postgres;
pub mod probe;
pub mod pull_requests;
pub mod repositories;
pub mod reviews;
pub mod sessions;
pub mod shadow;
pub mod starts;
pub mod sweeps;
pub mod votes;

use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, PgPool};

/// Intake and workers each have a pool of this size, so that busy workers cannot delay an answer.
const POOL_SIZE: u32 = 10;
/// Well inside the ten seconds that GitHub and Pub/Sub wait for an answer.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(4);
/// An arbitrary advisory lock, held by whichever replica is migrating.
const MIGRATION_LOCK: i64 = 0x626f_7773;

pub fn pool(options: &PgConnectOptions) -> PgPool {
    PgPoolOptions::new()
        .max_connections(POOL_SIZE)
        .acquire_timeout(ACQUIRE_TIMEOUT)
        .connect_lazy_with(options.clone().disable_statement_logging())
}

/// Brings the schema up to date. Any number of replicas may call this at once.
pub async fn migrate(options: &PgConnectOptions) -> Result<()> {
    let cure = || {
        format!(
            "cannot connect to Postgres at {}; check DATABASE_URL",
            options.get_host()
        )
    };
    let mut connection = tokio::time::timeout(ACQUIRE_TIMEOUT * 4, options.connect())
        .await
        .with_context(cure)?
        .with_context(cure)?;
    sqlx::query("select pg_advisory_lock($1)")
        .bind(MIGRATION_LOCK)
        .execute(&mut connection)
        .await?;

    let mut migrator = sqlx::migrate!();
    // During a rolling upgrade, an older replica may start after a newer one has migrated.
    migrator.set_ignore_missing(true);
    migrator
        .run(&mut connection)
        .await
        .context("cannot migrate the database")?;
    jobs::migrate(pool(options)).await?;
    Ok(connection.close().await?)
}

/// What a `jsonb` column can be read as.
pub trait Stored: DeserializeOwned + Send + Unpin + 'static {}
impl<T: DeserializeOwned + Send + Unpin + 'static> Stored for T {}

/// Postgres cannot hold NUL, which anyone can put in a title or a log.
fn text(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

/// `value` as JSON that a `jsonb` column accepts.
fn json(value: &impl Serialize) -> Result<Value> {
    fn clean(value: Value) -> Value {
        match value {
            Value::String(string) => Value::String(text(&string)),
            Value::Array(items) => items.into_iter().map(clean).collect(),
            Value::Object(fields) => fields
                .into_iter()
                .map(|(key, value)| (text(&key), clean(value)))
                .collect(),
            other => other,
        }
    }
    Ok(clean(serde_json::to_value(value)?))
}

pub async fn is_reachable(db: &PgPool) -> bool {
    let answer =
        tokio::time::timeout(Duration::from_secs(2), sqlx::query("select").execute(db)).await;
    matches!(answer, Ok(Ok(_)))
}
