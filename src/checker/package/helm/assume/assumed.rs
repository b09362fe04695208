//! The assumptions of one render.

use serde_json::{Value, json};

use super::values::{Filling, ValuePath};
use crate::checker::package::assumption::{Assumption, AssumptionKind};
use crate::checker::source::Location;

#[derive(Clone, Default)]
pub struct Assumed {
    pub(super) values: Vec<AssumedValue>,
    /// Its path in the chart.
    pub ci_file: Option<String>,
    pub api_versions: Vec<String>,
    pub kube_version: Option<String>,
}

#[derive(Clone)]
pub(super) struct AssumedValue {
    pub path: ValuePath,
    pub value: Value,
    pub kind: AssumptionKind,
    pub asked_at: Option<Location>,
}

impl Assumed {
    /// The text of a values file, if any single values are assumed.
    pub fn values_file(&self) -> Option<String> {
        if self.values.is_empty() {
            return None;
        }
        let mut root = json!({});
        for assumed in &self.values {
            let mut place = &mut root;
            for key in assumed.path.keys() {
                if !place.is_object() {
                    *place = json!({});
                }
                place = &mut place[key.as_str()];
            }
            *place = assumed.value.clone();
        }
        Some(root.to_string())
    }

    pub(super) fn fill(
        &mut self,
        path: &ValuePath,
        filling: &Filling,
        asked_at: Option<&Location>,
    ) {
        self.values.push(AssumedValue {
            path: path.clone(),
            value: filling.value.clone(),
            kind: filling.kind,
            asked_at: asked_at.cloned(),
        });
    }

    pub(super) fn has_value(&self, path: &ValuePath) -> bool {
        self.values.iter().any(|value| value.path.overlaps(path))
    }

    pub(super) fn list(&self) -> Vec<Assumption> {
        let mut list = Vec::new();
        let mut add = |kind, name: &str, location| {
            list.push(Assumption {
                kind,
                name: name.to_owned(),
                location,
            });
        };
        if let Some(version) = &self.kube_version {
            add(AssumptionKind::KubeVersion, version, None);
        }
        for api in &self.api_versions {
            add(AssumptionKind::ApiVersion, api, None);
        }
        if let Some(file) = &self.ci_file {
            add(AssumptionKind::CiFile, file, None);
        }
        for value in &self.values {
            add(value.kind, &value.path.to_string(), value.asked_at.clone());
        }
        list
    }
}
