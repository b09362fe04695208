//! Reads a CustomResourceDefinition.

use std::collections::BTreeSet;

use super::model::Crd;
use super::yaml::Node;

pub fn crd(spec: &Node<'_>) -> Crd {
    let mut versions = Vec::new();
    let mut subresources = BTreeSet::new();
    for version in spec.get("versions").items() {
        versions.extend(version.get("name").non_empty());
        subresources.extend(version.get("subresources").entries().map(|(name, _)| name));
    }
    // A `v1beta1` CRD has its version and subresources at the top.
    versions.extend(spec.get("version").non_empty());
    subresources.extend(spec.get("subresources").entries().map(|(name, _)| name));
    Crd {
        group: spec.get("group").string(),
        kind: spec.at("names.kind").string(),
        plural: spec.at("names.plural").string(),
        short_names: spec
            .at("names.shortNames")
            .items()
            .iter()
            .map(Node::string)
            .collect(),
        versions: versions.into_iter().map(str::to_owned).collect(),
        namespaced: spec.get("scope").text() != "Cluster",
        subresources: subresources.into_iter().map(str::to_owned).collect(),
    }
}
