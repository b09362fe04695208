//! Paging backwards, and what a search finds.

use serde_json::{Value, json};

use super::super::harness::{REPOSITORY, Scene};
use super::super::history::{BUSY, QUIET};
use super::{ADMIN, Visitor, with_history};

#[test]
fn paging_back_from_the_last_page_gives_the_same_pages() {
    let scene = with_history(ADMIN);
    scene.service.database().execute(
        "select graphile_worker.add_job('check', '{\"repository\": 1, \"lane\": 0, \"work\": {}}',
                                        run_at => now() + interval '1 day')
         from generate_series(1, 7)",
    );
    let admin = Visitor::with_token(&scene, "a-token-that-administers");
    for (path, field) in [
        ("builds?limit=199", "builds"),
        ("builds?status=failed&limit=40", "builds"),
        ("checks?limit=99", "checks"),
        ("commands?limit=30", "commands"),
        ("deliveries?limit=199", "deliveries"),
        ("jobs?limit=2", "jobs"),
        (
            &format!("repos/{BUSY}/pulls?state=closed&limit=30"),
            "pull_requests",
        ),
        (&format!("repos/{QUIET}/withheld?limit=15"), "withheld"),
        (
            &format!("repos/{BUSY}/flakes/step/e2e-tests?limit=9"),
            "builds",
        ),
    ] {
        let get = |cursor: &str| admin.get(&format!("/api/v1/{path}&cursor={cursor}")).json();
        let mut pages = vec![get("")];
        while let Some(next) = pages.last().unwrap()["next"].as_str() {
            pages.push(get(next));
        }
        assert!(pages.len() >= 3, "{path}: {:#}", pages[0]);
        assert_eq!(pages[0]["previous"], Value::Null, "{path}");
        for pair in pages.windows(2) {
            let previous = get(pair[1]["previous"].as_str().unwrap());
            assert_eq!(previous[field], pair[0][field], "{path}");
            assert_eq!(previous["previous"], pair[0]["previous"], "{path}");
        }
    }
}

#[test]
fn a_search_finds_a_git_tag_and_matches_an_images_whole_name() {
    let scene = Scene::start();
    let build = |tag: &str, images: &[&str]| {
        let substitutions = json!({"REPO_FULL_NAME": REPOSITORY, "TAG_NAME": tag});
        scene.sim.submit_build(substitutions).succeed(images).id()
    };
    let operator = build(
        "chart/v2",
        &[
            "registry.example/operator:1.0-amd64",
            "registry.example/agent:0.9",
        ],
    );
    let agent = build("stable", &["registry.example/agent:1.0"]);
    scene.settle();

    let cases: [(&str, &[&String]); 9] = [
        ("chart/v2", &[&operator]),
        ("stable", &[&agent]),
        ("1.0", &[&agent, &operator]),
        ("registry.example/agent:1.0", &[&agent]),
        ("registry.example/operator:1.0", &[&operator]),
        ("agent:0.9", &[&operator]),
        ("gent:0.9", &[]),
        ("other.example/agent:1.0", &[]),
        ("registry.example/operator", &[&operator]),
    ];
    for (text, expected) in cases {
        let found = scene
            .service
            .get(&format!("/api/v1/builds?q={text}"))
            .json();
        let builds = found["builds"].as_array().unwrap().iter();
        let ids: Vec<_> = builds.map(|build| &build["id"]).collect();
        assert_eq!(json!(ids), json!(expected), "{text}");
    }
    let by_short_id = scene
        .service
        .get(&format!("/api/v1/builds/{}", &agent[..8]))
        .json();
    assert_eq!(
        (&by_short_id["id"], &by_short_id["git_tag"]),
        (&json!(agent), &json!("stable"))
    );
}
