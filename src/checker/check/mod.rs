//! Runs a check from start to end. `run` has the stages, and each stage has a file.

mod across;
mod audit_logs;
mod budget;
mod compare;
mod declarations;
mod drift;
mod experiments;
mod explore;
mod failures;
mod inspect;
mod inspector;
#[cfg(feature = "service")]
mod installs;
mod intended_namespace;
mod load;
mod lost_coverage;
mod plan;
mod released;
mod releases;
mod request;
mod run;
mod sides;
mod target;
mod unknowns;
mod unproved;
mod unused_settings;
mod waivers;

#[cfg(feature = "service")]
pub use installs::default_installs;
pub use releases::releases;
pub use request::{Input, Overrides};
pub use run::{Checked, Checker};
