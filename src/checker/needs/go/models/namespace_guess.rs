//! Guesses which namespace a library's helper returns, as in `envkit.StringOr(name, "default")`.
//!
//! The result stays unknown to every condition. The guess only counts where it is used as a namespace.

use super::model::Function;
use super::request::Namespace;
use super::state::Eval;
use crate::checker::needs::go::eval::{Atom, CallSite, Setting, Taint, Value};

/// The variable in which the Operator SDK's helpers look for the namespace to watch.
const WATCH_VARIABLE: &str = "WATCH_NAMESPACE";
const MAX_NAMESPACE_BYTES: usize = 63;

/// The result of a function that has neither source nor a model.
pub fn result_of<'a>(eval: &mut Eval<'a>, function: &Function<'a>, site: &CallSite) -> Value {
    match guess(eval, function.name, site) {
        Some(name) if is_namespace(name) => eval.values.of(vec![Atom::ANY, Atom::Guess(name)]),
        Some("") if function.name.ends_with("WatchNamespace") => {
            eval.values.of(vec![Atom::ANY, Atom::Guess("")])
        }
        _ => Value::UNKNOWN,
    }
}

/// The namespace that `value` is guessed to be, if nothing else is known about it.
pub fn namespace_in<'a>(eval: &Eval<'a>, value: Value) -> Option<Namespace<'a>> {
    match in_value(eval, value)? {
        "" => Some(Namespace::AllByDefault),
        name => Some(Namespace::Guessed(name)),
    }
}

fn in_value<'a>(eval: &Eval<'a>, value: Value) -> Option<&'a str> {
    match eval.values.atoms(value).split_last()? {
        (&Atom::Guess(name), others) if others.iter().all(|atom| atom.is_unknown()) => Some(name),
        _ => None,
    }
}

fn guess<'a>(eval: &Eval<'a>, function: &str, site: &CallSite) -> Option<&'a str> {
    let invocation = eval.invocation;
    let variable = |name| match invocation.variable(name) {
        Setting::Text(text) => Some(text),
        Setting::Unset | Setting::Unknown => None,
    };
    let Some(&first) = site.arguments.first() else {
        if function.ends_with("WatchNamespace") {
            return variable(WATCH_VARIABLE);
        }
        if function.ends_with("Namespace") {
            return Some(&invocation.account.namespace);
        }
        return None;
    };
    // A helper that is given anything but strings computes something else.
    let mut texts = Vec::new();
    for &argument in &site.arguments {
        texts.push(eval.values.string(argument).or(in_value(eval, argument))?);
    }
    let is_setting = first.taint.has(Taint::CONFIG) && !first.taint.has(Taint::UNSET);
    if is_setting || in_value(eval, first).is_some() {
        return texts.into_iter().find(|text| !text.is_empty());
    }
    variable(texts[0])
}

fn is_namespace(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    (1..=MAX_NAMESPACE_BYTES).contains(&text.len()) && text.chars().all(is_allowed)
}
