//! The part of the chaos benchmark that follows pull requests' heads, through lagging reads, passing
//! 401s, lost webhooks, git failures and damaged caches.

use std::fs::File;
use std::path::Path;

use fastrand::Rng;

use crate::harness::{RBAC, Service};
use crate::sim::{Change, Delivery, Fault, Pull, Repo, Sim};
use crate::support::{Project, Run, bowsprit, git};

const PULLS: usize = 30;

/// Pull requests that are opened and pushed to while the chaos lasts.
pub struct Heads {
    sim: Sim,
    repo: Repo,
    pulls: Vec<Pull>,
    random: Rng,
    pushes: usize,
    lost_webhooks: usize,
    damaged_files: usize,
}

/// How many open heads ended with each kind of fault.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Faults {
    without_exactly_one_verdict: usize,
    unlike_the_command_line: usize,
    with_a_lost_or_doubled_comment: usize,
}

impl Heads {
    pub fn new(sim: &Sim, repo: &Repo) -> Self {
        sim.lag_reads(3);
        Self {
            sim: sim.clone(),
            repo: repo.clone(),
            pulls: Vec::new(),
            random: Rng::with_seed(2),
            pushes: 0,
            lost_webhooks: 0,
            damaged_files: 0,
        }
    }

    /// Makes a few calls fail, and damages a file in each of one replica's caches.
    pub fn add_faults(&mut self, replica: &Service) {
        self.sim.fail(" /api/v3/repos/", 4, Fault::Status(401));
        self.sim.fail(r"\.git/", 1, Fault::Status(503));
        self.sim
            .fail("P[A-Z]+ .*/check-runs", 1, Fault::DoneButStatus(502));
        for cache in ["git", "renders"] {
            self.empty_a_file_in(&replica.data_dir().join(cache));
        }
    }

    fn empty_a_file_in(&mut self, directory: &Path) {
        let mut walk = ignore::WalkBuilder::new(directory);
        let entries = walk.standard_filters(false).build().flatten();
        let files = Vec::from_iter(entries.filter(|entry| entry.path().is_file()));
        // Git's objects are read-only, so the file is replaced.
        if let Some(file) = self.random.choice(&files)
            && std::fs::remove_file(file.path()).is_ok()
            && File::create(file.path()).is_ok()
        {
            self.damaged_files += 1;
        }
    }

    /// Opens or pushes to a pull request, and returns its webhook. One in three is lost for good.
    pub fn push(&mut self) -> Option<Delivery> {
        self.pushes += 1;
        let mut rbac = self.repo.read(RBAC);
        if self.random.bool() {
            rbac = rbac.replace("[beacons/status]", "[beacons]");
        }
        let change = Change::none()
            .write(RBAC, rbac)
            .write("VERSION", self.pushes.to_string());
        let ((), messages) = self.sim.intercept(|| {
            if self.pulls.len() < PULLS && self.pushes % 2 == 1 {
                self.pulls.push(self.repo.open_pull("author", change));
            } else {
                self.random.choice(&self.pulls).unwrap().push(change);
            }
        });
        if self.random.usize(..3) == 0 {
            self.lost_webhooks += 1;
            return None;
        }
        let mut messages = messages.iter();
        let webhook = messages.find(|message| message.event.as_deref() == Some("pull_request"));
        Some(self.sim.sign(webhook.unwrap()))
    }

    pub fn all_have_a_verdict(&self) -> bool {
        let has_verdict = |pull: &Pull| {
            pull.check_runs()
                .iter()
                .any(|run| run.status == "completed")
        };
        self.pulls.iter().all(has_verdict)
    }

    /// Compares each head's check with that of `bowsprit check`, and prints the result.
    pub fn judge(&self) -> Faults {
        let clone = Project::new(&[]);
        let url = format!("{}/{}.git", self.sim.url(), self.repo.name());
        git(clone.path(), &["clone", "-q", &url, "work"]);
        let checkout = clone.path().join("work");
        let mut faults = Faults::default();
        for pull in &self.pulls {
            let expected = check_on_the_command_line(&checkout, pull);
            let passed = expected.code == 0;
            let [run] = &pull.check_runs()[..] else {
                faults.without_exactly_one_verdict += 1;
                continue;
            };
            let conclusion = if passed { "success" } else { "failure" };
            if run.conclusion != conclusion
                || expected.stdout.lines().last() != Some(run.title.as_str())
            {
                faults.unlike_the_command_line += 1;
            }
            let comments_are_right = match &pull.bot_comments()[..] {
                [] => passed,
                [comment] => comment.body.contains(&pull.head()),
                _ => false,
            };
            faults.with_a_lost_or_doubled_comment += usize::from(!comments_are_right);
        }
        println!(
            "{} pushes to {} pull requests, {} webhooks lost, {} cached files emptied: {faults:?} (goal: none)",
            self.pushes,
            self.pulls.len(),
            self.lost_webhooks,
            self.damaged_files,
        );
        faults
    }
}

/// The last line of its output is what a check run has as its title.
fn check_on_the_command_line(checkout: &Path, pull: &Pull) -> Run {
    let reference = format!("refs/pull/{}/head", pull.number());
    git(checkout, &["fetch", "-q", "origin", &reference]);
    git(checkout, &["checkout", "-q", &pull.head()]);
    let output = bowsprit()
        .args(["check", "--base", "origin/main", "--format", "github"])
        .current_dir(checkout)
        .output();
    output.unwrap().into()
}
