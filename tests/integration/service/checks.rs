//! The RBAC check on a pull request.

use super::harness::{RBAC, Scene, Setup};
use crate::sim::{Auth, Change, Fault, Push};

fn drop_status_rule(scene: &Scene) -> Change {
    scene.replacing(RBAC, "[beacons/status]", "[beacons]")
}

#[test]
fn a_fork_that_drops_a_rule_fails_until_it_is_fixed() {
    let scene = Setup::example().start();
    let pull = scene.repo.open_pull("author", drop_status_rule(&scene));
    let check = pull.wait_for_check();
    assert_eq!(
        (check.name.as_str(), check.conclusion.as_str()),
        ("bowsprit/rbac", "failure")
    );
    assert!(
        check
            .annotations
            .iter()
            .any(|annotation| annotation["path"] == "pkg/controller/beacon.go")
    );
    let comment = pull.wait_for_comment("beacons/status").body;
    for part in ["beacon-operator", "pkg/controller/beacon.go#L", "verbs:"] {
        assert!(comment.contains(part), "{part} is not in {comment}");
    }

    pull.push(Change::none().write(RBAC, scene.repo.read(RBAC)));
    assert_eq!(pull.wait_for_check().conclusion, "success");
    scene.settle();
    let [edited] = &pull.bot_comments()[..] else {
        panic!("{:?}", pull.bot_comments())
    };
    assert!(!edited.body.contains("beacons/status"), "{}", edited.body);
    assert_eq!(scene.service.database().count("checks"), 2);
}

#[test]
fn each_push_is_checked_against_its_own_code() {
    const CONTROLLER: &str = "pkg/controller/beacon.go";
    let scene = Setup::example().start();
    let pull = scene
        .repo
        .open_pull("author", Change::none().write("NOTES.md", "Notes.\n"));
    assert_eq!(pull.wait_for_check().conclusion, "success");
    pull.push(scene.replacing(CONTROLLER, "r.Status().Update(", "r.Delete("));
    assert_eq!(pull.wait_for_check().conclusion, "failure");
    pull.push(Change::none().write(CONTROLLER, scene.repo.read(CONTROLLER)));
    assert_eq!(pull.wait_for_check().conclusion, "success");
}

#[test]
fn a_never_rule_applies_to_a_branch_that_was_created_before_it() {
    let scene = Setup::example().start();
    let pull = scene
        .repo
        .open_pull("author", Change::none().write("NOTES.md", "Notes.\n"));
    pull.wait_for_check();
    let never = "[[never]]\naccount = 'beacon-operator'\nverbs = ['*']\nresources = ['secrets']\n";
    scene
        .repo
        .push(Change::none().write(".bowsprit.toml", never));
    pull.push(scene.replacing(RBAC, "[configmaps]", "[configmaps, secrets]"));
    assert_eq!(pull.wait_for_check().conclusion, "failure");
}

#[test]
fn the_bases_fail_on_decides_the_verdict_and_the_title_names_what_was_not_read() {
    let scene = Setup::example().start();
    scene
        .repo
        .push(Change::none().write(".bowsprit.toml", "fail_on = 'unchecked'"));
    let unread = "{apiVersion: v1, kind: Pod, metadata: {name: cache}, \
                  spec: {containers: [{name: cache, image: redis}]}}";
    let change = Change::none()
        .write("chart/templates/cache.yaml", unread)
        .write(".bowsprit.toml", "fail_on = 'error'");
    let check = scene.repo.open_pull("author", change).wait_for_check();
    assert_eq!(check.conclusion, "failure");
    assert!(check.title.contains("not checked"), "{}", check.title);
}

#[test]
fn a_good_change_passes_without_a_comment_even_if_the_base_has_findings() {
    let scene = Setup::example().start();
    scene.repo.push(drop_status_rule(&scene));
    let pull = scene
        .repo
        .open_pull("author", Change::none().write("NOTES.md", "Notes.\n"));
    let check = pull.wait_for_check();
    assert_eq!(check.conclusion, "success");
    assert!(
        check.summary.contains("beacons/status"),
        "old findings are listed: {}",
        check.summary
    );
    scene.settle();
    assert!(pull.bot_comments().is_empty());
    assert_eq!(
        scene
            .service
            .database()
            .count("checks where pull_request is null and not passed"),
        1
    );
}

#[test]
fn the_merge_base_is_found_however_far_the_base_has_moved() {
    let scene = Setup::example().start();
    scene.sim.hold();
    scene.repo.push(drop_status_rule(&scene));
    let merge_base = scene.repo.head();
    let pull = scene
        .repo
        .open_pull("author", Change::none().write("NOTES.md", "Notes.\n"));
    scene
        .repo
        .push(Change::directory(crate::support::project_path(
            "examples/operator",
        )));
    for step in 0..20 {
        scene
            .repo
            .push(Change::none().write("VERSION", step.to_string()));
    }
    let held = scene.sim.take_held();
    scene.sim.deliver(
        held.iter()
            .find(|message| message.event.as_deref() == Some("pull_request"))
            .unwrap(),
    );

    assert_eq!(pull.wait_for_check().conclusion, "success");
    assert_eq!(
        scene
            .service
            .database()
            .rows("select base_commit from checks")[0]["base_commit"],
        merge_base
    );
}

#[test]
fn a_chart_that_does_not_render_fails_with_its_file_and_line() {
    let scene = Setup::example().start();
    let pull = scene.repo.open_pull(
        "author",
        Change::none().write("chart/templates/bad.yaml", "a: 1\nb: {{ nope }}\n"),
    );
    let check = pull.wait_for_check();
    assert_eq!(check.conclusion, "failure");
    assert!(
        check.summary.contains("templates/bad.yaml:2"),
        "{}",
        check.summary
    );
}

#[test]
fn a_repository_with_no_chart_gets_a_neutral_check() {
    let scene = Scene::start();
    let pull = scene
        .repo
        .open_pull("author", Change::none().write("NOTES.md", "Notes.\n"));
    assert_eq!(pull.wait_for_check().conclusion, "neutral");
    scene.settle();
    assert!(pull.bot_comments().is_empty());
    assert_eq!(scene.service.database().count("checks"), 1);

    pull.rerun_check("reviewer");
    scene.settle();
    assert_eq!(pull.check_runs().len(), 2);
}

#[test]
fn with_a_token_a_private_repository_gets_a_commit_status() {
    let scene = Setup {
        auth: Auth::Token,
        push: Push::Token,
        ..Setup::example()
    }
    .start();
    scene.repo.set_private(true);
    let pull = scene.repo.open_pull(
        "author",
        scene.replacing(RBAC, "[beacons/finalizers]", "[beacons]"),
    );
    pull.wait_for_comment("beacons/finalizers");
    scene.settle();
    let [pending, status] = &pull.statuses()[..] else {
        panic!("{:?}", pull.statuses())
    };
    assert_eq!(pending.state, "pending");
    assert_eq!(
        (status.context.as_str(), status.state.as_str()),
        ("bowsprit/rbac", "failure")
    );
    assert!(pull.check_runs().is_empty());
}

#[test]
fn the_check_run_has_all_its_annotations_even_if_the_comment_is_refused() {
    let scene = Setup::example().start();
    scene
        .sim
        .fail("POST .*/comments$", usize::MAX, Fault::Status(403));
    let binding = |number| {
        format!(
            "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\nmetadata: {{name: b{number}}}\n\
             roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: Role, name: absent{number}}}\n\
             subjects: [{{kind: ServiceAccount, name: default}}]\n"
        )
    };
    let bindings: String = (0..60).map(binding).collect();
    let pull = scene.repo.open_pull(
        "author",
        drop_status_rule(&scene).write("chart/templates/b.yaml", bindings),
    );
    assert_eq!(pull.wait_for_check().conclusion, "failure");
    scene.settle();
    // GitHub takes 50 annotations in a call.
    assert!(pull.wait_for_check().annotations.len() > 60);
}

#[test]
fn a_passing_change_gets_a_comment_if_it_loses_coverage_adds_a_waiver_or_gains_a_risk() {
    let scene = Setup::example().start();
    let waiver = "[[waiver]]\nresources = ['nodes']\nreason = 'Granted elsewhere.'\n";
    let broken_file = "package controller\n\nfunc broken( {{{\n";
    let changes = [
        (
            Change::none().write("pkg/controller/broken.go", broken_file),
            "loses coverage",
        ),
        (
            Change::none().write(".bowsprit.toml", waiver),
            "adds 1 waiver",
        ),
        (
            scene.replacing(RBAC, "[configmaps]", "[configmaps, secrets]"),
            "gains 1 risky permission",
        ),
    ];
    for (change, caution) in changes {
        let pull = scene.repo.open_pull("author", change);
        let check = pull.wait_for_check();
        assert_eq!(check.conclusion, "success");
        assert!(check.title.contains(caution), "{}", check.title);
        pull.wait_for_comment(caution);
    }
}

#[test]
fn a_check_that_uses_up_its_time_fails_and_says_so() {
    let scene = Setup {
        config: "[limits]\ncheck_seconds = 1".into(),
        ..Setup::example()
    }
    .start();
    let mut settings = "[[chart]]\npath = 'chart'\n".to_owned();
    for replicas in 0..60 {
        settings +=
            &format!("[[chart.profile]]\nname = 'p{replicas}'\nset = ['replicas={replicas}']\n");
    }
    let slow = "# {{ range until 10 }}{{ bcrypt \"x\" | len }}{{ end }}\n";
    let change = Change::none()
        .write(".bowsprit.toml", settings)
        .write("chart/templates/slow.yaml", slow);
    let pull = scene.repo.open_pull("author", change);
    assert_eq!(pull.wait_for_check().conclusion, "failure");
    pull.wait_for_comment("the check took more than 1 s");
}
