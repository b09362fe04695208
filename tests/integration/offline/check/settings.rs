//! `.bowsprit.toml`.

use serde_json::json;

use super::*;

#[test]
fn a_mistake_is_refused_with_advice() {
    let cases = [
        (
            "[[chart]]\npath = 'chart'\nnamspace = 'x'",
            ".bowsprit.toml:3: unknown key `chart[0].namspace`; did you mean `namespace`?",
        ),
        ("[[charts]]\npath = 'chart'", "did you mean `chart`?"),
        (
            "[[chart]]\nrelease = 'x'",
            "takes either `path` or `manifests`",
        ),
        (
            "[[chart]]\npath = 'chart'\nruns = ['sidecar']",
            "expected NAMESPACE/ACCOUNT=PACKAGE",
        ),
        (
            "[[chart]]\npath = 'chart'\nvalues = ['no.yaml']",
            "no.yaml: no such file",
        ),
        ("[[waiver]]\nrule = 'dead-rule'", "missing field `reason`"),
        (
            "[[waiver]]\nreason = 'all of it'",
            "cannot waive everything",
        ),
        (
            "[[waiver]]\nrule = 'dead-rules'\nreason = 'x'",
            "did you mean `dead-rule`?",
        ),
    ];
    let project = project();
    for (settings, cure) in cases {
        project.write(SETTINGS, settings);
        let run = check(&project, &[]);
        assert_eq!(run.code, 2, "{settings}");
        assert_has(run.stderr, cure);
    }
}

#[test]
fn a_finding_names_the_profiles_that_have_it() {
    let project = project();
    add_rules(
        &project,
        "{{- if not .Values.cloud }}\n  - {apiGroups: [''], resources: [pods], verbs: [watch]}\n{{- end }}",
    );
    let profile =
        |name: &str| format!("[[chart.profile]]\nname = '{name}'\nset = ['cloud={name}']\n");
    let chart = format!(
        "[[chart]]\npath = './chart/'\n{}{}",
        profile("one"),
        profile("two")
    );
    project.write(SETTINGS, chart + &need("watch", "pods"));
    let run = check(&project, &[]);
    assert_eq!(findings(&run), ["error declared-need watch pods"]);
    assert_eq!(run.json()["findings"][0]["profiles"], json!(["one", "two"]));
    assert_has(
        message(&run),
        "behind `if not .Values.cloud` (chart/templates/rbac.yaml:9)",
    );
}

#[test]
fn a_waiver_accepts_only_what_it_names_and_is_reported_when_unused() {
    let project = project();
    let waiver = "[[waiver]]\naccount = 'app'\nverbs = ['watch']\nresources = ['pods']\nreason = 'polls instead'\n";
    project.write(
        SETTINGS,
        need("watch", "pods") + &need("delete", "pods") + waiver,
    );
    let run = check(&project, &[]);
    assert_eq!(findings(&run), ["error declared-need delete pods"]);
    assert_eq!(run.json()["waived"][0]["reason"], "polls instead");

    project.write(SETTINGS, waiver);
    let run = check(&project, &[]);
    assert_eq!(
        (run.code, findings(&run)),
        (0, vec!["note unused-waiver".into()])
    );
}

#[test]
fn flags_win_over_a_config_file_kept_elsewhere() {
    let elsewhere = Project::new(&[(
        "a.toml",
        &format!(
            "[[chart]]\npath = 'chart'\nnamespace = 'one'\n{}",
            need("watch", "pods")
        ),
    )]);
    let (project, config) = (project(), elsewhere.path().join("a.toml"));
    let account = |flags: &[&str]| {
        check(
            &project,
            &[&["--config", config.to_str().unwrap()], flags].concat(),
        )
        .json()["findings"][0]["account"]
            .clone()
    };
    assert_eq!(account(&[]), "system:serviceaccount:one:app");
    assert_eq!(
        account(&["--chart", "chart", "--namespace", "two"]),
        "system:serviceaccount:two:app"
    );
}

#[test]
fn a_prohibition_that_can_match_nothing_is_reported() {
    let project = project();
    project.write(SETTINGS, need("*", "deployments").replace("need", "never"));
    let run = check(&project, &[]);
    assert_eq!(findings(&run), ["warning dead-rule deployments"]);
    assert_has(
        message(&run),
        "In a `[[never]]`, `deployments` is not in `\"\"`. Did you mean the group `apps`?",
    );
}

#[test]
fn a_prohibition_of_everything_ignores_what_every_account_has() {
    let project = project();
    let never = |account: &str| {
        format!("[[never]]\naccount = '{account}'\nverbs = ['*']\ngroup = '*'\nresources = ['*']\n")
    };
    project.write(SETTINGS, never("default") + &never("app"));
    let run = check(&project, &[]);
    assert_eq!(findings(&run), ["error prohibited * *"]);
    assert_has(message(&run), "rule 1 of ClusterRole app");
}

#[test]
fn a_flag_that_is_empty_or_could_have_no_effect_is_refused() {
    let project = project();
    for flags in [
        &["-n", ""][..],
        &["--installer", ""],
        &["--manifests", WORKLOAD_FILE, "--set", "a=b"],
    ] {
        assert_eq!(check(&project, flags).code, 2, "{flags:?}");
    }
}
