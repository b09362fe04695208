//! The calls and literals that lead to requests later: owner references, recorders, locks and sources.

use super::Api;
use super::events::LOST_RECORDER;
use super::foreign::FOREIGN_CLIENTS;
use crate::checker::needs::go::eval::{Atom, Machine, Site, Symbol, Value};
use crate::checker::needs::{Cause, Doubt};

impl<'a> Machine<'a> {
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
                if self
                    .values
                    .truth(options)
                    .unwrap_or(name == "SetControllerReference")
                {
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
                let is_known = self
                    .targets_named(site.argument(1))
                    .iter()
                    .any(Option::is_some);
                let owners = if is_known {
                    site.argument(1)
                } else {
                    self.identity_of_object(site.argument(0))
                };
                self.block_deletion(owners, site);
                return Some(Value::UNKNOWN);
            }
            "NewBroadcaster"
            | "NewEventBroadcasterAdapter"
            | "NewEventBroadcasterAdapterWithContext" => {
                Api::Broadcaster(if package.ends_with("/events") {
                    "events.k8s.io"
                } else {
                    ""
                })
            }
            "New" | "NewWithLabels" | "NewFromKubeconfig" if package.ends_with("/resourcelock") => {
                Api::Lock {
                    kind: site.argument(0),
                    namespace: site.argument(1),
                    name: site.argument(2),
                }
            }
            "RunOrDie" | "NewLeaderElector" if package.ends_with("/leaderelection") => {
                let config = site.arguments.last().copied().unwrap_or_default();
                let lock = self.written(config, &["Lock"]);
                let locks = self.values.apis(lock);
                for api in &locks {
                    if let Api::Lock {
                        kind,
                        namespace,
                        name,
                    } = *api
                    {
                        self.elect(kind, namespace, name, site);
                    }
                }
                if locks.is_empty() && !self.is_foreign(lock) {
                    self.at_most(Doubt::LockNotFound.into(), |this| {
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
        let api = if let Atom::Api(id) = receiver {
            Some(self.values.api_of(id))
        } else {
            None
        };
        match (api, name) {
            (Some(Api::Recorder(group)), "Event" | "Eventf" | "AnnotatedEventf") => {
                if self.has_sink(group) {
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
                    let doubts = if is_lost {
                        Doubt::RecorderNotTraced.into()
                    } else {
                        Doubt::NoEventSeen.into()
                    };
                    self.at_most(doubts, |this| {
                        this.record_events(group, Value::UNKNOWN, site)
                    });
                }
            }
            // A controller that is made without a builder.
            (None, "Watch") if self.is_source(site.argument(0)) => {
                let options = self.manager_options();
                self.watch_source(
                    site.argument(0),
                    options,
                    &Cause::Watch {
                        method: name.into(),
                    },
                    site,
                );
                return None;
            }
            _ => return None,
        }
        Some(Value::UNKNOWN)
    }

    fn is_source(&mut self, value: Value) -> bool {
        let types = self
            .objects(value)
            .into_iter()
            .filter_map(|id| self.world.name_of(self.type_of_object(id)));
        types
            .into_iter()
            .any(|ty| ty.package.ends_with("/pkg/source"))
    }

    pub(super) fn indirect_literal(
        &mut self,
        ty: Symbol<'a>,
        object: Value,
        site: &Site,
    ) -> Option<Value> {
        match ty.name {
            "OwnerReference" => {
                self.owner_reference(object, site);
                None
            }
            "LeaseLock" | "ConfigMapLock" | "EndpointsLock"
                if ty.package.ends_with("/resourcelock") =>
            {
                let client = self.written(object, &["Client"]);
                let (meta, kind) = match ty.name {
                    _ if self.is_foreign(client) => return Some(Value::FOREIGN),
                    "LeaseLock" => ("LeaseMeta", "leases"),
                    "ConfigMapLock" => ("ConfigMapMeta", "configmaps"),
                    _ => ("EndpointsMeta", "endpoints"),
                };
                let (namespace, name) = (
                    self.written(object, &[meta, "Namespace"]),
                    self.written(object, &[meta, "Name"]),
                );
                let kind = self.values.one(Atom::Str(kind));
                Some(self.values.api(Api::Lock {
                    kind,
                    namespace,
                    name,
                }))
            }
            "ResourceLockConfig" => {
                let recorder = self.written(object, &["EventRecorder"]);
                for api in self.values.apis(recorder) {
                    if let Api::Recorder(group) = api
                        && self.has_sink(group)
                    {
                        self.record_election_events(site);
                    }
                }
                None
            }
            "Config" if ty.package == "k8s.io/client-go/rest" => {
                let is_own = self.written(object, &["Host"]).is_empty()
                    || !self.written(object, &["BearerTokenFile"]).is_empty();
                (!is_own)
                    .then(|| self.initialize(FOREIGN_CLIENTS, Value::TRUE))
                    .map(|()| Value::FOREIGN)
            }
            _ => None,
        }
    }
}
