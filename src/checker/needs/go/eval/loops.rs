//! `for` and `range`.

use super::evaluator::Evaluator;
use super::frame::{Conditions, Flow};
use super::hooks::Models;
use super::limits::{Limit, MAX_LOOP_PASSES};
use super::site::SiteId;
use super::taint::Taint;
use super::types::Type;
use super::value::{Atom, Value};
use crate::checker::needs::go::syntax::ir::{Expr, Stmt};

impl<'a, M: Models<'a>> Evaluator<'a, M> {
    pub(super) fn run_for(&mut self, condition: Option<&'a Expr>, body: &'a [Stmt]) {
        self.run_loop(Taint::NONE, |eval| {
            if let Some(condition) = condition {
                eval.eval(condition);
            }
            eval.run_block(body)
        });
    }

    /// Runs `for key, value := range over { body }`.
    pub(super) fn run_range(
        &mut self,
        key: Option<&'a Expr>,
        value: Option<&'a Expr>,
        over: &'a Expr,
        body: &'a [Stmt],
    ) {
        let over = self.eval(over);
        let elements = self.elements(over);
        let is_iterator = self
            .values
            .any(over, |atom| matches!(atom, Atom::Function(_)));
        if is_iterator {
            self.escape(over, SiteId::of(body));
        }
        if elements.is_empty() {
            return;
        }
        let keys = if !self.may_be_list(over) {
            self.keys(over).or(Value::UNKNOWN)
        } else if value.is_none() {
            // Channels and slices have one type here. A single variable gets a channel's elements
            // but a slice's indexes, so its constants cannot be trusted.
            self.without_constants(elements)
        } else {
            Value::UNKNOWN
        };
        // If a setting gives the elements, there may be none.
        let has_unknown_elements = self.values.any(elements, Atom::is_unknown);
        let taint = if has_unknown_elements {
            elements.taint
        } else {
            Taint::NONE
        };
        let elements = elements.tainted(self.values.undecided_taint(over));
        self.run_loop(taint, |eval| {
            if let Some(key) = key {
                eval.assign(key, keys);
            }
            if let Some(value) = value {
                eval.assign(value, elements);
            }
            eval.run_block(body)
        });
    }

    fn may_be_list(&mut self, value: Value) -> bool {
        let atoms = self.values.atoms(value);
        atoms.iter().any(|atom| {
            matches!(
                self.symbols.underlying_type(self.type_of(*atom)),
                Type::List(_)
            )
        })
    }

    fn without_constants(&mut self, value: Value) -> Value {
        self.map_atoms(value, |eval, atom| {
            if atom.is_constant() {
                Value::UNKNOWN
            } else {
                eval.values.one(atom)
            }
        })
    }

    /// Whether a variable can now be a client, a function or a type of struct that it could not be
    /// `before`. Another pass might then make another request.
    fn has_gained_references(&self, before: &[Value]) -> bool {
        for (&old, &new) in before.iter().zip(&self.frame.locals) {
            if old == new || old.is_empty() {
                continue;
            }
            let is_gained = |atom: Atom<'a>| match atom {
                Atom::Object(id) => {
                    let ty = self.type_of_object(id);
                    let is_struct = self.symbols.name_of(ty).is_some();
                    is_struct && !self.values.any(old, |known| self.type_of(known) == ty)
                }
                Atom::Handle(_) | Atom::Function(_) | Atom::Method(..) => {
                    !self.values.can_be(old, atom)
                }
                _ => false,
            };
            if self.values.any(new, is_gained) {
                return true;
            }
        }
        false
    }

    /// Runs a loop's body, and again if that changed a variable from outside the loop. `taint` is
    /// what decides whether the body runs at all.
    fn run_loop(&mut self, taint: Taint, body: impl Fn(&mut Self) -> Flow) {
        let outer = self.frame.conditions;
        let outer_breaks = self.frame.breaks.take();
        let outer_continues = self.frame.continues.take();
        for pass in 1..=MAX_LOOP_PASSES {
            self.frame.conditions = Conditions {
                guard: outer.guard.and(taint.doubts()),
                taint: outer.taint | taint,
            };
            let before = self.frame.locals.clone();
            let mut after = Some(before.clone());
            if body(self) == Flow::Next {
                after = self.merge_current_locals(after, taint);
            }
            for jump in [self.frame.breaks.take(), self.frame.continues.take()] {
                after = self.merge_locals(after, jump, taint);
            }
            self.frame.locals = after.unwrap_or_default();

            // A variable that was empty before is declared inside the loop.
            let mut pairs = before.iter().zip(&self.frame.locals);
            if pairs.all(|(old, new)| old == new || old.is_empty()) {
                break;
            }
            if pass == MAX_LOOP_PASSES && self.has_gained_references(&before) {
                self.reach_limit(Limit::LoopPasses);
            }
        }
        self.frame.conditions = outer;
        self.frame.breaks = outer_breaks;
        self.frame.continues = outer_continues;
    }
}
