//! The fields of a kustomization, and of the configs of kustomize's built-in plugins, that name files.
//!
//! Kustomize matches keys in any case, so they are compared in lower case here.

/// What the strings in a field are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    /// Files of objects, or other kustomizations.
    Resources,
    /// Files of any other kind.
    Files,
    /// `FILE` or `KEY=FILE`.
    KeyedFiles,
    /// Each is a file, or the text of a patch.
    FilesOrPatches,
    /// Each is a file, or the text, of a plugin's config.
    Plugins,
    /// Maps, whose own keys are looked up with [`in_entry`].
    Entries,
    /// Charts for helm to fetch and render.
    Charts,
    /// Nothing in it names a file.
    Other,
}

const WITHOUT_FILES: &[&str] = &[
    "apiversion",
    "buildmetadata",
    "commonannotations",
    "commonlabels",
    "generatoroptions",
    "helmglobals",
    "images",
    "imagetags",
    "kind",
    "labels",
    "metadata",
    "nameprefix",
    "namespace",
    "namesuffix",
    "replicas",
    "sortoptions",
    "vars",
];

/// `None` for a key that we do not know, which a later kustomize might read files from.
pub fn in_kustomization(key: &str) -> Option<Field> {
    Some(match key {
        "resources" | "bases" | "components" => Field::Resources,
        "crds" | "configurations" => Field::Files,
        "patchesstrategicmerge" => Field::FilesOrPatches,
        "generators" | "transformers" | "validators" => Field::Plugins,
        "patches" | "patchesjson6902" | "replacements" | "openapi" => Field::Entries,
        "configmapgenerator" | "secretgenerator" => Field::Entries,
        "helmcharts" | "helmchartinflationgenerator" => Field::Charts,
        _ if WITHOUT_FILES.contains(&key) => Field::Other,
        _ => return None,
    })
}

/// For a key of a patch, a replacement, a generator or a built-in plugin's config.
pub fn in_entry(key: &str) -> Field {
    match key {
        "path" | "env" | "envs" | "targetfilepath" => Field::Files,
        "files" => Field::KeyedFiles,
        "paths" => Field::FilesOrPatches,
        "replacements" => Field::Entries,
        _ => Field::Other,
    }
}

/// The built-in plugins that only read files and change objects.
pub const SAFE_PLUGINS: &[&str] = &[
    "AnnotationsTransformer",
    "ConfigMapGenerator",
    "HashTransformer",
    "ImageTagTransformer",
    "LabelTransformer",
    "NamespaceTransformer",
    "PatchJson6902Transformer",
    "PatchStrategicMergeTransformer",
    "PatchTransformer",
    "PrefixSuffixTransformer",
    "PrefixTransformer",
    "ReplacementTransformer",
    "ReplicaCountTransformer",
    "SecretGenerator",
    "SuffixTransformer",
    "ValueAddTransformer",
];

/// Whether kustomize would take `reference` for a URL or a git repository.
pub fn is_remote(reference: &str) -> bool {
    let reference = reference.to_lowercase();
    let first_part = reference.split('/').next().unwrap_or_default();
    let is_host = ["github.com", "gitlab.com", "bitbucket.org"].contains(&first_part);
    is_host || first_part.contains([':', '@']) || reference.contains("?ref=")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_and_repositories_are_remote_and_paths_are_not() {
        for remote in [
            "https://example.com/a.yaml",
            "file:///srv/repository//base",
            "git@example.com:org/repo.git",
            "git::example.com/org/repo",
            "GitHub.com/org/repo/config",
            "example.com/org/repo?ref=v1",
        ] {
            assert!(is_remote(remote), "{remote}");
        }
        for local in ["../rbac", "role.yaml", "bases/example.com_things.yaml"] {
            assert!(!is_remote(local), "{local}");
        }
    }
}
