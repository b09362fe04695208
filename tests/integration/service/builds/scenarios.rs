//! Two pull requests to Agones, replayed with its template. The snapshots are the threads as their
//! authors would read them. The logs are made up around the permission that each one lacked.

use serde_json::json;

use super::{change, result};
use crate::service::harness::{RBAC, Scene, Setup};
use crate::sim::{Build, Change, CommentControl, Outcome, Pull, Trigger};
use crate::support::project_path;

const CHART: &str = "apiVersion: v2\nname: agones\nversion: 1.0.0\n";
const ROLES: &str = "apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: agones-controller}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, get, update]}
  - {apiGroups: [stable.agones.dev], resources: [fleetautoscalers], verbs: [update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: agones-controller}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: agones-controller}
subjects: [{kind: ServiceAccount, name: agones-controller, namespace: agones-system}]
";

/// A chart with the part of Agones's roles that the scenarios need.
pub fn chart() -> Change {
    Change::none()
        .write("chart/Chart.yaml", CHART)
        .write(RBAC, ROLES)
}

fn agones() -> Scene {
    let config: toml::Table = std::fs::read_to_string(project_path("config/agones.toml"))
        .unwrap()
        .parse()
        .unwrap();
    let template = config["repository"][0]["comment"]["template"]
        .as_str()
        .unwrap();
    Setup {
        repository: format!("builds.log_excerpts = true\ncomment.template = '''\n{template}'''"),
        content: chart(),
        triggers: vec![Trigger::pull_request(
            "pull-request",
            CommentControl::Outsiders,
        )],
        ..Setup::default()
    }
    .start()
}

pub fn denied(verb: &str, resource: &str, group: &str) -> String {
    format!(
        "User \"system:serviceaccount:agones-system:agones-controller\" cannot {verb} resource \"{resource}\" \
         in API group \"{group}\" in the namespace \"agones-system\""
    )
}

fn run(scene: &Scene, pull: &Pull) -> Build {
    pull.comment("reviewer", "/gcbrun");
    scene.settle();
    pull.last_build()
}

fn fail_in_child(pull: &Pull, cluster: &str, log: &str) {
    let (build, step) = (pull.last_build(), "submit-e2e-test-cloud-build");
    let child = Outcome::new("FAILURE")
        .step("build-e2e", "SUCCESS", 60, "")
        .step("e2e-stable", "FAILURE", 1900, log);
    build
        .child(json!({"_TEST_CLUSTER_NAME": cluster}))
        .finish(child);
    let outcome = Outcome::new("FAILURE")
        .step("tests", "SUCCESS", 900, "")
        .step(step, "FAILURE", 2460, "Aborting.");
    build.finish(outcome.step("cpp-sdk-build-save-cache", "QUEUED", 0, ""));
    pull.wait_for_comment("The chart");
    result(pull);
}

fn pass(pull: &Pull, registry: &str, version: &str) {
    let image = |name| {
        format!(
            "{registry}/agones-{name}:{version}-{}-amd64",
            &pull.head()[..7]
        )
    };
    pull.last_build()
        .succeed(&[&image("controller"), &image("ping")]);
    result(pull);
}

/// The conversation, with what differs between runs replaced.
pub fn thread(scene: &Scene, pull: &Pull) -> String {
    scene.settle();
    let mut thread = String::new();
    for comment in pull.comments() {
        let collapsed = if comment.minimized {
            " (collapsed)"
        } else {
            ""
        };
        let reactions: String = comment
            .reactions
            .iter()
            .map(|reaction| format!(" [{reaction}]"))
            .collect();
        let body = comment.body.split("\n\n<!--").next().unwrap();
        thread += &format!("═══ {}{collapsed}{reactions}\n{body}\n\n", comment.author);
    }
    for (index, build) in scene.sim.builds().iter().enumerate() {
        thread = thread.replace(&build.id(), &format!("BUILD-{}", index + 1));
        if let Some(commit) = build.commit().get(..7) {
            thread = thread.replace(commit, "COMMIT");
        }
    }
    for run in scene.sim.runs() {
        thread = thread
            .replace(&run.commit(), "COMMIT")
            .replace(&run.commit()[..7], "COMMIT");
    }
    let run_id = regex::Regex::new("(actions-|runs/)[0-9]+").unwrap();
    let thread = run_id.replace_all(&thread, "${1}RUN");
    thread
        .replace(&scene.service.url, "DASHBOARD")
        .replace(&scene.sim.url(), "GITHUB")
}

#[test]
fn agones_4148_fails_twice_passes_and_passes_after_a_push() {
    let (scene, registry) = (agones(), "us-docker.pkg.dev/agones-images/ci");
    let pull = scene.repo.open_pull("author", change());
    let log = format!(
        "Error: failed to delete release: agones\n--- FAIL: TestUpgrade (312.00s)\n    upgrade_test.go:88: no leader: {}\nFAIL\tagones.dev/agones/test/e2e\t312.4s",
        denied("update", "leases", "coordination.k8s.io")
    );
    for cluster in [
        "gke-autopilot-e2e-test-cluster-1-31",
        "standard-e2e-test-cluster-1-32",
    ] {
        run(&scene, &pull);
        fail_in_child(&pull, cluster, &log);
    }
    run(&scene, &pull);
    pass(&pull, registry, "1.49.0-dev");
    pull.push(change());
    run(&scene, &pull);
    pass(&pull, registry, "1.49.0-dev");
    assert_eq!(pull.builds().len(), 4);
    insta::assert_snapshot!(thread(&scene, &pull));
}

#[test]
fn agones_730_is_told_the_rule_that_it_lacks() {
    let scene = agones();
    let pull = scene.repo.open_pull("reviewer", change());
    scene.settle();
    let log = format!(
        "=== RUN   TestAutoscalerBasicFunctions\n    fleetautoscaler_test.go:61: {}\n\
         --- FAIL: TestAutoscalerBasicFunctions (300.10s)\nFAIL\tagones.dev/agones/test/e2e\t301.0s",
        denied("update", "fleetautoscalers/status", "stable.agones.dev")
    );
    pull.last_build().fail("e2e", &log);
    pull.wait_for_comment("does not grant");
    pull.push(scene.replacing(
        RBAC,
        "[fleetautoscalers]",
        "[fleetautoscalers, fleetautoscalers/status]",
    ));
    pass(&pull, "gcr.io/agones-images", "0.10.0");
    insta::assert_snapshot!(thread(&scene, &pull));
}
