//! Contexts. A context is one function with one set of arguments.

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};

use rustc_hash::{FxHashMap, FxHashSet};

use super::guard::Guard;
use super::limits::{EXACT_CONTEXT_VARIABLES, MAX_RUNS, MIN_EXACT_CONTEXTS, WIDENED_CONTEXTS};
use super::site::SiteId;
use super::symbols::InFile;
use super::value::{Atom, ContextId, Value};
use super::values::Values;
use crate::checker::needs::go::syntax::ir::Function;

impl ContextId {
    /// Stands for the process, which calls the initialisers and `main`. It is never evaluated.
    pub(super) const ROOT: Self = Self(0);
}

/// Where an object or closure is made. Its code can run only if that place is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    pub(super) context: ContextId,
    pub(super) guard: Guard,
}

/// A call from one context to another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Edge {
    pub callee: ContextId,
    pub guard: Guard,
    /// Where the receiver or the closure was made.
    pub origin: Option<Origin>,
    /// The line of the call, if it leads into a dependency. Otherwise it is 0.
    pub line: u32,
}

pub(super) struct Recorded<R> {
    pub request: R,
    pub guard: Guard,
    /// Where the object that the request is about was made.
    pub origin: Option<Origin>,
}

pub(super) struct Context<'a, R> {
    pub function: InFile<'a, Function>,
    /// For a function literal, the context that holds the variables which it captures.
    pub parent: Option<ContextId>,
    /// The parameters, and then the type parameters.
    pub arguments: &'a [Value],
    pub results: Vec<Value>,
    pub calls: Vec<Edge>,
    pub requests: Vec<Recorded<R>>,
    /// The contexts that use the results.
    callers: Vec<ContextId>,
    /// More than one call site uses it, so none of them may change its arguments.
    is_shared: bool,
    /// A library calls it, and so gets its results.
    pub is_callback: bool,
    pub is_running: bool,
    /// Something that it read has changed since it last ran.
    pub is_stale: bool,
    pub runs: u32,
}

/// A function, with the context that it captures if it is a literal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Callee {
    pub function: *const Function,
    pub parent: Option<ContextId>,
}

/// One call site in one context, with one of the things that it can call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct CallKey<'a> {
    pub caller: ContextId,
    pub site: SiteId,
    pub callee: Callee,
    pub receiver: Option<Atom<'a>>,
}

pub(super) struct Contexts<'a, R> {
    all: Vec<Context<'a, R>>,
    by_arguments: FxHashMap<(Callee, &'a [Value]), ContextId>,
    by_call: FxHashMap<CallKey<'a>, ContextId>,
    counts: FxHashMap<Callee, usize>,
    /// The context that takes all further calls of a function that has too many.
    overflow: FxHashMap<Callee, ContextId>,
    /// The pairs of caller and callee that are in `Context::callers`.
    known_callers: FxHashSet<(ContextId, ContextId)>,
    /// The stale contexts.
    queue: VecDeque<ContextId>,
    /// A context that is out of date, and has run too often to run again.
    pub first_over_run_limit: Option<ContextId>,
}

impl<'a, R> Contexts<'a, R> {
    pub fn new(main: InFile<'a, Function>) -> Self {
        let mut contexts = Self {
            all: Vec::new(),
            by_arguments: FxHashMap::default(),
            by_call: FxHashMap::default(),
            counts: FxHashMap::default(),
            overflow: FxHashMap::default(),
            known_callers: FxHashSet::default(),
            queue: VecDeque::new(),
            first_over_run_limit: None,
        };
        contexts.add(main, None, &[]);
        contexts
    }

    fn add(
        &mut self,
        function: InFile<'a, Function>,
        parent: Option<ContextId>,
        arguments: &'a [Value],
    ) -> ContextId {
        self.all.push(Context {
            function,
            parent,
            arguments,
            results: vec![Value::EMPTY; function.node.results.len()],
            calls: Vec::new(),
            requests: Vec::new(),
            callers: Vec::new(),
            is_shared: false,
            is_callback: false,
            is_running: false,
            is_stale: false,
            runs: 0,
        });
        ContextId(self.all.len() as u32 - 1)
    }

    pub fn all(&self) -> &[Context<'a, R>] {
        &self.all
    }

    /// Queues a context to be evaluated again.
    pub fn invalidate(&mut self, id: ContextId) {
        let context = &mut self[id];
        if context.is_stale || id == ContextId::ROOT {
            return;
        }
        if context.runs >= MAX_RUNS {
            self.first_over_run_limit.get_or_insert(id);
            return;
        }
        context.is_stale = true;
        self.queue.push_back(id);
    }

    pub fn has_queued(&self) -> bool {
        !self.queue.is_empty()
    }

    pub fn next_queued(&mut self) -> Option<ContextId> {
        self.queue.pop_front()
    }

    pub fn add_caller(&mut self, callee: ContextId, caller: ContextId) {
        if self.known_callers.insert((caller, callee)) {
            self[callee].callers.push(caller);
        }
    }

    /// Stores a context's results, and queues the callers that used other results. `running` is
    /// the context that is waiting for these.
    pub fn set_results(&mut self, id: ContextId, results: Vec<Value>, running: ContextId) {
        if self[id].results == results {
            return;
        }
        self[id].results = results;
        for caller in self[id].callers.clone() {
            // With only one call site, the waiting caller cannot have used the old results yet.
            if caller != running || self[id].is_shared {
                self.invalidate(caller);
            }
        }
    }

    /// The context that only this call uses, if there is one, with `arguments` added to its own.
    /// Reusing it keeps the identity of the objects that it made.
    pub fn reuse(
        &mut self,
        call: CallKey<'a>,
        arguments: &[Value],
        values: &mut Values<'a>,
    ) -> Option<ContextId> {
        let id = *self.by_call.get(&call)?;
        if self[id].is_shared {
            return None;
        }
        let before = self[id].arguments;
        if self.add_arguments(id, arguments, values) {
            self.by_arguments.remove(&(call.callee, before));
        }
        Some(id)
    }

    /// Whether these arguments would need a new context, and the function has enough exact ones.
    pub fn must_widen(&self, callee: Callee, function: &Function, arguments: &[Value]) -> bool {
        self.count(callee) >= max_exact_contexts(function)
            && !self.by_arguments.contains_key(&(callee, arguments))
    }

    pub fn find_or_add(
        &mut self,
        call: CallKey<'a>,
        function: InFile<'a, Function>,
        arguments: &[Value],
        values: &mut Values<'a>,
    ) -> ContextId {
        let id = match self.find(call.callee, arguments, values) {
            Some(id) => {
                self[id].is_shared = true;
                id
            }
            None => self.add_for(
                call.callee,
                function,
                values.arena.alloc_slice_copy(arguments),
            ),
        };
        self.by_call.insert(call, id);
        id
    }

    fn find(
        &mut self,
        callee: Callee,
        arguments: &[Value],
        values: &mut Values<'a>,
    ) -> Option<ContextId> {
        if let Some(&id) = self.by_arguments.get(&(callee, arguments)) {
            return Some(id);
        }
        let overflow = *self.overflow.get(&callee)?;
        self.add_arguments(overflow, arguments, values);
        Some(overflow)
    }

    fn add_for(
        &mut self,
        callee: Callee,
        function: InFile<'a, Function>,
        arguments: &'a [Value],
    ) -> ContextId {
        let id = self.add(function, callee.parent, arguments);
        self.invalidate(id);
        let count = self.count(callee);
        self.counts.insert(callee, count + 1);
        if count >= max_exact_contexts(function.node) + WIDENED_CONTEXTS {
            self.overflow.insert(callee, id);
        } else {
            self.by_arguments.insert((callee, arguments), id);
        }
        id
    }

    fn count(&self, callee: Callee) -> usize {
        self.counts.get(&callee).copied().unwrap_or(0)
    }

    /// Joins `more` into a context's arguments, and returns whether that changed them.
    fn add_arguments(&mut self, id: ContextId, more: &[Value], values: &mut Values<'a>) -> bool {
        let before = self[id].arguments;
        if before == more {
            return false;
        }
        let pairs = before.iter().zip(more);
        let joined: Vec<_> = pairs.map(|(old, new)| values.join(*old, *new)).collect();
        if joined == before {
            return false;
        }
        self[id].arguments = values.arena.alloc_slice_copy(&joined);
        self.invalidate(id);
        true
    }
}

fn max_exact_contexts(function: &Function) -> usize {
    let variables = function.shared.len() + 2;
    MIN_EXACT_CONTEXTS.max(EXACT_CONTEXT_VARIABLES / variables)
}

impl<'a, R> Index<ContextId> for Contexts<'a, R> {
    type Output = Context<'a, R>;

    fn index(&self, id: ContextId) -> &Self::Output {
        &self.all[id.index()]
    }
}

impl<R> IndexMut<ContextId> for Contexts<'_, R> {
    fn index_mut(&mut self, id: ContextId) -> &mut Self::Output {
        &mut self.all[id.index()]
    }
}
