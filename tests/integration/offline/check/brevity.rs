//! The text report is short unless `-v` is given, and its counts are of what it shows.

use super::*;

fn lines_with(run: &Run, part: &str) -> usize {
    run.stdout
        .lines()
        .filter(|line| line.contains(part))
        .count()
}

#[test]
fn notes_get_one_line_for_each_rule() {
    let project = Project::example();
    let unused = "rules:\n  - {apiGroups: [''], resources: [nodes, services, endpoints], verbs: [get, list]}\n";
    let rbac = project.read(RBAC_FILE).replacen("rules:\n", unused, 1);
    project.write(RBAC_FILE, rbac);
    let short = project.run(&["check"]);
    assert_eq!(lines_with(&short, "note[unused-grant]"), 1, "{short:?}");
    assert_has(&short.stdout, "note[unused-grant]: 3 notes, such as");
    assert_has(&short.stdout, "\n3 notes in chart.");
    let full = project.run(&["check", "-v"]);
    assert_eq!(lines_with(&full, "note[unused-grant]"), 3, "{full:?}");
}

#[test]
fn waived_findings_get_one_line_for_each_waiver() {
    let project = project();
    let waiver = |resources: &str| {
        format!("[[waiver]]\nresources = ['{resources}']\nreason = 'granted by hand'\n")
    };
    project.write(
        SETTINGS,
        need("get", "nodes', 'services', 'secrets")
            + &waiver("nodes', 'services")
            + &waiver("secrets"),
    );
    let short = project.run(&["check"]);
    assert_has(
        &short.stdout,
        "Waived:\n  2 findings waived: granted by hand\n  1 finding waived: granted by hand\n\n",
    );
    let full = project.run(&["check", "-v"]);
    assert_eq!(lines_with(&full, "error[declared-need]"), 3, "{full:?}");
}

#[test]
fn many_warnings_and_unread_containers_fit_in_100_lines() {
    let project = project();
    for index in 0..60 {
        let rbac = RBAC.replace("[get, list]", "[wacth]");
        let objects = format!("{WORKLOAD}---\n{rbac}");
        project.write(
            &format!("chart/templates/{index}.yaml"),
            objects
                .replace(": app\n", &format!(": app{index}\n"))
                .replace("name: app}", &format!("name: app{index}}}")),
        );
    }
    let short = project.run(&["check"]);
    assert!(short.stdout.lines().count() <= 100, "{}", short.stdout);
    let unlisted = 60 - lines_with(&short, "warning[dead-rule]");
    assert_has(&short.stdout, &format!("and {unlisted} more warnings"));
    assert_has(&short.stdout, "and 58 more of this kind");
    assert_has(&short.stdout, "\n60 warnings in chart");
    let full = project.run(&["check", "-v"]);
    assert_eq!(lines_with(&full, "warning[dead-rule]"), 60);
    assert_eq!(lines_with(&full, "of Deployment app"), 61);
}

#[test]
fn markers_apply_only_to_the_account_that_they_describe() {
    let project = Project::example();
    let controller = "pkg/controller/beacon.go";
    let markers = "\n// +kubebuilder:rbac:groups=\"\",resources=nodes;services,verbs=get\n";
    project.write(controller, project.read(controller) + markers);
    let granted = "rules:\n  - {apiGroups: [''], resources: [nodes], verbs: [get]}\n";
    let rbac = project.read(RBAC_FILE).replacen("rules:\n", granted, 1);
    project.write(RBAC_FILE, rbac);

    let run = check(&project, &["--runs", "default/webhook=cmd/beacon-operator"]);
    let mut drifted = Vec::new();
    for finding in run.json()["findings"].as_array().unwrap() {
        if finding["rule"] == "marker-drift" {
            drifted.push(format!("{} {}", finding["account"], finding["resource"]));
        }
    }
    assert_eq!(
        drifted,
        [r#""system:serviceaccount:default:beacon-operator" "services""#],
        "{run:?}"
    );
}
