//! Looks at a database without changing it.

use anyhow::{Context, Result};
use sqlx::ConnectOptions;
use sqlx::postgres::PgConnectOptions;

#[derive(sqlx::FromRow)]
pub struct Probe {
    pub major_version: i32,
    /// Migrations make tables, and a schema for the queue.
    pub may_migrate: bool,
    pub is_read_only: bool,
}

pub async fn run(options: &PgConnectOptions) -> Result<Probe> {
    let connect = tokio::time::timeout(super::ACQUIRE_TIMEOUT, options.connect());
    let mut connection = connect.await.ok().context("it does not answer")??;
    Ok(sqlx::query_as(
        "select current_setting('server_version_num')::integer / 10000 as major_version,
                has_database_privilege(current_database(), 'create')
                    and coalesce(has_schema_privilege(current_schema(), 'create'), false) as may_migrate,
                current_setting('transaction_read_only')::boolean as is_read_only",
    )
    .fetch_one(&mut connection)
    .await?)
}
