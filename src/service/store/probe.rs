//! Inspects a database for `bowsprit doctor`, without changing it.

use anyhow::{Result, bail};
use sqlx::ConnectOptions;
use sqlx::postgres::PgConnectOptions;

pub struct Probe {
    pub major_version: i32,
    /// Whether the user may create our tables and the job queue's schema.
    pub may_migrate: bool,
    pub is_read_only: bool,
}

pub async fn run(options: &PgConnectOptions) -> Result<Probe> {
    let Ok(connection) = tokio::time::timeout(super::ACQUIRE_TIMEOUT, options.connect()).await
    else {
        bail!("it does not answer");
    };
    let query = sqlx::query_as!(
        Probe,
        r#"select current_setting('server_version_num')::integer / 10000 as "major_version!",
                  has_database_privilege(current_database(), 'create')
                      and coalesce(has_schema_privilege(current_schema(), 'create'), false) as "may_migrate!",
                  current_setting('transaction_read_only')::boolean as "is_read_only!""#,
    );
    Ok(query.fetch_one(&mut connection?).await?)
}
