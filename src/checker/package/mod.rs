//! Runs helm safely and parses what it renders.

mod blocks;
mod cache;
mod dependencies;
mod diagnosis;
mod discover;
mod dormant;
mod failure;
mod fence;
mod files;
mod helm;
mod manifest;
mod parse;
#[cfg(feature = "service")]
mod probe;
mod render;
mod template;
mod workload;
mod yaml;

pub use discover::{discover, name_of};
pub use dormant::{Gate, Host};
pub use failure::Failure;
pub use files::{join, resolve};
pub use manifest::{ApiService, ConfigMap, Container, Crd, Insertion, Manifests, Object, Workload};
pub use parse::{Document, parse};
#[cfg(feature = "service")]
pub use probe::probe;
pub use render::{Release, Rendered, Renderer};
