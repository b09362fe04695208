//! One `[[repository]]` of the config.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::review;
use crate::checker;
use crate::service::model::{BuildSource, GLOBAL_LOCATION, Provider};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Repository {
    /// `OWNER/NAME`.
    pub name: String,
    /// Earlier names, which Cloud Build's triggers may still use.
    #[serde(default)]
    pub other_names: Vec<String>,
    /// Record what would be posted or started, and send none of it.
    #[serde(default)]
    pub shadow: bool,
    /// Without this or `actions`, the repository gets RBAC checks and no build results.
    pub cloud_build_project: Option<String>,
    /// The names or ids of the triggers whose builds count. Empty means all.
    #[serde(default)]
    pub triggers: Vec<String>,
    /// If this is present, workflow runs count as builds.
    pub actions: Option<super::actions::Actions>,
    #[serde(default)]
    pub comment: Comment,
    #[serde(default)]
    pub builds: super::builds::Builds,
    pub check: Option<checker::settings::Settings>,
    /// Where the code of its charts is, if not beside them.
    #[serde(default, rename = "source")]
    pub sources: Vec<Source>,
    #[serde(default)]
    pub review: Vec<review::Feature>,
    #[serde(default = "review::default_label_families")]
    pub labels: BTreeMap<String, review::LabelFamily>,
    /// The number of changed lines at which each `size/` label begins.
    #[serde(default = "review::default_sizes")]
    pub sizes: BTreeMap<String, u64>,
    /// Whether an owner must `/approve` their own pull request like any other.
    #[serde(default)]
    pub require_self_approval: bool,
    /// One of these must approve a pull request that widens the chart's permissions.
    #[serde(default)]
    pub permission_approvers: Vec<String>,
}

/// A `[[repository.source]]`: the chart installs the code of another repository.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    /// The chart's directory.
    pub chart: String,
    /// `OWNER/NAME`.
    pub repository: String,
}

/// How a build's result is posted.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Comment {
    pub template: Option<String>,
    /// Edit one comment for each trigger, instead of posting one for each build.
    pub sticky: bool,
}

impl Repository {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.name)
            .chain(&self.other_names)
            .map(String::as_str)
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.names().any(|own| own.eq_ignore_ascii_case(name))
    }

    /// Where the repository's builds come from, for all providers.
    pub fn build_sources(&self) -> Vec<BuildSource> {
        let mut sources = self.cloud_build_sources();
        if self.actions.is_some() {
            sources.push(BuildSource {
                provider: Provider::Actions,
                project: self.name.clone(),
                location: GLOBAL_LOCATION.to_owned(),
            });
        }
        sources
    }

    pub fn has_builds(&self) -> bool {
        !self.build_sources().is_empty()
    }

    /// One source for each of `builds.locations`.
    pub fn cloud_build_sources(&self) -> Vec<BuildSource> {
        let Some(project) = &self.cloud_build_project else {
            return Vec::new();
        };
        let source_in = |location: &String| BuildSource {
            provider: Provider::CloudBuild,
            project: project.clone(),
            location: location.clone(),
        };
        self.builds.locations.iter().map(source_in).collect()
    }
}

pub fn is_full_name(name: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty()
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    name.split_once('/')
        .is_some_and(|(owner, name)| is_part(owner) && is_part(name))
}
