//! Abstract values. A value is the set of things, called atoms, that an expression can be.

use super::taint::Taint;

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);
    )*};
}
ids!(
    TypeId, ObjectId, CellId, ClosureId, ContextId, FileId, HandleId
);

macro_rules! indexes {
    ($($name:ident),*) => {$(
        impl $name {
            pub(super) fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}
indexes!(ObjectId, CellId, ClosureId, ContextId, FileId);

impl TypeId {
    pub const UNKNOWN: Self = Self(0);
}

/// A package-level name. The package of Go's predeclared names is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol<'a> {
    pub package: &'a str,
    pub name: &'a str,
}

/// One thing that a value can be. A pointer to a struct is the struct itself.
///
/// A value keeps its atoms sorted, and relies on `Unknown` coming first and the constants last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom<'a> {
    /// Any value of this type.
    Unknown(TypeId),
    Nil(TypeId),
    Bool(bool),
    /// The namespace of an object that came from the cluster.
    ObjectNamespace,
    /// What the unknown string beside this atom probably is.
    Guess(&'a str),
    /// The library, by its import path, that made the unknown value beside this atom.
    MadeBy(&'a str),
    /// A client of another cluster or user, or a fake one, and all that comes from it.
    Foreign,
    /// Something that a library made, such as a client. Only the models know what it is.
    Handle(HandleId),
    Function(ClosureId),
    /// A method value: the receiver and the method's name.
    Method(Value, &'a str),
    Type(TypeId),
    /// A pointer to something other than a struct.
    Pointer(CellId),
    /// A struct, slice, map or channel, identified by the place that made it.
    Object(ObjectId),
    /// A name whose source is not in the repository.
    External(&'a Symbol<'a>),
    Int(i64),
    Str(&'a str),
}

impl<'a> Atom<'a> {
    /// Any value of any type.
    pub const ANY: Self = Self::Unknown(TypeId::UNKNOWN);

    pub fn is_unknown(self) -> bool {
        matches!(self, Self::Unknown(_))
    }

    /// Whether it only says more about an unknown atom of the same value.
    pub fn is_remark(self) -> bool {
        matches!(self, Self::Guess(_) | Self::MadeBy(_))
    }

    pub fn is_nil(self) -> bool {
        matches!(self, Self::Nil(_))
    }

    pub fn is_function(self) -> bool {
        matches!(self, Self::Function(_) | Self::Method(..))
    }

    pub fn is_constant(self) -> bool {
        matches!(self, Self::Bool(_) | Self::Int(_) | Self::Str(_))
    }

    pub fn as_object(self) -> Option<ObjectId> {
        match self {
            Self::Object(id) => Some(id),
            _ => None,
        }
    }

    pub fn as_str(self) -> Option<&'a str> {
        match self {
            Self::Str(text) => Some(text),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value {
    /// The number of its set of atoms in `Values`.
    pub(super) set: u32,
    pub taint: Taint,
}

impl Value {
    /// No value at all: nothing has been assigned yet.
    pub const EMPTY: Self = Self::of_set(0);
    pub const UNKNOWN: Self = Self::of_set(1);
    pub const FALSE: Self = Self::of_set(2);
    pub const TRUE: Self = Self::of_set(3);
    pub const NIL: Self = Self::of_set(4);
    pub const FOREIGN: Self = Self::of_set(5);
    /// An error that is known to be nil. `NIL` will not do, as it also stands for untraced errors.
    pub const NO_ERROR: Self = Self::FALSE;
    /// A setting whose value the package does not show.
    pub const UNKNOWN_SETTING: Self = Self::UNKNOWN.tainted(Taint::CONFIG);

    /// The atoms of the sets 1 to 5 above.
    pub(super) const PRESET_ATOMS: [Atom<'static>; 5] = [
        Atom::ANY,
        Atom::Bool(false),
        Atom::Bool(true),
        Atom::Nil(TypeId::UNKNOWN),
        Atom::Foreign,
    ];

    pub(super) const fn of_set(set: u32) -> Self {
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
            taint: self.taint.with(taint),
        }
    }

    /// This value, or `fallback` if this one is empty.
    pub fn or(self, fallback: Self) -> Self {
        if self.is_empty() {
            fallback.tainted(self.taint)
        } else {
            self
        }
    }
}
