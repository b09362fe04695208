//! How soon a push that changes one Go file of Agones is checked, against a render of its chart.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::harness::Setup;
use crate::load::median;
use crate::sim::Change;

const REVISION: &str = "b19d5fe78";
const CHART: &str = "install/helm/agones";
/// Every program of the chart that talks to the API server imports it.
const FILE: &str = "pkg/apis/agones/v1/gameserver.go";
const PUSHES: usize = 9;

pub fn run() {
    let Some(clone) = std::env::var_os("AGONES").filter(|path| !path.is_empty()) else {
        return println!("skipped: set AGONES to a clone of googleforgames/agones");
    };
    let repository = format!(
        "[[repository.check.chart]]\npath = '{CHART}'\nnamespace = 'agones-system'\nrelease = 'agones'\n\
         runs = ['default/agones-sdk=cmd/sdk-server']"
    );
    let chart = tempfile::tempdir().unwrap();
    export_chart(clone.as_ref(), chart.path());
    let scene = Setup {
        content: Change::tree_of(&clone, REVISION),
        repository,
        ..Setup::default()
    }
    .start();
    let source = scene.repo.read(FILE);
    let edit =
        |count: usize| Change::none().write(FILE, format!("{source}\nfunc added{count}() {{}}\n"));
    let pull = scene.repo.open_pull("author", edit(0));
    scene.settle();

    let mut checks = Vec::new();
    let mut end_to_end = Vec::new();
    let mut renders = Vec::new();
    for count in 1..=PUSHES {
        let (_, deliveries) = scene.sim.intercept(|| pull.push(edit(count)));
        scene.sim.take_calls();
        let sent = Instant::now();
        for delivery in &deliveries {
            scene.sim.deliver(delivery);
        }
        scene.settle();
        let published = scene
            .sim
            .calls()
            .into_iter()
            .rfind(|call| call.path.contains("/check-runs"));
        end_to_end.push((published.unwrap().at - sent).as_secs_f64());
        checks.push(last_check_seconds(&scene.service.log()));
        renders.push(render_seconds(&chart.path().join(CHART)));
    }
    let check = median(checks);
    let total = median(end_to_end);
    let render = median(renders);
    println!("helm renders the chart in {render:.2} s");
    println!(
        "checked in {check:.2} s, {:.2} of that (goal: under 0.5)",
        check / render
    );
    println!(
        "from the webhook to the check run, git's fetch included: {total:.2} s, {:.2} of it",
        total / render
    );
}

fn export_chart(clone: &Path, directory: &Path) {
    let archive = Command::new("git")
        .arg("-C")
        .arg(clone)
        .args(["archive", REVISION, CHART])
        .output()
        .unwrap();
    assert!(
        archive.status.success(),
        "{} has no commit {REVISION}",
        clone.display()
    );
    tar::Archive::new(&archive.stdout[..])
        .unpack(directory)
        .unwrap();
}

fn render_seconds(chart: &Path) -> f64 {
    let mut helm = Command::new("helm");
    helm.args([
        "template",
        "agones",
        "--namespace",
        "agones-system",
        "--skip-schema-validation",
    ])
    .arg(chart);
    let began = Instant::now();
    assert!(helm.stdout(Stdio::null()).status().unwrap().success());
    began.elapsed().as_secs_f64()
}

fn last_check_seconds(log: &str) -> f64 {
    let line = log
        .lines()
        .rfind(|line| line.contains("\"checked\""))
        .unwrap();
    serde_json::from_str::<serde_json::Value>(line).unwrap()["seconds"]
        .as_f64()
        .unwrap()
}
