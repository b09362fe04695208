//! The informers and listers of client-go, and of clientsets that are generated like it.

use super::accessors::{resource_of_accessor, resource_of_kind_name};
use super::client_go::namespace_in_options;
use super::handle::Handle;
use super::identity::targets_named;
use super::model::{Function, Model};
use super::packages::{group_directory, is_version, is_versioned};
use super::request::{LIST_AND_WATCH, Request};
use super::state::Eval;
use super::target::Target;
use super::{apply, rest};
use crate::checker::needs::go::eval::{CallSite, Symbol, Value};
use crate::checker::needs::{Cause, Doubt};
use crate::checker::source::path::split;

pub const MODEL: Model = Model {
    function: Some(function),
    handle_method: Some(handle_method),
    handle_of_type: Some(handle_of_type),
    ..Model::EMPTY
};

fn is_informer_package(package: &str) -> bool {
    package.contains("informer") || package.contains("externalversions")
}

fn handle_of_type<'a>(
    eval: &mut Eval<'a>,
    Symbol { package, name }: Symbol<'a>,
) -> Option<Handle<'a>> {
    if is_informer_package(package) {
        return informer_of_type(eval, package, name);
    }
    if package.contains("/listers/") {
        let kind = name
            .strip_suffix("NamespaceLister")
            .or(name.strip_suffix("Lister"))?;
        return Some(lister(eval, package, kind));
    }
    None
}

fn informer_of_type<'a>(eval: &mut Eval<'a>, package: &'a str, name: &str) -> Option<Handle<'a>> {
    let namespace = Value::UNKNOWN;
    if name.ends_with("InformerFactory") {
        return Some(Handle::InformerFactory {
            namespace,
            group: "",
        });
    }
    if !is_versioned(package) {
        let is_group_interface = name == "Interface";
        return is_group_interface.then_some(Handle::InformerFactory {
            namespace,
            group: split(package).1,
        });
    }
    let group = eval.values.keep(&group_directory(package));
    if name == "Interface" {
        return Some(Handle::InformerFactory { namespace, group });
    }
    // A `PodIndexInformer` has been started already.
    if name.ends_with("IndexInformer") {
        return None;
    }
    let resource = resource_of_kind_name(eval, group, kind_of_informer(name)?);
    Some(Handle::Informer {
        resource,
        namespace,
    })
}

/// The `Pod` of `PodInformer`, or of `TypedFilteredPodInformerWithOptions`.
fn kind_of_informer(name: &str) -> Option<&str> {
    let name = name.strip_suffix("WithOptions").unwrap_or(name);
    let name = name.strip_prefix("Typed").unwrap_or(name);
    let name = name.strip_prefix("Filtered").unwrap_or(name);
    name.strip_suffix("Informer")
}

fn lister<'a>(eval: &mut Eval<'a>, package: &str, kind: &str) -> Handle<'a> {
    Handle::Lister(resource_of_kind_name(eval, &group_directory(package), kind).object_type)
}

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    let package = function.package;
    if function.name == "WithNamespace" && is_informer_package(package) {
        return Some(Handle::InNamespace(site.argument(0)).into_value(eval));
    }
    if function.name.starts_with("ToTyped") && is_informer_package(package) {
        return Some(site.argument(0));
    }
    let made = function.name.strip_prefix("New")?;
    match made {
        // This makes the informers of one group from a factory, for the namespace that follows it.
        "" if is_informer_package(package) && site.arguments.len() == 3 => {
            let group = if is_versioned(package) {
                eval.values.keep(&group_directory(package))
            } else {
                split(package).1
            };
            let namespace = site.argument(1);
            return Some(Handle::InformerFactory { namespace, group }.into_value(eval));
        }
        _ if made.contains("InformerFactory") => return Some(new_factory(eval, made, site)),
        "FilteredDynamicInformer" | "FilteredMetadataInformer" => {
            for target in targets_named(eval, site.argument(1)) {
                start(eval, target, site.argument(2), site);
            }
        }
        "ListWatchFromClient" | "FilteredListWatchFromClient" => {
            let group = rest::group_of_client(eval, site.argument(0));
            for target in rest::targets(eval, group, site.argument(1)) {
                start(eval, target, site.argument(2), site);
            }
        }
        _ if is_informer_package(package) => {
            let kind = kind_of_informer(made)?;
            let resource = resource_of_kind_name(eval, &group_directory(package), kind);
            start(eval, resource.target, site.argument(1), site);
        }
        _ if package.contains("/listers/") => {
            return Some(lister(eval, package, made.strip_suffix("Lister")?).into_value(eval));
        }
        _ => return None,
    }
    Some(Value::UNKNOWN)
}

fn new_factory(eval: &mut Eval<'_>, name: &str, site: &CallSite) -> Value {
    let options = eval.variadic_arguments(site, 2);
    let namespace = if name.contains("Filtered") {
        site.argument(2)
    } else {
        namespace_in_options(eval, options)
    };
    let all_namespaces = eval.values.of_str("");
    Handle::InformerFactory {
        namespace: namespace.or(all_namespaces),
        group: "",
    }
    .into_value(eval)
}

fn handle_method<'a>(
    eval: &mut Eval<'a>,
    handle: Handle<'a>,
    name: &'a str,
    site: &CallSite,
) -> Option<Value> {
    let next = match (handle, name) {
        (Handle::InformerFactory { namespace, .. }, "ForResource") => {
            for target in targets_named(eval, site.argument(0)) {
                start(eval, target, namespace, site);
            }
            return Some(Value::UNKNOWN);
        }
        (Handle::InformerFactory { .. }, _) if !site.arguments.is_empty() || name == "Shutdown" => {
            return None;
        }
        // The next three are the steps of `factory.Apps().V1().Deployments()`.
        (
            Handle::InformerFactory {
                namespace,
                group: "",
            },
            _,
        ) => Handle::InformerFactory {
            namespace,
            group: eval.values.keep(&name.to_lowercase()),
        },
        (Handle::InformerFactory { .. }, _) if is_version(name) => handle,
        (Handle::InformerFactory { namespace, group }, _) => Handle::Informer {
            resource: resource_of_accessor(eval, group, name),
            namespace,
        },
        (
            Handle::Informer {
                resource,
                namespace,
            },
            "Informer" | "TypedInformer",
        ) => {
            start(eval, resource.target, namespace, site);
            return Some(Value::UNKNOWN);
        }
        (
            Handle::Informer {
                resource,
                namespace,
            },
            "Lister",
        ) => {
            start(eval, resource.target, namespace, site);
            Handle::Lister(resource.object_type)
        }
        (Handle::Lister(object_type), "Get") => return Some(eval.unknown(object_type)),
        (Handle::Lister(object_type), "List") => {
            let items = eval.unknown(object_type);
            return Some(eval.new_list(site.id, object_type, items));
        }
        (Handle::Lister(_), _) => handle,
        _ => return None,
    };
    Some(next.into_value(eval))
}

/// A library that is given an informer has no other use for it than to start it.
pub fn pass_informer(eval: &mut Eval<'_>, argument: Value, site: &CallSite) {
    for handle in Handle::all_in(eval, argument) {
        if let Handle::Informer {
            resource,
            namespace,
        } = handle
        {
            eval.with_doubts(Doubt::LibraryRequest, |eval| {
                start(eval, resource.target, namespace, site)
            });
        }
    }
}

pub fn start<'a>(
    eval: &mut Eval<'a>,
    target: Option<Target<'a>>,
    namespace: Value,
    site: &CallSite,
) {
    if let Some(target) = target
        && !target.is_built_in()
    {
        apply::note_reconciled(eval, target);
    }
    Request::new(LIST_AND_WATCH, target, Cause::Informer, site).record_in(eval, namespace);
}
