//! controller-runtime's client.

use super::admission::{self, Write};
use super::client_go::namespace_in_options;
use super::credentials::has_foreign_clients;
use super::handle::{Handle, Reads};
use super::kinds::{Kind, kinds_of, taint_of_answer, targets_of};
use super::model::{Function, Method, Model};
use super::objects::namespace_of;
use super::packages::CONTROLLER_RUNTIME;
use super::request::{Request, UNKNOWN_TEXT, several_resources};
use super::runtime_cache::{self, Route};
use super::runtime_manager::usual_reads;
use super::state::Eval;
use super::target::Target;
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
}

/// Sees `CreateOrUpdate` and `CreateOrPatch`. Their callback is followed like any unknown function's.
fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    let change = match function.name {
        "CreateOrUpdate" => "update",
        "CreateOrPatch" => "patch",
        _ => return None,
    };
    if !function.package.starts_with(CONTROLLER_RUNTIME) {
        return None;
    }
    for handle in Handle::infer_all(eval, site.argument(1)) {
        if let Handle::Client { reads, .. } = handle {
            let call = Call::on(eval, function.name, site.argument(2), site);
            create_or_change(eval, reads, change, &call);
        }
    }
    None
}

fn create_or_change<'a>(eval: &mut Eval<'a>, reads: Reads, change: &'a str, call: &Call<'_>) {
    read(eval, "get", reads, call);
    // An object that the program did not make itself was probably read from the cluster.
    let made = eval.objects(call.object);
    eval.with_doubts(
        Doubts::when(made.is_empty(), Doubt::ObjectMayExist),
        |eval| send(eval, "create", "", call),
    );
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

fn handle_method<'a>(
    eval: &mut Eval<'a>,
    handle: Handle<'a>,
    name: &'a str,
    site: &CallSite,
) -> Option<Value> {
    let Handle::Client { reads, subresource } = handle else {
        return None;
    };
    match (name, reads) {
        ("Status", _) => {
            return Some(
                Handle::Client {
                    reads,
                    subresource: "status",
                }
                .into_value(eval),
            );
        }
        ("SubResource", _) => {
            let subresource = eval.values.string(site.argument(0)).unwrap_or(UNKNOWN_TEXT);
            return Some(Handle::Client { reads, subresource }.into_value(eval));
        }
        ("Get", _) if subresource.is_empty() => return Some(get(eval, reads, site)),
        ("List", _) => {
            let call = Call::on_collection(eval, name, site);
            let taint = read(eval, "list", reads, &call);
            eval.decode_into(call.object, taint);
        }
        ("Watch" | "DeleteAllOf", _) => {
            let call = Call::on_collection(eval, name, site);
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
            let call = Call::on(eval, name, site.argument(1), site);
            send_object(eval, subresource, &call);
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
        .find(|handle| matches!(handle, Handle::Client { .. }))?;
    handle_method(eval, client, method.name, site)
}

/// Sees a call on a value that was not traced, and records it if it looks like a client's.
pub fn call_on_unknown_receiver<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) {
    let object = match method.name {
        "Get" => site.argument(2),
        "List" | "Create" | "Update" | "Patch" | "Delete" | "DeleteAllOf" | "Watch"
        | "UpdateStatus" => site.argument(1),
        _ => return,
    };
    let is_client_go = has_client_go_options(eval, site);
    let targets = targets_of(eval, object);
    let type_name = method.ty.map(|ty| ty.name);
    if !is_client_go && !targets.is_empty() && type_name.is_none_or(|name| name.contains("Client"))
    {
        let client = Handle::client(usual_reads(eval));
        let mut doubts = Doubts::from(Doubt::UnknownReceiver);
        if has_foreign_clients(eval) {
            doubts.insert(Doubt::ProbablyOtherCredentials);
        }
        eval.with_doubts(doubts, |eval| {
            handle_method(eval, client, method.name, site)
        });
        return;
    }
    let has_object = targets.into_iter().any(Target::has_known_group);
    if is_client_go || (has_object && type_name.is_none_or(|name| name.ends_with("Interface"))) {
        // The receiver of a typed client names the resource, so this call is reported as unchecked.
        Request::new(
            &[],
            None,
            Cause::Call {
                method: method.name.into(),
            },
            site,
        )
        .record(eval);
    }
}

/// Whether an argument is something like `metav1.GetOptions`, which only client-go's clients take.
fn has_client_go_options(eval: &mut Eval<'_>, site: &CallSite) -> bool {
    let mut objects = Vec::new();
    for &argument in &site.arguments {
        objects.extend(eval.objects(argument));
    }
    let mut types = objects
        .into_iter()
        .filter_map(|id| eval.symbols.name_of(eval.type_of_object(id)));
    types.any(|ty| ty.package.ends_with("/apis/meta/v1") && ty.name.ends_with("Options"))
}

fn get(eval: &mut Eval<'_>, reads: Reads, site: &CallSite) -> Value {
    let key = site.argument(1);
    let call = Call {
        method: "Get",
        object: site.argument(2),
        namespace: namespace_of(eval, key),
        site,
    };
    let taint = read(eval, "get", reads, &call);
    eval.decode_into(call.object, Taint::NONE);
    for id in eval.objects(call.object) {
        eval.initialize(Place::Field(id, "Namespace"), call.namespace);
    }
    Value::UNKNOWN.tainted(taint)
}

fn send_object<'a>(eval: &mut Eval<'a>, subresource: &'a str, call: &Call<'_>) {
    let verb = if call.method == "Apply" {
        "patch"
    } else {
        eval.values.keep(&call.method.to_lowercase())
    };
    send(eval, verb, subresource, call);
    let is_apply_patch =
        |atom| matches!(atom, Atom::External(constant) if constant.name == "Apply");
    let is_apply = call.method == "Apply" || eval.values.any(call.site.argument(2), is_apply_patch);
    if is_apply && subresource.is_empty() {
        // Applying a missing object creates it. Operators create workloads and their like, but
        // mostly apply to pods and custom objects that already exist.
        let is_usually_created = |target: Target<'_>| {
            target.is_built_in() && target.is_namespaced && target.resource != "pods"
        };
        let doubt = if targets_of(eval, call.object)
            .into_iter()
            .all(is_usually_created)
        {
            Doubt::ObjectMayExist
        } else {
            Doubt::ObjectProbablyExists
        };
        eval.with_doubts(doubt, |eval| send(eval, "create", "", call));
    }
    if call.method == "Create" {
        let kinds = kinds_of(eval, call.object);
        eval.decode_into(call.object, taint_of_answers(&kinds));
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
