//! Code that overwrites a struct's fields without naming them, as when it lays a file of settings
//! over the defaults. What the fields held before can then no longer be trusted.

use super::api_types::is_api_type;
use super::handle::Handle;
use super::model::{Function, Model};
use super::packages::starts_with_any;
use super::state::Eval;
use crate::checker::needs::go::eval::{CallSite, Taint, Value};

pub const MODEL: Model = Model {
    function: Some(function),
    handle_method: Some(method),
    ..Model::EMPTY
};

/// How the names of library functions that overwrite their first argument begin.
const OVERWRITERS: &[&str] = &[
    "Copy",
    "Fill",
    "Merge",
    "Overlay",
    "Override",
    "Overwrite",
    "Populate",
];

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    let first = site.argument(0);
    match (function.package, function.name) {
        ("reflect", "ValueOf") if is_own_struct(eval, first) => {
            let reflected = Handle::Reflected(first).into_value(eval);
            Some(reflected.tainted(first.taint))
        }
        ("reflect", "Indirect") if !Handle::all_in(eval, first).is_empty() => Some(first),
        // `io.Copy` only calls its first argument's `Write`.
        ("io", _) => None,
        (_, name) if starts_with_any(name, OVERWRITERS) && is_own_struct(eval, first) => {
            eval.decode_into(first, Taint::FILE);
            None
        }
        _ => None,
    }
}

/// A field of a reflected struct stands for the whole struct.
fn method<'a>(
    eval: &mut Eval<'a>,
    handle: Handle<'a>,
    name: &'a str,
    _: &CallSite,
) -> Option<Value> {
    let Handle::Reflected(object) = handle else {
        return None;
    };
    if name.starts_with("Set") {
        eval.decode_into(object, Taint::FILE);
        return Some(Value::UNKNOWN);
    }
    if name.starts_with("Field") || matches!(name, "Elem" | "Addr") {
        return Some(handle.into_value(eval));
    }
    None
}

/// Whether `value` can be a struct that the program declares, other than a Kubernetes object.
fn is_own_struct(eval: &mut Eval<'_>, value: Value) -> bool {
    for id in eval.objects(value) {
        let ty = eval.type_of_object(id);
        if eval.symbols.fields(ty).is_some() && !is_api_type(eval, ty) {
            return true;
        }
    }
    false
}
