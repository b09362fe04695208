//! How the running function reads, writes and allocates on the heap.

use super::contexts::Origin;
use super::evaluator::Evaluator;
use super::heap::{Allocation, Place};
use super::hooks::Models;
use super::site::SiteId;
use super::taint::Taint;
use super::types::Type;
use super::value::{Atom, CellId, ObjectId, TypeId, Value};
use super::values::ObjectType;

impl<'a, M: Models<'a>> Evaluator<'a, M> {
    /// The value at `place`. The running function is evaluated again if that grows.
    pub fn read(&mut self, place: Place<'a>) -> Value {
        let id = self.heap.cell(place);
        self.read_cell(id)
    }

    /// Whether anything has been put at `place`.
    pub fn is_set(&mut self, place: Place<'a>) -> bool {
        !self.read(place).is_empty()
    }

    pub(super) fn read_cell(&mut self, id: CellId) -> Value {
        self.read_cell_or(id, Value::EMPTY)
    }

    /// A cell's value. `default` is its initial value if it was given none.
    pub(super) fn read_cell_or(&mut self, id: CellId, default: Value) -> Value {
        self.heap.add_reader(id, self.frame.context);
        let cell = &self.heap[id];
        let initial = cell.initial.or(default);
        let Some(overrider) = cell.overridden_in else {
            return self.values.join(initial, cell.assigned);
        };
        // After `if x != "" { return }`, the assignment to `x` must not rule itself out.
        if overrider == self.frame.context && !self.frame.overridden.contains(&id) {
            return initial;
        }
        cell.assigned
    }

    /// Adds to the initial value at `place`.
    pub fn initialize(&mut self, place: Place<'a>, value: Value) {
        self.remember_element(place, value);
        let id = self.heap.cell(place);
        let before = self.heap[id].initial;
        let after = self.values.join(before, value);
        if after != before {
            self.heap[id].initial = after;
            self.invalidate_readers(id);
        }
    }

    /// Assigns to `place`. The values that were there before stay possible.
    pub(super) fn write(&mut self, place: Place<'a>, value: Value) {
        self.remember_element(place, value);
        let id = self.heap.cell(place);
        match place {
            Place::Field(..) | Place::Variable(..) | Place::Global(_) => {
                self.assign_cell(id, value)
            }
            _ => self.add_to_cell(id, value),
        }
    }

    /// Assigns to a variable or field. A setting that is always assigned replaces its default.
    pub(super) fn assign_cell(&mut self, id: CellId, value: Value) {
        let overrides = value.taint.has(Taint::CONFIG)
            && !self.frame.conditions.taint.any()
            && !self
                .values
                .any(value, |atom| matches!(atom, Atom::Object(_)));
        if overrides && self.heap[id].overridden_in.is_none() {
            self.heap[id].overridden_in = Some(self.frame.context);
            self.invalidate_readers(id);
        }
        if self.heap[id].overridden_in == Some(self.frame.context) {
            self.frame.overridden.insert(id);
        }
        self.add_to_cell(id, value);
    }

    fn add_to_cell(&mut self, id: CellId, value: Value) {
        let before = self.heap[id].assigned;
        let after = self
            .values
            .join(before, value.tainted(self.frame.conditions.taint));
        if after != before {
            self.heap[id].assigned = after;
            self.invalidate_readers(id);
        }
    }

    fn invalidate_readers(&mut self, id: CellId) {
        for &reader in &self.heap[id].readers {
            self.contexts.invalidate(reader);
        }
    }

    /// Also stores a list's handlers under its type, for code that cannot trace the list itself.
    fn remember_element(&mut self, place: Place<'a>, value: Value) {
        let Place::Elements(list) = place else { return };
        let list_type = self.symbols.underlying(self.type_of_object(list));
        let Type::List(element) = self.symbols.ty(list_type) else {
            return;
        };
        let underlying = self.symbols.underlying(element);
        let is_named_function =
            underlying != element && self.symbols.ty(underlying) == Type::Function;
        if is_named_function || self.symbols.is_interface(element) {
            self.initialize(Place::AnyElement(list_type), value);
        }
    }

    /// The object that the running context makes at `site`. It is the same in every run.
    pub fn allocate(&mut self, site: SiteId, ty: TypeId) -> ObjectId {
        let origin = self.current_origin();
        let allocation = Allocation::At {
            site,
            context: origin.context,
            ty,
        };
        if let Some(id) = self.heap.find_object(allocation) {
            self.heap.add_origin(id, origin);
            return id;
        }
        self.add_object(allocation, ty, origin)
    }

    pub fn new_object(&mut self, site: SiteId, ty: TypeId) -> Value {
        let id = self.allocate(site, ty);
        self.values.of_object(id)
    }

    /// The struct that is stored by value in a field of `owner`.
    pub(super) fn nested_struct(&mut self, owner: ObjectId, name: &'a str, ty: TypeId) -> Value {
        let allocation = Allocation::InField(self.heap.cell(Place::Field(owner, name)));
        let id = match self.heap.find_object(allocation) {
            Some(id) => id,
            None => self.add_object(allocation, ty, self.heap.origin(owner)),
        };
        self.values.of_object(id)
    }

    fn add_object(&mut self, allocation: Allocation, ty: TypeId, origin: Origin) -> ObjectId {
        let is_plain_data = M::is_plain_data(self, ty);
        let id = self.heap.add_object(allocation, origin);
        self.values.add_object(ObjectType { ty, is_plain_data });
        if self.symbols.has_source(ty) {
            let first = self.heap.cell(Place::FirstInstance(ty));
            if self.heap[first].initial.is_empty() {
                let object = self.values.of_object(id);
                self.initialize(Place::FirstInstance(ty), object);
            }
        }
        id
    }

    /// The objects that `value` can be, or point to.
    pub fn objects(&mut self, value: Value) -> Vec<ObjectId> {
        let value = self.dereference(value);
        self.values
            .atoms(value)
            .iter()
            .filter_map(|atom| atom.as_object())
            .collect()
    }

    /// Where `atom` was made, if it is an object.
    pub fn origin(&self, atom: Atom<'a>) -> Option<Origin> {
        Some(self.heap.origin(atom.as_object()?))
    }

    pub fn pointer_to(&mut self, place: Place<'a>) -> Value {
        let cell = self.heap.cell(place);
        self.values.one(Atom::Pointer(cell))
    }

    /// What `value` points to. Nil is kept only if the value can be nothing else.
    pub fn dereference(&mut self, value: Value) -> Value {
        if !self.values.any(value, |atom| {
            matches!(atom, Atom::Pointer(_) | Atom::Nil(_))
        }) {
            return value;
        }
        let target = self.map_atoms(value, |eval, atom| match atom {
            Atom::Pointer(cell) => eval.read_cell(cell),
            Atom::Nil(_) => Value::EMPTY,
            _ => eval.values.one(atom),
        });
        target.or(value).tainted(value.taint)
    }

    /// Evaluates `*pointer = value`.
    pub fn store_through(&mut self, pointer: Value, value: Value) {
        for &atom in self.values.atoms(pointer) {
            match atom {
                Atom::Pointer(cell) => self.assign_cell(cell, value),
                Atom::Object(id) => self.write(Place::CopiedFrom(id), value),
                _ => {}
            }
        }
    }

    /// Notes that a library, such as a decoder, fills `target` with unknown data.
    pub fn decode_into(&mut self, target: Value, taint: Taint) {
        for &atom in self.values.atoms(target) {
            match atom {
                Atom::Object(id) => {
                    self.initialize(Place::CopiedFrom(id), Value::UNKNOWN.tainted(taint))
                }
                Atom::Pointer(cell) => {
                    let inner = self.read_cell(cell);
                    self.unless_visiting(atom, "*", |eval| eval.decode_into(inner, taint));
                    let unknown = self.unknown(self.any_known_type(inner));
                    self.assign_cell(cell, unknown.tainted(taint));
                }
                _ => {}
            }
        }
    }
}
