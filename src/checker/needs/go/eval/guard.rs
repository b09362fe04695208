//! The conditions under which a point in the program is reached.

use std::cmp::{Ordering, Reverse};

use super::taint::Taint;
use crate::checker::needs::{Doubt, Doubts};

/// The doubts that come with a sign that the code does not run, or does not send its request.
const SIGNS_AGAINST: Doubts = Doubts::of(&[
    Doubt::SettingProbablyOff,
    Doubt::SubcommandNotSelected,
    Doubt::CsiServiceUnused,
    Doubt::ObjectNotConstructed,
    Doubt::ProbablyOtherCredentials,
    Doubt::TooManyKinds,
    Doubt::BuiltInStatus,
    Doubt::OtherReadGranted,
    Doubt::LockNotFound,
    Doubt::ElectionMayBeOff,
    Doubt::ObjectProbablyExists,
    Doubt::ForbiddenHandled,
    Doubt::OwnerUnblocked,
    Doubt::OwnerSetByWebhook,
    Doubt::NoEventSeen,
    Doubt::LibraryFallback,
]);

/// How a point is reached. Where several paths lead to it, the evaluator keeps the highest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Only under a condition that seems to be false.
    Unexpectedly,
    /// Under a condition that could not be evaluated.
    Conditionally,
    /// Under no condition, other than on the objects that the program handles.
    Always,
}

/// The doubts on one path to a point. A greater guard is a more direct path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard(pub Doubts);

impl Guard {
    pub const ALWAYS: Self = Self(Doubts::NONE);

    pub fn reach(self) -> Reach {
        if self.0.is_empty() {
            Reach::Always
        } else if self.0.intersects(SIGNS_AGAINST) {
            Reach::Unexpectedly
        } else {
            Reach::Conditionally
        }
    }

    /// This path, continued under further conditions.
    pub fn and(self, doubts: Doubts) -> Self {
        Self(self.0 | doubts)
    }
}

impl Ord for Guard {
    fn cmp(&self, other: &Self) -> Ordering {
        let rank = |guard: &Self| (guard.reach(), Reverse(guard.0.len()), guard.0);
        rank(self).cmp(&rank(other))
    }
}

impl PartialOrd for Guard {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Taint {
    /// The doubts about code that runs or not according to an unknown value with this taint.
    pub fn doubts(self) -> Doubts {
        Doubts::when(self.has(Self::CONFIG), Doubt::UnknownSetting)
            | Doubts::when(self.has(Self::DISCOVERY), Doubt::ClusterApis)
    }
}
