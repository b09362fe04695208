//! The CI systems that builds come from, behind one interface.
//!
//! Only an adapter knows its provider's JSON. The rest of the service works with `model::Build`.

pub mod actions;
mod adapter;
pub mod cloud_build;
mod error;
mod lines;
mod pages;
mod registry;
mod retry;

pub use adapter::LogExtent;
pub use error::{Error, Result};
pub use registry::{Providers, parse_log_line, parse_saved_build};
pub use retry::Retries;
