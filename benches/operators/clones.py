"""Finds the clone of each operator, and clones those that are missing."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path


def git(repository: Path, *args: str) -> str:
    done = subprocess.run(["git", "-C", repository, *args], check=False, capture_output=True)
    if done.returncode != 0:
        sys.exit(f"`git {' '.join(args)}` failed in {repository}: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout)


def has_commit(clone: Path, commit: str) -> bool:
    command = ["git", "-C", str(clone), "cat-file", "-e", f"{commit}^{{commit}}"]
    return subprocess.run(command, check=False, capture_output=True).returncode == 0


class Clones:
    """The user's own folder of clones, which is only read, or else a cache that is filled from `remote`."""

    def __init__(self, own_folder: Path | None, remote: str) -> None:
        self.own_folder = own_folder
        self.remote = remote

    def with_commit(self, repo: str, commit: str) -> Path:
        """Returns a clone of `repo`, which is OWNER/NAME, that has `commit`."""
        if self.own_folder:
            return find_in(self.own_folder, repo, commit)
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bowsprit-tests/operators"
        clone = cache / repo.replace("/", "+")
        if not clone.is_dir():
            self.clone(repo, clone)
        if not has_commit(clone, commit):
            git(clone, "fetch", "--quiet", "origin", f"{commit}:refs/scored/{commit}")
        return clone

    def clone(self, repo: str, destination: Path) -> None:
        url = f"{self.remote}/{repo}"
        print(f"cloning {url} into {destination}", file=sys.stderr)
        destination.parent.mkdir(parents=True, exist_ok=True)
        # The clone gets its name last, so that an interrupted one is not taken for a whole one.
        with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
            git(Path(scratch), "clone", "--quiet", "--bare", "--single-branch", url, "unfinished")
            Path(scratch, "unfinished").rename(destination)


def find_in(folder: Path, repo: str, commit: str) -> Path:
    flat_name = repo.replace("/", "+")
    for clone in (folder / flat_name / "repo", folder / flat_name, folder / repo):
        if not clone.is_dir():
            continue
        if not has_commit(clone, commit):
            sys.exit(f"{clone} lacks commit {commit}. Run `git fetch origin {commit}` there.")
        return clone.resolve()
    sys.exit(f"{folder} has no clone of {repo}. Clone it to {folder / repo}, or leave out --clones.")
