//! viper, and the getters of a pflag `FlagSet`, which look the same.

use super::model::{Function, Method, Model};
use super::settings::{SettingType, default_of, look_up, unknown_of_type};
use super::state::Eval;
use crate::checker::needs::go::eval::{CallSite, Value};

pub const MODEL: Model = Model {
    function: Some(function),
    method: Some(method),
    ..Model::EMPTY
};

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    match (function.package_name, function.name) {
        ("viper", "New" | "GetViper") => Some(unknown_of_type(eval, function.package, "Viper")),
        ("viper", name) => get_or_set(eval, name, site),
        _ => None,
    }
}

fn method<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) -> Option<Value> {
    match method.package_name {
        "viper" | "flag" | "pflag" => get_or_set(eval, method.name, site),
        _ => None,
    }
}

fn get_or_set(eval: &mut Eval<'_>, name: &str, site: &CallSite) -> Option<Value> {
    if name == "SetDefault" {
        let key = eval.values.string(site.argument(0))?;
        eval.initialize(default_of(key), site.argument(1));
        return Some(Value::UNKNOWN);
    }
    let ty = SettingType::named(name.strip_prefix("Get")?)?;
    Some(look_up(eval, ty, site))
}
