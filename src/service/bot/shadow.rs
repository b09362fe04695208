//! Shadow mode: every job runs, but its effects are recorded instead of sent.

use anyhow::Result;
use sqlx::PgPool;

use crate::service::gate::{Decision, Gate};
use crate::service::model::effect::Effect;
use crate::service::model::ids::{PullRequestNumber, RepositoryId};
use crate::service::served::Served;
use crate::service::store::shadow::{self, Withheld};

/// Run at start-up. Notes which repositories are in shadow mode, and prepares those that have
/// just left it for going live.
pub async fn apply_config(db: &PgPool, served: &Served) -> Result<()> {
    for (id, settings) in served.all() {
        if settings.shadow {
            shadow::enter(db, id).await?;
            tracing::info!(
                repository = settings.name,
                "shadow mode: nothing is posted and no build is touched"
            );
        } else {
            shadow::leave(db, id).await?;
        }
    }
    Ok(())
}

/// What an effect is about, as far as that is known.
#[derive(Clone, Copy)]
pub struct Subject {
    pub repository: Option<RepositoryId>,
    pub pull_request: Option<PullRequestNumber>,
}

pub struct Shadow {
    db: PgPool,
    gate: Gate,
}

impl Shadow {
    pub(super) fn new(db: PgPool, served: &Served) -> Self {
        let in_shadow = served.all().filter(|(_, settings)| settings.shadow);
        let gate = Gate::new(in_shadow.map(|(id, _)| id));
        Self { db, gate }
    }

    /// Either clears `effect` to be sent, or records it as withheld.
    pub async fn submit<E: Effect>(&self, subject: Subject, effect: E) -> Result<Decision<E>> {
        let description = effect.describe();
        if let Some(cleared) = self.gate.clear(subject.repository, effect) {
            return Ok(Decision::Send(cleared));
        }
        let withheld = Withheld {
            repository: subject.repository,
            pull_request: description.pull_request.or(subject.pull_request),
            kind: description.kind.as_str(),
            summary: &description.summary,
            body: description.body.as_deref(),
            call: &description.call,
            request: &description.request,
        };
        tracing::info!(
            pull_request = withheld.pull_request.map(|number| number.0),
            call = withheld.call,
            "withheld in shadow mode"
        );
        let row = shadow::record(&self.db, &withheld).await?;
        Ok(Decision::Withheld(row))
    }
}
