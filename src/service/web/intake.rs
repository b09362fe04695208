//! The two webhooks: verify, store with a job, answer. A 2xx means that nothing can be lost.

use std::sync::Arc;
use std::time::Instant;

use axum::body::Body;
use axum::extract::{RawQuery, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use sha2::{Digest, Sha256};

use super::App;
use super::body::{self, Unproven, Unread};
use crate::service::github::Event;
use crate::service::github::event::Webhook;
use crate::service::github::signature::Signature;
use crate::service::metrics::METRICS;
use crate::service::model::ids::DeliveryId;
use crate::service::providers::cloud_build::push;
use crate::service::providers::cloud_build::push_auth::Rejection;
use crate::service::store::deliveries::{NewDelivery, Receipt, Source};
use crate::service::store::jobs::Lane;

const MAX_DELIVERY_ID: usize = 128;

/// A status, and a line that says why.
pub struct Answer(StatusCode, String);

impl IntoResponse for Answer {
    fn into_response(self) -> Response {
        (self.0, self.1 + "\n").into_response()
    }
}

impl From<anyhow::Error> for Answer {
    fn from(error: anyhow::Error) -> Self {
        tracing::error!(error = format!("{error:#}"), "could not store a delivery");
        answer(
            StatusCode::SERVICE_UNAVAILABLE,
            "the database does not answer; send this again",
        )
    }
}

impl From<Unread> for Answer {
    fn from(error: Unread) -> Self {
        answer(error.status(), error)
    }
}

fn answer(status: StatusCode, why: impl ToString) -> Answer {
    Answer(status, why.to_string())
}

pub async fn github(State(app): State<Arc<App>>, headers: HeaderMap, body: Body) -> Answer {
    measured("github", receive_webhook(&app, headers, body)).await
}

pub async fn cloud_build(
    State(app): State<Arc<App>>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
    body: Body,
) -> Answer {
    measured(
        "cloud_build",
        receive_push(&app, query.unwrap_or_default(), headers, body),
    )
    .await
}

async fn receive_webhook(app: &App, headers: HeaderMap, body: Body) -> Result<Answer, Answer> {
    let claimed = text(&headers, "x-hub-signature-256").ok_or_else(|| {
        answer(
            StatusCode::UNAUTHORIZED,
            "X-Hub-Signature-256 is missing; give the webhook a secret",
        )
    })?;
    let mut signature = Signature::new(&app.config.github);
    let body = Unproven::read(body, |chunk| signature.feed(chunk)).await?;
    if !signature.matches(claimed) {
        return Err(answer(
            StatusCode::UNAUTHORIZED,
            "the signature does not match github.webhook_secret",
        ));
    }
    let body = body.into_bytes()?;
    let missing = |name| {
        answer(
            StatusCode::BAD_REQUEST,
            format!("the header {name} is missing or malformed"),
        )
    };
    let event = text(&headers, "x-github-event").ok_or_else(|| missing("X-GitHub-Event"))?;
    let external_id = text(&headers, "x-github-delivery")
        .filter(|id| (1..=MAX_DELIVERY_ID).contains(&id.len()))
        .ok_or_else(|| missing("X-GitHub-Delivery"))?;
    let webhook =
        Webhook::parse(event, &body).map_err(|error| answer(StatusCode::BAD_REQUEST, error))?;
    let lane = match &webhook.event {
        Event::Other => {
            return Ok(answer(
                StatusCode::OK,
                "ignored: Bowsprit does not use this event",
            ));
        }
        Event::PullRequest(event) => Lane::PullRequest(event.pull.number),
        Event::Comment { number, .. }
        | Event::Review { number, .. }
        | Event::ReviewComment { number, .. } => Lane::PullRequest(*number),
        Event::Push { .. } | Event::Rerun { .. } | Event::RepositoryChanged => Lane::Repository,
    };
    let Some(repository) = app.served.of_webhook(&app.db, &webhook.repository).await? else {
        return Ok(answer(
            StatusCode::OK,
            "ignored: no [[repository]] has this name",
        ));
    };
    let (external_id, event) = (DeliveryId::from(external_id), event.to_owned());
    accept(
        app,
        NewDelivery {
            source: Source::Github,
            external_id,
            repository,
            lane,
            event,
            body,
        },
    )
    .await
}

async fn receive_push(
    app: &App,
    query: String,
    headers: HeaderMap,
    body: Body,
) -> Result<Answer, Answer> {
    let token = url::form_urlencoded::parse(query.as_bytes())
        .find(|(name, _)| name == "token")
        .map(|(_, value)| value);
    app.push_auth
        .verify(text(&headers, "authorization"), token.as_deref())
        .await
        .map_err(|why| match why {
            Rejection::Unauthorized(_) => answer(StatusCode::UNAUTHORIZED, why),
            Rejection::KeysUnavailable => answer(StatusCode::SERVICE_UNAVAILABLE, why),
        })?;
    let body = body::read(body).await?;
    let build = push::parse(&body).map_err(|error| answer(StatusCode::BAD_REQUEST, error))?;
    let Some(repository) = app.served.of_build(&app.db, &build).await? else {
        return Ok(answer(
            StatusCode::OK,
            "ignored: no [[repository]] has this project, name and trigger",
        ));
    };
    // The same state of a build is the same news, whichever message carries it.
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

async fn accept(app: &App, delivery: NewDelivery) -> Result<Answer, Answer> {
    let (id, event) = (delivery.external_id.clone(), delivery.event.clone());
    if app.inbox.accept(delivery).await? == Receipt::Duplicate {
        return Ok(answer(StatusCode::OK, "already received"));
    }
    tracing::info!(delivery = %id, event, "received");
    Ok(answer(StatusCode::ACCEPTED, "accepted"))
}

async fn measured(
    source: &'static str,
    handling: impl Future<Output = Result<Answer, Answer>>,
) -> Answer {
    let started = Instant::now();
    let (Ok(answer) | Err(answer)) = handling.await;
    let outcome = match answer.0 {
        StatusCode::ACCEPTED => "accepted",
        StatusCode::OK => "ignored",
        StatusCode::UNAUTHORIZED => "unauthorized",
        StatusCode::SERVICE_UNAVAILABLE => "failed",
        _ => "malformed",
    };
    METRICS.answered(source, outcome, started.elapsed());
    answer
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
