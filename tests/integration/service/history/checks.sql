
-- Made-up RBAC checks of the made-up commits. `added` is the age of the pull request that added a grant.
create temporary table grants as
select added, jsonb_build_object(
    'account', 'system:serviceaccount:beacon-system:' || account, 'verb', verb, 'group', api_group,
    'resource', resource, 'namespace', namespace, 'name', null,
    'evidence', case when path is null then '[]' else jsonb_build_array(jsonb_build_object('path', path, 'line', line)) end
) as permission
from (values
    ('controller', 'beacons.example', 'beacons', null, '{get,list,watch}', 'pkg/controller/beacon.go', 41, null),
    ('controller', 'beacons.example', 'beacons', null, '{update}', 'pkg/controller/finalizer.go', 58, 23),
    ('controller', 'beacons.example', 'beacons/status', null, '{update}', 'pkg/controller/status.go', 112, 17),
    ('controller', 'beacons.example', 'beacons/finalizers', null, '{update}', 'pkg/controller/owner.go', 33, 23),
    ('controller', 'apps', 'deployments', null, '{get,list,watch}', 'pkg/controller/beacon.go', 44, null),
    ('controller', 'apps', 'deployments', null, '{create,patch}', 'pkg/controller/rollout.go', 96, null),
    ('controller', 'apps', 'deployments', null, '{delete}', null, null, null),
    ('controller', '', 'events', null, '{create,patch}', 'cmd/controller/main.go', 71, null),
    ('controller', '', 'nodes', null, '{list,watch}', 'pkg/placement/nodes.go', 27, 8),
    ('controller', 'coordination.k8s.io', 'leases', 'beacon-system', '{get,create,update}', 'cmd/controller/main.go', 52, null),
    ('webhook', '', 'secrets', 'beacon-system', '{get,update}', 'pkg/webhook/certificates.go', 64, 12),
    ('webhook', 'admissionregistration.k8s.io', 'validatingwebhookconfigurations', null, '{get,patch}', 'pkg/webhook/certificates.go', 103, 12)
) rules (account, api_group, resource, namespace, verbs, path, line, added), unnest(verbs::text[]) verb;

create temporary table gap as select $$
    {"findings": [{"rule": "missing-permission", "severity": "error", "profiles": ["default"],
                   "message": "beacon-system/controller cannot `create` pods/eviction. It needs that because it calls `EvictV1`.",
                   "evidence": [{"path": "pkg/controller/drain.go", "line": 74}],
                   "fix": "# Add to the ClusterRole in chart/templates/rbac.yaml:\n- apiGroups: [\"\"]\n  resources: [pods/eviction]\n  verbs: [create]"}],
     "changes": [{"change": "added", "account": "system:serviceaccount:beacon-system:controller", "verb": "list",
                  "group": "", "resource": "secrets", "danger": "It can read every Secret in the cluster."},
                 {"change": "added", "account": "system:serviceaccount:beacon-system:controller", "verb": "list",
                  "group": "", "resource": "pods"},
                 {"change": "added", "account": "system:serviceaccount:beacon-system:controller", "verb": "watch",
                  "group": "", "resource": "pods"},
                 {"change": "removed", "account": "system:serviceaccount:beacon-system:controller", "verb": "delete",
                  "group": "apps", "resource": "deployments"}]}
$$::jsonb as report;

-- Only the latest checks carry the grants, since only the newest of a branch is read for them.
insert into checks (repository_id, pull_request, base_branch, commit, request, passed, errors, warnings, published,
                    created_at, report)
select repository_id, pull_request, 'main', commit, 'push', not has_gap, has_gap::integer, 0, true,
       least(pushed_at + interval '6 s', now()),
       jsonb_build_object(
           'charts', '["chart"]'::jsonb,
           'grants', case when pushed_at > now() - interval '1 day' and age < 1000 or age < 40
                          then (select jsonb_agg(permission) from grants) else '[]' end,
           'changes', case when age < 40 and pull_request is not null then (
               select coalesce(jsonb_agg(permission || '{"change": "added"}'), '[]') from grants where added = age
           ) else '[]' end
       ) || case when has_gap then (select report from gap) else '{}' end
from commits, lateral (select is_broken and (age = 4 or number % 5 = 0) as has_gap) judged
order by pushed_at;

insert into branch_grants
select repository_id, branch, jsonb_build_object('commit', commits[1], 'grants', (
    select jsonb_agg(permission || jsonb_build_object('origin', (
        select jsonb_build_object('commit', commit, 'is_exact', true) from commits merge
        where merge.repository_id = branch_commits.repository_id and age = added and pull_request is null)))
    from grants))
from branch_commits where repository_id in (select id from made_up);
