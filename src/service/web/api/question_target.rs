//! The resource or URL that a question about permissions names.

use std::collections::BTreeSet;
use std::fmt;

use crate::checker::grants::{Access, is_nameless, parent_resource};
use crate::checker::rbac::{Request, Resources};

/// These are subresources of any kind, though no rule or built-in resource may list them.
const COMMON_SUBRESOURCES: [&str; 3] = ["status", "scale", "finalizers"];

pub enum Target {
    Url(String),
    Resource(ResourceTarget),
}

pub struct ResourceTarget {
    plural: String,
    /// Custom resources of several groups can share a name. Empty means any group.
    groups: BTreeSet<String>,
    /// This and `name` are empty if they were left out.
    subresource: String,
    name: String,
    /// Whether Kubernetes or one of the rules has it.
    is_known: bool,
    /// Whether a RoleBinding can grant it.
    is_namespaced: bool,
}

impl Target {
    /// Reads `RESOURCE[.GROUP][/SUBRESOURCE][/NAME]` or a URL. A custom resource's group is taken
    /// from the `granted` rules that name it.
    pub fn parse(word: &str, granted: &[&Access]) -> Self {
        if word.starts_with('/') {
            return Self::Url(word.to_owned());
        }
        let (qualified, rest) = word.split_once('/').unwrap_or((word, ""));
        let mut target = ResourceTarget::resolve(&qualified.to_lowercase(), granted);
        let (second, third) = rest.split_once('/').unwrap_or((rest, ""));
        if !third.is_empty() || is_subresource(second, granted) {
            target.subresource = second.to_owned();
            target.name = third.to_owned();
        } else {
            target.name = second.to_owned();
        }
        Self::Resource(target)
    }

    pub fn is_known(&self) -> bool {
        match self {
            Self::Url(_) => true,
            Self::Resource(target) => target.is_known,
        }
    }

    pub fn is_allowed_by(&self, access: &Access, verb: &str) -> bool {
        match self {
            Self::Url(path) => {
                access.namespace().is_none() && access.allows(&Request::url(verb, path))
            }
            Self::Resource(target) => target.is_allowed_by(access, verb),
        }
    }
}

impl ResourceTarget {
    fn resolve(qualified: &str, granted: &[&Access]) -> Self {
        let (word, typed_group) = match qualified.split_once('.') {
            Some((word, group)) => (word, Some(group)),
            None => (qualified, None),
        };
        let mut target = Self {
            plural: word.to_owned(),
            groups: BTreeSet::new(),
            subresource: String::new(),
            name: String::new(),
            is_known: word == "*",
            is_namespaced: true,
        };
        if let Some(built_in) = Resources::default().resolve(word, typed_group) {
            target.plural = built_in.plural.clone();
            target.groups.insert(built_in.group.clone());
            target.is_known = true;
            // The API server treats a request for one namespace as made inside that namespace.
            target.is_namespaced = built_in.namespaced || built_in.plural == "namespaces";
            return target;
        }
        if word != "*" {
            target.find_in_rules(granted, typed_group);
        }
        if let Some(group) = typed_group {
            target.groups = BTreeSet::from([group.to_owned()]);
        }
        target
    }

    /// Looks for the rules that name this resource. A kind stands for its plural, but only beside
    /// its group, because an operator's account is often named after its kind.
    fn find_in_rules(&mut self, granted: &[&Access], typed_group: Option<&str>) {
        let guessed_plural = Resources::guess_plural(&self.plural);
        for access in granted {
            let resource = parent_resource(access.action.resource());
            let Some(group) = access.action.group() else {
                continue;
            };
            if resource == guessed_plural && typed_group == Some(group) {
                self.plural = guessed_plural.clone();
            }
            if resource == self.plural {
                self.is_known = true;
                self.groups.insert(group.to_owned());
            }
        }
        self.groups.remove("*");
    }

    fn is_allowed_by(&self, access: &Access, verb: &str) -> bool {
        if !self.is_namespaced && access.namespace().is_some() {
            return false;
        }
        let mut request = Request {
            verb,
            group: access.action.group().unwrap_or_default(),
            resource: &self.plural,
            subresource: &self.subresource,
            ..Request::default()
        };
        if !is_nameless(&request) {
            // If no object was named, a grant for any one object is an answer too.
            request.name = match self.name.as_str() {
                "" => access.name.as_deref().unwrap_or_default(),
                name => name,
            };
        }
        if self.groups.is_empty() {
            return access.allows(&request);
        }
        let mut groups = self.groups.iter();
        groups.any(|group| access.allows(&Request { group, ..request }))
    }
}

fn is_subresource(word: &str, granted: &[&Access]) -> bool {
    let suffix = format!("/{word}");
    let mut built_in = Resources::builtin()
        .iter()
        .flat_map(|kind| &kind.subresources);
    let mut in_rules = granted.iter().map(|access| access.action.resource());
    COMMON_SUBRESOURCES.contains(&word)
        || built_in.any(|subresource| subresource == word)
        || in_rules.any(|resource| resource.ends_with(&suffix))
}

/// As Markdown, such as "`deployments/scale` (apps)".
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let target = match self {
            Self::Url(path) => return write!(f, "`{path}`"),
            Self::Resource(target) => target,
        };
        match target.subresource.as_str() {
            "" => write!(f, "`{}`", target.plural)?,
            subresource => write!(f, "`{}/{subresource}`", target.plural)?,
        }
        let groups = Vec::from_iter(target.groups.iter().cloned()).join(" or ");
        if !groups.is_empty() {
            write!(f, " ({groups})")?;
        }
        if !target.name.is_empty() {
            write!(f, " named `{}`", target.name)?;
        }
        Ok(())
    }
}
