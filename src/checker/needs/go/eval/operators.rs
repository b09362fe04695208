//! Operators, type assertions and conversions.

use super::value::{Atom, Taint, TypeId, Value};
use super::{Machine, Type};
use crate::checker::needs::go::syntax::ir::{Expr, Operator};

/// Longer text names no resource, flag or namespace, and doubling it in a loop must end.
const MAX_JOINED_BYTES: usize = 400;
const MAX_COMBINATIONS: usize = 64;

impl<'a> Machine<'a> {
    pub(super) fn logical(&mut self, operator: Operator, [left, right]: &'a [Expr; 2]) -> Value {
        let decisive = operator == Operator::Or;
        let left = self.eval(left);
        let sides = self.sides(left);
        let Some(guard) = (if decisive { sides.no } else { sides.yes }) else {
            return left;
        };
        let right = self.at_most(guard, |this| this.eval(right));
        self.either(left, right, decisive)
    }

    /// `a || b` where `decisive` is true, and `a && b` where it is false.
    pub(super) fn either(&mut self, a: Value, b: Value, decisive: bool) -> Value {
        match (self.values.truth(a), self.values.truth(b)) {
            (Some(truth), _) if truth == decisive => a,
            (_, Some(truth)) if truth == decisive => b,
            (Some(_), Some(_)) => b.tainted(a.taint),
            (Some(_), None) => b,
            (None, Some(_)) => a,
            (None, None) => Value::UNKNOWN.tainted(a.taint | b.taint),
        }
    }

    pub(super) fn binary(&mut self, operator: Operator, left: Value, right: Value) -> Value {
        if operator == Operator::Equal {
            return self.equal(left, right);
        }
        self.combine(left, right, |this, a, b| match (operator, a, b) {
            (Operator::Add, Atom::Str(a), Atom::Str(b))
                if a.len() + b.len() <= MAX_JOINED_BYTES =>
            {
                this.values.text(&[a, b].concat())
            }
            (Operator::Less, Atom::Int(a), Atom::Int(b)) => Value::of_bool(a < b),
            (Operator::Greater, Atom::Int(a), Atom::Int(b)) => Value::of_bool(a > b),
            _ => Value::UNKNOWN,
        })
    }

    pub fn equal(&mut self, left: Value, right: Value) -> Value {
        self.combine(left, right, |_, a, b| match (a.min(b), a.max(b)) {
            (Atom::Unknown(_), _) => Value::UNKNOWN,
            (Atom::Nil(_), Atom::Nil(_)) => Value::TRUE,
            (
                Atom::Nil(_),
                Atom::Object(_)
                | Atom::Function(_)
                | Atom::Method(..)
                | Atom::Pointer(_)
                | Atom::Api(_),
            )
            | (Atom::Nil(TypeId::UNKNOWN), Atom::Bool(_) | Atom::Int(_) | Atom::Str(_)) => {
                Value::FALSE
            }
            (Atom::Bool(_), Atom::Bool(_))
            | (Atom::Int(_), Atom::Int(_))
            | (Atom::Str(_), Atom::Str(_)) => Value::of_bool(a == b),
            _ => Value::UNKNOWN,
        })
    }

    /// Applies `each` to every pair. Comparing a setting with an object's data is no doubt about the setting.
    pub fn combine(
        &mut self,
        left: Value,
        right: Value,
        each: impl Fn(&mut Self, Atom<'a>, Atom<'a>) -> Value,
    ) -> Value {
        let result =
            if self.values.atoms(left).len() * self.values.atoms(right).len() > MAX_COMBINATIONS {
                Value::UNKNOWN
            } else {
                self.map(left, |this, a| this.map(right, |this, b| each(this, a, b)))
                    .or(Value::UNKNOWN)
            };
        let is_settled =
            matches!(self.values.atoms(result), [atom] if !matches!(atom, Atom::Unknown(_)));
        let against_library = [left, right]
            .iter()
            .any(|side| matches!(self.values.atoms(*side), [Atom::External(_)]));
        result.tainted(if is_settled || against_library {
            left.taint | right.taint
        } else {
            self.values.doubt(left) | self.values.doubt(right)
        })
    }

    /// Evaluates `subject.(target)`, and whether that holds.
    pub(super) fn assert(&mut self, subject: Value, target: &'a Expr) -> (Value, Value) {
        let written = self.type_in_frame(target);
        let ty = self.world.pointee(written);
        let is_concrete =
            |this: &mut Self, ty| this.world.fields(ty).is_some() || this.is_api_type(ty);
        let wants_concrete = ty != TypeId::UNKNOWN && (written != ty || is_concrete(self, ty));
        let mut holds = Value::EMPTY;
        let narrowed = self.map(subject, |this, atom| {
            let own = this.type_of(atom);
            let fits = match atom {
                Atom::Nil(_) => Some(false),
                Atom::Object(_) | Atom::Unknown(_) if is_concrete(this, own) => {
                    if wants_concrete {
                        Some(own == ty)
                    } else {
                        (!this.world.implements(own, ty)).then_some(false)
                    }
                }
                _ => None,
            };
            holds = this
                .values
                .join(holds, fits.map_or(Value::UNKNOWN, Value::of_bool));
            match (fits, atom) {
                (Some(false), _) => Value::EMPTY,
                (None, Atom::Unknown(_)) if wants_concrete || !is_concrete(this, own) => {
                    this.unknown(ty)
                }
                _ => this.values.one(atom),
            }
        });
        // Nil alone is more often a value that was lost than one that is there.
        let is_nil = self
            .values
            .atoms(subject)
            .iter()
            .all(|atom| matches!(atom, Atom::Nil(_)));
        (
            self.coerce(narrowed, ty).tainted(subject.taint),
            if is_nil { Value::UNKNOWN } else { holds },
        )
    }

    /// Evaluates `ty(value)`.
    pub fn convert(&mut self, value: Value, ty: TypeId) -> Value {
        let is_struct = matches!(self.world.ty(ty), Type::Named(_)) && !self.world.is_interface(ty);
        let converted = self.map(value, |this, atom| match atom {
            Atom::Unknown(_) if is_struct => this.unknown(ty),
            Atom::Object(id) if is_struct && this.type_of_object(id) != ty => {
                let renamed = this.allocate(id.index(), ty);
                let original = this.object(id);
                this.initialize(super::Place::Contents(renamed), original);
                this.object(renamed)
            }
            Atom::Nil(_) if is_struct => this.unknown(ty),
            _ => this.values.one(atom),
        });
        self.coerce(converted, ty).tainted(value.taint)
    }

    pub(super) fn length(&mut self, value: Value) -> Value {
        let mut taint = Taint::NONE;
        let length = self.map(value, |this, atom| match atom {
            Atom::Str(text) => this.values.one(Atom::Int(text.len() as i64)),
            Atom::Nil(_) => this.values.one(Atom::Int(0)),
            Atom::Object(_) => {
                let container = this.values.one(atom);
                let elements = this.elements(container);
                taint = taint | this.values.doubt(elements);
                match this.values.atoms(elements) {
                    [] => this.values.one(Atom::Int(0)),
                    // A list that the profile gives is known to be neither empty nor longer.
                    [Atom::Str(_)] if value.taint.any() => this.values.one(Atom::Int(1)),
                    _ => Value::UNKNOWN,
                }
            }
            _ => Value::UNKNOWN,
        });
        length.tainted(value.taint | taint)
    }
}
