use super::Reader;
use super::explanation::Cause;
use super::steps::BlamedStep;
use crate::service::model::LogLine;

fn reader_that_blames(index: usize) -> Reader {
    let name = "test".to_owned();
    Reader::new(vec![BlamedStep { index, name }])
}

/// Reads `log` as the output of a step that failed.
fn read(log: &str) -> Cause {
    let step = Some(1);
    let mut reader = reader_that_blames(1);
    for text in log.lines() {
        reader.feed(LogLine { step, text });
    }
    reader.finish().causes.remove(0)
}

/// Each failing test as `PACKAGE NAME`.
fn tests(cause: &Cause) -> Vec<String> {
    let mut names = Vec::new();
    for test in &cause.tests {
        let package = test.package.as_deref().unwrap_or("?");
        names.push(format!("{package} {}", test.name));
    }
    names
}

#[test]
fn plain_output_names_the_subtest_and_its_package() {
    let cause = read(
        "ok  \texample.test/a\t0.1s
--- FAIL: TestFleet (0.50s)
    --- FAIL: TestFleet/scale_up (0.20s)
        fleet_test.go:12:3: want 3 replicas, got 2
FAIL
FAIL\texample.test/b\t0.6s
\x1b[31m--- FAIL: TestOther (0.00s)\x1b[0m
FAIL\texample.test/c\t0.1s",
    );
    assert_eq!(
        tests(&cause),
        [
            "example.test/b TestFleet/scale_up",
            "example.test/c TestOther"
        ]
    );
    assert_eq!(cause.errors, []);
    assert_eq!(
        cause.excerpt,
        [
            "--- FAIL: TestFleet/scale_up",
            "        fleet_test.go:12:3: want 3 replicas, got 2",
            "--- FAIL: TestOther"
        ]
    );
}

#[test]
fn parallel_tests_keep_their_own_messages() {
    let cause = read(
        "=== RUN   TestA
=== RUN   TestB
=== CONT  TestA
    a_test.go:5: broken
=== NAME  TestB
    b_test.go:5: fine
--- PASS: TestB (0.00s)
--- FAIL: TestA (1.00s)",
    );
    assert_eq!(
        cause.excerpt,
        ["--- FAIL: TestA", "    a_test.go:5: broken"]
    );
}

#[test]
fn json_output_has_tests_and_compiler_errors() {
    let cause = read(
        r#"{"Action":"output","Package":"x/a","Test":"TestA","Output":"    a_test.go:5: broken\n"}
{"Action":"output","Package":"x/a","Test":"TestA","Output":"--- FAIL: TestA (0.00s)\n"}
{"Action":"fail","Package":"x/a","Test":"TestA","Elapsed":0}
{"Action":"fail","Package":"x/a","Elapsed":0}
{"Action":"fail","Package":"x/b","Test":"TestB"}
{"ImportPath":"x/c","Action":"build-output","Output":"c/c.go:3:2: undefined: fleet\n"}"#,
    );
    assert_eq!(tests(&cause), ["x/a TestA", "x/b TestB"]);
    assert_eq!(cause.errors[0].message, "undefined: fleet");
    assert_eq!(cause.excerpt[1], "    a_test.go:5: broken");
}

#[test]
fn a_test_that_gotestsum_repeated_until_it_passed_is_not_blamed() {
    let cause = read(
        "FAIL test/e2e.TestFlaky (3.10s)
FAIL test/e2e.TestBroken (1.00s)
PASS test/e2e.TestFlaky (re-run 1) (2.00s)
FAIL test/e2e.TestBroken (re-run 1) (1.00s)
=== Failed
=== FAIL: test/e2e TestFlaky (3.10s)
=== FAIL: test/e2e TestBroken (re-run 1) (1.00s)
    fleet_test.go:9: no fleet
DONE 2 runs, 4 tests, 3 failures in 7.1s
VERBOSE: --- FAIL: TestFlaky (3.10s)
VERBOSE: --- PASS: TestFlaky (2.00s)",
    );
    assert_eq!(tests(&cause), ["test/e2e TestBroken"]);
    assert_eq!(
        cause.excerpt,
        ["--- FAIL: TestBroken", "    fleet_test.go:9: no fleet"]
    );
}

#[test]
fn a_timeout_blames_the_tests_that_were_running() {
    let cause = read(
        "panic: test timed out after 10m0s\n\trunning tests:\n\t\tTestSlow (9m58s)\n\ngoroutine 7 [running]:\n\
         FAIL\tx/a\t600.1s",
    );
    assert_eq!(tests(&cause), ["x/a TestSlow"]);
    assert!(
        cause
            .excerpt
            .contains(&"panic: test timed out after 10m0s".to_owned())
    );
}

#[test]
fn ginkgo_specs_are_tests() {
    let cause =
        read("Summarizing 1 Failure:\n  [FAIL] Manager [It] should run\n  /src/e2e_test.go:40");
    assert_eq!(tests(&cause), ["? Manager [It] should run"]);
}

#[test]
fn errors_of_compilers_and_linters_are_found_but_log_messages_are_not() {
    let cause = read(
        "main.go:40: listening on :8080
#14 31.20 ./pkg/a.go:10:2: undefined: x
pkg/a.go:10:2: undefined: x
pkg/b.go:7: line is 200 characters (lll)
sdk.cc:3:1: warning: unused
sdk.cc:4:1: error: expected ';'
error[E0425]: cannot find value `y`
  --> src/lib.rs:2:5
Sdk.cs(8,2): error CS1002: ; expected",
    );
    let places: Vec<_> = cause
        .errors
        .iter()
        .map(|error| format!("{}:{}", error.path, error.line))
        .collect();
    assert_eq!(
        places,
        [
            "pkg/a.go:10",
            "pkg/b.go:7",
            "sdk.cc:4",
            "src/lib.rs:2",
            "Sdk.cs:8"
        ]
    );
}

#[test]
fn only_the_blamed_step_gives_the_cause_but_denials_come_from_any_step() {
    let denial = "pods is forbidden: User \"u\" cannot list resource \"pods\" in API group \"\" at the cluster scope";
    let mut reader = reader_that_blames(2);
    for (step, text) in [
        (Some(1), "--- FAIL: TestOptional (0.00s)"),
        (Some(1), denial),
        (Some(2), "10%\r100%"),
        (None, "ERROR: build step 2 failed"),
    ] {
        reader.feed(LogLine { step, text });
    }
    let found = reader.finish();
    assert_eq!(found.causes[0].tests, []);
    assert_eq!(found.causes[0].excerpt, ["100%"]);
    assert_eq!(
        found.denials[0].to_string(),
        "u cannot list pods cluster-wide"
    );
}

#[test]
fn a_log_that_names_no_step_belongs_to_the_blamed_step() {
    let mut reader = reader_that_blames(0);
    reader.feed(LogLine {
        step: None,
        text: "--- FAIL: TestA (0.00s)",
    });
    assert_eq!(tests(&reader.finish().causes[0]), ["? TestA"]);
}

#[test]
fn no_line_of_a_private_key_is_kept() {
    let label = "PRIVATE KEY";
    let cause = read(&format!(
        "-----BEGIN {label}-----\nshort\n-----END {label}-----\nexit 1"
    ));
    assert_eq!(cause.excerpt, ["***", "exit 1"]);
}

#[test]
fn a_flood_of_failures_is_capped() {
    let log: String = (0..600)
        .map(|n| format!("--- FAIL: Test{n} (0.00s)\na.go:{n}:1: wrong\n"))
        .collect();
    let cause = read(&log);
    assert_eq!(
        (cause.tests.len(), cause.errors.len(), cause.more),
        (50, 20, true)
    );
}
