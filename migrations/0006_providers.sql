-- Builds get a provider, and are stored in our own shape in place of Cloud Build's.

-- The two functions that follow convert the rows that are already there, and are then dropped.
create function convert_step(step jsonb) returns jsonb language sql stable
return jsonb_build_object(
    'name', step -> 'id',
    'runs', coalesce(step ->> 'name', ''),
    'state', coalesce(step ->> 'status', 'STATUS_UNKNOWN'),
    'exit_code', step -> 'exitCode',
    'may_fail', coalesce(
        case when step -> 'allowExitCodes' <> '[]' then (step -> 'allowExitCodes') @> (step -> 'exitCode')
             else step -> 'allowFailure' = 'true' end,
        false),
    'started_at', step #> '{timing,startTime}',
    'finished_at', step #> '{timing,endTime}');

create function convert_build(data jsonb, images text[]) returns jsonb language plpgsql stable as $$
declare
    variables jsonb := coalesce(data -> 'substitutions', '{}');
    -- An empty substitution counts as one that is not set.
    given jsonb := (select jsonb_object_agg(key, value) from jsonb_each_text(variables) where value <> '');
    pull_request bigint := nullif(substring(given ->> '_PR_NUMBER' from '^\+?([0-9]{1,18})$')::bigint, 0);
    failure_detail text := nullif(data #>> '{failureInfo,detail}', '');
    log_key text;
begin
    if coalesce(data #>> '{options,logging}', '') not in ('CLOUD_LOGGING_ONLY', 'STACKDRIVER_ONLY', 'NONE') then
        log_key := nullif(rtrim(regexp_replace(data ->> 'logsBucket', '^(gs://)+', ''), '/'), '')
                   || '/log-' || (data ->> 'id') || '.txt';
    end if;
    return jsonb_build_object(
        'id', data -> 'id',
        'provider', 'cloud-build',
        'external_id', data -> 'id',
        'attempt', 1,
        'project', coalesce(data ->> 'projectId', ''),
        'location', substring(data ->> 'name' from '/locations/([^/]*)/'),
        'state', coalesce(data ->> 'status', 'STATUS_UNKNOWN'),
        'state_detail', data -> 'statusDetail',
        'failure_detail', failure_detail,
        'reported_failed_step',
            substring(split_part(failure_detail, 'build step ', 2) from '^([0-9]{1,9})(?: |$)')::integer,
        'approval', case when data ->> 'approval' is null then 'not_required'
                         when data #>> '{approval,state}' = 'APPROVED' then 'granted'
                         else 'not_granted' end,
        'event', case when pull_request is not null or given ? '_BASE_BRANCH' then 'pull_request'
                      when given ? 'TAG_NAME' then 'tag'
                      else 'other' end,
        'trigger_id', data -> 'buildTriggerId',
        'trigger_name', given -> 'TRIGGER_NAME',
        'repository', given -> 'REPO_FULL_NAME',
        'repository_short_name', given -> 'REPO_NAME',
        'pull_request', pull_request,
        'commit', coalesce(given -> 'COMMIT_SHA', given -> 'REVISION_ID'),
        'branch', coalesce(given -> '_HEAD_BRANCH', given -> 'BRANCH_NAME'),
        'base_branch', given -> '_BASE_BRANCH',
        'parent', given -> '_PARENT_BUILD_ID',
        'cluster', coalesce(
            (select value from jsonb_each_text(given)
             where key ~ '_CLUSTER(_NAME)?$' order by key collate "C" limit 1),
            (select substr(tag, length('cluster-') + 1)
             from jsonb_array_elements_text(data -> 'tags') with ordinality as tags (tag, position)
             where starts_with(tag, 'cluster-') order by position limit 1)),
        'created_at', data -> 'createTime',
        'started_at', data -> 'startTime',
        'finished_at', data -> 'finishTime',
        'steps', (select coalesce(jsonb_agg(convert_step(step) order by position), '[]')
                  from jsonb_array_elements(data -> 'steps') with ordinality as steps (step, position)),
        'images', to_jsonb(images),
        'variables', variables,
        'log_url', data -> 'logUrl',
        'log_download_url', 'https://storage.googleapis.com/' || log_key,
        'log_key', log_key);
end $$;

alter table builds
    add column provider text not null default 'cloud-build',
    -- The `model::Build`. The other columns repeat the parts of it that queries filter by.
    add column details jsonb;

-- Changing the type rewrites the table and builds its indexes once, which is quicker than an update.
alter table builds
    alter column details type jsonb using convert_build(data, images),
    alter column details set not null,
    alter column provider drop default,
    -- Nothing reads `data` any more, and saving a build clears it. So an older replica that is still
    -- running cannot save a build or act on an outdated one: its job fails, and a newer replica takes it.
    alter column data drop not null;

drop function convert_build, convert_step;

-- Whether a build ended badly. This is `State::FAILURES`, and the only such list in SQL.
create function is_failure(status text) returns boolean language sql immutable parallel safe
return status in ('FAILURE', 'TIMEOUT', 'INTERNAL_ERROR', 'EXPIRED');

-- Whether a build passed or failed. A cancelled build did neither.
create function has_result(status text) returns boolean language sql immutable parallel safe
return status = 'SUCCESS' or is_failure(status);

-- Derives `builds.retry_of`, `failures.passed_in` and `passes` from all builds of a commit, so that the
-- order in which they arrived does not matter.
create or replace function compare_builds(of_repository integer, of_commit text) returns void
language plpgsql as $$
begin
    -- Only one transaction at a time writes a repository's sums. Two could deadlock on them.
    perform pg_advisory_xact_lock(2, of_repository);

    with ours as materialized (
        select id, coalesce(trigger, '') as trigger, created_at, status, details -> 'steps' as steps
        -- Adding 0 keeps the planner on the commit's index.
        from builds where commit = of_commit and repository_id + 0 = of_repository and parent_id is null
    ), retries as (
        select id, (
            select case when is_failure(status) then id end from ours earlier
            where has_result(status) and trigger = ours.trigger and created_at < ours.created_at
            order by created_at desc limit 1) as retry_of
        from ours
    ), saved_retries as (
        update builds set retry_of = retries.retry_of from retries
        where builds.id = retries.id and builds.retry_of is distinct from retries.retry_of
    ), flakes as (
        select build_id, kind, name, (
            select id from ours later
            where trigger = ours.trigger and created_at > ours.created_at
              and (status = 'SUCCESS' or steps -> step ->> 'state' = 'SUCCESS')
            order by created_at limit 1) as passed_in
        from ours join failures on build_id = ours.id
    ), saved_flakes as (
        update failures set passed_in = flakes.passed_in from flakes
        where (failures.build_id, failures.kind, failures.name) = (flakes.build_id, flakes.kind, flakes.name)
          and failures.passed_in is distinct from flakes.passed_in
    )
    insert into passes
    select of_repository, of_commit, trigger, passed_at, coalesce(failed_at < passed_at, false)
    from (select trigger, min(created_at) filter (where status = 'SUCCESS') as passed_at,
                 min(created_at) filter (where is_failure(status)) as failed_at
          from ours group by trigger) firsts
    where passed_at is not null
    on conflict (repository_id, commit, trigger) do update
    set (created_at, needed_rerun) = (excluded.created_at, excluded.needed_rerun)
    where (passes.created_at, passes.needed_rerun) <> (excluded.created_at, excluded.needed_rerun);
end $$;

-- What one build adds to its day's sums.
create or replace function build_day(build builds) returns setof build_days language sql stable as $$
    select build.repository_id, (build.created_at at time zone 'utc')::date, left(coalesce(build.trigger, ''), 200),
           passed::integer, (not passed)::integer,
           (passed and ran is not null)::integer, case when passed then greatest(ran, 0) else 0 end,
           (waited is not null)::integer, greatest(waited, 0)
    from (select build.status = 'SUCCESS',
                 date_part('epoch', build.finished_at - build.started_at)::bigint,
                 date_part('epoch', build.started_at - build.created_at)::bigint) facts (passed, ran, waited)
    where build.parent_id is null and has_result(build.status)
$$;
