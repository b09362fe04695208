//! Rancher's wrangler, which has one generated controller for each kind. A controller is both a
//! client and an informer, as in `factory.Core().V1().Secret()`.

use super::accessors::resource_of_kind_name;
use super::handle::{Handle, Lock};
use super::identity::Identity;
use super::model::{Function, Model};
use super::packages::{is_version, is_versioned, without_major_version};
use super::resource_client::call_resource_client;
use super::state::Eval;
use super::target::Resource;
use super::{election, informers};
use crate::checker::needs::Doubt;
use crate::checker::needs::go::eval::{CallSite, Symbol, Value};

pub const MODEL: Model = Model {
    function: Some(function),
    handle_method: Some(handle_method),
    handle_of_type: Some(handle_of_type),
    ..Model::EMPTY
};

/// The import path before wrangler 2. Later versions lock only a Lease.
const FIRST_LEADER_PACKAGE: &str = "github.com/rancher/wrangler/pkg/leader";

/// The methods of a controller that start its informer.
const WATCHING_METHODS: &[&str] = &[
    "AddGenericHandler",
    "AddGenericRemoveHandler",
    "Cache",
    "Informer",
    "OnChange",
    "OnRemove",
];

/// Where a controller's objects are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Placement {
    InNamespaces,
    InCluster,
}

/// The `rbac` of `.../generated/controllers/rbac.authorization.k8s.io/v1`.
fn group_label(package: &str) -> Option<&str> {
    let (_, rest) = package.split_once("/generated/controllers/")?;
    rest.split(['.', '/']).next()
}

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    if without_major_version(function.package).ends_with("/wrangler/pkg/generic") {
        return match function.name {
            "NewController" => new_controller(eval, Placement::InNamespaces, site),
            "NewNonNamespacedController" => new_controller(eval, Placement::InCluster, site),
            _ => None,
        };
    }
    if function.name == "RunOrDie"
        && without_major_version(function.package).ends_with("/wrangler/pkg/leader")
    {
        elect_leader(eval, function.package, site);
        // The callback is followed like that of any unknown function.
        return None;
    }
    let label = group_label(function.package)?;
    if !function.name.starts_with("New") {
        return None;
    }
    if function.name.ends_with("Controller") {
        let is_namespaced = site.argument(2);
        let placement = match eval.values.boolean(is_namespaced) {
            Some(false) => Placement::InCluster,
            _ => Placement::InNamespaces,
        };
        return new_controller(eval, placement, site);
    }
    let handle = if is_versioned(function.package) {
        Handle::WranglerVersion(label)
    } else {
        Handle::WranglerGroup(label)
    };
    Some(handle.into_value(eval))
}

/// Evaluates `leader.RunOrDie(ctx, namespace, name, client, callback)`.
fn elect_leader(eval: &mut Eval<'_>, package: &str, site: &CallSite) {
    let lock_type = if package != FIRST_LEADER_PACKAGE {
        "leases"
    } else if eval.models.is_older_than("github.com/rancher/wrangler", 9) {
        "configmaps"
    } else {
        "configmapsleases"
    };
    let lock = Lock {
        lock_type: eval.values.of_str(lock_type),
        namespace: site.argument(1),
        name: site.argument(2),
    };
    eval.with_doubts(Doubt::LibraryRequest, |eval| {
        election::acquire(eval, lock, site)
    });
}

/// The repository's own generated code calls this with a group, version and kind, and then the plural.
fn new_controller(eval: &mut Eval<'_>, placement: Placement, site: &CallSite) -> Option<Value> {
    let group = Identity::all_in(eval, site.argument(0)).first()?.group?;
    let plural = eval.values.string(site.argument(1))?;
    let mut target = eval.models.catalog.target_in(group, plural);
    if placement == Placement::InCluster {
        target.is_namespaced = false;
    }
    Some(Handle::WranglerController(Resource::untyped(Some(target))).into_value(eval))
}

fn handle_of_type<'a>(eval: &mut Eval<'a>, ty: Symbol<'a>) -> Option<Handle<'a>> {
    let label = group_label(ty.package)?;
    if !is_versioned(ty.package) {
        return Some(Handle::WranglerGroup(label));
    }
    if ty.name == "Interface" {
        return Some(Handle::WranglerVersion(label));
    }
    let kind = ty
        .name
        .strip_suffix("Controller")
        .or(ty.name.strip_suffix("Client"))?;
    Some(Handle::WranglerController(resource_of_kind_name(
        eval, label, kind,
    )))
}

fn handle_method<'a>(
    eval: &mut Eval<'a>,
    handle: Handle<'a>,
    name: &'a str,
    site: &CallSite,
) -> Option<Value> {
    let next = match handle {
        Handle::WranglerController(resource) => {
            return controller_method(eval, resource, name, site);
        }
        _ if !site.arguments.is_empty() => return None,
        Handle::WranglerGroup(label) if is_version(name) => Handle::WranglerVersion(label),
        Handle::WranglerGroup(label) if name.eq_ignore_ascii_case(label) => handle,
        Handle::WranglerVersion(label) => {
            Handle::WranglerController(resource_of_kind_name(eval, label, name))
        }
        _ => return None,
    };
    Some(next.into_value(eval))
}

fn controller_method<'a>(
    eval: &mut Eval<'a>,
    resource: Resource<'a>,
    name: &'a str,
    site: &CallSite,
) -> Option<Value> {
    if !WATCHING_METHODS.contains(&name) {
        // Methods with several arguments order them differently from client-go, so those are dropped.
        let mut site = site.clone();
        if site.arguments.len() > 1 {
            site.arguments.clear();
        }
        return call_resource_client(eval, resource, Value::UNKNOWN, name, &site);
    }
    informers::start(eval, resource.target, Value::UNKNOWN, site);
    eval.escape_arguments(site);
    if name == "Cache" {
        return Some(Handle::Lister(resource.object_type).into_value(eval));
    }
    Some(Value::UNKNOWN)
}
