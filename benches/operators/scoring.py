"""What all the measures share: the labelled data, checkouts of the operators, and the binary."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from checkout import Checkout
from clones import Clones

Json = dict[str, Any]

# The flag that names each layout's `path`. A row with another layout, or none, has a `chart`.
LAYOUT_FLAGS = {"kustomize": "--kustomize", "yaml": "--manifests", "olm": "--bundle"}


class Permission(NamedTuple):
    verb: str | None
    group: str | None
    resource: str | None

    @staticmethod
    def of(finding_or_label: Json) -> "Permission":
        return Permission(*(finding_or_label.get(name) for name in Permission._fields))


@dataclass
class Scoring:
    binary: str
    data: Path
    only: str
    clones: Clones
    scratch: Path
    recall_goal: float
    as_errors_goal: float
    checkouts: dict[str, Checkout] = field(default_factory=dict)

    def rows(self, name: str, having: str | None = None) -> list[Json]:
        """The rows of a data file that match `--only`, and that have the key `having` if it is given."""
        file = self.data / name
        if not file.is_file():
            sys.exit(f"{file} does not exist. Name only the measures that {self.data} has data for.")
        rows = []
        for line in file.read_text().splitlines():
            row = json.loads(line)
            if having and having not in row:
                continue
            if self.only in row.get("id", "") or self.only in row.get("repo", ""):
                rows.append(row)
        if not rows:
            print(f"Nothing in {name} suits this measure and --only {self.only!r}.")
        # Commits of one repository follow each other, so that a checkout changes little between them.
        return sorted(rows, key=lambda row: row.get("repo", ""))

    def check_out(self, repo: str, commit: str, folder: str = "tree") -> Path:
        """Puts the commit's files in a scratch folder, in place of what it held."""
        clone = self.clones.with_commit(repo, commit)
        if folder not in self.checkouts or self.checkouts[folder].clone != clone:
            shutil.rmtree(self.scratch / folder, ignore_errors=True)
            self.checkouts[folder] = Checkout(clone, self.scratch / folder)
        self.checkouts[folder].switch(commit)
        return self.scratch / folder

    def flags(self, row: Json) -> list[str]:
        """The flags of `bowsprit check` that say how the row's operator is installed."""
        flags = ["--namespace", row["namespace"]]
        if row.get("layout") in LAYOUT_FLAGS:
            flags += [LAYOUT_FLAGS[row["layout"]], row["path"]]
        else:
            flags += ["--chart", row["chart"], "--release", row["release"]]
        if "source_repo" in row:
            flags += ["--source", str(self.check_out(row["source_repo"], row["source_commit"], folder="source"))]
        for value in row.get("set", []):
            flags += ["--set", value]
        for value in row.get("runs", []):
            flags += ["--runs", value]
        return flags

    def run(self, *args: str | Path, cwd: Path | None = None, stdin: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.binary, *args], cwd=cwd, input=stdin, check=False, capture_output=True, text=True)

    def check(self, repo: str, commit: str, flags: list[str]) -> Json | None:
        """The JSON report at a commit, or None if the check gave no verdict."""
        done = self.run("check", self.check_out(repo, commit), "--format", "json", *flags)
        if not has_verdict(done):
            print(f"  no verdict for {repo}@{commit[:9]}: {done.stderr.strip()[:200]}")
            return None
        return dict(json.loads(done.stdout))


def has_verdict(done: subprocess.CompletedProcess[str]) -> bool:
    """`bowsprit` exits with 0 for a pass, 1 for a failure, and 2 when it could not check."""
    return done.returncode in (0, 1)


def errors_and_warnings(report: Json) -> list[Json]:
    return [finding for finding in report["findings"] if finding["severity"] in ("error", "warning")]
