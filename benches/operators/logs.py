"""Whether `bowsprit explain` finds exactly the labelled denials in each log."""

import json

from scoring import Json, Scoring, has_verdict

DENIAL_FIELDS = ("user", "verb", "group", "resource", "namespace", "name")


def denials_of(report_or_row: Json) -> set[tuple[str | None, ...]]:
    return {tuple(denial.get(name) for name in DENIAL_FIELDS) for denial in report_or_row["denials"]}


def measure(scoring: Scoring) -> bool:
    rows = scoring.rows("logs.jsonl")
    if not rows:
        return False
    right = 0
    for row in rows:
        done = scoring.run("explain", "-", "--format", "json", stdin=row["log"])
        if not has_verdict(done):
            print(f"{row['id']}: {done.stderr.strip()[:200]}")
            continue
        found = denials_of(json.loads(done.stdout))
        if found == denials_of(row):
            right += 1
        else:
            print(f"{row['id']}: expected {denials_of(row)}, got {found}")
    print(f"read {right} of {len(rows)} logs exactly")
    return right == len(rows)
