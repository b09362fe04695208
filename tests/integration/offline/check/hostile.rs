//! Charts that try to use up the machine, or to read files outside the repository.

use std::net::TcpListener;
use std::os::unix::fs::symlink;

use super::*;

#[test]
fn a_chart_that_fills_memory_is_stopped() {
    let project = project();
    project.write(
        "chart/templates/big.yaml",
        "{{ $text := repeat 3000000000 \"x\" }}{{ len $text }}",
    );
    let run = check(&project, &[]);
    assert_eq!(run.code, 2);
    assert_has(
        run.stderr,
        "helm needed more than 512 MiB of memory and was stopped",
    );
}

#[test]
fn a_link_out_of_the_repository_is_refused_without_being_read() {
    let outside = Project::new(&[("private", "outside-content")]);
    let name = outside.path().file_name().unwrap().to_str().unwrap();
    for target in [
        outside.path().join("private"),
        format!("../../{name}/private").into(),
        outside.path().into(),
    ] {
        let project = project();
        symlink(target, project.path().join("chart/leak")).unwrap();
        project.write(
            "chart/templates/leak.yaml",
            "{{ fail (.Files.Get \"leak\") }}",
        );
        let run = check(&project, &[]);
        assert_eq!(run.code, 2);
        assert_has(&run.stderr, "chart/leak: this leads outside the repository");
        assert!(!format!("{run:?}").contains("outside-content"));
    }
}

#[test]
fn links_inside_the_repository_are_followed_but_not_in_circles() {
    let project = project();
    std::fs::rename(
        project.path().join("chart/templates"),
        project.path().join("shared"),
    )
    .unwrap();
    symlink("../shared", project.path().join("chart/templates")).unwrap();
    project.write(SETTINGS, need("watch", "pods"));
    assert_eq!(
        check(&project, &[]).json()["findings"][0]["edit"]["path"],
        "shared/rbac.yaml"
    );

    symlink("..", project.path().join("shared/up")).unwrap();
    assert_has(check(&project, &[]).stderr, "leads in a circle");
}

#[test]
fn a_schema_fetches_nothing() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let project = project();
    let url = format!("http://{}/schema.json", server.local_addr().unwrap());
    project.write(
        "chart/values.schema.json",
        serde_json::json!({"$schema": url, "$ref": url}).to_string(),
    );
    assert_eq!(check(&project, &[]).code, 0);
    assert!(server.accept().is_err(), "helm connected");
}

#[test]
fn settings_cannot_name_files_outside_or_pass_flags_to_helm() {
    let outside = Project::new(&[("values.yaml", "a: 1")]);
    let project = project();
    project.write(
        SETTINGS,
        format!(
            "[[chart]]\npath = 'chart'\nvalues = [{:?}]",
            outside.path().join("values.yaml")
        ),
    );
    assert_has(check(&project, &[]).stderr, "leads outside the repository");
    project.write(SETTINGS, "[[chart]]\npath = 'chart'\nrelease = '--help'");
    assert_has(check(&project, &[]).stderr, "release name");
}

#[test]
fn rules_with_too_many_combinations_are_refused() {
    let project = project();
    let many = "[{{ range until 200 }}x{{ . }}, {{ end }}]";
    add_rules(
        &project,
        &format!("  - apiGroups: {many}\n    resources: {many}\n    verbs: {many}"),
    );
    assert_has(
        check(&project, &[]).stderr,
        "more than 1000000 combinations",
    );
}

#[test]
fn input_that_would_fill_the_memory_is_refused_with_its_limit() {
    let account = "---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}\n";
    let many_arguments = "a,".repeat(400_000);
    for (manifests, limit) in [
        (account.repeat(33_000), "take more than 32 MiB of memory"),
        (
            format!("{account}{}", "\n".repeat(4_000_000)),
            "more than 4000000 lines",
        ),
        (
            format!(
                "{{apiVersion: v1, kind: Pod, spec: {{containers: [{{args: [{many_arguments}]}}]}}}}"
            ),
            "more than 400000 values",
        ),
    ] {
        let project = Project::new(&[("all.yaml", &manifests)]);
        let run = check(&project, &["--manifests", "all.yaml"]);
        assert_eq!(run.code, 2, "{limit}");
        assert_has(&run.stderr, limit);
    }
}

#[test]
fn a_charts_message_issues_no_workflow_command() {
    let project = project();
    let template = r#"{{ fail "no\n  ::add-mask::a\nb ##[error]c" }}"#;
    project.write("chart/templates/fail.yaml", template);
    for format in ["text", "markdown"] {
        let run = project.run(&["check", "--format", format]);
        assert_has(&run.stderr, "add-mask");
        for line in run.stdout.lines().chain(run.stderr.lines()) {
            assert!(!line.trim_start().starts_with("::"), "{line}");
            assert!(!line.contains("##["), "{line}");
        }
    }
}

#[test]
fn a_files_name_sends_no_escape_code() {
    let project = Project::example();
    let code = project.read("pkg/controller/beacon.go");
    project.write("pkg/controller/beacon.go", "package controller\n");
    project.write("pkg/controller/a\x1b]0;title\x07.go", code);
    project.replace(RBAC_FILE, "[beacons/status]", "[beacons]");
    let mut command = crate::support::bowsprit();
    command.current_dir(project.path()).env_remove("NO_COLOR");
    let run = Run::from(
        command
            .env("CLICOLOR_FORCE", "1")
            .arg("check")
            .output()
            .unwrap(),
    );
    assert_has(&run.stdout, "]0;title");
    assert!(!run.stdout.contains("\x1b]"), "{run:?}");
}

#[test]
fn a_rule_with_very_many_combinations_is_checked_and_its_lists_say_that_they_are_cut() {
    let project = project();
    project.commit();
    let many = "[{{ range until 40 }}x{{ . }}, {{ end }}]";
    add_rules(
        &project,
        &format!("  - apiGroups: {many}\n    resources: {many}\n    verbs: {many}"),
    );
    let report = check(&project, &["--base", "main"]).json();
    assert_eq!(report["grants"].as_array().unwrap().len(), 10_000);
    assert_eq!(report["grants_are_cut"], true);
    assert_eq!(report["changes"].as_array().unwrap().len(), 10_000);
    assert_has(report["unchecked"].to_string(), "too many to list");
}
