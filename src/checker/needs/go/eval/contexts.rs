//! Which function runs with which arguments, and when it has to run again.

use crate::checker::needs::Doubt;
use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::value::{Atom, ClosureId, ContextId, Value};
use super::{Frame, Guard, In, Machine, Site};
use crate::checker::needs::go::library::Demand;
use crate::checker::needs::go::syntax::ir::Function;

const MAX_CONTEXTS: usize = 250_000;
/// A deeper call waits in the queue, which bounds the stack.
const MAX_NESTING: u32 = 500;
/// What recording a request counts for, which bounds their number.
const DEMAND_STEPS: u64 = 80;
const MAX_RUNS: u32 = 12;
/// A function gets contexts with exact arguments until they hold about this many variables.
const EXACT_SLOTS: usize = 300;
const MIN_EXACT_CONTEXTS: usize = 6;
/// Further contexts that tell types apart. After them, all calls share one.
const WIDE_CONTEXTS: usize = 80;

/// Once a program has taken this many steps, a function that has made no request, itself or through
/// others, gets no more than its first context and `IDLE_STEPS`.
const THRIFT_STEPS: u64 = 200_000;
const IDLE_STEPS: u64 = 8_000;

/// What all of a function's contexts have taken and given.
#[derive(Clone, Copy)]
struct Yield {
    first: ContextId,
    steps: u64,
    has_requests: bool,
}

/// Where an object or closure is made. Its code can run only if that place is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    pub(super) context: ContextId,
    pub(super) guard: Guard,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Edge {
    pub callee: ContextId,
    pub guard: Guard,
    pub origin: Option<Origin>,
}

#[derive(Clone, Copy)]
pub(super) struct Closure<'a> {
    pub function: In<'a, Function>,
    /// The context that a literal's free variables are in.
    pub parent: Option<ContextId>,
    pub type_arguments: &'a [Value],
    pub origin: Option<Origin>,
}

pub(super) struct Context<'a> {
    pub function: In<'a, Function>,
    pub parent: Option<ContextId>,
    /// Parameters, then type parameters.
    arguments: &'a [Value],
    results: Vec<Value>,
    pub edges: Vec<Edge>,
    pub demands: Vec<Demand<'a>>,
    callers: Vec<ContextId>,
    /// More than one call site uses it, so none may change its arguments.
    shared: bool,
    /// A library calls it, and so gets its results.
    is_callback: bool,
    running: bool,
    stale: bool,
    runs: u32,
}

type Callee = (*const Function, Option<ContextId>);

#[derive(Default)]
pub(super) struct Contexts<'a> {
    pub all: Vec<Context<'a>>,
    by_arguments: FxHashMap<(Callee, &'a [Value]), ContextId>,
    by_site: FxHashMap<(ContextId, usize, Callee, Option<Atom<'a>>), ContextId>,
    counts: FxHashMap<Callee, usize>,
    overflow: FxHashMap<Callee, ContextId>,
    yields: FxHashMap<*const Function, Yield>,
    called: FxHashSet<(ContextId, ContextId)>,
    queue: VecDeque<ContextId>,
    pub closures: Vec<Closure<'a>>,
    closure_ids: FxHashMap<(Callee, &'a [Value]), ClosureId>,
}

impl<'a> Contexts<'a> {
    /// The first context stands for the process, and never runs.
    pub fn new(main: In<'a, Function>) -> Self {
        let mut contexts = Self::default();
        contexts.add(main, None, &[]);
        contexts.all[0].runs = MAX_RUNS;
        contexts
    }

    fn add(
        &mut self,
        function: In<'a, Function>,
        parent: Option<ContextId>,
        arguments: &'a [Value],
    ) -> ContextId {
        self.all.push(Context {
            function,
            parent,
            arguments,
            results: vec![Value::EMPTY; function.0.results.len()],
            edges: Vec::new(),
            demands: Vec::new(),
            callers: Vec::new(),
            shared: false,
            is_callback: false,
            running: false,
            stale: false,
            runs: 0,
        });
        ContextId(self.all.len() as u32 - 1)
    }

    pub fn is_settled(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn invalidate(&mut self, id: ContextId) {
        let context = &mut self.all[id.index()];
        if !context.stale && context.runs < MAX_RUNS {
            context.stale = true;
            self.queue.push_back(id);
        }
    }
}

impl<'a> Machine<'a> {
    pub(super) fn is_exhausted(&self) -> bool {
        self.steps > self.max_steps
            || self.contexts.all.len() > MAX_CONTEXTS
            || self.is_out_of_memory()
    }

    pub(super) fn here(&self) -> Origin {
        Origin {
            context: self.frame.context,
            guard: self.frame.guard,
        }
    }

    pub(super) fn closure(&mut self, closure: Closure<'a>) -> Value {
        let contexts = &mut self.contexts;
        let key = (
            (std::ptr::from_ref(closure.function.0), closure.parent),
            closure.type_arguments,
        );
        let id = *contexts
            .closure_ids
            .entry(key)
            .or_insert(ClosureId(contexts.closures.len() as u32));
        match contexts.closures.get_mut(id.index()) {
            Some(known) => known.origin = known.origin.max(closure.origin),
            None => contexts.closures.push(closure),
        }
        self.values.one(Atom::Function(id))
    }

    /// Records a request that the running context makes.
    pub fn record(&mut self, mut demand: Demand<'a>) {
        self.steps += DEMAND_STEPS;
        if self.is_exhausted() {
            return;
        }
        demand.doubts |= self.frame.guard.0;
        self.contexts.all[self.frame.context.index()]
            .demands
            .push(demand);
    }

    /// Notes that the running function goes on if the read that it made last is refused.
    pub fn tolerate_refusal(&mut self) {
        let demands = &mut self.contexts.all[self.frame.context.index()].demands;
        let line = demands.last().map(|last| last.line);
        let of_last_call = demands
            .iter_mut()
            .rev()
            .take_while(|demand| Some(demand.line) == line);
        for demand in of_last_call.filter(|demand| matches!(demand.verbs, "get" | "list")) {
            demand.doubts.insert(Doubt::ForbiddenHandled);
        }
    }

    /// Calls a function that takes nothing.
    pub(super) fn call_plain(&mut self, function: In<'a, Function>) -> Vec<Value> {
        self.enter(
            Closure {
                function,
                parent: None,
                type_arguments: &[],
                origin: None,
            },
            None,
            &[],
            &Site::default(),
        )
    }

    /// Calls a function whose arguments already match its parameters.
    pub(super) fn enter(
        &mut self,
        closure: Closure<'a>,
        receiver: Option<Atom<'a>>,
        arguments: &[Value],
        site: &Site,
    ) -> Vec<Value> {
        let is_client = |value: &Value| {
            self.values
                .atoms(*value)
                .iter()
                .any(|atom| matches!(atom, Atom::Api(_)))
        };
        let idle = self.idle_context(closure.function.0);
        let idle = idle.filter(|_| !arguments.is_empty() && !arguments.iter().any(is_client));
        let caller = self.frame.context;
        let callee =
            idle.unwrap_or_else(|| self.context_for(closure, receiver, arguments, site.id));
        let edge = Edge {
            callee,
            guard: self.frame.guard,
            origin: closure.origin,
        };
        self.contexts.all[caller.index()].edges.push(edge);
        if idle.is_some() {
            arguments
                .iter()
                .for_each(|argument| self.release_functions(*argument, site.id));
            let In(function, file) = closure.function;
            let results = self.contexts.all[callee.index()].results.clone();
            let widened = results
                .into_iter()
                .zip(&function.results)
                .map(|(value, result)| {
                    let (ty, wide) = (self.world.resolve(&result.ty, file), self.widen(value));
                    let any = self.values.join(wide, Value::UNKNOWN);
                    self.coerce(any, ty)
                });
            return widened.collect();
        }
        if site.deferred
            && !std::mem::replace(&mut self.contexts.all[callee.index()].is_callback, true)
        {
            self.contexts.invalidate(callee);
        }
        let context = &self.contexts.all[callee.index()];
        if context.stale && !context.running && !site.deferred && self.nesting < MAX_NESTING {
            self.evaluate(callee);
        }
        if !site.deferred && self.contexts.called.insert((caller, callee)) {
            self.contexts.all[callee.index()].callers.push(caller);
        }
        self.contexts.all[callee.index()].results.clone()
    }

    /// The one context that stands for a function that is not worth more.
    fn idle_context(&self, function: &Function) -> Option<ContextId> {
        let known = self
            .contexts
            .yields
            .get(&std::ptr::from_ref(function))
            .filter(|_| self.steps > THRIFT_STEPS)?;
        (!known.has_requests && known.steps > IDLE_STEPS).then_some(known.first)
    }

    fn note_yield(&mut self, id: ContextId, steps: u64) {
        let Contexts { all, yields, .. } = &mut self.contexts;
        let function_of = |id: ContextId| std::ptr::from_ref(all[id.index()].function.0);
        let calls_one = |edge: &Edge| {
            yields
                .get(&function_of(edge.callee))
                .is_some_and(|known| known.has_requests)
        };
        let has_requests =
            !all[id.index()].demands.is_empty() || all[id.index()].edges.iter().any(calls_one);
        let known = yields.entry(function_of(id)).or_insert(Yield {
            first: id,
            steps: 0,
            has_requests,
        });
        (known.steps, known.has_requests) =
            (known.steps + steps, known.has_requests || has_requests);
    }

    fn context_for(
        &mut self,
        Closure {
            function, parent, ..
        }: Closure<'a>,
        receiver: Option<Atom<'a>>,
        arguments: &[Value],
        site: usize,
    ) -> ContextId {
        let callee = (std::ptr::from_ref(function.0), parent);
        let site = (self.frame.context, site, callee, receiver);
        let previous = self.contexts.by_site.get(&site).copied();
        // Growing a site's own context keeps the identity of the objects that it made.
        if let Some(own) = previous.filter(|id| !self.contexts.all[id.index()].shared) {
            let before = self.contexts.all[own.index()].arguments;
            if self.grow(own, arguments) {
                self.contexts.by_arguments.remove(&(callee, before));
            }
            return own;
        }
        let count = self.contexts.counts.get(&callee).copied().unwrap_or(0);
        let exact_limit = MIN_EXACT_CONTEXTS.max(EXACT_SLOTS / (function.0.shared.len() + 2));
        let mut arguments = arguments.to_vec();
        let mut known = self
            .contexts
            .by_arguments
            .get(&(callee, &arguments[..]))
            .copied();
        if known.is_none() && count >= exact_limit {
            arguments
                .iter_mut()
                .for_each(|argument| *argument = self.widen(*argument));
            known = self
                .contexts
                .by_arguments
                .get(&(callee, &arguments[..]))
                .copied();
        }
        if known.is_none()
            && let Some(&overflow) = self.contexts.overflow.get(&callee)
        {
            self.grow(overflow, &arguments);
            known = Some(overflow);
        }
        let id = known.unwrap_or_else(|| {
            let arguments = &*self.values.arena.alloc_slice_copy(&arguments);
            let id = self.contexts.add(function, parent, arguments);
            self.contexts.invalidate(id);
            self.contexts.counts.insert(callee, count + 1);
            if count >= exact_limit + WIDE_CONTEXTS {
                self.contexts.overflow.insert(callee, id);
            } else {
                self.contexts.by_arguments.insert((callee, arguments), id);
            }
            id
        });
        self.contexts.all[id.index()].shared = known.is_some();
        self.contexts.by_site.insert(site, id);
        id
    }

    fn grow(&mut self, id: ContextId, more: &[Value]) -> bool {
        let before = self.contexts.all[id.index()].arguments;
        if before == more {
            return false;
        }
        let joined: Vec<_> = before
            .iter()
            .zip(more)
            .map(|(a, b)| self.values.join(*a, *b))
            .collect();
        let grew = joined != before;
        if grew {
            self.contexts.all[id.index()].arguments = self.values.arena.alloc_slice_copy(&joined);
            self.contexts.invalidate(id);
        }
        grew
    }

    /// Forgets constants, and which object of an API type this is.
    fn widen(&mut self, value: Value) -> Value {
        let wide = self.map(value, |this, atom| match atom {
            Atom::Str(_) | Atom::Int(_) | Atom::External(_) => Value::UNKNOWN,
            Atom::Object(object) if this.values.objects[object.index()].1 => {
                this.unknown(this.type_of_object(object))
            }
            _ => this.values.one(atom),
        });
        wide.tainted(value.taint)
    }

    fn evaluate(&mut self, id: ContextId) {
        let context = &mut self.contexts.all[id.index()];
        (context.running, context.stale, context.runs) = (true, false, context.runs + 1);
        context.edges.clear();
        context.demands.clear();
        let (In(function, file), arguments) = (context.function, context.arguments);
        let caller = std::mem::replace(&mut self.frame, Frame::new(id, context.function));
        let (visiting, steps_before) = (std::mem::take(&mut self.visiting), self.steps);

        let slots = function
            .parameters
            .iter()
            .map(|p| p.slot)
            .chain(function.type_parameters.iter().copied());
        slots
            .zip(arguments)
            .for_each(|(slot, argument)| self.declare(slot, *argument));
        for result in &function.results {
            let zero = self.zero_of(&result.ty);
            self.declare(result.slot, zero);
        }
        self.block(&function.body);
        let mut results = std::mem::take(&mut self.frame.results);
        for (value, result) in results.iter_mut().zip(&function.results) {
            let ty = self.world.resolve(&result.ty, file);
            *value = self.coerce(*value, ty);
        }
        if self.contexts.all[id.index()].is_callback {
            self.frame.guard = Guard(Doubt::LibraryCallback.into());
            results
                .iter()
                .for_each(|result| self.release(*result, std::ptr::from_ref(function).addr()));
        }

        (self.frame, self.visiting) = (caller, visiting);
        self.note_yield(id, self.steps - steps_before);
        let context = &mut self.contexts.all[id.index()];
        context.running = false;
        context.edges.sort_unstable();
        context.edges.dedup();
        if context.results != results {
            context.results = results;
            // The caller that is waiting for these results has not used the old ones in this run.
            let waiting = (!context.shared).then_some(self.frame.context);
            for caller in context
                .callers
                .clone()
                .into_iter()
                .filter(|caller| Some(*caller) != waiting)
            {
                self.contexts.invalidate(caller);
            }
        }
    }

    /// Runs stale contexts until none is left, or `limit` steps have been taken in all.
    pub(super) fn settle(&mut self, limit: u64) {
        while self.steps < limit
            && !self.is_exhausted()
            && let Some(id) = self.contexts.queue.pop_front()
        {
            let context = &self.contexts.all[id.index()];
            let is_idle = context.runs > 0
                && self
                    .idle_context(context.function.0)
                    .is_some_and(|first| first != id);
            if context.stale && !is_idle {
                self.evaluate(id);
            }
        }
    }
}
