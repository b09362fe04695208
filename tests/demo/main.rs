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

mod actions;
mod narrator;

use std::process::{Command, ExitCode};

use harness::{RBAC, Scene, Setup};
use narrator::Narrator;
use sim::{Change, CommentControl, Trigger};

const FAILING_TEST: &str = "\
=== RUN   TestBeaconBecomesReady
    beacon_test.go:48: timed out after 30s waiting for the Beacon to become ready
--- FAIL: TestBeaconBecomesReady (30.01s)
FAIL
FAIL\texample.dev/beacon-operator/test/e2e\t31.204s
";

fn main() -> ExitCode {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let scene = match (variable("REPO"), variable("BASE"), variable("HEAD")) {
        (None, ..) => play_example(),
        (Some(clone), Some(base), Some(head)) => match play_change(&clone, &base, &head) {
            Ok(scene) => scene,
            Err(message) => return fail(&message),
        },
        _ => return fail("with REPO=<clone>, also give BASE=<revision> and HEAD=<revision>"),
    };
    println!(
        "\nThe dashboard is at {}/ until you press Ctrl-C.",
        scene.service.url
    );
    harness::block_on(tokio::signal::ctrl_c()).unwrap();
    ExitCode::SUCCESS
}

fn fail(message: &str) -> ExitCode {
    eprintln!("error: {message}");
    ExitCode::FAILURE
}

fn play_example() -> Scene {
    let triggers = vec![Trigger::pull_request("ci", CommentControl::Outsiders)];
    let scene = Setup {
        triggers,
        repository: format!("{}{}", actions::CONFIG, history::config()),
        private_database: true,
        ..Setup::example()
    }
    .start();
    scene.repo.push(Change::none());

    let change = scene.replacing(RBAC, "[beacons/status]", "[beacons]");
    let mut narrator = Narrator::open_pull(&scene, "Simplify the controller's role", change);
    narrator.step("The author restores the rule", |pull| {
        pull.push(Change::none().write(RBAC, scene.repo.read(RBAC)))
    });

    let change = scene.replacing(RBAC, "[beacons/finalizers]", "[beacons/finalizer]");
    Narrator::open_pull(&scene, "Tidy the chart", change);

    let mut narrator = Narrator::open_pull(
        &scene,
        "Explain the Beacon's phases",
        Change::none().write("PHASES.md", "Ready.\n"),
    );
    narrator.step("A stranger types /gcbrun", |pull| {
        pull.comment("stranger", "/gcbrun")
    });
    narrator.step("A maintainer types /gcbrun, and the build fails", |pull| {
        pull.comment("reviewer", "/gcbrun");
        pull.last_build().fail("e2e", FAILING_TEST);
    });
    narrator.step(
        "The maintainer types /gcbrun again, and it passes",
        |pull| {
            pull.comment("reviewer", "/gcbrun");
            pull.last_build().succeed(&[&format!(
                "registry.example/beacon-operator:0.1.0-{}",
                &pull.head()[..7]
            )]);
        },
    );
    actions::play(&scene);
    history::fill(&scene.service.database(), 2400, 60);
    println!("\nThe repositories of the owner `made-up` hold 60 days of made-up history.");
    scene
}

fn play_change(clone: &str, base: &str, head: &str) -> Result<Scene, String> {
    let content = files_at(clone, base)?;
    let change = files_at(clone, head)?;
    let scene = Setup {
        content,
        private_database: true,
        ..Setup::default()
    }
    .start();
    scene.repo.push(Change::none());
    Narrator::open_pull(&scene, &format!("{base}..{head}"), change);
    Ok(scene)
}

fn files_at(clone: &str, revision: &str) -> Result<Change, String> {
    let output = Command::new("git")
        .args(["-C", clone, "rev-parse", "--verify"])
        .arg(format!("{revision}^{{commit}}"))
        .output()
        .map_err(|error| format!("cannot run git: {error}"))?;
    if !output.status.success() {
        return Err(format!(
            "{clone} is not a git clone that has the commit `{revision}`"
        ));
    }
    let commit = String::from_utf8_lossy(&output.stdout);
    Ok(Change::tree_of(clone, commit.trim()))
}
