//! The subcommands that need no server.

mod check;
mod go;
mod rbac;
mod scores;
