//! The table of all values, which stores each set of atoms once.

use std::collections::BTreeSet;

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};

use super::interner::Interner;
use super::limits::{Limit, MAX_ATOMS, MAX_CONSTANTS, MAX_OBJECTS, MAX_PLAIN_OBJECTS};
use super::taint::Taint;
use super::value::{Atom, ClosureId, ObjectId, TypeId, Value};

#[derive(Clone, Copy)]
pub(super) struct ObjectType {
    pub ty: TypeId,
    pub is_plain_data: bool,
}

pub struct Values<'a> {
    pub(super) arena: &'a Bump,
    object_types: Vec<ObjectType>,
    sets: Interner<&'a [Atom<'a>]>,
    /// The union of each pair of sets that has been joined.
    joins: FxHashMap<(u32, u32), u32>,
    /// The functions that did not fit in a value.
    dropped: FxHashSet<ClosureId>,
    /// Those of them that have not been evaluated yet.
    newly_dropped: Vec<ClosureId>,
    /// The limits that were reached since the evaluator last looked.
    pub(super) limits_reached: BTreeSet<Limit>,
}

impl<'a> Values<'a> {
    pub(super) fn new(arena: &'a Bump) -> Self {
        let mut values = Self {
            arena,
            object_types: Vec::new(),
            sets: Interner::default(),
            joins: FxHashMap::default(),
            dropped: FxHashSet::default(),
            newly_dropped: Vec::new(),
            limits_reached: BTreeSet::new(),
        };
        values.intern(&[]);
        for atom in Value::PRESET_ATOMS {
            values.one(atom);
        }
        values
    }

    fn intern(&mut self, atoms: &[Atom<'a>]) -> Value {
        if let Some(&known) = self.sets.numbers.get(atoms) {
            return Value::of_set(known);
        }
        Value::of_set(self.sets.intern(self.arena.alloc_slice_copy(atoms)))
    }

    /// A copy of `text` that lasts as long as the evaluation.
    pub fn keep(&self, text: &str) -> &'a str {
        self.arena.alloc_str(text)
    }

    pub fn one(&mut self, atom: Atom<'a>) -> Value {
        self.intern(&[atom])
    }

    pub fn of_str(&mut self, text: &'a str) -> Value {
        self.one(Atom::Str(text))
    }

    pub fn of_string(&mut self, text: String) -> Value {
        self.of_str(self.keep(&text))
    }

    pub fn of_object(&mut self, id: ObjectId) -> Value {
        self.one(Atom::Object(id))
    }

    /// The value that can be any of `atoms`. What does not fit in it is replaced by an unknown.
    pub fn of(&mut self, mut atoms: Vec<Atom<'a>>) -> Value {
        atoms.sort_unstable();
        atoms.dedup();
        if atoms.len() > MAX_PLAIN_OBJECTS {
            self.merge_surplus_objects(&mut atoms);
        }
        let first_constant =
            atoms.partition_point(|atom| !matches!(atom, Atom::Int(_) | Atom::Str(_)));
        let has_too_many_constants = atoms.len() - first_constant > MAX_CONSTANTS;
        let wanted = if has_too_many_constants {
            first_constant
        } else {
            atoms.len()
        };
        let kept = wanted.min(MAX_ATOMS);
        if kept < wanted.min(first_constant) {
            self.limits_reached.insert(Limit::Atoms);
        }
        if kept < atoms.len() {
            for atom in atoms.drain(kept..) {
                if let Atom::Function(id) = atom
                    && self.dropped.insert(id)
                {
                    self.newly_dropped.push(id);
                }
            }
            if atoms.first() != Some(&Atom::ANY) {
                atoms.insert(0, Atom::ANY);
            }
        }
        self.intern(&atoms)
    }

    /// Keeps the oldest objects of each type, so that joining newer ones in changes nothing.
    fn merge_surplus_objects(&mut self, atoms: &mut Vec<Atom<'a>>) {
        let mut counts = FxHashMap::<TypeId, usize>::default();
        for atom in atoms.iter_mut() {
            let Atom::Object(id) = *atom else { continue };
            let ObjectType { ty, is_plain_data } = self.object_type(id);
            let limit = if is_plain_data {
                MAX_PLAIN_OBJECTS
            } else {
                MAX_OBJECTS
            };
            let count = counts.entry(ty).or_default();
            *count += 1;
            if *count > limit {
                *atom = Atom::Unknown(ty);
                if !is_plain_data {
                    self.limits_reached.insert(Limit::Objects);
                }
            }
        }
        atoms.sort_unstable();
        atoms.dedup();
    }

    /// The value that can be anything that `a` or `b` can be.
    pub fn join(&mut self, a: Value, b: Value) -> Value {
        let low = a.set.min(b.set);
        let high = a.set.max(b.set);
        let set = if low == Value::EMPTY.set || low == high {
            high
        } else if let Some(&set) = self.joins.get(&(low, high)) {
            set
        } else {
            let set = self.of([self.atoms(a), self.atoms(b)].concat()).set;
            self.joins.insert((low, high), set);
            set
        };
        Value {
            set,
            taint: a.taint | b.taint,
        }
    }

    pub fn atoms(&self, value: Value) -> &'a [Atom<'a>] {
        self.sets.get(value.set)
    }

    pub fn any(&self, value: Value, test: impl FnMut(Atom<'a>) -> bool) -> bool {
        self.atoms(value).iter().copied().any(test)
    }

    pub fn all(&self, value: Value, test: impl FnMut(Atom<'a>) -> bool) -> bool {
        self.atoms(value).iter().copied().all(test)
    }

    pub fn can_be(&self, value: Value, atom: Atom<'a>) -> bool {
        self.atoms(value).contains(&atom)
    }

    /// The known strings that `value` can be.
    pub fn strings(&self, value: Value) -> Vec<&'a str> {
        self.atoms(value)
            .iter()
            .filter_map(|atom| atom.as_str())
            .collect()
    }

    /// The string that `value` is, if it can be nothing else.
    pub fn string(&self, value: Value) -> Option<&'a str> {
        match *self.atoms(value) {
            [Atom::Str(text)] => Some(text),
            _ => None,
        }
    }

    /// The boolean that `value` is, if it can be nothing else.
    pub fn boolean(&self, value: Value) -> Option<bool> {
        match *self.atoms(value) {
            [Atom::Bool(truth)] => Some(truth),
            _ => None,
        }
    }

    /// What decides among the things that `value` can be. A value that is known has nothing left
    /// to decide, whatever it came from.
    pub fn undecided_taint(&self, value: Value) -> Taint {
        match self.atoms(value) {
            [only] if !only.is_unknown() => Taint::NONE,
            _ => value.taint.only(Taint::CONFIG | Taint::DISCOVERY),
        }
    }

    pub(super) fn add_object(&mut self, ty: ObjectType) {
        self.object_types.push(ty);
    }

    pub(super) fn object_type(&self, id: ObjectId) -> ObjectType {
        self.object_types[id.index()]
    }

    pub(super) fn has_dropped_functions(&self) -> bool {
        !self.newly_dropped.is_empty()
    }

    pub(super) fn take_dropped_functions(&mut self) -> Vec<ClosureId> {
        std::mem::take(&mut self.newly_dropped)
    }
}
