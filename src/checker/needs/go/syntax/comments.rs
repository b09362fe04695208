//! What comments say: build constraints and markers.

use super::ir::{File, Marker};
use super::node::Comment;

const SET_TAGS: &[&str] = &["linux", "unix", "amd64"];
const UNSET_TAGS: &[&str] = &[
    "ignore",
    "tools",
    "test",
    "e2e",
    "integration",
    "mage",
    "generate",
    "gofuzz",
    "windows",
    "darwin",
    "freebsd",
    "netbsd",
    "openbsd",
    "solaris",
    "plan9",
    "js",
    "wasm",
    "arm",
    "arm64",
    "386",
    "s390x",
    "ppc64le",
    "riscv64",
];

/// Whether a build for Linux can include this file. A project's own tags may be set or not.
pub fn is_built(path: &str, source: &str) -> bool {
    let suffix = path
        .trim_end_matches(".go")
        .rsplit_once('_')
        .map_or("", |(_, suffix)| suffix);
    if UNSET_TAGS
        .iter()
        .skip_while(|tag| **tag != "windows")
        .any(|tag| *tag == suffix)
    {
        return false;
    }
    let mut header = source
        .lines()
        .take_while(|line| !line.starts_with("package "));
    let Some(constraint) = header.find_map(|line| {
        line.strip_prefix("//go:build ")
            .or_else(|| line.strip_prefix("// +build "))
    }) else {
        return true;
    };
    let holds = |term: &str| {
        let term = term.trim_matches([' ', '(', ')', '\r']);
        term.strip_prefix('!')
            .map_or(!UNSET_TAGS.contains(&term), |tag| !SET_TAGS.contains(&tag))
    };
    constraint.split("||").any(|all| all.split("&&").all(holds))
}

fn marker<'s>(comment: &Comment<'s>) -> Option<&'s str> {
    comment.text.strip_prefix("//")?.trim().strip_prefix('+')
}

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
pub fn read_markers(comments: &[Comment<'_>], file: &mut File) {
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
            let groups = list("groups")
                .into_iter()
                .map(|g| if g == "core" { String::new() } else { g });
            file.markers.push(Marker {
                groups: groups.collect(),
                resources: list("resources"),
                verbs: list("verbs"),
                line: comment.line,
            });
        }
    }
}

/// The plural that a type's markers give, and whether they make it cluster-scoped.
pub fn resource_markers<'s>(comments: &[Comment<'s>]) -> (Option<&'s str>, bool) {
    let (mut plural, mut cluster_scoped) = (None, false);
    for text in comments.iter().filter_map(marker) {
        if let Some(arguments) = text.strip_prefix("kubebuilder:resource:") {
            plural = argument(arguments, "path").or(plural);
            cluster_scoped |= argument(arguments, "scope") == Some("Cluster");
        }
        plural = text.strip_prefix("resourceName=").or(plural);
        cluster_scoped |= text == "genclient:nonNamespaced";
    }
    (plural, cluster_scoped)
}
