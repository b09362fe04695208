//! `if` and `switch`.

use super::evaluator::Evaluator;
use super::frame::{Conditions, Flow, Locals};
use super::guard::Guard;
use super::hooks::Models;
use super::taint::Taint;
use super::value::Value;
use crate::checker::needs::go::syntax::ir::{Arm, Expr, Operator};
use crate::checker::needs::{Doubt, Doubts};

/// The two ways that a condition can go. Each has its doubts, or is `None` if it is ruled out.
pub(super) struct Outcomes {
    pub if_true: Option<Doubts>,
    pub if_false: Option<Doubts>,
    /// What the choice depends on.
    taint: Taint,
}

/// The paths that reach the end of a branch.
#[derive(Default)]
struct Join {
    locals: Option<Locals>,
    /// The guard of the most direct one.
    guard: Option<Guard>,
    /// An arm does not reach the end, and not because of an error.
    has_early_exit: bool,
}

impl<'a, M: Models<'a>> Evaluator<'a, M> {
    pub(super) fn outcomes(&self, condition: Value) -> Outcomes {
        let taint = condition.taint.only(Taint::CONFIG | Taint::DISCOVERY);
        let Some(truth) = self.values.boolean(condition) else {
            // A program has a use for all its own code, but seldom for all of a library's.
            let doubts =
                taint.doubts() | Doubts::when(self.is_in_dependency(), Doubt::LibraryCondition);
            return Outcomes {
                if_true: Some(doubts),
                if_false: Some(doubts),
                taint,
            };
        };
        let mut outcomes = Outcomes {
            if_true: Some(Doubts::NONE),
            if_false: None,
            taint: Taint::NONE,
        };
        if condition.taint.has(Taint::UNSET) {
            // The value is a guess at a setting's default, so the other way is not ruled out.
            outcomes = Outcomes {
                if_true: Some(Doubts::when(
                    !self.invocation.is_assumed,
                    Doubt::AssumedDefault,
                )),
                if_false: Some(Doubt::SettingProbablyOff.into()),
                taint,
            };
        }
        if !truth {
            std::mem::swap(&mut outcomes.if_true, &mut outcomes.if_false);
        }
        outcomes
    }

    /// Whether an arm of an `if` chain, or of a `switch` on `subject`, is taken.
    pub(super) fn test_arm(&mut self, subject: Option<Value>, arm: &'a Arm) -> Value {
        let mut matches = None;
        for test in &arm.tests {
            let mut result = self.eval(test);
            if let Some(subject) = subject {
                result = self.equal(subject, result);
            }
            matches = Some(match matches {
                Some(earlier) => self.and_or(Operator::Or, earlier, result),
                None => result,
            });
        }
        // `else` and `default` have no tests.
        matches.unwrap_or(Value::TRUE)
    }

    /// Whether an arm of a type switch is taken. Also declares the switch's variable in `binding`.
    pub(super) fn test_type_arm(
        &mut self,
        subject: Value,
        binding: Option<u32>,
        arm: &'a Arm,
    ) -> Value {
        let is_default = arm.tests.is_empty();
        let mut narrowed = if is_default { subject } else { Value::EMPTY };
        let mut matches = Value::of_bool(is_default);
        for ty in &arm.tests {
            let asserted = self.assert_type(subject, ty);
            narrowed = self.values.join(narrowed, asserted.value);
            matches = self.and_or(Operator::Or, matches, asserted.ok);
        }
        if let Some(slot) = binding {
            self.declare(slot, narrowed);
        }
        matches
    }

    /// Runs each arm that `test` does not rule out. `is_switch` says whether `break` ends it.
    pub(super) fn run_branch(
        &mut self,
        arms: &'a [Arm],
        is_switch: bool,
        test: impl Fn(&mut Self, &'a Arm) -> Value,
    ) -> Flow {
        let outer = self.frame.conditions;
        let outer_breaks = if is_switch {
            self.frame.breaks.take()
        } else {
            None
        };
        let mut join = Join::default();
        // The guard of the path on which no arm has been taken yet, and what that depends on.
        let mut untaken = Some(outer.guard);
        let mut taint = Taint::NONE;

        for arm in arms {
            let Some(guard) = untaken else { break };
            self.frame.conditions = Conditions {
                guard,
                taint: outer.taint | taint,
            };
            let condition = test(self, arm);
            let outcomes = self.outcomes(condition);
            if condition.taint.has(Taint::CONFIG) && self.values.boolean(condition).is_some() {
                self.frame.has_tested_setting = true;
            }
            let mut flow = Flow::Next;
            if let Some(doubts) = outcomes.if_true {
                let arm_taint = taint | outcomes.taint;
                self.frame.conditions = Conditions {
                    guard: guard.and(doubts),
                    taint: outer.taint | arm_taint,
                };
                flow = self.run_arm(arm, arm_taint, &mut join);
            }
            if flow != Flow::Failed {
                untaken = outcomes.if_false.map(|doubts| guard.and(doubts));
                taint |= outcomes.taint;
            } else if outcomes.if_false.is_none() && !self.requires_setting(arm, condition) {
                untaken = None;
            }
        }
        if untaken.is_some() {
            join.locals = self.merge_current_locals(join.locals, taint);
            join.guard = join.guard.max(untaken);
        }
        if is_switch {
            let breaks = std::mem::replace(&mut self.frame.breaks, outer_breaks);
            if breaks.is_some() {
                join.locals = self.merge_locals(join.locals, breaks, taint);
                join.has_early_exit = false;
            }
        }

        self.frame.conditions = outer;
        let Some(locals) = join.locals else {
            return if join.has_early_exit {
                Flow::Left
            } else {
                Flow::Failed
            };
        };
        self.frame.locals = locals;
        if join.has_early_exit {
            // After `if disabled { return }`, the rest of the block is under that condition too.
            self.frame.conditions = Conditions {
                guard: join.guard.unwrap_or(outer.guard),
                taint: outer.taint | taint,
            };
        }
        Flow::Next
    }

    /// Runs an arm on a copy of the locals, and adds its end to `join`.
    fn run_arm(&mut self, arm: &'a Arm, taint: Taint, join: &mut Join) -> Flow {
        let before = self.frame.locals.clone();
        self.budget.spend(before.len() as u64 / 8);
        let flow = self.run_block(&arm.body);
        let after = std::mem::replace(&mut self.frame.locals, before);
        match flow {
            Flow::Next => {
                join.locals = self.merge_locals(join.locals.take(), Some(after), taint);
                join.guard = join.guard.max(Some(self.frame.conditions.guard));
            }
            Flow::Left => join.has_early_exit = true,
            Flow::Failed => {}
        }
        flow
    }

    /// Whether an arm that has just failed rejects a missing setting. The workload is assumed to
    /// start, so the setting must reach it in a way that the chart does not show.
    fn requires_setting(&self, arm: &Arm, condition: Value) -> bool {
        condition.taint.any()
            && (self.frame.exit.is_some() || arm.tests.iter().any(tests_for_empty))
    }
}

fn tests_for_empty(test: &Expr) -> bool {
    match test {
        Expr::Binary(Operator::Or, operands) => operands.iter().any(tests_for_empty),
        Expr::Binary(Operator::Equal, operands) => match &operands[1] {
            Expr::Str(text) => text.is_empty(),
            other => matches!(other, Expr::Int(0)),
        },
        // As after `value, found := os.LookupEnv(name)`.
        Expr::Not(operand) => matches!(**operand, Expr::Local(_)),
        _ => false,
    }
}
