//! Owner references, which need the owner's `finalizers` where they block its deletion.

use super::{Api, Demand};
use crate::checker::needs::go::eval::{Atom, Machine, Place, Site, Value};
use crate::checker::needs::{Cause, Doubt, Doubts};

/// The files that turn `BlockOwnerDeletion` off again.
const UNBLOCKING: &str = "unblocking";

impl<'a> Machine<'a> {
    /// Reads an owner reference that the program fills in itself.
    pub(super) fn owner_reference(&mut self, reference: Value, site: &Site) {
        let [blocks, owner, version, kind] = ["BlockOwnerDeletion", "UID", "APIVersion", "Kind"]
            .map(|field| self.written(reference, &[field]));
        let blocks = self.dereference(blocks);
        let can_be = |truth| self.values.atoms(blocks).contains(&Atom::Bool(truth));
        if !can_be(true) || can_be(false) {
            return;
        }
        if !self.values.apis(owner).is_empty() {
            return self.block_deletion(owner, site);
        }
        let group = self.group_in_version(version);
        for owner in self.pair_up(group, kind, Value::EMPTY) {
            let owner = self.values.api(Api::Identity(owner));
            self.block_deletion(owner, site);
        }
    }

    pub(super) fn block_deletion(&mut self, owners: Value, site: &Site) {
        let is_undone = !self.read(Place::Fact(UNBLOCKING, self.path())).is_empty();
        let targets = self.targets_named(owners);
        let of_crowd =
            self.library
                .doubts_of_crowd("update", "finalizers", targets.iter().flatten().copied());
        // The reference alone does not say through which client its object is sent.
        let doubts = of_crowd
            | Doubts::when(self.has_foreign_clients(), Doubt::MaybeOtherCredentials)
            | Doubts::when(is_undone, Doubt::OwnerUnblocked);
        for target in targets {
            let demand = Demand::new("update", target, Cause::OwnerReference, site);
            self.record(Demand {
                subresource: "finalizers",
                doubts,
                ..demand
            });
        }
    }

    /// Notes that `value` is stored in the `BlockOwnerDeletion` of a reference that a library made.
    pub(super) fn note_unblocking(&mut self, value: Value) {
        let value = self.dereference(value);
        if self
            .values
            .atoms(value)
            .iter()
            .all(|atom| matches!(atom, Atom::Bool(false) | Atom::Nil(_)))
        {
            self.initialize(Place::Fact(UNBLOCKING, self.path()), Value::TRUE);
        }
    }
}
