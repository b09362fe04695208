//! The flags of urfave/cli. Its commands are in `commands.rs`.

use super::model::{Literal, Method, Model};
use super::packages::package_name;
use super::settings::{Flag, SettingType, default_of, define_flag, look_up, on_command_line};
use super::state::Eval;
use crate::checker::needs::go::eval::{Atom, CallSite, Setting, SiteId, Value};

pub const MODEL: Model = Model {
    method: Some(method),
    literal: Some(literal),
    ..Model::EMPTY
};

/// Evaluates a call such as `context.Bool("name")`.
fn method<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) -> Option<Value> {
    if method.package_name != "cli" || !matches!(method.ty?.name, "Context" | "Command") {
        return None;
    }
    Some(look_up(eval, SettingType::named(method.name)?, site))
}

/// Defines the flag that a literal such as `cli.BoolFlag{...}` describes.
fn literal<'a>(eval: &mut Eval<'a>, literal: &Literal<'a, '_>, _site: &CallSite) -> Option<Value> {
    let ty = SettingType::named(literal.ty.name.strip_suffix("Flag")?)?;
    if package_name(literal.ty.package) != "cli" {
        return None;
    }
    let default = eval.assigned(literal.object, &["Value"]);
    let destination = eval.assigned(literal.object, &["Destination"]);
    let variables = eval.assigned(literal.object, &["EnvVars"]);
    let spellings = name_and_aliases(eval, literal.object)?;
    let name = *spellings.first()?;
    let is_given = |spelling: &&str| on_command_line(eval, spelling, ty) != Setting::Unset;
    let given = spellings.into_iter().find(is_given);
    let variables = eval.elements(variables);
    let flag = Flag {
        name: given.unwrap_or(name),
        ty,
        default,
        variable: eval.values.string(variables),
    };
    let value = define_flag(eval, &flag, SiteId::of(name));
    // A later lookup by name must also see what the flag's variable gave.
    eval.initialize(default_of(name), value);
    eval.store_through(destination, value);
    None
}

/// The name comes first. `None` if it is unknown.
fn name_and_aliases<'a>(eval: &mut Eval<'a>, flag: Value) -> Option<Vec<&'a str>> {
    let name = eval.assigned(flag, &["Name"]);
    let aliases = eval.assigned(flag, &["Aliases"]);
    let aliases = eval.elements(aliases);
    // Version 1 of urfave/cli lists the aliases in the name, as in `config, c`.
    let mut spellings: Vec<&str> = eval
        .values
        .string(name)?
        .split(',')
        .map(str::trim)
        .collect();
    for &alias in eval.values.atoms(aliases) {
        if let Atom::Str(alias) = alias {
            spellings.push(alias);
        }
    }
    Some(spellings)
}
