//! Keeps graphile_worker's table short. A fetch that finds no free queue reads every due job there,
//! so with a long backlog each job would cost more. The back of a long queue waits in
//! `overflow_jobs` instead, in the same order.

use anyhow::Result;
use sqlx::PgPool;

/// A queue is refilled with this many jobs when it has fewer, and may hold twice as many.
const BATCH: i64 = 100;

/// Moves out the jobs that are too far back, and those that would overtake one that was moved out.
pub async fn move_out(db: &PgPool) -> Result<()> {
    sqlx::query!(
        "with due as (
             select id, queue_name, task_identifier, run_at,
                    row_number() over (partition by queue_name order by run_at, id) as place
             from graphile_worker.jobs
             where run_at <= now() and locked_at is null and attempts = 0 and last_error is null
               and queue_name is not null
         ), leaving as (
             select * from due
             where place > $1
                or run_at > (select min(run_at) from overflow_jobs where queue = queue_name)
         )
         insert into overflow_jobs (queue, run_at, job_id, task, payload)
         select queue_name, removed.run_at, id, task_identifier, payload
         from graphile_worker.complete_jobs(array(select id from leaving)) as removed
         join leaving using (id)",
        2 * BATCH,
    )
    .execute(db)
    .await?;
    Ok(())
}

/// Refills the queues that are running low.
pub async fn move_back(db: &PgPool) -> Result<()> {
    sqlx::query!(
        "with recursive queues (name) as (
             -- This finds each name with one look in the index. `distinct` would read every row.
             select min(queue) from overflow_jobs
             union all
             select (select min(queue) from overflow_jobs where queue > name)
             from queues where name is not null
         ), low as (
             select name from queues
             except
             select queue_name from graphile_worker.jobs
             where run_at <= now() and attempts = 0 group by queue_name having count(*) >= $1
         ), returning_jobs as (
             delete from overflow_jobs where ctid = any(array(
                 select front.ctid from low, lateral (
                     select ctid from overflow_jobs where queue = low.name
                     order by run_at, job_id limit $1 for update skip locked) as front))
             returning *
         )
         select count(*) from graphile_worker.add_jobs(array(
             select (task, payload, queue, run_at, null, null, null, null)::graphile_worker.job_spec
             from returning_jobs order by run_at, job_id))",
        BATCH,
    )
    .fetch_one(db)
    .await?;
    Ok(())
}

pub async fn is_empty(db: &PgPool) -> Result<bool> {
    let query = sqlx::query_scalar!("select min(queue) from overflow_jobs");
    Ok(query.fetch_one(db).await?.is_none())
}
