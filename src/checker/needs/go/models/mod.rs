//! Models of the libraries that a Go program calls, which stand in for their source.
//!
//! To add one, write a file with a `MODEL` (see `model.rs`) and list it in `table.rs`. The files
//! without a `MODEL` are helpers that several models share.

mod access_reviews;
mod accessors;
mod admission;
mod api_server;
mod api_types;
mod apply;
mod callbacks;
mod catalog;
mod claims;
mod client_go;
mod client_users;
mod cluster_api;
mod commands;
mod constants;
mod context;
mod controller_runtime;
mod credentials;
mod dispatch;
mod docopt;
mod election;
mod environment;
mod events;
mod feature_gates;
mod flags;
mod gqlgen;
mod groups;
mod handle;
mod identity;
mod impersonation;
mod informers;
mod kinds;
mod kingpin;
mod knative;
mod kong;
mod merge;
mod model;
mod multicluster;
mod namespace_guess;
mod objects;
mod on_behalf;
mod outcome;
mod owners;
mod packages;
mod queues;
mod reflection;
mod request;
mod resource_client;
mod rest;
mod rotator;
mod runtime_cache;
mod runtime_client;
mod runtime_manager;
mod schema;
mod settings;
mod standard;
mod state;
mod streams;
mod struct_tags;
mod table;
mod target;
mod unknown;
mod unknown_clients;
mod urfave;
mod viper;
mod wrangler;

use bumpalo::Bump;

pub use outcome::Outcome;

use super::eval::{Evaluator, Invocation};
use super::repository::{Closure, Module};
use crate::checker::rbac::Resources;
use catalog::Catalog;
use state::Libraries;

/// Whether the models cover what a package does with a client, so that its source is not read.
pub fn stand_in_for(package: &str) -> bool {
    packages::is_modelled(package) || on_behalf::covers(package)
}

/// Evaluates a program with all the models. Returns `None` if it has no `main` function.
///
/// These arguments are all that the outcome depends on. The grants are not among them.
pub fn evaluate(
    program: &Closure<'_>,
    module: Option<&Module>,
    invocation: &Invocation,
    resources: &Resources,
    max_steps: u64,
) -> Option<Outcome> {
    let arena = Bump::new();
    let catalog = Catalog::new(resources, program);
    let libraries = Libraries::new(&catalog, module);
    let eval = Evaluator::run(&arena, program, invocation, libraries, max_steps)?;
    Some(Outcome::of(eval))
}
