//! Needs that no call spells out: owner references, events, leader election, the roles that the
//! program grants, and what libraries ask for on its behalf. Also clients that are not the account's.

use super::demand::Within;
use super::{Api, Demand, Target, tables};
use crate::needs::go::eval::{Atom, Machine, Place, Site, Symbol, Value};
use crate::needs::{Cause, Certainty};
use crate::rbac::{self, Policy};

const SINKS: &str = "event sinks";
/// The files that turn `BlockOwnerDeletion` off again.
const UNBLOCKING: &str = "unblocking";
/// Events are recorded through something that was not followed.
const LOST_RECORDER: Place<'static> = Place::Fact("lost recorder", "");
const FOREIGN_CLIENTS: Place<'static> = Place::Fact("foreign clients", "");

impl<'a> Machine<'a> {
    pub fn has_foreign_clients(&mut self) -> bool {
        !self.read(FOREIGN_CLIENTS).is_empty()
    }

    /// Whether a call gives the configuration or client of another cluster or user, or a fake one.
    pub(super) fn makes_foreign_client(&mut self, function: Symbol<'a>, site: &Site) -> bool {
        let is_fake = function.package.ends_with("/fake") && function.name.starts_with("New");
        let is_source =
            function.package.starts_with("k8s.io/") && tables::FOREIGN_CONFIGS.contains(&function.name);
        if is_source {
            self.initialize(FOREIGN_CLIENTS, Value::TRUE);
        }
        let is_derived = site.arguments.iter().any(|argument| self.is_foreign(*argument));
        if is_derived {
            site.arguments.iter().for_each(|argument| self.release(*argument, site.id));
        }
        is_fake || is_source || is_derived
    }

    /// Whether storing `value` in this field of a client's configuration makes it another identity's.
    pub fn replaces_credentials(&mut self, config: Value, field: &str, value: Value) -> bool {
        if !tables::CREDENTIALS.contains(&field) {
            return false;
        }
        let value = if self.objects(value).is_empty() { value } else { self.written(value, &["UserName"]) };
        // Credentials that a setting gives are optional, and a chart with roles hardly sets them.
        let is_empty = value.is_empty()
            || value.taint.any()
            || self.values.atoms(value).iter().any(|atom| matches!(atom, Atom::Str("") | Atom::Nil(_)));
        let is_config = |atom: &Atom<'a>| {
            self.world.name_of(self.type_of(*atom)).is_none_or(|ty| ty.package == "k8s.io/client-go/rest")
        };
        let replaces = !is_empty && self.values.atoms(config).iter().all(is_config);
        if replaces {
            self.initialize(FOREIGN_CLIENTS, Value::TRUE);
        }
        replaces
    }

    pub(super) fn indirect_function(
        &mut self,
        Symbol { package, name }: Symbol<'a>,
        site: &Site,
    ) -> Option<Value> {
        if !package.contains("k8s.io/") && name != "NewControllerRef" {
            return None;
        }
        let api = match name {
            "SetControllerReference" | "SetOwnerReference" => {
                let options = self.rest(site, 3);
                if self.values.truth(options).unwrap_or(name == "SetControllerReference") {
                    let owners = self.identity_of_object(site.argument(0));
                    self.block_deletion(owners, site);
                }
                return Some(Value::UNKNOWN);
            }
            "NewRecommendedOptions" => {
                let ty = self.world.named(package, "RecommendedOptions");
                let options = self.allocate(site.id, ty);
                return Some(self.object(options));
            }
            "WithBlockOwnerDeletion" => return Some(site.argument(0)),
            "NewControllerRef" => {
                let is_known = self.targets_named(site.argument(1)).iter().any(Option::is_some);
                let owners =
                    if is_known { site.argument(1) } else { self.identity_of_object(site.argument(0)) };
                self.block_deletion(owners, site);
                return Some(Value::UNKNOWN);
            }
            "NewBroadcaster" | "NewEventBroadcasterAdapter" | "NewEventBroadcasterAdapterWithContext" => {
                Api::Broadcaster(if package.ends_with("/events") { "events.k8s.io" } else { "" })
            }
            "New" | "NewWithLabels" | "NewFromKubeconfig" if package.ends_with("/resourcelock") => {
                Api::Lock { kind: site.argument(0), namespace: site.argument(1), name: site.argument(2) }
            }
            "RunOrDie" | "NewLeaderElector" if package.ends_with("/leaderelection") => {
                let config = site.arguments.last().copied().unwrap_or_default();
                let lock = self.written(config, &["Lock"]);
                let locks = self.values.apis(lock);
                for api in &locks {
                    if let Api::Lock { kind, namespace, name } = *api {
                        self.elect(kind, namespace, name, site);
                    }
                }
                if locks.is_empty() && !self.is_foreign(lock) {
                    self.at_most(Certainty::Possible, |this| {
                        this.elect(Value::UNKNOWN, Value::UNKNOWN, Value::UNKNOWN, site)
                    });
                }
                return Some(Value::UNKNOWN);
            }
            _ => return None,
        };
        Some(self.values.api(api))
    }

    pub(super) fn indirect_method(
        &mut self,
        receiver: Atom<'a>,
        name: &'a str,
        site: &Site,
    ) -> Option<Value> {
        let ty = self.world.name_of(self.type_of(receiver));
        if let Some(Symbol { package, .. }) = ty {
            self.on_behalf(Symbol { package, name }, site);
        }
        let api = if let Atom::Api(id) = receiver { Some(self.values.api_of(id)) } else { None };
        match (api, name) {
            (Some(Api::Recorder(group)), "Event" | "Eventf" | "AnnotatedEventf") => {
                if !self.read(Place::Fact(SINKS, group)).is_empty() {
                    let namespace = self.namespace_of(site.argument(0));
                    self.record_events(group, namespace, site);
                }
            }
            (None, "Event" | "Eventf" | "AnnotatedEventf") if site.arguments.len() >= 4 => {
                self.initialize(LOST_RECORDER, Value::TRUE);
            }
            (Some(Api::Broadcaster(group)), "NewRecorder") => {
                return Some(self.values.api(Api::Recorder(group)));
            }
            (None, "ApplyTo") if ty.is_some_and(|ty| ty.name == "RecommendedOptions") => {
                let options = self.values.one(receiver);
                self.apply_recommended_options(options, site);
            }
            (_, "StartRecordingToSink" | "StartRecordingToSinkWithContext") => {
                let sink = self.written(site.argument(0), &["Interface"]);
                let is_new = api == Some(Api::Broadcaster("events.k8s.io"))
                    || ty.is_some_and(|ty| ty.package.ends_with("/events"));
                if !self.is_foreign(sink) {
                    let group = if is_new { "events.k8s.io" } else { "" };
                    self.recorder(group);
                    let is_lost = !self.read(LOST_RECORDER).is_empty();
                    let certainty = if is_lost { Certainty::Likely } else { Certainty::Possible };
                    self.at_most(certainty, |this| this.record_events(group, Value::UNKNOWN, site));
                }
            }
            // A controller that is made without a builder.
            (None, "Watch") if self.is_source(site.argument(0)) => {
                let options = self.manager_options();
                self.watch_source(site.argument(0), options, "its controller watches this kind", site);
                return None;
            }
            _ => return None,
        }
        Some(Value::UNKNOWN)
    }

    fn is_source(&mut self, value: Value) -> bool {
        let types =
            self.objects(value).into_iter().filter_map(|id| self.world.name_of(self.type_of_object(id)));
        types.into_iter().any(|ty| ty.package.ends_with("/pkg/source"))
    }

    pub(super) fn indirect_literal(&mut self, ty: Symbol<'a>, object: Value, site: &Site) -> Option<Value> {
        match ty.name {
            "OwnerReference" => {
                self.owner_reference(object, site);
                None
            }
            "LeaseLock" | "ConfigMapLock" | "EndpointsLock" if ty.package.ends_with("/resourcelock") => {
                let client = self.written(object, &["Client"]);
                let (meta, kind) = match ty.name {
                    _ if self.is_foreign(client) => return Some(Value::FOREIGN),
                    "LeaseLock" => ("LeaseMeta", "leases"),
                    "ConfigMapLock" => ("ConfigMapMeta", "configmaps"),
                    _ => ("EndpointsMeta", "endpoints"),
                };
                let (namespace, name) =
                    (self.written(object, &[meta, "Namespace"]), self.written(object, &[meta, "Name"]));
                let kind = self.values.one(Atom::Str(kind));
                Some(self.values.api(Api::Lock { kind, namespace, name }))
            }
            "ResourceLockConfig" => {
                let recorder = self.written(object, &["EventRecorder"]);
                for api in self.values.apis(recorder) {
                    if let Api::Recorder(group) = api
                        && !self.read(Place::Fact(SINKS, group)).is_empty()
                    {
                        self.record_election_events(site);
                    }
                }
                None
            }
            "Config" if ty.package == "k8s.io/client-go/rest" => {
                let is_own = self.written(object, &["Host"]).is_empty()
                    || !self.written(object, &["BearerTokenFile"]).is_empty();
                (!is_own).then(|| self.initialize(FOREIGN_CLIENTS, Value::TRUE)).map(|()| Value::FOREIGN)
            }
            _ => None,
        }
    }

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

    fn block_deletion(&mut self, owners: Value, site: &Site) {
        let reason = "it sets an owner reference that blocks the owner's deletion";
        let is_undone = !self.read(Place::Fact(UNBLOCKING, self.path())).is_empty();
        let targets = self.targets_named(owners);
        let of_crowd =
            self.library.certainty_of_crowd("update", "finalizers", targets.iter().flatten().copied());
        // The reference alone does not say through which client its object is sent.
        let of_client = if self.has_foreign_clients() { Certainty::Likely } else { Certainty::Certain };
        let certainty = if is_undone { Certainty::Possible } else { of_crowd.min(of_client) };
        for target in targets {
            let demand = Demand::new("update", target, Cause::OwnerReference, reason, site);
            self.record(Demand { subresource: "finalizers", certainty, ..demand });
        }
    }

    /// Notes that `value` is stored in the `BlockOwnerDeletion` of a reference that a library made.
    pub(super) fn note_unblocking(&mut self, value: Value) {
        let value = self.dereference(value);
        if self.values.atoms(value).iter().all(|atom| matches!(atom, Atom::Bool(false) | Atom::Nil(_))) {
            self.initialize(Place::Fact(UNBLOCKING, self.path()), Value::TRUE);
        }
    }

    /// A recorder whose events reach the API server.
    pub(super) fn recorder(&mut self, group: &'a str) -> Api<'a> {
        self.initialize(Place::Fact(SINKS, group), Value::TRUE);
        Api::Recorder(group)
    }

    /// A library that is given a recorder uses it.
    pub(super) fn hand_over_recorder(&mut self, value: Value, site: &Site) {
        for api in self.values.apis(value) {
            if let Api::Recorder(group) = api
                && !self.read(Place::Fact(SINKS, group)).is_empty()
            {
                self.initialize(LOST_RECORDER, Value::TRUE);
                self.at_most(Certainty::Likely, |this| this.record_events(group, Value::UNKNOWN, site));
            }
        }
    }

    fn record_events(&mut self, group: &'a str, namespace: Value, site: &Site) {
        let events = Some(self.library.catalog.by_plural(group, "events"));
        self.record_in(Demand::new("create", events, Cause::Events, "it records events", site), namespace);
        let repeat = Demand::new(
            "patch",
            events,
            Cause::Events,
            "it records events, and one that repeats is patched",
            site,
        );
        self.record_in(repeat.at_most(Certainty::Likely), namespace);
    }

    pub(super) fn record_election_events(&mut self, site: &Site) {
        let events = Some(self.library.catalog.by_plural("", "events"));
        let demand = Demand::new("create", events, Cause::Events, "leader election records events", site);
        self.record(demand.at_most(Certainty::Likely));
    }

    pub(super) fn elect(&mut self, kind: Value, namespace: Value, name: Value, site: &Site) {
        // The only object that has a say in where a lock is, is the program's own pod.
        let is_of_pod = self.values.atoms(namespace).contains(&Atom::ObjectNamespace);
        let namespace = if is_of_pod { Value::UNKNOWN } else { namespace };
        let (known, name) =
            (self.values.string(kind), self.values.string(name).filter(|name| !name.is_empty()));
        for (group, resource) in [("coordination.k8s.io", "leases"), ("", "configmaps"), ("", "endpoints")] {
            if known.unwrap_or("leases").contains(resource) {
                let target = Some(self.library.catalog.by_plural(group, resource));
                let demand = Demand::new(
                    "get create update",
                    target,
                    Cause::LeaderElection,
                    "it elects a leader",
                    site,
                );
                let certainty = if known.is_some() { Certainty::Certain } else { Certainty::Likely };
                self.record_in(Demand { name, certainty, ..demand }, namespace);
            }
        }
    }

    /// OpenShift has a permission of its own for choosing a route's host.
    fn written_route(&mut self, target: Target<'a>, route: Value, site: &Site) {
        let spec = self.written(route, &["Spec"]);
        if self.objects(spec).into_iter().any(|id| !self.read(Place::Field(id, "Host")).is_empty()) {
            let demand = Demand::new("create", Some(target), Cause::Call, "it sets a route's host", site);
            self.record(Demand { subresource: "custom-host", ..demand }.at_most(Certainty::Likely));
        }
    }

    /// Whoever writes a role or a binding must hold what it grants.
    pub(super) fn written_object(&mut self, target: Target<'a>, object: Value, site: &Site) {
        if (target.group, target.resource) == ("route.openshift.io", "routes") {
            self.written_route(target, object, site);
        }
        if target.group != rbac::GROUP {
            return;
        }
        let within = if target.namespaced { Within::Unknown } else { Within::Cluster };
        let grant = |this: &mut Self, reason, verb, group, resource: &'a str| {
            let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
            // Holding a rule in one namespace is enough to grant it there, whatever the resource.
            let target = Some(Target { group, resource, namespaced: true });
            let demand = Demand::new(verb, target, Cause::Escalation, reason, site);
            this.record(Demand { subresource, ..demand }.within(within).at_most(Certainty::Likely));
        };
        let rules = self.written(object, &["Rules"]);
        let rules = self.elements(rules);
        for rule in self.objects(rules) {
            let rule = self.object(rule);
            let [verbs, groups, resources] = ["Verbs", "APIGroups", "Resources"].map(|field| {
                let list = self.written(rule, &[field]);
                let items = self.elements(list);
                if self.objects(list).len() == 1 { self.values.strings(items) } else { Vec::new() }
            });
            for (group, resource) in
                groups.iter().flat_map(|group| resources.iter().map(move |r| (*group, *r)))
            {
                verbs.iter().for_each(|verb| {
                    grant(self, "it creates a role that grants this", verb, group, resource)
                });
            }
        }
        let bound = self.written(object, &["RoleRef", "Name"]);
        for name in self.values.strings(bound) {
            self.library.bound_roles.insert(name.into());
            let reason = self.alloc(&format!("it binds the built-in role `{name}`, which grants this"));
            let built_in = Policy::new([], []);
            for rule in built_in
                .roles()
                .filter(|role| role.name() == name && role.namespace().is_none())
                .flat_map(|role| &role.rules)
            {
                for (group, resource) in
                    rule.api_groups.iter().flat_map(|group| rule.resources.iter().map(move |r| (group, r)))
                {
                    let (verbs, group, resource) =
                        (self.alloc(&rule.verbs.join(" ")), self.alloc(group), self.alloc(resource));
                    grant(self, reason, verbs, group, resource);
                }
            }
        }
    }
}
