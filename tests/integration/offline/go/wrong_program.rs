//! An account that seems to lack permissions on very many resources.

use serde_json::{Value, json};

use super::{check, grant, project};
use crate::support::Project;

const KINDS: [&str; 9] = [
    "Pods",
    "Secrets",
    "Services",
    "ConfigMaps",
    "Endpoints",
    "Events",
    "LimitRanges",
    "ServiceAccounts",
    "PodTemplates",
];
/// Resources that the program never uses.
const UNUSED_RESOURCES: &str = "nodes, namespaces, persistentvolumes";

fn program_that_lists(kinds: &[&str]) -> String {
    let mut calls = String::new();
    for kind in kinds {
        calls += &format!("kube.CoreV1().{kind}(\"\").List(ctx, metav1.ListOptions{{}})\n");
    }
    format!("func main() {{\n{calls}}}")
}

fn project_that_lists(kinds: &[&str], granted: &str) -> Project {
    project(&format!(
        "-- main.go --\n{}\n-- objects --\n{}",
        program_that_lists(kinds),
        grant(granted, "list")
    ))
}

fn missing_permissions<'a>(report: &'a Value, severity: &str) -> Vec<&'a Value> {
    let findings = report["findings"].as_array().unwrap().iter();
    findings
        .filter(|finding| {
            finding["rule"] == "missing-permission" && finding["severity"] == severity
        })
        .collect()
}

#[test]
fn a_role_that_fits_other_code_leaves_the_account_unchecked() {
    let report = check(&project_that_lists(&KINDS, UNUSED_RESOURCES), &[]);
    assert_eq!(missing_permissions(&report, "error").len(), 0);
    let notes = missing_permissions(&report, "note");
    assert_eq!(notes.len(), 9);
    assert_eq!(notes[0]["doubts"], json!(["wrong-program"]));
    assert_eq!(report["unchecked"][0]["what"], "what `ops/beacon` needs");
    assert_eq!(report["unchecked"][0]["kind"], "account");
}

#[test]
fn an_account_that_lacks_eight_resources_fails() {
    let report = check(&project_that_lists(&KINDS[..8], UNUSED_RESOURCES), &[]);
    assert_eq!(missing_permissions(&report, "error").len(), 8);
}

#[test]
fn a_role_that_is_only_incomplete_fails() {
    let report = check(&project_that_lists(&KINDS, "nodes"), &[]);
    assert_eq!(missing_permissions(&report, "error").len(), 9);
}

#[test]
fn a_change_that_adds_many_needs_fails() {
    let project = project_that_lists(&[], UNUSED_RESOURCES);
    project.commit();
    project.write(
        "main.go",
        format!("{}{}\n", super::PREAMBLE, program_that_lists(&KINDS)),
    );
    let report = check(&project, &["--base", "HEAD"]);
    assert_eq!(missing_permissions(&report, "error").len(), 9);
}

#[test]
fn runs_lifts_the_doubt() {
    let project = project_that_lists(&KINDS, UNUSED_RESOURCES);
    let report = check(&project, &["--runs", "ops/beacon=."]);
    assert_eq!(missing_permissions(&report, "error").len(), 9);
    assert_eq!(report["unchecked"], json!([]));
}

#[test]
fn a_grant_that_the_change_removes_is_an_error_all_the_same() {
    let kinds = [&KINDS[..], &["ResourceQuotas"]].concat();
    let project = project_that_lists(&kinds, &format!("pods, {UNUSED_RESOURCES}"));
    project.commit();
    project.replace("manifests.yaml", "pods, ", "");
    let report = check(&project, &["--base", "HEAD"]);
    let errors = missing_permissions(&report, "error");
    assert_eq!(errors.len(), 1, "{report}");
    assert_eq!(errors[0]["resource"], "pods");
    assert_eq!(report["unchecked"][0]["in_base"], true);
}

#[test]
fn two_accounts_that_seem_to_do_the_same_are_not_failed_for_each_others_requests() {
    let mut requests = String::new();
    for _ in 0..10 {
        requests += "kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})\n";
    }
    let severity_for_webhook = |dispatch: &str| {
        let project = super::project(&format!(
            "-- container --\nargs: [controller]\n-- objects --\n{}\n{}\n\
             -- main.go --\nfunc main() {{\nif {dispatch} {{\n{requests}}}\n}}",
            super::grant("nodes", "list"),
            super::deployment("webhook", "image: example.dev/beacon, args: [webhook]"),
        ));
        let report = super::check(&project, &[]);
        let mut findings = report["findings"].as_array().unwrap().iter();
        let finding = findings
            .find(|finding| finding["rule"] == "missing-permission")
            .unwrap();
        assert_eq!(
            finding["account"], "system:serviceaccount:ops:webhook",
            "{report}"
        );
        (finding["severity"].clone(), finding["doubts"].clone())
    };
    assert_eq!(
        severity_for_webhook("outside.Chosen()"),
        (json!("warning"), json!(["shared-program"]))
    );
    // Here the analysis tells the two apart, since only the webhook makes the first request.
    let told_apart = "os.Args[1] == \"webhook\" && kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{}) == nil || outside.Chosen()";
    assert_eq!(severity_for_webhook(told_apart).0, "error");
}

#[test]
fn an_account_that_adds_a_little_to_what_two_others_share_is_doubted_too() {
    let requests = "kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})\n".repeat(10);
    let project = project(&format!(
        "-- container --\nargs: [controller]\n-- objects --\n{}\n{}{}\n-- main.go --\nfunc main() {{\n\
         if os.Args[1] == \"migrate\" {{ kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{{}}) }}\n\
         {requests}}}",
        grant("nodes", "list"),
        super::deployment("webhook", "image: example.dev/beacon, args: [webhook]"),
        super::deployment("migrate", "image: example.dev/beacon, args: [migrate]"),
    ));
    let report = check(&project, &[]);
    assert_eq!(missing_permissions(&report, "error").len(), 0, "{report}");
    assert_eq!(missing_permissions(&report, "warning").len(), 2);
}

#[test]
fn rules_that_are_only_in_another_namespace_do_not_hide_a_missing_one() {
    let resources = KINDS.join(", ").to_lowercase();
    let role = grant(&resources, "list")
        .replace("ClusterRole", "Role")
        .replace("{name: granted}", "{name: granted, namespace: ops}");
    let program = program_that_lists(&KINDS).replace("(\"\")", "(\"tenant\")");
    let program = program.replace(
        "main() {",
        "main() {\nkube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})\n\
         if os.Getenv(framework.Name()) != \"\" { kube.CoreV1().Namespaces().List(ctx, metav1.ListOptions{}) }",
    );
    let report = check(
        &project(&format!("-- main.go --\n{program}\n-- objects --\n{role}")),
        &[],
    );
    let warnings = missing_permissions(&report, "warning");
    assert_eq!(warnings.len(), 1, "{report}");
    assert_eq!(warnings[0]["resource"], "namespaces");
    assert_eq!(
        missing_permissions(&report, "error")[0]["resource"],
        "nodes"
    );
}
