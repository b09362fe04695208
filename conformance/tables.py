#!/usr/bin/env python3
"""Writes a fresh cluster's roles, bindings and API resources as the tables in src/checker/rbac/builtin."""

import argparse
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from objects import Json
from server import Server, require_pristine


def built_in(server: Server, kinds: list[str]) -> Iterator[Json]:
    for kind in kinds:
        for obj in server.all_of(kind):
            metadata = {
                key: obj["metadata"][key] for key in ("name", "namespace", "labels") if key in obj["metadata"]
            }
            del obj["apiVersion"]
            yield {**obj, "metadata": metadata}


def resources(server: Server) -> Iterable[Json]:
    groups = server.admin("GET", "/apis")["groups"]
    versions = [("", "v1")] + [
        (group["name"], own["version"]) for group in groups for own in group["versions"]
    ]
    table: dict[tuple[str, str], Json] = {}
    for group, version in sorted(versions):
        listing = server.admin("GET", f"/apis/{group}/{version}" if group else "/api/v1")
        for item in sorted(listing["resources"], key=lambda item: item["name"]):
            plural, _, subresource = item["name"].partition("/")
            first = {
                "group": group,
                "versions": [],
                "plural": plural,
                "singular": item["singularName"],
                "kind": item["kind"],
                "shortNames": item.get("shortNames", []),
                "namespaced": item["namespaced"],
                "subresources": [],
                "verbs": sorted(item["verbs"]),
            }
            row = table.setdefault((group, plural), first)
            if not subresource:
                row["versions"].append(version)
            elif subresource not in row["subresources"]:
                row["subresources"].append(subresource)
    return table.values()


def array(items: Iterable[Json]) -> str:
    """One item a line, which keeps the difference between two Kubernetes versions readable."""
    return "[\n" + ",\n".join(json.dumps(item, separators=(",", ":")) for item in items) + "\n]"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kubeconfig", required=True, help="as written by cluster.sh")
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()

    server = Server(args.kubeconfig)
    require_pristine(server)
    roles = array(built_in(server, ["ClusterRole", "Role"]))
    bindings = array(built_in(server, ["ClusterRoleBinding", "RoleBinding"]))
    args.out.mkdir(parents=True, exist_ok=True)
    (args.out / "policy.json").write_text(f'{{"roles":{roles},"bindings":{bindings}}}\n')
    (args.out / "resources.json").write_text(array(resources(server)) + "\n")


if __name__ == "__main__":
    main()
