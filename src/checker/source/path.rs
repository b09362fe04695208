//! Paths in a repository. They have `/` between their parts, and the root is the empty string.

/// Code under a directory with one of these names is not part of the product.
const TEST_AND_TOOL_DIRECTORIES: &[&str] = &[
    "test",
    "tests",
    "testing",
    "e2e",
    "example",
    "examples",
    "sample",
    "samples",
    "demo",
    "hack",
    "tools",
    "tool",
    "scripts",
    "docs",
    "doc",
    "site",
    "build",
    "contrib",
    "third_party",
    "experimental",
];

/// A path's directory and its last part.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub fn directory(path: &str) -> &str {
    split(path).0
}

pub fn base_name(path: &str) -> &str {
    split(path).1
}

pub fn join(directory: &str, rest: &str) -> String {
    if directory.is_empty() || rest.is_empty() {
        return format!("{directory}{rest}");
    }
    format!("{directory}/{rest}")
}

/// The rest of `path`, if it is `directory` or lies under it.
pub fn below<'p>(path: &'p str, directory: &str) -> Option<&'p str> {
    let rest = path.strip_prefix(directory)?;
    if directory.is_empty() || rest.is_empty() {
        return Some(rest);
    }
    rest.strip_prefix('/')
}

/// A directory as messages name it: the root is `.`.
pub fn shown(directory: &str) -> &str {
    if directory.is_empty() { "." } else { directory }
}

/// A path as a user wrote it, without `./` or a trailing `/`. The root is `.`.
pub fn tidy(path: &str) -> String {
    if path.starts_with('/') {
        return path.to_owned();
    }
    let parts: Vec<_> = path
        .split('/')
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    shown(&parts.join("/")).to_owned()
}

/// Whether the path is among a repository's tests, examples, tools or documentation.
pub fn is_test_or_tool(path: &str) -> bool {
    path.split('/')
        .any(|part| TEST_AND_TOOL_DIRECTORIES.contains(&part) || part.ends_with("-harness"))
}

/// Whether the `go` command skips this path when it looks for packages.
pub fn is_ignored_by_go(path: &str) -> bool {
    path.split('/')
        .any(|part| matches!(part, "vendor" | "testdata") || part.starts_with(['.', '_']))
}
