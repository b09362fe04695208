//! controller-runtime's constructors, managers and controller builders.

use super::credentials::{is_foreign, own_config};
use super::events::{CORE_GROUP, EVENTS_GROUP, connected_recorder};
use super::handle::{Client, Handle, Reads};
use super::kinds::targets_of;
use super::model::{Function, Literal, Method, Model};
use super::packages::CONTROLLER_RUNTIME;
use super::state::Eval;
use super::{apply, owners, runtime_cache, runtime_manager};
use crate::checker::needs::Cause;
use crate::checker::needs::go::eval::{CallSite, Symbol, Value};

pub const MODEL: Model = Model {
    function: Some(function),
    handle_method: Some(handle_method),
    method: Some(method),
    handle_of_type: Some(handle_of_type),
    literal: Some(literal),
    ..Model::EMPTY
};

fn handle_of_type<'a>(eval: &mut Eval<'a>, ty: Symbol<'a>) -> Option<Handle<'a>> {
    let package = ty.package.strip_prefix(CONTROLLER_RUNTIME)?;
    let options = runtime_manager::options_of_any(eval);
    Some(match (package, ty.name) {
        ("" | "/pkg/manager" | "/pkg/cluster", "Manager" | "Cluster") => {
            Handle::Manager { options }
        }
        ("" | "/pkg/builder", "Builder" | "TypedBuilder") => Handle::ControllerBuilder { options },
        ("/pkg/client", "Client" | "Reader" | "Writer" | "StatusClient") => {
            Handle::client(runtime_manager::usual_reads(eval))
        }
        ("/pkg/client", "WithWatch") => Handle::client(Reads::Direct),
        ("/pkg/client", "StatusWriter" | "SubResourceWriter") => Handle::Client(Client {
            subresource: "status",
            ..Client::new(Reads::Direct)
        }),
        ("/pkg/client", "FieldIndexer") | ("/pkg/cache", "Cache" | "Informers") => {
            Handle::client(Reads::Cached { options })
        }
        _ => return None,
    })
}

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    let first = site.argument(0);
    let handle = match (
        function.package.strip_prefix(CONTROLLER_RUNTIME)?,
        function.name,
    ) {
        ("", "NewManager") | ("/pkg/manager", "New") => {
            runtime_manager::create(eval, site.argument(1), site)
        }
        // A cluster's options are set by functions, which are not read.
        ("/pkg/cluster", "New") => runtime_manager::create(eval, Value::UNKNOWN, site),
        (_, "NewControllerManagedBy" | "ControllerManagedBy" | "TypedControllerManagedBy") => {
            return Some(new_builder(eval, first));
        }
        ("/pkg/client", "New" | "NewWithWatch") => {
            let cache = eval.assigned(site.argument(1), &["Cache", "Reader"]);
            if Handle::all_in(eval, cache).is_empty() {
                Handle::client(Reads::Direct)
            } else {
                Handle::client(Reads::CachedByDefault {
                    options: Value::UNKNOWN,
                })
            }
        }
        ("/pkg/client", "NewDelegatingClient") => Handle::client(Reads::CachedByDefault {
            options: Value::UNKNOWN,
        }),
        ("/pkg/cache", "New") => Handle::client(Reads::Cached {
            options: Value::UNKNOWN,
        }),
        ("/pkg/client", "NewNamespacedClient") => {
            return Some(namespaced_client(eval, first, site.argument(1)));
        }
        // As far as permissions go, these return what they are given.
        ("/pkg/client", "NewDryRunClient" | "WithFieldOwner" | "WithFieldValidation")
        | ("/pkg/client", "ObjectKeyFromObject" | "ApplyConfigurationFromUnstructured")
        | ("/pkg/client/interceptor", "NewClient") => return Some(first),
        ("/pkg/client", "InNamespace") => Handle::InNamespace(first),
        ("/pkg/source", "Kind" | "TypedKind") => {
            let cause = Cause::Watch {
                method: format!("source.{}", function.name),
            };
            for cache in Handle::infer_all(eval, first) {
                if let Handle::Client(Client {
                    reads: Reads::Cached { options },
                    ..
                }) = cache
                {
                    runtime_cache::watch_object(eval, site.argument(1), options, &cause, site);
                }
            }
            // The call's handlers are followed like those of any unknown function.
            return None;
        }
        _ => return None,
    };
    Some(handle.into_value(eval))
}

fn literal<'a>(eval: &mut Eval<'a>, literal: &Literal<'a, '_>, site: &CallSite) -> Option<Value> {
    let package = literal.ty.package.strip_prefix(CONTROLLER_RUNTIME);
    if literal.ty.name == "Options" && matches!(package, Some("" | "/pkg/manager")) {
        runtime_manager::note_options(eval, literal.object);
    } else if literal.ty.name == "ManagerOptions" {
        runtime_manager::elect_in_framework(eval, literal.object, site);
    }
    None
}

fn namespaced_client(eval: &mut Eval<'_>, wrapped: Value, namespace: Value) -> Value {
    // With an empty namespace, the client lists in all of them as usual.
    if eval.values.string(namespace) == Some("") && !namespace.taint.any() {
        return wrapped;
    }
    eval.map_atoms(wrapped, |eval, atom| {
        let client = match Handle::infer(eval, atom) {
            Some(Handle::Client(client)) => client,
            _ if atom.is_unknown() => Client::new(runtime_manager::usual_reads(eval)),
            _ => return eval.values.one(atom),
        };
        Handle::Client(Client {
            namespace,
            ..client
        })
        .into_value(eval)
    })
}

fn new_builder(eval: &mut Eval<'_>, manager: Value) -> Value {
    for handle in Handle::infer_all(eval, manager) {
        if let Handle::Manager { options } = handle {
            return Handle::ControllerBuilder { options }.into_value(eval);
        }
    }
    if is_foreign(eval, manager) {
        return Value::FOREIGN;
    }
    let options = runtime_manager::options_of_any(eval);
    Handle::ControllerBuilder { options }.into_value(eval)
}

fn handle_method<'a>(
    eval: &mut Eval<'a>,
    handle: Handle<'a>,
    name: &'a str,
    site: &CallSite,
) -> Option<Value> {
    match handle {
        Handle::Manager { .. } if name == "GetConfig" => Some(own_config(eval)),
        Handle::Manager { options } => Some(manager_method(eval, options, name)?.into_value(eval)),
        Handle::ControllerBuilder { options } => {
            if matches!(name, "For" | "Owns" | "Watches" | "WatchesMetadata") {
                watch_source(eval, name, options, site);
            }
            for target in targets_of(eval, site.argument(0)) {
                match name {
                    "For" => apply::note_reconciled(eval, target),
                    "Owns" => owners::note_owned(eval, target),
                    _ => {}
                }
            }
            eval.escape_arguments(site);
            if matches!(name, "Build" | "Complete") {
                return Some(Value::UNKNOWN);
            }
            Some(handle.into_value(eval))
        }
        _ => None,
    }
}

fn manager_method<'a>(eval: &mut Eval<'a>, options: Value, name: &str) -> Option<Handle<'a>> {
    Some(match name {
        "GetClient" => Handle::client(Reads::CachedByDefault { options }),
        "GetAPIReader" => Handle::client(Reads::Direct),
        "GetCache" | "GetFieldIndexer" => Handle::client(Reads::Cached { options }),
        "GetEventRecorderFor" => connected_recorder(eval, CORE_GROUP),
        "GetEventRecorder" => connected_recorder(eval, EVENTS_GROUP),
        _ => return None,
    })
}

fn method<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) -> Option<Value> {
    if method.name == "GetClient" && site.arguments.is_empty() && may_embed_manager(method) {
        let options = runtime_manager::options_of_any(eval);
        return Some(Handle::client(Reads::CachedByDefault { options }).into_value(eval));
    }
    // This is `Watch` on a controller that was made without a builder.
    if method.name != "Watch" || method.handle.is_some() {
        return None;
    }
    let objects = eval.objects(site.argument(0));
    let is_source = objects
        .into_iter()
        .filter_map(|id| eval.symbols.name_of(eval.type_of_object(id)))
        .any(|ty| ty.package.ends_with("/pkg/source"));
    if is_source {
        let options = runtime_manager::options_of_any(eval);
        watch_source(eval, method.name, options, site);
    }
    None
}

/// A framework may wrap the manager in a type of its own, as Karpenter does.
fn may_embed_manager(method: &Method<'_>) -> bool {
    method.ty.is_some_and(|ty| ty.name == "Operator")
}

/// Watches the kind of the first argument, which is an object or a `source.Kind{Type: object}`.
pub fn watch_source(eval: &mut Eval<'_>, method: &str, options: Value, site: &CallSite) {
    let object = eval.map_atoms(site.argument(0), |eval, atom| {
        let value = eval.values.one(atom);
        match eval.type_name_of(atom) {
            Some(ty) if ty.package.ends_with("/source") && ty.name == "Kind" => {
                eval.assigned(value, &["Type"])
            }
            Some(ty) if ty.package.ends_with("/source") => Value::EMPTY,
            _ => value,
        }
    });
    runtime_cache::watch_object(
        eval,
        object,
        options,
        &Cause::Watch {
            method: method.into(),
        },
        site,
    );
}
