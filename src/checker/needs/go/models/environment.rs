//! Environment variables, and `os.Args` as a whole.

use super::model::{Function, Model};
use super::packages::starts_with_any;
use super::settings::{SettingType, setting_value};
use super::state::Eval;
use crate::checker::needs::go::eval::{CallSite, Setting, Symbol, Value};

pub const MODEL: Model = Model {
    function: Some(get),
    function_with_two_results: Some(look_up),
    constant: Some(constant),
    ..Model::EMPTY
};

/// These have one result. A second would count as another argument in `Pods(os.Getenv("NS"))`.
fn get<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    let ty = match (function.package_name, function.name) {
        ("os", "Getenv") | ("env", "GetString") => SettingType::String,
        ("env", "GetBool") => SettingType::Bool,
        _ => return None,
    };
    let [value, _is_set] = read_variable(eval, ty, site);
    Some(value)
}

fn look_up<'a>(
    eval: &mut Eval<'a>,
    function: &Function<'a>,
    site: &CallSite,
) -> Option<[Value; 2]> {
    if (function.package_name, function.name) != ("os", "LookupEnv") {
        return None;
    }
    Some(read_variable(eval, SettingType::String, site))
}

/// The variable's value, and whether it is set.
fn read_variable(eval: &mut Eval<'_>, ty: SettingType, site: &CallSite) -> [Value; 2] {
    let mut setting = Setting::Unknown;
    let mut is_set = Value::UNKNOWN;
    // The kubelet sets variables such as `KUBERNETES_SERVICE_HOST`, which the chart does not show.
    if let Some(name) = eval.values.string(site.argument(0))
        && !starts_with_any(name, &["KUBERNETES_SERVICE_", "KUBERNETES_PORT"])
    {
        setting = eval.invocation.variable(name);
        is_set = Value::of_bool(setting != Setting::Unset);
    }
    let value = setting_value(eval, setting, ty, site.argument(1), site.id);
    [value, is_set.tainted(value.taint)]
}

fn constant<'a>(_eval: &mut Eval<'a>, symbol: Symbol<'a>) -> Option<Value> {
    match (symbol.package, symbol.name) {
        ("os", "Args") => Some(Value::UNKNOWN_SETTING),
        _ => None,
    }
}
