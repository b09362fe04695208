//! Parsed renders, kept under a digest of all that they depend on.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};

use super::Rendered;

const IN_MEMORY: usize = 32;
const ON_DISK: usize = 500;

type Slot = Arc<Mutex<Option<Arc<Rendered>>>>;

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

    /// Of several callers with one key, the first renders and the others wait for it.
    pub fn get_or_render(
        &self,
        key: &str,
        render: impl FnOnce() -> Result<Rendered>,
    ) -> Result<Arc<Rendered>> {
        let slot = self.slot(key);
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(rendered) = &*slot {
            return Ok(rendered.clone());
        }
        let path = self
            .directory
            .as_ref()
            .map(|directory| directory.join(format!("{key}.json")));
        let stored = path
            .as_ref()
            .and_then(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok());
        let rendered: Arc<Rendered> = match stored {
            Some(stored) => Arc::new(stored),
            None => {
                let rendered = render()?;
                if rendered.omitted.iter().any(|omitted| omitted.may_pass) {
                    return Ok(Arc::new(rendered));
                }
                // A cache that cannot be written only costs time.
                let _ = path.map(|path| store(&path, &rendered));
                Arc::new(rendered)
            }
        };
        Ok(slot.insert(rendered).clone())
    }

    fn slot(&self, key: &str) -> Slot {
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        let known = recent
            .iter()
            .position(|(known, _)| known == key)
            .and_then(|index| recent.remove(index));
        let (key, slot) = known.unwrap_or_else(|| (key.to_owned(), Slot::default()));
        recent.push_back((key, slot.clone()));
        if recent.len() > IN_MEMORY {
            recent.pop_front();
        }
        slot
    }
}

fn store(path: &Path, rendered: &Rendered) -> Result<()> {
    let directory = path.parent().context("the cache has no directory")?;
    std::fs::create_dir_all(directory)?;
    let file = tempfile::NamedTempFile::new_in(directory)?;
    std::fs::write(&file, serde_json::to_vec(rendered)?)?;
    file.persist(path)?;

    let mut stored: Vec<_> = std::fs::read_dir(directory)?
        .filter_map(|entry| {
            Some((
                entry.as_ref().ok()?.metadata().ok()?.modified().ok()?,
                entry.ok()?.path(),
            ))
        })
        .collect();
    stored.sort();
    for (_, oldest) in stored.iter().rev().skip(ON_DISK) {
        std::fs::remove_file(oldest)?;
    }
    Ok(())
}
