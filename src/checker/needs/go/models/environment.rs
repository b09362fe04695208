//! Environment variables, and `os.Args` as a whole.

use super::model::{Function, Model};
use super::settings::{SettingType, setting_value};
use super::state::Eval;
use crate::checker::needs::go::eval::{CallSite, Setting, Symbol, Value};

pub const MODEL: Model = Model {
    function_with_two_results: Some(function),
    constant: Some(constant),
    ..Model::EMPTY
};

fn function<'a>(
    eval: &mut Eval<'a>,
    function: &Function<'a>,
    site: &CallSite,
) -> Option<[Value; 2]> {
    let ty = match (function.package_name, function.name) {
        ("os", "Getenv" | "LookupEnv") | ("env", "GetString") => SettingType::String,
        ("env", "GetBool") => SettingType::Bool,
        _ => return None,
    };
    let mut setting = Setting::Unknown;
    let mut is_set = Value::UNKNOWN;
    // The kubelet sets variables such as `KUBERNETES_SERVICE_HOST`, which the chart does not show.
    if let Some(name) = eval.values.string(site.argument(0))
        && !name.starts_with("KUBERNETES_")
    {
        setting = eval.invocation.variable(name);
        is_set = Value::of_bool(setting != Setting::Unset);
    }
    let value = setting_value(eval, setting, ty, site.argument(1), site.id);
    Some([value, is_set.tainted(value.taint)])
}

fn constant<'a>(_eval: &mut Eval<'a>, symbol: Symbol<'a>) -> Option<Value> {
    match (symbol.package, symbol.name) {
        ("os", "Args") => Some(Value::UNKNOWN_SETTING),
        _ => None,
    }
}
