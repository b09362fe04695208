//! What a failure's comment says.

use std::time::Duration;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use serde_json::json;

use super::{TEST_FAILURE, assert_says, change, open, result, setup};
use crate::service::harness::{Scene, Setup};
use crate::sim::{Change, CommentControl, Fault, Outcome, Trigger};

#[test]
fn it_names_the_step_and_the_test_and_by_default_neither_shows_nor_stores_the_log() {
    let scene = Scene::start();
    let pull = open(&scene);
    let outcome = Outcome::new("FAILURE")
        .step("optional", "FAILURE", 5, "--- FAIL: TestOptional (0.00s)")
        .allowed_to_fail()
        .step("e2e", "FAILURE", 754, TEST_FAILURE)
        .step("publish", "QUEUED", 0, "");
    pull.last_build().finish(outcome);
    let body = result(&pull);
    assert_says(
        &body,
        &[
            "Step `e2e` failed after 12m 34s",
            "Never ran: `publish`",
            "`TestFleet`",
            "`/retest`",
        ],
    );
    assert!(
        !body.to_lowercase().contains("optional") && !body.contains("want 3"),
        "{body}"
    );
    assert_eq!(
        scene
            .service
            .database()
            .count("builds where explanation::text like '%want 3%'"),
        0
    );
}

#[test]
fn an_excerpt_from_cloud_logging_is_folded_masked_and_deleted_when_it_expires() {
    let triggers = vec![Trigger::pull_request("ci", CommentControl::Nobody).with_cloud_logging()];
    let mut scene = Setup {
        triggers,
        ..setup("log_excerpts = true")
    }
    .start();
    let pull = open(&scene);
    pull.last_build().fail(
        "lint",
        "DB_PASSWORD=hunter2\npkg/a.go:3:1: undefined: fleet",
    );
    assert_says(
        &result(&pull),
        &[
            "`pkg/a.go:3: undefined: fleet`",
            "<details>",
            "DB_PASSWORD=***",
            "push a fix",
        ],
    );
    let database = scene.service.database();
    assert_eq!(
        database.count("builds where explanation::text like '%hunter2%'"),
        0
    );

    scene.settle();
    database.execute("update builds set created_at = now() - interval '100 days'");
    scene.service.restart();
    let without_excerpt =
        "builds where explanation::text like '%undefined%' and explanation::text not like '%DB_%'";
    scene.sim.wait_for("the excerpt to go", || {
        (database.count(without_excerpt) == 1).then_some(())
    });
    assert_eq!(database.count("comments where body like '%DB_%'"), 0);
}

#[test]
fn children_are_followed_even_when_their_messages_are_lost() {
    let scene = Scene::start();
    let pull = open(&scene);
    let parent = pull.last_build();
    scene.sim.intercept(|| {
        parent
            .child(json!({"_TEST_CLUSTER_NAME": "healthy"}))
            .succeed(&[]);
        parent
            .child(json!({"_TEST_CLUSTER_NAME": "autopilot-1-33"}))
            .fail("e2e-stable", TEST_FAILURE);
    });
    let late_child = parent.child(json!({"_TEST_CLUSTER_NAME": "standard-1-32"}));
    parent.fail("submit-e2e", "a child failed");
    let body = result(&pull);
    assert_says(
        &body,
        &[
            "`submit-e2e` failed",
            "cluster `autopilot-1-33` in step `e2e-stable`",
            "`TestFleet`",
        ],
    );
    assert!(!body.contains("healthy"));

    late_child.fail("e2e-stable", "--- FAIL: TestLate (0.10s)");
    assert_says(
        &pull.wait_for_comment("TestLate").body,
        &["standard-1-32", "TestFleet"],
    );
    assert_eq!(pull.bot_comments().len(), 1);

    let page = format!("/builds/{}", late_child.id());
    assert_says(&pull.bot_comments()[0].body, &[&format!("{page})")]);
    let own = scene.service.get(&format!("/api/v1{page}")).json();
    let causes = &own["explanation"]["causes"];
    assert_eq!(causes.as_array().unwrap().len(), 1);
    assert_eq!(causes[0]["tests"][0]["name"], "TestLate");
}

#[test]
fn a_granted_request_is_explained_by_the_uninstall_and_the_installers_findings() {
    let scene = Setup::example().start();
    let settings = "[[chart]]\npath = 'chart'\nrelease = 'beacon-operator'\n\
                    [[chart.installer]]\nuser = 'deployer'\n";
    let change = Change::none().write(".bowsprit.toml", settings);
    let pull = scene.repo.open_pull("author", change);
    scene.settle();
    let log = "Error: failed to delete release: beacon-operator\n\
               configmaps is forbidden: User \"system:serviceaccount:default:beacon-operator\" cannot \
               create resource \"configmaps\" in API group \"\" in the namespace \"default\"";
    pull.last_build().fail("e2e", log);
    assert_says(
        &pull
            .wait_for_comment("The installer lacks permissions")
            .body,
        &[
            "**`helm uninstall` failed**",
            "It follows a `helm uninstall`",
            "deployer",
        ],
    );
}

#[test]
fn each_denial_is_compared_with_the_chart() {
    let scene = Setup::example().start();
    let pull = scene.repo.open_pull("author", Change::none());
    scene.settle();
    let denied = |verb| {
        format!(
            "configmaps is forbidden: User \"system:serviceaccount:default:beacon-operator\" cannot {verb} \
             resource \"configmaps\" in API group \"\" in the namespace \"default\"\n"
        )
    };
    pull.last_build()
        .fail("e2e", &(denied("create") + &denied("delete")));
    let body = pull
        .wait_for_comment("The chart does not grant this; add")
        .body;
    assert_says(
        &body,
        &[
            r#"verbs: ["delete"]"#,
            "rbac.yaml",
            "The chart grants this. So the cluster had other roles",
        ],
    );
}

#[test]
fn the_comment_does_not_wait_for_a_slow_log_and_is_edited_later() {
    let scene = Scene::start();
    let pull = open(&scene);
    scene
        .sim
        .fail(" /-/storage", 1, Fault::SlowReply(Duration::from_secs(600)));
    pull.last_build().fail("e2e", TEST_FAILURE);
    pull.wait_for_comment("TestFleet");
    let calls = scene.sim.calls();
    let posted = calls
        .iter()
        .find(|call| call.method == "POST" && call.path.ends_with("/comments"))
        .unwrap();
    assert_says(
        posted.body["body"].as_str().unwrap(),
        &["`e2e` failed", "The log could not be read"],
    );
    assert_eq!(pull.bot_comments().len(), 1);
}

#[test]
fn each_kind_of_failure_is_described_in_its_own_words() {
    let scene = Scene::start();
    let pull = open(&scene);
    scene.sim.fail(" /-/", usize::MAX, Fault::Status(403));
    pull.last_build()
        .finish(Outcome::new("TIMEOUT").step("e2e", "TIMEOUT", 3600, ""));
    assert_says(&result(&pull), &["Step `e2e` timed out after 1h 0m"]);
    pull.start_build().abandon("EXPIRED");
    assert_says(&result(&pull), &["never ran", "ask a maintainer"]);
    pull.start_build().finish(Outcome::new("INTERNAL_ERROR"));
    assert_says(&result(&pull), &["internal error"]);
    for status in ["CANCELLED", "SUSPENDED"] {
        pull.start_build().finish(Outcome::new(status));
    }
    scene.settle();
    assert_eq!(pull.bot_comments().len(), 3);
    assert_eq!(
        scene
            .service
            .database()
            .count("builds where status in ('CANCELLED', 'SUSPENDED')"),
        2
    );
}

/// The prose, links and HTML of a comment as it renders, without its code.
fn outside_code(body: &str) -> String {
    let mut shown = String::new();
    let mut in_block = false;
    for event in Parser::new(body) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_block = true,
            Event::End(TagEnd::CodeBlock) => in_block = false,
            Event::Text(text) if !in_block => shown += &text.replace('<', "&lt;"),
            Event::Html(html) | Event::InlineHtml(html) => shown += &html,
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                shown += &dest_url;
            }
            _ => {}
        }
    }
    shown
}

#[test]
fn hostile_text_stays_text_and_a_quote_of_it_starts_no_build() {
    let hostile = "`` @reviewer <img src=x> [a](https://evil.test) /gcbrun $(id) ```";
    let scene = setup("log_excerpts = true").start();
    let pull = scene
        .repo
        .open_described_pull("author", hostile, "a$(id)`b`", "", change());
    let log = format!(
        "--- FAIL: Test{hostile} (0.00s)\n    ```\n    </details>\n    /lgtm\n    {hostile}"
    );
    let add_hostile_text = |json: &mut serde_json::Value| {
        json["statusDetail"] = hostile.into();
        json["substitutions"]["TRIGGER_NAME"] = hostile.into();
    };
    pull.last_build().edit(add_hostile_text).fail(hostile, &log);
    let failure = result(&pull);
    assert_says(&failure, &["Failing test", "/lgtm"]);
    pull.start_build().succeed(&[
        "registry.example/a:1;id",
        "registry.example/$(id):1",
        "registry.example/b:1",
    ]);
    let success = result(&pull);
    assert!(
        !success.contains("id)") && !success.contains(";id"),
        "{success}"
    );

    let shown = outside_code(&failure);
    assert!(
        ["@reviewer", "<img", "https://evil"]
            .iter()
            .all(|markup| !shown.contains(markup)),
        "{shown}"
    );
    assert_eq!(shown.matches("</details>").count(), 1);
    assert!(
        !failure
            .lines()
            .any(|line| line.trim_start().starts_with('/'))
    );
    pull.comment(
        "reviewer",
        &format!("> {}\n\nHm.", failure.replace('\n', "\n> ")),
    );
    scene.settle();
    assert_eq!((pull.builds().len(), pull.bot_comments().len()), (2, 2));
}

#[test]
fn a_flood_of_failures_is_cut_so_that_the_end_of_the_comment_fits() {
    let scene = setup("log_excerpts = true").start();
    let pull = open(&scene);
    let log: String = (0..60)
        .map(|n| format!("--- FAIL: Test{n}{} (0.00s)\n", "x".repeat(300)))
        .collect();
    let mut outcome = Outcome::new("FAILURE");
    for number in 0..30 {
        outcome = outcome.step(&format!("s{number}"), "FAILURE", 1, &log);
    }
    pull.last_build().finish(outcome);
    assert_says(
        &result(&pull),
        &["more than fits", "**Next:**", "Cloud Build view"],
    );
}
