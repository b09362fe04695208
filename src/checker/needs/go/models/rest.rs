//! REST requests that the program builds by hand, as it must for exec and port forwarding.

use super::groups::built_in_group;
use super::handle::{Handle, RestRequest};
use super::model::Model;
use super::request::{Request, UNKNOWN_TEXT};
use super::state::Eval;
use super::target::Target;
use crate::checker::needs::Cause;
use crate::checker::needs::go::eval::{CallSite, Value};

pub const MODEL: Model = Model {
    handle_method: Some(handle_method),
    ..Model::EMPTY
};

/// The methods of a REST client, and those of its requests that send nothing.
#[rustfmt::skip]
const BUILDER_METHODS: &[&str] = &[
    "AbsPath", "APIVersion", "BackOff", "BackOffWithContext", "Body", "Context", "Delete", "Error",
    "FieldsSelectorParam", "Get", "GetRateLimiter", "LabelsSelectorParam", "MaxRetries", "Name",
    "Namespace", "NamespaceIfScoped", "Param", "Patch", "Post", "Prefix", "Put", "RequestURI",
    "Resource", "SetHeader", "SpecificallyVersionedParams", "SubResource", "Suffix", "Throttle",
    "Timeout", "UseProtobufAsDefault", "UseProtobufAsDefaultIfPreferred", "Verb", "VersionedParams",
    "WarningHandler", "WarningHandlerWithContext",
];

fn handle_method<'a>(
    eval: &mut Eval<'a>,
    handle: Handle<'a>,
    name: &'a str,
    site: &CallSite,
) -> Option<Value> {
    let request = match (handle, name) {
        (Handle::Clientset, "RESTClient") => RestRequest::default(),
        (Handle::GroupClient(group), "RESTClient") => RestRequest {
            group: Some(group),
            ..RestRequest::default()
        },
        (Handle::Clientset, "Get" | "Post" | "Put" | "Patch" | "Delete" | "Verb") => {
            build(eval, RestRequest::default(), name, site)
        }
        (Handle::RestRequest(request), "Do" | "DoRaw" | "Stream") => {
            send(eval, request, verb_of(request), site);
            return Some(Value::UNKNOWN);
        }
        (Handle::RestRequest(request), "URL") => {
            send(eval, request, verb_of(request), site);
            return Some(Handle::Url(request).into_value(eval));
        }
        (Handle::RestRequest(request), "Watch") => {
            send(eval, request, Some("watch"), site);
            return Some(Value::UNKNOWN);
        }
        (Handle::RestRequest(request), _) if BUILDER_METHODS.contains(&name) => {
            build(eval, request, name, site)
        }
        _ => return None,
    };
    Some(Handle::RestRequest(request).into_value(eval))
}

fn build<'a>(
    eval: &mut Eval<'a>,
    mut request: RestRequest<'a>,
    method: &'a str,
    site: &CallSite,
) -> RestRequest<'a> {
    let first = site.argument(0);
    let text = eval.values.string(first);
    match method {
        "Get" | "Post" | "Put" | "Patch" | "Delete" => request.http_method = method,
        "Verb" => request.http_method = text.unwrap_or_default(),
        "Resource" => request.resource = first,
        "SubResource" => request.subresource = text.unwrap_or(UNKNOWN_TEXT),
        "Suffix" if request.subresource.is_empty() => {
            request.subresource = text.unwrap_or(UNKNOWN_TEXT)
        }
        "Namespace" | "NamespaceIfScoped" => request.namespace = first,
        "Name" => request.has_name = true,
        "AbsPath" | "RequestURI" => {
            let mut segments = Vec::new();
            for &argument in &site.arguments {
                let path = eval.values.string(argument).unwrap_or(UNKNOWN_TEXT);
                segments.extend(path.split('/').filter(|segment| !segment.is_empty()));
            }
            set_path(eval, &mut request, &segments);
        }
        _ => {}
    }
    request
}

/// Reads a path such as `/api/v1/nodes/NAME/proxy/stats`. Any other path leaves the resource unset.
fn set_path<'a>(eval: &mut Eval<'a>, request: &mut RestRequest<'a>, segments: &[&'a str]) {
    let (group, mut rest) = match segments {
        ["api", _version, rest @ ..] => ("core", rest),
        ["apis", group, _version, rest @ ..] => (group.split('.').next().unwrap_or(group), rest),
        _ => return,
    };
    if let ["namespaces", _namespace, in_namespace @ ..] = rest
        && !in_namespace.is_empty()
    {
        request.namespace = Value::UNKNOWN;
        rest = in_namespace;
    }
    request.group = Some(group);
    request.resource = match rest.first() {
        Some(resource) => eval.values.of_str(resource),
        None => Value::EMPTY,
    };
    request.has_name = rest.len() > 1;
    request.subresource = rest.get(2).copied().unwrap_or_default();
}

fn verb_of(request: RestRequest<'_>) -> Option<&'static str> {
    Some(match request.http_method.to_uppercase().as_str() {
        "GET" if request.has_name => "get",
        "GET" => "list",
        "POST" => "create",
        "PUT" => "update",
        "PATCH" => "patch",
        "DELETE" if request.has_name => "delete",
        "DELETE" => "deletecollection",
        _ => return None,
    })
}

fn send<'a>(eval: &mut Eval<'a>, request: RestRequest<'a>, verb: Option<&'a str>, site: &CallSite) {
    let is_understood = verb.is_some() && request.subresource != UNKNOWN_TEXT;
    for target in targets(eval, request.group, request.resource) {
        let target = if is_understood { target } else { None };
        Request::new(verb.as_slice(), target, Cause::RestRequest, site)
            .subresource(request.subresource)
            .record_in(eval, request.namespace);
    }
}

/// The label of the API group that a REST client is for.
pub fn group_of_client<'a>(eval: &Eval<'a>, client: Value) -> Option<&'a str> {
    Handle::all_in(eval, client)
        .into_iter()
        .find_map(|handle| match handle {
            Handle::RestRequest(request) => request.group,
            _ => None,
        })
}

/// The resources that `resource` names, for a REST client of the group with this label.
pub fn targets<'a>(
    eval: &Eval<'a>,
    label: Option<&str>,
    resource: Value,
) -> Vec<Option<Target<'a>>> {
    let catalog = eval.models.catalog;
    let group = label.and_then(built_in_group);
    let mut targets = Vec::new();
    for atom in eval.values.atoms(resource) {
        let plural = atom
            .as_str()
            .map(|name| eval.values.keep(&name.to_lowercase()));
        targets.push(match (plural, group) {
            (None, _) => None,
            // Programs use the core group's REST client for other groups too.
            (Some(plural), None | Some("")) => catalog.target_of_plural(plural),
            (Some(plural), Some(group)) => Some(catalog.target(group, plural)),
        });
    }
    targets
}
