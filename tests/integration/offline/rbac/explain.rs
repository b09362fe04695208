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
        .map(|denial| denial["granted"].as_bool())
        .collect();
    assert_eq!(granted, [Some(true), Some(false), Some(false), None, None]);
}

/// How many denials `explain` finds in a log.
fn count_denials(log: &str) -> usize {
    let run = run_with_input(&Project::new(&[]), "explain --format json", log);
    run.json()["denials"].as_array().unwrap().len()
}

/// The message as it is, in JSON, in HTML, and wrapped and prefixed at several widths.
fn forms_of(message: &str) -> Vec<String> {
    let in_json = |text: &str| json!({"msg": text}).to_string();
    let mut forms = vec![
        message.to_owned(),
        in_json(&in_json(message)),
        message.replace('"', "&quot;").replace(':', "&#58;"),
        message.replace(": ", ":\n    "),
    ];
    for width in (50..130).step_by(7) {
        let lines = message
            .as_bytes()
            .chunks(width)
            .map(String::from_utf8_lossy);
        forms.push(lines.map(|line| format!("│ {line}\n")).collect());
    }
    forms
}

#[test]
fn tells_the_refusals_of_gke_from_those_of_rbac() {
    let in_namespace = denial(OPERATOR, "update").trim_end().to_owned();
    let cluster_wide = in_namespace.replace("in the namespace \"shop\"", "at the cluster scope");
    for (reason, expected) in [
        ("GKE Warden authz [denied by some-limitation]: no", 0),
        ("GKEAutopilot authz: the namespace is managed", 0),
        ("requires one of [\"container.a.b\"] permission(s).", 1),
    ] {
        for start in [&in_namespace, &cluster_wide] {
            for log in forms_of(&format!("{start}: {reason}")) {
                assert_eq!(count_denials(&log), expected, "{log}");
            }
        }
    }

    let refused_by_gke = denial("author", "get").replace('\n', ": GKEAutopilot authz: no\n");
    assert_eq!(
        count_denials(&(denial(OPERATOR, "get") + &refused_by_gke)),
        1
    );
    let unrelated = "webhook said: GKE Warden authz [denied by some-limitation]\n";
    assert_eq!(count_denials(&(denial(OPERATOR, "get") + unrelated)), 1);
}

#[test]
fn an_audit_event_that_gke_refused_is_no_denial() {
    let event = |reason: &str| {
        let annotations = json!({"authorization.k8s.io/decision": "forbid", "authorization.k8s.io/reason": reason});
        json!({"verb": "get", "user": {"username": "author"}, "objectRef": {"resource": "pods"}, "annotations": annotations})
            .to_string()
    };
    assert_eq!(count_denials(&event("")), 1);
    assert_eq!(
        count_denials(&event("GKE Warden authz [denied by a]: b")),
        0
    );
}

#[test]
fn infers_the_release_from_the_name_of_the_account() {
    let usual_helper = "{{ if contains .Chart.Name .Release.Name }}{{ .Release.Name }}\
                        {{ else }}{{ .Release.Name }}-{{ .Chart.Name }}{{ end }}-main";
    for (template, account) in [
        ("{{ .Release.Name }}-beacon", "blue-2-beacon"),
        ("beacon-{{ .Release.Name }}-main", "beacon-eu-west-main"),
        (usual_helper, "blue-beacon-operator-main"),
        (usual_helper, "beacon-operator-prod-main"),
    ] {
        let project = Project::example();
        let binding = "  - kind: ServiceAccount\n    name: ";
        project.replace(
            "chart/templates/rbac.yaml",
            &format!("{binding}beacon-operator"),
            &format!("{binding}{template}"),
        );
        let other_software = denial("system:serviceaccount:tools:backup", "get");
        let own = denial(&format!("system:serviceaccount:prod:{account}"), "update");
        project.write("log", other_software + &own);

        let granted = |flags: &str| {
            let line = format!("explain log --chart chart --format json {flags}");
            run(&project, &line).json()["denials"][1]["granted"].clone()
        };
        assert_eq!(granted(""), true, "{account}");
        assert_eq!(granted("--namespace prod"), true, "{account}");
        assert_eq!(granted("--release other"), false, "{account}");
    }
}
