//! Pull requests that widen the chart's permissions.

use super::super::harness::{RBAC, REPOSITORY};
use super::*;
use crate::sim::{CommentControl, Fault, Trigger};

fn example_with_owners() -> Setup {
    let example = Setup::example();
    Setup {
        content: example
            .content
            .write("OWNERS", "approvers: [owner]\nreviewers: [reviewer]\n"),
        ..example
    }
}

/// Agones PR 2816, on the example operator: a contributor grants `update` on finalizers.
#[test]
fn a_fix_to_the_chart_goes_from_kind_bug_to_the_passing_status() {
    let scene = start(
        example_with_owners(),
        "review = ['labels', 'size', 'lgtm', 'approve', 'permissions']",
    );
    let fixed = scene.repo.read(RBAC);
    let rule =
        "  - apiGroups: [example.dev]\n    resources: [beacons/finalizers]\n    verbs: [update]\n";
    scene.repo.push(scene.replacing(RBAC, rule, ""));
    scene
        .repo
        .add_trigger(Trigger::pull_request("ci", CommentControl::Nobody));

    let title = "Allow the controller to update finalizers";
    let description =
        "**What type of PR is this?**\n> /kind breaking\n\n/kind bug\n\n> /kind feature\n";
    let pull = scene.repo.open_described_pull(
        "author",
        title,
        "fix",
        description,
        Change::none().write(RBAC, fixed),
    );
    pull.last_build().succeed(&[]);
    settle(&scene);
    assert_eq!(pull.labels(), ["kind/bug", "rbac/widened", "size/XS"]);
    assert_eq!(pull.wait_for_check().conclusion, "success");
    assert_eq!(status(&pull), "pending: Needs lgtm. Needs approval.");
    assert!(
        notifier(&pull).contains("**NOT APPROVED**") && notifier(&pull).contains("ask [owner]")
    );
    let page = scene
        .service
        .get(&format!("/repos/{REPOSITORY}/pulls/{}", pull.number()))
        .body;
    assert!(page.contains("Needs /approve for OWNERS."), "{page}");

    pull.review("owner", "approved", "Thank you!\n\n/lgtm");
    settle(&scene);
    assert_eq!(
        pull.labels(),
        ["approved", "kind/bug", "lgtm", "rbac/widened", "size/XS"]
    );
    assert_eq!(status(&pull), "success: Approved and ready to merge.");

    pull.push(touch("CHANGELOG.md"));
    settle(&scene);
    assert_eq!(
        pull.labels(),
        ["approved", "kind/bug", "rbac/widened", "size/XS"]
    );
    assert_eq!(status(&pull), "pending: Needs lgtm.");
    assert_eq!(replies(&pull, "`lgtm` label has been removed").len(), 1);

    say(&scene, &pull, "reviewer", "/lgtm");
    assert_eq!(status(&pull), "success: Approved and ready to merge.");
    assert!(notifier(&pull).contains("**APPROVED**"));
    assert_eq!(
        pull.bot_comments().len(),
        3,
        "the build, the notifier and the notice about lgtm"
    );
}

#[test]
fn wider_permissions_need_a_named_approver_again_each_time_they_grow() {
    let scene = start(
        example_with_owners(),
        "review = ['approve', 'permissions']\npermission_approvers = ['API-Owner']",
    );
    let granting =
        |verbs: &str| scene.replacing(RBAC, "[create, patch]", &format!("[create, patch{verbs}]"));
    let pull = scene.repo.open_pull("author", granting(", get, list"));
    say(&scene, &pull, "owner", "/approve");
    assert_eq!(pull.labels(), ["rbac/widened"]);
    assert_eq!(
        status(&pull),
        "pending: Needs approval of wider permissions."
    );
    assert!(
        notifier(&pull).contains("gains 2 permissions"),
        "{}",
        notifier(&pull)
    );

    say(&scene, &pull, "api-owner", "/approve");
    pull.push(granting(", get"));
    settle(&scene);
    assert_eq!(pull.labels(), ["approved", "rbac/widened"]);
    assert!(status(&pull).starts_with("success"));

    pull.push(granting(", get, delete"));
    settle(&scene);
    assert_eq!(pull.labels(), ["rbac/widened"]);
    assert!(
        notifier(&pull).contains("no longer counts"),
        "{}",
        notifier(&pull)
    );
    assert!(
        pull.statuses()
            .iter()
            .all(|status| status.state == "pending")
    );

    pull.push(granting(""));
    settle(&scene);
    assert_eq!(pull.labels(), ["approved"]);
}

#[test]
fn a_pull_request_cannot_hide_its_gains_or_pass_before_its_check() {
    let scene = start(
        example_with_owners(),
        "review = ['permissions']\npermission_approvers = ['api-owner']",
    );
    let wider = || scene.replacing(RBAC, "[create, patch]", "['*']");
    let decoy = wider()
        .write(
            "decoy/Chart.yaml",
            "apiVersion: v2\nname: decoy\nversion: 1.0.0\n",
        )
        .write(".bowsprit.toml", "[[chart]]\npath = 'decoy'\n");
    let pull = scene.repo.open_pull("api-owner", decoy);
    say(&scene, &pull, "api-owner", "/approve");
    assert_eq!(
        status(&pull),
        "pending: Needs approval of wider permissions."
    );

    scene.sim.fail("info/refs", usize::MAX, Fault::Status(502));
    let pull = scene.repo.open_pull("author", wider());
    pull.comment("api-owner", "/approve");
    let is_counted = || scene.service.database().count("votes") == 2 && !status(&pull).is_empty();
    scene
        .sim
        .wait_for("the vote", || is_counted().then_some(()));
    assert!(
        pull.statuses()
            .iter()
            .all(|status| status.description == "Needs an RBAC verdict.")
    );
    scene.sim.heal();
    scene.sim.wait_for("the status", || {
        status(&pull).starts_with("success").then_some(())
    });
}

#[test]
fn where_the_base_does_not_render_every_permission_needs_approval() {
    const BROKEN: &str = "chart/templates/broken.yaml";
    let scene = start(
        example_with_owners(),
        "review = ['permissions']\npermission_approvers = ['api-owner']",
    );
    scene.repo.push(Change::none().write(BROKEN, "{{ nope }}"));
    let pull = scene.repo.open_pull(
        "author",
        scene
            .replacing(RBAC, "[create, patch]", "['*']")
            .remove(BROKEN),
    );
    settle(&scene);
    assert_eq!(
        status(&pull),
        "pending: Needs approval of wider permissions."
    );
    let page = scene
        .service
        .get(&format!("/repos/{REPOSITORY}/pulls/1"))
        .body;
    assert!(page.contains("This list may be incomplete"), "{page}");

    say(&scene, &pull, "api-owner", "/approve");
    assert!(status(&pull).starts_with("success") && notifier(&pull).contains("count as new"));
}
