"""Random questions about access. Each asks for something that a binding grants, or for something slightly different."""

import json

from objects import Json, account, namespace_of, person
from server import Server
from worlds import (
    ACCOUNTS,
    NAMES,
    NAMESPACES,
    PEOPLE,
    RESOURCES,
    TEAMS,
    URLS,
    VERBS,
    Dice,
    Recording,
    World,
)


def apparent_identity(dice: Dice, subject: Json, bound: Json) -> Json:
    """An identity that `subject` matches, or only appears to match."""
    name = subject["name"].lower()
    namespace = dice.choice(NAMESPACES)
    if subject["kind"] == "ServiceAccount":
        return account(subject.get("namespace") or bound["metadata"]["namespace"], name)
    if name.startswith("system:"):
        parts = name.split(":")[2:]
        return account(
            parts[0] if parts else namespace,
            parts[1] if parts[1:] and parts[1] != "*" else dice.choice(ACCOUNTS),
        )
    if name in ACCOUNTS:
        return account(namespace, name)
    if name in TEAMS:
        return person(dice.choice(PEOPLE), name)
    return person(name if name in PEOPLE else dice.choice(PEOPLE), *dice.some(TEAMS, 0, 1))


def apparent_request(world: World, source: Json, namespace: str) -> Json:
    """A request that the rule `source` allows, or only appears to allow."""
    dice = world.dice
    verb = dice.choice(source["verbs"]).lower()
    if "nonResourceURLs" in source:
        url = dice.choice(source["nonResourceURLs"])
        if "*" in url:
            url = dice.choice([u for u in URLS if u.startswith(url.split("*")[0])] or URLS)
        return {"verb": dice.choice(["get", "post"]) if verb == "*" else verb, "path": url}

    group = dice.choice(source["apiGroups"]).lower().removesuffix("/v1").replace("*.", "db.")
    group = "" if group == "core" else group
    resource, _, sub = dice.choice(source["resources"]).lower().partition("/")
    fitting = [r for r in RESOURCES if resource in ("*", r[1])]
    fitting = [r for r in fitting if group in ("*", r[0])] or fitting
    known_group, known, namespaced, subs = dice.choice(fitting or [("", resource, True, [])])
    if sub == "*" or (resource == "*" and not sub and dice.chance(0.4)):
        sub = dice.choice(subs or ["status"])
    verb = dice.choice(VERBS) if verb == "*" else verb
    if source.get("resourceNames"):
        name = dice.choice(source["resourceNames"])
        name = dice.choice(NAMES[:2]) if "*" in name else name
    else:
        name = dice.choice(NAMES) if sub or verb in ("get", "update", "patch", "delete") else ""
    if not namespaced and dice.chance(0.7):
        namespace = ""
    return {
        "verb": verb,
        "group": known_group if group == "*" else group,
        "resource": known,
        "subresource": sub,
        "namespace": namespace,
        "name": name,
    }


def mutate(world: World, query: Json) -> str:
    """Changes one field of `query`, and returns the kind of change."""
    dice = world.dice
    if "path" in query:
        what = dice.weighted(path=6, verb=2, identity=2)
    else:
        what = dice.weighted(
            verb=16,
            group=11,
            resource=10,
            subresource=18,
            namespace=16,
            name=10,
            identity=14,
            case=3,
            literal=2,
        )
    if what == "identity":
        if query["user"].startswith("system:serviceaccount:"):
            namespace, name = query["user"].split(":")[2:]
            query.update(
                account(dice.other(NAMESPACES, namespace), name)
                if dice.chance(0.6)
                else account(namespace, dice.other(ACCOUNTS, name))
            )
        else:
            query.update(
                dice.choice(
                    [
                        person(query["user"].upper()),
                        person(dice.other(PEOPLE, query["user"])),
                        {"user": query["user"], "groups": []},
                    ]
                )
            )
    elif what == "case":
        key = dice.choice(["verb", "resource"])
        query[key] = query[key].capitalize()
    elif what == "literal":
        query[dice.choice(["verb", "group", "resource"])] = "*"
    else:
        query[what] = dice.other(
            {
                "path": [u for u in URLS if u[:4].lower() == query.get("path", "")[:4].lower()]
                + ["/version", "/"],
                "verb": ["get", "post", "head"] if "path" in query else VERBS,
                "group": ["", "apps", "extensions", "example.com", "db.example.com", "events.k8s.io"],
                "resource": [r[1] for r in world.focus] + [query.get("resource", "").removesuffix("s")],
                "subresource": ["", "", "", "status", "status", "scale", "log", "finalizers"],
                "namespace": NAMESPACES + [""],
                "name": NAMES + ["", ""],
            }[what],
            query[what],
        )
    return what


def access_query(world: World, live_roles: list[Json]) -> tuple[Json, str]:
    dice = world.dice
    if dice.chance(0.03):  # a question about the built-in roles
        identity = dice.choice(
            [
                world.identity(),
                person("root", "system:masters"),
                person("system:kube-scheduler"),
                account("kube-system", "generic-garbage-collector"),
                {"user": "system:anonymous", "groups": ["system:unauthenticated"]},
            ]
        )
        return {**identity, **apparent_request(world, world.rule(True), dice.choice(NAMESPACES))}, "builtin"
    bound = dice.choice(world.bindings)
    source = dice.choice(world.apparent_rules(bound, live_roles))
    query = {
        **apparent_identity(dice, dice.choice(bound["subjects"]), bound),
        **apparent_request(world, source, namespace_of(bound) or dice.choice(NAMESPACES + [""])),
    }
    if dice.chance(0.55):
        return query, mutate(world, query)
    return query, "direct"


def access_world(server: Server, dice: Dice) -> Recording:
    world = World(dice).populate()
    queries: dict[str, Json] = {}
    with server.world(world.objects) as live_roles:
        while len(queries) < 60:
            query, probe = access_query(world, live_roles)
            queries.setdefault(json.dumps(query), {**query, "probe": probe, "allowed": server.review(query)})
    return world.objects, list(queries.values())
