//! Words the parts of a program that were not understood.

use super::following::Followed;
use super::repository::Closure;
use crate::checker::source::Location;
use crate::checker::source::path::shown;
use crate::checker::unchecked::{Unchecked, UncheckedKind};

pub fn call_without_group(location: &Location, resource: &str) -> Unchecked {
    Unchecked::new(
        UncheckedKind::Call,
        format!("the API call at {location}"),
        format!(
            "it seems to be for `{resource}`, whose API group was not found; check that a role grants it"
        ),
    )
}

fn unresolved_call(location: &Location) -> Unchecked {
    Unchecked::new(
        UncheckedKind::Call,
        format!("the API call at {location}"),
        "the source does not show which resource it is for",
    )
}

pub fn unchecked_program(main: &str, why: &str) -> Unchecked {
    let what = format!("the program in {}", shown(main));
    Unchecked::new(UncheckedKind::Program, what, why)
}

/// The parts of an evaluated program that were not understood.
pub fn unchecked_parts(main: &str, closure: &Closure<'_>, followed: &Followed) -> Vec<Unchecked> {
    let outcome = &followed.outcome;
    let mut unchecked = Vec::new();
    if outcome.exhausted || closure.truncated {
        unchecked.push(unchecked_program(main, "it is too large to follow in full"));
    }
    if outcome.has_foreign_clients && outcome.calls.understood() == 0 {
        let why = "its only clients seem to have credentials other than the pod's";
        unchecked.push(unchecked_program(main, why));
    }
    for (path, file) in closure.packages.iter().flat_map(|package| &package.files) {
        if let Some(problem) = &file.problem {
            unchecked.push(Unchecked::new(UncheckedKind::File, *path, problem));
        }
    }
    for (limit, file) in &outcome.limits_reached {
        unchecked.push(Unchecked::new(
            UncheckedKind::Limit,
            format!("{limit}, in the program in {}", shown(main)),
            format!("the analysis reached a limit, first in {file}"),
        ));
    }
    for location in &outcome.calls.unresolved {
        let mut call = unresolved_call(location);
        if let Some(method) = outcome.unknown_methods.get(location) {
            call.why = format!("Bowsprit does not know the client's method `{method}`");
        }
        unchecked.push(call);
    }
    for (package, why) in &followed.unread {
        unchecked.push(Unchecked::new(
            UncheckedKind::Library,
            format!("the library {package}"),
            format!("it is given a client, and {why}"),
        ));
    }
    unchecked
}
