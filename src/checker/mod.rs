//! The offline checker: it has no async code and no database.

pub mod check;
pub mod confidence;
pub mod controller_gen;
pub mod denials;
pub mod grants;
pub mod needs;
// Only the service posts annotations.
#[cfg_attr(not(feature = "service"), allow(dead_code, unused_imports))]
pub mod output;
pub mod package;
pub mod patch;
pub mod rbac;
#[cfg(feature = "service")]
pub mod recipe;
pub mod report;
pub mod rules;
pub mod settings;
pub mod source;
pub mod unchecked;
pub mod workload;
