//! A pull request's timeline: its pushes in order, each followed by the events of its commit.

use chrono::{DateTime, SubsecRound, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use crate::checker::report::Change;
use crate::service::model::ids::CommitSha;
use crate::service::review::timeline::Timeline as Heads;
use crate::service::store::history::builds::Build;
use crate::service::store::history::checks::Check;
use crate::service::store::history::commands::Command;
use crate::service::store::history::pull_requests::{PullRequest, PullRequestState};
use crate::service::store::history::shadow::Withheld;

#[derive(Serialize, ToSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Push(Push),
    Command(Command),
    Build(Build),
    Check(Check),
    /// A write that shadow mode withheld.
    Withheld(Withheld),
    Merged(Ending),
    /// It was closed without being merged.
    Closed(Ending),
}

#[derive(Serialize, ToSchema)]
pub struct Push {
    pub commit: CommitSha,
    pub created_at: DateTime<Utc>,
    /// The permissions that it gained or lost against the push before. Null if it was not checked.
    #[schema(value_type = Option<Vec<Object>>)]
    pub changes: Option<Vec<Change>>,
    /// How many pushes just before it were not checked. `changes` includes theirs.
    pub unchecked_pushes: usize,
}

#[derive(Serialize, ToSchema)]
pub struct Ending {
    /// The commit that the merge put on the base branch.
    pub commit: Option<CommitSha>,
    pub created_at: DateTime<Utc>,
}

impl Event {
    fn at(&self) -> DateTime<Utc> {
        match self {
            Self::Push(Push { created_at, .. })
            | Self::Command(Command { created_at, .. })
            | Self::Build(Build { created_at, .. })
            | Self::Check(Check { created_at, .. })
            | Self::Withheld(Withheld { created_at, .. })
            | Self::Merged(Ending { created_at, .. })
            | Self::Closed(Ending { created_at, .. }) => *created_at,
        }
    }

    /// The head that it is about.
    fn commit(&self) -> Option<&CommitSha> {
        match self {
            Self::Push(Push { commit, .. })
            | Self::Command(Command { commit, .. })
            | Self::Check(Check { commit, .. }) => Some(commit),
            Self::Build(build) => build.commit.as_ref(),
            Self::Withheld(_) | Self::Merged(_) | Self::Closed(_) => None,
        }
    }
}

/// A push or the pull request's end, and the events that belong under it.
pub struct Group {
    pub heading: Event,
    /// Oldest first.
    pub events: Vec<Event>,
}

/// Sorts `events` into groups, oldest first.
pub fn group(heads: &Heads, pull: Option<&PullRequest>, mut events: Vec<Event>) -> Vec<Group> {
    events.sort_by_key(Event::at);
    let pushes = pushes(heads, &events).into_iter().map(Event::Push);
    let mut groups = Vec::new();
    for heading in pushes.chain(pull.and_then(ending)) {
        let events = Vec::new();
        groups.push(Group { heading, events });
    }
    for event in events {
        match index_of_group(&groups, &event) {
            Some(index) => groups[index].events.push(event),
            // No commit is known at all, so the first event heads the others.
            None => groups.push(Group {
                heading: event,
                events: Vec::new(),
            }),
        }
    }
    groups
}

/// An event belongs to the last push of its commit that came before it. We can hear of a push after
/// its build has started, so failing that it belongs to the first.
fn index_of_group(groups: &[Group], event: &Event) -> Option<usize> {
    let may_hold =
        |group: &Group| event.commit().is_none() || group.heading.commit() == event.commit();
    let last_before = groups
        .iter()
        .rposition(|group| may_hold(group) && group.heading.at() <= event.at());
    last_before.or_else(|| groups.iter().position(may_hold))
}

fn ending(pull: &PullRequest) -> Option<Event> {
    let ending = Ending {
        commit: pull.merge_commit.clone(),
        created_at: pull.closed_at?,
    };
    match pull.state {
        PullRequestState::Open => None,
        PullRequestState::Merged => Some(Event::Merged(ending)),
        PullRequestState::Closed => Some(Event::Closed(ending)),
    }
}

/// A commit that became the head. These sort in the order of their pushes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Head<'a> {
    /// GitHub's clock shows only whole seconds, so the next two fields decide within a second.
    pushed_at: DateTime<Utc>,
    follows_the_opening: bool,
    first_noticed_at: DateTime<Utc>,
    commit: &'a CommitSha,
}

/// Each push that a webhook announced, and one for each other commit that we know to have been the head.
fn pushes(heads: &Heads, events: &[Event]) -> Vec<Push> {
    let mut known = announced_heads(heads, events);
    let mut noticed = Vec::new();
    for sighting in &heads.sightings {
        noticed.push((sighting.seen_at, &sighting.commit));
    }
    for event in events {
        noticed.extend(event.commit().map(|commit| (event.at(), commit)));
    }
    noticed.sort();
    for (time, commit) in noticed {
        if known.iter().all(|head| head.commit != commit) {
            known.push(Head {
                pushed_at: time.trunc_subsecs(0),
                follows_the_opening: true,
                first_noticed_at: time,
                commit,
            });
        }
    }
    known.sort();
    known.dedup_by_key(|head| head.commit);

    let mut pushes = Vec::new();
    for head in known {
        pushes.push(Push {
            commit: head.commit.clone(),
            created_at: head.pushed_at,
            changes: None,
            unchecked_pushes: 0,
        });
    }
    pushes
}

fn announced_heads<'a>(heads: &'a Heads, events: &[Event]) -> Vec<Head<'a>> {
    let mut announced = Vec::new();
    for push in &heads.pushes {
        let pushed_at = push.at.happened_at.unwrap_or(push.at.received_at);
        // Webhooks can arrive out of order, but the builds were started in order.
        let its_build = events.iter().find(|event| {
            let is_of_commit = event.commit() == Some(&push.commit);
            matches!(event, Event::Build(_)) && is_of_commit && event.at() >= pushed_at
        });
        let received_at = push.at.received_at;
        announced.push(Head {
            pushed_at,
            follows_the_opening: !push.opening,
            first_noticed_at: its_build.map_or(received_at, |build| build.at().min(received_at)),
            commit: &push.commit,
        });
    }
    announced
}

/// Removes the oldest groups, as long as `enough` events remain. Returns whether it removed any.
pub fn drop_oldest(groups: &mut Vec<Group>, enough: usize) -> bool {
    let mut kept = 0;
    for index in (1..groups.len()).rev() {
        kept += 1 + groups[index].events.len();
        if kept >= enough {
            groups.drain(..index);
            return true;
        }
    }
    false
}

pub fn flatten(groups: Vec<Group>) -> Vec<Event> {
    let mut timeline = Vec::new();
    for group in groups {
        timeline.push(group.heading);
        timeline.extend(group.events);
    }
    timeline
}
