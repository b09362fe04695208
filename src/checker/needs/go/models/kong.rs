//! kong, whose flags are the fields of a struct, and whose subcommands are those tagged `cmd`.

use super::model::{Function, Model};
use super::state::Eval;
use super::struct_tags::tag;
use crate::checker::needs::go::eval::{CallSite, Limit, MAX_SUBCOMMAND_DEPTH, Taint, Value};
use crate::checker::needs::go::syntax::ir::Field;

pub const MODEL: Model = Model {
    function: Some(function),
    ..Model::EMPTY
};

fn function<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Option<Value> {
    if function.package_name != "kong" || !matches!(function.name, "Parse" | "New" | "Must") {
        return None;
    }
    let words = &eval.invocation.words;
    eval.decode_into(site.argument(0), Taint::FILE);
    run(eval, site.argument(0), words, 0, site);
    Some(Value::UNKNOWN)
}

/// kong calls `Run` on each command on the way to the one that is named.
fn run(eval: &mut Eval<'_>, command: Value, words: &[String], depth: u32, site: &CallSite) {
    let Some(&atom) = eval.values.atoms(command).last() else {
        return;
    };
    let ty = eval.type_of(atom);
    if eval.symbols.has_method(ty, "Run") {
        eval.call_method(command, "Run", &CallSite::callback(site.id));
    }
    if let Some(fields) = eval.symbols.fields(ty)
        && let Some((field, rest)) = choose_subcommand(fields.node, words)
    {
        if depth >= MAX_SUBCOMMAND_DEPTH {
            eval.reach_limit(Limit::Subcommands);
            return;
        }
        let subcommand = eval.select(command, &field.name);
        run(eval, subcommand, rest, depth + 1, site);
    }
}

/// The subcommand that `words` name, or else the default one, with the words that are left for it.
fn choose_subcommand<'f, 'w>(
    fields: &'f [Field],
    words: &'w [String],
) -> Option<(&'f Field, &'w [String])> {
    let subcommands = || fields.iter().filter(|field| tag(field, &["cmd"]).is_some());
    for (position, word) in words.iter().enumerate() {
        if let Some(named) = subcommands().find(|field| has_name(field, word)) {
            return Some((named, &words[position + 1..]));
        }
    }
    let default = subcommands().find(|field| tag(field, &["default"]).is_some())?;
    Some((default, words))
}

fn has_name(field: &Field, word: &str) -> bool {
    match tag(field, &["name"]) {
        Some(name) => name == word,
        None => field.name.eq_ignore_ascii_case(&word.replace('-', "")),
    }
}
