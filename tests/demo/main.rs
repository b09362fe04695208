//! `make demo`: the real service and its private Postgres, against the simulated GitHub and Google.

#[path = "../integration/service/harness/mod.rs"]
mod harness;
#[path = "../integration/service/history.rs"]
mod history;
#[path = "../integration/sim/mod.rs"]
mod sim;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../integration/support.rs"]
mod support;

use std::process::ExitCode;

use harness::{RBAC, Scene, Setup};
use sim::{Change, CommentControl, Pull, Trigger};

const FAILING_TEST: &str = "\
=== RUN   TestBeaconBecomesReady
    beacon_test.go:48: timed out after 30s waiting for the Beacon to become ready
--- FAIL: TestBeaconBecomesReady (30.01s)
FAIL
FAIL\texample.dev/beacon-operator/test/e2e\t31.204s
";

fn main() -> ExitCode {
    let given = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let scene = match (given("REPO"), given("BASE"), given("HEAD")) {
        (None, ..) => play_example(),
        (Some(clone), Some(base), Some(head)) => match play_change(&clone, &base, &head) {
            Ok(scene) => scene,
            Err(why) => return refuse(&why),
        },
        _ => return refuse("with REPO=<clone>, also give BASE=<revision> and HEAD=<revision>"),
    };
    println!(
        "\nThe dashboard is at {}/ until you press Ctrl-C.",
        scene.service.url
    );
    harness::block_on(tokio::signal::ctrl_c()).unwrap();
    ExitCode::SUCCESS
}

fn refuse(why: &str) -> ExitCode {
    eprintln!("error: {why}");
    ExitCode::FAILURE
}

fn play_example() -> Scene {
    let triggers = vec![Trigger::pull_request("ci", CommentControl::Outsiders)];
    let scene = Setup {
        triggers,
        repository: history::config(),
        private_database: true,
        ..Setup::example()
    }
    .start();
    scene.repo.push(Change::none());

    let change = scene.replacing(RBAC, "[beacons/status]", "[beacons]");
    let mut thread = Thread::open(&scene, "Simplify the controller's role", change);
    thread.step("The author restores the rule", |pull| {
        pull.push(Change::none().write(RBAC, scene.repo.read(RBAC)))
    });

    let change = scene.replacing(RBAC, "[beacons/finalizers]", "[beacons/finalizer]");
    Thread::open(&scene, "Tidy the chart", change);

    let mut thread = Thread::open(
        &scene,
        "Explain the Beacon's phases",
        Change::none().write("PHASES.md", "Ready.\n"),
    );
    thread.step("A stranger types /gcbrun", |pull| {
        pull.comment("stranger", "/gcbrun")
    });
    thread.step("A maintainer types /gcbrun, and the build fails", |pull| {
        pull.comment("reviewer", "/gcbrun");
        pull.last_build().fail("e2e", FAILING_TEST);
    });
    thread.step(
        "The maintainer types /gcbrun again, and it passes",
        |pull| {
            pull.comment("reviewer", "/gcbrun");
            pull.last_build().succeed(&[&format!(
                "registry.example/beacon-operator:0.1.0-{}",
                &pull.head()[..7]
            )]);
        },
    );
    history::fill(&scene.service.database(), 2400, 60);
    println!("\nThe repositories of the owner `made-up` hold 60 days of made-up history.");
    scene
}

fn play_change(clone: &str, base: &str, head: &str) -> Result<Scene, String> {
    let commit = |revision: &str| {
        let mut git = std::process::Command::new("git");
        let found = git
            .args([
                "-C",
                clone,
                "rev-parse",
                "--verify",
                &format!("{revision}^{{commit}}"),
            ])
            .output();
        let found = found.ok().filter(|output| output.status.success());
        let id = found
            .ok_or(format!(
                "{clone} is no git clone with a commit `{revision}`"
            ))?
            .stdout;
        Ok::<_, String>(Change::tree_of(clone, String::from_utf8_lossy(&id).trim()))
    };
    let (content, change) = (commit(base)?, commit(head)?);
    let scene = Setup {
        content,
        private_database: true,
        ..Setup::default()
    }
    .start();
    scene.repo.push(Change::none());
    Thread::open(&scene, &format!("{base}..{head}"), change);
    Ok(scene)
}

/// Prints what the bot does on one pull request.
struct Thread<'a> {
    scene: &'a Scene,
    pull: Pull,
    comments: Vec<String>,
    check: i64,
}

impl<'a> Thread<'a> {
    fn open(scene: &'a Scene, title: &str, change: Change) -> Self {
        let pull = scene
            .repo
            .open_described_pull("author", title, "change", "", change);
        println!("\n━━━ Pull request {}: {title} ━━━", pull.number());
        let mut thread = Self {
            scene,
            pull,
            comments: Vec::new(),
            check: 0,
        };
        thread.step("The author opens it from a fork", |_| ());
        thread
    }

    fn step<T>(&mut self, what: &str, action: impl FnOnce(&Pull) -> T) {
        println!("\n▶ {what}");
        action(&self.pull);
        self.scene.settle();
        if let Some(check) = self
            .pull
            .check_runs()
            .pop()
            .filter(|check| check.id != self.check)
        {
            println!(
                "\n  Check {}: {} ({})",
                check.name, check.conclusion, check.title
            );
            self.check = check.id;
        }
        let comments: Vec<_> = self
            .pull
            .bot_comments()
            .into_iter()
            .map(|comment| comment.body)
            .collect();
        for (index, body) in comments
            .iter()
            .enumerate()
            .filter(|(index, body)| self.comments.get(*index) != Some(body))
        {
            println!(
                "\n  ┌ Bowsprit {}",
                if index < self.comments.len() {
                    "edits its comment"
                } else {
                    "comments"
                }
            );
            let visible = body
                .rsplit_once("<!--")
                .map_or(body.as_str(), |(visible, _)| visible);
            visible
                .trim()
                .lines()
                .for_each(|line| println!("  │ {line}"));
            println!("  └");
        }
        self.comments = comments;
    }
}
