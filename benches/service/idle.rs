//! How many database transactions an idle service makes.

use std::thread::sleep;
use std::time::Duration;

use crate::harness::{Postgres, Service, world};

const PERIOD: Duration = Duration::from_secs(30);

pub fn run() {
    let (_sim, _, config) = world();
    let service = Service::start(&config, Some(Postgres::shared().new_database()));
    let count_after = |pause| {
        sleep(pause);
        let query = "select xact_commit from pg_stat_database where datname = current_database()";
        service.database().rows(query)[0]["xact_commit"]
            .as_f64()
            .unwrap()
    };
    let before = count_after(PERIOD / 3);
    let after = count_after(PERIOD);
    println!(
        "{:.1} transactions a second",
        (after - before) / PERIOD.as_secs_f64()
    );
}
