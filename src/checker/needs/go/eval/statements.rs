//! Blocks and simple statements.

use super::evaluator::Evaluator;
use super::frame::{Flow, Locals};
use super::hooks::Models;
use super::taint::Taint;
use super::value::Value;
use crate::checker::needs::go::syntax::ir::{Expr, Local, Stmt};

impl<'a, M: Models<'a>> Evaluator<'a, M> {
    pub(super) fn run_block(&mut self, body: &'a [Stmt]) -> Flow {
        let guard = self.frame.conditions.guard;
        let mut statements = body.iter();
        while let Some(statement) = statements.next() {
            self.budget.spend(1);
            self.budget.nesting += 1;
            let flow = if self.is_exhausted() {
                Flow::Failed
            } else {
                self.run_statement(statement)
            };
            self.budget.nesting -= 1;
            if flow == Flow::Next {
                continue;
            }
            // Skip to the next label, which a `goto` can reach.
            let found_label = statements.any(|later| matches!(later, Stmt::Label));
            if !found_label {
                return flow;
            }
            self.frame.conditions.guard = guard;
        }
        Flow::Next
    }

    fn run_statement(&mut self, statement: &'a Stmt) -> Flow {
        match statement {
            Stmt::Expr(expr) => {
                self.frame.exit = None;
                self.eval(expr);
                if let (Expr::Call(_), Some(exit)) = (expr, self.frame.exit) {
                    return exit;
                }
            }
            Stmt::Assign {
                targets,
                values,
                declares,
            } => {
                let values = self.eval_list(values, targets.len());
                for (target, value) in targets.iter().zip(values) {
                    match target {
                        Expr::Local(local) if *declares => self.declare(local.slot, value),
                        _ => self.assign(target, value),
                    }
                }
            }
            Stmt::Return { values, fails } => {
                let flow = if *fails { Flow::Failed } else { Flow::Left };
                self.run_return(values, flow);
                return flow;
            }
            Stmt::Branch {
                subject,
                arms,
                breakable,
            } => {
                let subject = subject.as_ref().map(|subject| self.eval(subject));
                return self.run_branch(arms, *breakable, |eval, arm| eval.test_arm(subject, arm));
            }
            Stmt::TypeSwitch {
                subject,
                binding,
                arms,
            } => {
                let subject = self.eval(subject);
                return self.run_branch(arms, true, |eval, arm| {
                    eval.test_type_arm(subject, *binding, arm)
                });
            }
            Stmt::Loop { condition, body } => self.run_for(condition.as_ref(), body),
            Stmt::Range {
                key,
                value,
                over,
                body,
            } => self.run_range(key.as_ref(), value.as_ref(), over, body),
            Stmt::Send { channel, value } => {
                let channel = self.eval(channel);
                let value = self.eval(value);
                self.store_element(channel, Value::UNKNOWN, value);
            }
            Stmt::Label => {}
            Stmt::Break => {
                let earlier = self.frame.breaks.take();
                self.frame.breaks = self.merge_current_locals(earlier, self.frame.conditions.taint);
                return Flow::Left;
            }
            Stmt::Continue => {
                let earlier = self.frame.continues.take();
                self.frame.continues =
                    self.merge_current_locals(earlier, self.frame.conditions.taint);
                return Flow::Left;
            }
        }
        Flow::Next
    }

    fn run_return(&mut self, exprs: &'a [Expr], flow: Flow) {
        let declared = &self.frame.function.results;
        let values = if exprs.is_empty() {
            let named_results = declared.iter().map(|result| Local {
                up: 0,
                slot: result.slot,
            });
            named_results.map(|local| self.local(local)).collect()
        } else {
            self.eval_list(exprs, declared.len())
        };
        for (position, value) in values.into_iter().enumerate() {
            // The empty string in `return "", err` is not a namespace or a name.
            let is_before_error = flow == Flow::Failed && position + 1 < declared.len();
            // Nor does `return Config{}, err` say anything about the settings.
            let is_zero = self.values.string(value) == Some("")
                || matches!(exprs.get(position), Some(Expr::Composite(literal)) if literal.elements.is_empty());
            if is_before_error && is_zero {
                continue;
            }
            let value = value.tainted(self.frame.conditions.taint);
            if let Some(result) = self.frame.results.get_mut(position) {
                *result = self.values.join(*result, value);
            }
        }
    }

    pub(super) fn merge_current_locals(
        &mut self,
        other: Option<Locals>,
        taint: Taint,
    ) -> Option<Locals> {
        let current = self.frame.locals.clone();
        self.merge_locals(other, Some(current), taint)
    }

    /// The locals where two paths meet. `None` is a path that does not get there, and `taint` is
    /// what the choice of path depends on.
    pub(super) fn merge_locals(
        &mut self,
        first: Option<Locals>,
        second: Option<Locals>,
        taint: Taint,
    ) -> Option<Locals> {
        let Some(second) = second else { return first };
        let Some(mut merged) = first else {
            return Some(second);
        };
        for (value, other) in merged.iter_mut().zip(second) {
            if *value == other {
                continue;
            }
            if value.is_empty() || other.is_empty() {
                *value = value.or(other);
            } else {
                *value = self.values.join(*value, other).tainted(taint);
            }
        }
        Some(merged)
    }
}
