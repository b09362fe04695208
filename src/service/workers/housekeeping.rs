//! Keeps the database and this replica's disk within the configured retention.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;

use crate::checker::source::files_under;
use crate::service::bot::Bot;
use crate::service::build_comment::EXCERPT_HEADING;
use crate::service::store;

const INTERVAL: Duration = Duration::from_secs(600);
/// A check may still be reading what was written this recently.
const IN_USE_FOR: Duration = Duration::from_secs(600);

/// Never returns.
pub async fn run(bot: &Bot) {
    loop {
        if let Err(error) = apply_retention(bot).await {
            tracing::warn!(
                error = format!("{error:#}"),
                "could not apply the retention settings"
            );
        }
        tokio::time::sleep(INTERVAL).await;
    }
}

async fn apply_retention(bot: &Bot) -> Result<()> {
    let retention = bot.config.retention;
    let caches = [bot.config.git_cache(), bot.config.render_cache()];
    let max_bytes = u64::from(retention.cache_mib) * 1024 * 1024;
    tokio::task::spawn_blocking(move || trim_caches(&caches, max_bytes)).await?;
    store::failures::delete_excerpts_older_than(&bot.db, retention.log_days, EXCERPT_HEADING)
        .await?;
    store::history::repositories::delete_old_changes(&bot.db).await?;
    store::installs::delete_recipes_older_than(&bot.db, retention.payload_days).await?;
    store::jobs::delete_abandoned(&bot.db, retention.payload_days).await?;
    store::crashes::forget_deleted_jobs(&bot.db).await?;
    store::deliveries::delete_older_than(&bot.db, retention.payload_days).await
}

/// A rendered chart's file, or a git mirror's directory.
struct Entry {
    path: PathBuf,
    bytes: u64,
    last_written: SystemTime,
}

/// Removes the entries that were written longest ago, until the rest fit in `max_bytes`.
fn trim_caches(caches: &[PathBuf], max_bytes: u64) {
    let mut entries = Vec::new();
    for cache in caches {
        let Ok(children) = fs::read_dir(cache) else {
            continue;
        };
        entries.extend(children.flatten().map(|child| measure(&child.path())));
    }
    entries.sort_by_key(|entry| entry.last_written);
    let mut total: u64 = entries.iter().map(|entry| entry.bytes).sum();
    for entry in entries {
        let may_be_in_use = entry.last_written.elapsed().unwrap_or_default() < IN_USE_FOR;
        if total <= max_bytes || may_be_in_use {
            break;
        }
        evict(&entry.path);
        total -= entry.bytes;
    }
}

/// Renames it first, so that nobody finds a half-deleted mirror under the mirror's name.
fn evict(path: &Path) {
    let evicted = path.with_extension("evicted");
    _ = fs::rename(path, &evicted);
    if evicted.is_dir() {
        _ = fs::remove_dir_all(&evicted);
    } else {
        _ = fs::remove_file(&evicted);
    }
}

fn measure(path: &Path) -> Entry {
    let mut bytes = 0;
    let mut last_written = None;
    for file in files_under(path).values() {
        bytes += file.len();
        last_written = last_written.max(file.modified().ok());
    }
    Entry {
        path: path.to_owned(),
        bytes,
        last_written: last_written.unwrap_or_else(SystemTime::now),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_entries_are_removed_and_those_in_use_are_kept() {
        let cache = tempfile::tempdir().unwrap();
        fs::create_dir(cache.path().join("oldest")).unwrap();
        for (name, hours) in [("oldest/pack", 3), ("older", 2), ("old", 1), ("fresh", 0)] {
            let file = fs::File::create(cache.path().join(name)).unwrap();
            file.set_len(100).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(hours * 3600))
                .unwrap();
        }
        let left_after_trimming_to = |cap| {
            trim_caches(&[cache.path().to_owned()], cap);
            let mut names: Vec<_> = fs::read_dir(&cache)
                .unwrap()
                .map(|entry| entry.unwrap().file_name())
                .collect();
            names.sort();
            names
        };
        assert_eq!(left_after_trimming_to(250), ["fresh", "old"]);
        assert_eq!(left_after_trimming_to(0), ["fresh"]);
    }
}
