"""Small operators and logs of our own, each with an `expect.json` that says what is right."""

import json
import re
from pathlib import Path

from scoring import Json, Scoring, errors_and_warnings, has_verdict


def any_has_fields(items: list[Json], fields: Json) -> bool:
    return any(fields.items() <= item.items() for item in items)


def comment_problems(scoring: Scoring, folder: Path, expected: Json) -> list[str]:
    comment = scoring.run(*expected["command"], cwd=folder).stdout
    outside_excerpt = re.sub(r"<details>.*?</details>", "", comment, flags=re.DOTALL)
    return [f"the comment does not name {name}" for name in expected["named_outside_excerpt"] if name not in outside_excerpt]


def explain_problems(scoring: Scoring, folder: Path, expected: Json) -> list[str]:
    done = scoring.run("explain", expected["log"], "--format", "json", *expected["args"], cwd=folder)
    if not has_verdict(done):
        return [f"no verdict: {done.stderr.strip()[:200]}"]
    denials = json.loads(done.stdout)["denials"]
    problems = [f"no denial has {fields}" for fields in expected["denials"] if not any_has_fields(denials, fields)]
    if len(denials) != len(expected["denials"]):
        problems.append(f"there are {len(denials)} denials, not {len(expected['denials'])}")
    return problems


def check_problems(scoring: Scoring, folder: Path, expected: Json) -> list[str]:
    done = scoring.run("check", ".", "--format", "json", *expected["args"], cwd=folder)
    if not has_verdict(done):
        return [f"no verdict: {done.stderr.strip()[:200]}"]
    findings = errors_and_warnings(json.loads(done.stdout))
    problems = []
    for fields in expected["reported"]:
        if not any_has_fields(findings, fields):
            problems.append(f"does not report {fields}")
    for fields in expected["not_reported"]:
        if any_has_fields(findings, fields):
            problems.append(f"wrongly reports {fields}")
    if "exit" in expected and done.returncode != expected["exit"]:
        problems.append(f"exits with {done.returncode}, not {expected['exit']}")
    return problems


def problems_of(scoring: Scoring, folder: Path) -> list[str]:
    expected = json.loads((folder / "expect.json").read_text())
    if "command" in expected:
        return comment_problems(scoring, folder, expected)
    if "log" in expected:
        return explain_problems(scoring, folder, expected)
    return check_problems(scoring, folder, expected)


def measure(scoring: Scoring) -> bool:
    folders = sorted(file.parent for file in scoring.data.glob("small/*/expect.json") if scoring.only in file.parent.name)
    passed = 0
    for folder in folders:
        problems = problems_of(scoring, folder)
        print(f"{folder.name}: {'; '.join(problems) or 'passes'}", flush=True)
        if not problems:
            passed += 1
    print(f"{passed} of {len(folders)} small cases pass")
    return bool(folders) and passed == len(folders)
