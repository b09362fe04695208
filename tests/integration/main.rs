//! Tests of the real binary, as users run it.

mod imports;
mod offline;
#[cfg(feature = "service")]
mod service;
#[cfg(feature = "service")]
mod sim;
#[cfg(feature = "service")]
mod simulator;
mod support;
