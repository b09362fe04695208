//! Leaves the schemas out of CRDs. No check reads them, and they take most of kustomize's time and
//! memory: a few megabytes of them are common.

use std::collections::BTreeSet;

use crate::checker::package::objects::yaml::{self, Node};

const KEY: &str = "openAPIV3Schema";

/// The file with an empty schema in place of each. `None` unless it holds CRDs and nothing else.
pub fn without_schemas(text: &str) -> Option<String> {
    if !text.contains(KEY) {
        return None;
    }
    let mut key_lines = BTreeSet::new();
    let mut has_only_crds = true;
    let parsed = yaml::each_document(text, |document| {
        has_only_crds &= document.get("kind").text() == "CustomResourceDefinition";
        key_lines.extend(schema_lines(&document));
        Ok(())
    });
    if parsed.is_err() || !has_only_crds {
        return None;
    }

    let mut kept = String::new();
    // The indent of the key whose value is being left out.
    let mut key_indent = None;
    for (line, number) in text.lines().zip(1..) {
        let indent = line.len() - line.trim_start().len();
        if key_indent.is_some_and(|key| indent > key || line.trim().is_empty()) {
            continue;
        }
        key_indent = None;
        kept += line;
        if key_lines.contains(&number) && line.trim().strip_suffix(':') == Some(KEY) {
            key_indent = Some(indent);
            kept += " {type: object}";
        }
        kept.push('\n');
    }
    Some(kept)
}

fn schema_lines(crd: &Node<'_>) -> Vec<u32> {
    let mut lines = Vec::from_iter(crd.at("spec.validation").key_line(KEY));
    for version in crd.at("spec.versions").items() {
        lines.extend(version.get("schema").key_line(KEY));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    const CRD: &str = "\
kind: CustomResourceDefinition
spec:
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: |
          Long.

        type: object
    subresources: {status: {}}
";

    #[test]
    fn only_a_file_of_crds_loses_its_schemas() {
        let kept = without_schemas(CRD).unwrap();
        let end = "openAPIV3Schema: {type: object}\n    subresources: {status: {}}\n";
        assert!(kept.ends_with(end), "{kept}");
        assert_eq!(without_schemas(&format!("{CRD}---\nkind: Role\n")), None);
    }
}
