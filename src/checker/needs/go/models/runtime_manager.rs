//! The requests that a controller-runtime manager makes for itself, according to its options.

use super::handle::{Handle, Lock, Reads};
use super::packages::CONTROLLER_RUNTIME;
use super::state::Eval;
use super::{election, on_behalf};
use crate::checker::needs::go::eval::{Atom, CallSite, Place, Setting, Taint, TypeId, Value};
use crate::checker::needs::{Doubt, Doubts};

/// The options of every manager that the program makes.
const ALL_OPTIONS: Place<'static> = Place::Fact {
    topic: "manager options",
    key: "",
};

const WRITTEN_OPTIONS: Place<'static> = Place::Fact {
    topic: "literals of manager options",
    key: "",
};

/// The options to assume for a manager that was not traced.
pub fn options_of_any(eval: &mut Eval<'_>) -> Value {
    eval.read(ALL_OPTIONS).or(Value::UNKNOWN)
}

/// How a client that was not traced is assumed to read: as the manager's does, if there is one.
pub fn usual_reads(eval: &mut Eval<'_>) -> Reads {
    let options = eval.read(ALL_OPTIONS);
    if options.is_empty() {
        Reads::Direct
    } else {
        Reads::CachedByDefault { options }
    }
}

pub fn create<'a>(eval: &mut Eval<'a>, options: Value, site: &CallSite) -> Handle<'a> {
    let options = or_injected(eval, options);
    eval.initialize(ALL_OPTIONS, options);
    if options != Value::UNKNOWN {
        elect_leader(eval, options, site);
        serve_metrics(eval, options, site);
    }
    Handle::Manager { options }
}

/// Sees a literal of a manager's options.
pub fn note_options(eval: &mut Eval<'_>, options: Value) {
    eval.initialize(WRITTEN_OPTIONS, options);
}

/// A framework such as fx passes one function's result to another, which hides where options come
/// from. If the program writes only one set, it is that one.
fn or_injected(eval: &mut Eval<'_>, options: Value) -> Value {
    let is_untraced = |atom: Atom<'_>| matches!(atom, Atom::Unknown(ty) if ty != TypeId::UNKNOWN);
    if !eval.values.all(options, is_untraced) {
        return options;
    }
    let written = eval.read(WRITTEN_OPTIONS);
    if eval.objects(written).len() == 1 {
        written
    } else {
        options
    }
}

/// A framework such as Gardener's has its own struct of manager options, with the same fields as
/// controller-runtime's. The fields are only defaults, so they count only if no flag changes them.
pub fn elect_in_framework(eval: &mut Eval<'_>, options: Value, site: &CallSite) {
    for flag in ["leader-election", "leader-election-resource-lock"] {
        let setting = eval.invocation.boolean_flag(flag);
        if !matches!(setting, Setting::Unset | Setting::Text("true")) {
            return;
        }
    }
    eval.with_doubts(Doubt::LibraryRequest, |eval| {
        elect_leader(eval, options, site)
    });
}

fn elect_leader(eval: &mut Eval<'_>, options: Value, site: &CallSite) {
    let is_on = eval.assigned(options, &["LeaderElection"]);
    if is_on.is_empty() {
        return;
    }
    let doubts = match eval.values.boolean(is_on) {
        Some(true) if !is_on.taint.has(Taint::UNSET) => Doubts::NONE,
        Some(false) if !is_on.taint.has(Taint::UNSET) => return,
        // The container turns election on, but its flag was not traced to the options.
        _ if eval.invocation.turns_election_on => Doubt::UnknownSetting.into(),
        Some(_) => Doubt::ElectionMayBeOff.into(),
        None if eval.values.can_be(is_on, Atom::Bool(true)) => Doubt::UnknownSetting.into(),
        None => Doubt::ElectionMayBeOff.into(),
    };
    let default_type = default_lock_type(eval);
    let own_namespace = &eval.invocation.account.namespace;
    let lock = Lock {
        lock_type: option_or(eval, options, "LeaderElectionResourceLock", default_type),
        namespace: option_or(eval, options, "LeaderElectionNamespace", own_namespace),
        name: option_or(eval, options, "LeaderElectionID", ""),
    };
    eval.with_doubts(doubts, |eval| {
        election::acquire(eval, lock, site);
        election::record_events(eval, lock.namespace, site);
    });
}

fn default_lock_type(eval: &Eval<'_>) -> &'static str {
    if eval.models.is_older_than(CONTROLLER_RUNTIME, 7) {
        "configmaps"
    } else if eval.models.is_older_than(CONTROLLER_RUNTIME, 12) {
        "configmapsleases"
    } else {
        "leases"
    }
}

fn option_or<'a>(eval: &mut Eval<'a>, options: Value, field: &'a str, default: &'a str) -> Value {
    let value = eval.assigned(options, &[field]);
    if value.is_empty() || eval.values.string(value) == Some("") {
        return eval.values.of_str(default).tainted(Taint::CONFIG);
    }
    value
}

/// The metrics server calls its filter, which may review each request with the API server.
fn serve_metrics(eval: &mut Eval<'_>, options: Value, site: &CallSite) {
    let filter = eval.assigned(options, &["Metrics", "FilterProvider"]);
    let address = eval.assigned(options, &["Metrics", "BindAddress"]);
    let is_off = eval.values.string(address) == Some("0");
    if !is_off {
        on_behalf::pass_functions(eval, filter, site);
    }
}

/// Options that a library made cannot be traced to their manager, so a filter that is set on them
/// counts at once.
pub fn write_field(eval: &mut Eval<'_>, owner: Atom<'_>, name: &str, value: Value) {
    if name == "FilterProvider" && owner.is_unknown() {
        let site = eval.latest_site();
        on_behalf::pass_functions(eval, value, &site);
    }
}
