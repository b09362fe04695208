//! The demo's pull request that GitHub Actions builds.

use super::FAILING_TEST;
use super::narrator::Narrator;
use crate::harness::Scene;
use crate::sim::{AfterApproval, Change, Workflow};

/// TOML that continues the `[[repository]]`.
pub const CONFIG: &str = "[repository.actions]
commands = ['retest', 'ok-to-test']
[repository.builds]
image_prefixes = ['registry.example/']
";

pub fn play(scene: &Scene) {
    for file in ["e2e.yml", "lint.yml"] {
        let workflow = Workflow::pull_request(file).holding_forks(AfterApproval::SameAttempt);
        scene.repo.add_workflow(workflow);
    }
    let change = Change::none().write("BUILDING.md", "GitHub Actions builds this.\n");
    let mut narrator = Narrator::open_pull(scene, "Build with GitHub Actions", change);
    narrator.step(
        "GitHub holds the fork's two workflows, and a maintainer types /ok-to-test",
        |pull| pull.comment("reviewer", "/ok-to-test"),
    );
    narrator.step("One workflow passes, and the other fails", |pull| {
        pull.last_run("lint.yml").succeed("");
        pull.last_run("e2e.yml").fail("e2e", FAILING_TEST);
    });
    narrator.step(
        "The author types /retest, and it passes and pushes an image",
        |pull| {
            pull.comment("author", "/retest");
            scene.settle();
            let image = format!(
                "registry.example/beacon-operator:0.1.0-{}",
                &pull.head()[..7]
            );
            let log = format!(
                "#9 pushing manifest for {image}@sha256:{} 0.4s done",
                "a".repeat(64)
            );
            pull.last_run("e2e.yml").succeed(&log);
        },
    );
}
