//! Caches what each program was found to need, because a push leaves its base and most of its
//! programs unchanged.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::models::Outcome;

/// Enough for the programs of a few charts, each at its base and at a few heads.
const MAX_OUTCOMES: usize = 48;

/// A digest of everything that an outcome depends on.
pub type Key = [u8; 32];

/// The most recently used comes last.
#[derive(Default)]
pub struct Outcomes(Mutex<VecDeque<(Key, Outcome)>>);

impl Outcomes {
    /// The cached outcome for `key`, or else the result of `evaluate`. An outcome that took more than
    /// `max_steps` is not reused, so that the cache never changes a check's result.
    pub fn get_or_evaluate(
        &self,
        key: Key,
        max_steps: u64,
        evaluate: impl FnOnce() -> Option<Outcome>,
    ) -> Option<Outcome> {
        let outcome = match self.get(key) {
            Some(cached) if cached.steps <= max_steps => cached,
            _ => evaluate()?,
        };
        if !outcome.exhausted {
            self.insert(key, outcome.clone());
        }
        Some(outcome)
    }

    #[cfg(test)]
    pub fn len(&self) -> usize {
        self.recent().len()
    }

    fn get(&self, key: Key) -> Option<Outcome> {
        let recent = self.recent();
        let (_, outcome) = recent.iter().find(|(known, _)| *known == key)?;
        Some(outcome.clone())
    }

    fn insert(&self, key: Key, outcome: Outcome) {
        let mut recent = self.recent();
        recent.retain(|(known, _)| *known != key);
        recent.push_back((key, outcome));
        if recent.len() > MAX_OUTCOMES {
            recent.pop_front();
        }
    }

    fn recent(&self) -> MutexGuard<'_, VecDeque<(Key, Outcome)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
