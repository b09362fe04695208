//! Calls of the program's own functions: passing arguments, choosing a context and evaluating it.

use super::closures::Closure;
use super::contexts::{CallKey, Edge};
use super::evaluator::Evaluator;
use super::frame::Frame;
use super::guard::Guard;
use super::hooks::Models;
use super::limits::{Limit, MAX_NESTING};
use super::site::{CallSite, SiteId};
use super::symbols::InFile;
use super::taint::Taint;
use super::types::Type;
use super::value::{Atom, ContextId, TypeId, Value};
use crate::checker::needs::Doubt;
use crate::checker::needs::go::syntax::ir::{Expr, Function, Parameter};

/// Library types that are passed almost everywhere, and say nothing about requests. Telling their
/// values apart would only multiply contexts.
const IGNORED_ARGUMENT_TYPES: &[&str] = &["Context", "Logger"];

/// One of the things that a method's receiver can be.
#[derive(Clone, Copy)]
pub(super) struct Receiver<'a> {
    pub atom: Atom<'a>,
    pub taint: Taint,
}

impl<'a, M: Models<'a>> Evaluator<'a, M> {
    pub(super) fn call_without_arguments(&mut self, function: InFile<'a, Function>) -> Vec<Value> {
        self.enter(
            Closure::top_level(function),
            None,
            &[],
            &CallSite::default(),
        )
    }

    pub(super) fn call_closure(
        &mut self,
        closure: Closure<'a>,
        receiver: Option<Receiver<'a>>,
        site: &CallSite,
    ) -> Vec<Value> {
        let arguments = self.bind_arguments(closure, receiver, site);
        let mut results = self.enter(
            closure,
            receiver.map(|receiver| receiver.atom),
            &arguments,
            site,
        );
        for (value, declared) in results.iter_mut().zip(&closure.function.node.results) {
            if !value.is_empty() {
                continue;
            }
            // The result is not known yet. Nil adds nothing to what it turns out to be.
            let ty = self.symbols.resolve(&declared.ty, closure.function.file);
            *value = if self.symbols.name_of(ty).is_some() {
                self.values.one(Atom::Nil(ty))
            } else {
                self.unknown(ty)
            };
        }
        results
    }

    /// A value for each of the function's parameters, and then for each of its type parameters.
    fn bind_arguments(
        &mut self,
        closure: Closure<'a>,
        receiver: Option<Receiver<'a>>,
        site: &CallSite,
    ) -> Vec<Value> {
        let InFile {
            node: function,
            file,
        } = closure.function;
        let mut arguments = Vec::with_capacity(function.parameters.len());
        if let Some(receiver) = receiver {
            arguments.push(self.values.one(receiver.atom).tainted(receiver.taint));
        }
        arguments.extend_from_slice(&site.arguments);
        if function.variadic && !site.is_spread && !site.is_callback {
            self.pack_variadic(closure.function, &mut arguments, site.id);
        }
        arguments.resize(function.parameters.len(), Value::UNKNOWN);

        let mut types = closure.type_arguments.to_vec();
        types.resize(function.type_parameters.len(), Value::EMPTY);
        for (argument, parameter) in arguments.iter_mut().zip(&function.parameters) {
            let ty = self.symbols.resolve(&parameter.ty, file);
            if self.is_ignored_argument_type(ty) {
                *argument = Value::UNKNOWN;
            }
            *argument = self.with_type(*argument, ty);
            // A type argument that is not written out is inferred from the argument.
            if let Some(position) = type_parameter_of(parameter, function)
                && types[position].is_empty()
                && let [atom] = self.values.atoms(*argument)
            {
                types[position] = self.values.one(Atom::Type(self.type_of(*atom)));
            }
        }
        let unknown_type = self.values.one(Atom::Type(TypeId::UNKNOWN));
        arguments.extend(types.into_iter().map(|ty| ty.or(unknown_type)));
        arguments
    }

    fn is_ignored_argument_type(&self, ty: TypeId) -> bool {
        let name = self.symbols.name_of(ty);
        name.is_some_and(|symbol| IGNORED_ARGUMENT_TYPES.contains(&symbol.name))
            && !self.symbols.has_source(ty)
    }

    /// Replaces the arguments for a function's `...` parameter with one slice.
    fn pack_variadic(
        &mut self,
        function: InFile<'a, Function>,
        arguments: &mut Vec<Value>,
        site: SiteId,
    ) {
        let Some((variadic, fixed)) = function.node.parameters.split_last() else {
            return;
        };
        if arguments.len() < fixed.len() {
            return;
        }
        let elements = self.union(arguments.split_off(fixed.len()));
        let slice_type = self.symbols.resolve(&variadic.ty, function.file);
        let element_type = match self.symbols.ty(slice_type) {
            Type::List(element) => element,
            _ => TypeId::UNKNOWN,
        };
        if elements.is_empty() {
            arguments.push(Value::NIL);
        } else {
            arguments.push(self.new_list(site, element_type, elements));
        }
    }

    /// Calls a function whose arguments already match its parameters.
    fn enter(
        &mut self,
        closure: Closure<'a>,
        receiver: Option<Atom<'a>>,
        arguments: &[Value],
        site: &CallSite,
    ) -> Vec<Value> {
        if let Some(substitute) = self.substitute_for(closure, arguments) {
            self.reach_limit_in(Limit::ExpensiveFunction, substitute);
            self.add_edge(substitute, closure);
            for argument in arguments {
                self.escape_functions(*argument, site.id);
            }
            return self.approximate_results(substitute);
        }
        let caller = self.frame.context;
        let call = CallKey {
            caller,
            site: site.id,
            callee: closure.callee(),
            receiver,
        };
        let callee = self.choose_context(call, closure.function, arguments);
        self.add_edge(callee, closure);

        let context = &mut self.contexts[callee];
        if site.is_callback {
            // The caller does not use the results, so the callee can wait in the queue.
            if !context.is_callback {
                context.is_callback = true;
                self.contexts.invalidate(callee);
            }
        } else {
            if context.is_stale && !context.is_running && self.budget.nesting < MAX_NESTING {
                self.evaluate(callee);
            }
            self.contexts.add_caller(callee, caller);
        }
        self.contexts[callee].results.clone()
    }

    fn add_edge(&mut self, callee: ContextId, closure: Closure<'a>) {
        let is_dependency = |file| self.symbols.source(file).is_dependency;
        let enters_dependency =
            is_dependency(closure.function.file) && !is_dependency(self.frame.file);
        let edge = Edge {
            line: if enters_dependency {
                self.frame.line
            } else {
                0
            },
            callee,
            guard: self.frame.conditions.guard,
            origin: closure.origin,
        };
        self.contexts[self.frame.context].calls.push(edge);
    }

    /// The context to use instead of evaluating an expensive function for these arguments. A
    /// function that is given a handle, such as a client, is always evaluated.
    fn substitute_for(&self, closure: Closure<'a>, arguments: &[Value]) -> Option<ContextId> {
        let substitute = self
            .costs
            .substitute_context(closure.function.node, &self.budget)?;
        let is_handle = |value: &Value| {
            self.values
                .any(*value, |atom| matches!(atom, Atom::Handle(_)))
        };
        if arguments.is_empty() || arguments.iter().any(is_handle) {
            return None;
        }
        Some(substitute)
    }

    /// A context's results, widened so that they also cover other arguments.
    fn approximate_results(&mut self, id: ContextId) -> Vec<Value> {
        let function = self.contexts[id].function;
        let mut results = self.contexts[id].results.clone();
        for (value, declared) in results.iter_mut().zip(&function.node.results) {
            let ty = self.symbols.resolve(&declared.ty, function.file);
            let widened = self.widen(*value);
            let or_unknown = self.values.join(widened, Value::UNKNOWN);
            *value = self.with_type(or_unknown, ty);
        }
        results
    }

    fn choose_context(
        &mut self,
        call: CallKey<'a>,
        function: InFile<'a, Function>,
        arguments: &[Value],
    ) -> ContextId {
        if let Some(id) = self.contexts.reuse(call, arguments, &mut self.values) {
            return id;
        }
        if !self
            .contexts
            .must_widen(call.callee, function.node, arguments)
        {
            return self
                .contexts
                .find_or_add(call, function, arguments, &mut self.values);
        }
        let widened: Vec<_> = arguments.iter().map(|value| self.widen(*value)).collect();
        self.contexts
            .find_or_add(call, function, &widened, &mut self.values)
    }

    /// Forgets which constant, or which object of a plain data type, a value is.
    fn widen(&mut self, value: Value) -> Value {
        let widened = self.map_atoms(value, |eval, atom| match atom {
            Atom::Str(_) | Atom::Guess(_) | Atom::Int(_) | Atom::External(_) => Value::UNKNOWN,
            Atom::Object(id) if eval.values.object_type(id).is_plain_data => {
                eval.unknown(eval.type_of_object(id))
            }
            _ => eval.values.one(atom),
        });
        widened.tainted(value.taint)
    }

    /// Evaluates stale contexts until none is left, or the run has taken `max_steps` in all.
    pub(super) fn run_queue(&mut self, max_steps: u64) {
        while self.budget.steps < max_steps && !self.is_exhausted() {
            let Some(id) = self.contexts.next_queued() else {
                return;
            };
            let context = &self.contexts[id];
            let substitute = self
                .costs
                .substitute_context(context.function.node, &self.budget);
            let is_skipped = context.runs > 0 && substitute.is_some_and(|other| other != id);
            if !context.is_stale {
                continue;
            }
            if is_skipped {
                self.reach_limit_in(Limit::ExpensiveFunction, id);
            } else {
                self.evaluate(id);
            }
        }
    }

    fn evaluate(&mut self, id: ContextId) {
        self.collect_limits();
        let context = &mut self.contexts[id];
        context.is_running = true;
        context.is_stale = false;
        context.runs += 1;
        context.calls.clear();
        context.requests.clear();

        let callers_frame = std::mem::replace(&mut self.frame, Frame::new(id, context.function));
        let callers_visits = std::mem::take(&mut self.visiting);
        let steps_before = self.budget.steps;
        let results = self.run_body();
        self.collect_limits();
        self.frame = callers_frame;
        self.visiting = callers_visits;
        self.costs
            .add(id, self.budget.steps - steps_before, &self.contexts);

        let context = &mut self.contexts[id];
        context.is_running = false;
        context.calls.sort_unstable();
        context.calls.dedup();
        self.contexts.set_results(id, results, self.frame.context);
    }

    /// Runs the function of the current frame, and returns its results.
    fn run_body(&mut self) -> Vec<Value> {
        let function = self.frame.function;
        let arguments = self.contexts[self.frame.context].arguments;
        let parameter_slots = function.parameters.iter().map(|parameter| &parameter.slot);
        for (slot, argument) in parameter_slots
            .chain(&function.type_parameters)
            .zip(arguments)
        {
            self.declare(*slot, *argument);
        }
        for result in &function.results {
            let zero = self.zero_value(&result.ty);
            self.declare(result.slot, zero);
        }
        self.run_block(&function.body);

        let mut results = std::mem::take(&mut self.frame.results);
        for (value, declared) in results.iter_mut().zip(&function.results) {
            let ty = self.symbols.resolve(&declared.ty, self.frame.file);
            *value = self.with_type(*value, ty);
            // The default that `boolFromEnv(name, true)` returns is the setting's value.
            if self.frame.has_tested_setting && self.values.boolean(*value).is_some() {
                *value = value.tainted(Taint::CONFIG);
            }
            M::returned(self, *value, ty, SiteId::of(declared));
        }
        if self.contexts[self.frame.context].is_callback {
            // The library that gets the results may call them in turn.
            self.frame.conditions.guard = Guard(Doubt::LibraryCallback.into());
            for result in &results {
                self.escape(*result, SiteId::of(function));
            }
        }
        results
    }
}

/// If the parameter's type is `T` or `*T`, the position of `T` among the type parameters.
fn type_parameter_of(parameter: &Parameter, function: &Function) -> Option<usize> {
    let ty = match &parameter.ty {
        Expr::Star(target) => &**target,
        other => other,
    };
    let Expr::Local(local) = ty else { return None };
    function
        .type_parameters
        .iter()
        .position(|slot| *slot == local.slot)
}
