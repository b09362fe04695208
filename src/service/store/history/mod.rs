//! What the dashboard reads. Each query names the repositories that it may look at, and reads a
//! bounded stretch of an index or of the daily sums, so its time does not grow with the history.

/// The rows of `$table` in the repositories `$1`: the newest `$3` whose id is below `$2`. Each
/// repository's stretch of the index is read by itself, and these are merged.
macro_rules! newest {
    ($table:literal) => {
        concat!(
            "(select found.* from unnest($1) repository, lateral (select * from ",
            $table,
            " where (repository_id, id) < (repository, $2) and repository_id >= repository
              order by repository_id desc, id desc limit $3) found order by id desc limit $3)"
        )
    };
}

pub mod builds;
pub mod checks;
pub mod commands;
pub mod flakes;
pub mod health;
pub mod operations;
pub mod pull_requests;
pub mod repositories;
pub mod shadow;

use anyhow::Result;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions, PgRow};
use sqlx::{ConnectOptions, FromRow, PgPool};

use crate::service::model::ids::RepositoryId;

const POOL_SIZE: u32 = 4;

/// The dashboard's own connections, so that no crowd of readers can delay a webhook.
pub fn pool(options: &PgConnectOptions) -> PgPool {
    PgPoolOptions::new()
        .max_connections(POOL_SIZE)
        .acquire_timeout(super::ACQUIRE_TIMEOUT)
        .after_connect(|connection, _| {
            Box::pin(async move {
                // The best index depends on a filter's value, so no plan is kept for all values.
                sqlx::query(
                    "select set_config('statement_timeout', '3s', false), set_config('jit', 'off', false),
                            set_config('plan_cache_mode', 'force_custom_plan', false),
                            set_config('max_parallel_workers_per_gather', '0', false)",
                )
                .execute(connection)
                .await?;
                Ok(())
            })
        })
        .connect_lazy_with(options.clone().disable_statement_logging())
}

/// The newest `limit` rows whose key is below `before`.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub before: i64,
    pub limit: i64,
}

impl Stretch {
    pub const fn newest(limit: i64) -> Self {
        Self {
            before: i64::MAX,
            limit,
        }
    }

    /// Runs a query that selects from `newest!`.
    async fn fetch<Row>(
        self,
        db: &PgPool,
        query: &'static str,
        repositories: &[RepositoryId],
    ) -> Result<Vec<Row>>
    where
        Row: for<'row> FromRow<'row, PgRow> + Send + Unpin,
    {
        Ok(sqlx::query_as(query)
            .bind(repositories)
            .bind(self.before)
            .bind(self.limit)
            .fetch_all(db)
            .await?)
    }
}
