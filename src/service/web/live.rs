//! A stream of server-sent events that tells a page when to fetch itself again.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use futures_util::{StreamExt, stream};
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::Dashboard;
use super::access::Viewer;
use super::api::Scope;
use super::extract::Params;
use super::problem::{Problem, Result};
use crate::service::model::ids::RepositoryId;
use crate::service::store::history::repositories::{self, Activity};

const MAX_STREAMS: usize = 256;
const TICK: Duration = Duration::from_secs(1);
/// The browser then connects again, and its access is checked afresh.
const LIFETIME: Duration = Duration::from_secs(120);

pub struct Live {
    stop: CancellationToken,
    places: Arc<Semaphore>,
    /// One reading serves all streams for a tick, and none is made while nobody watches.
    reading: Mutex<Option<(Instant, Vec<Activity>)>>,
}

impl Live {
    pub fn new(stop: CancellationToken) -> Self {
        Self {
            stop,
            places: Arc::new(Semaphore::new(MAX_STREAMS)),
            reading: Mutex::default(),
        }
    }
}

struct Watcher {
    viewer: Viewer,
    watched: Vec<RepositoryId>,
    seen: Option<Vec<Activity>>,
    _place: OwnedSemaphorePermit,
}

pub async fn stream(viewer: Viewer, Params(scope): Params<Scope>) -> Result<Response> {
    let watched = viewer.scope(scope.repository.as_deref())?;
    let live = &viewer.dashboard().live;
    let place = live.places.clone().try_acquire_owned().map_err(|_| {
        Problem::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "Too many pages are being watched. Try again later.",
        )
    })?;
    let stop = live.stop.clone();
    let watcher = Watcher {
        viewer,
        watched,
        seen: None,
        _place: place,
    };
    let events = stream::unfold(watcher, |mut watcher| async move {
        watcher.wait_for_change().await?;
        Some((
            Ok::<_, Infallible>(Event::default().data("changed")),
            watcher,
        ))
    });
    let events = events.take_until(async move { stop.run_until_cancelled(sleep(LIFETIME)).await });
    Ok((
        [("x-accel-buffering", "no")],
        Sse::new(events).keep_alive(KeepAlive::default()),
    )
        .into_response())
}

impl Watcher {
    /// Returns at once the first time. `None` ends the stream.
    async fn wait_for_change(&mut self) -> Option<()> {
        loop {
            if self.seen.is_some() {
                sleep(TICK).await;
            }
            let now = pulses(self.viewer.dashboard(), &self.watched).await?;
            let turned_private = |pulse: &Activity| {
                pulse.private
                    && self
                        .viewer
                        .repositories()
                        .iter()
                        .any(|was| was.id == pulse.repository && !was.private)
            };
            if now.iter().any(turned_private) {
                return None;
            }
            if self.seen.as_ref() != Some(&now) {
                self.seen = Some(now);
                return Some(());
            }
        }
    }
}

async fn pulses(dashboard: &Dashboard, watched: &[RepositoryId]) -> Option<Vec<Activity>> {
    let mut reading = dashboard.live.reading.lock().await;
    if reading.as_ref().is_none_or(|(at, _)| at.elapsed() >= TICK) {
        let served: Vec<RepositoryId> = dashboard.served.all().map(|(id, _)| id).collect();
        *reading = Some((
            Instant::now(),
            repositories::activity(&dashboard.db, &served).await.ok()?,
        ));
    }
    let (_, all) = reading.as_ref()?;
    Some(
        all.iter()
            .filter(|pulse| watched.contains(&pulse.repository))
            .cloned()
            .collect(),
    )
}
