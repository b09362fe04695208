//! A call, with its arguments evaluated.

use super::value::Value;

/// Tells a call or literal from the others in its function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SiteId(pub(super) usize);

impl SiteId {
    /// The id of a node of the syntax tree, which is its address.
    pub fn of<T: ?Sized>(node: &T) -> Self {
        Self(std::ptr::from_ref(node).addr())
    }
}

#[derive(Clone, Default)]
pub struct CallSite {
    pub id: SiteId,
    pub line: u32,
    pub arguments: Vec<Value>,
    /// The last argument is followed by `...`.
    pub is_spread: bool,
    /// The method may belong to another of the types that the receiver's struct embeds.
    pub may_have_other_receiver: bool,
    /// A library makes the call later, with arguments of its own.
    pub(super) is_callback: bool,
}

impl CallSite {
    /// A call that a library makes with something that it was given at `id`.
    pub fn callback(id: SiteId) -> Self {
        Self {
            id,
            is_callback: true,
            ..Self::default()
        }
    }

    /// The argument at `position`, which is empty if there is none.
    pub fn argument(&self, position: usize) -> Value {
        self.arguments.get(position).copied().unwrap_or_default()
    }

    pub fn last_argument(&self) -> Value {
        self.arguments.last().copied().unwrap_or_default()
    }
}
