//! Reading and writing the fields of structs.

use super::evaluator::Evaluator;
use super::heap::Place;
use super::hooks::Models;
use super::members::Member;
use super::symbols::InFile;
use super::taint::Taint;
use super::types::Type;
use super::value::{Atom, ObjectId, TypeId, Value};
use crate::checker::needs::go::syntax::ir::Field;

/// Embedded structs whose fields are kept as the outer object's own.
const FLATTENED: &[&str] = &["ObjectMeta", "TypeMeta", "NamespacedName"];

/// The fields that say which object it is. Reading the object from the cluster does not change them.
const IDENTIFYING: &[&str] = &["APIVersion", "Kind", "Name", "Namespace", "Object"];

#[derive(Clone, Copy)]
enum Write {
    /// `T{name: value}`
    Literal,
    /// `x.name = value`
    Assignment,
}

impl<'a, M: Models<'a>> Evaluator<'a, M> {
    /// Evaluates `base.name`.
    pub fn select(&mut self, base: Value, name: &'a str) -> Value {
        let base = self.dereference(base);
        let selected = self.map_atoms(base, |eval, atom| eval.select_in(atom, name, base.taint));
        selected.or(Value::UNKNOWN)
    }

    fn select_in(&mut self, atom: Atom<'a>, name: &'a str, mut taint: Taint) -> Value {
        let ty = self.type_of(atom);
        // Even if a setting chose an API object, its fields are the cluster's data.
        if taint.any() && !taint.has(Taint::FILE) && M::is_api_type(self, ty) {
            taint = taint.only(Taint::DISCOVERY);
        }
        match self.symbols.member(ty, name) {
            Member::Field(field) => self.load_field(atom, field, taint),
            Member::Method(_) | Member::InterfaceMethod(_) => {
                let receiver = self.values.one(atom);
                self.values.one(Atom::Method(receiver, name))
            }
            Member::Promoted(field) => self.select_in_embedded(atom, field, name, taint),
            Member::MaybePromoted(fields) if !FLATTENED.contains(&&*fields[0].node.name) => {
                self.select_in_embedded(atom, fields[0], name, taint)
            }
            _ if FLATTENED.contains(&name) => self.values.one(atom).tainted(taint),
            _ => self.select_library_field(atom, name, taint),
        }
    }

    fn select_in_embedded(
        &mut self,
        atom: Atom<'a>,
        field: InFile<'a, Field>,
        name: &'a str,
        taint: Taint,
    ) -> Value {
        let embedded = self.load_field(atom, field, taint);
        self.unless_visiting(atom, name, |eval| eval.select(embedded, name))
    }

    fn select_library_field(&mut self, atom: Atom<'a>, name: &'a str, taint: Taint) -> Value {
        let Atom::Object(id) = atom else {
            return M::read_field(self, atom, name, taint);
        };
        let object = self.values.of_object(id);
        let assigned = self.assigned(object, &[name]);
        if !self.values.all(assigned, Atom::is_unknown) {
            // Code often tests a field of a stored object, and then sets that field and updates the object.
            if self.is_read_from_cluster(id) && !IDENTIFYING.contains(&name) {
                let stored = M::read_field(self, atom, name, Taint::NONE);
                return self.values.join(assigned, stored);
            }
            return assigned;
        }
        // The program made this object, so its namespace does not come from the cluster.
        if assigned.is_empty() && name == "Namespace" {
            return assigned.or(Value::UNKNOWN);
        }
        M::read_field(self, atom, name, assigned.taint)
    }

    fn is_read_from_cluster(&mut self, id: ObjectId) -> bool {
        let sources = self.read(Place::CopiedFrom(id));
        self.values.can_be(sources, Atom::ANY) && M::is_api_type(self, self.type_of_object(id))
    }

    /// What the program itself put at a path of fields, such as `["Cache", "Namespaces"]`. It is
    /// empty if the field is unset, and unknown if the program did not make the object.
    pub fn assigned(&mut self, base: Value, path: &[&'a str]) -> Value {
        let mut value = base;
        for name in path {
            let base = self.dereference(value);
            value = self.map_atoms(base, |eval, atom| match atom {
                Atom::Object(id) => eval.assigned_in(id, name),
                Atom::Nil(_) => Value::EMPTY,
                _ => M::read_field(eval, atom, name, base.taint),
            });
        }
        value
    }

    fn assigned_in(&mut self, id: ObjectId, name: &'a str) -> Value {
        let copies = self.copies_in(id);
        let mut assigned = Value::EMPTY;
        for object in copies.objects {
            let own = self.read(Place::Field(object, name));
            assigned = self.values.join(assigned, own);
        }
        let untraced = self.map_atoms(copies.untraced, |eval, source| {
            M::read_field(eval, source, name, copies.untraced.taint)
        });
        if !assigned.is_empty() && untraced == Value::UNKNOWN {
            return assigned;
        }
        self.values.join(assigned, untraced)
    }

    /// The value of a field that the program declares.
    pub(super) fn load_field(
        &mut self,
        atom: Atom<'a>,
        declared: InFile<'a, Field>,
        taint: Taint,
    ) -> Value {
        let field = declared.node;
        let ty = self.symbols.resolve(&field.ty, declared.file);
        let owner_type = self.symbols.underlying(self.type_of(atom));
        if field.embedded && FLATTENED.contains(&&*field.name) {
            return self.values.one(atom).tainted(taint);
        }
        let Atom::Object(id) = atom else {
            return self.load_untraced_field(owner_type, field, ty, taint);
        };
        let sources = self.read(Place::CopiedFrom(id));
        let is_decoded = self.values.atoms(sources).first() == Some(&Atom::ANY);
        let mut value = if is_decoded {
            self.load_decoded_field(id, field, ty, sources.taint)
        } else {
            let default = self.default_of_field(id, field, ty, sources);
            let cell = self.heap.cell(Place::Field(id, &field.name));
            self.read_cell_or(cell, default)
        };
        if field.tag.is_none() {
            let untraced = self.read(Place::UntracedField(owner_type, &field.name));
            value = self.values.join(value, untraced);
        }
        self.with_type(value, ty)
    }

    fn load_decoded_field(
        &mut self,
        id: ObjectId,
        field: &'a Field,
        ty: TypeId,
        taint: Taint,
    ) -> Value {
        let cell = self.heap.cell(Place::Field(id, &field.name));
        let before = self.read_cell(cell);
        if self
            .symbols
            .fields(self.symbols.without_pointers(ty))
            .is_some()
        {
            self.decode_into(before, taint);
        }
        let decoded = M::decoded_field(self, field, ty, taint, before);
        self.values.join(decoded, self.heap[cell].assigned)
    }

    /// The first value of a field that the object's literal leaves out.
    fn default_of_field(
        &mut self,
        id: ObjectId,
        field: &'a Field,
        ty: TypeId,
        copied_from: Value,
    ) -> Value {
        let name = &*field.name;
        if !copied_from.is_empty() {
            return self.unless_visiting(Atom::Object(id), name, |eval| {
                eval.select(copied_from, name)
            });
        }
        // A field with a tag may be filled in by a decoder that the evaluator did not see.
        if field.tag.is_some() {
            return self.unknown(ty);
        }
        let is_pointer = matches!(self.symbols.ty(ty), Type::Pointer(_));
        if is_pointer || self.symbols.fields(ty).is_none() {
            return self.zero_constant(ty);
        }
        let cell = self.heap.cell(Place::Field(id, name));
        if self.heap[cell].assigned.is_empty() {
            self.nested_struct(id, name, ty)
        } else {
            Value::EMPTY
        }
    }

    /// The value of a field in an object of which only the type is known.
    fn load_untraced_field(
        &mut self,
        owner_type: TypeId,
        field: &'a Field,
        ty: TypeId,
        taint: Taint,
    ) -> Value {
        if field.tag.is_some() {
            let decoded = M::decoded_field(self, field, ty, taint, Value::EMPTY);
            if M::is_plain_data(self, owner_type) {
                return decoded;
            }
            let stored = self.read(Place::AnyField(owner_type, &field.name));
            return self.values.join(decoded, stored);
        }
        let known = self.read(Place::AnyField(owner_type, &field.name));
        let underlying = self
            .symbols
            .underlying_type(self.symbols.without_pointers(ty));
        let is_scalar = matches!(underlying, Type::Bool | Type::Str | Type::Int);
        let other = if known.is_empty() || is_scalar {
            Value::UNKNOWN.tainted(taint)
        } else {
            Value::NIL
        };
        let value = self.values.join(known, other);
        self.with_type(value, ty)
    }

    /// Evaluates `base.name = value`.
    pub fn store_field(&mut self, base: Value, name: &'a str, value: Value) {
        self.write_field(base, name, value, Write::Assignment);
    }

    /// Sets `base.name` as a literal does, so that it is never the zero value.
    pub fn initialize_field(&mut self, base: Value, name: &'a str, value: Value) {
        self.write_field(base, name, value, Write::Literal);
    }

    fn stores_object_in_wrapper(&mut self, owner_type: TypeId, value: Value) -> bool {
        self.values
            .any(value, |atom| matches!(atom, Atom::Object(_)))
            && !M::is_plain_data(self, owner_type)
    }

    fn write_field(&mut self, base: Value, name: &'a str, value: Value, write: Write) {
        let base = self.dereference(base);
        for &atom in self.values.atoms(base) {
            let ty = self.type_of(atom);
            let member = self.symbols.member(ty, name);
            let is_untagged = matches!(member, Member::Field(field) if field.node.tag.is_none());
            let place = match (atom, &member) {
                (Atom::Object(id), _) if FLATTENED.contains(&name) => Place::CopiedFrom(id),
                (_, Member::Promoted(field)) => {
                    let embedded = self.load_field(atom, *field, Taint::NONE);
                    self.unless_visiting(atom, name, |eval| {
                        eval.store_field(embedded, name, value)
                    });
                    continue;
                }
                (Atom::Object(id), _) => Place::Field(id, name),
                (Atom::Unknown(_), _) if is_untagged => {
                    Place::UntracedField(self.symbols.underlying(ty), name)
                }
                _ => {
                    M::write_field(self, atom, name, value);
                    continue;
                }
            };
            match write {
                Write::Literal => self.initialize(place, value),
                Write::Assignment => self.write(place, value),
            }
            if !matches!(member, Member::Field(_)) {
                M::write_field(self, atom, name, value);
            } else if is_untagged || self.stores_object_in_wrapper(ty, value) {
                let owner_type = self.symbols.underlying(ty);
                self.write(Place::AnyField(owner_type, name), value);
            }
        }
    }
}
