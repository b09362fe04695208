//! The GitHub Action, where it needs the simulated GitHub's git server.

use std::process::Command;

use super::harness::{RBAC, REPOSITORY};
use crate::sim::{Change, Sim, TOKEN};
use crate::support::{Project, Run, git, project_path};

#[test]
fn a_private_repositorys_base_is_fetched_although_the_checkout_kept_no_credentials() {
    let sim = Sim::start();
    let repo = sim.add_repository(REPOSITORY, project_path("examples/operator").as_path());
    let base = repo.head();
    let broken = repo.read(RBAC).replace("[beacons/status]", "[beacons]");
    repo.push(Change::none().write(RBAC, broken));

    let runner = Project::new(&[("bowsprit/bin/placeholder", "")]);
    let url = format!("{}/{REPOSITORY}.git", sim.url());
    git(runner.path(), &["clone", "-q", "--depth=1", &url, "work"]);
    repo.set_private(true);
    let installed = runner.path().join("bowsprit/bin/bowsprit");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_bowsprit"), installed).unwrap();
    let check_with = |token: &str| {
        let output = Command::new(project_path("scripts/action.sh"))
            .arg("check")
            .current_dir(runner.path().join("work"))
            .envs([("GITHUB_EVENT_NAME", "merge_group"), ("TOKEN", token)])
            .envs([("BASE", &base), ("GITHUB_SERVER_URL", &sim.url())])
            .env("GITHUB_STEP_SUMMARY", runner.path().join("summary"))
            .env("RUNNER_TEMP", runner.path())
            .output();
        Run::from(output.unwrap())
    };

    let refused = check_with("");
    assert!(
        refused.code == 2 && refused.stdout.contains("contents: read"),
        "{refused:?}"
    );
    let run = check_with(TOKEN);
    assert!(
        run.code == 1 && run.stdout.contains("beacons/status"),
        "{run:?}"
    );
    assert!(!runner.read("work/.git/config").contains("extraheader"));
}
