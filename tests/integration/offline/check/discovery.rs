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

fn copy_folder(project: &Project, from: &str, to: &str) {
    std::fs::create_dir_all(project.path().join(to)).unwrap();
    let copy = std::process::Command::new("cp")
        .args(["-R", &format!("{from}/."), to])
        .current_dir(project.path())
        .status();
    assert!(copy.unwrap().success());
}

fn move_chart(project: &Project, to: &str) {
    copy_folder(project, "chart", to);
    std::fs::remove_dir_all(project.path().join("chart")).unwrap();
}

#[test]
fn a_chart_under_hack_docs_or_a_hidden_folder_is_checked_if_there_is_no_other_package() {
    for folder in ["hack/helm/beacon", "docs/helm", ".build/chart"] {
        let project = Project::example();
        project.replace(RBAC_FILE, "[beacons/status]", "[beacons/finalizers]");
        copy_folder(&project, "chart", "hack/testdata/chart");
        copy_folder(&project, "chart", "integration_tests/chart");
        copy_folder(&project, "chart", folder);
        assert_eq!(packages(&project, &[]), json!(["chart"]));

        move_chart(&project, folder);
        assert_eq!(packages(&project, &[]), json!([folder]));
        assert_eq!(alarms(&check(&project, &[])), [LACKS_STATUS]);
    }
}

#[test]
fn of_a_chart_that_is_kept_for_each_release_only_the_newest_is_checked() {
    let project = Project::example();
    copy_folder(&project, "chart", "charts/v1.9.0/beacon");
    copy_folder(&project, "chart", "charts/v1.10.0-rc.1/beacon");
    copy_folder(&project, "chart", "charts/v1.10.0/beacon");
    assert_eq!(
        packages(&project, &[]),
        json!(["chart", "charts/v1.10.0/beacon"])
    );
    move_chart(&project, "charts/latest/beacon");
    assert_eq!(packages(&project, &[]), json!(["charts/latest/beacon"]));

    project.add_fixture("deploy");
    copy_folder(&project, "deploy", "releases/v1.9.0");
    copy_folder(&project, "deploy", "releases/v1.10.0");
    assert_eq!(
        packages(&project, &[]),
        json!(["charts/latest/beacon", "deploy", "releases/v1.10.0"])
    );
}

#[test]
fn a_new_version_of_a_chart_is_compared_with_the_one_before() {
    let project = Project::example();
    project.replace(RBAC_FILE, "[beacons/status]", "[beacons/finalizers]");
    move_chart(&project, "charts/v1.0.0");
    project.commit();
    copy_folder(&project, "charts/v1.0.0", "charts/v1.1.0");

    let run = check(&project, &["--base", "main"]);
    assert_eq!(run.code, 0, "{run:?}");
    assert_eq!(run.json()["charts"][0], "charts/v1.1.0");
}

#[test]
fn a_sample_or_internal_chart_beside_the_main_one_only_warns() {
    for folder in ["charts/internal/beacon", "make/samplebeacon/chart"] {
        let project = Project::example();
        copy_folder(&project, "chart", folder);
        let rbac = RBAC_FILE.replace("chart", folder);
        project.replace(&rbac, "[beacons/status]", "[beacons/finalizers]");
        let warning = LACKS_STATUS.replace("error", "warning");
        assert_eq!(alarms(&check(&project, &[])), [warning]);
        assert_eq!(check(&project, &["--chart", folder]).code, 1);
    }
}

#[test]
fn a_bundle_that_a_make_target_writes_may_lag() {
    let project = Project::example();
    project.add_fixture("bundle");
    project.replace(CSV, STATUS_RULE, "]");
    assert_eq!(check(&project, &[]).code, 1);
    project.write("hack/make/olm.mk", "olm-bundle: manifests\n\t./generate\n");
    assert_eq!(check(&project, &[]).code, 0);
}

#[test]
fn a_chart_in_one_folder_of_a_larger_repository_runs_what_that_folder_builds() {
    let project = Project::example();
    project.replace("chart/templates/deployment.yaml", "command: [/manager]", "");
    project.replace("chart/values.yaml", "beacon-operator", "lamp");
    move_chart(&project, "services/light/deploy/chart");
    let dockerfile = project.read("Dockerfile");
    std::fs::remove_file(project.path().join("Dockerfile")).unwrap();
    project.write(
        "services/light/Dockerfile",
        dockerfile.replace("beacon-operator", "serve"),
    );
    copy_folder(&project, "cmd/beacon-operator", "cmd/serve");
    std::fs::rename(
        project.path().join("cmd/beacon-operator"),
        project.path().join("cmd/other"),
    )
    .unwrap();
    let run = check(&project, &[]);
    let program = &run.json()["coverage"][0];
    assert_eq!(program["strategy"], "dockerfile-above-chart", "{run:?}");
    assert_eq!(program["package"], "cmd/serve");
}

#[test]
fn a_scaffold_that_gives_its_account_nothing_only_warns() {
    let project = Project::example();
    project.add_fixture("config");
    project.replace(
        "config/manager/manager.yaml",
        "controller:latest",
        "beacon-operator:latest",
    );
    project.replace(ROLE, STATUS_RULE, "]");
    assert_eq!(check(&project, &[]).code, 1);

    project.replace(
        "config/rbac/role_binding.yaml",
        "kind: ServiceAccount",
        "kind: User",
    );
    let run = check(&project, &[]);
    assert_eq!(run.code, 0, "{run:?}");
    assert!(alarms(&run).contains(&LACKS_STATUS.replace("error", "warning")));
}
