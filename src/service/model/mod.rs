//! The service's own types. They do no I/O and know no vendor's JSON.

mod build;
mod build_effect;
mod build_source;
mod build_state;
pub mod effect;
pub mod grant_history;
pub mod ids;
mod install;
mod merge_group;

pub use build::{Approval, Build, BuildEvent, LogLine, Step};
pub use build_effect::{BuildEffect, StartRequest, Trigger};
pub use build_source::{BuildSource, GLOBAL_LOCATION, Provider};
pub use build_state::State;
pub use install::InstallInstructions;
pub use merge_group::MergeGroup;
