//! The API resources of a cluster: the built-in ones, and any that CRDs add.

use std::sync::LazyLock;

use serde::Deserialize;

static BUILTIN: LazyLock<Vec<Resource>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("builtin/resources.json"))
        .expect("the built-in resources are valid")
});

/// What Kubernetes 1.36 has besides, in any API that it can serve. These come from its source,
/// whereas `BUILTIN` is recorded from a server.
static NEWER: LazyLock<Vec<Resource>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("builtin/newer_resources.json"))
        .expect("the newer resources are valid")
});

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource {
    /// Empty for the core group.
    pub group: String,
    pub versions: Vec<String>,
    pub plural: String,
    pub singular: String,
    pub kind: String,
    pub short_names: Vec<String>,
    pub namespaced: bool,
    /// Those that discovery lists, which leaves out `finalizers`.
    pub subresources: Vec<String>,
    /// Those that discovery lists, which leaves out `bind`, `escalate`, `use` and the like.
    pub verbs: Vec<String>,
}

impl Resource {
    pub fn has_version(&self, version: &str) -> bool {
        self.versions.iter().any(|own| own == version)
    }

    pub fn is_alpha(&self) -> bool {
        self.versions
            .iter()
            .all(|version| version.contains("alpha"))
    }

    /// Whether kubectl accepts this word, which is in lower case, as a name for the resource.
    fn is_called(&self, word: &str) -> bool {
        self.plural == word
            || self.singular == word
            || self.kind.eq_ignore_ascii_case(word)
            || self.short_names.iter().any(|short| short == word)
    }
}

/// The two parts of an object's `apiVersion`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ApiVersion<'a> {
    /// Empty for the core group.
    pub group: &'a str,
    pub version: &'a str,
}

impl<'a> ApiVersion<'a> {
    pub fn parse(api_version: &'a str) -> Self {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Self { group, version }
    }
}

/// The resources that a cluster serves. The default value has only the built-in ones.
#[derive(Clone, Debug, Default)]
pub struct Resources {
    custom: Vec<Resource>,
}

impl Resources {
    pub fn with(custom: impl IntoIterator<Item = Resource>) -> Self {
        Self {
            custom: custom.into_iter().collect(),
        }
    }

    /// The core group comes first.
    pub fn builtin() -> &'static [Resource] {
        &BUILTIN
    }

    /// The built-in resources, and those that only a newer or specially configured cluster serves.
    pub fn of_kubernetes() -> impl Iterator<Item = &'static Resource> {
        BUILTIN.iter().chain(NEWER.iter())
    }

    pub fn custom(&self) -> &[Resource] {
        &self.custom
    }

    /// The newer resources come last, because a name such as `workloads` more often means a CRD.
    pub fn iter(&self) -> impl Iterator<Item = &Resource> {
        BUILTIN.iter().chain(&self.custom).chain(NEWER.iter())
    }

    pub fn by_kind(&self, group: &str, kind: &str) -> Option<&Resource> {
        self.iter()
            .find(|resource| resource.kind == kind && resource.group == group)
    }

    pub fn by_plural(&self, group: &str, plural: &str) -> Option<&Resource> {
        self.iter()
            .find(|resource| resource.plural == plural && resource.group == group)
    }

    /// The resource that kubectl takes a word to mean: a plural, singular, kind or short name, in
    /// any case. The group may follow a version, as in `v1.apps`, or be cut short, as in `networking`.
    pub fn resolve(&self, word: &str, group: Option<&str>) -> Option<&Resource> {
        let word = word.to_lowercase();
        let candidates = || self.iter().filter(|resource| resource.is_called(&word));
        let Some(group) = group else {
            return candidates().next();
        };
        if let Some(exact) = candidates().find(|resource| resource.group == group) {
            return Some(exact);
        }
        let (version, rest) = group.split_once('.').unwrap_or((group, ""));
        let versioned =
            candidates().find(|resource| resource.group == rest && resource.has_version(version));
        if versioned.is_some() || group.is_empty() {
            return versioned;
        }
        candidates().find(|resource| resource.group.starts_with(group))
    }

    /// The plural of a kind, which is guessed if the kind is not known.
    pub fn plural_of(&self, group: &str, kind: &str) -> String {
        match self.by_kind(group, kind) {
            Some(resource) => resource.plural.clone(),
            None => Self::guess_plural(kind),
        }
    }

    /// The plural that Kubernetes's tools assume for a kind that does not declare one.
    pub fn guess_plural(kind: &str) -> String {
        let kind = kind.to_lowercase();
        if ["s", "x", "z", "ch", "sh"]
            .iter()
            .any(|end| kind.ends_with(end))
        {
            return kind + "es";
        }
        match kind.strip_suffix('y') {
            Some(stem) if !stem.ends_with(['a', 'e', 'i', 'o', 'u']) => format!("{stem}ies"),
            _ => kind + "s",
        }
    }
}
