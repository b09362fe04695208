//! Abstract values: each is the set of things that an expression can be.

use std::hash::Hash;

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::checker::needs::go::library::Api;

/// Past this many constants, a value is just unknown.
const MAX_CONSTANTS: usize = 40;
/// Past this many objects of one type, the rest are any of that type.
const MAX_PLAIN_OBJECTS: usize = 2;
const MAX_OBJECTS: usize = 24;
const MAX_ATOMS: usize = 160;

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);
    )*};
}
ids!(
    TypeId, ObjectId, CellId, ClosureId, ContextId, FileId, ApiId
);

macro_rules! indexes {
    ($($name:ident),*) => {$(
        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}
indexes!(ObjectId, CellId, ClosureId, ContextId, FileId);

impl TypeId {
    pub const UNKNOWN: Self = Self(0);
}

/// A package-level name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol<'a> {
    pub package: &'a str,
    pub name: &'a str,
}

/// One thing that a value can be. A pointer to a struct is the struct itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom<'a> {
    /// Any value of this type.
    Unknown(TypeId),
    Nil(TypeId),
    Bool(bool),
    /// The namespace of an object that came from the cluster.
    ObjectNamespace,
    /// A client of another cluster or identity, or a fake one, and all that comes from it.
    Foreign,
    Api(ApiId),
    Function(ClosureId),
    /// A method with its receiver.
    Method(Value, &'a str),
    Type(TypeId),
    /// A pointer to something other than a struct.
    Pointer(CellId),
    /// A struct, slice, map or channel, by the place that made it.
    Object(ObjectId),
    /// A name whose source is not in the repository.
    External(&'a Symbol<'a>),
    Int(i64),
    Str(&'a str),
}

/// What a value depends on, besides the objects that the program handles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Taint(u8);

impl Taint {
    pub const NONE: Self = Self(0);
    /// Flags, the environment or a configuration file.
    pub const CONFIG: Self = Self(1);
    /// Which APIs the cluster has.
    pub const DISCOVERY: Self = Self(2);
    /// A setting that this profile does not mention, and that is most likely off.
    pub const UNSET: Self = Self(5);
    /// The text of a configuration file, or what was decoded from it.
    pub const FILE: Self = Self(9);

    pub fn any(self) -> bool {
        self != Self::NONE
    }

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn only(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl std::ops::BitOr for Taint {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value {
    set: u32,
    pub taint: Taint,
}

impl Value {
    pub const EMPTY: Self = Self::preset(0);
    pub const UNKNOWN: Self = Self::preset(1);
    pub const FALSE: Self = Self::preset(2);
    pub const TRUE: Self = Self::preset(3);
    pub const NIL: Self = Self::preset(4);
    pub const FOREIGN: Self = Self::preset(5);
    /// An error that is known to be nil. A plain nil may stand for one that was lost.
    pub const NO_ERROR: Self = Self::FALSE;
    /// Configured, to something that the chart does not show.
    pub const CONFIGURED: Self = Self::UNKNOWN.tainted(Taint::CONFIG);

    const fn preset(set: u32) -> Self {
        Self {
            set,
            taint: Taint::NONE,
        }
    }

    pub fn of_bool(truth: bool) -> Self {
        if truth { Self::TRUE } else { Self::FALSE }
    }

    pub fn is_empty(self) -> bool {
        self.set == 0
    }

    pub const fn tainted(self, taint: Taint) -> Self {
        Self {
            set: self.set,
            taint: Taint(self.taint.0 | taint.0),
        }
    }

    pub fn or(self, other: Self) -> Self {
        if self.is_empty() {
            other.tainted(self.taint)
        } else {
            self
        }
    }
}

/// Gives equal things the same small number.
pub struct Interner<T> {
    items: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            numbers: FxHashMap::default(),
        }
    }
}

impl<T: Copy + Eq + Hash> Interner<T> {
    pub fn intern(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with(|| {
            self.items.push(item);
            self.items.len() as u32 - 1
        })
    }

    pub fn get(&self, number: u32) -> T {
        self.items[number as usize]
    }
}

pub struct Values<'a> {
    pub arena: &'a Bump,
    /// Each object's type, and whether that is plain data.
    pub objects: Vec<(TypeId, bool)>,
    sets: Interner<&'a [Atom<'a>]>,
    joins: FxHashMap<(u32, u32), u32>,
    apis: Interner<Api<'a>>,
    /// The functions that did not fit in a value: all of them, and those that have not been taken.
    dropped: (FxHashSet<ClosureId>, Vec<ClosureId>),
}

impl<'a> Values<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        let mut values = Self {
            arena,
            objects: Vec::new(),
            sets: Interner::default(),
            joins: FxHashMap::default(),
            apis: Interner::default(),
            dropped: Default::default(),
        };
        values.set(&[]);
        let none = TypeId::UNKNOWN;
        for atom in [
            Atom::Unknown(none),
            Atom::Bool(false),
            Atom::Bool(true),
            Atom::Nil(none),
            Atom::Foreign,
        ] {
            values.one(atom);
        }
        values
    }

    fn set(&mut self, atoms: &[Atom<'a>]) -> Value {
        let known = self.sets.numbers.get(atoms).copied();
        Value::preset(known.unwrap_or_else(|| self.sets.intern(self.arena.alloc_slice_copy(atoms))))
    }

    pub fn atoms(&self, value: Value) -> &'a [Atom<'a>] {
        self.sets.get(value.set)
    }

    pub fn one(&mut self, atom: Atom<'a>) -> Value {
        self.set(&[atom])
    }

    pub fn text(&mut self, text: &str) -> Value {
        let text = self.arena.alloc_str(text);
        self.one(Atom::Str(text))
    }

    pub fn of(&mut self, mut atoms: Vec<Atom<'a>>) -> Value {
        atoms.sort_unstable();
        atoms.dedup();
        if atoms.len() > MAX_PLAIN_OBJECTS {
            self.blur_surplus(&mut atoms);
        }
        let first_constant =
            atoms.partition_point(|atom| !matches!(atom, Atom::Int(_) | Atom::Str(_)));
        let keep = if atoms.len() - first_constant > MAX_CONSTANTS {
            first_constant
        } else {
            atoms.len()
        };
        if keep.min(MAX_ATOMS) < atoms.len() {
            for atom in atoms.split_off(keep.min(MAX_ATOMS)) {
                if let Atom::Function(id) = atom
                    && self.dropped.0.insert(id)
                {
                    self.dropped.1.push(id);
                }
            }
            if atoms.first() != Some(&Atom::Unknown(TypeId::UNKNOWN)) {
                atoms.insert(0, Atom::Unknown(TypeId::UNKNOWN));
            }
        }
        self.set(&atoms)
    }

    pub fn take_dropped(&mut self) -> Vec<ClosureId> {
        std::mem::take(&mut self.dropped.1)
    }

    /// Keeps the oldest objects of each type, so that joining newer ones in changes nothing.
    fn blur_surplus(&self, atoms: &mut Vec<Atom<'a>>) {
        let mut counts = FxHashMap::<TypeId, usize>::default();
        for atom in atoms.iter_mut() {
            if let Atom::Object(id) = *atom {
                let (ty, is_plain) = self.objects[id.index()];
                let count = counts.entry(ty).or_default();
                *count += 1;
                if *count
                    > if is_plain {
                        MAX_PLAIN_OBJECTS
                    } else {
                        MAX_OBJECTS
                    }
                {
                    *atom = Atom::Unknown(ty);
                }
            }
        }
        atoms.sort_unstable();
        atoms.dedup();
    }

    pub fn join(&mut self, a: Value, b: Value) -> Value {
        let key = (a.set.min(b.set), a.set.max(b.set));
        let set = if key.0 == 0 || key.0 == key.1 {
            key.1
        } else if let Some(set) = self.joins.get(&key) {
            *set
        } else {
            let set = self.of([self.atoms(a), self.atoms(b)].concat()).set;
            self.joins.insert(key, set);
            set
        };
        Value {
            set,
            taint: a.taint | b.taint,
        }
    }

    pub fn api(&mut self, api: Api<'a>) -> Value {
        let id = ApiId(self.apis.intern(api));
        self.one(Atom::Api(id))
    }

    pub fn api_of(&self, id: ApiId) -> Api<'a> {
        self.apis.get(id.0)
    }

    pub fn apis(&self, value: Value) -> Vec<Api<'a>> {
        let api = |atom: &Atom<'a>| {
            if let Atom::Api(id) = atom {
                Some(self.api_of(*id))
            } else {
                None
            }
        };
        self.atoms(value).iter().filter_map(api).collect()
    }

    /// The strings that `value` is known to be able to be.
    pub fn strings(&self, value: Value) -> Vec<&'a str> {
        let text = |atom: &Atom<'a>| {
            if let Atom::Str(text) = atom {
                Some(*text)
            } else {
                None
            }
        };
        self.atoms(value).iter().filter_map(text).collect()
    }

    /// The one string that `value` is.
    pub fn string(&self, value: Value) -> Option<&'a str> {
        if let [Atom::Str(text)] = self.atoms(value) {
            Some(text)
        } else {
            None
        }
    }

    /// The one truth that `value` has.
    pub fn truth(&self, value: Value) -> Option<bool> {
        if let [Atom::Bool(truth)] = self.atoms(value) {
            Some(*truth)
        } else {
            None
        }
    }

    /// The taint of a value that is not settled. A settled one leaves nothing in doubt.
    pub fn doubt(&self, value: Value) -> Taint {
        match self.atoms(value) {
            [Atom::Unknown(_)] | [] | [_, _, ..] => {
                value.taint.only(Taint::CONFIG | Taint::DISCOVERY)
            }
            _ => Taint::NONE,
        }
    }
}
