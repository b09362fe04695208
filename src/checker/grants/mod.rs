//! What each account may do once a package is installed, and how a change alters that.

mod access;
mod changes;
mod danger;
mod held;
mod listing;
mod matching;
mod policy;

pub use access::{Access, Action, Holder, Target};
pub use changes::{Change, ChangeKind, changes};
pub use danger::{danger_of_rule, risk_mark};
pub use held::{Grant, Held};
pub use listing::Listing;
pub use matching::{is_nameless, meets, meets_if_bound, parent_resource};
pub use policy::Grants;
