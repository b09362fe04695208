//! Containers that run kubectl or a well-known image, and hooks that run too early.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::CHART;
use crate::support::{Project, project_path};

fn job(name: &str, mut container: Value) -> Value {
    container["name"] = "main".into();
    json!({
        "apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name},
        "spec": {"template": {"spec": {
            "serviceAccountName": name,
            "containers": [container],
            "volumes": [{"name": "files", "configMap": {"name": "files"}}],
        }}},
    })
}

/// Each need as `VERB RESOURCE WHERE [NAME] [DOUBT]...`, without the merely possible ones, and then why
/// anything is unchecked.
fn needs_of(objects: &[Value]) -> Vec<String> {
    let project = Project::new(&[("all.json", &json!(objects).to_string())]);
    let output = project
        .run(&[
            "needs",
            "--manifests",
            "all.json",
            "-n",
            "ops",
            "--format",
            "json",
        ])
        .json();
    let mut lines = Vec::new();
    for need in output["needs"].as_array().unwrap() {
        let place = if need["namespace"].is_null() {
            "scope"
        } else {
            "namespace"
        };
        let fields = ["verb", "resource", place, "name"].map(|field| &need[field]);
        let words = fields.into_iter().chain(need["doubts"].as_array().unwrap());
        if need["certainty"] != "possible" {
            lines.push(
                words
                    .filter_map(Value::as_str)
                    .collect::<Vec<_>>()
                    .join(" "),
            );
        }
    }
    lines.sort();
    for unchecked in output["unchecked"].as_array().unwrap() {
        lines.push(unchecked["why"].as_str().unwrap().to_owned());
    }
    lines
}

fn needs_of_script(script: &str) -> Vec<String> {
    let env = json!([
        {"name": "OWN", "valueFrom": {"fieldRef": {"fieldPath": "metadata.namespace"}}},
        {"name": "TARGET", "value": "apps"},
    ]);
    let container = json!({"image": "tools", "command": ["/bin/bash", "-euo", "pipefail", "-c", script], "env": env});
    needs_of(&[job("hook", container)])
}

#[test]
fn a_script_is_followed_through_variables_pipes_and_branches() {
    let script = r#"
        # kubectl delete nodes --all
        echo "about to run kubectl delete pods" >&2
        K="kubectl -n $(TARGET)"
        names=$($K get deploy -l 'app in (a, b)' \
            -o name 2>/dev/null | sort)
        if [[ -n "$names" && $OWN != x ]]; then
            kubectl --namespace="${OWN}" delete secret old --wait=false
        fi
        kubectl delete job once --wait=false || true
        retry() { sleep 1; }
        retry timeout 5 kubectl get ns "$UNSET"
        case "$1" in
            a|b) kubectl get cm chosen ;;
        esac
        cat <<EOF | kubectl create -f -
apiVersion: v1
kind: Service
metadata: {name: web, namespace: $TARGET}
EOF
        kubectl get pvc -A -o name | xargs -I{} kubectl delete --wait=false {}
    "#;
    let expected = [
        "create services apps",
        "delete jobs ops once failure-ignored",
        "delete persistentvolumeclaims cluster",
        "delete secrets ops old script-branch",
        "get configmaps ops chosen script-branch",
        "get namespaces cluster",
        "list deployments apps",
        "list persistentvolumeclaims cluster",
    ];
    assert_eq!(needs_of_script(script), expected);
    assert_eq!(needs_of_script(&script.replace('\n', "\r\n")), expected);
}

#[test]
fn what_a_script_does_not_show_is_unchecked() {
    for (script, why) in [
        ("kubectl delete $KIND x", "which objects"),
        (
            "kubectl apply -f https://example.dev/a.yaml",
            "which objects",
        ),
        ("kubectl get widgets", "neither built in"),
        ("kubectl get --raw /metrics", "which objects"),
        ("kubectl --kubeconfig /other get pods", "credentials"),
        (
            "kubectl config use-context other; kubectl get pods",
            "credentials",
        ),
        ("kubectl version; helm list", "other programs"),
        ("kubectl krew install x", "subcommand"),
    ] {
        let found = needs_of_script(script);
        assert!(
            found.len() == 1 && found[0].contains(why),
            "{script}: {found:?}"
        );
    }
}

#[test]
fn kubectls_arguments_for_an_unknown_image_are_only_a_guess() {
    let needs = |args: Value| needs_of(&[job("hook", json!({"image": "crds", "args": args}))]);
    let found = needs(json!(["label", "ns", "ops", "a=b"]));
    assert_eq!(found[1], "patch namespaces ops ops assumed-kubectl");
    assert!(found[2].contains("no Go source"), "{found:?}");
    assert_eq!(needs(json!(["run", "server"])).len(), 1);
}

#[test]
fn a_broken_or_hostile_script_ends() {
    for script in [
        "$(".repeat(5000),
        "a=b\n".to_owned() + &"a=$a$a\n".repeat(100),
        "`( ` ' \" <<".to_owned(),
    ] {
        let found = needs_of_script(&format!("kubectl get pods\n{script}"));
        assert_eq!(found[0], "list pods ops");
    }
}

#[test]
fn scripts_and_manifests_are_read_from_a_mounted_config_map() {
    let files = json!({
        "apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "files"},
        "data": {
            "run.sh": "#!/usr/bin/env bash\nkubectl create -f /files\n. /files/run.sh",
            "class.yaml": "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}}",
        },
    });
    for (mount, command) in [
        (
            json!({"name": "files", "mountPath": "/files/"}),
            json!(["/files/run.sh"]),
        ),
        (
            json!({"name": "files", "mountPath": "/start", "subPath": "run.sh"}),
            json!(["sh", "/start"]),
        ),
    ] {
        let mounts = json!([mount, {"name": "files", "mountPath": "/files"}]);
        let container = json!({"image": "tools", "command": command, "volumeMounts": mounts});
        assert_eq!(
            needs_of(&[files.clone(), job("hook", container)])[0],
            "create storageclasses cluster"
        );
    }
}

#[test]
fn an_images_needs_depend_on_its_version_and_its_arguments() {
    let needs = |image: &str, args: &[&str]| {
        needs_of(&[job("csi", json!({"image": image, "args": args}))]).join("\n")
    };
    let classes = "watch volumeattributesclasses cluster";
    assert!(needs("example.dev/csi-resizer:v2.0.0@sha256:00", &[]).contains(classes));
    assert!(!needs("csi-resizer:v1.14.0-eks-1", &[]).contains(classes));
    assert!(
        needs(
            "csi-resizer:v1.14.0",
            &["--feature-gates", "A=false,VolumeAttributesClass=true"]
        )
        .contains(classes)
    );
    let plain = needs(
        "csi-resizer:v2.0.0",
        &[
            "--feature-gates=VolumeAttributesClass=false",
            "-handle-volume-inuse-error=false",
        ],
    );
    assert!(
        !plain.contains(classes) && !plain.contains("pods") && !plain.contains("leases"),
        "{plain}"
    );

    assert!(
        needs("csi-provisioner:v5.0.1", &["--leader-election"]).contains("update leases ops\n")
    );
    assert!(needs("csi-provisioner:v5.0.1", &[]).contains("patch persistentvolumes cluster\n"));
    assert!(!needs("csi-provisioner:v4.0.1", &[]).contains("patch persistentvolumes"));
    let unknown = needs("csi-attacher:canary", &[]);
    assert!(unknown.contains("unknown-image-version") && unknown.ends_with("not in this version"));

    let args = [
        "patch",
        "--webhook-name=hook",
        "--namespace=ops",
        "--secret-name=tls",
        "--patch-mutating=false",
    ];
    assert_eq!(
        needs("kube-webhook-certgen:v1.5.2", &args),
        "get secrets ops tls\nget validatingwebhookconfigurations cluster hook\n\
         update validatingwebhookconfigurations cluster hook"
    );
    assert_eq!(needs("livenessprobe:v2.15.0", &[]), "");
}

#[test]
fn kubectls_needs_are_the_requests_that_a_real_api_server_recorded() {
    let recorded = project_path("conformance/recorded");
    let log = recorded.join("kubectl-audit.log.gz");
    let project = Project::new(&[]);
    project.write(
        "jobs.json",
        std::fs::read(recorded.join("kubectl-jobs.json")).unwrap(),
    );
    let args = ["needs", "--manifests", "jobs.json", "--format", "json"];
    let permissions = |output: &Value, certainty: Option<&str>| -> BTreeSet<String> {
        let needs = output["needs"].as_array().unwrap().iter();
        needs
            .filter(|need| certainty.is_none_or(|certainty| need["certainty"] == certainty))
            .map(|need| format!("{} {} {}", need["account"], need["verb"], need["resource"]))
            .collect()
    };
    let predicted = project.run(&args).json();
    assert_eq!(predicted["unchecked"], json!([]));

    let without_kubectl = project.read("jobs.json").replace("kubectl ", "other ");
    project.write("jobs.json", without_kubectl);
    let observed = project
        .run(&[&args[..], &["--audit-log", log.to_str().unwrap()]].concat())
        .json();
    let observed = permissions(&observed, None);
    assert!(observed.len() > 80, "{observed:?}");
    let none: Vec<&String> = Vec::new();
    assert_eq!(
        observed
            .difference(&permissions(&predicted, None))
            .collect::<Vec<_>>(),
        none
    );
    assert_eq!(
        permissions(&predicted, Some("certain"))
            .difference(&observed)
            .collect::<Vec<_>>(),
        none
    );
}

/// The rule and severity of each finding for a hook that lists pods. Each argument is an object's
/// `helm.sh/` annotations.
fn hook_findings(hook: &str, account: &str, binding: &str) -> Vec<String> {
    let annotated = |mut object: Value, annotations: &str| {
        for (key, value) in annotations
            .split(' ')
            .filter_map(|pair| pair.split_once('='))
        {
            object["metadata"]["annotations"][format!("helm.sh/{key}")] = value.into();
        }
        object.to_string()
    };
    let mut workload = job(
        "setup",
        json!({"image": "kubectl:1.34", "args": ["get", "pods"]}),
    );
    workload["metadata"]["name"] = "run".into();
    let service_account =
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "setup"}});
    let role_binding = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding", "metadata": {"name": "allow"},
        "roleRef": {"kind": "ClusterRole", "name": "view"},
        "subjects": [{"kind": "ServiceAccount", "name": "setup", "namespace": "default"}],
    });
    let project = Project::new(&[
        ("chart/Chart.yaml", CHART),
        ("chart/templates/job.yaml", &annotated(workload, hook)),
        (
            "chart/templates/account.yaml",
            &annotated(service_account, account),
        ),
        (
            "chart/templates/binding.yaml",
            &annotated(role_binding, binding),
        ),
    ]);
    let report = project.run(&["check", "--format", "json"]).json();
    assert_eq!(report["failures"], json!([]));
    let findings = report["findings"].as_array().unwrap().iter();
    findings
        .map(|finding| format!("{} {}", finding["severity"], finding["rule"]).replace('"', ""))
        .collect()
}

#[test]
fn a_hook_needs_its_account_and_its_role_to_exist_while_it_runs() {
    let early = "hook=pre-install hook-weight=-1";
    let cleaned_up = "hook=pre-install hook-delete-policy=hook-succeeded";
    for (hook, account, binding, expected) in [
        ("hook=pre-install", "", "", "error missing-account"),
        (
            "hook=pre-upgrade,post-delete",
            "",
            "",
            "error missing-account",
        ),
        // With equal weights, `run` comes after `allow` but before `setup`.
        (
            "hook=pre-install",
            "hook=pre-install",
            early,
            "error missing-account",
        ),
        ("hook=pre-install", early, "hook=pre-install", ""),
        ("hook=pre-install", early, "", "error missing-role"),
        ("hook=post-install", cleaned_up, "", "error missing-account"),
        ("hook=post-delete", early, "resource-policy=keep", ""),
        ("hook=post-install,pre-delete", "", "", ""),
    ] {
        assert_eq!(
            hook_findings(hook, account, binding).join(", "),
            expected,
            "{hook}; {account}; {binding}"
        );
    }
}
