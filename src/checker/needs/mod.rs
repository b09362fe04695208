//! Who needs which permission, and why.

pub mod declared;
pub mod go;
pub mod implied;
pub mod installer;
mod need;

pub use need::{Cause, Certainty, Need, Scope};
