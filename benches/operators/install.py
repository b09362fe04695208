"""Whether the helm command in a successful build's comment installs the images that were built."""

import json
import re
import shlex
import subprocess
from collections import Counter
from enum import Enum
from pathlib import Path

from scoring import Json, Scoring

MIN_SHARE_RIGHT = 0.90


class Verdict(Enum):
    RIGHT = "right"
    WRONG = "wrong"
    NO_COMMAND = "no command"


def helm_template(tree: Path, args: list[str]) -> str:
    command = ["helm", "template", *args, "--kube-version", "1.34.0", "--skip-schema-validation"]
    return subprocess.run(command, check=False, cwd=tree, capture_output=True, text=True).stdout


def images_in(manifests: str) -> set[str]:
    return set(re.findall(r"""^[ -]*image: +["']?([^\s"']+)""", manifests, re.MULTILINE))


def own_image_names(operator_image: str, manifests: str) -> set[str]:
    """The names of the operator's image and of all others from the same registry path."""
    for image in sorted(images_in(manifests)):
        registry, _, name_and_tag = image.rpartition("/")
        if re.split("[:@]", name_and_tag)[0] == operator_image:
            return {operator_image, *re.findall(re.escape(registry) + r"/([\w.-]+)[:@]", manifests)}
    raise SystemExit(f"The chart renders no image named {operator_image}. Correct `image` in heads.jsonl.")


def successful_build(head: Json, images: list[str]) -> Json:
    return {
        "id": "1",
        "projectId": "ci",
        "status": "SUCCESS",
        "substitutions": {"COMMIT_SHA": head["commit"], "REPO_FULL_NAME": head["repo"], "_PR_NUMBER": "7"},
        "results": {"images": [{"name": image} for image in images]},
    }


def judge(scoring: Scoring, head: Json) -> Verdict:
    tree = scoring.check_out(head["repo"], head["commit"])
    default_manifests = helm_template(tree, [head["release"], head["chart"]])
    names = sorted(own_image_names(head["image"], default_manifests))
    built = {name: f"registry.example/ci/{name}:pr-abc1234" for name in names}
    build = successful_build(head, list(built.values()))
    comment = scoring.run("preview", "-", "--checkout", tree, stdin=json.dumps(build)).stdout
    command = re.search(r"^helm (?:install|upgrade) (.*)", comment.replace("\\\n", " "), re.MULTILINE)
    if not command:
        return Verdict.NO_COMMAND
    args = [word for word in shlex.split(command[1]) if word not in ("--install", "-i")]
    installed = images_in(helm_template(tree, args))
    unexpected = installed - images_in(default_manifests) - set(built.values())
    if built[head["image"]] in installed and not unexpected:
        return Verdict.RIGHT
    return Verdict.WRONG


def measure(scoring: Scoring) -> bool:
    heads = scoring.rows("heads.jsonl", having="image")
    if not heads:
        return False
    counts: Counter[Verdict] = Counter()
    for head in heads:
        verdict = judge(scoring, head)
        counts[verdict] += 1
        print(head["repo"], verdict.value, flush=True)
    print(f"{counts[Verdict.RIGHT]} of {len(heads)} commands install the built image; {counts[Verdict.WRONG]} wrong")
    return counts[Verdict.RIGHT] >= MIN_SHARE_RIGHT * len(heads) and counts[Verdict.WRONG] == 0
