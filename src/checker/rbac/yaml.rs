//! Writes roles and bindings as YAML, in the style of a hand-written chart.

use super::{GROUP, PolicyRule, Subject};

/// A role with `rules`, and its binding to one user. `write_namespace` turns a namespace into
/// YAML, so that a caller can put a template expression in its place.
pub fn role_and_binding(
    name: &str,
    namespace: Option<&str>,
    rules: &[PolicyRule],
    user: &str,
    write_namespace: impl Fn(&str) -> String,
) -> String {
    let name = scalar(name);
    let kind = if namespace.is_some() {
        "Role"
    } else {
        "ClusterRole"
    };
    let in_namespace = |namespace: &str| format!("  namespace: {}\n", write_namespace(namespace));
    let metadata = format!(
        "metadata:\n  name: {name}\n{}",
        namespace.map(in_namespace).unwrap_or_default()
    );
    let rules: String = rules.iter().map(PolicyRule::to_yaml).collect();
    let subject = Subject::for_user(user);
    let subject_namespace = if subject.namespace.is_empty() {
        String::new()
    } else {
        in_namespace(&subject.namespace)
    };
    format!(
        "apiVersion: {GROUP}/v1\nkind: {kind}\n{metadata}rules:\n{rules}---\n\
         apiVersion: {GROUP}/v1\nkind: {kind}Binding\n{metadata}\
         roleRef:\n  apiGroup: {GROUP}\n  kind: {kind}\n  name: {name}\n\
         subjects:\n- kind: {}\n  name: {}\n{subject_namespace}",
        subject.kind,
        scalar(&subject.name),
    )
}

/// `text` as a YAML string, quoted only where it has to be.
pub fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_lowercase())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
        && !["y", "n", "no", "on", "off", "yes", "true", "false", "null"].contains(&text);
    if is_plain {
        text.to_owned()
    } else {
        quoted(text)
    }
}

/// A JSON string is also a YAML one.
pub(super) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
