//! The resource that a request is for.

use super::groups::is_built_in_group;
use crate::checker::needs::go::eval::TypeId;
use crate::checker::needs::{OpenGroup, OpenResource};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target<'a> {
    pub group: Group<'a>,
    /// The plural, such as `pods`.
    pub resource: &'a str,
    /// A second guess at the plural, where it is guessed from a kind that already ends in `s`.
    pub other_plural: Option<&'a str>,
    /// The plural is made from a Go name, and no CRD, marker or generated client has it.
    pub is_plural_guessed: bool,
    pub is_namespaced: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Group<'a> {
    Known(&'a str),
    /// The source does not name the group. The fields are those of [`OpenGroup::Unknown`].
    Unknown {
        prefix: &'a str,
        package: &'a str,
    },
}

/// A resource as a generated client or informer has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Resource<'a> {
    pub target: Option<Target<'a>>,
    /// The Go type of its objects.
    pub object_type: TypeId,
}

impl<'a> Resource<'a> {
    pub fn untyped(target: Option<Target<'a>>) -> Self {
        Self {
            target,
            object_type: TypeId::UNKNOWN,
        }
    }
}

impl<'a> Group<'a> {
    pub fn name(self) -> Option<&'a str> {
        match self {
            Self::Known(name) => Some(name),
            Self::Unknown { .. } => None,
        }
    }
}

impl Target<'_> {
    pub fn has_known_group(self) -> bool {
        self.group.name().is_some()
    }

    pub fn is_built_in(self) -> bool {
        self.group.name().is_some_and(is_built_in_group)
    }

    pub fn to_open(self) -> OpenResource {
        OpenResource {
            group: match self.group {
                Group::Known(name) => OpenGroup::Known(name.into()),
                Group::Unknown { prefix, package } => OpenGroup::Unknown {
                    prefix: prefix.into(),
                    package: package.into(),
                },
            },
            plural: self.resource.into(),
            other_plural: self.other_plural.map(String::from),
            is_plural_guessed: self.is_plural_guessed,
        }
    }
}
