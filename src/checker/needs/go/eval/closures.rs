//! Function values.

use std::ops::Index;

use rustc_hash::FxHashMap;

use super::contexts::{Callee, Origin};
use super::symbols::InFile;
use super::value::{ClosureId, ContextId, Value};
use crate::checker::needs::go::syntax::ir::Function;

#[derive(Clone, Copy)]
pub(super) struct Closure<'a> {
    pub function: InFile<'a, Function>,
    /// For a function literal, the context that holds the variables which it captures.
    pub parent: Option<ContextId>,
    pub type_arguments: &'a [Value],
    pub origin: Option<Origin>,
}

impl<'a> Closure<'a> {
    /// A package-level function, which captures nothing.
    pub fn top_level(function: InFile<'a, Function>) -> Self {
        Self {
            function,
            parent: None,
            type_arguments: &[],
            origin: None,
        }
    }

    pub fn callee(&self) -> Callee {
        Callee {
            function: self.function.node,
            parent: self.parent,
        }
    }
}

#[derive(Default)]
pub(super) struct Closures<'a> {
    all: Vec<Closure<'a>>,
    /// By callee and type arguments.
    ids: FxHashMap<(Callee, &'a [Value]), ClosureId>,
}

impl<'a> Closures<'a> {
    pub fn intern(&mut self, closure: Closure<'a>) -> ClosureId {
        let key = (closure.callee(), closure.type_arguments);
        if let Some(&id) = self.ids.get(&key) {
            let known = &mut self.all[id.index()];
            known.origin = known.origin.max(closure.origin);
            return id;
        }
        let id = ClosureId(self.all.len() as u32);
        self.all.push(closure);
        self.ids.insert(key, id);
        id
    }
}

impl<'a> Index<ClosureId> for Closures<'a> {
    type Output = Closure<'a>;

    fn index(&self, id: ClosureId) -> &Closure<'a> {
        &self.all[id.index()]
    }
}
