#!/usr/bin/env python3
"""Time a cold `bowsprit check` of each kustomization, bundle and set of plain YAML in the scores' data.

The binary is $BOWSPRIT. The goal is 1.5 times the package's `kustomize build`, or one second if that is more.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.dont_write_bytecode = True

from checkout import Checkout
from clones import Clones
from scoring import LAYOUT_FLAGS, Json

HEADS = Path(__file__).parent / "testdata/layouts/heads.jsonl"
GOAL_RATIO = 1.5
GOAL_SECONDS = 1.0


def timed(command: list[str], directory: Path) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, check=False, cwd=directory, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    # The check exits with 1 when it finds errors, which is a full run too.
    allowed_codes = (0,) if command[0] == "kustomize" else (0, 1)
    if done.returncode not in allowed_codes:
        sys.exit(f"{' '.join(command)} failed: {done.stderr.decode()}")
    return time.perf_counter() - start


def measure(head: Json, binary: str, directory: Path, runs: int) -> bool:
    check = [binary, "check", LAYOUT_FLAGS[head["layout"]], head["path"], "--format", "json"]
    render = ["kustomize", "build", "--load-restrictor=LoadRestrictionsNone", head["path"]]
    checks, renders = [], []
    for _ in range(runs):
        checks.append(timed(check, directory))
        renders.append(timed(render, directory) if head["layout"] == "kustomize" else 0.0)
    ours, theirs = statistics.median(checks), statistics.median(renders)
    goal = max(GOAL_SECONDS, GOAL_RATIO * theirs)
    print(f"{head['repo']} ({head['layout']}): check {ours:.2f} s, render {theirs:.2f} s, goal {goal:.2f} s", flush=True)
    return ours <= goal


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, help="clone nothing, and use the clones in this folder")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    binary = os.path.abspath(os.environ.get("BOWSPRIT", "target/release/bowsprit"))
    clones = Clones(options.clones, "https://github.com")
    results = []
    for line in HEADS.read_text().splitlines():
        head = json.loads(line)
        if head["layout"] not in LAYOUT_FLAGS:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            Checkout(clones.with_commit(head["repo"], head["commit"]), Path(scratch)).switch(head["commit"])
            results.append(measure(head, binary, Path(scratch), options.runs))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
