//! Expressions.

use super::closures::Closure;
use super::containers::CommaOk;
use super::evaluator::Evaluator;
use super::hooks::Models;
use super::symbols::InFile;
use super::taint::Taint;
use super::value::{Atom, TypeId, Value};
use crate::checker::needs::go::syntax::ir::{Expr, Operator};

impl<'a, M: Models<'a>> Evaluator<'a, M> {
    pub(super) fn eval(&mut self, expr: &'a Expr) -> Value {
        self.budget.spend(1);
        self.budget.nesting += 1;
        let value = self.value_of(expr);
        self.budget.nesting -= 1;
        value
    }

    fn value_of(&mut self, expr: &'a Expr) -> Value {
        match expr {
            Expr::Unknown => Value::UNKNOWN,
            Expr::Nil => Value::NIL,
            Expr::Bool(truth) => Value::of_bool(*truth),
            Expr::Int(number) => self.values.one(Atom::Int(*number)),
            Expr::Str(text) => self.values.of_str(text),
            Expr::Local(local) => self.local(*local),
            Expr::Global(_) | Expr::Select(..) => self.eval_name(expr),
            Expr::Index(base, indexes) => self.eval_index(base, indexes).value,
            Expr::Call(call) => match self.eval_call(call).first() {
                Some(first) => first.or(Value::UNKNOWN),
                None => Value::UNKNOWN,
            },
            Expr::Composite(literal) => self.eval_literal(literal, TypeId::UNKNOWN),
            Expr::Function(function) => self.function_value(Closure {
                function: InFile::new(function, self.frame.file),
                parent: Some(self.frame.context),
                type_arguments: &[],
                origin: Some(self.current_origin()),
            }),
            Expr::Address(target) => self.address_of(target),
            Expr::Star(pointer) => {
                let pointer = self.eval(pointer);
                self.dereference(pointer)
            }
            Expr::Not(operand) => {
                let operand = self.eval(operand);
                self.not(operand)
            }
            Expr::Receive(channel) => {
                let channel = self.eval(channel);
                self.elements(channel).or(Value::UNKNOWN)
            }
            Expr::Binary(operator @ (Operator::And | Operator::Or), operands) => {
                self.eval_and_or(*operator, &operands[0], &operands[1])
            }
            Expr::Binary(operator, operands) => {
                let left = self.eval(&operands[0]);
                let right = self.eval(&operands[1]);
                self.binary(*operator, left, right)
            }
            Expr::Failed(error) => match self.eval(error) {
                Value::NO_ERROR => Value::FALSE,
                error => Value::UNKNOWN.tainted(error.taint.only(Taint::DISCOVERY)),
            },
            Expr::Assert(pair) => self.eval_assertion(pair).value,
            Expr::Zero(ty) => self.zero_value(ty),
            Expr::Typed(pair) => {
                let [value, ty] = &**pair;
                let value = self.eval(value);
                let ty = self.eval_type(ty);
                self.with_type(value, ty)
            }
            Expr::ListType(_) | Expr::MapType(_) | Expr::FuncType => self.type_value(expr),
        }
    }

    /// Evaluates the right side of an assignment to `count` targets.
    pub(super) fn eval_list(&mut self, exprs: &'a [Expr], count: usize) -> Vec<Value> {
        let mut values = match exprs {
            [Expr::Call(call)] => self.eval_call(call),
            [Expr::Index(base, indexes)] if count == 2 => {
                let CommaOk { value, ok } = self.eval_index(base, indexes);
                vec![value, ok]
            }
            [Expr::Assert(pair)] if count == 2 => {
                let CommaOk { value, ok } = self.eval_assertion(pair);
                vec![value, ok]
            }
            _ => exprs.iter().map(|expr| self.eval(expr)).collect(),
        };
        // A model often gives only a first result. The others depend on what that one does.
        let first = values.first().copied().unwrap_or_default();
        values.resize(
            count,
            Value::UNKNOWN.tainted(self.values.undecided_taint(first)),
        );
        for value in &mut values {
            *value = value.or(Value::UNKNOWN);
        }
        values
    }

    /// Evaluates `name`, `pkg.Name` or `base.name`.
    fn eval_name(&mut self, expr: &'a Expr) -> Value {
        if let Some(symbol) = self.symbols.symbol(expr, self.frame.file) {
            return self.global(symbol);
        }
        let Expr::Select(base, name) = expr else {
            return Value::UNKNOWN;
        };
        let base = self.eval(base);
        self.select(base, name)
    }

    fn eval_assertion(&mut self, [subject, ty]: &'a [Expr; 2]) -> CommaOk {
        let subject = self.eval(subject);
        self.assert_type(subject, ty)
    }

    /// Evaluates `base[indexes]`, which looks up an element or instantiates something generic.
    fn eval_index(&mut self, base: &'a Expr, indexes: &'a [Expr]) -> CommaOk {
        if let [Expr::Int(position)] = indexes
            && self.is_os_args(base)
        {
            return CommaOk {
                value: self.os_argument(*position),
                ok: Value::UNKNOWN,
            };
        }
        let base = self.eval(base);
        let value = match *self.values.atoms(base) {
            [Atom::Function(id)] => {
                let types: Vec<_> = indexes.iter().map(|ty| self.type_value(ty)).collect();
                let type_arguments = self.values.arena.alloc_slice_copy(&types);
                self.function_value(Closure {
                    type_arguments,
                    ..self.closures[id]
                })
            }
            [Atom::Type(_) | Atom::External(_)] => base,
            _ => {
                let key = self.eval_key(indexes);
                return self.look_up(base, key);
            }
        };
        CommaOk {
            value,
            ok: Value::UNKNOWN,
        }
    }

    pub(super) fn eval_key(&mut self, indexes: &'a [Expr]) -> Value {
        match indexes.first() {
            Some(key) => self.eval(key),
            None => Value::UNKNOWN,
        }
    }

    pub(super) fn function_value(&mut self, closure: Closure<'a>) -> Value {
        let id = self.closures.intern(closure);
        self.values.one(Atom::Function(id))
    }
}
