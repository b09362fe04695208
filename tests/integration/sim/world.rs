//! The whole state of the simulated GitHub and Google.

use std::path::PathBuf;

use super::faults::Faults;
use super::github::actions::model::Actions;
use super::github::auth::Sessions;
use super::github::model::Repository;
use super::google::model::{BuildState, TriggerState};
use super::outbox::Outbox;
use super::{Auth, Call, Push};

pub struct World {
    pub url: String,
    pub directory: PathBuf,
    pub auth: Auth,
    pub push: Push,
    pub repositories: Vec<Repository>,
    pub sessions: Sessions,
    pub triggers: Vec<TriggerState>,
    pub builds: Vec<BuildState>,
    pub actions: Actions,
    pub outbox: Outbox,
    pub faults: Faults,
    pub calls: Vec<Call>,
    pub violations: Vec<String>,
    last_id: i64,
}

impl World {
    pub fn new(url: String, directory: PathBuf, outbox: Outbox) -> Self {
        Self {
            url,
            directory,
            auth: Auth::App,
            push: Push::Oidc,
            repositories: Vec::new(),
            sessions: Sessions::default(),
            triggers: Vec::new(),
            builds: Vec::new(),
            actions: Actions::default(),
            outbox,
            faults: Faults::default(),
            calls: Vec::new(),
            violations: Vec::new(),
            // GitHub's ids have outgrown 32 bits.
            last_id: 5_000_000_000,
        }
    }

    pub fn next_id(&mut self) -> i64 {
        self.last_id += 1;
        self.last_id
    }

    /// The ids look random, but every run gets the same ones.
    pub fn next_uuid(&mut self) -> String {
        let hex = format!(
            "{:032x}",
            fastrand::Rng::with_seed(self.next_id() as u64).u128(..)
        );
        format!(
            "{}-{}-{}-{}-{}",
            &hex[..8],
            &hex[8..12],
            &hex[12..16],
            &hex[16..20],
            &hex[20..]
        )
    }
}
