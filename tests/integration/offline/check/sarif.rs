//! SARIF, as GitHub's code scanning reads it.

use std::collections::BTreeSet;

use boon::{Compiler, Schemas};

use super::*;
use crate::published;

/// The output for these settings, which must satisfy SARIF's published schema.
#[track_caller]
fn valid_log(project: &Project, settings: &str) -> Value {
    const LOCATION: &str = "urn:sarif:schema";
    project.write(SETTINGS, settings);
    let log = project
        .run(&["check", "--base", "main", "--format", "sarif"])
        .json();
    let schema: Value = published::read(&published::cache_folder(), "sarif-schema.json");
    let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
    compiler.add_resource(LOCATION, schema).unwrap();
    let index = compiler.compile(LOCATION, &mut schemas).unwrap();
    if let Err(error) = schemas.validate(&log, index) {
        panic!("{error:#}");
    }
    log
}

fn line_hashes(log: &Value) -> Vec<&str> {
    let results = log["runs"][0]["results"].as_array().unwrap().iter();
    results
        .map(|result| {
            result["partialFingerprints"]["primaryLocationLineHash"]
                .as_str()
                .unwrap()
        })
        .collect()
}

#[test]
fn waived_findings_raise_no_alert_and_the_others_keep_theirs_when_lines_move() {
    let project = project();
    project.write(SETTINGS, need("watch", "pods"));
    project.commit();
    let waiver = "[[waiver]]\nchart = './chart/'\nresources = ['nodes']\nreason = 'later'";
    let settings = need("watch', 'patch", "pods") + &need("get", "nodes") + waiver;
    let log = valid_log(&project, &settings);
    let run = &log["runs"][0];

    let results = run["results"].as_array().unwrap();
    let states = Vec::from_iter(results.iter().map(|result| &result["baselineState"]));
    assert_eq!(states, ["new", "unchanged"]);
    assert!(!run["results"].to_string().contains("nodes"));
    let notes = run["invocations"][0]["toolExecutionNotifications"].to_string();
    assert!(
        notes.contains("Waived: ") && notes.contains("later"),
        "{notes}"
    );
    for rule in run["tool"]["driver"]["rules"].as_array().unwrap() {
        for field in ["shortDescription", "fullDescription", "help"] {
            assert!(rule[field]["text"].is_string(), "{field} of {rule}");
        }
    }

    let hashes = line_hashes(&log);
    assert_eq!(
        BTreeSet::from_iter(&hashes).len(),
        2,
        "both are on one line"
    );
    let moved = valid_log(&project, &format!("\n\n# A comment.\n{settings}"));
    assert_eq!(line_hashes(&moved), hashes);
}

#[test]
fn a_check_without_a_verdict_is_valid_too() {
    let project = project();
    project.commit();
    project.write("chart/templates/bad.yaml", "{{ nope }}");
    let log = valid_log(&project, "");
    assert_eq!(
        log["runs"][0]["invocations"][0]["executionSuccessful"],
        false
    );
}
