//! The subcommands that need no server.

mod check;
pub mod go;
mod rbac;
mod scores;
