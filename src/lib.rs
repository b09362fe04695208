//! Bowsprit checks that a Helm chart's RBAC grants what an operator's code needs, and carries
//! that verdict and each build's result to the pull request.
//!
//! The product's interfaces are its command line, its JSON and its routes; the library exposes
//! only the entry point.

// The checker alone leaves a few helpers idle, and a fuzzing build all that its targets do not reach.
#![cfg_attr(
    any(fuzzing, not(feature = "service")),
    allow(dead_code, unused_imports)
)]

#[cfg(feature = "service")]
mod bot;
mod chart;
mod check;
mod cli;
#[cfg(feature = "service")]
mod cloud_build;
#[cfg(feature = "service")]
mod config;
#[cfg(feature = "service")]
mod failure;
#[cfg(fuzzing)]
pub mod fuzz;
#[cfg(all(test, feature = "service"))]
mod fuzz;
#[cfg(feature = "service")]
mod gate;
#[cfg(feature = "service")]
mod github;
mod markdown;
#[cfg(feature = "service")]
mod metrics;
mod needs;
mod rbac;
#[cfg(feature = "service")]
mod review;
#[cfg(feature = "service")]
mod secret;
#[cfg(feature = "service")]
mod served;
mod source;
#[cfg(feature = "service")]
mod store;
mod toml_file;
#[cfg(feature = "service")]
mod web;

// Leaving it out spares a fuzzing build most of its time.
#[cfg(not(fuzzing))]
pub use cli::main;
