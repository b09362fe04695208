//! The generic API server, whose recommended options start informers that depend on its version.

use super::callbacks;
use super::model::{Function, Method, Model};
use super::request::{LIST_AND_WATCH, Namespace, Request};
use super::state::Eval;
use crate::checker::needs::go::eval::{Atom, CallSite, ObjectId, Value};
use crate::checker::needs::{Cause, Doubt};

pub const MODEL: Model = Model {
    function: Some(function),
    method: Some(method),
    ..Model::EMPTY
};

/// What one feature of the server watches.
struct Informers {
    /// The minor version of `k8s.io/apiserver` from which the feature is on by default.
    since: u32,
    group: &'static str,
    resources: &'static [&'static str],
}

struct AdmissionPlugin {
    name: &'static str,
    /// The end of its import path.
    package: &'static str,
    informers: Informers,
}

const FLOW_CONTROL: Informers = Informers {
    since: 20,
    group: "flowcontrol.apiserver.k8s.io",
    resources: &["flowschemas", "prioritylevelconfigurations"],
};
const ADMISSION_GROUP: &str = "admissionregistration.k8s.io";
const ADMISSION_PLUGINS: &[AdmissionPlugin] = &[
    AdmissionPlugin {
        name: "NamespaceLifecycle",
        package: "namespace/lifecycle",
        informers: Informers {
            since: 0,
            group: "",
            resources: &["namespaces"],
        },
    },
    AdmissionPlugin {
        name: "MutatingAdmissionWebhook",
        package: "webhook/mutating",
        informers: Informers {
            since: 0,
            group: ADMISSION_GROUP,
            resources: &["mutatingwebhookconfigurations"],
        },
    },
    AdmissionPlugin {
        name: "ValidatingAdmissionWebhook",
        package: "webhook/validating",
        informers: Informers {
            since: 0,
            group: ADMISSION_GROUP,
            resources: &["validatingwebhookconfigurations"],
        },
    },
    AdmissionPlugin {
        name: "MutatingAdmissionPolicy",
        package: "policy/mutating",
        informers: Informers {
            since: 36,
            group: ADMISSION_GROUP,
            resources: &[
                "mutatingadmissionpolicies",
                "mutatingadmissionpolicybindings",
            ],
        },
    },
    AdmissionPlugin {
        name: "ValidatingAdmissionPolicy",
        package: "policy/validating",
        informers: Informers {
            since: 30,
            group: ADMISSION_GROUP,
            resources: &[
                "validatingadmissionpolicies",
                "validatingadmissionpolicybindings",
            ],
        },
    },
];

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    if function.name != "NewRecommendedOptions" || !function.package.contains("k8s.io/") {
        return None;
    }
    let ty = eval
        .symbols
        .named_type(function.package, "RecommendedOptions");
    Some(eval.new_object(site.id, ty))
}

fn method<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) -> Option<Value> {
    if method.name != "ApplyTo" || method.ty?.name != "RecommendedOptions" {
        return None;
    }
    let options = eval.values.one(method.receiver);
    if is_off(eval, options, &["CoreAPI"]) {
        return Some(Value::UNKNOWN);
    }
    if !is_off(eval, options, &["Features"])
        && !is_off(eval, options, &["Features", "EnablePriorityAndFairness"])
    {
        start(eval, &FLOW_CONTROL, site);
    }
    if !is_off(eval, options, &["Admission"]) {
        let disabled = eval.assigned(options, &["Admission", "DisablePlugins"]);
        let disabled = eval.elements(disabled);
        for plugin in ADMISSION_PLUGINS {
            if !eval.values.any(disabled, |atom| may_name(atom, plugin)) {
                start(eval, &plugin.informers, site);
            }
        }
    }
    Some(Value::UNKNOWN)
}

/// If `id` is a resource's REST storage, the server calls its methods. They are followed here,
/// because the storage reaches the server through a library's maps, which are not traced.
pub fn serve_storage(eval: &mut Eval<'_>, id: ObjectId, site: &CallSite) {
    let ty = eval.type_of_object(id);
    let mut has = |method| eval.symbols.has_method(ty, method);
    if !has("New") || !(has("NamespaceScoped") || has("NewList")) {
        return;
    }
    let storage = eval.values.of_object(id);
    callbacks::pass_to_unknown_library(eval, storage, site.id);
}

fn is_off<'a>(eval: &mut Eval<'a>, options: Value, path: &[&'a str]) -> bool {
    let value = eval.assigned(options, path);
    eval.values.any(value, |atom| {
        matches!(atom, Atom::Nil(_) | Atom::Bool(false))
    })
}

fn may_name(atom: Atom<'_>, plugin: &AdmissionPlugin) -> bool {
    match atom {
        Atom::Str(name) => name == plugin.name,
        Atom::External(constant) => constant.package.ends_with(plugin.package),
        _ => true,
    }
}

fn start(eval: &mut Eval<'_>, informers: &Informers, site: &CallSite) {
    if eval
        .models
        .is_older_than("k8s.io/apiserver", informers.since)
    {
        return;
    }
    for resource in informers.resources {
        let target = Some(eval.models.catalog.target(informers.group, resource));
        let cause = Cause::Library {
            function: "ApplyTo".into(),
            action: "starts the informers of the generic API server",
        };
        Request::new(LIST_AND_WATCH, target, cause, site)
            .namespace(Namespace::All)
            .doubt(Doubt::LibraryRequest)
            .record(eval);
    }
}
