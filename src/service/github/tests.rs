//! What the client guarantees, against a server that gives the same reply to every request.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::response::{IntoResponse, Response};
use http::{Method, StatusCode, Uri};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::client::{Caller, GitHub, MAX_PAGES};
use super::error::{Error, Result};
use super::transport::Request;
use crate::service::gate::{Cleared, Gate};

struct Server {
    url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    async fn start(reply: impl Fn(&Uri) -> Response + Clone + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let requests = server.requests.clone();
        let router = Router::new().fallback(move |method: Method, uri: Uri| async move {
            requests.lock().unwrap().push(format!("{method} {uri}"));
            reply(&uri)
        });
        tokio::spawn(axum::serve(listener, router).into_future());
        server
    }

    fn client(&self) -> GitHub {
        let settings = format!("api_url = '{}/api/v3'\ntoken = 'secret'", self.url);
        GitHub::new(&toml::from_str(&settings).unwrap()).unwrap()
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

fn cleared() -> Cleared<()> {
    Gate::new([]).clear(None, ()).unwrap()
}

async fn post(github: &GitHub) -> Result<()> {
    let request = Request::write(&cleared(), Method::POST, github.url("old"), Some(json!({})));
    github.send(Caller::Repository("o/r"), &request).await?;
    Ok(())
}

fn moved_to(location: &str) -> Response {
    (StatusCode::MOVED_PERMANENTLY, [("location", location)]).into_response()
}

#[tokio::test]
async fn a_write_that_fails_is_not_sent_again() {
    let server = Server::start(|_| StatusCode::BAD_GATEWAY.into_response()).await;
    let result = post(&server.client()).await;
    assert!(matches!(result, Err(Error::Transient { .. })), "{result:?}");
    assert_eq!(server.requests(), ["POST /api/v3/old"]);
}

#[tokio::test]
async fn a_redirected_post_stays_a_post() {
    let server = Server::start(|uri| match uri.path() {
        "/api/v3/old" => moved_to("/api/v3/new"),
        _ => StatusCode::CREATED.into_response(),
    })
    .await;
    post(&server.client()).await.unwrap();
    assert_eq!(server.requests(), ["POST /api/v3/old", "POST /api/v3/new"]);
}

#[tokio::test]
async fn neither_a_redirect_nor_a_next_page_leads_to_another_server() {
    let other = Server::start(|_| "[]".into_response()).await;
    let other_url = other.url.clone();
    let server = Server::start(move |uri| match uri.path() {
        "/api/v3/old" => moved_to(&other_url),
        _ => ([("link", format!("<{other_url}>; rel=\"next\""))], "[]").into_response(),
    })
    .await;
    let github = server.client();
    let redirected = post(&github).await.unwrap_err();
    let paged = github.list::<Value>(Caller::Itself, "list").await;
    for error in [redirected, paged.unwrap_err()] {
        assert!(error.to_string().contains("outside github.api_url"));
    }
    assert_eq!(other.requests(), [""; 0]);
}

#[tokio::test]
async fn an_endless_list_is_an_error() {
    let link = [("link", "</api/v3/list>; rel=\"next\"")];
    let server = Server::start(move |_| (link, "[1]").into_response()).await;
    let result = server.client().list::<Value>(Caller::Itself, "list").await;
    assert!(matches!(result, Err(Error::Transient { .. })), "{result:?}");
    assert_eq!(server.requests().len(), MAX_PAGES);
}

#[tokio::test]
async fn a_graphql_rate_limit_pauses_further_calls() {
    let error = json!({"type": "RATE_LIMITED", "message": "API rate limit exceeded"});
    let server = Server::start(move |_| axum::Json(json!({"errors": [error]})).into_response());
    let server = server.await;
    let github = server.client();
    for _ in 0..2 {
        let result = github.mutate(&cleared(), "o/r", &json!({})).await;
        assert!(matches!(result, Err(Error::RateLimited { .. })));
    }
    assert_eq!(server.requests(), ["POST /api/graphql"]);
}
