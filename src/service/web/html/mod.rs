//! The components that pages are built from.
//!
//! Much of the text comes from pull requests and logs. maud escapes all of it, so never use `PreEscaped`.

pub mod badge;
pub mod chart;
pub mod format;
pub mod frame;
pub mod links;
pub mod markdown;
pub mod parts;
pub mod report;
pub mod rows;
pub mod status;
