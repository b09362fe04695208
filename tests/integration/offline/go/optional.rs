//! Requests that may never be made, or not by the account.

use super::{check, grant, project};
use crate::support::Project;

/// The severity, verb, resource and doubts of each missing permission.
fn findings(project: &Project, more: &[&str]) -> Vec<String> {
    let report = check(project, more);
    let mut lines = Vec::new();
    for finding in report["findings"].as_array().unwrap() {
        if finding["rule"] != "missing-permission" {
            continue;
        }
        let fields =
            ["severity", "verb", "resource", "doubts"].map(|name| finding[name].to_string());
        lines.push(fields.join(" ").replace('"', ""));
    }
    lines
}

#[test]
fn a_call_that_may_use_other_credentials_is_a_note_if_the_account_never_had_its_resource() {
    let program = r#"-- main.go --
func main() {
	remote, _ := clientcmd.RESTConfigFromKubeConfig(framework.Kubeconfig())
	either := kube
	if framework.IsRemote() {
		either = kubernetes.NewForConfigOrDie(remote)
	}
	either.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
}"#;
    let project = project(&format!(
        "{program}\n-- objects --\n{}",
        grant("nodes", "list")
    ));
    project.commit();
    let warning = "warning list nodes [maybe-other-credentials]";
    project.replace("manifests.yaml", "verbs: [list]", "verbs: [get]");
    assert_eq!(findings(&project, &[]), [warning]);

    project.replace("manifests.yaml", "[nodes]", "[pods]");
    let alone = findings(&project, &[]);
    let note = "note list nodes [maybe-other-credentials,probably-other-credentials]";
    assert!(alone.contains(&note.to_owned()), "{alone:?}");
    let as_change = findings(&project, &["--base", "main"]);
    assert_eq!(as_change, [warning]);
}

#[test]
fn a_role_does_not_hide_that_an_informer_can_list_everywhere_but_not_watch() {
    let program = r#"-- main.go --
func main() {
	options, _ := ctrl.Options{}.AndFrom(framework.File())
	manager, _ := ctrl.NewManager(config, options)
	manager.GetClient().List(ctx, &corev1.ConfigMapList{})
}"#;
    let everywhere = grant("configmaps", "list");
    let in_own_namespace = grant("configmaps", "watch")
        .replace("kind: ClusterRole", "kind: Role")
        .replace("{name: granted}", "{name: granted, namespace: ops}");
    let project = project(&format!(
        "{program}\n-- objects --\n{everywhere}\n---\n{in_own_namespace}"
    ));
    assert_eq!(
        findings(&project, &[])[0],
        "warning watch configmaps [maybe-all-namespaces]"
    );
}

#[test]
fn creating_a_missing_crd_is_no_use_of_an_optional_api() {
    let project = project(
        r#"-- main.go --
package main

import (
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	ctrl "sigs.k8s.io/controller-runtime"
)

func main() {
	definitions := clientset.NewForConfigOrDie(ctrl.GetConfigOrDie()).ApiextensionsV1().CustomResourceDefinitions()
	if _, err := definitions.Get(nil, "beacons.example.dev", options); err != nil {
		definitions.Create(nil, crd, options)
	}
}"#,
    );
    let found = findings(&project, &[]);
    let creation = "warning create customresourcedefinitions [object-may-exist]";
    assert!(found.contains(&creation.to_owned()), "{found:?}");
}

#[test]
fn a_main_package_without_a_main_function_is_no_program() {
    let project = project(
        "-- generate.go --\npackage main\n\
         -- cmd/manager/main.go --\nfunc main() { kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{}) }",
    );
    assert_eq!(findings(&project, &[]), ["error list nodes []"]);
}
