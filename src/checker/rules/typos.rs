//! Finds the parts of a rule that match no request, and guesses what was meant.

use crate::checker::grants::is_nameless;
use crate::checker::rbac::{
    CLAIM_SUBRESOURCES, PolicyRule, Request, Resource, Resources, SPECIAL_VERBS, VERBS, is_verb,
};
use crate::toml_file::closest;

/// Resources that requests are authorized against, but that discovery does not list.
const VIRTUAL_RESOURCES: [&str; 6] = [
    "groups",
    "podsecuritypolicies",
    "signers",
    "uids",
    "userextras",
    "users",
];
/// Subresources that admission plugins ask about. OpenShift's ask about `restricted`.
const ADMISSION_SUBRESOURCES: [&str; 2] = ["finalizers", "restricted"];
/// Charts keep this group for clusters that are long gone.
const LEGACY_GROUP: &str = "extensions";

#[derive(Default)]
pub struct Typo {
    /// The verb that is wrong, if it is a verb.
    pub verb: Option<String>,
    /// The resource that is wrong, if it is a resource.
    pub resource: Option<String>,
    /// A clause that says what is wrong.
    pub problem: String,
    /// A sentence that says why, or what to write instead. It may be empty.
    pub hint: String,
    /// The rule that was probably meant.
    pub meant: Option<PolicyRule>,
}

pub fn find(rule: &PolicyRule, known: &Resources) -> Vec<Typo> {
    if !rule.non_resource_urls.is_empty() {
        return Vec::new();
    }
    if is_incomplete(rule) {
        return vec![incomplete_rule(rule)];
    }
    let mut typos = Vec::new();
    for verb in &rule.verbs {
        let typo = names_that_never_match(rule, verb).or_else(|| misspelt_verb(rule, verb));
        if let Some(typo) = typo {
            typos.push(Typo {
                verb: Some(verb.clone()),
                ..typo
            });
        }
    }
    for resource in &rule.resources {
        if let Some(typo) = resource_typo(rule, resource, known) {
            typos.push(Typo {
                resource: Some(resource.clone()),
                ..typo
            });
        }
    }
    typos
}

pub fn is_incomplete(rule: &PolicyRule) -> bool {
    rule.non_resource_urls.is_empty()
        && (rule.api_groups.is_empty() || rule.resources.is_empty() || rule.verbs.is_empty())
}

fn incomplete_rule(rule: &PolicyRule) -> Typo {
    let mut typo = Typo {
        problem: "a rule lacks `apiGroups`, `resources` or `verbs`".into(),
        hint: "The API server refuses such a role.".into(),
        ..Typo::default()
    };
    if rule.api_groups.is_empty() {
        typo.meant = Some(corrected(rule, "", rule.resources.clone()));
    }
    typo
}

fn names_that_never_match(rule: &PolicyRule, verb: &str) -> Option<Typo> {
    // Server-side apply does authorize `create` with a name.
    let is_for_apply = verb == "create" && rule.has_verb("patch");
    if rule.resource_names.is_empty() || is_for_apply {
        return None;
    }
    let mut resources = rule.resources.clone();
    resources.retain(|resource| is_nameless(&Request::new(verb, "", resource)));
    if resources.is_empty() {
        return None;
    }
    Some(Typo {
        problem: format!("`{verb}` with `resourceNames` matches nothing"),
        hint: "That request is authorized without a name.".into(),
        meant: Some(PolicyRule {
            verbs: vec![verb.into()],
            resources,
            resource_names: Vec::new(),
            ..rule.clone()
        }),
        ..Typo::default()
    })
}

/// Other authorizers have verbs of their own, so only a synonym or a near miss counts.
fn misspelt_verb(rule: &PolicyRule, verb: &str) -> Option<Typo> {
    if is_verb(verb) {
        return None;
    }
    let meant = match verb.to_ascii_lowercase().as_str() {
        "apply" => "patch",
        "describe" | "read" => "get",
        "edit" | "put" | "write" => "update",
        "post" => "create",
        _ => closest(verb, VERBS.into_iter().chain(SPECIAL_VERBS))?,
    };
    Some(Typo {
        problem: format!("`{verb}` is not a verb"),
        hint: format!("Did you mean `{meant}`?"),
        meant: Some(PolicyRule {
            verbs: vec![meant.into()],
            ..rule.clone()
        }),
        ..Typo::default()
    })
}

fn resource_typo(rule: &PolicyRule, written: &str, known: &Resources) -> Option<Typo> {
    let (plural, subresource) = written.split_once('/').unwrap_or((written, ""));
    let resource = known
        .iter()
        .find(|resource| resource.plural == plural && rule.has_group(&resource.group));
    if subresource == "*" {
        return Some(wildcard_subresource(rule, written, resource));
    }
    if plural == "*" || VIRTUAL_RESOURCES.contains(&plural) {
        return None;
    }
    match resource {
        // The kubelet authorizes subresources of nodes that discovery does not list.
        Some(_) if plural == "nodes" => None,
        Some(resource) => unknown_subresource(rule, resource, subresource),
        None => unknown_resource(rule, written, plural, known),
    }
}

fn wildcard_subresource(rule: &PolicyRule, written: &str, resource: Option<&Resource>) -> Typo {
    let mut typo = Typo {
        problem: format!("`{written}` matches nothing"),
        hint: "It is not a wildcard, so name each subresource.".into(),
        ..Typo::default()
    };
    if let Some(resource) = resource
        && !resource.subresources.is_empty()
    {
        let subresources = resource.subresources.iter();
        let each = subresources.map(|name| format!("{}/{name}", resource.plural));
        typo.meant = Some(corrected(rule, &resource.group, each.collect()));
    }
    typo
}

fn unknown_subresource(rule: &PolicyRule, resource: &Resource, subresource: &str) -> Option<Typo> {
    let mut valid: Vec<&str> = resource.subresources.iter().map(String::as_str).collect();
    valid.extend(ADMISSION_SUBRESOURCES);
    if resource.plural == "resourceclaims" {
        valid.extend(CLAIM_SUBRESOURCES);
    }
    if subresource.is_empty() || valid.contains(&subresource) {
        return None;
    }
    let plural = &resource.plural;
    let mut typo = Typo {
        problem: format!("`{plural}/{subresource}` matches nothing"),
        hint: format!("{} has no subresource `{subresource}`.", resource.kind),
        ..Typo::default()
    };
    if let Some(similar) = closest(subresource, valid) {
        let meant = format!("{plural}/{similar}");
        typo.hint += &format!(" Did you mean `{meant}`?");
        typo.meant = Some(corrected(rule, &resource.group, vec![meant]));
    }
    Some(typo)
}

fn unknown_resource(
    rule: &PolicyRule,
    written: &str,
    plural: &str,
    known: &Resources,
) -> Option<Typo> {
    let knows_groups = rule
        .api_groups
        .iter()
        .all(|group| knows_all_resources_of(group, known));
    let meant = if knows_groups {
        guess_in_known_groups(rule, plural, known)
    } else {
        guess_in_unknown_groups(rule, plural, known)
    };
    let groups: Vec<_> = rule
        .api_groups
        .iter()
        .map(|group| quoted_group(group))
        .collect();
    let groups = groups.join(" or ");

    let Some(meant) = meant else {
        if !knows_groups || rule.api_groups.iter().any(|group| group == LEGACY_GROUP) {
            return None;
        }
        return Some(Typo {
            problem: format!("`{written}` is not a known resource of {groups}"),
            ..Typo::default()
        });
    };
    let resource = written.replacen(plural, &meant.plural, 1);
    let mut typo = Typo::default();
    if meant.plural == plural {
        typo.problem = format!("`{written}` is not in {groups}");
        typo.hint = format!("Did you mean the group {}?", quoted_group(&meant.group));
    } else {
        typo.problem = format!("`{written}` is not a resource");
        typo.hint = format!("Did you mean `{resource}`?");
    }
    if rule.api_groups.iter().any(|group| group != LEGACY_GROUP) {
        typo.meant = Some(corrected(rule, &meant.group, vec![resource]));
    }
    Some(typo)
}

/// An unknown group that could be a CRD's, which is a lower-case domain name, may have any resources.
fn knows_all_resources_of(group: &str, known: &Resources) -> bool {
    if known.iter().any(|resource| resource.group == group) {
        return true;
    }
    let could_be_crd_group =
        group.contains('.') && !group.contains('/') && !group.contains(char::is_uppercase);
    group != "*" && !could_be_crd_group
}

/// A resource of a similar name in the rule's groups, or else of the same name in another group.
fn guess_in_known_groups<'a>(
    rule: &PolicyRule,
    plural: &str,
    known: &'a Resources,
) -> Option<&'a Resource> {
    let word = plural.to_lowercase();
    let in_groups: Vec<&Resource> = known
        .iter()
        .filter(|resource| rule.has_group(&resource.group))
        .collect();
    for resource in &in_groups {
        if resource.plural == word
            || resource.singular == word
            || resource.short_names.contains(&word)
        {
            return Some(resource);
        }
    }
    let plurals = in_groups.iter().map(|resource| resource.plural.as_str());
    if let Some(similar) = closest(&word, plurals)
        && strsim::osa_distance(&word, similar) <= 2
    {
        return in_groups
            .iter()
            .copied()
            .find(|resource| resource.plural == similar);
    }
    known.iter().find(|resource| resource.plural == plural)
}

/// A kind that is written in place of its resource, or a group that is one letter off.
fn guess_in_unknown_groups<'a>(
    rule: &PolicyRule,
    plural: &str,
    known: &'a Resources,
) -> Option<&'a Resource> {
    if plural.contains(char::is_uppercase) {
        return known.resolve(plural, None);
    }
    known.iter().find(|resource| {
        let is_one_letter_off = |group: &String| strsim::osa_distance(group, &resource.group) == 1;
        resource.plural == plural && rule.api_groups.iter().all(is_one_letter_off)
    })
}

fn corrected(rule: &PolicyRule, group: &str, resources: Vec<String>) -> PolicyRule {
    PolicyRule {
        api_groups: vec![group.into()],
        resources,
        ..rule.clone()
    }
}

fn quoted_group(group: &str) -> String {
    if group.is_empty() {
        return "`\"\"`".to_owned();
    }
    format!("`{group}`")
}
