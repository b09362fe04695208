//! Call expressions, and calls of function values.

use super::evaluator::Evaluator;
use super::hooks::Models;
use super::site::{CallSite, SiteId};
use super::value::{Atom, Symbol, Value};
use crate::checker::needs::go::syntax::ir::{Call, Expr};
use crate::checker::needs::{Doubt, Doubts};

/// The steps that a call costs for each thing that it can call.
const DISPATCH_STEPS: u64 = 4;

impl CallSite {
    pub(super) fn of(call: &Call, arguments: Vec<Value>) -> Self {
        Self {
            id: SiteId::of(call),
            line: call.line,
            arguments,
            is_spread: call.spread,
            may_have_other_receiver: false,
            is_callback: false,
        }
    }
}

impl<'a, M: Models<'a>> Evaluator<'a, M> {
    pub(super) fn eval_call(&mut self, call: &'a Call) -> Vec<Value> {
        let symbol = self.symbols.symbol(&call.function, self.frame.file);
        if let Some(Symbol { package: "", name }) = symbol {
            return vec![self.call_builtin(name, call)];
        }
        if symbol.is_none()
            && let Expr::Select(receiver, name) = &call.function
        {
            let receiver = self.eval(receiver);
            let site = self.eval_arguments(call);
            if let Some(result) = M::intercept_call(self, "", name, &site) {
                return vec![result];
            }
            return self.call_method(receiver, name, &site);
        }
        let function = self.eval(&call.function);
        let site = self.eval_arguments(call);
        if let Some(symbol) = symbol
            && let Some(result) = M::intercept_call(self, symbol.package, symbol.name, &site)
        {
            return vec![result];
        }
        self.call_value(function, &site)
    }

    fn eval_arguments(&mut self, call: &'a Call) -> CallSite {
        let mut arguments = Vec::new();
        if let [Expr::Call(inner)] = &call.arguments[..] {
            // In `f(g())`, each result of `g` is an argument.
            arguments = self.eval_call(inner);
            if arguments.is_empty() {
                arguments.push(Value::UNKNOWN);
            }
        } else {
            arguments.extend(call.arguments.iter().map(|argument| self.eval(argument)));
        }
        self.frame.exit = None;
        self.frame.line = call.line;
        CallSite::of(call, arguments)
    }

    pub fn call_value(&mut self, function: Value, site: &CallSite) -> Vec<Value> {
        let function = self.dereference(function);
        self.dispatch(function, |eval, atom| match atom {
            Atom::Function(id) => eval.call_closure(eval.closures[id], None, site),
            Atom::Method(receiver, name) => {
                eval.unless_visiting(atom, name, |eval| eval.call_method(receiver, name, site))
            }
            Atom::Type(ty) => vec![eval.convert(site.argument(0), ty)],
            Atom::External(symbol) => M::call_function(eval, *symbol, site),
            Atom::Foreign => vec![Value::FOREIGN],
            _ => {
                eval.escape_arguments(site);
                vec![Value::UNKNOWN.tainted(function.taint)]
            }
        })
    }

    /// Calls `each` for everything that `target` can be, and joins the results.
    pub(super) fn dispatch(
        &mut self,
        target: Value,
        mut each: impl FnMut(&mut Self, Atom<'a>) -> Vec<Value>,
    ) -> Vec<Value> {
        let atoms = self.values.atoms(target);
        let mut doubts = Doubts::NONE;
        if atoms.iter().filter(|atom| !atom.is_remark()).count() > 1 {
            // A setting may pick among them, so none is sure to be called.
            doubts = target.taint.doubts();
            if atoms.contains(&Atom::Foreign) {
                doubts.insert(Doubt::MaybeOtherCredentials);
            }
        }
        let mut joined = Vec::new();
        for &atom in atoms {
            self.budget.spend(DISPATCH_STEPS);
            let results = self.with_doubts(doubts, |eval| each(eval, atom));
            self.join_results(&mut joined, &results);
        }
        joined
    }

    pub(super) fn join_results(&mut self, joined: &mut Vec<Value>, more: &[Value]) {
        if joined.len() < more.len() {
            joined.resize(more.len(), Value::EMPTY);
        }
        for (value, other) in joined.iter_mut().zip(more) {
            *value = self.values.join(*value, *other);
        }
    }

    /// The arguments from position `first` on, as one value.
    pub fn variadic_arguments(&mut self, site: &CallSite, first: usize) -> Value {
        let arguments = self.union(site.arguments.iter().skip(first).copied().collect());
        if site.is_spread {
            self.elements(arguments)
        } else {
            arguments
        }
    }
}
