//! Converts workflow runs and their jobs to our [`Build`] and its steps.

use crate::service::github::actions::{Job, Progress, WorkflowRun};
use crate::service::github::pulls::{Branch, PullRequest};
use crate::service::github::repo::Repository;
use crate::service::model::ids::{BuildId, WORKFLOW_RUN_PREFIX};
use crate::service::model::{Approval, Build, BuildEvent, Provider, State, Step};

const NO_JOB_STARTED: &str = "No job started. The workflow's file may be invalid.";

/// `repository` is the `OWNER/NAME` in which it ran. Returns `None` for a run that builds no code,
/// such as one that answers a comment. Those name the default branch, but say nothing about it.
pub fn build_of(run: &WorkflowRun, repository: &str) -> Option<Build> {
    let event = match run.event.as_str() {
        "pull_request" | "pull_request_target" => BuildEvent::PullRequest,
        "release" => BuildEvent::Tag,
        "push" | "merge_group" | "schedule" | "workflow_dispatch" => BuildEvent::Other,
        _ => return None,
    };
    let attempt = run.run_attempt.unwrap_or(1);
    let external_id = run.id.to_string();
    let file = workflow_file(if run.path.is_empty() {
        &run.name
    } else {
        &run.path
    });
    // A workflow often runs twice on one commit, for the push and for the pull request. They test
    // different trees, so neither may count as a rerun of the other.
    let trigger_name = match run.event.as_str() {
        "pull_request" => file.to_owned(),
        other => format!("{file} ({other})"),
    };
    let mut build = Build {
        id: id_of(&external_id, attempt),
        attempt,
        project: repository.to_owned(),
        event,
        trigger_id: Some(file.to_owned()),
        trigger_name: Some(trigger_name),
        repository: Some(repository.to_owned()),
        commit: Some(run.head_sha.clone()),
        branch: branch_of(run, repository),
        created_at: run.run_started_at.or(run.created_at),
        log_url: page_of(run, attempt),
        ..Build::new(Provider::Actions, &external_id, state_of(&run.progress))
    };
    if build.is_for_pull_request()
        && let Some(pull) = named_pull_request(run)
    {
        build.pull_request = Some(pull.number);
        build.base_branch = Some(pull.base.name.clone());
    }
    add_progress(&mut build, run);
    Some(build)
}

/// The name by which people know a workflow: `ci.yml` for `.github/workflows/ci.yml`. A workflow
/// that an organisation requires has a revision after its path.
pub fn workflow_file(path: &str) -> &str {
    let without_revision = path.split('@').next().unwrap_or(path);
    without_revision.rsplit('/').next().unwrap_or(path)
}

fn id_of(run: &str, attempt: u32) -> BuildId {
    BuildId(format!("{WORKFLOW_RUN_PREFIX}{run}-{attempt}"))
}

fn page_of(run: &WorkflowRun, attempt: u32) -> Option<String> {
    let url = run.html_url.as_deref()?;
    let run_page = url.split("/attempts/").next()?;
    Some(format!("{run_page}/attempts/{attempt}"))
}

/// A fork's branch is `OWNER:BRANCH`, so that a fork's `main` never passes for ours.
fn branch_of(run: &WorkflowRun, repository: &str) -> Option<String> {
    let branch = run.head_branch.as_ref()?;
    let head = &run.head_repository.as_ref()?.full_name;
    // The run has the repository's present name, which the caller may not know yet.
    if *head == run.repository.full_name || head.eq_ignore_ascii_case(repository) {
        return Some(branch.clone());
    }
    let owner = head.split('/').next()?;
    Some(format!("{owner}:{branch}"))
}

/// The one pull request to this repository that comes from the run's own branch.
fn named_pull_request(run: &WorkflowRun) -> Option<&PullRequest> {
    let head_repository = run.head_repository.as_ref()?;
    let mut matching = run.pull_requests.iter().flatten().filter(|pull| {
        is_in(&pull.base, &run.repository)
            && is_in(&pull.head, head_repository)
            && run.head_branch.as_ref() == Some(&pull.head.name)
    });
    let first = matching.next()?;
    matching.next().is_none().then_some(first)
}

fn is_in(branch: &Branch, repository: &Repository) -> bool {
    branch
        .repo
        .as_ref()
        .is_some_and(|own| own.id == repository.id)
}

fn add_progress(build: &mut Build, run: &WorkflowRun) {
    let conclusion = run.progress.conclusion.as_str();
    if build.is_awaiting_approval() {
        build.approval = Approval::NotGranted;
    }
    if matches!(conclusion, "skipped" | "stale") {
        build.state_detail = Some(format!("GitHub marked this run as {conclusion}."));
    } else if conclusion == "startup_failure" {
        build.failure_detail = Some(NO_JOB_STARTED.to_owned());
    } else if build.state == State::Running || build.state.is_finished() {
        build.started_at = build.created_at;
    }
    if build.state.is_finished() {
        build.finished_at = run.updated_at;
    }
}

fn state_of(progress: &Progress) -> State {
    match (progress.status.as_str(), progress.conclusion.as_str()) {
        // GitHub calls a fork's held run completed, though it has not begun.
        ("action_required", _) | (_, "action_required") => State::AwaitingApproval,
        ("requested" | "queued" | "pending", _) => State::Queued,
        // A run that is `waiting` has a job that waits for its environment's reviewers.
        ("in_progress" | "waiting", _) => State::Running,
        ("completed", "success" | "neutral") => State::Passed,
        ("completed", "failure" | "startup_failure") => State::Failed,
        ("completed", "timed_out") => State::TimedOut,
        ("completed", "cancelled" | "skipped" | "stale") => State::Cancelled,
        // The conclusion can lag behind the status. The sweep asks again.
        ("completed", "") => State::Running,
        ("completed", other) | (other, _) => State::Other(other.to_uppercase()),
    }
}

/// Gives a finished build its steps.
pub fn add_jobs(build: &mut Build, mut jobs: Vec<Job>) {
    // GitHub's order changes between calls. Jobs that never ran go last.
    jobs.sort_by_key(|job| (is_skipped(job), job.started_at, job.id));
    build.steps = jobs.iter().map(step_of).collect();
    for step in &mut build.steps {
        // Only `continue-on-error` lets a run pass although a job failed.
        step.may_fail = build.state == State::Passed && step.state.is_failure();
    }

    let has_timed_out = |step: &Step| step.state == State::TimedOut;
    if build.state == State::Cancelled && build.steps.iter().any(has_timed_out) {
        build.state = State::TimedOut;
    }

    // A run that was never approved can end as failed. It must not count as having run, because
    // rerunning it would run its code.
    let first_start = build.steps.iter().filter_map(|step| step.started_at).min();
    // Jobs that an attempt did not repeat keep their earlier times.
    build.started_at = first_start.map(|start| start.max(build.created_at.unwrap_or(start)));
    if jobs.is_empty() && build.state.is_failure() {
        build.failure_detail = Some(NO_JOB_STARTED.to_owned());
    }
}

fn is_skipped(job: &Job) -> bool {
    job.progress.conclusion == "skipped"
}

fn step_of(job: &Job) -> Step {
    let name = Some(job.name.clone());
    if is_skipped(job) {
        // In a finished build, this is the state of a step that never ran.
        return Step {
            name,
            state: State::Queued,
            ..Step::default()
        };
    }
    let mut parts = job.steps.iter().map(step_of);
    Step {
        name,
        external_id: job.id.map(|id| id.to_string()),
        state: state_of(&job.progress),
        started_at: job.started_at,
        finished_at: job.completed_at,
        failed_part: parts.find(|part| part.state.is_failure()).map(Box::new),
        ..Step::default()
    }
}

/// Another attempt of the same run, with only what all attempts have in common.
pub fn other_attempt(build: &Build, attempt: u32, state: State) -> Build {
    Build {
        id: id_of(&build.external_id, attempt),
        attempt,
        project: build.project.clone(),
        event: build.event,
        trigger_id: build.trigger_id.clone(),
        trigger_name: build.trigger_name.clone(),
        repository: build.repository.clone(),
        pull_request: build.pull_request,
        commit: build.commit.clone(),
        branch: build.branch.clone(),
        base_branch: build.base_branch.clone(),
        ..Build::new(Provider::Actions, &build.external_id, state)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::service::model::ids::PullRequestNumber;

    fn convert(changes: Value) -> Option<Build> {
        let ours = json!({"id": 1, "full_name": "example/operator"});
        let mut run = json!({
            "id": 7, "path": ".github/workflows/ci.yml", "event": "pull_request", "head_branch": "main",
            "status": "completed", "conclusion": "failure", "created_at": "2024-05-01T10:00:00Z",
            "repository": ours, "head_repository": ours,
        });
        let changes = changes.as_object().unwrap().clone();
        run.as_object_mut().unwrap().extend(changes);
        build_of(&serde_json::from_value(run).unwrap(), "example/operator")
    }

    #[test]
    fn only_a_run_that_began_counts_as_having_run() {
        for (status, conclusion, state, has_run) in [
            ("completed", Some("action_required"), "PENDING", false),
            ("completed", Some("skipped"), "CANCELLED", false),
            ("completed", Some("startup_failure"), "FAILURE", false),
            ("completed", Some("timed_out"), "TIMEOUT", true),
            ("completed", Some("exploded"), "EXPLODED", false),
            ("completed", None, "WORKING", true),
            ("pending", None, "QUEUED", false),
        ] {
            let build = convert(json!({"status": status, "conclusion": conclusion})).unwrap();
            assert_eq!((build.state.as_str(), build.has_run()), (state, has_run));
        }
        let mut without_jobs = convert(json!({})).unwrap();
        add_jobs(&mut without_jobs, Vec::new());
        assert!(!without_jobs.has_run());
    }

    #[test]
    fn the_trigger_is_the_file_and_the_event() {
        let required = json!({"path": "example/shared/.github/workflows/scan.yml@refs/heads/main"});
        assert_eq!(convert(required).unwrap().trigger(), "scan.yml");
        let pushed = convert(json!({"event": "push", "run_attempt": 2})).unwrap();
        assert_eq!(
            (&*pushed.id, pushed.trigger()),
            ("actions-7-2", "ci.yml (push)")
        );
        assert_eq!(convert(json!({"event": "issue_comment"})), None);
    }

    #[test]
    fn a_listed_pull_request_counts_only_if_it_is_from_the_runs_branch_to_us() {
        let pull = |number: i64, from: i64, to: i64| {
            let side = |repo| json!({"ref": "main", "repo": {"id": repo}});
            json!({"number": number, "head": side(from), "base": side(to)})
        };
        let listed = json!([pull(4, 1, 9), pull(5, 1, 1), null]);
        let own = convert(json!({"pull_requests": listed})).unwrap();
        assert_eq!(own.pull_request, Some(PullRequestNumber(5)));

        let fork = json!({"id": 2, "full_name": "author/operator"});
        let forked = convert(json!({"pull_requests": listed, "head_repository": fork})).unwrap();
        assert_eq!(forked.pull_request, None);
        assert_eq!(forked.branch.as_deref(), Some("author:main"));
    }
}
