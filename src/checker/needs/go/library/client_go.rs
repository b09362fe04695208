//! client-go and the clientsets that are generated like it: typed and dynamic clients, and informers.

use super::kinds::{is_version, without_version};
use super::rest::Request;
use super::{Api, Demand, Target, tables};
use crate::checker::needs::Cause;
use crate::checker::needs::go::eval::{Atom, Machine, Site, Symbol, Taint, TypeId, Value};
use crate::checker::needs::go::repository::split;

/// `apps`, of `k8s.io/client-go/listers/apps/v1`.
fn group_directory(package: &str) -> String {
    split(split(package).0)
        .1
        .split('.')
        .next()
        .unwrap_or_default()
        .replace('-', "")
}

fn is_informer_package(package: &str) -> bool {
    package.contains("informer") || package.contains("externalversions")
}

/// The verb and subresource of a typed client's method.
fn typed_verb(method: &str) -> Option<(&'static str, String)> {
    if let Some((_, verb, subresource)) = tables::SPECIAL_METHODS
        .iter()
        .find(|(name, ..)| *name == method)
    {
        return Some((verb, (*subresource).to_owned()));
    }
    tables::VERB_PREFIXES
        .iter()
        .find_map(|(prefix, verb)| Some((*verb, method.strip_prefix(prefix)?.to_lowercase())))
}

impl<'a> Machine<'a> {
    pub(super) fn client_go_type(
        &mut self,
        Symbol { package, name }: Symbol<'a>,
    ) -> Option<Api<'a>> {
        let namespace = Value::UNKNOWN;
        let group = || group_directory(package);
        if package.contains("/typed/") {
            let stem = ["Interface", "Client", "Getter"]
                .iter()
                .find_map(|suffix| name.strip_suffix(suffix))?;
            if let Some(accessor) = without_version(stem) {
                return Some(Api::Group(self.alloc(&accessor.to_lowercase())));
            }
            if name.ends_with("Getter") {
                let is_own =
                    !package.starts_with("k8s.io/") && self.library.catalog.generates(stem);
                return Some(Api::Group(if is_own { "" } else { self.alloc(&group()) }));
            }
            let (target, kind) = self.by_kind_name(&group(), stem);
            return Some(Api::Resource {
                target,
                kind,
                namespace,
            });
        }
        if is_informer_package(package) {
            if name.ends_with("InformerFactory") {
                return Some(Api::Factory {
                    namespace,
                    group: "",
                });
            }
            if name == "Interface" {
                let group = if is_version(split(package).1) {
                    group()
                } else {
                    split(package).1.into()
                };
                return Some(Api::Factory {
                    namespace,
                    group: self.alloc(&group),
                });
            }
            let kind = name
                .strip_suffix("Informer")
                .filter(|_| is_version(split(package).1))?;
            let (target, kind) = self.by_kind_name(&group(), kind);
            return Some(Api::Informer {
                target,
                kind,
                namespace,
            });
        }
        if package.contains("/listers/") {
            let kind = name
                .strip_suffix("NamespaceLister")
                .or_else(|| name.strip_suffix("Lister"))?;
            return Some(Api::Lister(self.by_kind_name(&group(), kind).1));
        }
        match (package.strip_prefix("k8s.io/client-go/")?, name) {
            (
                "dynamic" | "metadata",
                "ResourceInterface" | "NamespaceableResourceInterface" | "Getter",
            ) => Some(Api::Resource {
                target: None,
                kind: TypeId::UNKNOWN,
                namespace,
            }),
            (
                "kubernetes" | "dynamic" | "metadata" | "rest" | "scale",
                "Interface" | "Clientset" | "DynamicClient" | "RESTClient" | "ScalesGetter",
            ) => Some(Api::Clientset),
            _ => None,
        }
    }

    pub(super) fn client_go_function(
        &mut self,
        Symbol { package, name }: Symbol<'a>,
        site: &Site,
    ) -> Option<Value> {
        let all_namespaces = self.values.one(Atom::Str(""));
        let api = match name {
            _ if name.starts_with("NewForConfig") || name.ends_with("RESTClientFor") => {
                if package.contains("/typed/") {
                    Api::Group(self.alloc(&group_directory(package)))
                } else {
                    Api::Clientset
                }
            }
            "WithNamespace" if is_informer_package(package) => Api::InNamespace(site.argument(0)),
            _ if name.starts_with("New") && name.contains("InformerFactory") => {
                let options = self.rest(site, 2);
                let namespace = if name.contains("Filtered") {
                    site.argument(2)
                } else {
                    self.namespace_option(options)
                };
                Api::Factory {
                    namespace: namespace.or(all_namespaces),
                    group: "",
                }
            }
            "NewFilteredDynamicInformer" | "NewFilteredMetadataInformer" => {
                self.targets_named(site.argument(1))
                    .into_iter()
                    .for_each(|target| self.inform(target, site.argument(2), site));
                return Some(Value::UNKNOWN);
            }
            _ if is_informer_package(package)
                && let Some(kind) = name.strip_prefix("New")?.strip_suffix("Informer") =>
            {
                let (target, _) = self.by_kind_name(
                    &group_directory(package),
                    kind.trim_start_matches("Filtered"),
                );
                self.inform(target, site.argument(1), site);
                return Some(Value::UNKNOWN);
            }
            // Knative starts the informer of each such package that is imported.
            "Get"
                if package.contains("injection/informers/")
                    || package.contains("/injection/kube/informers/") =>
            {
                let (versioned, kind) = split(package.trim_end_matches("/filtered"));
                let (target, kind) = self.by_accessor(
                    &group_directory(versioned),
                    &crate::checker::rbac::Resources::guess_plural(kind),
                );
                Api::Informer {
                    target: Some(target?),
                    kind,
                    namespace: Value::UNKNOWN,
                }
            }
            "NewListWatchFromClient" | "NewFilteredListWatchFromClient" => {
                for target in
                    self.rest_targets(self.request_group(site.argument(0)), site.argument(1))
                {
                    self.inform(target, site.argument(2), site);
                }
                return Some(Value::UNKNOWN);
            }
            _ if package.contains("/listers/") => Api::Lister(
                self.by_kind_name(
                    &group_directory(package),
                    name.strip_prefix("New")?.strip_suffix("Lister")?,
                )
                .1,
            ),
            _ if package.contains("/applyconfiguration") => {
                let ty = self.world.named(
                    package,
                    self.alloc(&format!(
                        "{}ApplyConfiguration",
                        name.trim_start_matches("Extract")
                    )),
                );
                let configuration = self.allocate(site.id, ty);
                return Some(self.object(configuration));
            }
            _ => return None,
        };
        Some(self.values.api(api))
    }

    /// The namespace that a list of options confines to: nothing if none does, unknown if one may.
    pub(super) fn namespace_option(&mut self, options: Value) -> Value {
        let namespace = self.map(options, |this, atom| match atom {
            Atom::Api(id) if let Api::InNamespace(namespace) = this.values.api_of(id) => namespace,
            Atom::Object(id) => {
                let object = this.object(id);
                this.written(object, &["Namespace"])
            }
            Atom::Unknown(ty)
                if this.world.name_of(ty).is_some_and(|ty| {
                    ty.name.ends_with("Option") || ty.name.ends_with("Options")
                }) =>
            {
                Value::UNKNOWN
            }
            _ => Value::EMPTY,
        });
        // An option that configuration may or may not add settles nothing.
        if namespace.is_empty() || !self.values.doubt(options).any() {
            namespace
        } else {
            Value::CONFIGURED
        }
    }

    pub(super) fn inform(&mut self, target: Option<Target<'a>>, namespace: Value, site: &Site) {
        self.record_in(
            Demand::new("list watch", target, Cause::Informer, site),
            namespace,
        );
    }

    /// A method such as `CoreV1`, whose name alone shows that it is a clientset's.
    pub(super) fn group_accessor(&mut self, name: &'a str, site: &Site) -> Option<Value> {
        let group = without_version(name).filter(|_| site.arguments.is_empty())?;
        let api = Api::Group(self.alloc(&group.to_lowercase()));
        Some(self.values.api(api))
    }

    pub(super) fn client_go_method(
        &mut self,
        api: Api<'a>,
        name: &'a str,
        site: &Site,
    ) -> Option<Value> {
        let all_namespaces = self.values.one(Atom::Str(""));
        let next = match (api, name) {
            (Api::Clientset, "RESTClient") => Api::Request(Request::of_group(None)),
            (Api::Group(group), "RESTClient") => Api::Request(Request::of_group(Some(group))),
            (Api::Clientset, "Get" | "Post" | "Put" | "Patch" | "Delete" | "Verb") => {
                return self.request_method(Request::of_group(None), name, site);
            }
            (Api::Request(request), _) => return self.request_method(request, name, site),
            (Api::Clientset, "Resource") => {
                let resource = |target| Api::Resource {
                    target,
                    kind: TypeId::UNKNOWN,
                    namespace: all_namespaces,
                };
                let targets = self.targets_named(site.argument(0));
                let all: Vec<_> = targets
                    .into_iter()
                    .map(|target| self.values.api(resource(target)))
                    .collect();
                return Some(self.union(all.into_iter()));
            }
            (Api::Clientset, "Scales") => Api::InNamespace(site.argument(0)),
            (Api::InNamespace(namespace), "Get" | "Update" | "Patch") => {
                for target in self.targets_named(site.argument(1)) {
                    let demand = Demand::new(
                        typed_verb(name)?.0,
                        target,
                        Cause::Call {
                            method: name.into(),
                        },
                        site,
                    );
                    self.record_in(
                        Demand {
                            subresource: "scale",
                            ..demand
                        },
                        namespace,
                    );
                }
                return Some(Value::UNKNOWN);
            }
            // Before versions were in the names: `Core()`.
            (Api::Clientset, _)
                if site.arguments.is_empty()
                    && name != "Discovery"
                    && super::kinds::built_in_group(&name.to_lowercase()).is_some() =>
            {
                Api::Group(self.alloc(&name.to_lowercase()))
            }
            (Api::Group(_), "Evictions") => {
                let target = Some(self.library.catalog.by_plural("", "pods"));
                Api::Resource {
                    target,
                    kind: TypeId::UNKNOWN,
                    namespace: site.argument(0),
                }
            }
            (Api::Group(group), _) if site.arguments.len() <= 1 && name.ends_with('s') => {
                let (mut target, kind) = self.by_accessor(group, name);
                target
                    .iter_mut()
                    .for_each(|target| target.namespaced = !site.arguments.is_empty());
                Api::Resource {
                    target,
                    kind,
                    namespace: site.argument(0),
                }
            }
            (Api::Resource { target, kind, .. }, "Namespace") => Api::Resource {
                target,
                kind,
                namespace: site.argument(0),
            },
            (
                Api::Resource {
                    target,
                    kind,
                    namespace,
                },
                _,
            ) => {
                return self.typed_call(target, kind, namespace, name, site);
            }
            (Api::Factory { namespace, .. }, "ForResource") => {
                self.targets_named(site.argument(0))
                    .into_iter()
                    .for_each(|target| self.inform(target, namespace, site));
                return Some(Value::UNKNOWN);
            }
            (Api::Factory { .. }, _) if !site.arguments.is_empty() || name == "Shutdown" => {
                return None;
            }
            (
                Api::Factory {
                    namespace,
                    group: "",
                },
                _,
            ) => Api::Factory {
                namespace,
                group: self.alloc(&name.to_lowercase()),
            },
            (Api::Factory { .. }, _) if is_version(name) => api,
            (Api::Factory { namespace, group }, _) => {
                let (target, kind) = self.by_accessor(group, name);
                Api::Informer {
                    target,
                    kind,
                    namespace,
                }
            }
            (
                Api::Informer {
                    target,
                    kind,
                    namespace,
                },
                "Informer" | "Lister",
            ) => {
                self.inform(target, namespace, site);
                if name == "Informer" {
                    return Some(Value::UNKNOWN);
                } else {
                    Api::Lister(kind)
                }
            }
            (Api::Lister(kind), "Get") => return Some(self.unknown(kind)),
            (Api::Lister(kind), "List") => {
                let items = self.unknown(kind);
                return Some(self.list(site.id, kind, items));
            }
            (Api::Lister(_), _) => api,
            _ => return None,
        };
        Some(self.values.api(next))
    }

    fn typed_call(
        &mut self,
        target: Option<Target<'a>>,
        kind: TypeId,
        namespace: Value,
        method: &'a str,
        site: &Site,
    ) -> Option<Value> {
        let (verb, mut subresource) = typed_verb(method)?;
        // The subresource can also be a last argument, after the options.
        let trailing = site
            .arguments
            .last()
            .and_then(|last| self.values.string(*last));
        if let Some(trailing) =
            trailing.filter(|_| site.arguments.len() > 3 && subresource.is_empty())
        {
            subresource = trailing.into();
        } else if site.spread && subresource.is_empty() {
            let spread = self.elements(site.argument(site.arguments.len() - 1));
            subresource = self
                .values
                .strings(spread)
                .first()
                .copied()
                .unwrap_or_default()
                .into();
        }
        let takes_name = matches!(verb, "get" | "delete") || method == "Patch";
        let name = site
            .arguments
            .iter()
            .take(2)
            .find_map(|name| self.values.string(*name).filter(|_| takes_name));
        let subresource = self.alloc(&subresource);
        let demand = Demand::new(
            verb,
            target,
            Cause::Call {
                method: method.into(),
            },
            site,
        );
        self.record_in(
            Demand {
                subresource,
                name: name.filter(|name| !name.is_empty()),
                ..demand
            },
            namespace,
        );
        if let Some(target) = target.filter(|_| matches!(verb, "create" | "update")) {
            self.written_object(
                verb,
                target,
                site.argument(usize::from(site.arguments.len() > 1)),
                namespace,
                site,
            );
        }
        let taint = target.map_or(Taint::NONE, answer_taint);
        let result = match self.world.name_of(kind) {
            Some(symbol) if verb == "list" => self
                .world
                .named(symbol.package, self.alloc(&format!("{}List", symbol.name))),
            _ if verb != "watch" && matches!(subresource, "" | "status") => kind,
            _ => TypeId::UNKNOWN,
        };
        Some(self.unknown(result).tainted(taint))
    }
}

/// Some answers tell what the cluster has or allows, and what depends on them is optional.
pub(super) fn answer_taint(target: Target<'_>) -> Taint {
    let is_probe = matches!(
        target.resource,
        "customresourcedefinitions" | "selfsubjectaccessreviews" | "selfsubjectrulesreviews"
    );
    if is_probe {
        Taint::DISCOVERY
    } else {
        Taint::NONE
    }
}
