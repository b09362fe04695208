//! Reads build constraints, and markers such as `+kubebuilder:rbac`, from comments.

use super::ir::{File, Marker, TypeDecl};
use super::node::Comment;

/// The build tags of a Linux image for amd64.
const SET_TAGS: &[&str] = &["linux", "unix", "amd64"];
/// Tags that a product's build does not set.
const DEVELOPMENT_TAGS: &[&str] = &[
    "ignore",
    "tools",
    "test",
    "e2e",
    "integration",
    "mage",
    "generate",
    "gofuzz",
];
/// These exclude a file as a tag, and also as the suffix of its name.
const OTHER_PLATFORMS: &[&str] = &[
    "windows", "darwin", "freebsd", "netbsd", "openbsd", "solaris", "plan9", "js", "wasm", "arm",
    "arm64", "386", "s390x", "ppc64le", "riscv64",
];

/// Whether a build for Linux can include this file. A project's own tags may be set or not.
pub fn is_built(path: &str, source: &str) -> bool {
    if let Some((_, suffix)) = path.trim_end_matches(".go").rsplit_once('_')
        && OTHER_PLATFORMS.contains(&suffix)
    {
        return false;
    }
    let mut header = source
        .lines()
        .take_while(|line| !line.starts_with("package "));
    let constraint = header.find_map(|line| {
        line.strip_prefix("//go:build ")
            .or_else(|| line.strip_prefix("// +build "))
    });
    let Some(constraint) = constraint else {
        return true;
    };
    constraint
        .split("||")
        .any(|alternative| alternative.split("&&").all(can_be_true))
}

/// `term` is a build tag, or a tag negated with `!`.
fn can_be_true(term: &str) -> bool {
    let term = term.trim_matches([' ', '(', ')', '\r']);
    match term.strip_prefix('!') {
        Some(tag) => !SET_TAGS.contains(&tag),
        None => !DEVELOPMENT_TAGS.contains(&term) && !OTHER_PLATFORMS.contains(&term),
    }
}

/// The text of a marker comment, after its `// +`.
fn marker<'s>(comment: &Comment<'s>) -> Option<&'s str> {
    comment.text.strip_prefix("//")?.trim().strip_prefix('+')
}

/// The value of `name` in a marker's arguments, which look like `groups=apps,verbs={get,list}`.
fn argument<'s>(arguments: &'s str, name: &str) -> Option<&'s str> {
    let mut rest = arguments;
    while let Some((key, after)) = rest.split_once('=') {
        let end = if after.starts_with('{') {
            after.find('}')
        } else {
            after.find(',')
        };
        let (value, next) = after.split_at(end.unwrap_or(after.len()));
        if key.trim_matches([',', '}', ' ']) == name {
            return Some(value.trim_matches(['{', '"', ' ']));
        }
        rest = next;
    }
    None
}

/// Reads the markers that belong to the whole file.
pub fn read_file_markers(comments: &[Comment<'_>], file: &mut File) {
    for comment in comments {
        let Some(text) = marker(comment) else {
            continue;
        };
        if let Some(group) = text.strip_prefix("groupName=") {
            file.group = Some(group.trim_matches('"').into());
        } else if let Some(arguments) = text.strip_prefix("kubebuilder:rbac:") {
            let list = |name| -> Vec<String> {
                let items = argument(arguments, name)
                    .into_iter()
                    .flat_map(|value| value.split([';', ',']));
                items
                    .map(|item| item.trim_matches(['"', ' ']).to_owned())
                    .collect()
            };
            let groups = list("groups").into_iter().map(|group| {
                if group == "core" {
                    String::new()
                } else {
                    group
                }
            });
            file.markers.push(Marker {
                groups: groups.collect(),
                resources: list("resources"),
                resource_names: list("resourceNames"),
                namespace: argument(arguments, "namespace").map(str::to_owned),
                verbs: list("verbs"),
                line: comment.line,
            });
        }
    }
}

/// Reads the markers in the comments above a type: its plural, and whether it is cluster-scoped.
pub fn read_type_markers(comments: &[Comment<'_>], declared: &mut TypeDecl) {
    for text in comments.iter().filter_map(marker) {
        if let Some(arguments) = text.strip_prefix("kubebuilder:resource:") {
            if let Some(plural) = argument(arguments, "path") {
                declared.plural = Some(plural.into());
            }
            declared.cluster_scoped |= argument(arguments, "scope") == Some("Cluster");
        } else if let Some(plural) = text.strip_prefix("resourceName=") {
            declared.plural = Some(plural.into());
        } else if text == "genclient:nonNamespaced" {
            declared.cluster_scoped = true;
        }
    }
}
