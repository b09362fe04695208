#!/usr/bin/env python3
"""Times `bowsprit can-i --batch` against a real API server, and against itself on ten times the objects.

Needs the programs of conformance/cluster.sh on PATH, and a release build in $BOWSPRIT.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CONFORMANCE = Path(__file__).resolve().parent.parent / "conformance"
sys.path.insert(0, str(CONFORMANCE))
sys.dont_write_bytecode = True

from access import access_query
from objects import Json, account, binding, make, role, rule, subject_for
from server import Server
from worlds import NAMESPACES, Dice, World

QUESTIONS = 5_000
# The batch repeats the questions, so that the start-up time of the process does not dominate.
REPEATS = 20
RUNS = 5
TENANTS = 500

# A child's peak memory starts at its parent's, so a small process does the measuring.
MEASURE = """
import os, sys, time
start = time.perf_counter()
output = [(os.POSIX_SPAWN_OPEN, 1, sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)]
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ, file_actions=output), 0)
print(time.perf_counter() - start, usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10)))
sys.exit(status != 0)
"""


def batch(scratch: Path, objects: list[Json], queries: list[Json]) -> tuple[float, float, list[bool]]:
    """The median seconds and MiB of the whole process, and its answers."""
    manifests, questions, answers = (scratch / name for name in ("objects.json", "questions", "answers"))
    manifests.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    questions.write_text("".join(json.dumps(query) + "\n" for query in queries))
    command = [os.environ["BOWSPRIT"], "can-i", "--manifests", str(manifests), "--batch", str(questions)]
    runs = [
        subprocess.check_output([sys.executable, "-Sc", MEASURE, answers, *command]).split()
        for _ in range(RUNS)
    ]
    seconds, memory = (statistics.median(float(run[column]) for run in runs) for column in (0, 1))
    return seconds, memory, [json.loads(line)["allowed"] for line in answers.read_text().splitlines()]


def against_the_server(scratch: Path) -> bool:
    cluster = scratch / "cluster"
    subprocess.run([CONFORMANCE / "cluster.sh", "start", cluster], check=True, stdout=subprocess.DEVNULL)
    try:
        server = Server(cluster / "kubeconfig")
        for namespace in NAMESPACES:
            server.admin("POST", "/api/v1/namespaces", make("v1", "Namespace", namespace))
        world = World(Dice("decisions")).populate()
        with server.world(world.objects) as live_roles:
            queries = [access_query(world, live_roles)[0] for _ in range(QUESTIONS)]
            start = time.perf_counter()
            expected = [server.review(query) for query in queries]
            theirs = (time.perf_counter() - start) / QUESTIONS
    finally:
        subprocess.run([CONFORMANCE / "cluster.sh", "stop", cluster], check=True)
    seconds, _, answers = batch(scratch, world.objects, queries * REPEATS)
    if answers != expected * REPEATS:
        raise SystemExit("the answers differ from the API server's")
    ours = seconds / len(answers)
    print(
        f"a decision: API server {theirs * 1e6:.0f} µs, bowsprit {ours * 1e6:.2f} µs, {theirs / ours:.0f} times as fast"
    )
    return theirs / ours >= 100


def tenants(count: int) -> tuple[list[Json], list[Json]]:
    """Five objects and ten questions for each tenant. Each also binds a group that all users are in."""
    objects, queries = [], []
    for index in range(count):
        name = f"tenant-{index}"
        identity = account(name, "controller")
        part = role(f"{name}-part", None, [rule([f"{name}.example.com"], ["widgets"], ["get", "list"])])
        part["metadata"]["labels"] = {"aggregate-to": name}
        whole = {
            **role(name, None, []),
            "aggregationRule": {"clusterRoleSelectors": [{"matchLabels": {"aggregate-to": name}}]},
        }
        objects += [
            part,
            whole,
            role("reader", name, [rule([""], ["configmaps"], ["get"])]),
            binding(name, None, "ClusterRole", name, [subject_for(identity)]),
            binding("readers", name, "Role", "reader", [{"kind": "Group", "name": "system:authenticated"}]),
        ]
        for group, resource in ((f"{name}.example.com", "widgets"), ("", "configmaps")):
            for verb in ("get", "list", "watch", "update", "delete"):
                queries.append(
                    {**identity, "verb": verb, "group": group, "resource": resource, "namespace": name}
                )
    return objects, queries


def growth_with_size(scratch: Path) -> bool:
    figures = []
    for count in (TENANTS, 10 * TENANTS):
        objects, queries = tenants(count)
        seconds, memory, answers = batch(scratch, objects, queries)
        if sum(answers) != 3 * count:
            raise SystemExit("each tenant should be allowed three of its ten requests")
        print(
            f"{len(objects)} objects and {len(queries)} questions: {seconds * 1e3:.0f} ms, {memory:.0f} MiB"
        )
        figures.append((seconds, memory))
    time_ratio, memory_ratio = (large / small for small, large in zip(*figures, strict=True))
    print(f"ten times the objects: {time_ratio:.1f} times the time, {memory_ratio:.1f} times the memory")
    return bool(max(time_ratio, memory_ratio) <= 12)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        met = [against_the_server(Path(scratch)), growth_with_size(Path(scratch))]
    if not all(met):
        raise SystemExit("missed: at least 100 times the server's speed, and at most 12 times the cost")


if __name__ == "__main__":
    main()
