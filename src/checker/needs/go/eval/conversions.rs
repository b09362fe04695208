//! The types of values, type assertions and conversions.

use super::containers::CommaOk;
use super::evaluator::Evaluator;
use super::heap::Place;
use super::hooks::Models;
use super::site::SiteId;
use super::types::Type;
use super::value::{Atom, ObjectId, Symbol, TypeId, Value};
use crate::checker::needs::go::syntax::ir::Expr;

impl<'a, M: Models<'a>> Evaluator<'a, M> {
    pub fn type_of_object(&self, id: ObjectId) -> TypeId {
        self.values.object_type(id).ty
    }

    /// The type of `atom`, without its pointers.
    pub fn type_of(&self, atom: Atom<'a>) -> TypeId {
        match atom {
            Atom::Object(id) => self.type_of_object(id),
            Atom::Unknown(ty) | Atom::Nil(ty) => self.symbols.without_pointers(ty),
            _ => TypeId::UNKNOWN,
        }
    }

    pub fn type_name_of(&self, atom: Atom<'a>) -> Option<Symbol<'a>> {
        self.symbols.name_of(self.type_of(atom))
    }

    /// The type of one of the atoms of `value`, which is unknown only if all their types are.
    pub(super) fn any_known_type(&self, value: Value) -> TypeId {
        let types = self
            .values
            .atoms(value)
            .iter()
            .map(|atom| self.type_of(*atom));
        types.max().unwrap_or(TypeId::UNKNOWN)
    }

    /// Any value of the type `ty`.
    pub fn unknown(&mut self, ty: TypeId) -> Value {
        self.values
            .one(Atom::Unknown(self.symbols.without_pointers(ty)))
    }

    /// The type that `expr` names, with the running function's type parameters filled in.
    pub(super) fn eval_type(&mut self, expr: &'a Expr) -> TypeId {
        match expr {
            Expr::Local(type_parameter) => {
                let argument = self.local(*type_parameter);
                match *self.values.atoms(argument) {
                    [Atom::Type(ty)] => ty,
                    _ => TypeId::UNKNOWN,
                }
            }
            Expr::Star(target) if matches!(**target, Expr::Local(_)) => {
                let target = self.eval_type(target);
                self.symbols.type_id(Type::Pointer(target))
            }
            _ => self.symbols.resolve(expr, self.frame.file),
        }
    }

    /// The same, as a value that can be passed for a type parameter.
    pub(super) fn type_value(&mut self, expr: &'a Expr) -> Value {
        let ty = self.eval_type(expr);
        self.values.one(Atom::Type(ty))
    }

    /// Gives the declared type `ty` to the unknown and nil atoms of `value` that have no type.
    pub(super) fn with_type(&mut self, value: Value, ty: TypeId) -> Value {
        let value = value.or(Value::UNKNOWN);
        let is_untyped = |atom| {
            matches!(
                atom,
                Atom::Unknown(TypeId::UNKNOWN) | Atom::Nil(TypeId::UNKNOWN)
            )
        };
        if ty == TypeId::UNKNOWN || !self.values.any(value, is_untyped) {
            return value;
        }
        let mut atoms = self.values.atoms(value).to_vec();
        for atom in &mut atoms {
            match *atom {
                Atom::Unknown(TypeId::UNKNOWN) => {
                    *atom = Atom::Unknown(self.symbols.without_pointers(ty))
                }
                Atom::Nil(TypeId::UNKNOWN) => *atom = Atom::Nil(ty),
                _ => {}
            }
        }
        self.values.of(atoms).tainted(value.taint)
    }

    /// Evaluates `subject.(target)`.
    pub(super) fn assert_type(&mut self, subject: Value, target: &'a Expr) -> CommaOk {
        let written = self.eval_type(target);
        let ty = self.symbols.without_pointers(written);
        let is_pointer = written != ty;
        let wants_struct = ty != TypeId::UNKNOWN && (is_pointer || self.is_struct_type(ty));
        let mut ok = Value::EMPTY;
        let narrowed = self.map_atoms(subject, |eval, atom| {
            let own = eval.type_of(atom);
            let is_struct =
                matches!(atom, Atom::Object(_) | Atom::Unknown(_)) && eval.is_struct_type(own);
            let holds = if atom.is_nil() {
                Value::FALSE
            } else if is_struct && wants_struct {
                Value::of_bool(own == ty)
            } else if is_struct && !eval.symbols.implements(own, ty) {
                Value::FALSE
            } else {
                Value::UNKNOWN
            };
            ok = eval.values.join(ok, holds);
            if holds == Value::FALSE {
                Value::EMPTY
            } else if atom.is_unknown() && !is_struct {
                eval.unknown(ty)
            } else {
                eval.values.one(atom)
            }
        });
        // A value that can only be nil is more often one that was not traced than a real nil.
        if self.values.all(subject, Atom::is_nil) {
            ok = Value::UNKNOWN;
        }
        CommaOk {
            value: self.with_type(narrowed, ty).tainted(subject.taint),
            ok,
        }
    }

    fn is_struct_type(&mut self, ty: TypeId) -> bool {
        self.symbols.fields(ty).is_some() || M::is_api_type(self, ty)
    }

    /// Evaluates `ty(value)`.
    pub fn convert(&mut self, value: Value, ty: TypeId) -> Value {
        let changes_type =
            matches!(self.symbols.ty(ty), Type::Named(_)) && !self.symbols.is_interface(ty);
        let converted = self.map_atoms(value, |eval, atom| match atom {
            Atom::Unknown(_) | Atom::Nil(_) if changes_type => eval.unknown(ty),
            Atom::Object(id) if changes_type && eval.type_of_object(id) != ty => {
                let copy = eval.allocate(SiteId(id.index()), ty);
                let original = eval.values.of_object(id);
                eval.initialize(Place::CopiedFrom(copy), original);
                eval.values.of_object(copy)
            }
            _ => eval.values.one(atom),
        });
        self.with_type(converted, ty).tainted(value.taint)
    }
}
