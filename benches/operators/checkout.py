"""A scratch folder that holds one commit of a clone at a time."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from clones import git

SYMLINK_MODE = "120000"


class Entry(NamedTuple):
    mode: str
    blob: str


class Checkout:
    """Unlike `git checkout`, this leaves out the files that a partial clone lacks, and runs no filter."""

    def __init__(self, clone: Path, root: Path) -> None:
        self.clone = clone
        self.root = root
        self.files: dict[str, Entry] = {}

    def switch(self, commit: str) -> None:
        """Writes only the files that differ from the previous commit's."""
        wanted = self.list_files(commit)
        for path, entry in self.files.items():
            if wanted.get(path) != entry:
                self.remove(self.root / path)
        self.write({path: entry for path, entry in wanted.items() if self.files.get(path) != entry})
        self.files = wanted

    def list_files(self, commit: str) -> dict[str, Entry]:
        files = {}
        for line in git(self.clone, "ls-tree", "-rz", commit).split("\0")[:-1]:
            fields, path = line.split("\t", 1)
            mode, kind, blob = fields.split()
            if kind == "blob":
                files[path] = Entry(mode, blob)
        return files

    def remove(self, file: Path) -> None:
        """Also removes the folders that this leaves empty."""
        file.unlink(missing_ok=True)
        folder = file.parent
        while folder != self.root and folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
            folder = folder.parent

    def write(self, files: dict[str, Entry]) -> None:
        command = ["git", "-C", str(self.clone), "cat-file", "--batch"]
        environment = {**os.environ, "GIT_NO_LAZY_FETCH": "1"}
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as reader:
            assert reader.stdin and reader.stdout
            for path, entry in files.items():
                reader.stdin.write(f"{entry.blob}\n".encode())
                reader.stdin.flush()
                # The answer is "ID missing", or "ID blob SIZE" followed by the content and a newline.
                size = reader.stdout.readline().split()[-1]
                if size == b"missing":
                    continue
                content = reader.stdout.read(int(size) + 1)[:-1]
                file = self.root / path
                file.parent.mkdir(parents=True, exist_ok=True)
                if entry.mode == SYMLINK_MODE:
                    file.symlink_to(os.fsdecode(content))
                else:
                    file.write_bytes(content)
