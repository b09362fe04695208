//! The scorer in `benches/operators`, and its small cases.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::json;

use crate::support::{Project, Run, bowsprit, project_path};

fn scorer() -> Command {
    let mut command = Command::new(project_path("benches/operators/score.py"));
    command.arg("--require-goals");
    command.arg("--bowsprit").arg(bowsprit().get_program());
    command
}

/// `test` is the name of the case's folder, with `_` in place of `-`.
fn assert_small_case_passes(test: &str) {
    let folder = test.replace('_', "-");
    let run: Run = scorer()
        .args(["small", "--only", &folder])
        .output()
        .unwrap()
        .into();
    assert_eq!(run.code, 0, "{}{}", run.stdout, run.stderr);
}

/// Makes a test of each case. When a known failure is fixed, move it to `passing`.
macro_rules! small_cases {
    (passing: [$($passing:ident),* $(,)?], known_failures: [$($failing:ident),* $(,)?]) => {
        const SMALL_CASES: &[&str] = &[$(stringify!($passing),)* $(stringify!($failing),)*];

        $(
            #[test]
            fn $passing() {
                assert_small_case_passes(stringify!($passing));
            }
        )*
        $(
            #[test]
            #[ignore = "Bowsprit still gets this case wrong"]
            fn $failing() {
                assert_small_case_passes(stringify!($failing));
            }
        )*
    };
}

small_cases! {
    passing: [
        binary_built_by_a_script,
        build_cargo_test,
        capability_guard,
        csi_resizer_sidecar,
        default_overwritten_by_reflection,
        embedded_operand_chart,
        empty_chart_yaml,
        explain_gke_warden,
        explain_release_name,
        foreign_framework_client,
        foreign_only_image,
        hook_before_account,
        irregular_plural,
        kubectl_hook_job,
        method_with_context,
        metrics_client_in_library,
        namespace_through_library_helper,
        namespaced_client,
        new_of_an_expression,
        objects_queued_then_applied,
        olm_csv_silent,
        own_image_ends_like_a_tool,
        ownerref_on_update_needs_delete,
        proxy_sidecar_implies_status,
        required_value,
        role_in_place_of_clusterrole,
        rule_behind_other_value,
        rule_behind_unrelated_value,
        settings_file_in_a_secret,
        typed_apply_creates,
        typed_informer,
        websocket_exec,
    ],
    known_failures: [
    ]
}

#[test]
fn every_small_case_is_in_the_table() {
    let folders = std::fs::read_dir(project_path("benches/operators/testdata/small")).unwrap();
    let on_disk: BTreeSet<String> = folders
        .map(|folder| folder.unwrap().file_name().into_string().unwrap())
        .collect();
    let listed: BTreeSet<String> = SMALL_CASES
        .iter()
        .map(|test| test.replace('_', "-"))
        .collect();
    assert_eq!(on_disk, listed);
}

/// The example operator with three commits: a sound one, one that loses a rule, and the fix.
struct Operator {
    repository: Project,
    broken: String,
    fix: String,
}

const RBAC: &str = "chart/templates/rbac.yaml";

fn operator_with_a_fixed_bug() -> Operator {
    let repository = Project::example();
    repository.commit();
    let sound_rules = repository.read(RBAC);
    repository.replace(RBAC, "[beacons/status]", "[beacons]");
    let broken = repository.commit();
    repository.write(RBAC, sound_rules);
    let fix = repository.commit();
    Operator {
        repository,
        broken,
        fix,
    }
}

#[test]
fn the_scorer_clones_an_operator_and_tells_right_results_from_wrong_ones() {
    let Operator {
        repository,
        broken,
        fix,
    } = operator_with_a_fixed_bug();
    let name = repository.path().file_name().unwrap().to_str().unwrap();
    let remote = repository.path().parent().unwrap();
    let case = |id: &str, verb: &str| {
        json!({
            "id": id, "repo": name, "broken": broken, "fix": fix, "kind": "status",
            "chart": "chart", "namespace": "ops", "release": "beacon-operator",
            "service_account": "ops/beacon-operator",
            "missing": [{"verb": verb, "group": "example.dev", "resource": "beacons/status"}],
        })
    };
    let head = json!({
        "repo": name, "commit": broken, "history": 1,
        "chart": "chart", "namespace": "ops", "release": "beacon-operator",
    });
    let cases = format!("{}\n{}\n", case("real", "update"), case("unreal", "delete"));
    let data = Project::new(&[("cases.jsonl", &cases), ("heads.jsonl", &head.to_string())]);

    let mut command = scorer();
    command.args(["bugs", "fixes", "alarms", "history"]);
    command.arg("--data").arg(data.path());
    command.arg("--remote").arg(remote);
    command.env("XDG_CACHE_HOME", data.path().join("cache"));
    let run: Run = command.output().unwrap().into();
    for line in [
        "real (status): found as an error",
        "unreal (status): missed",
        "found 1 of 2 bugs",
        "--fix clears 1 of 1 bugs",
        "1 repositories: 1 false errors in 1",
        "1 of 1 commits fail wrongly",
    ] {
        assert!(run.stdout.contains(line), "{line} is not in {run:?}");
    }
    assert_eq!(run.code, 1);
}

#[test]
fn a_small_case_passes_only_if_all_that_it_expects_is_true() {
    let data = Project::new(&[]);
    let case = Project::example();
    case.replace(RBAC, "[beacons/status]", "[beacons]");
    std::fs::create_dir(data.path().join("small")).unwrap();
    std::os::unix::fs::symlink(case.path(), data.path().join("small/example")).unwrap();
    let passes = |reported: &str, not_reported: &str, exit: i32| {
        let expected = json!({
            "args": [], "exit": exit,
            "reported": [{"resource": reported}], "not_reported": [{"resource": not_reported}],
        });
        case.write("expect.json", expected.to_string());
        let output = scorer()
            .arg("small")
            .arg("--data")
            .arg(data.path())
            .output();
        output.unwrap().status.success()
    };
    assert!(passes("beacons/status", "pods", 1));
    assert!(!passes("nodes", "pods", 1));
    assert!(!passes("beacons/status", "beacons/status", 1));
    assert!(!passes("beacons/status", "pods", 0));
}
