//! controller-runtime's client.

use super::admission::{self, Write};
use super::client_go::namespace_in_options;
use super::handle::{Client, Handle, Reads};
use super::kinds::{Kind, kinds_of, taint_of_answer};
use super::model::{Function, Method, Model};
use super::objects::namespace_of;
use super::packages::{CONTROLLER_RUNTIME, MULTICLUSTER_RUNTIME};
use super::request::{Request, UNKNOWN_TEXT, several_resources};
use super::runtime_cache::{self, Route};
use super::state::Eval;
use super::target::Target;
use super::{apply, claims, owners};
use crate::checker::needs::go::eval::{Atom, CallSite, Place, Taint, Value};
use crate::checker::needs::{Cause, Doubt, Doubts};

pub const MODEL: Model = Model {
    function: Some(function),
    handle_method: Some(handle_method),
    method: Some(method),
    ..Model::EMPTY
};

/// A call of a client's method, with the object and namespace that it is about.
struct Call<'s> {
    method: &'s str,
    object: Value,
    namespace: Value,
    site: &'s CallSite,
}

impl<'s> Call<'s> {
    /// A call in the namespace of its object.
    fn on(eval: &mut Eval<'_>, method: &'s str, object: Value, site: &'s CallSite) -> Self {
        Self {
            method,
            object,
            namespace: namespace_of(eval, object),
            site,
        }
    }

    /// A call for a whole collection, whose options give the namespace.
    fn on_collection(eval: &mut Eval<'_>, method: &'s str, site: &'s CallSite) -> Self {
        // Before v0.2, the options came before the object.
        let (object, options) = if eval.models.is_older_than(CONTROLLER_RUNTIME, 2) {
            (site.argument(2), site.argument(1))
        } else {
            (site.argument(1), eval.variadic_arguments(site, 2))
        };
        let all_namespaces = eval.values.of_str("");
        Self {
            method,
            object,
            namespace: namespace_in_options(eval, options).or(all_namespaces),
            site,
        }
    }

    /// The same call on a client that may be limited to one namespace.
    fn through(self, client: Client<'_>) -> Self {
        Self {
            namespace: client.namespace.or(self.namespace),
            ..self
        }
    }
}

/// Sees `CreateOrUpdate` and `CreateOrPatch`. Their callback is followed like any unknown function's.
fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    let change = match function.name {
        "CreateOrUpdate" => "update",
        "CreateOrPatch" => "patch",
        _ => return None,
    };
    if !function.package.starts_with(CONTROLLER_RUNTIME) && function.package != MULTICLUSTER_RUNTIME
    {
        return None;
    }
    for handle in Handle::infer_all(eval, site.argument(1)) {
        if let Handle::Client(client) = handle {
            let call = Call::on(eval, function.name, site.argument(2), site).through(client);
            create_or_change(eval, client.reads, change, &call);
        }
    }
    None
}

fn create_or_change<'a>(eval: &mut Eval<'a>, reads: Reads, change: &'a str, call: &Call<'_>) {
    read(eval, "get", reads, call);
    let made = eval.objects(call.object);
    eval.decode_into(call.object, Taint::NONE);
    let doubts = apply::doubts_about_creating(eval, call.object);
    eval.with_doubts(doubts, |eval| send(eval, "create", "", call));
    eval.with_doubts(Doubt::ObjectMayNotChange, |eval| {
        send(eval, change, "", call);
        if change == "patch"
            && made
                .iter()
                .any(|id| eval.is_set(Place::Field(*id, "Status")))
        {
            send(eval, change, "status", call);
        }
    });
}

pub fn handle_method<'a>(
    eval: &mut Eval<'a>,
    handle: Handle<'a>,
    name: &'a str,
    site: &CallSite,
) -> Option<Value> {
    let Handle::Client(client) = handle else {
        return None;
    };
    match (name, client.reads) {
        ("Status" | "SubResource", _) => {
            let names = match name {
                "Status" => eval.values.of_str("status"),
                _ => site.argument(0),
            };
            return Some(subresource_clients(eval, client, names));
        }
        ("Get", _) if client.subresource.is_empty() => return Some(get(eval, client, site)),
        ("List", _) => {
            let call = Call::on_collection(eval, name, site).through(client);
            let taint = read(eval, "list", client.reads, &call);
            eval.decode_into(call.object, taint);
        }
        ("Watch" | "DeleteAllOf", _) => {
            let call = Call::on_collection(eval, name, site).through(client);
            send(
                eval,
                if name == "Watch" {
                    "watch"
                } else {
                    "deletecollection"
                },
                "",
                &call,
            );
        }
        ("Get" | "Create" | "Update" | "Patch" | "Delete" | "Apply", _) => {
            let call = Call::on(eval, name, site.argument(1), site).through(client);
            send_object(eval, client.subresource, &call);
        }
        ("IndexField" | "GetInformer", Reads::Cached { options }) => {
            // Before v0.6, these took no context.
            let position = if eval.models.is_older_than(CONTROLLER_RUNTIME, 6) {
                0
            } else {
                1
            };
            runtime_cache::watch_object(
                eval,
                site.argument(position),
                options,
                &Cause::Informer,
                site,
            );
            // The index function is followed like any unknown method's callback.
            return None;
        }
        ("GetInformerForKind", Reads::Cached { options }) => {
            runtime_cache::watch_object(eval, site.argument(1), options, &Cause::Informer, site)
        }
        _ => return None,
    }
    Some(Value::UNKNOWN)
}

/// The controller-runtime clients among a call's arguments.
pub fn clients_passed_to<'a>(eval: &mut Eval<'a>, site: &CallSite) -> Vec<Client<'a>> {
    let arguments = eval.union(site.arguments.clone());
    let mut clients = Vec::new();
    for handle in Handle::infer_all(eval, arguments) {
        if let Handle::Client(client) = handle {
            clients.push(client);
        }
    }
    clients
}

fn subresource_clients<'a>(eval: &mut Eval<'a>, client: Client<'a>, names: Value) -> Value {
    eval.map_atoms(names, |eval, name| {
        let subresource = match name {
            Atom::Str("") | Atom::Nil(_) => return Value::EMPTY,
            Atom::Str(subresource) => subresource,
            _ => UNKNOWN_TEXT,
        };
        Handle::Client(Client {
            subresource,
            ..client
        })
        .into_value(eval)
    })
}

/// A library's struct with a client in its `Client` field most likely embeds that client.
fn method<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) -> Option<Value> {
    let id = method.receiver.as_object()?;
    if !matches!(
        method.name,
        "Get" | "List" | "Create" | "Update" | "Patch" | "Delete" | "DeleteAllOf" | "Status"
    ) {
        return None;
    }
    let field = eval.read(Place::Field(id, "Client"));
    let handles = Handle::infer_all(eval, field);
    let client = handles
        .into_iter()
        .find(|handle| matches!(handle, Handle::Client(_)))?;
    handle_method(eval, client, method.name, site)
}

fn get(eval: &mut Eval<'_>, client: Client<'_>, site: &CallSite) -> Value {
    let key = site.argument(1);
    let call = Call {
        method: "Get",
        object: site.argument(2),
        namespace: client.namespace.or(namespace_of(eval, key)),
        site,
    };
    let taint = read(eval, "get", client.reads, &call);
    apply::note_existing(eval, call.object);
    eval.decode_into(call.object, Taint::NONE);
    for id in eval.objects(call.object) {
        eval.initialize(Place::Field(id, "Namespace"), call.namespace);
    }
    Value::UNKNOWN.tainted(taint)
}

/// Records the `Get` that a library makes with the program's client.
pub fn read_for_library(eval: &mut Eval<'_>, client: Client<'_>, object: Value, site: &CallSite) {
    let call = Call {
        method: "Get",
        object,
        namespace: client.namespace.or(Value::UNKNOWN),
        site,
    };
    read(eval, "get", client.reads, &call);
}

fn send_object<'a>(eval: &mut Eval<'a>, subresource: &'a str, call: &Call<'_>) {
    let verb = if call.method == "Apply" {
        "patch"
    } else {
        eval.values.keep(&call.method.to_lowercase())
    };
    send(eval, verb, subresource, call);
    if is_apply(eval, call) && subresource.is_empty() {
        create_by_applying(eval, call);
    }
    if call.method == "Create" {
        owners::note_created(eval, call.object);
        let kinds = kinds_of(eval, call.object);
        eval.decode_into(call.object, taint_of_answers(&kinds));
    }
}

fn is_apply(eval: &Eval<'_>, call: &Call<'_>) -> bool {
    call.method == "Apply" || apply::is_apply_patch(eval, call.site.argument(2))
}

fn create_by_applying(eval: &mut Eval<'_>, call: &Call<'_>) {
    let kinds = kinds_of(eval, call.object);
    let doubts = doubts_among(&kinds, call.object);
    let resources_at_call = several_resources(kinds.iter().filter_map(|kind| kind.target));
    for kind in kinds {
        let Some(target) = kind.target else { continue };
        let write = Write {
            verb: "create",
            target,
            object: call.object,
            namespace: call.namespace,
        };
        let mut request = apply::creation(eval, &write, call.site);
        request.origin = kind.origin;
        request.resources_at_call = resources_at_call.clone();
        eval.with_doubts(doubts, |eval| {
            apply::record(eval, request, &write, call.site)
        });
    }
}

/// Records a request that always goes to the API server, for each kind that the object can be.
fn send<'a>(eval: &mut Eval<'a>, verb: &'a str, subresource: &'a str, call: &Call<'_>) {
    let kinds = kinds_of(eval, call.object);
    let doubts = doubts_among(&kinds, call.object);
    let resources_at_call = several_resources(kinds.iter().filter_map(|kind| kind.target));
    let is_status = subresource == "status";
    let method = if is_status {
        format!("Status().{}", call.method)
    } else {
        call.method.to_owned()
    };
    let is_mixed_status = is_status && are_mixed(&kinds);
    for kind in kinds {
        let target = if subresource == UNKNOWN_TEXT {
            None
        } else {
            kind.target
        };
        let mut request = Request::new(
            &[verb],
            target,
            Cause::Call {
                method: method.clone(),
            },
            call.site,
        );
        request.origin = kind.origin;
        request.resources_at_call = resources_at_call.clone();
        if is_mixed_status && kind.target.is_some_and(Target::is_built_in) {
            request.doubts.insert(Doubt::BuiltInStatus);
        }
        request
            .subresource(subresource)
            .doubt(doubts)
            .record_in(eval, call.namespace);
        if let Some(target) = kind.target {
            let write = Write {
                verb,
                target,
                object: call.object,
                namespace: call.namespace,
            };
            admission::check(eval, &write, call.site);
            if !is_apply(eval, call) {
                eval.with_doubts(doubts, |eval| {
                    owners::check_write(eval, &write, subresource, call.site)
                });
            }
            claims::check_write(eval, &write, subresource, call.site);
        }
    }
}

/// Records a read that may go to the cache, and returns the taint of its answer.
fn read<'a>(eval: &mut Eval<'a>, verb: &'a str, reads: Reads, call: &Call<'_>) -> Taint {
    let kinds = kinds_of(eval, call.object);
    let doubts = doubts_among(&kinds, call.object);
    for &kind in &kinds {
        let (route, options) = match reads {
            Reads::Direct => (Route::Direct, Value::EMPTY),
            Reads::Cached { options } => (Route::Cached, options),
            Reads::CachedByDefault { options } => {
                (runtime_cache::route(eval, kind, options), options)
            }
        };
        if route != Route::Cached {
            let mut direct = Request::new(
                &[verb],
                kind.target,
                Cause::Call {
                    method: call.method.into(),
                },
                call.site,
            );
            direct.origin = kind.origin;
            // The cache lists too, so `list` is needed either way.
            if route == Route::Unknown && verb != "list" {
                direct = one_of_two_ways(direct, verb);
            }
            direct.doubt(doubts).record_in(eval, call.namespace);
        }
        if route != Route::Direct {
            let mut cached = runtime_cache::informer(kind, Cause::CachedRead, call.site);
            if route == Route::Unknown {
                cached = one_of_two_ways(cached, verb);
            }
            runtime_cache::start(eval, cached.doubt(doubts), kind, options);
        }
    }
    taint_of_answers(&kinds)
}

fn one_of_two_ways<'a>(mut request: Request<'a>, direct_verb: &'a str) -> Request<'a> {
    request.direct_read_verb = Some(direct_verb);
    request.doubt(Doubt::CachedOrDirect)
}

fn taint_of_answers(kinds: &[Kind<'_>]) -> Taint {
    let taints = kinds
        .iter()
        .filter_map(|kind| kind.target)
        .map(taint_of_answer);
    taints.max().unwrap_or_default()
}

/// If several kinds reach one call, a condition that was not understood may keep some from it.
fn doubts_among(kinds: &[Kind<'_>], object: Value) -> Doubts {
    let is_chosen_by_setting = kinds.len() > 1 && object.taint.any();
    Doubts::when(
        are_mixed(kinds) || is_chosen_by_setting,
        Doubt::SeveralKinds,
    )
}

fn are_mixed(kinds: &[Kind<'_>]) -> bool {
    kinds.iter().any(|kind| kind.target != kinds[0].target)
}
