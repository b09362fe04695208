//! Caches parsed renders and their failures, in memory and on disk, under a digest of all their inputs.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::error::{Error, Failure};
use super::rendered::Rendered;

const MAX_IN_MEMORY: usize = 64;
/// A larger render is only kept on the disk.
const MAX_BYTES_IN_MEMORY: usize = 2 << 20;
const MAX_ON_DISK: usize = 500;

/// Identifies this executable. Another build may parse or store a render differently.
static OWN_BUILD: LazyLock<String> = LazyLock::new(|| {
    let file = std::env::current_exe().and_then(|path| path.metadata());
    let size_and_time = file.ok().map(|file| (file.len(), file.modified().ok()));
    format!("{} {size_and_time:?}", env!("CARGO_PKG_VERSION"))
});

/// Holds one render. Whoever is producing the render holds the lock.
type Slot = Arc<Mutex<Option<Outcome>>>;

/// What the same inputs would give again.
#[derive(Clone, Serialize, Deserialize)]
pub enum Outcome {
    Rendered(Arc<Rendered>),
    Failed(Failure),
}

impl From<Rendered> for Outcome {
    fn from(rendered: Rendered) -> Self {
        Self::Rendered(Arc::new(rendered))
    }
}

impl Outcome {
    fn is_small(&self) -> bool {
        match self {
            Self::Rendered(rendered) => rendered.manifests.estimated_bytes <= MAX_BYTES_IN_MEMORY,
            Self::Failed(_) => true,
        }
    }

    fn into_result(self) -> Result<Arc<Rendered>, Error> {
        match self {
            Self::Rendered(rendered) => Ok(rendered),
            Self::Failed(failure) => Err(failure.into()),
        }
    }
}

pub struct Cache {
    /// The most recently used comes last.
    recent: Mutex<VecDeque<(String, Slot)>>,
    directory: Option<PathBuf>,
}

impl Cache {
    pub fn new(directory: Option<PathBuf>) -> Self {
        Self {
            recent: Mutex::default(),
            directory,
        }
    }

    /// If several callers have the same `inputs`, the first renders and the others wait for it.
    /// An `Err` is not cached, so it is for what another try may not repeat.
    pub fn get_or_render<T: Into<Outcome>>(
        &self,
        inputs: Sha256,
        render: impl FnOnce() -> Result<T, Error>,
    ) -> Result<Arc<Rendered>, Error> {
        let key = hex::encode(inputs.chain_update(&*OWN_BUILD).finalize());
        let slot = self.slot(&key);
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(outcome) = slot.clone().or_else(|| self.read_from_disk(&key)) {
            return keep_if_small(&mut slot, outcome);
        }
        let outcome: Outcome = render()?.into();
        if let Outcome::Rendered(rendered) = &outcome
            && rendered.omitted.iter().any(|omitted| omitted.is_temporary)
        {
            return outcome.into_result();
        }
        if let Some(directory) = &self.directory {
            // A cache that cannot be written only costs time.
            let _ = write_to_disk(directory, &key, &outcome);
        }
        keep_if_small(&mut slot, outcome)
    }

    fn slot(&self, key: &str) -> Slot {
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        let position = recent.iter().position(|(known, _)| known == key);
        let slot = match position.and_then(|index| recent.remove(index)) {
            Some((_, slot)) => slot,
            None => Slot::default(),
        };
        recent.push_back((key.to_owned(), slot.clone()));
        if recent.len() > MAX_IN_MEMORY {
            recent.pop_front();
        }
        slot
    }

    fn read_from_disk(&self, key: &str) -> Option<Outcome> {
        let json = std::fs::read(file_of(self.directory.as_ref()?, key)).ok()?;
        serde_json::from_slice(&json).ok()
    }
}

fn keep_if_small(slot: &mut Option<Outcome>, outcome: Outcome) -> Result<Arc<Rendered>, Error> {
    if outcome.is_small() {
        *slot = Some(outcome.clone());
    }
    outcome.into_result()
}

fn file_of(directory: &Path, key: &str) -> PathBuf {
    directory.join(format!("{key}.json"))
}

fn write_to_disk(directory: &Path, key: &str, outcome: &Outcome) -> anyhow::Result<()> {
    std::fs::create_dir_all(directory)?;
    let file = tempfile::NamedTempFile::new_in(directory)?;
    std::fs::write(&file, serde_json::to_vec(outcome)?)?;
    file.persist(file_of(directory, key))?;
    Ok(remove_oldest(directory)?)
}

fn remove_oldest(directory: &Path) -> std::io::Result<()> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(directory)?.flatten() {
        if let Ok(modified) = entry.metadata().and_then(|metadata| metadata.modified()) {
            files.push((modified, entry.path()));
        }
    }
    files.sort();
    for (_, path) in files.iter().rev().skip(MAX_ON_DISK) {
        std::fs::remove_file(path)?;
    }
    Ok(())
}
