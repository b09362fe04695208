#!/usr/bin/env python3
"""Measure `bowsprit check` on clones of real operators. The binary is $BOWSPRIT.

`alarms` lists each one's errors and warnings. `cost` gives each one's time against its helm render, and its peak memory. `history` checks each recent
commit against its parent, and lists those that fail. Each row of the JSON Lines file names a `repo`,
`commit`, `chart`, `namespace` and `release`, and may have `set` and `runs`.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

Row = dict[str, Any]
MAX_MIB = 300


def git(directory: Path, *args: str) -> str:
    return subprocess.run(["git", "-C", directory, *args], check=True, capture_output=True, text=True).stdout


def switch(tree: Path, commit: str) -> None:
    """Vendored code, tests and the large files that a partial clone lacks are left out."""
    entries = (line.split("\t", 1) for line in git(tree, "ls-tree", "-r", "-l", commit).splitlines())
    absent = [f"!/{path}" for fields, path in entries if fields.endswith("BAD")]
    wanted = ["/*", "!vendor/", "!*_test.go"]
    git(tree, "sparse-checkout", "set", "--no-cone", *wanted, *absent)
    git(tree, "checkout", "--quiet", "--force", "--detach", commit)


def options_of(row: Row, *keys: str) -> list[str]:
    return [word for key in keys for value in row.get(key, []) for word in (f"--{key}", value)]


def check_command(binary: str, row: Row) -> list[str]:
    command = [binary, "check", "--chart", row["chart"], "--namespace", row["namespace"]]
    return [*command, "--release", row["release"], "--format", "json", *options_of(row, "set", "runs")]


def measure(command: list[str], tree: Path) -> tuple[float, float]:
    """Seconds, and the peak MiB of the largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=tree, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"{' '.join(command)} failed")
    return time.perf_counter() - start, usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def cost(binary: str, row: Row, tree: Path, runs: int) -> bool:
    switch(tree, row["commit"])
    render = ["helm", "template", row["release"], row["chart"], "--namespace", row["namespace"]]
    render += ["--skip-schema-validation", *options_of(row, "set")]
    pairs = [(measure(check_command(binary, row), tree), measure(render, tree)) for _ in range(runs)]
    (seconds, mib), (helm, _) = (min(side) for side in zip(*pairs))
    print(f"{row['repo']}: {seconds:.2f} s, {seconds / helm:.1f} times helm, {mib:.0f} MiB", flush=True)
    return bool(mib < MAX_MIB)


def alarms(binary: str, row: Row, tree: Path, _: int) -> bool:
    switch(tree, row["commit"])
    done = subprocess.run(check_command(binary, row), cwd=tree, check=False, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        print(f"{row['repo']}: not checked", flush=True)
        return False
    findings = [finding for finding in json.loads(done.stdout)["findings"] if finding["severity"] != "note"]
    errors = sum(finding["severity"] == "error" for finding in findings)
    print(f"{row['repo']}: {errors} errors, {len(findings) - errors} warnings", flush=True)
    for finding in findings:
        print(f"  {finding['severity']}: {finding['message']}")
    return True


def history(binary: str, row: Row, tree: Path, commits: int) -> bool:
    """A commit that touches neither Go nor the chart cannot fail, and is not run."""
    recent = git(tree, "rev-list", "--first-parent", f"--max-count={commits}", row["commit"]).split()
    paths = [row["chart"], "*.go", "*go.mod", ":!*_test.go", ":!vendor"]
    relevant = [commit for commit in recent if git(tree, "diff", "--name-only", f"{commit}^", commit, "--", *paths)]
    failed = 0
    for commit in relevant:
        switch(tree, commit)
        command = [*check_command(binary, row), "--base", f"{commit}^"]
        done = subprocess.run(command, cwd=tree, check=False, capture_output=True, text=True)
        if done.returncode != 0:
            failed += 1
            findings = json.loads(done.stdout)["findings"] if done.returncode == 1 else []
            errors = [f"{f['verb']} {f['resource']}" for f in findings if f["severity"] == "error"]
            print(f"  {commit[:9]}: {', '.join(errors) or done.stderr.strip()[:200]}", flush=True)
    print(f"{row['repo']}: {failed} of {len(recent)} commits fail ({len(relevant)} were run)", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("alarms", "cost", "history"))
    parser.add_argument("heads", type=Path, help="the JSON Lines file")
    parser.add_argument("clones", type=Path, help="holds each clone as OWNER+NAME/repo or OWNER/NAME")
    parser.add_argument("--only", default="", help="part of a repository's name")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--commits", type=int, default=200)
    options = parser.parse_args()
    binary = shutil.which(os.environ.get("BOWSPRIT", "target/release/bowsprit"))
    if not binary:
        sys.exit("set BOWSPRIT to a release build of bowsprit")
    run = {"alarms": alarms, "cost": cost, "history": history}[options.measure]
    count = options.commits if run is history else options.runs
    rows = [row for row in map(json.loads, options.heads.read_text().splitlines()) if options.only in row["repo"]]
    passed = True
    for row in rows:
        clone = options.clones / row["repo"].replace("/", "+") / "repo"
        clone = clone if clone.is_dir() else options.clones / row["repo"]
        with tempfile.TemporaryDirectory() as scratch:
            git(Path(scratch), "clone", "--quiet", "--shared", "--no-checkout", str(clone.resolve()), ".")
            passed &= run(os.path.abspath(binary), row, Path(scratch), count)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
