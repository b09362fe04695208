//! Feature gates, whether a library or the program itself implements them.

use super::model::{Method, Model};
use super::settings::setting_taint;
use super::state::Eval;
use crate::checker::needs::go::eval::{Atom, CallSite, LiteralEntry, Place, Type, TypeId, Value};

/// OpenTelemetry's registry, whose gates are objects. The gate's name stands for the object.
pub const MODEL: Model = Model {
    method: Some(method),
    ..Model::EMPTY
};

fn method<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) -> Option<Value> {
    match (method.name, method.receiver) {
        ("MustRegister", _) => register(eval, site),
        ("IsEnabled", Atom::Str(gate)) if !eval.read(default_of(gate)).is_empty() => {
            Some(value_of(eval, gate))
        }
        _ => None,
    }
}

fn register(eval: &mut Eval<'_>, site: &CallSite) -> Option<Value> {
    let gate = eval.values.string(site.argument(0))?;
    let [Atom::External(stage)] = *eval.values.atoms(site.argument(1)) else {
        return None;
    };
    if !stage.package.ends_with("/featuregate") {
        return None;
    }
    let is_on = matches!(stage.name, "StageBeta" | "StageStable");
    eval.initialize(default_of(gate), Value::of_bool(is_on));
    Some(eval.values.of_str(gate))
}

fn default_of(gate: &str) -> Place<'_> {
    Place::Fact {
        topic: "default of feature gate",
        key: gate,
    }
}

/// If the call asks whether a feature gate is on, its answer.
pub fn is_enabled(
    eval: &mut Eval<'_>,
    package: &str,
    function: &str,
    site: &CallSite,
) -> Option<Value> {
    if !function.ends_with("Enabled") {
        return None;
    }
    if function != "Enabled" && !function.contains("Feature") && !package.contains("feature") {
        return None;
    }
    let gate = match *eval.values.atoms(site.last_argument()) {
        [Atom::Str(name)] => name,
        [Atom::External(symbol)] if symbol.package.contains("feature") => symbol.name,
        _ => return None,
    };
    Some(value_of(eval, gate))
}

fn value_of<'a>(eval: &mut Eval<'a>, gate: &'a str) -> Value {
    let value = match eval.invocation.feature_gate(gate) {
        Some(is_on) => Value::of_bool(is_on),
        None if eval.invocation.has_unknown_feature_gates() => Value::UNKNOWN,
        None => eval.read(default_of(gate)).or(Value::UNKNOWN),
    };
    value.tainted(setting_taint(eval))
}

/// If a literal of type `ty` is a map of feature gates, remembers their defaults.
pub fn read_defaults(eval: &mut Eval<'_>, ty: TypeId, entries: &[LiteralEntry]) {
    let Type::Map(key_type, element_type) = eval.symbols.ty(ty) else {
        return;
    };
    let is_about_features = |ty| {
        eval.symbols
            .name_of(ty)
            .is_some_and(|ty| ty.name.contains("Feature"))
    };
    if !is_about_features(key_type) && !is_about_features(element_type) {
        return;
    }
    for entry in entries {
        if let Some(gate) = entry.key.and_then(|key| eval.values.string(key)) {
            let default = default_in_spec(eval, entry.value);
            eval.initialize(default_of(gate), default);
        }
    }
}

/// A gate's entry is a boolean, a `FeatureSpec`, or a list of specs whose last is the newest.
fn default_in_spec(eval: &mut Eval<'_>, spec: Value) -> Value {
    let versions = eval.elements(spec);
    if eval.values.boolean(spec).is_some() {
        return spec;
    }
    let newest = match eval.objects(versions).last() {
        Some(&id) => eval.values.of_object(id),
        None => spec,
    };
    eval.assigned(newest, &["Default"]).or(Value::UNKNOWN)
}
