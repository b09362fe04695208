//! What an import path says about a package.

use crate::checker::source::path::{below, split};

pub const CONTROLLER_RUNTIME: &str = "sigs.k8s.io/controller-runtime";
pub const MULTICLUSTER_RUNTIME: &str = "sigs.k8s.io/multicluster-runtime";

/// The modules whose use of a client is covered by the models.
const MODELLED_MODULES: &[&str] = &[
    "k8s.io/api",
    "k8s.io/apimachinery",
    "k8s.io/apiserver",
    "k8s.io/client-go",
    "k8s.io/component-base",
    "k8s.io/klog",
    "k8s.io/utils",
    CONTROLLER_RUNTIME,
    "sigs.k8s.io/multicluster-runtime/pkg",
    "github.com/spf13/cobra",
    "github.com/spf13/pflag",
];

/// Whether the models stand in for a package, so that its source has nothing to add.
pub fn is_modelled(path: &str) -> bool {
    let is_standard = !path.contains('.');
    let mut modules = MODELLED_MODULES.iter();
    is_standard
        || path == MULTICLUSTER_RUNTIME
        || modules.any(|module| below(path, module).is_some())
}

/// The name by which a package is usually known: the last part of its path that is not a version.
pub fn package_name(path: &str) -> &str {
    if path.ends_with("/apis/meta/v1") {
        return "metav1";
    }
    let (parent, last) = split(path);
    let name = if is_version(last) {
        split(parent).1
    } else {
        last
    };
    name.split('.').next().unwrap_or(name)
}

/// An import path without parts such as `/v3`, so that all major versions of a module are equal.
pub fn without_major_version(path: &str) -> String {
    let is_major_version = |part: &str| {
        part.strip_prefix('v')
            .is_some_and(|number| number.parse::<u32>().is_ok())
    };
    let parts: Vec<&str> = path
        .split('/')
        .filter(|part| !is_major_version(part))
        .collect();
    parts.join("/")
}

/// Whether a package is Go's or Kubernetes's own.
pub fn is_well_known(path: &str) -> bool {
    path.starts_with("k8s.io/") || is_modelled(path)
}

/// Whether `text` is an API version, such as `v1` or `V2beta1`.
pub fn is_version(text: &str) -> bool {
    let Some(rest) = text.strip_prefix(['v', 'V']) else {
        return false;
    };
    let is_digit = |c: char| c.is_ascii_digit();
    rest.starts_with(is_digit) && matches!(rest.trim_matches(is_digit), "" | "alpha" | "beta")
}

/// Whether the last part of an import path is an API version.
pub fn is_versioned(path: &str) -> bool {
    is_version(split(path).1)
}

/// The `Apps` of `AppsV1beta1`.
pub fn without_version(accessor: &str) -> Option<&str> {
    let (group, version) = accessor.split_at(accessor.rfind('V')?);
    if group.is_empty() || !is_version(version) {
        return None;
    }
    Some(group)
}

/// The `apps` of `k8s.io/client-go/listers/apps/v1`.
pub fn group_directory(path: &str) -> String {
    let directory = split(split(path).0).1;
    directory
        .split('.')
        .next()
        .unwrap_or_default()
        .replace('-', "")
}

pub fn starts_with_any(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}
