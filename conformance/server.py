"""A client for the throwaway API server that cluster.sh starts."""

import contextlib
import http.client
import json
import ssl
import time
import uuid
from collections.abc import Callable, Container, Iterable, Iterator
from pathlib import Path
from urllib.parse import quote, urlsplit

from objects import (
    RBAC,
    RBAC_KINDS,
    Json,
    binding,
    group_of,
    name_of,
    namespace_of,
    person,
    plural,
    role,
    rule,
)


def wait_until(what: str, condition: Callable[[], bool], timeout: float = 60, interval: float = 0.02) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit(f"timed out waiting for {what}")
        time.sleep(interval)


def selects(selector: Json, labels: dict[str, str]) -> bool:
    tests: dict[str, Callable[[Json], bool]] = {
        "In": lambda e: labels.get(e["key"]) in e["values"],
        "NotIn": lambda e: labels.get(e["key"]) not in e["values"],
        "Exists": lambda e: e["key"] in labels,
        "DoesNotExist": lambda e: e["key"] not in labels,
    }
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        tests[e["operator"]](e) for e in selector.get("matchExpressions", [])
    )


def aggregation_is_idle(roles: list[Json]) -> bool:
    """Whether the aggregation controller has nothing left to write. Only used for waiting."""

    def rules_in(sources: Iterable[Json]) -> set[str]:
        return {json.dumps(r, sort_keys=True) for source in sources for r in source.get("rules") or []}

    for target in roles:
        selectors = target.get("aggregationRule", {}).get("clusterRoleSelectors", [])
        wanted = rules_in(
            r
            for r in roles
            if r is not target and any(selects(s, r["metadata"].get("labels", {})) for s in selectors)
        )
        if wanted and wanted != rules_in([target]):
            return False
    return True


class Server:
    def __init__(self, kubeconfig: str | Path) -> None:
        config = json.loads(Path(kubeconfig).read_text())
        cluster = config["clusters"][0]["cluster"]
        url = urlsplit(cluster["server"])
        if url.hostname != "127.0.0.1":
            raise SystemExit("this writes random RBAC objects; use a local cluster from cluster.sh")
        self.token = config["users"][0]["user"]["token"]
        tls = ssl.create_default_context(cafile=cluster["certificate-authority"])
        self.connection = http.client.HTTPSConnection(url.hostname, url.port, context=tls, timeout=60)

    def request(
        self, method: str, path: str, body: Json | None = None, identity: Json | None = None
    ) -> tuple[int, Json]:
        data = b"" if body is None else json.dumps(body).encode()
        headers = [
            ("Authorization", f"Bearer {self.token}"),
            ("Content-Type", "application/json"),
            ("Content-Length", str(len(data))),
        ]
        if identity:
            headers.append(("Impersonate-User", identity["user"]))
            headers += [("Impersonate-Group", group) for group in identity["groups"]]
        self.connection.putrequest(method, path)
        for header in headers:
            self.connection.putheader(*header)
        self.connection.endheaders(data)
        response = self.connection.getresponse()
        return response.status, json.load(response)

    def admin(self, method: str, path: str, body: Json | None = None, tolerate: Container[int] = ()) -> Json:
        status, reply = self.request(method, path, body)
        if status >= 300 and status not in tolerate:
            raise SystemExit(f"{method} {path}: {reply.get('message')}")
        return reply

    @staticmethod
    def path(obj: Json, named: bool = False) -> str:
        root = "/apis" if group_of(obj["apiVersion"]) else "/api"
        scope = f"/namespaces/{namespace_of(obj)}" if namespace_of(obj) else ""
        collection = f"{root}/{obj['apiVersion']}{scope}/{plural(obj['kind'])}"
        return f"{collection}/{quote(name_of(obj))}" if named else collection

    def all_of(self, kind: str) -> list[Json]:
        items = self.admin("GET", f"/apis/{RBAC}/v1/{plural(kind)}")["items"]
        return [{"apiVersion": f"{RBAC}/v1", "kind": kind, **item} for item in items]

    @contextlib.contextmanager
    def temporarily_create(self, objects: list[Json]) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for obj in objects:
                self.admin("POST", self.path(obj), obj)
                stack.callback(self.admin, "DELETE", self.path(obj, named=True))
            yield

    def review(self, query: Json) -> bool:
        spec = {"user": query["user"], "groups": query["groups"]}
        if "path" in query:
            spec["nonResourceAttributes"] = {key: query[key] for key in ("verb", "path")}
        else:
            keys = ("verb", "group", "resource", "subresource", "namespace", "name")
            spec["resourceAttributes"] = {key: query.get(key, "") for key in keys}
        reply = self.admin("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": spec})
        return bool(reply["status"]["allowed"])

    def attempt(self, identity: Json, obj: Json, update: bool = False) -> Json:
        """Writes `obj` as `identity` in dry-run mode, and returns whether that is allowed. An invalid object is fatal."""
        path = self.path(obj, named=update) + "?dryRun=All"
        status, reply = self.request("PUT" if update else "POST", path, obj, identity)
        if status not in (200, 201, 403, 404):
            raise SystemExit(f"{path}: {reply.get('message')}")
        return {"allowed": status < 300, "status": status, "message": reply.get("message", "")}

    def settle(self) -> None:
        """Returns once aggregation has finished and the authorizer has seen every earlier write.

        The authorizer follows each of the four RBAC kinds through an ordered watch, so seeing a
        new object of each kind proves that it has seen all earlier creations and deletions too.
        """
        wait_until("aggregation", lambda: aggregation_is_idle(self.all_of("ClusterRole")))
        user = f"sentinel-{uuid.uuid4().hex}"
        objects, queries = [], []
        for namespace, resource in ((None, "clustersentinels"), ("default", "sentinels")):
            marker = role(user, namespace, [rule([""], [resource], ["get"])])
            objects += [
                marker,
                binding(user, namespace, marker["kind"], user, [{"kind": "User", "name": user}]),
            ]
            queries.append({**person(user), "verb": "get", "resource": resource, "namespace": "default"})
        with self.temporarily_create(objects):
            wait_until("the authorizer", lambda: all(map(self.review, queries)))

    @contextlib.contextmanager
    def world(self, objects: list[Json]) -> Iterator[list[Json]]:
        """Installs objects for the length of the block, and yields every role as the server has it."""
        with self.temporarily_create(objects):
            self.settle()
            cluster_roles = self.all_of("ClusterRole")
            yield cluster_roles + self.all_of("Role")
            if self.all_of("ClusterRole") != cluster_roles:
                raise SystemExit("ClusterRoles changed while questions were being asked")
        self.settle()
        # The aggregation controller writes with server-side apply, which can revive a deleted role.
        for obj in objects:
            if "aggregationRule" in obj:
                self.admin("DELETE", self.path(obj, named=True), tolerate=[404])


def require_pristine(server: Server) -> None:
    for kind in RBAC_KINDS:
        for obj in server.all_of(kind):
            if obj["metadata"].get("labels", {}).get("kubernetes.io/bootstrapping") != "rbac-defaults":
                raise SystemExit(f"{kind} {name_of(obj)} is not built in; use a fresh cluster")
