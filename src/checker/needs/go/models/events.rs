//! Event recorders, of both event APIs.

use super::credentials::is_foreign;
use super::handle::Handle;
use super::kinds::{Kind, kinds_of};
use super::model::{Function, Method, Model};
use super::objects::namespace_of;
use super::request::Request;
use super::state::Eval;
use crate::checker::needs::go::eval::{Atom, CallSite, Place, Value};
use crate::checker::needs::{Cause, Doubt};

pub const MODEL: Model = Model {
    function: Some(function),
    method: Some(method),
    ..Model::EMPTY
};

pub const CORE_GROUP: &str = "";
pub const EVENTS_GROUP: &str = "events.k8s.io";

/// Set if events are recorded through a recorder that was not traced.
const HAS_UNTRACED_RECORDER: Place<'static> = Place::Fact {
    topic: "has untraced recorder",
    key: "",
};

/// Set if the events of this API group are sent to the API server, rather than only logged.
fn sink(group: &str) -> Place<'_> {
    Place::Fact {
        topic: "event sink",
        key: group,
    }
}

/// A recorder whose events reach the API server.
pub fn connected_recorder<'a>(eval: &mut Eval<'a>, group: &'a str) -> Handle<'a> {
    eval.initialize(sink(group), Value::TRUE);
    Handle::Recorder(group)
}

/// The API groups of the recorders in `value` whose events reach the API server.
pub fn connected_groups<'a>(eval: &mut Eval<'a>, value: Value) -> Vec<&'a str> {
    let mut groups = Vec::new();
    for handle in Handle::all_in(eval, value) {
        if let Handle::Recorder(group) = handle
            && eval.is_set(sink(group))
        {
            groups.push(group);
        }
    }
    groups
}

/// A library that is given a recorder is assumed to use it.
pub fn pass_recorder(eval: &mut Eval<'_>, argument: Value, site: &CallSite) {
    for group in connected_groups(eval, argument) {
        eval.initialize(HAS_UNTRACED_RECORDER, Value::TRUE);
        // An event goes to the namespace of the object that it is about.
        let namespace = eval.values.one(Atom::ObjectNamespace);
        eval.with_doubts(Doubt::LibraryRequest, |eval| {
            record_event(eval, group, namespace, site)
        });
    }
}

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, _site: &CallSite) -> Option<Value> {
    let makes_broadcaster = matches!(
        function.name,
        "NewBroadcaster" | "NewEventBroadcasterAdapter" | "NewEventBroadcasterAdapterWithContext"
    );
    if !makes_broadcaster || !function.package.contains("k8s.io/") {
        return None;
    }
    Some(Handle::Broadcaster(group_of_package(function.package)).into_value(eval))
}

fn method<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) -> Option<Value> {
    match (method.handle, method.name) {
        (Some(Handle::Broadcaster(group)), "NewRecorder") => {
            return Some(Handle::Recorder(group).into_value(eval));
        }
        (Some(Handle::Recorder(group)), "Event" | "Eventf" | "AnnotatedEventf") => {
            if eval.is_set(sink(group)) {
                let namespace = namespace_for_events(eval, site.argument(0));
                record_event(eval, group, namespace, site);
            }
        }
        (None, "Event" | "Eventf" | "AnnotatedEventf") if site.arguments.len() >= 4 => {
            eval.initialize(HAS_UNTRACED_RECORDER, Value::TRUE);
        }
        (_, "StartRecordingToSink" | "StartRecordingToSinkWithContext") => {
            start_recording(eval, method, site)
        }
        _ => return None,
    }
    Some(Value::UNKNOWN)
}

/// A recorder sends the events about an object that has no namespace to `default`.
fn namespace_for_events(eval: &mut Eval<'_>, object: Value) -> Value {
    let kinds = kinds_of(eval, object);
    let has_no_namespace =
        |kind: &Kind<'_>| kind.target.is_some_and(|target| !target.is_namespaced);
    if !kinds.is_empty() && kinds.iter().all(has_no_namespace) {
        return eval.values.of(vec![Atom::ANY, Atom::Guess("default")]);
    }
    namespace_of(eval, object)
}

fn start_recording<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) {
    let client = eval.assigned(site.argument(0), &["Interface"]);
    if is_foreign(eval, client) {
        return;
    }
    let group = match (method.handle, method.ty) {
        (Some(Handle::Broadcaster(group)), _) => group,
        (_, Some(ty)) => group_of_package(ty.package),
        _ => CORE_GROUP,
    };
    eval.initialize(sink(group), Value::TRUE);
    let doubt = if eval.is_set(HAS_UNTRACED_RECORDER) {
        Doubt::RecorderNotTraced
    } else {
        Doubt::NoEventSeen
    };
    eval.with_doubts(doubt, |eval| {
        record_event(eval, group, Value::UNKNOWN, site)
    });
}

/// client-go's `tools/events` uses the newer API, and `tools/record` the core one.
fn group_of_package(package: &str) -> &'static str {
    if package.ends_with("/events") {
        EVENTS_GROUP
    } else {
        CORE_GROUP
    }
}

fn record_event<'a>(eval: &mut Eval<'a>, group: &'a str, namespace: Value, site: &CallSite) {
    let events = Some(eval.models.catalog.target(group, "events"));
    Request::new(&["create"], events, Cause::Events, site).record_in(eval, namespace);
    Request::new(&["patch"], events, Cause::RepeatedEvents, site)
        .doubt(Doubt::EventMayNotRepeat)
        .record_in(eval, namespace);
}
