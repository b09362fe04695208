//! What a controller-runtime manager's options decide: what is cached, where, and what it asks for itself.

use super::Demand;
use super::controller_runtime::MODULE;
use super::demand::Within;
use super::kinds::Kind;
use crate::checker::needs::go::eval::{Atom, Machine, Place, Site, Symbol, Taint, Value};
use crate::checker::needs::{Cause, Doubt, Doubts};

/// The options of every manager that the program makes.
pub const MANAGERS: Place<'static> = Place::Fact("managers", "");

impl<'a> Machine<'a> {
    pub(super) fn is_cached(&mut self, kind: Kind<'a>, options: Value) -> Option<bool> {
        if kind.is_unstructured {
            let caches = self.written(options, &["Client", "Cache", "Unstructured"]);
            return Some(self.values.truth(caches) == Some(true));
        }
        let mut is_sure = true;
        for path in [
            &["Client", "Cache", "DisableFor"][..],
            &["ClientDisableCacheFor"],
        ] {
            let list = self.written(options, path);
            let excluded = self.elements(list);
            for other in self.kinds_of(excluded) {
                if other.target == kind.target {
                    return (!(self.values.doubt(list) | self.values.doubt(excluded)).any())
                        .then_some(false);
                }
                is_sure &= other.target.is_some() || self.objects(list).is_empty();
            }
        }
        let constructor = self.written(options, &["NewClient"]);
        let is_custom = self
            .values
            .atoms(constructor)
            .iter()
            .any(|atom| matches!(atom, Atom::Function(_) | Atom::Method(..)));
        (is_sure && !is_custom).then_some(true)
    }

    /// Watches an object's kind, or that in a `source.Kind{Type: …}`.
    pub(super) fn watch_source(
        &mut self,
        source: Value,
        options: Value,
        cause: &Cause,
        site: &Site,
    ) {
        let object = self.map(source, |this, atom| {
            let own = this.values.one(atom);
            match this.world.name_of(this.type_of(atom)) {
                Some(Symbol {
                    package,
                    name: "Kind",
                }) if package.ends_with("/source") => this.written(own, &["Type"]),
                Some(Symbol { package, .. }) if package.ends_with("/source") => Value::EMPTY,
                _ => own,
            }
        });
        self.watch_kinds(object, options, cause, site);
    }

    pub(super) fn manager_options(&mut self) -> Value {
        self.read(MANAGERS).or(Value::UNKNOWN)
    }

    pub(super) fn watch_kinds(
        &mut self,
        object: Value,
        options: Value,
        cause: &Cause,
        site: &Site,
    ) {
        let kinds = self.kinds_of(object);
        let doubts = self.values.doubt(object).doubts();
        self.at_most(doubts, |this| {
            kinds
                .into_iter()
                .for_each(|kind| this.watch(kind, options, cause, site))
        });
    }

    pub(super) fn watch(&mut self, kind: Kind<'a>, options: Value, cause: &Cause, site: &Site) {
        let demand = Demand {
            origin: kind.origin,
            ..Demand::new("list watch", kind.target, cause.clone(), site)
        };
        let namespaces = self.cache_namespaces(kind, options);
        let names = self.values.strings(namespaces);
        if namespaces.is_empty()
            || names == [""]
                && !namespaces.taint.has(Taint::UNSET)
                && self.values.atoms(namespaces).len() == 1
        {
            self.record(demand.within(Within::Cluster));
        } else if namespaces.taint.has(Taint::UNSET)
            || names.len() < self.values.atoms(namespaces).len()
            || names.contains(&"")
        {
            self.record(demand);
        } else if let [name] = names[..] {
            self.record(demand.within(if namespaces.taint.any() {
                Within::Configured(name)
            } else {
                Within::Written(name)
            }));
        } else if *cause == Cause::CachedRead {
            // A cache of several namespaces starts an informer only in the one that is read.
            self.record(demand);
        } else {
            names
                .into_iter()
                .for_each(|name| self.record(demand.clone().within(Within::Written(name))));
        }
    }

    /// The namespaces that the cache is limited to for a kind. Nothing, if it is not limited.
    fn cache_namespaces(&mut self, kind: Kind<'a>, options: Value) -> Value {
        let by_object = self.written(options, &["Cache", "ByObject"]);
        let (listed, limits) = (self.keys(by_object), self.elements(by_object));
        let is_limited = ["Namespaces", "Field"]
            .iter()
            .any(|field| !self.written(limits, &[field]).is_empty());
        if is_limited
            && self
                .kinds_of(listed)
                .iter()
                .any(|other| other.target.is_none() || other.target == kind.target)
        {
            return Value::UNKNOWN;
        }
        if !self.written(options, &["NewCache"]).is_empty() {
            return Value::UNKNOWN;
        }
        let single = self.written(options, &["Namespace"]);
        let (list, map) = (
            self.written(options, &["Cache", "Namespaces"]),
            self.written(options, &["Cache", "DefaultNamespaces"]),
        );
        let all = [single, self.elements(list), self.keys(map)];
        self.union(all.into_iter())
    }

    /// What a manager itself asks for.
    pub(super) fn start_manager(&mut self, options: Value, site: &Site) {
        let elects = self.written(options, &["LeaderElection"]);
        let doubts = match self.values.truth(elects) {
            _ if elects.is_empty() => None,
            Some(_) if elects.taint.has(Taint::UNSET) => Some(Doubt::ElectionMayBeOff.into()),
            Some(truth) => truth.then_some(Doubts::NONE),
            None if self.values.atoms(elects).contains(&Atom::Bool(true)) => {
                Some(Doubt::UnknownSetting.into())
            }
            None => Some(Doubt::ElectionMayBeOff.into()),
        };
        if let Some(doubts) = doubts {
            let default = [((0, 7), "configmaps"), ((0, 12), "configmapsleases")]
                .iter()
                .find_map(|(until, lock)| self.library.predates(MODULE, *until).then_some(*lock));
            let [kind, namespace, name] = [
                ("LeaderElectionResourceLock", default.unwrap_or("leases")),
                (
                    "LeaderElectionNamespace",
                    &self.library.invocation.account.namespace,
                ),
                ("LeaderElectionID", ""),
            ]
            .map(|(field, default)| {
                let (written, default) = (
                    self.written(options, &[field]),
                    self.values.one(Atom::Str(default)),
                );
                if written.is_empty() || self.values.string(written) == Some("") {
                    default.tainted(Taint::CONFIG)
                } else {
                    written
                }
            });
            self.at_most(doubts, |this| {
                this.elect(kind, namespace, name, site);
                this.record_election_events(site);
            });
        }
        let filter = self.written(options, &["Metrics", "FilterProvider"]);
        let address = self.written(options, &["Metrics", "BindAddress"]);
        for atom in self.values.atoms(filter) {
            if let (Atom::External(symbol), false) =
                (atom, self.values.string(address) == Some("0"))
            {
                self.on_behalf(**symbol, site);
            }
        }
    }
}
