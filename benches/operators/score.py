#!/usr/bin/env python3
"""Scores `bowsprit` on real operators and on small cases. docs/benchmarks.md explains each measure."""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

sys.dont_write_bytecode = True

import alarms
import bugs
import cost
import fixes
import history
import install
import logs
import small
from clones import Clones
from scoring import Scoring

# Each prints its figures, and returns whether they meet its goal.
MEASURES: dict[str, Callable[[Scoring], bool]] = {
    "bugs": bugs.measure,
    "fixes": fixes.measure,
    "alarms": alarms.measure,
    "first-run": alarms.measure_first_run,
    "history": history.measure,
    "install": install.measure,
    "cost": cost.measure,
    "logs": logs.measure,
    "small": small.measure,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("measures", nargs="*", metavar="MEASURE", help=f"any of {', '.join(MEASURES)}; all of them by default")
    add("--bowsprit", default="target/release/bowsprit", help="the binary to measure")
    add("--data", type=Path, default=Path(__file__).parent / "testdata", help="the folder of .jsonl files and small/")
    add("--only", default="", help="part of a case's id or of a repository's name")
    add("--clones", type=Path, help="clone nothing, and use this folder's OWNER/NAME, OWNER+NAME or OWNER+NAME/repo")
    add("--remote", default="https://github.com", help="where to clone OWNER/NAME from")
    add("--require-goals", action="store_true", help="exit with 1 if a measure misses its goal")
    add("--recall", type=float, default=0.92, help="the goal for the share of bugs that are found")
    add("--as-errors", type=float, default=0.6, help="the goal for the share of bugs that are found as errors")
    arguments = parser.parse_args()
    for name in arguments.measures:
        if name not in MEASURES:
            parser.error(f"there is no measure `{name}`; choose from {', '.join(MEASURES)}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    binary = shutil.which(arguments.bowsprit)
    if not binary:
        sys.exit(f"There is no program at {arguments.bowsprit}. Run `make release`, or pass --bowsprit.")
    missed = []
    with tempfile.TemporaryDirectory() as scratch:
        scoring = Scoring(
            binary=os.path.abspath(binary),
            data=arguments.data,
            only=arguments.only,
            clones=Clones(arguments.clones, arguments.remote),
            scratch=Path(scratch),
            recall_goal=arguments.recall,
            as_errors_goal=arguments.as_errors,
        )
        for name in arguments.measures or MEASURES:
            print(f"\n== {name}", flush=True)
            if not MEASURES[name](scoring):
                missed.append(name)
    if missed:
        print(f"\nGoals missed: {', '.join(missed)}")
    return 1 if missed and arguments.require_goals else 0


if __name__ == "__main__":
    sys.exit(main())
