//! What the evaluator knows of code outside the repository.

mod admission;
mod api_server;
mod arguments;
mod client_go;
mod commands;
mod controller_runtime;
mod demand;
mod events;
mod foreign;
mod identity;
mod indirect;
mod kinds;
mod manager;
mod objects;
mod on_behalf;
mod owners;
mod rest;
mod settings;
mod standard;
mod tables;

use crate::checker::needs::{Doubt, Doubts};
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

pub use arguments::Invocation;
pub use demand::{Demand, Found};
pub use kinds::{Catalog, Target, is_version};

use super::eval::{Atom, Machine, ObjectId, Site, Symbol, Taint, TypeId, Value};
use super::repository::Module;
use super::syntax::ir::Composite;
use crate::checker::rbac::{Permission, PolicyRule};
use controller_runtime::Reads;
use identity::Identity;
use rest::Request;

pub struct Library<'a> {
    catalog: &'a Catalog<'a>,
    pub invocation: &'a Invocation,
    module: Option<&'a Module>,
    /// What the account is granted, in any namespace.
    held: &'a [&'a PolicyRule],
    bound_roles: BTreeSet<String>,
    borrowers: BTreeSet<String>,
    targets: FxHashMap<TypeId, Option<Target<'a>>>,
    api_types: FxHashMap<TypeId, bool>,
    callbacks: FxHashMap<TypeId, Vec<&'a str>>,
}

/// A value that a library made. Values named `namespace` and `options` are the program's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Api<'a> {
    /// A typed, dynamic, metadata or REST client of the cluster that the program runs in.
    Clientset,
    /// A group's typed client, by the lower-case name of its accessor without the version.
    Group(&'a str),
    Resource {
        target: Option<Target<'a>>,
        kind: TypeId,
        namespace: Value,
    },
    Factory {
        namespace: Value,
        group: &'a str,
    },
    Informer {
        target: Option<Target<'a>>,
        kind: TypeId,
        namespace: Value,
    },
    Lister(TypeId),
    Request(Request<'a>),
    /// An option that confines something to a namespace.
    InNamespace(Value),
    /// A controller-runtime manager, or what it hands out that shares its cache.
    Manager {
        options: Value,
    },
    Builder {
        options: Value,
    },
    Client {
        reads: Reads,
        subresource: &'a str,
    },
    /// Of events, in this API group.
    Recorder(&'a str),
    Broadcaster(&'a str),
    Lock {
        kind: Value,
        namespace: Value,
        name: Value,
    },
    Identity(Identity<'a>),
    /// An object's content as a map, which still has the object's kind.
    Content(Value),
    /// A kingpin flag that is being described.
    Flag {
        name: &'a str,
        default: Value,
        variable: Option<&'a str>,
    },
}

impl<'a> Library<'a> {
    pub fn new(
        catalog: &'a Catalog<'a>,
        invocation: &'a Invocation,
        module: Option<&'a Module>,
        held: &'a [&'a PolicyRule],
    ) -> Self {
        Self {
            catalog,
            invocation,
            module,
            held,
            bound_roles: BTreeSet::new(),
            borrowers: BTreeSet::new(),
            targets: FxHashMap::default(),
            api_types: FxHashMap::default(),
            callbacks: FxHashMap::default(),
        }
    }

    /// A call that would be refused for this many kinds at once is not given them all. Their flows were mixed up.
    fn doubts_of_crowd(
        &self,
        verb: &str,
        subresource: &str,
        targets: impl Iterator<Item = Target<'a>>,
    ) -> Doubts {
        const MAX_REFUSED: usize = 5;
        let refused: BTreeSet<_> = targets
            .filter(|target| !self.is_granted(verb, *target, subresource))
            .collect();
        Doubts::when(refused.len() > MAX_REFUSED, Doubt::TooManyKinds)
    }

    fn is_granted(&self, verb: &str, target: Target<'_>, subresource: &str) -> bool {
        let permission = Permission::new(verb, target.group, target.with_subresource(subresource));
        self.held
            .iter()
            .any(|rule| rule.allows_for_some_name(&permission))
    }

    /// Whether the program is built with a release of `module` that is older than `version`.
    fn predates(&self, module: &str, version: (u32, u32)) -> bool {
        self.module
            .and_then(|own| own.version_of(module))
            .is_some_and(|own| own != (0, 0) && own < version)
    }
}

impl<'a> Machine<'a> {
    pub fn library_function(&mut self, function: Symbol<'a>, site: &Site) -> Vec<Value> {
        if let Some(results) = self
            .standard_function(function, site)
            .or_else(|| self.setting_function(function, site))
        {
            return results;
        }
        if self.makes_foreign_client(function, site) {
            return vec![Value::FOREIGN];
        }
        // A workload runs in a cluster.
        if function.name == "InClusterConfig" {
            return vec![Value::UNKNOWN, Value::NO_ERROR];
        }
        self.on_behalf(function, site);
        let known = (self.identity_function(function, site))
            .or_else(|| self.runtime_function(function, site))
            .or_else(|| self.client_go_function(function, site))
            .or_else(|| self.command_function(function, site))
            .or_else(|| self.indirect_function(function, site));
        vec![known.unwrap_or_else(|| self.opaque_function(function, site))]
    }

    pub fn library_method(
        &mut self,
        receiver: Atom<'a>,
        taint: Taint,
        name: &'a str,
        site: &Site,
    ) -> Vec<Value> {
        if receiver == Atom::Foreign {
            return vec![Value::FOREIGN];
        }
        if let Some(value) = self.setting_method(receiver, name, site) {
            return vec![value];
        }
        let modelled = self.api_of(receiver).and_then(|api| {
            // Its type alone does not say whose client this is.
            let is_doubtful = !matches!(receiver, Atom::Api(_)) && self.has_foreign_clients();
            self.at_most(
                Doubts::when(is_doubtful, Doubt::MaybeOtherCredentials),
                |this| {
                    (this.client_go_method(api, name, site))
                        .or_else(|| this.runtime_method(api, name, site))
                },
            )
        });
        let known = modelled
            .or_else(|| self.wrapped_client_method(receiver, name, site))
            .or_else(|| self.group_accessor(name, site))
            .or_else(|| self.command_method(receiver, name, site))
            .or_else(|| self.identity_method(receiver, name, site))
            .or_else(|| self.object_method(receiver, taint, name, site))
            .or_else(|| self.indirect_method(receiver, name, site));
        vec![known.unwrap_or_else(|| self.opaque_method(receiver, taint, name, site))]
    }

    /// What `atom` is to a library: as it was made, or else going by its type.
    fn api_of(&mut self, atom: Atom<'a>) -> Option<Api<'a>> {
        if let Atom::Api(id) = atom {
            return Some(self.values.api_of(id));
        }
        let ty = self.world.underlying(self.type_of(atom));
        let symbol = self
            .world
            .name_of(ty)
            .filter(|_| self.world.declaration(ty).is_none())?;
        self.runtime_type(symbol)
            .or_else(|| self.client_go_type(symbol))
    }

    fn apis_of(&mut self, value: Value) -> Vec<Api<'a>> {
        let value = self.dereference(value);
        self.values
            .atoms(value)
            .iter()
            .filter_map(|atom| self.api_of(*atom))
            .collect()
    }

    fn is_foreign(&self, value: Value) -> bool {
        let atoms = self.values.atoms(value);
        atoms.contains(&Atom::Foreign)
            && atoms
                .iter()
                .all(|atom| matches!(atom, Atom::Foreign | Atom::Nil(_)))
    }

    pub fn library_constant(&mut self, symbol: Symbol<'a>) -> Option<Value> {
        let known = tables::CONSTANTS
            .iter()
            .find(|(name, _)| *name == symbol.name);
        match known.filter(|_| symbol.package.contains("k8s.io/") || symbol.package == "net/http") {
            Some((_, text)) => Some(self.values.one(Atom::Str(text))),
            None => self
                .identity_constant(symbol)
                .or_else(|| self.setting_constant(symbol)),
        }
    }

    /// A literal of a library's type, as the value that stands for it.
    pub fn library_literal(
        &mut self,
        id: ObjectId,
        literal: &'a Composite,
        entries: &[(Option<Value>, Value)],
    ) -> Option<Value> {
        let ty = self.type_of_object(id);
        self.note_feature_defaults(ty, entries);
        let symbol = self
            .world
            .name_of(ty)
            .filter(|_| self.world.declaration(ty).is_none())?;
        let object = self.object(id);
        let site = Site {
            id: std::ptr::from_ref(literal).addr(),
            line: literal.line,
            ..Site::default()
        };
        self.note_flag_literal(symbol, object);
        (self.identity_literal(symbol, object, entries))
            .or_else(|| self.indirect_literal(symbol, object, &site))
    }
}
