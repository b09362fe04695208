//! The Kubernetes objects that a package installs, and their parser. Every kind of package uses these.

mod crds;
mod line_map;
mod model;
mod mounts;
pub mod olm;
mod parse;
mod pods;
mod reader;
mod secrets;
mod weight;
pub mod yaml;

pub use line_map::{LineMap, SameLines};
pub use model::{ApiService, ConfigMap, Container, Crd, Manifests, Object, Workload};
pub use parse::{Document, parse, parse_for_olm};
pub use reader::Reader;
pub use secrets::{HiddenSettings, HiddenValue, SecretSettings};
