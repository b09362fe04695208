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

/// One verb on one resource or URL, out of all that a rule lists. Wildcards are not expanded.
#[derive(Clone, Copy, Debug)]
pub struct Combination<'a> {
    pub request: Request<'a>,
    /// Whether the rule has no `resourceNames`. An empty name does not show that, since a rule may
    /// list `""`.
    pub for_every_name: bool,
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

    /// Whether this rule grants everything that a combination of another rule does.
    pub fn covers(&self, combination: &Combination<'_>) -> bool {
        if combination.for_every_name && !self.resource_names.is_empty() {
            return false;
        }
        self.allows(&combination.request)
    }

    /// Each combination that the rule grants. There can be millions, so they are made on demand.
    pub fn combinations(&self) -> impl Iterator<Item = Combination<'_>> {
        self.verbs.iter().flat_map(|verb| {
            let urls = self.non_resource_urls.iter().map(|url| Combination {
                request: Request::url(verb, url),
                for_every_name: true,
            });
            self.resource_combinations(verb).chain(urls)
        })
    }

    fn resource_combinations<'a>(&'a self, verb: &'a str) -> impl Iterator<Item = Combination<'a>> {
        const NO_NAME: &[String] = &[String::new()];
        let for_every_name = self.resource_names.is_empty();
        let names = if for_every_name {
            NO_NAME
        } else {
            &self.resource_names
        };
        self.api_groups.iter().flat_map(move |group| {
            self.resources.iter().flat_map(move |resource| {
                names.iter().map(move |name| Combination {
                    request: Request::new(verb, group, resource).named(name),
                    for_every_name,
                })
            })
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
