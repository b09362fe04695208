//! One report in each format.

use serde_json::json;

use super::*;

fn output(format: &str) -> String {
    let project = project();
    project.commit();
    add_rules(
        &project,
        "  - {apiGroups: [''], resources: [pods/exec], verbs: [create]}",
    );
    project.write(
        SETTINGS,
        need("list', 'watch", "secrets") + "namespace = '*'\nreason = 'it mounts them'",
    );
    let run = project.run(&["check", "--base", "main", "--format", format]);
    assert_eq!(run.code, 1, "{run:?}");
    run.stdout
}

#[test]
fn text() {
    insta::assert_snapshot!(output("text"));
}

#[test]
fn markdown() {
    insta::assert_snapshot!(output("markdown"));
}

#[test]
fn github() {
    insta::assert_snapshot!(output("github"));
}

#[test]
fn json_has_every_promised_field() {
    let report: Value = serde_json::from_str(&output("json")).unwrap();
    let finding = json!({
        "rule": "declared-need", "severity": "error", "account": "system:serviceaccount:default:app",
        "verb": "list", "group": "", "resource": "secrets", "scope": "cluster", "namespace": null, "name": null,
        "chart": "chart", "profiles": ["default"], "evidence": [{"path": ".bowsprit.toml", "line": 1}],
    });
    let change = json!({
        "change": "added", "account": "system:serviceaccount:default:app", "verb": "create", "group": "",
        "resource": "pods/exec", "namespace": null,
    });
    for (found, expected) in [
        (&report["findings"][0], finding),
        (&report["changes"][0], change),
    ] {
        expected
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(key, value)| assert_eq!(found.get(key), Some(value), "{key}"));
    }
    assert_has(
        report["findings"][0]["fix"].as_str().unwrap(),
        "verbs: [\"list\", \"watch\"]",
    );
}

#[test]
fn sarif_results_name_a_listed_rule_and_a_line() {
    let log: Value = serde_json::from_str(&output("sarif")).unwrap();
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!(
        (&log["version"], &result["level"]),
        (&json!("2.1.0"), &json!("error"))
    );
    assert!(
        run["tool"]["driver"]["rules"]
            .as_array()
            .unwrap()
            .iter()
            .any(|rule| rule["id"] == result["ruleId"])
    );
    let place = json!({"artifactLocation": {"uri": ".bowsprit.toml"}, "region": {"startLine": 1}});
    assert_eq!(result["locations"][0]["physicalLocation"], place);
}

#[test]
fn text_from_the_repository_cannot_inject_workflow_commands_or_terminal_escapes() {
    let project = project();
    project.write(
        SETTINGS,
        need("watch", "pods") + r#"reason = "a\n::error::forged \u001b[2J""#,
    );
    assert!(
        !project
            .run(&["check", "--format", "github"])
            .stdout
            .contains("\n::error::forged")
    );
    let mut command = crate::support::bowsprit();
    let output = command
        .env_remove("NO_COLOR")
        .env("CLICOLOR_FORCE", "1")
        .arg("check")
        .arg(project.path())
        .output();
    let text = Run::from(output.unwrap()).stdout;
    assert!(
        text.contains("\u{1b}[1m") && !text.contains("\u{1b}[2J"),
        "{text:?}"
    );
}

#[test]
fn annotations_fit_the_runners_limits_and_the_last_one_lists_the_rest() {
    let project = project();
    // This has more characters than the runner keeps, and too few bytes for any other limit to cut it.
    let reason = "aé".repeat(2500);
    let mut settings = need("get", "a-long-one") + &format!("reason = '{reason}'\n");
    for number in 0..14 {
        settings += &need("get", &format!("things{number}"));
    }
    project.write(SETTINGS, settings);
    let stdout = project.run(&["check", "--format", "github"]).stdout;
    let errors = Vec::from_iter(stdout.lines().filter(|line| line.starts_with("::error ")));
    assert_eq!(errors.len(), 10, "{stdout}");
    assert_has(errors[9], "title=6 more::");
    for number in 0..14 {
        assert_has(&stdout, &format!("`things{number}`"));
    }
    for line in errors {
        let (_, message) = line[2..].split_once("::").unwrap();
        assert!(message.replace("%0A", "\n").chars().count() <= 4096);
    }
    assert_has(&stdout, "(cut; the job's summary has the rest)");
}
