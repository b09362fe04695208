//! The API's responses, compared with its OpenAPI document and with the database.

use serde_json::{Value, json};

use super::super::harness::{RBAC, REPOSITORY, Request, Scene, Setup};
use super::super::history::{BUSY, PRIVATE};
use super::{ADMIN, ApiRoute, Visitor, add_failed_job, api_routes, header, with_history};
use crate::sim::{Change, CommentControl, Trigger};

/// Reads every page of a list, and returns the `id` of each row.
fn all_ids(visitor: &Visitor, path: &str, field: &str) -> Vec<Value> {
    let (mut ids, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = visitor.get(&format!("{path}&cursor={cursor}")).json();
        ids.extend(
            page[field]
                .as_array()
                .unwrap_or_else(|| panic!("{page}"))
                .iter()
                .map(|row| row["id"].clone()),
        );
        let Some(next) = page["next"].as_str() else {
            return ids;
        };
        cursor = next.to_owned();
    }
}

#[test]
fn every_response_matches_its_openapi_schema() {
    let scene = with_history(ADMIN);
    add_failed_job(&scene, "an error");
    let admin = Visitor::with_token(&scene, "a-token-that-administers");
    let failed = &admin
        .get(&format!("/api/v1/builds?repository={BUSY}&status=failed"))
        .json()["builds"][0];
    let routes = api_routes(
        &scene,
        BUSY,
        failed["id"].as_str().unwrap(),
        1,
        20,
        "e2e-tests",
    );
    assert_eq!(routes.len(), 16);

    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler
        .add_resource(
            "https://api.example/openapi.json",
            scene.service.get("/api/v1/openapi.json").json(),
        )
        .unwrap();
    let document = scene.service.get("/api/v1/openapi.json").json();
    for ApiRoute { template, path } in routes {
        let reference = &document["paths"][&template]["get"]["responses"]["200"]["content"]["application/json"]
            ["schema"];
        let schema = compiler
            .compile(
                &format!(
                    "https://api.example/openapi.json{}",
                    reference["$ref"].as_str().unwrap()
                ),
                &mut schemas,
            )
            .unwrap();
        let reply = admin.get(&path);
        assert_eq!(reply.status, 200, "{path}: {}", reply.body);
        assert!(header(&reply, "content-security-policy").starts_with("default-src 'none'"));
        schemas
            .validate(&reply.json(), schema)
            .unwrap_or_else(|error| panic!("{path}: {error:#}"));
    }
}

#[test]
fn filters_searches_and_cursors_find_exactly_what_the_table_holds() {
    let scene = with_history(ADMIN);
    let (database, stranger) = (scene.service.database(), Visitor::stranger(&scene));
    // Builds made in the same instant must not be lost between two pages.
    database.execute(
        "update builds set created_at = date_trunc('day', created_at) where trigger = 'unit'",
    );
    let public = format!("repository_id <> (select id from repositories where name = '{PRIVATE}')");
    let one = &database.rows(&format!(
        "select id, commit, left(commit, 7) as short, (created_at at time zone 'utc')::date as day from builds
         where images <> '{{}}' and {public} limit 1"
    ))[0];
    let [id, commit, short, day] =
        ["id", "commit", "short", "day"].map(|field| one[field].as_str().unwrap());
    let made_images = format!("commit = '{commit}' and images <> '{{}}'");
    let cases = [
        (String::new(), "true".to_owned()),
        (
            format!("repository={BUSY}&pull_request=20"),
            "repository_id = 2 and pull_request = 20".into(),
        ),
        (
            "branch=main&trigger=e2e".into(),
            "branch = 'main' and trigger = 'e2e'".into(),
        ),
        (
            "author=Author-2&status=failed".into(),
            "author = 'author-2' and status = 'FAILURE'".into(),
        ),
        ("status=running".into(), "progress < 5".into()),
        (
            format!("status=SUCCESS&since={day}&until={day}"),
            format!("status = 'SUCCESS' and (created_at at time zone 'utc')::date = '{day}'"),
        ),
        (format!("q={short}"), format!("commit = '{commit}'")),
        (format!("q={}", &id[..8]), format!("id = '{id}'")),
        (format!("q=1.8.0-dev-{short}"), made_images.clone()),
        (
            format!("q=registry.example/made-up/webhook:1.8.0-dev-{short}"),
            made_images,
        ),
    ];
    for (query, condition) in cases {
        let rows = database.rows(&format!(
            "select id from builds where {public} and {condition} order by created_at desc, id desc"
        ));
        let expected: Vec<_> = rows.iter().map(|row| row["id"].clone()).collect();
        assert!(!expected.is_empty(), "{query}");
        assert_eq!(
            all_ids(
                &stranger,
                &format!("/api/v1/builds?limit=37&{query}"),
                "builds"
            ),
            expected,
            "{query}"
        );
    }
    let admin = Visitor::with_token(&scene, "a-token-that-administers");
    for table in ["checks", "commands", "deliveries"] {
        let rows = database.rows(&format!("select id from {table} order by id desc"));
        let expected: Vec<_> = rows.iter().map(|row| row["id"].clone()).collect();
        assert_eq!(
            all_ids(&admin, &format!("/api/v1/{table}?limit=61"), table),
            expected
        );
    }
}

#[test]
fn a_bad_request_gets_an_error_that_names_the_parameter() {
    let scene = Scene::start();
    let cases = [
        ("builds?limit=0", "limit"),
        ("builds?limit=many", "limit"),
        ("builds?cursor=nonsense", "cursor"),
        ("builds?status=green", "status"),
        ("builds?status=FAILED", "status"),
        ("builds?stauts=failed", "stauts"),
        ("builds?since=2026-02-01&until=2026-01-01", "since"),
        ("help?repository=a/b", "repository"),
        ("builds?pull_request=99999999999999999999", "pull_request"),
        ("builds?since=yesterday", "since"),
        ("builds?until=-9000-01-01", "until"),
        ("builds?branch=a%00b", "NUL"),
        ("checks?cursor=YQ", "cursor"),
        ("repos?days=0", "days"),
    ];
    for (path, field) in cases {
        let reply = scene.service.get(&format!("/api/v1/{path}"));
        assert!(
            reply.status == 400 && reply.json()["error"].as_str().unwrap().contains(field),
            "{path}: {reply:?}"
        );
    }
    let wrong_method = Request::put(&format!("{}/api/v1/builds", scene.service.url)).send();
    assert!(wrong_method.status == 405 && wrong_method.json()["error"].is_string());
    assert!(header(&wrong_method, "allow").contains("GET"));
    for path in ["/builds/%ff", "/checks/x", "/repos/a/b/pulls/1", "/nowhere"] {
        let reply = scene.service.get(path);
        assert!(
            reply.status == 404 && reply.body.contains("<h1>Not found"),
            "{path}: {reply:?}"
        );
    }
}

#[test]
fn health_flakes_and_the_badge_follow_the_builds() {
    let triggers = vec![
        Trigger::pull_request("ci", CommentControl::Nobody),
        Trigger::push("release"),
    ];
    let scene = Setup {
        triggers,
        ..Setup::default()
    }
    .start();
    let pull = scene.repo.open_pull("author", Change::none());
    pull.last_build()
        .fail("e2e", "--- FAIL: TestFailover (3.00s)");
    scene.settle();
    pull.comment("reviewer", "/retest");
    let (_, messages) = scene
        .sim
        .intercept(|| pull.wait_for_build(2).succeed(&[]).id());
    // Each message arrives twice, the first time out of order.
    for message in messages.iter().rev().chain(&messages) {
        _ = scene.sim.deliver(message);
    }
    pull.start_build().abandon("CANCELLED");
    scene.settle();

    let get = |rest: &str| {
        scene
            .service
            .get(&format!("/api/v1/repos/{REPOSITORY}{rest}"))
            .json()
    };
    let period = &get("")["period"];
    assert_eq!(
        (&period["passed"], &period["failed"], &period["pass_rate"]),
        (&json!(1), &json!(1), &json!(0.5))
    );
    let flakes = get("/flakes");
    assert_eq!(
        (&flakes["passing_commits"], &flakes["needed_rerun"]),
        (&json!(1), &json!(1))
    );
    assert_eq!(
        (&flakes["tests"][0]["name"], &flakes["steps"][0]["reruns"]),
        (&json!("TestFailover"), &json!(1))
    );
    let grid: Vec<_> = flakes["tests"][0]["recent"]
        .as_array()
        .unwrap()
        .iter()
        .map(|run| &run["result"])
        .collect();
    assert_eq!(grid, ["flaked", "passed"]);
    let timeline = get("/pulls/1")["timeline"].as_array().unwrap().clone();
    assert_eq!(
        (&timeline[0]["event"], timeline.len()),
        (&json!("push"), 6),
        "{timeline:#?}"
    );

    let badge = || {
        scene
            .service
            .get(&format!("/repos/{REPOSITORY}/badge.svg"))
            .body
    };
    assert!(badge().contains("main: unknown"), "{}", badge());
    scene.repo.push(Change::none());
    scene.sim.builds().last().unwrap().fail("release", "");
    scene.settle();
    assert!(badge().contains("main: failing"));
    scene.repo.push(Change::none().write("VERSION", "2"));
    scene.sim.builds().last().unwrap().succeed(&[]);
    scene.settle();
    assert!(badge().contains("main: passing"));
}

#[test]
fn a_permission_names_its_line_and_the_merged_pull_request_that_added_it() {
    let scene = Setup::example().start();
    let change = || scene.replacing(RBAC, "[beacons/status]", "[beacons/status, beacons/scale]");
    let merged = scene.repo.open_pull("author", change());
    let abandoned = scene.repo.open_pull("author", change());
    scene.settle();
    abandoned.close();
    merged.merge();
    scene.settle();

    let found = scene
        .service
        .get(&format!("/api/v1/repos/{REPOSITORY}/permissions"))
        .json();
    let grant = |resource: &str| {
        found["grants"]
            .as_array()
            .unwrap()
            .iter()
            .find(|grant| grant["resource"] == resource)
            .unwrap()
    };
    assert_eq!(
        (
            &grant("beacons/scale")["added_by"],
            &grant("beacons/status")["added_by"]
        ),
        (&json!(1), &Value::Null)
    );
    let page = scene
        .service
        .get(&format!("/repos/{REPOSITORY}/permissions"))
        .body;
    assert!(
        page.contains(&format!(
            "/blob/{}/pkg/controller/beacon.go#L",
            scene.repo.head()
        )),
        "{page}"
    );
    assert!(
        scene
            .service
            .get(&format!("/repos/{REPOSITORY}/pulls/1"))
            .body
            .contains("beacons/scale")
    );
}

#[test]
fn a_build_shows_the_install_commands_from_its_comment_and_when_its_images_expire() {
    let config = "[dashboard]\nartifact_days = 30".into();
    let repository =
        "[repository.comment]\ntemplate = \"Done.\\n```\\nhelm install {{ images[0].tag }}\\n```\""
            .into();
    let scene = Setup {
        config,
        repository,
        ..Setup::default()
    }
    .start();
    let build = scene.repo.open_pull("author", Change::none()).last_build();
    build.succeed(&["registry.example/operator:1.2.3-amd64"]);
    scene.settle();
    let get = || {
        scene
            .service
            .get(&format!("/api/v1/builds/{}", build.id()))
            .json()
    };
    assert_eq!(
        (&get()["install"], &get()["artifacts_expired"]),
        (&json!(["helm install 1.2.3-amd64"]), &json!(false))
    );
    assert_eq!(
        scene.service.get("/api/v1/builds?q=1.2.3").json()["builds"][0]["id"],
        build.id()
    );

    scene
        .service
        .database()
        .execute("update builds set finished_at = now() - interval '31 days'");
    assert!(
        scene
            .service
            .get(&format!("/builds/{}", build.id()))
            .body
            .contains("Expired on")
    );
}
