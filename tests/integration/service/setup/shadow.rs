//! Shadow mode sends nothing, and a repository can go live afterwards.

use super::super::harness::{RBAC, Scene, Setup};
use crate::sim::{self, Auth, Change, CommentControl, Trigger};

/// Every request that could change something.
fn writes(scene: &Scene) -> Vec<String> {
    let harmless = ["/access_tokens", "/git-upload-pack", "/entries:list"];
    let calls = scene
        .sim
        .calls()
        .into_iter()
        .filter(|call| call.method != "GET");
    calls
        .map(|call| call.path)
        .filter(|path| !harmless.iter().any(|end| path.ends_with(end)))
        .collect()
}

/// The summary and body of each withheld write of that kind, for the first pull request.
fn withheld(scene: &Scene, kind: &str) -> Vec<String> {
    let query = format!(
        "select concat(summary, ': ', body) as text from shadow_writes
         where kind = '{kind}' and pull_request = 1 order by id"
    );
    scene
        .service
        .database()
        .rows(&query)
        .iter()
        .map(|row| row["text"].as_str().unwrap().to_owned())
        .collect()
}

fn restart_with(scene: &mut Scene, shadow: bool) {
    let path = scene.service.config_path();
    let config = std::fs::read_to_string(&path).unwrap();
    std::fs::write(
        path,
        config.replace(
            &format!("shadow = {}", !shadow),
            &format!("shadow = {shadow}"),
        ),
    )
    .unwrap();
    scene.service.restart();
}

fn broken_chart(scene: &Scene, mistake: &str) -> Change {
    scene.replacing(RBAC, "[beacons/status]", &format!("{{{{ {mistake} }}}}"))
}

#[test]
fn everything_is_recorded_and_nothing_is_sent() {
    let scene = Setup {
        config: "shadow = true".into(),
        ..Setup::default()
    }
    .start();
    let pull = scene.repo.open_pull("author", Change::none());
    let failed = pull.last_build();
    failed.fail("unit-tests", "FAIL");
    scene.settle();
    pull.comment("reviewer", "/retest");
    scene.settle();
    pull.start_build().succeed(&[]);
    scene.settle();

    assert_eq!(writes(&scene), [""; 0]);
    assert_eq!(pull.builds().len(), 2);
    let comments = withheld(&scene, "comment");
    let [failure, success, collapse] = &comments[..] else {
        panic!("{comments:?}")
    };
    assert!(
        failure.starts_with("Post a comment") && failure.contains("unit-tests"),
        "{failure}"
    );
    assert!(success.contains("Build Succeeded"), "{success}");
    assert!(collapse.starts_with("Collapse"), "{collapse}");
    assert_eq!(
        withheld(&scene, "build"),
        [format!("Retry the build {}: ", failed.id())]
    );
    assert_eq!(withheld(&scene, "reaction").len(), 1);
    assert!(withheld(&scene, "check_run")[0].contains("bowsprit/rbac to neutral"));
}

#[test]
fn a_repository_in_shadow_does_not_affect_another_in_the_same_project() {
    let neighbour = format!(
        "[[repository]]\nname = 'example/live'\ncloud_build_project = '{}'",
        sim::PROJECT
    );
    let scene = Setup {
        auth: Auth::Token,
        repository: format!("shadow = true\n{neighbour}"),
        ..Setup::default()
    }
    .start();
    let live = scene.sim.add_repository("example/live", Change::none());
    live.add_collaborator("reviewer", "write");
    live.add_trigger(Trigger::pull_request("live-ci", CommentControl::Nobody));
    // A new name must not escape shadow mode.
    scene.repo.open_pull("author", Change::none());
    scene.settle();
    scene.repo.rename("example/renamed");
    scene.settle();

    let pulls = [&scene.repo, &live].map(|repo| repo.open_pull("author", Change::none()));
    for pull in &pulls {
        pull.last_build().fail("unit-tests", "FAIL");
        scene.settle();
        pull.comment("reviewer", "/retest");
        scene.settle();
    }
    let seen = pulls.map(|pull| {
        (
            pull.bot_comments().len(),
            pull.statuses().len(),
            pull.builds().len(),
        )
    });
    assert_eq!(seen, [(0, 0, 1), (1, 2, 2)]);
    assert_eq!(
        scene
            .service
            .database()
            .count("shadow_writes where kind = 'build' and pull_request = 2"),
        1
    );
}

#[test]
fn going_live_publishes_for_real_at_the_next_event() {
    let mut scene = Setup {
        config: "shadow = true".into(),
        ..Setup::example()
    }
    .start();
    let pull = scene
        .repo
        .open_pull("author", broken_chart(&scene, "first"));
    pull.last_build().fail("unit-tests", "FAIL");
    scene.settle();
    assert_eq!(withheld(&scene, "comment").len(), 2);

    restart_with(&mut scene, false);
    scene.settle();
    assert!(
        pull.bot_comments().is_empty(),
        "what the old bot has reported is not posted again"
    );
    pull.close();
    pull.reopen();
    assert_eq!(pull.wait_for_check().conclusion, "failure");
    pull.start_build().succeed(&[]);
    scene.settle();
    assert_eq!(pull.bot_comments().len(), 2);
    assert!(
        scene
            .sim
            .calls()
            .iter()
            .all(|call| !call.path.contains("comments/-") && !call.path.ends_with("graphql"))
    );
    assert_eq!(
        scene
            .service
            .database()
            .count("repositories where shadow_since is not null"),
        0
    );
}

#[test]
fn a_real_comment_is_updated_after_a_period_in_shadow_mode() {
    let mut scene = Setup {
        config: "shadow = false".into(),
        ..Setup::example()
    }
    .start();
    let pull = scene
        .repo
        .open_pull("author", broken_chart(&scene, "first"));
    pull.wait_for_comment("first");
    scene.settle();

    restart_with(&mut scene, true);
    pull.push(broken_chart(&scene, "second"));
    scene.settle();
    assert!(pull.bot_comments()[0].body.contains("first"));

    restart_with(&mut scene, false);
    pull.close();
    pull.reopen();
    pull.wait_for_comment("second");
    assert_eq!(pull.bot_comments().len(), 1);
}

#[test]
fn a_hold_from_the_time_in_shadow_gets_its_label_and_status() {
    let mut scene = Setup {
        repository: "shadow = true\nreview = ['lgtm']".into(),
        ..Setup::default()
    }
    .start();
    let pull = scene.repo.open_pull("author", Change::none());
    pull.comment("reviewer", "/hold");
    scene.sim.wait_for("the label to be withheld", || {
        withheld(&scene, "label").pop()
    });
    pull.close();
    pull.reopen();
    scene.settle();
    assert_eq!(withheld(&scene, "label"), ["Label it do-not-merge/hold: "]);
    assert_eq!(writes(&scene), [""; 0]);

    restart_with(&mut scene, false);
    pull.close();
    pull.reopen();
    scene.settle();
    assert_eq!(pull.labels(), ["do-not-merge/hold"]);
    assert_eq!(pull.statuses().len(), 1);
}

#[test]
fn a_build_approved_in_shadow_waits_for_a_new_command() {
    let triggers = vec![Trigger::pull_request("ci", CommentControl::Nobody).with_approval()];
    let repository = "shadow = true\nbuilds.mode = 'approval'".into();
    let mut scene = Setup {
        triggers,
        repository,
        ..Setup::default()
    }
    .start();
    let pull = scene.repo.open_pull("reviewer", Change::none());
    let build = pull.last_build();
    scene.settle();
    assert_eq!(
        withheld(&scene, "build"),
        [format!("Approve the build {}: ", build.id())]
    );

    restart_with(&mut scene, false);
    scene.settle();
    assert_eq!(build.status(), "PENDING");
    pull.comment("reviewer", "/gcbrun");
    scene.sim.wait_for("an approval", || {
        pull.builds()
            .into_iter()
            .find(|build| build.status() == "QUEUED")
    });
}

#[test]
fn only_a_live_repositorys_lost_webhook_is_redelivered() {
    let repository =
        "shadow = true\nbuilds.sweep_seconds = 1\n[[repository]]\nname = 'example/live'".into();
    let scene = Setup {
        repository,
        triggers: Vec::new(),
        ..Setup::default()
    }
    .start();
    let live = scene.sim.add_repository("example/live", Change::none());
    let pulls = [&scene.repo, &live].map(|repo| repo.open_pull("author", Change::none()));
    scene.settle();
    for pull in &pulls {
        scene
            .sim
            .lose(&scene.sim.intercept(|| pull.comment("author", "/help")).1[0]);
    }
    scene.sim.wait_for("the live repository's answer", || {
        pulls[1].bot_comments().pop()
    });
    scene.sim.wait_for("the other to be withheld", || {
        (scene
            .service
            .database()
            .count("shadow_writes where call like '%/attempts'")
            == 1)
            .then_some(())
    });
    assert_eq!(
        writes(&scene)
            .iter()
            .filter(|path| path.ends_with("/attempts"))
            .count(),
        1
    );
}
