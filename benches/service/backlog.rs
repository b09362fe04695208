//! What each job costs Postgres when many are waiting.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use crate::harness::{Database, Postgres, Service, world};

const SHORT: usize = 2_000;
const LONG: usize = 20_000;
/// The cost is that of this many jobs, after as many more as `WARM_UP`.
const MEASURED: i64 = 1_000;
const WARM_UP: i64 = 300;

pub fn run() {
    let postgres = Postgres::durable();
    for lanes in [1, 6] {
        let short = milliseconds_per_job(&postgres, SHORT, lanes);
        let long = milliseconds_per_job(&postgres, LONG, lanes);
        println!(
            "{lanes} busy queues: {short:.2} ms of Postgres's processor time for each job with {SHORT} waiting, \
             {long:.2} ms with {LONG}; ratio {:.2} (goal: at most 1.5)",
            long / short
        );
    }
}

fn milliseconds_per_job(postgres: &Postgres, waiting: usize, lanes: usize) -> f64 {
    let (_sim, _, config) = world();
    let mut service = Service::start(&config, Some(postgres.new_database()));
    let database = service.database();
    service.terminate();
    database.add_trivial_jobs(waiting, lanes);
    database.execute(
        "create sequence done;
         create function count_job() returns trigger language plpgsql as
             $$ begin perform nextval('done'); return null; end $$;
         create trigger count_job after delete on graphile_worker._private_jobs
             for each row when (old.locked_at is not null) execute function count_job();
         analyze",
    );
    service.restart();

    let first = wait_until_done(&database, WARM_UP);
    let before = processor_milliseconds(&database);
    let last = wait_until_done(&database, first + MEASURED);
    (processor_milliseconds(&database) - before) / (last - first) as f64
}

/// Returns how many jobs are done by then. Counting the rows would itself cost more with a longer
/// backlog, so a trigger counts them.
fn wait_until_done(database: &Database, jobs: i64) -> i64 {
    loop {
        let done = database.rows("select last_value from done")[0]["last_value"].as_i64();
        let done = done.unwrap();
        if done >= jobs {
            return done;
        }
        sleep(Duration::from_millis(100));
    }
}

/// The time that this database's connections have run for. It needs Linux.
fn processor_milliseconds(database: &Database) -> f64 {
    let connections = database.rows(
        "select pid from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()",
    );
    let mut nanoseconds = 0.0;
    for connection in connections {
        let path = format!("/proc/{}/schedstat", connection["pid"]);
        let statistics = fs::read_to_string(path).unwrap_or_default();
        let running = statistics.split(' ').next().unwrap_or_default();
        nanoseconds += running.parse::<f64>().unwrap_or(0.0);
    }
    nanoseconds / 1e6
}
