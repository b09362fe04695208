//! A report, in formats for people and for other programs.

mod annotations;
mod groups;
mod markdown;
mod needs;
mod roles;
mod sarif;
mod text;
mod wording;

pub use annotations::{annotations, workflow_commands};
pub use markdown::markdown;
pub use needs::{needs_as_json, needs_as_text};
pub use roles::needs_as_roles;
pub use sarif::sarif;
pub use text::text;
pub use wording::{headline, printable};
