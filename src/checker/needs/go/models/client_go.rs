//! The typed, dynamic and scale clients of client-go, and clientsets that are generated like it.

use super::accessors::{resource_of_accessor, resource_of_kind_name};
use super::admission::{self, Write};
use super::groups::built_in_group;
use super::handle::Handle;
use super::identity::targets_named;
use super::kinds::taint_of_answer;
use super::model::{Function, Method, Model};
use super::packages::{group_directory, without_version};
use super::request::Request;
use super::state::Eval;
use super::target::Resource;
use super::{apply, claims, owners};
use crate::checker::needs::Cause;
use crate::checker::needs::go::eval::{Atom, CallSite, Symbol, Taint, TypeId, Value};

pub const MODEL: Model = Model {
    function: Some(function),
    handle_method: Some(handle_method),
    method: Some(method),
    handle_of_type: Some(handle_of_type),
    ..Model::EMPTY
};

/// The methods of typed clients whose names do not spell out their request: name, verb and subresource.
const SPECIAL_METHODS: &[(&str, &str, &str)] = &[
    ("DeleteCollection", "deletecollection", ""),
    ("GetLogs", "get", "log"),
    ("ProxyGet", "get", "proxy"),
    ("Bind", "create", "binding"),
    ("Evict", "create", "eviction"),
    ("EvictV1", "create", "eviction"),
    ("EvictV1beta1", "create", "eviction"),
    ("Finalize", "update", "finalize"),
    ("Search", "list", ""),
    ("Rollback", "create", "rollback"),
    ("CreateWithEventNamespace", "create", ""),
    ("UpdateWithEventNamespace", "update", ""),
    ("PatchWithEventNamespace", "patch", ""),
];
/// How the names of the other methods begin, and their verbs. The rest of a name is the subresource.
const VERB_PREFIXES: &[(&str, &str)] = &[
    ("Get", "get"),
    ("List", "list"),
    ("Watch", "watch"),
    ("Create", "create"),
    ("Update", "update"),
    ("Patch", "patch"),
    ("Apply", "patch"),
    ("Delete", "delete"),
];

/// What can follow such a prefix. Any other method is unknown.
const SUBRESOURCE_SUFFIXES: &[&str] = &[
    "",
    "Approval",
    "EphemeralContainers",
    "Resize",
    "Scale",
    "Status",
    "Token",
];

/// What a method of a typed client asks for.
struct Action {
    verb: &'static str,
    subresource: String,
}

impl Action {
    fn of_method(method: &str) -> Option<Self> {
        let method = method.strip_suffix("WithContext").unwrap_or(method);
        for &(name, verb, subresource) in SPECIAL_METHODS {
            if name == method {
                return Some(Self {
                    verb,
                    subresource: subresource.into(),
                });
            }
        }
        for &(prefix, verb) in VERB_PREFIXES {
            if let Some(rest) = method.strip_prefix(prefix)
                && SUBRESOURCE_SUFFIXES.contains(&rest)
            {
                return Some(Self {
                    verb,
                    subresource: rest.to_lowercase(),
                });
            }
        }
        None
    }
}

fn group_client<'a>(eval: &Eval<'a>, accessor: &str) -> Handle<'a> {
    Handle::GroupClient(eval.values.keep(&accessor.to_lowercase()))
}

fn handle_of_type<'a>(
    eval: &mut Eval<'a>,
    Symbol { package, name }: Symbol<'a>,
) -> Option<Handle<'a>> {
    if package.contains("/typed/") {
        return typed_client_of_type(eval, package, name);
    }
    match (package.strip_prefix("k8s.io/client-go/")?, name) {
        (
            "dynamic" | "metadata",
            "ResourceInterface" | "NamespaceableResourceInterface" | "Getter",
        ) => Some(Handle::ResourceClient {
            resource: Resource::untyped(None),
            namespace: Value::UNKNOWN,
        }),
        (
            "kubernetes" | "dynamic" | "metadata" | "rest" | "scale",
            "Interface" | "Clientset" | "DynamicClient" | "RESTClient" | "ScalesGetter",
        ) => Some(Handle::Clientset),
        _ => None,
    }
}

/// The handle for a type such as `AppsV1Interface`, `PodsGetter` or `PodInterface`.
fn typed_client_of_type<'a>(eval: &mut Eval<'a>, package: &str, name: &str) -> Option<Handle<'a>> {
    let stem = ["Interface", "Client", "Getter"]
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix))?;
    if let Some(accessor) = without_version(stem) {
        return Some(group_client(eval, accessor));
    }
    let label = group_directory(package);
    if !name.ends_with("Getter") {
        let resource = resource_of_kind_name(eval, &label, stem);
        return Some(Handle::ResourceClient {
            resource,
            namespace: Value::UNKNOWN,
        });
    }
    // In the repository's own clientset, the directory need not be named like the group's accessor.
    let is_generated_here = !package.starts_with("k8s.io/")
        && eval
            .models
            .catalog
            .generated
            .iter()
            .any(|resource| resource.accessor == stem);
    Some(group_client(
        eval,
        if is_generated_here { "" } else { &label },
    ))
}

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    let Function { package, name, .. } = *function;
    if name.starts_with("NewForConfig") || name.ends_with("RESTClientFor") {
        let handle = if package.contains("/typed/") {
            group_client(eval, &group_directory(package))
        } else {
            Handle::Clientset
        };
        return Some(handle.into_value(eval));
    }
    if package.contains("/applyconfiguration") {
        let kind = name.trim_start_matches("Extract");
        let type_name = eval.values.keep(&format!("{kind}ApplyConfiguration"));
        let ty = eval.symbols.named_type(package, type_name);
        let configuration = eval.new_object(site.id, ty);
        if name.starts_with("Extract") {
            apply::note_existing(eval, configuration);
        }
        return Some(configuration);
    }
    None
}

/// The name of a method such as `CoreV1` is enough to show that its receiver is a clientset.
fn method<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) -> Option<Value> {
    if !site.arguments.is_empty() {
        return None;
    }
    Some(group_client(eval, without_version(method.name)?).into_value(eval))
}

fn handle_method<'a>(
    eval: &mut Eval<'a>,
    handle: Handle<'a>,
    name: &'a str,
    site: &CallSite,
) -> Option<Value> {
    let first = site.argument(0);
    let next = match (handle, name) {
        (Handle::Clientset, "Resource") => return Some(dynamic_clients(eval, first)),
        (Handle::Clientset, "Scales") => Handle::InNamespace(first),
        (Handle::InNamespace(namespace), "Get" | "Update" | "Patch") => {
            let verb = Action::of_method(name)?.verb;
            for target in targets_named(eval, site.argument(1)) {
                Request::new(
                    &[verb],
                    target,
                    Cause::Call {
                        method: name.into(),
                    },
                    site,
                )
                .subresource("scale")
                .record_in(eval, namespace);
            }
            return Some(Value::UNKNOWN);
        }
        // Old clientsets have accessors without a version, such as `Core()`.
        (Handle::Clientset, _)
            if site.arguments.is_empty()
                && name != "Discovery"
                && built_in_group(&name.to_lowercase()).is_some() =>
        {
            group_client(eval, name)
        }
        (Handle::GroupClient(_), "Evictions") => {
            let pods = eval.models.catalog.target("", "pods");
            Handle::ResourceClient {
                resource: Resource::untyped(Some(pods)),
                namespace: first,
            }
        }
        (Handle::GroupClient(label), _) if site.arguments.len() <= 1 && name.ends_with('s') => {
            let mut resource = resource_of_accessor(eval, label, name);
            if let Some(target) = &mut resource.target {
                target.is_namespaced = !site.arguments.is_empty();
            }
            Handle::ResourceClient {
                resource,
                namespace: first,
            }
        }
        (Handle::ResourceClient { resource, .. }, "Namespace") => Handle::ResourceClient {
            resource,
            namespace: first,
        },
        (
            Handle::ResourceClient {
                resource,
                namespace,
            },
            _,
        ) => return call_resource_client(eval, resource, namespace, name, site),
        _ => return None,
    };
    Some(next.into_value(eval))
}

/// Evaluates `dynamicClient.Resource(named)`.
fn dynamic_clients(eval: &mut Eval<'_>, named: Value) -> Value {
    let all_namespaces = eval.values.of_str("");
    let mut clients = Vec::new();
    for target in targets_named(eval, named) {
        clients.push(
            Handle::ResourceClient {
                resource: Resource::untyped(target),
                namespace: all_namespaces,
            }
            .into_value(eval),
        );
    }
    eval.union(clients)
}

fn call_resource_client<'a>(
    eval: &mut Eval<'a>,
    resource: Resource<'a>,
    namespace: Value,
    method: &'a str,
    site: &CallSite,
) -> Option<Value> {
    let Action { verb, subresource } = Action::of_method(method)?;
    let subresource = if subresource.is_empty() {
        subresource_argument(eval, site)
    } else {
        eval.values.keep(&subresource)
    };
    let mut request = Request::new(
        &[verb],
        resource.target,
        Cause::Call {
            method: method.into(),
        },
        site,
    );
    if matches!(verb, "get" | "delete") || method == "Patch" {
        // The name comes first, or after a context.
        let name = site
            .arguments
            .iter()
            .take(2)
            .find_map(|argument| eval.values.string(*argument));
        request.name = name.filter(|name| !name.is_empty());
    }
    request.subresource(subresource).record_in(eval, namespace);

    let mut taint = Taint::NONE;
    if let Some(target) = resource.target {
        let write = Write {
            verb,
            target,
            object: object_argument(eval, site),
            namespace,
        };
        check_write(eval, &write, method, subresource, site);
        taint = taint_of_answer(target);
    }
    let result_type = match (verb, eval.symbols.name_of(resource.object_type)) {
        ("list", Some(item)) => {
            let list_name = eval.values.keep(&format!("{}List", item.name));
            eval.symbols.named_type(item.package, list_name)
        }
        _ if verb != "watch" && matches!(subresource, "" | "status") => resource.object_type,
        _ => TypeId::UNKNOWN,
    };
    Some(eval.unknown(result_type).tainted(taint))
}

/// The object that a method sends. Old clients take no context, and a dynamic client's `Apply`
/// takes a name first.
fn object_argument(eval: &mut Eval<'_>, site: &CallSite) -> Value {
    match site.arguments[..] {
        [object] => object,
        [_, name, object, _, ..] if eval.objects(name).is_empty() => object,
        _ => site.argument(1),
    }
}

/// Records what the API server asks for besides the request's own verb.
fn check_write<'a>(
    eval: &mut Eval<'a>,
    write: &Write<'a>,
    method: &str,
    subresource: &str,
    site: &CallSite,
) {
    admission::check(eval, write, site);
    claims::check_write(eval, write, subresource, site);
    let is_apply = method == "Apply" || apply::is_apply_patch(eval, site.argument(2));
    if is_apply && subresource.is_empty() {
        let creation = Write {
            verb: "create",
            ..*write
        };
        let request = apply::creation(eval, &creation, site);
        apply::record(eval, request, &creation, site);
    } else if write.verb == "create" {
        owners::note_created(eval, write.object);
    } else {
        owners::check_write(eval, write, subresource, site);
    }
}

/// The subresource that is passed after a method's options, or else an empty string.
fn subresource_argument<'a>(eval: &mut Eval<'a>, site: &CallSite) -> &'a str {
    if site.arguments.len() > 3
        && let Some(subresource) = eval.values.string(site.last_argument())
    {
        return subresource;
    }
    if !site.is_spread {
        return "";
    }
    let subresources = eval.elements(site.last_argument());
    eval.values
        .strings(subresources)
        .first()
        .copied()
        .unwrap_or_default()
}

/// The namespace that a list of options sets. It is empty if none does, and unknown if one may.
pub fn namespace_in_options(eval: &mut Eval<'_>, options: Value) -> Value {
    let namespace = eval.map_atoms(options, |eval, option| {
        if let Some(Handle::InNamespace(namespace)) = Handle::of_atom(eval, option) {
            return namespace;
        }
        let is_option_type = eval
            .type_name_of(option)
            .is_some_and(|ty| ty.name.ends_with("Option") || ty.name.ends_with("Options"));
        match option {
            Atom::Object(id) => {
                let object = eval.values.of_object(id);
                eval.assigned(object, &["Namespace"])
            }
            Atom::Unknown(_) if is_option_type => Value::UNKNOWN,
            _ => Value::EMPTY,
        }
    });
    // If a setting decides whether the option is passed, the namespace is unknown.
    if !namespace.is_empty() && eval.values.undecided_taint(options).any() {
        return Value::UNKNOWN_SETTING;
    }
    namespace
}
