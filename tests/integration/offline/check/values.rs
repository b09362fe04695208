//! What a value does is found by rendering with it changed: for a missing rule that is behind it,
//! and for `--explore`.

use serde_json::json;

use super::*;

const VALUES: &str = "chart/values.yaml";
const NODES_RULE: &str = "  - {apiGroups: [''], resources: [nodes], verbs: [list]}";
const ERROR: &str = "error missing-permission list nodes";
const WARNING: &str = "warning missing-permission list nodes";

/// A project whose program lists pods in the namespace `--only`, and lists nodes if `condition` holds.
fn listing_nodes_if(condition: &str) -> Project {
    let project = project();
    project.write("go.mod", "module example.dev/app\n\ngo 1.24\n");
    let main = r#"package main

import (
	"context"
	"flag"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

func main() {
	only := flag.String("only", "", "")
	route := flag.String("route", "", "")
	nodes := flag.Bool("nodes", false, "")
	flag.Parse()
	config, _ := rest.InClusterConfig()
	api := kubernetes.NewForConfigOrDie(config)
	api.CoreV1().Pods(*only).List(context.TODO(), metav1.ListOptions{})
	api.CoreV1().Pods(*only).Get(context.TODO(), "a", metav1.GetOptions{})
	if CONDITION {
		api.CoreV1().Nodes().List(context.TODO(), metav1.ListOptions{})
	}
}
"#;
    project.write("main.go", main.replace("CONDITION", condition));
    project
}

fn set_arguments(project: &Project, arguments: &str) {
    project.replace(WORKLOAD_FILE, "args: []", &format!("args: [{arguments}]"));
}

fn add_nodes_rule_behind(project: &Project, opening: &str) {
    add_rules(project, &format!("{opening}\n{NODES_RULE}\n{{{{- end }}}}"));
}

#[test]
fn a_value_excuses_a_need_only_if_the_pod_sees_it_and_the_need_may_depend_on_it() {
    let note = "note missing-permission list nodes";
    let (unseen, seen) = ("'--route=$(T)'", "'--route=$(T){{ .Values.extra }}'");
    for (condition, arguments, finding, sentence) in [
        ("true", unseen, WARNING, "does not change the pod's"),
        ("true", seen, WARNING, "makes this call either way"),
        (
            "*route != \"\"",
            unseen,
            WARNING,
            "does not change the pod's",
        ),
        ("*route != \"\"", seen, note, "also changes how the pod is"),
    ] {
        let project = listing_nodes_if(condition);
        project.write(VALUES, "extra: false");
        set_arguments(&project, arguments);
        add_nodes_rule_behind(&project, "{{- if .Values.extra }}");
        let run = check(&project, &[]);
        assert_eq!(findings(&run), [finding], "{condition} {arguments}");
        assert_has(
            message(&run),
            "behind `if .Values.extra` (chart/templates/rbac.yaml:9)",
        );
        assert_has(message(&run), "`--set extra=true` adds the rule");
        assert_has(message(&run), sentence);
    }
}

#[test]
fn a_pod_sees_the_configuration_that_it_mounts_or_is_told_the_name_of() {
    let mount = "\n          envFrom: [{configMapRef: {name: a}}, {secretRef: {name: a}}]";
    for (kind, more, severity) in [
        ("v1, kind: ConfigMap, data", mount, "note"),
        ("v1, kind: Secret, stringData", mount, "note"),
        ("v1, kind: ConfigMap, data", "", "warning"),
        (
            "example.dev/v1, kind: AppConfig, spec",
            "\n          env: [{name: SETTINGS, value: a}]",
            "note",
        ),
    ] {
        let project = listing_nodes_if("*route != \"\"");
        project.write(VALUES, "extra: false");
        let arguments = format!("args: ['--route=$(T)']{more}");
        project.replace(WORKLOAD_FILE, "args: []", &arguments);
        let object = "{metadata: {name: a}, apiVersion: KIND: {extra: '{{ .Values.extra }}'}}";
        project.write("chart/templates/a.yaml", object.replace("KIND", kind));
        add_nodes_rule_behind(&project, "{{- if .Values.extra }}");
        assert_eq!(
            findings(&check(&project, &[])),
            [format!("{severity} missing-permission list nodes")],
            "{kind} {more}"
        );
    }
}

#[test]
fn the_change_that_makes_a_condition_true_is_found_and_proved() {
    let project = listing_nodes_if("true");
    let values = "{yes_: true, no_: false, mode: a, list: [a], count: 1, ns: {watchNamespace: ''}}";
    project.write(VALUES, values);
    project.write(
        "chart/templates/_helpers.tpl",
        "{{ define \"both\" }}{{ .Values.list }}{{ .Values.mode }}{{ end }}\n\
         {{ define \"on\" }}{{ if .Values.no_ }}true{{ end }}{{ end }}",
    );
    for (opening, change) in [
        (
            "{{- if and .Values.yes_ (not (empty (.Values.ns).watchNamespace)) }}",
            "--set ns.watchNamespace=default",
        ),
        (
            "{{- if and (eq .Values.mode \"b\") (gt (int .Values.count) 1) }}",
            "--set count=2 --set mode=b",
        ),
        ("{{- if has \"b\" .Values.list }}", "--set 'list={a,c,b}'"),
        ("{{- if .Values.yes_ }}\n{{- else }}", "--set yes_=false"),
        ("{{- if eq (include \"on\" .) \"true\" }}", "--set no_=true"),
    ] {
        project.write(RBAC_FILE, RBAC);
        add_nodes_rule_behind(&project, opening);
        let run = check(&project, &["--set", "list={a,c},mode=c"]);
        assert_eq!(findings(&run), [WARNING], "{opening}");
        assert_has(message(&run), &format!("`{change}` adds the rule"));
    }
}

#[test]
fn a_hidden_rule_is_an_error_if_the_change_hid_it_or_it_is_another_accounts() {
    let project = listing_nodes_if("true");
    add_rules(&project, NODES_RULE);
    project.commit();
    project.write(RBAC_FILE, RBAC);
    add_nodes_rule_behind(&project, "{{- if .Values.extra }}");
    let run = check(&project, &["--base", "HEAD"]);
    assert_eq!((run.code, findings(&run)), (1, vec![ERROR.into()]));
    project.commit();
    let run = check(&project, &["--base", "HEAD"]);
    assert_eq!(
        (run.code, listed(&run, "existing")),
        (0, vec![WARNING.into()])
    );

    let others = RBAC
        .replace("name: app", "name: other")
        .replace(
            "    namespace: {{ .Release.Namespace }}",
            "    namespace: other",
        )
        .replace("[pods]", "[nodes]");
    let rbac = format!("{RBAC}---\n{{{{- if .Values.extra }}}}\n{others}{{{{- end }}}}\n");
    project.write(RBAC_FILE, rbac);
    assert_eq!(findings(&check(&project, &[])), [ERROR]);
}

#[test]
fn a_value_is_only_tried_if_a_verdict_depends_on_it() {
    let helm_calls = |condition: &str| {
        let project = listing_nodes_if(condition);
        add_nodes_rule_behind(&project, "{{- if .Values.extra }}");
        count_helm_calls(&project, &[])
    };
    assert_eq!(helm_calls("true"), helm_calls("*nodes") + 1);
}

/// It passes as it is. `nodes` turns on a call that has no rule.
fn project_with_modes() -> Project {
    let project = listing_nodes_if("*nodes");
    project.write(
        VALUES,
        "{nodes: false, verbose: false, hostNetwork: false, rbac: {create: true}}",
    );
    set_arguments(
        &project,
        "'--nodes={{ .Values.nodes }}', '-v={{ .Values.verbose }}'",
    );
    let rbac = format!("{{{{- if .Values.rbac.create }}}}\n{RBAC}{{{{- end }}}}\n");
    project.write(RBAC_FILE, rbac);
    project
}

#[test]
fn explore_reports_what_breaks_in_another_mode_with_the_flag_that_shows_it() {
    let project = project_with_modes();
    assert_eq!(findings(&check(&project, &[])), [""; 0]);
    let run = check(&project, &["--explore"]);
    assert_eq!((run.code, findings(&run)), (1, vec![ERROR.into()]));
    assert_has(message(&run), "This happens with `--set nodes=true`.");
    assert_eq!(run.json()["findings"][0]["set"], "--set nodes=true");
    assert_eq!(
        run.json()["explored"],
        json!([
            {"chart": "chart", "set": "--set nodes=true"},
            {"chart": "chart", "set": "--set verbose=true"},
        ])
    );
    assert_eq!(
        findings(&check(&project, &["--set", "nodes=true"])),
        [ERROR]
    );

    let waiver = "explore = true\n[[waiver]]\nresources = ['nodes']\nreason = 'by hand'";
    project.write(SETTINGS, waiver);
    let run = check(&project, &[]);
    assert_eq!(findings(&run), [""; 0]);
    assert_eq!(listed(&run, "waived"), [ERROR]);
}

#[test]
fn explore_finds_a_namespaced_mode_whose_pod_is_not_told_of_it() {
    let project = listing_nodes_if("false");
    project.write(VALUES, "watchNamespace: ''");
    let kind = "{{ if .Values.watchNamespace }}Role{{ else }}ClusterRole{{ end }}";
    project.write(RBAC_FILE, RBAC.replace("ClusterRole", kind));
    let run = check(&project, &["--explore"]);
    assert_has(findings(&run).join("\n"), "missing-permission list pods");
    assert_has(message(&run), "`--set watchNamespace=default`");

    set_arguments(&project, "'--only={{ .Values.watchNamespace }}'");
    assert_eq!(findings(&check(&project, &["--explore"])), [""; 0]);
}

#[test]
fn a_change_cannot_turn_explore_off_and_is_not_blamed_for_an_old_mode() {
    let project = project_with_modes();
    project.write(SETTINGS, "explore = true");
    project.commit();
    project.write(SETTINGS, "explore = false");
    let run = check(&project, &["--base", "HEAD"]);
    assert_eq!(
        (run.code, listed(&run, "existing")),
        (0, vec![ERROR.into()])
    );

    project.replace("main.go", "Nodes()", "Namespaces()");
    assert_eq!(
        findings(&check(&project, &["--base", "HEAD"])),
        ["error missing-permission list namespaces"]
    );
}

#[test]
fn explore_says_which_modes_it_could_not_check() {
    let project = project();
    let names: Vec<String> = (10..35).map(|number| format!("g{number}: false")).collect();
    project.write(VALUES, format!("gates: {{{}}}", names.join(", ")));
    // The pod does not change, so no mode costs more than its render.
    let refuses = "{{ if .Values.gates.g10 }}{{ fail \"not alone\" }}{{ end }}";
    set_arguments(&project, &format!("{{{{ len .Values.gates }}}}{refuses}"));
    let run = check(&project, &["--explore"]);
    let unchecked = run.json()["unchecked"].to_string();
    assert_has(&unchecked, "`chart` with `--set gates.g10=true`");
    assert_has(
        &unchecked,
        "leaves 1, beginning with `--set gates.g34=true`",
    );
    assert_eq!(run.code, 0);
}

#[test]
fn a_rule_may_be_behind_a_value_in_a_role_that_is_aggregated() {
    let project = listing_nodes_if("true");
    let version = "apiVersion: rbac.authorization.k8s.io/v1";
    let roles = format!(
        "{version}\nkind: ClusterRole\nmetadata: {{name: all}}\n\
         aggregationRule: {{clusterRoleSelectors: [{{matchLabels: {{part: app}}}}]}}\n---\n\
         {version}\nkind: ClusterRoleBinding\nmetadata: {{name: all}}\nroleRef: {{kind: ClusterRole, name: all}}\n\
         subjects: [{{kind: ServiceAccount, name: app, namespace: default}}]\n"
    );
    project.write("chart/templates/aggregated.yaml", roles);
    let optional = format!(
        "{{{{- if .Values.nodes }}}}\n{version}\nkind: ClusterRole\n\
         metadata: {{name: nodes, labels: {{part: app}}}}\nrules:\n{NODES_RULE}\n{{{{- end }}}}\n"
    );
    project.write("chart/templates/optional.yaml", &optional);
    assert_eq!(alarms(&check(&project, &[])), [WARNING]);

    let unlabelled = optional.replace("part: app", "part: other");
    project.write("chart/templates/optional.yaml", unlabelled);
    assert_eq!(alarms(&check(&project, &[])), [ERROR]);
}
