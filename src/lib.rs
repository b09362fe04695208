//! Bowsprit checks that a Helm chart's RBAC grants what an operator's code needs, and carries
//! that verdict and each build's result to the pull request.
//!
//! The product's interfaces are its command line, its JSON and its routes; the library exposes
//! only the entry point.

// A fuzzing build leaves out the command line, so most of the code is unused there.
#![cfg_attr(fuzzing, allow(dead_code, unused_imports))]

mod checker;
mod cli;
#[cfg(fuzzing)]
pub mod fuzz;
#[cfg(all(test, feature = "service"))]
mod fuzz;
mod markdown;
#[cfg(feature = "service")]
mod service;
// Only the service builds its settings from a table.
#[cfg_attr(not(feature = "service"), allow(dead_code))]
mod toml_file;

// Leaving it out spares a fuzzing build most of its time.
#[cfg(not(fuzzing))]
pub use cli::main;
