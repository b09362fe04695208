//! `dead-rule`: a rule, or a part of one, that no request can match. The API server accepts these
//! without a word.

use std::collections::HashMap;

use super::Context;
use crate::checker::grants::{is_nameless, serves};
use crate::checker::rbac::{
    Account, PolicyRule, Request, Resource, Resources, Role, SPECIAL_VERBS, User, VERBS, is_verb,
};
use crate::checker::report::{Finding, Severity};
use crate::toml_file::closest;

const SYNONYMS: [(&str, &str); 7] = [
    ("apply", "patch"),
    ("describe", "get"),
    ("edit", "update"),
    ("post", "create"),
    ("put", "update"),
    ("read", "get"),
    ("write", "update"),
];
/// Names that are authorized but that discovery does not list.
const VIRTUAL: [&str; 7] = [
    "groups",
    "podsecuritypolicies",
    "signers",
    "uids",
    "userextras",
    "users",
    "nodes",
];

/// What is wrong, and the rule that was probably meant.
struct Flaw {
    verb: Option<String>,
    resource: Option<String>,
    what: String,
    meant: Option<PolicyRule>,
}

pub fn check(context: &Context<'_>) -> Vec<Finding> {
    let mut holders: HashMap<_, Vec<Account>> = HashMap::new();
    for binding in &context.manifests.bindings {
        holders
            .entry(binding.role_key())
            .or_default()
            .extend(binding.accounts());
    }
    let mut findings = in_settings(context);
    for role in &context.manifests.roles {
        let Some(header) = context.grants.role_header(role) else {
            continue;
        };
        let holders = holders
            .get(&Some((role.namespace(), role.name())))
            .map_or(&[][..], Vec::as_slice);
        for (index, rule) in role.rules.iter().enumerate() {
            for Flaw {
                verb,
                resource,
                what,
                meant,
            } in flaws(rule, &context.resources)
            {
                let matters = is_incomplete(rule)
                    || meant
                        .as_ref()
                        .is_some_and(|meant| matters(context, role, holders, meant));
                let severity = if matters {
                    Severity::Warning
                } else {
                    Severity::Note
                };
                let origin = header.item_origin(index);
                findings.push(Finding {
                    verb,
                    group: rule.api_groups.first().cloned(),
                    resource: resource.or(rule.resources.first().cloned()),
                    name: Some(role.name().to_owned()),
                    fix: meant.map(|meant| {
                        format!("# {origin}: what was probably meant\n{}", meant.to_yaml())
                    }),
                    evidence: vec![origin],
                    ..Finding::new("dead-rule", severity, format!("In {role}, {what}"))
                });
            }
        }
    }
    findings
}

/// With such a slip a prohibition holds whatever the chart grants, and a need asks for a useless rule.
fn in_settings(context: &Context<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (table, list) in [
        ("need", context.input.declared_needs),
        ("never", context.input.prohibitions),
    ] {
        for declared in list {
            let rule = PolicyRule {
                api_groups: vec![declared.group.clone()],
                resources: declared.resources.clone(),
                verbs: declared.verbs.clone(),
                ..PolicyRule::default()
            };
            findings.extend(flaws(&rule, &context.resources).into_iter().map(|flaw| {
                let severity = if flaw.meant.is_some() {
                    Severity::Warning
                } else {
                    Severity::Note
                };
                Finding {
                    verb: flaw.verb,
                    group: Some(declared.group.clone()),
                    resource: flaw.resource.or(rule.resources.first().cloned()),
                    evidence: vec![
                        declared
                            .origin
                            .clone()
                            .unwrap_or_else(|| context.input.settings_location()),
                    ],
                    ..Finding::new(
                        "dead-rule",
                        severity,
                        format!("In a `[[{table}]]`, {}", flaw.what),
                    )
                }
            }));
        }
    }
    findings
}

fn is_incomplete(rule: &PolicyRule) -> bool {
    rule.non_resource_urls.is_empty()
        && (rule.api_groups.is_empty() || rule.resources.is_empty() || rule.verbs.is_empty())
}

/// A slip is harmless if other rules make up for it, or if the code was read and does not need it.
fn matters(context: &Context<'_>, role: &Role, holders: &[Account], meant: &PolicyRule) -> bool {
    let lacks = |rules: &[&PolicyRule]| {
        meant
            .combinations()
            .any(|(it, all)| !rules.iter().any(|rule| rule.covers(&it, all)))
    };
    let suffers = |account: &Account| {
        let held: Vec<_> = context
            .grants
            .policy
            .rules_for(&User::from(account))
            .iter()
            .map(|bound| bound.rule)
            .collect();
        let mut needs = context
            .analysis
            .needs
            .iter()
            .filter(|need| need.account == *account);
        let is_unmet =
            |need| serves(meant, None, need) && !held.iter().any(|rule| serves(rule, None, need));
        lacks(&held) && (!context.has_source(account) || needs.any(is_unmet))
    };
    lacks(&role.rules.iter().collect::<Vec<_>>())
        && (holders.is_empty() || holders.iter().any(suffers))
}

fn flaws(rule: &PolicyRule, known: &Resources) -> Vec<Flaw> {
    if !rule.non_resource_urls.is_empty() {
        return Vec::new();
    }
    if is_incomplete(rule) {
        let what =
            "a rule lacks `apiGroups`, `resources` or `verbs`. The API server refuses such a role."
                .into();
        let meant = PolicyRule {
            api_groups: vec![String::new()],
            ..rule.clone()
        };
        return vec![Flaw {
            verb: None,
            resource: None,
            what,
            meant: rule.api_groups.is_empty().then_some(meant),
        }];
    }
    let verbs = rule.verbs.iter().filter_map(|verb| verb_flaw(rule, verb));
    verbs
        .chain(
            rule.resources
                .iter()
                .filter_map(|resource| resource_flaw(rule, resource, known)),
        )
        .collect()
}

fn verb_flaw(rule: &PolicyRule, verb: &str) -> Option<Flaw> {
    let flaw = |what, meant| {
        Some(Flaw {
            verb: Some(verb.to_owned()),
            resource: None,
            what,
            meant,
        })
    };
    let nameless: Vec<_> = rule
        .resources
        .iter()
        .filter(|it| is_nameless(&Request::new(verb, "", it)))
        .cloned()
        .collect();
    // Server-side apply does authorize `create` with a name.
    let is_apply = verb == "create" && rule.has_verb("patch");
    if !rule.resource_names.is_empty() && !nameless.is_empty() && !is_apply {
        let meant = PolicyRule {
            verbs: vec![verb.into()],
            resources: nameless,
            resource_names: vec![],
            ..rule.clone()
        };
        let what = format!(
            "`{verb}` with `resourceNames` matches nothing. That request is authorized without a name."
        );
        return flaw(what, Some(meant));
    }
    if is_verb(verb) {
        return None;
    }
    // Other verbs may be somebody's own, so only near misses count.
    let synonym = SYNONYMS
        .iter()
        .find(|(word, _)| verb.eq_ignore_ascii_case(word))
        .map(|(_, meant)| *meant);
    let meant = synonym.or_else(|| closest(verb, VERBS.into_iter().chain(SPECIAL_VERBS)))?;
    flaw(
        format!("`{verb}` is not a verb. Did you mean `{meant}`?"),
        Some(PolicyRule {
            verbs: vec![meant.into()],
            ..rule.clone()
        }),
    )
}

fn resource_flaw(rule: &PolicyRule, written: &str, known: &Resources) -> Option<Flaw> {
    let flaw = |what: String, meant: Option<(&str, Vec<String>)>| {
        let meant = meant.map(|(group, resources)| PolicyRule {
            api_groups: vec![group.into()],
            resources,
            ..rule.clone()
        });
        Some(Flaw {
            verb: None,
            resource: Some(written.to_owned()),
            what,
            meant,
        })
    };
    let (plural, subresource) = written.split_once('/').unwrap_or((written, ""));
    let found = known
        .iter()
        .find(|resource| resource.plural == plural && rule.has_group(&resource.group));
    if subresource == "*" {
        let each = |it: &Resource| {
            it.subresources
                .iter()
                .map(|sub| format!("{plural}/{sub}"))
                .collect()
        };
        let what =
            format!("`{written}` matches nothing. It is no wildcard: name each subresource.");
        return flaw(
            what,
            found
                .filter(|it| !it.subresources.is_empty())
                .map(|it| (&*it.group, each(it))),
        );
    }
    if plural == "*" || VIRTUAL.contains(&plural) && (found.is_some() || plural != "nodes") {
        return None;
    }
    if let Some(resource) = found {
        // Admission plugins ask about these two, the second on OpenShift.
        let subresources = || {
            resource
                .subresources
                .iter()
                .map(String::as_str)
                .chain(["finalizers", "restricted"])
        };
        if subresource.is_empty() || subresources().any(|own| own == subresource) {
            return None;
        }
        let meant = closest(subresource, subresources()).map(|meant| format!("{plural}/{meant}"));
        let hint = meant
            .as_ref()
            .map(|meant| format!(" Did you mean `{meant}`?"))
            .unwrap_or_default();
        let what = format!(
            "`{written}` matches nothing. {} has no subresource `{subresource}`.{hint}",
            resource.kind
        );
        return flaw(what, meant.map(|meant| (&*resource.group, vec![meant])));
    }

    // A group that is not known may be anybody's CRD, with any resources.
    let is_known = |group: &String| known.iter().any(|resource| resource.group == *group);
    let can_judge = rule
        .api_groups
        .iter()
        .all(|group| is_known(group) || group != "*" && !is_crd_group(group));
    let elsewhere = || known.iter().filter(|resource| resource.plural == plural);
    let meant = match can_judge {
        true => misspelt(
            plural,
            known
                .iter()
                .filter(|it| rule.has_group(&it.group))
                .collect(),
        )
        .or(elsewhere().next()),
        false if plural.contains(char::is_uppercase) => known.resolve(plural, None),
        false => elsewhere().find(|it| {
            rule.api_groups
                .iter()
                .all(|own| strsim::osa_distance(own, &it.group) == 1)
        }),
    };
    let groups = format!(
        "`{}`",
        rule.api_groups
            .iter()
            .map(|it| shown(it))
            .collect::<Vec<_>>()
            .join("` or `")
    );
    let Some(meant) = meant else {
        let what = format!("`{written}` is no known resource of {groups}.");
        return flaw(what, None)
            .filter(|_| can_judge && rule.api_groups.iter().all(|group| group != "extensions"));
    };
    let resource = written.replacen(plural, &meant.plural, 1);
    let what = match meant.plural == plural {
        true => format!(
            "`{written}` is not in {groups}. Did you mean the group `{}`?",
            shown(&meant.group)
        ),
        false => format!("`{written}` is not a resource. Did you mean `{resource}`?"),
    };
    // Charts keep `extensions` for clusters that are long gone.
    let is_legacy = rule.api_groups.iter().all(|group| group == "extensions");
    flaw(
        what,
        Some((&*meant.group, vec![resource])).filter(|_| !is_legacy),
    )
}

fn misspelt<'a>(word: &str, candidates: Vec<&'a Resource>) -> Option<&'a Resource> {
    let word = word.to_lowercase();
    let is_named = |it: &&&Resource| {
        it.plural == word || it.singular == word || it.short_names.contains(&word)
    };
    let nearest = closest(
        &word,
        candidates.iter().map(|resource| resource.plural.as_str()),
    )
    .filter(|plural| strsim::osa_distance(&word, plural) <= 2);
    candidates
        .iter()
        .find(is_named)
        .or_else(|| candidates.iter().find(|it| Some(&*it.plural) == nearest))
        .copied()
}

/// A CRD's group is a lower-case domain name.
fn is_crd_group(group: &str) -> bool {
    group.contains('.') && !group.contains('/') && !group.contains(char::is_uppercase)
}

fn shown(group: &str) -> &str {
    if group.is_empty() { "\"\"" } else { group }
}
