//! kingpin, which describes a flag in a chain: `Flag("name", "usage").Default("x").String()`.

use super::handle::{Handle, KingpinFlag};
use super::model::{Function, Method, Model};
use super::settings::{Flag, SettingType, define_flag};
use super::state::Eval;
use crate::checker::needs::go::eval::{CallSite, Taint, Value};

pub const MODEL: Model = Model {
    function: Some(function),
    method: Some(method),
    handle_method: Some(flag_method),
    ..Model::EMPTY
};

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    if function.package_name == "kingpin" && function.name == "Flag" {
        return new_flag(eval, site);
    }
    None
}

fn method<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) -> Option<Value> {
    if method.handle.is_none() && method.name == "Flag" && site.arguments.len() == 2 {
        return new_flag(eval, site);
    }
    None
}

fn new_flag(eval: &mut Eval<'_>, site: &CallSite) -> Option<Value> {
    let name = eval.values.string(site.argument(0))?;
    let flag = KingpinFlag {
        name,
        default: Value::EMPTY,
        variable: None,
    };
    Some(Handle::KingpinFlag(flag).into_value(eval))
}

fn flag_method<'a>(
    eval: &mut Eval<'a>,
    handle: Handle<'a>,
    name: &'a str,
    site: &CallSite,
) -> Option<Value> {
    let Handle::KingpinFlag(mut flag) = handle else {
        return None;
    };
    let first = site.argument(0);
    if let Some(ty) = SettingType::named(name.trim_end_matches("Var")) {
        let default = if ty == SettingType::List {
            Value::EMPTY
        } else {
            flag.default
        };
        let value = define_flag(
            eval,
            &Flag {
                name: flag.name,
                ty,
                default,
                variable: flag.variable,
            },
            site.id,
        );
        eval.store_through(first, value);
        return Some(value);
    }
    match name {
        "Default" => flag.default = first,
        "Envar" => flag.variable = eval.values.string(first),
        _ if name.ends_with("Var") || name == "SetValue" => eval.decode_into(first, Taint::CONFIG),
        _ => {}
    }
    Some(Handle::KingpinFlag(flag).into_value(eval))
}
