//! A guess never fails the check.

use serde_json::{Value, json};

use super::{PREAMBLE, deployment, grant, needs, project, summary};
use crate::support::Project;

const LISTS_PODS_AND_SECRETS: &str = r#"func main() {
kube.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
kube.CoreV1().Secrets("").List(ctx, metav1.ListOptions{})
}"#;
const UNRELATED_IMAGE: &str = "image: example.dev/other/lighthouse";

/// Makes the account `beacon` run this container, and lets it list these resources.
fn install(project: &Project, container: &str, resources: &str) {
    let manifests = grant(resources, "list") + "\n" + &deployment("beacon", container);
    project.write("manifests.yaml", manifests);
}

fn running(container: &str, resources: &str) -> Project {
    let project = project(&format!("-- main.go --\n{LISTS_PODS_AND_SECRETS}"));
    install(&project, container, resources);
    project
}

fn check(project: &Project, more: &[&str]) -> Value {
    let mut arguments = vec!["check", "--manifests", "manifests.yaml"];
    arguments.extend(["-n", "ops", "--format", "json"]);
    arguments.extend(more);
    project.run(&arguments).json()
}

/// Each new finding of a rule, as "severity resource".
fn findings(report: &Value, rule: &str) -> Vec<String> {
    let mut described = Vec::new();
    for finding in report["findings"].as_array().unwrap() {
        if finding["rule"] == rule {
            let text = |field: &str| finding[field].as_str().unwrap();
            described.push(format!("{} {}", text("severity"), text("resource")));
        }
    }
    described.sort();
    described.dedup();
    described
}

fn missing(report: &Value) -> Vec<String> {
    findings(report, "missing-permission")
}

#[test]
fn an_unconfirmed_program_gives_notes_until_runs_confirms_it() {
    let project = running(UNRELATED_IMAGE, "nodes");
    let report = check(&project, &[]);
    assert_eq!(missing(&report), ["note pods", "note secrets"]);
    assert!(
        report["findings"]
            .to_string()
            .contains("unconfirmed-program")
    );
    assert_eq!(report["unchecked"][0]["kind"], "account");
    let why = report["unchecked"][0]["why"].as_str().unwrap();
    assert!(why.contains("`--runs ops/beacon=.`"), "{why}");

    let report = check(&project, &["--runs", "ops/beacon=."]);
    assert_eq!(missing(&report), ["error pods", "error secrets"]);
    assert_eq!(report["coverage"][0]["confirmed_by"], "runs");
    assert_eq!(report["unchecked"], json!([]));
}

#[test]
fn grants_confirm_a_program_only_if_they_are_for_little_else() {
    let report = check(&running(UNRELATED_IMAGE, "pods"), &[]);
    assert_eq!(missing(&report), ["error secrets"]);
    assert_eq!(report["coverage"][0]["confirmed_by"], "grants");

    let report = check(&running(UNRELATED_IMAGE, "pods, nodes"), &[]);
    assert_eq!(missing(&report), ["note secrets"]);
}

#[test]
fn a_command_called_manager_confirms_nothing() {
    let container = "image: other/beacon-dns-operator, command: [/manager]";
    let project = running(container, "nodes");
    project.write("Dockerfile", "RUN go build -o manager .\n");
    assert_eq!(
        missing(&check(&project, &[])),
        ["note pods", "note secrets"]
    );
}

#[test]
fn a_workflow_that_builds_the_image_confirms_it() {
    let project = running(UNRELATED_IMAGE, "nodes");
    project.write(
        ".github/workflows/release.yml",
        "steps:\n  - uses: docker/build-push-action@v6\n    with:\n      tags: example.dev/other/lighthouse:1\n",
    );
    let report = check(&project, &[]);
    assert_eq!(missing(&report), ["error pods", "error secrets"]);
    assert_eq!(report["coverage"][0]["confirmed_by"], "build");
}

#[test]
fn a_program_that_the_base_confirmed_stays_confirmed() {
    let project = running(UNRELATED_IMAGE, "pods, secrets");
    project.commit();
    install(&project, UNRELATED_IMAGE, "nodes");
    let report = check(&project, &["--base", "HEAD"]);
    assert_eq!(missing(&report), ["error pods", "error secrets"]);
    assert_eq!(report["coverage"][0]["confirmed_by"], "base");
    assert_eq!(report["unchecked"], json!([]));
}

#[test]
fn a_removed_grant_confirms_its_own_need_and_no_other() {
    let project = running(UNRELATED_IMAGE, "pods, nodes");
    project.commit();
    install(&project, UNRELATED_IMAGE, "nodes");
    let more = "kube.CoreV1().Services(\"\").List(ctx, metav1.ListOptions{})\n}";
    let program = LISTS_PODS_AND_SECRETS.replace("\n}", &format!("\n{more}"));
    project.write("main.go", format!("{PREAMBLE}{program}\n"));
    let report = check(&project, &["--base", "HEAD"]);
    assert_eq!(missing(&report), ["error pods", "note services"]);
    assert_eq!(report["unchecked"][0]["in_base"], true);
}

#[test]
fn a_removed_grant_does_not_raise_a_need_that_is_only_likely() {
    let program = "func main() {\nif os.Getenv(\"MODE\") == \"all\" {\n\
                   kube.CoreV1().Pods(\"\").List(ctx, metav1.ListOptions{})\n}\n}";
    let project = project(&format!("-- main.go --\n{program}"));
    let container = format!(
        "{UNRELATED_IMAGE}, env: [{{name: MODE, valueFrom: {{secretKeyRef: {{name: a, key: b}}}}}}]"
    );
    install(&project, &container, "pods");
    project.commit();
    install(&project, &container, "nodes");
    let report = check(&project, &["--base", "HEAD"]);
    assert_eq!(missing(&report), ["warning pods"]);
}

/// The implied needs of a pod that turns leader election on, and whose account has no leases.
fn implied_needs(main: &str, sidecar: &str) -> Vec<String> {
    let project = project(&format!("-- main.go --\n{main}"));
    let containers = format!("image: example.dev/beacon, args: [--leader-elect]{sidecar}");
    install(&project, &containers, "pods, secrets");
    findings(&check(&project, &[]), "implied-need")
}

#[test]
fn a_proxy_leaves_an_account_read_and_an_unknown_sidecar_does_not() {
    let beside = |image: &str| {
        implied_needs(
            LISTS_PODS_AND_SECRETS,
            &format!("}}, {{name: side, image: {image}"),
        )
    };
    assert_eq!(beside("other/oauth2-proxy"), [""; 0]);
    assert_eq!(beside("other/envoy"), [""; 0]);
    assert_eq!(beside("other/elector"), ["warning leases"]);
}

#[test]
fn implied_needs_are_kept_where_the_calls_were_not_understood() {
    assert_eq!(implied_needs(LISTS_PODS_AND_SECRETS, ""), [""; 0]);
    let partly_read = LISTS_PODS_AND_SECRETS.replace("\n}", "\nframework.Run(kube)\n}");
    for main in ["func main() { framework.Run() }", &partly_read] {
        assert_eq!(implied_needs(main, ""), ["warning leases"], "{main}");
    }
}

#[test]
fn a_guessed_plural_is_doubted_if_the_role_may_have_the_real_one() {
    let with_granted = |resource: &str| {
        let role = grant(resource, "get").replace("['']", "[garden.example.dev]");
        summary(&needs(&project(&format!(
            r#"-- objects --
{role}
-- main.go --
package main

import (
	gardenv1 "example.dev/garden/pkg/apis/garden.example.dev/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func main() {{
	direct, _ := client.New(nil, client.Options{{}})
	direct.Delete(nil, &gardenv1.GardenPerson{{}})
}}"#
        ))))
    };
    for (granted, needed, certainty) in [
        ("gardenpersons", "gardenpersons", "certain"),
        ("garden-persons", "garden-persons", "certain"),
        ("gardenpeople", "gardenpersons", "possible"),
        ("sheds", "gardenpersons", "likely"),
        ("'*'", "gardenpersons", "certain"),
    ] {
        let expected = format!("{needed}.garden.example.dev unknown {certainty}: delete\n");
        assert_eq!(with_granted(granted), expected, "{granted}");
    }
}

#[test]
fn a_default_is_trusted_only_if_nothing_may_overwrite_it() {
    let after = |statement: &str| {
        summary(&needs(&project(&format!(
            r#"-- main.go --
package main

import (
	"reflect"

	"example.dev/copier"
	"k8s.io/client-go/kubernetes"
)

type Settings struct{{ Home string }}

func main() {{
	settings := &Settings{{Home: "shore"}}
	{statement}
	kubernetes.NewForConfigOrDie(nil).CoreV1().Pods(settings.Home).List(nil, nil)
}}"#
        ))))
    };
    let only_read = after("reflect.ValueOf(settings).Elem().Field(0).IsZero()");
    assert!(only_read.contains("pods shore likely"), "{only_read}");
    for statement in [
        r#"reflect.Indirect(reflect.ValueOf(settings)).FieldByName("Home").SetString(copier.Text())"#,
        "copier.Copy(settings, copier.Given())",
    ] {
        assert_eq!(after(statement), "pods unknown certain: list\n");
    }
}
