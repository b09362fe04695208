//! What programs were found to need, kept between checks. A push leaves its base and most programs as they were.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::eval::Outcome;

/// Room for the programs of a few charts, each at its base and at a few heads.
const KEPT: usize = 48;

/// Outcomes under a digest of all that they depend on. The most recently used comes last.
#[derive(Default)]
pub struct Outcomes(Mutex<VecDeque<([u8; 32], Outcome)>>);

impl Outcomes {
    /// The outcome that is kept for `key`, or else that of `evaluate`. Neither takes more than `max_steps`.
    pub fn get_or_evaluate(
        &self,
        key: Option<[u8; 32]>,
        max_steps: u64,
        evaluate: impl FnOnce() -> Option<Outcome>,
    ) -> Option<Outcome> {
        let Some(key) = key else { return evaluate() };
        let kept = self
            .recent()
            .iter()
            .find(|(known, _)| *known == key)
            .map(|(_, outcome)| outcome.clone());
        let outcome = kept
            .filter(|outcome| outcome.steps <= max_steps)
            .or_else(evaluate)?;
        if !outcome.exhausted {
            let mut recent = self.recent();
            recent.retain(|(known, _)| *known != key);
            recent.push_back((key, outcome.clone()));
            if recent.len() > KEPT {
                recent.pop_front();
            }
        }
        Some(outcome)
    }

    fn recent(&self) -> MutexGuard<'_, VecDeque<([u8; 32], Outcome)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
