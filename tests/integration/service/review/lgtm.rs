//! `/lgtm`.

use super::*;
use crate::sim::Fault;

const REMOVED: &str = "`lgtm` label has been removed";

#[test]
fn only_another_writer_can_give_lgtm_and_the_author_can_cancel_it() {
    let scene = start(Setup::default(), "review = ['lgtm']");
    let pull = scene.repo.open_pull("writer", touch("a"));
    pull.comment("writer", "/lgtm");
    pull.comment("stranger", "/lgtm");
    pull.comment("reviewer", "/lgtm once it builds");
    pull.review("reviewer", "approved", "");
    pull.set_label("writer", "lgtm", true);
    settle(&scene);
    assert_eq!(
        (pull.labels(), status(&pull)),
        (vec![], "pending: Needs lgtm.".into())
    );
    for refusal in [
        "@writer You cannot",
        "@stranger Only people",
        "@reviewer `/lgtm` counts only",
    ] {
        assert_eq!(replies(&pull, refusal).len(), 1, "{refusal}");
    }

    let comment = pull.review_comment("reviewer", "Nice.\r\n/LGTM \r\n");
    say(&scene, &pull, "stranger", "/lgtm cancel");
    assert_eq!(
        (pull.labels(), pull.reactions(comment)),
        (vec!["lgtm".into()], vec!["+1".into()])
    );
    assert!(status(&pull).starts_with("success"));

    say(&scene, &pull, "writer", "/remove-lgtm");
    assert_eq!(
        (pull.labels(), status(&pull)),
        (vec![], "pending: Needs lgtm.".into())
    );

    pull.delete_comment(say(&scene, &pull, "reviewer", "/lgtm"));
    settle(&scene);
    assert!(!has_label(&pull, "lgtm"));
}

#[test]
fn a_push_removes_lgtm_permanently_unless_the_tree_is_unchanged() {
    let scene = start(Setup::default(), "review = ['lgtm']");
    let content = || Change::none().write("a", "first");
    let pull = scene.repo.open_pull("author", content());
    say(&scene, &pull, "reviewer", "/lgtm");
    pull.push(Change::none());
    settle(&scene);
    assert!(
        has_label(&pull, "lgtm")
            && status(&pull).starts_with("success")
            && pull.bot_comments().is_empty()
    );

    scene.sim.fail("DELETE .*/labels/lgtm", 1, Fault::LostReply);
    pull.push(touch("a"));
    pull.push(content());
    settle(&scene);
    assert_eq!(
        (pull.labels(), status(&pull)),
        (vec![], "pending: Needs lgtm.".into())
    );
    assert_eq!(replies(&pull, REMOVED).len(), 1);
}

#[test]
fn reviews_count_as_lgtm_if_that_is_enabled() {
    let scene = start(Setup::default(), "review = ['lgtm_from_reviews']");
    let pull = scene.repo.open_pull("author", touch("a"));
    let has_lgtm_after = |author, state, body| {
        pull.review(author, state, body);
        settle(&scene);
        has_label(&pull, "lgtm")
    };
    assert!(!has_lgtm_after("stranger", "approved", ""));
    assert!(has_lgtm_after("reviewer", "approved", ""));
    assert!(has_lgtm_after("stranger", "changes_requested", ""));
    assert!(!has_lgtm_after("owner", "changes_requested", ""));
    assert!(!has_lgtm_after("reviewer", "approved", "/lgtm cancel"));

    let approval = pull.review("reviewer", "approved", "");
    settle(&scene);
    pull.dismiss_review(approval);
    settle(&scene);
    assert!(!has_label(&pull, "lgtm") && pull.bot_comments().is_empty());
}

/// Each seed shuffles and repeats the webhooks of a different history that ends with a push.
#[test]
fn no_lgtm_survives_a_change_whatever_the_order_of_events() {
    let scene = start(Setup::default(), "review = ['lgtm_from_reviews']");
    let histories: Vec<_> = (0..12)
        .map(|seed| {
            let mut random = fastrand::Rng::with_seed(seed);
            let (pull, messages) = scene.sim.intercept(|| {
                let pull = scene.repo.open_pull("author", touch("a"));
                for _ in 0..3 {
                    match random.u8(..4) {
                        0 => drop(pull.push(touch("a"))),
                        1 => drop(pull.review("owner", "approved", "")),
                        _ => drop(pull.comment("reviewer", "/lgtm")),
                    }
                }
                pull
            });
            (random, pull, messages)
        })
        .collect();
    next_second();

    let mut pulls = Vec::new();
    for (mut random, pull, mut messages) in histories {
        random.shuffle(&mut messages);
        for message in messages.split_off(random.usize(..=messages.len())) {
            scene.sim.deliver(&message);
        }
        messages.extend(scene.sim.intercept(|| pull.push(touch("a"))).1);
        messages.extend(random.choice(messages.clone()));
        random.shuffle(&mut messages);
        for message in &messages {
            scene.sim.deliver(message);
        }
        pulls.push(pull);
    }
    settle(&scene);
    for (seed, pull) in pulls.iter().enumerate() {
        assert_eq!(
            (pull.labels(), status(pull)),
            (vec![], "pending: Needs lgtm.".into()),
            "seed {seed}"
        );
    }
}

#[test]
fn pull_requests_with_the_same_head_pass_only_together() {
    let scene = start(Setup::default(), "review = ['lgtm']");
    let pull = scene.repo.open_pull("author", touch("a"));
    settle(&scene);
    let twin = pull.open_twin("writer");
    say(&scene, &twin, "reviewer", "/lgtm");
    assert_eq!(
        status(&pull),
        "pending: #1 has the same commit, and its review is not complete."
    );
    say(&scene, &pull, "reviewer", "/lgtm");
    assert!(status(&pull).starts_with("success"));

    let strangers = pull.open_twin("stranger");
    settle(&scene);
    assert_eq!(status(&pull), "pending: Needs lgtm.");
    strangers.close();
    settle(&scene);
    assert!(status(&pull).starts_with("success"));
}
