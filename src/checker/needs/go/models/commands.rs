//! The commands of cobra and urfave/cli. Only the subcommand that the container names runs.

use super::model::{Function, Method, Model};
use super::packages::package_name;
use super::state::Eval;
use crate::checker::needs::Doubt;
use crate::checker::needs::go::eval::{
    Atom, CallSite, Limit, MAX_SUBCOMMAND_DEPTH, ObjectId, Place, TypeId, Value,
};

pub const MODEL: Model = Model {
    function: Some(function),
    method: Some(method),
    ..Model::EMPTY
};

/// The functions that also run for a command's subcommands.
const INHERITED_HOOKS: &[&str] = &["PersistentPreRun", "PersistentPreRunE", "Before"];
const HOOKS: &[&str] = &[
    "PreRun", "PreRunE", "Run", "RunE", "Action", "PostRun", "PostRunE",
];
/// The made-up field in which the model keeps what `AddCommand` was given.
const ADDED_COMMANDS: &str = "AddCommand";

struct Subcommand<'a> {
    id: ObjectId,
    name: Option<&'a str>,
}

pub fn is_command(eval: &Eval<'_>, ty: TypeId) -> bool {
    let Some(ty) = eval.symbols.library_name_of(ty) else {
        return false;
    };
    matches!(ty.name, "Command" | "App") && matches!(package_name(ty.package), "cobra" | "cli")
}

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    if function.package_name != "cli" || function.name != "NewApp" {
        return None;
    }
    let ty = eval.symbols.named_type(function.package, "App");
    Some(eval.new_object(site.id, ty))
}

fn method<'a>(eval: &mut Eval<'a>, method: &Method<'a>, site: &CallSite) -> Option<Value> {
    if method.name == "AddCommand" {
        let subcommands = eval.variadic_arguments(site, 0);
        match method.receiver {
            Atom::Object(parent) => {
                eval.initialize(Place::Field(parent, ADDED_COMMANDS), subcommands)
            }
            // The parent was not traced, so it is not known whether these run.
            _ => eval.with_doubts(Doubt::SubcommandNotSelected, |eval| {
                run_all(eval, subcommands, site)
            }),
        }
        return Some(Value::UNKNOWN);
    }
    let id = method.receiver.as_object()?;
    let starts_program = method.name.starts_with("Execute") || method.name.starts_with("Run");
    if !starts_program || !is_command(eval, eval.type_of_object(id)) {
        return None;
    }
    let root = eval.values.of_object(id);
    run_all(eval, root, site);
    Some(Value::UNKNOWN)
}

/// Runs each command that `roots` can be, with the container's arguments.
pub fn run_all(eval: &mut Eval<'_>, roots: Value, site: &CallSite) {
    let words = &eval.invocation.words;
    for root in eval.objects(roots) {
        if is_command(eval, eval.type_of_object(root)) {
            run(eval, root, words, 0, site);
        }
    }
}

fn run(eval: &mut Eval<'_>, id: ObjectId, words: &[String], depth: u32, site: &CallSite) {
    let command = eval.values.of_object(id);
    run_hooks(eval, command, INHERITED_HOOKS, site);
    let mut subcommands = subcommands_of(eval, command);
    if depth >= MAX_SUBCOMMAND_DEPTH && !subcommands.is_empty() {
        eval.reach_limit(Limit::Subcommands);
        subcommands.clear();
    }
    for (position, word) in words.iter().enumerate() {
        if let Some(named) = subcommands
            .iter()
            .find(|subcommand| subcommand.name == Some(word))
        {
            run(eval, named.id, &words[position + 1..], depth + 1, site);
            return;
        }
    }
    if run_hooks(eval, command, HOOKS, site) {
        return;
    }
    // The command does nothing itself, so the image's entry point may name a subcommand.
    let doubt = if subcommands.len() == 1 || eval.invocation.is_assumed {
        Doubt::UnknownSubcommand
    } else {
        Doubt::SubcommandNotSelected
    };
    eval.with_doubts(doubt, |eval| {
        for subcommand in &subcommands {
            run(eval, subcommand.id, words, depth + 1, site);
        }
    });
}

fn subcommands_of<'a>(eval: &mut Eval<'a>, command: Value) -> Vec<Subcommand<'a>> {
    let added = eval.assigned(command, &[ADDED_COMMANDS]);
    let mut ids = eval.objects(added);
    for field in ["Commands", "Subcommands"] {
        let list = eval.assigned(command, &[field]);
        let listed = eval.elements(list);
        ids.extend(eval.objects(listed));
    }
    let mut subcommands = Vec::new();
    for id in ids {
        let object = eval.values.of_object(id);
        // cobra's `Use` is a usage line, which begins with the name.
        let usage = eval
            .assigned(object, &["Use"])
            .or(eval.assigned(object, &["Name"]));
        let name = eval
            .values
            .string(usage)
            .and_then(|usage| usage.split(' ').next());
        subcommands.push(Subcommand { id, name });
    }
    subcommands
}

/// Runs the functions in these fields of a command, and returns whether it has any.
fn run_hooks(
    eval: &mut Eval<'_>,
    command: Value,
    fields: &[&'static str],
    site: &CallSite,
) -> bool {
    let mut hooks: Vec<_> = fields
        .iter()
        .map(|field| eval.assigned(command, &[field]))
        .collect();
    hooks.retain(|hook| !hook.is_empty());
    for hook in &hooks {
        eval.escape(*hook, site.id);
    }
    !hooks.is_empty()
}
