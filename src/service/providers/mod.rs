//! The CI systems that builds come from.

pub mod cloud_build;
