//! The GitHub adapter: octocrab, behind our own types.
//!
//! Each area of the API is one file that adds reading methods to [`Repo`] or [`GitHub`]. All
//! writes are in `writes.rs`.
//!
//! We do not use octocrab's models. Ours name only the fields that we read and require almost none
//! of them, so that a change in GitHub's payloads does not break us.

pub mod actions;
pub mod app;
mod auth;
mod calls;
pub mod check_runs;
mod client;
pub mod comments;
pub mod commits;
mod error;
pub mod event;
mod graphql;
pub mod labels;
mod merge_groups;
pub mod oauth;
pub mod pulls;
mod rate_limit;
pub mod registration;
pub mod repo;
mod settings;
pub mod signature;
#[cfg(test)]
mod tests;
mod text;
mod transport;
pub mod users;
mod writes;

pub use client::GitHub;
pub use error::{Error, is_permanent};
pub use event::Event;
pub use repo::Repo;
pub use settings::Settings;
pub use text::{escape, escape_path};
