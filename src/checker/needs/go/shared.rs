//! Lets the packages of one check share the evaluation of a program that they run alike.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::models::Outcome;

type Slot = Arc<OnceLock<Option<Outcome>>>;

#[derive(Default)]
pub struct SharedOutcomes(Mutex<HashMap<String, Slot>>);

impl SharedOutcomes {
    /// If several callers have the same `inputs`, the first evaluates and the others wait for it.
    pub fn get_or_evaluate(
        &self,
        inputs: String,
        evaluate: impl FnOnce() -> Option<Outcome>,
    ) -> Option<Outcome> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = slots.entry(inputs).or_default().clone();
        drop(slots);
        slot.get_or_init(evaluate).clone()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn callers_with_the_same_inputs_share_one_evaluation() {
        let (shared, evaluations) = (SharedOutcomes::default(), AtomicUsize::new(0));
        let evaluate = || {
            evaluations.fetch_add(1, Ordering::Relaxed);
            Some(Outcome::default())
        };
        std::thread::scope(|scope| {
            for inputs in ["a", "a", "b", "a"] {
                let shared = &shared;
                scope.spawn(move || shared.get_or_evaluate(inputs.to_owned(), evaluate));
            }
        });
        assert_eq!(evaluations.into_inner(), 2);
    }
}
