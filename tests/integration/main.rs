//! Tests of the real binary, as users run it.

mod imports;
mod offline;
#[cfg(not(feature = "service"))]
#[allow(dead_code, reason = "the simulator uses the rest")]
#[path = "sim/published.rs"]
mod published;
#[cfg(feature = "service")]
mod service;
#[cfg(feature = "service")]
mod sim;
#[cfg(feature = "service")]
mod simulator;
mod support;

#[cfg(feature = "service")]
use sim::published;
