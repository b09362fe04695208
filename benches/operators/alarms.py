"""Errors and warnings at each operator's newest commit that are not known to be true."""

import statistics
from dataclasses import dataclass

from scoring import Json, Permission, Scoring, errors_and_warnings

# The goals.
MAX_SHARE_WITH_FALSE_ERRORS = 0.05
MAX_WARNINGS_PER_REPOSITORY = 1.0
MIN_SHARE_CHECKED_WITHOUT_FLAGS = 0.95
MAX_LINES_AT_P90 = 100

MAX_PRINTED_PER_REPOSITORY = 20


@dataclass
class FalseAlarms:
    errors: int = 0
    warnings: int = 0
    repositories_with_errors: int = 0

    def add(self, head: Json, report: Json) -> None:
        """Prints and counts one repository's alarms."""
        known = {Permission.of(label) for label in head.get("true_findings", [])}
        alarms = [finding for finding in errors_and_warnings(report) if Permission.of(finding) not in known]
        for finding in alarms[:MAX_PRINTED_PER_REPOSITORY]:
            print(head["repo"], finding["severity"], finding["rule"], *Permission.of(finding), flush=True)
        severities = [finding["severity"] for finding in alarms]
        self.errors += severities.count("error")
        self.warnings += severities.count("warning")
        if "error" in severities:
            self.repositories_with_errors += 1


def measure(scoring: Scoring) -> bool:
    """Checks each operator with the flags that name its chart."""
    heads = scoring.rows("heads.jsonl")
    if not heads:
        return False
    alarms = FalseAlarms()
    without_verdict = 0
    for head in heads:
        report = scoring.check(head["repo"], head["commit"], scoring.flags(head))
        if report is None:
            without_verdict += 1
        else:
            alarms.add(head, report)
    print(
        f"{len(heads)} repositories: {alarms.errors} false errors in {alarms.repositories_with_errors}, "
        f"{alarms.warnings} false warnings, {without_verdict} without a verdict"
    )
    return (
        alarms.repositories_with_errors <= MAX_SHARE_WITH_FALSE_ERRORS * len(heads)
        and alarms.warnings <= MAX_WARNINGS_PER_REPOSITORY * len(heads)
        and without_verdict == 0
    )


def measure_first_run(scoring: Scoring) -> bool:
    """Checks each operator with no flags, as a new user would."""
    # A chart whose code is in another repository cannot be checked without flags.
    heads = [head for head in scoring.rows("heads.jsonl") if "source_repo" not in head]
    if not heads:
        return False
    alarms = FalseAlarms()
    checked = 0
    line_counts = []
    for head in heads:
        text = scoring.run("check", scoring.check_out(head["repo"], head["commit"]))
        line_counts.append(len((text.stdout + text.stderr).splitlines()))
        report = scoring.check(head["repo"], head["commit"], flags=[])
        if report is None:
            continue
        alarms.add(head, report)
        if any(program["resolved"] for program in report["coverage"]):
            checked += 1
        else:
            print(head["repo"], "no call was understood")
    p90 = sorted(line_counts)[len(line_counts) * 9 // 10]
    print(
        f"{checked} of {len(heads)} checked with no flags; "
        f"{alarms.errors} false errors in {alarms.repositories_with_errors}; "
        f"lines of output: median {statistics.median(line_counts):.0f}, p90 {p90}"
    )
    return (
        checked >= MIN_SHARE_CHECKED_WITHOUT_FLAGS * len(heads)
        and alarms.repositories_with_errors <= MAX_SHARE_WITH_FALSE_ERRORS * len(heads)
        and p90 <= MAX_LINES_AT_P90
    )
