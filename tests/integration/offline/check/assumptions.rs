//! Charts that do not render with their default values.

use super::*;

const GUARD_FILE: &str = "chart/templates/guard.yaml";
const VALUES_FILE: &str = "chart/values.yaml";
const BASE: &[&str] = &["--base", "main"];

fn guarded_by(template: &str, values: &str) -> Project {
    let project = project();
    project.write(GUARD_FILE, template);
    project.write(VALUES_FILE, values);
    project
}

/// Each assumption of a check that passes, as `kind name`, in alphabetical order.
#[track_caller]
fn assumed(project: &Project, args: &[&str]) -> String {
    let run = check(project, args);
    assert_eq!(run.code, 0, "{}", run.stderr);
    let report = run.json();
    let mut all = Vec::new();
    for entry in report["assumed"].as_array().unwrap() {
        all.push(
            ["kind", "name"]
                .map(|key| entry[key].as_str().unwrap())
                .join(" "),
        );
    }
    all.sort();
    all.join(", ")
}

#[test]
fn a_required_value_is_found_however_the_template_refers_to_it() {
    for template in [
        r#"# {{ required "x" .Values.auth.token }}"#,
        r#"# {{ $.Values.auth.token | required "x" | quote }}"#,
        r#"# {{ required "x" (.Values.auth).token }}"#,
        r#"# {{ required "x" (tpl (default "" .Values.auth.token) .) }}"#,
        r#"# {{ required "x" (trimSuffix "/" .Values.auth.token) }}"#,
        r#"# {{ required "x" (index .Values "auth" "token") }}"#,
        r#"# {{ required "x" (dig "token" "" .Values.auth) }}"#,
        "# {{ required\n \"x\"\n .Values.auth.token }}",
        "{{ with .Values.auth }}\n# {{ required \"x\" .token }}\n{{ end }}",
        "{{ $auth := .Values.auth }}\n# {{ required (printf \"%s!\" .Chart.Name) $auth.token }}",
        r#"{{ range list "token" }}# {{ required (printf "set auth.%s" .) (get $.Values.auth .) }}{{ end }}"#,
    ] {
        let project = guarded_by(template, "auth: {user: a}");
        assert_eq!(
            assumed(&project, &[]),
            "placeholder auth.token",
            "{template}"
        );
    }
    let without_parent = guarded_by(r#"# {{ required "x" .Values.auth.token }}"#, "");
    assert_eq!(assumed(&without_parent, &[]), "placeholder auth.token");
}

#[test]
fn a_value_that_a_helper_requires_is_found() {
    for (call, helper) in [
        (".", r#"{{ required "no token" .Values.auth.token }}"#),
        (".Values.auth", r#"{{ required "no token" .token }}"#),
        (
            r#"(dict "what" "it" "value" .Values.auth.token)"#,
            r#"{{ required (printf "%s is missing" .what) .value }}"#,
        ),
        (
            ".",
            r#"{{ if empty .Values.auth.token }}{{ fail "no" }}{{ end }}"#,
        ),
    ] {
        let project = guarded_by(
            &format!("# {{{{ include \"need\" {call} }}}}"),
            "auth: {user: a}",
        );
        let helper = format!("{{{{- define \"need\" -}}}}\n{helper}\n{{{{- end }}}}");
        project.write("chart/templates/_helpers.tpl", &helper);
        assert_eq!(assumed(&project, &[]), "placeholder auth.token", "{helper}");
    }
}

#[test]
fn a_guard_on_an_empty_value_is_satisfied() {
    let values = "a: ''\nb: ''\nlist: []\nmap: {}\naccept: false";
    for (template, expected) in [
        (
            r#"{{ if not .Values.a }}{{ fail "no" }}{{ end }}"#,
            "placeholder a",
        ),
        (
            r#"{{ if .Values.a }}{{ else }}{{ fail "no" }}{{ end }}"#,
            "placeholder a",
        ),
        (
            r#"{{ if and (eq .Values.a "") (not .Values.b) }}{{ fail "one" }}{{ end }}"#,
            "placeholder a",
        ),
        (
            r#"{{ if not (and .Values.a .Values.b) }}{{ fail "both" }}{{ end }}"#,
            "placeholder a, placeholder b",
        ),
        (
            "{{ if not .Values.list }}{{ fail \"no\" }}{{ end }}\n# {{ range .Values.list }}{{ .name }}{{ end }}",
            "placeholder list",
        ),
        (
            r#"{{ if not .Values.map }}{{ fail "no" }}{{ end }}"#,
            "placeholder map",
        ),
        (
            r#"{{ if not .Values.accept }}{{ fail "no" }}{{ end }}"#,
            "switch accept",
        ),
        (
            "{{ $all := list }}\n{{ if not .Values.b }}\n{{ $all = append $all \"something is missing\" }}\n{{ end }}\n\
             {{ if $all }}\n{{ fail (join \", \" $all) }}\n{{ end }}",
            "placeholder b",
        ),
    ] {
        assert_eq!(
            assumed(&guarded_by(template, values), &[]),
            expected,
            "{template}"
        );
    }
}

#[test]
fn many_required_values_cost_one_more_render() {
    let lines = (0..30).map(|n| format!("# {{{{ required \"x\" .Values.v{n} }}}}\n"));
    let project = guarded_by(&lines.collect::<String>(), "v0: given");
    assert_eq!(assumed(&project, &[]).matches("placeholder").count(), 29);
    assert_eq!(count_helm_calls(&project, &[]), 2);
}

#[test]
fn the_search_stops_at_its_limit_and_says_so() {
    let guard = |n| format!("{{{{ if not .Values.v{n} }}}}{{{{ fail \"no\" }}}}{{{{ end }}}}\n");
    let project = guarded_by(&(0..30).map(guard).collect::<String>(), "");
    let run = check(&project, &[]);
    assert_eq!(run.code, 2);
    assert_has(&run.stderr, "It got this far with a placeholder for `v0`");
    assert_has(&run.stderr, "stopped at its limit of 16 renders");
    assert_has(&run.stderr, "give them with `--set` or `-f`");
}

#[test]
fn a_subcharts_values_are_filled_under_its_alias_whether_or_not_it_is_packed() {
    let project = project();
    let dependency = "dependencies:\n- {name: inner, version: 1.0.0, alias: other}\n";
    project.write("chart/Chart.yaml", format!("{CHART}{dependency}"));
    project.write(
        "chart/charts/inner/Chart.yaml",
        CHART.replace("app", "inner"),
    );
    project.write("chart/charts/inner/values.yaml", "given: a\nsite: ''");
    project.write(
        "chart/charts/inner/templates/a.yaml",
        "# {{ required \"x\" .Values.given }}\n# {{ required \"x\" .Values.site }}\n\
         # {{ required \"x\" .Values.global.zone }}",
    );
    let expected = "placeholder global.zone, placeholder other.site";
    assert_eq!(assumed(&project, &[]), expected);

    let charts = project.path().join("chart/charts");
    let mut helm = std::process::Command::new("helm");
    let packed = helm
        .current_dir(&charts)
        .args(["package", "inner"])
        .output();
    assert!(packed.unwrap().status.success());
    std::fs::remove_dir_all(charts.join("inner")).unwrap();
    assert_eq!(assumed(&project, &[]), expected);
}

#[test]
fn ci_values_are_used_only_as_far_as_they_are_needed() {
    let guard =
        r#"{{ if not (has .Values.cloud (list "one" "two")) }}{{ fail "which?" }}{{ end }}"#;
    let project = guarded_by(guard, "cloud: ''");
    project.write("chart/ci/one-values.yaml", "cloud: one\nother: true");
    assert_eq!(assumed(&project, &[]), "ci-value cloud");
    project.write(VALUES_FILE, "cloud: change-me");
    assert_eq!(assumed(&project, &[]), "ci-file ci/one-values.yaml");
    project.write(VALUES_FILE, "cloud: two");
    assert_eq!(assumed(&project, &[]), "");
    assert_eq!(count_helm_calls(&project, &[]), 1);
}

#[test]
fn only_the_apis_that_a_guard_asks_for_are_offered() {
    for (template, expected) in [
        (
            "{{ $has := .Capabilities.APIVersions.Has \"a.dev/v1/Thing\" }}\n{{ if not $has }}\n{{ fail \"no\" }}\n{{ end }}",
            "api-version a.dev/v1/Thing",
        ),
        (
            "{{ range list \"a.dev/v1\" \"b.dev/v2\" }}\n{{ if not ($.Capabilities.APIVersions.Has .) }}\n\
             {{ fail \"no\" }}\n{{ end }}\n{{ end }}",
            "api-version a.dev/v1, api-version b.dev/v2",
        ),
    ] {
        let optional =
            "\n{{ if .Capabilities.APIVersions.Has \"optional.dev/v1\" }}\n# yes\n{{ end }}";
        let project = guarded_by(&format!("{template}{optional}"), "");
        assert_eq!(assumed(&project, &[]), expected);
    }
}

#[test]
fn the_nearest_version_that_the_chart_accepts_is_chosen() {
    let project = project();
    for (range, version) in [
        (">=1.22.0-0 <1.30.0-0", "1.29.0"),
        (">= v1.36.2", "1.36.2"),
        ("1.20 - 1.25 || ~1.27.3", "1.27.3"),
        ("1.28.x", "1.28.0"),
    ] {
        project.write("chart/Chart.yaml", format!("{CHART}kubeVersion: '{range}'"));
        assert_eq!(assumed(&project, &[]), format!("kube-version {version}"));
    }
    let run = check(&project, &["--kube-version", "1.34.0"]);
    assert_eq!(run.code, 2);
    assert_has(run.stderr, "Choose a version with `--kube-version`");

    let guard = r#"{{ if semverCompare ">=1.31-0" .Capabilities.KubeVersion.Version }}{{ fail "no" }}{{ end }}"#;
    assert_eq!(assumed(&guarded_by(guard, ""), &[]), "kube-version 1.30.0");
}

#[test]
fn what_the_user_set_is_never_overridden() {
    let project = guarded_by(r#"# {{ required "set site" .Values.site }}"#, "site: ''");
    assert_eq!(assumed(&project, &["--set", "site=a"]), "");
    project.write("chart/ci/a-values.yaml", "site: a");
    project.write("mine.yaml", "site: ''");
    for flags in [["--set", "site="], ["-f", "mine.yaml"]] {
        let run = check(&project, &flags);
        assert_eq!(run.code, 2);
        assert_has(run.stderr, "set site");
    }
}

#[test]
fn each_format_says_what_was_assumed_and_nothing_of_the_charts_message() {
    let project = guarded_by(r#"# {{ required "@all <b>now</b>" .Values.site }}"#, "");
    for [command, format] in [
        ["check", "text"],
        ["check", "markdown"],
        ["needs", "text"],
        ["needs", "roles"],
    ] {
        let run = project.run(&[command, "--format", format]);
        assert_has(
            &run.stdout,
            "`chart` was rendered with a placeholder for `site`",
        );
        assert_has(&run.stdout, "`--set`");
        assert!(!run.stdout.contains("now"), "{run:?}");
    }
}

#[test]
fn a_change_that_requires_another_value_breaks_the_chart() {
    let old = "# {{ required \"x\" .Values.old }}\n";
    let project = guarded_by(old, "");
    project.commit();
    project.write(GUARD_FILE, format!("\n{old}"));
    assert_eq!(assumed(&project, BASE), "placeholder old");

    project.write(
        GUARD_FILE,
        format!("{old}# {{{{ required \"x\" .Values.new }}}}"),
    );
    project.write(SETTINGS, need("watch", "pods"));
    let run = check(&project, BASE);
    assert_eq!(run.code, 2);
    assert_eq!(findings(&run), ["error declared-need watch pods"]);
    assert_has(
        run.stderr,
        "guard.yaml:2: this change breaks the chart: it now renders only with a placeholder for `new`",
    );

    project.write(SETTINGS, "[[chart]]\npath = 'chart'\nset = ['new=a']");
    assert_eq!(check(&project, BASE).code, 0);
}
