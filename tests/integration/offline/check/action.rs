//! The GitHub Action's check step, in the shallow clone that a runner has.

use std::process::Command;

use super::*;
use crate::support::{git, project_path};

#[test]
fn a_pull_request_is_checked_against_the_first_parent_of_its_test_merge() {
    let origin = project();
    origin.write(SETTINGS, need("watch", "pods"));
    origin.commit();
    git(origin.path(), &["checkout", "-q", "-b", "change"]);
    origin.write(SETTINGS, need("watch", "pods") + &need("delete", "pods"));
    origin.commit();
    git(origin.path(), &["checkout", "-q", "-b", "merge", "main"]);
    git(
        origin.path(),
        &["merge", "-q", "--no-ff", "-m", "Merge", "change"],
    );

    let runner = Project::new(&[("bowsprit/bin/placeholder", "")]);
    git(
        runner.path(),
        &[
            "clone",
            "-q",
            "--depth=1",
            &format!("file://{}", origin.path().display()),
            "work",
        ],
    );
    std::os::unix::fs::symlink(
        env!("CARGO_BIN_EXE_bowsprit"),
        runner.path().join("bowsprit/bin/bowsprit"),
    )
    .unwrap();
    let output = Command::new(project_path("scripts/action.sh"))
        .arg("check")
        .current_dir(runner.path().join("work"))
        .envs([
            ("GITHUB_EVENT_NAME", "pull_request"),
            ("ARGS", "--namespace\nops"),
        ])
        .env("GITHUB_SHA", git(origin.path(), &["rev-parse", "HEAD"]))
        .env("GITHUB_STEP_SUMMARY", runner.path().join("summary"))
        .env("RUNNER_TEMP", runner.path())
        .output();
    let run = Run::from(output.unwrap());
    assert_eq!(
        (run.code, run.stdout.matches("::error ").count()),
        (1, 1),
        "{run:?}"
    );
    assert_has(run.stdout, "`ops/app` lacks `delete` on `pods`");
    assert_has(runner.read("summary"), "Already in the base: 1");
}

#[test]
fn the_fail_on_input_sets_the_level() {
    let project = project();
    let runner = Project::new(&[("bowsprit/bin/placeholder", "")]);
    let installed = runner.path().join("bowsprit/bin/bowsprit");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_bowsprit"), installed).unwrap();
    let exit_code = |level: &str| {
        let output = Command::new(project_path("scripts/action.sh"))
            .arg("check")
            .current_dir(project.path())
            .envs([("GITHUB_EVENT_NAME", "push"), ("FAIL_ON", level)])
            .env("GITHUB_STEP_SUMMARY", runner.path().join("summary"))
            .env("RUNNER_TEMP", runner.path())
            .output();
        Run::from(output.unwrap()).code
    };
    assert_eq!(["", "unchecked"].map(exit_code), [0, 1]);
}
