//! Which texts count as commands, and for which commit.

use super::*;
use crate::sim::{Auth, TOKEN_LOGIN};

#[test]
fn help_lists_the_enabled_commands_once_and_its_text_runs_none_of_them() {
    let scene = start(
        Setup {
            auth: Auth::Token,
            ..Setup::default()
        },
        "review = ['lgtm']",
    );
    let pull = scene.repo.open_pull("author", touch("a"));
    let asked = say(&scene, &pull, "stranger", "/help");
    say(&scene, &pull, "author", "/HELP");
    let [help] = &replies(&pull, "")[..] else {
        panic!("{:#?}", pull.bot_comments())
    };
    assert!(
        help.contains("`/lgtm [cancel]`") && help.contains("`/rbac`"),
        "{help}"
    );
    assert!(
        !help.contains("/approve") && !help.contains("/gcbrun"),
        "{help}"
    );
    assert_eq!(pull.reactions(asked), ["+1"]);

    // With a token we are an ordinary user with write access.
    say(&scene, &pull, TOKEN_LOGIN, &format!("/lgtm\n\n{help}"));
    assert_eq!(scene.service.database().count("commands"), 2);
    assert!(!has_label(&pull, "lgtm"));
}

#[test]
fn no_command_comes_from_a_quote_code_an_edit_or_a_bot() {
    let scene = start(Setup::default(), "review = ['lgtm']");
    scene.repo.add_collaborator("helper[bot]", "write");
    let pull =
        scene
            .repo
            .open_described_pull("writer", "Title", "branch", "/lgtm\n/rbac", touch("a"));
    pull.comment("reviewer", "> /lgtm\n\n```\n/lgtm\n```\n<!--\n/lgtm\n-->");
    pull.comment("helper[bot]", "/lgtm");
    pull.edit_comment(pull.comment("reviewer", "Hm."), "/lgtm");
    settle(&scene);
    assert_eq!(scene.service.database().count("commands"), 0);
    assert_eq!(status(&pull), "pending: Needs lgtm.");
}

#[test]
fn review_is_off_by_default() {
    let scene = start(with_files(&[("OWNERS", "approvers: [owner]")]), "");
    let pull = scene
        .repo
        .open_described_pull("author", "Title", "branch", "/kind bug", touch("a"));
    pull.review("owner", "approved", "");
    let comment = say(&scene, &pull, "owner", "/lgtm\n/approve\n/hold\n/kind bug");
    assert!(
        pull.labels().is_empty()
            && pull.bot_comments().is_empty()
            && pull.reactions(comment).is_empty()
    );
    assert_eq!(status(&pull), "");
}

#[test]
fn rbac_checks_again_up_to_a_limit_and_refusals_are_not_repeated() {
    let scene = start(Setup::default(), "");
    let pull = scene.repo.open_pull("author", touch("a"));
    say(&scene, &pull, "author", "/rbac\n/rbac");
    assert_eq!(pull.check_runs().len(), 2);
    for _ in 0..7 {
        pull.comment("author", "/rbac");
        pull.comment("stranger", "/rbac");
    }
    settle(&scene);
    assert_eq!(
        scene
            .service
            .database()
            .count("commands where outcome = 'accepted'"),
        5
    );
    assert_eq!(
        replies(&pull, "@author You have used that command 5 times").len(),
        1
    );
    assert_eq!(replies(&pull, "@stranger Only the author").len(), 1);
    assert_eq!(pull.bot_comments().len(), 2);
}

#[test]
fn a_command_is_refused_if_the_head_moved_however_the_webhooks_arrive() {
    let scene = start(Setup::default(), "review = ['lgtm']");
    // The comment's message is 0 and the push's 1, which may be lost.
    for order in [&[0, 1][..], &[1, 0], &[0]] {
        let pull = scene.repo.open_pull("author", touch("a"));
        settle(&scene);
        let (head, messages) = scene.sim.intercept(|| {
            pull.comment("reviewer", "/lgtm");
            next_second();
            pull.push(touch("a"))
        });
        for index in order {
            scene.sim.deliver(&messages[*index]);
        }
        settle(&scene);
        assert_eq!(
            replies(
                &pull,
                &format!("@reviewer The pull request has moved to {head}")
            )
            .len(),
            1,
            "{order:?}"
        );
        assert!(!has_label(&pull, "lgtm"), "{order:?}");

        say(&scene, &pull, "reviewer", "/lgtm");
        assert!(has_label(&pull, "lgtm"), "{order:?}");
    }
}

#[test]
fn a_command_written_after_a_push_is_accepted() {
    let scene = start(Setup::default(), "review = ['lgtm']");
    let pull = scene.repo.open_pull("author", touch("a"));
    pull.push(touch("a"));
    say(&scene, &pull, "reviewer", "/lgtm");
    assert!(has_label(&pull, "lgtm"), "at once");

    let ((), messages) = scene.sim.intercept(|| {
        pull.push(touch("a"));
        next_second();
        pull.comment("reviewer", "/lgtm");
    });
    for message in messages.iter().rev() {
        scene.sim.deliver(message);
    }
    settle(&scene);
    assert!(has_label(&pull, "lgtm"), "with the push's webhook late");

    let (unannounced, _) = scene
        .sim
        .intercept(|| scene.repo.open_pull("author", touch("b")));
    say(&scene, &unannounced, "reviewer", "/lgtm");
    assert!(
        has_label(&unannounced, "lgtm"),
        "as the first webhook about a pull request"
    );
}
