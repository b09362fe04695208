//! Objects, and the places that hold values between calls.

use rustc_hash::{FxHashMap, FxHashSet};

use super::value::{Atom, CellId, ContextId, ObjectId, Symbol, Taint, TypeId, Value};
use super::{Machine, Origin, Type};

const MAX_CELLS: usize = 1_000_000;
const MAX_ARENA_BYTES: usize = 96 << 20;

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
        if cell.overridden {
            cell.stored
        } else {
            self.values.join(cell.initial.or(default), cell.stored)
        }
    }

    /// What was assigned to a cell, apart from its first value.
    pub(super) fn stored_in(&self, id: CellId) -> Value {
        self.heap.cells[id.index()].stored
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
            cell.readers
                .iter()
                .for_each(|reader| self.contexts.invalidate(*reader));
        }
    }

    pub fn write(&mut self, place: Place<'a>, value: Value) {
        self.note_element(place, value);
        let id = self.cell(place);
        self.write_cell(
            id,
            value,
            matches!(
                place,
                Place::Field(..) | Place::Variable(..) | Place::Global(_)
            ),
        );
    }

    /// Keeps a list's handlers within reach for when the list itself is lost.
    fn note_element(&mut self, place: Place<'a>, value: Value) {
        let Place::Elements(list) = place else { return };
        let ty = self.world.underlying(self.type_of_object(list));
        let Type::List(element) = self.world.ty(ty) else {
            return;
        };
        let underlying = self.world.underlying(element);
        let is_named_function =
            underlying != element && self.world.ty(underlying) == Type::Function;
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
        let stored = self
            .values
            .join(cell.stored, value.tainted(self.frame.doubt));
        if (stored, cell.overridden || overrides) != (cell.stored, cell.overridden) {
            (cell.stored, cell.overridden) = (stored, cell.overridden || overrides);
            cell.readers
                .iter()
                .for_each(|reader| self.contexts.invalidate(*reader));
        }
    }

    /// The object that the running context makes at `site`.
    pub fn allocate(&mut self, site: usize, ty: TypeId) -> ObjectId {
        let (origin, next) = (self.here(), ObjectId(self.heap.objects.len() as u32));
        let id = *self
            .heap
            .by_site
            .entry((site, origin.context, ty))
            .or_insert(next);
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
        let (cell, next) = (
            self.cell(Place::Field(owner, name)),
            ObjectId(self.heap.objects.len() as u32),
        );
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
        let object = |atom: &Atom<'_>| {
            if let Atom::Object(id) = atom {
                Some(*id)
            } else {
                None
            }
        };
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
        if !self
            .values
            .atoms(value)
            .iter()
            .any(|atom| matches!(atom, Atom::Pointer(_) | Atom::Nil(_)))
        {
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
                Atom::Object(id) => {
                    self.initialize(Place::Contents(id), Value::UNKNOWN.tainted(taint))
                }
                Atom::Pointer(cell) => {
                    let target = self.read_cell(cell, Value::EMPTY);
                    self.visit(*atom, "fill", |this| this.fill(target, taint));
                    let ty = self
                        .values
                        .atoms(target)
                        .iter()
                        .map(|atom| self.type_of(*atom))
                        .max();
                    let unknown = self.unknown(ty.unwrap_or_default());
                    self.write_cell(cell, unknown.tainted(taint), true);
                }
                _ => {}
            }
        }
    }
}
