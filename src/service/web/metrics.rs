//! `/metrics`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use tokio::sync::Mutex;

use super::App;
use crate::service::metrics::METRICS;
use crate::service::store::jobs::{self, Pool};

/// However often anyone scrapes, the queue is counted no more often than this.
const FRESH_FOR: Duration = Duration::from_secs(1);

pub async fn scrape(State(app): State<Arc<App>>) -> impl IntoResponse {
    static COUNTED: Mutex<Option<Instant>> = Mutex::const_new(None);
    let mut counted = COUNTED.lock().await;
    if counted.is_none_or(|at| at.elapsed() > FRESH_FOR) {
        METRICS
            .database_up
            .set(count_jobs(&app).await.is_ok().into());
        *counted = Some(Instant::now());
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
