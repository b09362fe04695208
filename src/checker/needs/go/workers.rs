//! The threads that parse and evaluate Go code.

use anyhow::{Context, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// The evaluator recurses as the program does. Its depth limit fits in this several times over.
const STACK_BYTES: usize = 64 << 20;
/// Each thread can hold a whole program's evaluation in memory.
const MAX_THREADS: usize = 16;

/// Each check starts its own, so that a large repository does not hold up other checks, and the
/// stacks' memory is returned when the check ends.
pub struct Workers(ThreadPool);

impl Workers {
    pub fn start() -> Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let pool = ThreadPoolBuilder::new()
            .num_threads(cores.clamp(2, MAX_THREADS))
            .stack_size(STACK_BYTES)
            .build();
        Ok(Self(pool.context("cannot start threads")?))
    }

    /// Runs `work` on these threads, along with every parallel iterator inside it.
    pub fn run<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        self.0.install(work)
    }
}
