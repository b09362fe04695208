//! The further permissions that the API server asks of whoever writes a role, a binding or a route.

use super::request::{Namespace, Request};
use super::state::Eval;
use super::target::{Group, Target};
use crate::checker::needs::go::eval::{CallSite, Place, Value};
use crate::checker::needs::{Cause, Doubt, RbacWrite, Scope};
use crate::checker::rbac::{self, Policy};

/// A request that sends an object to the API server.
pub struct Write<'a> {
    pub verb: &'a str,
    pub target: Target<'a>,
    pub object: Value,
    pub namespace: Value,
}

/// The parts of a rule that a role grants.
struct Rule<'a> {
    verbs: Vec<&'a str>,
    groups: Vec<&'a str>,
    resources: Vec<&'a str>,
}

pub fn check<'a>(eval: &mut Eval<'a>, write: &Write<'a>, site: &CallSite) {
    if !matches!(write.verb, "create" | "update") {
        return;
    }
    match (write.target.group.name(), write.target.resource) {
        (Some("route.openshift.io"), "routes") => check_route(eval, write, site),
        (Some(rbac::GROUP), _) => {
            let described = describe(eval, write);
            check_role(eval, write, &described, site);
            check_binding(eval, write, &described, site);
        }
        _ => {}
    }
}

fn describe<'a>(eval: &mut Eval<'a>, write: &Write<'a>) -> RbacWrite {
    let name = eval.assigned(write.object, &["Name"]);
    let scope = match eval.values.string(write.namespace) {
        _ if !write.target.is_namespaced => Scope::Cluster,
        None | Some("") => Scope::Unknown,
        Some(namespace) => Scope::Namespace(namespace.into()),
    };
    RbacWrite {
        verb: write.verb.into(),
        resource: write.target.resource.into(),
        scope,
        name: eval.values.string(name).map(String::from),
    }
}

/// Whoever writes a role must hold its rules.
fn check_role<'a>(eval: &mut Eval<'a>, write: &Write<'a>, described: &RbacWrite, site: &CallSite) {
    let cause = Cause::CreatesRole {
        write: described.clone(),
    };
    let rules = eval.assigned(write.object, &["Rules"]);
    let rules = eval.elements(rules);
    for id in eval.objects(rules) {
        let object = eval.values.of_object(id);
        let rule = Rule {
            verbs: strings_in_list(eval, object, "Verbs"),
            groups: strings_in_list(eval, object, "APIGroups"),
            resources: strings_in_list(eval, object, "Resources"),
        };
        require(eval, &rule, write, &cause, site);
    }
}

/// The strings in a field of a rule. If it can be several lists, it is not known which one goes
/// with the rule's other fields, so none counts.
fn strings_in_list<'a>(eval: &mut Eval<'a>, rule: Value, field: &'a str) -> Vec<&'a str> {
    let list = eval.assigned(rule, &[field]);
    let items = eval.elements(list);
    if eval.objects(list).len() != 1 {
        return Vec::new();
    }
    eval.values.strings(items)
}

/// Whoever writes a binding must hold the rules of its role. Only those of built-in roles are known here.
fn check_binding<'a>(
    eval: &mut Eval<'a>,
    write: &Write<'a>,
    described: &RbacWrite,
    site: &CallSite,
) {
    let names = eval.assigned(write.object, &["RoleRef", "Name"]);
    let kind = eval.assigned(write.object, &["RoleRef", "Kind"]);
    for name in eval.values.strings(names) {
        eval.models.bound_roles.insert(name.into());
        // A Role that is called `admin` is not the built-in ClusterRole.
        if eval.values.string(kind) == Some("Role") {
            continue;
        }
        let cause = Cause::Binds {
            role: name.into(),
            write: described.clone(),
        };
        for rule in rules_of_built_in_role(eval, name) {
            require(eval, &rule, write, &cause, site);
        }
    }
}

fn rules_of_built_in_role<'a>(eval: &Eval<'a>, name: &str) -> Vec<Rule<'a>> {
    let keep = |texts: &[String]| texts.iter().map(|text| eval.values.keep(text)).collect();
    let built_in = Policy::new([], []);
    let mut rules = Vec::new();
    for role in built_in.roles() {
        if role.name() != name || role.namespace().is_some() {
            continue;
        }
        for rule in &role.rules {
            rules.push(Rule {
                verbs: keep(&rule.verbs),
                groups: keep(&rule.api_groups),
                resources: keep(&rule.resources),
            });
        }
    }
    rules
}

fn require<'a>(
    eval: &mut Eval<'a>,
    rule: &Rule<'a>,
    write: &Write<'a>,
    cause: &Cause,
    site: &CallSite,
) {
    if rule.verbs.is_empty() {
        return;
    }
    let namespace = if write.target.is_namespaced {
        Namespace::Unknown
    } else {
        Namespace::All
    };
    for group in &rule.groups {
        for &resource in &rule.resources {
            let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
            // Holding a rule in one namespace is enough to grant it there, whatever the resource.
            let target = Target {
                group: Group::Known(group),
                resource,
                other_plural: None,
                is_plural_guessed: false,
                is_namespaced: true,
            };
            Request::new(&rule.verbs, Some(target), cause.clone(), site)
                .subresource(subresource)
                .namespace(namespace)
                .doubt(Doubt::RoleContents)
                .record(eval);
        }
    }
}

/// OpenShift has a permission of its own for choosing a route's host.
fn check_route<'a>(eval: &mut Eval<'a>, write: &Write<'a>, site: &CallSite) {
    let spec = eval.assigned(write.object, &["Spec"]);
    let sets_host = eval
        .objects(spec)
        .into_iter()
        .any(|id| eval.is_set(Place::Field(id, "Host")));
    if sets_host {
        Request::new(&["create"], Some(write.target), Cause::RouteHost, site)
            .subresource("custom-host")
            .doubt(Doubt::RouteHostMayBeEmpty)
            .record(eval);
    }
}
