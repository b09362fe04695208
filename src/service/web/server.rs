//! Serves HTTP in bounded memory, however slow or many the clients are.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

/// Beyond this, a new connection closes the one that has been quiet longest. A real delivery takes
/// milliseconds, so the connections that get closed are those of stalled or idle clients.
const MAX_CONNECTIONS: usize = 512;
/// The limit on a request's headers, which is also the size of each connection's read buffer.
const MAX_HEADER_BYTES: usize = 32 << 10;
const FIRST_REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// Google's load balancer reuses a connection for 600 s, and answers 502 if we have closed it.
const IDLE_TIMEOUT: Duration = Duration::from_secs(620);
const SHUTDOWN_GRACE: Duration = Duration::from_secs(8);

pub async fn serve(listener: TcpListener, router: Router, stop: CancellationToken) {
    raise_open_file_limit();
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(IDLE_TIMEOUT)
        .max_buf_size(MAX_HEADER_BYTES);
    let graceful = GracefulShutdown::new();
    let mut connections: Vec<Connection> = Vec::new();

    while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
        let stream = match accepted {
            Ok((stream, _)) => stream,
            Err(error) => {
                tracing::warn!(%error, "could not accept a connection");
                tokio::time::sleep(Duration::from_millis(50)).await;
                continue;
            }
        };
        connections.retain(|connection| !connection.task.is_finished());
        if connections.len() >= MAX_CONNECTIONS {
            connections.sort_by_cached_key(Connection::quiet_since);
            connections.remove(0).task.abort();
        }
        connections.push(Connection::start(stream, &http, router.clone(), &graceful));
    }
    drop(listener);
    let _ = tokio::time::timeout(SHUTDOWN_GRACE, graceful.shutdown()).await;
}

struct Connection {
    task: JoinHandle<()>,
    opened_at: Instant,
    last_request: LastRequest,
}

impl Connection {
    fn start(
        stream: TcpStream,
        http: &http1::Builder,
        router: Router,
        graceful: &GracefulShutdown,
    ) -> Self {
        let _ = stream.set_nodelay(true);
        let last_request = LastRequest::default();
        let router = TowerToHyperService::new(router);
        let recorder = last_request.clone();
        let service = service_fn(move |request| {
            recorder.set_to_now();
            router.call(request)
        });
        let serving = graceful.watch(http.serve_connection(TokioIo::new(stream), service));
        let watched = last_request.clone();
        let task = tokio::spawn(async move {
            tokio::select! {
                _ = serving => {}
                () = watched.first_is_overdue() => {}
            }
        });
        Self {
            task,
            opened_at: Instant::now(),
            last_request,
        }
    }

    fn quiet_since(&self) -> Instant {
        self.last_request.time().unwrap_or(self.opened_at)
    }
}

/// When the headers of a connection's latest request arrived.
#[derive(Clone, Default)]
struct LastRequest(Arc<Mutex<Option<Instant>>>);

impl LastRequest {
    fn set_to_now(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
    }

    fn time(&self) -> Option<Instant> {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Never returns if the first request comes in time.
    async fn first_is_overdue(&self) {
        tokio::time::sleep(FIRST_REQUEST_TIMEOUT).await;
        if self.time().is_some() {
            std::future::pending::<()>().await;
        }
    }
}

/// Some systems start a process with a limit of only 256 open files.
fn raise_open_file_limit() {
    let limit = getrlimit(Resource::Nofile);
    let wanted = 4 * MAX_CONNECTIONS as u64;
    if limit.current.is_some_and(|current| current < wanted) {
        let current = Some(limit.maximum.map_or(wanted, |maximum| maximum.min(wanted)));
        let _ = setrlimit(Resource::Nofile, Rlimit { current, ..limit });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Waiting for a real connection to be closed would take ten minutes.
    #[test]
    fn an_idle_connection_outlasts_googles_load_balancer() {
        assert!(IDLE_TIMEOUT > Duration::from_secs(600));
    }
}
