//! Made-up history, for the demo, the dashboard's tests and its benchmark. All of it is in
//! repositories of the owner `made-up`, so that no page can be mistaken for real data.
#![allow(dead_code, reason = "each binary that includes this uses only a part")]

use super::harness::Database;

/// The repository with most of the builds.
pub const BUSY: &str = "made-up/beacon-operator";
pub const QUIET: &str = "made-up/tide-scheduler";
pub const PRIVATE: &str = "made-up/harbour-billing";

/// TOML that serves the three repositories.
pub fn config() -> String {
    [BUSY, QUIET, PRIVATE]
        .map(|name| format!("\n[[repository]]\nname = '{name}'\n"))
        .concat()
}

/// Adds `builds` builds over the last `days` days, with their pull requests, commands, checks,
/// flakes and deliveries. A service must have started on `database` with [`config`].
pub fn fill(database: &Database, builds: u32, days: u32) {
    database.execute(&format!(
        "create temporary table wanted as select {builds} as builds, interval '{days} days' as span;
         create temporary table made_up as
         select id, place, share from repositories join (
             values ('{BUSY}', 0, 0.75), ('{QUIET}', 1, 0.2), ('{PRIVATE}', 2, 0.05)
         ) shares (name, place, share) using (name);
         update repositories set private = name = '{PRIVATE}', default_branch = 'main'
         where id in (select id from made_up);
         {}{}",
        include_str!("history/builds.sql"),
        include_str!("history/checks.sql"),
    ));
    database.execute("vacuum analyze");
}
