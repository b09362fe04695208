//! OLM bundles: what OLM makes of a ClusterServiceVersion, in each install mode.

use serde_json::json;

use super::*;

const CSV: &str = "bundle/manifests/beacon.clusterserviceversion.yaml";

fn bundled() -> Project {
    let project = Project::example();
    std::fs::remove_dir_all(project.path().join("chart")).unwrap();
    project.add_fixture("bundle");
    project
}

#[test]
fn a_removed_rule_fails_and_its_fix_goes_in_the_csv() {
    let project = bundled();
    project.commit();
    assert_eq!(findings(&check(&project, &[])), [""; 0]);
    project.replace(CSV, STATUS_RULE, "]");
    for flags in [
        &[][..],
        &["--bundle", "bundle"],
        &["--bundle", "bundle/manifests"],
        &["--manifests", "bundle/manifests"],
        &["--manifests", CSV],
    ] {
        let run = check(&project, &[flags, &["--base", "main"]].concat());
        assert_eq!(alarms(&run), [LACKS_STATUS], "{flags:?} {run:?}");
        assert_eq!(run.json()["changes"].as_array().unwrap().len(), 1);
        let edit = &run.json()["findings"][0]["edit"];
        assert_eq!(
            (&edit["path"], &edit["after_line"]),
            (&json!(CSV), &json!(14))
        );
        assert!(
            edit["text"]
                .as_str()
                .unwrap()
                .starts_with("        - apiGroups")
        );
    }
}

#[test]
fn permissions_reach_only_as_far_as_the_install_mode() {
    let project = bundled();
    project.replace(
        CSV,
        "OwnNamespace, supported: false",
        "OwnNamespace, supported: true",
    );
    let run = check(&project, &[]);
    assert_eq!(run.code, 0, "{run:?}");
    let report = run.json();
    let mut all = report["findings"].as_array().unwrap().iter();
    let first = all.find(|finding| finding["verb"] == "list").unwrap();
    assert_eq!(first["profiles"], json!(["OwnNamespace"]));
    assert_has(first["doubts"].to_string(), "narrower-install-mode");

    project.replace(
        CSV,
        "AllNamespaces, supported: true",
        "AllNamespaces, supported: false",
    );
    let lacks = alarms(&check(&project, &[]));
    assert!(
        lacks.contains(&"error missing-permission list beacons".into()),
        "{lacks:?}"
    );
}

#[test]
fn olm_adds_grants_of_its_own() {
    let project = bundled();
    let may = |request: &[&str]| {
        let flags = [
            "can-i",
            "--bundle",
            "bundle",
            "--as=system:serviceaccount:default:beacon",
        ];
        project.run(&[&flags, request].concat()).code == 0
    };
    let review = ["create", "tokenreviews.authentication.k8s.io"];
    assert!(may(&["list", "namespaces"]));
    assert!(may(&[
        "update",
        "operatorconditions.operators.coreos.com/beacon.v1.0.0"
    ]));
    assert!(!may(&review));
    let webhook = "  webhookdefinitions: [{deploymentName: beacon}]\n";
    project.write(CSV, project.read(CSV) + webhook);
    assert!(may(&review) && may(&["get", "secrets/beacon-service-cert"]));
    assert!(!may(&["get", "secrets/other"]));
}

#[test]
fn only_the_newest_version_is_checked_and_it_is_compared_with_the_one_before() {
    let project = bundled();
    let sound = project.read(CSV);
    let broken = sound.replace(STATUS_RULE, "]");
    std::fs::remove_dir_all(project.path().join("bundle")).unwrap();
    project.write("olm/1.2.0/a.clusterserviceversion.yaml", &broken);
    project.write("olm/1.9.0/a.clusterserviceversion.yaml", &sound);
    project.write(
        "config/manifests/bases/a.clusterserviceversion.yaml",
        &broken,
    );
    project.commit();
    assert_eq!(check(&project, &[]).json()["charts"], json!(["olm/1.9.0"]));

    project.write("olm/1.10.0/a.clusterserviceversion.yaml", &broken);
    let run = check(&project, &["--base", "main"]);
    assert_eq!(run.json()["charts"], json!(["olm/1.10.0"]));
    assert_eq!(alarms(&run), [LACKS_STATUS]);
}

#[test]
fn a_folder_that_is_no_bundle_is_refused() {
    let project = bundled();
    project.replace(CSV, "      deployments:", "      unused:");
    for (path, cause) in [
        ("pkg", "has no ClusterServiceVersion"),
        ("nowhere", "no such file"),
        ("bundle", "only a template"),
    ] {
        let run = check(&project, &["--bundle", path]);
        assert_eq!(run.code, 2);
        assert_has(run.stderr, cause);
    }
}
