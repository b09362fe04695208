//! What each release stored opens, whole, in this one. `tests/releases` has a dump from each.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use regex::Regex;

use super::harness::{Database, Postgres, RBAC, Scene, Setup};
use crate::sim::{Change, Fault};
use crate::support::project_path;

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

fn run(program: &str, args: &[&str], database: &Database, file: &Path) {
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

#[test]
fn each_releases_database_opens_whole() {
    let dumps: Vec<_> = std::fs::read_dir(project_path("tests/releases"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "sql"))
        .collect();
    assert!(!dumps.is_empty());
    for dump in dumps {
        let mut scene = scene();
        scene.service.kill();
        scene
            .sim
            .intercept(|| scene.repo.open_pull("author", Change::none()));
        let database = Postgres::shared().new_database();
        run(
            "psql",
            &["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1"],
            &database,
            &dump,
        );
        let tables = keep_copy(&database);
        assert!(
            database.count("graphile_worker.jobs where attempts > 0") > 0,
            "the dump has a waiting job"
        );

        // With the jobs put off and GitHub and Google away, only a migration can change what is stored.
        reschedule_jobs(&database, "now() + interval '1 hour'");
        scene.sim.fail(".", usize::MAX, Fault::Down);
        scene.service.use_database(database.clone());
        scene.service.restart();
        for table in tables {
            let lost = format!(
                "select * from released.{table} old where not exists (
                     select from {table} new where to_jsonb(new) @> to_jsonb(old))"
            );
            assert_eq!(
                database.rows(&lost),
                Vec::<serde_json::Value>::new(),
                "in {table}"
            );
        }
        let pages = visit_every_page(&scene);
        assert!(pages.contains("beacons/status") && pages.contains("TestBeacon"));

        scene.sim.heal();
        reschedule_jobs(&database, "now()");
        scene.settle();
    }
}

fn reschedule_jobs(database: &Database, time: &str) {
    let all = "array(select id from graphile_worker.jobs)";
    database.execute(&format!(
        "select graphile_worker.reschedule_jobs({all}, run_at => {time})"
    ));
}

/// Copies the history into the schema `released`, and gives its tables' names.
fn keep_copy(database: &Database) -> Vec<String> {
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

/// Follows the links from `/`, and gives the text of all the pages.
fn visit_every_page(scene: &Scene) -> String {
    let link = Regex::new(r#"href="(/(?:builds|repos)[^"?#]*)"#).unwrap();
    let (mut waiting, mut seen, mut text) = (vec!["/".to_owned()], BTreeSet::new(), String::new());
    while let Some(path) = waiting.pop() {
        let page = scene.service.get(&path);
        assert_eq!(page.status, 200, "{path}");
        let links = link
            .captures_iter(&page.body)
            .map(|found| found[1].to_owned());
        waiting.extend(links.filter(|path| seen.insert(path.clone())));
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
    run("pg_dump", &["--no-owner"], &database, &dump);
}
