//! Plays random histories, and holds the badge, the timelines and "Added in" to a simple model.
//!
//! Each round is a few actions whose messages arrive together and shuffled.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value, json};

use super::super::harness::{REPOSITORY, Scene};
use super::chart::{self, RESOURCES};
use crate::sim::{Change, Limits, Pull};

const ROUNDS: usize = 9;
const TRIGGERS: [&str; 2] = ["unit", "e2e"];

type Grants = BTreeSet<&'static str>;

struct Commit {
    sha: String,
    grants: Grants,
    /// The pull request whose merge made it.
    merged: Option<i64>,
}

struct BaseBuild {
    /// An index into the model's `main`.
    commit: usize,
    trigger: &'static str,
    /// `None` while it runs.
    passed: Option<bool>,
}

struct PullRequest {
    pull: Pull,
    base_grants: Grants,
    heads: Vec<Commit>,
    /// `merged` or `closed`.
    ending: Option<&'static str>,
}

struct Model {
    scene: Scene,
    random: Rng,
    /// Oldest first, like the other lists.
    main: Vec<Commit>,
    builds: Vec<BaseBuild>,
    pulls: Vec<PullRequest>,
}

#[test]
fn the_badge_the_timelines_and_added_in_follow_random_histories() {
    let mut actions = BTreeSet::new();
    for seed in 1..=2 {
        let mut model = Model::start(seed);
        for round in 0..ROUNDS {
            let sim = model.scene.sim.clone();
            let count = model.random.usize(1..=4);
            let ((), mut messages) = sim.intercept(|| {
                for _ in 0..count {
                    actions.insert(model.act());
                }
            });
            model.random.shuffle(&mut messages);
            for message in &messages {
                sim.deliver(message);
            }
            model.scene.settle();
            println!("seed {seed}, round {round}");
            model.check_badge();
            model.check_added_in();
            for pull in &model.pulls {
                model.check_timeline(pull);
            }
        }
    }
    assert_eq!(actions.len(), 6, "only {actions:?} happened");
}

impl Model {
    fn start(seed: u64) -> Self {
        let scene = chart::setup().start();
        scene.sim.set_limits(Limits::NO_RATE_LIMIT);
        let first = Commit {
            sha: scene.repo.push(Change::none()),
            grants: Grants::new(),
            merged: None,
        };
        scene.settle();
        Self {
            scene,
            random: Rng::with_seed(seed),
            main: vec![first],
            builds: Vec::new(),
            pulls: Vec::new(),
        }
    }

    /// Does one random thing, and returns its name.
    fn act(&mut self) -> &'static str {
        let open = (0..self.pulls.len()).filter(|index| self.pulls[*index].ending.is_none());
        let open = self.random.choice(open.collect::<Vec<_>>());
        match (self.random.usize(..14), open) {
            (0..=1, _) => self.push_directly(),
            (2..=5, _) => self.build_main(),
            (6..=8, Some(index)) => self.push_to_pull(index),
            (9..=10, Some(index)) => self.merge(index),
            (11, Some(index)) => self.rerun_or_close(index),
            _ => self.open_pull(),
        }
    }

    fn tip_grants(&self) -> Grants {
        self.main.last().unwrap().grants.clone()
    }

    /// Grants or revokes one resource.
    fn toggle(&mut self, grants: &mut Grants) -> Change {
        let resource = self.random.choice(RESOURCES).unwrap();
        if grants.remove(resource) {
            return chart::revoke(resource);
        }
        grants.insert(resource);
        chart::grant(resource)
    }

    fn push_directly(&mut self) -> &'static str {
        let mut grants = self.tip_grants();
        let change = self.toggle(&mut grants);
        let (sha, merged) = (self.scene.repo.push(change), None);
        self.main.push(Commit {
            sha,
            grants,
            merged,
        });
        "direct push"
    }

    /// Builds one of the last three commits, for the first time or again.
    fn build_main(&mut self) -> &'static str {
        let commit = self.main.len().saturating_sub(self.random.usize(1..=3));
        let trigger = self.random.choice(TRIGGERS).unwrap();
        let passed = self
            .random
            .choice([Some(true), Some(true), Some(false), None])
            .unwrap();
        let build = self.scene.sim.submit_build(json!({
            "REPO_FULL_NAME": REPOSITORY, "BRANCH_NAME": "main",
            "COMMIT_SHA": self.main[commit].sha, "TRIGGER_NAME": trigger,
        }));
        match passed {
            Some(true) => build.succeed(&[]),
            Some(false) => build.fail("test", "no"),
            None => build.start(),
        };
        self.builds.push(BaseBuild {
            commit,
            trigger,
            passed,
        });
        "build"
    }

    fn open_pull(&mut self) -> &'static str {
        let mut grants = self.tip_grants();
        let change = self.toggle(&mut grants);
        let pull = self.scene.repo.open_pull("author", change);
        let (sha, merged) = (pull.head(), None);
        self.pulls.push(PullRequest {
            pull,
            base_grants: self.tip_grants(),
            heads: vec![Commit {
                sha,
                grants,
                merged,
            }],
            ending: None,
        });
        "open"
    }

    fn push_to_pull(&mut self, index: usize) -> &'static str {
        let mut grants = self.pulls[index].heads.last().unwrap().grants.clone();
        let change = self.toggle(&mut grants);
        let (sha, merged) = (self.pulls[index].pull.push(change), None);
        self.pulls[index].heads.push(Commit {
            sha,
            grants,
            merged,
        });
        "push"
    }

    fn merge(&mut self, index: usize) -> &'static str {
        let mut grants = self.tip_grants();
        let pull = &mut self.pulls[index];
        let head_grants = &pull.heads.last().unwrap().grants;
        grants.extend(head_grants - &pull.base_grants);
        grants = &grants - &(&pull.base_grants - head_grants);
        pull.ending = Some("merged");
        let (sha, merged) = (pull.pull.merge(), Some(pull.pull.number()));
        self.main.push(Commit {
            sha,
            grants,
            merged,
        });
        "merge"
    }

    fn rerun_or_close(&mut self, index: usize) -> &'static str {
        let pull = &mut self.pulls[index];
        if pull.heads.len() == 1 {
            pull.pull.close();
            pull.ending = Some("closed");
        } else {
            let of_first_commit = pull.pull.builds()[0].json()["substitutions"].clone();
            self.scene.sim.submit_build(of_first_commit).succeed(&[]);
        }
        "rerun or close"
    }

    fn get(&self, subpath: &str) -> Value {
        let path = format!("/api/v1/repos/{REPOSITORY}{subpath}");
        self.scene.service.get(&path).json()
    }

    /// A trigger counts if it has a build of the newest commit with a result, or of a newer one.
    fn check_badge(&self) {
        let mut builds: Vec<&BaseBuild> = self.builds.iter().collect();
        builds.sort_by_key(|build| build.commit);
        let mut results = BTreeMap::new();
        let mut newest_with_result = 0;
        for build in &builds {
            if let Some(passed) = build.passed {
                results.insert(build.trigger, passed);
                newest_with_result = build.commit;
            }
        }
        builds.retain(|build| build.commit >= newest_with_result);
        let fails = builds
            .iter()
            .any(|build| results.get(build.trigger) == Some(&false));
        let expected = if fails {
            "main: failing"
        } else {
            "main: passing"
        };
        let badge = self
            .scene
            .service
            .get(&format!("/repos/{REPOSITORY}/badge.svg"));
        assert!(badge.body.contains(expected), "{:#}", self.get("")["base"]);
    }

    fn check_added_in(&self) {
        let mut expected = BTreeMap::from([("configmaps".to_owned(), json!([null, null]))]);
        for resource in self.tip_grants() {
            let has_it = |commit: &&Commit| commit.grants.contains(resource);
            let adding = self.main.iter().rev().take_while(has_it).last().unwrap();
            expected.insert(resource.to_owned(), json!([adding.sha, adding.merged]));
        }
        let mut actual = BTreeMap::new();
        for grant in self.get("/permissions")["grants"].as_array().unwrap() {
            let resource = grant["resource"].as_str().unwrap().to_owned();
            actual.insert(resource, json!([grant["added_in"], grant["added_by"]]));
        }
        assert_eq!(actual, expected);
    }

    fn check_timeline(&self, pull: &PullRequest) {
        let detail = self.get(&format!("/pulls/{}", pull.pull.number()));
        let mut heads = pull.heads.iter();
        let mut current = None;
        let mut checked_grants = &pull.base_grants;
        let mut builds = 0;
        let mut ending = None;
        for event in detail["timeline"].as_array().unwrap() {
            let kind = event["event"].as_str().unwrap();
            assert_eq!(ending, None, "the ending comes last: {detail:#}");
            match kind {
                "merged" | "closed" => ending = Some(kind),
                "push" => current = heads.next(),
                "build" => builds += 1,
                _ => {}
            }
            let head = current.expect("a push comes first, and none is made up");
            assert!(
                ending.is_some() || event["commit"] == head.sha,
                "{detail:#}"
            );
            if let Some(changes) = event["changes"].as_array() {
                assert_eq!(resources(changes, "added"), &head.grants - checked_grants);
                assert_eq!(resources(changes, "removed"), checked_grants - &head.grants);
                checked_grants = &head.grants;
            }
        }
        assert!(heads.next().is_none(), "a push is missing: {detail:#}");
        assert!(builds >= pull.heads.len(), "a build is missing: {detail:#}");
        assert_eq!(ending, pull.ending);
        if ending.is_none() {
            assert_eq!(*checked_grants, current.unwrap().grants, "{detail:#}");
        }
    }
}

fn resources(changes: &[Value], kind: &str) -> Grants {
    let is_changed = |resource: &&str| {
        let mut of_kind = changes.iter().filter(|change| change["change"] == kind);
        of_kind.any(|change| change["resource"] == *resource)
    };
    RESOURCES.into_iter().filter(is_changed).collect()
}
