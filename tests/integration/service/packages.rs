//! The RBAC check of a kustomize project, a bundle, and a chart whose code is in another repository.

use super::harness::{REPOSITORY, Scene, Setup};
use crate::sim::{Change, Repo};
use crate::support::{Project, project_path};

const CONTROLLER: &str = "pkg/controller/beacon.go";
const CODE_REPOSITORY: &str = "example/beacon-operator";

#[test]
fn a_kustomize_project_and_its_bundle_fail_for_one_gap_and_pass_once_it_is_closed() {
    const ROLE: &str = "config/rbac/role.yaml";
    const CSV: &str = "bundle/manifests/beacon.clusterserviceversion.yaml";
    let project = Project::kubebuilder_example();
    project.add_fixture("bundle");
    let scene = Setup {
        content: Change::directory(project.path()),
        ..Setup::default()
    }
    .start();

    let deletes = scene.replacing(CONTROLLER, "r.Status().Update(", "r.Delete(");
    let pull = scene.repo.open_pull("author", deletes);
    let check = pull.wait_for_check();
    assert_eq!(check.conclusion, "failure");
    assert!(check.title.starts_with("1 error"), "{}", check.title);
    let comment = pull.wait_for_comment("`delete`").body;
    for part in ["`bundle/manifests`, `config/default`", ROLE, CSV] {
        assert!(comment.contains(part), "{part} is not in {comment}");
    }

    let grant = |file| scene.replacing(file, "[list, watch]", "[list, watch, delete]");
    pull.push(grant(ROLE));
    let check = pull.wait_for_check();
    assert_eq!(check.conclusion, "failure");
    assert!(
        check.summary.contains("`config/default` grants this"),
        "{}",
        check.summary
    );

    pull.push(grant(CSV));
    let check = pull.wait_for_check();
    assert_eq!(check.conclusion, "success");
    assert!(
        check.summary.contains("| gains | `default/beacon` |"),
        "{}",
        check.summary
    );
}

fn chart_of(version: &str) -> Change {
    let chart = format!("apiVersion: v2\nname: beacon\nversion: 1.0.0\nappVersion: {version}\n");
    Change::none().write("chart/Chart.yaml", chart)
}

/// The scene's repository has the chart, at 1.0.0. The one that is returned has the code.
fn paired() -> (Scene, Repo) {
    let charts = Project::example();
    for folder in ["cmd", "pkg"] {
        std::fs::remove_dir_all(charts.path().join(folder)).unwrap();
    }
    let scene = Setup {
        content: Change::directory(charts.path()),
        repository: format!(
            "[[repository.source]]\nchart = 'chart'\nrepository = '{CODE_REPOSITORY}'\n\
             [[repository]]\nname = '{CODE_REPOSITORY}'"
        ),
        ..Setup::default()
    }
    .start();
    let content = Change::directory(project_path("examples/operator"));
    let code = scene
        .sim
        .add_repository(CODE_REPOSITORY, content.remove("chart/Chart.yaml"));
    code.tag("v1.0.0");
    scene.repo.push(chart_of("1.0.0"));
    (scene, code)
}

#[test]
fn a_pair_of_repositories_is_checked_from_both_sides_and_a_private_one_is_not_shown() {
    let (scene, code) = paired();
    let deletes = code
        .read(CONTROLLER)
        .replace("r.Status().Update(", "r.Delete(");
    let change = || Change::none().write(CONTROLLER, &deletes);

    let code_pull = code.open_pull("author", change());
    assert_eq!(code_pull.wait_for_check().conclusion, "success");
    let warning = code_pull.wait_for_comment("will need this rule").body;
    assert!(
        warning.contains(&format!("/{REPOSITORY}/blob/")),
        "{warning}"
    );

    code.push(change());
    code.tag("v1.1.0");
    let bump = scene.repo.open_pull("author", chart_of("1.1.0"));
    let check = bump.wait_for_check();
    assert_eq!(check.conclusion, "failure");
    let link = format!("/{CODE_REPOSITORY}/blob/v1.1.0/{CONTROLLER}#L38");
    assert!(check.summary.contains(&link), "{}", check.summary);
    assert_eq!(check.annotations[0]["path"], "chart/templates/rbac.yaml");

    bump.push(chart_of("2.0.0"));
    let summary = bump.wait_for_check().summary;
    assert!(summary.contains("has no tag `2.0.0`"), "{summary}");

    code.set_private(true);
    bump.push(chart_of("1.1.0"));
    let summary = bump.wait_for_check().summary;
    assert!(summary.contains("private repository"), "{summary}");
    assert!(
        !summary.contains(CONTROLLER) && !summary.contains(CODE_REPOSITORY),
        "{summary}"
    );
}
