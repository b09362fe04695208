//! The endpoints for GitHub's webhooks and Cloud Build's messages.
//!
//! Each verifies the sender and stores the delivery together with a job to process it. It responds
//! with 2xx only after that is committed, so an acknowledged delivery cannot be lost.

use std::sync::Arc;
use std::time::Instant;

use axum::body::Body;
use axum::extract::{RawQuery, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use sha2::{Digest, Sha256};

use super::App;
use super::body::{self, BodyError, UnverifiedBody};
use crate::service::github::Event;
use crate::service::github::event::Webhook;
use crate::service::github::signature::Signature;
use crate::service::metrics::METRICS;
use crate::service::model::Build;
use crate::service::model::ids::{DeliveryId, RepositoryId};
use crate::service::providers::actions;
use crate::service::providers::cloud_build::push;
use crate::service::providers::cloud_build::push_auth::Rejection;
use crate::service::store::deliveries::{self, NewDelivery, Receipt, Source};
use crate::service::store::jobs::Lane;

const MAX_DELIVERY_ID_BYTES: usize = 128;

/// A response, with one line of text that the sender's delivery log will show.
pub struct Reply {
    status: StatusCode,
    message: String,
    /// The delivery counts as malformed, whatever the status.
    is_unusable: bool,
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        (self.status, self.message + "\n").into_response()
    }
}

impl From<anyhow::Error> for Reply {
    fn from(error: anyhow::Error) -> Self {
        tracing::error!(error = format!("{error:#}"), "could not store a delivery");
        Reply::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "the database does not answer; send this again",
        )
    }
}

impl From<BodyError> for Reply {
    fn from(error: BodyError) -> Self {
        Reply::new(error.status(), error)
    }
}

impl Reply {
    fn new(status: StatusCode, message: impl ToString) -> Self {
        Self {
            status,
            message: message.to_string(),
            is_unusable: false,
        }
    }
}

pub async fn github(State(app): State<Arc<App>>, headers: HeaderMap, body: Body) -> Reply {
    with_metrics("github", receive_webhook(&app, headers, body)).await
}

pub async fn cloud_build(
    State(app): State<Arc<App>>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
    body: Body,
) -> Reply {
    with_metrics(
        "cloud_build",
        receive_push(&app, query.unwrap_or_default(), headers, body),
    )
    .await
}

async fn receive_webhook(app: &App, headers: HeaderMap, body: Body) -> Result<Reply, Reply> {
    let signature_header = header_text(&headers, "x-hub-signature-256").ok_or_else(|| {
        Reply::new(
            StatusCode::UNAUTHORIZED,
            "X-Hub-Signature-256 is missing; give the webhook a secret",
        )
    })?;
    let mut signature = Signature::new(&app.config.github);
    let body = UnverifiedBody::read(body, |chunk| signature.feed(chunk)).await?;
    if !signature.matches(signature_header) {
        return Err(Reply::new(
            StatusCode::UNAUTHORIZED,
            "the signature does not match github.webhook_secret",
        ));
    }
    let body = body.into_bytes()?;
    let bad_header = |name| {
        Reply::new(
            StatusCode::BAD_REQUEST,
            format!("the header {name} is missing or malformed"),
        )
    };
    let event =
        header_text(&headers, "x-github-event").ok_or_else(|| bad_header("X-GitHub-Event"))?;
    let external_id = header_text(&headers, "x-github-delivery")
        .filter(|id| (1..=MAX_DELIVERY_ID_BYTES).contains(&id.len()))
        .ok_or_else(|| bad_header("X-GitHub-Delivery"))?;
    let webhook =
        Webhook::parse(event, &body).map_err(|error| Reply::new(StatusCode::BAD_REQUEST, error))?;
    let run = match &webhook.event {
        Event::WorkflowRun(run) => actions::build_of(run, &webhook.repository.full_name),
        _ => None,
    };
    let lane = match &webhook.event {
        Event::WorkflowRun(_) => run.as_ref().and_then(|run| run.pull_request).into(),
        Event::Other => {
            return Ok(Reply::new(
                StatusCode::OK,
                "ignored: Bowsprit does not use this event",
            ));
        }
        Event::PullRequest(event) => Lane::PullRequest(event.pull.number),
        Event::Comment { number, .. }
        | Event::Review { number, .. }
        | Event::ReviewComment { number, .. } => Lane::PullRequest(*number),
        Event::MergeGroupCreated(group) | Event::MergeGroupDestroyed(group) => {
            Lane::PullRequest(group.pull_request)
        }
        Event::Push { .. } | Event::Rerun { .. } | Event::RepositoryChanged => Lane::Repository,
    };
    let Some(repository) = app.served.of_webhook(&app.db, &webhook.repository).await? else {
        return Ok(Reply::new(
            StatusCode::OK,
            "ignored: no [[repository]] has this name",
        ));
    };
    if matches!(webhook.event, Event::WorkflowRun(_)) && !takes_run(app, repository, run.as_ref()) {
        return Ok(Reply::new(
            StatusCode::OK,
            "ignored: [repository.actions] does not take this run",
        ));
    }
    let delivery = NewDelivery {
        source: Source::Github,
        external_id: DeliveryId::from(external_id),
        repository,
        lane,
        event: event.to_owned(),
        body,
    };
    accept(app, delivery).await
}

fn takes_run(app: &App, repository: RepositoryId, run: Option<&Build>) -> bool {
    match (app.served.settings(repository), run) {
        (Some(settings), Some(run)) => settings.takes_workflow_of(run),
        _ => false,
    }
}

async fn receive_push(
    app: &App,
    query: String,
    headers: HeaderMap,
    body: Body,
) -> Result<Reply, Reply> {
    let token = url::form_urlencoded::parse(query.as_bytes())
        .find(|(name, _)| name == "token")
        .map(|(_, value)| value);
    app.push_auth
        .verify(header_text(&headers, "authorization"), token.as_deref())
        .await
        .map_err(|rejection| match rejection {
            Rejection::Unauthorized(_) => Reply::new(StatusCode::UNAUTHORIZED, rejection),
            Rejection::KeysUnavailable => Reply::new(StatusCode::SERVICE_UNAVAILABLE, rejection),
        })?;
    let body = body::read(body).await?;
    let build = match push::parse(&body) {
        Ok(build) => build,
        Err(problem) => return acknowledge_unusable(app, &body, &problem).await,
    };
    let Some(repository) = app.served.of_build(&app.db, &build).await? else {
        return Ok(Reply::new(
            StatusCode::OK,
            "ignored: no [[repository]] has this project, name and trigger",
        ));
    };
    // The id is a hash of the build, so a second message about the same state is a duplicate.
    let digest = Sha256::digest(serde_json::to_vec(&build).map_err(anyhow::Error::from)?);
    let delivery = NewDelivery {
        source: Source::CloudBuild,
        external_id: DeliveryId(hex::encode(&digest[..16])),
        repository,
        lane: build.pull_request.into(),
        event: build.state.to_string(),
        body,
    };
    accept(app, delivery).await
}

/// Pub/Sub would repeat a message that we refused for a week.
async fn acknowledge_unusable(
    app: &App,
    body: &[u8],
    problem: &push::Malformed,
) -> Result<Reply, Reply> {
    let id = DeliveryId(hex::encode(&Sha256::digest(body)[..16]));
    deliveries::save_unusable(&app.db, Source::CloudBuild, &id, body).await?;
    tracing::warn!(delivery = %id, %problem, "received a message that cannot be used");
    Ok(Reply {
        is_unusable: true,
        ..Reply::new(StatusCode::OK, format!("ignored: {problem}"))
    })
}

async fn accept(app: &App, delivery: NewDelivery) -> Result<Reply, Reply> {
    let id = delivery.external_id.clone();
    let event = delivery.event.clone();
    if app.inbox.accept(delivery).await? == Receipt::Duplicate {
        return Ok(Reply::new(StatusCode::OK, "already received"));
    }
    tracing::info!(delivery = %id, event, "received");
    Ok(Reply::new(StatusCode::ACCEPTED, "accepted"))
}

/// Runs a handler, and counts its outcome and duration in the metrics.
async fn with_metrics(
    source: &'static str,
    handler: impl Future<Output = Result<Reply, Reply>>,
) -> Reply {
    let started = Instant::now();
    let reply = match handler.await {
        Ok(reply) | Err(reply) => reply,
    };
    let outcome = match reply.status {
        _ if reply.is_unusable => "malformed",
        StatusCode::ACCEPTED => "accepted",
        StatusCode::OK => "ignored",
        StatusCode::UNAUTHORIZED => "unauthorized",
        StatusCode::SERVICE_UNAVAILABLE => "failed",
        _ => "malformed",
    };
    METRICS.answered(source, outcome, started.elapsed());
    reply
}

fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
