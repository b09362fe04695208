//! From what the chart says about a setting to its value. The models of flag libraries share this.

use super::state::Eval;
use crate::checker::needs::go::eval::{
    Atom, CallSite, Place, Setting, SiteId, Taint, TypeId, Value, is_true,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SettingType {
    Bool,
    String,
    List,
    /// A number, duration or map.
    Other,
}

impl SettingType {
    /// The type that is named in a function such as `Bool` or `StringSlice`.
    pub fn named(name: &str) -> Option<Self> {
        const OTHERS: &[&str] = &["Int", "Uint", "Float", "Duration", "StringTo"];
        match name {
            "Bool" => Some(Self::Bool),
            "String" | "Enum" => Some(Self::String),
            "StringSlice" | "StringArray" | "Strings" | "Enums" => Some(Self::List),
            _ if OTHERS.iter().any(|prefix| name.starts_with(prefix)) => Some(Self::Other),
            _ => None,
        }
    }
}

/// A flag as the program defines it.
pub struct Flag<'a> {
    pub name: &'a str,
    pub ty: SettingType,
    pub default: Value,
    /// The environment variable that it falls back to, if the program names one.
    pub variable: Option<&'a str>,
}

/// Where the default of a setting is remembered.
pub fn default_of(name: &str) -> Place<'_> {
    Place::Fact {
        topic: "default of setting",
        key: name,
    }
}

/// The taint of a setting's value.
pub fn setting_taint(eval: &Eval<'_>) -> Taint {
    if eval.invocation.is_assumed {
        Taint::UNSET
    } else {
        Taint::CONFIG
    }
}

/// What the command line says about a flag of this type.
pub fn on_command_line<'a>(eval: &Eval<'a>, name: &str, ty: SettingType) -> Setting<'a> {
    if ty == SettingType::Bool {
        eval.invocation.boolean_flag(name)
    } else {
        eval.invocation.flag(name)
    }
}

pub fn setting_value<'a>(
    eval: &mut Eval<'a>,
    setting: Setting<'a>,
    ty: SettingType,
    default: Value,
    site: SiteId,
) -> Value {
    let is_text = matches!(ty, SettingType::String | SettingType::List);
    if eval.invocation.is_assumed && is_text && default.is_empty() {
        return Value::UNKNOWN_SETTING;
    }
    let value = match setting {
        Setting::Unset => default_value(eval, ty, default),
        Setting::Text(text) => parse(eval, text, ty, site),
        Setting::Unknown => Value::UNKNOWN,
    };
    value.tainted(setting_taint(eval))
}

fn default_value(eval: &mut Eval<'_>, ty: SettingType, default: Value) -> Value {
    match ty {
        SettingType::Other => default.or(Value::UNKNOWN),
        SettingType::Bool if let Some(text) = eval.values.string(default) => {
            Value::of_bool(is_true(text))
        }
        _ if !default.is_empty() => default,
        SettingType::Bool => Value::FALSE,
        SettingType::String => eval.values.of_str(""),
        SettingType::List => Value::NIL,
    }
}

fn parse<'a>(eval: &mut Eval<'a>, text: &'a str, ty: SettingType, site: SiteId) -> Value {
    match ty {
        SettingType::Bool => Value::of_bool(is_true(text)),
        SettingType::String => eval.values.of_str(text),
        SettingType::List if text.is_empty() => Value::NIL,
        SettingType::List => {
            let items = eval.values.of(text.split(',').map(Atom::Str).collect());
            eval.new_list(site, TypeId::UNKNOWN, items.tainted(Taint::CONFIG))
        }
        SettingType::Other => match text.parse() {
            Ok(number) => eval.values.one(Atom::Int(number)),
            Err(_) => Value::UNKNOWN,
        },
    }
}

/// Defines a flag, and returns its value under the container's arguments.
pub fn define_flag<'a>(eval: &mut Eval<'a>, flag: &Flag<'a>, site: SiteId) -> Value {
    let invocation = eval.invocation;
    eval.initialize(default_of(flag.name), flag.default);
    let mut setting = on_command_line(eval, flag.name, flag.ty);
    if flag.ty == SettingType::List {
        let values = invocation.flag_values(flag.name);
        if values.len() > 1 {
            setting = Setting::of(eval.values.keep(&values.join(",")));
        }
    }
    if setting == Setting::Unset {
        if let Some(variable) = flag.variable {
            setting = invocation.variable(variable);
        } else if invocation.variable_for(flag.name) != Setting::Unset {
            // The program may bind the flag to the variable of the same name.
            setting = Setting::Unknown;
        }
    }
    setting_value(eval, setting, flag.ty, flag.default, site)
}

/// Evaluates a call such as viper's `GetBool("name")`, which tries flags, variables and files.
pub fn look_up(eval: &mut Eval<'_>, ty: SettingType, site: &CallSite) -> Value {
    let Some(name) = eval.values.string(site.argument(0)) else {
        return Value::UNKNOWN_SETTING;
    };
    let invocation = eval.invocation;
    let setting = on_command_line(eval, name, ty)
        .or_else(|| invocation.variable_for(name))
        .or_else(|| invocation.file_value(name));
    let default = eval.read(default_of(name));
    let value = setting_value(eval, setting, ty, default, site.id);
    if setting == Setting::Unset && default.is_empty() {
        return value.tainted(Taint::UNSET);
    }
    value
}

/// Some value of a library's type.
pub fn unknown_of_type<'a>(eval: &mut Eval<'a>, package: &'a str, name: &'a str) -> Value {
    let ty = eval.symbols.named_type(package, name);
    eval.unknown(ty)
}
