//! The typed, dynamic and scale clients of client-go, and clientsets that are generated like it.

use super::accessors::{resource_of_accessor, resource_of_hand_written, resource_of_kind_name};
use super::apply;
use super::groups::built_in_group;
use super::handle::Handle;
use super::identity::targets_named;
use super::model::{Function, Method, Model};
use super::packages::{group_directory, without_version};
use super::request::Request;
use super::resource_client::{Action, call_resource_client};
use super::state::Eval;
use super::target::Resource;
use crate::checker::needs::Cause;
use crate::checker::needs::go::eval::{Atom, CallSite, Symbol, Value};

pub const MODEL: Model = Model {
    function: Some(function),
    handle_method: Some(handle_method),
    method: Some(method),
    handle_of_type: Some(handle_of_type),
    ..Model::EMPTY
};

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
        } else if is_hand_written(package) {
            Handle::HandWrittenClient(package)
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

fn is_hand_written(package: &str) -> bool {
    let generated_paths = ["k8s.io/", "clientset", "versioned"];
    !generated_paths.iter().any(|part| package.contains(part))
}

/// A method such as `CoreV1()` or `Resource(gvr)` is enough to show that its receiver is a client.
fn method<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) -> Option<Value> {
    if method.name == "Resource" && method.handle.is_none() && method.ty.is_none() {
        let resource = site.argument(0);
        if targets_named(eval, resource).iter().any(Option::is_some) {
            return Some(dynamic_clients(eval, resource));
        }
    }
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
        (Handle::GroupClient(label), _) if is_accessor(name, site) => {
            resource_client(resource_of_accessor(eval, label, name), site)
        }
        (Handle::HandWrittenClient(package), _) if is_accessor(name, site) => {
            resource_client(resource_of_hand_written(eval, package, name), site)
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

/// Whether a call looks like `Pods(namespace)` or `Nodes()`.
fn is_accessor(method: &str, site: &CallSite) -> bool {
    site.arguments.len() <= 1 && method.ends_with('s')
}

/// The client that such a call returns.
fn resource_client<'a>(mut resource: Resource<'a>, site: &CallSite) -> Handle<'a> {
    if let Some(target) = &mut resource.target {
        target.is_namespaced = !site.arguments.is_empty();
    }
    Handle::ResourceClient {
        resource,
        namespace: site.argument(0),
    }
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
