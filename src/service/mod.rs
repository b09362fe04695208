//! The GitHub App: intake, jobs, history and the dashboard.

pub mod bot;
pub mod build_comment;
pub mod builds;
pub mod commands;
mod comments;
pub mod config;
pub mod failure;
pub mod gate;
pub mod github;
mod jobs;
pub mod metrics;
pub mod model;
pub mod providers;
pub mod review;
pub mod secret;
pub mod served;
pub mod store;
pub mod web;
pub mod workers;
