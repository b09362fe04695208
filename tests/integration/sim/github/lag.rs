//! Just after a webhook, GitHub's API can still answer 404, or with the head from before the push.

use serde_json::Value;

use super::model::PullId;
use super::ok;
use crate::sim::Sim;
use crate::sim::http::{Handled, Reply};
use crate::sim::world::World;

/// What the lagging part of GitHub knows of one pull request.
#[derive(Default)]
pub struct Lag {
    /// The pull request as of its opening or its latest push.
    latest: Option<Value>,
    /// The same, one push earlier.
    earlier: Option<Value>,
    stale_reads_left: usize,
}

impl World {
    pub(super) fn start_lagging(&mut self, id: PullId) {
        let (json, reads) = (self.pull_json(id), self.faults.lagging_reads);
        let lag = &mut self.pull_mut(id).lag;
        lag.earlier = lag.latest.replace(json);
        lag.stale_reads_left = reads;
    }

    /// The answer to a read of the pull request, if that read lags.
    pub(super) fn stale_read(&mut self, id: PullId) -> Option<Handled> {
        let lag = &mut self.pull_mut(id).lag;
        lag.stale_reads_left = lag.stale_reads_left.checked_sub(1)?;
        Some(match &lag.earlier {
            Some(json) => ok(json.clone()),
            None => Err(Reply::not_found()),
        })
    }
}

impl Sim {
    /// From now on, this many reads of a pull request miss its opening or its latest push.
    pub fn lag_reads(&self, reads: usize) {
        self.world.lock().faults.lagging_reads = reads;
    }
}
