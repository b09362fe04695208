//! A build, as Cloud Build describes it. A pull request controls much of its text.
//!
//! Steps' arguments and environments are left out on purpose: they can hold secrets.

use std::collections::BTreeMap;

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::Status;

pub const GLOBAL: &str = "global";

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Build {
    pub id: String,
    pub project_id: String,
    /// `projects/NUMBER/locations/LOCATION/builds/ID`; empty in old builds.
    pub name: String,
    pub status: Status,
    pub status_detail: Option<String>,
    pub build_trigger_id: Option<String>,
    pub create_time: Option<DateTime<Utc>>,
    pub start_time: Option<DateTime<Utc>>,
    pub finish_time: Option<DateTime<Utc>>,
    pub steps: Vec<Step>,
    pub results: Results,
    pub substitutions: BTreeMap<String, String>,
    pub tags: Vec<String>,
    pub log_url: Option<String>,
    pub logs_bucket: Option<String>,
    pub options: Options,
    pub failure_info: Option<FailureInfo>,
    pub approval: Option<Approval>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Step {
    pub id: Option<String>,
    /// The image that it runs in.
    pub name: String,
    pub status: Status,
    pub timing: Option<TimeSpan>,
    pub exit_code: Option<i32>,
    pub allow_failure: bool,
    pub allow_exit_codes: Vec<i32>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TimeSpan {
    pub start_time: Option<DateTime<Utc>>,
    pub end_time: Option<DateTime<Utc>>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Results {
    pub images: Vec<Image>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Image {
    pub name: String,
    pub digest: String,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Options {
    pub logging: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct FailureInfo {
    #[serde(rename = "type")]
    pub kind: String,
    pub detail: String,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Approval {
    /// `PENDING`, `APPROVED`, `REJECTED` or `CANCELLED`.
    pub state: String,
}

impl Build {
    /// `None` when absent or empty.
    pub fn substitution(&self, name: &str) -> Option<&str> {
        self.substitutions
            .get(name)
            .map(String::as_str)
            .filter(|value| !value.is_empty())
    }

    pub fn commit(&self) -> Option<&str> {
        self.substitution("COMMIT_SHA")
            .or_else(|| self.substitution("REVISION_ID"))
    }

    pub fn pull_request(&self) -> Option<i64> {
        self.substitution("_PR_NUMBER")?
            .parse()
            .ok()
            .filter(|number| *number > 0)
    }

    /// Whether a pull request set it off. A branch's build may only share its commit with one,
    /// which anyone can open, and must not be started or stopped on that one's behalf.
    pub fn is_for_pull_request(&self) -> bool {
        self.pull_request().is_some() || self.base_branch().is_some()
    }

    /// `OWNER/NAME`. Older builds have only [`Self::repository_short_name`].
    pub fn repository(&self) -> Option<&str> {
        self.substitution("REPO_FULL_NAME")
    }

    pub fn repository_short_name(&self) -> Option<&str> {
        self.substitution("REPO_NAME")
    }

    pub fn branch(&self) -> Option<&str> {
        self.substitution("_HEAD_BRANCH")
            .or_else(|| self.substitution("BRANCH_NAME"))
    }

    pub fn base_branch(&self) -> Option<&str> {
        self.substitution("_BASE_BRANCH")
    }

    pub fn trigger_name(&self) -> Option<&str> {
        self.substitution("TRIGGER_NAME")
    }

    pub fn parent_id(&self) -> Option<&str> {
        self.substitution("_PARENT_BUILD_ID")
    }

    pub fn location(&self) -> &str {
        self.name
            .split('/')
            .skip_while(|part| *part != "locations")
            .nth(1)
            .unwrap_or(GLOBAL)
    }

    /// The bucket and the object that hold the log, if one is written to Cloud Storage.
    pub fn log_object(&self) -> Option<(&str, String)> {
        if matches!(
            self.options.logging.as_deref(),
            Some("CLOUD_LOGGING_ONLY" | "STACKDRIVER_ONLY" | "NONE")
        ) {
            return None;
        }
        let path = self
            .logs_bucket
            .as_deref()?
            .trim_start_matches("gs://")
            .trim_end_matches('/');
        match path.split_once('/') {
            Some((bucket, folder)) => Some((bucket, format!("{folder}/log-{}.txt", self.id))),
            None => (!path.is_empty()).then(|| (path, format!("log-{}.txt", self.id))),
        }
    }

    pub fn duration(&self) -> Option<TimeDelta> {
        Some(self.finish_time? - self.start_time?)
    }

    /// The images' names, without those that only repeat a tagged image's digest.
    pub fn images(&self) -> Vec<&str> {
        let images = &self.results.images;
        let repeats = |image: &Image| {
            !image.is_tagged()
                && images
                    .iter()
                    .any(|other| other.is_tagged() && other.digest == image.digest)
        };
        images
            .iter()
            .filter(|image| !repeats(image))
            .map(|image| image.name.as_str())
            .collect()
    }

    /// The steps to blame, each with its index.
    pub fn failed_steps(&self) -> impl Iterator<Item = (usize, &Step)> {
        self.steps
            .iter()
            .enumerate()
            .filter(|(_, step)| step.status.is_failure() && !step.may_fail())
    }
}

impl Image {
    fn is_tagged(&self) -> bool {
        self.name
            .rsplit('/')
            .next()
            .is_some_and(|last| last.contains(':'))
    }
}

impl Step {
    pub fn label(&self) -> &str {
        self.id.as_deref().unwrap_or(&self.name)
    }

    pub fn duration(&self) -> Option<TimeDelta> {
        let timing = self.timing.as_ref()?;
        Some(timing.end_time? - timing.start_time?)
    }

    /// Whether the build goes on after this step's failure. Exit codes take precedence.
    pub fn may_fail(&self) -> bool {
        if self.allow_exit_codes.is_empty() {
            return self.allow_failure;
        }
        self.exit_code
            .is_some_and(|code| self.allow_exit_codes.contains(&code))
    }
}
