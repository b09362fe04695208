//! The sweep compares the open pull requests with our records.

use std::time::Duration;

use super::*;
use crate::sim::Limits;

const EVERY_SECOND: &str = "builds.sweep_seconds = 1";

/// Waits until a whole sweep of pull requests has begun and ended.
fn wait_for_a_sweep(scene: &Scene) {
    let count = || {
        let calls = scene.sim.calls().into_iter();
        calls.filter(|call| call.path.ends_with("/pulls")).count()
    };
    // A sweep lists the open pull requests, and perhaps the closed ones too.
    let enough = count() + 3;
    scene
        .sim
        .wait_for("a sweep", || (count() >= enough).then_some(()));
}

/// Opens a pull request whose webhook is lost for good.
fn open_unheard(scene: &Scene, description: &str, change: Change) -> Pull {
    let repo = &scene.repo;
    let open = || repo.open_described_pull("author", "Title", "branch", description, change);
    scene.sim.intercept(open).0
}

#[test]
fn a_lost_opening_push_and_closing_are_each_made_up_for_once() {
    let scene = start(
        Setup::example(),
        &format!("{EVERY_SECOND}\nreview = ['labels', 'hold']"),
    );
    // By now, the service has been watching for more than one of GitHub's whole seconds.
    wait_for_a_sweep(&scene);
    let pull = open_unheard(&scene, "/kind bug", notes("a"));
    assert_eq!(pull.wait_for_check().conclusion, "success");
    drain(&scene);
    assert_eq!(pull.labels(), ["kind/bug"]);

    scene.sim.intercept(|| pull.push(breaking_change(&scene)));
    assert_eq!(pull.wait_for_check().conclusion, "failure");
    drain(&scene);
    scene
        .sim
        .intercept(|| pull.set_label("reviewer", "do-not-merge/later", true));
    scene.sim.wait_for("the label to count", || {
        review_status(&pull.statuses())
            .contains("Held")
            .then_some(())
    });
    drain(&scene);

    scene.sim.take_calls();
    wait_for_a_sweep(&scene);
    let calls = scene.sim.calls();
    assert!(
        !calls.iter().any(|call| call.path.contains("/pulls/")),
        "{calls:?}"
    );
    assert_eq!((pull.check_runs().len(), pull.bot_comments().len()), (1, 1));

    scene.sim.intercept(|| pull.close());
    let database = scene.service.database();
    scene.sim.wait_for("the closing", || {
        (database.count("pull_requests where open") == 0).then_some(())
    });
}

#[test]
fn at_first_start_an_old_pull_request_gets_its_verdicts_and_no_comment_or_label() {
    let repository = format!("{EVERY_SECOND}\nreview = ['approve', 'size']");
    let scene = start(Setup::example(), &repository);
    let change = breaking_change(&scene);
    // No sweep sees it until it has been made to look old.
    scene.sim.fail("GET .*/pulls$", usize::MAX, Fault::Down);
    let pull = open_unheard(&scene, "", change);
    pull.backdate(Duration::from_secs(3600));
    scene.sim.heal();

    assert_eq!(pull.wait_for_check().conclusion, "failure");
    drain(&scene);
    assert_eq!(review_status(&pull.statuses()), "pending: Needs approval.");
    assert!(pull.bot_comments().is_empty() && pull.labels().is_empty());

    wait_for_a_sweep(&scene);
    scene.sim.intercept(|| pull.push(notes("a")));
    pull.wait_for_comment("beacons/status");
}

#[test]
fn the_sweep_leaves_the_last_of_the_rate_limit_to_webhooks() {
    let scene = start(Setup::default(), EVERY_SECOND);
    scene.sim.use_up_calls(Limits::GITHUB.calls_per_hour - 500);
    let unheard = open_unheard(&scene, "", notes("a"));
    scene.repo.open_pull("author", notes("b")).wait_for_check();
    wait_for_a_sweep(&scene);
    assert!(unheard.check_runs().is_empty());

    scene.sim.set_limits(Limits::NO_RATE_LIMIT);
    unheard.wait_for_check();
}

#[test]
fn a_check_that_keeps_failing_is_not_queued_twice_and_not_left_to_wait_for_hours() {
    let scene = start(Setup::default(), EVERY_SECOND);
    scene.sim.fail(r"\.git/", usize::MAX, Fault::Status(503));
    scene.repo.open_pull("author", notes("a"));
    let database = scene.service.database();
    scene.sim.wait_for("the wait to be cut short", || {
        database.execute(
            "update graphile_worker._private_jobs set attempts = 20, run_at = now() + interval '6 hours'
             where last_error is not null and locked_at is null and attempts < 7",
        );
        let hurried = "graphile_worker.jobs where attempts = 7 and run_at <= now() + interval '10 minutes'";
        (database.count(hurried) == 1).then_some(())
    });
    wait_for_a_sweep(&scene);
    assert_eq!(database.count("graphile_worker.jobs"), 1);
}

#[test]
fn a_build_that_names_only_a_forks_commit_finds_its_pull_request() {
    let scene = Scene::start();
    let pull = open_unheard(&scene, "", notes("a"));
    let build = pull.last_build();
    build.edit(|json| {
        _ = json["substitutions"]
            .as_object_mut()
            .unwrap()
            .remove("_PR_NUMBER")
    });
    build.succeed(&[]);
    pull.wait_for_comment("Build Succeeded");
}
