//! Which methods a library calls on the program's objects.

use super::api_types::{is_api_type, is_client_package, is_plain_data};
use super::packages::is_modelled;
use super::state::Eval;
use crate::checker::needs::go::eval::{CallSite, SiteId, Type, TypeId, Value};
use crate::checker::needs::{Doubt, Doubts};
use crate::checker::workload::CsiService;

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
    "ConvertTo",
    "ConvertFrom",
    "Map",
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

/// The methods of one of the program's types that libraries are known to call.
pub fn well_known_methods<'a>(eval: &mut Eval<'a>, ty: TypeId) -> Vec<&'a str> {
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

/// Calls each exported method of each object in `value` that is not plain data, and returns the results.
pub fn call_exported_methods(eval: &mut Eval<'_>, value: Value, site: &CallSite) -> Vec<Value> {
    let mut results = Vec::new();
    for id in eval.objects(value) {
        let ty = eval.type_of_object(id);
        if is_plain_data(eval, ty) {
            continue;
        }
        let object = eval.values.of_object(id);
        for method in eval.symbols.exported_methods(ty) {
            let doubts = Doubts::when(is_in_unused_service(eval, method), Doubt::CsiServiceUnused);
            results.extend(eval.with_doubts(doubts, |eval| eval.call_method(object, method, site)));
        }
    }
    results
}

fn is_in_unused_service(eval: &Eval<'_>, method: &str) -> bool {
    let unused = eval.invocation.unused_csi_service;
    unused.is_some() && CsiService::with_method(method) == unused
}

/// A library without a model may call any exported method of an object, or of the objects in a slice.
pub fn pass_to_unknown_library(eval: &mut Eval<'_>, value: Value, site: SiteId) {
    let mut objects = value;
    for id in eval.objects(value) {
        if matches!(eval.symbols.ty(eval.type_of_object(id)), Type::List(_)) {
            let list = eval.values.of_object(id);
            let elements = eval.elements(list);
            objects = eval.values.join(objects, elements);
        }
    }
    eval.with_doubts(Doubt::LibraryCallback, |eval| {
        call_exported_methods(eval, objects, &CallSite::callback(site))
    });
}

/// If a function returns an object as a library's interface, the library is assumed to call the
/// object's methods, even if we do not see the object reach the library.
pub fn return_as(eval: &mut Eval<'_>, value: Value, declared: TypeId, site: SiteId) {
    let Some(interface) = eval.symbols.library_name_of(declared) else {
        return;
    };
    // A dependency returns the same object as many interfaces, and a program uses few of them.
    if !is_modelled(interface.package)
        && !is_client_package(interface.package)
        && !eval.is_in_dependency()
    {
        pass_to_unknown_library(eval, value, site);
    }
}

/// Follows `Reconcile` of a controller that watches another cluster, since it may still write to the
/// pod's cluster. Its other callbacks are skipped: a manager passed to them would be mistaken for the pod's.
pub fn pass_to_foreign_manager(eval: &mut Eval<'_>, site: &CallSite) {
    for id in eval.objects(site.argument(0)) {
        if eval
            .symbols
            .has_method(eval.type_of_object(id), "Reconcile")
        {
            let reconciler = eval.values.of_object(id);
            eval.call_method(reconciler, "Reconcile", &CallSite::callback(site.id));
        }
    }
}
