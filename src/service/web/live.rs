//! `/live`: a stream of server-sent events that tells a page when to reload its content.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use futures_util::{StreamExt, stream};
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep};

use super::api::RepositoryFilter;
use super::request::{Dashboard, Params, Problem, Result, Viewer};
use crate::service::model::ids::RepositoryId;
use crate::service::store::history::repositories::{self, Activity};

const MAX_STREAMS: usize = 256;
/// By default Cloud Run gives an instance 80 requests at a time, and webhooks need their share.
const MAX_STREAMS_ON_CLOUD_RUN: usize = 40;
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// When a stream ends, the browser reconnects, and its access is checked again.
const STREAM_LIFETIME: Duration = Duration::from_secs(120);

/// The state that all streams share.
pub struct Live {
    free_streams: Arc<Semaphore>,
    latest: Mutex<Option<Snapshot>>,
}

struct Snapshot {
    taken_at: Instant,
    repositories: Vec<Activity>,
}

impl Live {
    pub fn new() -> Self {
        let max_streams = match std::env::var_os("K_SERVICE") {
            Some(_) => MAX_STREAMS_ON_CLOUD_RUN,
            None => MAX_STREAMS,
        };
        Self {
            free_streams: Arc::new(Semaphore::new(max_streams)),
            latest: Mutex::default(),
        }
    }

    /// Returns every repository's activity. All streams share one query per poll interval.
    async fn activity(&self, dashboard: &Dashboard) -> anyhow::Result<Vec<Activity>> {
        let mut latest = self.latest.lock().await;
        if let Some(snapshot) = &*latest
            && snapshot.taken_at.elapsed() < POLL_INTERVAL
        {
            return Ok(snapshot.repositories.clone());
        }
        let taken_at = Instant::now();
        let activity =
            repositories::activity(&dashboard.db, &dashboard.all_repository_ids()).await?;
        *latest = Some(Snapshot {
            taken_at,
            repositories: activity.clone(),
        });
        Ok(activity)
    }
}

pub async fn stream(
    State(live): State<Arc<Live>>,
    viewer: Viewer,
    Params(filter): Params<RepositoryFilter>,
) -> Result<Response> {
    let watched = viewer.repository_ids(filter.repository.as_deref())?;
    let Ok(permit) = live.free_streams.clone().try_acquire_owned() else {
        return Err(Problem::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "Too many pages are receiving live updates. Try again later.",
        ));
    };
    let stop = viewer.dashboard().stop.clone();
    let watcher = Watcher {
        live,
        viewer,
        watched,
        last_seen: None,
        _permit: permit,
    };
    let events = stream::unfold(watcher, |mut watcher| async move {
        let event = watcher.next_event().await?;
        Some((Ok::<_, Infallible>(event), watcher))
    });
    let end = async move { stop.run_until_cancelled(sleep(STREAM_LIFETIME)).await };
    let body = Sse::new(events.take_until(end)).keep_alive(KeepAlive::default());
    // The header keeps nginx from holding the events back in its buffer.
    Ok(([("x-accel-buffering", "no")], body).into_response())
}

/// The state of one stream.
struct Watcher {
    live: Arc<Live>,
    viewer: Viewer,
    watched: Vec<RepositoryId>,
    last_seen: Option<Vec<Activity>>,
    _permit: OwnedSemaphorePermit,
}

impl Watcher {
    /// Waits until a watched repository changes. The first event comes at once, in case something
    /// changed after the page was loaded. `None` ends the stream.
    async fn next_event(&mut self) -> Option<Event> {
        loop {
            if self.last_seen.is_some() {
                sleep(POLL_INTERVAL).await;
            }
            let mut current = self.live.activity(self.viewer.dashboard()).await.ok()?;
            current.retain(|activity| self.watched.contains(&activity.repository));
            if current
                .iter()
                .any(|activity| self.has_become_private(activity))
            {
                return None;
            }
            if self.last_seen.as_ref() != Some(&current) {
                self.last_seen = Some(current);
                return Some(Event::default().data("changed"));
            }
        }
    }

    fn has_become_private(&self, activity: &Activity) -> bool {
        let at_start = self.viewer.repositories();
        let was_public = at_start
            .iter()
            .any(|repository| repository.id == activity.repository && !repository.private);
        was_public && activity.private
    }
}
