//! The Kubernetes objects that a package installs, and their parser. Every kind of package uses these.

mod model;
mod mounts;
pub mod olm;
mod parse;
mod pods;
mod secrets;
pub mod yaml;

pub use model::{ApiService, ConfigMap, Container, Crd, Manifests, Object, Workload};
pub use parse::{Document, LineMap, Reader, SameLines, parse, parse_for_olm};
pub use secrets::{HiddenSettings, HiddenValue, SecretSettings};
