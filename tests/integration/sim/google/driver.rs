//! Setting up triggers, and deciding how builds end.

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::model::{BuildState, Trigger, TriggerState};
use crate::sim::{Pull, Repo, Sim};

/// How a build ends.
#[derive(Clone, Debug)]
pub struct Outcome {
    status: String,
    steps: Vec<Step>,
    images: Vec<String>,
}

#[derive(Clone, Debug)]
struct Step {
    id: String,
    status: String,
    seconds: i64,
    log: String,
    may_fail: bool,
}

impl Outcome {
    /// `SUCCESS`, `FAILURE`, `TIMEOUT`, or any other status.
    pub fn new(status: &str) -> Self {
        Self {
            status: status.to_owned(),
            steps: Vec::new(),
            images: Vec::new(),
        }
    }

    /// Adds a step, which takes `seconds` and prints `log`. One that is `QUEUED` never ran.
    pub fn step(mut self, id: &str, status: &str, seconds: i64, log: &str) -> Self {
        self.steps.push(Step {
            id: id.to_owned(),
            status: status.to_owned(),
            seconds,
            log: log.to_owned(),
            may_fail: false,
        });
        self
    }

    /// Gives the last step `allowFailure`.
    pub fn allowed_to_fail(mut self) -> Self {
        self.steps.last_mut().expect("a step").may_fail = true;
        self
    }

    pub fn images(mut self, names: &[&str]) -> Self {
        self.images
            .extend(names.iter().map(|name| name.to_string()));
        self
    }

    /// The build ends now, so its start time is moved back by the length of its steps.
    fn apply(&self, build: &mut BuildState) {
        let mut clock =
            Utc::now() - TimeDelta::seconds(self.steps.iter().map(|step| step.seconds).sum());
        build.json["startTime"] = json!(clock);
        let mut steps = Vec::new();
        for (index, step) in self.steps.iter().enumerate() {
            steps.push(step.to_json(&mut clock));
            build.log += &step.log(index);
            if step.status == "FAILURE" && !step.may_fail && self.status == "FAILURE" {
                let detail = format!(
                    "Build step failure: build step {index} \"golang\" failed: step exited with non-zero status: 1"
                );
                build.json["failureInfo"] = json!({"type": "USER_BUILD_STEP", "detail": detail});
            }
        }
        if !steps.is_empty() {
            build.json["steps"] = steps.into();
        }
        if !self.images.is_empty() {
            let image = |name| json!({"name": name, "digest": format!("sha256:{}", hex::encode(Sha256::digest(name)))});
            build.json["results"] =
                json!({"images": self.images.iter().map(image).collect::<Value>()});
        }
    }
}

impl Step {
    fn to_json(&self, clock: &mut DateTime<Utc>) -> Value {
        let mut json = json!({"id": self.id, "name": "golang", "status": self.status, "allowFailure": self.may_fail});
        if self.status != "QUEUED" {
            let start = *clock;
            *clock += TimeDelta::seconds(self.seconds);
            json["timing"] = json!({"startTime": start, "endTime": clock});
        }
        if self.status == "FAILURE" {
            json["exitCode"] = 1.into();
        }
        json
    }

    fn log(&self, index: usize) -> String {
        if self.status == "QUEUED" {
            return String::new();
        }
        let name = format!("Step #{index} - \"{}\"", self.id);
        let lines: String = self
            .log
            .lines()
            .map(|line| format!("{name}: {line}\n"))
            .collect();
        format!("Starting {name}\n{lines}Finished {name}\n")
    }
}

#[derive(Clone)]
pub struct Build {
    sim: Sim,
    index: usize,
}

impl Sim {
    /// Every build, oldest first.
    pub fn builds(&self) -> Vec<Build> {
        self.builds_where(|_| true)
    }

    fn builds_where(&self, wanted: impl Fn(&BuildState) -> bool) -> Vec<Build> {
        let world = self.world.lock();
        let found = world
            .builds
            .iter()
            .enumerate()
            .filter(|(_, build)| wanted(build));
        found
            .map(|(index, _)| Build {
                sim: self.clone(),
                index,
            })
            .collect()
    }

    /// Queues a build that no trigger started.
    pub fn submit_build(&self, substitutions: Value) -> Build {
        Build {
            sim: self.clone(),
            index: self.act(|world| world.create_build(None, substitutions)),
        }
    }
}

impl Repo {
    /// Returns the trigger's id.
    pub fn add_trigger(&self, trigger: Trigger) -> String {
        let mut world = self.sim.world.lock();
        let id = world.next_uuid();
        world.triggers.push(TriggerState {
            id: id.clone(),
            repo: self.index,
            trigger,
        });
        id
    }
}

impl Pull {
    /// Its builds, of any commit, oldest first.
    pub fn builds(&self) -> Vec<Build> {
        let triggers = self.sim.world.lock().triggers_of(self.id.repo, |_| true);
        let number = self.number().to_string();
        self.sim.builds_where(|build| {
            let is_of_our_repository = build
                .trigger
                .is_some_and(|trigger| triggers.contains(&trigger));
            is_of_our_repository && build.json["substitutions"]["_PR_NUMBER"] == number
        })
    }

    #[track_caller]
    pub fn last_build(&self) -> Build {
        self.builds().pop().expect("the pull request has a build")
    }

    /// Waits until it has `count` builds, and returns the last of them.
    #[track_caller]
    pub fn wait_for_build(&self, count: usize) -> Build {
        self.sim.wait_for(&format!("build number {count}"), || {
            self.builds().into_iter().nth(count - 1)
        })
    }

    /// Runs every pull-request trigger on the head, as from Cloud Build's console.
    #[track_caller]
    pub fn start_build(&self) -> Build {
        self.sim.act(|world| world.build_pull(self.id, |_| true));
        self.last_build()
    }
}

impl Build {
    pub fn json(&self) -> Value {
        self.sim.world.lock().builds[self.index].json.clone()
    }

    fn text(&self, pointer: &str) -> String {
        self.json()
            .pointer(pointer)
            .and_then(Value::as_str)
            .unwrap_or_default()
            .to_owned()
    }

    pub fn id(&self) -> String {
        self.text("/id")
    }

    pub fn status(&self) -> String {
        self.text("/status")
    }

    pub fn commit(&self) -> String {
        self.text("/substitutions/COMMIT_SHA")
    }

    /// Changes the build's JSON, for later messages and replies. Publishes nothing.
    pub fn edit(&self, edit: impl FnOnce(&mut Value)) -> &Self {
        edit(&mut self.sim.world.lock().builds[self.index].json);
        self
    }

    /// Approves it, as from Cloud Build's console.
    pub fn approve(&self) -> &Self {
        self.sim.act(|world| world.approve_build(self.index));
        self
    }

    #[track_caller]
    pub fn start(&self) -> &Self {
        assert_eq!(self.status(), "QUEUED", "only a queued build can start");
        self.sim
            .act(|world| world.set_status(self.index, "WORKING"));
        self
    }

    /// Starts the build if it has not started, and ends it.
    #[track_caller]
    pub fn finish(&self, outcome: Outcome) -> &Self {
        if self.status() != "WORKING" {
            self.start();
        }
        self.sim.act(|world| {
            outcome.apply(&mut world.builds[self.index]);
            world.set_status(self.index, &outcome.status);
        });
        self
    }

    /// Ends it before it starts: `CANCELLED` or `EXPIRED`.
    pub fn abandon(&self, status: &str) -> &Self {
        self.sim.act(|world| world.set_status(self.index, status));
        self
    }

    #[track_caller]
    pub fn succeed(&self, images: &[&str]) -> &Self {
        self.finish(
            Outcome::new("SUCCESS")
                .step("build", "SUCCESS", 95, "")
                .step("test", "SUCCESS", 240, "ok")
                .images(images),
        )
    }

    /// Fails in `step`, which comes after `build` and before `publish`.
    #[track_caller]
    pub fn fail(&self, step: &str, log: &str) -> &Self {
        let outcome = Outcome::new("FAILURE")
            .step("build", "SUCCESS", 95, "")
            .step(step, "FAILURE", 130, log);
        self.finish(outcome.step("publish", "QUEUED", 0, ""))
    }

    /// Queues a build as one of this build's steps would, with `_PARENT_BUILD_ID`.
    pub fn child(&self, mut substitutions: Value) -> Build {
        substitutions["_PARENT_BUILD_ID"] = self.id().into();
        self.sim.submit_build(substitutions)
    }
}
