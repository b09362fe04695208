//! What is assumed of a library that has no model.

use super::api_types::is_api_type;
use super::client_users::{self, note_client_user};
use super::kinds::is_known_resource;
use super::model::{Function, Method};
use super::packages::{is_modelled, starts_with_any};
use super::state::Eval;
use super::{callbacks, commands, events, informers, namespace_guess, on_behalf, unknown_clients};
use crate::checker::needs::go::eval::{Atom, CallSite, Flow, SiteId, Taint, Value};

/// The methods whose answer is which APIs the cluster has.
const DISCOVERY_METHODS: &[&str] = &[
    "ServerGroups",
    "ServerResources",
    "ServerResourcesForGroupVersion",
    "ServerGroupsAndResources",
    "ServerPreferredResources",
    "ServerPreferredNamespacedResources",
    "ServerVersion",
    "RESTMapping",
    "RESTMappings",
    "KindFor",
    "KindsFor",
    "ResourceFor",
    "ResourcesFor",
];
/// How the names of logging methods begin.
const LOGGING_METHODS: &[&str] = &[
    "Info",
    "Error",
    "Debug",
    "Warn",
    "Fatal",
    "Print",
    "Trace",
    "WithValues",
    "WithField",
    "WithError",
];
/// How the names of functions that fill in their arguments begin.
const DECODERS: &[&str] = &[
    "Unmarshal",
    "Decode",
    "Parse",
    "Process",
    "MustProcess",
    "Load",
    "Read",
    "Merge",
    "Convert",
    "Into",
    "FromUnstructured",
    "Bind",
    "ShouldBind",
];
/// The packages that fill a struct from flags, the environment or files.
const SETTINGS_PACKAGES: &[&str] = &[
    "viper",
    "envconfig",
    "go-envconfig",
    "env",
    "kong",
    "go-flags",
    "go-arg",
    "koanf",
    "cleanenv",
    "gcfg",
    "ff",
];

/// Which methods a library may call on the objects that it is given.
#[derive(Clone, Copy, PartialEq, Eq)]
enum CalledBack {
    /// Those of [`callbacks::well_known_methods`].
    WellKnown,
    AllExported,
}

pub fn call_function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Value {
    let Function {
        package,
        package_name,
        name,
    } = *function;
    let reads_settings = SETTINGS_PACKAGES.contains(&package_name);
    decode_arguments(
        eval,
        name,
        if reads_settings {
            Taint::FILE
        } else {
            Taint::NONE
        },
        site,
    );
    let called_back = if reads_settings || is_modelled(package) {
        CalledBack::WellKnown
    } else {
        CalledBack::AllExported
    };
    pass_arguments(eval, name, called_back, site);
    for &argument in &site.arguments {
        commands::run_all(eval, argument, site);
        note_client_user(eval, argument, package);
    }

    if !is_modelled(package) {
        unknown_clients::check_helper(eval, name, site);
    }
    let ty = eval.symbols.named_type(package, name);
    if reads_settings {
        return Value::UNKNOWN.tainted(Taint::FILE);
    }
    if package_name == "discovery" && !name.starts_with("New") {
        return Value::UNKNOWN.tainted(Taint::DISCOVERY);
    }
    let unknown = if is_modelled(package) {
        Value::UNKNOWN
    } else if name.starts_with("New") {
        client_users::constructed_by(eval, function)
    } else {
        namespace_guess::result_of(eval, function, site)
    };
    // Without the library's source, a conversion to one of its types looks like a call.
    let [argument] = site.arguments[..] else {
        return unknown;
    };
    if is_api_type(eval, ty)
        && is_known_resource(eval, ty)
        && eval.values.strings(argument).is_empty()
        && !starts_with_any(name, &["New", "Add", "Get", "Install"])
    {
        return eval.convert(argument, ty);
    }
    if matches!(name, "Feature" | "ObjectKey" | "NamespacedName") {
        return argument;
    }
    unknown
}

pub fn call_method<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) -> Value {
    let Method {
        name,
        package_name,
        mut taint,
        ..
    } = *method;
    if starts_with_any(name, LOGGING_METHODS) && !name.starts_with("Informer") {
        if name.starts_with("Fatal") {
            eval.exit(Flow::Failed);
        }
        return Value::UNKNOWN.tainted(taint.only(Taint::DISCOVERY));
    }
    unknown_clients::check_call(eval, method, site);
    client_users::note_method(eval, method, site);
    let reads_settings = SETTINGS_PACKAGES.contains(&package_name);
    decode_arguments(
        eval,
        name,
        if reads_settings {
            Taint::FILE
        } else {
            taint.only(Taint::FILE)
        },
        site,
    );
    let called_back = if name.starts_with("Register") {
        CalledBack::AllExported
    } else {
        CalledBack::WellKnown
    };
    pass_arguments(eval, name, called_back, site);
    if DISCOVERY_METHODS.contains(&name) {
        return Value::UNKNOWN.tainted(Taint::DISCOVERY);
    }

    let receiver = eval.values.one(method.receiver);
    // These load a manager's options from a file.
    if matches!(name, "AndFrom" | "AndFromOrDie") {
        eval.decode_into(receiver, Taint::CONFIG);
        return receiver;
    }
    if matches!(name, "Insert" | "Add" | "Store")
        && matches!(package_name, "sets" | "atomic" | "sync")
    {
        let added = eval.variadic_arguments(site, 0);
        eval.store_element(receiver, added, added);
    }
    if let Atom::Object(_) = method.receiver {
        taint |= eval.elements(receiver).taint;
    }
    if name.starts_with("Decode") {
        taint |= taint_of_arguments(eval, site);
    }
    Value::UNKNOWN.tainted(taint.only(Taint::FILE | Taint::DISCOVERY))
}

/// A library can use what the program stores in one of its structs.
pub fn write_field<'a>(eval: &mut Eval<'a>, owner: Atom<'a>, name: &'a str, value: Value) {
    let ty = eval.type_of(owner);
    if is_api_type(eval, ty) || commands::is_command(eval, ty) {
        return;
    }
    eval.escape(value, SiteId::of(name));
    if let Some(ty) = eval.symbols.library_name_of(ty) {
        note_client_user(eval, value, ty.package);
        let site = eval.latest_site();
        informers::pass_informer(eval, value, &site);
    }
}

/// What a pure function's result depends on. A flag that is mixed with other data does not count,
/// because the result then depends on that data.
pub fn taint_of_arguments(eval: &mut Eval<'_>, site: &CallSite) -> Taint {
    let mut taint = Taint::NONE;
    for &argument in &site.arguments {
        taint |= argument.taint;
        if !eval.objects(argument).is_empty() {
            taint |= eval.elements(argument).taint;
        }
    }
    taint.only(Taint::FILE | Taint::DISCOVERY)
}

/// Any function may write through a pointer, and one that is named like a decoder fills in structs too.
pub fn decode_arguments(eval: &mut Eval<'_>, name: &str, mut taint: Taint, site: &CallSite) {
    let is_decoder = starts_with_any(name, DECODERS);
    if is_decoder {
        taint |= taint_of_arguments(eval, site);
    }
    for &argument in &site.arguments {
        if is_decoder
            || eval
                .values
                .any(argument, |atom| matches!(atom, Atom::Pointer(_)))
        {
            eval.decode_into(argument, taint);
        }
    }
}

fn pass_arguments(eval: &mut Eval<'_>, name: &str, called_back: CalledBack, site: &CallSite) {
    // A gRPC server calls every method of a service that is registered with it.
    let registers_service =
        name.starts_with("Register") && (name.ends_with("Server") || name.ends_with("Service"));
    for &argument in &site.arguments {
        eval.escape(argument, site.id);
        events::pass_recorder(eval, argument, site);
        informers::pass_informer(eval, argument, site);
        on_behalf::pass_functions(eval, argument, site);
        if registers_service {
            callbacks::call_exported_methods(eval, argument, &CallSite::callback(site.id));
        } else if called_back == CalledBack::AllExported {
            callbacks::pass_to_unknown_library(eval, argument, site.id);
        }
    }
}
