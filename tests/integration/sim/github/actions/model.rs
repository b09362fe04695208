//! Workflows, and the attempts of their runs.

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::json;

use crate::sim::github::model::{DEFAULT_BRANCH, PullId, now};
use crate::sim::world::World;

#[derive(Default)]
pub struct Actions {
    pub workflows: Vec<InstalledWorkflow>,
    /// Every attempt of every run, oldest first.
    pub attempts: Vec<RunAttempt>,
    /// The links to logs that have been given out, each with its log.
    pub log_links: std::collections::HashMap<String, String>,
}

#[derive(Clone, Debug)]
pub struct Workflow {
    pub file: String,
    /// `pull_request`, or `push` for pushes to `main`.
    pub event: &'static str,
    /// `None` if a fork's runs need no approval.
    pub approval: Option<AfterApproval>,
}

/// GitHub does not document which of these it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AfterApproval {
    SameAttempt,
    NewAttempt,
}

impl Workflow {
    pub fn pull_request(file: &str) -> Self {
        Self {
            file: file.to_owned(),
            event: "pull_request",
            approval: None,
        }
    }

    pub fn push(file: &str) -> Self {
        Self {
            event: "push",
            ..Self::pull_request(file)
        }
    }

    /// Holds a fork's runs until somebody approves them.
    pub fn holding_forks(self, approval: AfterApproval) -> Self {
        Self {
            approval: Some(approval),
            ..self
        }
    }
}

pub struct InstalledWorkflow {
    pub repo: usize,
    pub workflow: Workflow,
}

#[derive(Clone)]
pub struct RunAttempt {
    pub run: i64,
    /// Counts from 1.
    pub number: u32,
    pub repo: usize,
    pub workflow: Workflow,
    pub pull: Option<PullId>,
    pub commit: String,
    pub status: &'static str,
    /// Empty until it completes.
    pub conclusion: String,
    /// When the run's first attempt was created.
    pub created_at: DateTime<Utc>,
    pub started_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
    pub jobs: Vec<FinishedJob>,
}

impl RunAttempt {
    pub fn is_held(&self) -> bool {
        self.conclusion == "action_required"
    }
}

/// A job with one step of its own, `make NAME`, between the runner's steps.
#[derive(Clone, Debug)]
pub struct Job {
    pub name: String,
    pub conclusion: String,
    pub seconds: i64,
    pub log: String,
    /// What a later step prints that runs even after a failure.
    pub diagnostics: String,
    pub annotations: Vec<&'static str>,
}

impl Job {
    /// `conclusion` is `success`, `failure`, `cancelled` or `skipped`.
    pub fn new(name: &str, conclusion: &str, log: &str) -> Self {
        Self {
            name: name.to_owned(),
            conclusion: conclusion.to_owned(),
            seconds: 130,
            log: log.to_owned(),
            diagnostics: String::new(),
            annotations: Vec::new(),
        }
    }

    /// A job that exceeded its `timeout-minutes`, which GitHub reports as cancelled.
    pub fn timed_out(name: &str, log: &str) -> Self {
        Self {
            annotations: vec!["The job has exceeded the maximum execution time of 2m0s"],
            ..Self::new(name, "cancelled", log)
        }
    }
}

#[derive(Clone)]
pub struct FinishedJob {
    pub id: i64,
    pub started_at: DateTime<Utc>,
    pub job: Job,
}

impl World {
    pub fn run_workflows_of_pull(&mut self, pull: PullId) {
        for workflow in self.workflows_on(pull.repo, "pull_request") {
            self.create_run(pull.repo, Some(pull), workflow);
        }
    }

    pub fn run_workflows_of_push(&mut self, repo: usize) {
        for workflow in self.workflows_on(repo, "push") {
            self.create_run(repo, None, workflow);
        }
    }

    pub fn workflows_on(&self, repo: usize, event: &str) -> Vec<Workflow> {
        let installed = self.actions.workflows.iter();
        installed
            .filter(|found| found.repo == repo && found.workflow.event == event)
            .map(|found| found.workflow.clone())
            .collect()
    }

    /// Returns the index of its first attempt.
    pub fn create_run(&mut self, repo: usize, pull: Option<PullId>, workflow: Workflow) -> usize {
        let is_from_fork = pull.is_some_and(|pull| self.pull(pull).from_fork);
        let is_held = is_from_fork && workflow.approval.is_some();
        let commit = match pull {
            Some(pull) => self.pull(pull).head.clone(),
            None => self.repositories[repo].head.clone(),
        };
        let created_at = self.next_start(&commit, &workflow);
        let attempt = RunAttempt {
            run: self.next_id(),
            number: 1,
            repo,
            workflow,
            pull,
            commit,
            status: if is_held { "completed" } else { "queued" },
            conclusion: if is_held { "action_required" } else { "" }.to_owned(),
            created_at,
            started_at: created_at,
            updated_at: created_at,
            jobs: Vec::new(),
        };
        self.add_attempt(attempt)
    }

    /// Queues the attempt that follows the one at `index`, and returns its index.
    pub fn rerun(&mut self, index: usize) -> usize {
        let earlier = self.actions.attempts[index].clone();
        let started_at = self.next_start(&earlier.commit, &earlier.workflow);
        self.add_attempt(RunAttempt {
            number: earlier.number + 1,
            status: "queued",
            conclusion: String::new(),
            started_at,
            updated_at: started_at,
            jobs: Vec::new(),
            ..earlier
        })
    }

    /// Returns the index of the attempt that will run.
    pub fn approve_run(&mut self, index: usize) -> usize {
        if self.actions.attempts[index].workflow.approval == Some(AfterApproval::NewAttempt) {
            return self.rerun(index);
        }
        self.set_run_status(index, "queued", "");
        index
    }

    pub fn set_run_status(&mut self, index: usize, status: &'static str, conclusion: &str) {
        let attempt = &mut self.actions.attempts[index];
        attempt.status = status;
        attempt.conclusion = conclusion.to_owned();
        let ends = attempt.jobs.iter().map(FinishedJob::completed_at);
        attempt.updated_at = ends.max().unwrap_or(now());
        let action = if status == "queued" {
            "requested"
        } else {
            status
        };
        self.send_run_webhook(index, action);
    }

    /// The index of one attempt of a run, or of its latest.
    pub fn find_attempt(&self, repo: usize, run: &str, number: Option<&str>) -> Option<usize> {
        self.actions.attempts.iter().rposition(|attempt| {
            let has_number = number.is_none_or(|number| attempt.number.to_string() == number);
            attempt.repo == repo && attempt.run.to_string() == run && has_number
        })
    }

    pub fn find_job(&self, id: &str) -> Option<&FinishedJob> {
        let mut jobs = self
            .actions
            .attempts
            .iter()
            .flat_map(|attempt| &attempt.jobs);
        jobs.find(|job| job.id.to_string() == id)
    }

    /// The branch that an attempt builds.
    pub fn branch_of_run(&self, attempt: &RunAttempt) -> String {
        match attempt.pull {
            Some(pull) => self.pull(pull).branch.clone(),
            None => DEFAULT_BRANCH.to_owned(),
        }
    }

    fn add_attempt(&mut self, attempt: RunAttempt) -> usize {
        self.actions.attempts.push(attempt);
        let index = self.actions.attempts.len() - 1;
        self.send_run_webhook(index, "requested");
        index
    }

    /// GitHub's clock shows whole seconds, and no real run ends within one. A test's runs do, so
    /// each run of a commit starts at least a second after the one before.
    fn next_start(&self, commit: &str, workflow: &Workflow) -> DateTime<Utc> {
        let mut attempts = self.actions.attempts.iter();
        match attempts.rfind(|other| other.commit == commit && other.workflow.file == workflow.file)
        {
            Some(previous) => now().max(previous.started_at + TimeDelta::seconds(1)),
            None => now(),
        }
    }

    fn send_run_webhook(&mut self, index: usize, action: &str) {
        let attempt = &self.actions.attempts[index];
        let payload = json!({"action": action, "workflow_run": self.run_json(attempt)});
        self.send_webhook(attempt.repo, "workflow_run", "author", payload);
    }
}

impl FinishedJob {
    pub fn completed_at(&self) -> DateTime<Utc> {
        self.started_at + TimeDelta::seconds(self.job.seconds)
    }
}
