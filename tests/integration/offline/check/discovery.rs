//! Finding every kind of package with no flags, and reporting a gap once for all that have it.

use serde_json::json;

use super::*;

const ROLE: &str = "config/rbac/role.yaml";
const CSV: &str = "bundle/manifests/beacon.clusterserviceversion.yaml";
const PLAIN_RBAC: &str = "deploy/rbac.yaml";

fn with_all_kinds() -> Project {
    let project = Project::example();
    for folder in ["config", "bundle", "deploy"] {
        project.add_fixture(folder);
    }
    project
}

fn packages(project: &Project, args: &[&str]) -> Value {
    check(project, args).json()["charts"].clone()
}

#[test]
fn each_install_method_is_found_unless_settings_or_helms_flags_narrow_the_check() {
    let project = with_all_kinds();
    let overlay = "resources: [../default]\nreplicas: [{name: controller-manager, count: 2}]";
    project.write("config/larger/kustomization.yaml", overlay);
    let patch = "resources: [../default]\npatches: [{target: {kind: ClusterRole}, patch: '- {op: add, path: /metadata/labels, value: {a: b}}'}]";
    project.write("config/e2e/kustomization.yaml", patch);
    project.write("config/labelled/kustomization.yaml", patch);
    let database = project
        .read("deploy/operator.yaml")
        .replace("controller:latest", "postgres");
    let database = database
        .replace("/manager", "postgres")
        .replace("beacon", "database");
    let binding = project.read("config/rbac/role_binding.yaml");
    project.write("extras/database.yaml", format!("{database}---\n{binding}"));

    let run = check(&project, &[]);
    let all = [
        "chart",
        "config/default",
        "config/labelled",
        "bundle/manifests",
        "deploy",
    ];
    assert_eq!(
        (alarms(&run), &run.json()["charts"]),
        (vec![], &json!(all)),
        "{run:?}"
    );
    assert_eq!(run.json()["unchecked"][0]["what"], "`extras/database.yaml`");
    assert_has(
        run.json()["coverage"].to_string(),
        r#""namespace":"beacons""#,
    );

    assert_eq!(
        packages(&project, &["--set", "replicas=2"]),
        json!(["chart"])
    );
    project.write(SETTINGS, "[[chart]]\nbundle = 'bundle'");
    assert_eq!(packages(&project, &[]), json!(["bundle"]));
}

#[test]
fn a_gap_is_shown_once_with_the_packages_that_have_it_and_one_that_does_not() {
    let project = with_all_kinds();
    project.replace(RBAC_FILE, "[beacons/status]", "[beacons/finalizers]");
    project.replace(PLAIN_RBAC, STATUS_RULE, "]");
    assert_eq!(alarms(&check(&project, &[])), [LACKS_STATUS; 2]);

    for format in ["text", "markdown"] {
        let report = project.run(&["check", "--format", format]).stdout;
        assert_eq!(report.matches("lacks `update`").count(), 1, "{report}");
        for part in [
            "`config/default` grants this in `config/rbac/role.yaml`, and `chart` does not.",
            "`chart`, `deploy`",
            "chart/templates/rbac.yaml:5",
            "deploy/rbac.yaml:10",
            "1 error",
        ] {
            assert_has(&report, part);
        }
    }
}

#[test]
fn a_generated_or_pinned_copy_only_warns_unless_it_is_named_or_the_change_made_it_one() {
    let project = with_all_kinds();
    project.commit();
    let builder = "  annotations: {operators.operatorframework.io/builder: operator-sdk}\nspec:\n  installModes";
    project.replace(CSV, "spec:\n  installModes", builder);
    project.replace(
        "deploy/operator.yaml",
        "controller:latest",
        "controller:v1.0.0",
    );
    for file in [CSV, PLAIN_RBAC] {
        project.replace(file, STATUS_RULE, "]");
    }
    let warning = LACKS_STATUS.replace("error", "warning");
    assert_eq!(alarms(&check(&project, &[])), [warning.as_str(); 2]);
    assert_eq!(
        alarms(&check(&project, &["--bundle", "bundle"])),
        [LACKS_STATUS]
    );
    assert_eq!(
        alarms(&check(&project, &["--base", "main"])),
        [LACKS_STATUS; 2]
    );

    project.replace(ROLE, STATUS_RULE, "]");
    assert_eq!(check(&project, &[]).code, 1);
}

#[test]
fn files_that_each_hold_a_whole_install_are_alternatives() {
    let project = Project::kubebuilder_example();
    project.add_fixture("deploy");
    let whole = format!(
        "{}---\n{}",
        project.read("deploy/operator.yaml"),
        project.read(PLAIN_RBAC)
    );
    for folder in ["config", "deploy"] {
        std::fs::remove_dir_all(project.path().join(folder)).unwrap();
    }
    project.write("manifests/a.yaml", whole.replace(STATUS_RULE, "]"));
    project.write("manifests/b.yaml", &whole);
    let run = check(&project, &[]);
    assert_eq!(alarms(&run), [LACKS_STATUS]);
    assert_eq!(run.json()["findings"][0]["chart"], "manifests/a.yaml");
}

#[test]
fn a_scaffold_beside_a_chart_fails_only_once_something_shows_that_it_is_in_use() {
    const MANAGER: &str = "config/manager/manager.yaml";
    let project = Project::example();
    project.add_fixture("config");
    project.replace(
        "chart/values.yaml",
        "leaderElection: true",
        "leaderElection: false",
    );
    project.commit();
    project.replace(MANAGER, "[/manager]", "[/manager, --leader-elect]");
    let run = check(&project, &[]);
    assert_eq!(run.code, 0, "{run:?}");
    assert_has(
        run.json()["findings"][0]["doubts"].to_string(),
        "unproved-package",
    );
    assert_eq!(check(&project, &["--base", "main"]).code, 1);
    assert_eq!(check(&project, &["--kustomize", "config/default"]).code, 1);
}
