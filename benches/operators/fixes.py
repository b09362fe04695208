"""How many of the real bugs that are found as errors `check --fix` clears, without granting anything else."""

import json
import re
import shutil
from collections import Counter
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from scoring import Json, Permission, Scoring, has_verdict

MIN_SHARE_CLEARED = 0.9

ADDED_MARKER = re.compile(r"^\+// \+kubebuilder:rbac:(\S+)", re.MULTILINE)
ROLE_IN_FIX = re.compile(r"add this marker for (ClusterRole|Role) (?:(\S+)/)?(\S+),")


class Verdict(Enum):
    CLEARED = "cleared"
    RISKY = "left to a person, because it is risky"
    NOT_CLEARED = "not cleared"
    TOO_WIDE = "grants something else"


class Access(NamedTuple):
    account: str
    permission: Permission

    @staticmethod
    def of(finding_or_grant: Json) -> "Access":
        return Access(finding_or_grant["account"], Permission.of(finding_or_grant))


def errors(report: Json) -> list[Json]:
    return [finding for finding in report["findings"] if finding["severity"] == "error"]


def errors_of_case(report: Json, case: Json) -> list[Json]:
    account = "system:serviceaccount:" + case["service_account"].replace("/", ":")
    missing = {Access(account, Permission.of(label)) for label in case["missing"]}
    return [error for error in errors(report) if Access.of(error) in missing]


def rule_of_marker(arguments: str) -> Json:
    fields = dict(argument.split("=") for argument in arguments.split(","))
    rule = {"apiGroups": fields["groups"].strip('"').split(";")}
    for key in ("resources", "resourceNames", "verbs"):
        if key in fields:
            rule[key] = fields[key].split(";")
    return rule


def objects_of_markers(before: Json) -> list[Json]:
    """Stands in for controller-gen: each marker that the patch adds becomes a role of the account that it is for."""
    added = set(ADDED_MARKER.findall(before.get("patch", "")))
    objects: list[Json] = []
    for error in errors(before):
        role = ROLE_IN_FIX.search(error["fix"] or "")
        if not role:
            continue
        kind, namespace = role[1], role[2]
        _, _, account_namespace, account = error["account"].split(":")
        for arguments in added:
            rule = rule_of_marker(arguments)
            if error["group"] not in rule["apiGroups"] or error["resource"] not in rule["resources"]:
                continue
            name = f"regenerated-{len(objects)}"
            header = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": name, "namespace": namespace}}
            subject = {"kind": "ServiceAccount", "namespace": account_namespace, "name": account}
            objects.append({**header, "kind": kind, "rules": [rule]})
            objects.append({**header, "kind": f"{kind}Binding", "roleRef": {"kind": kind, "name": name}, "subjects": [subject]})
    return objects


def check(scoring: Scoring, tree: Path, flags: list[str]) -> Json | None:
    done = scoring.run("check", tree, "--format", "json", *flags)
    return dict(json.loads(done.stdout)) if has_verdict(done) else None


def judge(scoring: Scoring, case: Json) -> Verdict | None:
    """None if the bug is not found as an error."""
    flags = scoring.flags(case)
    original = scoring.check_out(case["repo"], case["broken"])
    before = check(scoring, original, flags)
    if before is None or not errors_of_case(before, case):
        return None
    tree = scoring.scratch / "fixed"
    shutil.rmtree(tree, ignore_errors=True)
    shutil.copytree(original, tree, symlinks=True)
    after = check(scoring, tree, [*flags, "--fix"])
    regenerated = objects_of_markers(before)
    if regenerated:
        file = scoring.scratch / "regenerated.yaml"
        file.write_text("\n---\n".join(json.dumps(each) for each in regenerated))
        after = check(scoring, tree, [*flags, "--cluster", str(file)])
    if after is None:
        return Verdict.NOT_CLEARED

    old_grants = [{**grant, "evidence": None} for grant in before["grants"]]
    gained = {Access.of(grant) for grant in after["grants"] if {**grant, "evidence": None} not in old_grants}
    if not gained <= {Access.of(error) for error in errors(before)}:
        return Verdict.TOO_WIDE
    remaining = errors_of_case(after, case)
    if not remaining:
        return Verdict.CLEARED
    return Verdict.RISKY if all("danger" in error for error in remaining) else Verdict.NOT_CLEARED


def measure(scoring: Scoring) -> bool:
    verdicts: Counter[Verdict] = Counter()
    for case in scoring.rows("cases.jsonl"):
        verdict = judge(scoring, case)
        if verdict:
            print(f"{case['id']}: {verdict.value}", flush=True)
            verdicts[verdict] += 1
    total, cleared = verdicts.total(), verdicts[Verdict.CLEARED]
    if not total:
        return False
    print(
        f"--fix clears {cleared} of {total} bugs that are found as errors ({cleared / total:.0%}; goal {MIN_SHARE_CLEARED:.0%}); "
        f"{verdicts[Verdict.RISKY]} are left as risky, and {verdicts[Verdict.TOO_WIDE]} grant something else"
    )
    return cleared >= MIN_SHARE_CLEARED * total and not verdicts[Verdict.TOO_WIDE]
