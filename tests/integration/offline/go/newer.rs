//! Clients and clusters that are newer than the models.

use serde_json::Value;

use super::{grant, needs, project};

fn findings(text: &str) -> Vec<Value> {
    let arguments = ["check", "--manifests", "manifests.yaml", "--format", "json"];
    let report = project(text).run(&arguments).json();
    let mut findings = report["findings"].as_array().unwrap().clone();
    findings.retain(|finding| finding["rule"] != "missing-account");
    findings
}

#[test]
fn an_unknown_method_is_unchecked_and_no_grant_is_called_unused() {
    let program = |call: &str| {
        format!(
            "-- objects --\n{}\n-- main.go --\n\
             type both struct {{ client.Client; record.EventRecorder }}\n\
             func main() {{ both{{}}.Flush(); kube.CoreV1().Nodes().List(ctx, nil)\n{call} }}",
            grant("nodes", "list, watch")
        )
    };
    assert_eq!(findings(&program(""))[0]["rule"], "unused-grant");
    for (call, method) in [
        ("kube.CoreV1().Nodes().UpdateTwice(ctx, nil)", "UpdateTwice"),
        ("kube.CoreV1().Nodes().Follow(ctx)", "Follow"),
        (
            "kube.CoreV1().RESTClient().Get().Resource(\"nodes\").Poll()",
            "Poll",
        ),
        (
            "informers.NewSharedInformerFactory(kube, 0).Core().V1().Nodes().Feed()",
            "Feed",
        ),
        (
            "direct, _ := client.New(config, nil); direct.Upsert(ctx, nil)",
            "Upsert",
        ),
    ] {
        let report = needs(&project(&program(call)));
        let why = format!("Bowsprit does not know the client's method `{method}`");
        assert_eq!(report["unchecked"][0]["why"], why);
        assert_eq!(report["coverage"][0]["unresolved"], 1);
        assert_eq!(findings(&program(call)), Vec::<Value>::new());
    }
}

#[test]
fn a_driver_may_write_claims_on_any_node_instead_of_its_own() {
    let role = grant(
        "resourceclaims/status, resourceclaims/driver",
        "update, 'arbitrary-node:update'",
    );
    let text = format!(
        "-- objects --\n{}\n-- main.go --\nfunc main() {{\n\
         claim := &resourcev1.ResourceClaim{{Status: resourcev1.ResourceClaimStatus{{Devices: nil}}}}\n\
         kube.ResourceV1().ResourceClaims(\"\").UpdateStatus(ctx, claim, metav1.UpdateOptions{{}})\n}}",
        role.replace("apiGroups: ['']", "apiGroups: [resource.k8s.io]")
    );
    let mut findings = findings(&text);
    findings.retain(|finding| finding["rule"] != "unused-grant");
    assert_eq!(findings, Vec::<Value>::new());
}
