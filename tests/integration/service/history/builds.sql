-- Made-up pull requests and their builds. `wanted` says how many, and `made_up` in which repositories.
set local work_mem = '128MB';
set local maintenance_work_mem = '256MB';
set local jit = off;
select setseed(0.25);
-- Updating each month's sums thousands of times in one transaction is very slow. They are made at the end.
alter table failure_days disable trigger sum_failure_days;

-- Picks a random choice. A `bias` over 1 favours the first ones.
create function pg_temp.pick(choices text[], bias float default 1) returns text language sql
return choices[1 + floor(random() ^ bias * cardinality(choices))];

-- A pull request has about six builds. Each repository's newest one was opened minutes ago.
create temporary table pulls as
select made_up.id as repository_id, place, number, total - number as age,
       now() - span * (total - number) / total - interval '7 min' * (place + 1) as opened_at,
       1 + floor(random() ^ 1.5 * 3)::integer as pushes,
       'author-' || 1 + floor(random() ^ 2 * 24) as author,
       pg_temp.pick('{Fix a race in,Add metrics to,Speed up,Simplify,Retry conflicts in,Validate the input of,Document,Add tests for,Bound the memory of}')
           || ' ' || pg_temp.pick('{the reconciler,leader election,the admission webhook,status updates,the rollout,node selection,the finalizer,the autoscaler,the health probe,certificate rotation,the work queue}')
           as title
from wanted, made_up, lateral (select greatest(ceil(builds * share / 5), 8)::integer as total) sized,
     generate_series(1, total) number;

alter table pulls add merged_at timestamptz;
update pulls set merged_at = opened_at + pushes * interval '3 hours'
where age > 5 and number % 11 <> 0 and opened_at + pushes * interval '3 hours' < now();

-- One commit for each push to a pull request, and one on `main` for each merge.
create temporary table commits as
select *, left(encode(sha256(convert_to(concat_ws(':', repository_id, number, push), 'utf8')), 'hex'), 40) as commit,
       case when push > pushes then null else number end as pull_request,
       case when push > pushes then 'main' else lower(split_part(title, ' ', 1) || '-' || split_part(title, ' ', -1)) end as branch,
       push < pushes and random() < 0.35 or push = pushes and age = 4 as is_broken
from pulls, generate_series(1, pushes + (merged_at is not null)::integer) push,
     lateral (select opened_at + (push - 1) * interval '3 hours' as pushed_at) timed
where pushed_at < now();

-- A flake fails its first attempts, and passes its last.
create temporary table runs as
with planned as materialized (
    select commits.*, trigger, is_broken and (trigger = 'unit' or random() < 0.5) as fails,
           case when is_broken then 1
                else 1 + floor(ln(1 - random()) / ln(case trigger when 'e2e' then 0.17 else 0.03 end))::integer
           end as attempts
    from commits, unnest('{unit,e2e}'::text[]) trigger
), timed as materialized (
    select planned.*, attempt, fails or attempt < attempts as failed,
           pushed_at + (attempt - 1) * interval '48 min' + random() * interval '3 s' as created_at,
           (15 + random() ^ 3 * 240) * (1.3 + sin(date_part('epoch', pushed_at) / 96257)) * interval '1 s' as waited,
           case trigger when 'e2e' then 1900 else 380 end * (0.9 + random() / 5) * (1 - place * 0.3)
               * (1 + 0.15 * tanh((date_part('epoch', now() - pushed_at) - 1e6) / 3e5)) * interval '1 s' as length,
           case when trigger = 'e2e' and random() < 0.2 then 3 when trigger = 'unit' and fails and random() < 0.4 then 1
                when trigger = 'e2e' then 5 else 3 end as failing_step,
           random() < 0.02 and push < pushes and attempts = 1 as cancelled
    from planned, generate_series(1, attempts) attempt
), ended as (
    select *, created_at + waited as started_at,
           created_at + waited + length * case when not failed then 1 when failing_step = 1 then 0.3
                                               when trigger = 'e2e' and failing_step = 3 then 0.42 else 0.95 end as finished_at
    from timed where created_at < now()
)
select *, md5(commit || trigger || attempt)::uuid::text as id, row_number() over (order by created_at desc) as recency,
       case when started_at > now() then 'QUEUED' when finished_at > now() then 'WORKING'
            when cancelled then 'CANCELLED' when failed then 'FAILURE' else 'SUCCESS' end as status,
       case when failing_step = 5 then pg_temp.pick('{TestRollingUpdate/surge,TestLeaderFailover,TestScaleToZero,TestWebhookCertRotation,TestNodeDrain/with_finalizer,TestUpgradeFromPrevious}', 2)
            when trigger = 'unit' and failing_step = 3 then pg_temp.pick('{TestQueueBackoff,TestStatusConflict}', 2) end as test
from ended order by created_at desc limit (select builds from wanted);

-- Each step, with the fractions of the build's length at which it starts (`opens`) and ends (`closes`).
create temporary table steps (trigger, index, name, opens, closes) as values
    ('unit', 0, 'restore-cache', 0, 0.08), ('unit', 1, 'lint', 0.08, 0.3), ('unit', 2, 'compile', 0.08, 0.28),
    ('unit', 3, 'unit-tests', 0.3, 0.95), ('unit', 4, 'save-cache', 0.95, 1),
    ('e2e', 0, 'restore-cache', 0, 0.03), ('e2e', 1, 'build-images', 0.03, 0.24), ('e2e', 2, 'push-images', 0.24, 0.29),
    ('e2e', 3, 'create-cluster', 0.03, 0.42), ('e2e', 4, 'install-chart', 0.42, 0.47), ('e2e', 5, 'e2e-tests', 0.47, 0.95),
    ('e2e', 6, 'delete-cluster', 0.95, 1);

create function pg_temp.steps_of(run runs) returns jsonb language sql return (
    select jsonb_agg(jsonb_strip_nulls(jsonb_build_object(
        'name', name, 'runs', 'golang', 'exit_code', case when status = 'FAILURE' then 1 end, 'state', status,
        'started_at', case when has_result(status) then run.started_at + run.length * opens end,
        'finished_at', case when has_result(status) then run.started_at + run.length * closes end
    )) order by index)
    from steps, lateral (select case when run.status in ('QUEUED', 'WORKING') then 'STATUS_UNKNOWN'
                                     when run.status = 'CANCELLED' then 'CANCELLED'
                                     when not run.failed then 'SUCCESS' when index = run.failing_step then 'FAILURE'
                                     when run.started_at + run.length * closes > run.finished_at then 'QUEUED'
                                     else 'SUCCESS' end as status) known
    where trigger = run.trigger);

insert into pull_requests (repository_id, number, title, author, open, head_commit, head_branch, base_branch,
                           updated_at, merged_at)
select distinct on (repository_id, number) repository_id, number, title, author, merged_at is null and age < 14,
       commit, branch, 'main', coalesce(merged_at, pushed_at), merged_at
from commits where pull_request is not null order by repository_id, number, push desc;

update pull_requests p set merge_commit = commit from commits c
where (c.repository_id, c.number) = (p.repository_id, p.number) and c.pull_request is null;
update pull_requests set closed_at = updated_at where not open;

insert into branch_commits
select repository_id, 'main', (array_agg(commit order by pushed_at desc))[:200], max(pushed_at)
from commits where pull_request is null group by repository_id;

-- The second repository has been in shadow mode.
insert into shadow_writes (repository_id, pull_request, kind, summary, body, call, request, created_at)
select repository_id, number, 'check_run', 'Report the check as passed', '**No missing permissions.**', '', '{}', pushed_at
from commits where place = 1 and pull_request is not null order by pushed_at;

insert into pushes (repository_id, pull_request, commit, seen_at)
select repository_id, number, commit, pushed_at from commits where pull_request is not null order by pushed_at;

-- Creating the indexes after the insert is quicker than updating them for each row.
create temporary table indexes as
select indexname, indexdef from pg_indexes where tablename = 'builds' and indexname <> 'builds_pkey';
do $$ begin execute (select 'drop index ' || string_agg(indexname, ', ') from indexes); end $$;

-- Making steps is slow, so old builds all get a copy of one build's steps. Their rows keep a realistic size.
insert into builds (id, repository_id, pull_request, commit, branch, author, trigger, status, progress, failed_step,
                    images, created_at, started_at, finished_at, retry_of, provider, details, explanation)
select id, repository_id, pull_request, commit, branch, case when pull_request is not null then author end,
       runs.trigger, status, case status when 'QUEUED' then 2 when 'WORKING' then 3 else 5 end,
       case when status = 'FAILURE' then steps.name end, images, created_at,
       case when status <> 'QUEUED' then started_at end, case when finished_at <= now() then finished_at end,
       case when attempt > 1 then md5(commit || runs.trigger || attempt - 1)::uuid::text end,
       'cloud-build',
       jsonb_build_object(
           'id', id, 'provider', 'cloud-build', 'external_id', id, 'attempt', 1, 'project', 'made-up',
           'state', status, 'approval', 'not_required',
           'event', case when pull_request is null then 'other' else 'pull_request' end,
           'log_url', 'https://console.example/builds/' || id,
           'steps', case when recency <= 2500 then pg_temp.steps_of(runs)
                         else (select pg_temp.steps_of(runs) from runs where status = 'SUCCESS' limit 1) end,
           'images', to_jsonb(images)),
       case when status = 'FAILURE' then jsonb_build_object('log', 'whole', 'causes', jsonb_build_array(
           case when test is not null then jsonb_build_object(
                    'step', steps.name,
                    'tests', jsonb_build_array(jsonb_build_object('name', test, 'package', 'example.com/made-up/test')),
                    'excerpt', array['=== RUN   ' || test,
                                     '    wait.go:88: waiting for 3 ready replicas; have 2',
                                     '    wait.go:91: timed out after 5m0s: context deadline exceeded',
                                     '--- FAIL: ' || test || ' (300.41s)'])
                when steps.name = 'lint' then
                    '{"step": "lint", "errors": [{"path": "pkg/controller/beacon.go", "line": 47,
                                                  "message": "Error return value is not checked (errcheck)"}]}'
                else jsonb_build_object('step', steps.name, 'excerpt', array['ERROR: the zone has too few machines'])
           end)) end
from runs join steps on (steps.trigger, index) = (runs.trigger, failing_step),
     lateral (select case when status = 'SUCCESS' and runs.trigger = 'e2e' then array[
         'registry.example/made-up/controller:1.8.0-dev-' || left(commit, 7),
         'registry.example/made-up/webhook:1.8.0-dev-' || left(commit, 7)] else '{}' end as images) made
order by recency desc;

do $$ begin execute (select string_agg(indexdef, '; ') from indexes); end $$;

insert into failures (build_id, kind, name, step, repository_id, created_at, seconds, passed_in)
select id, kind, blamed.name, failing_step, repository_id, created_at, date_part('epoch', finished_at - started_at),
       case when not fails and pushed_at + attempts * interval '48 min' < now()
            then md5(commit || runs.trigger || attempts)::uuid::text end
from runs join steps on (steps.trigger, index) = (runs.trigger, failing_step),
     lateral (values ('step', steps.name), ('test', test)) blamed (kind, name)
where status = 'FAILURE' and blamed.name is not null order by recency desc;

insert into pass_days
select repository_id, (created_at at time zone 'utc')::date, count(*), count(*) filter (where attempt > 1)
from runs where status = 'SUCCESS' group by 1, 2;

insert into commands (repository_id, pull_request, origin, position, name, arguments, author, commit, outcome, reason,
                      build_id, created_at)
select repository_id, pull_request, 'made-up:' || id, 0, 'retest', '', author, commit, 'accepted', null, id,
       created_at - interval '4 s' as at
from runs where attempt > 1 and pull_request is not null
union all
select repository_id, number, 'made-up:' || commit, 0, case when push = 1 then 'gcbrun' else 'lgtm' end, '',
       case when push = 1 then author else 'reviewer' end, commit, case when push = 1 then 'refused' else 'accepted' end,
       case when push = 1 then 'Only people with write access can start a build.' end, null,
       pushed_at + interval '50 min'
from commits
where pull_request is not null and pushed_at < now() - interval '50 min'
  and (push = 1 and number % 7 = 0 or push > 1 and push = pushes and merged_at is not null)
order by at;

insert into deliveries (source, external_id, repository_id, event, body, received_at, processed_at)
select case when recency % 3 = 0 then 'github' else 'cloud_build' end, id, repository_id,
       case when recency % 3 = 0 then 'pull_request' else status end, '', created_at,
       created_at + random() * interval '60 ms'
from runs order by recency desc;

-- One transaction that updates each day's sums many times leaves them scattered, as daily use does not.
create temporary table summed_days as select * from failure_days;
truncate failure_days, failure_months;
alter table failure_days enable trigger sum_failure_days;
insert into failure_days select * from summed_days order by repository_id, day, kind, name;
cluster failure_months using failure_months_pkey;
