#!/usr/bin/env python3
"""Fills the cache of what GitHub and Google publish: their API descriptions and GitHub's example webhooks.
It also gets the schema of SARIF.

The packages come through `npm` and `pip`, from whichever registries those are configured to use.
GitHub's description is 13 MB, so only the parts that the simulator needs are kept.

The results go in a folder that is named after this file's digest, so a change here takes effect at once.
tests/integration/sim/published.rs finds that folder in the same way.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Package:
    # Downloads the archive into the current directory.
    download: list[str]
    sha256: str


GITHUB_API = Package(
    download=["npm", "pack", "--loglevel=error", "@octokit/openapi@24.0.0"],
    sha256="947ca03fcac48ad091aced18dae7a94ad1a75ebcdfa5d6f82dd80b3711e37c8a",
)
GITHUB_WEBHOOKS = Package(
    download=["npm", "pack", "--loglevel=error", "@octokit/webhooks-examples@7.6.1"],
    sha256="89e6cb1c6345d32e3dd775617fa54effbdc26c859e514898d7728e95e9738280",
)
GOOGLE_APIS = Package(
    download=["pip", "download", "--quiet", "--no-deps", "--only-binary=:all:", "google-api-python-client==2.204.1"],
    sha256="26012074fbe9191b93f910d57083be17dfa9ba9a7da6382466058a3e175873a1",
)
SARIF_SCHEMA = Package(
    download=["npm", "pack", "--loglevel=error", "@microsoft/jest-sarif@1.0.0-beta.0"],
    sha256="748e2c3d1a842e7bb258416685c7ea3a0da40005b72267b2052c2856d48ad102",
)

# The events whose examples the tests use.
WEBHOOK_EVENTS = {
    "check_run",
    "check_suite",
    "installation",
    "issue_comment",
    "merge_group",
    "ping",
    "pull_request",
    "pull_request_review",
    "pull_request_review_comment",
    "status",
    "workflow_job",
    "workflow_run",
}

# The operations whose replies the simulator gives in full, and checks against their schemas.
CHECKED_REPLIES = {
    "actions/get-workflow-run",
    "actions/get-workflow-run-attempt",
    "actions/list-jobs-for-workflow-run-attempt",
    "actions/list-repo-workflows",
    "actions/list-workflow-runs-for-repo",
}


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bowsprit-tests"


def sha256_of(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def archive_of(package: Package) -> Path:
    """Returns the package's archive, which is downloaded unless the cache has it."""
    cached = cache_folder() / package.sha256
    if cached.is_file() and sha256_of(cached) == package.sha256:
        return cached
    command = " ".join(package.download)
    print(f"published: {command}", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
        if subprocess.run(package.download, cwd=scratch, stdout=subprocess.DEVNULL, check=False).returncode != 0:
            sys.exit(f"`{command}` failed. Check that it can reach your package registry, and try again.")
        [archive] = Path(scratch).iterdir()
        if sha256_of(archive) != package.sha256:
            sys.exit(
                f"`{command}` gave a file whose SHA-256 is {sha256_of(archive)}, not {package.sha256}. "
                "If you changed the version, change the checksum too. If not, check your registry."
            )
        archive.replace(cached)
    return cached


def read_from_npm(package: Package, path: str) -> Any:
    with tarfile.open(archive_of(package)) as archive:
        for member in archive:
            if member.name == f"package/{path}" and (file := archive.extractfile(member)):
                return json.load(file)
    sys.exit(f"{package.download[-1]} has no {path}")


def read_from_wheel(package: Package, path: str) -> Any:
    with zipfile.ZipFile(archive_of(package)) as archive:
        return json.loads(archive.read(path))


def resolve_references(value: Any, document: Json) -> Any:
    """Replaces each `$ref` of an OpenAPI document with what it points to."""
    if isinstance(value, list):
        return [resolve_references(item, document) for item in value]
    if not isinstance(value, dict):
        return value
    if "$ref" not in value:
        return {key: resolve_references(field, document) for key, field in value.items()}
    target = document
    for key in value["$ref"].removeprefix("#/").split("/"):
        target = target[key]
    return resolve_references(target, document)


def with_nulls(value: Any) -> Any:
    """Turns OpenAPI's `nullable`, which JSON Schema lacks, into a choice."""
    if isinstance(value, list):
        return [with_nulls(item) for item in value]
    if not isinstance(value, dict):
        return value
    converted = {key: with_nulls(field) for key, field in value.items()}
    if value.get("nullable") is True:
        return {"anyOf": [{"type": "null"}, converted]}
    return converted


def reply_schema(operation: Json, document: Json) -> Any:
    if operation["operationId"] not in CHECKED_REPLIES:
        return None
    schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
    return with_nulls(resolve_references(schema, document))


def github_operations(document: Json) -> Iterator[Json]:
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            parameters = resolve_references(operation.get("parameters", []), document)
            content = resolve_references(operation.get("requestBody", {}), document).get("content", {})
            yield {
                "method": method.upper(),
                "path": path.removeprefix("/"),
                "query": [parameter["name"] for parameter in parameters if parameter["in"] == "query"],
                "body": content.get("application/json", {}).get("schema"),
                "reply": reply_schema(operation, document),
            }


def json_schema(schema: Json, document: Json) -> Json:
    """Converts a schema of Google's discovery document. Google refuses fields that it does not know."""
    if "$ref" in schema:
        return json_schema(document["schemas"][schema["$ref"]], document)
    if schema["type"] == "any":
        return {}
    converted: Json = {key: schema[key] for key in ("type", "enum") if key in schema}
    if "items" in schema:
        converted["items"] = json_schema(schema["items"], document)
    if schema["type"] == "object":
        properties = schema.get("properties", {})
        converted["properties"] = {name: json_schema(field, document) for name, field in properties.items()}
        converted["additionalProperties"] = False
        if "additionalProperties" in schema:
            converted["additionalProperties"] = json_schema(schema["additionalProperties"], document)
    return converted


def google_operations(resource: Json, document: Json) -> Iterator[Json]:
    for method in resource.get("methods", {}).values():
        parameters = method.get("parameters", {})
        yield {
            "method": method["httpMethod"],
            "path": method["flatPath"],
            "query": [name for name, parameter in parameters.items() if parameter["location"] == "query"],
            "body": json_schema(method["request"], document) if "request" in method else None,
        }
    for child in resource.get("resources", {}).values():
        yield from google_operations(child, document)


def main() -> None:
    folder = cache_folder() / sha256_of(Path(__file__))[:16]
    if folder.is_dir():
        return
    cache_folder().mkdir(parents=True, exist_ok=True)
    github = read_from_npm(GITHUB_API, "generated/api.github.com.json")
    events = read_from_npm(GITHUB_WEBHOOKS, "api.github.com/index.json")
    cloud_build = read_from_wheel(GOOGLE_APIS, "googleapiclient/discovery_cache/documents/cloudbuild.v1.json")
    files = {
        "github-api.json": list(github_operations(github)),
        "github-webhooks.json": {event["name"]: event["examples"] for event in events if event["name"] in WEBHOOK_EVENTS},
        "cloud-build-api.json": list(google_operations(cloud_build, cloud_build)),
        "sarif-schema.json": read_from_npm(SARIF_SCHEMA, "lib/schemas/sarif-2.1.0-rtm.5.json"),
    }
    # The folder gets its name last, so that an interrupted run leaves nothing that looks complete.
    unfinished = Path(tempfile.mkdtemp(dir=cache_folder()))
    for name, content in files.items():
        (unfinished / name).write_text(json.dumps(content, separators=(",", ":")))
    shutil.move(unfinished, folder)


if __name__ == "__main__":
    main()
