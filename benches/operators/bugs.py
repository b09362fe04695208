"""How many real missing-permission bugs are reported before their fix, and not after it."""

from collections import Counter
from enum import Enum

from scoring import Json, Permission, Scoring, errors_and_warnings


class Verdict(Enum):
    ERROR = "found as an error"
    WARNING = "found as a warning"
    MISSED = "missed"
    NOT_CLEARED = "not cleared by its fix"


def reported_severities(scoring: Scoring, case: Json, commit: str) -> set[str] | None:
    """The severities of the case's missing permissions at a commit, or None if the check gave no verdict."""
    report = scoring.check(case["repo"], commit, scoring.flags(case))
    if report is None:
        return None
    account = "system:serviceaccount:" + case["service_account"].replace("/", ":")
    missing = {Permission.of(label) for label in case["missing"]}
    return {
        finding["severity"]
        for finding in errors_and_warnings(report)
        if finding.get("account") == account and Permission.of(finding) in missing
    }


def judge(scoring: Scoring, case: Json) -> Verdict:
    before = reported_severities(scoring, case, case["broken"])
    if not before:
        return Verdict.MISSED
    after = reported_severities(scoring, case, case["fix"])
    if after is None or after:
        return Verdict.NOT_CLEARED
    return Verdict.ERROR if "error" in before else Verdict.WARNING


def measure(scoring: Scoring) -> bool:
    cases = scoring.rows("cases.jsonl")
    if not cases:
        return False
    total: Counter[str] = Counter()
    found: Counter[str] = Counter()
    errors = 0
    for case in cases:
        verdict = judge(scoring, case)
        kind: str = case.get("layout") or case["kind"]
        print(f"{case['id']} ({kind}): {verdict.value}", flush=True)
        total[kind] += 1
        if verdict in (Verdict.ERROR, Verdict.WARNING):
            found[kind] += 1
        if verdict is Verdict.ERROR:
            errors += 1
    print(", ".join(f"{kind} {found[kind]}/{count}" for kind, count in total.most_common()))
    recall = found.total() / len(cases)
    as_errors = errors / len(cases)
    print(
        f"found {found.total()} of {len(cases)} bugs ({recall:.0%}; goal {scoring.recall_goal:.0%}), "
        f"{errors} as errors ({as_errors:.0%}; goal {scoring.as_errors_goal:.0%})"
    )
    return recall >= scoring.recall_goal and as_errors >= scoring.as_errors_goal
