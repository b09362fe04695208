//! Remembers downloaded dependencies, since each download parses its repository's whole index.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;

/// A version range may come to mean a newer version.
const KEPT_FOR: Duration = Duration::from_secs(3600);
const MAX_BYTES: usize = 32 << 20;

#[derive(Clone)]
pub enum Download {
    Archive(Vec<u8>),
    /// With helm's reason.
    Failed(String),
}

#[derive(Default)]
pub struct Downloads(Mutex<Vec<Kept>>);

struct Kept {
    helm_arguments: Vec<String>,
    archive: Vec<u8>,
    downloaded_at: Instant,
}

impl Downloads {
    /// Only one download runs at a time. That bounds helm's memory, and the base and the head of a
    /// check share one.
    pub fn get_or_download(
        &self,
        helm_arguments: &[String],
        download: impl FnOnce() -> Result<Download>,
    ) -> Result<Download> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|kept| kept.downloaded_at.elapsed() < KEPT_FOR);
        if let Some(kept) = all
            .iter()
            .find(|kept| kept.helm_arguments == helm_arguments)
        {
            return Ok(Download::Archive(kept.archive.clone()));
        }
        let result = download()?;
        if let Download::Archive(archive) = &result {
            all.push(Kept {
                helm_arguments: helm_arguments.to_vec(),
                archive: archive.clone(),
                downloaded_at: Instant::now(),
            });
            while all.iter().map(|kept| kept.archive.len()).sum::<usize>() > MAX_BYTES {
                all.remove(0);
            }
        }
        Ok(result)
    }
}
