//! Cloud Build's JSON for a build, and its conversion to our [`Build`].
//!
//! Steps' arguments and environments are left out on purpose, because they can hold secrets.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::Deserialize;

use crate::service::model::ids::{BuildId, CommitSha, PullRequestNumber};
use crate::service::model::{Approval, Build, BuildEvent, Provider, State, Step};

/// The values of `options.logging` under which no log is written to Cloud Storage.
const LOGGING_WITHOUT_A_FILE: [&str; 3] = ["CLOUD_LOGGING_ONLY", "STACKDRIVER_ONLY", "NONE"];

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct BuildJson {
    pub id: String,
    project_id: String,
    /// `projects/NUMBER/locations/LOCATION/builds/ID`. Old builds have none.
    name: String,
    /// Our states have the same words as Cloud Build's.
    status: State,
    status_detail: Option<String>,
    build_trigger_id: Option<String>,
    create_time: Option<DateTime<Utc>>,
    start_time: Option<DateTime<Utc>>,
    finish_time: Option<DateTime<Utc>>,
    steps: Vec<StepJson>,
    results: Results,
    substitutions: BTreeMap<String, String>,
    tags: Vec<String>,
    log_url: Option<String>,
    logs_bucket: Option<String>,
    options: Options,
    failure_info: Option<FailureInfo>,
    approval: Option<ApprovalJson>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StepJson {
    id: Option<String>,
    /// The image that it runs in.
    name: String,
    status: State,
    timing: Option<TimeSpan>,
    exit_code: Option<i32>,
    allow_failure: bool,
    allow_exit_codes: Vec<i32>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TimeSpan {
    start_time: Option<DateTime<Utc>>,
    end_time: Option<DateTime<Utc>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Results {
    images: Vec<Image>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Image {
    name: String,
    digest: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Options {
    logging: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct FailureInfo {
    detail: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct ApprovalJson {
    /// `PENDING`, `APPROVED`, `REJECTED` or `CANCELLED`.
    state: String,
}

impl BuildJson {
    pub fn into_build(self) -> Build {
        let log_key = self.log_object();
        let log_download_url = log_key
            .as_ref()
            .map(|object| format!("https://storage.googleapis.com/{object}"));
        Build {
            id: BuildId::from(self.id.as_str()),
            provider: Provider::CloudBuild,
            // A retry is a new build with an id of its own.
            attempt: 1,
            location: self.location(),
            failure_detail: self.failure_detail().map(str::to_owned),
            reported_failed_step: self.reported_failed_step(),
            approval: self.approval(),
            event: self.event(),
            trigger_name: self.substitution(&["TRIGGER_NAME"]),
            repository: self.substitution(&["REPO_FULL_NAME"]),
            repository_short_name: self.substitution(&["REPO_NAME"]),
            pull_request: self.pull_request(),
            commit: self
                .substitution(&["COMMIT_SHA", "REVISION_ID"])
                .map(CommitSha::from),
            branch: self.substitution(&["_HEAD_BRANCH", "BRANCH_NAME"]),
            base_branch: self.substitution(&["_BASE_BRANCH"]),
            parent: self.substitution(&["_PARENT_BUILD_ID"]).map(BuildId::from),
            cluster: self.cluster(),
            images: self.image_names(),
            log_download_url,
            log_key,
            external_id: self.id,
            project: self.project_id,
            state: self.status,
            state_detail: self.status_detail,
            trigger_id: self.build_trigger_id,
            created_at: self.create_time,
            started_at: self.start_time,
            finished_at: self.finish_time,
            steps: self.steps.into_iter().map(StepJson::into_step).collect(),
            variables: self.substitutions,
            log_url: self.log_url,
        }
    }

    /// The value of the first of `names` that is set and not empty.
    fn substitution(&self, names: &[&str]) -> Option<String> {
        for name in names {
            if let Some(value) = self.substitutions.get(*name)
                && !value.is_empty()
            {
                return Some(value.clone());
            }
        }
        None
    }

    fn pull_request(&self) -> Option<PullRequestNumber> {
        let number: i64 = self.substitution(&["_PR_NUMBER"])?.parse().ok()?;
        if number <= 0 {
            return None;
        }
        Some(PullRequestNumber(number))
    }

    fn event(&self) -> BuildEvent {
        // A rerun from GitHub's page can lose the number and keep the base branch.
        if self.pull_request().is_some() || self.substitution(&["_BASE_BRANCH"]).is_some() {
            BuildEvent::PullRequest
        } else if self.substitution(&["TAG_NAME"]).is_some() {
            BuildEvent::Tag
        } else {
            BuildEvent::Other
        }
    }

    fn location(&self) -> Option<String> {
        let (_, rest) = self.name.split_once("/locations/")?;
        let (location, _) = rest.split_once('/')?;
        Some(location.to_owned())
    }

    fn approval(&self) -> Approval {
        match &self.approval {
            None => Approval::NotRequired,
            Some(approval) if approval.state == "APPROVED" => Approval::Granted,
            Some(_) => Approval::NotGranted,
        }
    }

    fn failure_detail(&self) -> Option<&str> {
        let detail = &self.failure_info.as_ref()?.detail;
        if detail.is_empty() {
            return None;
        }
        Some(detail)
    }

    /// Reads the 3 in `Build step failure: build step 3 "golang" failed`.
    fn reported_failed_step(&self) -> Option<usize> {
        let (_, rest) = self.failure_detail()?.split_once("build step ")?;
        rest.split(' ').next()?.parse().ok()
    }

    /// Reads a substitution such as `_TEST_CLUSTER_NAME`, or else a tag `cluster-NAME`.
    fn cluster(&self) -> Option<String> {
        for (name, value) in &self.substitutions {
            let names_a_cluster = name.ends_with("_CLUSTER_NAME") || name.ends_with("_CLUSTER");
            if names_a_cluster && !value.is_empty() {
                return Some(value.clone());
            }
        }
        for tag in &self.tags {
            if let Some(cluster) = tag.strip_prefix("cluster-") {
                return Some(cluster.to_owned());
            }
        }
        None
    }

    /// Cloud Build can list an image twice, with and without its tag. Only the tagged one is kept.
    fn image_names(&self) -> Vec<String> {
        let images = &self.results.images;
        let mut names = Vec::new();
        for image in images {
            let is_listed_with_a_tag = images
                .iter()
                .any(|other| other.is_tagged() && other.digest == image.digest);
            if image.is_tagged() || !is_listed_with_a_tag {
                names.push(image.name.clone());
            }
        }
        names
    }

    /// `BUCKET/OBJECT`, if the log is written to Cloud Storage.
    fn log_object(&self) -> Option<String> {
        if let Some(logging) = &self.options.logging
            && LOGGING_WITHOUT_A_FILE.contains(&logging.as_str())
        {
            return None;
        }
        let bucket = self.logs_bucket.as_deref()?;
        let folder = bucket.trim_start_matches("gs://").trim_end_matches('/');
        if folder.is_empty() {
            return None;
        }
        Some(format!("{folder}/log-{}.txt", self.id))
    }
}

impl Image {
    /// A colon before the last slash belongs to the registry's port.
    fn is_tagged(&self) -> bool {
        let last_part = self.name.rsplit('/').next().unwrap_or_default();
        last_part.contains(':')
    }
}

impl StepJson {
    fn into_step(self) -> Step {
        let may_fail = self.may_fail();
        let timing = self.timing.unwrap_or_default();
        Step {
            name: self.id,
            runs: self.name,
            state: self.status,
            exit_code: self.exit_code,
            may_fail,
            started_at: timing.start_time,
            finished_at: timing.end_time,
            ..Step::default()
        }
    }

    /// `allowExitCodes` takes precedence over `allowFailure`.
    fn may_fail(&self) -> bool {
        if self.allow_exit_codes.is_empty() {
            return self.allow_failure;
        }
        self.exit_code
            .is_some_and(|code| self.allow_exit_codes.contains(&code))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn convert(json: Value) -> Build {
        let json: BuildJson = serde_json::from_value(json).unwrap();
        json.into_build()
    }

    #[test]
    fn allowed_exit_codes_take_precedence_over_allow_failure() {
        let build = convert(json!({"steps": [
            {"allowFailure": true},
            {"exitCode": 3, "allowExitCodes": [3]},
            {"exitCode": 1, "allowExitCodes": [3], "allowFailure": true},
            {"exitCode": 1},
        ]}));
        let may_fail: Vec<_> = build.steps.iter().map(|step| step.may_fail).collect();
        assert_eq!(may_fail, [true, true, false, false]);
    }

    #[test]
    fn the_failure_detail_names_a_step() {
        let detail = "Build step failure: build step 1 \"golang\" failed";
        let build = convert(json!({"failureInfo": {"detail": detail}}));
        assert_eq!(build.reported_failed_step, Some(1));
    }

    #[test]
    fn an_image_that_is_listed_twice_is_kept_with_its_tag() {
        let build = convert(json!({"results": {"images": [
            {"name": "registry.example:5000/a", "digest": "1"},
            {"name": "registry.example:5000/a:v1", "digest": "1"},
            {"name": "registry.example/b", "digest": "2"},
        ]}}));
        assert_eq!(
            build.images,
            ["registry.example:5000/a:v1", "registry.example/b"]
        );
    }

    #[test]
    fn the_substitutions_tell_what_set_a_build_off() {
        for (substitutions, event) in [
            (json!({"_PR_NUMBER": "7"}), BuildEvent::PullRequest),
            (json!({"_BASE_BRANCH": "main"}), BuildEvent::PullRequest),
            (json!({"TAG_NAME": "v1"}), BuildEvent::Tag),
            (
                json!({"_PR_NUMBER": "0", "TAG_NAME": ""}),
                BuildEvent::Other,
            ),
        ] {
            let build = convert(json!({"substitutions": substitutions}));
            assert_eq!(build.event, event, "{substitutions}");
        }
    }
}
