//! An account that seems to lack permissions on very many resources.

use serde_json::Value;

use super::{grant, project};
use crate::support::Project;

const KINDS: [&str; 9] = [
    "Pods",
    "Secrets",
    "Services",
    "ConfigMaps",
    "Endpoints",
    "Events",
    "LimitRanges",
    "ServiceAccounts",
    "PodTemplates",
];

fn program(kinds: &[&str]) -> String {
    let calls = kinds
        .iter()
        .map(|kind| format!("kube.CoreV1().{kind}(\"\").List(ctx, metav1.ListOptions{{}})\n"));
    format!("func main() {{\n{}}}", calls.collect::<String>())
}

fn listing(kinds: &[&str], granted: &str) -> Project {
    project(&format!(
        "-- main.go --\n{}\n-- objects --\n{}",
        program(kinds),
        grant(granted, "list")
    ))
}

fn errors(project: &Project, more: &[&str]) -> (usize, Value) {
    let arguments = [
        &[
            "check",
            "--manifests",
            "manifests.yaml",
            "-n",
            "ops",
            "--format",
            "json",
        ],
        more,
    ]
    .concat();
    let report = project.run(&arguments).json();
    let findings = report["findings"].as_array().unwrap();
    (
        findings
            .iter()
            .filter(|finding| finding["severity"] == "error" && finding["verb"] == "list")
            .count(),
        report["unchecked"].clone(),
    )
}

const FOR_OTHER_CODE: &str = "nodes, namespaces, persistentvolumes";

#[test]
fn a_role_that_fits_other_code_leaves_the_account_unchecked() {
    let (count, unchecked) = errors(&listing(&KINDS, FOR_OTHER_CODE), &[]);
    assert_eq!(
        (count, &unchecked[0]["what"]),
        (0, &"what `ops/beacon` needs".into())
    );
    assert_eq!(errors(&listing(&KINDS[..8], FOR_OTHER_CODE), &[]).0, 8);
}

#[test]
fn a_role_that_is_merely_short_fails() {
    assert_eq!(errors(&listing(&KINDS, "nodes"), &[]).0, 9);
}

#[test]
fn a_change_that_adds_many_needs_fails() {
    let project = listing(&KINDS[..0], FOR_OTHER_CODE);
    project.commit();
    project.write(
        "main.go",
        format!("{}{}\n", super::PREAMBLE, program(&KINDS)),
    );
    assert_eq!(errors(&project, &["--base", "HEAD"]).0, 9);
}
