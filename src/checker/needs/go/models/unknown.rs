//! What is assumed of a library that has no model.

use super::api_types::{is_api_type, is_plain_data};
use super::client_users::{self, note_client_user};
use super::kinds::is_known_resource;
use super::model::{Function, Method};
use super::packages::{is_modelled, is_well_known, starts_with_any};
use super::state::Eval;
use super::{commands, events, informers, namespace_guess, unknown_clients};
use crate::checker::needs::go::eval::{Atom, CallSite, Flow, SiteId, Taint, Type, TypeId, Value};
use crate::checker::needs::{Doubt, Doubts};

/// The methods that libraries call on what they are given.
const CALLBACKS: &[&str] = &[
    "Reconcile",
    "Start",
    "Run",
    "ServeHTTP",
    "Handle",
    "Default",
    "ValidateCreate",
    "ValidateUpdate",
    "ValidateDelete",
    "OnAdd",
    "OnUpdate",
    "OnDelete",
    "Collect",
    "InjectClient",
    "InjectAPIReader",
    "Finalize",
];
/// The same, for event handlers and predicates only.
const HANDLER_CALLBACKS: &[&str] = &["Create", "Update", "Delete", "Generic"];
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
enum Callbacks {
    /// Those of [`callback_methods`].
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
    let callbacks = if reads_settings || is_well_known(package) {
        Callbacks::WellKnown
    } else {
        Callbacks::AllExported
    };
    pass_arguments(eval, name, callbacks, site);
    for &argument in &site.arguments {
        commands::run_all(eval, argument, site);
        note_client_user(eval, argument, package);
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
    if starts_with_any(name, LOGGING_METHODS) {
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
    let callbacks = if name.starts_with("Register") {
        Callbacks::AllExported
    } else {
        Callbacks::WellKnown
    };
    pass_arguments(eval, name, callbacks, site);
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

fn pass_arguments(eval: &mut Eval<'_>, name: &str, callbacks: Callbacks, site: &CallSite) {
    // A gRPC server calls every method of a service that is registered with it.
    let registers_service =
        name.starts_with("Register") && (name.ends_with("Server") || name.ends_with("Service"));
    for &argument in &site.arguments {
        eval.escape(argument, site.id);
        events::pass_recorder(eval, argument, site);
        informers::pass_informer(eval, argument, site);
        let objects = eval.objects(argument);
        if callbacks == Callbacks::WellKnown && !registers_service {
            continue;
        }
        for id in objects {
            let object = eval.values.of_object(id);
            let ty = eval.type_of_object(id);
            if is_plain_data(eval, ty) {
                continue;
            }
            eval.with_doubts(
                Doubts::when(!registers_service, Doubt::LibraryCallback),
                |eval| {
                    for method in eval.symbols.exported_methods(ty) {
                        eval.call_method(object, method, &CallSite::callback(site.id));
                    }
                },
            );
        }
    }
}

/// The methods of one of the program's types that libraries are known to call.
pub fn callback_methods<'a>(eval: &mut Eval<'a>, ty: TypeId) -> Vec<&'a str> {
    if let Some(known) = eval.models.cache.callback_methods.get(&ty) {
        return known.clone();
    }
    let mut methods: Vec<&'a str> = CALLBACKS.to_vec();
    if eval.symbols.has_method(ty, "Generic") {
        methods.extend(HANDLER_CALLBACKS);
    }
    methods.retain(|name| eval.symbols.has_method(ty, name));
    if !is_api_type(eval, ty) {
        for name in eval.symbols.exported_methods(ty) {
            if takes_manager(eval, ty, name) {
                methods.push(name);
            }
        }
    }
    eval.models
        .cache
        .callback_methods
        .insert(ty, methods.clone());
    methods
}

/// Whether a method takes a controller-runtime manager, as those that set up controllers do. One that
/// also takes a setting, such as a namespace, is for the program itself to call.
fn takes_manager<'a>(eval: &mut Eval<'a>, ty: TypeId, method: &'a str) -> bool {
    let parameters = eval.symbols.parameter_types(ty, method);
    let is_setting = |&ty: &TypeId| matches!(eval.symbols.ty(ty), Type::Str | Type::Bool);
    if parameters.iter().any(is_setting) {
        return false;
    }
    let mut names = parameters
        .into_iter()
        .filter_map(|parameter| eval.symbols.name_of(parameter));
    names.any(|ty| ty.name == "Manager" && ty.package.contains("-runtime"))
}
