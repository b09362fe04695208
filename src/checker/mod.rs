//! The offline checker: it has no async code and no database.

pub mod chart;
pub mod check;
pub mod needs;
pub mod rbac;
pub mod source;
