//! The time that a whole check may take. Each render and each analysis has its own limit, but a
//! pull request can ask for hundreds of them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::checker::package::Failure;

#[derive(Clone)]
pub struct Budget {
    started: Instant,
    limit: Option<Duration>,
    has_refused: Arc<AtomicBool>,
}

impl Budget {
    /// `None` is no limit.
    pub fn starting_now(limit: Option<Duration>) -> Self {
        Self {
            started: Instant::now(),
            limit,
            has_refused: Arc::default(),
        }
    }

    /// Call this before each render and each analysis.
    pub fn allow_more(&self) -> Result<(), Failure> {
        if self
            .limit
            .is_some_and(|limit| self.started.elapsed() > limit)
        {
            self.has_refused.store(true, Ordering::Relaxed);
        }
        self.require_nothing_refused()
    }

    pub fn require_nothing_refused(&self) -> Result<(), Failure> {
        if !self.has_refused.load(Ordering::Relaxed) {
            return Ok(());
        }
        let seconds = self.limit.unwrap_or_default().as_secs();
        Err(Failure::new(format!(
            "the check took more than {seconds} s. Check fewer packages and profiles, or have an \
             admin raise `limits.check_seconds`. Finished renders are kept, so `/rbac` may get further"
        )))
    }
}
