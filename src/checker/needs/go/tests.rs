//! The outcome of evaluating a program does not depend on the grants.

use super::{Cache, ModuleStore, Program, Workers};
use crate::checker::package::Manifests;
use crate::checker::rbac::Account;
use crate::checker::source::{Git, Tree};
use crate::checker::workload::Runs;

const MAIN: &str = r#"package main

import "k8s.io/client-go/kubernetes"

func main() { kubernetes.NewForConfigOrDie(nil).CoreV1().Nodes().List(nil, nil) }
"#;

/// Manifests that grant the account `ops/app` one verb on nodes.
fn granting(verb: &str) -> Manifests {
    let role = format!(
        "{{kind: ClusterRole, metadata: {{name: app}}, \
         rules: [{{apiGroups: [''], resources: [nodes], verbs: [{verb}]}}]}}"
    );
    let binding = "{kind: ClusterRoleBinding, metadata: {name: app}, \
         roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: app}, \
         subjects: [{kind: ServiceAccount, name: app, namespace: ops}]}";
    Manifests {
        roles: vec![serde_saphyr::from_str(&role).unwrap()],
        bindings: vec![serde_saphyr::from_str(binding).unwrap()],
        ..Manifests::default()
    }
}

#[test]
fn an_rbac_edit_does_not_evaluate_the_code_again() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("go.mod"), "module example.dev/app\n").unwrap();
    // Outcomes are cached by the ids of git's blobs.
    let git = Git::at(directory.path());
    git.run(&["init"]).unwrap();
    git.run(&["config", "user.name", "author"]).unwrap();
    git.run(&["config", "user.email", "author@example.dev"])
        .unwrap();
    let cache = Cache::default();
    let modules = ModuleStore::new(None);
    let workers = Workers::start().unwrap();
    let verbs_needed = |code: &str, manifests: &Manifests| -> Vec<String> {
        std::fs::write(directory.path().join("main.go"), code).unwrap();
        git.run(&["add", "."]).unwrap();
        git.run(&["commit", "--allow-empty", "--no-gpg-sign", "-m", "Edit"])
            .unwrap();
        let tree = Tree::of_commit(&git, "HEAD").unwrap();
        let runs = [Runs {
            account: Account::new("ops", "app"),
            package: ".".into(),
            is_new: false,
        }];
        let analysis = Program::load(&tree, &cache, &workers, &modules)
            .analyse(manifests, &runs)
            .unwrap();
        analysis
            .needs
            .into_iter()
            .map(|need| need.permission.verb)
            .collect()
    };

    assert_eq!(verbs_needed(MAIN, &granting("list")), ["list"]);
    assert_eq!(verbs_needed(MAIN, &granting("get")), ["list"]);
    assert_eq!(verbs_needed(MAIN, &Manifests::default()), ["list"]);
    assert_eq!(cache.outcomes.len(), 1);

    let edited = MAIN.replace("List", "Watch");
    assert_eq!(verbs_needed(&edited, &granting("list")), ["watch"]);
    assert_eq!(cache.outcomes.len(), 2);
}
