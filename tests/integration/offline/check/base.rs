//! `--base`: only what a change introduces fails it, and it cannot shrink its own check.

use super::*;
use crate::support::git;

const BASE: &[&str] = &["--base", "main"];
const NEVER: &str = "[[never]]\naccount = 'app'\nverbs = ['*']\nresources = ['secrets']\n";
const SECRETS: &str = "  - {apiGroups: [''], resources: [secrets], verbs: [get]}";

fn changes(run: &Run) -> Vec<String> {
    let describe = |change: &Value| {
        let words = ["change", "verb", "resource", "namespace", "danger"]
            .map(|field| change[field].as_str());
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    run.json()["changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}

#[test]
fn old_findings_do_not_fail_the_check_even_when_their_lines_move() {
    let project = project();
    project.write(SETTINGS, need("watch", "pods"));
    project.commit();
    project.write(SETTINGS, format!("\n\n{}", need("watch", "pods")));
    assert_eq!(check(&project, BASE).code, 0);

    project.write(SETTINGS, need("delete", "pods") + &need("watch", "pods"));
    let run = check(&project, BASE);
    assert_eq!(
        (run.code, findings(&run)),
        (1, vec!["error declared-need delete pods".into()])
    );
    assert_eq!(listed(&run, "existing"), ["error declared-need watch pods"]);
}

#[test]
fn the_base_is_the_merge_base() {
    let project = project();
    let fork = project.commit();
    add_rules(&project, SECRETS);
    project.commit();
    git(project.path(), &["checkout", "-q", &fork]);
    assert_eq!(changes(&check(&project, BASE)), [""; 0]);
}

#[test]
fn an_old_branch_does_not_escape_a_newer_prohibition() {
    let project = project();
    let fork = project.commit();
    project.write(SETTINGS, NEVER);
    project.commit();
    git(project.path(), &["checkout", "-q", &fork]);
    assert_eq!(check(&project, BASE).code, 0);
    add_rules(&project, SECRETS);
    assert_eq!(check(&project, BASE).code, 1);
}

#[test]
fn a_newer_prohibition_is_found_through_a_link_or_under_another_name() {
    for (link, flags) in [
        (Some(SETTINGS), BASE),
        (None, &["--base", "main", "--config", "ci/check.toml"]),
    ] {
        let project = project();
        project.write("ci/check.toml", "");
        if let Some(link) = link {
            std::os::unix::fs::symlink("ci/check.toml", project.path().join(link)).unwrap();
        }
        let fork = project.commit();
        project.write("ci/check.toml", NEVER);
        project.commit();
        git(project.path(), &["checkout", "-q", &fork]);
        add_rules(&project, SECRETS);
        let run = check(&project, flags);
        assert_eq!(findings(&run), ["error prohibited * secrets"], "{flags:?}");
    }
}

#[test]
fn changes_are_effective_permissions_not_text() {
    let project = project();
    project.commit();
    project.replace(
        RBAC_FILE,
        "[get, list]",
        "[list]\n  - {apiGroups: [''], resources: [pods], verbs: [get, get]}",
    );
    assert_eq!(changes(&check(&project, BASE)), [""; 0]);

    project.replace(RBAC_FILE, "[list]", &format!("[watch]\n{SECRETS}"));
    let expected = [
        "added watch pods",
        "added get secrets can read secrets",
        "removed list pods",
    ];
    assert_eq!(changes(&check(&project, BASE)), expected);

    project.write(RBAC_FILE, RBAC.replace("[get, list]", "['*']"));
    assert_eq!(changes(&check(&project, BASE)), ["added * pods wildcard"]);

    project.write(RBAC_FILE, RBAC.replace("ClusterRoleBinding", "RoleBinding"));
    assert_eq!(
        changes(&check(&project, BASE)),
        ["removed get pods", "removed list pods"]
    );
}

#[test]
fn a_chart_that_is_the_same_in_both_is_rendered_once() {
    let project = project();
    project.commit();
    project.write("README.md", "changed");
    assert_eq!(count_helm_calls(&project, BASE), 1);
    add_rules(&project, SECRETS);
    assert_eq!(count_helm_calls(&project, BASE), 2);
}

#[test]
fn a_moved_chart_is_compared_with_its_old_path() {
    let project = project();
    project.write(SETTINGS, need("watch", "pods"));
    project.commit();
    git(project.path(), &["mv", "chart", "helm"]);
    let run = check(&project, BASE);
    assert_eq!(
        (run.code, listed(&run, "existing").len(), changes(&run)),
        (0, 1, vec![]),
        "{run:?}"
    );
}

#[test]
fn if_the_base_does_not_render_only_surely_new_findings_are_errors() {
    let project = project();
    project.write(SETTINGS, need("watch", "pods"));
    project.write("chart/templates/bad.yaml", "{{ oops");
    project.commit();
    project.write("chart/templates/bad.yaml", "");
    project.write(SETTINGS, need("watch", "pods") + &need("delete", "pods"));
    let run = check(&project, BASE);
    assert_eq!(
        findings(&run),
        [
            "error declared-need delete pods",
            "warning declared-need watch pods"
        ]
    );
    assert_has(
        run.json()["unchecked"].to_string(),
        "at the base, chart/templates/bad.yaml:1",
    );
}

#[test]
fn a_change_cannot_drop_or_waive_a_prohibition() {
    let project = project();
    project.write(SETTINGS, NEVER);
    project.commit();
    add_rules(&project, SECRETS);
    project.write(
        SETTINGS,
        "[[waiver]]\nrule = 'prohibited'\nreason = 'trust me'",
    );
    assert_eq!(
        findings(&check(&project, BASE)),
        ["error prohibited * secrets", "note unused-waiver"]
    );
}

#[test]
fn a_change_cannot_drop_a_chart_or_a_profile() {
    let project = project();
    project.write("strict.yaml", "strict: true");
    let profile =
        "[[chart]]\npath = 'chart'\n[[chart.profile]]\nname = 'strict'\nvalues = ['strict.yaml']\n";
    project.write(SETTINGS, format!("{profile}{NEVER}"));
    project.commit();
    add_rules(
        &project,
        &format!("{{{{- if .Values.strict }}}}\n{SECRETS}\n{{{{- end }}}}"),
    );
    std::fs::remove_file(project.path().join("strict.yaml")).unwrap();
    project.write("decoy/Chart.yaml", CHART.replace("app", "decoy"));
    project.write(SETTINGS, "[[chart]]\npath = 'decoy'");
    let run = check(&project, BASE);
    assert_eq!(findings(&run), ["error prohibited * secrets"], "{run:?}");
    assert_eq!(run.json()["findings"][0]["profiles"][0], "strict (base)");
}

#[test]
fn a_change_may_waive_a_gap_and_the_report_says_so() {
    let project = project();
    project.commit();
    project.write(
        SETTINGS,
        need("watch", "pods") + "[[waiver]]\nresources = ['pods']\nreason = 'granted by hand'",
    );
    let run = project.run(&["check", "--base", "main", "--format", "markdown"]);
    assert_eq!(run.code, 0);
    assert_has(
        run.stdout,
        "Waived by this change\n\n- `default/app` lacks `watch` on `pods`: granted by hand",
    );
}

#[test]
fn a_base_needs_git() {
    assert_has(
        check(&project(), BASE).stderr,
        "--base needs a git checkout",
    );
}
