//! Workflow runs in the history: flakes, the sweep and `import`.

use chrono::TimeDelta;
use serde_json::json;

use super::{TEST_FAILURE, assert_says, change, only_comment, open, states};
use crate::service::harness::{Postgres, REPOSITORY, Service, Setup};
use crate::sim::{Auth, Fault, Job, Limits, Push, Sim, Workflow};

#[test]
fn a_job_that_passes_in_a_later_attempt_flaked_and_is_then_retried_once() {
    let mut setup =
        Setup::actions("commands = ['retest']\n[repository.builds]\nretry_flakes = true");
    setup.workflows.push(Workflow::push("ci.yml"));
    let scene = setup.start();
    let database = scene.service.database();
    let e2e = |conclusion| Job::new("e2e", conclusion, TEST_FAILURE);
    let unit = |conclusion| Job::new("unit", conclusion, "");

    // A job is known by its name, wherever it stands in each attempt.
    scene.repo.push(change());
    let first = scene.repo.last_run("ci.yml");
    first.finish("failure", vec![e2e("failure"), unit("failure")]);
    first
        .rerun()
        .finish("failure", vec![unit("failure"), e2e("success")]);
    scene.settle();
    assert_eq!(
        database.count("failures where passed_in is not null and name = 'unit'"),
        0
    );
    assert_eq!(
        database.count("failures where passed_in is not null and name = 'e2e'"),
        1
    );

    let earlier = open(&scene);
    earlier
        .last_run("ci.yml")
        .fail("e2e", TEST_FAILURE)
        .rerun()
        .succeed("");
    scene.settle();

    let pull = open(&scene);
    pull.last_run("ci.yml").fail("e2e", TEST_FAILURE);
    assert_eq!(states(&scene, &pull, "ci.yml"), ["failure", "queued"]);
    assert_says(
        &only_comment(&scene, &pull),
        &["known flake", "running this build again"],
    );
    pull.last_run("ci.yml").fail("e2e", TEST_FAILURE);
    assert_eq!(states(&scene, &pull, "ci.yml"), ["failure", "failure"]);

    let listed = scene.service.get("/api/v1/builds").json();
    let newest = &listed["builds"][0];
    assert_eq!(
        (&newest["provider"], &newest["status"]),
        (&json!("actions"), &json!("FAILURE"))
    );
}

#[test]
fn the_sweep_finds_runs_and_reruns_whose_webhooks_were_all_lost() {
    let scene = Setup::actions("[repository.builds]\nsweep_seconds = 1").start();
    scene.sim.hold();
    let pull = open(&scene);
    let first = pull.last_run("ci.yml");
    first.fail("e2e", TEST_FAILURE);
    pull.wait_for_comment("TestFleet");

    first.backdate(TimeDelta::days(3));
    // Both attempts end between two sweeps.
    scene
        .sim
        .fail("/actions/runs", usize::MAX, Fault::Status(502));
    first.rerun().fail("e2e", TEST_FAILURE).rerun().succeed("");
    scene.sim.heal();
    pull.wait_for_comment("Resolved");
    scene.settle();
    assert_eq!(
        scene
            .service
            .database()
            .count("builds where finished_at is not null"),
        3
    );
    assert_eq!(pull.bot_comments().len(), 1);
}

#[test]
fn import_loads_every_attempt_once_and_posts_nothing() {
    let sim = Sim::start();
    sim.set_limits(Limits {
        page_size: 2,
        ..Limits::GITHUB
    });
    let repo = sim.add_repository(REPOSITORY, change());
    repo.add_workflow(Workflow::pull_request("ci.yml"));
    // A fork's `main` is not the base branch.
    let pull = repo.open_described_pull("author", "Change", "main", "", change());
    pull.last_run("ci.yml")
        .fail("e2e", TEST_FAILURE)
        .rerun()
        .succeed("");
    for days in [0, 0, 0, 1, 1, 2, 100] {
        let other = repo.open_pull("author", change());
        other
            .last_run("ci.yml")
            .backdate(TimeDelta::days(days))
            .succeed("");
    }
    pull.start_run("ci.yml");

    let credentials = sim.config(Auth::App, Push::Token);
    let config =
        format!("{credentials}\n[[repository]]\nname = '{REPOSITORY}'\n[repository.actions]");
    let service = Service::prepare(&config, Some(Postgres::shared().new_database()));
    sim.fail("/jobs$", 1, Fault::Exhausted(1));
    for _ in 0..2 {
        let output = service.command("import").output().unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        assert_eq!(
            said, "example/operator: 8 builds, 1 of them failed\n",
            "{output:?}"
        );
    }
    let database = service.database();
    assert_eq!(
        database.count("failures where passed_in is not null"),
        2,
        "the job and its test"
    );
    assert_eq!(database.count("builds where branch = 'main'"), 0);
    assert_eq!(database.count("graphile_worker.jobs"), 0);
    assert!(pull.bot_comments().is_empty() && sim.violations().is_empty());
}
