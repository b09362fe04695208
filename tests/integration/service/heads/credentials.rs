//! Passing 401s, and permissions that the App lacks.

use std::time::Duration;

use super::*;

#[test]
fn a_401_that_passes_neither_refuses_a_writer_nor_loses_a_comment() {
    let scene = start(Setup::example(), "review = ['lgtm']");
    // There are more of them than one attempt of a job will take.
    scene.sim.fail("POST .*/comments$", 4, Fault::Status(401));
    scene.sim.fail("/permission$", 4, Fault::Status(401));
    let pull = scene.repo.open_pull("author", breaking_change(&scene));
    pull.comment("reviewer", "/lgtm");
    drain(&scene);
    assert_eq!(pull.labels(), ["lgtm"]);
    let [comment] = &pull.bot_comments()[..] else {
        panic!("{:?}", pull.bot_comments())
    };
    assert!(comment.body.contains("beacons/status"), "{}", comment.body);
}

#[test]
fn a_new_token_is_given_time_to_take_effect() {
    let scene = start(Setup::default(), "");
    scene.sim.delay_new_tokens(Duration::from_secs(3));
    let pull = scene.repo.open_pull("author", notes("a"));
    assert_eq!(pull.wait_for_check().conclusion, "neutral");

    // The first token is replaced when it is rejected, and the second is waited for.
    let mut token_requests = scene.sim.calls();
    token_requests.retain(|call| call.path.ends_with("/access_tokens"));
    assert!(token_requests.len() <= 2, "{token_requests:?}");
}

#[test]
fn an_app_without_the_optional_permissions_keeps_working() {
    let setup = Setup {
        content: Change::none().write("OWNERS", "approvers: [reviewer]"),
        ..Setup::default()
    };
    let scene = start(setup, "review = ['lgtm', 'approve', 'size']");
    scene.sim.withhold_optional_permissions();
    scene.repo.define_labels(&["lgtm"]);
    let pull = scene.repo.open_pull("author", notes("a"));
    pull.comment("reviewer", "/hold\n/lgtm\n/approve");
    drain(&scene);
    assert_eq!(pull.labels(), ["lgtm"], "the only label that exists");
    assert_eq!(conclusions(&pull), ["neutral"]);
    pull.wait_for_comment("**APPROVED**");

    // The hold has no label, and still outlasts further reviews.
    for _ in 0..2 {
        pull.comment("reviewer", "/lgtm");
        drain(&scene);
    }
    let held = review_status(&pull.statuses());
    assert_eq!(held, "pending: Held by do-not-merge/hold.");
    pull.comment("reviewer", "/hold cancel");
    drain(&scene);
    assert!(review_status(&pull.statuses()).starts_with("success"));
    assert!(!scene.service.log().contains("job failed"));

    let doctor = scene.service.command("doctor").output().unwrap();
    let output = String::from_utf8_lossy(&doctor.stdout);
    for lacking in ["`issues: write`", "`merge_queues: read`", "`merge_group`"] {
        let line = output.lines().find(|line| line.contains(lacking));
        let is_warning = line.is_some_and(|line| line.starts_with("  warning"));
        assert!(is_warning, "{lacking}: {output}");
    }
}
