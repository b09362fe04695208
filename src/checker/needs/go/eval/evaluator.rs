//! The evaluator's state, and a run from start to end.

use std::collections::BTreeMap;

use bumpalo::Bump;

use super::closures::Closures;
use super::contexts::{Contexts, Origin, Recorded};
use super::costs::Costs;
use super::frame::{Flow, Frame};
use super::heap::Heap;
use super::hooks::Models;
use super::invocation::Invocation;
use super::limits::{
    Budget, DROPPED_FUNCTION_STEPS, Limit, MAX_ARENA_BYTES, MAX_CELLS, MAX_CONTEXTS, MAX_VISITS,
    REQUEST_STEPS,
};
use super::reach::CallGraph;
use super::site::CallSite;
use super::symbols::{Declared, InFile, Symbols};
use super::taint::Taint;
use super::value::{Atom, ContextId, FileId, Symbol, Value};
use super::values::Values;
use crate::checker::needs::Doubts;
use crate::checker::needs::go::repository::Closure;

pub struct Evaluator<'a, M: Models<'a>> {
    pub symbols: Symbols<'a>,
    pub values: Values<'a>,
    pub invocation: &'a Invocation,
    pub models: M,
    pub(super) heap: Heap<'a>,
    pub(super) contexts: Contexts<'a, M::Request>,
    pub(super) closures: Closures<'a>,
    pub(super) costs: Costs,
    pub(super) budget: Budget,
    pub(super) frame: Frame<'a>,
    /// The lookups through embedded fields and containers that are under way. They can form a cycle.
    pub(super) visiting: Vec<(Atom<'a>, &'a str)>,
    /// For each limit that was reached, the first context that reached it.
    pub(super) limits_reached: BTreeMap<Limit, ContextId>,
}

impl<'a, M: Models<'a>> Evaluator<'a, M> {
    /// Runs the initialisers of all the program's packages, and then the `main` of the first.
    /// Returns `None` if there is no `main`.
    pub fn run(
        arena: &'a Bump,
        program: &'a Closure<'a>,
        invocation: &'a Invocation,
        models: M,
        max_steps: u64,
    ) -> Option<Self> {
        let symbols = Symbols::new(program);
        let package = symbols.sources().first()?.package;
        let Declared::Function(main) = symbols.declared(Symbol {
            package,
            name: "main",
        })?
        else {
            return None;
        };
        let mut eval = Self {
            symbols,
            values: Values::new(arena),
            invocation,
            models,
            heap: Heap::default(),
            contexts: Contexts::new(main),
            closures: Closures::default(),
            costs: Costs::default(),
            budget: Budget::new(max_steps),
            frame: Frame::new(ContextId::ROOT, main),
            visiting: Vec::new(),
            limits_reached: BTreeMap::new(),
        };
        eval.run_initializers();
        eval.call_without_arguments(main);
        eval.run_queue(u64::MAX);

        // Evaluating dropped functions can drop ever more of them, so they have their own limit.
        let limit = 2 * eval.budget.steps + DROPPED_FUNCTION_STEPS;
        while eval.budget.steps < limit && eval.call_dropped_functions() {
            eval.run_queue(limit);
        }
        eval.collect_limits();
        Some(eval)
    }

    fn run_initializers(&mut self) {
        // Imported packages come after those that import them.
        for index in (0..self.symbols.sources().len()).rev() {
            let id = FileId(index as u32);
            let file = self.symbols.source(id).file;
            for global in &file.globals {
                if global.has_effects {
                    self.call_without_arguments(InFile::new(&global.initializer, id));
                }
            }
            for function in &file.functions {
                if &*function.name == "init" && function.receiver.is_none() {
                    self.call_without_arguments(InFile::new(function, id));
                }
            }
        }
    }

    pub fn steps(&self) -> u64 {
        self.budget.steps
    }

    /// Whether the run ended because there was nothing left to evaluate, rather than at a limit.
    pub fn is_complete(&self) -> bool {
        !self.is_exhausted() && !self.contexts.has_queued() && !self.values.has_dropped_functions()
    }

    pub fn call_graph(&self) -> CallGraph<'_, 'a, M::Request> {
        CallGraph::new(&self.contexts, &self.symbols)
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.budget.is_spent()
            || self.contexts.all().len() > MAX_CONTEXTS
            || self.heap.cell_count() > MAX_CELLS
            || self.values.arena.allocated_bytes() > MAX_ARENA_BYTES
    }

    /// Records a request that the running function makes. `origin` is where its object was made.
    pub fn record(&mut self, request: M::Request, origin: Option<Origin>) {
        self.budget.spend(REQUEST_STEPS);
        if self.is_exhausted() {
            return;
        }
        let guard = self.frame.conditions.guard;
        self.contexts[self.frame.context].requests.push(Recorded {
            request,
            guard,
            origin,
        });
    }

    /// The requests that the running function has recorded so far, the latest first.
    pub fn recent_requests(&mut self) -> impl Iterator<Item = &mut M::Request> {
        let recorded = self.contexts[self.frame.context].requests.iter_mut();
        recorded.rev().map(|recorded| &mut recorded.request)
    }

    /// Runs `body` as if under a condition with these doubts. All that it calls or records has them.
    pub fn with_doubts<T>(
        &mut self,
        doubts: impl Into<Doubts>,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.frame.conditions.guard;
        self.frame.conditions.guard = outer.and(doubts.into());
        let result = body(self);
        self.frame.conditions.guard = outer;
        result
    }

    /// Notes that the call being made ends the process.
    pub fn exit(&mut self, flow: Flow) {
        self.frame.exit = Some(flow);
    }

    /// Stands for the call or literal that the running function evaluated last.
    pub fn latest_site(&self) -> CallSite {
        CallSite {
            line: self.frame.line,
            ..CallSite::default()
        }
    }

    /// The path of the running function's file.
    pub fn current_path(&self) -> &'a str {
        self.symbols.source(self.frame.file).path
    }

    /// Whether the running function is a dependency's.
    pub fn is_in_dependency(&self) -> bool {
        self.symbols.source(self.frame.file).is_dependency
    }

    pub(super) fn current_origin(&self) -> Origin {
        Origin {
            context: self.frame.context,
            guard: self.frame.conditions.guard,
        }
    }

    /// Runs `body`, unless a lookup of `name` in `atom` is already under way.
    pub fn unless_visiting<T: Default>(
        &mut self,
        atom: Atom<'a>,
        name: &'a str,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        if self.visiting.contains(&(atom, name)) || self.is_exhausted() {
            return T::default();
        }
        if self.visiting.len() >= MAX_VISITS {
            self.reach_limit(Limit::Depth);
            return T::default();
        }
        self.budget.spend(1);
        self.visiting.push((atom, name));
        let result = body(self);
        self.visiting.pop();
        result
    }

    /// The union of what `each` returns for the atoms of `value`.
    pub fn map_atoms(
        &mut self,
        value: Value,
        mut each: impl FnMut(&mut Self, Atom<'a>) -> Value,
    ) -> Value {
        let atoms = self.values.atoms(value);
        self.budget.spend(atoms.len() as u64);
        if let [atom] = atoms {
            return each(self, *atom);
        }
        let results = atoms.iter().map(|atom| each(self, *atom)).collect();
        self.union(results)
    }

    /// The value that can be anything that one of `values` can be.
    pub fn union(&mut self, mut values: Vec<Value>) -> Value {
        // Joins are cached, but joining many values one by one takes quadratic time.
        const MAX_JOINED_ONE_BY_ONE: usize = 3;
        values.sort_unstable();
        values.dedup();
        if values.len() <= MAX_JOINED_ONE_BY_ONE {
            let mut union = Value::EMPTY;
            for value in values {
                union = self.values.join(union, value);
            }
            return union;
        }
        let mut atoms = Vec::new();
        let mut taint = Taint::NONE;
        for value in values {
            atoms.extend_from_slice(self.values.atoms(value));
            taint |= value.taint;
        }
        self.budget.spend(atoms.len() as u64 / 4);
        self.values.of(atoms).tainted(taint)
    }
}
