//! Keeps the database and this replica's disk within the configured retention.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;

use crate::service::bot::Bot;
use crate::service::build_comment::EXCERPT_HEADING;
use crate::service::store;

const INTERVAL: Duration = Duration::from_secs(600);
/// A check may still be reading what was written this recently.
const IN_USE_FOR: Duration = Duration::from_secs(600);

/// Never returns.
pub async fn run(bot: &Bot) {
    loop {
        if let Err(error) = tidy(bot).await {
            tracing::warn!(
                error = format!("{error:#}"),
                "could not apply the retention settings"
            );
        }
        tokio::time::sleep(INTERVAL).await;
    }
}

async fn tidy(bot: &Bot) -> Result<()> {
    let (retention, caches) = (
        bot.config.retention,
        [bot.config.git_cache(), bot.config.render_cache()],
    );
    tokio::task::spawn_blocking(move || trim(&caches, u64::from(retention.cache_mib) << 20))
        .await?;
    store::failures::delete_excerpts_older_than(&bot.db, retention.log_days, EXCERPT_HEADING)
        .await?;
    store::jobs::delete_abandoned(&bot.db, retention.payload_days).await?;
    store::deliveries::delete_older_than(&bot.db, retention.payload_days).await
}

/// A render's file, or a repository's directory.
struct Cached {
    path: PathBuf,
    bytes: u64,
    written: SystemTime,
}

/// Removes the entries that were written longest ago, until the rest fit in `cap` bytes.
fn trim(caches: &[PathBuf], cap: u64) {
    let entries = caches
        .iter()
        .filter_map(|cache| fs::read_dir(cache).ok())
        .flatten()
        .flatten();
    let mut cached: Vec<_> = entries.map(|entry| measure(&entry.path())).collect();
    cached.sort_by_key(|entry| entry.written);
    let mut total: u64 = cached.iter().map(|entry| entry.bytes).sum();
    for entry in cached {
        if total <= cap || entry.written.elapsed().unwrap_or_default() < IN_USE_FOR {
            break;
        }
        // Moved aside first, so that nobody ever finds half of a repository under its name.
        let doomed = entry.path.with_extension("evicted");
        let _ = fs::rename(&entry.path, &doomed);
        let _ = fs::remove_file(&doomed).or_else(|_| fs::remove_dir_all(&doomed));
        total -= entry.bytes;
    }
}

fn measure(path: &Path) -> Cached {
    let walk = ignore::WalkBuilder::new(path)
        .standard_filters(false)
        .build();
    let files: Vec<_> = walk
        .flatten()
        .filter_map(|entry| entry.metadata().ok())
        .filter(fs::Metadata::is_file)
        .collect();
    Cached {
        path: path.to_owned(),
        bytes: files.iter().map(fs::Metadata::len).sum(),
        written: files
            .iter()
            .filter_map(|file| file.modified().ok())
            .max()
            .unwrap_or_else(SystemTime::now),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_entries_go_and_those_in_use_stay() {
        let cache = tempfile::tempdir().unwrap();
        fs::create_dir(cache.path().join("oldest")).unwrap();
        for (name, hours) in [("oldest/pack", 3), ("older", 2), ("old", 1), ("fresh", 0)] {
            let file = fs::File::create(cache.path().join(name)).unwrap();
            file.set_len(100).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(hours * 3600))
                .unwrap();
        }
        let left_under = |cap| {
            trim(&[cache.path().to_owned()], cap);
            let mut names: Vec<_> = fs::read_dir(&cache)
                .unwrap()
                .map(|entry| entry.unwrap().file_name())
                .collect();
            names.sort();
            names
        };
        assert_eq!(left_under(250), ["fresh", "old"]);
        assert_eq!(left_under(0), ["fresh"]);
    }
}
