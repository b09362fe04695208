//! The adapter for GitHub Actions. Each attempt of a workflow run is a build, and each of its jobs
//! is a step.

mod adapter;
mod convert;
pub(super) mod log_lines;
mod logs;
mod paging;
mod timeouts;

pub use adapter::Actions;
pub use convert::{build_of, workflow_file};
