//! Webhook intake, the dashboard and the API. Handlers are thin.

mod access;
mod api;
mod assets;
mod badge;
mod body;
mod dashboard;
mod extract;
mod health;
mod html;
mod intake;
mod live;
mod metrics;
mod pages;
mod problem;
pub mod server;

use std::sync::Arc;

pub use api::help::CommandHelp;
use axum::Router;
use axum::routing::{get, post};
pub use dashboard::Dashboard;
use sqlx::PgPool;

use crate::service::config::Config;
use crate::service::providers::cloud_build::push_auth::PushAuth;
use crate::service::served::Served;
use crate::service::store::deliveries::Inbox;

/// What all handlers share.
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
        .merge(dashboard.router())
}
