//! Which steps of a failed build are to blame.

use crate::service::providers::cloud_build::build::Step;
use crate::service::providers::cloud_build::{Build, Status};

/// Each with its index. A step that may fail is never among them.
pub fn blamed(build: &Build) -> Vec<(usize, &Step)> {
    let failed: Vec<_> = build.failed_steps().collect();
    if !failed.is_empty() || !build.status.is_failure() {
        return failed;
    }
    // The build's own timeout leaves its running steps without a verdict.
    let was_interrupted = |step: &Step| {
        build.status == Status::Timeout
            && matches!(
                step.status,
                Status::Working | Status::Cancelled | Status::Timeout
            )
            && step.timing.is_some()
    };
    let named = index_in_detail(build);
    let steps = build.steps.iter().enumerate();
    steps
        .filter(|(index, step)| was_interrupted(step) || named == Some(*index) && !step.may_fail())
        .collect()
}

/// What the blamed steps are called in history, where two without an id must not be confused.
pub fn blamed_names(build: &Build) -> Vec<(usize, String)> {
    blamed(build)
        .into_iter()
        .map(|(index, step)| (index, name(index, step)))
        .collect()
}

pub fn name(index: usize, step: &Step) -> String {
    step.id
        .clone()
        .unwrap_or_else(|| format!("{index}: {}", step.name))
}

/// As in `Build step failure: build step 3 "golang" failed`.
fn index_in_detail(build: &Build) -> Option<usize> {
    build
        .failure_info
        .as_ref()?
        .detail
        .split_once("build step ")?
        .1
        .split(' ')
        .next()?
        .parse()
        .ok()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn names(build: Value) -> Vec<String> {
        blamed_names(&serde_json::from_value(build).unwrap())
            .into_iter()
            .map(|(_, name)| name)
            .collect()
    }

    #[test]
    fn steps_that_may_fail_or_were_only_stopped_are_spared() {
        let steps = json!([
            {"id": "optional", "status": "FAILURE", "allowFailure": true},
            {"id": "tolerated", "status": "FAILURE", "exitCode": 3, "allowExitCodes": [3]},
            {"id": "parallel", "status": "CANCELLED", "timing": {}},
            {"name": "golang", "status": "FAILURE", "exitCode": 1, "allowExitCodes": [3]},
        ]);
        assert_eq!(
            names(json!({"status": "FAILURE", "steps": steps})),
            ["3: golang"]
        );
    }

    #[test]
    fn a_timeout_blames_what_was_running() {
        let steps = json!([{"id": "slow", "status": "WORKING", "timing": {}}, {"id": "next", "status": "QUEUED"}]);
        assert_eq!(
            names(json!({"status": "TIMEOUT", "steps": steps})),
            ["slow"]
        );
    }

    #[test]
    fn the_failures_detail_stands_in_for_statuses() {
        let info = json!({"detail": "Build step failure: build step 1 \"golang\" failed"});
        let build =
            json!({"status": "FAILURE", "failureInfo": info, "steps": [{"id": "a"}, {"id": "b"}]});
        assert_eq!(names(build), ["b"]);
    }
}
