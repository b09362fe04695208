//! The server: turns HTTP into plain requests, and sends each to GitHub, git or Google.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Instant;

use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, Method, Uri};
use axum::response::Response;
use axum::serve::ListenerExt;
use serde_json::{Value, json};

use super::{Fault, SharedWorld, github, google};

/// A request that the simulator answered.
#[derive(Clone, Debug)]
pub struct Call {
    pub method: String,
    pub path: String,
    pub body: Value,
    pub status: u16,
    pub at: Instant,
}

impl Call {
    pub fn is_github_api(&self) -> bool {
        self.path.starts_with("/api/")
    }
}

impl fmt::Display for Call {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{} {} -> {}",
            self.method, self.path, self.status
        )
    }
}

pub struct Request {
    pub method: String,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub query: BTreeMap<String, String>,
    pub bytes: Bytes,
    /// The body as JSON, or a form's fields; otherwise null.
    pub body: Value,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default()
    }

    /// What follows the scheme in `Authorization`.
    pub fn credential(&self) -> &str {
        self.header("authorization")
            .split_once(' ')
            .map_or("", |(_, credential)| credential)
    }

    pub fn parameter(&self, name: &str) -> &str {
        self.query.get(name).map_or("", String::as_str)
    }

    pub fn field(&self, name: &str) -> &str {
        self.body[name].as_str().unwrap_or_default()
    }

    pub fn line(&self) -> String {
        format!("{} {}", self.method, self.uri.path())
    }

    /// The path's segments, percent-decoded.
    fn segments(&self) -> Vec<String> {
        // The form decoder does that, once the two characters that are special to it are escaped.
        let decode = |segment: &str| {
            let pair = format!("={}", segment.replace('+', "%2B").replace('&', "%26"));
            form(pair.as_bytes()).remove("").unwrap_or_default()
        };
        self.uri.path().split('/').skip(1).map(decode).collect()
    }
}

pub fn form(bytes: &[u8]) -> BTreeMap<String, String> {
    url::form_urlencoded::parse(bytes).into_owned().collect()
}

pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    /// How the request broke a published schema or limit.
    pub violation: Option<String>,
}

/// The error is a reply too, so that a handler can refuse a request with `?`.
pub type Handled<T = Reply> = Result<T, Reply>;

impl Reply {
    pub fn bytes(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: body.into(),
            violation: None,
        }
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::bytes(status, body.to_string()).header("content-type", "application/json")
    }

    /// An error in a shape that reads as both GitHub's and Google's.
    pub fn error(status: u16, message: &str) -> Self {
        Self::json(
            status,
            json!({"message": message, "error": {"code": status, "message": message}}),
        )
    }

    pub fn not_found() -> Self {
        Self::error(404, "Not Found")
    }

    pub fn violation(status: u16, message: &str) -> Self {
        Self {
            violation: Some(message.to_owned()),
            ..Self::error(status, message)
        }
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }
}

pub(super) async fn serve(listener: std::net::TcpListener, world: SharedWorld) {
    listener.set_nonblocking(true).unwrap();
    let listener = tokio::net::TcpListener::from_std(listener)
        .unwrap()
        .tap_io(|stream| _ = stream.set_nodelay(true));
    let router = axum::Router::new()
        .fallback(answer)
        .layer(DefaultBodyLimit::max(32 << 20))
        .with_state(world);
    axum::serve(listener, router).await.unwrap();
}

async fn answer(
    State(world): State<SharedWorld>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    bytes: Bytes,
) -> Response {
    let query = form(uri.query().unwrap_or_default().as_bytes());
    let mut request = Request {
        method: method.to_string(),
        uri,
        headers,
        query,
        bytes,
        body: Value::Null,
    };
    request.body = match request.header("content-type") {
        "application/x-www-form-urlencoded" => json!(form(&request.bytes)),
        _ => serde_json::from_slice(&request.bytes).unwrap_or_default(),
    };
    let fault = world.lock().faults.take(&request.line());
    let Ok(reply) = tokio::task::spawn_blocking(move || handle(&world, request, fault)).await
    else {
        return Response::builder().status(500).body(Body::empty()).unwrap();
    };
    match fault {
        Some(Fault::SlowReply(delay)) => tokio::time::sleep(delay).await,
        Some(Fault::Down | Fault::LostReply) => {
            let broken =
                futures_util::stream::iter([Err::<Bytes, _>(std::io::Error::other("simulated"))]);
            return Response::new(Body::from_stream(broken));
        }
        _ => {}
    }
    let mut response = Response::builder().status(reply.status);
    for (name, value) in &reply.headers {
        response = response.header(name, value);
    }
    response.body(Body::from(reply.body)).unwrap()
}

fn handle(world: &SharedWorld, request: Request, fault: Option<Fault>) -> Reply {
    let mut reply = match fault.and_then(Fault::reply) {
        Some(failure) => failure,
        None => route(world, &request).unwrap_or_else(|refusal| refusal),
    };
    if let Some(Fault::DoneButStatus(status)) = fault {
        reply = Reply {
            violation: reply.violation,
            ..Reply::error(status, "Simulated failure")
        };
    }
    let mut world = world.lock();
    if let Some(violation) = &reply.violation {
        world
            .violations
            .push(format!("{}: {violation}", request.line()));
    }
    world.calls.push(Call {
        method: request.method,
        path: request.uri.path().to_owned(),
        body: request.body,
        status: reply.status,
        at: Instant::now(),
    });
    reply
}

fn route(world: &SharedWorld, request: &Request) -> Handled {
    let segments = request.segments();
    let path: Vec<&str> = segments.iter().map(String::as_str).collect();
    match path.as_slice() {
        ["api", "v3", path @ ..] | ["api", path @ ..] => {
            github::api(&mut world.lock(), request, path)
        }
        ["_logs", _file] => github::actions::download_log(&world.lock(), request),
        ["-", path @ ..] => google::api(&mut world.lock(), request, path),
        [owner, name, path @ ..] if matches!(path, ["info", "refs"] | ["git-upload-pack"]) => {
            let git = github::auth::git_access(&world.lock(), request, owner, name)?;
            Ok(git.serve(request, &path.join("/")))
        }
        path => github::sign_in::web(&mut world.lock(), request, path),
    }
}
