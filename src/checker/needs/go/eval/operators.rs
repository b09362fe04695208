//! Logical, comparison and string operators.

use super::evaluator::Evaluator;
use super::hooks::Models;
use super::limits::{MAX_COMBINATIONS, MAX_STRING_BYTES};
use super::taint::Taint;
use super::value::{Atom, TypeId, Value};
use crate::checker::needs::go::syntax::ir::{Expr, Operator};

impl<'a, M: Models<'a>> Evaluator<'a, M> {
    pub(super) fn not(&self, operand: Value) -> Value {
        let negated = match self.values.boolean(operand) {
            Some(truth) => Value::of_bool(!truth),
            None => Value::UNKNOWN,
        };
        negated.tainted(operand.taint)
    }

    /// Evaluates `left && right` or `left || right`, whose right side runs under a condition.
    pub(super) fn eval_and_or(
        &mut self,
        operator: Operator,
        left: &'a Expr,
        right: &'a Expr,
    ) -> Value {
        let left = self.eval(left);
        let outcomes = self.outcomes(left);
        let reaches_right = if operator == Operator::Or {
            outcomes.if_false
        } else {
            outcomes.if_true
        };
        let Some(doubts) = reaches_right else {
            return left;
        };
        let right = self.with_doubts(doubts, |eval| eval.eval(right));
        self.and_or(operator, left, right)
    }

    pub(super) fn and_or(&self, operator: Operator, left: Value, right: Value) -> Value {
        // One true operand decides `||`, and one false operand decides `&&`.
        let deciding = operator == Operator::Or;
        match (self.values.boolean(left), self.values.boolean(right)) {
            (Some(truth), _) if truth == deciding => left,
            (_, Some(truth)) if truth == deciding => right,
            (Some(_), Some(_)) => right.tainted(left.taint),
            (Some(_), None) => right,
            (None, Some(_)) => left,
            (None, None) => Value::UNKNOWN.tainted(left.taint | right.taint),
        }
    }

    pub(super) fn binary(&mut self, operator: Operator, left: Value, right: Value) -> Value {
        if matches!(operator, Operator::Less | Operator::Greater)
            && self.is_threshold_test(left, right)
        {
            return Value::UNKNOWN;
        }
        self.map_pairs(left, right, |eval, a, b| match (operator, a, b) {
            (Operator::Equal, _, _) => are_equal(a, b),
            (Operator::Add, Atom::Str(a), Atom::Str(b))
                if a.len() + b.len() <= MAX_STRING_BYTES =>
            {
                eval.values.of_string([a, b].concat())
            }
            (Operator::Less, Atom::Int(a), Atom::Int(b)) => Value::of_bool(a < b),
            (Operator::Greater, Atom::Int(a), Atom::Int(b)) => Value::of_bool(a > b),
            _ => Value::UNKNOWN,
        })
    }

    /// Whether a setting is compared with a number from the cluster, as in `len(jobs) >= maxJobs`.
    /// Such a setting is a threshold, and turns nothing off.
    fn is_threshold_test(&self, left: Value, right: Value) -> bool {
        let is_data = |side: Value| !side.taint.any() && self.values.any(side, Atom::is_unknown);
        (is_data(left) && right.taint.has(Taint::CONFIG))
            || (is_data(right) && left.taint.has(Taint::CONFIG))
    }

    pub(super) fn equal(&mut self, left: Value, right: Value) -> Value {
        self.binary(Operator::Equal, left, right)
    }

    /// The union of what `each` returns for every pair of an atom of `left` and one of `right`.
    pub fn map_pairs(
        &mut self,
        left: Value,
        right: Value,
        each: impl Fn(&mut Self, Atom<'a>, Atom<'a>) -> Value,
    ) -> Value {
        let pairs = self.values.atoms(left).len() * self.values.atoms(right).len();
        let mut result = Value::UNKNOWN;
        if pairs <= MAX_COMBINATIONS {
            result = self
                .map_atoms(left, |eval, a| {
                    eval.map_atoms(right, |eval, b| each(eval, a, b))
                })
                .or(Value::UNKNOWN);
        }
        let is_known = matches!(self.values.atoms(result), [only] if !only.is_unknown());
        let is_library_constant = |side| matches!(self.values.atoms(side), [Atom::External(_)]);
        if is_known || is_library_constant(left) || is_library_constant(right) {
            return result.tainted(left.taint | right.taint);
        }
        // If a known setting is compared with an object's data, only the data is unknown.
        result.tainted(self.values.undecided_taint(left) | self.values.undecided_taint(right))
    }
}

fn are_equal(a: Atom<'_>, b: Atom<'_>) -> Value {
    // Sorting the pair puts an unknown or nil atom first.
    match (a.min(b), a.max(b)) {
        (Atom::Nil(_), Atom::Nil(_)) => Value::TRUE,
        (
            Atom::Nil(_),
            Atom::Object(_)
            | Atom::Function(_)
            | Atom::Method(..)
            | Atom::Pointer(_)
            | Atom::Handle(_),
        ) => Value::FALSE,
        (Atom::Nil(TypeId::UNKNOWN), other) if other.is_constant() => Value::FALSE,
        (Atom::Bool(_), Atom::Bool(_))
        | (Atom::Int(_), Atom::Int(_))
        | (Atom::Str(_), Atom::Str(_)) => Value::of_bool(a == b),
        // Two constants from the same library package are assumed to have different values.
        (Atom::External(a), Atom::External(b)) if a.package == b.package => {
            Value::of_bool(a.name == b.name)
        }
        _ => Value::UNKNOWN,
    }
}
