//! Votes: the `/lgtm`, `/approve` and label commands of a pull request, put in order and counted.

use std::collections::BTreeMap;

use super::timeline::{Moment, Timeline};
use crate::service::model::ids::{CommitSha, GitHubCommentId, VoteId};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Topic {
    #[default]
    Lgtm,
    Approve,
    Label(String),
}

#[derive(Clone, Debug, Default)]
pub struct Vote {
    pub id: VoteId,
    /// The comment or review that has the command, as in `comment:123`.
    pub origin: String,
    /// The command's place among those of its origin.
    pub position: i32,
    pub topic: Topic,
    pub author: String,
    pub in_favour: bool,
    /// The head that its author could have seen.
    pub commit: CommitSha,
    pub base_branch: String,
    pub at: Moment,
    /// Whether the label that it asks for has been set or removed.
    pub applied: bool,
    /// Whether it has stopped counting, as an `lgtm` does when a push changes the content.
    pub lapsed: bool,
}

impl Vote {
    fn comment_id(&self) -> Option<GitHubCommentId> {
        self.origin.strip_prefix("comment:")?.parse().ok()
    }

    /// False if a webhook that arrived late shows that the vote's commit was pushed after the vote.
    pub fn saw_its_commit(&self, timeline: &Timeline) -> bool {
        timeline
            .pushes_after(self.at)
            .all(|push| push.commit != self.commit)
    }

    /// The heads that came after this vote. It counts at `head` only if they all have the same content
    /// as its own commit. `None` if the voter cannot have seen even that commit.
    pub fn later_heads<'a>(
        &self,
        timeline: &'a Timeline,
        head: &'a CommitSha,
    ) -> Option<Vec<&'a CommitSha>> {
        if !self.saw_its_commit(timeline) {
            return None;
        }
        let mut heads: Vec<_> = timeline
            .pushes_after(self.at)
            .map(|push| &push.commit)
            .collect();
        if *head != self.commit {
            heads.push(head);
        }
        Some(heads)
    }
}

/// A pull request's votes, oldest first.
pub struct Votes(Vec<Vote>);

impl Votes {
    pub fn new(mut votes: Vec<Vote>) -> Self {
        let second = |vote: &Vote| vote.at.happened_at.unwrap_or(vote.at.received_at);
        votes.sort_by_key(|vote| (second(vote), vote.at.received_at, vote.position));
        // Within one second, a comment's id is a better guide to its order than its webhook's arrival.
        for tied in votes.chunk_by_mut(|one, other| second(one) == second(other)) {
            let mut comments: Vec<_> = tied
                .iter()
                .filter(|vote| vote.comment_id().is_some())
                .cloned()
                .collect();
            comments.sort_by_key(Vote::comment_id);
            for (slot, comment) in tied
                .iter_mut()
                .filter(|vote| vote.comment_id().is_some())
                .zip(comments)
            {
                *slot = comment;
            }
        }
        Self(votes)
    }

    pub fn on(&self, topic: &Topic) -> impl DoubleEndedIterator<Item = &Vote> {
        self.0.iter().filter(move |vote| vote.topic == *topic)
    }

    /// The votes in favour since the last vote against. This is how `lgtm` and holds are counted.
    pub fn in_effect(&self, topic: &Topic) -> Vec<&Vote> {
        let mut votes = Vec::new();
        for vote in self.0.iter().filter(|vote| vote.topic == *topic) {
            if !vote.in_favour {
                votes.clear();
            } else if !vote.lapsed {
                votes.push(vote);
            }
        }
        votes
    }

    /// Each person's latest `/approve` or `/approve cancel`, by their login in lower case.
    pub fn latest_approval_votes(&self) -> BTreeMap<String, &Vote> {
        self.on(&Topic::Approve)
            .map(|vote| (vote.author.to_lowercase(), vote))
            .collect()
    }

    /// The latest vote on each label, unless it has already been applied.
    pub fn label_requests(&self) -> Vec<(&str, &Vote)> {
        let last: BTreeMap<_, _> = self
            .0
            .iter()
            .filter_map(|vote| match &vote.topic {
                Topic::Label(name) => Some((name.to_lowercase(), (name.as_str(), vote))),
                _ => None,
            })
            .collect();
        last.into_values()
            .filter(|(_, vote)| !vote.applied)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::timeline::tests::at;
    use super::super::timeline::{Push, Seen, Sighting};
    use super::*;

    fn vote(id: i64, topic: Topic, author: &str, in_favour: bool, at: Moment) -> Vote {
        Vote {
            id: VoteId(id),
            origin: format!("comment:{id}"),
            topic,
            author: author.into(),
            in_favour,
            at,
            ..Vote::default()
        }
    }

    #[test]
    fn a_cancel_clears_every_earlier_lgtm_whenever_it_arrives() {
        let votes = Votes::new(vec![
            vote(3, Topic::Lgtm, "third", true, at(5, 6)),
            vote(2, Topic::Lgtm, "author", false, at(5, 7)),
            vote(1, Topic::Lgtm, "first", true, at(5, 8)),
            vote(4, Topic::Lgtm, "early", true, at(4, 9)),
        ]);
        assert_eq!(
            votes
                .in_effect(&Topic::Lgtm)
                .iter()
                .map(|vote| vote.id)
                .collect::<Vec<_>>(),
            [VoteId(3)]
        );
    }

    #[test]
    fn a_cancel_withdraws_only_its_authors_approval() {
        let votes = Votes::new(vec![
            vote(1, Topic::Approve, "One", true, at(1, 1)),
            vote(2, Topic::Approve, "other", true, at(2, 2)),
            vote(3, Topic::Approve, "one", false, at(3, 3)),
        ]);
        let last = votes.latest_approval_votes();
        assert_eq!(
            (last["one"].in_favour, last["other"].in_favour),
            (false, true)
        );
    }

    #[test]
    fn a_late_label_vote_does_not_undo_a_newer_one() {
        let label = || Topic::Label("kind/bug".into());
        let removal = Vote {
            applied: true,
            ..vote(2, label(), "author", false, at(2, 2))
        };
        assert!(
            Votes::new(vec![removal, vote(1, label(), "author", true, at(1, 3))])
                .label_requests()
                .is_empty()
        );
    }

    #[derive(Clone, Copy, Debug)]
    enum Act {
        /// Of a new commit with this content.
        Push(u8),
        Lgtm,
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default()
        })]

        /// One act happens each second, and each webhook, the opening's too, is delayed at random.
        #[test]
        fn no_lgtm_survives_a_push_that_changes_content(
            acts in prop::collection::vec((prop_oneof![(0..3u8).prop_map(Act::Push), Just(Act::Lgtm)], 0..12i64), 1..9),
            opening_delay in 0..12i64,
        ) {
            let history: Vec<_> = [(Act::Push(0), opening_delay)].into_iter().chain(acts).collect();
            let head_at = |second: i64| {
                history.iter().take(second as usize + 1).rposition(|(act, _)| matches!(act, Act::Push(_))).unwrap()
            };
            let content = |commit: &str| match history[commit.parse::<usize>().unwrap()].0 {
                Act::Push(content) => content,
                Act::Lgtm => unreachable!(),
            };
            let mut arrivals: Vec<_> = (0..).zip(&history).map(|(second, (act, delay))| (second + delay, second, *act)).collect();
            arrivals.sort_by_key(|(arrival, ..)| *arrival);

            let (mut timeline, mut votes) = (Timeline::default(), Vec::new());
            for (now, second, act) in arrivals {
                let (head, moment) = (CommitSha(head_at(now).to_string()), at(second, now));
                if timeline.sightings.last().is_none_or(|last| last.commit != head) {
                    timeline.sightings.push(Sighting { commit: head.clone(), seen_at: moment.received_at });
                }
                let updated_at = at(now.min(history.len() as i64 - 1), 0).happened_at;
                match act {
                    Act::Push(_) => timeline.pushes.push(Push { commit: CommitSha(second.to_string()), opening: second == 0, at: moment }),
                    Act::Lgtm => {
                        if let Seen::Yes | Seen::Undecided { assume_seen: true } = timeline.was_seen(&head, updated_at, moment) {
                            votes.push(Vote { commit: head, ..vote(second, Topic::Lgtm, "reviewer", true, moment) });
                        }
                    }
                }
            }

            let head = CommitSha(head_at(99).to_string());
            for vote in votes {
                let stands = vote.later_heads(&timeline, &head)
                    .is_some_and(|commits| commits.iter().all(|commit| content(commit) == content(&vote.commit)));
                let seen = content(&head_at(vote.id.0).to_string());
                let unchanged = (vote.id.0..20).all(|second| content(&head_at(second).to_string()) == seen);
                prop_assert!(!stands || unchanged, "the lgtm of second {} survived", vote.id);
                prop_assert!(stands || head_at(vote.id.0).to_string() != head.0, "the lgtm of second {} was lost", vote.id);
            }
        }
    }
}
