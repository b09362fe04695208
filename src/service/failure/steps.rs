//! Which steps of a failed build are to blame.

use crate::service::model::{Build, State, Step};

#[derive(Clone, Debug)]
pub struct BlamedStep {
    /// Its index in the build's steps.
    pub index: usize,
    /// See [`name`].
    pub name: String,
}

/// The steps that failed the build. A step that may fail is not among them.
pub fn blamed(build: &Build) -> Vec<BlamedStep> {
    let failed = steps_where(build, |_, step| step.state.is_failure() && !step.may_fail);
    if !failed.is_empty() || !build.state.is_failure() {
        return failed;
    }
    // The build failed, though no step's state says so.
    steps_where(build, |index, step| {
        let is_reported = build.reported_failed_step == Some(index) && !step.may_fail;
        is_reported || was_stopped_by_timeout(build, step)
    })
}

/// What a step is called in comments and history. A step without a name gets its index, since two
/// such steps often run the same image.
pub fn name(index: usize, step: &Step) -> String {
    match &step.name {
        Some(name) => name.clone(),
        None => format!("{index}: {}", step.runs),
    }
}

fn steps_where(build: &Build, is_blamed: impl Fn(usize, &Step) -> bool) -> Vec<BlamedStep> {
    let mut blamed = Vec::new();
    for (index, step) in build.steps.iter().enumerate() {
        if is_blamed(index, step) {
            let name = name(index, step);
            blamed.push(BlamedStep { index, name });
        }
    }
    blamed
}

fn was_stopped_by_timeout(build: &Build, step: &Step) -> bool {
    let was_stopped = matches!(
        step.state,
        State::Running | State::Cancelled | State::TimedOut
    );
    build.state == State::TimedOut && was_stopped && step.started_at.is_some()
}

#[cfg(test)]
mod tests {
    use chrono::Utc;

    use super::*;
    use crate::service::model::Provider;

    fn build(state: State, steps: Vec<Step>) -> Build {
        Build {
            steps,
            ..Build::new(Provider::CloudBuild, "b1", state)
        }
    }

    fn step(name: &str, state: State) -> Step {
        Step {
            name: Some(name.to_owned()),
            state,
            ..Step::default()
        }
    }

    fn started(step: Step) -> Step {
        Step {
            started_at: Some(Utc::now()),
            ..step
        }
    }

    fn blamed_names(build: &Build) -> Vec<String> {
        blamed(build).into_iter().map(|step| step.name).collect()
    }

    #[test]
    fn steps_that_may_fail_or_were_cancelled_are_not_blamed() {
        let optional = Step {
            may_fail: true,
            ..step("optional", State::Failed)
        };
        let parallel = started(step("parallel", State::Cancelled));
        let unnamed = Step {
            runs: "golang".to_owned(),
            state: State::Failed,
            ..Step::default()
        };
        let build = build(State::Failed, vec![optional, parallel, unnamed]);
        assert_eq!(blamed_names(&build), ["2: golang"]);
    }

    #[test]
    fn a_timeout_blames_the_steps_that_were_running() {
        let slow = started(step("slow", State::Running));
        let build = build(State::TimedOut, vec![slow, step("next", State::Queued)]);
        assert_eq!(blamed_names(&build), ["slow"]);
    }

    #[test]
    fn the_provider_names_the_step_when_the_steps_have_no_state() {
        let steps = vec![step("a", State::Unknown), step("b", State::Unknown)];
        let mut build = build(State::Failed, steps);
        build.reported_failed_step = Some(1);
        assert_eq!(blamed_names(&build), ["b"]);
    }
}
