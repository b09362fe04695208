//! Which `main` package a container runs, from the manifests to the report.

use super::{deployment, needs};
use crate::support::Project;

/// The package that the container is matched to, in a repository with this one extra file.
fn main_of(container: &str, build_file: (&str, &str)) -> Option<String> {
    let main = "package main\nfunc main() {}\n";
    let manifests =
        deployment("subject", container) + &deployment("other", "image: example.dev/unrelated");
    let project = Project::new(&[
        ("go.mod", "module example.dev/beacon-operator/v2\n"),
        ("cmd/main.go", main),
        ("cmd/node-agent/main.go", main),
        (
            "web/backend/go.mod",
            "module example.dev/beacon-operator/web/backend\n",
        ),
        ("web/backend/main.go", main),
        ("hack/manager/main.go", main),
        ("manifests.yaml", &manifests),
        build_file,
    ]);
    let report = needs(&project);
    assert!(report["unchecked"].to_string().contains("Deployment other"));
    report["coverage"][0]["package"].as_str().map(Into::into)
}

#[test]
fn a_container_is_matched_by_names_and_build_files() {
    let none = ("README", "");
    let dockerfile = (
        "Dockerfile",
        "FROM golang\nRUN go build -o manager \\\n cmd/main.go\nFROM scratch\nENTRYPOINT [\"/manager\"]\n",
    );
    let makefile = (
        "Makefile",
        "NAME ?= probe\nall:\n\t$(GO) build -o bin/$(NAME) ./cmd/node-agent\n",
    );
    let goreleaser = (
        ".goreleaser.yaml",
        "builds:\n  - id: one\n    main: ./cmd/node-agent\n    binary: probe\n",
    );
    let ko = (".ko.yaml", "builds:\n- id: probe\n  dir: web/backend\n");
    let stages = (
        "Dockerfile",
        "FROM golang\nRUN go build -o manager ./cmd && go build -o probe ./cmd/node-agent\n\
         FROM scratch AS main\nENTRYPOINT [\"/manager\"]\nFROM scratch AS sidecar\nENTRYPOINT [\"/probe\"]\n",
    );
    let script = (
        "images/start.sh",
        "#!/bin/sh\nset -e\nexec ./node-agent --v=2 \\\n  \"$@\"\n",
    );
    let other_script = ("images/start.sh", "#!/bin/sh\nopenssl genrsa\n");
    let fake_operator = (
        "hack/manager/Dockerfile",
        "RUN go build -o beacon-operator ./hack/manager\n",
    );
    let two_managers = (
        "Makefile",
        "all:\n\tif $(X); then go build -o manager ./cmd/node-agent; else go build -o manager ./cmd; fi\n",
    );
    for (container, build_file, expected) in [
        (
            "image: x/beacon-operator, command: [/manager]",
            two_managers,
            Some("cmd"),
        ),
        (
            r##"image: x/beacon-operator, command: [bash, -c, "# Start\nmkdir /x\nnode-agent -v"]"##,
            none,
            Some("cmd/node-agent"),
        ),
        (
            r##"image: x/beacon-operator, command: [bash, -c, "# Wait\nsleep 1"]"##,
            none,
            None,
        ),
        ("image: example/light-backend", none, Some("web/backend")),
        ("image: x/beacon-operator", stages, Some("cmd")),
        ("image: x/beacon-sidecar", stages, Some("cmd/node-agent")),
        (
            "image: x/beacon-operator, args: [/opt/start.sh]",
            script,
            Some("cmd/node-agent"),
        ),
        (
            "image: x/beacon-operator, command: [/opt/start.sh]",
            other_script,
            None,
        ),
        (
            "image: x/beacon-operator, command: [beacon-operator]",
            fake_operator,
            Some("cmd"),
        ),
        (
            "image: x/beacon-operator, command: [acme-beacon-operator]",
            none,
            Some("cmd"),
        ),
        (
            "image: x/beacon-operator, command: [/bin/node-agent]",
            none,
            Some("cmd/node-agent"),
        ),
        (
            "image: x/beacon-operator, command: [sh, -c, 'sleep 1; exec node-agent -v']",
            none,
            Some("cmd/node-agent"),
        ),
        (
            "image: 'x.io/beacon-node-agent:v1'",
            none,
            Some("cmd/node-agent"),
        ),
        ("image: x/beacon-web-backend", none, Some("web/backend")),
        (
            "image: x/beacon-operator, command: [/manager]",
            dockerfile,
            Some("cmd"),
        ),
        ("image: x/beacon-operator", dockerfile, Some("cmd")),
        (
            "image: x/beacon-operator, command: [probe]",
            makefile,
            Some("cmd/node-agent"),
        ),
        (
            "image: x/beacon-operator, command: [probe]",
            goreleaser,
            Some("cmd/node-agent"),
        ),
        (
            "image: x/beacon-operator, command: [probe]",
            ko,
            Some("web/backend"),
        ),
        (
            "image: x/certificates, command: [/manager]",
            dockerfile,
            None,
        ),
        (
            "image: x/lighthouse-operator, command: [lighthouse]",
            dockerfile,
            Some("cmd"),
        ),
        ("image: x/beacon", dockerfile, None),
        ("image: x/beacon-frontend", dockerfile, None),
    ] {
        assert_eq!(
            main_of(container, build_file).as_deref(),
            expected,
            "{container}"
        );
    }
}

#[test]
fn runs_must_name_a_main_package() {
    let run = Project::example().run(&["check", "--runs", "default/sidecar=cmd/beacon"]);
    assert_eq!(run.code, 2);
    assert!((run.stdout + &run.stderr).contains("the nearest is `cmd/beacon-operator`"));
}

#[test]
fn a_helm_test_pod_needs_nothing() {
    let project = Project::example();
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: probe, annotations: {helm.sh/hook: test}}, \
               spec: {containers: [{name: main, image: registry.example.dev/beacon-operator}]}}";
    project.write("chart/templates/test.yaml", pod);
    let report = project.run(&["check", "--format", "json"]).json();
    assert_eq!(report["findings"], serde_json::json!([]));
}

#[test]
fn what_a_companion_chart_grants_is_a_note() {
    let project = Project::example();
    project.replace(
        "chart/templates/rbac.yaml",
        "[list, watch, create, update]",
        "[list, watch]",
    );
    let check = || project.run(&["check", "--chart", "chart"]).code;
    assert_eq!(check(), 1);
    project.write(
        "tenant/Chart.yaml",
        "{apiVersion: v2, name: tenant, version: 0.1.0}",
    );
    let role =
        "kind: Role\nrules: [{apiGroups: [''], resources: [configmaps], verbs: [create, update]}]";
    project.write(
        "tenant/templates/rbac.yaml",
        format!("{role}\n---\nkind: RoleBinding\n"),
    );
    assert_eq!(check(), 0);
}

#[test]
fn an_image_whose_name_says_nothing_runs_the_program_that_its_chart_is_named_after() {
    let main = "package main\nfunc main() {}\n";
    let project = Project::new(&[
        ("go.mod", "module example.dev/beacon\n"),
        ("cmd/beacon/main.go", main),
        ("cmd/beacon-server/main.go", main),
        (
            "charts/beacon-server/Chart.yaml",
            "{apiVersion: v2, name: beacon-server, version: 1.0.0}",
        ),
        (
            "charts/beacon-server/templates/app.yaml",
            &deployment("app", "image: example.dev/old-name"),
        ),
    ]);
    let report = project
        .run(&[
            "needs",
            "--chart",
            "charts/beacon-server",
            "--format",
            "json",
        ])
        .json();
    assert_eq!(report["coverage"][0]["package"], "cmd/beacon-server");
    assert_eq!(report["coverage"][0]["chosen_by"], "its chart's name");
}
