//! One rule of a role, and what it matches.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Request;
use super::lenient::strings;
use super::yaml::quoted;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PolicyRule {
    #[serde(deserialize_with = "strings", skip_serializing_if = "Vec::is_empty")]
    pub api_groups: Vec<String>,
    #[serde(deserialize_with = "strings", skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<String>,
    #[serde(deserialize_with = "strings", skip_serializing_if = "Vec::is_empty")]
    pub resource_names: Vec<String>,
    #[serde(
        rename = "nonResourceURLs",
        deserialize_with = "strings",
        skip_serializing_if = "Vec::is_empty"
    )]
    pub non_resource_urls: Vec<String>,
    #[serde(deserialize_with = "strings")]
    pub verbs: Vec<String>,
}

impl PolicyRule {
    /// Whether it allows this on at least one object.
    pub fn allows_for_some_name(&self, permission: &super::Permission) -> bool {
        let name = self.resource_names.first().map_or("", String::as_str);
        self.allows(&Request::of(permission).named(name))
    }

    /// The narrowest rule that allows `request`.
    pub fn allowing(request: &Request<'_>) -> Self {
        let verbs = vec![request.verb.into()];
        match request.path {
            Some(path) => Self {
                non_resource_urls: vec![path.into()],
                verbs,
                ..Self::default()
            },
            None => Self {
                api_groups: vec![request.group.into()],
                resources: vec![request.full_resource()],
                resource_names: match request.name {
                    "" => Vec::new(),
                    name => vec![name.into()],
                },
                verbs,
                ..Self::default()
            },
        }
    }

    /// Whether the rule matches `request`. The namespace is ignored, since the binding decides that.
    pub fn allows(&self, request: &Request<'_>) -> bool {
        if !self.has_verb(request.verb) {
            return false;
        }
        if let Some(path) = request.path {
            return self.has_url(path);
        }
        self.has_group(request.group)
            && self.has_resource(request.resource, request.subresource)
            && self.has_name(request.name)
    }

    /// Whether it allows everything that `request` stands for when that is part of a rule. There,
    /// no name means every name.
    pub fn covers(&self, request: &Request<'_>, every_name: bool) -> bool {
        (!every_name || self.resource_names.is_empty()) && self.allows(request)
    }

    /// Each combination that it grants, and whether that is for every name. Wildcards stay as they are.
    pub fn combinations(&self) -> impl Iterator<Item = (Request<'_>, bool)> {
        let every_name = self.resource_names.is_empty();
        self.verbs.iter().flat_map(move |verb| {
            let resources = self.api_groups.iter().flat_map(move |group| {
                self.resources.iter().flat_map(move |resource| {
                    let names = self
                        .resource_names
                        .iter()
                        .map(String::as_str)
                        .chain(every_name.then_some(""));
                    names.map(move |name| {
                        (Request::new(verb, group, resource).named(name), every_name)
                    })
                })
            });
            resources.chain(
                self.non_resource_urls
                    .iter()
                    .map(move |url| (Request::url(verb, url), true)),
            )
        })
    }

    pub fn has_verb(&self, verb: &str) -> bool {
        self.verbs.iter().any(|own| own == "*" || own == verb)
    }

    pub fn has_group(&self, group: &str) -> bool {
        self.api_groups.iter().any(|own| own == "*" || own == group)
    }

    /// `*` and `*/status` are wildcards; `pods/*` is not.
    pub fn has_resource(&self, resource: &str, subresource: &str) -> bool {
        self.resources.iter().any(|own| {
            if own == "*" {
                return true;
            }
            if subresource.is_empty() {
                return own == resource;
            }
            let parent = own
                .strip_suffix(subresource)
                .and_then(|rest| rest.strip_suffix('/'));
            parent.is_some_and(|parent| parent == "*" || parent == resource)
        })
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.resource_names.is_empty() || self.resource_names.iter().any(|own| own == name)
    }

    pub fn has_url(&self, path: &str) -> bool {
        self.non_resource_urls.iter().any(|own| {
            own == path || (own.ends_with('*') && path.starts_with(own.trim_end_matches('*')))
        })
    }

    /// As an item of a role's `rules`, ending in a newline.
    pub fn to_yaml(&self) -> String {
        let lines: Vec<_> = self.fields().collect();
        format!("- {}\n", lines.join("\n  "))
    }

    fn fields(&self) -> impl Iterator<Item = String> {
        [
            ("apiGroups", &self.api_groups),
            ("resources", &self.resources),
            ("resourceNames", &self.resource_names),
            ("nonResourceURLs", &self.non_resource_urls),
            ("verbs", &self.verbs),
        ]
        .into_iter()
        .filter(|(_, values)| !values.is_empty())
        .map(|(key, values)| {
            let quoted: Vec<_> = values.iter().map(|value| quoted(value)).collect();
            format!("{key}: [{}]", quoted.join(", "))
        })
    }
}

/// One line of YAML.
impl fmt::Display for PolicyRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{{}}}", self.fields().collect::<Vec<_>>().join(", "))
    }
}
