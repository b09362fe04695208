//! The flags of urfave/cli. Its commands are in `commands.rs`.

use super::model::{Literal, Method, Model};
use super::packages::package_name;
use super::settings::{Flag, SettingType, default_of, define_flag, look_up};
use super::state::Eval;
use crate::checker::needs::go::eval::{CallSite, SiteId, Value};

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
    let names = eval.assigned(literal.object, &["Name"]);
    let default = eval.assigned(literal.object, &["Value"]);
    let destination = eval.assigned(literal.object, &["Destination"]);
    let variables = eval.assigned(literal.object, &["EnvVars"]);
    let name = eval.values.string(names)?.split(',').next()?;
    let variables = eval.elements(variables);
    let flag = Flag {
        name,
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
