//! What a review reads from the tip of the base branch. A pull request's own files decide nothing.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use sha2::{Digest, Sha256};
use tokio::time::Instant;

use crate::checker::source::{Mirror, Tree};
use crate::service::bot::Context;
use crate::service::config::{self, review::Feature};
use crate::service::model::ids::RepositoryId;
use crate::service::review::generated::Generated;
use crate::service::review::owners::{self, Owners};

/// The job shares its queue with comments on builds, so a slower fetch goes on without it.
const PATIENCE: Duration = Duration::from_secs(2);
const MAX_BRANCHES: usize = 256;

pub struct Base {
    pub owners: Owners,
    /// Changes when an OWNERS file does.
    pub owners_digest: String,
    pub generated: Generated,
}

/// The latest reading of each repository's branches, finished or not.
#[derive(Default)]
pub struct Bases(Mutex<HashMap<(RepositoryId, String), Reading>>);

#[derive(Clone)]
struct Reading {
    /// `None` where GitHub would not name it. Such a reading is used once.
    tip: Option<String>,
    /// No job waits for it past this.
    deadline: Instant,
    base: Shared<BoxFuture<'static, Result<Arc<Base>, String>>>,
}

impl Bases {
    fn lock(&self) -> MutexGuard<'_, HashMap<(RepositoryId, String), Reading>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn is_needed(settings: &config::Repository) -> bool {
    settings.reviews(Feature::Approve) || settings.reviews(Feature::Size)
}

/// `None` while it is being fetched, and where no feature needs it.
pub async fn read(context: &Context<'_>, branch: &str) -> Result<Option<Arc<Base>>> {
    if !is_needed(context.settings) {
        return Ok(None);
    }
    let tip = match context.github.branch_head(branch).await {
        Err(error) if error.is_permanent() => None,
        tip => Some(tip?),
    };
    let (bases, key) = (
        &context.bot.bases,
        (context.repository.id, branch.to_owned()),
    );
    let mirror = context.mirror().await?;
    let reading = {
        let mut readings = bases.lock();
        if readings.get(&key).is_some_and(|reading| reading.tip != tip) {
            readings.remove(&key);
        }
        if readings.len() > MAX_BRANCHES {
            readings.clear();
        }
        readings
            .entry(key.clone())
            .or_insert_with(|| start(mirror, branch.to_owned(), tip))
            .clone()
    };

    let Ok(outcome) = tokio::time::timeout_at(reading.deadline, reading.base).await else {
        return Ok(None);
    };
    if outcome.is_err() || reading.tip.is_none() {
        bases.lock().remove(&key);
    }
    if let Err(error) = &outcome {
        tracing::warn!(branch, error, "cannot read the base branch");
    }
    outcome.map(Some).map_err(|error| anyhow!(error))
}

fn start(mirror: Mirror, branch: String, tip: Option<String>) -> Reading {
    let known = tip.clone();
    let task = tokio::task::spawn_blocking(move || {
        let present = known.and_then(|tip| load(&mirror, &tip).ok());
        present.map_or_else(|| load(&mirror, &mirror.fetch_branch(&branch)?), Ok)
    });
    let base = async {
        task.await
            .map_err(anyhow::Error::from)
            .flatten()
            .map(Arc::new)
            .map_err(|error| format!("{error:#}"))
    };
    Reading {
        tip,
        deadline: Instant::now() + PATIENCE,
        base: base.boxed().shared(),
    }
}

fn load(mirror: &Mirror, commit: &str) -> Result<Base> {
    let tree = Tree::of_commit(&mirror.git(), commit)?;
    let mut texts = BTreeMap::new();
    for (path, _) in tree
        .files()
        .filter(|(path, _)| owners::is_owners_file(path))
    {
        texts.insert(
            path.to_owned(),
            read_through_link(&tree, path).with_context(|| format!("cannot read {path}"))?,
        );
    }
    Ok(Base {
        owners: Owners::new(&texts),
        owners_digest: hex::encode(&Sha256::digest(serde_json::to_vec(&texts)?)[..16]),
        generated: Generated::new(|path| tree.read_text(path).unwrap_or_default()),
    })
}

/// A link that leads nowhere reads as its target's path, which is then reported as a broken file.
fn read_through_link(tree: &Tree, path: &str) -> std::io::Result<String> {
    let text = tree.read_text(path)?;
    if tree.entry(path).is_none_or(|entry| !entry.is_symlink) {
        return Ok(text);
    }
    let mut parts: Vec<_> = path.split('/').collect();
    for part in [".."].into_iter().chain(text.split('/')) {
        match part {
            "." => {}
            ".." => drop(parts.pop()),
            name => parts.push(name),
        }
    }
    let target = parts.join("/");
    if tree.entry(&target).is_some() {
        tree.read_text(&target)
    } else {
        Ok(text)
    }
}
