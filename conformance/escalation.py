"""Attempts to create roles and bindings."""

from objects import (
    RBAC,
    RBAC_KINDS,
    Json,
    binding,
    name_of,
    namespace_of,
    person,
    plural,
    role,
    rule,
    subject_for,
)
from server import Server
from worlds import NAMES, NAMESPACES, URLS, VERBS, Dice, Recording, World


def narrowed(dice: Dice, source: Json) -> Json:
    """A rule that asks for part of what `source` grants, or only appears to."""
    result = {key: dice.some(values, 1, 2) for key, values in sorted(source.items())}
    instead_of_star = {
        "verbs": VERBS,
        "apiGroups": ["", "apps"],
        "nonResourceURLs": URLS,
        "resources": ["pods", "pods/log", "*/status"],
        "resourceNames": NAMES,
    }
    for key, values in result.items():
        for index, value in enumerate(values):
            if "*" in value and dice.chance(0.6):
                if value == "*":
                    values[index] = dice.choice(instead_of_star[key])
                else:
                    values[index] = value.replace("*", "pods" if value.startswith("*/") else "status")
    if "resources" in result and dice.chance(0.15):
        result.setdefault("resourceNames", [dice.choice(NAMES)])
    return result


def widen(world: World, target: Json) -> None:
    dice = world.dice
    if "nonResourceURLs" in target:
        target["nonResourceURLs"] = [dice.choice([target["nonResourceURLs"][0].rstrip("*") + "*", "*"])]
    elif "resourceNames" in target and dice.chance(0.6):
        del target["resourceNames"]
    else:
        key, value = dice.choice(
            [
                ("verbs", dice.choice(VERBS)),
                ("verbs", "*"),
                ("apiGroups", "*"),
                ("resources", "*"),
                ("apiGroups", dice.choice(world.focus)[0]),
                ("resources", dice.choice(world.focus)[1]),
                ("resources", target["resources"][0].split("/")[0] + "/status"),
            ]
        )
        target[key] = sorted({*target[key], value})


class Actor:
    """An identity that may write RBAC objects, and holds a few permissions that it could grant to others."""

    def __init__(self, world: World) -> None:
        dice = world.dice
        self.world, self.identity = world, world.identity()
        subjects = [subject_for(self.identity)]
        self.home = dice.choice(NAMESPACES)
        ordinary = [r for r in world.roles if not name_of(r).startswith("grant-")]
        self.held = [
            world.bind(
                namespace_of(r) or dice.choice([self.home, None, None]), r["kind"], name_of(r), subjects
            )
            for r in dice.sample(ordinary, 3)
        ]
        self.bindable = [name_of(r) for r in dice.sample(ordinary, 2)] + [dice.choice(["view", "missing"])]

        kinds = [plural(kind) for kind in RBAC_KINDS]
        world.grant(
            self.identity,
            self.home if dice.chance(0.1) else None,
            [
                rule(
                    [RBAC],
                    dice.sample(kinds, 3) if dice.chance(0.1) else kinds,
                    ["create"],
                    ["new"] if dice.chance(0.04) else None,
                )
            ],
        )
        for verb, names in (("escalate", ["new"]), ("bind", self.bindable)):
            if dice.chance(0.45):
                targets = dice.choice(
                    [
                        ["roles"],
                        ["clusterroles"],
                        ["roles", "clusterroles"],
                        ["roles", "clusterroles"],
                        ["rolebindings", "clusterrolebindings"],
                    ]
                )
                world.grant(
                    self.identity,
                    dice.choice([self.home, None, None]),
                    [
                        rule(
                            [RBAC],
                            targets,
                            ["*" if dice.chance(0.15) else verb],
                            names if dice.chance(0.5) else None,
                        )
                    ],
                )

        power = dice.weighted(none=80, admin=4, local_admin=5, every_verb=6, split_verbs=5)
        if power in ("admin", "local_admin"):
            self.held.append(
                world.bind(None if power == "admin" else self.home, "ClusterRole", "cluster-admin", subjects)
            )
        elif power != "none":  # every ordinary verb, which is still less than "*"
            for verbs in [VERBS] if power == "every_verb" else [VERBS[:3], VERBS[3:]]:
                world.grant(self.identity, None, [rule(["*"], ["*"], verbs)])
                self.held.append(world.bindings[-1])

    def new_role(self, live_roles: list[Json]) -> Json:
        world, dice = self.world, self.world.dice
        sources = dice.some(self.held, 1, 2)
        scopes = [namespace_of(s) for s in sources if namespace_of(s)] or [None, None, self.home]
        namespace = dice.choice(scopes if dice.chance(0.85) else NAMESPACES + [None])
        rules = [narrowed(dice, dice.choice(world.apparent_rules(s, live_roles))) for s in sources]
        if dice.chance(0.45):
            widen(world, dice.choice(rules))
        new = role("new", namespace, [r for r in rules if not namespace or "resources" in r])
        if not namespace and dice.chance(0.25):
            new["aggregationRule"] = {"clusterRoleSelectors": [{"matchLabels": {"part-of": "nothing"}}]}
            if dice.chance(0.6):
                new["rules"] = []
        elif not namespace and dice.chance(0.15):
            new["metadata"]["labels"] = {f"{RBAC}/aggregate-to-view": "true"}
        return new

    def new_binding(self) -> Json:
        world, dice = self.world, self.world.dice
        namespace = dice.choice([self.home, self.home, None, None, dice.choice(NAMESPACES)])
        style = dice.weighted(held=35, bindable=38, other=19, builtin=4, missing=4)
        if style == "held":
            source = dice.choice(self.held)
            name = source["roleRef"]["name"]
            namespace = namespace_of(source) if dice.chance(0.5) else namespace
        else:
            name = dice.choice(
                {
                    "bindable": self.bindable,
                    "other": [name_of(r) for r in world.roles],
                    "builtin": ["cluster-admin", "system:auth-delegator", "system:discovery"],
                    "missing": ["missing"],
                }[style]
            )
        target = dice.choice([r for r in world.roles if name_of(r) == name] or [role(name, None, [])])
        if namespace_of(target) and (not namespace or dice.chance(0.85)):
            namespace = namespace_of(target)
        return binding("new", namespace, target["kind"], name, [subject_for(world.identity())])


def escalation_world(server: Server, dice: Dice) -> Recording:
    world = World(dice).populate()
    actors = [Actor(world) for _ in range(3)]
    queries = []
    with server.world(world.objects) as live_roles:
        for _ in range(25):
            actor = dice.choice(actors)
            obj = actor.new_role(live_roles) if dice.chance(0.58) else actor.new_binding()
            identity = person("root", "system:masters") if dice.chance(0.01) else actor.identity
            queries.append({**identity, "object": obj, **server.attempt(identity, obj)})
    return world.objects, queries
