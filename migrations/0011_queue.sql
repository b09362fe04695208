-- Counts the tries of a job that were started and never ended, as when the process was killed.
-- A job's first try is not counted, so that jobs which succeed cost nothing here.
create table unfinished_tries (
    -- The id in the job queue, whose tables are created after these.
    job_id bigint primary key,
    count integer not null
);

-- The jobs at the back of a long queue. They return to graphile_worker's table as it drains.
create table overflow_jobs (
    queue text not null,
    run_at timestamptz not null,
    -- The id that it had. It orders the jobs that have the same `run_at`.
    job_id bigint not null,
    task text not null,
    payload json not null,
    primary key (queue, run_at, job_id)
);
