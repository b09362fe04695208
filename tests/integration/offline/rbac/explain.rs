use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;

use super::{OPERATOR, run, run_with_input};
use crate::support::Project;

fn denial(user: &str, verb: &str) -> String {
    format!(
        "configmaps \"a\" is forbidden: User \"{user}\" cannot {verb} resource \"configmaps\" \
         in API group \"\" in the namespace \"shop\"\n"
    )
}

#[test]
fn lists_each_denial_once_from_any_source() {
    let project = Project::new(&[]);
    let log = [
        b"\xff\xfe not text\n",
        denial("author", "get").repeat(2).as_bytes(),
    ]
    .concat();
    let mut compressed = GzEncoder::new(Vec::new(), Compression::fast());
    compressed.write_all(&log).unwrap();
    project.write("build.log.gz", compressed.finish().unwrap());

    let expected = json!({"denials": [
        {"user": "author", "verb": "get", "group": "", "resource": "configmaps", "namespace": "shop", "name": "a"}
    ]});
    assert_eq!(
        run_with_input(&project, "explain --format json", &log).json(),
        expected
    );
    assert_eq!(
        run(&project, "explain build.log.gz --format json").json(),
        expected
    );
    assert_eq!(
        run_with_input(&project, "explain -", "all is well").stdout,
        "No permission denials.\n"
    );
    assert_eq!(run(&project, "explain absent.log").code, 2);
}

#[test]
fn the_fix_grants_what_was_denied() {
    let project = Project::example();
    // Only the log shows that the chart was installed in another namespace.
    project.write(
        "log",
        denial("system:serviceaccount:prod:beacon-operator", "delete"),
    );
    let before = run(&project, "explain log --chart chart --format json");
    assert_eq!(before.code, 1);
    assert_eq!(before.json()["denials"][0]["granted"], false);

    let fix = before.json()["denials"][0]["fix"]
        .as_str()
        .unwrap()
        .to_owned();
    // The fix starts with "# PATH:LINE:".
    let mut location = fix.trim_start_matches("# ").split(':');
    let path = location.next().unwrap();
    let line = location.next().unwrap();
    let template = project.read(path);
    let mut lines: Vec<_> = template.lines().collect();
    lines.insert(line.parse().unwrap(), &fix);
    project.write(path, lines.join("\n"));

    let after = run(&project, "explain log --chart chart");
    assert!(
        after.code == 0 && after.stdout.contains("  granted: allowed by rule 1"),
        "{after:?}"
    );
}

#[test]
fn leaves_granted_open_where_the_log_says_too_little() {
    let project = Project::example();
    let log = [
        &denial(OPERATOR, "update"),
        &denial("reviewer", "update"),
        "Failed to watch *v1.Secret: unknown (get secrets)\n",
        "renewing: unknown (put leases.coordination.k8s.io lock)\n",
        "cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on: , <nil>\n",
    ];
    let report = run_with_input(
        &project,
        "explain --chart chart --format json",
        log.concat(),
    )
    .json();
    let granted: Vec<_> = report["denials"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["granted"].as_bool())
        .collect();
    assert_eq!(granted, [Some(true), Some(false), Some(false), None, None]);
}
