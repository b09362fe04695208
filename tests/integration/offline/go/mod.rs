//! What is read from Go source.

mod alternatives;
mod csi;
pub mod dependencies;
mod escalation;
mod guesses;
mod limits;
pub mod module_proxy;
mod newer;
mod optional;
mod workloads;
mod wrong_program;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::Project;

const PREAMBLE: &str = include_str!("programs/preamble.go");

fn deployment(name: &str, container: &str) -> String {
    format!(
        "---\n{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {name}, namespace: ops}}, spec: {{template: {{spec: {{\
         serviceAccountName: {name}, volumes: [{{name: settings, configMap: {{name: settings}}}}, {{name: secret, secret: {{secretName: settings}}}}], \
         containers: [{{name: main, {container}}}]}}}}}}}}\n"
    )
}

/// Grants the account of `project` one verb on a core resource, everywhere.
fn grant(resource: &str, verb: &str) -> String {
    let version = "apiVersion: rbac.authorization.k8s.io/v1, metadata: {name: granted}";
    format!(
        "{{{version}, kind: ClusterRole, rules: [{{apiGroups: [''], resources: [{resource}], verbs: [{verb}]}}]}}\n---\n\
         {{{version}, kind: ClusterRoleBinding, roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: granted}}, \
         subjects: [{{kind: ServiceAccount, name: beacon, namespace: ops}}]}}"
    )
}

/// A project from text in which each `-- path --` line starts a file. A Go file with no package clause
/// is a `main` with the usual imports. `container` has fields of the container that runs it.
fn project(text: &str) -> Project {
    let project = Project::new(&[
        ("go.mod", "module example.dev/beacon\n"),
        ("container", ""),
        ("objects", ""),
    ]);
    for section in format!("\n{text}").split("\n-- ").skip(1) {
        let (path, content) = section.split_once(" --\n").unwrap();
        let preamble = if path.ends_with(".go") && !content.contains("package ") {
            PREAMBLE
        } else {
            ""
        };
        project.write(path, format!("{preamble}{content}\n"));
    }
    let container = format!(
        "image: example.dev/beacon, {}",
        project.read("container").trim()
    );
    project.write(
        "manifests.yaml",
        project.read("objects") + &deployment("beacon", &container),
    );
    project
}

/// The flags that read `manifests.yaml` and ask for a JSON report.
const JSON_OF_MANIFESTS: &[&str] = &[
    "--manifests",
    "manifests.yaml",
    "-n",
    "ops",
    "--format",
    "json",
];

/// The JSON report of a check of `manifests.yaml`, with `more` flags.
fn check(project: &Project, more: &[&str]) -> Value {
    project
        .run(&[&["check"], JSON_OF_MANIFESTS, more].concat())
        .json()
}

fn needs(project: &Project) -> Value {
    let run = project.run(&[&["needs"], JSON_OF_MANIFESTS].concat());
    assert_eq!(run.code, 0, "{run:?}");
    run.json()
}

/// One line for each resource, scope and certainty, with its verbs.
fn summary(report: &Value) -> String {
    let mut lines: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for need in report["needs"].as_array().unwrap() {
        let text = |field: &str| need[field].as_str().unwrap_or_default();
        let resource = format!("{}.{}", text("resource"), text("group"));
        let scope = need["namespace"].as_str().unwrap_or(text("scope"));
        let verbs = lines
            .entry(format!(
                "{} {scope} {}",
                resource.trim_end_matches('.'),
                text("certainty")
            ))
            .or_default();
        verbs.push(text("verb"));
        verbs.dedup();
    }
    lines
        .into_iter()
        .map(|(what, verbs)| format!("{what}: {}\n", verbs.join(" ")))
        .collect()
}

/// Each program's `needs` section is all that it must need.
macro_rules! programs {
    ($($name:ident),* $(,)?) => {$(
        #[test]
        fn $name() {
            let text = include_str!(concat!("programs/", stringify!($name), ".txt"));
            let project = project(text);
            assert_eq!(summary(&needs(&project)).trim(), project.read("needs").trim());
        }
    )*};
}

programs!(
    typed_clients,
    informers,
    dynamic_clients,
    generated_clientset,
    cached_reads,
    cache_options,
    helpers_and_generics,
    callbacks,
    owner_references,
    events_and_elections,
    flags_and_environment,
    files_and_gates,
    gates_in_a_registry,
    subcommands,
    other_clusters,
    workload_clusters,
    graphql_resolvers,
    borrowed_options,
    gates_with_variables,
    tested_permissions,
    setup_with_settings,
    granted_roles,
    libraries,
    routes,
    flag_libraries,
    urfave_commands,
    urfave_aliases,
    kong_commands,
    control_flow,
    frameworks,
    converted_objects,
    needs_that_do_not_bite,
    shared_registry,
    own_groups,
    handed_to_libraries,
    settings_that_decide_nothing,
    newer_clients,
    newer_resources,
    multiple_clusters,
    changed_owners,
    applied_objects,
    queued_objects,
    unknown_clients,
    settings_in_secrets,
    fields_that_are_set,
    library_interfaces,
    long_registry,
    kinds_in_tables,
    hub_and_member,
    docopt_options,
    events_without_namespace,
    table_of_libraries,
    wrangler_controllers,
    knative_injection,
    reconciled_objects,
    options_of_frameworks,
    settings_in_a_context,
    given_kubeconfig,
    linked_variables,
    kinds_of_other_projects,
    required_settings,
    second_kubeconfig,
    impersonation,
    flags_with_callbacks,
    library_constants,
    method_values,
);

#[test]
fn a_scheduler_needs_the_informers_of_its_version() {
    let needs_with = |version: &str, arguments: &str| {
        summary(&needs(&project(&format!(
            "-- go.mod --\nmodule example.dev/beacon\n\nrequire k8s.io/client-go {version}\n\
             -- container --\nargs: [{arguments}]\n\
             -- main.go --\npackage main\n\nimport \"k8s.io/kubernetes/cmd/kube-scheduler/app\"\n\n\
             func main() {{ app.NewSchedulerCommand() }}"
        ))))
    };
    let attachments = "volumeattachments.storage.k8s.io cluster likely: list watch";
    assert!(needs_with("v0.31.0", "").contains("pods/binding cluster likely: create"));
    assert!(!needs_with("v0.31.0", "").contains(attachments));
    assert!(needs_with("v0.32.0", "").contains(attachments));
    assert_eq!(
        needs_with("v0.32.0", "--kubeconfig=/etc/scheduler.conf"),
        ""
    );
}

#[test]
fn a_program_that_is_started_under_a_link_runs_the_part_with_that_name() {
    let project = project(
        "-- Dockerfile --\nFROM golang\nRUN go build -o /all . && ln -s /all /beacon-agent\n\
         -- container --\ncommand: [/beacon-agent]\n\
         -- main.go --\nfunc main() {\nswitch os.Args[0] {\n\
         case \"/beacon-agent\": kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})\n\
         default: kube.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})\n}\n}",
    );
    assert_eq!(summary(&needs(&project)), "nodes cluster certain: list\n");
}

#[test]
fn objects_that_are_all_copied_from_each_other_are_followed_in_full() {
    let mut program = "-- main.go --\nfunc main() {\n".to_owned();
    let mut objects = Vec::new();
    for index in 0..40 {
        program += &format!("type kind{index} struct {{ metav1.ObjectMeta }}\n");
        objects.push(format!("&kind{index}{{}}"));
    }
    program += &format!(
        "objects := []any{{{}}}\nfor _, object := range objects {{\n*object = *objects[0]\nobject.SetLabels(object.Labels)\n}}\n\
         kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{{}})\n}}",
        objects.join(", ")
    );
    assert_eq!(
        summary(&needs(&project(&program))),
        "nodes cluster certain: list\n"
    );
}

#[test]
fn the_example_operator_is_understood_in_full() {
    let report = Project::example()
        .run(&["needs", "--format", "json"])
        .json();
    assert_eq!(report["coverage"][0]["package"], "cmd/beacon-operator");
    assert_eq!(report["coverage"][0]["unresolved"], 0);
    let status = report["needs"]
        .as_array()
        .unwrap()
        .iter()
        .find(|need| need["resource"] == "beacons/status");
    let path = &status.unwrap()["evidence"][0]["call_path"];
    assert_eq!(path[0], "main.main");
    assert_eq!(path[2], "controller.BeaconReconciler.Reconcile");
}

#[test]
fn a_marker_alone_is_a_note() {
    let project = Project::example();
    let marker =
        "// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get\ntype BeaconReconciler";
    project.replace("pkg/controller/beacon.go", "type BeaconReconciler", marker);
    let report = project.run(&["check", "--format", "json"]).json();
    let findings = report["findings"].as_array().unwrap();
    assert_eq!(findings.len(), 1, "{report}");
    assert_eq!(
        (&findings[0]["resource"], &findings[0]["severity"]),
        (&"deployments".into(), &"note".into())
    );
}

#[test]
fn a_marker_stands_in_for_a_controller_that_runs_in_a_library() {
    let findings_with = |main: &str| {
        let report = check(
            &project(&format!(
                "-- objects --\n{}\n-- main.go --\n\
             // +kubebuilder:rbac:groups=example.dev,resources=beacons,verbs=watch;update\n\
             // +kubebuilder:rbac:groups=\"\",resources=nodes,verbs=list\n\n\
             func main() {{ kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{{}}); {main} }}",
                grant("nodes", "list")
            )),
            &[],
        );
        let mut found = Vec::new();
        for finding in report["findings"].as_array().unwrap() {
            if finding["resource"] == "beacons" {
                found.push(format!(
                    "{} {}",
                    finding["severity"].as_str().unwrap(),
                    finding["verb"].as_str().unwrap()
                ));
            }
        }
        found
    };
    assert_eq!(
        findings_with("framework.Run(kube)"),
        ["warning watch", "note update"]
    );
    assert_eq!(findings_with(""), ["note update", "note watch"]);
}

#[test]
fn a_role_does_not_serve_a_program_whose_watch_namespace_is_empty() {
    let role = grant("pods", "list").replace("ClusterRole", "Role");
    let lacks_pods = |namespace: &str| {
        let report = check(
            &project(&format!(
                "-- objects --\n{role}\n-- container --\nenv: [{{name: WATCH_NAMESPACE, value: '{namespace}'}}]\n\
             -- main.go --\nfunc main() {{ kube.CoreV1().Pods(framework.GetWatchNamespace()).List(ctx, metav1.ListOptions{{}}) }}"
            )),
            &[],
        );
        let mut findings = report["findings"].as_array().unwrap().iter();
        findings.any(|finding| finding["resource"] == "pods")
    };
    assert!(lacks_pods(""));
    assert!(!lacks_pods("ops"));
}

#[test]
fn a_generated_role_stands_in_for_markers() {
    let project = project(
        "-- main.go --\nfunc main() { informers.NewSharedInformerFactory(kube, 0).Core().V1().Pods().Informer() }\n\
         -- config/rbac/role.yaml --\n{kind: ClusterRole, metadata: {name: manager}, rules: [{apiGroups: [''], resources: [nodes], verbs: [get]}]}",
    );
    let report = check(&project, &[]);
    let drift = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|finding| finding["rule"] == "marker-drift");
    assert_eq!(
        drift.unwrap()["evidence"][0]["path"],
        "config/rbac/role.yaml"
    );
}

#[test]
fn a_library_that_is_given_the_client_is_unchecked() {
    let report = needs(&project(
        "-- main.go --\nfunc main() { framework.Run(kube) }",
    ));
    assert_eq!(
        report["unchecked"][0]["what"],
        "the library example.dev/framework"
    );
    assert_eq!(report["coverage"][0]["unresolved"], 1);
}

#[test]
fn a_read_that_may_go_either_way_needs_one_of_them() {
    let program = "-- main.go --\nfunc main() {\n\
         manager, _ := ctrl.NewManager(config, ctrl.Options{NewClient: func() {}})\n\
         manager.GetClient().Get(ctx, outside.Key(), &corev1.Node{})\n}";
    assert_eq!(
        summary(&needs(&project(program))),
        "nodes cluster likely: get list watch\n"
    );
    let granted = project(&format!(
        "{program}\n-- objects --\n{}",
        grant("nodes", "get")
    ));
    assert_eq!(
        summary(&needs(&granted)),
        "nodes cluster possible: get list watch\n"
    );
}

#[test]
fn a_call_that_would_be_refused_for_many_kinds_at_once_is_doubted() {
    let deleting = |kinds: &[&str]| {
        let objects: Vec<_> = kinds
            .iter()
            .map(|kind| format!("&corev1.{kind}{{}}"))
            .collect();
        summary(&needs(&project(&format!(
            "-- main.go --\nfunc main() {{\ndirect, _ := client.New(config, client.Options{{}})\n\
             for _, object := range []client.Object{{{}}} {{ direct.Delete(ctx, object) }}\n}}",
            objects.join(", ")
        ))))
    };
    let kinds = ["Pod", "Secret", "Service", "ConfigMap", "Node", "Namespace"];
    assert_eq!(deleting(&kinds[..5]).matches("likely").count(), 5);
    assert_eq!(deleting(&kinds).matches("possible").count(), 6);
}

#[test]
fn a_role_that_the_code_binds_may_meet_a_need() {
    let project = project(
        "-- objects --\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: tenant}, \
         rules: [{apiGroups: [''], resources: [secrets], verbs: [create]}]}\n\
         -- main.go --\nfunc main() {\n\
         binding := &rbacv1.RoleBinding{RoleRef: rbacv1.RoleRef{Name: \"tenant\"}}\n\
         kube.RbacV1().RoleBindings(outside.Name()).Create(ctx, binding, metav1.CreateOptions{})\n\
         kube.CoreV1().Secrets(outside.Name()).Create(ctx, nil, metav1.CreateOptions{})\n}",
    );
    assert!(summary(&needs(&project)).ends_with("secrets unknown possible: create\n"));
}

#[test]
fn only_credentials_that_are_really_given_make_a_client_anothers() {
    let impersonating = |user: &str| {
        needs(&project(&format!(
            "-- main.go --\nfunc main() {{\nown := ctrl.GetConfigOrDie()\n\
             own.Impersonate = rest.ImpersonationConfig{{UserName: {user}}}\n\
             kubernetes.NewForConfigOrDie(own).CoreV1().Nodes().List(ctx, metav1.ListOptions{{}})\n}}"
        )))
    };
    assert_eq!(
        summary(&impersonating(r#"os.Getenv("AS")"#)),
        "nodes cluster certain: list\n"
    );
    let report = impersonating(r#""auditor""#);
    assert_eq!(
        (summary(&report).as_str(), &report["unchecked"][0]["what"]),
        (
            "users cluster certain: impersonate\n",
            &"the program in .".into()
        )
    );
}
