//! The CI systems that builds come from, behind one interface.
//!
//! Only an adapter knows its provider's JSON. The rest of the service works with `model::Build`.

mod adapter;
pub mod cloud_build;
mod error;
mod pages;
mod registry;

pub use adapter::LogExtent;
pub use error::{Error, Result};
pub use pages::Pages;
pub use registry::{Providers, parse_log_line, parse_message, parse_saved_build};
