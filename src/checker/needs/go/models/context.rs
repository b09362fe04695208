//! The values that a program keeps in a `context.Context`, such as its settings or its clients.
//!
//! Contexts are not told apart, so a value is found under its key in any of them.

use super::model::{Function, Method, Model};
use super::state::Eval;
use crate::checker::needs::go::eval::{Atom, CallSite, Place, Value};

pub const MODEL: Model = Model {
    function: Some(function),
    method: Some(method),
    ..Model::EMPTY
};

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    if function.package != "context" || function.name != "WithValue" {
        return None;
    }
    let place = place_of(eval, site.argument(1))?;
    eval.initialize(place, site.argument(2));
    Some(Value::UNKNOWN)
}

fn method<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) -> Option<Value> {
    if method.name != "Value" || method.package_name != "context" {
        return None;
    }
    let place = place_of(eval, site.argument(0))?;
    let stored = eval.read(place);
    // A library may have put the value there. The context may also lack the key.
    Some(eval.values.join(stored.or(Value::UNKNOWN), Value::NIL))
}

/// A key is a constant, or an empty struct of a type of its own.
fn place_of<'a>(eval: &Eval<'a>, key: Value) -> Option<Place<'a>> {
    let key = match *eval.values.atoms(key) {
        [Atom::Str(text)] => text,
        [object @ Atom::Object(_)] => {
            let ty = eval.type_name_of(object)?;
            eval.values.keep(&format!("{}.{}", ty.package, ty.name))
        }
        _ => return None,
    };
    Some(Place::Fact {
        topic: "value in a context",
        key,
    })
}
