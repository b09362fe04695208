//! A build's page says what its comment says, and a flake leads to the builds in which it failed.

use fantoccini::key::Key;
use serde_json::json;

use super::super::harness::{REPOSITORY, Scene, Setup};
use super::browser::{Browser, Kind};
use super::captures;
use crate::sim::{Change, Outcome, Pull};

const FAILING_TEST: &str = "=== RUN   TestFailover/slow
    failover_test.go:42: want 3 replicas, got 2
--- FAIL: TestFailover/slow (3.00s)";

fn open_pull(scene: &Scene) -> Pull {
    scene.repo.open_pull("author", Change::none())
}

/// Fails a new pull request's build in this way, and then passes the same commit.
fn flake(scene: &Scene, step: &str, seconds: i64, log: &str) -> String {
    let pull = open_pull(scene);
    let failed = pull.last_build();
    failed.finish(Outcome::new("FAILURE").step(step, "FAILURE", seconds, log));
    scene.settle();
    pull.start_build().succeed(&[]);
    scene.settle();
    failed.id()
}

/// Opens the page of the latest build, and checks that it has the next step of the build's comment.
fn open_beside_comment(scene: &Scene, browser: &Browser, pull: &Pull) -> String {
    let id = pull.last_build().id();
    let comment = pull.wait_for_comment(&id).body;
    browser.open(&format!("{}/builds/{}", scene.service.url, &id[..8]));
    assert_same_next_step(browser, &comment);
    comment
}

fn assert_same_next_step(browser: &Browser, comment: &str) {
    let next_step = captures(r"\*\*Next:\*\* (.*)", comment).remove(0);
    let verdict = browser.texts("#verdict").remove(0);
    let expected = format!("Next: {}", next_step.replace('`', ""));
    assert!(verdict.contains(&expected), "{verdict}\n{comment}");
}

#[test]
fn a_builds_page_gives_the_verdict_and_blames_the_step_of_its_comment() {
    let scene = Scene::start();
    let browser = Browser::start(Kind::Desktop);
    for _ in 0..2 {
        flake(&scene, "e2e", 60, "the zone has too few machines");
    }

    let known = open_pull(&scene);
    known
        .last_build()
        .fail("e2e", "the zone has too few machines");
    let comment = open_beside_comment(&scene, &browser, &known);
    assert!(comment.contains("looks like a known flake"), "{comment}");
    assert!(browser.texts("#verdict")[0].contains("This looks like a known flake."));
    known.start_build().succeed(&[]);
    browser.find("//*[@id='verdict']//span[contains(., 'the same commit has passed in')]");
    browser.audit("build-flake");

    // The step passes in the rerun, but that build fails further on.
    let broken = open_pull(&scene);
    broken
        .last_build()
        .fail("e2e", "pkg/fleet.go:7:2: undefined: Replicas");
    open_beside_comment(&scene, &browser, &broken);
    let further_on = Outcome::new("FAILURE")
        .step("build", "SUCCESS", 5, "")
        .step("e2e", "SUCCESS", 5, "")
        .step("publish", "FAILURE", 5, "no");
    broken.start_build().finish(further_on);
    browser.find("//*[@id='verdict']//span[contains(., 'has been run again')]");
    scene.settle();
    let cause = browser.texts("#cause").remove(0);
    assert!(
        !cause.contains("flake") && !cause.contains("passed"),
        "{cause}"
    );

    let slow = open_pull(&scene);
    let timeout = Outcome::new("TIMEOUT").step("e2e", "WORKING", 3600, "waiting");
    slow.last_build().finish(timeout);
    let comment = open_beside_comment(&scene, &browser, &slow);
    assert!(comment.contains("Step `e2e` was stopped"), "{comment}");
    assert_eq!(
        browser.texts("#cause .lead")[1],
        "Step e2e was stopped after 1h."
    );

    let unnamed = open_pull(&scene);
    unnamed.last_build().edit(|build| {
        build["steps"] = json!([{"name": "golang"}, {"name": "golang"}]);
        let detail = "Build step failure: build step 1 \"golang\" failed";
        build["failureInfo"] = json!({"type": "USER_BUILD_STEP", "detail": detail});
    });
    unnamed.last_build().finish(Outcome::new("FAILURE"));
    let comment = open_beside_comment(&scene, &browser, &unnamed);
    assert!(comment.contains("Step `1: golang` failed"), "{comment}");
    assert_eq!(browser.texts("#cause .lead"), ["Step 1: golang failed."]);
    assert_eq!(browser.texts(".steps .fail .name"), ["1: golang"]);
}

#[test]
fn the_costliest_flake_comes_first_and_leads_by_keyboard_to_its_failures() {
    let scene = Setup {
        repository: "[repository.builds]\nlog_excerpts = true".into(),
        ..Setup::default()
    }
    .start();
    let failed_tests = [(); 2].map(|()| flake(&scene, "e2e", 30, FAILING_TEST));
    let failed_step = flake(
        &scene,
        "create-cluster",
        6 * 3600,
        "the zone has too few machines",
    );
    let browser = Browser::start(Kind::Desktop);
    let flakes = format!("{}/repos/{REPOSITORY}/flakes", scene.service.url);
    let listed_builds = || {
        browser.run(
            "return [...document.querySelectorAll('a.title')].map(link => link.pathname.slice(8))",
        )
    };

    browser.open(&flakes);
    // `e2e` failed only because of its test, so it is not listed.
    assert_eq!(
        browser.texts("th code"),
        ["create-cluster", "TestFailover/slow"]
    );
    browser.audit("flakes");
    browser.press("#fix-first a", &Key::Enter);
    browser.find("//h1[.='create-cluster']");
    assert_eq!(listed_builds(), json!([failed_step]));
    assert!(browser.texts("pre")[0].contains("too few machines"));

    browser.open(&format!("{flakes}?sort=reruns"));
    assert_eq!(browser.texts("#fix-first"), ["create-cluster"]);
    browser.press("th a", &Key::Enter);
    browser.find("//h1[.='TestFailover/slow']");
    assert_eq!(listed_builds(), json!([failed_tests[1], failed_tests[0]]));
    assert!(browser.texts("pre")[1].contains("want 3 replicas, got 2"));
    browser.audit("flake");

    browser.open(&format!("{}?limit=1", browser.url()));
    browser.press("a[rel=next]", &Key::Enter);
    browser.find("a[rel=prev]");
    assert_eq!(listed_builds(), json!([failed_tests[0]]));
    browser.press("a[rel=prev]", &Key::Enter);
    browser.find("a[rel=next]");
    assert_eq!(listed_builds(), json!([failed_tests[1]]));
}

#[test]
fn a_workflow_run_is_found_by_its_short_id_and_leads_to_its_flake() {
    let scene = Setup::actions("").start();
    let pull = open_pull(&scene);
    let run = pull.last_run("ci.yml");
    run.fail("e2e", FAILING_TEST);
    let id = run.id();
    let comment = pull.wait_for_comment(&id).body;
    let short_id = id.strip_prefix("actions-").unwrap();

    let browser = Browser::start(Kind::Desktop);
    browser.open(&scene.service.url);
    browser.press("#search", &format!("{short_id}{}", Key::Enter));
    browser.find("//h1[.='Builds']");
    browser.press("a.title", &Key::Enter);
    browser.find("#verdict");
    assert!(browser.url().ends_with(&id));
    browser.open(&format!("{}/builds/{short_id}", scene.service.url));
    assert_same_next_step(&browser, &comment);
    assert!(browser.texts("#cause .lead")[0].starts_with("Job e2e failed at Run make e2e"));

    run.rerun().succeed("");
    browser.find("//*[@id='verdict']//span[contains(., 'the same commit has passed in')]");
    scene.settle();
    browser.audit("workflow-run");
    browser.press("#verdict .actions a", &Key::Enter);
    browser.find("//h1[.='TestFailover/slow']");
    assert_eq!(browser.texts(".row .status"), ["Flaked"]);
}

#[test]
fn a_page_that_is_open_when_its_build_passes_keeps_the_commands_of_a_sticky_comment() {
    let template = "{{ build.id }}\\n```\\nhelm install {{ images[0].tag if images }}\\n```";
    let scene = Setup {
        repository: format!("[repository.comment]\nsticky = true\ntemplate = \"{template}\""),
        ..Setup::default()
    }
    .start();
    let pull = open_pull(&scene);
    let first = pull.last_build();
    scene.settle();
    let browser = Browser::start(Kind::Desktop);
    browser.open(&format!("{}/builds/{}", scene.service.url, first.id()));

    first.succeed(&["registry.example/operator:1"]);
    browser.find("//code[.='helm install 1']");
    pull.start_build().succeed(&["registry.example/operator:2"]);
    pull.wait_for_comment("helm install 2");
    browser.open(&browser.url());
    assert_eq!(browser.texts("h3 ~ .copyable code"), ["helm install 1"]);
}
