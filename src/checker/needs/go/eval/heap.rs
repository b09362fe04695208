//! The heap: objects, and the cells that hold values between calls.

use std::ops::{Index, IndexMut};

use rustc_hash::{FxHashMap, FxHashSet};

use super::contexts::Origin;
use super::site::SiteId;
use super::value::{CellId, ContextId, ObjectId, Symbol, TypeId, Value};

/// The address of a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place<'a> {
    Field(ObjectId, &'a str),
    Elements(ObjectId),
    Keys(ObjectId),
    /// A map's elements under one known key, or with `None`, under all unknown keys.
    Entry(ObjectId, Option<&'a str>),
    /// The values that were copied into an object. An unknown one means that it was decoded into.
    CopiedFrom(ObjectId),
    TypeArgument(ObjectId, usize),
    /// All that a field holds in any object of a type.
    AnyField(TypeId, &'a str),
    /// What was stored in a field of an object of which only the type was known.
    UntracedField(TypeId, &'a str),
    /// The elements of all lists of a type, if they are the program's own interfaces or functions.
    AnyElement(TypeId),
    /// The first object of a type that the program makes.
    FirstInstance(TypeId),
    /// A variable that a closure or a pointer can reach, by its slot.
    Variable(ContextId, u32),
    Global(&'a Symbol<'a>),
    /// Something that a model remembers. Code that has read it is evaluated again when it changes.
    Fact {
        topic: &'a str,
        key: &'a str,
    },
}

#[derive(Default)]
pub(super) struct Cell {
    /// The value from the declaration or literal.
    pub initial: Value,
    /// All that was assigned later.
    pub assigned: Value,
    /// The first context in which a setting replaces the initial value, as a flag replaces its default.
    pub overridden_in: Option<ContextId>,
    pub readers: Vec<ContextId>,
}

/// What identifies an object.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Allocation {
    At {
        site: SiteId,
        context: ContextId,
        ty: TypeId,
    },
    /// A struct that is stored by value in this field of another.
    InField(CellId),
}

#[derive(Default)]
pub(super) struct Heap<'a> {
    cells: Vec<Cell>,
    cell_ids: FxHashMap<Place<'a>, CellId>,
    /// The pairs that are in `Cell::readers`.
    known_readers: FxHashSet<(CellId, ContextId)>,
    origins: Vec<Origin>,
    /// The call or literal that made each object. A struct inside another has none.
    sites: Vec<Option<SiteId>>,
    object_ids: FxHashMap<Allocation, ObjectId>,
}

impl<'a> Heap<'a> {
    pub fn cell(&mut self, place: Place<'a>) -> CellId {
        *self.cell_ids.entry(place).or_insert_with(|| {
            self.cells.push(Cell::default());
            CellId(self.cells.len() as u32 - 1)
        })
    }

    pub fn cell_count(&self) -> usize {
        self.cells.len()
    }

    pub fn add_reader(&mut self, id: CellId, reader: ContextId) {
        let readers = &mut self.cells[id.index()].readers;
        // Most reads repeat the last one, which saves a hash lookup.
        if readers.last() != Some(&reader) && self.known_readers.insert((id, reader)) {
            readers.push(reader);
        }
    }

    pub fn find_object(&self, allocation: Allocation) -> Option<ObjectId> {
        self.object_ids.get(&allocation).copied()
    }

    pub fn add_object(&mut self, allocation: Allocation, origin: Origin) -> ObjectId {
        let id = ObjectId(self.origins.len() as u32);
        self.origins.push(origin);
        self.sites.push(match allocation {
            Allocation::At { site, .. } => Some(site),
            Allocation::InField(_) => None,
        });
        self.object_ids.insert(allocation, id);
        id
    }

    pub fn site_of(&self, id: ObjectId) -> Option<SiteId> {
        self.sites[id.index()]
    }

    pub fn origin(&self, id: ObjectId) -> Origin {
        self.origins[id.index()]
    }

    /// Notes that an object is made again, and keeps the origin with the fewest doubts.
    pub fn add_origin(&mut self, id: ObjectId, origin: Origin) {
        self.origins[id.index()] = self.origin(id).max(origin);
    }
}

impl Index<CellId> for Heap<'_> {
    type Output = Cell;

    fn index(&self, id: CellId) -> &Cell {
        &self.cells[id.index()]
    }
}

impl IndexMut<CellId> for Heap<'_> {
    fn index_mut(&mut self, id: CellId) -> &mut Cell {
        &mut self.cells[id.index()]
    }
}
