//! The service's copies of a repository, when they are damaged and when a fetch goes wrong.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::harness::{RBAC, Scene, Setup};
use crate::sim::{Change, Fault};
use crate::support::git;

fn files_under(directory: &Path) -> Vec<PathBuf> {
    let walk = ignore::WalkBuilder::new(directory)
        .standard_filters(false)
        .build();
    let paths = walk.flatten().map(ignore::DirEntry::into_path);
    paths.filter(|path| path.is_file()).collect()
}

fn cached_files(scene: &Scene) -> Vec<PathBuf> {
    files_under(&scene.service.data_dir().join("git"))
}

fn mirrors(scene: &Scene) -> Vec<PathBuf> {
    let mut heads = cached_files(scene);
    heads.retain(|path| path.ends_with("HEAD"));
    assert!(!heads.is_empty());
    heads
        .iter()
        .map(|head| head.parent().unwrap().into())
        .collect()
}

/// Git makes its objects read-only.
fn empty_file(path: &Path) {
    fs::remove_file(path).unwrap();
    fs::write(path, "").unwrap();
}

fn wait_for_log(scene: &Scene, text: &str) {
    let find = || scene.service.log().contains(text).then_some(());
    scene.sim.wait_for(text, find);
}

#[test]
fn an_emptied_object_is_fetched_again_and_never_gives_a_pass() {
    let mut scene = Setup::example().start();
    let pull = scene.repo.open_pull("author", Change::none());
    assert_eq!(pull.wait_for_check().conclusion, "success");
    scene.settle();
    for mirror in mirrors(&scene) {
        let id = git(&mirror, &["rev-parse", "main:pkg/controller/beacon.go"]);
        empty_file(&mirror.join("objects").join(&id[..2]).join(&id[2..]));
    }
    // This drops the parsed files that it has in memory.
    scene.service.restart();
    pull.push(scene.replacing(RBAC, "[beacons/status]", "[beacons]"));
    let check = pull.wait_for_check();
    assert_eq!(check.conclusion, "failure");
    assert!(check.title.starts_with("1 error"), "{}", check.title);
}

#[test]
fn a_mirror_that_git_cannot_fetch_into_is_replaced_and_the_repository_around_it_is_left_alone() {
    let scene = Scene::start();
    let outer = scene.service.data_dir();
    git(&outer, &["init", "-q", "-b", "work"]);
    let pull = scene.repo.open_pull("author", Change::none());
    pull.wait_for_check();
    scene.settle();

    for mirror in mirrors(&scene) {
        empty_file(&mirror.join("HEAD"));
    }
    pull.push(Change::none());
    pull.wait_for_check();
    assert_eq!(git(&outer, &["for-each-ref"]), "");

    // As if the base branch had been renamed from `main/old`.
    scene.settle();
    for mirror in mirrors(&scene) {
        let main = mirror.join("refs/heads/main");
        let commit = fs::read(&main).unwrap();
        fs::remove_file(&main).unwrap();
        fs::create_dir(&main).unwrap();
        fs::write(main.join("old"), commit).unwrap();
    }
    pull.push(Change::none());
    pull.wait_for_check();
    assert!(!scene.service.log().contains("job failed"));
}

#[test]
fn a_fetch_is_stopped_at_its_size_cap_and_at_its_deadline_and_leaves_nothing() {
    let scene = Setup {
        config: "[limits]\nfetch_mib = 1\nfetch_seconds = 5".into(),
        ..Setup::default()
    }
    .start();
    let mut random = fastrand::Rng::with_seed(1);
    let noise: Vec<u8> = (0..3 << 20).map(|_| random.u8(..)).collect();
    let pull = scene
        .repo
        .open_pull("author", Change::none().write("noise", noise));
    wait_for_log(&scene, "raise `limits.fetch_mib`");
    pull.close();
    scene.sim.wait_for("the cache to be small", || {
        let sizes = cached_files(&scene).into_iter().flat_map(fs::metadata);
        (sizes.map(|file| file.len()).sum::<u64>() < 1 << 20).then_some(())
    });

    let slow = Fault::SlowReply(Duration::from_secs(55));
    scene.sim.fail("operator.git/", usize::MAX, slow);
    scene.sim.take_calls();
    scene.repo.open_pull("author", Change::none());
    wait_for_log(&scene, "raise `limits.fetch_seconds`");
    let mut sent = scene
        .sim
        .calls()
        .into_iter()
        .map(|call| call.body.to_string());
    assert!(sent.any(|body| body.contains("Still checking")));
}

#[test]
fn a_slow_fetch_does_not_hold_up_the_other_check_queue() {
    let scene = Scene::start();
    scene.settle();
    scene.sim.take_calls();
    let slow = Fault::SlowReply(Duration::from_secs(55));
    scene.sim.fail("operator.git/", 1, slow);
    let held_up = scene.repo.open_pull("author", Change::none());
    scene.sim.wait_for("the slow fetch", || {
        let calls = scene.sim.calls();
        calls
            .iter()
            .find(|call| call.path.contains(".git/"))
            .map(drop)
    });
    scene
        .repo
        .open_pull("author", Change::none())
        .wait_for_check();
    let checks = scene
        .service
        .database()
        .count("checks where pull_request = 1");
    assert_eq!(checks, 0);
    let [pending] = &held_up.check_runs()[..] else {
        panic!("expected a pending check: {:?}", held_up.check_runs())
    };
    assert_eq!(pending.status, "in_progress");
    assert_eq!(pending.title, "Checking");
}
