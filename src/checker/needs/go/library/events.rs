//! Event recorders and leader election.

use super::{Api, Demand};
use crate::checker::needs::go::eval::{Atom, Machine, Place, Site, Value};
use crate::checker::needs::{Cause, Doubt, Doubts};

const SINKS: &str = "event sinks";
/// Events are recorded through something that was not followed.
pub const LOST_RECORDER: Place<'static> = Place::Fact("lost recorder", "");

impl<'a> Machine<'a> {
    /// A recorder whose events reach the API server.
    pub(super) fn recorder(&mut self, group: &'a str) -> Api<'a> {
        self.initialize(Place::Fact(SINKS, group), Value::TRUE);
        Api::Recorder(group)
    }

    pub(super) fn has_sink(&mut self, group: &'a str) -> bool {
        !self.read(Place::Fact(SINKS, group)).is_empty()
    }

    /// A library that is given a recorder uses it.
    pub(super) fn hand_over_recorder(&mut self, value: Value, site: &Site) {
        for api in self.values.apis(value) {
            if let Api::Recorder(group) = api
                && self.has_sink(group)
            {
                self.initialize(LOST_RECORDER, Value::TRUE);
                self.at_most(Doubt::LibraryRequest.into(), |this| {
                    this.record_events(group, Value::UNKNOWN, site)
                });
            }
        }
    }

    pub(super) fn record_events(&mut self, group: &'a str, namespace: Value, site: &Site) {
        let events = Some(self.library.catalog.by_plural(group, "events"));
        self.record_in(
            Demand::new("create", events, Cause::Events, site),
            namespace,
        );
        let repeat = Demand::new("patch", events, Cause::RepeatedEvents, site);
        self.record_in(repeat.at_most(Doubt::EventMayNotRepeat.into()), namespace);
    }

    pub(super) fn record_election_events(&mut self, site: &Site) {
        let events = Some(self.library.catalog.by_plural("", "events"));
        let demand = Demand::new("create", events, Cause::ElectionEvents, site);
        self.record(demand.at_most(Doubt::LibraryRequest.into()));
    }

    pub(super) fn elect(&mut self, kind: Value, namespace: Value, name: Value, site: &Site) {
        // The only object that has a say in where a lock is, is the program's own pod.
        let is_of_pod = self
            .values
            .atoms(namespace)
            .contains(&Atom::ObjectNamespace);
        let namespace = if is_of_pod { Value::UNKNOWN } else { namespace };
        let (known, name) = (
            self.values.string(kind),
            self.values.string(name).filter(|name| !name.is_empty()),
        );
        for (group, resource) in [
            ("coordination.k8s.io", "leases"),
            ("", "configmaps"),
            ("", "endpoints"),
        ] {
            if known.unwrap_or("leases").contains(resource) {
                let target = Some(self.library.catalog.by_plural(group, resource));
                let demand = Demand::new("get create update", target, Cause::LeaderElection, site);
                let doubts = Doubts::when(known.is_none(), Doubt::UnknownLockType);
                self.record_in(
                    Demand {
                        name,
                        doubts,
                        ..demand
                    },
                    namespace,
                );
            }
        }
    }
}
