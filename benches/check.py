#!/usr/bin/env python3
"""Time a cold `bowsprit check` of Agones against the helm renders that it needs.

The binary is $BOWSPRIT. Runs alternate, so that a change in the machine's load falls on both.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CHART = "install/helm/agones"
GOAL = 1.5


def check_out(clone: Path, revision: str, directory: Path) -> None:
    """Checks out only the files that the check reads, since a partial clone may lack the rest."""
    subprocess.run(["git", "clone", "--quiet", "--shared", "--no-checkout", clone, directory], check=True)
    git = ["git", "-C", str(directory)]
    subprocess.run([*git, "update-ref", "--no-deref", "HEAD", revision], check=True)
    wanted = [CHART, "*.go", "*go.mod", "*Dockerfile*", "*Makefile"]
    subprocess.run([*git, "checkout", "--quiet", "HEAD", "--", *wanted], check=True)


def timed(commands: list[list[str]], directory: Path) -> float:
    start = time.perf_counter()
    for command in commands:
        done = subprocess.run(
            command, check=False, cwd=directory, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )
        # The check exits with 1 when it finds errors, which is a full run too.
        allowed_codes = (0,) if command[0] == "helm" else (0, 1)
        if done.returncode not in allowed_codes:
            sys.exit(f"{' '.join(command)} failed: {done.stderr}")
    return time.perf_counter() - start


def compare(label: str, check: list[str], renders: list[list[str]], directory: Path, runs: int) -> bool:
    # The first run only warms the caches.
    pairs = [(timed([check], directory), timed(renders, directory)) for _ in range(runs + 1)][1:]
    ratio = statistics.median(ours / helm for ours, helm in pairs)
    ours, helm = (statistics.median(times) for times in zip(*pairs))
    print(f"{label}: check {ours:.2f} s, helm {helm:.2f} s, ratio {ratio:.2f} (goal {GOAL})")
    return ratio <= GOAL


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path, help="a clone of googleforgames/agones, bare or not")
    parser.add_argument("--revision", default="b19d5fe78")
    parser.add_argument("--runs", type=int, default=9)
    options = parser.parse_args()
    binary = shutil.which(os.environ.get("BOWSPRIT", "target/release/bowsprit"))
    if not binary:
        sys.exit("set BOWSPRIT to a release build of bowsprit")

    check = [os.path.abspath(binary), "check", "--chart", CHART, "--namespace", "agones-system", "--release", "agones"]
    check += ["--runs", "default/agones-sdk=cmd/sdk-server", "--format", "json"]
    render = ["helm", "template", "agones", CHART, "--namespace", "agones-system", "--skip-schema-validation"]
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(scratch) / "agones"
        check_out(options.clone.resolve(), options.revision, directory)
        alone = compare("one tree", check, [render], directory, options.runs)
        with (directory / CHART / "values.yaml").open("a") as values:
            values.write("\n# A change to the chart, so that the base needs a render of its own.\n")
        both = compare("with --base", [*check, "--base", "HEAD"], [render, render], directory, options.runs)
    return 0 if alone and both else 1


if __name__ == "__main__":
    sys.exit(main())
