//! The steps of docs/setup.md, in their order.

use super::super::harness::{REPOSITORY, Service};
use super::register::Flow;
use crate::sim::{Change, Sim};
use crate::support::{Project, Run, git};

#[test]
fn from_a_clone_to_the_first_check_run() {
    let (sim, clone) = (Sim::start(), Project::example());
    let repo = sim.add_repository(REPOSITORY, Change::directory(clone.path()));
    clone.commit();
    git(
        clone.path(),
        &[
            "remote",
            "add",
            "origin",
            &format!("{}/{REPOSITORY}.git", sim.url()),
        ],
    );

    assert_eq!(clone.run(&["init"]).code, 0);
    let mut service = Service::prepare(&clone.read("bowsprit.toml"), None);
    Flow::start(&service).complete();
    let doctor: Run = service.command("doctor").output().unwrap().into();
    assert_eq!(doctor.code, 0, "{doctor:?}");
    println!("{}", doctor.stdout);
    service.restart();
    sim.deliver_to(&service.url);

    let pull = repo.open_pull("author", Change::none());
    sim.wait_for("the dashboard to show the withheld check run", || {
        let page = service.get(&format!("/repos/{REPOSITORY}/pulls/1")).body;
        page.to_lowercase()
            .contains("set the check bowsprit/rbac to success")
            .then_some(())
    });
    assert!(pull.check_runs().is_empty());

    let config = std::fs::read_to_string(service.config_path()).unwrap();
    std::fs::write(service.config_path(), config.replace("shadow = true\n", "")).unwrap();
    service.terminate();
    service.restart();
    pull.comment("author", "/rbac");
    assert_eq!(pull.wait_for_check().conclusion, "success");
    assert_eq!(sim.violations(), [""; 0]);
}
