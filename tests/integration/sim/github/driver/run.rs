//! A test's handle on one attempt of a workflow run.

use chrono::TimeDelta;

use super::{Pull, Repo};
use crate::sim::Sim;
use crate::sim::github::actions::model::{
    FinishedJob, InstalledWorkflow, Job, RunAttempt, Workflow,
};

#[derive(Clone)]
pub struct Run {
    sim: Sim,
    index: usize,
}

impl Sim {
    /// Every attempt of every run, oldest first.
    pub fn runs(&self) -> Vec<Run> {
        self.runs_where(|_| true)
    }

    fn runs_where(&self, is_wanted: impl Fn(&RunAttempt) -> bool) -> Vec<Run> {
        let mut runs = Vec::new();
        for (index, attempt) in self.world.lock().actions.attempts.iter().enumerate() {
            if is_wanted(attempt) {
                let sim = self.clone();
                runs.push(Run { sim, index });
            }
        }
        runs
    }
}

impl Repo {
    pub fn add_workflow(&self, workflow: Workflow) {
        let repo = self.index;
        let installed = InstalledWorkflow { repo, workflow };
        self.sim.world.lock().actions.workflows.push(installed);
    }

    /// The latest attempt that a push to `main` set off.
    #[track_caller]
    pub fn last_run(&self, file: &str) -> Run {
        let mut runs = self.sim.runs_where(|attempt| {
            attempt.repo == self.index && attempt.pull.is_none() && attempt.workflow.file == file
        });
        runs.pop().expect("the workflow has run on main")
    }
}

impl Pull {
    /// The attempts of one workflow, of any commit, oldest first.
    pub fn runs(&self, file: &str) -> Vec<Run> {
        self.sim
            .runs_where(|attempt| attempt.pull == Some(self.id) && attempt.workflow.file == file)
    }

    #[track_caller]
    pub fn last_run(&self, file: &str) -> Run {
        self.runs(file).pop().expect("the workflow has run")
    }

    /// Starts a new run on the head, as a new label would.
    #[track_caller]
    pub fn start_run(&self, file: &str) -> Run {
        let workflow = self.last_run(file).attempt().workflow;
        let index = self
            .sim
            .act(|world| world.create_run(self.id.repo, Some(self.id), workflow));
        let sim = self.sim.clone();
        Run { sim, index }
    }
}

impl Run {
    fn attempt(&self) -> RunAttempt {
        self.sim.world.lock().actions.attempts[self.index].clone()
    }

    /// The id of the service's build for it.
    pub fn id(&self) -> String {
        let attempt = self.attempt();
        format!("actions-{}-{}", attempt.run, attempt.number)
    }

    pub fn commit(&self) -> String {
        self.attempt().commit
    }

    /// Its conclusion, or its status until it has one.
    pub fn state(&self) -> String {
        let attempt = self.attempt();
        if attempt.conclusion.is_empty() {
            attempt.status.to_owned()
        } else {
            attempt.conclusion
        }
    }

    /// Moves it into the past. Publishes nothing.
    pub fn backdate(&self, age: TimeDelta) -> &Self {
        let attempt = &mut self.sim.world.lock().actions.attempts[self.index];
        attempt.created_at -= age;
        attempt.started_at -= age;
        self
    }

    #[track_caller]
    pub fn start(&self) -> &Self {
        assert_eq!(self.state(), "queued", "only a queued run can start");
        self.sim
            .act(|world| world.set_run_status(self.index, "in_progress", ""));
        self
    }

    /// Starts it if it is queued, and ends it. The jobs run one after another, in simulated time.
    pub fn finish(&self, conclusion: &str, jobs: Vec<Job>) -> &Self {
        if self.state() == "queued" {
            self.start();
        }
        self.sim.act(|world| {
            let mut started_at = world.actions.attempts[self.index].started_at;
            for job in jobs {
                let id = world.next_id();
                let finished = FinishedJob {
                    id,
                    started_at,
                    job,
                };
                started_at = finished.completed_at();
                world.actions.attempts[self.index].jobs.push(finished);
            }
            world.set_run_status(self.index, "completed", conclusion);
        });
        self
    }

    /// Passes, with one job that prints `log`.
    pub fn succeed(&self, log: &str) -> &Self {
        self.finish("success", vec![Job::new("build", "success", log)])
    }

    /// Fails in `job`, which comes after `build` and before `publish`.
    pub fn fail(&self, job: &str, log: &str) -> &Self {
        let jobs = vec![
            Job::new("build", "success", ""),
            Job::new(job, "failure", log),
            Job::new("publish", "skipped", ""),
        ];
        self.finish("failure", jobs)
    }

    /// Presses "Re-run failed jobs", and returns the new attempt.
    pub fn rerun(&self) -> Self {
        let index = self.sim.act(|world| world.rerun(self.index));
        let sim = self.sim.clone();
        Self { sim, index }
    }
}
