//! client-go's leader election.

use super::credentials::is_foreign;
use super::events;
use super::handle::{Handle, Lock};
use super::model::{Function, Literal, Model};
use super::request::Request;
use super::state::Eval;
use crate::checker::needs::go::eval::{Atom, CallSite, Value};
use crate::checker::needs::{Cause, Doubt, Doubts};

pub const MODEL: Model = Model {
    function: Some(function),
    literal: Some(literal),
    ..Model::EMPTY
};

/// The groups and resources that can hold a lock. A type such as `configmapsleases` uses two.
const LOCK_RESOURCES: &[(&str, &str)] = &[
    ("coordination.k8s.io", "leases"),
    ("", "configmaps"),
    ("", "endpoints"),
];

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    let is_in = |suffix| function.package.ends_with(suffix) && function.package.contains("k8s.io/");
    match function.name {
        "New" | "NewWithLabels" | "NewFromKubeconfig" if is_in("/resourcelock") => {
            let lock = Lock {
                lock_type: site.argument(0),
                namespace: site.argument(1),
                name: site.argument(2),
            };
            Some(Handle::Lock(lock).into_value(eval))
        }
        "RunOrDie" | "NewLeaderElector" if is_in("/leaderelection") => {
            run_elector(eval, site.last_argument(), site);
            Some(Value::UNKNOWN)
        }
        _ => None,
    }
}

fn run_elector(eval: &mut Eval<'_>, config: Value, site: &CallSite) {
    let lock = eval.assigned(config, &["Lock"]);
    let handles = Handle::all_in(eval, lock);
    if handles.is_empty() && !is_foreign(eval, lock) {
        let unknown = Lock {
            lock_type: Value::UNKNOWN,
            namespace: Value::UNKNOWN,
            name: Value::UNKNOWN,
        };
        eval.with_doubts(Doubt::LockNotFound, |eval| acquire(eval, unknown, site));
    }
    for handle in handles {
        if let Handle::Lock(lock) = handle {
            acquire(eval, lock, site);
        }
    }
}

fn literal<'a>(eval: &mut Eval<'a>, literal: &Literal<'a, '_>, site: &CallSite) -> Option<Value> {
    match literal.ty.name {
        "LeaseLock" => lock_literal(eval, literal, "leases", "LeaseMeta"),
        "ConfigMapLock" => lock_literal(eval, literal, "configmaps", "ConfigMapMeta"),
        "EndpointsLock" => lock_literal(eval, literal, "endpoints", "EndpointsMeta"),
        "ResourceLockConfig" => {
            let recorder = eval.assigned(literal.object, &["EventRecorder"]);
            if !events::connected_groups(eval, recorder).is_empty() {
                eval.with_doubts(Doubt::LibraryRequest, |eval| {
                    record_events(eval, Value::UNKNOWN, site)
                });
            }
            None
        }
        _ => None,
    }
}

fn lock_literal<'a>(
    eval: &mut Eval<'a>,
    literal: &Literal<'a, '_>,
    lock_type: &'a str,
    metadata: &'a str,
) -> Option<Value> {
    if !literal.ty.package.ends_with("/resourcelock") {
        return None;
    }
    let client = eval.assigned(literal.object, &["Client"]);
    if is_foreign(eval, client) {
        return Some(Value::FOREIGN);
    }
    let lock = Lock {
        namespace: eval.assigned(literal.object, &[metadata, "Namespace"]),
        name: eval.assigned(literal.object, &[metadata, "Name"]),
        lock_type: eval.values.of_str(lock_type),
    };
    Some(Handle::Lock(lock).into_value(eval))
}

/// Records the requests that take and renew a lock.
pub fn acquire(eval: &mut Eval<'_>, lock: Lock, site: &CallSite) {
    let namespace = own_namespace(eval, lock.namespace);
    let lock_type = eval.values.string(lock.lock_type);
    for &(group, resource) in LOCK_RESOURCES {
        if !lock_type.unwrap_or("leases").contains(resource) {
            continue;
        }
        let target = Some(eval.models.catalog.target(group, resource));
        let mut request = Request::new(
            &["get", "create", "update"],
            target,
            Cause::LeaderElection,
            site,
        );
        request.name = eval
            .values
            .string(lock.name)
            .filter(|name| !name.is_empty());
        request
            .doubt(Doubts::when(lock_type.is_none(), Doubt::UnknownLockType))
            .record_in(eval, namespace);
    }
}

/// Records the event that says who has become the leader. It is in the lock's namespace.
pub fn record_events(eval: &mut Eval<'_>, lock_namespace: Value, site: &CallSite) {
    let target = Some(eval.models.catalog.target(events::CORE_GROUP, "events"));
    let namespace = own_namespace(eval, lock_namespace);
    Request::new(&["create"], target, Cause::ElectionEvents, site).record_in(eval, namespace);
}

/// If an object gives the namespace, it is the program's own pod and not one that it watches.
fn own_namespace(eval: &Eval<'_>, namespace: Value) -> Value {
    if eval.values.can_be(namespace, Atom::ObjectNamespace) {
        Value::UNKNOWN
    } else {
        namespace
    }
}
