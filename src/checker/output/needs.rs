//! Each account's needs, as a list or as the smallest roles that meet them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{printable, understood};
use crate::checker::confidence::Certainty;
use crate::checker::grants::is_nameless;
use crate::checker::needs::{CauseKind, Need, Scope};
use crate::checker::rbac::yaml::{role_and_binding, scalar};
use crate::checker::rbac::{Account, Permission, PolicyRule, Request};
use crate::checker::report::Report;
use crate::checker::rules::phrase;

type Key<'a> = (&'a Account, &'a Permission, &'a Scope, Option<&'a str>);

/// The lines that have each need, the most certain first. Markers only claim a need.
fn by_permission(needs: &[Need]) -> BTreeMap<Key<'_>, Vec<&Need>> {
    let mut grouped: BTreeMap<_, Vec<&Need>> = BTreeMap::new();
    // A call in an unknown namespace also comes as a guess that it is in all of them.
    let unknown: BTreeSet<_> = (needs.iter().filter(|need| need.scope == Scope::Unknown))
        .map(|need| (&need.account, &need.permission, &need.location))
        .collect();
    let is_guess = |need: &Need| {
        need.scope == Scope::Cluster
            && need.certainty() != Certainty::Certain
            && unknown.contains(&(&need.account, &need.permission, &need.location))
    };
    for need in needs
        .iter()
        .filter(|need| need.cause.kind() != CauseKind::Marker && !is_guess(need))
    {
        grouped
            .entry((
                &need.account,
                &need.permission,
                &need.scope,
                need.name.as_deref(),
            ))
            .or_default()
            .push(need);
    }
    for needs in grouped.values_mut() {
        needs.sort_by_key(|need| (Reverse(need.certainty()), &need.location));
        needs.dedup_by_key(|need| &need.location);
    }
    grouped
}

fn certainty(need: &Need) -> &'static str {
    need.certainty().name()
}

pub fn needs_as_json(report: &Report, needs: &[Need]) -> Value {
    let describe = |((account, permission, scope, name), needs): (Key<'_>, Vec<&Need>)| {
        let evidence = needs.iter().map(|Need { location, cause, call_path, .. }| {
            json!({"path": location.path, "line": location.line, "reason": cause.to_string(), "call_path": call_path})
        });
        json!({
            "account": account.user_name(),
            "verb": permission.verb,
            "group": permission.group,
            "resource": permission.resource,
            "scope": scope.parts().0,
            "namespace": scope.parts().1,
            "name": name,
            "certainty": certainty(needs[0]),
            "evidence": Value::from_iter(evidence),
        })
    };
    let needs = Value::from_iter(by_permission(needs).into_iter().map(describe));
    json!({"needs": needs, "coverage": report.coverage, "unchecked": report.unchecked})
}

/// With `verbose`, every line that has a need, and the calls that lead to it.
pub fn needs_as_text(report: &Report, needs: &[Need], verbose: bool) -> String {
    let (mut out, mut current) = (String::new(), None);
    for ((account, permission, scope, name), needs) in by_permission(needs) {
        if current.replace(account) != Some(account) {
            out += &format!("{}{account}\n", if out.is_empty() { "" } else { "\n" });
        }
        let doubt = if needs[0].certainty() == Certainty::Certain {
            String::new()
        } else {
            format!(" [{}]", certainty(needs[0]))
        };
        out += &format!(
            "  {}{doubt}\n",
            phrase(permission, scope, name).replace('`', "")
        );
        for need in needs.iter().take(if verbose { usize::MAX } else { 1 }) {
            let more = if verbose || needs.len() == 1 {
                String::new()
            } else {
                format!(" (and {} more)", needs.len() - 1)
            };
            out += &format!("      {}: {}{more}\n", need.location, need.cause);
            if verbose && !need.call_path.is_empty() {
                out += &format!("        reached by {}\n", need.call_path.join(" > "));
            }
        }
    }
    if out.is_empty() {
        out += "Found no needs.\n";
    }
    printable(&format!("{out}\n{}", limits(report, "")))
}

/// A need in an unknown namespace goes in the ClusterRole, since it may be in any.
pub fn needs_as_roles(report: &Report, needs: &[Need]) -> String {
    let mut roles: BTreeMap<_, BTreeMap<_, BTreeSet<&str>>> = BTreeMap::new();
    let grouped = by_permission(needs);
    for &(account, permission, scope, name) in grouped.keys() {
        let name = name.filter(|_| !is_nameless(&Request::of(permission)));
        let namespace = scope.parts().1;
        let covers = |&(_, _, wider, any): &Key<'_>| {
            let wider = wider.parts().1;
            (wider, any) != (namespace, name)
                && (wider.is_none() || wider == namespace)
                && (any.is_none() || any == name)
        };
        let same = grouped
            .range((account, permission, &Scope::Cluster, None)..)
            .map(|(key, _)| key);
        if !same
            .take_while(|key| (key.0, key.1) == (account, permission))
            .any(covers)
        {
            let rules = roles.entry((account, namespace)).or_default();
            rules
                .entry((&permission.group, &permission.resource, name))
                .or_default()
                .insert(&permission.verb);
        }
    }
    let mut out = printable(&limits(report, "# "));
    for ((account, namespace), rules) in roles {
        let rules = rules.into_iter().map(|((group, resource, name), verbs)| {
            let request = Request::new("", group, resource).named(name.unwrap_or_default());
            PolicyRule {
                verbs: verbs.into_iter().map(str::to_owned).collect(),
                ..PolicyRule::allowing(&request)
            }
        });
        let (name, rules) = (
            format!("{}-{}", account.namespace, account.name),
            rules.collect::<Vec<_>>(),
        );
        out += "---\n";
        out += &role_and_binding(&name, namespace, &rules, &account.user_name(), scalar);
    }
    out
}

/// What was not understood, so that nobody takes the list for complete.
fn limits(report: &Report, prefix: &str) -> String {
    let unchecked = report
        .unchecked
        .iter()
        .map(|it| format!("Not checked: {}: {}", it.what, it.why));
    unchecked
        .chain(understood(report))
        .map(|line| format!("{prefix}{}\n", line.replace('\n', " ")))
        .collect()
}
