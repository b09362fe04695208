//! The GitHub Action's check step, in the shallow clone that a runner has.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use super::*;
use crate::support::{git, project_path};

fn read_project_file(path: &str) -> String {
    std::fs::read_to_string(project_path(path)).unwrap()
}

/// No test has a runner, so what only a runner would execute is read instead.
fn steps_of_the_action() -> Vec<Value> {
    let action: Value = serde_saphyr::from_str(&read_project_file("action.yml")).unwrap();
    action["runs"]["steps"].as_array().unwrap().clone()
}

#[test]
fn the_check_step_is_given_the_token_and_a_merge_groups_base() {
    let steps = steps_of_the_action();
    let variables = &steps.last().unwrap()["env"];
    assert_eq!(variables["TOKEN"], "${{ inputs.token }}");
    assert_has(
        variables["BASE"].to_string(),
        "github.event.merge_group.base_sha",
    );
}

#[test]
fn the_example_workflow_runs_for_merge_groups() {
    let manual = read_project_file("docs/check.md");
    let events = manual.lines().find(|line| line.starts_with("on: "));
    assert_has(events.unwrap(), "merge_group");
}

#[test]
fn no_cache_step_is_on_a_retired_node() {
    let mut versions: Vec<u32> = Vec::new();
    for step in steps_of_the_action() {
        let action = step["uses"].as_str().unwrap_or_default();
        if action.starts_with("actions/cache") {
            let (_name, version) = action.split_once("@v").unwrap();
            versions.push(version.parse().unwrap());
        }
    }
    assert!(versions.iter().min() >= Some(&5), "{versions:?}");
}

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
    symlink(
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
    symlink(env!("CARGO_BIN_EXE_bowsprit"), installed).unwrap();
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

#[test]
fn helm_is_downloaded_on_a_runner_that_has_none() {
    let project = project();
    let runner = Project::new(&[("bowsprit/bin/placeholder", ""), ("path/placeholder", "")]);
    let link = |target: &Path, name: &str| symlink(target, runner.path().join(name)).unwrap();
    link(
        Path::new(env!("CARGO_BIN_EXE_bowsprit")),
        "bowsprit/bin/bowsprit",
    );
    let programs = "bash curl dirname git gzip head mkdir rm sed sha256sum shasum tar tr uname";
    for name in programs.split(' ') {
        if let Ok(program) = which::which(name) {
            link(&program, &format!("path/{name}"));
        }
    }

    // The release that is downloaded holds a script that runs this machine's helm.
    let publish = r#"
        platform=$(uname -s | tr A-Z a-z)-$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
        archive=helm-v$(sed -n 's/^HELM3_VERSION=//p' "$0")-$platform.tar.gz
        mkdir "$platform"
        printf '#!/bin/sh\nexec %s "$@"\n' "$(command -v helm)" >"$platform/helm"
        chmod +x "$platform/helm"
        tar -czf "$archive" "$platform"
        { sha256sum "$archive" || shasum -a 256 "$archive"; } >"$archive.sha256sum""#;
    let published = Command::new("bash")
        .args(["-ec", publish])
        .arg(project_path("scripts/tools.sh"))
        .current_dir(runner.path())
        .status();
    assert!(published.unwrap().success());

    let output = Command::new(project_path("scripts/action.sh"))
        .arg("check")
        .current_dir(project.path())
        .env("PATH", runner.path().join("path"))
        .env(
            "HELM_RELEASES",
            format!("file://{}", runner.path().display()),
        )
        .env("GITHUB_EVENT_NAME", "push")
        .env("GITHUB_STEP_SUMMARY", runner.path().join("summary"))
        .env("RUNNER_TEMP", runner.path())
        .output();
    let run = Run::from(output.unwrap());
    assert_eq!(run.code, 0, "{run:?}");
    assert_has(run.stdout, "No findings");
}
