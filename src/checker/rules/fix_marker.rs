//! The fix for a role that controller-gen writes: a marker, and the command that regenerates it.

use super::fix::{Addition, Edit, Fix, Form};
use super::fix_choice::Candidate;
use crate::checker::controller_gen::{GeneratedRole, marker_text};
use crate::checker::needs::go::RbacMarker;
use crate::checker::rbac::PolicyRule;
use crate::checker::source::Location;
use crate::checker::source::path::directory;

/// `call` is the line that needs the rule.
pub fn add(
    candidate: &Candidate<'_>,
    generated: &GeneratedRole,
    markers: &[RbacMarker],
    rule: &PolicyRule,
    call: &Location,
) -> Fix {
    let needs_namespace = generated.is_original && candidate.role.namespace().is_some();
    let mut markers: Vec<&RbacMarker> = markers.iter().collect();
    markers.retain(|marker| marker.namespace.is_some() == needs_namespace);
    let (role, command) = (candidate.role, &generated.command);
    let regenerate = Some(command.clone());

    let is_marked = |marker: &RbacMarker| {
        let mut combinations = rule.combinations();
        combinations.all(|combination| marker.rule.covers(&combination))
    };
    if let Some(RbacMarker { location, .. }) = markers.iter().find(|marker| is_marked(marker)) {
        let text = format!("# {location}: {role} is older than this marker, so run {command}\n");
        return Fix {
            regenerate,
            ..Fix::advice(text)
        };
    }

    let neighbour = markers
        .into_iter()
        .max_by_key(|marker| Nearness::of(marker, candidate, rule, call));
    let Some(neighbour) = neighbour else {
        let marker = marker_text(rule, role.namespace());
        let text = format!("// add this marker for {role}, then run {command}\n{marker}");
        return Fix {
            regenerate,
            ..Fix::advice(text)
        };
    };
    let place = &neighbour.location;
    let marker = marker_text(rule, neighbour.namespace.as_deref());
    Fix {
        text: format!("// {place}: add this marker for {role}, then run {command}\n{marker}"),
        edit: Some(Edit {
            path: place.path.clone(),
            after_line: place.line.unwrap_or(1),
            text: marker,
        }),
        danger: None,
        regenerate,
        addition: Some(Addition {
            rule: rule.clone(),
            form: Form::Marker,
        }),
    }
}

/// How good a place beside an existing marker is. Earlier fields count for more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Nearness {
    /// So controller-gen is known to read its file for this role.
    is_in_role: bool,
    has_same_file: bool,
    has_same_directory: bool,
    has_same_resource: bool,
    has_same_group: bool,
}

impl Nearness {
    fn of(
        marker: &RbacMarker,
        candidate: &Candidate<'_>,
        rule: &PolicyRule,
        call: &Location,
    ) -> Self {
        let rules = &candidate.role.rules;
        let mut combinations = marker.rule.combinations();
        let path = &marker.location.path;
        Self {
            is_in_role: combinations
                .next()
                .is_some_and(|first| rules.iter().any(|rule| rule.covers(&first))),
            has_same_file: *path == call.path,
            has_same_directory: directory(path) == directory(&call.path),
            has_same_resource: marker.rule.resources == rule.resources,
            has_same_group: marker.rule.api_groups == rule.api_groups,
        }
    }
}
