-- GitHub Actions becomes a second provider.

-- A permit to run one provider's held builds says nothing about another's.
alter table permits add column provider text not null default 'cloud-build';

-- Whether the step at `step` among one build's steps passed among a later build's. The jobs of a workflow
-- run change places between attempts, so a step that has a name is found by that.
create function step_has_passed(steps jsonb, step integer, later_steps jsonb) returns boolean
language sql immutable parallel safe
return case when steps -> step ->> 'name' is null then later_steps -> step ->> 'state' = 'SUCCESS'
            else later_steps @> jsonb_build_array(
                jsonb_build_object('name', steps -> step -> 'name', 'state', 'SUCCESS')) end;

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
              and (status = 'SUCCESS' or step_has_passed(ours.steps, step, later.steps))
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
