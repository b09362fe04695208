//! Settings that a decoder puts in a struct, as its tags direct.

use super::settings::{SettingType, on_command_line, setting_taint, setting_value};
use super::state::Eval;
use crate::checker::needs::go::eval::{Setting, SiteId, Taint, Type, TypeId, Value};
use crate::checker::needs::go::syntax::ir::Field;

const FLAG_TAGS: &[&str] = &["name", "long", "flag"];
const VARIABLE_TAGS: &[&str] = &["env", "envconfig"];
const KEY_TAGS: &[&str] = &["json", "yaml", "mapstructure", "toml", "koanf", "name"];
const DEFAULT_TAGS: &[&str] = &["default", "envDefault", "env-default"];
/// A boolean field whose name has one of these words turns an optional feature on.
const FEATURE_WORDS: &[&str] = &["Enable", "Use", "Create"];

/// The value of the first of `keys` that the field's tag has.
pub fn tag<'f>(field: &'f Field, keys: &[&str]) -> Option<&'f str> {
    let text = field.tag.as_deref()?;
    for key in keys {
        let opening = format!("{key}:\"");
        for (at, _) in text.match_indices(&opening) {
            if at == 0 || text[..at].ends_with(' ') {
                return text[at + opening.len()..].split('"').next();
            }
        }
    }
    None
}

/// The same, without options such as `,omitempty`.
fn name_in_tag<'f>(field: &'f Field, keys: &[&str]) -> Option<&'f str> {
    tag(field, keys)?.split(',').next()
}

fn default_in_tag(field: &Field) -> Option<&str> {
    if let Some(default) = tag(field, DEFAULT_TAGS) {
        return Some(default);
    }
    tag(field, &["env"])?.split("default=").nth(1)
}

/// Whether a field comes from an environment variable that is empty, and has no other source.
fn is_left_unset(eval: &Eval<'_>, field: &Field, before: Value) -> bool {
    let Some(variable) = name_in_tag(field, VARIABLE_TAGS).filter(|name| !name.is_empty()) else {
        return false;
    };
    let has_other_source = !before.is_empty()
        || default_in_tag(field).is_some()
        || tag(field, KEY_TAGS).or(tag(field, FLAG_TAGS)).is_some();
    let setting = eval.invocation.variable_for(variable);
    !has_other_source && matches!(setting, Setting::Unset | Setting::Text(""))
}

/// The value of a field that held `before`, after a decoder has filled in its struct.
pub fn decoded_field<'a>(
    eval: &mut Eval<'a>,
    field: &'a Field,
    ty: TypeId,
    taint: Taint,
    before: Value,
) -> Value {
    let unknown = eval.unknown(ty).tainted(taint);
    let target_type = eval.symbols.without_pointers(ty);
    let is_pointer = target_type != ty;
    let setting_type = match eval.symbols.underlying_type(target_type) {
        Type::Bool if taint.has(Taint::FILE) => SettingType::Bool,
        Type::Str if taint.has(Taint::FILE) => SettingType::String,
        // A chart may well leave out the permissions for a feature that an object has to turn on.
        Type::Bool if FEATURE_WORDS.iter().any(|word| field.name.contains(word)) => {
            return eval.values.join(unknown, before).tainted(Taint::CONFIG);
        }
        // An optional number or duration. A pointer to a struct is filled in field by field.
        _ if is_pointer
            && taint.has(Taint::FILE)
            && !eval.symbols.has_source(target_type)
            && is_left_unset(eval, field, before) =>
        {
            return Value::NIL.tainted(setting_taint(eval));
        }
        _ => return eval.values.join(unknown, before),
    };

    let invocation = eval.invocation;
    let variable = name_in_tag(field, VARIABLE_TAGS);
    let key = name_in_tag(field, KEY_TAGS).unwrap_or(&field.name);
    let flag = match name_in_tag(field, FLAG_TAGS) {
        Some(name) => on_command_line(eval, name, setting_type),
        None => Setting::Unset,
    };
    let setting = flag
        .or_else(|| invocation.variable_for(variable.unwrap_or(key)))
        .or_else(|| invocation.file_value(key));
    let default = match default_in_tag(field) {
        Some(text) => eval.values.of_str(text),
        None => before,
    };
    if setting != Setting::Unset || variable.is_some() {
        return setting_value(eval, setting, setting_type, default, SiteId::default());
    }
    // The files lack the key. Code that is not followed often gives such a key its default.
    if default.is_empty() && (setting_type == SettingType::String || is_pointer) {
        return unknown;
    }
    setting_value(eval, setting, setting_type, default, SiteId::default()).tainted(Taint::UNSET)
}
