//! What a value depends on, besides the objects that the program handles.

use std::ops::{BitOr, BitOrAssign};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Taint(u8);

impl Taint {
    pub const NONE: Self = Self(0);
    /// Flags, the environment or a configuration file.
    pub const CONFIG: Self = Self(0b0001);
    /// Which APIs the cluster has.
    pub const DISCOVERY: Self = Self(0b0010);
    /// A setting that the chart does not mention, whose value is a guess. It includes `CONFIG`.
    pub const UNSET: Self = Self(0b0100).with(Self::CONFIG);
    /// The text of a configuration file, or what was decoded from it. It includes `CONFIG`.
    pub const FILE: Self = Self(0b1000).with(Self::CONFIG);

    pub fn any(self) -> bool {
        self != Self::NONE
    }

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The part of this taint that is also in `other`.
    pub fn only(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Taint {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.with(other)
    }
}

impl BitOrAssign for Taint {
    fn bitor_assign(&mut self, other: Self) {
        *self = self.with(other);
    }
}
