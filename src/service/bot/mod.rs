//! What every job and slash command works with: the shared clients, a job's view of its
//! repository, and the way to submit effects.

pub mod base_branch;
mod context;
mod lag;
mod outcome;
pub mod shadow;
mod state;

pub use context::Context;
pub use lag::Lagging;
pub use outcome::JobOutcome;
pub use state::Bot;
