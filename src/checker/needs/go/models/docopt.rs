//! docopt, which returns a map from each option and subcommand in a usage text to its value.

use super::model::{Function, Method, Model};
use super::settings::{SettingType, look_up};
use super::state::Eval;
use crate::checker::needs::go::eval::{CallSite, Place, Taint, Value};

pub const MODEL: Model = Model {
    function: Some(function),
    method: Some(method),
    ..Model::EMPTY
};

fn is_docopt(package_name: &str) -> bool {
    matches!(package_name, "docopt" | "docopt-go")
}

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    if !is_docopt(function.package_name) || !function.name.starts_with("Parse") {
        return None;
    }
    let invocation = eval.invocation;
    if invocation.is_assumed {
        return Some(Value::UNKNOWN_SETTING);
    }
    let ty = eval.symbols.named_type(function.package, "Opts");
    let options = eval.allocate(site.id, ty);
    eval.initialize(Place::Elements(options), Value::UNKNOWN_SETTING);
    // This is the value of whatever the container does not pass.
    eval.initialize(
        Place::Entry(options, None),
        Value::NIL.tainted(Taint::CONFIG),
    );
    for word in &invocation.words {
        eval.initialize(
            Place::Entry(options, word.split('=').next()),
            Value::UNKNOWN_SETTING,
        );
    }
    Some(eval.values.of_object(options))
}

/// Evaluates a call such as `options.Bool("--name")`.
fn method<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) -> Option<Value> {
    if !is_docopt(method.package_name) || method.name != "Bool" {
        return None;
    }
    let name = eval.values.string(site.argument(0))?.strip_prefix("--")?;
    let mut site = site.clone();
    site.arguments = vec![eval.values.of_str(name)];
    Some(look_up(eval, SettingType::Bool, &site))
}
