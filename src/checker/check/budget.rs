//! The time and memory that a whole check may take. Each render and each analysis has its own
//! limits, but a pull request can ask for hundreds of them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crate::checker::package::Failure;

/// For the objects and the results of all targets, which are kept until the report is written.
const MAX_KEPT_BYTES: usize = 256 << 20;

pub struct Budget {
    started: Instant,
    time_limit: Option<Duration>,
    has_run_out_of_time: Arc<AtomicBool>,
    kept_bytes: AtomicUsize,
}

impl Budget {
    /// `None` is no limit on the time.
    pub fn starting_now(time_limit: Option<Duration>) -> Self {
        Self {
            started: Instant::now(),
            time_limit,
            has_run_out_of_time: Arc::default(),
            kept_bytes: AtomicUsize::new(0),
        }
    }

    /// The budget for a check that starts after this one has freed its memory. The time limit is shared.
    pub fn for_further_check(&self) -> Self {
        Self {
            started: self.started,
            time_limit: self.time_limit,
            has_run_out_of_time: self.has_run_out_of_time.clone(),
            kept_bytes: AtomicUsize::new(0),
        }
    }

    /// Counts memory that stays in use until the check ends.
    pub fn keep(&self, estimated_bytes: usize) {
        self.kept_bytes
            .fetch_add(estimated_bytes, Ordering::Relaxed);
    }

    /// Call this before each render and each analysis.
    pub fn allow_more(&self) -> Result<(), Failure> {
        if let Some(limit) = self.time_limit
            && self.started.elapsed() > limit
        {
            self.has_run_out_of_time.store(true, Ordering::Relaxed);
        }
        self.require_not_exceeded()
    }

    pub fn require_not_exceeded(&self) -> Result<(), Failure> {
        require_room_for(self.kept_bytes.load(Ordering::Relaxed))?;
        if self.has_run_out_of_time.load(Ordering::Relaxed) {
            let seconds = self.time_limit.unwrap_or_default().as_secs();
            return Err(Failure::new(format!(
                "the check took more than {seconds} s. Check fewer packages and profiles, or have an \
                 admin raise `limits.check_seconds`. Finished renders are kept, so `/rbac` may get further"
            )));
        }
        Ok(())
    }
}

pub fn require_room_for(estimated_bytes: usize) -> Result<(), Failure> {
    if estimated_bytes > MAX_KEPT_BYTES {
        return Err(Failure::new(format!(
            "the objects and findings of all packages and profiles would take more than {} MiB of \
             memory. Check fewer profiles, or name smaller `cluster` files",
            MAX_KEPT_BYTES >> 20
        )));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_memory_of_all_targets_counts_together() {
        let budget = Budget::starting_now(None);
        budget.keep(MAX_KEPT_BYTES / 2);
        budget.keep(MAX_KEPT_BYTES / 2);
        assert!(budget.allow_more().is_ok());
        budget.keep(1);
        assert!(budget.allow_more().is_err());
    }
}
