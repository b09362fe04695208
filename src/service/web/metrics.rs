//! `/metrics`, for Prometheus.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use tokio::sync::Mutex;

use super::App;
use crate::service::metrics::METRICS;
use crate::service::store::jobs::{self, Pool};

/// Anyone can scrape, so this limits how often that makes us query the job queue.
const MIN_COUNT_INTERVAL: Duration = Duration::from_secs(1);

pub async fn scrape(State(app): State<Arc<App>>) -> impl IntoResponse {
    static LAST_COUNT: Mutex<Option<Instant>> = Mutex::const_new(None);
    let mut last_count = LAST_COUNT.lock().await;
    if last_count.is_none_or(|at| at.elapsed() > MIN_COUNT_INTERVAL) {
        let database_is_up = count_jobs(&app).await.is_ok();
        METRICS.database_up.set(database_is_up.into());
        *last_count = Some(Instant::now());
    }
    (
        [(
            header::CONTENT_TYPE,
            "application/openmetrics-text; version=1.0.0; charset=utf-8",
        )],
        METRICS.text(),
    )
}

async fn count_jobs(app: &App) -> anyhow::Result<()> {
    for pool in [Pool::Comments, Pool::Check] {
        let backlog = jobs::backlog(&app.db, pool).await?;
        METRICS.set_backlog(
            pool.task(),
            backlog.due,
            backlog.wait_seconds,
            backlog.failing,
        );
    }
    Ok(())
}
