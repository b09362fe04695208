//! Whose credentials a client has. The requests of a foreign client, which has other credentials
//! than the pod's or is a fake, are not the account's.

use super::client_users::note_client_user;
use super::impersonation;
use super::model::{Function, Literal, Method, Model};
use super::packages::is_modelled;
use super::settings::unknown_of_type;
use super::state::Eval;
use crate::checker::needs::go::eval::{Atom, CallSite, Place, Setting, Taint, Value};

pub const MODEL: Model = Model {
    function: Some(function),
    function_with_two_results: Some(function_with_two_results),
    method: Some(method),
    literal: Some(literal),
    ..Model::EMPTY
};

const HAS_FOREIGN_CLIENTS: Place<'static> = Place::Fact {
    topic: "has foreign clients",
    key: "",
};
const READS_OWN_TOKEN: Place<'static> = Place::Fact {
    topic: "reads the pod's token",
    key: "",
};

/// How the path of the pod's own token ends.
const TOKEN_FILE: &str = "/kubernetes.io/serviceaccount/token";

const REST_PACKAGE: &str = "k8s.io/client-go/rest";

/// The functions that make a client's configuration from credentials other than the pod's.
const FOREIGN_CONFIGS: &[&str] = &[
    "RESTConfigFromKubeConfig",
    "NewClientConfigFromBytes",
    "NewDefaultClientConfig",
    "NewNonInteractiveClientConfig",
    "BuildConfigFromKubeconfigGetter",
    "AnonymousClientConfig",
];
/// The functions that return the pod's own configuration, when they run in one.
const OWN_CONFIGS: &[&str] = &[
    "BuildConfigFromFlags",
    "CopyConfig",
    "GetConfig",
    "GetConfigOrDie",
    "GetConfigWithContext",
];
/// A library's function that makes a client or its configuration, and has one of these in its name,
/// connects to another cluster.
const OTHER_CLUSTER_WORDS: &[&str] = &[
    "ForShoot",
    "Garden",
    "FromKubeconfig",
    "FromKubeConfig",
    "FromSecret",
    "Remote",
];

/// The fields of a configuration that say who the client is.
const CREDENTIALS: &[&str] = &[
    "BearerToken",
    "Impersonate",
    IMPERSONATED_USER,
    "CertData",
    "CertFile",
];
const IMPERSONATED_USER: &str = "Impersonate.UserName";

pub fn has_foreign_clients(eval: &mut Eval<'_>) -> bool {
    eval.is_set(HAS_FOREIGN_CLIENTS)
}

/// Notes that the program has a client with other credentials, and returns that client.
pub fn foreign_client(eval: &mut Eval<'_>) -> Value {
    eval.initialize(HAS_FOREIGN_CLIENTS, Value::TRUE);
    Value::FOREIGN
}

/// Whether `atom` is a client's configuration with the pod's own credentials.
pub fn is_config<'a>(eval: &Eval<'a>, atom: Atom<'a>) -> bool {
    eval.type_name_of(atom)
        .is_some_and(|ty| ty.package == REST_PACKAGE && ty.name == "Config")
}

pub fn own_config(eval: &mut Eval<'_>) -> Value {
    unknown_of_type(eval, REST_PACKAGE, "Config")
}

/// Whether `value` can only be a foreign client, or something that comes from one.
pub fn is_foreign(eval: &Eval<'_>, value: Value) -> bool {
    eval.values.can_be(value, Atom::Foreign)
        && eval
            .values
            .all(value, |atom| matches!(atom, Atom::Foreign | Atom::Nil(_)))
}

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    let is_fake = function.package.ends_with("/fake") && function.name.starts_with("New");
    let makes_config = function.package.starts_with("k8s.io/")
        && (FOREIGN_CONFIGS.contains(&function.name)
            || loads_named_kubeconfig(eval, function.name, site));
    if makes_config {
        eval.initialize(HAS_FOREIGN_CLIENTS, Value::TRUE);
    }
    let is_derived = site
        .arguments
        .iter()
        .any(|argument| is_foreign(eval, *argument));
    if is_derived {
        eval.escape_arguments(site);
    }
    if is_fake || makes_config || is_derived {
        return Some(Value::FOREIGN);
    }
    if function.package.contains("k8s.io/") && OWN_CONFIGS.contains(&function.name) {
        if function.name.starts_with("GetConfig") && is_given_kubeconfig(eval) {
            return Some(foreign_client(eval));
        }
        return Some(own_config(eval));
    }
    None
}

/// Whether the container names a kubeconfig file. controller-runtime then uses that file, and not
/// the pod's own configuration.
fn is_given_kubeconfig(eval: &Eval<'_>) -> bool {
    let invocation = eval.invocation;
    let path = invocation
        .flag("kubeconfig")
        .or_else(|| invocation.variable("KUBECONFIG"));
    matches!(path, Setting::Text(path) if path.starts_with('/'))
}

fn connects_to_other_cluster(function: &Function<'_>) -> bool {
    let makes_client = function.name.contains("Client") || function.name.contains("RESTConfig");
    makes_client
        && !is_modelled(function.package)
        && OTHER_CLUSTER_WORDS
            .iter()
            .any(|word| function.name.contains(word))
}

/// Whether the call loads a kubeconfig file whose path is known. The default path is for developers.
fn loads_named_kubeconfig(eval: &mut Eval<'_>, function: &str, site: &CallSite) -> bool {
    let path = match function {
        "BuildConfigFromFlags" => site.argument(1),
        "NewNonInteractiveDeferredLoadingClientConfig" => {
            eval.assigned(site.argument(0), &["ExplicitPath"])
        }
        _ => return false,
    };
    let Some(text) = eval.values.string(path) else {
        return false;
    };
    text.contains('/') && !text.ends_with(".kube/config") && !path.taint.has(Taint::UNSET)
}

/// Remembers that the program reads the pod's token, if `path` is that file.
pub fn note_opened_file(eval: &mut Eval<'_>, path: Value) {
    let path = eval.values.string(path);
    if path.is_some_and(|path| path.ends_with(TOKEN_FILE)) {
        eval.initialize(READS_OWN_TOKEN, Value::TRUE);
    }
}

/// Whether a `rest.Config` may have the pod's token, as a file or as text that was read from one.
fn may_have_own_token(eval: &mut Eval<'_>, config: Value) -> bool {
    let file = eval.assigned(config, &["BearerTokenFile"]);
    if let Some(path) = eval.values.string(file) {
        return path.ends_with(TOKEN_FILE);
    }
    let token = eval.assigned(config, &["BearerToken"]);
    !file.is_empty() || (token.taint.has(Taint::FILE) && eval.is_set(READS_OWN_TOKEN))
}

/// Sees the methods with which a loader of kubeconfig files falls back to the pod's own configuration.
fn method<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) -> Option<Value> {
    if matches!(method.name, "ClientConfig" | "ToRESTConfig") && site.arguments.is_empty() {
        return Some(own_config(eval));
    }
    None
}

fn function_with_two_results<'a>(
    eval: &mut Eval<'a>,
    function: &Function<'a>,
    site: &CallSite,
) -> Option<[Value; 2]> {
    if function.name == "InClusterConfig" {
        // A workload runs in a cluster, so the fallback to a kubeconfig file is not taken.
        return Some([own_config(eval), Value::NO_ERROR]);
    }
    if !connects_to_other_cluster(function) {
        return None;
    }
    // It may read that cluster's credentials with the account's own client.
    for &argument in &site.arguments {
        note_client_user(eval, argument, function.package);
    }
    // Some return both a configuration and a client.
    Some([foreign_client(eval), Value::FOREIGN])
}

/// A `rest.Config` with a host of its own is foreign, unless it has the pod's token.
fn literal<'a>(eval: &mut Eval<'a>, literal: &Literal<'a, '_>, _site: &CallSite) -> Option<Value> {
    if literal.ty.name != "Config" || literal.ty.package != REST_PACKAGE {
        return None;
    }
    if eval.assigned(literal.object, &["Host"]).is_empty()
        || may_have_own_token(eval, literal.object)
    {
        return None;
    }
    Some(foreign_client(eval))
}

/// Whether `config.field = value` gives a client's configuration other credentials.
pub fn are_replaced(eval: &mut Eval<'_>, config: Value, field: &str, mut value: Value) -> bool {
    if !CREDENTIALS.contains(&field) {
        return false;
    }
    if field == IMPERSONATED_USER {
        let site = eval.latest_site();
        impersonation::record(eval, value, &site);
    }
    let is_impersonation_config = !eval.objects(value).is_empty();
    if is_impersonation_config {
        value = eval.assigned(value, &["UserName"]);
    }
    // Credentials that come from a setting are optional, and a chart with roles rarely sets them.
    if value.taint.any()
        || eval
            .values
            .all(value, |atom| matches!(atom, Atom::Str("") | Atom::Nil(_)))
    {
        return false;
    }
    let may_be_config = |atom| {
        eval.type_name_of(atom)
            .is_none_or(|ty| ty.package == REST_PACKAGE)
    };
    if !eval.values.all(config, may_be_config) {
        return false;
    }
    eval.initialize(HAS_FOREIGN_CLIENTS, Value::TRUE);
    true
}
