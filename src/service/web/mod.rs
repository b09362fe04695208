//! The HTTP server: webhook intake, probes, the dashboard and its API.
//!
//! The dashboard's folders build on each other in this order: `request`, `api`, `html`, `pages`.

mod api;
mod assets;
mod badge;
mod body;
mod dashboard;
mod health;
mod html;
mod intake;
mod live;
mod metrics;
mod pages;
mod request;
pub mod server;
mod sign_in;

use std::sync::Arc;

use axum::Router;
use axum::routing::{get, post};
pub use request::{CommandHelp, Dashboard};
use sqlx::PgPool;

use crate::service::config::Config;
use crate::service::providers::cloud_build::push_auth::PushAuth;
use crate::service::served::Served;
use crate::service::store::deliveries::Inbox;

/// The state that the webhook, probe and metrics handlers share.
pub struct App {
    pub config: Arc<Config>,
    pub served: Arc<Served>,
    pub db: PgPool,
    pub inbox: Inbox,
    pub push_auth: PushAuth,
}

pub fn router(app: App, dashboard: Dashboard) -> Router {
    Router::new()
        .route("/webhooks/github", post(intake::github))
        .route("/webhooks/cloud-build", post(intake::cloud_build))
        .route("/healthz", get(health::alive))
        .route("/readyz", get(health::ready))
        .route("/metrics", get(metrics::scrape))
        .with_state(Arc::new(app))
        .merge(dashboard::router(dashboard))
}
