//! Decides whether an effect may be sent.
//!
//! The GitHub client and the build providers write only when they are given a [`Cleared`] effect,
//! and only a [`Gate`] can make one. So no write can skip shadow mode, and code that has no gate,
//! such as `doctor` or the dashboard, can only read.

use std::collections::BTreeSet;

use crate::service::model::ids::RepositoryId;

pub struct Gate {
    in_shadow: BTreeSet<RepositoryId>,
}

/// An effect that may be sent.
#[must_use = "the effect has not been sent yet"]
pub struct Cleared<E>(E);

/// What became of an effect that was submitted.
#[must_use = "the effect has not been sent yet"]
pub enum Decision<E> {
    Send(Cleared<E>),
    /// Shadow mode recorded it in the row with this id.
    Withheld(i64),
}

impl Gate {
    pub fn new(in_shadow: impl IntoIterator<Item = RepositoryId>) -> Self {
        Self {
            in_shadow: in_shadow.into_iter().collect(),
        }
    }

    /// Clears an effect on `repository`, unless that is in shadow mode. An effect on an unknown
    /// repository could be on any, so it is cleared only if none is in shadow mode.
    pub fn clear<E>(&self, repository: Option<RepositoryId>, effect: E) -> Option<Cleared<E>> {
        let is_live = match repository {
            Some(repository) => !self.in_shadow.contains(&repository),
            None => self.in_shadow.is_empty(),
        };
        is_live.then_some(Cleared(effect))
    }
}

impl<E> Cleared<E> {
    pub fn effect(&self) -> &E {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clears_only_what_is_certain_to_be_live() {
        let gate = Gate::new([RepositoryId(1)]);
        assert!(gate.clear(Some(RepositoryId(1)), ()).is_none());
        assert!(gate.clear(Some(RepositoryId(2)), ()).is_some());
        assert!(gate.clear(None, ()).is_none());
        assert!(Gate::new([]).clear(None, ()).is_some());
    }
}
