//! The flakes of a period, which is summed partly by day and partly by month.

use serde_json::json;

use super::super::harness::Setup;
use super::super::history::{self, BUSY};
use super::Visitor;

#[test]
fn the_sums_of_any_period_equal_those_of_its_failures() {
    let scene = Setup {
        repository: history::config(),
        ..Setup::default()
    }
    .start();
    let database = scene.service.database();
    history::fill(&database, 1500, 400);
    // These failures turn out to be flakes after their month has been summed.
    database.execute("update failures set passed_in = build_id where passed_in is null");

    let visitor = Visitor::stranger(&scene);
    for days in [15, 28, 31, 32, 100, 365] {
        let path = format!("/api/v1/repos/{BUSY}/flakes?days={days}");
        let flakes = visitor.get(&path).json();
        let mut shown = Vec::new();
        for step in flakes["steps"].as_array().unwrap() {
            shown.push(json!({
                "name": step["name"], "reruns": step["reruns"], "seconds": step["seconds_lost"],
            }));
        }
        shown.sort_by_key(|step| step["name"].to_string());
        let expected = database.rows(&format!(
            "select failures.name, count(*) as reruns, sum(seconds) as seconds
             from failures join repositories on repositories.id = repository_id
             where repositories.name = '{BUSY}' and kind = 'step'
               and (failures.created_at at time zone 'utc')::date > (now() at time zone 'utc')::date - {days}
             group by 1 order by 1"
        ));
        assert!(days < 100 || !expected.is_empty());
        assert_eq!(shown, expected, "{days} days");
    }
}
