//! The flow of control within a function.

use super::value::{Atom, Taint, Value};
use super::{Guard, Machine, Place, Type};
use crate::checker::needs::go::syntax::ir::{Arm, Expr, Local, Operator, Stmt};
use crate::checker::needs::{Doubt, Doubts};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    Next,
    /// By `return`, `break` or `continue`.
    Left,
    /// With an error. What follows such a check is no less sure to run.
    Failed,
}

/// How sure each side of a condition is to be taken, if it can be.
pub(super) struct Sides {
    pub yes: Option<Doubts>,
    pub no: Option<Doubts>,
    doubt: Taint,
}

fn asks_if_empty(test: &Expr) -> bool {
    match test {
        Expr::Binary(Operator::Or, operands) => operands.iter().any(asks_if_empty),
        Expr::Binary(Operator::Equal, operands) => match &operands[1] {
            Expr::Str(text) => text.is_empty(),
            other => matches!(other, Expr::Int(0)),
        },
        // As after `value, found := os.LookupEnv(name)`.
        Expr::Not(operand) => matches!(**operand, Expr::Local(_)),
        _ => false,
    }
}

impl<'a> Machine<'a> {
    pub(super) fn block(&mut self, body: &'a [Stmt]) -> Flow {
        let guard = self.frame.guard;
        let mut statements = body.iter();
        while let Some(statement) = statements.next() {
            self.steps += 1;
            self.nesting += 1;
            let flow = if self.is_exhausted() {
                Flow::Failed
            } else {
                self.statement(statement)
            };
            self.nesting -= 1;
            if flow != Flow::Next {
                if !statements.any(|later| matches!(later, Stmt::Label)) {
                    return flow;
                }
                self.frame.guard = guard;
            }
        }
        Flow::Next
    }

    fn statement(&mut self, statement: &'a Stmt) -> Flow {
        match statement {
            Stmt::Expr(expr) => {
                self.frame.exit = None;
                self.eval(expr);
                if let (Some(flow), Expr::Call(_)) = (self.frame.exit, expr) {
                    return flow;
                }
            }
            Stmt::Assign {
                targets,
                values,
                declares,
            } => {
                for (target, value) in targets.iter().zip(self.eval_all(values, targets.len())) {
                    match target {
                        Expr::Local(local) if *declares => self.declare(local.slot, value),
                        _ => self.assign(target, value),
                    }
                }
            }
            Stmt::Return { values, fails } => {
                self.give_back(values, *fails);
                return if *fails { Flow::Failed } else { Flow::Left };
            }
            Stmt::Branch {
                subject,
                arms,
                breakable,
            } => {
                let subject = subject.as_ref().map(|subject| self.eval(subject));
                return self.branch(arms, *breakable, |this, arm| this.matches(subject, arm));
            }
            Stmt::TypeSwitch {
                subject,
                binding,
                arms,
            } => {
                let subject = self.eval(subject);
                return self.branch(arms, true, |this, arm| {
                    this.matches_type(subject, *binding, arm)
                });
            }
            Stmt::Loop { condition, body } => self.repeat(Taint::NONE, |this| {
                condition
                    .iter()
                    .for_each(|condition| _ = this.eval(condition));
                this.block(body)
            }),
            Stmt::Range {
                key,
                value,
                over,
                body,
            } => self.range(key.as_ref(), value.as_ref(), over, body),
            Stmt::Send { channel, value } => {
                let (channel, value) = (self.eval(channel), self.eval(value));
                self.store_element(channel, Value::UNKNOWN, value);
            }
            Stmt::Label => {}
            Stmt::Break => {
                let earlier = self.frame.breaks.take();
                self.frame.breaks =
                    self.merge(earlier, Some(self.frame.locals.clone()), self.frame.doubt);
                return Flow::Left;
            }
            Stmt::Continue => {
                let earlier = self.frame.continues.take();
                self.frame.continues =
                    self.merge(earlier, Some(self.frame.locals.clone()), self.frame.doubt);
                return Flow::Left;
            }
        }
        Flow::Next
    }

    fn give_back(&mut self, values: &'a [Expr], fails: bool) {
        let declared = &self.frame.function.results;
        let values = match values {
            [] => declared
                .iter()
                .map(|result| {
                    self.local(Local {
                        up: 0,
                        slot: result.slot,
                    })
                })
                .collect(),
            _ => self.eval_all(values, declared.len()),
        };
        for (position, value) in values.into_iter().enumerate() {
            // The empty string that comes with an error is no namespace or name.
            let is_filler =
                fails && position + 1 < declared.len() && self.values.string(value) == Some("");
            if !is_filler && let Some(result) = self.frame.results.get_mut(position) {
                *result = self.values.join(*result, value.tainted(self.frame.doubt));
            }
        }
    }

    pub(super) fn declare(&mut self, slot: u32, value: Value) {
        if self.frame.function.shared[slot as usize] {
            self.initialize(Place::Variable(self.frame.context, slot), value);
        } else {
            self.frame.locals[slot as usize] = value;
        }
    }

    pub(super) fn sides(&self, condition: Value) -> Sides {
        let doubt = condition.taint.only(Taint::CONFIG | Taint::DISCOVERY);
        match self.values.truth(condition) {
            Some(truth) if condition.taint.has(Taint::UNSET) => {
                let usual =
                    Doubts::when(!self.library.invocation.is_assumed, Doubt::AssumedDefault);
                let unusual = Doubts::from(Doubt::SettingProbablyOff);
                let (yes, no) = if truth {
                    (usual, unusual)
                } else {
                    (unusual, usual)
                };
                Sides {
                    yes: Some(yes),
                    no: Some(no),
                    doubt,
                }
            }
            Some(truth) => Sides {
                yes: truth.then_some(Doubts::NONE),
                no: (!truth).then_some(Doubts::NONE),
                doubt: Taint::NONE,
            },
            None => {
                let either = Some(doubt.doubts());
                Sides {
                    yes: either,
                    no: either,
                    doubt,
                }
            }
        }
    }

    fn matches(&mut self, subject: Option<Value>, arm: &'a Arm) -> Value {
        let tests = arm.tests.iter().map(|test| {
            let test = self.eval(test);
            subject.map_or(test, |subject| self.equal(subject, test))
        });
        let tests: Vec<_> = tests.collect();
        tests
            .into_iter()
            .reduce(|a, b| self.either(a, b, true))
            .unwrap_or(Value::TRUE)
    }

    fn matches_type(&mut self, subject: Value, binding: Option<u32>, arm: &'a Arm) -> Value {
        let mut narrowed = if arm.tests.is_empty() {
            subject
        } else {
            Value::EMPTY
        };
        let mut any = Value::of_bool(arm.tests.is_empty());
        for test in &arm.tests {
            let (value, holds) = self.assert(subject, test);
            narrowed = self.values.join(narrowed, value);
            any = self.either(any, holds, true);
        }
        binding
            .into_iter()
            .for_each(|slot| self.declare(slot, narrowed));
        any
    }

    fn branch(
        &mut self,
        arms: &'a [Arm],
        breakable: bool,
        test: impl Fn(&mut Self, &'a Arm) -> Value,
    ) -> Flow {
        let (outer_guard, outer_doubt) = (self.frame.guard, self.frame.doubt);
        let outer_breaks = if breakable {
            self.frame.breaks.take()
        } else {
            None
        };
        let (mut rest, mut doubt) = (Some(outer_guard), Taint::NONE);
        let (mut after, mut after_guard, mut some_left) = (None, None::<Guard>, false);
        for arm in arms {
            let Some(guard) = rest else { break };
            (self.frame.guard, self.frame.doubt) = (guard, outer_doubt | doubt);
            let condition = test(self, arm);
            let sides = self.sides(condition);
            let mut flow = Flow::Next;
            if let Some(yes) = sides.yes {
                (self.frame.guard, self.frame.doubt) =
                    (guard.and(yes), outer_doubt | doubt | sides.doubt);
                let before = self.frame.locals.clone();
                self.steps += before.len() as u64 / 8;
                flow = self.block(&arm.body);
                let locals = std::mem::replace(&mut self.frame.locals, before);
                some_left |= flow == Flow::Left;
                if flow == Flow::Next {
                    after = self.merge(after, Some(locals), doubt | sides.doubt);
                    after_guard = after_guard.max(Some(self.frame.guard));
                }
            }
            // A workload is taken to start: a setting that it insists on reaches it in some unseen way.
            let is_required = flow == Flow::Failed
                && condition.taint.any()
                && (self.frame.exit.is_some() || arm.tests.iter().any(asks_if_empty));
            rest = sides.no.or(is_required.then_some(Doubts::NONE)).map(|no| {
                if flow == Flow::Failed {
                    guard
                } else {
                    guard.and(no)
                }
            });
            doubt = doubt
                | if flow == Flow::Failed {
                    Taint::NONE
                } else {
                    sides.doubt
                };
        }
        if let Some(guard) = rest {
            after = self.merge(after, Some(self.frame.locals.clone()), doubt);
            after_guard = after_guard.max(Some(guard));
        }
        if breakable && let Some(broken) = std::mem::replace(&mut self.frame.breaks, outer_breaks) {
            (after, some_left) = (self.merge(after, Some(broken), doubt), false);
        }
        (self.frame.guard, self.frame.doubt) = if some_left {
            (after_guard.unwrap_or(outer_guard), outer_doubt | doubt)
        } else {
            (outer_guard, outer_doubt)
        };
        match after {
            Some(locals) => self.frame.locals = locals,
            None => return if some_left { Flow::Left } else { Flow::Failed },
        }
        Flow::Next
    }

    /// The locals after either of two paths, between which something tainted by `doubt` chooses.
    fn merge(
        &mut self,
        a: Option<Vec<Value>>,
        b: Option<Vec<Value>>,
        doubt: Taint,
    ) -> Option<Vec<Value>> {
        let Some(b) = b else { return a };
        let Some(mut a) = a else { return Some(b) };
        for (a, b) in a.iter_mut().zip(b).filter(|(a, b)| **a != *b) {
            *a = if a.is_empty() || b.is_empty() {
                a.or(b)
            } else {
                self.values.join(*a, b).tainted(doubt)
            };
        }
        Some(a)
    }

    /// Runs a loop's body, and once more if that changed a variable from outside it.
    fn repeat(&mut self, doubt: Taint, body: impl Fn(&mut Self) -> Flow) {
        let outer = (
            self.frame.guard,
            self.frame.doubt,
            self.frame.breaks.take(),
            self.frame.continues.take(),
        );
        for _ in 0..2 {
            self.frame.guard = outer.0.and(doubt.doubts());
            self.frame.doubt = outer.1 | doubt;
            let before = self.frame.locals.clone();
            let end = (body(self) == Flow::Next).then(|| self.frame.locals.clone());
            let jumps = [end, self.frame.breaks.take(), self.frame.continues.take()];
            let mut after = Some(before.clone());
            for locals in jumps {
                after = self.merge(after, locals, doubt);
            }
            self.frame.locals = after.unwrap_or_default();
            if before
                .iter()
                .zip(&self.frame.locals)
                .all(|(before, after)| before == after || before.is_empty())
            {
                break;
            }
        }
        (
            self.frame.guard,
            self.frame.doubt,
            self.frame.breaks,
            self.frame.continues,
        ) = outer;
    }

    fn range(
        &mut self,
        key: Option<&'a Expr>,
        value: Option<&'a Expr>,
        over: &'a Expr,
        body: &'a [Stmt],
    ) {
        let over = self.eval(over);
        let mut elements = self.elements(over);
        if self
            .values
            .atoms(over)
            .iter()
            .any(|atom| matches!(atom, Atom::Function(_)))
        {
            self.release(over, std::ptr::from_ref(body).addr());
        }
        if elements.is_empty() {
            return;
        }
        let is_list = |this: &mut Self, atom: &Atom<'a>| {
            let ty = this.world.underlying(this.type_of(*atom));
            matches!(this.world.ty(ty), Type::List(_))
        };
        // With one variable, a channel gives elements and a slice gives positions, which no one calls.
        let keys = if self
            .values
            .atoms(over)
            .iter()
            .any(|atom| is_list(self, atom))
        {
            if value.is_none() {
                self.without_constants(elements)
            } else {
                Value::UNKNOWN
            }
        } else {
            self.keys(over).or(Value::UNKNOWN)
        };
        let is_open = matches!(self.values.atoms(elements).first(), Some(Atom::Unknown(_)));
        let doubt = if is_open { elements.taint } else { Taint::NONE };
        elements = elements.tainted(self.values.doubt(over));
        self.repeat(doubt, |this| {
            key.into_iter().for_each(|key| this.assign(key, keys));
            value
                .into_iter()
                .for_each(|value| this.assign(value, elements));
            this.block(body)
        });
    }

    fn without_constants(&mut self, value: Value) -> Value {
        self.map(value, |this, atom| match atom {
            Atom::Int(_) | Atom::Str(_) | Atom::Bool(_) => Value::UNKNOWN,
            _ => this.values.one(atom),
        })
    }
}
