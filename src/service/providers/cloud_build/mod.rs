//! Cloud Build and its Pub/Sub pushes, behind our own types.

pub mod build;
pub mod builds;
mod client;
pub mod logs;
pub mod push;
pub mod push_auth;
mod settings;
mod status;
pub mod triggers;

pub use build::Build;
pub use client::{CloudBuild, Error, Result};
pub use settings::Settings;
pub use status::Status;
