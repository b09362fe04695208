//! What the models know and remember during one evaluation.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::catalog::Catalog;
use super::handle::Handle;
use super::target::Target;
use crate::checker::needs::go::eval::{Evaluator, Interner, TypeId};
use crate::checker::needs::go::repository::Module;

/// The evaluator, as the models see it.
pub type Eval<'a> = Evaluator<'a, Libraries<'a>>;

pub struct Libraries<'a> {
    pub catalog: &'a Catalog<'a>,
    module: Option<&'a Module>,
    pub handles: Interner<Handle<'a>>,
    /// The roles that the program binds, by name.
    pub bound_roles: BTreeSet<String>,
    /// The packages that are given a client, and have no model.
    pub unknown_client_users: BTreeSet<String>,
    /// The resources that the program names in an access review.
    pub reviewed_resources: BTreeSet<String>,
    pub cache: TypeCache<'a>,
}

/// The answers to questions that are asked about the same types again and again.
#[derive(Default)]
pub struct TypeCache<'a> {
    pub targets: FxHashMap<TypeId, Option<Target<'a>>>,
    pub is_api_type: FxHashMap<TypeId, bool>,
    pub is_plain_data: FxHashMap<TypeId, bool>,
    pub callback_methods: FxHashMap<TypeId, Vec<&'a str>>,
}

impl<'a> Libraries<'a> {
    pub fn new(catalog: &'a Catalog<'a>, module: Option<&'a Module>) -> Self {
        Self {
            catalog,
            module,
            handles: Interner::default(),
            bound_roles: BTreeSet::new(),
            unknown_client_users: BTreeSet::new(),
            reviewed_resources: BTreeSet::new(),
            cache: TypeCache::default(),
        }
    }

    /// Whether `go.mod` asks for a release of `dependency` before v0.`minor`.
    pub fn is_older_than(&self, dependency: &str, minor: u32) -> bool {
        match self.module.and_then(|module| module.version_of(dependency)) {
            // v0.0.0 is a pseudo-version, which says nothing about the release.
            None | Some((0, 0)) => false,
            Some(version) => version < (0, minor),
        }
    }
}
