"""The time and memory that a check of each operator takes, beside the time of its helm render."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from scoring import Json, Scoring

RUNS = 3
MAX_MIB = 300
# `ru_maxrss` is in bytes on macOS, and in KiB on Linux.
RSS_UNITS_PER_MIB = 1 << 20 if sys.platform == "darwin" else 1 << 10


class Cost(NamedTuple):
    seconds: float
    # The peak of the largest process.
    mib: float


def cost_of(command: list[str], tree: Path) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=tree, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"`{' '.join(command)}` failed")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / RSS_UNITS_PER_MIB)


def render_command(head: Json) -> list[str]:
    command = ["helm", "template", head["release"], head["chart"], "--namespace", head["namespace"]]
    for value in head.get("set", []):
        command += ["--set", value]
    return [*command, "--skip-schema-validation"]


def measure(scoring: Scoring) -> bool:
    peaks = []
    for head in scoring.rows("heads.jsonl", having="chart"):
        tree = scoring.check_out(head["repo"], head["commit"])
        check_command = [scoring.binary, "check", "--format", "json", *scoring.flags(head)]
        checks = []
        renders = []
        # The runs alternate, so that a change in the machine's load falls on both.
        for _ in range(RUNS):
            checks.append(cost_of(check_command, tree))
            renders.append(cost_of(render_command(head), tree))
        check = min(checks)
        print(
            f"{head['repo']}: {check.seconds:.2f} s and {check.mib:.0f} MiB; helm alone takes {min(renders).seconds:.2f} s",
            flush=True,
        )
        peaks.append(check.mib)
    return bool(peaks) and max(peaks) < MAX_MIB
