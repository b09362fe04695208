//! Objects, their fields, and the other places that hold values between calls.

use rustc_hash::{FxHashMap, FxHashSet};

use super::value::{Atom, CellId, ContextId, ObjectId, Symbol, Taint, TypeId, Value};
use super::world::Member;
use super::{In, Machine, Origin, Type};
use crate::needs::go::syntax::ir::Field;

const MAX_CELLS: usize = 1_000_000;
const MAX_ARENA_BYTES: usize = 96 << 20;
/// Embedded parts whose fields are read as the outer object's own.
const TRANSPARENT: &[&str] = &["ObjectMeta", "TypeMeta", "NamespacedName"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place<'a> {
    Field(ObjectId, &'a str),
    Elements(ObjectId),
    Keys(ObjectId),
    /// A map's elements under a known key, or under the unknown ones.
    Entry(ObjectId, Option<&'a str>),
    /// Other values whose contents an object also has. An unknown one means that it was decoded into.
    Contents(ObjectId),
    TypeArgument(ObjectId, usize),
    /// All that a field holds in any object of a type.
    AnyField(TypeId, &'a str),
    /// What was stored in a field without knowing of which object.
    StrayField(TypeId, &'a str),
    /// All that is in any list of a type whose elements are the program's own interfaces or functions.
    AnyElement(TypeId),
    FirstInstance(TypeId),
    Variable(ContextId, u32),
    Global(&'a Symbol<'a>),
    /// Something that a model of a library remembers, by topic and name.
    Fact(&'a str, &'a str),
}

#[derive(Default)]
struct Cell {
    /// From the declaration or literal.
    initial: Value,
    stored: Value,
    /// Configuration has replaced the initial value.
    overridden: bool,
    readers: Vec<ContextId>,
}

struct Object {
    ty: TypeId,
    origin: Origin,
}

#[derive(Default)]
pub(super) struct Heap<'a> {
    cells: Vec<Cell>,
    cell_ids: FxHashMap<Place<'a>, CellId>,
    reads: FxHashSet<(CellId, ContextId)>,
    objects: Vec<Object>,
    by_site: FxHashMap<(usize, ContextId, TypeId), ObjectId>,
    /// Structs that are part of another, by the cell that holds them.
    parts: FxHashMap<CellId, ObjectId>,
}

impl<'a> Machine<'a> {
    pub(super) fn is_out_of_memory(&self) -> bool {
        self.heap.cells.len() > MAX_CELLS || self.values.arena.allocated_bytes() > MAX_ARENA_BYTES
    }

    pub(super) fn cell(&mut self, place: Place<'a>) -> CellId {
        let cells = &mut self.heap.cells;
        *self.heap.cell_ids.entry(place).or_insert_with(|| {
            cells.push(Cell::default());
            CellId(cells.len() as u32 - 1)
        })
    }

    /// A cell's value, which is `default` at first unless something else was written for it.
    pub(super) fn read_cell(&mut self, id: CellId, default: Value) -> Value {
        let cell = &mut self.heap.cells[id.index()];
        if cell.readers.last() != Some(&self.frame.context)
            && self.heap.reads.insert((id, self.frame.context))
        {
            cell.readers.push(self.frame.context);
        }
        if cell.overridden { cell.stored } else { self.values.join(cell.initial.or(default), cell.stored) }
    }

    pub fn read(&mut self, place: Place<'a>) -> Value {
        let id = self.cell(place);
        self.read_cell(id, Value::EMPTY)
    }

    /// Adds to what a place holds from the start.
    pub fn initialize(&mut self, place: Place<'a>, value: Value) {
        self.note_element(place, value);
        let id = self.cell(place);
        let cell = &mut self.heap.cells[id.index()];
        let joined = self.values.join(cell.initial, value);
        if std::mem::replace(&mut cell.initial, joined) != joined {
            cell.readers.iter().for_each(|reader| self.contexts.invalidate(*reader));
        }
    }

    pub fn write(&mut self, place: Place<'a>, value: Value) {
        self.note_element(place, value);
        let id = self.cell(place);
        self.write_cell(
            id,
            value,
            matches!(place, Place::Field(..) | Place::Variable(..) | Place::Global(_)),
        );
    }

    /// Keeps a list's handlers within reach for when the list itself is lost.
    fn note_element(&mut self, place: Place<'a>, value: Value) {
        let Place::Elements(list) = place else { return };
        let ty = self.world.underlying(self.type_of_object(list));
        let Type::List(element) = self.world.ty(ty) else { return };
        let underlying = self.world.underlying(element);
        let is_named_function = underlying != element && self.world.ty(underlying) == Type::Function;
        if is_named_function || self.world.is_interface(element) {
            self.initialize(Place::AnyElement(ty), value);
        }
    }

    pub(super) fn write_cell(&mut self, id: CellId, value: Value, holds_one: bool) {
        let is_object = |atom: &Atom<'_>| matches!(atom, Atom::Object(_));
        let overrides = holds_one
            && value.taint.has(Taint::CONFIG)
            && !self.frame.doubt.any()
            && !self.values.atoms(value).iter().any(is_object);
        let cell = &mut self.heap.cells[id.index()];
        let stored = self.values.join(cell.stored, value.tainted(self.frame.doubt));
        if (stored, cell.overridden || overrides) != (cell.stored, cell.overridden) {
            (cell.stored, cell.overridden) = (stored, cell.overridden || overrides);
            cell.readers.iter().for_each(|reader| self.contexts.invalidate(*reader));
        }
    }

    /// The object that the running context makes at `site`.
    pub fn allocate(&mut self, site: usize, ty: TypeId) -> ObjectId {
        let (origin, next) = (self.here(), ObjectId(self.heap.objects.len() as u32));
        let id = *self.heap.by_site.entry((site, origin.context, ty)).or_insert(next);
        match self.heap.objects.get_mut(id.index()) {
            Some(known) => known.origin = known.origin.max(origin),
            None => self.add_object(ty, origin),
        }
        id
    }

    fn add_object(&mut self, ty: TypeId, origin: Origin) {
        let id = ObjectId(self.heap.objects.len() as u32);
        self.heap.objects.push(Object { ty, origin });
        let is_plain = self.is_plain(ty);
        self.values.objects.push((ty, is_plain));
        if self.world.declaration(ty).is_some() {
            let first = self.cell(Place::FirstInstance(ty));
            if self.heap.cells[first.index()].initial.is_empty() {
                let object = self.object(id);
                self.initialize(Place::FirstInstance(ty), object);
            }
        }
    }

    /// The struct that is held in place in a field of `owner`.
    pub(super) fn part(&mut self, owner: ObjectId, name: &'a str, ty: TypeId) -> Value {
        let (cell, next) = (self.cell(Place::Field(owner, name)), ObjectId(self.heap.objects.len() as u32));
        let id = *self.heap.parts.entry(cell).or_insert(next);
        if id == next {
            self.add_object(ty, self.origin_of(owner));
        }
        self.object(id)
    }

    pub fn list(&mut self, site: usize, element: TypeId, elements: Value) -> Value {
        let ty = self.world.intern(Type::List(element));
        let list = self.allocate(site, ty);
        self.initialize(Place::Elements(list), elements);
        self.object(list)
    }

    pub fn pointer_to(&mut self, place: Place<'a>) -> Value {
        let cell = self.cell(place);
        self.values.one(Atom::Pointer(cell))
    }

    pub fn object(&mut self, id: ObjectId) -> Value {
        self.values.one(Atom::Object(id))
    }

    pub fn objects(&mut self, value: Value) -> Vec<ObjectId> {
        let value = self.dereference(value);
        let object = |atom: &Atom<'_>| if let Atom::Object(id) = atom { Some(*id) } else { None };
        self.values.atoms(value).iter().filter_map(object).collect()
    }

    pub fn type_of_object(&self, id: ObjectId) -> TypeId {
        self.heap.objects[id.index()].ty
    }

    pub fn origin_of(&self, id: ObjectId) -> Origin {
        self.heap.objects[id.index()].origin
    }

    pub fn type_of(&self, atom: Atom<'a>) -> TypeId {
        match atom {
            Atom::Object(id) => self.type_of_object(id),
            Atom::Unknown(ty) | Atom::Nil(ty) => self.world.pointee(ty),
            _ => TypeId::UNKNOWN,
        }
    }

    pub fn unknown(&mut self, ty: TypeId) -> Value {
        self.values.one(Atom::Unknown(self.world.pointee(ty)))
    }

    /// What `value` points to. Nil stays only where there is nothing else.
    pub fn dereference(&mut self, value: Value) -> Value {
        if !self.values.atoms(value).iter().any(|atom| matches!(atom, Atom::Pointer(_) | Atom::Nil(_))) {
            return value;
        }
        let target = self.map(value, |this, atom| match atom {
            Atom::Pointer(cell) => this.read_cell(cell, Value::EMPTY),
            Atom::Nil(_) => Value::EMPTY,
            _ => this.values.one(atom),
        });
        target.or(value).tainted(value.taint)
    }

    /// Notes that something unseen, such as a decoder, fills `value` in.
    pub fn fill(&mut self, value: Value, taint: Taint) {
        for atom in self.values.atoms(value) {
            match *atom {
                Atom::Object(id) => self.initialize(Place::Contents(id), Value::UNKNOWN.tainted(taint)),
                Atom::Pointer(cell) => {
                    let target = self.read_cell(cell, Value::EMPTY);
                    self.visit(*atom, "fill", |this| this.fill(target, taint));
                    let ty = self.values.atoms(target).iter().map(|atom| self.type_of(*atom)).max();
                    let unknown = self.unknown(ty.unwrap_or_default());
                    self.write_cell(cell, unknown.tainted(taint), true);
                }
                _ => {}
            }
        }
    }

    /// Evaluates `base.name`.
    pub fn select(&mut self, base: Value, name: &'a str) -> Value {
        let base = self.dereference(base);
        self.map(base, |this, atom| this.select_in(atom, name, base.taint)).or(Value::UNKNOWN)
    }

    fn select_in(&mut self, atom: Atom<'a>, name: &'a str, taint: Taint) -> Value {
        let ty = self.type_of(atom);
        // Whatever led to an object, what is in it is the cluster's data.
        let is_data = taint.any() && !taint.has(Taint::FILE) && self.is_api_type(ty);
        let taint = if is_data { taint.only(Taint::DISCOVERY) } else { taint };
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
                let Atom::Object(_) = atom else { return self.library_field(atom, name, taint) };
                let object = self.values.one(atom);
                let written = self.written(object, &[name]);
                let is_set = self.values.atoms(written).iter().any(|atom| !matches!(atom, Atom::Unknown(_)));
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
        let Some((name, rest)) = path.split_first() else { return base };
        let base = self.dereference(base);
        let found = self.map(base, |this, atom| match atom {
            Atom::Object(id) => {
                let (own, contents) = (this.read(Place::Field(id, name)), this.read(Place::Contents(id)));
                let more = this.visit(atom, name, |this| this.written(contents, &[name]));
                if own.is_empty() || more != Value::UNKNOWN { this.values.join(own, more) } else { own }
            }
            Atom::Nil(_) => Value::EMPTY,
            _ => this.library_field(atom, name, base.taint),
        });
        self.written(found, rest)
    }

    pub(super) fn load(&mut self, atom: Atom<'a>, In(field, file): In<'a, Field>, taint: Taint) -> Value {
        let (owner, ty) = (self.type_of(atom), self.world.resolve(&field.ty, file));
        let owner = self.world.underlying(owner);
        if TRANSPARENT.contains(&&*field.name) && field.embedded {
            return self.values.one(atom).tainted(taint);
        }
        let Atom::Object(id) = atom else { return self.load_from_any(owner, field, ty, taint) };
        let contents = self.read(Place::Contents(id));
        let is_decoded = self.values.atoms(contents).first() == Some(&Atom::Unknown(TypeId::UNKNOWN));
        let cell = self.cell(Place::Field(id, &field.name));
        let value = if is_decoded {
            let before = self.read_cell(cell, Value::EMPTY);
            if self.world.fields(self.world.pointee(ty)).is_some() {
                self.fill(before, contents.taint);
            }
            let decoded = self.decoded_field(field, ty, contents.taint, before);
            self.values.join(decoded, self.heap.cells[cell.index()].stored)
        } else {
            let default = if !contents.is_empty() {
                self.visit(atom, &field.name, |this| this.select(contents, &field.name))
            } else if field.tag.is_some() {
                self.unknown(ty)
            } else if !matches!(self.world.ty(ty), Type::Pointer(_)) && self.world.fields(ty).is_some() {
                let is_replaced = !self.heap.cells[cell.index()].stored.is_empty();
                if is_replaced { Value::EMPTY } else { self.part(id, &field.name, ty) }
            } else {
                self.zero_constant(ty)
            };
            self.read_cell(cell, default)
        };
        let stray =
            if field.tag.is_none() { self.read(Place::StrayField(owner, &field.name)) } else { Value::EMPTY };
        let value = self.values.join(value, stray);
        self.coerce(value, ty)
    }

    fn load_from_any(&mut self, owner: TypeId, field: &'a Field, ty: TypeId, taint: Taint) -> Value {
        if field.tag.is_some() {
            return self.decoded_field(field, ty, taint, Value::EMPTY);
        }
        let known = self.read(Place::AnyField(owner, &field.name));
        let underlying = self.world.underlying(self.world.pointee(ty));
        let is_scalar = matches!(self.world.ty(underlying), Type::Bool | Type::Str | Type::Int);
        let rest = if known.is_empty() || is_scalar { Value::UNKNOWN.tainted(taint) } else { Value::NIL };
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

    pub fn elements(&mut self, container: Value) -> Value {
        self.contained(container, Place::Elements, |ty| match ty {
            Type::List(element) | Type::Map(_, element) => element,
            _ => TypeId::UNKNOWN,
        })
    }

    pub fn keys(&mut self, container: Value) -> Value {
        self.contained(
            container,
            Place::Keys,
            |ty| if let Type::Map(key, _) = ty { key } else { TypeId::UNKNOWN },
        )
    }

    fn contained(
        &mut self,
        container: Value,
        place: fn(ObjectId) -> Place<'a>,
        part: fn(Type<'a>) -> TypeId,
    ) -> Value {
        let container = self.dereference(container);
        self.map(container, |this, atom| {
            let ty = this.type_of(atom);
            let ty = this.world.underlying(ty);
            let found = match atom {
                Atom::Object(id) => {
                    let (own, contents) = (this.read(place(id)), this.read(Place::Contents(id)));
                    let more = this.visit(atom, "[]", |this| this.contained(contents, place, part));
                    this.values.join(own, more)
                }
                Atom::Nil(_) => Value::EMPTY,
                Atom::Foreign => Value::FOREIGN,
                _ => {
                    let of_any = this.read(Place::AnyElement(ty));
                    let is_element = matches!(place(ObjectId(0)), Place::Elements(_));
                    let known = if is_element { of_any } else { Value::EMPTY };
                    this.values.join(known, Value::UNKNOWN.tainted(container.taint))
                }
            };
            if found.is_empty() { found } else { this.coerce(found, part(this.world.ty(ty))) }
        })
    }

    /// Evaluates `container[key] = value`.
    pub fn store_element(&mut self, container: Value, key: Value, value: Value) {
        for id in self.objects(container) {
            self.write(Place::Elements(id), value);
            let ty = self.world.underlying(self.type_of_object(id));
            if !matches!(self.world.ty(ty), Type::List(_)) {
                self.write(Place::Keys(id), key);
                self.write(Place::Entry(id, self.values.string(key)), value);
            }
        }
    }
}
