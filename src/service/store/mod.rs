//! All SQL, with one file for each table.
//!
//! `sqlx::query!` and its variants check each query at compile time. After you change a query, run
//! `make queries`. The macros have some syntax of their own:
//!
//! - `as "name!"` says that a column is never null, where Postgres cannot tell.
//! - `as "name: _"` reads a column as the type of the struct's field, such as an enum.
//! - `argument as _` passes a value of our own type, such as an enum or an optional id.

pub mod announcements;
pub mod approvals;
pub mod branches;
pub mod builds;
pub mod check_runs;
pub mod checks;
pub mod commands;
pub mod comments;
pub mod crashes;
pub mod deliveries;
pub mod failures;
pub mod history;
pub mod installs;
pub mod jobs;
pub mod merge_groups;
pub mod open_heads;
pub mod overflow;
pub mod private_postgres;
pub mod probe;
pub mod pull_requests;
pub mod repositories;
pub mod reviews;
pub mod runs;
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

/// Intake and workers each have a pool of this size, so that busy workers cannot delay a webhook.
const POOL_SIZE: u32 = 10;
/// GitHub and Pub/Sub wait ten seconds for a response, so this must be well below that.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(4);
/// The key of the advisory lock that a replica holds while it migrates. The value is arbitrary.
const MIGRATION_LOCK: i64 = 0x626f_7773;

pub fn pool(options: &PgConnectOptions) -> PgPool {
    PgPoolOptions::new()
        .max_connections(POOL_SIZE)
        .acquire_timeout(ACQUIRE_TIMEOUT)
        .connect_lazy_with(options.clone().disable_statement_logging())
}

/// Brings the schema up to date. Any number of replicas may call this at once.
pub async fn migrate(options: &PgConnectOptions) -> Result<()> {
    let connection_error = || {
        format!(
            "cannot connect to Postgres at {}; check DATABASE_URL",
            options.get_host()
        )
    };
    let mut connection = tokio::time::timeout(ACQUIRE_TIMEOUT * 4, options.connect())
        .await
        .with_context(connection_error)?
        .with_context(connection_error)?;
    sqlx::query!("select pg_advisory_lock($1)", MIGRATION_LOCK)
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

/// A type that a `jsonb` column can be read as.
pub trait Stored: DeserializeOwned + Send + Unpin + 'static {}
impl<T: DeserializeOwned + Send + Unpin + 'static> Stored for T {}

/// Replaces NUL characters, which Postgres cannot store and which anyone can put in a title or a log.
fn without_nul(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

/// Serializes `value` for a `jsonb` column, replacing NUL characters.
fn to_jsonb(value: &impl Serialize) -> Result<Value> {
    fn clean(value: Value) -> Value {
        match value {
            Value::String(string) => Value::String(without_nul(&string)),
            Value::Array(items) => items.into_iter().map(clean).collect(),
            Value::Object(fields) => fields
                .into_iter()
                .map(|(key, value)| (without_nul(&key), clean(value)))
                .collect(),
            other => other,
        }
    }
    Ok(clean(serde_json::to_value(value)?))
}

pub async fn is_reachable(db: &PgPool) -> bool {
    let ping = sqlx::query!("select").execute(db);
    match tokio::time::timeout(Duration::from_secs(2), ping).await {
        Ok(result) => result.is_ok(),
        Err(_timeout) => false,
    }
}
