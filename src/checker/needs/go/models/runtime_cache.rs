//! The cache of a controller-runtime manager: which kinds it holds, and in which namespaces.

use super::kinds::{Kind, kinds_of};
use super::namespace_guess;
use super::request::{LIST_AND_WATCH, Namespace, Request};
use super::state::Eval;
use crate::checker::needs::Cause;
use crate::checker::needs::go::eval::{Atom, CallSite, Taint, Value};

/// The options that exclude kinds from the cache, in newer and older releases.
const EXCLUDED_KINDS: &[&[&str]] = &[
    &["Client", "Cache", "DisableFor"],
    &["ClientDisableCacheFor"],
];

/// Where a read of one kind goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Cached,
    Direct,
    Unknown,
}

/// Where the client of a manager with these options reads a kind.
pub fn route<'a>(eval: &mut Eval<'a>, kind: Kind<'a>, options: Value) -> Route {
    if kind.is_unstructured {
        let caches = eval.assigned(options, &["Client", "Cache", "Unstructured"]);
        return if eval.values.boolean(caches) == Some(true) {
            Route::Cached
        } else {
            Route::Direct
        };
    }
    let mut may_be_excluded = false;
    for path in EXCLUDED_KINDS {
        let list = eval.assigned(options, path);
        let excluded = eval.elements(list);
        for other in kinds_of(eval, excluded) {
            if other.target == kind.target {
                let taint =
                    eval.values.undecided_taint(list) | eval.values.undecided_taint(excluded);
                return if taint.any() {
                    Route::Unknown
                } else {
                    Route::Direct
                };
            }
            if other.target.is_none() && !eval.objects(list).is_empty() {
                may_be_excluded = true;
            }
        }
    }
    let constructor = eval.assigned(options, &["NewClient"]);
    let has_custom_client = eval.values.any(constructor, Atom::is_function);
    if may_be_excluded || has_custom_client {
        Route::Unknown
    } else {
        Route::Cached
    }
}

/// Starts an informer for each kind that `object` can be.
pub fn watch_object(
    eval: &mut Eval<'_>,
    object: Value,
    options: Value,
    cause: &Cause,
    site: &CallSite,
) {
    let doubts = eval.values.undecided_taint(object).doubts();
    for kind in kinds_of(eval, object) {
        let request = informer(kind, cause.clone(), site).doubt(doubts);
        start(eval, request, kind, options);
    }
}

/// The request of an informer, still without its namespace.
pub fn informer<'a>(kind: Kind<'a>, cause: Cause, site: &CallSite) -> Request<'a> {
    Request {
        origin: kind.origin,
        ..Request::new(LIST_AND_WATCH, kind.target, cause, site)
    }
}

/// Records an informer's request in each namespace that the cache covers.
pub fn start<'a>(eval: &mut Eval<'a>, request: Request<'a>, kind: Kind<'a>, options: Value) {
    let namespaces = cached_namespaces(eval, kind, options);
    let names = eval.values.strings(namespaces);
    let is_known =
        !namespaces.taint.has(Taint::UNSET) && names.len() == eval.values.atoms(namespaces).len();
    let namespace = match names[..] {
        _ if namespaces.is_empty() => Namespace::All,
        _ if let Some(guess) = namespace_guess::namespace_in(eval, namespaces) => guess,
        _ if !is_known => Namespace::Unknown,
        [""] => Namespace::All,
        [name] if namespaces.taint.any() => Namespace::Configured(name),
        [name] => Namespace::Literal(name),
        _ if names.contains(&"") => Namespace::Unknown,
        // A cache of several namespaces starts an informer only in the one that is read.
        _ if request.cause == Cause::CachedRead => Namespace::Unknown,
        _ => {
            for name in names {
                request
                    .clone()
                    .namespace(Namespace::Literal(name))
                    .record(eval);
            }
            return;
        }
    };
    request.namespace(namespace).record(eval);
}

/// The namespaces to which the cache is limited for a kind. It is empty if there is no limit.
fn cached_namespaces<'a>(eval: &mut Eval<'a>, kind: Kind<'a>, options: Value) -> Value {
    if may_have_own_limit(eval, kind, options) || !eval.assigned(options, &["NewCache"]).is_empty()
    {
        return Value::UNKNOWN;
    }
    // These are one option, as three generations of controller-runtime have it.
    let single = eval.assigned(options, &["Namespace"]);
    let list = eval.assigned(options, &["Cache", "Namespaces"]);
    let map = eval.assigned(options, &["Cache", "DefaultNamespaces"]);
    let all = vec![single, eval.elements(list), eval.keys(map)];
    eval.union(all)
}

/// Whether `Cache.ByObject` may limit this kind to namespaces of its own.
fn may_have_own_limit<'a>(eval: &mut Eval<'a>, kind: Kind<'a>, options: Value) -> bool {
    let by_object = eval.assigned(options, &["Cache", "ByObject"]);
    let objects = eval.keys(by_object);
    let limits = eval.elements(by_object);
    if eval.assigned(limits, &["Namespaces"]).is_empty()
        && eval.assigned(limits, &["Field"]).is_empty()
    {
        return false;
    }
    kinds_of(eval, objects)
        .iter()
        .any(|other| other.target.is_none() || other.target == kind.target)
}
