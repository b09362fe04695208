//! Finds the jobs that ran out of time.
//!
//! GitHub reports a job that exceeds its `timeout-minutes` as cancelled. Only an annotation on the
//! job tells it apart from one that a person or a newer run stopped.

use chrono::TimeDelta;

use crate::service::github::actions::Job;
use crate::service::github::{Error, Repo};

const ANNOTATION: &str = "has exceeded the maximum execution time";
/// No limit is shorter.
const SHORTEST_LIMIT: TimeDelta = TimeDelta::minutes(1);
/// Each job costs a call, and a cancelled matrix can have hundreds.
const MAX_JOBS: usize = 3;

/// Changes the conclusion of such jobs, and of the steps that they were in, to `timed_out`.
pub async fn mark(repo: &Repo, jobs: &mut [Job]) -> Result<(), Error> {
    let mut suspects: Vec<_> = jobs
        .iter_mut()
        .filter(|job| may_have_timed_out(job))
        .collect();
    // One job's timeout can cancel the others, so it is among the first to end.
    suspects.sort_by_key(|job| job.completed_at);
    for job in suspects.into_iter().take(MAX_JOBS) {
        let Some(id) = job.id else {
            continue;
        };
        let annotations = match repo.job_annotations(id).await {
            Ok(annotations) => annotations,
            // A token may lack access to checks.
            Err(error) if error.is_permanent() => return Ok(()),
            Err(error) => return Err(error),
        };
        if annotations
            .iter()
            .any(|annotation| annotation.message.contains(ANNOTATION))
        {
            set_timed_out(job);
        }
    }
    Ok(())
}

fn may_have_timed_out(job: &Job) -> bool {
    match (job.started_at, job.completed_at) {
        (Some(start), Some(end)) => is_cancelled(job) && end - start >= SHORTEST_LIMIT,
        _ => false,
    }
}

fn is_cancelled(job: &Job) -> bool {
    job.progress.conclusion == "cancelled"
}

fn set_timed_out(job: &mut Job) {
    job.progress.conclusion = "timed_out".to_owned();
    if let Some(step) = job.steps.iter_mut().find(|step| is_cancelled(step)) {
        set_timed_out(step);
    }
}
