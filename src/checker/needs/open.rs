//! Needs with a question that the source leaves open, and that the grants can answer.
//!
//! An analyser never sees the grants, so it reports such a need with its alternatives.
//! `confidence::alternatives` chooses among them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::need::Need;
use crate::checker::source::Location;

#[derive(Clone, Debug)]
pub struct OpenNeed {
    /// The group and plural of its permission are provisional.
    pub need: Need,
    pub resource: OpenResource,
    /// If the need is one of two ways in which a read may be made, the verb of the direct way. The
    /// other way is the cache, with `list` and `watch`.
    pub direct_read_verb: Option<String>,
    /// If several resources reach the call, all of them.
    pub resources_at_call: Option<Arc<[OpenResource]>>,
}

/// A resource, as far as the source names it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OpenResource {
    pub group: OpenGroup,
    pub plural: String,
    /// A second guess, if `plural` is guessed from a kind that already ends in `s`.
    pub other_plural: Option<String>,
    /// `plural` is made from a Go name, and no CRD, marker or generated client has it.
    pub is_plural_guessed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OpenGroup {
    Known(String),
    /// Either field may be empty.
    Unknown {
        /// What a client's accessor shows of the group: `certmanager` for `CertmanagerV1`.
        prefix: String,
        /// The import path of the kind's Go type, or of its client.
        package: String,
    },
}

/// For an import path, the API groups of the kinds in that package.
pub type GroupsByPackage = BTreeMap<String, BTreeSet<String>>;

/// The lines on which a program calls the API server.
#[derive(Clone, Debug, Default)]
pub struct CallSites {
    /// Those with a request whose resource is known.
    pub resolved: BTreeSet<Location>,
    /// Those with a request whose resource is unknown. A line can be in both sets.
    pub unresolved: BTreeSet<Location>,
}

impl OpenResource {
    pub fn is_known(&self) -> bool {
        matches!(self.group, OpenGroup::Known(_))
            && self.other_plural.is_none()
            && !self.is_plural_guessed
    }
}

impl OpenGroup {
    /// Whether a client's accessor for `group` could begin with `prefix`.
    pub fn fits_prefix(group: &str, prefix: &str) -> bool {
        group.replace(['-', '.'], "").starts_with(prefix)
    }
}

impl CallSites {
    /// The number of lines on which every request was resolved.
    pub fn understood(&self) -> usize {
        self.resolved.difference(&self.unresolved).count()
    }
}
