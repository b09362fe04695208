-- The verdict that a failed build's comment gave: a `build_comment::Verdict`.
alter table builds add column verdict jsonb;

-- A passing build's comment, if its install commands may differ from those in `install`. A sticky
-- comment moves on to later builds, so the build keeps its own copy.
alter table builds add column comment text;
update builds set comment = body from comments
where (comments.repository_id, comments.pull_request) = (builds.repository_id, builds.pull_request)
  and status = 'SUCCESS' and (key = 'build:' || builds.id or key like 'builds:%' and strpos(body, builds.id) > 0);

-- Searching for builds.

alter table builds add column git_tag text generated always as (
    case when details ->> 'event' = 'tag'
         then left(coalesce(details #>> '{variables,TAG_NAME}', details ->> 'branch'), 250) end) stored;
create index builds_by_git_tag on builds (git_tag) where git_tag is not null;
-- `like` cannot use the primary key, which follows the database's collation.
create index builds_by_start_of_id on builds (id text_pattern_ops);

-- An image without its tag and digest.
create function image_name(image text) returns text language sql immutable parallel safe
return left(regexp_replace(split_part(image, '@', 1), ':[^/]*$', ''), 300);

-- The cost keeps the planner from computing it for every build.
create function image_names(images text[]) returns text[] language sql immutable parallel safe cost 5000
return case when images <> '{}' then array(select image_name(image) from unnest(images) image) else '{}' end;
create index builds_by_image on builds using gin (image_names(images)) with (fastupdate = off);

create index builds_of_branch_by_trigger on builds (repository_id, branch, trigger, created_at)
    where pull_request is null and parent_id is null;

-- Flakes. A step fails whenever one of its tests does, so the sums tell those failures apart.

alter table failures add column has_failed_test boolean not null default false;
alter table failure_days
    -- The parts of a step's sums for which one of its tests is to blame.
    add column test_failures integer not null default 0,
    add column test_flakes integer not null default 0,
    add column test_seconds_lost bigint not null default 0;

drop index failures_by_name;
create index failures_by_name on failures (repository_id, kind, name, created_at, build_id) include (passed_in);

create or replace function sum_failures() returns trigger language plpgsql as $$
declare
    flakes integer := (new.passed_in is not null)::integer - (old.passed_in is not null)::integer;
    test_failures integer := new.has_failed_test::integer - (old.has_failed_test is true)::integer;
    test_flakes integer := (new.has_failed_test and new.passed_in is not null)::integer
                           - (old.has_failed_test is true and old.passed_in is not null)::integer;
begin
    insert into failure_days as days
    values (new.repository_id, (new.created_at at time zone 'utc')::date, new.kind, new.name,
            (tg_op = 'INSERT')::integer, flakes, flakes * new.seconds,
            test_failures, test_flakes, test_flakes * new.seconds)
    on conflict (repository_id, day, kind, name) do update
    set failures = days.failures + excluded.failures, flakes = days.flakes + excluded.flakes,
        seconds_lost = days.seconds_lost + excluded.seconds_lost,
        test_failures = days.test_failures + excluded.test_failures,
        test_flakes = days.test_flakes + excluded.test_flakes,
        test_seconds_lost = days.test_seconds_lost + excluded.test_seconds_lost;
    return null;
end $$;
drop trigger sum_failures on failures;
create trigger sum_failures after insert or update of passed_in, has_failed_test on failures
    for each row execute function sum_failures();

create function mark_step_of_test() returns trigger language plpgsql as $$
begin
    update failures set has_failed_test = true
    where build_id = new.build_id and kind = 'step' and step = new.step and not has_failed_test;
    return null;
end $$;
create trigger mark_step_of_test after insert on failures for each row when (new.kind = 'test')
    execute function mark_step_of_test();

update failures set has_failed_test = true
where kind = 'step' and (build_id, step) in (select build_id, step from failures where kind = 'test');

-- The base branch's own history.

alter table pull_requests
    -- When it was last closed. It is kept if the pull request is opened again.
    add column closed_at timestamptz,
    -- The commit that its merge put on the base branch.
    add column merge_commit text;
create index pull_requests_by_merge_commit on pull_requests (repository_id, merge_commit)
    where merge_commit is not null;

create table branch_commits (
    repository_id integer not null,
    branch text not null,
    -- Its latest commits, newest first, following first parents.
    commits text[] not null,
    fetched_at timestamptz not null,
    primary key (repository_id, branch)
);

create table branch_grants (
    repository_id integer not null,
    branch text not null,
    -- What the branch grants, and which commit added each permission: a `model::GrantHistory`.
    history jsonb not null,
    primary key (repository_id, branch)
);

-- Until now only `added_grants` told where a permission came from. Its answer is carried over where
-- just one merged pull request added the permission, and the branch has had it ever since.
with with_verdict as not materialized (
    select * from checks where pull_request is null and coalesce(report -> 'failures', '[]') = '[]'
)
insert into branch_grants
select repository_id, base_branch, jsonb_build_object('commit', commit, 'has_gap', false, 'grants', (
    select coalesce(jsonb_agg(permission - 'evidence' || jsonb_build_object('origin', (
        select jsonb_build_object('pull_request', number, 'is_exact', true)
        from (select min(number) as number, min(merged_at) as merged_at
              from added_grants added join pull_requests pull
                  on (pull.repository_id, pull.number) = (added.repository_id, added.pull_request)
              where added.repository_id = newest.repository_id and key = grant_key(permission)
                and merged_at is not null and pull.base_branch = newest.base_branch
              having count(*) = 1) merged
        where not exists (
            select from with_verdict later
            where (later.repository_id, later.base_branch) = (newest.repository_id, newest.base_branch)
              and later.created_at > merged_at
              and not later.report -> 'grants' @> jsonb_build_array(permission - 'evidence'))))), '[]')
    from jsonb_array_elements(report -> 'grants') permission))
from (select distinct on (repository_id, base_branch) * from with_verdict
      order by repository_id, base_branch, id desc) newest;

drop trigger keep_added_grants on checks;
drop function keep_added_grants;

-- Live pages.

-- A row for each recent transaction that changed something that the dashboard shows. No two
-- transactions write the same row, so none waits for another.
create unlogged table changes (
    repository_id integer not null,
    started_at timestamptz not null default now(),
    backend integer not null default pg_backend_pid(),
    primary key (repository_id, started_at, backend)
);

create function note_change() returns trigger language plpgsql as $$
begin
    if tg_table_name = 'repositories' then
        insert into changes values (new.id) on conflict do nothing;
    elsif new.repository_id is not null then
        insert into changes values (new.repository_id) on conflict do nothing;
    end if;
    return null;
end $$;

do $$
declare
    shown text;
begin
    foreach shown in array array[
        'repositories', 'builds', 'failures', 'checks', 'commands', 'comments', 'pull_requests', 'pushes',
        'push_events', 'reviews', 'shadow_writes', 'branch_commits', 'branch_grants']
    loop
        execute format(
            'create trigger note_change after insert or update on %I for each row execute function note_change()',
            shown);
    end loop;
end $$;
