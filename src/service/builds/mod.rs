//! What the jobs and commands that deal with builds have in common.

pub mod approve;
pub mod cancel;
pub mod complete;
pub mod discover;
mod effects;
pub mod explain;
pub mod history;
pub mod log_analysis;
mod outcome;
pub mod pushed_images;
pub mod request;
mod start;

pub use outcome::RequestOutcome;
