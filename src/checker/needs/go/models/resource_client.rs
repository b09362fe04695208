//! The requests of a typed or dynamic client of one resource, such as `Pods(namespace)`.

use super::admission::{self, Write};
use super::kinds::taint_of_answer;
use super::request::Request;
use super::state::Eval;
use super::target::Resource;
use super::{apply, claims, owners};
use crate::checker::needs::Cause;
use crate::checker::needs::go::eval::{CallSite, Taint, TypeId, Value};

/// The methods of typed clients whose names do not spell out their request: name, verb and subresource.
const SPECIAL_METHODS: &[(&str, &str, &str)] = &[
    ("DeleteCollection", "deletecollection", ""),
    ("GetLogs", "get", "log"),
    ("ProxyGet", "get", "proxy"),
    ("Bind", "create", "binding"),
    ("Evict", "create", "eviction"),
    ("EvictV1", "create", "eviction"),
    ("EvictV1beta1", "create", "eviction"),
    ("Finalize", "update", "finalize"),
    ("Search", "list", ""),
    ("Rollback", "create", "rollback"),
    ("CreateWithEventNamespace", "create", ""),
    ("UpdateWithEventNamespace", "update", ""),
    ("PatchWithEventNamespace", "patch", ""),
];
/// How the names of the other methods begin, and their verbs. The rest of a name is the subresource.
const VERB_PREFIXES: &[(&str, &str)] = &[
    ("Get", "get"),
    ("List", "list"),
    ("Watch", "watch"),
    ("Create", "create"),
    ("Update", "update"),
    ("Patch", "patch"),
    ("Apply", "patch"),
    ("Delete", "delete"),
];

/// What can follow such a prefix. Any other method is unknown.
const SUBRESOURCE_SUFFIXES: &[&str] = &[
    "",
    "Approval",
    "EphemeralContainers",
    "Resize",
    "Scale",
    "Status",
    "Token",
];

/// What a method of a typed client asks for.
pub struct Action {
    pub verb: &'static str,
    subresource: String,
}

impl Action {
    pub fn of_method(method: &str) -> Option<Self> {
        let method = method.strip_suffix("WithContext").unwrap_or(method);
        for &(name, verb, subresource) in SPECIAL_METHODS {
            if name == method {
                return Some(Self {
                    verb,
                    subresource: subresource.into(),
                });
            }
        }
        for &(prefix, verb) in VERB_PREFIXES {
            if let Some(rest) = method.strip_prefix(prefix)
                && SUBRESOURCE_SUFFIXES.contains(&rest)
            {
                return Some(Self {
                    verb,
                    subresource: rest.to_lowercase(),
                });
            }
        }
        None
    }
}

pub fn call_resource_client<'a>(
    eval: &mut Eval<'a>,
    resource: Resource<'a>,
    namespace: Value,
    method: &'a str,
    site: &CallSite,
) -> Option<Value> {
    let Action { verb, subresource } = Action::of_method(method)?;
    let subresource = if subresource.is_empty() {
        subresource_argument(eval, site)
    } else {
        eval.values.keep(&subresource)
    };
    let mut request = Request::new(
        &[verb],
        resource.target,
        Cause::Call {
            method: method.into(),
        },
        site,
    );
    if matches!(verb, "get" | "delete") || method == "Patch" {
        // The name comes first, or after a context.
        let name = site
            .arguments
            .iter()
            .take(2)
            .find_map(|argument| eval.values.string(*argument));
        request.name = name.filter(|name| !name.is_empty());
    }
    request.subresource(subresource).record_in(eval, namespace);

    let mut taint = Taint::NONE;
    if let Some(target) = resource.target {
        let write = Write {
            verb,
            target,
            object: object_argument(eval, site),
            namespace,
        };
        check_write(eval, &write, method, subresource, site);
        taint = taint_of_answer(target);
    }
    let result_type = match (verb, eval.symbols.name_of(resource.object_type)) {
        ("list", Some(item)) => {
            let list_name = eval.values.keep(&format!("{}List", item.name));
            eval.symbols.named_type(item.package, list_name)
        }
        _ if verb != "watch" && matches!(subresource, "" | "status") => resource.object_type,
        _ => TypeId::UNKNOWN,
    };
    Some(eval.unknown(result_type).tainted(taint))
}

/// The object that a method sends. Old clients take no context, and a dynamic client's `Apply`
/// takes a name first.
fn object_argument(eval: &mut Eval<'_>, site: &CallSite) -> Value {
    match site.arguments[..] {
        [object] => object,
        [_, name, object, _, ..] if eval.objects(name).is_empty() => object,
        _ => site.argument(1),
    }
}

/// Records what the API server asks for besides the request's own verb.
fn check_write<'a>(
    eval: &mut Eval<'a>,
    write: &Write<'a>,
    method: &str,
    subresource: &str,
    site: &CallSite,
) {
    admission::check(eval, write, site);
    claims::check_write(eval, write, subresource, site);
    let is_apply = method == "Apply" || apply::is_apply_patch(eval, site.argument(2));
    if is_apply && subresource.is_empty() {
        let creation = Write {
            verb: "create",
            ..*write
        };
        let request = apply::creation(eval, &creation, site);
        apply::record(eval, request, &creation, site);
    } else if write.verb == "create" {
        owners::note_created(eval, write.object);
    } else {
        owners::check_write(eval, write, subresource, site);
    }
}

/// The subresource that is passed after a method's options, or else an empty string.
fn subresource_argument<'a>(eval: &mut Eval<'a>, site: &CallSite) -> &'a str {
    if site.arguments.len() > 3
        && let Some(subresource) = eval.values.string(site.last_argument())
    {
        return subresource;
    }
    if !site.is_spread {
        return "";
    }
    let subresources = eval.elements(site.last_argument());
    eval.values
        .strings(subresources)
        .first()
        .copied()
        .unwrap_or_default()
}
