//! `/approve` and OWNERS.

use super::*;
use crate::sim::Fault;

const APPROVE: &str = "review = ['approve']";

fn with_owners() -> Setup {
    with_files(&[
        (
            "OWNERS",
            "\u{feff}approvers:\r\n- Departed\r\n- Leads\r\nemeritus_approvers: [writer]\r\n",
        ),
        ("OWNERS_ALIASES", "aliases:\n  leads: [Owner]\n"),
        (
            "api/OWNERS",
            "options: {no_parent_owners: true}\napprovers: [api-owner]\n",
        ),
        ("api/types.go", "package api\n"),
    ])
}

#[test]
fn a_rename_needs_approval_of_both_paths_and_one_notifier_tracks_it() {
    let scene = start(with_owners(), APPROVE);
    let pull = scene.repo.open_pull(
        "author",
        Change::none()
            .remove("api/types.go")
            .write("types.go", "package api\n"),
    );
    pull.comment("writer", "/approve");
    pull.comment("departed", "/approve");
    say(&scene, &pull, "Owner", "/approve Thanks!");
    let url = scene.sim.url();
    let text = notifier(&pull).replace(&url, "");
    insta::assert_snapshot!(text.split("<sub>").next().unwrap().trim(), @r"
    [APPROVALNOTIFIER] This PR is **NOT APPROVED**

    Approved by [owner](/owner).

    For the remaining approval, ask [api-owner](/api-owner).

    <details open>
    <summary>Each of these needs an approver</summary>

    - ~~[`OWNERS`](/example/operator/blob/main/OWNERS)~~ ([owner](/owner))
    - **[`api/OWNERS`](/example/operator/blob/main/api/OWNERS)**

    </details>
    ");
    assert_eq!(status(&pull), "pending: Needs approval.");

    let (_, late) = scene
        .sim
        .intercept(|| pull.review("api-owner", "approved", ""));
    pull.push(touch("main.go"));
    scene.sim.deliver(&late[0]);
    settle(&scene);
    assert!(notifier(&pull).contains("**APPROVED**") && has_label(&pull, "approved"));
    assert!(status(&pull).starts_with("success"));

    say(&scene, &pull, "owner", "/approve cancel");
    assert!(!has_label(&pull, "approved"));
    assert!(notifier(&pull).contains("ask [owner]") && !notifier(&pull).contains("departed"));
}

#[test]
fn a_pull_request_cannot_approve_itself() {
    let scene = start(with_owners(), APPROVE);
    let own_rules = Change::none()
        .write("OWNERS", "approvers: [writer, reviewer]\n")
        .write("OWNERS_ALIASES", "aliases:\n  leads: [writer, reviewer]\n")
        .write(
            "new/OWNERS",
            "options: {no_parent_owners: true}\napprovers: [writer]\n",
        )
        .write(
            ".bowsprit.toml",
            "review = []\npermission_approvers = ['writer']\n",
        );
    let pull = scene.repo.open_pull("writer", own_rules);
    pull.comment("writer", "/approve");
    pull.set_label("writer", "approved", true);
    say(&scene, &pull, "reviewer", "/approve");
    assert_eq!(
        (pull.labels(), status(&pull)),
        (vec![], "pending: Needs approval.".into())
    );

    let pull = scene.repo.open_pull("writer", touch("main.go"));
    say(&scene, &pull, "owner", "/approve");
    assert!(has_label(&pull, "approved"));
    pull.push(Change::none().write("OWNERS", "approvers: [writer]\n"));
    settle(&scene);
    assert!(!has_label(&pull, "approved") && notifier(&pull).contains("changes an OWNERS file"));
    say(&scene, &pull, "owner", "/approve");
    assert!(has_label(&pull, "approved"));
}

#[test]
fn an_owner_approves_their_own_files_by_opening_unless_that_is_turned_off() {
    for (option, expected) in [("", true), ("require_self_approval = true", false)] {
        let scene = start(with_owners(), &format!("{APPROVE}\n{option}"));
        let pull = scene.repo.open_pull("owner", touch("main.go"));
        settle(&scene);
        assert_eq!(has_label(&pull, "approved"), expected);
        say(
            &scene,
            &pull,
            "owner",
            if expected {
                "/remove-approve"
            } else {
                "/approve"
            },
        );
        assert_eq!(has_label(&pull, "approved"), !expected);
    }
}

#[test]
fn a_file_list_that_is_cut_short_is_never_approved() {
    let scene = start(with_owners(), APPROVE);
    scene.sim.set_limits(Limits {
        pull_files: 2,
        ..Limits::NO_RATE_LIMIT
    });
    let pull = scene.repo.open_pull(
        "author",
        touch("A").write("B", "b").write("api/types.go", "hidden"),
    );
    say(&scene, &pull, "owner", "/approve");
    assert_eq!(
        (pull.labels(), status(&pull)),
        (vec![], "pending: Too many files to approve.".into())
    );
    assert!(notifier(&pull).contains("only some of the changed files"));
}

#[test]
fn a_broken_owners_file_is_reported_until_it_is_fixed_on_the_base() {
    let scene = start(
        with_files(&[("OWNERS", "approvers:\n  - owner\n - writer\n")]),
        APPROVE,
    );
    let pull = scene.repo.open_pull("author", touch("main.go"));
    say(&scene, &pull, "owner", "/approve");
    assert!(!has_label(&pull, "approved"));
    assert!(
        notifier(&pull).contains("`OWNERS:3`"),
        "{}",
        notifier(&pull)
    );

    scene
        .repo
        .push(Change::none().write("OWNERS", "approvers:\n  - owner\n"));
    settle(&scene);
    assert!(has_label(&pull, "approved") && !notifier(&pull).contains("broken"));
}

#[test]
fn without_owners_any_other_writer_approves() {
    let scene = start(Setup::default(), APPROVE);
    let pull = scene.repo.open_pull("writer", touch("main.go"));
    say(&scene, &pull, "writer", "/approve");
    assert!(!has_label(&pull, "approved"));
    say(&scene, &pull, "reviewer", "/approve");
    assert!(has_label(&pull, "approved"));
}

#[test]
fn while_git_fails_other_labels_are_set_and_nothing_is_approved() {
    let scene = start(with_owners(), "review = ['approve', 'lgtm', 'size']");
    scene.sim.fail("info/refs", usize::MAX, Fault::Status(502));
    let pull = scene.repo.open_pull("author", touch("main.go"));
    pull.comment("owner", "/lgtm\n/approve");
    scene.sim.wait_for("the other labels", || {
        (pull.labels() == ["lgtm", "size/XS"]).then_some(())
    });
    assert_eq!(status(&pull), "pending: Waiting to read OWNERS.");

    scene.sim.heal();
    scene.sim.wait_for("the approval", || {
        has_label(&pull, "approved").then_some(())
    });
}

#[test]
fn an_approval_stops_counting_when_the_approver_loses_write_access() {
    let scene = start(
        with_files(&[("OWNERS", "approvers: [owner]")]),
        "review = ['approve']",
    );
    let pull = scene.repo.open_pull("author", touch("a"));
    say(&scene, &pull, "owner", "/approve");
    assert!(has_label(&pull, "approved"));
    scene.repo.remove_collaborator("owner");
    pull.push(touch("a"));
    settle(&scene);
    assert_eq!(status(&pull), "pending: Needs approval.");
}

#[test]
fn the_notifier_says_when_a_top_level_list_switches_filters_off() {
    let owners = "reviewers: [writer]\nfilters:\n  '.*':\n    approvers: [api-owner]";
    let files = [("OWNERS", "approvers: [owner]"), ("api/OWNERS", owners)];
    let scene = start(with_files(&files), "review = ['approve']");
    let inside = scene.repo.open_pull("author", touch("api/a"));
    let outside = scene.repo.open_pull("author", touch("a"));
    say(&scene, &inside, "api-owner", "/approve");
    let text = notifier(&inside);
    for part in [
        "NOT APPROVED",
        "`api/OWNERS`",
        "switched off by its top-level `reviewers`",
    ] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
    assert!(!notifier(&outside).contains("switched off"));
}
