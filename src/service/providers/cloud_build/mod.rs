//! The adapter for Google Cloud Build, and its Pub/Sub pushes.

mod adapter;
mod build_json;
mod client;
pub(super) mod log_lines;
mod logs;
mod pacer;
pub mod push;
pub mod push_auth;
mod settings;
pub mod triggers;

pub use client::CloudBuild;
pub use settings::Settings;
