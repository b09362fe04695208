//! Calls that look like requests but that no model knows: a known client's unknown method, an
//! unknown client's `Create`, or an unknown library's `DeleteObject`.

use super::credentials::has_foreign_clients;
use super::handle::Handle;
use super::kinds::targets_of;
use super::model::Method;
use super::objects::namespace_of;
use super::packages::is_well_known;
use super::request::Request;
use super::runtime_client;
use super::runtime_manager::usual_reads;
use super::state::Eval;
use super::target::Target;
use crate::checker::needs::go::eval::{CallSite, Value};
use crate::checker::needs::{Cause, Doubt, Doubts};

/// The methods of known clients, informers and caches that make no request, or whose request a
/// model has recorded already.
const HARMLESS_METHODS: &[&str] = &[
    "GetFieldSelector",
    "GetInformer",
    "GroupVersionKindFor",
    "IndexField",
    "InformerFor",
    "IsObjectNamespaced",
    "RESTMapper",
    "RemoveInformer",
    "Scheme",
    "Shutdown",
    "Start",
    "WaitForCacheSync",
];
/// A type with one of these words in its name keeps objects in memory.
const IN_MEMORY_WORDS: &[&str] = &["Cache", "Indexer", "Queue", "Handler", "Expectation"];

/// How the names of helpers begin that write the object which they are given, and their verbs.
/// The first row that matches counts.
const WRITING_HELPERS: &[(&str, &[&str])] = &[
    ("CreateOrUpdate", &["create", "update"]),
    ("CreateOrPatch", &["create", "patch"]),
    ("CreateIf", &["create"]),
    ("CreateObject", &["create"]),
    ("CreateResource", &["create"]),
    ("UpdateObject", &["update"]),
    ("UpdateResource", &["update"]),
    ("PatchObject", &["patch"]),
    ("DeleteIf", &["delete"]),
    ("DeleteObject", &["delete"]),
    ("DeleteResource", &["delete"]),
];

/// Records the write that a library's function is named after, if it is given a client and one object.
pub fn check_helper(eval: &mut Eval<'_>, name: &str, site: &CallSite) {
    let Some((_, verbs)) = WRITING_HELPERS
        .iter()
        .find(|(prefix, _)| name.starts_with(prefix))
    else {
        return;
    };
    if runtime_client::clients_passed_to(eval, site).is_empty() {
        return;
    }
    let mut objects = site.arguments.clone();
    objects.retain(|argument| is_api_object(eval, *argument));
    // A second object is often the owner, which is not written.
    let [object] = objects[..] else {
        return;
    };
    let namespace = namespace_of(eval, object);
    let doubts = doubts_about_client(eval);
    for target in targets_of(eval, object) {
        Request::new(verbs, Some(target), call_of(name), site)
            .doubt(doubts)
            .record_in(eval, namespace);
    }
}

/// Records what a call that no model knew may ask of the API server.
pub fn check_call<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) {
    if let Some(handle) = Handle::infer(eval, method.receiver) {
        report_unknown_method(eval, handle, method.name, site);
    } else if method.receiver.is_unknown() || method.ty.is_some_and(|ty| !is_well_known(ty.package))
    {
        call_on_unknown_client(eval, method, site);
    }
}

fn report_unknown_method(eval: &mut Eval<'_>, handle: Handle<'_>, name: &str, site: &CallSite) {
    let makes_requests = matches!(
        handle,
        Handle::GroupClient(_)
            | Handle::ResourceClient { .. }
            | Handle::InformerFactory { .. }
            | Handle::Informer { .. }
            | Handle::RestRequest(_)
            | Handle::Client(_)
    );
    let is_harmless = HARMLESS_METHODS.contains(&name.trim_end_matches("WithContext"));
    let is_exported = name.starts_with(char::is_uppercase);
    if makes_requests && is_exported && !is_harmless && !site.may_have_other_receiver {
        let mut request = Request::new(&[], None, call_of(name), site);
        request.is_method_unknown = true;
        request.record(eval);
    }
}

fn call_on_unknown_client<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) {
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
        // It has the signatures of controller-runtime's client.
        let client = Handle::client(usual_reads(eval));
        let doubts = doubts_about_client(eval);
        let result = eval.with_doubts(doubts, |eval| {
            runtime_client::handle_method(eval, client, method.name, site)
        });
        if result.is_some() {
            return;
        }
    }
    if record_write(eval, method, is_client_go, site) {
        return;
    }
    let has_object = targets.into_iter().any(Target::has_known_group);
    if is_client_go || (has_object && type_name.is_none_or(|name| name.ends_with("Interface"))) {
        // The receiver of a typed client names the resource, so this call is reported as unchecked.
        Request::new(&[], None, call_of(method.name), site).record(eval);
    }
}

/// Records a write whose resource shows in the object that is passed, and returns whether it is one.
fn record_write<'a>(
    eval: &mut Eval<'a>,
    method: &Method<'a>,
    is_client_go: bool,
    site: &CallSite,
) -> bool {
    // Stores in memory have `Update` and `Delete` too, so those need a sign that this is a client.
    let may_be_client = method.ty.is_some_and(|ty| {
        !is_well_known(ty.package) && !IN_MEMORY_WORDS.iter().any(|word| ty.name.contains(word))
    });
    let (verb, subresource) = match method.name {
        "Create" => ("create", ""),
        "UpdateStatus" => ("update", "status"),
        "Update" if may_be_client || is_client_go => ("update", ""),
        "Patch" if may_be_client => ("patch", ""),
        "Delete" if may_be_client => ("delete", ""),
        _ => return false,
    };
    let Some(object) = first_api_object(eval, site) else {
        return false;
    };
    let namespace = namespace_of(eval, object);
    let doubts = doubts_about_client(eval);
    for target in targets_of(eval, object) {
        Request::new(&[verb], Some(target), call_of(method.name), site)
            .subresource(subresource)
            .doubt(doubts)
            .record_in(eval, namespace);
    }
    true
}

/// The object comes first, or after a context or a namespace.
fn first_api_object(eval: &mut Eval<'_>, site: &CallSite) -> Option<Value> {
    let mut arguments = site.arguments.iter().take(3).copied();
    arguments.find(|argument| is_api_object(eval, *argument))
}

fn is_api_object(eval: &mut Eval<'_>, value: Value) -> bool {
    targets_of(eval, value)
        .into_iter()
        .any(Target::has_known_group)
}

fn doubts_about_client(eval: &mut Eval<'_>) -> Doubts {
    Doubts::when(has_foreign_clients(eval), Doubt::ProbablyOtherCredentials)
        | Doubt::UnknownReceiver.into()
}

fn call_of(method: &str) -> Cause {
    Cause::Call {
        method: method.into(),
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
