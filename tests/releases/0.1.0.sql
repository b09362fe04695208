--
-- PostgreSQL database dump
--

\restrict 9wZv081R5eu4UqbbQBA14dK7cjD0xcRarlKQfFXM4xCNlts8VEt610Fprr7M4gS

-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: graphile_worker; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA graphile_worker;


--
-- Name: job_spec; Type: TYPE; Schema: graphile_worker; Owner: -
--

CREATE TYPE graphile_worker.job_spec AS (
	identifier text,
	payload json,
	queue_name text,
	run_at timestamp with time zone,
	max_attempts smallint,
	job_key text,
	priority smallint,
	flags text[]
);


--
-- Name: _private_return_jobs(text, bigint[], bigint, text, boolean); Type: FUNCTION; Schema: graphile_worker; Owner: -
--

CREATE FUNCTION graphile_worker._private_return_jobs(worker_id text, job_ids bigint[], recovery_delay_ms bigint DEFAULT NULL::bigint, recovery_error text DEFAULT NULL::text, update_recovery_metadata boolean DEFAULT false) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM 1 FROM graphile_worker._private_jobs AS jobs
    WHERE jobs.id = ANY(job_ids) AND jobs.locked_by = worker_id
    ORDER BY jobs.id
    FOR UPDATE;

    WITH returned AS (
        UPDATE graphile_worker._private_jobs AS jobs
        SET
            attempts = CASE WHEN EXISTS (
                SELECT 1 FROM graphile_worker._private_job_retirements AS retired
                WHERE retired.id = jobs.id
            ) THEN jobs.attempts ELSE GREATEST(0, jobs.attempts - 1) END,
            locked_by = NULL,
            locked_at = NULL,
            run_at = CASE WHEN update_recovery_metadata AND recovery_delay_ms IS NOT NULL
                THEN GREATEST(jobs.run_at, now() + recovery_delay_ms * interval '1 millisecond')
                ELSE jobs.run_at END,
            last_error = CASE WHEN update_recovery_metadata
                THEN COALESCE(recovery_error, jobs.last_error) ELSE jobs.last_error END,
            updated_at = CASE WHEN update_recovery_metadata THEN now() ELSE jobs.updated_at END
        WHERE jobs.id = ANY(job_ids) AND jobs.locked_by = worker_id
        RETURNING jobs.job_queue_id
    )
    UPDATE graphile_worker._private_job_queues AS queues
    SET locked_by = NULL, locked_at = NULL
    FROM returned
    WHERE queues.id = returned.job_queue_id AND queues.locked_by = worker_id;
END;
$$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: _private_jobs; Type: TABLE; Schema: graphile_worker; Owner: -
--

CREATE TABLE graphile_worker._private_jobs (
    id bigint NOT NULL,
    job_queue_id integer,
    task_id integer NOT NULL,
    payload json DEFAULT '{}'::json NOT NULL,
    priority smallint DEFAULT 0 NOT NULL,
    run_at timestamp with time zone DEFAULT now() NOT NULL,
    attempts smallint DEFAULT 0 NOT NULL,
    max_attempts smallint DEFAULT 25 NOT NULL,
    last_error text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    key text,
    locked_at timestamp with time zone,
    locked_by text,
    revision integer DEFAULT 0 NOT NULL,
    flags jsonb,
    is_available boolean GENERATED ALWAYS AS (((locked_at IS NULL) AND (attempts < max_attempts))) STORED NOT NULL,
    CONSTRAINT jobs_key_check CHECK (((length(key) > 0) AND (length(key) <= 512))),
    CONSTRAINT jobs_max_attempts_check CHECK ((max_attempts >= 1))
);


--
-- Name: add_job(text, json, text, timestamp with time zone, integer, text, integer, text[], text); Type: FUNCTION; Schema: graphile_worker; Owner: -
--

CREATE FUNCTION graphile_worker.add_job(identifier text, payload json DEFAULT NULL::json, queue_name text DEFAULT NULL::text, run_at timestamp with time zone DEFAULT NULL::timestamp with time zone, max_attempts integer DEFAULT NULL::integer, job_key text DEFAULT NULL::text, priority integer DEFAULT NULL::integer, flags text[] DEFAULT NULL::text[], job_key_mode text DEFAULT 'replace'::text) RETURNS graphile_worker._private_jobs
    LANGUAGE plpgsql
    AS $$
declare
    v_job graphile_worker._private_jobs;
begin
    if (job_key is null or job_key_mode is null or job_key_mode in ('replace', 'preserve_run_at')) then
        select * into v_job
        from graphile_worker.add_jobs(
            ARRAY[(
                identifier,
                payload,
                queue_name,
                run_at,
                max_attempts::smallint,
                job_key,
                priority::smallint,
                flags
            )::graphile_worker.job_spec],
            (job_key_mode = 'preserve_run_at')
        )
        limit 1;

        if v_job.id is null then
            raise exception 'Unable to schedule job for key "%"', coalesce(job_key, '<null>') using errcode = 'GWNOR';
        end if;

        return v_job;
    elsif job_key_mode = 'unsafe_dedupe' then
        insert into graphile_worker._private_tasks as tasks (identifier)
        select add_job.identifier
        where not exists (
            select 1 from graphile_worker._private_tasks as existing
            where existing.identifier = add_job.identifier
        )
        on conflict do nothing;

        if queue_name is not null then
            insert into graphile_worker._private_job_queues as job_queues (queue_name)
            select add_job.queue_name
            where not exists (
                select 1 from graphile_worker._private_job_queues as existing
                where existing.queue_name = add_job.queue_name
            )
            on conflict do nothing;
        end if;

        insert into graphile_worker._private_jobs as jobs (
            job_queue_id,
            task_id,
            payload,
            run_at,
            max_attempts,
            key,
            priority,
            flags
        )
        select
            job_queues.id,
            tasks.id,
            coalesce(payload, '{}'::json),
            coalesce(run_at, now()),
            coalesce(max_attempts::smallint, 25::smallint),
            job_key,
            coalesce(priority::smallint, 0::smallint),
            (
                select jsonb_object_agg(flag, true)
                from unnest(flags) as item(flag)
            )
        from graphile_worker._private_tasks as tasks
        left join graphile_worker._private_job_queues as job_queues
        on job_queues.queue_name = add_job.queue_name
        where tasks.identifier = add_job.identifier
        on conflict (key)
        do update set
            revision = jobs.revision + 1,
            updated_at = now()
        returning *
        into v_job;

        if v_job.revision = 0 then
            perform pg_notify('jobs:insert', '{"r":' || random()::text || ',"count":1}');
        end if;

        return v_job;
    else
        raise exception 'Invalid job_key_mode value, expected ''replace'', ''preserve_run_at'' or ''unsafe_dedupe''.' using errcode = 'GWBKM';
    end if;
end;
$$;


--
-- Name: add_jobs(graphile_worker.job_spec[], boolean); Type: FUNCTION; Schema: graphile_worker; Owner: -
--

CREATE FUNCTION graphile_worker.add_jobs(specs graphile_worker.job_spec[], job_key_preserve_run_at boolean DEFAULT false) RETURNS SETOF graphile_worker._private_jobs
    LANGUAGE plpgsql
    AS $$
declare
    locked_key text;
begin
    for locked_key in
        select distinct spec.job_key
        from unnest(specs) spec
        where spec.job_key is not null
        order by spec.job_key
    loop
        perform pg_advisory_xact_lock(hashtext(locked_key));
    end loop;

    perform 1
    from graphile_worker._private_jobs as jobs
    where jobs.key = any(
        array(
            select distinct spec.job_key
            from unnest(specs) spec
            where spec.job_key is not null
        )
    )
    for update;

    insert into graphile_worker._private_tasks as tasks (identifier)
    select distinct spec.identifier
    from unnest(specs) spec
    where not exists (
        select 1 from graphile_worker._private_tasks as existing
        where existing.identifier = spec.identifier
    )
    on conflict do nothing;

    insert into graphile_worker._private_job_queues as job_queues (queue_name)
    select distinct spec.queue_name
    from unnest(specs) spec
    where spec.queue_name is not null
    and not exists (
        select 1 from graphile_worker._private_job_queues as existing
        where existing.queue_name = spec.queue_name
    )
    on conflict do nothing;

    with retired as (
        update graphile_worker._private_jobs as jobs
        set
            key = null,
            attempts = jobs.max_attempts,
            updated_at = now()
        from unnest(specs) spec
        where spec.job_key is not null
        and jobs.key = spec.job_key
        and is_available is not true
        returning jobs.id
    )
    insert into graphile_worker._private_job_retirements(id)
    select id from retired
    on conflict do nothing;

    perform pg_notify('jobs:insert', '{"r":' || random()::text || ',"count":' || array_length(specs, 1)::text || '}');

    return query insert into graphile_worker._private_jobs as jobs (
        job_queue_id,
        task_id,
        payload,
        run_at,
        max_attempts,
        key,
        priority,
        flags
    )
        select
            job_queues.id,
            tasks.id,
            coalesce(spec.payload, '{}'::json),
            coalesce(spec.run_at, now()),
            coalesce(spec.max_attempts, 25),
            spec.job_key,
            coalesce(spec.priority, 0),
            (
                select jsonb_object_agg(flag, true)
                from unnest(spec.flags) as item(flag)
            )
        from unnest(specs) spec
        inner join graphile_worker._private_tasks as tasks
        on tasks.identifier = spec.identifier
        left join graphile_worker._private_job_queues as job_queues
        on job_queues.queue_name = spec.queue_name
    on conflict (key) do update set
        job_queue_id = excluded.job_queue_id,
        task_id = excluded.task_id,
        payload =
            case
            when json_typeof(jobs.payload) = 'array' and json_typeof(excluded.payload) = 'array' then
                (jobs.payload::jsonb || excluded.payload::jsonb)::json
            else
                excluded.payload
            end,
        max_attempts = excluded.max_attempts,
        run_at = (case
            when job_key_preserve_run_at is true and jobs.attempts = 0 then jobs.run_at
            else excluded.run_at
        end),
        priority = excluded.priority,
        revision = jobs.revision + 1,
        flags = excluded.flags,
        attempts = 0,
        last_error = null,
        updated_at = now()
    where jobs.locked_at is null
    returning *;
end;
$$;


--
-- Name: complete_jobs(bigint[]); Type: FUNCTION; Schema: graphile_worker; Owner: -
--

CREATE FUNCTION graphile_worker.complete_jobs(job_ids bigint[]) RETURNS SETOF graphile_worker._private_jobs
    LANGUAGE sql
    AS $$
    delete from graphile_worker._private_jobs as jobs
        where id = any(job_ids)
        and (
            locked_at is null
        or
            locked_at < now() - interval '4 hours'
        )
        returning *;
$$;


--
-- Name: delete_stale_workers(text[]); Type: FUNCTION; Schema: graphile_worker; Owner: -
--

CREATE FUNCTION graphile_worker.delete_stale_workers(worker_ids text[]) RETURNS void
    LANGUAGE sql
    AS $$
    DELETE FROM graphile_worker._private_workers AS workers
    WHERE workers.id = ANY(worker_ids);
$$;


--
-- Name: force_unlock_workers(text[]); Type: FUNCTION; Schema: graphile_worker; Owner: -
--

CREATE FUNCTION graphile_worker.force_unlock_workers(worker_ids text[]) RETURNS void
    LANGUAGE sql
    AS $$
        update graphile_worker._private_jobs as jobs
        set locked_at = null, locked_by = null
        where locked_by = any(worker_ids);
        update graphile_worker._private_job_queues as job_queues
        set locked_at = null, locked_by = null
        where locked_by = any(worker_ids);
$$;


--
-- Name: list_orphan_locked_workers(interval); Type: FUNCTION; Schema: graphile_worker; Owner: -
--

CREATE FUNCTION graphile_worker.list_orphan_locked_workers(stale_threshold interval) RETURNS TABLE(worker_id text)
    LANGUAGE sql
    AS $$
    SELECT DISTINCT locks.locked_by AS worker_id
    FROM (
        SELECT jobs.locked_by, jobs.locked_at
        FROM graphile_worker._private_jobs AS jobs
        WHERE jobs.locked_by IS NOT NULL
        UNION ALL
        SELECT job_queues.locked_by, job_queues.locked_at
        FROM graphile_worker._private_job_queues AS job_queues
        WHERE job_queues.locked_by IS NOT NULL
    ) AS locks
    WHERE locks.locked_at < now() - stale_threshold
    AND NOT EXISTS (
        SELECT 1
        FROM graphile_worker._private_workers AS workers
        WHERE workers.id = locks.locked_by
    );
$$;


--
-- Name: list_stale_workers(interval); Type: FUNCTION; Schema: graphile_worker; Owner: -
--

CREATE FUNCTION graphile_worker.list_stale_workers(stale_threshold interval) RETURNS TABLE(worker_id text)
    LANGUAGE sql
    AS $$
    SELECT workers.id AS worker_id
    FROM graphile_worker._private_workers AS workers
    WHERE workers.last_heartbeat_at < now() - stale_threshold;
$$;


--
-- Name: permanently_fail_jobs(bigint[], text); Type: FUNCTION; Schema: graphile_worker; Owner: -
--

CREATE FUNCTION graphile_worker.permanently_fail_jobs(job_ids bigint[], error_message text DEFAULT NULL::text) RETURNS SETOF graphile_worker._private_jobs
    LANGUAGE sql
    AS $$
    WITH retired AS (
    UPDATE graphile_worker._private_jobs AS jobs
    SET
        last_error = COALESCE(error_message, 'Manually marked as failed'),
        attempts = max_attempts,
        updated_at = now()
    WHERE id = ANY(job_ids)
    AND (
        locked_at IS NULL
    OR
        locked_at < NOW() - interval '4 hours'
    )
    RETURNING *
    ), marked AS (
        INSERT INTO graphile_worker._private_job_retirements(id)
        SELECT id FROM retired
        ON CONFLICT DO NOTHING
    )
    SELECT * FROM retired;
$$;


--
-- Name: recover_dead_worker_jobs(text[], interval); Type: FUNCTION; Schema: graphile_worker; Owner: -
--

CREATE FUNCTION graphile_worker.recover_dead_worker_jobs(worker_ids text[], recovery_delay interval DEFAULT '00:00:00'::interval) RETURNS integer
    LANGUAGE plpgsql
    AS $$
DECLARE
    recovered_count integer := 0;
BEGIN
    -- Take row locks before the statement that reads retirement markers.
    PERFORM 1 FROM graphile_worker._private_jobs AS jobs
    WHERE jobs.locked_by = ANY(worker_ids)
    ORDER BY jobs.id
    FOR UPDATE;

    WITH j AS (
        UPDATE graphile_worker._private_jobs AS jobs
        SET
            attempts = CASE WHEN EXISTS (
                SELECT 1 FROM graphile_worker._private_job_retirements AS retired
                WHERE retired.id = jobs.id
            ) THEN jobs.attempts
                ELSE GREATEST(0, jobs.attempts - 1) END,
            locked_by = NULL,
            locked_at = NULL,
            run_at = GREATEST(jobs.run_at, now() + recovery_delay),
            last_error = 'Job recovered after worker interruption',
            updated_at = now()
        WHERE jobs.locked_by = ANY(worker_ids)
        RETURNING jobs.job_queue_id
    )
    SELECT COUNT(*) INTO recovered_count FROM j;

    UPDATE graphile_worker._private_job_queues AS job_queues
    SET locked_by = NULL, locked_at = NULL
    WHERE job_queues.locked_by = ANY(worker_ids);

    RETURN recovered_count;
END;
$$;


--
-- Name: remove_job(text); Type: FUNCTION; Schema: graphile_worker; Owner: -
--

CREATE FUNCTION graphile_worker.remove_job(job_key text) RETURNS graphile_worker._private_jobs
    LANGUAGE plpgsql STRICT
    AS $$
declare
    v_job graphile_worker._private_jobs;
begin
    -- Delete job if not locked
    DELETE FROM graphile_worker._private_jobs AS jobs
    WHERE key = job_key
    AND (
        locked_at IS NULL
    OR
        locked_at < NOW() - interval '4 hours'
    )
    RETURNING * INTO v_job;
    IF NOT (v_job IS NULL) THEN
        RETURN v_job;
    END IF;
    -- Otherwise prevent job from retrying, and clear the key
    UPDATE graphile_worker._private_jobs AS jobs
    SET
        key = NULL,
        attempts = jobs.max_attempts,
        updated_at = now()
    WHERE key = job_key
    RETURNING * INTO v_job;
    IF v_job.id IS NOT NULL THEN
        INSERT INTO graphile_worker._private_job_retirements(id)
        VALUES (v_job.id) ON CONFLICT DO NOTHING;
    END IF;
    RETURN v_job;
end;
$$;


--
-- Name: reschedule_jobs(bigint[], timestamp with time zone, integer, integer, integer); Type: FUNCTION; Schema: graphile_worker; Owner: -
--

CREATE FUNCTION graphile_worker.reschedule_jobs(job_ids bigint[], run_at timestamp with time zone DEFAULT NULL::timestamp with time zone, priority integer DEFAULT NULL::integer, attempts integer DEFAULT NULL::integer, max_attempts integer DEFAULT NULL::integer) RETURNS SETOF graphile_worker._private_jobs
    LANGUAGE plpgsql
    AS $$
BEGIN
    -- Explicit revival must see and clear a concurrently committed retirement.
    PERFORM 1 FROM graphile_worker._private_jobs AS jobs
    WHERE jobs.id = ANY(job_ids)
    AND (jobs.locked_at IS NULL OR jobs.locked_at < now() - interval '4 hours')
    ORDER BY jobs.id
    FOR UPDATE;

    RETURN QUERY WITH updated AS (
    UPDATE graphile_worker._private_jobs AS jobs
    SET
        run_at = COALESCE(reschedule_jobs.run_at, jobs.run_at),
        priority = COALESCE(reschedule_jobs.priority::smallint, jobs.priority),
        attempts = COALESCE(reschedule_jobs.attempts::smallint, jobs.attempts),
        max_attempts = COALESCE(reschedule_jobs.max_attempts::smallint, jobs.max_attempts),
        updated_at = now()
    WHERE id = ANY(job_ids)
    AND (
        locked_at IS NULL
    OR
        locked_at < NOW() - interval '4 hours'
    )
    RETURNING *
    ), cleared AS (
        DELETE FROM graphile_worker._private_job_retirements AS retired
        USING updated
        WHERE retired.id = updated.id
    )
    SELECT * FROM updated;
END;
$$;


--
-- Name: worker_deregister(text); Type: FUNCTION; Schema: graphile_worker; Owner: -
--

CREATE FUNCTION graphile_worker.worker_deregister(worker_id text) RETURNS void
    LANGUAGE sql
    AS $$
    DELETE FROM graphile_worker._private_workers
    WHERE id = worker_deregister.worker_id;
$$;


--
-- Name: worker_heartbeat(text, json); Type: FUNCTION; Schema: graphile_worker; Owner: -
--

CREATE FUNCTION graphile_worker.worker_heartbeat(worker_id text, metadata json DEFAULT NULL::json) RETURNS void
    LANGUAGE sql
    AS $$
    INSERT INTO graphile_worker._private_workers AS workers (id, last_heartbeat_at, metadata)
    VALUES (worker_heartbeat.worker_id, now(), metadata::jsonb)
    ON CONFLICT (id) DO UPDATE
    SET
        last_heartbeat_at = now(),
        metadata = COALESCE(EXCLUDED.metadata, workers.metadata);
$$;


--
-- Name: add_failures(text, text, integer[], text[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.add_failures(of_build text, of_kind text, steps integer[], names text[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    build record;
begin
    select repository_id, commit, created_at, extract(epoch from finished_at - started_at) as seconds
    into strict build from builds where id = of_build;
    perform pg_advisory_xact_lock(2, build.repository_id);
    insert into failures (build_id, kind, name, step, repository_id, created_at, seconds)
    select of_build, of_kind, left(name, 300), step, build.repository_id, build.created_at,
           least(greatest(build.seconds, 0), 1e7)
    from unnest(steps, names) as given (step, name)
    on conflict do nothing;
    perform compare_builds(build.repository_id, build.commit);
end $$;


--
-- Name: build_days; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.build_days (
    repository_id integer NOT NULL,
    day date NOT NULL,
    trigger text NOT NULL,
    passed integer NOT NULL,
    failed integer NOT NULL,
    timed integer NOT NULL,
    run_seconds bigint NOT NULL,
    started integer NOT NULL,
    queue_seconds bigint NOT NULL
);


--
-- Name: add_to_build_days(public.build_days[], integer); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.add_to_build_days(changes public.build_days[], sign integer) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
    insert into build_days as days
    select repository_id, day, trigger, sign * sum(passed), sign * sum(failed), sign * sum(timed),
           sign * sum(run_seconds), sign * sum(started), sign * sum(queue_seconds)
    from unnest(changes) group by 1, 2, 3 order by 1, 2, 3
    on conflict (repository_id, day, trigger) do update
    set passed = days.passed + excluded.passed, failed = days.failed + excluded.failed,
        timed = days.timed + excluded.timed, run_seconds = days.run_seconds + excluded.run_seconds,
        started = days.started + excluded.started, queue_seconds = days.queue_seconds + excluded.queue_seconds;
end $$;


--
-- Name: builds; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.builds (
    id text NOT NULL,
    repository_id integer NOT NULL,
    pull_request bigint,
    commit text,
    branch text,
    author text,
    trigger text,
    parent_id text,
    status text NOT NULL,
    progress smallint NOT NULL,
    failed_step text,
    images text[] DEFAULT '{}'::text[] NOT NULL,
    created_at timestamp with time zone NOT NULL,
    started_at timestamp with time zone,
    finished_at timestamp with time zone,
    data jsonb NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    retry_of text,
    explanation jsonb
);


--
-- Name: build_day(public.builds); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.build_day(build public.builds) RETURNS SETOF public.build_days
    LANGUAGE sql STABLE
    AS $$
    select build.repository_id, (build.created_at at time zone 'utc')::date, left(coalesce(build.trigger, ''), 200),
           passed::integer, (not passed)::integer,
           (passed and ran is not null)::integer, case when passed then greatest(ran, 0) else 0 end,
           (waited is not null)::integer, greatest(waited, 0)
    from (select build.status = 'SUCCESS',
                 date_part('epoch', build.finished_at - build.started_at)::bigint,
                 date_part('epoch', build.started_at - build.created_at)::bigint) facts (passed, ran, waited)
    where build.parent_id is null and build.status in ('SUCCESS', 'FAILURE', 'INTERNAL_ERROR', 'TIMEOUT', 'EXPIRED')
$$;


--
-- Name: compare_builds(integer, text); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.compare_builds(of_repository integer, of_commit text) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
    -- One writer of a repository's sums at a time, or two could deadlock on them.
    perform pg_advisory_xact_lock(2, of_repository);

    with ours as materialized (
        select id, coalesce(trigger, '') as trigger, created_at, status, data -> 'steps' as steps,
               status in ('FAILURE', 'INTERNAL_ERROR', 'TIMEOUT', 'EXPIRED') as failed
        from builds where commit = of_commit and repository_id + 0 = of_repository and parent_id is null
    ), retries as (
        select id, (
            select case when failed then id end from ours earlier
            where (failed or status = 'SUCCESS') and trigger = ours.trigger and created_at < ours.created_at
            order by created_at desc limit 1) as retry_of
        from ours
    ), retried as (
        update builds set retry_of = retries.retry_of from retries
        where builds.id = retries.id and builds.retry_of is distinct from retries.retry_of
    ), flakes as (
        select build_id, kind, name, (
            select id from ours later
            where trigger = ours.trigger and created_at > ours.created_at
              and 'SUCCESS' in (status, steps -> step ->> 'status')
            order by created_at limit 1) as passed_in
        from ours join failures on build_id = ours.id
    ), flaked as (
        update failures set passed_in = flakes.passed_in from flakes
        where (failures.build_id, failures.kind, failures.name) = (flakes.build_id, flakes.kind, flakes.name)
          and failures.passed_in is distinct from flakes.passed_in
    )
    insert into passes
    select of_repository, of_commit, trigger, passed_at, coalesce(failed_at < passed_at, false)
    from (select trigger, min(created_at) filter (where status = 'SUCCESS') as passed_at,
                 min(created_at) filter (where failed) as failed_at
          from ours group by trigger) firsts
    where passed_at is not null
    on conflict (repository_id, commit, trigger) do update
    set (created_at, needed_rerun) = (excluded.created_at, excluded.needed_rerun)
    where (passes.created_at, passes.needed_rerun) <> (excluded.created_at, excluded.needed_rerun);
end $$;


--
-- Name: grant_key(jsonb); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.grant_key(permission jsonb) RETURNS bytea
    LANGUAGE sql STABLE
    RETURN sha256(convert_to((jsonb_build_array((permission -> 'account'::text), (permission -> 'verb'::text), (permission -> 'group'::text), (permission -> 'resource'::text), (permission -> 'namespace'::text), (permission -> 'name'::text)))::text, 'utf8'::name));


--
-- Name: image_tags(text[]); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.image_tags(images text[]) RETURNS text[]
    LANGUAGE sql IMMUTABLE COST 5000 PARALLEL SAFE
    RETURN CASE WHEN (images <> '{}'::text[]) THEN ARRAY(SELECT unnest(ARRAY[tags.tag, regexp_replace(tags.tag, '(?:-linux|-windows)?(?:-amd64|-arm64)?$'::text, ''::text)]) AS unnest FROM (SELECT "left"(split_part(split_part(split_part(image.image, '@'::text, 1), '/'::text, '-1'::integer), ':'::text, 2), 128) AS tag FROM unnest(image_tags.images) image(image)) tags WHERE (tags.tag <> ''::text)) ELSE '{}'::text[] END;


--
-- Name: keep_added_grants(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.keep_added_grants() RETURNS trigger
    LANGUAGE plpgsql
    AS $_$
begin
    delete from added_grants where (repository_id, pull_request) = (new.repository_id, new.pull_request);
    insert into added_grants
    select new.repository_id, new.pull_request, grant_key(change)
    from jsonb_path_query(new.report, '$.changes[*] ? (@.change == "added")') change
    on conflict do nothing;
    return null;
end $_$;


--
-- Name: sum_changed_build(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.sum_changed_build() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
    perform add_to_build_days(array(select build_day(old)), -1);
    perform add_to_build_days(array(select build_day(new)), 1);
    return null;
end $$;


--
-- Name: sum_failures(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.sum_failures() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
declare
    flakes integer := (new.passed_in is not null)::integer - (old.passed_in is not null)::integer;
begin
    insert into failure_days as days
    values (new.repository_id, (new.created_at at time zone 'utc')::date, new.kind, new.name,
            (tg_op = 'INSERT')::integer, flakes, flakes * new.seconds)
    on conflict (repository_id, day, kind, name) do update
    set failures = days.failures + excluded.failures, flakes = days.flakes + excluded.flakes,
        seconds_lost = days.seconds_lost + excluded.seconds_lost;
    return null;
end $$;


--
-- Name: sum_new_builds(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.sum_new_builds() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
    perform add_to_build_days(array(select build_day(added) from added), 1);
    return null;
end $$;


--
-- Name: sum_passes(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.sum_passes() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
    if tg_op = 'UPDATE' then
        update pass_days set passes = passes - 1, needed_rerun = needed_rerun - old.needed_rerun::integer
        where repository_id = old.repository_id and day = (old.created_at at time zone 'utc')::date;
    end if;
    insert into pass_days as days
    values (new.repository_id, (new.created_at at time zone 'utc')::date, 1, new.needed_rerun::integer)
    on conflict (repository_id, day) do update
    set passes = days.passes + 1, needed_rerun = days.needed_rerun + excluded.needed_rerun;
    return null;
end $$;


--
-- Name: _private_job_queues; Type: TABLE; Schema: graphile_worker; Owner: -
--

CREATE TABLE graphile_worker._private_job_queues (
    id integer NOT NULL,
    queue_name text NOT NULL,
    locked_at timestamp with time zone,
    locked_by text,
    is_available boolean GENERATED ALWAYS AS ((locked_at IS NULL)) STORED NOT NULL,
    CONSTRAINT job_queues_queue_name_check CHECK ((length(queue_name) <= 128))
);


--
-- Name: _private_job_retirements; Type: TABLE; Schema: graphile_worker; Owner: -
--

CREATE TABLE graphile_worker._private_job_retirements (
    id bigint NOT NULL
);


--
-- Name: _private_known_crontabs; Type: TABLE; Schema: graphile_worker; Owner: -
--

CREATE TABLE graphile_worker._private_known_crontabs (
    identifier text NOT NULL,
    known_since timestamp with time zone NOT NULL,
    last_execution timestamp with time zone
);


--
-- Name: _private_tasks; Type: TABLE; Schema: graphile_worker; Owner: -
--

CREATE TABLE graphile_worker._private_tasks (
    id integer NOT NULL,
    identifier text NOT NULL,
    CONSTRAINT tasks_identifier_check CHECK ((length(identifier) <= 128))
);


--
-- Name: _private_workers; Type: TABLE; Schema: graphile_worker; Owner: -
--

CREATE TABLE graphile_worker._private_workers (
    id text NOT NULL,
    last_heartbeat_at timestamp with time zone NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    metadata jsonb
);


--
-- Name: job_queues_id_seq; Type: SEQUENCE; Schema: graphile_worker; Owner: -
--

ALTER TABLE graphile_worker._private_job_queues ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME graphile_worker.job_queues_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: jobs; Type: VIEW; Schema: graphile_worker; Owner: -
--

CREATE VIEW graphile_worker.jobs AS
 SELECT jobs.id,
    job_queues.queue_name,
    tasks.identifier AS task_identifier,
    jobs.priority,
    jobs.run_at,
    jobs.attempts,
    jobs.max_attempts,
    jobs.last_error,
    jobs.created_at,
    jobs.updated_at,
    jobs.key,
    jobs.locked_at,
    jobs.locked_by,
    jobs.revision,
    jobs.flags
   FROM ((graphile_worker._private_jobs jobs
     JOIN graphile_worker._private_tasks tasks ON ((tasks.id = jobs.task_id)))
     LEFT JOIN graphile_worker._private_job_queues job_queues ON ((job_queues.id = jobs.job_queue_id)));


--
-- Name: jobs_id_seq1; Type: SEQUENCE; Schema: graphile_worker; Owner: -
--

ALTER TABLE graphile_worker._private_jobs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME graphile_worker.jobs_id_seq1
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: migrations; Type: TABLE; Schema: graphile_worker; Owner: -
--

CREATE TABLE graphile_worker.migrations (
    id integer NOT NULL,
    ts timestamp with time zone DEFAULT now() NOT NULL,
    breaking boolean DEFAULT false NOT NULL
);


--
-- Name: tasks_id_seq; Type: SEQUENCE; Schema: graphile_worker; Owner: -
--

ALTER TABLE graphile_worker._private_tasks ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME graphile_worker.tasks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: _sqlx_migrations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);


--
-- Name: added_grants; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.added_grants (
    repository_id integer NOT NULL,
    pull_request bigint NOT NULL,
    key bytea NOT NULL
);


--
-- Name: approvals; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.approvals (
    build_id text NOT NULL,
    sent boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: checks; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.checks (
    id bigint NOT NULL,
    repository_id integer NOT NULL,
    pull_request bigint,
    base_branch text NOT NULL,
    commit text NOT NULL,
    base_commit text,
    request text NOT NULL,
    passed boolean NOT NULL,
    errors integer NOT NULL,
    warnings integer NOT NULL,
    report jsonb NOT NULL,
    published boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: checks_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.checks ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.checks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: commands; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.commands (
    id bigint NOT NULL,
    repository_id integer NOT NULL,
    pull_request bigint NOT NULL,
    origin text NOT NULL,
    "position" integer NOT NULL,
    name text NOT NULL,
    arguments text NOT NULL,
    author text NOT NULL,
    commit text NOT NULL,
    outcome text DEFAULT 'pending'::text NOT NULL,
    reason text,
    build_id text,
    created_at timestamp with time zone NOT NULL,
    followed_up boolean DEFAULT false NOT NULL
);


--
-- Name: commands_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.commands ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.commands_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: comments; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.comments (
    id bigint NOT NULL,
    repository_id integer NOT NULL,
    pull_request bigint NOT NULL,
    key text NOT NULL,
    series text,
    body text NOT NULL,
    github_id bigint,
    node_id text,
    posting_until timestamp with time zone,
    collapsed boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: comments_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.comments ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.comments_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: deliveries; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.deliveries (
    id bigint NOT NULL,
    source text NOT NULL,
    external_id text NOT NULL,
    repository_id integer NOT NULL,
    event text NOT NULL,
    body bytea NOT NULL,
    received_at timestamp with time zone DEFAULT now() NOT NULL,
    processed_at timestamp with time zone
);
ALTER TABLE ONLY public.deliveries ALTER COLUMN body SET COMPRESSION lz4;


--
-- Name: deliveries_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.deliveries ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.deliveries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: failure_days; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.failure_days (
    repository_id integer NOT NULL,
    day date NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    failures integer NOT NULL,
    flakes integer NOT NULL,
    seconds_lost bigint NOT NULL
);


--
-- Name: failures; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.failures (
    build_id text NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    step integer NOT NULL,
    repository_id integer NOT NULL,
    created_at timestamp with time zone NOT NULL,
    seconds integer NOT NULL,
    passed_in text
);


--
-- Name: pass_days; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.pass_days (
    repository_id integer NOT NULL,
    day date NOT NULL,
    passes integer NOT NULL,
    needed_rerun integer NOT NULL
);


--
-- Name: passes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.passes (
    repository_id integer NOT NULL,
    commit text NOT NULL,
    trigger text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    needed_rerun boolean NOT NULL
);


--
-- Name: permits; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.permits (
    repository_id integer NOT NULL,
    cause text NOT NULL,
    trigger text NOT NULL,
    pull_request bigint NOT NULL,
    commit text NOT NULL,
    granted_by text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: pull_requests; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.pull_requests (
    repository_id integer NOT NULL,
    number bigint NOT NULL,
    title text NOT NULL,
    author text NOT NULL,
    open boolean NOT NULL,
    head_commit text NOT NULL,
    head_branch text NOT NULL,
    base_branch text NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    merged_at timestamp with time zone
);


--
-- Name: push_events; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.push_events (
    repository_id integer NOT NULL,
    pull_request bigint NOT NULL,
    commit text NOT NULL,
    opening boolean NOT NULL,
    happened_at timestamp with time zone,
    received_at timestamp with time zone NOT NULL
);


--
-- Name: pushes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.pushes (
    id bigint NOT NULL,
    repository_id integer NOT NULL,
    pull_request bigint NOT NULL,
    commit text NOT NULL,
    seen_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: pushes_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.pushes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.pushes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: redeliveries; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.redeliveries (
    guid text NOT NULL,
    attempt bigint NOT NULL,
    times integer DEFAULT 1 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: repositories; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.repositories (
    id integer NOT NULL,
    name text NOT NULL,
    configured_name text NOT NULL,
    github_id bigint,
    installation_id bigint,
    private boolean,
    default_branch text,
    shadow_since timestamp with time zone
);


--
-- Name: repositories_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.repositories ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.repositories_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: reviews; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.reviews (
    repository_id integer NOT NULL,
    pull_request bigint NOT NULL,
    state jsonb NOT NULL,
    published boolean NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: sessions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sessions (
    cookie_hash bytea NOT NULL,
    login text NOT NULL,
    expires_at timestamp with time zone NOT NULL
);


--
-- Name: shadow_writes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.shadow_writes (
    id bigint NOT NULL,
    repository_id integer,
    pull_request bigint,
    kind text NOT NULL,
    summary text NOT NULL,
    body text,
    call text NOT NULL,
    request jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: shadow_writes_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.shadow_writes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.shadow_writes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: starts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.starts (
    repository_id integer NOT NULL,
    cause text NOT NULL,
    trigger text NOT NULL,
    pull_request bigint NOT NULL,
    commit text NOT NULL,
    retry_of text,
    capped boolean NOT NULL,
    known text[] NOT NULL,
    state text DEFAULT 'calling'::text NOT NULL,
    calls integer DEFAULT 1 NOT NULL,
    settles_at timestamp with time zone NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: sweeps; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sweeps (
    name text NOT NULL,
    watching_since timestamp with time zone DEFAULT now() NOT NULL,
    started_at timestamp with time zone,
    covered_until timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: votes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.votes (
    id bigint NOT NULL,
    repository_id integer NOT NULL,
    pull_request bigint NOT NULL,
    origin text NOT NULL,
    "position" integer NOT NULL,
    topic text NOT NULL,
    author text NOT NULL,
    in_favour boolean NOT NULL,
    commit text NOT NULL,
    base_branch text NOT NULL,
    happened_at timestamp with time zone,
    received_at timestamp with time zone NOT NULL,
    applied boolean DEFAULT false NOT NULL,
    lapsed boolean DEFAULT false NOT NULL
);


--
-- Name: votes_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.votes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.votes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: withdrawals; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.withdrawals (
    repository_id integer NOT NULL,
    pull_request bigint NOT NULL,
    origin text NOT NULL
);


--
-- Data for Name: _private_job_queues; Type: TABLE DATA; Schema: graphile_worker; Owner: -
--

COPY graphile_worker._private_job_queues (id, queue_name, locked_at, locked_by) FROM stdin;
1	talk:1:0	\N	\N
2	check:1:0	\N	\N
4	check:1:1	\N	\N
3	talk:1:1	\N	\N
\.


--
-- Data for Name: _private_job_retirements; Type: TABLE DATA; Schema: graphile_worker; Owner: -
--

COPY graphile_worker._private_job_retirements (id) FROM stdin;
\.


--
-- Data for Name: _private_jobs; Type: TABLE DATA; Schema: graphile_worker; Owner: -
--

COPY graphile_worker._private_jobs (id, job_queue_id, task_id, payload, priority, run_at, attempts, max_attempts, last_error, created_at, updated_at, key, locked_at, locked_by, revision, flags) FROM stdin;
27	3	2	{"repository":1,"lane":1,"delivery":"2fc299fc3e90036d763e0e71116f1589","work":{"kind":"delivery"}}	0	2026-12-25 15:23:27.991419+00	1	25	TaskError("GitHub failed on GET /api/v3/repos/example/operator/pulls/1: 502 Bad Gateway: {\\"error\\":{\\"code\\":502,\\"message\\":\\"Simulated failure\\"},\\"message\\":\\"Simulated failure\\"}")	2026-12-25 15:23:25.205144+00	2026-12-25 15:23:25.205144+00	\N	\N	\N	0	\N
\.


--
-- Data for Name: _private_known_crontabs; Type: TABLE DATA; Schema: graphile_worker; Owner: -
--

COPY graphile_worker._private_known_crontabs (identifier, known_since, last_execution) FROM stdin;
\.


--
-- Data for Name: _private_tasks; Type: TABLE DATA; Schema: graphile_worker; Owner: -
--

COPY graphile_worker._private_tasks (id, identifier) FROM stdin;
1	check
2	talk
\.


--
-- Data for Name: _private_workers; Type: TABLE DATA; Schema: graphile_worker; Owner: -
--

COPY graphile_worker._private_workers (id, last_heartbeat_at, started_at, metadata) FROM stdin;
\.


--
-- Data for Name: migrations; Type: TABLE DATA; Schema: graphile_worker; Owner: -
--

COPY graphile_worker.migrations (id, ts, breaking) FROM stdin;
1	2026-12-25 15:23:20.717113+00	t
2	2026-12-25 15:23:20.762672+00	f
3	2026-12-25 15:23:20.833812+00	t
4	2026-12-25 15:23:20.84394+00	f
5	2026-12-25 15:23:20.869812+00	f
6	2026-12-25 15:23:20.902234+00	f
7	2026-12-25 15:23:20.90469+00	f
8	2026-12-25 15:23:20.914209+00	f
9	2026-12-25 15:23:20.949839+00	f
10	2026-12-25 15:23:20.978162+00	f
11	2026-12-25 15:23:20.989823+00	t
12	2026-12-25 15:23:21.104318+00	f
13	2026-12-25 15:23:21.113932+00	t
14	2026-12-25 15:23:21.116888+00	t
15	2026-12-25 15:23:21.133805+00	f
16	2026-12-25 15:23:21.171282+00	t
17	2026-12-25 15:23:21.185482+00	f
18	2026-12-25 15:23:21.1918+00	f
19	2026-12-25 15:23:21.199267+00	f
20	2026-12-25 15:23:21.206135+00	f
21	2026-12-25 15:23:21.21572+00	f
22	2026-12-25 15:23:21.225466+00	f
\.


--
-- Data for Name: _sqlx_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) FROM stdin;
1	history	2026-12-25 15:23:20.385798+00	t	\\x7feb95fe9f8332663f19495cc6391d71287e0ad15626dbc50a2b47c06b12003f7be9a9dc82cadcce860042f480865298	55986163
2	failures	2026-12-25 15:23:20.43876+00	t	\\xae0d2f7da11d03fa569d0973eaab1e0630aebf3a17517ff8b1ff47af9e5062a4ccfb17624de0f2130676f1306b3d1133	32218043
3	review	2026-12-25 15:23:20.471415+00	t	\\xcac796fa7ec01f8de900cc67ce5ea93ca7fec95adb2a698748a66f94d1ae2c3cd16229317b5570794d3f72159318a1e7	50658165
4	shadow	2026-12-25 15:23:20.526395+00	t	\\x9062558210dcd36cd63deb74cad4911b2541ccb7ee5626c8c3d5d0f2bd8980fc6af2fe715c73904ba61df995103c216c	11523790
5	dashboard	2026-12-25 15:23:20.54191+00	t	\\xfd7ba2fc5a5b3b6ff9b4e389b4d5e5e17d6fbd04aa5afb775f08f70b8c51011a31c67ca2cda8176759fb911f3bea2c38	79288060
\.


--
-- Data for Name: added_grants; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.added_grants (repository_id, pull_request, key) FROM stdin;
1	1	\\xfd5db09bb54903dee1a481842e60e6fa2f0cdbee7e637b8030ef7e8f4b048845
\.


--
-- Data for Name: approvals; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.approvals (build_id, sent, created_at) FROM stdin;
\.


--
-- Data for Name: build_days; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.build_days (repository_id, day, trigger, passed, failed, timed, run_seconds, started, queue_seconds) FROM stdin;
1	2026-12-25	ci	1	1	1	335	2	0
\.


--
-- Data for Name: builds; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.builds (id, repository_id, pull_request, commit, branch, author, trigger, parent_id, status, progress, failed_step, images, created_at, started_at, finished_at, data, updated_at, retry_of, explanation) FROM stdin;
772c4489-6cf9-1354-717d-a8d53874e6bb	1	1	09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6	change	author	ci	\N	FAILURE	5	test	{}	2026-12-25 15:23:21.543331+00	2026-12-25 15:19:37.496772+00	2026-12-25 15:23:22.496877+00	{"id": "772c4489-6cf9-1354-717d-a8d53874e6bb", "name": "projects/123456789012/locations/global/builds/772c4489-6cf9-1354-717d-a8d53874e6bb", "tags": ["trigger-7a808fcb-8a85-5528-2160-a51d73a430a2"], "steps": [{"id": "build", "name": "golang", "status": "SUCCESS", "timing": {"endTime": "2026-12-25T15:21:12.496772155Z", "startTime": "2026-12-25T15:19:37.496772155Z"}, "exitCode": null, "allowFailure": false, "allowExitCodes": []}, {"id": "test", "name": "golang", "status": "FAILURE", "timing": {"endTime": "2026-12-25T15:23:22.496772155Z", "startTime": "2026-12-25T15:21:12.496772155Z"}, "exitCode": 1, "allowFailure": false, "allowExitCodes": []}, {"id": "publish", "name": "golang", "status": "QUEUED", "timing": null, "exitCode": null, "allowFailure": false, "allowExitCodes": []}], "logUrl": "https://console.cloud.google.com/cloud-build/builds/772c4489-6cf9-1354-717d-a8d53874e6bb?project=123456789012", "status": "FAILURE", "options": {"logging": "LEGACY"}, "results": {"images": []}, "approval": null, "projectId": "example-ci", "startTime": "2026-12-25T15:19:37.496772155Z", "createTime": "2026-12-25T15:23:21.543331256Z", "finishTime": "2026-12-25T15:23:22.496877152Z", "logsBucket": "gs://example-ci-logs", "failureInfo": {"type": "USER_BUILD_STEP", "detail": "Build step failure: build step 1 \\"golang\\" failed: step exited with non-zero status: 1"}, "statusDetail": null, "substitutions": {"REF_NAME": "change", "REPO_NAME": "operator", "SHORT_SHA": "09ce7db", "COMMIT_SHA": "09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6", "_PR_NUMBER": "1", "BRANCH_NAME": "change", "REVISION_ID": "09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6", "TRIGGER_NAME": "ci", "_BASE_BRANCH": "main", "_HEAD_BRANCH": "change", "REPO_FULL_NAME": "example/operator"}, "buildTriggerId": "7a808fcb-8a85-5528-2160-a51d73a430a2"}	2026-12-25 15:23:24.220903+00	\N	{"log": "whole", "causes": [{"more": false, "step": "test", "child": null, "tests": [{"name": "TestBeacon", "package": "example.dev/operator"}], "errors": [], "excerpt": []}], "denials": []}
e8e1d81f-3b29-3aa8-1cef-cb55366a3640	1	1	09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6	change	author	ci	\N	SUCCESS	5	\N	{registry.example/operator:1.0.0}	2026-12-25 15:23:24.679225+00	2026-12-25 15:17:50.199231+00	2026-12-25 15:23:25.19938+00	{"id": "e8e1d81f-3b29-3aa8-1cef-cb55366a3640", "name": "projects/123456789012/locations/global/builds/e8e1d81f-3b29-3aa8-1cef-cb55366a3640", "tags": ["trigger-7a808fcb-8a85-5528-2160-a51d73a430a2"], "steps": [{"id": "build", "name": "golang", "status": "SUCCESS", "timing": {"endTime": "2026-12-25T15:19:25.199231029Z", "startTime": "2026-12-25T15:17:50.199231029Z"}, "exitCode": null, "allowFailure": false, "allowExitCodes": []}, {"id": "test", "name": "golang", "status": "SUCCESS", "timing": {"endTime": "2026-12-25T15:23:25.199231029Z", "startTime": "2026-12-25T15:19:25.199231029Z"}, "exitCode": null, "allowFailure": false, "allowExitCodes": []}], "logUrl": "https://console.cloud.google.com/cloud-build/builds/e8e1d81f-3b29-3aa8-1cef-cb55366a3640?project=123456789012", "status": "SUCCESS", "options": {"logging": "LEGACY"}, "results": {"images": [{"name": "registry.example/operator:1.0.0", "digest": "sha256:853b7e42bb4d50b8da5085051e2531bbad0b615e5f0c6b48ee227a6746703a97"}]}, "approval": null, "projectId": "example-ci", "startTime": "2026-12-25T15:17:50.199231029Z", "createTime": "2026-12-25T15:23:24.679225486Z", "finishTime": "2026-12-25T15:23:25.199380750Z", "logsBucket": "gs://example-ci-logs", "failureInfo": null, "statusDetail": null, "substitutions": {"REF_NAME": "change", "REPO_NAME": "operator", "SHORT_SHA": "09ce7db", "COMMIT_SHA": "09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6", "_PR_NUMBER": "1", "BRANCH_NAME": "change", "REVISION_ID": "09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6", "TRIGGER_NAME": "ci", "_BASE_BRANCH": "main", "_HEAD_BRANCH": "change", "REPO_FULL_NAME": "example/operator"}, "buildTriggerId": "7a808fcb-8a85-5528-2160-a51d73a430a2"}	2026-12-25 15:23:25.236275+00	772c4489-6cf9-1354-717d-a8d53874e6bb	\N
\.


--
-- Data for Name: checks; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.checks (id, repository_id, pull_request, base_branch, commit, base_commit, request, passed, errors, warnings, report, published, created_at) FROM stdin;
2	1	\N	main	63895a54d58db789d071640426eb47a364dcb6bc	\N	push	t	0	0	{"charts": ["chart"], "grants": [{"name": null, "verb": "create", "group": "", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 43, "path": "pkg/controller/beacon.go"}], "resource": "configmaps", "namespace": null}, {"name": null, "verb": "list", "group": "", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 25, "path": "pkg/controller/beacon.go"}, {"line": 43, "path": "pkg/controller/beacon.go"}], "resource": "configmaps", "namespace": null}, {"name": null, "verb": "update", "group": "", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 43, "path": "pkg/controller/beacon.go"}], "resource": "configmaps", "namespace": null}, {"name": null, "verb": "watch", "group": "", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 25, "path": "pkg/controller/beacon.go"}, {"line": 43, "path": "pkg/controller/beacon.go"}], "resource": "configmaps", "namespace": null}, {"name": null, "verb": "create", "group": "", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 25, "path": "cmd/beacon-operator/main.go"}, {"line": 48, "path": "pkg/controller/beacon.go"}], "resource": "events", "namespace": null}, {"name": null, "verb": "patch", "group": "", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 48, "path": "pkg/controller/beacon.go"}], "resource": "events", "namespace": null}, {"name": null, "verb": "create", "group": "coordination.k8s.io", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 25, "path": "cmd/beacon-operator/main.go"}], "resource": "leases", "namespace": "default"}, {"name": null, "verb": "get", "group": "coordination.k8s.io", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 25, "path": "cmd/beacon-operator/main.go"}], "resource": "leases", "namespace": "default"}, {"name": null, "verb": "update", "group": "coordination.k8s.io", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 25, "path": "cmd/beacon-operator/main.go"}], "resource": "leases", "namespace": "default"}, {"name": null, "verb": "list", "group": "example.dev", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 24, "path": "pkg/controller/beacon.go"}, {"line": 31, "path": "pkg/controller/beacon.go"}], "resource": "beacons", "namespace": null}, {"name": null, "verb": "watch", "group": "example.dev", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 24, "path": "pkg/controller/beacon.go"}, {"line": 31, "path": "pkg/controller/beacon.go"}], "resource": "beacons", "namespace": null}, {"name": null, "verb": "update", "group": "example.dev", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 45, "path": "pkg/controller/beacon.go"}], "resource": "beacons/finalizers", "namespace": null}, {"name": null, "verb": "update", "group": "example.dev", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 38, "path": "pkg/controller/beacon.go"}], "resource": "beacons/status", "namespace": null}], "waived": [], "changes": [], "coverage": [{"account": {"name": "beacon-operator", "namespace": "default"}, "package": "cmd/beacon-operator", "resolved": 8, "chosen_by": "the build of `manager` in Dockerfile", "unresolved": 0}], "existing": [], "failures": [], "findings": [], "unchecked": [], "installers": []}	f	2026-12-25 15:23:23.817449+00
1	1	1	main	09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6	63895a54d58db789d071640426eb47a364dcb6bc	push	f	1	0	{"charts": ["chart"], "grants": [{"name": null, "verb": "create", "group": "", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 43, "path": "pkg/controller/beacon.go"}], "resource": "configmaps", "namespace": null}, {"name": null, "verb": "list", "group": "", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 25, "path": "pkg/controller/beacon.go"}, {"line": 43, "path": "pkg/controller/beacon.go"}], "resource": "configmaps", "namespace": null}, {"name": null, "verb": "update", "group": "", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 43, "path": "pkg/controller/beacon.go"}], "resource": "configmaps", "namespace": null}, {"name": null, "verb": "watch", "group": "", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 25, "path": "pkg/controller/beacon.go"}, {"line": 43, "path": "pkg/controller/beacon.go"}], "resource": "configmaps", "namespace": null}, {"name": null, "verb": "create", "group": "", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 25, "path": "cmd/beacon-operator/main.go"}, {"line": 48, "path": "pkg/controller/beacon.go"}], "resource": "events", "namespace": null}, {"name": null, "verb": "patch", "group": "", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 48, "path": "pkg/controller/beacon.go"}], "resource": "events", "namespace": null}, {"name": null, "verb": "create", "group": "coordination.k8s.io", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 25, "path": "cmd/beacon-operator/main.go"}], "resource": "leases", "namespace": "default"}, {"name": null, "verb": "get", "group": "coordination.k8s.io", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 25, "path": "cmd/beacon-operator/main.go"}], "resource": "leases", "namespace": "default"}, {"name": null, "verb": "update", "group": "coordination.k8s.io", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 25, "path": "cmd/beacon-operator/main.go"}], "resource": "leases", "namespace": "default"}, {"name": null, "verb": "list", "group": "example.dev", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 24, "path": "pkg/controller/beacon.go"}, {"line": 31, "path": "pkg/controller/beacon.go"}], "resource": "beacons", "namespace": null}, {"name": null, "verb": "watch", "group": "example.dev", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 24, "path": "pkg/controller/beacon.go"}, {"line": 31, "path": "pkg/controller/beacon.go"}], "resource": "beacons", "namespace": null}, {"name": null, "verb": "update", "group": "example.dev", "account": "system:serviceaccount:default:beacon-operator", "evidence": [{"line": 45, "path": "pkg/controller/beacon.go"}], "resource": "beacons/finalizers", "namespace": null}, {"name": null, "verb": "update", "group": "example.dev", "account": "system:serviceaccount:default:beacon-operator", "evidence": [], "resource": "secrets", "namespace": null}], "waived": [], "changes": [{"name": null, "verb": "update", "group": "example.dev", "change": "added", "danger": null, "account": "system:serviceaccount:default:beacon-operator", "resource": "secrets", "namespace": null}, {"name": null, "verb": "update", "group": "example.dev", "change": "removed", "danger": null, "account": "system:serviceaccount:default:beacon-operator", "resource": "beacons/status", "namespace": null}], "coverage": [{"account": {"name": "beacon-operator", "namespace": "default"}, "package": "cmd/beacon-operator", "resolved": 8, "chosen_by": "the build of `manager` in Dockerfile", "unresolved": 0}], "existing": [], "failures": [], "findings": [{"fix": "# chart/templates/rbac.yaml:5: add to the rules of ClusterRole beacon-operator\\n  - apiGroups: [\\"example.dev\\"]\\n    resources: [\\"beacons/status\\"]\\n    verbs: [\\"update\\"]\\n", "edit": {"path": "chart/templates/rbac.yaml", "text": "  - apiGroups: [\\"example.dev\\"]\\n    resources: [\\"beacons/status\\"]\\n    verbs: [\\"update\\"]\\n", "after_line": 5}, "name": null, "rule": "missing-permission", "verb": "update", "chart": "chart", "group": "example.dev", "scope": "unknown", "account": "system:serviceaccount:default:beacon-operator", "message": "`default/beacon-operator` lacks `update` on `beacons/status` (example.dev). It needs that because it calls `Status().Update`.", "evidence": [{"line": 38, "path": "pkg/controller/beacon.go"}], "profiles": ["default"], "resource": "beacons/status", "severity": "error", "call_path": ["main.main", "controller.BeaconReconciler.SetupWithManager", "controller.BeaconReconciler.Reconcile"], "namespace": null}, {"fix": "# chart/templates/rbac.yaml:9: what was probably meant\\n- apiGroups: [\\"\\"]\\n  resources: [\\"secrets\\"]\\n  verbs: [\\"update\\"]\\n", "edit": null, "name": "beacon-operator", "rule": "dead-rule", "verb": null, "chart": "chart", "group": "example.dev", "scope": null, "account": null, "message": "In ClusterRole beacon-operator, `secrets` is not in `example.dev`. Did you mean the group `\\"\\"`?", "evidence": [{"line": 9, "path": "chart/templates/rbac.yaml"}], "profiles": ["default"], "resource": "secrets", "severity": "note", "call_path": [], "namespace": null}, {"fix": null, "edit": null, "name": null, "rule": "unused-grant", "verb": "update", "chart": "chart", "group": "example.dev", "scope": "cluster", "account": "system:serviceaccount:default:beacon-operator", "message": "`default/beacon-operator` has `update` on `secrets` (example.dev) cluster-wide, which its code does not use.", "evidence": [{"line": 9, "path": "chart/templates/rbac.yaml"}], "profiles": ["default"], "resource": "secrets", "severity": "note", "call_path": [], "namespace": null}], "unchecked": [], "installers": []}	t	2026-12-25 15:23:23.805953+00
\.


--
-- Data for Name: commands; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.commands (id, repository_id, pull_request, origin, "position", name, arguments, author, commit, outcome, reason, build_id, created_at, followed_up) FROM stdin;
1	1	1	comment:5000000019	0	retest		stranger	09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6	refused	Only the author and people with write access can retry a build.	\N	2026-12-25 15:23:24+00	f
2	1	1	comment:5000000021	0	retest		reviewer	09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6	accepted	\N	e8e1d81f-3b29-3aa8-1cef-cb55366a3640	2026-12-25 15:23:24+00	f
3	1	1	comment:5000000021	1	lgtm		reviewer	09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6	accepted	\N	\N	2026-12-25 15:23:24+00	f
4	1	1	comment:5000000021	2	approve		reviewer	09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6	accepted	\N	\N	2026-12-25 15:23:24+00	f
5	1	1	comment:5000000021	3	kind	bug	reviewer	09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6	accepted	\N	\N	2026-12-25 15:23:24+00	f
\.


--
-- Data for Name: comments; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.comments (id, repository_id, pull_request, key, series, body, github_id, node_id, posting_until, collapsed, created_at) FROM stdin;
2	1	1	rbac	\N	**RBAC check: 1 error, 2 notes**\n\n#### error: `default/beacon-operator` lacks `update` on `beacons/status` (example.dev)\n\nIt needs that because it calls `Status().Update`. <sub>`missing-permission`</sub>\n\n- [`pkg/controller/beacon.go:38`](http://127.0.0.1:38999/example/operator/blob/09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6/pkg/controller/beacon.go#L38)\n\nAdd after [`chart/templates/rbac.yaml:5`](http://127.0.0.1:38999/example/operator/blob/09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6/chart/templates/rbac.yaml#L5):\n\n```yaml\n  - apiGroups: ["example.dev"]\n    resources: ["beacons/status"]\n    verbs: ["update"]\n```\n\n#### note: In ClusterRole beacon-operator, `secrets` is not in `example.dev`\n\nDid you mean the group `""`? <sub>`dead-rule`</sub>\n\n- [`chart/templates/rbac.yaml:9`](http://127.0.0.1:38999/example/operator/blob/09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6/chart/templates/rbac.yaml#L9)\n\n```yaml\n# chart/templates/rbac.yaml:9: what was probably meant\n- apiGroups: [""]\n  resources: ["secrets"]\n  verbs: ["update"]\n```\n\n\n#### Permission changes\n\n| | Account | Verbs | Resource | Where | Risk |\n|---|---|---|---|---|---|\n| gains | `default/beacon-operator` | `update` | `secrets (example.dev)` | `cluster-wide` |  |\n| loses | `default/beacon-operator` | `update` | `beacons/status (example.dev)` | `cluster-wide` |  |\n\n<details><summary>Minor notes: 1</summary>\n\n- `default/beacon-operator` has `update` on `secrets` (example.dev) cluster-wide, which its code does not use [`chart/templates/rbac.yaml:9`](http://127.0.0.1:38999/example/operator/blob/09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6/chart/templates/rbac.yaml#L9)\n\n</details>\n\n<sub>Understood 8 of 8 API calls in 1 program.</sub>\n\n\n<sub>Checked at 09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6.</sub>\n\n<!-- bowsprit:2552b1c0272ab701af519fff -->	5000000013	IC_5000000013	\N	f	2026-12-25 15:23:23.839528+00
3	1	1	build:772c4489-6cf9-1354-717d-a8d53874e6bb	builds:ci	**Build Failed** ❌\n\n_Build Id: 772c4489-6cf9-1354-717d-a8d53874e6bb_ · ci · 09ce7db · 3m 45s\n\nStatus: FAILURE\n\nStep `test` failed after 2m 10s.\n\nNever ran: `publish`.\n\n**Failing test**:\n- `TestBeacon` in `example.dev/operator`\n\n**This is not a known flake.** No other build on record failed this way in the last 30 days.\n\n**Next:** push a fix, or comment `/retest` to run this commit again.\n\n- [This build on the dashboard](http://127.0.0.1:29558/builds/772c4489-6cf9-1354-717d-a8d53874e6bb)\n- [Cloud Build view](https://console.cloud.google.com/cloud-build/builds/772c4489-6cf9-1354-717d-a8d53874e6bb?project=123456789012)\n- [Cloud Build log download](https://storage.googleapis.com/example-ci-logs/log-772c4489-6cf9-1354-717d-a8d53874e6bb.txt)\n\n<!-- bowsprit:76da2c103391694a4d6c2145 -->	5000000016	IC_5000000016	\N	f	2026-12-25 15:23:24.230659+00
4	1	1	refusal:stranger:09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6:Only the author and people with write access can retry a build.	\N	@stranger Only the author and people with write access can retry a build.\n\n<!-- bowsprit:f0bd688c4646b5848bed4762 -->	5000000023	IC_5000000023	\N	f	2026-12-25 15:23:24.596792+00
1	1	1	approval	\N	[APPROVALNOTIFIER] This PR is **APPROVED**\n\nApproved by [reviewer](http://127.0.0.1:38999/reviewer).\n\n<details>\n<summary>Each of these needs an approver</summary>\n\n- ~~[`OWNERS`](http://127.0.0.1:38999/example/operator/blob/main/OWNERS)~~ ([reviewer](http://127.0.0.1:38999/reviewer))\n\n</details>\n\n<sub>Approvers can comment `/approve`, or `/approve cancel` to withdraw. `/help` lists the commands.</sub>\n\n<!-- bowsprit:9deb65b8788f41ff94a21784 -->	5000000011	IC_5000000011	\N	f	2026-12-25 15:23:23.822856+00
\.


--
-- Data for Name: deliveries; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.deliveries (id, source, external_id, repository_id, event, body, received_at, processed_at) FROM stdin;
1	github	dfd71ce1-0117-f140-a8f8-f16dc9d54c6a	1	push	\\x7b226166746572223a2236333839356135346435386462373839643037313634303432366562343761333634646362366263222c226265666f7265223a2237343461353432343765623035616462326631336561313238346161663635376135643638663033222c2264656c65746564223a66616c73652c22696e7374616c6c6174696f6e223a7b226964223a37377d2c22726566223a22726566732f68656164732f6d61696e222c227265706f7369746f7279223a7b2264656661756c745f6272616e6368223a226d61696e222c2266756c6c5f6e616d65223a226578616d706c652f6f70657261746f72222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f72222c226964223a353030303030303030312c226e616d65223a226f70657261746f72222c226f776e6572223a7b226964223a3735343630363532302c226c6f67696e223a226578616d706c65222c2274797065223a2255736572227d2c2270726976617465223a66616c73657d2c2273656e646572223a7b226964223a3330363536383937322c226c6f67696e223a226f776e6572222c2274797065223a2255736572227d7d	2026-12-25 15:23:21.454024+00	2026-12-25 15:23:21.550599+00
2	github	217edb56-b30d-1d89-89e5-9c44a25a4ac2	1	pull_request	\\x7b22616374696f6e223a226f70656e6564222c22696e7374616c6c6174696f6e223a7b226964223a37377d2c226e756d626572223a312c2270756c6c5f72657175657374223a7b2262617365223a7b22726566223a226d61696e222c227265706f223a7b2264656661756c745f6272616e6368223a226d61696e222c2266756c6c5f6e616d65223a226578616d706c652f6f70657261746f72222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f72222c226964223a353030303030303030312c226e616d65223a226f70657261746f72222c226f776e6572223a7b226964223a3735343630363532302c226c6f67696e223a226578616d706c65222c2274797065223a2255736572227d2c2270726976617465223a66616c73657d2c22736861223a2236333839356135346435386462373839643037313634303432366562343761333634646362366263227d2c22626f6479223a6e756c6c2c22637265617465645f6174223a22323032362d31322d32355431353a32333a32315a222c226472616674223a66616c73652c2268656164223a7b22726566223a226368616e6765222c227265706f223a7b22666f726b223a747275652c2266756c6c5f6e616d65223a22617574686f722f6f70657261746f72222c226964223a317d2c22736861223a2230396365376462396334386464316433623863346537326336383864373361316431373561636236227d2c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f70756c6c2f31222c226c6162656c73223a5b5d2c226c6f636b6564223a66616c73652c226d6572676564223a66616c73652c226d65726765645f6174223a6e756c6c2c226e756d626572223a312c227374617465223a226f70656e222c227469746c65223a224368616e676520746865206f70657261746f72222c22757064617465645f6174223a22323032362d31322d32355431353a32333a32315a222c2275736572223a7b226964223a3130313136343536332c226c6f67696e223a22617574686f72222c2274797065223a2255736572227d7d2c227265706f7369746f7279223a7b2264656661756c745f6272616e6368223a226d61696e222c2266756c6c5f6e616d65223a226578616d706c652f6f70657261746f72222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f72222c226964223a353030303030303030312c226e616d65223a226f70657261746f72222c226f776e6572223a7b226964223a3735343630363532302c226c6f67696e223a226578616d706c65222c2274797065223a2255736572227d2c2270726976617465223a66616c73657d2c2273656e646572223a7b226964223a3130313136343536332c226c6f67696e223a22617574686f72222c2274797065223a2255736572227d7d	2026-12-25 15:23:21.558761+00	2026-12-25 15:23:22.507223+00
4	cloud_build	60e218d3ec8fe140e600ba59da416e16	1	WORKING	\\x7b226d657373616765223a7b2261747472696275746573223a7b226275696c644964223a2237373263343438392d366366392d313335342d373137642d613864353338373465366262222c22737461747573223a22574f524b494e47227d2c2264617461223a2265794a6964576c735a4652796157646e5a584a4a5a434936496a64684f4441345a6d4e694c5468684f4455744e5455794f4330794d5459774c5745314d5751334d3245304d7a42684d694973496d4e795a5746305a565270625755694f6949794d4449324c5445794c544931564445314f6a497a4f6a49784c6a55304d7a4d7a4d5449314e6c6f694c434a705a434936496a63334d6d4d304e4467354c545a6a5a6a6b744d544d314e4330334d54646b4c5745345a44557a4f4463305a545a6959694973496d78765a31567962434936496d68306448427a4f69387659323975633239735a53356a624739315a43356e6232396e62475575593239744c324e736233566b4c574a316157786b4c324a316157786b637938334e7a4a6a4e4451344f533032593259354c54457a4e5451744e7a45335a4331684f4751314d7a67334e475532596d492f63484a76616d566a644430784d6a4d304e5459334f446b774d5449694c434a736232647a516e566a61325630496a6f695a334d364c79396c654746746347786c4c574e704c5778765a334d694c434a755957316c496a6f6963484a76616d566a64484d764d54497a4e4455324e7a67354d4445794c32787659324630615739756379396e6247396959577776596e56706247527a4c7a63334d6d4d304e4467354c545a6a5a6a6b744d544d314e4330334d54646b4c5745345a44557a4f4463305a545a6959694973496d397764476c76626e4d694f6e73696247396e5a326c755a794936496b78465230464457534a394c434a77636d39715a574e30535751694f694a6c654746746347786c4c574e704969776963323931636d4e6c496a70376653776963335268636e52556157316c496a6f694d6a41794e6930784d6930794e5651784e546f794d7a6f794d6934304e7a45794f5449794f44426149697769633352686448567a496a6f695630395353306c4f52794973496e4e305a58427a496a706265794a705a434936496d4a316157786b49697769626d46745a534936496d6476624746755a794a3958537769633356696333527064485630615739756379493665794a43556b464f51306866546b464e52534936496d4e6f5957356e5a534973496b4e505455314a56463954534545694f6949774f574e6c4e3252694f574d304f47526b4d57517a596a686a4e4755334d6d4d324f44686b4e7a4e684d5751784e7a56685932493249697769556b564758303542545555694f694a6a614746755a3255694c434a535256425058305a5654457866546b464e52534936496d563459573177624755766233426c636d4630623349694c434a535256425058303542545555694f694a76634756795958527663694973496c4a46566b6c545355394f58306c45496a6f694d446c6a5a54646b596a6c6a4e44686b5a44466b4d324934597a526c4e7a4a6a4e6a67345a44637a5954466b4d54633159574e694e694973496c4e4954314a5558314e4951534936496a4135593255335a4749694c434a55556b6c485230565358303542545555694f694a6a61534973496c394351564e4658304a535155354453434936496d3168615734694c434a665345564252463943556b464f513067694f694a6a614746755a3255694c434a6655464a66546c564e516b5653496a6f694d534a394c434a305957647a496a7062496e52796157646e5a5849744e3245344d44686d593249744f4745344e5330314e5449344c5449784e6a4174595455785a44637a5954517a4d474579496c3073496e527062575676645851694f69497a4e6a417763794a39222c226d6573736167654964223a2235303030303030303038222c226d6573736167655f6964223a2235303030303030303038222c227075626c69736854696d65223a22323032362d31322d32355431353a32333a32322e3437313330343332335a222c227075626c6973685f74696d65223a22323032362d31322d32355431353a32333a32322e3437313330343332335a227d2c22737562736372697074696f6e223a2270726f6a656374732f6578616d706c652d63692f737562736372697074696f6e732f626f777370726974227d	2026-12-25 15:23:22.48335+00	2026-12-25 15:23:22.679622+00
6	github	b0e35510-aeed-400a-8682-8b097fa20685	1	issue_comment	\\x7b22616374696f6e223a2263726561746564222c22636f6d6d656e74223a7b22617574686f725f6173736f63696174696f6e223a22434f4e5452494255544f52222c22626f6479223a225b415050524f56414c4e4f5449464945525d2054686973205052206973202a2a4e4f5420415050524f5645442a2a5c6e5c6e466f722074686520617070726f76616c2074686174206973206d697373696e672c2061736b205b72657669657765725d28687474703a2f2f3132372e302e302e313a33383939392f7265766965776572292e5c6e5c6e3c64657461696c73206f70656e3e5c6e3c73756d6d6172793e45616368206f66207468657365206e6565647320616e20617070726f7665723c2f73756d6d6172793e5c6e5c6e2d202a2a5b604f574e455253605d28687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f626c6f622f6d61696e2f4f574e455253292a2a5c6e5c6e3c2f64657461696c733e5c6e5c6e3c7375623e417070726f766572732063616e20636f6d6d656e7420602f617070726f7665602c206f7220602f617070726f76652063616e63656c6020746f2077697468647261772e20602f68656c7060206c697374732074686520636f6d6d616e64732e3c2f7375623e5c6e5c6e3c212d2d20626f7773707269743a396465623635623837383866343166663934613231373834202d2d3e222c22637265617465645f6174223a22323032362d31322d32355431353a32333a32335a222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f70756c6c2f31236973737565636f6d6d656e742d35303030303030303131222c226964223a353030303030303031312c226e6f64655f6964223a2249435f35303030303030303131222c22757064617465645f6174223a22323032362d31322d32355431353a32333a32335a222c2275736572223a7b226964223a3137393930353733392c226c6f67696e223a22626f7773707269745b626f745d222c2274797065223a22426f74227d7d2c22696e7374616c6c6174696f6e223a7b226964223a37377d2c226973737565223a7b226c6162656c73223a5b5d2c226e756d626572223a312c2270756c6c5f72657175657374223a7b2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f70756c6c2f31227d2c227374617465223a226f70656e222c227469746c65223a224368616e676520746865206f70657261746f72222c2275736572223a7b226964223a3130313136343536332c226c6f67696e223a22617574686f72222c2274797065223a2255736572227d7d2c227265706f7369746f7279223a7b2264656661756c745f6272616e6368223a226d61696e222c2266756c6c5f6e616d65223a226578616d706c652f6f70657261746f72222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f72222c226964223a353030303030303030312c226e616d65223a226f70657261746f72222c226f776e6572223a7b226964223a3735343630363532302c226c6f67696e223a226578616d706c65222c2274797065223a2255736572227d2c2270726976617465223a66616c73657d2c2273656e646572223a7b226964223a3137393930353733392c226c6f67696e223a22626f7773707269745b626f745d222c2274797065223a22426f74227d7d	2026-12-25 15:23:23.840299+00	2026-12-25 15:23:24.438319+00
9	github	b9774c08-35b1-b8e5-657f-7f5afcb7027d	1	pull_request	\\x7b22616374696f6e223a226c6162656c6564222c22696e7374616c6c6174696f6e223a7b226964223a37377d2c226c6162656c223a7b226e616d65223a22726261632f776964656e6564227d2c226e756d626572223a312c2270756c6c5f72657175657374223a7b2262617365223a7b22726566223a226d61696e222c227265706f223a7b2264656661756c745f6272616e6368223a226d61696e222c2266756c6c5f6e616d65223a226578616d706c652f6f70657261746f72222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f72222c226964223a353030303030303030312c226e616d65223a226f70657261746f72222c226f776e6572223a7b226964223a3735343630363532302c226c6f67696e223a226578616d706c65222c2274797065223a2255736572227d2c2270726976617465223a66616c73657d2c22736861223a2236333839356135346435386462373839643037313634303432366562343761333634646362366263227d2c22626f6479223a6e756c6c2c22637265617465645f6174223a22323032362d31322d32355431353a32333a32315a222c226472616674223a66616c73652c2268656164223a7b22726566223a226368616e6765222c227265706f223a7b22666f726b223a747275652c2266756c6c5f6e616d65223a22617574686f722f6f70657261746f72222c226964223a317d2c22736861223a2230396365376462396334386464316433623863346537326336383864373361316431373561636236227d2c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f70756c6c2f31222c226c6162656c73223a5b7b226e616d65223a22726261632f776964656e6564227d5d2c226c6f636b6564223a66616c73652c226d6572676564223a66616c73652c226d65726765645f6174223a6e756c6c2c226e756d626572223a312c227374617465223a226f70656e222c227469746c65223a224368616e676520746865206f70657261746f72222c22757064617465645f6174223a22323032362d31322d32355431353a32333a32345a222c2275736572223a7b226964223a3130313136343536332c226c6f67696e223a22617574686f72222c2274797065223a2255736572227d7d2c227265706f7369746f7279223a7b2264656661756c745f6272616e6368223a226d61696e222c2266756c6c5f6e616d65223a226578616d706c652f6f70657261746f72222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f72222c226964223a353030303030303030312c226e616d65223a226f70657261746f72222c226f776e6572223a7b226964223a3735343630363532302c226c6f67696e223a226578616d706c65222c2274797065223a2255736572227d2c2270726976617465223a66616c73657d2c2273656e646572223a7b226964223a3137393930353733392c226c6f67696e223a22626f7773707269745b626f745d222c2274797065223a22426f74227d7d	2026-12-25 15:23:24.388085+00	2026-12-25 15:23:24.498697+00
3	cloud_build	d20f10542151f3375c9577591258c8b8	1	QUEUED	\\x7b226d657373616765223a7b2261747472696275746573223a7b226275696c644964223a2237373263343438392d366366392d313335342d373137642d613864353338373465366262222c22737461747573223a22515545554544227d2c2264617461223a2265794a6964576c735a4652796157646e5a584a4a5a434936496a64684f4441345a6d4e694c5468684f4455744e5455794f4330794d5459774c5745314d5751334d3245304d7a42684d694973496d4e795a5746305a565270625755694f6949794d4449324c5445794c544931564445314f6a497a4f6a49784c6a55304d7a4d7a4d5449314e6c6f694c434a705a434936496a63334d6d4d304e4467354c545a6a5a6a6b744d544d314e4330334d54646b4c5745345a44557a4f4463305a545a6959694973496d78765a31567962434936496d68306448427a4f69387659323975633239735a53356a624739315a43356e6232396e62475575593239744c324e736233566b4c574a316157786b4c324a316157786b637938334e7a4a6a4e4451344f533032593259354c54457a4e5451744e7a45335a4331684f4751314d7a67334e475532596d492f63484a76616d566a644430784d6a4d304e5459334f446b774d5449694c434a736232647a516e566a61325630496a6f695a334d364c79396c654746746347786c4c574e704c5778765a334d694c434a755957316c496a6f6963484a76616d566a64484d764d54497a4e4455324e7a67354d4445794c32787659324630615739756379396e6247396959577776596e56706247527a4c7a63334d6d4d304e4467354c545a6a5a6a6b744d544d314e4330334d54646b4c5745345a44557a4f4463305a545a6959694973496d397764476c76626e4d694f6e73696247396e5a326c755a794936496b78465230464457534a394c434a77636d39715a574e30535751694f694a6c654746746347786c4c574e704969776963323931636d4e6c496a703766537769633352686448567a496a6f695556564656555645496977696333526c63484d694f6c7437496d6c6b496a6f69596e5670624751694c434a755957316c496a6f695a3239735957356e496e31644c434a7a64574a7a64476c30645852706232357a496a7037496b4a53515535445346394f51553146496a6f6959326868626d646c496977695130394e54556c5558314e4951534936496a4135593255335a474935597a51345a4751785a444e694f474d305a546379597a59344f4751334d3245785a4445334e57466a596a59694c434a5352555a66546b464e52534936496d4e6f5957356e5a534973496c4a4655453966526c564d5446394f51553146496a6f695a586868625842735a533976634756795958527663694973496c4a4655453966546b464e52534936496d39775a584a686447397949697769556b565753564e4a54303566535551694f6949774f574e6c4e3252694f574d304f47526b4d57517a596a686a4e4755334d6d4d324f44686b4e7a4e684d5751784e7a5668593249324969776955306850556c526655306842496a6f694d446c6a5a54646b59694973496c52535355644852564a66546b464e52534936496d4e704969776958304a4255305666516c4a42546b4e49496a6f696257467062694973496c39495255464558304a535155354453434936496d4e6f5957356e5a534973496c3951556c394f56553143525649694f694978496e3073496e52685a334d694f6c736964484a705a32646c63693033595467774f475a6a59693034595467314c5455314d6a67744d6a45324d4331684e54466b4e7a4e684e444d77595449695853776964476c745a57393164434936496a4d324d44427a496e303d222c226d6573736167654964223a2235303030303030303036222c226d6573736167655f6964223a2235303030303030303036222c227075626c69736854696d65223a22323032362d31322d32355431353a32333a32312e3534333337353433385a222c227075626c6973685f74696d65223a22323032362d31322d32355431353a32333a32312e3534333337353433385a227d2c22737562736372697074696f6e223a2270726f6a656374732f6578616d706c652d63692f737562736372697074696f6e732f626f777370726974227d	2026-12-25 15:23:22.294081+00	2026-12-25 15:23:22.618967+00
5	cloud_build	82da81d45c003f044ee0704142fdd648	1	FAILURE	\\x7b226d657373616765223a7b2261747472696275746573223a7b226275696c644964223a2237373263343438392d366366392d313335342d373137642d613864353338373465366262222c22737461747573223a224641494c555245227d2c2264617461223a2265794a6964576c735a4652796157646e5a584a4a5a434936496a64684f4441345a6d4e694c5468684f4455744e5455794f4330794d5459774c5745314d5751334d3245304d7a42684d694973496d4e795a5746305a565270625755694f6949794d4449324c5445794c544931564445314f6a497a4f6a49784c6a55304d7a4d7a4d5449314e6c6f694c434a6d59576c7364584a6c5357356d6279493665794a6b5a585268615777694f694a4364576c735a43427a6447567749475a6861577831636d553649474a316157786b49484e305a5841674d534263496d6476624746755a31776949475a686157786c5a446f676333526c6343426c65476c305a57516764326c306143427562323474656d56796279427a6447463064584d36494445694c434a306558426c496a6f6956564e46556c394356556c4d5246395456455651496e3073496d5a70626d6c7a61465270625755694f6949794d4449324c5445794c544931564445314f6a497a4f6a49794c6a51354e6a67334e7a45314d6c6f694c434a705a434936496a63334d6d4d304e4467354c545a6a5a6a6b744d544d314e4330334d54646b4c5745345a44557a4f4463305a545a6959694973496d78765a31567962434936496d68306448427a4f69387659323975633239735a53356a624739315a43356e6232396e62475575593239744c324e736233566b4c574a316157786b4c324a316157786b637938334e7a4a6a4e4451344f533032593259354c54457a4e5451744e7a45335a4331684f4751314d7a67334e475532596d492f63484a76616d566a644430784d6a4d304e5459334f446b774d5449694c434a736232647a516e566a61325630496a6f695a334d364c79396c654746746347786c4c574e704c5778765a334d694c434a755957316c496a6f6963484a76616d566a64484d764d54497a4e4455324e7a67354d4445794c32787659324630615739756379396e6247396959577776596e56706247527a4c7a63334d6d4d304e4467354c545a6a5a6a6b744d544d314e4330334d54646b4c5745345a44557a4f4463305a545a6959694973496d397764476c76626e4d694f6e73696247396e5a326c755a794936496b78465230464457534a394c434a77636d39715a574e30535751694f694a6c654746746347786c4c574e704969776963323931636d4e6c496a70376653776963335268636e52556157316c496a6f694d6a41794e6930784d6930794e5651784e546f784f546f7a4e7934304f5459334e7a49784e54566149697769633352686448567a496a6f69526b464a5446565352534973496e4e305a58427a496a706265794a686247787664305a6861577831636d55694f6d5a6862484e6c4c434a705a434936496d4a316157786b49697769626d46745a534936496d6476624746755a794973496e4e305958523163794936496c4e5651304e4655314d694c434a3061573170626d63694f6e73695a57356b56476c745a534936496a49774d6a59744d5449744d6a56554d5455364d6a45364d5449754e446b324e7a63794d54553157694973496e4e3059584a3056476c745a534936496a49774d6a59744d5449744d6a56554d5455364d546b364d7a63754e446b324e7a63794d54553157694a3966537837496d467362473933526d4670624856795a5349365a6d467363325573496d5634615852446232526c496a6f784c434a705a434936496e526c633351694c434a755957316c496a6f695a3239735957356e49697769633352686448567a496a6f69526b464a5446565352534973496e527062576c755a79493665794a6c626d52556157316c496a6f694d6a41794e6930784d6930794e5651784e546f794d7a6f794d6934304f5459334e7a49784e5456614969776963335268636e52556157316c496a6f694d6a41794e6930784d6930794e5651784e546f794d546f784d6934304f5459334e7a49784e545661496e31394c487369595778736233644759576c7364584a6c496a706d5957787a5a537769615751694f694a7764574a7361584e6f49697769626d46745a534936496d6476624746755a794973496e4e305958523163794936496c46565256564652434a3958537769633356696333527064485630615739756379493665794a43556b464f51306866546b464e52534936496d4e6f5957356e5a534973496b4e505455314a56463954534545694f6949774f574e6c4e3252694f574d304f47526b4d57517a596a686a4e4755334d6d4d324f44686b4e7a4e684d5751784e7a56685932493249697769556b564758303542545555694f694a6a614746755a3255694c434a535256425058305a5654457866546b464e52534936496d563459573177624755766233426c636d4630623349694c434a535256425058303542545555694f694a76634756795958527663694973496c4a46566b6c545355394f58306c45496a6f694d446c6a5a54646b596a6c6a4e44686b5a44466b4d324934597a526c4e7a4a6a4e6a67345a44637a5954466b4d54633159574e694e694973496c4e4954314a5558314e4951534936496a4135593255335a4749694c434a55556b6c485230565358303542545555694f694a6a61534973496c394351564e4658304a535155354453434936496d3168615734694c434a665345564252463943556b464f513067694f694a6a614746755a3255694c434a6655464a66546c564e516b5653496a6f694d534a394c434a305957647a496a7062496e52796157646e5a5849744e3245344d44686d593249744f4745344e5330314e5449344c5449784e6a4174595455785a44637a5954517a4d474579496c3073496e527062575676645851694f69497a4e6a417763794a39222c226d6573736167654964223a2235303030303030303039222c226d6573736167655f6964223a2235303030303030303039222c227075626c69736854696d65223a22323032362d31322d32355431353a32333a32322e3439363931353637345a222c227075626c6973685f74696d65223a22323032362d31322d32355431353a32333a32322e3439363931353637345a227d2c22737562736372697074696f6e223a2270726f6a656374732f6578616d706c652d63692f737562736372697074696f6e732f626f777370726974227d	2026-12-25 15:23:22.526676+00	2026-12-25 15:23:24.270408+00
7	github	4878fdb8-984e-e3ba-3475-a8a85c725634	1	issue_comment	\\x7b22616374696f6e223a2263726561746564222c22636f6d6d656e74223a7b22617574686f725f6173736f63696174696f6e223a22434f4e5452494255544f52222c22626f6479223a222a2a5242414320636865636b3a2031206572726f722c2032206e6f7465732a2a5c6e5c6e23232323206572726f723a206064656661756c742f626561636f6e2d6f70657261746f7260206c61636b73206075706461746560206f6e2060626561636f6e732f7374617475736020286578616d706c652e646576295c6e5c6e4974206e65656473207468617420626563617573652069742063616c6c73206053746174757328292e557064617465602e203c7375623e606d697373696e672d7065726d697373696f6e603c2f7375623e5c6e5c6e2d205b60706b672f636f6e74726f6c6c65722f626561636f6e2e676f3a3338605d28687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f626c6f622f303963653764623963343864643164336238633465373263363838643733613164313735616362362f706b672f636f6e74726f6c6c65722f626561636f6e2e676f234c3338295c6e5c6e416464206166746572205b6063686172742f74656d706c617465732f726261632e79616d6c3a35605d28687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f626c6f622f303963653764623963343864643164336238633465373263363838643733613164313735616362362f63686172742f74656d706c617465732f726261632e79616d6c234c35293a5c6e5c6e60606079616d6c5c6e20202d2061706947726f7570733a205b5c226578616d706c652e6465765c225d5c6e202020207265736f75726365733a205b5c22626561636f6e732f7374617475735c225d5c6e2020202076657262733a205b5c227570646174655c225d5c6e6060605c6e5c6e23232323206e6f74653a20496e20436c7573746572526f6c6520626561636f6e2d6f70657261746f722c20607365637265747360206973206e6f7420696e20606578616d706c652e646576605c6e5c6e44696420796f75206d65616e207468652067726f757020605c225c22603f203c7375623e60646561642d72756c65603c2f7375623e5c6e5c6e2d205b6063686172742f74656d706c617465732f726261632e79616d6c3a39605d28687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f626c6f622f303963653764623963343864643164336238633465373263363838643733613164313735616362362f63686172742f74656d706c617465732f726261632e79616d6c234c39295c6e5c6e60606079616d6c5c6e232063686172742f74656d706c617465732f726261632e79616d6c3a393a2077686174207761732070726f6261626c79206d65616e745c6e2d2061706947726f7570733a205b5c225c225d5c6e20207265736f75726365733a205b5c22736563726574735c225d5c6e202076657262733a205b5c227570646174655c225d5c6e6060605c6e5c6e5c6e23232323205065726d697373696f6e206368616e6765735c6e5c6e7c207c204163636f756e74207c205665726273207c205265736f75726365207c205768657265207c205269736b207c5c6e7c2d2d2d7c2d2d2d7c2d2d2d7c2d2d2d7c2d2d2d7c2d2d2d7c5c6e7c206761696e73207c206064656661756c742f626561636f6e2d6f70657261746f7260207c206075706461746560207c20607365637265747320286578616d706c652e6465762960207c2060636c75737465722d7769646560207c20207c5c6e7c206c6f736573207c206064656661756c742f626561636f6e2d6f70657261746f7260207c206075706461746560207c2060626561636f6e732f73746174757320286578616d706c652e6465762960207c2060636c75737465722d7769646560207c20207c5c6e5c6e3c64657461696c733e3c73756d6d6172793e4d696e6f72206e6f7465733a20313c2f73756d6d6172793e5c6e5c6e2d206064656661756c742f626561636f6e2d6f70657261746f726020686173206075706461746560206f6e2060736563726574736020286578616d706c652e6465762920636c75737465722d776964652c2077686963682069747320636f646520646f6573206e6f7420757365205b6063686172742f74656d706c617465732f726261632e79616d6c3a39605d28687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f626c6f622f303963653764623963343864643164336238633465373263363838643733613164313735616362362f63686172742f74656d706c617465732f726261632e79616d6c234c39295c6e5c6e3c2f64657461696c733e5c6e5c6e3c7375623e556e64657273746f6f642038206f662038204150492063616c6c7320696e20312070726f6772616d2e3c2f7375623e5c6e5c6e5c6e3c7375623e436865636b656420617420303963653764623963343864643164336238633465373263363838643733613164313735616362362e3c2f7375623e5c6e5c6e3c212d2d20626f7773707269743a323535326231633032373261623730316166353139666666202d2d3e222c22637265617465645f6174223a22323032362d31322d32355431353a32333a32335a222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f70756c6c2f31236973737565636f6d6d656e742d35303030303030303133222c226964223a353030303030303031332c226e6f64655f6964223a2249435f35303030303030303133222c22757064617465645f6174223a22323032362d31322d32355431353a32333a32335a222c2275736572223a7b226964223a3137393930353733392c226c6f67696e223a22626f7773707269745b626f745d222c2274797065223a22426f74227d7d2c22696e7374616c6c6174696f6e223a7b226964223a37377d2c226973737565223a7b226c6162656c73223a5b5d2c226e756d626572223a312c2270756c6c5f72657175657374223a7b2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f70756c6c2f31227d2c227374617465223a226f70656e222c227469746c65223a224368616e676520746865206f70657261746f72222c2275736572223a7b226964223a3130313136343536332c226c6f67696e223a22617574686f72222c2274797065223a2255736572227d7d2c227265706f7369746f7279223a7b2264656661756c745f6272616e6368223a226d61696e222c2266756c6c5f6e616d65223a226578616d706c652f6f70657261746f72222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f72222c226964223a353030303030303030312c226e616d65223a226f70657261746f72222c226f776e6572223a7b226964223a3735343630363532302c226c6f67696e223a226578616d706c65222c2274797065223a2255736572227d2c2270726976617465223a66616c73657d2c2273656e646572223a7b226964223a3137393930353733392c226c6f67696e223a22626f7773707269745b626f745d222c2274797065223a22426f74227d7d	2026-12-25 15:23:23.89233+00	2026-12-25 15:23:24.458695+00
8	github	37af9598-8b9c-1cbd-0452-dc601a020409	1	issue_comment	\\x7b22616374696f6e223a2263726561746564222c22636f6d6d656e74223a7b22617574686f725f6173736f63696174696f6e223a22434f4e5452494255544f52222c22626f6479223a222a2a4275696c64204661696c65642a2a20e29d8c5c6e5c6e5f4275696c642049643a2037373263343438392d366366392d313335342d373137642d6138643533383734653662625f20c2b720636920c2b7203039636537646220c2b720336d203435735c6e5c6e5374617475733a204641494c5552455c6e5c6e5374657020607465737460206661696c656420616674657220326d203130732e5c6e5c6e4e657665722072616e3a20607075626c697368602e5c6e5c6e2a2a4661696c696e6720746573742a2a3a5c6e2d206054657374426561636f6e6020696e20606578616d706c652e6465762f6f70657261746f72605c6e5c6e2a2a54686973206973206e6f742061206b6e6f776e20666c616b652e2a2a204e6f206f74686572206275696c64206f6e207265636f7264206661696c656420746869732077617920696e20746865206c61737420333020646179732e5c6e5c6e2a2a4e6578743a2a2a20707573682061206669782c206f7220636f6d6d656e7420602f7265746573746020746f2072756e207468697320636f6d6d697420616761696e2e5c6e5c6e2d205b54686973206275696c64206f6e207468652064617368626f6172645d28687474703a2f2f3132372e302e302e313a32393535382f6275696c64732f37373263343438392d366366392d313335342d373137642d613864353338373465366262295c6e2d205b436c6f7564204275696c6420766965775d2868747470733a2f2f636f6e736f6c652e636c6f75642e676f6f676c652e636f6d2f636c6f75642d6275696c642f6275696c64732f37373263343438392d366366392d313335342d373137642d6138643533383734653662623f70726f6a6563743d313233343536373839303132295c6e2d205b436c6f7564204275696c64206c6f6720646f776e6c6f61645d2868747470733a2f2f73746f726167652e676f6f676c65617069732e636f6d2f6578616d706c652d63692d6c6f67732f6c6f672d37373263343438392d366366392d313335342d373137642d6138643533383734653662622e747874295c6e5c6e3c212d2d20626f7773707269743a373664613263313033333931363934613464366332313435202d2d3e222c22637265617465645f6174223a22323032362d31322d32355431353a32333a32345a222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f70756c6c2f31236973737565636f6d6d656e742d35303030303030303136222c226964223a353030303030303031362c226e6f64655f6964223a2249435f35303030303030303136222c22757064617465645f6174223a22323032362d31322d32355431353a32333a32345a222c2275736572223a7b226964223a3137393930353733392c226c6f67696e223a22626f7773707269745b626f745d222c2274797065223a22426f74227d7d2c22696e7374616c6c6174696f6e223a7b226964223a37377d2c226973737565223a7b226c6162656c73223a5b5d2c226e756d626572223a312c2270756c6c5f72657175657374223a7b2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f70756c6c2f31227d2c227374617465223a226f70656e222c227469746c65223a224368616e676520746865206f70657261746f72222c2275736572223a7b226964223a3130313136343536332c226c6f67696e223a22617574686f72222c2274797065223a2255736572227d7d2c227265706f7369746f7279223a7b2264656661756c745f6272616e6368223a226d61696e222c2266756c6c5f6e616d65223a226578616d706c652f6f70657261746f72222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f72222c226964223a353030303030303030312c226e616d65223a226f70657261746f72222c226f776e6572223a7b226964223a3735343630363532302c226c6f67696e223a226578616d706c65222c2274797065223a2255736572227d2c2270726976617465223a66616c73657d2c2273656e646572223a7b226964223a3137393930353733392c226c6f67696e223a22626f7773707269745b626f745d222c2274797065223a22426f74227d7d	2026-12-25 15:23:24.248578+00	2026-12-25 15:23:24.474873+00
12	github	da3068e7-7b7d-235d-9597-bec458799a8b	1	issue_comment	\\x7b22616374696f6e223a2263726561746564222c22636f6d6d656e74223a7b22617574686f725f6173736f63696174696f6e223a22434f4e5452494255544f52222c22626f6479223a2240737472616e676572204f6e6c792074686520617574686f7220616e642070656f706c652077697468207772697465206163636573732063616e2072657472792061206275696c642e5c6e5c6e3c212d2d20626f7773707269743a663062643638386334363436623538343862656434373632202d2d3e222c22637265617465645f6174223a22323032362d31322d32355431353a32333a32345a222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f70756c6c2f31236973737565636f6d6d656e742d35303030303030303233222c226964223a353030303030303032332c226e6f64655f6964223a2249435f35303030303030303233222c22757064617465645f6174223a22323032362d31322d32355431353a32333a32345a222c2275736572223a7b226964223a3137393930353733392c226c6f67696e223a22626f7773707269745b626f745d222c2274797065223a22426f74227d7d2c22696e7374616c6c6174696f6e223a7b226964223a37377d2c226973737565223a7b226c6162656c73223a5b7b226e616d65223a22726261632f776964656e6564227d5d2c226e756d626572223a312c2270756c6c5f72657175657374223a7b2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f70756c6c2f31227d2c227374617465223a226f70656e222c227469746c65223a224368616e676520746865206f70657261746f72222c2275736572223a7b226964223a3130313136343536332c226c6f67696e223a22617574686f72222c2274797065223a2255736572227d7d2c227265706f7369746f7279223a7b2264656661756c745f6272616e6368223a226d61696e222c2266756c6c5f6e616d65223a226578616d706c652f6f70657261746f72222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f72222c226964223a353030303030303030312c226e616d65223a226f70657261746f72222c226f776e6572223a7b226964223a3735343630363532302c226c6f67696e223a226578616d706c65222c2274797065223a2255736572227d2c2270726976617465223a66616c73657d2c2273656e646572223a7b226964223a3137393930353733392c226c6f67696e223a22626f7773707269745b626f745d222c2274797065223a22426f74227d7d	2026-12-25 15:23:24.60463+00	2026-12-25 15:23:24.750606+00
11	github	02bac03f-099b-81be-cd12-c79d69da009b	1	issue_comment	\\x7b22616374696f6e223a2263726561746564222c22636f6d6d656e74223a7b22617574686f725f6173736f63696174696f6e223a22434f4e5452494255544f52222c22626f6479223a222f7265746573745c6e2f6c67746d5c6e2f617070726f76655c6e2f6b696e6420627567222c22637265617465645f6174223a22323032362d31322d32355431353a32333a32345a222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f70756c6c2f31236973737565636f6d6d656e742d35303030303030303231222c226964223a353030303030303032312c226e6f64655f6964223a2249435f35303030303030303231222c22757064617465645f6174223a22323032362d31322d32355431353a32333a32345a222c2275736572223a7b226964223a3739313431343134372c226c6f67696e223a227265766965776572222c2274797065223a2255736572227d7d2c22696e7374616c6c6174696f6e223a7b226964223a37377d2c226973737565223a7b226c6162656c73223a5b7b226e616d65223a22726261632f776964656e6564227d5d2c226e756d626572223a312c2270756c6c5f72657175657374223a7b2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f70756c6c2f31227d2c227374617465223a226f70656e222c227469746c65223a224368616e676520746865206f70657261746f72222c2275736572223a7b226964223a3130313136343536332c226c6f67696e223a22617574686f72222c2274797065223a2255736572227d7d2c227265706f7369746f7279223a7b2264656661756c745f6272616e6368223a226d61696e222c2266756c6c5f6e616d65223a226578616d706c652f6f70657261746f72222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f72222c226964223a353030303030303030312c226e616d65223a226f70657261746f72222c226f776e6572223a7b226964223a3735343630363532302c226c6f67696e223a226578616d706c65222c2274797065223a2255736572227d2c2270726976617465223a66616c73657d2c2273656e646572223a7b226964223a3739313431343134372c226c6f67696e223a227265766965776572222c2274797065223a2255736572227d7d	2026-12-25 15:23:24.564326+00	2026-12-25 15:23:24.744214+00
13	cloud_build	0a7b771d2603bd5f79bbaeb7da7a2b05	1	QUEUED	\\x7b226d657373616765223a7b2261747472696275746573223a7b226275696c644964223a2265386531643831662d336232392d336161382d316365662d636235353336366133363430222c22737461747573223a22515545554544227d2c2264617461223a2265794a6964576c735a4652796157646e5a584a4a5a434936496a64684f4441345a6d4e694c5468684f4455744e5455794f4330794d5459774c5745314d5751334d3245304d7a42684d694973496d4e795a5746305a565270625755694f6949794d4449324c5445794c544931564445314f6a497a4f6a49304c6a59334f5449794e5451344e6c6f694c434a705a434936496d55345a54466b4f44466d4c544e694d6a6b744d3246684f4330785932566d4c574e694e54557a4e6a5a684d7a59304d434973496d78765a31567962434936496d68306448427a4f69387659323975633239735a53356a624739315a43356e6232396e62475575593239744c324e736233566b4c574a316157786b4c324a316157786b6379396c4f4755785a4467785a69307a596a49354c544e68595467744d574e6c5a69316a596a55314d7a593259544d324e44412f63484a76616d566a644430784d6a4d304e5459334f446b774d5449694c434a736232647a516e566a61325630496a6f695a334d364c79396c654746746347786c4c574e704c5778765a334d694c434a755957316c496a6f6963484a76616d566a64484d764d54497a4e4455324e7a67354d4445794c32787659324630615739756379396e6247396959577776596e56706247527a4c3255345a54466b4f44466d4c544e694d6a6b744d3246684f4330785932566d4c574e694e54557a4e6a5a684d7a59304d434973496d397764476c76626e4d694f6e73696247396e5a326c755a794936496b78465230464457534a394c434a77636d39715a574e30535751694f694a6c654746746347786c4c574e704969776963323931636d4e6c496a703766537769633352686448567a496a6f695556564656555645496977696333526c63484d694f6c7437496d6c6b496a6f69596e5670624751694c434a755957316c496a6f695a3239735957356e496e31644c434a7a64574a7a64476c30645852706232357a496a7037496b4a53515535445346394f51553146496a6f6959326868626d646c496977695130394e54556c5558314e4951534936496a4135593255335a474935597a51345a4751785a444e694f474d305a546379597a59344f4751334d3245785a4445334e57466a596a59694c434a5352555a66546b464e52534936496d4e6f5957356e5a534973496c4a4655453966526c564d5446394f51553146496a6f695a586868625842735a533976634756795958527663694973496c4a4655453966546b464e52534936496d39775a584a686447397949697769556b565753564e4a54303566535551694f6949774f574e6c4e3252694f574d304f47526b4d57517a596a686a4e4755334d6d4d324f44686b4e7a4e684d5751784e7a5668593249324969776955306850556c526655306842496a6f694d446c6a5a54646b59694973496c52535355644852564a66546b464e52534936496d4e704969776958304a4255305666516c4a42546b4e49496a6f696257467062694973496c39495255464558304a535155354453434936496d4e6f5957356e5a534973496c3951556c394f56553143525649694f694978496e3073496e52685a334d694f6c736964484a705a32646c63693033595467774f475a6a59693034595467314c5455314d6a67744d6a45324d4331684e54466b4e7a4e684e444d77595449695853776964476c745a57393164434936496a4d324d44427a496e303d222c226d6573736167654964223a2235303030303030303236222c226d6573736167655f6964223a2235303030303030303236222c227075626c69736854696d65223a22323032362d31322d32355431353a32333a32342e3637393237383935365a222c227075626c6973685f74696d65223a22323032362d31322d32355431353a32333a32342e3637393237383935365a227d2c22737562736372697074696f6e223a2270726f6a656374732f6578616d706c652d63692f737562736372697074696f6e732f626f777370726974227d	2026-12-25 15:23:24.685052+00	2026-12-25 15:23:24.771182+00
15	github	604ea173-a21b-0abc-4df1-99c756afe201	1	pull_request	\\x7b22616374696f6e223a226c6162656c6564222c22696e7374616c6c6174696f6e223a7b226964223a37377d2c226c6162656c223a7b226e616d65223a226c67746d227d2c226e756d626572223a312c2270756c6c5f72657175657374223a7b2262617365223a7b22726566223a226d61696e222c227265706f223a7b2264656661756c745f6272616e6368223a226d61696e222c2266756c6c5f6e616d65223a226578616d706c652f6f70657261746f72222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f72222c226964223a353030303030303030312c226e616d65223a226f70657261746f72222c226f776e6572223a7b226964223a3735343630363532302c226c6f67696e223a226578616d706c65222c2274797065223a2255736572227d2c2270726976617465223a66616c73657d2c22736861223a2236333839356135346435386462373839643037313634303432366562343761333634646362366263227d2c22626f6479223a6e756c6c2c22637265617465645f6174223a22323032362d31322d32355431353a32333a32315a222c226472616674223a66616c73652c2268656164223a7b22726566223a226368616e6765222c227265706f223a7b22666f726b223a747275652c2266756c6c5f6e616d65223a22617574686f722f6f70657261746f72222c226964223a317d2c22736861223a2230396365376462396334386464316433623863346537326336383864373361316431373561636236227d2c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f70756c6c2f31222c226c6162656c73223a5b7b226e616d65223a226b696e642f627567227d2c7b226e616d65223a226c67746d227d2c7b226e616d65223a22726261632f776964656e6564227d5d2c226c6f636b6564223a66616c73652c226d6572676564223a66616c73652c226d65726765645f6174223a6e756c6c2c226e756d626572223a312c227374617465223a226f70656e222c227469746c65223a224368616e676520746865206f70657261746f72222c22757064617465645f6174223a22323032362d31322d32355431353a32333a32345a222c2275736572223a7b226964223a3130313136343536332c226c6f67696e223a22617574686f72222c2274797065223a2255736572227d7d2c227265706f7369746f7279223a7b2264656661756c745f6272616e6368223a226d61696e222c2266756c6c5f6e616d65223a226578616d706c652f6f70657261746f72222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f72222c226964223a353030303030303030312c226e616d65223a226f70657261746f72222c226f776e6572223a7b226964223a3735343630363532302c226c6f67696e223a226578616d706c65222c2274797065223a2255736572227d2c2270726976617465223a66616c73657d2c2273656e646572223a7b226964223a3137393930353733392c226c6f67696e223a22626f7773707269745b626f745d222c2274797065223a22426f74227d7d	2026-12-25 15:23:24.846971+00	2026-12-25 15:23:24.928501+00
16	github	eb1659e3-cc31-5574-084c-6311d94ea697	1	pull_request	\\x7b22616374696f6e223a226c6162656c6564222c22696e7374616c6c6174696f6e223a7b226964223a37377d2c226c6162656c223a7b226e616d65223a22617070726f766564227d2c226e756d626572223a312c2270756c6c5f72657175657374223a7b2262617365223a7b22726566223a226d61696e222c227265706f223a7b2264656661756c745f6272616e6368223a226d61696e222c2266756c6c5f6e616d65223a226578616d706c652f6f70657261746f72222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f72222c226964223a353030303030303030312c226e616d65223a226f70657261746f72222c226f776e6572223a7b226964223a3735343630363532302c226c6f67696e223a226578616d706c65222c2274797065223a2255736572227d2c2270726976617465223a66616c73657d2c22736861223a2236333839356135346435386462373839643037313634303432366562343761333634646362366263227d2c22626f6479223a6e756c6c2c22637265617465645f6174223a22323032362d31322d32355431353a32333a32315a222c226472616674223a66616c73652c2268656164223a7b22726566223a226368616e6765222c227265706f223a7b22666f726b223a747275652c2266756c6c5f6e616d65223a22617574686f722f6f70657261746f72222c226964223a317d2c22736861223a2230396365376462396334386464316433623863346537326336383864373361316431373561636236227d2c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f70756c6c2f31222c226c6162656c73223a5b7b226e616d65223a22617070726f766564227d2c7b226e616d65223a226b696e642f627567227d2c7b226e616d65223a226c67746d227d2c7b226e616d65223a22726261632f776964656e6564227d5d2c226c6f636b6564223a66616c73652c226d6572676564223a66616c73652c226d65726765645f6174223a6e756c6c2c226e756d626572223a312c227374617465223a226f70656e222c227469746c65223a224368616e676520746865206f70657261746f72222c22757064617465645f6174223a22323032362d31322d32355431353a32333a32345a222c2275736572223a7b226964223a3130313136343536332c226c6f67696e223a22617574686f72222c2274797065223a2255736572227d7d2c227265706f7369746f7279223a7b2264656661756c745f6272616e6368223a226d61696e222c2266756c6c5f6e616d65223a226578616d706c652f6f70657261746f72222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f72222c226964223a353030303030303030312c226e616d65223a226f70657261746f72222c226f776e6572223a7b226964223a3735343630363532302c226c6f67696e223a226578616d706c65222c2274797065223a2255736572227d2c2270726976617465223a66616c73657d2c2273656e646572223a7b226964223a3137393930353733392c226c6f67696e223a22626f7773707269745b626f745d222c2274797065223a22426f74227d7d	2026-12-25 15:23:24.854178+00	2026-12-25 15:23:24.959746+00
10	github	65259997-de3a-6e06-cdfc-56822f56a481	1	issue_comment	\\x7b22616374696f6e223a2263726561746564222c22636f6d6d656e74223a7b22617574686f725f6173736f63696174696f6e223a22434f4e5452494255544f52222c22626f6479223a222f726574657374222c22637265617465645f6174223a22323032362d31322d32355431353a32333a32345a222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f70756c6c2f31236973737565636f6d6d656e742d35303030303030303139222c226964223a353030303030303031392c226e6f64655f6964223a2249435f35303030303030303139222c22757064617465645f6174223a22323032362d31322d32355431353a32333a32345a222c2275736572223a7b226964223a3439343933313135372c226c6f67696e223a22737472616e676572222c2274797065223a2255736572227d7d2c22696e7374616c6c6174696f6e223a7b226964223a37377d2c226973737565223a7b226c6162656c73223a5b7b226e616d65223a22726261632f776964656e6564227d5d2c226e756d626572223a312c2270756c6c5f72657175657374223a7b2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f70756c6c2f31227d2c227374617465223a226f70656e222c227469746c65223a224368616e676520746865206f70657261746f72222c2275736572223a7b226964223a3130313136343536332c226c6f67696e223a22617574686f72222c2274797065223a2255736572227d7d2c227265706f7369746f7279223a7b2264656661756c745f6272616e6368223a226d61696e222c2266756c6c5f6e616d65223a226578616d706c652f6f70657261746f72222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f72222c226964223a353030303030303030312c226e616d65223a226f70657261746f72222c226f776e6572223a7b226964223a3735343630363532302c226c6f67696e223a226578616d706c65222c2274797065223a2255736572227d2c2270726976617465223a66616c73657d2c2273656e646572223a7b226964223a3439343933313135372c226c6f67696e223a22737472616e676572222c2274797065223a2255736572227d7d	2026-12-25 15:23:24.552229+00	2026-12-25 15:23:24.609542+00
14	github	5391313b-e2af-34e1-da99-4d76f8bd57b8	1	pull_request	\\x7b22616374696f6e223a226c6162656c6564222c22696e7374616c6c6174696f6e223a7b226964223a37377d2c226c6162656c223a7b226e616d65223a226b696e642f627567227d2c226e756d626572223a312c2270756c6c5f72657175657374223a7b2262617365223a7b22726566223a226d61696e222c227265706f223a7b2264656661756c745f6272616e6368223a226d61696e222c2266756c6c5f6e616d65223a226578616d706c652f6f70657261746f72222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f72222c226964223a353030303030303030312c226e616d65223a226f70657261746f72222c226f776e6572223a7b226964223a3735343630363532302c226c6f67696e223a226578616d706c65222c2274797065223a2255736572227d2c2270726976617465223a66616c73657d2c22736861223a2236333839356135346435386462373839643037313634303432366562343761333634646362366263227d2c22626f6479223a6e756c6c2c22637265617465645f6174223a22323032362d31322d32355431353a32333a32315a222c226472616674223a66616c73652c2268656164223a7b22726566223a226368616e6765222c227265706f223a7b22666f726b223a747275652c2266756c6c5f6e616d65223a22617574686f722f6f70657261746f72222c226964223a317d2c22736861223a2230396365376462396334386464316433623863346537326336383864373361316431373561636236227d2c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f70756c6c2f31222c226c6162656c73223a5b7b226e616d65223a226b696e642f627567227d2c7b226e616d65223a22726261632f776964656e6564227d5d2c226c6f636b6564223a66616c73652c226d6572676564223a66616c73652c226d65726765645f6174223a6e756c6c2c226e756d626572223a312c227374617465223a226f70656e222c227469746c65223a224368616e676520746865206f70657261746f72222c22757064617465645f6174223a22323032362d31322d32355431353a32333a32345a222c2275736572223a7b226964223a3130313136343536332c226c6f67696e223a22617574686f72222c2274797065223a2255736572227d7d2c227265706f7369746f7279223a7b2264656661756c745f6272616e6368223a226d61696e222c2266756c6c5f6e616d65223a226578616d706c652f6f70657261746f72222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f72222c226964223a353030303030303030312c226e616d65223a226f70657261746f72222c226f776e6572223a7b226964223a3735343630363532302c226c6f67696e223a226578616d706c65222c2274797065223a2255736572227d2c2270726976617465223a66616c73657d2c2273656e646572223a7b226964223a3137393930353733392c226c6f67696e223a22626f7773707269745b626f745d222c2274797065223a22426f74227d7d	2026-12-25 15:23:24.84195+00	2026-12-25 15:23:24.910005+00
17	github	39c7c91b-8dfc-ab18-f3a4-bf66b77f325f	1	issue_comment	\\x7b22616374696f6e223a22656469746564222c22636f6d6d656e74223a7b22617574686f725f6173736f63696174696f6e223a22434f4e5452494255544f52222c22626f6479223a225b415050524f56414c4e4f5449464945525d2054686973205052206973202a2a415050524f5645442a2a5c6e5c6e417070726f766564206279205b72657669657765725d28687474703a2f2f3132372e302e302e313a33383939392f7265766965776572292e5c6e5c6e3c64657461696c733e5c6e3c73756d6d6172793e45616368206f66207468657365206e6565647320616e20617070726f7665723c2f73756d6d6172793e5c6e5c6e2d207e7e5b604f574e455253605d28687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f626c6f622f6d61696e2f4f574e455253297e7e20285b72657669657765725d28687474703a2f2f3132372e302e302e313a33383939392f726576696577657229295c6e5c6e3c2f64657461696c733e5c6e5c6e3c7375623e417070726f766572732063616e20636f6d6d656e7420602f617070726f7665602c206f7220602f617070726f76652063616e63656c6020746f2077697468647261772e20602f68656c7060206c697374732074686520636f6d6d616e64732e3c2f7375623e5c6e5c6e3c212d2d20626f7773707269743a396465623635623837383866343166663934613231373834202d2d3e222c22637265617465645f6174223a22323032362d31322d32355431353a32333a32335a222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f70756c6c2f31236973737565636f6d6d656e742d35303030303030303131222c226964223a353030303030303031312c226e6f64655f6964223a2249435f35303030303030303131222c22757064617465645f6174223a22323032362d31322d32355431353a32333a32345a222c2275736572223a7b226964223a3137393930353733392c226c6f67696e223a22626f7773707269745b626f745d222c2274797065223a22426f74227d7d2c22696e7374616c6c6174696f6e223a7b226964223a37377d2c226973737565223a7b226c6162656c73223a5b7b226e616d65223a22617070726f766564227d2c7b226e616d65223a226b696e642f627567227d2c7b226e616d65223a226c67746d227d2c7b226e616d65223a22726261632f776964656e6564227d5d2c226e756d626572223a312c2270756c6c5f72657175657374223a7b2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f722f70756c6c2f31227d2c227374617465223a226f70656e222c227469746c65223a224368616e676520746865206f70657261746f72222c2275736572223a7b226964223a3130313136343536332c226c6f67696e223a22617574686f72222c2274797065223a2255736572227d7d2c227265706f7369746f7279223a7b2264656661756c745f6272616e6368223a226d61696e222c2266756c6c5f6e616d65223a226578616d706c652f6f70657261746f72222c2268746d6c5f75726c223a22687474703a2f2f3132372e302e302e313a33383939392f6578616d706c652f6f70657261746f72222c226964223a353030303030303030312c226e616d65223a226f70657261746f72222c226f776e6572223a7b226964223a3735343630363532302c226c6f67696e223a226578616d706c65222c2274797065223a2255736572227d2c2270726976617465223a66616c73657d2c2273656e646572223a7b226964223a3137393930353733392c226c6f67696e223a22626f7773707269745b626f745d222c2274797065223a22426f74227d7d	2026-12-25 15:23:24.868005+00	2026-12-25 15:23:24.970775+00
19	cloud_build	2fc299fc3e90036d763e0e71116f1589	1	SUCCESS	\\x7b226d657373616765223a7b2261747472696275746573223a7b226275696c644964223a2265386531643831662d336232392d336161382d316365662d636235353336366133363430222c22737461747573223a2253554343455353227d2c2264617461223a2265794a6964576c735a4652796157646e5a584a4a5a434936496a64684f4441345a6d4e694c5468684f4455744e5455794f4330794d5459774c5745314d5751334d3245304d7a42684d694973496d4e795a5746305a565270625755694f6949794d4449324c5445794c544931564445314f6a497a4f6a49304c6a59334f5449794e5451344e6c6f694c434a6d61573570633268556157316c496a6f694d6a41794e6930784d6930794e5651784e546f794d7a6f794e5334784f546b7a4f4441334e54426149697769615751694f694a6c4f4755785a4467785a69307a596a49354c544e68595467744d574e6c5a69316a596a55314d7a593259544d324e4441694c434a7362326456636d77694f694a6f64485277637a6f764c324e76626e4e766247557559327876645751755a3239765a32786c4c6d4e766253396a624739315a43316964576c735a43396964576c735a484d765a54686c4d5751344d5759744d3249794f53307a595745344c54466a5a575974593249314e544d324e6d457a4e6a5177503342796232706c593351394d54497a4e4455324e7a67354d444579496977696247396e63304a315932746c64434936496d647a4f6938765a586868625842735a53316a615331736232647a49697769626d46745a534936496e42796232706c5933527a4c7a45794d7a51314e6a63344f5441784d69397362324e6864476c76626e4d765a327876596d46734c324a316157786b6379396c4f4755785a4467785a69307a596a49354c544e68595467744d574e6c5a69316a596a55314d7a593259544d324e4441694c434a76634852706232357a496a7037496d78765a326470626d63694f694a4d5255644251316b696653776963484a76616d566a64456c6b496a6f695a586868625842735a53316a61534973496e4a6c6333567364484d694f6e7369615731685a32567a496a706265794a6b6157646c633351694f694a7a614745794e5459364f44557a596a646c4e444a69596a526b4e5442694f4752684e5441344e5441314d5755794e544d78596d4a685a4442694e6a45315a54566d4d474d32596a51345a5755794d6a64684e6a63304e6a63774d3245354e794973496d3568625755694f694a795a576470633352796553356c654746746347786c4c3239775a584a68644739794f6a45754d433477496e31646653776963323931636d4e6c496a70376653776963335268636e52556157316c496a6f694d6a41794e6930784d6930794e5651784e546f784e7a6f314d4334784f546b794d7a45774d6a6c6149697769633352686448567a496a6f69553156445130565455794973496e4e305a58427a496a706265794a686247787664305a6861577831636d55694f6d5a6862484e6c4c434a705a434936496d4a316157786b49697769626d46745a534936496d6476624746755a794973496e4e305958523163794936496c4e5651304e4655314d694c434a3061573170626d63694f6e73695a57356b56476c745a534936496a49774d6a59744d5449744d6a56554d5455364d546b364d6a55754d546b354d6a4d784d44493557694973496e4e3059584a3056476c745a534936496a49774d6a59744d5449744d6a56554d5455364d5463364e5441754d546b354d6a4d784d44493557694a3966537837496d467362473933526d4670624856795a5349365a6d467363325573496d6c6b496a6f696447567a64434973496d3568625755694f694a6e62327868626d63694c434a7a6447463064584d694f694a5456554e4452564e544969776964476c746157356e496a7037496d56755a465270625755694f6949794d4449324c5445794c544931564445314f6a497a4f6a49314c6a45354f54497a4d5441794f566f694c434a7a6447467964465270625755694f6949794d4449324c5445794c544931564445314f6a45354f6a49314c6a45354f54497a4d5441794f566f69665831644c434a7a64574a7a64476c30645852706232357a496a7037496b4a53515535445346394f51553146496a6f6959326868626d646c496977695130394e54556c5558314e4951534936496a4135593255335a474935597a51345a4751785a444e694f474d305a546379597a59344f4751334d3245785a4445334e57466a596a59694c434a5352555a66546b464e52534936496d4e6f5957356e5a534973496c4a4655453966526c564d5446394f51553146496a6f695a586868625842735a533976634756795958527663694973496c4a4655453966546b464e52534936496d39775a584a686447397949697769556b565753564e4a54303566535551694f6949774f574e6c4e3252694f574d304f47526b4d57517a596a686a4e4755334d6d4d324f44686b4e7a4e684d5751784e7a5668593249324969776955306850556c526655306842496a6f694d446c6a5a54646b59694973496c52535355644852564a66546b464e52534936496d4e704969776958304a4255305666516c4a42546b4e49496a6f696257467062694973496c39495255464558304a535155354453434936496d4e6f5957356e5a534973496c3951556c394f56553143525649694f694978496e3073496e52685a334d694f6c736964484a705a32646c63693033595467774f475a6a59693034595467314c5455314d6a67744d6a45324d4331684e54466b4e7a4e684e444d77595449695853776964476c745a57393164434936496a4d324d44427a496e303d222c226d6573736167654964223a2235303030303030303333222c226d6573736167655f6964223a2235303030303030303333222c227075626c69736854696d65223a22323032362d31322d32355431353a32333a32352e3139393430383037315a222c227075626c6973685f74696d65223a22323032362d31322d32355431353a32333a32352e3139393430383037315a227d2c22737562736372697074696f6e223a2270726f6a656374732f6578616d706c652d63692f737562736372697074696f6e732f626f777370726974227d	2026-12-25 15:23:25.205144+00	\N
18	cloud_build	5ebc0b9ebf86a09918b9a41ea2f6c5d8	1	WORKING	\\x7b226d657373616765223a7b2261747472696275746573223a7b226275696c644964223a2265386531643831662d336232392d336161382d316365662d636235353336366133363430222c22737461747573223a22574f524b494e47227d2c2264617461223a2265794a6964576c735a4652796157646e5a584a4a5a434936496a64684f4441345a6d4e694c5468684f4455744e5455794f4330794d5459774c5745314d5751334d3245304d7a42684d694973496d4e795a5746305a565270625755694f6949794d4449324c5445794c544931564445314f6a497a4f6a49304c6a59334f5449794e5451344e6c6f694c434a705a434936496d55345a54466b4f44466d4c544e694d6a6b744d3246684f4330785932566d4c574e694e54557a4e6a5a684d7a59304d434973496d78765a31567962434936496d68306448427a4f69387659323975633239735a53356a624739315a43356e6232396e62475575593239744c324e736233566b4c574a316157786b4c324a316157786b6379396c4f4755785a4467785a69307a596a49354c544e68595467744d574e6c5a69316a596a55314d7a593259544d324e44412f63484a76616d566a644430784d6a4d304e5459334f446b774d5449694c434a736232647a516e566a61325630496a6f695a334d364c79396c654746746347786c4c574e704c5778765a334d694c434a755957316c496a6f6963484a76616d566a64484d764d54497a4e4455324e7a67354d4445794c32787659324630615739756379396e6247396959577776596e56706247527a4c3255345a54466b4f44466d4c544e694d6a6b744d3246684f4330785932566d4c574e694e54557a4e6a5a684d7a59304d434973496d397764476c76626e4d694f6e73696247396e5a326c755a794936496b78465230464457534a394c434a77636d39715a574e30535751694f694a6c654746746347786c4c574e704969776963323931636d4e6c496a70376653776963335268636e52556157316c496a6f694d6a41794e6930784d6930794e5651784e546f794d7a6f794e5334784e7a4d354e5459334d546c6149697769633352686448567a496a6f695630395353306c4f52794973496e4e305a58427a496a706265794a705a434936496d4a316157786b49697769626d46745a534936496d6476624746755a794a3958537769633356696333527064485630615739756379493665794a43556b464f51306866546b464e52534936496d4e6f5957356e5a534973496b4e505455314a56463954534545694f6949774f574e6c4e3252694f574d304f47526b4d57517a596a686a4e4755334d6d4d324f44686b4e7a4e684d5751784e7a56685932493249697769556b564758303542545555694f694a6a614746755a3255694c434a535256425058305a5654457866546b464e52534936496d563459573177624755766233426c636d4630623349694c434a535256425058303542545555694f694a76634756795958527663694973496c4a46566b6c545355394f58306c45496a6f694d446c6a5a54646b596a6c6a4e44686b5a44466b4d324934597a526c4e7a4a6a4e6a67345a44637a5954466b4d54633159574e694e694973496c4e4954314a5558314e4951534936496a4135593255335a4749694c434a55556b6c485230565358303542545555694f694a6a61534973496c394351564e4658304a535155354453434936496d3168615734694c434a665345564252463943556b464f513067694f694a6a614746755a3255694c434a6655464a66546c564e516b5653496a6f694d534a394c434a305957647a496a7062496e52796157646e5a5849744e3245344d44686d593249744f4745344e5330314e5449344c5449784e6a4174595455785a44637a5954517a4d474579496c3073496e527062575676645851694f69497a4e6a417763794a39222c226d6573736167654964223a2235303030303030303332222c226d6573736167655f6964223a2235303030303030303332222c227075626c69736854696d65223a22323032362d31322d32355431353a32333a32352e3137333938333030385a222c227075626c6973685f74696d65223a22323032362d31322d32355431353a32333a32352e3137333938333030385a227d2c22737562736372697074696f6e223a2270726f6a656374732f6578616d706c652d63692f737562736372697074696f6e732f626f777370726974227d	2026-12-25 15:23:25.185986+00	2026-12-25 15:23:25.220788+00
\.


--
-- Data for Name: failure_days; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.failure_days (repository_id, day, kind, name, failures, flakes, seconds_lost) FROM stdin;
1	2026-12-25	step	test	1	1	225
1	2026-12-25	test	TestBeacon	1	1	225
\.


--
-- Data for Name: failures; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.failures (build_id, kind, name, step, repository_id, created_at, seconds, passed_in) FROM stdin;
772c4489-6cf9-1354-717d-a8d53874e6bb	step	test	1	1	2026-12-25 15:23:21.543331+00	225	e8e1d81f-3b29-3aa8-1cef-cb55366a3640
772c4489-6cf9-1354-717d-a8d53874e6bb	test	TestBeacon	1	1	2026-12-25 15:23:21.543331+00	225	e8e1d81f-3b29-3aa8-1cef-cb55366a3640
\.


--
-- Data for Name: pass_days; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.pass_days (repository_id, day, passes, needed_rerun) FROM stdin;
1	2026-12-25	1	1
\.


--
-- Data for Name: passes; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.passes (repository_id, commit, trigger, created_at, needed_rerun) FROM stdin;
1	09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6	ci	2026-12-25 15:23:24.679225+00	t
\.


--
-- Data for Name: permits; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.permits (repository_id, cause, trigger, pull_request, commit, granted_by, created_at) FROM stdin;
\.


--
-- Data for Name: pull_requests; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.pull_requests (repository_id, number, title, author, open, head_commit, head_branch, base_branch, updated_at, merged_at) FROM stdin;
1	1	Change the operator	author	t	09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6	change	main	2026-12-25 15:23:25.071517+00	\N
\.


--
-- Data for Name: push_events; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.push_events (repository_id, pull_request, commit, opening, happened_at, received_at) FROM stdin;
1	1	09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6	t	2026-12-25 15:23:21+00	2026-12-25 15:23:21.558761+00
\.


--
-- Data for Name: pushes; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.pushes (id, repository_id, pull_request, commit, seen_at) FROM stdin;
1	1	1	09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6	2026-12-25 15:23:22.483002+00
\.


--
-- Data for Name: redeliveries; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.redeliveries (guid, attempt, times, created_at) FROM stdin;
\.


--
-- Data for Name: repositories; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.repositories (id, name, configured_name, github_id, installation_id, private, default_branch, shadow_since) FROM stdin;
1	example/operator	example/operator	5000000001	77	f	main	\N
\.


--
-- Data for Name: reviews; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.reviews (repository_id, pull_request, state, published, updated_at) FROM stdin;
1	1	{"held": false, "lgtm": ["reviewer"], "commit": "09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6", "labels": ["approved", "kind/bug", "lgtm", "rbac/widened"], "owners": "c2c9e9fe7442c5af8d16d03900dbc4bb", "status": {"passed": true, "description": "Review lacks nothing."}, "lacking": [], "approved": true, "approvers": ["reviewer"], "widens_permissions": true}	t	2026-12-25 15:23:25.119118+00
\.


--
-- Data for Name: sessions; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.sessions (cookie_hash, login, expires_at) FROM stdin;
\.


--
-- Data for Name: shadow_writes; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.shadow_writes (id, repository_id, pull_request, kind, summary, body, call, request, created_at) FROM stdin;
\.


--
-- Data for Name: starts; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.starts (repository_id, cause, trigger, pull_request, commit, retry_of, capped, known, state, calls, settles_at, created_at) FROM stdin;
1	command:2	ci	1	09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6	772c4489-6cf9-1354-717d-a8d53874e6bb	f	{772c4489-6cf9-1354-717d-a8d53874e6bb}	started	1	2026-12-25 15:23:24.680608+00	2026-12-25 15:23:24.674035+00
\.


--
-- Data for Name: sweeps; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.sweeps (name, watching_since, started_at, covered_until) FROM stdin;
deliveries	2026-12-25 15:23:21.354039+00	\N	2026-12-25 15:23:21.354039+00
builds:1	2026-12-25 15:23:21.369819+00	\N	2026-12-25 15:23:21.369819+00
\.


--
-- Data for Name: votes; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.votes (id, repository_id, pull_request, origin, "position", topic, author, in_favour, commit, base_branch, happened_at, received_at, applied, lapsed) FROM stdin;
1	1	1	comment:5000000021	1	lgtm	reviewer	t	09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6	main	2026-12-25 15:23:24+00	2026-12-25 15:23:24.564326+00	f	f
2	1	1	comment:5000000021	2	approve	reviewer	t	09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6	main	2026-12-25 15:23:24+00	2026-12-25 15:23:24.564326+00	f	f
3	1	1	comment:5000000021	3	label:kind/bug	reviewer	t	09ce7db9c48dd1d3b8c4e72c688d73a1d175acb6	main	2026-12-25 15:23:24+00	2026-12-25 15:23:24.564326+00	t	f
\.


--
-- Data for Name: withdrawals; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.withdrawals (repository_id, pull_request, origin) FROM stdin;
\.


--
-- Name: job_queues_id_seq; Type: SEQUENCE SET; Schema: graphile_worker; Owner: -
--

SELECT pg_catalog.setval('graphile_worker.job_queues_id_seq', 4, true);


--
-- Name: jobs_id_seq1; Type: SEQUENCE SET; Schema: graphile_worker; Owner: -
--

SELECT pg_catalog.setval('graphile_worker.jobs_id_seq1', 27, true);


--
-- Name: tasks_id_seq; Type: SEQUENCE SET; Schema: graphile_worker; Owner: -
--

SELECT pg_catalog.setval('graphile_worker.tasks_id_seq', 2, true);


--
-- Name: checks_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.checks_id_seq', 2, true);


--
-- Name: commands_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.commands_id_seq', 5, true);


--
-- Name: comments_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.comments_id_seq', 4, true);


--
-- Name: deliveries_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.deliveries_id_seq', 19, true);


--
-- Name: pushes_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.pushes_id_seq', 1, true);


--
-- Name: repositories_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.repositories_id_seq', 1, true);


--
-- Name: shadow_writes_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.shadow_writes_id_seq', 1, false);


--
-- Name: votes_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.votes_id_seq', 3, true);


--
-- Name: _private_job_retirements _private_job_retirements_pkey; Type: CONSTRAINT; Schema: graphile_worker; Owner: -
--

ALTER TABLE ONLY graphile_worker._private_job_retirements
    ADD CONSTRAINT _private_job_retirements_pkey PRIMARY KEY (id);


--
-- Name: _private_workers _private_workers_pkey; Type: CONSTRAINT; Schema: graphile_worker; Owner: -
--

ALTER TABLE ONLY graphile_worker._private_workers
    ADD CONSTRAINT _private_workers_pkey PRIMARY KEY (id);


--
-- Name: _private_job_queues job_queues_pkey1; Type: CONSTRAINT; Schema: graphile_worker; Owner: -
--

ALTER TABLE ONLY graphile_worker._private_job_queues
    ADD CONSTRAINT job_queues_pkey1 PRIMARY KEY (id);


--
-- Name: _private_job_queues job_queues_queue_name_key; Type: CONSTRAINT; Schema: graphile_worker; Owner: -
--

ALTER TABLE ONLY graphile_worker._private_job_queues
    ADD CONSTRAINT job_queues_queue_name_key UNIQUE (queue_name);


--
-- Name: _private_jobs jobs_key_key1; Type: CONSTRAINT; Schema: graphile_worker; Owner: -
--

ALTER TABLE ONLY graphile_worker._private_jobs
    ADD CONSTRAINT jobs_key_key1 UNIQUE (key);


--
-- Name: _private_jobs jobs_pkey1; Type: CONSTRAINT; Schema: graphile_worker; Owner: -
--

ALTER TABLE ONLY graphile_worker._private_jobs
    ADD CONSTRAINT jobs_pkey1 PRIMARY KEY (id);


--
-- Name: _private_known_crontabs known_crontabs_pkey; Type: CONSTRAINT; Schema: graphile_worker; Owner: -
--

ALTER TABLE ONLY graphile_worker._private_known_crontabs
    ADD CONSTRAINT known_crontabs_pkey PRIMARY KEY (identifier);


--
-- Name: migrations migrations_pkey; Type: CONSTRAINT; Schema: graphile_worker; Owner: -
--

ALTER TABLE ONLY graphile_worker.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (id);


--
-- Name: _private_tasks tasks_identifier_key; Type: CONSTRAINT; Schema: graphile_worker; Owner: -
--

ALTER TABLE ONLY graphile_worker._private_tasks
    ADD CONSTRAINT tasks_identifier_key UNIQUE (identifier);


--
-- Name: _private_tasks tasks_pkey; Type: CONSTRAINT; Schema: graphile_worker; Owner: -
--

ALTER TABLE ONLY graphile_worker._private_tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);


--
-- Name: _sqlx_migrations _sqlx_migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);


--
-- Name: added_grants added_grants_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.added_grants
    ADD CONSTRAINT added_grants_pkey PRIMARY KEY (repository_id, pull_request, key);


--
-- Name: approvals approvals_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (build_id);


--
-- Name: build_days build_days_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.build_days
    ADD CONSTRAINT build_days_pkey PRIMARY KEY (repository_id, day, trigger);


--
-- Name: builds builds_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.builds
    ADD CONSTRAINT builds_pkey PRIMARY KEY (id);


--
-- Name: checks checks_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.checks
    ADD CONSTRAINT checks_pkey PRIMARY KEY (id);


--
-- Name: commands commands_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.commands
    ADD CONSTRAINT commands_pkey PRIMARY KEY (id);


--
-- Name: commands commands_repository_id_origin_position_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.commands
    ADD CONSTRAINT commands_repository_id_origin_position_key UNIQUE (repository_id, origin, "position");


--
-- Name: comments comments_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.comments
    ADD CONSTRAINT comments_pkey PRIMARY KEY (id);


--
-- Name: comments comments_repository_id_pull_request_key_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.comments
    ADD CONSTRAINT comments_repository_id_pull_request_key_key UNIQUE (repository_id, pull_request, key);


--
-- Name: deliveries deliveries_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (id);


--
-- Name: deliveries deliveries_source_external_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_source_external_id_key UNIQUE (source, external_id);


--
-- Name: failure_days failure_days_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.failure_days
    ADD CONSTRAINT failure_days_pkey PRIMARY KEY (repository_id, day, kind, name);


--
-- Name: failures failures_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.failures
    ADD CONSTRAINT failures_pkey PRIMARY KEY (build_id, kind, name);


--
-- Name: pass_days pass_days_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pass_days
    ADD CONSTRAINT pass_days_pkey PRIMARY KEY (repository_id, day);


--
-- Name: passes passes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.passes
    ADD CONSTRAINT passes_pkey PRIMARY KEY (repository_id, commit, trigger);


--
-- Name: permits permits_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.permits
    ADD CONSTRAINT permits_pkey PRIMARY KEY (repository_id, cause, trigger);


--
-- Name: pull_requests pull_requests_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pull_requests
    ADD CONSTRAINT pull_requests_pkey PRIMARY KEY (repository_id, number);


--
-- Name: push_events push_events_repository_id_pull_request_commit_opening_happe_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.push_events
    ADD CONSTRAINT push_events_repository_id_pull_request_commit_opening_happe_key UNIQUE (repository_id, pull_request, commit, opening, happened_at);


--
-- Name: pushes pushes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pushes
    ADD CONSTRAINT pushes_pkey PRIMARY KEY (id);


--
-- Name: redeliveries redeliveries_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.redeliveries
    ADD CONSTRAINT redeliveries_pkey PRIMARY KEY (guid);


--
-- Name: repositories repositories_configured_name_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.repositories
    ADD CONSTRAINT repositories_configured_name_key UNIQUE (configured_name);


--
-- Name: repositories repositories_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.repositories
    ADD CONSTRAINT repositories_pkey PRIMARY KEY (id);


--
-- Name: reviews reviews_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.reviews
    ADD CONSTRAINT reviews_pkey PRIMARY KEY (repository_id, pull_request);


--
-- Name: sessions sessions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (cookie_hash);


--
-- Name: shadow_writes shadow_writes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.shadow_writes
    ADD CONSTRAINT shadow_writes_pkey PRIMARY KEY (id);


--
-- Name: starts starts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.starts
    ADD CONSTRAINT starts_pkey PRIMARY KEY (repository_id, cause, trigger);


--
-- Name: sweeps sweeps_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sweeps
    ADD CONSTRAINT sweeps_pkey PRIMARY KEY (name);


--
-- Name: votes votes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.votes
    ADD CONSTRAINT votes_pkey PRIMARY KEY (id);


--
-- Name: votes votes_repository_id_pull_request_origin_position_topic_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.votes
    ADD CONSTRAINT votes_repository_id_pull_request_origin_position_topic_key UNIQUE (repository_id, pull_request, origin, "position", topic);


--
-- Name: withdrawals withdrawals_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.withdrawals
    ADD CONSTRAINT withdrawals_pkey PRIMARY KEY (repository_id, pull_request, origin);


--
-- Name: _private_workers_last_heartbeat_at_idx; Type: INDEX; Schema: graphile_worker; Owner: -
--

CREATE INDEX _private_workers_last_heartbeat_at_idx ON graphile_worker._private_workers USING btree (last_heartbeat_at);


--
-- Name: jobs_main_index; Type: INDEX; Schema: graphile_worker; Owner: -
--

CREATE INDEX jobs_main_index ON graphile_worker._private_jobs USING btree (priority, run_at) INCLUDE (id, task_id, job_queue_id) WHERE (is_available = true);


--
-- Name: jobs_no_queue_index; Type: INDEX; Schema: graphile_worker; Owner: -
--

CREATE INDEX jobs_no_queue_index ON graphile_worker._private_jobs USING btree (priority, run_at) INCLUDE (id, task_id) WHERE ((is_available = true) AND (job_queue_id IS NULL));


--
-- Name: added_grants_by_key; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX added_grants_by_key ON public.added_grants USING btree (repository_id, key, pull_request);


--
-- Name: builds_by_author; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX builds_by_author ON public.builds USING btree (repository_id, lower(author), created_at, id) WHERE (parent_id IS NULL);


--
-- Name: builds_by_branch; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX builds_by_branch ON public.builds USING btree (repository_id, branch, created_at, id) WHERE (parent_id IS NULL);


--
-- Name: builds_by_status; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX builds_by_status ON public.builds USING btree (repository_id, status, created_at, id) WHERE (parent_id IS NULL);


--
-- Name: builds_by_tag; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX builds_by_tag ON public.builds USING gin (public.image_tags(images)) WITH (fastupdate=off);


--
-- Name: builds_by_trigger; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX builds_by_trigger ON public.builds USING btree (repository_id, COALESCE(trigger, ''::text), created_at, id) WHERE (parent_id IS NULL);


--
-- Name: builds_listed; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX builds_listed ON public.builds USING btree (repository_id, created_at, id) WHERE (parent_id IS NULL);


--
-- Name: builds_newest; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX builds_newest ON public.builds USING btree (created_at, id);


--
-- Name: builds_of_branch_alone; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX builds_of_branch_alone ON public.builds USING btree (repository_id, branch, created_at) WHERE ((pull_request IS NULL) AND (parent_id IS NULL));


--
-- Name: builds_of_commit; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX builds_of_commit ON public.builds USING btree (commit text_pattern_ops);


--
-- Name: builds_of_parent; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX builds_of_parent ON public.builds USING btree (parent_id) WHERE (parent_id IS NOT NULL);


--
-- Name: builds_of_pull_request; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX builds_of_pull_request ON public.builds USING btree (repository_id, pull_request, created_at, id);


--
-- Name: builds_unfinished; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX builds_unfinished ON public.builds USING btree (repository_id, updated_at) WHERE (progress < 5);


--
-- Name: builds_with_excerpts; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX builds_with_excerpts ON public.builds USING btree (created_at) WHERE (explanation @? '$."causes"[*]."excerpt"[*]'::jsonpath);


--
-- Name: checks_listed; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX checks_listed ON public.checks USING btree (repository_id, id);


--
-- Name: checks_of_base_branch; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX checks_of_base_branch ON public.checks USING btree (repository_id, base_branch, id) WHERE (pull_request IS NULL);


--
-- Name: checks_of_pull_request; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX checks_of_pull_request ON public.checks USING btree (repository_id, pull_request, id);


--
-- Name: commands_listed; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX commands_listed ON public.commands USING btree (repository_id, id);


--
-- Name: commands_of_pull_request; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX commands_of_pull_request ON public.commands USING btree (repository_id, pull_request, id);


--
-- Name: commands_to_follow_up; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX commands_to_follow_up ON public.commands USING btree (repository_id) WHERE ((name = 'gcbrun'::text) AND (NOT followed_up));


--
-- Name: deliveries_listed; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX deliveries_listed ON public.deliveries USING btree (repository_id, id);


--
-- Name: failures_by_name; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX failures_by_name ON public.failures USING btree (repository_id, kind, name, created_at);


--
-- Name: permits_of_pull_request; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX permits_of_pull_request ON public.permits USING btree (repository_id, pull_request);


--
-- Name: pull_requests_by_state; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX pull_requests_by_state ON public.pull_requests USING btree (repository_id, open, number);


--
-- Name: pushes_of_commit; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX pushes_of_commit ON public.pushes USING btree (repository_id, commit);


--
-- Name: pushes_of_pull_request; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX pushes_of_pull_request ON public.pushes USING btree (repository_id, pull_request, id);


--
-- Name: shadow_writes_listed; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX shadow_writes_listed ON public.shadow_writes USING btree (repository_id, id);


--
-- Name: shadow_writes_of_pull_request; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX shadow_writes_of_pull_request ON public.shadow_writes USING btree (repository_id, pull_request, id);


--
-- Name: starts_of_pull_request; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX starts_of_pull_request ON public.starts USING btree (repository_id, pull_request);


--
-- Name: builds_authors; Type: STATISTICS; Schema: public; Owner: -
--

CREATE STATISTICS public.builds_authors ON lower(author) FROM public.builds;


--
-- Name: builds_triggers; Type: STATISTICS; Schema: public; Owner: -
--

CREATE STATISTICS public.builds_triggers ON COALESCE(trigger, ''::text) FROM public.builds;


--
-- Name: checks keep_added_grants; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER keep_added_grants AFTER INSERT ON public.checks FOR EACH ROW WHEN ((new.pull_request IS NOT NULL)) EXECUTE FUNCTION public.keep_added_grants();


--
-- Name: builds sum_changed_build; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER sum_changed_build AFTER UPDATE ON public.builds FOR EACH ROW WHEN (((((((old.status IS DISTINCT FROM new.status) OR (old.trigger IS DISTINCT FROM new.trigger)) OR (old.parent_id IS DISTINCT FROM new.parent_id)) OR (old.created_at IS DISTINCT FROM new.created_at)) OR (old.started_at IS DISTINCT FROM new.started_at)) OR (old.finished_at IS DISTINCT FROM new.finished_at))) EXECUTE FUNCTION public.sum_changed_build();


--
-- Name: failures sum_failures; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER sum_failures AFTER INSERT OR UPDATE OF passed_in ON public.failures FOR EACH ROW EXECUTE FUNCTION public.sum_failures();


--
-- Name: builds sum_new_builds; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER sum_new_builds AFTER INSERT ON public.builds REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION public.sum_new_builds();


--
-- Name: passes sum_passes; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER sum_passes AFTER INSERT OR UPDATE ON public.passes FOR EACH ROW EXECUTE FUNCTION public.sum_passes();


--
-- Name: _private_job_retirements _private_job_retirements_id_fkey; Type: FK CONSTRAINT; Schema: graphile_worker; Owner: -
--

ALTER TABLE ONLY graphile_worker._private_job_retirements
    ADD CONSTRAINT _private_job_retirements_id_fkey FOREIGN KEY (id) REFERENCES graphile_worker._private_jobs(id) ON DELETE CASCADE;


--
-- Name: approvals approvals_build_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_build_id_fkey FOREIGN KEY (build_id) REFERENCES public.builds(id) ON DELETE CASCADE;


--
-- Name: builds builds_repository_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.builds
    ADD CONSTRAINT builds_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id);


--
-- Name: checks checks_repository_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.checks
    ADD CONSTRAINT checks_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id);


--
-- Name: commands commands_repository_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.commands
    ADD CONSTRAINT commands_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id);


--
-- Name: comments comments_repository_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.comments
    ADD CONSTRAINT comments_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id);


--
-- Name: failures failures_build_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.failures
    ADD CONSTRAINT failures_build_id_fkey FOREIGN KEY (build_id) REFERENCES public.builds(id) ON DELETE CASCADE;


--
-- Name: permits permits_repository_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.permits
    ADD CONSTRAINT permits_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id);


--
-- Name: pull_requests pull_requests_repository_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pull_requests
    ADD CONSTRAINT pull_requests_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id);


--
-- Name: push_events push_events_repository_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.push_events
    ADD CONSTRAINT push_events_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id);


--
-- Name: pushes pushes_repository_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pushes
    ADD CONSTRAINT pushes_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id);


--
-- Name: reviews reviews_repository_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.reviews
    ADD CONSTRAINT reviews_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id);


--
-- Name: shadow_writes shadow_writes_repository_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.shadow_writes
    ADD CONSTRAINT shadow_writes_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id);


--
-- Name: starts starts_repository_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.starts
    ADD CONSTRAINT starts_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id);


--
-- Name: votes votes_repository_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.votes
    ADD CONSTRAINT votes_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id);


--
-- Name: withdrawals withdrawals_repository_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.withdrawals
    ADD CONSTRAINT withdrawals_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id);


--
-- Name: _private_job_queues; Type: ROW SECURITY; Schema: graphile_worker; Owner: -
--

ALTER TABLE graphile_worker._private_job_queues ENABLE ROW LEVEL SECURITY;

--
-- Name: _private_jobs; Type: ROW SECURITY; Schema: graphile_worker; Owner: -
--

ALTER TABLE graphile_worker._private_jobs ENABLE ROW LEVEL SECURITY;

--
-- Name: _private_known_crontabs; Type: ROW SECURITY; Schema: graphile_worker; Owner: -
--

ALTER TABLE graphile_worker._private_known_crontabs ENABLE ROW LEVEL SECURITY;

--
-- Name: _private_tasks; Type: ROW SECURITY; Schema: graphile_worker; Owner: -
--

ALTER TABLE graphile_worker._private_tasks ENABLE ROW LEVEL SECURITY;

--
-- PostgreSQL database dump complete
--

\unrestrict 9wZv081R5eu4UqbbQBA14dK7cjD0xcRarlKQfFXM4xCNlts8VEt610Fprr7M4gS

