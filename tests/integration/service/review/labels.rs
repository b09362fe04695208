//! Label families, holds and size.

use super::*;
use crate::support::project_path;

fn lines(count: usize) -> String {
    "line\n".repeat(count)
}

#[test]
fn agones_gets_its_kind_and_size_and_nothing_else() {
    let config: toml::Table = std::fs::read_to_string(project_path("config/agones.toml"))
        .unwrap()
        .parse()
        .unwrap();
    let keys = ["review", "labels", "sizes"]
        .map(|key| format!("{key} = {}\n", config["repository"][0][key]));
    let scene = start(Setup::default(), &keys.concat());
    let template =
        "<!--\n/kind hotfix\n-->\n> Pick one:\n>\n> /kind breaking\n> /kind bug\n> /kind cleanup\n";
    let open = |body: &str, size| {
        scene.repo.open_described_pull(
            "author",
            "Title",
            "branch",
            body,
            Change::none().write("a", lines(size)),
        )
    };
    let (untouched, picked, indented) = (
        open(template, 9),
        open(&template.replace("> /kind bug", "/kind bug"), 99),
        open("    /kind feature", 1000),
    );
    say(
        &scene,
        &picked,
        "reviewer",
        "/lgtm\n/approve\n/hold\n/area docs",
    );
    assert_eq!(untouched.labels(), ["kind/other", "size/XS"]);
    assert_eq!(picked.labels(), ["kind/bug", "size/S"]);
    assert_eq!(indented.labels(), ["kind/feature", "size/XL"]);
    assert!(picked.bot_comments().is_empty() && status(&picked).is_empty());

    untouched.describe("/kind cleanup");
    say(&scene, &picked, "reviewer", "/remove-kind bug");
    assert_eq!(
        untouched.labels(),
        ["kind/other", "size/XS"],
        "an edit runs no command"
    );
    for pull in [&untouched, &picked] {
        pull.push(Change::none().write("b", lines(1)));
    }
    settle(&scene);
    assert_eq!(
        untouched.labels(),
        ["kind/cleanup", "size/S"],
        "a push reads the description again"
    );
    assert_eq!(
        picked.labels(),
        ["kind/other", "size/M"],
        "but each of its lines counts once"
    );
}

#[test]
fn a_label_command_accepts_existing_labels_and_keeps_manual_changes() {
    let scene = start(Setup::default(), "review = ['labels']");
    scene.repo.define_labels(&["area/API", "area/docs"]);
    let pull = scene.repo.open_pull("author", touch("a"));
    pull.review("stranger", "commented", "/area api docs\n/kind bug");
    pull.comment("stranger", "/area @everyone");
    say(&scene, &pull, "stranger", "/area nonsense\n/kind feature");
    assert_eq!(
        pull.labels(),
        ["area/API", "area/docs", "kind/bug", "kind/feature"]
    );
    let [refusal] = &replies(&pull, "")[..] else {
        panic!("{:#?}", pull.bot_comments())
    };
    assert!(
        refusal.starts_with("@stranger `/area` takes only these values: `API`, `docs`."),
        "{refusal}"
    );

    pull.set_label("reviewer", "area/docs", false);
    say(
        &scene,
        &pull,
        "author",
        "/remove-area API\n/remove-kind feature",
    );
    assert_eq!(pull.labels(), ["kind/bug"]);
}

#[test]
fn size_leaves_out_files_that_the_base_marks_as_generated() {
    let scene = start(
        with_files(&[(".gitattributes", "zz_* linguist-generated\n")]),
        "review = ['size']",
    );
    let change = Change::none()
        .write("api/zz_copy.go", lines(2000))
        .write("main.go", lines(40))
        .write(".gitattributes", "* linguist-generated\n");
    let pull = scene.repo.open_pull("author", change);
    settle(&scene);
    assert_eq!(pull.labels(), ["size/M"]);
}

#[test]
fn a_hold_can_be_removed_by_whoever_set_it_or_by_a_writer() {
    let scene = start(Setup::default(), "review = ['hold']");
    let pull = scene.repo.open_described_pull(
        "author",
        "Title",
        "branch",
        "/hold for the release",
        touch("a"),
    );
    let is_held_after = |author, body| {
        say(&scene, &pull, author, body);
        assert_eq!(
            has_label(&pull, "do-not-merge/hold"),
            status(&pull) == "pending: Held by do-not-merge/hold."
        );
        has_label(&pull, "do-not-merge/hold")
    };
    assert!(is_held_after("stranger", "/unhold"));
    assert!(!is_held_after("author", "/hold cancel"));
    assert!(status(&pull).starts_with("success"));
    assert!(is_held_after("reviewer", "/hold"));
    assert!(is_held_after("author", "/hold\n/remove-hold"));
    assert!(!is_held_after("owner", "/unhold"));

    pull.set_label("reviewer", "do-not-merge/hold", true);
    assert!(is_held_after("author", "/hold\n/unhold"));
    pull.set_label("reviewer", "do-not-merge/hold", false);
    settle(&scene);
    assert!(status(&pull).starts_with("success"));
}

#[test]
fn a_mistake_in_the_settings_stops_start_up_and_says_how_to_fix_it() {
    for (settings, cure) in [
        ("review = ['lgmt']", "lgtm"),
        ("permission_approvers = ['owner']", "add \"permissions\""),
        ("labels.kind.values = ['kind/bug']", "without `kind/`"),
    ] {
        let project = crate::support::Project::new(&[(
            "c.toml",
            &format!("[[repository]]\nname = 'a/b'\n{settings}"),
        )]);
        let run = project.run(&["serve", "--config", "c.toml"]);
        assert!(run.code != 0 && run.stderr.contains(cure), "{run:?}");
    }
}
