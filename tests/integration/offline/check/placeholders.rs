//! A placeholder is unknown, and never gives a finding.

use super::*;

const REQUIRED: &str = r#"{{ required "x" .Values.it }}"#;

/// A chart that runs a program with this `main`, which has a client called `api`.
fn running(main: &str) -> Project {
    let project = project();
    project.write("go.mod", "module example.dev/app\n");
    project.write(
        "Dockerfile",
        "FROM golang\nRUN go build -o /app .\nENTRYPOINT [\"/app\"]\n",
    );
    project.write(
        "main.go",
        format!(
            r#"package main
import (
    "flag"
    "os"
    "github.com/spf13/viper"
    metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
    "k8s.io/client-go/kubernetes"
    "k8s.io/client-go/rest"
)
func main() {{
    config, _ := rest.InClusterConfig()
    api := kubernetes.NewForConfigOrDie(config)
    api.CoreV1().Pods("default").Get(nil, "a", metav1.GetOptions{{}})
    {main}
}}"#
        ),
    );
    project
}

fn errors(project: &Project, args: &[&str]) -> Vec<String> {
    let run = check(project, args);
    assert_ne!(run.code, 2, "{run:?}");
    let mut found = findings(&run);
    found.retain(|finding| finding.starts_with("error"));
    found
}

#[test]
fn code_that_depends_on_a_placeholder_is_not_sure_to_run() {
    let map = format!(
        "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata:\n  a.yaml: |\n    mode: {REQUIRED}\n    b: c\n"
    );
    for (container, read) in [
        (
            format!("args: ['--mode={REQUIRED}']"),
            r#"*flag.String("mode", "", "")"#,
        ),
        (format!("args: ['{REQUIRED}']"), "os.Args[1]"),
        (
            format!("env: [{{name: MODE, value: '{REQUIRED}'}}]"),
            r#"os.Getenv("MODE")"#,
        ),
        (
            "envFrom: [{configMapRef: {name: a}}]".to_owned(),
            r#"viper.GetString("mode")"#,
        ),
    ] {
        let project = running(&format!(
            r#"if {read} != "local" {{ api.CoreV1().Nodes().List(nil, metav1.ListOptions{{}}) }}"#
        ));
        project.write(
            WORKLOAD_FILE,
            WORKLOAD.replace("args: []", &container) + &map,
        );
        let known = errors(&project, &["--set", "it=remote"]);
        assert_eq!(known, ["error missing-permission list nodes"], "{read}");
        assert_eq!(errors(&project, &[]), [""; 0], "{read}");
    }
}

#[test]
fn a_placeholder_for_the_feature_gates_may_turn_any_of_them_off() {
    let project = running(
        r#"gate.Add(map[featuregate.Feature]featuregate.FeatureSpec{"Nodes": {Default: true}})
        if gate.Enabled("Nodes") { api.CoreV1().Nodes().List(nil, metav1.ListOptions{}) }"#,
    );
    let declarations = "\"k8s.io/component-base/featuregate\"\n)\nvar gate = featuregate.NewFeatureGate()\nfunc main";
    project.replace("main.go", ")\nfunc main", declarations);
    let flag = format!("args: ['--feature-gates={REQUIRED}']");
    project.replace(WORKLOAD_FILE, "args: []", &flag);
    assert_eq!(errors(&project, &["--set", "it=Other=true"]).len(), 1);
    assert_eq!(errors(&project, &[]), [""; 0]);
}

#[test]
fn a_namespace_from_a_placeholder_may_be_the_one_that_is_granted() {
    let project = running(
        r#"ns := os.Getenv("WATCH"); api.CoreV1().Pods(ns).List(nil, metav1.ListOptions{})"#,
    );
    let variable = format!("env: [{{name: WATCH, value: '{REQUIRED}'}}]");
    project.replace(WORKLOAD_FILE, "args: []", &variable);
    project.write(RBAC_FILE, RBAC.replace("ClusterRole", "Role"));
    assert_eq!(findings(&check(&project, &[])), [""; 0]);
    assert_eq!(errors(&project, &["--set", "it=other"]).len(), 1);
}

#[test]
fn rbac_that_depends_on_a_placeholder_is_unchecked() {
    for (file, from, to) in [
        (
            WORKLOAD_FILE,
            "serviceAccountName: app",
            "serviceAccountName: IT",
        ),
        (RBAC_FILE, "name: app}", "name: IT }"),
        (RBAC_FILE, "{{ .Release.Namespace }}", "IT"),
        (RBAC_FILE, "[pods]", "[IT]"),
        (RBAC_FILE, "['']", "[IT]"),
    ] {
        let project = running("api.CoreV1().Pods(\"\").List(nil, metav1.ListOptions{})");
        project.replace(file, from, &to.replace("IT", REQUIRED));
        let run = check(&project, &[]);
        assert_eq!((run.code, findings(&run)), (0, vec![]), "{to}: {run:?}");
        assert_has(
            run.json()["unchecked"].to_string(),
            "depends on a placeholder",
        );
    }
}

#[test]
fn a_placeholder_in_every_name_hides_no_real_gap() {
    let project = running("api.CoreV1().Nodes().List(nil, metav1.ListOptions{})");
    let name = format!("ame: {REQUIRED}-app");
    project.write(WORKLOAD_FILE, WORKLOAD.replace("ame: app", &name));
    project.write(RBAC_FILE, RBAC.replace("ame: app", &name));
    assert_eq!(
        errors(&project, &[]),
        ["error missing-permission list nodes"]
    );
}
