"""How many of an operator's recent commits would have failed wrongly, each checked against its parent."""

import json
import shutil

from checkout import Checkout
from clones import git
from scoring import Json, Scoring, has_verdict


def count_wrong_failures(scoring: Scoring, head: Json) -> int:
    clone = scoring.clones.with_commit(head["repo"], head["commit"])
    # `--base` reads the parent from git, so this checkout needs a repository around it.
    tree = scoring.scratch / "history"
    shutil.rmtree(tree, ignore_errors=True)
    git(scoring.scratch, "clone", "--quiet", "--shared", "--no-checkout", str(clone), str(tree))
    checkout = Checkout(clone, tree)

    commits = git(clone, "rev-list", "--first-parent", f"--max-count={head['history']}", head["commit"]).split()
    checked_paths = [head["chart"], "*.go", "*go.mod", ":!*_test.go", ":!vendor"]
    checked = 0
    wrong = 0
    for commit in commits:
        # A commit that touches neither Go nor the chart cannot fail.
        if not git(tree, "diff", "--name-only", "--no-renames", f"{commit}^", commit, "--", *checked_paths):
            continue
        checked += 1
        checkout.switch(commit)
        git(tree, "update-ref", "--no-deref", "HEAD", commit)
        done = scoring.run("check", "--format", "json", "--base", f"{commit}^", *scoring.flags(head), cwd=tree)
        if done.returncode == 0:
            continue
        if not has_verdict(done):
            wrong += 1
            print(f"  {commit[:9]} has no verdict: {done.stderr.strip()[:200]}", flush=True)
        elif commit in head.get("true_failures", []):
            print(f"  {commit[:9]} fails rightly: {list_errors(json.loads(done.stdout))}", flush=True)
        else:
            wrong += 1
            print(f"  {commit[:9]} fails wrongly: {list_errors(json.loads(done.stdout))}", flush=True)
    print(f"{head['repo']}: {wrong} of {len(commits)} commits fail wrongly ({checked} touch Go or the chart)", flush=True)
    return wrong


def list_errors(report: Json) -> str:
    return "; ".join(finding["message"] for finding in report["findings"] if finding["severity"] == "error")


def measure(scoring: Scoring) -> bool:
    heads = scoring.rows("heads.jsonl", having="history")
    if not heads:
        return False
    wrong = sum(count_wrong_failures(scoring, head) for head in heads)
    print(f"{wrong} of {sum(head['history'] for head in heads)} commits fail wrongly")
    return wrong == 0
