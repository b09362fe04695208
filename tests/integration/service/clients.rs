//! Behaviour of GitHub's and Google's APIs that the other tests do not happen to meet.

use super::harness::{Request, Scene, Setup};
use crate::sim::{APP_ID, CLIENT_ID, Change, CommentControl, Fault, Limits, Trigger};

#[test]
fn an_expired_token_is_renewed_and_a_write_follows_an_unannounced_rename() {
    let scene = Scene::start();
    let pull = scene.repo.open_pull("author", Change::none());
    scene.settle();
    scene.sim.expire_tokens();
    let build = pull.last_build();
    scene.sim.intercept(|| scene.repo.rename("example/renamed"));
    build.succeed(&[]);
    pull.wait_for_comment("Build Succeeded");
    assert!(!scene.service.log().contains("job failed"));
}

#[test]
fn jobs_share_one_installation_token() {
    let scene = Scene::start();
    for _ in 0..3 {
        scene.repo.open_pull("author", Change::none());
    }
    scene.settle();
    let calls = scene.sim.calls();
    let is_token_request = |path: &str| path.ends_with("/access_tokens");
    let requests = calls.iter().filter(|call| is_token_request(&call.path));
    assert_eq!(requests.count(), 1);
}

#[test]
fn the_app_can_sign_in_with_its_client_id() {
    let mut scene = Scene::start();
    scene.service.kill();
    let config = std::fs::read_to_string(scene.service.config_path()).unwrap();
    let with_client_id = config.replace(
        &format!("app_id = {APP_ID}"),
        &format!("app_id = '{CLIENT_ID}'"),
    );
    assert_ne!(with_client_id, config);
    std::fs::write(scene.service.config_path(), with_client_id).unwrap();
    scene.service.restart();

    let pull = scene.repo.open_pull("author", Change::none());
    pull.last_build().succeed(&[]);
    pull.wait_for_comment("Build Succeeded");
}

#[test]
fn our_comment_is_found_on_a_later_page() {
    let scene = Scene::start();
    scene.sim.set_limits(Limits {
        page_size: 1,
        ..Limits::GITHUB
    });
    let pull = scene.repo.open_pull("author", Change::none());
    pull.comment("author", "Hello.");
    scene.sim.fail("POST .*/comments$", 1, Fault::LostReply);
    pull.last_build().succeed(&[]);
    scene.settle();
    assert_eq!(pull.bot_comments().len(), 1);
}

#[test]
fn no_call_is_made_while_the_rate_limit_is_used_up() {
    let scene = Scene::start();
    let pulls = [(); 3].map(|()| scene.repo.open_pull("author", Change::none()));
    scene.settle();
    scene.sim.fail(" /api/v3/repos/", 1, Fault::Exhausted(1800));
    scene.sim.take_calls();
    for pull in &pulls {
        pull.last_build().succeed(&[]);
        scene.settle();
    }
    assert_eq!(
        scene
            .sim
            .calls()
            .iter()
            .filter(|call| call.path.contains("/repos/"))
            .count(),
        1
    );
    let waiting = "graphile_worker.jobs where run_at > now() + interval '25 minutes'";
    assert_eq!(scene.service.database().count(waiting), 3);
}

#[test]
fn the_end_of_a_long_log_is_read_from_storage_or_from_cloud_logging() {
    let trigger = |name| Trigger::pull_request(name, CommentControl::Nobody);
    let triggers = vec![trigger("stored"), trigger("logged").with_cloud_logging()];
    let scene = Setup {
        triggers,
        ..Setup::default()
    }
    .start();
    let pull = scene.repo.open_pull("author", Change::none());
    let fillers = ["x".repeat(33 << 20), "x\n".repeat(20_000)];
    for (build, filler) in pull.builds().iter().zip(fillers) {
        build.fail(
            "test",
            &format!("--- FAIL: TestEarly (0.00s)\n{filler}\n--- FAIL: TestLate (0.00s)"),
        );
        let is_explained = |body: &String| body.contains(&build.id()) && body.contains("TestLate");
        let bodies = || pull.bot_comments().into_iter().map(|comment| comment.body);
        let body = scene
            .sim
            .wait_for("the explanation", || bodies().find(is_explained));
        assert!(
            body.contains("Only part of the log") && !body.contains("TestEarly"),
            "{body}"
        );
    }
}

#[test]
fn googles_keys_are_fetched_once_and_a_push_gets_503_while_they_are_unavailable() {
    let mut scene = Scene::start();
    let (_, messages) = scene
        .sim
        .intercept(|| scene.repo.open_pull("author", Change::none()));
    let (url, push) = (
        scene.service.url.clone(),
        scene.sim.sign(messages.last().unwrap()),
    );
    let send = || Request::delivery(&url, &push).send().status;
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert!(send() < 300));
        }
    });
    assert_eq!(
        scene
            .sim
            .calls()
            .iter()
            .filter(|call| call.path.ends_with("/certs"))
            .count(),
        1
    );

    scene.sim.fail("/certs", usize::MAX, Fault::Down);
    scene.service.restart();
    assert_eq!(send(), 503);
}
