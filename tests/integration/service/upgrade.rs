//! Whatever a release stored opens, whole, in this version. `tests/releases` has a database dump
//! from each release.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Regex;
use serde_json::{Value, json};

use super::harness::{Database, Postgres, RBAC, Scene, Setup};
use crate::sim::{Change, Fault};
use crate::support::project_path;

/// One job of each kind, as release 0.1.0 wrote them.
const FIRST_RELEASE_JOBS: &str = include_str!("upgrade/jobs.json");
/// The columns `data` and `images` of unusual builds, as release 0.1.0 wrote them.
const FIRST_RELEASE_BUILDS: &str = include_str!("upgrade/builds.json");

fn scene() -> Scene {
    let config = "[retention]\npayload_days = 65535\nlog_days = 65535".to_owned();
    let repository = "review = ['labels', 'lgtm', 'approve', 'permissions']".to_owned();
    Setup {
        config,
        repository,
        ..Setup::example()
    }
    .start()
}

/// A scene whose service is stopped, and whose GitHub has the pull request that the dumps have.
fn stopped_scene() -> Scene {
    let mut scene = scene();
    scene.service.kill();
    scene
        .sim
        .intercept(|| scene.repo.open_pull("author", Change::none()));
    scene
}

fn run_postgres_tool(program: &str, args: &[&str], database: &Database, file: &Path) {
    let mut command = Command::new(Postgres::program(program));
    let output = command
        .args(args)
        .args(["--dbname", &database.url, "--file"])
        .arg(file)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

fn restore(dump: &Path) -> Database {
    let database = Postgres::shared().new_database();
    let args = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1"];
    run_postgres_tool("psql", &args, &database, dump);
    database
}

fn restore_first_release() -> Database {
    restore(&project_path("tests/releases/0.1.0.sql"))
}

fn dumps() -> Vec<PathBuf> {
    let mut dumps = Vec::new();
    for entry in std::fs::read_dir(project_path("tests/releases")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "sql") {
            dumps.push(path);
        }
    }
    assert!(!dumps.is_empty());
    dumps
}

/// Starts the service on `database` with its jobs put off, and with GitHub and Google down. Then
/// only a migration can change what is stored.
fn migrate_only(scene: &mut Scene, database: &Database) {
    reschedule_jobs(database, "now() + interval '1 hour'");
    scene.sim.fail(".", usize::MAX, Fault::Down);
    scene.service.use_database(database.clone());
    scene.service.restart();
}

#[test]
fn each_releases_database_opens_whole() {
    for dump in dumps() {
        let mut scene = stopped_scene();
        let database = restore(&dump);
        let tables = copy_tables(&database);
        assert!(
            database.count("graphile_worker.jobs where attempts > 0") > 0,
            "the dump has a waiting job"
        );

        migrate_only(&mut scene, &database);
        for table in tables {
            let lost = format!(
                "select * from released.{table} old where not exists (
                     select from {table} new where to_jsonb(new) @> to_jsonb(old))"
            );
            assert_eq!(database.rows(&lost), Vec::<Value>::new(), "in {table}");
        }
        let pages = visit_every_page(&scene);
        assert!(pages.contains("beacons/status") && pages.contains("TestBeacon"));

        scene.sim.heal();
        reschedule_jobs(&database, "now()");
        scene.settle();
        assert_eq!(database.count("deliveries where processed_at is null"), 0);
    }
}

#[test]
fn each_kind_of_job_that_the_first_release_left_waiting_runs() {
    let mut scene = stopped_scene();
    let database = restore_first_release();
    let works: Vec<Value> = serde_json::from_str(FIRST_RELEASE_JOBS).unwrap();
    for work in works {
        let task = match work["kind"].as_str().unwrap() {
            "check_pull_request" | "check_branch" | "explain_build" => "check",
            _ => "talk",
        };
        let job = json!({"repository": 1, "lane": 1, "delivery": null, "work": work});
        database.execute(&format!(
            "select graphile_worker.add_job('{task}', '{job}', '{task}:1:1')"
        ));
    }
    scene.service.use_database(database.clone());
    scene.service.restart();

    // A job whose JSON cannot be read fails and stays in the queue, and then this times out.
    scene.settle();
    let build = scene.service.get("/api/v1/builds/found-by-a-sweep").json();
    assert_eq!(build["provider"], "cloud-build");
    assert_eq!(build["status"], "SUCCESS");
    assert_eq!(build["pull_request"], 1);
    assert_eq!(build["images"], json!(["registry.example/operator:2.0.0"]));
}

#[test]
fn a_converted_build_equals_one_that_is_freshly_recorded() {
    let converted = restore_first_release();
    converted.execute(&format!(
        "insert into builds (id, repository_id, status, progress, images, created_at, data)
         select data ->> 'id', 1, data ->> 'status', 5, images, now(), data
         from jsonb_to_recordset($json${FIRST_RELEASE_BUILDS}$json$) as given (images text[], data jsonb)"
    ));
    // The release stored a subset of Cloud Build's JSON, so it can be sent again as a message.
    let messages = converted.rows("select data from builds");
    migrate_only(&mut stopped_scene(), &converted);

    let fresh = Scene::start();
    for message in &messages {
        fresh.sim.deliver(&fresh.sim.pubsub(&message["data"]));
    }
    let recorded = fresh.service.database();
    fresh.sim.wait_for("the builds to be recorded", || {
        (recorded.count("builds") == converted.count("builds")).then_some(())
    });
    let query = "select provider, details from builds order by id";
    for (converted, recorded) in converted.rows(query).iter().zip(recorded.rows(query)) {
        assert_eq!(*converted, recorded);
    }
}

fn reschedule_jobs(database: &Database, time: &str) {
    let all = "array(select id from graphile_worker.jobs)";
    database.execute(&format!(
        "select graphile_worker.reschedule_jobs({all}, run_at => {time})"
    ));
}

/// Copies the tables into the schema `released`, and returns their names. `sweeps` is left out,
/// because starting the service changes it.
fn copy_tables(database: &Database) -> Vec<String> {
    let tables = database.rows(
        "select tablename from pg_tables where schemaname = 'public' and tablename <> 'sweeps'",
    );
    let names: Vec<_> = tables
        .iter()
        .map(|table| table["tablename"].as_str().unwrap().to_owned())
        .collect();
    database.execute("create schema released");
    for name in &names {
        database.execute(&format!("create table released.{name} as table {name}"));
    }
    names
}

/// Follows the links from `/`, and returns the text of all the pages.
fn visit_every_page(scene: &Scene) -> String {
    let link = Regex::new(r#"href="(/(?:builds|repos)[^"?#]*)"#).unwrap();
    let mut waiting = vec!["/".to_owned()];
    let mut seen = BTreeSet::new();
    let mut text = String::new();
    while let Some(path) = waiting.pop() {
        let page = scene.service.get(&path);
        assert_eq!(page.status, 200, "{path}");
        for found in link.captures_iter(&page.body) {
            if seen.insert(found[1].to_owned()) {
                waiting.push(found[1].to_owned());
            }
        }
        text += &page.body;
    }
    text
}

#[test]
#[ignore = "run once for each release that changes what is stored"]
fn record_this_release() {
    let mut scene = scene();
    scene
        .repo
        .push(Change::none().write("OWNERS", "approvers: [reviewer]\n"));
    let pull = scene.repo.open_pull(
        "author",
        scene.replacing(RBAC, "[beacons/status]", "[secrets]"),
    );
    pull.last_build().fail(
        "test",
        "--- FAIL: TestBeacon (0.01s)\nFAIL\texample.dev/operator\t0.02s",
    );
    scene.settle();
    pull.comment("stranger", "/retest");
    pull.comment("reviewer", "/retest\n/lgtm\n/approve\n/kind bug");
    let retried = pull.wait_for_build(2);
    scene.settle();

    scene.sim.fail(" /api/", usize::MAX, Fault::Status(502));
    retried.succeed(&["registry.example/operator:1.0.0"]);
    let database = scene.service.database();
    scene.sim.wait_for("a failed job", || {
        (database.count("graphile_worker.jobs where last_error > ''") > 0).then_some(())
    });
    scene.service.terminate();
    let dump = project_path(&format!("tests/releases/{}.sql", env!("CARGO_PKG_VERSION")));
    assert!(
        !dump.exists(),
        "a release's dump never changes; raise the version first"
    );
    run_postgres_tool("pg_dump", &["--no-owner"], &database, &dump);
}
