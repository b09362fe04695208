#!/usr/bin/env python3
"""Runs the real kubectl, and compares its requests in the audit log with the needs that bowsprit lists.

Each request must be a need, and each need that bowsprit is certain of must be a request. With
--record, the commands and the log are saved for the offline tests.
"""

import argparse
import gzip
import json
import os
import subprocess
import tempfile
from pathlib import Path

from objects import Json, binding, make
from server import Server

NAMESPACE = "kubectl"
MANIFEST = "echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: piped}, data: {key: %s}}' | kubectl"
POD = "{apiVersion: v1, kind: Pod, metadata: {name: web, labels: {app: web}}, spec: %s}"
POD_SPEC = "{nodeName: worker, terminationGracePeriodSeconds: 0, containers: [{name: web, image: web}]}"

# They run in this order, each as an account of its own. The cluster has no controllers and no kubelet,
# so those that wait give up, and those that need a running pod fail after their requests are authorized.
SCRIPTS = [
    "kubectl create deployment web --image web",
    "kubectl create secret generic token --from-literal a=b",
    "kubectl create namespace other",
    "kubectl create cronjob nightly --image web --schedule '0 0 * * *'",
    "kubectl create job once --from cronjob/nightly",
    "kubectl create serviceaccount robot && kubectl create token robot",
    "kubectl create configmap dry --dry-run=client -o yaml | kubectl apply -f -",
    "kubectl run solo --image web",
    MANIFEST % "a" + " create -f -",
    MANIFEST % "b" + " apply -f -",
    MANIFEST % "c" + " apply --server-side --force-conflicts -f -",
    MANIFEST % "d" + " replace -f -",
    MANIFEST % "e" + " replace --force -f -",
    "kubectl get cm piped",
    "kubectl -n other get cm,secrets",
    "kubectl get pods -A -o name",
    "kubectl get deploy/web --subresource status",
    "kubectl get cm piped -w --request-timeout 1s",
    "kubectl get configmaps --watch --request-timeout 1s",
    "kubectl describe secret token",
    "kubectl label cm piped a=b",
    "kubectl label namespace other a=b",
    "kubectl annotate cm --all a=b",
    "kubectl set image deployment/web web=other",
    "kubectl set env deployment/web A=b",
    """kubectl patch cm piped -p '{"metadata": {"finalizers": ["example.dev/hold"]}}'""",
    """kubectl patch deploy web --subresource=status --type merge -p '{"status": {"replicas": 1}}'""",
    "kubectl scale deploy web --replicas 2",
    "kubectl scale deploy web --current-replicas 2 --replicas 3",
    "kubectl scale deploy --all --replicas 1",
    "kubectl rollout restart deployments.apps web",
    "kubectl rollout pause deploy/web",
    "kubectl rollout status deploy/web --timeout 1s",
    "kubectl wait --for condition=Available deploy/web --timeout 1s",
    "kubectl wait --for condition=Available deploy --all --timeout 1s",
    "kubectl wait --for delete cm/piped --timeout 1s",
    "kubectl wait --for create cm/piped --timeout 5s",
    "kubectl logs solo",
    "kubectl logs -l run=solo",
    "kubectl exec solo -- ls -l",
    "kubectl delete cm piped --timeout 1s",
    "kubectl delete secret token --wait=false",
    "kubectl delete jobs --all",
    "kubectl get cronjobs -o name | xargs kubectl delete",
    "echo '{apiVersion: v1, kind: Node, metadata: {name: worker}}' | kubectl create -f -",
    f"echo '{POD % POD_SPEC}' | kubectl create -f -",
    "kubectl taint nodes worker a=b:NoSchedule",
    "kubectl drain worker --force --timeout 20s",
    "kubectl uncordon worker",
]

Request = tuple[str, str, str, str]


def account(index: int) -> str:
    return f"script-{index}"


def user(index: int) -> str:
    return f"system:serviceaccount:{NAMESPACE}:{account(index)}"


def run_scripts(server: Server, kubeconfig: Path, scratch: Path) -> None:
    server.admin("POST", "/api/v1/namespaces", make("v1", "Namespace", NAMESPACE))
    everyone = [{"kind": "Group", "name": f"system:serviceaccounts:{NAMESPACE}"}]
    config = json.loads(kubeconfig.read_text())
    config["contexts"][0]["context"]["namespace"] = NAMESPACE
    accounts = f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts"
    with server.world([binding(NAMESPACE, None, "ClusterRole", "cluster-admin", everyone)]):
        for index, script in enumerate(SCRIPTS):
            server.admin("POST", accounts, make("v1", "ServiceAccount", account(index)))
            token = server.admin("POST", f"{accounts}/{account(index)}/token", {"spec": {}})
            config["users"][0]["user"]["token"] = token["status"]["token"]
            (scratch / "kubeconfig").write_text(json.dumps(config))
            environment = {**os.environ, "KUBECONFIG": str(scratch / "kubeconfig"), "HOME": str(scratch)}
            subprocess.run(["sh", "-c", script], env=environment, capture_output=True, timeout=60, check=False)


def jobs() -> Json:
    items = []
    for index, script in enumerate(SCRIPTS):
        container = {"name": "script", "image": "tools", "command": ["sh", "-c", script]}
        pod = {"serviceAccountName": account(index), "containers": [container]}
        items.append(make("batch/v1", "Job", account(index), NAMESPACE, spec={"template": {"spec": pod}}))
    return {"apiVersion": "v1", "kind": "List", "items": items}


def request_of_event(event: Json) -> Request:
    target = event["objectRef"]
    resource = "/".join(target[part] for part in ("resource", "subresource") if part in target)
    return event["verb"], target.get("apiGroup", ""), resource, target.get("namespace", "")


def covers(need: Json, request: Request) -> bool:
    verb, group, resource, namespace = request
    is_in_scope = need["scope"] != "namespace" or need["namespace"] == namespace
    return (need["verb"], need["group"], need["resource"]) == (verb, group, resource) and is_in_scope


def differences(needs: list[Json], requests: set[Request]) -> list[str]:
    found = [f"no need for {request}" for request in requests if not any(covers(need, request) for need in needs)]
    for need in needs:
        if need["certainty"] == "certain" and not any(covers(need, request) for request in requests):
            found.append(f"no request to {need['verb']} {need['resource']}")
    return found if requests else ["it made no request"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bowsprit", required=True)
    parser.add_argument("--kubeconfig", type=Path, required=True)
    parser.add_argument("--record", type=Path, metavar="DIR")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        run_scripts(Server(args.kubeconfig), args.kubeconfig, Path(scratch))
        manifests = json.dumps(jobs())
        (Path(scratch) / "jobs.json").write_text(manifests)
        command = [args.bowsprit, "needs", scratch, "--manifests", "jobs.json", "--format", "json"]
        needs = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["needs"]
    lines = (args.kubeconfig.parent / "audit.log").read_text().splitlines(keepends=True)
    lines = [line for line in lines if f'"username":"system:serviceaccount:{NAMESPACE}:' in line]
    if args.record:
        (args.record / "kubectl-jobs.json").write_text(manifests + "\n")
        (args.record / "kubectl-audit.log.gz").write_bytes(gzip.compress("".join(lines).encode(), mtime=0))

    events = [event for event in map(json.loads, lines) if "objectRef" in event]
    wrong = 0
    for index, script in enumerate(SCRIPTS):
        requests = {request_of_event(event) for event in events if event["user"]["username"] == user(index)}
        if found := differences([need for need in needs if need["account"] == user(index)], requests):
            print(f"{script}: {'; '.join(found)}")
            wrong += 1
    print(f"kubectl: {len(SCRIPTS) - wrong} of {len(SCRIPTS)} scripts agree with the API server's audit log")
    raise SystemExit(1 if wrong else 0)


if __name__ == "__main__":
    main()
