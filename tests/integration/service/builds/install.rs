//! The install command in a passing build's comment and on its page.

use serde_json::{Value, json};

use super::{assert_says, change, open, result};
use crate::service::harness::{Scene, Setup};
use crate::sim::{Build, Change, CommentControl, Outcome, Trigger};
use crate::support::{Project, git};

const IMAGE: &str = "registry.example/ci/beacon-operator:1234567";
const COMMAND: &str = "helm upgrade --install beacon-operator ./chart \\
  --set-string image=registry.example/ci/beacon-operator \\
  --set-string tag=1234567";

fn api(scene: &Scene, build: &Build) -> Value {
    let path = format!("/api/v1/builds/{}", build.id());
    scene.service.get(&path).json()
}

fn edits(scene: &Scene) -> usize {
    let calls = scene.sim.calls().into_iter();
    calls
        .filter(|call| call.method == "PATCH" && call.path.contains("/comments/"))
        .count()
}

#[test]
fn a_checked_commit_has_its_command_at_once_and_another_has_it_edited_in() {
    let scene = Setup::example().start();
    let pull = open(&scene);
    scene.settle();
    let first = pull.last_build();
    first.succeed(&[IMAGE]);
    assert_says(&result(&pull), &[COMMAND]);
    scene.settle();
    assert_eq!(edits(&scene), 0);

    scene
        .service
        .database()
        .execute("delete from install_recipes");
    pull.start_build().succeed(&[IMAGE]);
    scene.settle();
    assert_says(&result(&pull), &[COMMAND]);
    assert_eq!(edits(&scene), 1);

    // The first build's checkout still gets its own commit after a push, as often as it is run.
    pull.push(change());
    let install = api(&scene, &first)["install"].clone();
    assert_eq!(install[1], COMMAND);
    let checkout = install[0].as_str().unwrap();
    let commit = first.commit();
    let ending = format!("/example/operator.git {commit} && git checkout --detach {commit}");
    assert!(checkout.ends_with(&ending), "{checkout}");
    let page = scene.service.get(&format!("/builds/{}", first.id())).body;
    assert_says(&page, &["--set-string tag=1234567"]);
}

#[test]
fn the_checkout_gets_the_built_commit_and_can_be_run_twice() {
    let remote = Project::example();
    let built = remote.commit();
    remote.write("later", "");
    remote.commit();
    let build = json!({
        "id": "1", "status": "SUCCESS", "results": {"images": [{"name": IMAGE}]},
        "substitutions": {"COMMIT_SHA": built, "REPO_FULL_NAME": "example/operator"},
    });
    let clone = Project::new(&[("build.json", &build.to_string())]);
    clone.commit();
    let comment = clone.run(&["preview", "build.json"]).stdout;
    let checkout = comment
        .lines()
        .find(|line| line.starts_with("git "))
        .unwrap();
    let local = remote.path().to_str().unwrap();
    let checkout = checkout.replace("https://github.com/example/operator.git", local);
    assert!(checkout.contains(local), "{checkout}");
    for _ in 0..2 {
        for command in checkout.split(" && ") {
            let arguments: Vec<_> = command.split(' ').skip(1).collect();
            git(clone.path(), &arguments);
        }
        assert_eq!(git(clone.path(), &["rev-parse", "HEAD"]).trim(), built);
    }
}

#[test]
fn images_are_read_from_the_log_and_a_branch_build_gets_its_command_too() {
    let scene = Setup {
        repository: "[repository.builds]\nimage_prefixes = ['registry.example/ci/']".into(),
        triggers: vec![
            Trigger::pull_request("ci", CommentControl::Nobody),
            Trigger::push("main"),
        ],
        ..Setup::example()
    }
    .start();
    let digest = format!("sha256:{}", "a".repeat(64));
    let log = format!(
        "#9 pushing manifest for {IMAGE}@{digest} 0.4s done\n\
         #9 pushing manifest for registry.example/cid/beacon-operator:1@{digest} 0.4s done"
    );
    let passed = || Outcome::new("SUCCESS").step("push", "SUCCESS", 5, &log);

    let pull = open(&scene);
    let build = pull.last_build();
    let (_, messages) = scene.sim.intercept(|| _ = build.finish(passed()));
    for _ in 0..2 {
        super::deliver_all(&scene, &messages);
        scene.settle();
        assert_says(&result(&pull), &[COMMAND]);
        assert_eq!(api(&scene, &build)["images"], json!([IMAGE]));
    }

    // With its webhook lost, the branch is not checked, and so its commit has to be fetched.
    let pushed = Change::none().write("pushed", "");
    scene.sim.intercept(|| scene.repo.push(pushed));
    let build = scene.sim.builds().pop().unwrap();
    build.finish(passed());
    scene.settle();
    let detail = api(&scene, &build);
    assert_eq!(detail["pull_request"], Value::Null);
    assert_eq!(detail["install"][1], COMMAND);
}

#[test]
fn a_workflow_run_that_pushes_an_image_gets_the_command() {
    let scene = Setup {
        content: Setup::example().content,
        ..Setup::actions("[repository.builds]\nimage_prefixes = ['registry.example/ci/']")
    }
    .start();
    let pull = scene.repo.open_pull("reviewer", change());
    let log = format!("#9 pushing manifest for {IMAGE} 0.4s done");
    pull.last_run("ci.yml").succeed(&log);
    scene.settle();
    pull.wait_for_comment(COMMAND);
}

#[test]
fn each_tools_pushes_are_found_in_a_log() {
    let log = "\
Step #0: The push refers to repository [ghcr.io/acme/docker-a]
Step #1: The push refers to repository [ghcr.io/acme/docker-b]
Step #1: b1: digest: DIGEST size: 528
Step #0: a1: digest: DIGEST size: 528
Step #0: The push refers to repository [ghcr.io/acme/overlap-a]
Step #0: The push refers to repository [ghcr.io/acme/overlap-b]
Step #0: one: digest: DIGEST size: 528
Step #0: other: digest: DIGEST size: 528
Step #1: #12 pushing manifest for ghcr.io/acme/unfinished:v1@DIGEST
Step #1: #12 pushing manifest for ghcr.io/acme/buildx:v1@DIGEST 1.3s done\r
Step #1: #1 0.000 pushing DIGEST to ghcr.io/acme/list:v1
Step #1: 2026/01/02 03:04:05 ghcr.io/acme/ko:sha256-aaaa.sbom: digest: DIGEST size: 348
Step #1: 2026/01/02 03:04:05 Published ghcr.io/acme/ko@DIGEST
Step #1: \x1b[36mINFO\x1b[0m[0004] Pushing image to ghcr.io/acme/kaniko/cache:0a1b
Step #1: \x1b[36mINFO\x1b[0m[0004] Pushing image to ghcr.io/acme/kaniko:v2 
Step #1: \x1b[36mINFO\x1b[0m[0005] Pushed ghcr.io/acme/kaniko@DIGEST
Step #1: Pushing image to ghcr.io/acme-fork/operator:v1
Step #1: Pushing image to ghcr.io/acme/../fork/operator:v1
Step #1: Pushing image to ghcr.io/acme/operator:v1;id
";
    let digest = format!("sha256:{}", "a".repeat(64));
    let config = "[[repository]]\nname = 'acme/operator'\nbuilds.image_prefixes = ['ghcr.io/Acme']";
    let project = Project::new(&[
        ("build.json", r#"{"id": "1", "status": "SUCCESS"}"#),
        ("log", &log.replace("DIGEST", &digest)),
        ("config.toml", config),
    ]);
    let preview = || project.run(&["preview", "build.json", "--log=log", "--config=config.toml"]);
    let comment = preview().stdout.replace(&digest, "DIGEST");
    let mut pulled: Vec<_> = comment
        .lines()
        .filter_map(|line| line.strip_prefix("docker pull "))
        .collect();
    pulled.sort_unstable();
    let expected = [
        "buildx:v1",
        "docker-a:a1",
        "docker-b:b1",
        "kaniko:v2",
        "ko@DIGEST",
        "list:v1",
    ];
    assert_eq!(pulled, expected.map(|name| format!("ghcr.io/acme/{name}")));

    project.replace("config.toml", "ghcr.io/Acme", "https://ghcr.io/acme");
    assert_says(&preview().stderr, &["image_prefixes", "ghcr.io/OWNER/"]);
}

#[test]
fn the_preview_of_a_build_without_a_result_says_that_it_gets_no_comment() {
    for status in ["QUEUED", "WORKING", "CANCELLED"] {
        let build = json!({"id": "1", "status": status}).to_string();
        let run = Project::new(&[("build.json", &build)]).run(&["preview", "build.json"]);
        assert_says(&run.stdout, &["gets no comment", status]);
        assert!(!run.stdout.contains("Failed"), "{}", run.stdout);
    }
}
