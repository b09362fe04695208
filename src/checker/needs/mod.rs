//! Who needs which permission, and why.

pub mod audit;
mod cause;
pub mod declared;
mod doubt;
pub mod go;
pub mod implied;
pub mod installer;
mod need;
mod open;
mod scope;
mod tools;

pub use cause::{Cause, CauseKind, RbacWrite};
pub use doubt::{Doubt, Doubts};
pub use need::Need;
pub use open::{CallSites, GroupsByPackage, OpenGroup, OpenNeed, OpenResource};
pub use scope::Scope;
