//! The text of a build's comment, from a repository's template or from the default one.

mod denials;
mod diagnosis;
mod explanation;
mod flake_history;
mod format;
pub mod install;
mod run_summary;
mod templates;
mod validate;
mod variables;
mod verdict;

pub use diagnosis::Diagnosis;
pub use explanation::{EXCERPT_HEADING, step_ending};
pub use run_summary::{FailedRun, RunSummary};
pub use templates::Templates;
pub use variables::{Destination, Variables};
pub use verdict::Verdict;
