//! Starts the real service against the simulator. The demo and the benchmarks use this too.
#![allow(
    dead_code,
    unused_imports,
    reason = "the tests, the demo and the benchmarks each use only a part"
)]

mod http;
mod postgres;
mod service;

use std::sync::LazyLock;

pub use http::{Reply, Request};
pub use postgres::{Database, Postgres};
pub use service::Service;
use tokio::runtime::Runtime;

use crate::sim::{self, Auth, Change, CommentControl, Limits, Push, Repo, Sim, Trigger, Workflow};
use crate::support::project_path;

pub const REPOSITORY: &str = "example/operator";
pub const RBAC: &str = "chart/templates/rbac.yaml";

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap()
    });
    RUNTIME.block_on(future)
}

/// The settings from which a [`Scene`] starts.
pub struct Setup {
    pub auth: Auth,
    pub push: Push,
    /// TOML for the top of the config: keys first, then any sections.
    pub config: String,
    /// TOML that continues the `[[repository]]`.
    pub repository: String,
    /// The files on `main`.
    pub content: Change,
    /// `None` leaves Cloud Build out of the config.
    pub project: Option<&'static str>,
    pub triggers: Vec<Trigger>,
    pub workflows: Vec<Workflow>,
    /// Let the service run its own Postgres, instead of using the tests' shared one.
    pub private_database: bool,
}

impl Default for Setup {
    /// A repository with no chart, which is quick to check.
    fn default() -> Self {
        Self {
            auth: Auth::App,
            push: Push::Oidc,
            config: String::new(),
            repository: String::new(),
            content: Change::none().write("README.md", "An operator.\n"),
            project: Some(sim::PROJECT),
            triggers: vec![Trigger::pull_request("ci", CommentControl::Nobody)],
            workflows: Vec::new(),
            private_database: false,
        }
    }
}

impl Setup {
    /// A repository that holds the example operator.
    pub fn example() -> Self {
        Self {
            content: Change::directory(project_path("examples/operator")),
            ..Self::default()
        }
    }

    /// A repository that is built by the workflow `ci.yml` alone. `settings` is TOML that continues
    /// its `[repository.actions]`.
    pub fn actions(settings: &str) -> Self {
        Self {
            repository: format!("[repository.actions]\n{settings}"),
            project: None,
            triggers: Vec::new(),
            workflows: vec![Workflow::pull_request("ci.yml")],
            ..Self::default()
        }
    }

    pub fn start(self) -> Scene {
        let database = if self.private_database {
            None
        } else {
            Some(Postgres::shared().new_database())
        };
        let (sim, repo, config) = self.simulate();
        let service = Service::start(&config, database);
        if !config.contains("sweep_seconds") {
            hold_back_sweeps(&service.database());
        }
        sim.deliver_to(&service.url);
        Scene { service, sim, repo }
    }

    fn simulate(self) -> (Sim, Repo, String) {
        let sim = Sim::start();
        let repo = sim.add_repository(REPOSITORY, self.content);
        repo.add_collaborator("reviewer", "write");
        for trigger in self.triggers {
            repo.add_trigger(trigger);
        }
        for workflow in self.workflows {
            repo.add_workflow(workflow);
        }
        let project = match self.project {
            Some(project) => format!("cloud_build_project = '{project}'"),
            None => String::new(),
        };
        let config = format!(
            "{}\n{}\n[[repository]]\nname = '{REPOSITORY}'\n{project}\n{}",
            self.config,
            sim.config(self.auth, self.push),
            self.repository
        );
        (sim, repo, config)
    }
}

/// The first sweep comes a few seconds after the start, and so at a different point of a test on
/// each machine. It could use up a scripted fault, or add a job beside the one that is expected.
fn hold_back_sweeps(database: &Database) {
    database.execute(
        "insert into sweeps (name, started_at)
         select 'deliveries', 'infinity'::timestamptz
         union select subject || id, 'infinity'
         from repositories, unnest(array['builds:', 'pull_requests:']) subject
         on conflict (name) do update set started_at = excluded.started_at",
    );
}

/// Returns a simulator without rate limits, its one repository, and the config that serves it.
/// It is for tests that start their own services.
pub fn world() -> (Sim, Repo, String) {
    let (sim, repo, config) = Setup {
        push: Push::Token,
        ..Setup::default()
    }
    .simulate();
    sim.set_limits(Limits::NO_RATE_LIMIT);
    (sim, repo, config)
}

/// A running service and one public repository, to which only `reviewer` may write.
pub struct Scene {
    pub service: Service,
    pub sim: Sim,
    pub repo: Repo,
}

impl Scene {
    pub fn start() -> Self {
        Setup::default().start()
    }

    /// Waits until no job is due, running or waiting for another try. Only then can a test say
    /// that something did not happen.
    #[track_caller]
    pub fn settle(&self) {
        self.sim.wait_for("the jobs to finish", || {
            let delivered = self.sim.attempts().len();
            let is_idle = self.service.database().is_idle();
            // The last job may have caused a webhook, which starts another job.
            self.sim.flush();
            let nothing_was_delivered = self.sim.attempts().len() == delivered;
            (is_idle && nothing_was_delivered).then_some(())
        });
    }

    /// A change to `main`'s version of a file.
    #[track_caller]
    pub fn replacing(&self, path: &str, from: &str, to: &str) -> Change {
        let text = self.repo.read(path);
        assert!(text.contains(from), "{path} lacks {from:?}");
        Change::none().write(path, text.replace(from, to) + "\n")
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let violations = self.sim.violations();
            assert!(
                violations.is_empty(),
                "the service broke a published schema or limit: {violations:#?}"
            );
        }
    }
}
