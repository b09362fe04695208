#!/usr/bin/env python3
"""Installs, upgrades and uninstalls charts as an account that has just the role that bowsprit prints.

The cluster's audit log then has to show that nothing was refused.
"""

import argparse
import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from objects import Json, make
from server import Server


def run(*command: str | Path, stdin: str = "", env: dict[str, str] | None = None, accept: int = 0) -> str:
    done = subprocess.run(
        command, input=stdin, env=env, capture_output=True, text=True, timeout=300, check=False
    )
    if done.returncode != accept:
        raise SystemExit(
            f"{' '.join(map(str, command))} exited {done.returncode}:\n{done.stdout}{done.stderr}"
        )
    return done.stdout


def finish_workloads(server: Server, namespace: str) -> None:
    """Marks Jobs as complete and Deployments as ready, since the cluster has no nodes to run them."""
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    jobs = f"/apis/batch/v1/namespaces/{namespace}/jobs"
    for job in server.admin("GET", jobs)["items"]:
        if not job["status"]:
            conditions = [{"type": kind, "status": "True"} for kind in ("SuccessCriteriaMet", "Complete")]
            job["status"] = {
                "startTime": now,
                "completionTime": now,
                "succeeded": 1,
                "conditions": conditions,
            }
            server.admin("PUT", f"{jobs}/{job['metadata']['name']}/status", job, tolerate=(404, 409))

    apps = f"/apis/apps/v1/namespaces/{namespace}"
    for deployment in server.admin("GET", f"{apps}/deployments")["items"]:
        metadata, spec = deployment["metadata"], deployment["spec"]
        if deployment["status"].get("observedGeneration") == metadata["generation"]:
            continue
        ready = {key: spec["replicas"] for key in ("replicas", "readyReplicas", "availableReplicas")}
        wanted = {key: spec[key] for key in ("replicas", "selector", "template")}
        replicas = make("apps/v1", "ReplicaSet", metadata["name"], spec=wanted)
        owner = {
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "name": metadata["name"],
            "uid": metadata["uid"],
        }
        replicas["metadata"]["ownerReferences"] = [{**owner, "controller": True}]
        replicas["metadata"]["labels"] = spec["template"]["metadata"]["labels"]
        path = f"{apps}/replicasets/{metadata['name']}"
        server.admin("DELETE", path, tolerate=(404,))
        replicas = server.admin("POST", f"{apps}/replicasets", replicas)
        server.admin("PUT", f"{path}/status", {**replicas, "status": {**ready, "observedGeneration": 1}})
        deployment["status"] = {
            **ready,
            "updatedReplicas": spec["replicas"],
            "observedGeneration": metadata["generation"],
            "conditions": [
                {"type": "Available", "status": "True"},
                {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"},
            ],
        }
        server.admin("PUT", f"{apps}/deployments/{metadata['name']}/status", deployment, tolerate=(404, 409))


@contextlib.contextmanager
def stand_in_controllers(kubeconfig: Path, namespace: str) -> Iterator[None]:
    stop = threading.Event()

    def loop() -> None:
        server = Server(kubeconfig)
        while not stop.wait(0.3):
            finish_workloads(server, namespace)

    thread = threading.Thread(target=loop)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def refusals(audit_log: Path, user: str) -> set[str]:
    events: list[Json] = [json.loads(line) for line in audit_log.read_text().splitlines() if user in line]
    refused = [event for event in events if event.get("responseStatus", {}).get("code") == 403]
    # Helm 3 asks whether the namespace exists when an object does not, and ignores a refusal.
    refused = [
        e for e in refused if (e["verb"], e.get("objectRef", {}).get("resource")) != ("get", "namespaces")
    ]
    return {f"{event['verb']} {event['requestURI']}" for event in refused}


def try_role(
    bowsprit: str, kubeconfig: Path, helm: str, source: Path, with_optional_flags: bool, scratch: Path
) -> None:
    server = Server(kubeconfig)
    name = f"trial-{uuid.uuid4().hex[:8]}"
    user = f"system:serviceaccount:default:{name}"
    major = run(helm, "version", "--template", "{{.Version}}")[1]
    chart = scratch / "chart"
    shutil.copytree(source, chart)
    options = "wait = true\ncreate_namespace = true\n" if with_optional_flags else ""
    (scratch / ".bowsprit.toml").write_text(
        f'[[chart]]\npath = "chart"\n[[chart.installer]]\nuser = "{user}"\nhelm = {major}\n{options}'
    )

    check = [bowsprit, "check", str(scratch), "--namespace", name, "--release", name, "--format", "json"]
    roles = json.loads(run(*check, accept=1))["installers"][0]["roles"]
    (scratch / "roles.yaml").write_text(roles)
    findings = json.loads(run(*check, "--cluster", scratch / "roles.yaml"))["findings"]
    if left := [finding["message"] for finding in findings if finding["rule"].startswith("installer-")]:
        raise SystemExit(f"the printed roles leave findings: {left}")

    env = {**os.environ, "KUBECONFIG": str(kubeconfig), "HOME": str(scratch)}
    if not with_optional_flags:
        server.admin("POST", "/api/v1/namespaces", make("v1", "Namespace", name))
    run("kubectl", "apply", "-f", "-", stdin=roles, env=env)
    server.settle()
    as_installer = ["--kube-as-user", user, "--namespace", name, "--timeout", "60s"]
    only_for_install = []
    if with_optional_flags:
        as_installer.append("--wait")
        only_for_install.append("--create-namespace")
    with stand_in_controllers(kubeconfig, name):
        run(helm, "install", name, chart, *as_installer, *only_for_install, env=env)
        run(helm, "upgrade", name, chart, *as_installer, "--set", "replicas=2", env=env)
        run(helm, "uninstall", name, *as_installer, env=env)
    if refused := refusals(kubeconfig.parent / "audit.log", user):
        raise SystemExit(f"Helm {major} was refused {sorted(refused)} with:\n{roles}")
    # The next trial has to create them again.
    run("kubectl", "delete", "customresourcedefinitions", "--all", env=env)
    how = " with --wait and --create-namespace" if with_optional_flags else ""
    print(f"Helm {major} installs, upgrades and uninstalls {source.resolve().name}{how}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bowsprit", required=True)
    parser.add_argument("--kubeconfig", type=Path, required=True, help="of `AUDIT=1 cluster.sh start`")
    parser.add_argument("--helm", action="append", required=True)
    parser.add_argument("charts", type=Path, nargs="+")
    args = parser.parse_args()

    for chart in args.charts:
        for helm in args.helm:
            for with_optional_flags in (False, True):
                with tempfile.TemporaryDirectory() as scratch:
                    try_role(args.bowsprit, args.kubeconfig, helm, chart, with_optional_flags, Path(scratch))


if __name__ == "__main__":
    main()
