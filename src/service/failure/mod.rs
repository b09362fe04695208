//! Finds the cause of a failure in a build's log, as the log streams past. It does no I/O.

pub mod explanation;
mod go_tests;
mod helm;
mod make;
mod mask;
mod output;
mod reader;
mod runners;
mod source_errors;
pub mod steps;
#[cfg(test)]
mod tests;
mod text;

pub use mask::mask;
pub use reader::{LogFindings, Reader};
