//! Needs in dependencies whose source is in the repository or in a module cache.

use serde_json::Value;

use super::{grant, project, summary};
use crate::support::Project;

pub const MAIN: &str = r#"package main

import (
	"example.net/Kit/sweep"
	"k8s.io/client-go/rest"
)

func main() {
	config, _ := rest.InClusterConfig()
	sweep.Run(config)
}
"#;

pub const SWEEP: &str = r#"package sweep

import (
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

func Run(config *rest.Config) { kubernetes.NewForConfigOrDie(config).CoreV1().Nodes().List(nil, nil) }

func Unused(kube kubernetes.Interface) { kube.CoreV1().Namespaces().List(nil, nil) }
"#;

pub const FOUND: &str = "nodes cluster certain: list\n";
pub const NEEDS: [&str; 5] = ["needs", "--manifests", "manifests.yaml", "--format", "json"];

/// An operator that gives its config to `example.net/Kit/sweep`. `directives` end its `go.mod`.
pub fn operator(directives: &str) -> Project {
    project(&format!(
        "-- objects --\n{}\n-- main.go --\n{MAIN}\n-- go.mod --\nmodule example.dev/beacon\r\n\
         require (\r\n\texample.net/Kit v1.2.0 // indirect\r\n)\r\n{directives}",
        grant("pods", "list")
    ))
}

fn needs_with(operator: &Project, cache: &Project) -> Value {
    let flags = ["--go-modules", cache.path().to_str().unwrap()];
    operator.run(&[&NEEDS[..], &flags].concat()).json()
}

pub fn why_unread(report: &Value) -> &str {
    assert_eq!(summary(report), "");
    report["unchecked"][0]["why"].as_str().unwrap()
}

#[test]
fn a_vendored_library_is_followed_through_another_and_reported_at_the_programs_call() {
    let operator = operator("require example.net/deep v0.1.0");
    assert!(why_unread(&operator.run(&NEEDS).json()).ends_with("`--go-modules` would read it"));

    let outer = r#"package sweep
import ("example.net/deep"; "example.net/Kit/internal/jobs")
func Run(config any) { deep.Run(config); jobs.Run(config) }"#;
    let jobs = r#"package jobs
import "k8s.io/client-go/kubernetes"
func Run(config any) {
	if outside.Wanted() { kubernetes.NewForConfigOrDie(config).BatchV1().Jobs("").List(nil, nil) }
}"#;
    operator.write("vendor/example.net/Kit/sweep/sweep.go", outer);
    operator.write("vendor/example.net/Kit/internal/jobs/jobs.go", jobs);
    operator.write(
        "vendor/example.net/deep/deep.go",
        SWEEP.replace("package sweep", "package deep"),
    );
    let report = operator.run(&NEEDS).json();
    assert_eq!(
        summary(&report),
        format!("jobs.batch cluster likely: list\n{FOUND}")
    );
    assert_eq!(report["unchecked"].to_string(), "[]");

    let run = operator.run(&["check", "--manifests", "manifests.yaml"]);
    assert_eq!(run.code, 1);
    for expected in [
        "main.go:10",
        "`sweep.Run`, in a dependency, makes this request",
        "with the source of `example.net/Kit@v1.2.0`, `example.net/deep@v0.1.0`",
    ] {
        assert!(
            run.stdout.contains(expected),
            "{expected} is not in {run:?}"
        );
    }
}

#[test]
fn the_version_comes_from_go_mod_its_replacements_and_its_workspace() {
    let cache = Project::new(&[
        ("example.net/!kit@v1.10.0/sweep/sweep.go", SWEEP),
        ("example.org/fork@v2.0.0/sweep/sweep.go", SWEEP),
    ]);
    assert!(why_unread(&needs_with(&operator(""), &cache)).contains("go mod download"));

    let replaced = operator(
        "replace (\nexample.net/Kit => example.org/other v1.0.0\n\
         example.net/Kit v1.2.0 => example.org/fork v2.0.0\n)",
    );
    let report = needs_with(&replaced, &cache);
    assert_eq!(summary(&report), FOUND);
    assert_eq!(
        report["coverage"][0]["dependencies"][0],
        "example.org/fork@v2.0.0"
    );

    let workspace = operator("");
    workspace.write("go.work", "use (\n.\n./tools\n)\n");
    workspace.write(
        "tools/go.mod",
        "module example.dev/tools\nrequire example.net/Kit v1.10.0\n",
    );
    assert_eq!(summary(&needs_with(&workspace, &cache)), FOUND);

    let local = operator("replace example.net/Kit => ./_patched");
    local.write("_patched/sweep/sweep.go", SWEEP);
    assert_eq!(summary(&local.run(&NEEDS).json()), FOUND);
}

#[test]
fn go_mod_cannot_lead_outside_the_repository_or_the_cache() {
    let outside = Project::new(&[("sweep/sweep.go", SWEEP), ("kit@v1/sweep/sweep.go", SWEEP)]);
    let cache = Project::new(&[]);
    let name = outside.path().file_name().unwrap().to_str().unwrap();
    for (target, why) in [
        (
            outside.path().display().to_string(),
            "outside the repository",
        ),
        (format!("../{name}"), "outside the repository"),
        (format!("../{name}/kit v1"), "no valid version"),
    ] {
        let operator = operator(&format!("replace example.net/Kit => {target}"));
        assert!(why_unread(&needs_with(&operator, &cache)).contains(why));
    }

    let run = operator("").run(&[&NEEDS[..], &["--go-modules", "missing"]].concat());
    assert_eq!(run.code, 2);
    assert!(run.stderr.contains("go env GOMODCACHE"));
}

#[test]
fn an_upgrade_is_blamed_only_if_the_old_version_can_be_read_too() {
    let operator = operator("");
    let base = operator.commit();
    operator.replace("go.mod", "v1.2.0", "v1.3.0");
    let cache = Project::new(&[("example.net/!kit@v1.3.0/sweep/sweep.go", SWEEP)]);
    let check = || {
        let modules = cache.path().to_str().unwrap();
        operator.run(&[
            "check",
            "--manifests",
            "manifests.yaml",
            "--base",
            &base,
            "--go-modules",
            modules,
        ])
    };
    let run = check();
    assert_eq!(run.code, 0);
    assert!(
        run.stdout
            .contains("the base's version of it cannot be read"),
        "{run:?}"
    );

    let old = "example.net/!kit@v1.2.0/sweep/sweep.go";
    cache.write(old, SWEEP);
    assert_eq!(check().code, 0);
    cache.write(old, SWEEP.replace("Nodes()", "Pods(\"\")"));
    assert_eq!(check().code, 1);
}

#[test]
fn a_client_is_followed_into_a_builders_method_and_losing_the_source_is_reported() {
    let operator = operator("");
    operator.replace(
        "main.go",
        "sweep.Run(",
        "sweep.NewSweeper().WithLimit(1).Start(",
    );
    let builder = "type Sweeper struct{}\nfunc NewSweeper() *Sweeper { return &Sweeper{} }\n\
        func (s *Sweeper) WithLimit(int) *Sweeper { return s }\n\
        func (*Sweeper) Start(config *rest.Config) { Run(config) }";
    operator.write(
        "vendor/example.net/Kit/sweep/sweep.go",
        format!("{SWEEP}{builder}"),
    );
    assert_eq!(summary(&operator.run(&NEEDS).json()), FOUND);

    let base = operator.commit();
    std::fs::remove_dir_all(operator.path().join("vendor")).unwrap();
    let flags = ["--manifests", "manifests.yaml", "--format", "json"];
    let report = operator
        .run(&[&["check", "--base", &base], &flags[..]].concat())
        .json();
    assert_eq!(
        report["unchecked"][0]["what"],
        "the library example.net/Kit/sweep"
    );
    assert_eq!(report["unchecked"][0]["lost"], true);
}

#[test]
fn a_librarys_method_that_nothing_is_seen_to_call_is_only_possible() {
    let operator = operator("");
    operator.replace(
        "main.go",
        "sweep.Run(config)",
        "framework.Keep(sweep.NewStore(config))",
    );
    operator.replace("main.go", "import (", "import (\n\"example.dev/framework\"");
    let store = "type Store struct{ config *rest.Config }\n\
        func NewStore(config *rest.Config) *Store { return &Store{config} }\n\
        func (s *Store) Purge() { Run(s.config) }";
    operator.write(
        "vendor/example.net/Kit/sweep/sweep.go",
        format!("{SWEEP}{store}"),
    );
    assert_eq!(
        summary(&operator.run(&NEEDS).json()),
        "nodes cluster possible: list\n"
    );
}
