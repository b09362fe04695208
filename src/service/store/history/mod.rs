//! The dashboard's queries.
//!
//! Each query is given the repositories that the visitor may see. Each reads a bounded range of an
//! index or of the daily totals, so it does not get slower as the history grows.
//!
//! Two patterns recur:
//!
//! - A list across repositories reads the newest rows of each repository in a `lateral` subquery,
//!   and merges them. Its conditions are written so that only the index on `(repository_id, id)` fits.
//! - `order by id + 0` keeps Postgres from scanning the primary key in order, where the index on the
//!   pull request finds the few rows sooner.

pub mod branches;
pub mod build_list;
pub mod build_search;
pub mod builds;
pub mod checks;
pub mod commands;
pub mod failed_builds;
pub mod flakes;
pub mod health;
mod job_error;
pub mod operations;
pub mod previous_page;
pub mod pull_requests;
pub mod repositories;
pub mod shadow;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, PgConnection, PgPool};

const POOL_SIZE: u32 = 4;

/// Creates the dashboard's own connection pool, so that visitors cannot delay a webhook.
pub fn pool(options: &PgConnectOptions) -> PgPool {
    PgPoolOptions::new()
        .max_connections(POOL_SIZE)
        .acquire_timeout(super::ACQUIRE_TIMEOUT)
        .after_connect(|connection, _| Box::pin(configure(connection)))
        .connect_lazy_with(options.clone().disable_statement_logging())
}

async fn configure(connection: &mut PgConnection) -> sqlx::Result<()> {
    // The best index depends on a filter's value, so each execution is planned afresh.
    sqlx::query!(
        "select set_config('statement_timeout', '3s', false) as timeout,
                set_config('jit', 'off', false) as jit,
                set_config('plan_cache_mode', 'force_custom_plan', false) as plan_cache,
                set_config('max_parallel_workers_per_gather', '0', false) as parallel_workers",
    )
    .fetch_one(connection)
    .await?;
    Ok(())
}

/// One page of a list: the newest `limit` rows whose id or number is below `before`.
#[derive(Clone, Copy)]
pub struct Page {
    pub before: i64,
    pub limit: i64,
}

impl Page {
    pub const fn first(limit: i64) -> Self {
        Self {
            before: i64::MAX,
            limit,
        }
    }

    fn is_first(self) -> bool {
        self.before == i64::MAX
    }
}
