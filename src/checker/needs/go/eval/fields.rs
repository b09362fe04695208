//! Reading and writing the fields of structs.

use super::value::{Atom, Taint, TypeId, Value};
use super::world::Member;
use super::{In, Machine, Place, Type};
use crate::checker::needs::go::syntax::ir::Field;

/// Embedded parts whose fields are read as the outer object's own.
const TRANSPARENT: &[&str] = &["ObjectMeta", "TypeMeta", "NamespacedName"];

impl<'a> Machine<'a> {
    /// Evaluates `base.name`.
    pub fn select(&mut self, base: Value, name: &'a str) -> Value {
        let base = self.dereference(base);
        self.map(base, |this, atom| this.select_in(atom, name, base.taint))
            .or(Value::UNKNOWN)
    }

    fn select_in(&mut self, atom: Atom<'a>, name: &'a str, taint: Taint) -> Value {
        let ty = self.type_of(atom);
        // Whatever led to an object, what is in it is the cluster's data.
        let is_data = taint.any() && !taint.has(Taint::FILE) && self.is_api_type(ty);
        let taint = if is_data {
            taint.only(Taint::DISCOVERY)
        } else {
            taint
        };
        match self.world.member(ty, name) {
            Member::Field(field) => self.load(atom, field, taint),
            Member::Method(_) | Member::Abstract(_) => {
                let receiver = self.values.one(atom);
                self.values.one(Atom::Method(receiver, name))
            }
            Member::Promoted(field) => {
                let embedded = self.load(atom, field, taint);
                self.visit(atom, name, |this| this.select(embedded, name))
            }
            Member::Inherited(fields) if !TRANSPARENT.contains(&&*fields[0].0.name) => {
                let embedded = self.load(atom, fields[0], taint);
                self.visit(atom, name, |this| this.select(embedded, name))
            }
            _ if TRANSPARENT.contains(&name) => self.values.one(atom).tainted(taint),
            _ => {
                let Atom::Object(_) = atom else {
                    return self.library_field(atom, name, taint);
                };
                let object = self.values.one(atom);
                let written = self.written(object, &[name]);
                let is_set = self
                    .values
                    .atoms(written)
                    .iter()
                    .any(|atom| !matches!(atom, Atom::Unknown(_)));
                if is_set || (written.is_empty() && name == "Namespace") {
                    written.or(Value::UNKNOWN)
                } else {
                    self.library_field(atom, name, written.taint)
                }
            }
        }
    }

    /// What the program itself put at a path of fields: nothing if it is unset, and unknown if the
    /// object is not one that it made.
    pub fn written(&mut self, base: Value, path: &[&'a str]) -> Value {
        let Some((name, rest)) = path.split_first() else {
            return base;
        };
        let base = self.dereference(base);
        let found = self.map(base, |this, atom| match atom {
            Atom::Object(id) => {
                let (own, contents) = (
                    this.read(Place::Field(id, name)),
                    this.read(Place::Contents(id)),
                );
                let more = this.visit(atom, name, |this| this.written(contents, &[name]));
                if own.is_empty() || more != Value::UNKNOWN {
                    this.values.join(own, more)
                } else {
                    own
                }
            }
            Atom::Nil(_) => Value::EMPTY,
            _ => this.library_field(atom, name, base.taint),
        });
        self.written(found, rest)
    }

    pub(super) fn load(
        &mut self,
        atom: Atom<'a>,
        In(field, file): In<'a, Field>,
        taint: Taint,
    ) -> Value {
        let (owner, ty) = (self.type_of(atom), self.world.resolve(&field.ty, file));
        let owner = self.world.underlying(owner);
        if TRANSPARENT.contains(&&*field.name) && field.embedded {
            return self.values.one(atom).tainted(taint);
        }
        let Atom::Object(id) = atom else {
            return self.load_from_any(owner, field, ty, taint);
        };
        let contents = self.read(Place::Contents(id));
        let is_decoded =
            self.values.atoms(contents).first() == Some(&Atom::Unknown(TypeId::UNKNOWN));
        let cell = self.cell(Place::Field(id, &field.name));
        let value = if is_decoded {
            let before = self.read_cell(cell, Value::EMPTY);
            if self.world.fields(self.world.pointee(ty)).is_some() {
                self.fill(before, contents.taint);
            }
            let decoded = self.decoded_field(field, ty, contents.taint, before);
            self.values.join(decoded, self.stored_in(cell))
        } else {
            let default = if !contents.is_empty() {
                self.visit(atom, &field.name, |this| this.select(contents, &field.name))
            } else if field.tag.is_some() {
                self.unknown(ty)
            } else if !matches!(self.world.ty(ty), Type::Pointer(_))
                && self.world.fields(ty).is_some()
            {
                let is_replaced = !self.stored_in(cell).is_empty();
                if is_replaced {
                    Value::EMPTY
                } else {
                    self.part(id, &field.name, ty)
                }
            } else {
                self.zero_constant(ty)
            };
            self.read_cell(cell, default)
        };
        let stray = if field.tag.is_none() {
            self.read(Place::StrayField(owner, &field.name))
        } else {
            Value::EMPTY
        };
        let value = self.values.join(value, stray);
        self.coerce(value, ty)
    }

    fn load_from_any(
        &mut self,
        owner: TypeId,
        field: &'a Field,
        ty: TypeId,
        taint: Taint,
    ) -> Value {
        if field.tag.is_some() {
            return self.decoded_field(field, ty, taint, Value::EMPTY);
        }
        let known = self.read(Place::AnyField(owner, &field.name));
        let underlying = self.world.underlying(self.world.pointee(ty));
        let is_scalar = matches!(
            self.world.ty(underlying),
            Type::Bool | Type::Str | Type::Int
        );
        let rest = if known.is_empty() || is_scalar {
            Value::UNKNOWN.tainted(taint)
        } else {
            Value::NIL
        };
        let value = self.values.join(known, rest);
        self.coerce(value, ty)
    }

    /// Evaluates `base.name = value`, or with `initial`, the same in a literal.
    pub fn store(&mut self, base: Value, name: &'a str, value: Value, initial: bool) {
        let base = self.dereference(base);
        for &atom in self.values.atoms(base) {
            let ty = self.type_of(atom);
            let member = self.world.member(ty, name);
            let place = match (atom, &member) {
                (Atom::Object(id), _) if TRANSPARENT.contains(&name) => Place::Contents(id),
                (_, Member::Promoted(field)) => {
                    let embedded = self.load(atom, *field, Taint::NONE);
                    self.visit(atom, name, |this| this.store(embedded, name, value, false));
                    continue;
                }
                (Atom::Object(id), _) => Place::Field(id, name),
                (Atom::Unknown(_), Member::Field(field)) if field.0.tag.is_none() => {
                    Place::StrayField(self.world.underlying(ty), name)
                }
                _ => {
                    self.stored_outside(atom, name, value);
                    continue;
                }
            };
            if initial {
                self.initialize(place, value)
            } else {
                self.write(place, value)
            }
            match member {
                Member::Field(field) if field.0.tag.is_none() => {
                    let owner = self.world.underlying(ty);
                    self.write(Place::AnyField(owner, name), value);
                }
                Member::Field(_) => {}
                _ => self.stored_outside(atom, name, value),
            }
        }
    }
}
