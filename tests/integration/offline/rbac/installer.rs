//! The verbs here are those that `conformance/installer.py` confirms on a real API server.

use super::run;
use crate::support::{Project, project_path};

fn chart_with_hooks(settings: &str) -> Project {
    let project = Project::new(&[]);
    for file in [
        "Chart.yaml",
        "templates/release.yaml",
        "templates/hooks.yaml",
    ] {
        let source = project_path("conformance/hooked-chart").join(file);
        project.write(&format!("chart/{file}"), std::fs::read(source).unwrap());
    }
    configure(&project, settings);
    project
}

fn configure(project: &Project, settings: &str) {
    let installer = "[[chart]]\npath = \"chart\"\n[[chart.installer]]\nuser = \"author\"\n";
    project.write(".bowsprit.toml", format!("{installer}{settings}"));
}

fn printed_roles(project: &Project) -> String {
    run(project, "check --format json").json()["installers"][0]["roles"]
        .as_str()
        .unwrap()
        .to_owned()
}

/// What the installer lacks with these roles, as in "error access patch jobs".
fn installer_findings(project: &Project, roles: &str) -> Vec<String> {
    project.write("roles.yaml", roles);
    let report = run(project, "check --cluster roles.yaml --format json").json();
    let mut lines = Vec::new();
    for finding in report["findings"].as_array().unwrap() {
        let field = |name: &str| finding[name].as_str().unwrap_or_default();
        if let Some(rule) = field("rule").strip_prefix("installer-") {
            let severity = field("severity");
            lines.push(format!(
                "{severity} {rule} {} {}",
                field("verb"),
                field("resource")
            ));
        }
    }
    lines.sort();
    lines
}

#[test]
fn the_printed_roles_clear_every_finding() {
    for settings in [
        "helm = 3",
        "helm = 4",
        "helm = 4\nwait = true\ncreate_namespace = true",
    ] {
        let example = Project::example();
        configure(&example, settings);
        for project in [example, chart_with_hooks(settings)] {
            let roles = printed_roles(&project);
            assert_eq!(installer_findings(&project, &roles), [""; 0], "{roles}");
            assert!(!roles.contains('*'), "{roles}");
        }
    }
}

#[test]
fn helm_4_asks_for_more_than_helm_3() {
    let project = chart_with_hooks("helm = 3");
    let for_helm_3 = printed_roles(&project);
    configure(&project, "helm = 4");
    let findings = installer_findings(&project, &for_helm_3);
    for expected in [
        "error access patch jobs",
        "error access patch roles",
        "error access list rolebindings",
    ] {
        assert!(findings.contains(&expected.to_owned()), "{findings:?}");
    }
}

#[test]
fn kept_objects_tests_and_crds_are_never_deleted() {
    let project = chart_with_hooks("helm = 3");
    project.write(
        "chart/crds/beacons.yaml",
        Project::example().read("chart/crds/beacons.yaml"),
    );
    let roles = printed_roles(&project);
    assert!(
        roles.contains("[\"services\"]\n  verbs: [\"create\", \"get\", \"patch\"]"),
        "{roles}"
    );
    assert!(
        roles.contains("[\"customresourcedefinitions\"]\n  verbs: [\"create\", \"get\"]"),
        "{roles}"
    );
    assert!(!roles.contains("pods"), "{roles}");
}

#[test]
fn a_refused_watch_only_slows_helm_3() {
    let project = chart_with_hooks("helm = 3");
    let roles = printed_roles(&project).replace(r#""get", "list", "watch"]"#, r#""get", "list"]"#);
    assert!(installer_findings(&project, &roles).contains(&"warning access watch jobs".to_owned()));
}

#[test]
fn the_installer_must_hold_each_permission_that_the_chart_starts_to_grant() {
    let project = Project::example();
    configure(&project, "helm = 3");
    let roles = printed_roles(&project);
    project.replace(
        "chart/templates/rbac.yaml",
        "resources: [events]",
        "resources: [events, nodes]",
    );
    assert_eq!(
        installer_findings(&project, &roles),
        [
            "error escalation create nodes",
            "error escalation patch nodes"
        ]
    );
}

#[test]
fn a_hook_that_binds_before_its_role_exists_needs_bind() {
    let project = chart_with_hooks("helm = 3");
    assert!(printed_roles(&project).contains("resourceNames: [\"migrate\"]\n  verbs: [\"bind\"]"));
    project.replace(
        "chart/templates/hooks.yaml",
        "name: early",
        "name: runs-later",
    );
    assert!(!printed_roles(&project).contains("bind\""));
}

#[test]
fn the_flag_prints_the_roles_for_an_account_that_has_none() {
    let run = run(
        &Project::example(),
        "check --installer system:serviceaccount:ci:deployer",
    );
    assert_eq!(run.code, 1);
    assert!(
        run.stdout
            .contains("The smallest roles for system:serviceaccount:ci:deployer"),
        "{run:?}"
    );
    assert!(run.stdout.contains("No binding names this user"), "{run:?}");
}

#[test]
fn a_fix_names_the_file_with_the_installers_roles() {
    let project = Project::example();
    configure(&project, "helm = 3");
    let roles = printed_roles(&project);
    configure(&project, "helm = 3\ncluster = ['ci/roles.yaml']");
    project.write("ci/roles.yaml", &roles);
    project.replace(
        "chart/templates/rbac.yaml",
        "resources: [events]",
        "resources: [events, nodes]",
    );
    let edit = run(&project, "check --format json").json()["findings"][0]["edit"].clone();
    assert_eq!(edit["path"], "ci/roles.yaml");
    let mut lines: Vec<_> = roles.split_inclusive('\n').collect();
    let after_line = edit["after_line"].as_u64().unwrap() as usize;
    lines.insert(after_line, edit["text"].as_str().unwrap());
    project.write("ci/roles.yaml", lines.concat());
    assert_eq!(run(&project, "check").code, 0);

    // It has no role in this namespace.
    let elsewhere = run(&project, "check --namespace ops").stdout;
    let fix = "# ci/roles.yaml: give the installer a Role in \"ops\" with this rule";
    assert!(elsewhere.contains(fix), "{elsewhere}");
}
