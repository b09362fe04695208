//! The browser's part of registering an App: a form that posts the manifest to GitHub, and the
//! page to which GitHub then redirects.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::Redirect;
use axum::routing::get;
use maud::{DOCTYPE, Markup, html};
use serde::Deserialize;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::save::Destination;
use crate::service::github::Settings;
use crate::service::github::registration::{NewApp, convert_manifest};
use crate::service::secret::{self, Secret};

/// How long the browser gets to receive the last response.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);

struct Flow {
    github: Settings,
    owner: String,
    manifest: Value,
    /// Shown only in the terminal, so that no other page or user can give us an App of theirs.
    state: Secret,
    destination: Destination,
    result: mpsc::Sender<Result<NewApp>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parameters {
    state: String,
    code: String,
}

type ErrorResponse = (StatusCode, String);

/// Serves the form until an App is registered and its secrets are saved.
pub async fn register(
    listener: TcpListener,
    github: &Settings,
    owner: &str,
    mut manifest: Value,
    destination: Destination,
) -> Result<NewApp> {
    let address = listener.local_addr()?;
    let state = secret::random()?;
    manifest["redirect_url"] = format!("http://{address}/registered").into();
    println!(
        "Open this in a browser that is signed in to GitHub:\n\n  http://{address}/?state={state}\n\n\
         If the browser is on another machine, run this there first:\n\n  ssh -N -L {}:{address} THIS-HOST\n",
        address.port()
    );

    let (result, mut results) = mpsc::channel(1);
    let flow = Flow {
        github: github.clone(),
        owner: owner.to_owned(),
        manifest,
        state: Secret::new(state),
        destination,
        result,
    };
    let router = Router::new()
        .route("/", get(form))
        .route("/registered", get(registered));
    let stop = CancellationToken::new();
    let server = axum::serve(listener, router.with_state(Arc::new(flow)))
        .with_graceful_shutdown(stop.clone().cancelled_owned());
    let server = tokio::spawn(server.into_future());
    let app = results
        .recv()
        .await
        .context("the server for the browser stopped")?;
    stop.cancel();
    _ = tokio::time::timeout(SHUTDOWN_TIMEOUT, server).await;
    app
}

pub fn installation_page(app: &NewApp) -> String {
    format!("{}/installations/new", app.html_url)
}

impl Flow {
    fn check_state(&self, parameters: &Parameters) -> Result<(), ErrorResponse> {
        if self.state.matches(&parameters.state) {
            return Ok(());
        }
        let message = "This is not the address that `bowsprit setup` printed. Open that one.\n";
        Err((StatusCode::FORBIDDEN, message.to_owned()))
    }
}

async fn form(
    State(flow): State<Arc<Flow>>,
    Query(parameters): Query<Parameters>,
) -> Result<Markup, ErrorResponse> {
    flow.check_state(&parameters)?;
    let action = |account: &str| {
        flow.github.web_link(&format!(
            "{account}settings/apps/new?state={}",
            parameters.state
        ))
    };
    let permissions = flow.manifest["default_permissions"]
        .as_object()
        .into_iter()
        .flatten();
    Ok(html! {
        (DOCTYPE)
        html lang="en" {
            head { meta charset="utf-8"; title { "Register Bowsprit" } }
            body style="font-family: system-ui, sans-serif; max-width: 40em; margin: 3em auto; padding: 0 1em" {
                h1 { "Register Bowsprit's GitHub App" }
                p { "Webhooks will go to " code { (text(&flow.manifest["hook_attributes"]["url"])) } ". It asks for:" }
                ul { @for (name, level) in permissions { li { code { (name) } ": " (text(level)) } } }
                p { "GitHub asks you to confirm, and then where to install it." }
                form method="post" action=(action(&format!("organizations/{}/", flow.owner))) {
                    input type="hidden" name="manifest" value=(flow.manifest);
                    button { "Register for the organization " (flow.owner) }
                    " "
                    button formaction=(action("")) { "Register for my own account" }
                }
            }
        }
    })
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

async fn registered(
    State(flow): State<Arc<Flow>>,
    Query(parameters): Query<Parameters>,
) -> Result<Redirect, ErrorResponse> {
    flow.check_state(&parameters)?;
    // Closing the tab cancels this handler, which must not lose the secrets. So use a separate task.
    let finished = tokio::spawn(async move { finish(&flow, &parameters.code).await }).await;
    finished.unwrap_or_else(|error| Err((StatusCode::INTERNAL_SERVER_ERROR, error.to_string())))
}

async fn finish(flow: &Flow, code: &str) -> Result<Redirect, ErrorResponse> {
    let app = convert_manifest(&flow.github, code)
        .await
        .map_err(|error| {
            let cure = if error.is_rejection() {
                "Start again from the first page"
            } else {
                "Reload this page"
            };
            eprintln!("{error}. {cure}.");
            (StatusCode::BAD_GATEWAY, format!("{error}. {cure}.\n"))
        })?;
    let saved = flow.destination.save_secrets(&app);
    let response = match &saved {
        Ok(()) => Ok(Redirect::to(&installation_page(&app))),
        Err(error) => Err((StatusCode::INTERNAL_SERVER_ERROR, format!("{error:#}\n"))),
    };
    _ = flow.result.try_send(saved.map(|()| app));
    response
}
