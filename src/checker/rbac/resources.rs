//! The API resources of a cluster: the built-in ones, and any that CRDs add.

use std::sync::LazyLock;

use serde::Deserialize;

static BUILTIN: LazyLock<Vec<Resource>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("builtin/resources.json"))
        .expect("the built-in resources are valid")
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

/// The default is the built-in resources alone.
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

    pub fn iter(&self) -> impl Iterator<Item = &Resource> {
        BUILTIN.iter().chain(&self.custom)
    }

    pub fn by_kind(&self, group: &str, kind: &str) -> Option<&Resource> {
        self.iter()
            .find(|resource| resource.kind == kind && resource.group == group)
    }

    pub fn by_plural(&self, group: &str, plural: &str) -> Option<&Resource> {
        self.iter()
            .find(|resource| resource.plural == plural && resource.group == group)
    }

    /// What kubectl takes a word to mean: a plural, singular, kind or short name, in any case.
    /// The group may follow a version, as in `v1.apps`, or be cut short, as in `networking`.
    pub fn resolve(&self, word: &str, group: Option<&str>) -> Option<&Resource> {
        let word = word.to_lowercase();
        let named = || {
            self.iter().filter(|resource| {
                resource.plural == word
                    || resource.singular == word
                    || resource.kind.eq_ignore_ascii_case(&word)
                    || resource.short_names.contains(&word)
            })
        };
        let Some(group) = group else {
            return named().next();
        };
        let (version, rest) = group.split_once('.').unwrap_or((group, ""));
        named()
            .find(|resource| resource.group == group)
            .or_else(|| {
                named().find(|own| own.group == rest && own.versions.iter().any(|v| v == version))
            })
            .or_else(|| {
                named().find(|resource| !group.is_empty() && resource.group.starts_with(group))
            })
    }

    /// The plural that Kubernetes's tools assume for a kind when nothing says.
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

    /// Splits an `apiVersion` into group and version.
    pub fn group_and_version(api_version: &str) -> (&str, &str) {
        api_version.split_once('/').unwrap_or(("", api_version))
    }
}
