"""Attempts to set and change owner references."""

import copy

from objects import Json, account, definition, group_of, make, person, plural, rule
from server import Server, wait_until
from worlds import ACCOUNTS, NAMES, NAMESPACES, Dice, Recording, World

# (apiVersion, kind, resource, namespaced)
Owner = tuple[str, str, str, bool]
CUSTOM_OWNERS = [
    ("example.com/v1", "Widget", "widgets", True),
    ("example.com/v1", "Mesh", "meshes", False),
    ("db.example.com/v1", "Redis", "redis", True),
]
OWNERS = CUSTOM_OWNERS + [
    ("apps/v1", "Deployment", "deployments", True),
    ("batch/v1", "Job", "jobs", True),
    ("v1", "Pod", "pods", True),
    ("v1", "Node", "nodes", False),
]
# kind: (apiVersion, namespaced, required fields)
DEPENDENTS: dict[str, tuple[str, bool, Json]] = {
    "ConfigMap": ("v1", True, {}),
    "Secret": ("v1", True, {}),
    "Pod": ("v1", True, {"spec": {"containers": [{"name": "app", "image": "app"}]}}),
    "StorageClass": ("storage.k8s.io/v1", False, {"provisioner": "example.com/disk"}),
}


def owner_reference(dice: Dice, owner: Owner) -> Json:
    api_version, kind, _, _ = owner
    if dice.chance(0.1):  # an owner that the server cannot resolve
        api_version, kind = dice.choice([(api_version, "Gadget"), (api_version.replace("v1", "v9"), kind)])
    reference: Json = {
        "apiVersion": api_version,
        "kind": kind,
        "name": dice.choice(NAMES[:2]),
        "uid": f"{dice.getrandbits(32):08x}",
    }
    if dice.chance(0.88):
        reference["blockOwnerDeletion"] = dice.chance(0.85)
    return reference


def grant_owner_rights(world: World, identity: Json, home: str, owners: list[Owner]) -> None:
    dice = world.dice
    verbs = ["create", "update"] + (["delete"] if dice.chance(0.65) else [])
    world.grant(
        identity,
        home if dice.chance(0.2) else None,
        [rule(["", "storage.k8s.io"], [plural(kind) for kind in DEPENDENTS], verbs)],
    )
    if "delete" not in verbs and dice.chance(0.5):
        world.grant(identity, home, [rule([""], ["configmaps", "secrets"], ["delete"], ["child"])])
    for api_version, _, resource, _ in owners:
        pattern = {
            "exact": f"{resource}/finalizers",
            "any_parent": "*/finalizers",
            "any": "*",
            "parent": resource,
            "any_sub": f"{resource}/*",
        }[dice.weighted(exact=50, any_parent=12, any=8, parent=18, any_sub=12)]
        world.grant(
            identity,
            dice.choice([home, None]),
            [
                rule(
                    ["*" if dice.chance(0.15) else group_of(api_version)],
                    [pattern],
                    dice.choice([["update"], ["update"], ["update"], ["*"], ["patch", "delete"]]),
                    NAMES[:1] if dice.chance(0.2) else None,
                )
            ],
        )
    if dice.chance(0.12):
        world.grant(identity, dice.choice([home, None, None]), [rule(["*"], ["*/finalizers"], ["update"])])


def edited_references(dice: Dice, references: list[Json], owners: list[Owner]) -> list[Json]:
    references = copy.deepcopy(references)
    edit = dice.weighted(keep=12, add=33, drop=10, toggle=20, reorder=8, new_uid=9, rename=8)
    if edit == "add" or not references:
        references.append(owner_reference(dice, dice.choice(owners)))
    elif edit == "drop":
        references.pop()
    elif edit == "toggle":
        references[0]["blockOwnerDeletion"] = not references[0].get("blockOwnerDeletion")
    elif edit == "reorder":
        references.reverse()
    elif edit == "new_uid":
        references[0]["uid"] = f"{dice.getrandbits(32):08x}"
    elif edit == "rename":
        references[0]["name"] = "renamed"
    return references


def dependent(kind: str, name: str, namespace: str, references: list[Json]) -> Json:
    api_version, namespaced, fields = DEPENDENTS[kind]
    obj = make(api_version, kind, name, namespace if namespaced else None, **fields)
    if references:
        obj["metadata"]["ownerReferences"] = references
    return obj


def ownerref_world(server: Server, dice: Dice) -> Recording:
    world = World(dice)
    owners, home = dice.sample(OWNERS, 2), dice.choice(NAMESPACES)
    identities = [account(home, name) for name in dice.sample(ACCOUNTS, 2)]
    for identity in identities:
        grant_owner_rights(world, identity, home, owners)
    queries = []
    with server.world(world.objects):
        for _ in range(15):
            identity, update = dice.choice(identities), dice.chance(0.5)
            # A Pod cannot be replaced without the fields that the server filled in.
            kind = dice.weighted(ConfigMap=4, Secret=2, Pod=0 if update else 3, StorageClass=1)
            place = (
                kind,
                dice.choice(["child", "other"]),
                home if dice.chance(0.85) else dice.choice(NAMESPACES),
            )
            references = [owner_reference(dice, o) for o in dice.some(owners, 0 if update else 1, 2)]
            query = {
                **identity,
                "verb": "update" if update else "create",
                "object": dependent(*place, references),
            }
            if update:
                query["old"] = query["object"]
                query["object"] = dependent(*place, edited_references(dice, references, owners))
            with server.temporarily_create([query["old"]] if update else []):
                queries.append({**query, **server.attempt(identity, query["object"], update)})
    return [definition(*o) for o in owners if o in CUSTOM_OWNERS] + world.objects, queries


def wait_for_custom_owners(server: Server) -> None:
    """Admission refreshes its list of kinds every 30 seconds; wait until it knows ours."""
    identity = person("sentinel")
    world = World(Dice(0))
    world.grant(identity, "default", [rule(["*"], ["*"], ["create", "update"])])
    references = [
        {"apiVersion": api_version, "kind": kind, "name": "x", "uid": kind, "blockOwnerDeletion": True}
        for api_version, kind, _, _ in CUSTOM_OWNERS
    ]
    probe = dependent("ConfigMap", "sentinel", "default", references)
    with server.world(world.objects):
        wait_until(
            "custom kinds",
            lambda: "RESTMapping" not in server.attempt(identity, probe)["message"],
            interval=0.5,
        )
