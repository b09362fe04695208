//! Reads helm's error for what a chart may lack. The chart writes part of it, so it is only a hint.

use std::sync::LazyLock;

use regex::Regex;

/// Helm names the template that it was rendering first, before any that this one includes.
static FIRST_TEMPLATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"([^\s"'(:]+)/(templates/[^\s"'):]+):([0-9]+)(?::[0-9]+)?\)?:?"#)
        .expect("the pattern is valid")
});

const MAX_MESSAGE_BYTES: usize = 4000;

/// An error while a template ran.
pub struct Refusal<'a> {
    /// Helm's name for the chart, as in `parent/charts/alias`.
    pub chart: &'a str,
    /// The template's path in that chart.
    pub template: &'a str,
    pub line: u32,
    pub message: &'a str,
    /// It comes from `required` or `fail`, and not from a fault such as a nil pointer.
    pub is_deliberate: bool,
}

impl<'a> Refusal<'a> {
    pub fn parse(errors: &'a str) -> Option<Self> {
        let (_, error) = errors.split_once("Error: ")?;
        if error.starts_with("parse error") {
            return None;
        }
        let found = FIRST_TEMPLATE.captures(error)?;
        let rest = &error[found.get(0)?.end()..];
        let message = rest.split("Use --debug flag").next()?.trim();
        Some(Self {
            chart: found.get(1)?.as_str(),
            template: found.get(2)?.as_str(),
            line: found[3].parse().ok()?,
            message: &message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)],
            is_deliberate: error.starts_with("execution error"),
        })
    }
}

/// Whether the `kubeVersion` in `Chart.yaml` rules out the version that helm was given.
pub fn is_about_kube_version(errors: &str) -> bool {
    errors.contains("Error: chart requires kubeVersion")
}

/// Whether other values could make the error go away.
pub fn depends_on_values(errors: &str) -> bool {
    Refusal::parse(errors).is_some() || errors.contains("Error: YAML parse error")
}

/// Names the flags and settings that could help, if any could.
pub fn advice(errors: &str) -> Option<&'static str> {
    if is_about_kube_version(errors) {
        return Some("Choose a version with `--kube-version`, or `kube_version` in the settings.");
    }
    if !depends_on_values(errors) {
        return None;
    }
    Some(
        "If the chart needs values, give them with `--set` or `-f`; if it needs an API, with \
         `--api-versions`. In the settings these are `set`, `values` and `api_versions`.",
    )
}
