//! What a dashboard handler is given and may return: the viewer, typed parameters, and errors.

mod access;
pub mod cookies;
mod dashboard;
mod extract;
mod identity;
mod permission_cache;
mod problem;
mod viewer;

pub use dashboard::{CommandHelp, Dashboard};
pub use extract::{CsrfChecked, Params, PathFlake, PathId, PathRepository};
pub use problem::{Problem, Result};
pub use viewer::Viewer;
