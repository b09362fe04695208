//! The files that a review reads from the tip of the base branch, and a cache of them. A pull
//! request's own files decide nothing about its review.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use sha2::{Digest, Sha256};
use tokio::time::Instant;

use crate::checker::source::{Mirror, Tree};
use crate::service::model::ids::{CommitSha, RepositoryId};
use crate::service::review::generated::Generated;
use crate::service::review::owners::{self, Owners};

/// A review shares its queue with build comments, so it waits no longer than this for a fetch.
const MAX_WAIT: Duration = Duration::from_secs(2);
const MAX_BRANCHES: usize = 256;

pub struct Base {
    pub owners: Owners,
    /// Changes whenever an OWNERS file does.
    pub owners_digest: String,
    pub generated: Generated,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Branch {
    pub repository: RepositoryId,
    pub name: String,
}

/// The latest load of each branch, finished or not.
#[derive(Default)]
pub struct BaseCache(Mutex<HashMap<Branch, Load>>);

/// Loads a branch in the background, and goes on when no job is waiting for it.
#[derive(Clone)]
struct Load {
    /// `None` if GitHub would not name the tip. Such a load is used only once.
    tip: Option<CommitSha>,
    wait_until: Instant,
    result: Shared<BoxFuture<'static, Result<Arc<Base>, String>>>,
}

impl BaseCache {
    /// The files of `branch` at `tip`, or `None` while they are still being fetched.
    pub async fn get(
        &self,
        branch: &Branch,
        tip: Option<CommitSha>,
        mirror: Mirror,
    ) -> Result<Option<Arc<Base>>> {
        let load = self.find_or_start(branch, tip, mirror);
        let Ok(result) = tokio::time::timeout_at(load.wait_until, load.result).await else {
            return Ok(None);
        };
        if result.is_err() || load.tip.is_none() {
            self.loads().remove(branch);
        }
        match result {
            Ok(base) => Ok(Some(base)),
            Err(error) => {
                tracing::warn!(branch = branch.name, error, "cannot read the base branch");
                Err(anyhow!(error))
            }
        }
    }

    fn find_or_start(&self, branch: &Branch, tip: Option<CommitSha>, mirror: Mirror) -> Load {
        let mut loads = self.loads();
        if let Some(load) = loads.get(branch)
            && load.tip == tip
        {
            return load.clone();
        }
        if loads.len() > MAX_BRANCHES {
            loads.clear();
        }
        let load = Load::start(mirror, branch.name.clone(), tip);
        loads.insert(branch.clone(), load.clone());
        load
    }

    fn loads(&self) -> MutexGuard<'_, HashMap<Branch, Load>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Load {
    fn start(mirror: Mirror, branch: String, tip: Option<CommitSha>) -> Self {
        let known_tip = tip.clone();
        let task = tokio::task::spawn_blocking(move || {
            // No fetch is needed if the mirror already has the tip.
            if let Some(tip) = known_tip
                && let Ok(base) = read(&mirror, &tip)
            {
                return Ok(base);
            }
            read(&mirror, &mirror.fetch_branch(&branch)?)
        });
        let result = async {
            match task.await {
                Ok(Ok(base)) => Ok(Arc::new(base)),
                Ok(Err(error)) => Err(format!("{error:#}")),
                Err(panic) => Err(panic.to_string()),
            }
        };
        Self {
            tip,
            wait_until: Instant::now() + MAX_WAIT,
            result: result.boxed().shared(),
        }
    }
}

fn read(mirror: &Mirror, commit: &str) -> Result<Base> {
    let tree = Tree::of_commit(&mirror.git(), commit)?;
    let mut texts = BTreeMap::new();
    for (path, _) in tree.files() {
        if owners::is_owners_file(path) {
            let text = read_following_symlink(&tree, path)
                .with_context(|| format!("cannot read {path}"))?;
            texts.insert(path.to_owned(), text);
        }
    }
    let generated = Generated::new(|path| tree.read_text(path).unwrap_or_default());
    tree.require_intact()?;
    Ok(Base {
        owners: Owners::new(&texts),
        owners_digest: hex::encode(&Sha256::digest(serde_json::to_vec(&texts)?)[..16]),
        generated,
    })
}

/// A dangling symlink reads as its target's path, which is then reported as a broken OWNERS file.
fn read_following_symlink(tree: &Tree, path: &str) -> std::io::Result<String> {
    let text = tree.read_text(path)?;
    let is_symlink = tree.entry(path).is_some_and(|entry| entry.is_symlink);
    if !is_symlink {
        return Ok(text);
    }
    let mut segments: Vec<_> = path.split('/').collect();
    segments.pop();
    for segment in text.split('/') {
        match segment {
            "." => {}
            ".." => _ = segments.pop(),
            name => segments.push(name),
        }
    }
    let target = segments.join("/");
    if tree.entry(&target).is_some() {
        tree.read_text(&target)
    } else {
        Ok(text)
    }
}
