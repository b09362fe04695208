//! The service's own types. They do no I/O and know no vendor's JSON.

pub mod effect;
pub mod ids;
