//! A simulated GitHub and Google, served over HTTP on loopback.
//!
//! The tests, the demo and the benchmarks all include it, so it imports nothing from them. Its
//! methods block: an action returns once the service has answered the deliveries that it caused.
#![allow(
    dead_code,
    unused_imports,
    reason = "the tests, the demo and the benchmarks each use only a part"
)]

mod faults;
mod git;
mod github;
mod google;
mod http;
mod keys;
mod outbox;
pub mod published;
pub mod schema;
mod world;

use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::runtime::Runtime;

pub use faults::{Fault, Limits};
pub use git::Change;
pub use github::actions::model::{AfterApproval, Job, Workflow};
pub use github::driver::{MergeGroup, Pull, Repo, Run};
pub use github::model::{CheckRun, Comment, CommitStatus};
pub use google::driver::{Build, Outcome};
pub use google::model::{CommentControl, Trigger};
pub use http::Call;
pub use outbox::{Attempt, Delivery, Message};
use world::World;

pub const APP_ID: i64 = 4242;
pub const INSTALLATION: i64 = 77;
/// Our login as an App.
pub const APP_LOGIN: &str = "bowsprit[bot]";
/// Our login with [`TOKEN`].
pub const TOKEN_LOGIN: &str = "ci-robot";
pub const TOKEN: &str = "simulated-personal-token";
pub const WEBHOOK_SECRET: &str = "simulated-webhook-secret";
pub const CLIENT_ID: &str = "simulated-client";
pub const CLIENT_SECRET: &str = "simulated-client-secret";
pub const PROJECT: &str = "example-ci";
pub const PUSH_TOKEN: &str = "simulated-push-token";
pub const PUSH_AUDIENCE: &str = "bowsprit";
pub const PUSH_ACCOUNT: &str = "push@example-ci.iam.gserviceaccount.com";
pub const GOOGLE_TOKEN: &str = "simulated-google-token";

const WAIT_TIMEOUT: Duration = Duration::from_secs(90);

/// The App's key, as PEM text.
pub fn app_private_key() -> &'static str {
    &keys::APP.pem
}

/// How the service signs in to GitHub.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Auth {
    App,
    Token,
}

/// How Pub/Sub authenticates to the service.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Push {
    Oidc,
    Token,
}

#[derive(Clone)]
struct SharedWorld(Arc<Mutex<World>>);

impl SharedWorld {
    fn lock(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Stops the servers when the last `Sim` is dropped. Dropping a bare runtime would panic in an async test.
struct Background(Option<Runtime>);

impl Drop for Background {
    fn drop(&mut self) {
        self.0.take().expect("a runtime").shutdown_background();
    }
}

#[derive(Clone)]
pub struct Sim {
    world: SharedWorld,
    _background: Arc<Background>,
    _directory: Arc<tempfile::TempDir>,
}

impl Sim {
    pub fn start() -> Self {
        // A missing description must fail the test here, and not show up as a 500 to the service.
        LazyLock::force(&schema::GITHUB);
        LazyLock::force(&schema::CLOUD_BUILD);

        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let directory = tempfile::TempDir::new().unwrap();
        let (outbox, queue) = outbox::Outbox::new();
        let world = SharedWorld(Arc::new(Mutex::new(World::new(
            url,
            directory.path().to_owned(),
            outbox,
        ))));
        runtime.spawn(http::serve(listener, world.clone()));
        runtime.spawn(outbox::deliver_queued(queue, world.clone()));
        Self {
            world,
            _background: Arc::new(Background(Some(runtime))),
            _directory: Arc::new(directory),
        }
    }

    /// GitHub's web address. Its API is at `/api/v3`, as on Enterprise Server.
    pub fn url(&self) -> String {
        self.world.lock().url.clone()
    }

    /// The `[github]` and `[cloud_build]` sections that point a service here. From now on,
    /// deliveries take the matching form.
    pub fn config(&self, auth: Auth, push: Push) -> String {
        let mut world = self.world.lock();
        world.auth = auth;
        world.push = push;
        let url = &world.url;
        let credentials = match auth {
            Auth::App => format!("app_id = {APP_ID}\nprivate_key = '''\n{}'''", keys::APP.pem),
            Auth::Token => format!("token = '{TOKEN}'"),
        };
        let push_credentials = match push {
            Push::Oidc => {
                format!(
                    "push_audience = '{PUSH_AUDIENCE}'\npush_service_account = '{PUSH_ACCOUNT}'"
                )
            }
            Push::Token => format!("push_token = '{PUSH_TOKEN}'"),
        };
        format!(
            "[github]\napi_url = '{url}/api/v3'\nweb_url = '{url}'\nwebhook_secret = '{WEBHOOK_SECRET}'\n\
             client_id = '{CLIENT_ID}'\nclient_secret = '{CLIENT_SECRET}'\n{credentials}\n\n\
             [cloud_build]\napi_url = '{url}/-/cloudbuild'\nstorage_url = '{url}/-/storage'\n\
             logging_url = '{url}/-/logging'\njwks_url = '{url}/-/certs'\naccess_token = '{GOOGLE_TOKEN}'\n{push_credentials}\n"
        )
    }

    /// Every request so far, oldest first.
    pub fn calls(&self) -> Vec<Call> {
        self.world.lock().calls.clone()
    }

    /// Returns every request so far, and clears the list.
    pub fn take_calls(&self) -> Vec<Call> {
        std::mem::take(&mut self.world.lock().calls)
    }

    /// Requests that broke a published schema or limit. A test should end with none.
    pub fn violations(&self) -> Vec<String> {
        self.world.lock().violations.clone()
    }

    /// Polls until `find` returns a value. Panics with the latest calls if it never does.
    #[track_caller]
    pub fn wait_for<T>(&self, what: &str, mut find: impl FnMut() -> Option<T>) -> T {
        let deadline = Instant::now() + WAIT_TIMEOUT;
        while Instant::now() < deadline {
            if let Some(found) = find() {
                return found;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        let calls: Vec<_> = self
            .calls()
            .iter()
            .rev()
            .take(20)
            .map(Call::to_string)
            .collect();
        panic!(
            "timed out waiting for {what}\nlatest calls: {calls:#?}\nviolations: {:#?}",
            self.violations()
        );
    }

    /// Changes the simulator's state, and waits for the deliveries that this causes.
    fn act<T>(&self, action: impl FnOnce(&mut World) -> T) -> T {
        let result = action(&mut self.world.lock());
        self.flush();
        result
    }
}
