#!/usr/bin/env python3
"""Builds random RBAC worlds and records what a real API server decides in them."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path

from access import access_world
from escalation import escalation_world
from objects import (
    RBAC_KINDS,
    definition,
    make,
    name_of,
)
from owners import CUSTOM_OWNERS, ownerref_world, wait_for_custom_owners
from server import Server, require_pristine
from worlds import (
    NAMESPACES,
    Dice,
    Recording,
)


def record(
    server: Server, out: Path, seed: int, name: str, build: Callable[[Server, Dice], Recording], count: int
) -> None:
    def policy() -> list[tuple[str, object, object]]:
        return [
            (name_of(o), o.get("rules"), o.get("subjects"))
            for kind in RBAC_KINDS
            for o in server.all_of(kind)
        ]

    baseline, answers = policy(), []
    with open(out / f"{name}.jsonl", "w") as file:
        for index in range(count):
            world_id = f"{name}-{seed}-{index:03}"
            objects, queries = build(server, Dice(world_id))
            if policy() != baseline:
                raise SystemExit(f"{world_id} left something behind")
            line = {"id": world_id, "objects": objects, "queries": queries}
            print(json.dumps(line, separators=(",", ":")), file=file, flush=True)
            answers += [query["allowed"] for query in queries]
    print(f"{name}: {count} worlds, {len(answers)} queries, {sum(answers) / len(answers):.0%} allowed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--kubeconfig", required=True, help="as written by cluster.sh")
    parser.add_argument("--out", type=Path, required=True, help="directory for the three .jsonl files")
    args = parser.parse_args()

    server = Server(args.kubeconfig)
    require_pristine(server)
    args.out.mkdir(parents=True, exist_ok=True)
    for namespace in NAMESPACES:
        server.admin("POST", "/api/v1/namespaces", make("v1", "Namespace", namespace), tolerate=[409])
    with server.temporarily_create([definition(*owner) for owner in CUSTOM_OWNERS]):
        record(server, args.out, args.seed, "access", access_world, 100)
        record(server, args.out, args.seed, "escalation", escalation_world, 40)
        wait_for_custom_owners(server)
        record(server, args.out, args.seed, "ownerref", ownerref_world, 20)


if __name__ == "__main__":
    main()
