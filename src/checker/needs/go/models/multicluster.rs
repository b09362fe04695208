//! multicluster-runtime. The clusters that a provider finds have credentials of their own, so only
//! requests to the local cluster are the account's.

use super::handle::{Handle, Reads};
use super::model::{Function, Model};
use super::packages::MULTICLUSTER_RUNTIME;
use super::state::Eval;
use super::{controller_runtime, credentials, runtime_manager};
use crate::checker::needs::go::eval::{Atom, CallSite, Place, Symbol, Value};

pub const MODEL: Model = Model {
    function: Some(function),
    handle_method: Some(handle_method),
    handle_of_type: Some(handle_of_type),
    constant: Some(constant),
    ..Model::EMPTY
};

const HAS_PROVIDER: Place<'static> = Place::Fact {
    topic: "has a provider of clusters",
    key: "",
};

fn handle_of_type<'a>(_eval: &mut Eval<'a>, ty: Symbol<'a>) -> Option<Handle<'a>> {
    match (ty.package.strip_prefix(MULTICLUSTER_RUNTIME)?, ty.name) {
        ("" | "/pkg/manager", "Manager") => Some(Handle::MultiClusterManager),
        ("" | "/pkg/builder", "Builder" | "TypedBuilder") => Some(Handle::MultiClusterBuilder),
        _ => None,
    }
}

fn constant<'a>(eval: &mut Eval<'a>, symbol: Symbol<'a>) -> Option<Value> {
    if symbol.name == "LocalCluster" && symbol.package.starts_with(MULTICLUSTER_RUNTIME) {
        return Some(eval.values.of_str(""));
    }
    None
}

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    match (
        function.package.strip_prefix(MULTICLUSTER_RUNTIME)?,
        function.name,
    ) {
        ("", "NewManager") | ("/pkg/manager", "New") => {
            runtime_manager::create(eval, site.argument(2), site);
            Some(new_manager(eval, site.argument(1), site))
        }
        ("/pkg/manager", "WithMultiCluster") => Some(new_manager(eval, site.argument(1), site)),
        (_, "NewControllerManagedBy" | "ControllerManagedBy" | "TypedControllerManagedBy") => {
            Some(Handle::MultiClusterBuilder.into_value(eval))
        }
        // This makes an option of `For`, `Owns` and `Watches`.
        ("/pkg/builder", "WithEngageWithLocalCluster") => Some(site.argument(0)),
        // These hand out the cluster that they are given, which is as good as having no provider.
        ("/providers/namespace" | "/providers/single", "New") => Some(Value::NIL),
        _ => None,
    }
}

fn new_manager(eval: &mut Eval<'_>, provider: Value, site: &CallSite) -> Value {
    if !eval.values.all(provider, Atom::is_nil) {
        eval.initialize(HAS_PROVIDER, Value::TRUE);
        eval.escape(provider, site.id);
    }
    Handle::MultiClusterManager.into_value(eval)
}

fn handle_method<'a>(
    eval: &mut Eval<'a>,
    handle: Handle<'a>,
    name: &'a str,
    site: &CallSite,
) -> Option<Value> {
    match handle {
        Handle::MultiClusterManager => manager_method(eval, name, site),
        Handle::MultiClusterBuilder => {
            let watches = matches!(name, "For" | "Owns" | "Watches" | "WatchesMetadata");
            if watches && engages_local_cluster(eval, site) {
                let options = runtime_manager::options_of_any(eval);
                controller_runtime::watch_source(eval, name, options, site);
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

fn manager_method(eval: &mut Eval<'_>, name: &str, site: &CallSite) -> Option<Value> {
    let names_local_cluster = match name {
        "GetLocalManager" => true,
        "GetCluster" | "GetManager" => eval.values.string(site.argument(1)) == Some(""),
        "ClusterFromContext" | "GetFieldIndexer" => false,
        _ => return None,
    };
    if !names_local_cluster && eval.is_set(HAS_PROVIDER) {
        return Some(credentials::foreign_client(eval));
    }
    let options = runtime_manager::options_of_any(eval);
    if name == "GetFieldIndexer" {
        return Some(Handle::client(Reads::Cached { options }).into_value(eval));
    }
    Some(Handle::Manager { options }.into_value(eval))
}

/// Unless an option says otherwise, a controller watches the local cluster only if there is no provider.
fn engages_local_cluster(eval: &mut Eval<'_>, site: &CallSite) -> bool {
    let options = eval.variadic_arguments(site, 1);
    if eval.values.can_be(options, Atom::Bool(true)) {
        return true;
    }
    !eval.values.can_be(options, Atom::Bool(false)) && !eval.is_set(HAS_PROVIDER)
}
