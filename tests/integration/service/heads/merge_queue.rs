//! Both checks report on a merge group's commit.

use super::*;

#[test]
fn a_group_is_checked_together_with_the_groups_ahead_of_it() {
    let scene = start(Setup::example(), "");
    let good = scene.repo.open_pull("author", notes("a")).enqueue(None);
    let broken = scene.repo.open_pull("author", breaking_change(&scene));
    let bad = broken.enqueue(Some(&good));
    let last = scene.repo.open_pull("author", notes("b"));
    let behind_bad = last.enqueue(Some(&bad));
    drain(&scene);
    for (group, expected) in [(good, "success"), (bad, "failure"), (behind_bad, "failure")] {
        let [run] = &group.check_runs()[..] else {
            panic!("{:?}", group.check_runs())
        };
        assert_eq!((&*run.name, &*run.conclusion), ("bowsprit/rbac", expected));
    }
    assert!(last.bot_comments().is_empty());
    let of_main = "checks where pull_request is null and base_branch = 'main'";
    assert_eq!(scene.service.database().count(of_main), 0);
}

#[test]
fn a_groups_check_can_be_run_again() {
    let scene = start(Setup::default(), "");
    let group = scene.repo.open_pull("author", notes("a")).enqueue(None);
    drain(&scene);
    group.rerun_check("reviewer");
    drain(&scene);
    let runs = group.check_runs();
    assert_eq!(runs.len(), 2, "{runs:?}");
    assert_eq!(runs[1].conclusion, runs[0].conclusion);
}

#[test]
fn a_group_passes_review_only_while_all_its_pull_requests_do() {
    let scene = start(Setup::default(), "review = ['lgtm']");
    let pulls = ["a", "b"].map(|name| scene.repo.open_pull("author", notes(name)));
    for pull in &pulls {
        pull.comment("reviewer", "/lgtm");
    }
    drain(&scene);
    let first = pulls[0].enqueue(None);
    let second = pulls[1].enqueue(Some(&first));
    let statuses = || [&first, &second].map(|group| review_status(&group.statuses()));
    drain(&scene);
    assert_eq!(statuses(), ["success: Approved and ready to merge."; 2]);

    pulls[0].comment("reviewer", "/hold");
    drain(&scene);
    let held = "failure: #1 does not pass review. Held by do-not-merge/hold.";
    assert_eq!(statuses(), [held; 2]);

    first.destroy();
    second.destroy();
    let alone = pulls[1].enqueue(None);
    pulls[0].comment("reviewer", "/hold cancel");
    drain(&scene);
    assert!(review_status(&alone.statuses()).starts_with("success"));
    assert_eq!(statuses(), [held; 2], "they have left the queue");
}
