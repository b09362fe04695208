//! controller-runtime: its clients and builders.

use super::client_go::answer_taint;
use super::kinds::Kind;
use super::manager::MANAGERS;
use super::{Api, Demand, Target};
use crate::checker::needs::go::eval::{Atom, Machine, Place, Site, Symbol, Taint, TypeId, Value};
use crate::checker::needs::{Cause, Doubt, Doubts};

pub const MODULE: &str = "sigs.k8s.io/controller-runtime";

/// Where a client's `Get` and `List` go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reads {
    Direct,
    /// To the cache of the manager with these options, unless they say otherwise.
    Split(Value),
    /// Always to that cache.
    Cache(Value),
}

impl<'a> Machine<'a> {
    pub(super) fn runtime_type(&mut self, Symbol { package, name }: Symbol<'a>) -> Option<Api<'a>> {
        let package = package.strip_prefix(MODULE)?;
        let (options, usual) = (self.manager_options(), self.usual_reads());
        let client = |reads, subresource| Api::Client { reads, subresource };
        Some(match (package, name) {
            ("" | "/pkg/manager" | "/pkg/cluster", "Manager" | "Cluster") => {
                Api::Manager { options }
            }
            ("" | "/pkg/builder", "Builder" | "TypedBuilder") => Api::Builder { options },
            ("/pkg/client", "Client" | "Reader" | "Writer" | "StatusClient") => client(usual, ""),
            ("/pkg/client", "WithWatch") => client(Reads::Direct, ""),
            ("/pkg/client", "StatusWriter" | "SubResourceWriter") => {
                client(Reads::Direct, "status")
            }
            ("/pkg/client", "FieldIndexer") | ("/pkg/cache", "Cache" | "Informers") => {
                client(Reads::Cache(options), "")
            }
            _ => return None,
        })
    }

    /// How a client reads if nothing shows where it came from.
    fn usual_reads(&mut self) -> Reads {
        let options = self.read(MANAGERS);
        if options.is_empty() {
            Reads::Direct
        } else {
            Reads::Split(options)
        }
    }

    pub(super) fn runtime_function(
        &mut self,
        Symbol { package, name }: Symbol<'a>,
        site: &Site,
    ) -> Option<Value> {
        let client = |reads| Api::Client {
            reads,
            subresource: "",
        };
        let api = match (package.strip_prefix(MODULE)?, name) {
            ("", "NewManager") | ("/pkg/manager" | "/pkg/cluster", "New") => {
                let options = if package.ends_with("cluster") {
                    Value::UNKNOWN
                } else {
                    site.argument(1)
                };
                self.initialize(MANAGERS, options);
                if options != Value::UNKNOWN {
                    self.start_manager(options, site);
                }
                Api::Manager { options }
            }
            (_, "NewControllerManagedBy" | "ControllerManagedBy" | "TypedControllerManagedBy") => {
                let mut managers = self.apis_of(site.argument(0)).into_iter();
                match managers.find_map(|api| {
                    if let Api::Manager { options } = api {
                        Some(options)
                    } else {
                        None
                    }
                }) {
                    Some(options) => Api::Builder { options },
                    None if self.is_foreign(site.argument(0)) => return Some(Value::FOREIGN),
                    None => Api::Builder {
                        options: self.manager_options(),
                    },
                }
            }
            ("/pkg/client", "New" | "NewWithWatch") => {
                let reader = self.written(site.argument(1), &["Cache", "Reader"]);
                client(if self.values.apis(reader).is_empty() {
                    Reads::Direct
                } else {
                    Reads::Split(Value::UNKNOWN)
                })
            }
            ("/pkg/client", "NewDelegatingClient") => client(Reads::Split(Value::UNKNOWN)),
            ("/pkg/cache", "New") => client(Reads::Cache(Value::UNKNOWN)),
            (
                "/pkg/client",
                "NewNamespacedClient"
                | "NewDryRunClient"
                | "WithFieldOwner"
                | "WithFieldValidation",
            )
            | ("/pkg/client", "ObjectKeyFromObject" | "ApplyConfigurationFromUnstructured")
            | ("/pkg/client/interceptor", "NewClient") => return Some(site.argument(0)),
            ("/pkg/client", "InNamespace") => Api::InNamespace(site.argument(0)),
            ("/pkg/source", "Kind" | "TypedKind") => {
                for api in self.apis_of(site.argument(0)) {
                    if let Api::Client {
                        reads: Reads::Cache(options),
                        ..
                    } = api
                    {
                        self.watch_kinds(
                            site.argument(1),
                            options,
                            &Cause::Watch {
                                method: format!("source.{name}"),
                            },
                            site,
                        );
                    }
                }
                return None;
            }
            (_, "CreateOrUpdate" | "CreateOrPatch") => {
                self.create_or_change(name, site);
                return None;
            }
            _ => return None,
        };
        Some(self.values.api(api))
    }

    fn create_or_change(&mut self, name: &'a str, site: &Site) {
        let object = site.argument(2);
        for api in self.apis_of(site.argument(1)) {
            let Api::Client { reads, .. } = api else {
                continue;
            };
            let namespace = self.namespace_of(object);
            self.read_kinds("get", name, reads, object, namespace, site);
            // One that the program did not make itself is most likely there already.
            let is_made = !self.objects(object).is_empty();
            self.at_most(Doubts::when(!is_made, Doubt::ObjectMayExist), |this| {
                this.write_kinds("create", "", name, object, namespace, site)
            });
            // Only if the object has changed, which some never do.
            let verb = if name == "CreateOrPatch" {
                "patch"
            } else {
                "update"
            };
            self.at_most(Doubt::ObjectMayNotChange.into(), |this| {
                this.write_kinds(verb, "", name, object, namespace, site)
            });
            if verb == "patch"
                && self
                    .objects(object)
                    .into_iter()
                    .any(|id| !self.read(Place::Field(id, "Status")).is_empty())
            {
                self.at_most(Doubt::ObjectMayNotChange.into(), |this| {
                    this.write_kinds(verb, "status", name, object, namespace, site)
                });
            }
        }
    }

    pub(super) fn runtime_method(
        &mut self,
        api: Api<'a>,
        name: &'a str,
        site: &Site,
    ) -> Option<Value> {
        let client = |reads| Api::Client {
            reads,
            subresource: "",
        };
        let next = match (api, name) {
            (Api::Manager { options }, "GetClient") => client(Reads::Split(options)),
            (Api::Manager { .. }, "GetAPIReader") => client(Reads::Direct),
            (Api::Manager { options }, "GetCache" | "GetFieldIndexer") => {
                client(Reads::Cache(options))
            }
            (Api::Manager { .. }, "GetEventRecorderFor") => self.recorder(""),
            (Api::Manager { .. }, "GetEventRecorder") => self.recorder("events.k8s.io"),
            (Api::Builder { options }, _) => {
                if matches!(name, "For" | "Owns" | "Watches" | "WatchesMetadata") {
                    let cause = Cause::Watch {
                        method: name.into(),
                    };
                    self.watch_source(site.argument(0), options, &cause, site);
                }
                site.arguments
                    .iter()
                    .for_each(|argument| self.release(*argument, site.id));
                if matches!(name, "Build" | "Complete") {
                    return Some(Value::UNKNOWN);
                } else {
                    api
                }
            }
            (Api::Client { reads, .. }, "Status") => Api::Client {
                reads,
                subresource: "status",
            },
            (Api::Client { reads, .. }, "SubResource") => Api::Client {
                reads,
                subresource: self.values.string(site.argument(0)).unwrap_or("?"),
            },
            (Api::Client { reads, subresource }, _) => {
                return self.client_call(reads, subresource, name, site);
            }
            _ => return None,
        };
        Some(self.values.api(next))
    }

    /// Calls a client's method on a library's struct that was given a client, and so most likely embeds it.
    pub(super) fn wrapped_client_method(
        &mut self,
        receiver: Atom<'a>,
        name: &'a str,
        site: &Site,
    ) -> Option<Value> {
        let Atom::Object(id) = receiver else {
            return None;
        };
        if !matches!(
            name,
            "Get" | "List" | "Create" | "Update" | "Patch" | "Delete" | "DeleteAllOf" | "Status"
        ) {
            return None;
        }
        let client = self.read(Place::Field(id, "Client"));
        self.apis_of(client)
            .into_iter()
            .find(|api| matches!(api, Api::Client { .. }))
            .and_then(|api| self.runtime_method(api, name, site))
    }

    /// Judges a call on something unknown that has the shape of a client's.
    pub(super) fn note_client_like_call(&mut self, receiver: TypeId, name: &'a str, site: &Site) {
        let receiver = self.world.name_of(receiver).map(|ty| ty.name);
        let position = match name {
            "Get" => 2,
            "List" | "Create" | "Update" | "Patch" | "Delete" | "DeleteAllOf" | "Watch"
            | "UpdateStatus" => 1,
            _ => return,
        };
        let mut has_options = false;
        for argument in &site.arguments {
            let mut types = self
                .objects(*argument)
                .into_iter()
                .filter_map(|id| self.world.name_of(self.type_of_object(id)));
            has_options |= types
                .any(|ty| ty.package.ends_with("/apis/meta/v1") && ty.name.ends_with("Options"));
        }
        let has_object = self
            .kinds_of(site.argument(position))
            .iter()
            .any(|kind| kind.target.is_some());
        if has_object && !has_options && receiver.is_none_or(|name| name.contains("Client")) {
            let reads = self.usual_reads();
            let doubts = if self.has_foreign_clients() {
                Doubt::ProbablyOtherCredentials.into()
            } else {
                Doubt::UnknownReceiver.into()
            };
            self.at_most(doubts, |this| this.client_call(reads, "", name, site));
        } else if has_options
            || has_object && receiver.is_none_or(|name| name.ends_with("Interface"))
        {
            self.record(Demand::new(
                "",
                None,
                Cause::Call {
                    method: name.into(),
                },
                site,
            ));
        }
    }

    fn client_call(
        &mut self,
        reads: Reads,
        subresource: &'a str,
        name: &'a str,
        site: &Site,
    ) -> Option<Value> {
        let object = site.argument(1);
        let all_namespaces = self.values.one(Atom::Str(""));
        match (name, reads) {
            ("Get", _) if subresource.is_empty() => {
                let (namespace, object) = (self.namespace_of(site.argument(1)), site.argument(2));
                let taint = self.read_kinds("get", name, reads, object, namespace, site);
                self.fill(object, Taint::NONE);
                for id in self.objects(object) {
                    self.initialize(Place::Field(id, "Namespace"), namespace);
                }
                return Some(Value::UNKNOWN.tainted(taint));
            }
            ("List" | "Watch" | "DeleteAllOf", _) => {
                // The options came before the list at first.
                let is_old = self.library.predates(MODULE, (0, 2));
                let (object, options) = if is_old {
                    (site.argument(2), object)
                } else {
                    (object, self.rest(site, 2))
                };
                let namespace = self.namespace_option(options).or(all_namespaces);
                match name {
                    "List" => {
                        let taint = self.read_kinds("list", name, reads, object, namespace, site);
                        self.fill(object, taint);
                    }
                    "Watch" => self.write_kinds("watch", "", name, object, namespace, site),
                    _ => self.write_kinds("deletecollection", "", name, object, namespace, site),
                }
            }
            ("Get" | "Create" | "Update" | "Patch" | "Delete" | "Apply", _) => {
                let verb = if name == "Apply" {
                    "patch"
                } else {
                    self.alloc(&name.to_lowercase())
                };
                let namespace = self.namespace_of(object);
                self.write_kinds(verb, subresource, name, object, namespace, site);
                let is_apply = |atom: &Atom<'_>| matches!(atom, Atom::External(symbol) if symbol.name == "Apply");
                if subresource.is_empty()
                    && (name == "Apply" || self.values.atoms(site.argument(2)).iter().any(is_apply))
                {
                    // Applying an object that is not there yet creates it.
                    let doubts = self.doubts_of_applying_anew(object);
                    self.at_most(doubts, |this| {
                        this.write_kinds("create", "", name, object, namespace, site)
                    });
                }
                if name == "Create" {
                    let taints = self
                        .kinds_of(object)
                        .into_iter()
                        .filter_map(|kind| kind.target)
                        .map(answer_taint);
                    self.fill(object, taints.max().unwrap_or_default());
                }
            }
            ("IndexField" | "GetInformer", Reads::Cache(options)) => {
                let object = site.argument(usize::from(!self.library.predates(MODULE, (0, 6))));
                self.watch_kinds(object, options, &Cause::Informer, site);
                return None;
            }
            ("GetInformerForKind", Reads::Cache(options)) => {
                self.watch_kinds(object, options, &Cause::Informer, site)
            }
            _ => return None,
        }
        Some(Value::UNKNOWN)
    }

    /// Operators make workloads and their like, but mostly apply to pods and custom objects that exist.
    fn doubts_of_applying_anew(&mut self, object: Value) -> Doubts {
        let is_made = |target: Target<'_>| {
            target.is_built_in() && target.namespaced && target.resource != "pods"
        };
        let are_made = self
            .kinds_of(object)
            .iter()
            .filter_map(|kind| kind.target)
            .all(is_made);
        if are_made {
            Doubt::ObjectMayExist.into()
        } else {
            Doubt::ObjectProbablyExists.into()
        }
    }

    fn write_kinds(
        &mut self,
        verbs: &'a str,
        subresource: &'a str,
        method: &str,
        object: Value,
        namespace: Value,
        site: &Site,
    ) {
        let kinds = self.kinds_of(object);
        let targets = kinds.iter().filter_map(|kind| kind.target);
        let doubts = self.doubts_among(&kinds, object)
            | self.library.doubts_of_crowd(verbs, subresource, targets);
        let via = if subresource == "status" {
            "Status()."
        } else {
            ""
        };
        let cause = Cause::Call {
            method: format!("{via}{method}"),
        };
        let is_mixed = are_mixed(&kinds);
        for Kind { target, origin, .. } in kinds {
            // Among several kinds, a built-in one is hardly the one whose status an operator writes.
            let is_stray = is_mixed
                && subresource == "status"
                && target.is_some_and(|target| target.is_built_in());
            let doubts = doubts | Doubts::when(is_stray, Doubt::BuiltInStatus);
            let demand = Demand::new(
                verbs,
                target.filter(|_| subresource != "?"),
                cause.clone(),
                site,
            );
            self.record_in(
                Demand {
                    subresource,
                    origin,
                    doubts,
                    ..demand
                },
                namespace,
            );
            if let Some(target) =
                target.filter(|_| verbs.starts_with("create") || verbs == "update")
            {
                self.written_object(verbs, target, object, namespace, site);
            }
        }
    }

    /// Where several kinds flow to one call, a condition that was not understood may keep some from it.
    fn doubts_among(&self, kinds: &[Kind<'a>], object: Value) -> Doubts {
        let is_mixed = are_mixed(kinds);
        Doubts::when(
            is_mixed || (kinds.len() > 1 && object.taint.any()),
            Doubt::SeveralKinds,
        )
    }

    fn read_kinds(
        &mut self,
        verb: &'a str,
        method: &str,
        reads: Reads,
        object: Value,
        namespace: Value,
        site: &Site,
    ) -> Taint {
        let kinds = self.kinds_of(object);
        let doubts = self.doubts_among(&kinds, object);
        for kind in &kinds {
            let direct = Demand {
                origin: kind.origin,
                doubts,
                ..Demand::new(
                    verb,
                    kind.target,
                    Cause::Call {
                        method: method.into(),
                    },
                    site,
                )
            };
            let (cached, options) = match reads {
                Reads::Direct => (Some(false), Value::EMPTY),
                Reads::Cache(options) => (Some(true), options),
                Reads::Split(options) => (self.is_cached(*kind, options), options),
            };
            // Where it is not known which way a read goes, a grant for either will do.
            let has = |verb| {
                kind.target
                    .is_none_or(|target| self.library.is_granted(verb, target, ""))
            };
            let either = match cached {
                Some(_) => Doubts::NONE,
                None if has(verb) || has("list") && has("watch") => {
                    Doubts::of(&[Doubt::CachedOrDirect, Doubt::OtherReadGranted])
                }
                None => Doubt::CachedOrDirect.into(),
            };
            if cached != Some(true) {
                // It lists either way.
                self.record_in(
                    if verb == "list" {
                        direct
                    } else {
                        direct.at_most(either)
                    },
                    namespace,
                );
            }
            if cached != Some(false) {
                self.at_most(doubts | either, |this| {
                    this.watch(*kind, options, &Cause::CachedRead, site)
                });
            }
        }
        kinds
            .iter()
            .filter_map(|kind| kind.target)
            .map(answer_taint)
            .max()
            .unwrap_or_default()
    }
}

fn are_mixed(kinds: &[Kind<'_>]) -> bool {
    kinds.iter().any(|kind| kind.target != kinds[0].target)
}
