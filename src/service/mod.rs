//! The GitHub App: intake, jobs, history and the dashboard.

pub mod bot;
mod cloud_build_ids;
pub mod config;
pub mod failure;
pub mod gate;
pub mod github;
mod github_ids;
pub mod metrics;
pub mod model;
pub mod providers;
pub mod review;
pub mod secret;
pub mod served;
pub mod store;
pub mod web;
