//! Failures in the output of each test runner, and of make and helm. The files in `logs` are what
//! the real tools printed for small projects of ours, with shorter paths and no Rust backtraces.

use serde_json::json;

use super::assert_says;
use crate::support::{Project, project_path};

/// The comment on a build whose only step printed `log`.
fn comment(log: &str) -> String {
    let build =
        json!({"id": "b1", "status": "FAILURE", "steps": [{"id": "test", "status": "FAILURE"}]});
    let project = Project::new(&[("build.json", &build.to_string()), ("log", log)]);
    project
        .run(&["preview", "build.json", "--log", "log"])
        .stdout
}

fn recorded(tool: &str) -> String {
    let path = format!("tests/integration/service/builds/logs/{tool}.log");
    std::fs::read_to_string(project_path(&path)).unwrap()
}

fn tests_in(comment: &str) -> Vec<String> {
    let list = comment
        .lines()
        .skip_while(|line| !line.starts_with("**Failing test"));
    let items = list.skip(1).map_while(|line| line.strip_prefix("- "));
    items.map(|item| item.replace('`', "")).collect()
}

/// `message` is a part of the first test's failure, which the excerpt must have.
fn assert_names(log: &str, tests: &[&str], message: &str) {
    for log in [log.to_owned(), log.replace('\n', "\r\n")] {
        let comment = comment(&log);
        assert_eq!(tests_in(&comment), tests, "{comment}");
        assert_says(&comment, &[message]);
    }
}

#[test]
fn rust() {
    let tests = [
        "dock::ties_up in ferry",
        "arrives in voyage",
        "src/lib.rs - ropes in ferry",
    ];
    assert_names(&recorded("cargo-test"), &tests, "too few ropes");
    let tests = ["dock::ties_up", "arrives", "src/lib.rs - ropes"];
    assert_names(&recorded("cargo-test-quiet"), &tests, "too few ropes");
    // `dock::flaky` passed on its second try, and `arrives` passed in another binary.
    let tests = ["dock::ties_up in ferry", "arrives in ferry::voyage"];
    assert_names(&recorded("nextest"), &tests, "too few ropes");
}

#[test]
fn python() {
    let tests = [
        "test_fenders[port - aft] in tests/test_dock.py",
        "TestRopes::test_ties_up in tests/test_dock.py",
        "test_moors in tests/test_dock.py",
    ];
    assert_names(&recorded("pytest"), &tests, "assert 'port - aft' == 'bow'");
    let tests = [
        "test_steers in test_voyage.Voyage",
        "test_arrives in test_voyage.Voyage",
        "test_stops in test_voyage.Voyage",
    ];
    assert_names(&recorded("unittest"), &tests, "no rudder");
}

#[test]
fn javascript() {
    let tests = ["dock › ties up in test/dock.test.js", "test/broken.test.js"];
    assert_names(&recorded("jest"), &tests, "Expected: 2");
    let tests = ["dock > ties up in vt/dock.test.mjs"];
    assert_names(&recorded("vitest"), &tests, "expected 1 to be 2");
    let tests = ["ties up in nt/dock.test.mjs", "arrives in nt/dock.test.mjs"];
    assert_names(&recorded("node-spec"), &tests, "1 == 2");
    let tests = ["ties up in dock.test.mjs", "arrives in dock.test.mjs"];
    assert_names(&recorded("node-tap"), &tests, "1 == 2");
}

#[test]
fn java() {
    let tests = [
        "tiesUp in dev.example.ferry.DockTest",
        "moors in dev.example.ferry.DockTest",
    ];
    assert_names(&recorded("maven"), &tests, "too few ropes");
    let tests = ["tiesUp() in DockTest", "moors() in DockTest"];
    assert_names(&recorded("gradle"), &tests, "DockTest.java:5");

    let surefire_3 = "\
[ERROR] Tests run: 2, Failures: 1, Errors: 1, Skipped: 0, Time elapsed: 0.1 s <<< FAILURE! -- in dev.ferry.DockIT
[ERROR] dev.ferry.DockIT.tiesUp -- Time elapsed: 0.1 s <<< FAILURE!
too few ropes
[ERROR] dev.ferry.DockIT.moors -- Time elapsed: 0 s <<< ERROR!
[WARNING] Flakes: 
[WARNING] dev.ferry.DockIT.moors";
    assert_names(surefire_3, &["tiesUp in dev.ferry.DockIT"], "too few ropes");
}

#[test]
fn chainsaw_and_kuttl_are_quoted_from_their_error_and_not_from_their_cleanup() {
    let cleanup =
        "    | 10:00:09 | dock | @chainsaw | DELETE | OK | v1/Namespace @ dock\n".repeat(20);
    let chainsaw = format!(
        "=== CONT  chainsaw/dock
    | 10:00:08 | dock | step-1 | ASSERT | ERROR | v1/Pod @ dock/rope
        === ERROR
        actual resource not found
{cleanup}--- FAIL: chainsaw (9.00s)
    --- PASS: chainsaw/voyage (1.00s)
    --- FAIL: chainsaw/dock (9.00s)"
    );
    assert_names(&chainsaw, &["chainsaw/dock"], "actual resource not found");

    let cleanup = "    logger.go:42: 10:00:09 | dock | Normal Pod rope Pulled\n".repeat(20);
    let kuttl = format!(
        "=== CONT  kuttl/harness/dock
    case.go:396: failed in step 0-install
    case.go:398: pods \"rope\" not found
{cleanup}--- FAIL: kuttl (9.00s)
    --- FAIL: kuttl/harness (0.00s)
        --- FAIL: kuttl/harness/dock (9.00s)"
    );
    assert_names(&kuttl, &["kuttl/harness/dock"], "failed in step 0-install");
}

#[test]
fn go_tests_of_one_name_are_told_apart_by_their_packages() {
    let plain = "\
--- FAIL: TestDock (0.00s)\nFAIL\tx/a\t0.1s
--- PASS: TestDock (0.00s)\nok  \tx/b\t0.1s
--- FAIL: TestDock (0.00s)\n--- FAIL: TestFlaky (0.00s)\nFAIL\tx/c\t0.1s
--- PASS: TestFlaky (0.00s)\nok  \tx/c\t0.1s";
    assert_eq!(
        tests_in(&comment(plain)),
        ["TestDock in x/a", "TestDock in x/c"]
    );

    let events = r#"{"Action":"fail","Package":"x/a","Test":"TestDock"}
{"Action":"output","Package":"x/b","Test":"TestDock","Output":"--- PASS: TestDock (0.00s)\n"}
{"Action":"fail","Package":"x/c","Test":"TestDock"}"#;
    assert_eq!(
        tests_in(&comment(events)),
        ["TestDock in x/a", "TestDock in x/c"]
    );
}

#[test]
fn the_innermost_make_target_and_helms_error_are_named() {
    assert_says(
        &comment(&recorded("make")),
        &["The make target `deploy` failed."],
    );
    let no_rule = "make: *** No rule to make target 'e2e'.  Stop.";
    assert_says(&comment(no_rule), &["The make target `e2e` failed."]);

    let timeout = "Error: INSTALLATION FAILED: context deadline exceeded\n";
    assert_says(
        &comment(timeout),
        &["**`helm install` failed**: `context deadline exceeded`"],
    );
    let invalid = "Release \"ferry\" does not exist. Installing it now.
Error: 1 error occurred:
\t* Deployment.apps \"ferry\" is invalid";
    assert_says(
        &comment(invalid),
        &["failed**: `1 error occurred: Deployment.apps \"ferry\" is invalid`"],
    );
    let recovered = format!(
        "Error: uninstall: Release not loaded: ferry: release: not found\n{timeout}STATUS: deployed"
    );
    assert!(!comment(&recovered).contains("**`helm"));
}
