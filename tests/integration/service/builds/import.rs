//! `bowsprit import`.

use serde_json::json;

use super::{TEST_FAILURE, change};
use crate::service::harness::{Postgres, REPOSITORY, Service};
use crate::sim::{self, Auth, CommentControl, Fault, Limits, Push, Sim, Trigger};

#[test]
fn it_loads_builds_and_their_flakes_once_and_never_calls_github() {
    let sim = Sim::start();
    sim.set_limits(Limits {
        page_size: 2,
        ..Limits::GITHUB
    });
    let repo = sim.add_repository(REPOSITORY, change());
    repo.add_trigger(Trigger::pull_request("ci", CommentControl::Nobody));
    let pull = repo.open_pull("author", change());
    pull.last_build().child(json!({})).fail("e2e", TEST_FAILURE);
    pull.last_build().fail("submit", "a child failed");
    pull.start_build().succeed(&[]);
    pull.start_build()
        .edit(|json| json["createTime"] = "2020-01-01T00:00:00Z".into())
        .succeed(&[]);
    pull.start_build();

    let config = sim.config(Auth::Token, Push::Token);
    let google = &config[config.find("[cloud_build]").unwrap()..];
    let config = format!(
        "{google}[[repository]]\nname = '{REPOSITORY}'\ncloud_build_project = '{}'",
        sim::PROJECT
    );
    let service = Service::prepare(&config, Some(Postgres::shared().new_database()));
    sim.fail("/storage/", usize::MAX, Fault::Status(429));
    let while_busy = service.command("import").output().unwrap();
    let said = String::from_utf8_lossy(&while_busy.stdout);
    assert!(said.contains("too busy to give the logs of 1"), "{said}");
    assert!(!said.contains("expired"), "{said}");
    sim.heal();

    sim.fail("/builds$", 1, Fault::Status(429));
    for _ in 0..2 {
        let output = service.command("import").output().unwrap();
        let (said, error) = (
            String::from_utf8_lossy(&output.stdout),
            String::from_utf8_lossy(&output.stderr),
        );
        assert_eq!(
            said, "example/operator: 3 builds, 1 of them failed\n",
            "{error}"
        );
    }
    assert_eq!(
        service
            .database()
            .rows("select name, failures, flakes from failure_days order by kind"),
        ["submit", "TestFleet"].map(|name| json!({"name": name, "failures": 1, "flakes": 1}))
    );
    assert_eq!(service.database().count("graphile_worker.jobs"), 0);
    assert!(!sim.calls().iter().any(sim::Call::is_github_api));

    let unknown = service
        .command("import")
        .args(["--repository", "a/b"])
        .output()
        .unwrap();
    assert_eq!(unknown.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&unknown.stderr).contains(REPOSITORY));
}
