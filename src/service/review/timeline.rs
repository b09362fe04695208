//! Which head a commenter could have seen. A comment's webhook does not name one, webhooks arrive
//! late and out of order, and a commit's own dates are whatever its author wants.

use chrono::{DateTime, TimeDelta, Utc};

use crate::service::model::ids::CommitSha;

/// When an event happened, and when we heard of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moment {
    /// By GitHub's clock, which shows whole seconds.
    pub happened_at: Option<DateTime<Utc>>,
    pub received_at: DateTime<Utc>,
}

impl Moment {
    /// Compares by GitHub's clock. Within the same second, it compares by arrival.
    pub fn follows(self, other: Self) -> bool {
        match self.happened_at.zip(other.happened_at) {
            Some((own, others)) if own != others => own > others,
            _ => self.received_at > other.received_at,
        }
    }
}

/// A head that a webhook announced.
#[derive(Clone, Debug)]
pub struct Push {
    pub commit: CommitSha,
    /// Whether the pull request was opened with it.
    pub opening: bool,
    pub at: Moment,
}

/// A head that GitHub's API returned when we read the pull request.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub commit: CommitSha,
    pub seen_at: DateTime<Utc>,
}

#[derive(Clone, Debug, Default)]
pub struct Timeline {
    pub pushes: Vec<Push>,
    /// Oldest first.
    pub sightings: Vec<Sighting>,
}

/// Whether the head was already there when a comment was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seen {
    Yes,
    No,
    /// A push's webhook may still arrive and settle it. `assume_seen` is the answer if none does.
    Undecided {
        assume_seen: bool,
    },
}

impl Timeline {
    pub fn pushes_after(&self, moment: Moment) -> impl Iterator<Item = &Push> {
        self.pushes
            .iter()
            .filter(move |push| !push.opening && push.at.follows(moment))
    }

    /// `head` and `updated_at` are the pull request's, as GitHub gives them now.
    pub fn was_seen(
        &self,
        head: &CommitSha,
        updated_at: Option<DateTime<Utc>>,
        comment: Moment,
    ) -> Seen {
        if self.pushes_after(comment).next().is_some() {
            return Seen::No;
        }
        let latest = self
            .pushes
            .iter()
            .max_by_key(|push| (!push.opening, push.at.happened_at, push.at.received_at));
        if latest.is_some_and(|push| push.commit == *head) {
            return Seen::Yes;
        }

        // No webhook has announced this head. Every push changes `updated_at`, but so do other events.
        let mut untouched_since = true;
        let mut pushed_before = false;
        if let Some(updated) = updated_at
            && let Some(written) = comment.happened_at
        {
            untouched_since = updated <= written;
            if let Some(last_announced) = latest.and_then(|push| push.at.happened_at) {
                pushed_before = last_announced < updated && updated < written;
            }
        }
        let sighted_before = self
            .sightings
            .last()
            .is_some_and(|Sighting { commit, seen_at }| {
                let in_time = comment
                    .happened_at
                    .is_some_and(|written| *seen_at < written + TimeDelta::seconds(1));
                commit == head && *seen_at <= comment.received_at && (in_time || untouched_since)
            });
        let only_head = self.pushes.iter().all(|push| push.commit == *head)
            && self
                .sightings
                .iter()
                .all(|sighting| sighting.commit == *head);
        if pushed_before || sighted_before || (only_head && untouched_since) {
            Seen::Yes
        } else {
            Seen::Undecided {
                assume_seen: only_head,
            }
        }
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    fn time(second: i64) -> DateTime<Utc> {
        DateTime::from_timestamp(second, 0).unwrap()
    }

    pub fn at(happened: i64, received: i64) -> Moment {
        Moment {
            happened_at: Some(time(happened)),
            received_at: time(received),
        }
    }

    /// Opened with `a` at 0, with these pushes and sightings since.
    fn timeline(pushes: &[(&str, Moment)], sightings: &[(&str, i64)]) -> Timeline {
        let opening = Push {
            commit: "a".into(),
            opening: true,
            at: at(0, 0),
        };
        let pushes = pushes.iter().map(|&(commit, at)| Push {
            commit: commit.into(),
            opening: false,
            at,
        });
        let sightings = sightings.iter().map(|&(commit, seen)| Sighting {
            commit: commit.into(),
            seen_at: time(seen),
        });
        Timeline {
            pushes: pushes.chain([opening]).collect(),
            sightings: sightings.collect(),
        }
    }

    #[test]
    fn an_announced_push_is_placed_by_githubs_clock_and_then_by_arrival() {
        let seen =
            |push| timeline(&[("b", push)], &[]).was_seen(&"b".into(), Some(time(99)), at(10, 20));
        assert_eq!([at(9, 30), at(10, 19)].map(seen), [Seen::Yes; 2]);
        assert_eq!([at(11, 12), at(10, 21)].map(seen), [Seen::No; 2]);
    }

    #[test]
    fn a_head_that_went_away_and_came_back_has_moved() {
        let timeline = timeline(&[("b", at(5, 5)), ("a", at(11, 11))], &[("a", 0)]);
        assert_eq!(
            timeline.was_seen(&"a".into(), Some(time(11)), at(10, 20)),
            Seen::No
        );
    }

    #[test]
    fn an_unannounced_head_counts_only_if_it_is_known_to_be_older_than_the_comment() {
        let seen = |sighted, updated| {
            timeline(&[], &[("a", 0), ("b", sighted)]).was_seen(
                &"b".into(),
                Some(time(updated)),
                at(10, 20),
            )
        };
        assert_eq!([seen(8, 15), seen(21, 9), seen(15, 10)], [Seen::Yes; 3]);
        assert_eq!(
            [seen(21, 10), seen(15, 12), seen(21, 0)],
            [Seen::Undecided { assume_seen: false }; 3]
        );
    }

    #[test]
    fn a_pull_request_that_is_new_to_us_is_given_the_benefit_of_the_doubt() {
        let sightings = vec![Sighting {
            commit: "a".into(),
            seen_at: time(21),
        }];
        let timeline = Timeline {
            pushes: Vec::new(),
            sightings,
        };
        assert_eq!(
            timeline.was_seen(&"a".into(), Some(time(10)), at(10, 20)),
            Seen::Yes
        );
        assert_eq!(timeline.was_seen(&"a".into(), None, at(10, 20)), Seen::Yes);
        assert_eq!(
            timeline.was_seen(&"a".into(), Some(time(11)), at(10, 20)),
            Seen::Undecided { assume_seen: true }
        );
    }
}
