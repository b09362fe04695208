//! The check run on a commit, from pending to its verdict.

use super::*;

#[test]
fn a_second_pull_request_on_the_same_commit_cannot_turn_a_failed_check_green() {
    let scene = start(Setup::example(), "");
    let failing = scene.repo.open_pull("author", breaking_change(&scene));
    assert_eq!(failing.wait_for_check().conclusion, "failure");

    // This base has the finding already, so against it the commit passes.
    scene.repo.create_branch("broken", &failing.head());
    let passing = failing.open_twin_against("author", "broken");
    drain(&scene);
    let database = scene.service.database();
    assert_eq!(
        database.count("checks where pull_request = 2 and passed"),
        1
    );
    assert_eq!(conclusions(&passing), ["failure", "failure"]);
    let title = passing.wait_for_check().title;
    assert!(title.starts_with("Fails for #1, into main: "), "{title}");

    failing.close();
    drain(&scene);
    assert_eq!(passing.wait_for_check().conclusion, "success");
    failing.reopen();
    drain(&scene);
    assert_eq!(passing.wait_for_check().conclusion, "failure");
}

#[test]
fn a_git_outage_is_reported_in_the_pending_check_which_later_gets_the_verdict() {
    let scene = start(Setup::default(), "");
    scene.sim.fail(r"\.git/", usize::MAX, Fault::Status(503));
    let pull = scene.repo.open_pull("author", notes("a"));
    let abandoned = scene.repo.open_pull("author", notes("b"));
    for pull in [&pull, &abandoned] {
        let stalled = scene.sim.wait_for("the check to say that it is late", || {
            let mut runs = pull.check_runs().into_iter();
            runs.find(|run| run.title == "Could not finish; trying again")
        });
        assert_eq!(stalled.status, "in_progress");
    }
    abandoned.close();
    assert_eq!(abandoned.wait_for_check().conclusion, "cancelled");

    scene.sim.heal();
    drain(&scene);
    assert_eq!(conclusions(&pull), ["neutral"]);
    assert!(pull.bot_comments().is_empty());
}

#[test]
fn a_502_after_a_write_doubles_neither_the_run_nor_its_annotations() {
    let scene = start(Setup::example(), "");
    for write in ["POST .*/check-runs$", "PATCH .*/check-runs/"] {
        scene.sim.fail(write, 1, Fault::DoneButStatus(502));
    }
    let with_faults = scene.repo.open_pull("author", breaking_change(&scene));
    drain(&scene);
    let without_faults = scene.repo.open_pull("author", breaking_change(&scene));

    assert_eq!(conclusions(&with_faults), ["failure"]);
    let expected = without_faults.wait_for_check().annotations;
    assert!(!expected.is_empty());
    assert_eq!(with_faults.wait_for_check().annotations, expected);
}

#[test]
fn a_failing_comment_does_not_hold_up_the_verdict() {
    let scene = start(Setup::example(), "");
    scene
        .sim
        .fail("POST .*/comments$", usize::MAX, Fault::Status(502));
    let pull = scene.repo.open_pull("author", breaking_change(&scene));
    assert_eq!(pull.wait_for_check().conclusion, "failure");
    scene.sim.heal();
    drain(&scene);
    assert_eq!((pull.bot_comments().len(), pull.check_runs().len()), (1, 1));
}

#[test]
fn jobs_wait_until_github_shows_the_announced_head() {
    let scene = Scene::start();
    scene.sim.lag_reads(4);
    let pull = scene.repo.open_pull("author", notes("a"));
    drain(&scene);
    assert_eq!(conclusions(&pull), ["neutral"], "after a 404");

    pull.push(notes("b"));
    pull.last_build().succeed(&[]);
    drain(&scene);
    assert_eq!(conclusions(&pull), ["neutral"], "after the old head");
    assert_eq!(pull.bot_comments().len(), 1, "the build's result");
    assert!(!scene.service.log().contains("job failed"));
}
