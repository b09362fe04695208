//! A report, in formats for people and for other programs.

mod across;
mod annotations;
mod declarations;
mod groups;
mod headline;
mod markdown;
mod markdown_entries;
mod needs;
mod patch;
mod roles;
mod sarif;
mod summaries;
mod text;
mod wording;

pub use annotations::{annotations, workflow_commands};
pub use declarations::needs_as_toml;
#[cfg(feature = "service")]
pub use headline::headline;
pub use markdown::markdown;
pub use needs::{needs_as_json, needs_as_text};
pub use roles::needs_as_roles;
pub use sarif::sarif;
pub use text::text;
pub use wording::printable;
