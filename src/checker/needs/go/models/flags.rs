//! `flag` and `pflag`, and Kubernetes's own leader-election flags.

use super::model::{Function, Method, Model};
use super::packages::package_name;
use super::settings::{Flag, SettingType, define_flag, on_command_line, unknown_of_type};
use super::state::Eval;
use crate::checker::needs::go::eval::{CallSite, Place, Setting, Symbol, Taint, TypeId, Value};

pub const MODEL: Model = Model {
    function: Some(function),
    method: Some(method),
    constant: Some(constant),
    ..Model::EMPTY
};

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    match (function.package_name, function.name) {
        ("flag" | "pflag", "NewFlagSet") => {
            Some(unknown_of_type(eval, function.package, "FlagSet"))
        }
        ("flag" | "pflag", name) => {
            Some(define(eval, name, site).unwrap_or(Value::UNKNOWN_SETTING))
        }
        ("options" | "leaderelectionconfig", "BindLeaderElectionFlags" | "BindFlags")
            if function.package.starts_with("k8s.io/") =>
        {
            bind_election_flags(eval, site);
            Some(Value::UNKNOWN)
        }
        _ => None,
    }
}

fn method<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) -> Option<Value> {
    if method.handle.is_some() {
        return None;
    }
    let name = method.name;
    if matches!(name, "Flags" | "PersistentFlags" | "FlagSet") {
        return Some(unknown_of_type(eval, "flag", "FlagSet"));
    }
    let is_flag_set = matches!(method.package_name, "flag" | "pflag");
    let may_be_flag_set = method.ty.is_none() && (name.ends_with("Var") || name.ends_with("VarP"));
    if is_flag_set || may_be_flag_set {
        return define(eval, name, site);
    }
    None
}

fn constant<'a>(eval: &mut Eval<'a>, symbol: Symbol<'a>) -> Option<Value> {
    if symbol.name == "CommandLine" && matches!(package_name(symbol.package), "flag" | "pflag") {
        return Some(unknown_of_type(eval, symbol.package, "FlagSet"));
    }
    None
}

/// Evaluates a call such as `BoolVarP(&target, "name", "n", false, "usage")`. Without `Var` there
/// is no target, and without `P` no shorthand.
fn define(eval: &mut Eval<'_>, function: &str, site: &CallSite) -> Option<Value> {
    if matches!(function, "Func" | "BoolFunc") {
        return define_with_callback(eval, function, site);
    }
    let has_shorthand = function.ends_with('P');
    let function = function.strip_suffix('P').unwrap_or(function);
    let has_target = function.ends_with("Var");
    let type_name = function.strip_suffix("Var").unwrap_or(function);
    if type_name.is_empty() && site.arguments.len() >= 3 {
        return define_with_own_type(eval, site);
    }
    let ty = SettingType::named(type_name)?;
    let (target, rest) = match &site.arguments[..] {
        [target, rest @ ..] if has_target => (Some(*target), rest),
        all => (None, all),
    };
    let (name, shorthand, default) = match *rest {
        [name, shorthand, default, _usage] if has_shorthand => (name, shorthand, default),
        [name, default, _usage] if !has_shorthand => (name, Value::EMPTY, default),
        _ => return None,
    };
    let name = match eval.values.string(shorthand) {
        Some(shorthand) if eval.invocation.boolean_flag(shorthand) != Setting::Unset => {
            Some(shorthand)
        }
        _ => eval.values.string(name),
    };
    let value = match name {
        Some(name) => define_flag(
            eval,
            &Flag {
                name,
                ty,
                default,
                variable: None,
            },
            site.id,
        ),
        None => Value::UNKNOWN_SETTING,
    };
    if let Some(target) = target {
        eval.store_through(target, value);
        return Some(value);
    }
    // This has to be a real pointer, because programs write their own fallback through it.
    let cell = Place::Elements(eval.allocate(site.id, TypeId::UNKNOWN));
    eval.initialize(cell, value);
    Some(eval.pointer_to(cell))
}

/// Evaluates `Func("name", "usage", callback)`. The callback only runs if the flag is given.
fn define_with_callback(eval: &mut Eval<'_>, function: &str, site: &CallSite) -> Option<Value> {
    let name = eval.values.string(site.argument(0))?;
    let ty = match function {
        "BoolFunc" => SettingType::Bool,
        _ => SettingType::String,
    };
    let text = match on_command_line(eval, name, ty) {
        Setting::Unset if !eval.invocation.is_assumed => return Some(Value::UNKNOWN),
        Setting::Text(text) => eval.values.of_str(text).tainted(Taint::CONFIG),
        _ => Value::UNKNOWN_SETTING,
    };
    let mut call = site.clone();
    call.arguments = vec![text];
    eval.call_value(site.argument(2), &call);
    Some(Value::UNKNOWN)
}

/// Evaluates `Var(target, "name", "usage")`, where the program's own type parses the flag.
fn define_with_own_type(eval: &mut Eval<'_>, site: &CallSite) -> Option<Value> {
    let name = eval.values.string(site.argument(1))?;
    if eval.invocation.flag(name) != Setting::Unset {
        eval.decode_into(site.argument(0), Taint::CONFIG);
    }
    Some(Value::UNKNOWN)
}

fn bind_election_flags(eval: &mut Eval<'_>, site: &CallSite) {
    let config = site.argument(0);

    let default = eval.assigned(config, &["LeaderElect"]);
    let flag = Flag {
        name: "leader-elect",
        ty: SettingType::Bool,
        default,
        variable: None,
    };
    let value = define_flag(eval, &flag, site.id);
    eval.store_field(config, "LeaderElect", value);

    let default = eval.assigned(config, &["ResourceLock"]).or(Value::UNKNOWN);
    let flag = Flag {
        name: "leader-elect-resource-lock",
        ty: SettingType::String,
        default,
        variable: None,
    };
    let value = define_flag(eval, &flag, site.id);
    eval.store_field(config, "ResourceLock", value);
}
