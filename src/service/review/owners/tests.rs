use super::*;
use crate::checker::source::{Git, Tree};

pub fn owners(files: &[(&str, &str)]) -> Owners {
    Owners::new(
        &files
            .iter()
            .map(|(path, text)| (path.to_string(), text.to_string()))
            .collect(),
    )
}

fn approvers(owners: &Owners, path: &str) -> String {
    let layers = owners.of(path).layers.into_iter();
    layers
        .map(|layer| Vec::from_iter(layer.approvers).join(" "))
        .collect::<Vec<_>>()
        .join(", ")
}

#[test]
fn a_path_inherits_until_no_parent_owners_has_found_somebody() {
    let owners = owners(&[
        ("OWNERS", "approvers: [root]"),
        (
            "pkg/OWNERS",
            "approvers: [Pkg]\nreviewers: [reader]\nemeritus_approvers: [former]",
        ),
        (
            "pkg/api/OWNERS",
            "options: {no_parent_owners: true}\napprovers: [api]",
        ),
        (
            "docs/OWNERS",
            "options: {no_parent_owners: true}\nreviewers: [reader]",
        ),
    ]);
    assert_eq!(approvers(&owners, "pkg/a/b.go"), "pkg, root");
    assert_eq!(approvers(&owners, "pkg/api/v1/b.go"), "api");
    assert_eq!(approvers(&owners, "pkg/apis/b.go"), "pkg, root");
    assert_eq!(approvers(&owners, "docs/a.md"), "root");
}

#[test]
fn filters_match_the_relative_path_and_add_up() {
    let filters =
        "filters:\n  '.*': {approvers: [all]}\n  '^go\\.mod$': {approvers: [deps]}\n  idle:\n";
    let with_list = format!("reviewers: [reader]\n{filters}");
    let owners = owners(&[("a/OWNERS", filters), ("b/OWNERS", &with_list)]);
    assert_eq!(approvers(&owners, "a/go.mod"), "all deps");
    assert_eq!(approvers(&owners, "a/tool/go.mod"), "all");
    assert_eq!(approvers(&owners, "b/go.mod"), "");
}

#[test]
fn aliases_expand_one_level_in_any_case() {
    let owners = owners(&[
        (
            ALIASES,
            "aliases:\n  Team: [One, inner, 7]\n  inner: [two]\n  nobody:\n  none: {}\n",
        ),
        ("OWNERS", "approvers: [TEAM, nobody, none, '@Three']"),
    ]);
    assert_eq!(approvers(&owners, "a"), "7 inner one three");
}

#[test]
fn files_as_people_write_them_read_the_same() {
    for text in [
        "approvers:\n- one\n- 42\n",
        "\u{feff}# See the docs\r\napprovers:\r\n  - One # lead\r\n  - \"42\"\r\n",
        "---\nteam: {chat: [x]}\nreviewers:\noptions:\napprovers: [one, 42, one]\n",
        "approvers:\n  - one\n  -\n  - 42",
    ] {
        assert_eq!(
            approvers(&owners(&[("OWNERS", text)]), "a"),
            "42 one",
            "{text:?}"
        );
    }
    for text in ["", "# nobody yet\n", "---\n"] {
        assert!(
            owners(&[("OWNERS", text)]).of("a").problems.is_empty(),
            "{text:?}"
        );
    }
}

#[test]
fn a_broken_file_names_its_line_and_nobody() {
    for (text, line) in [
        ("approvers:\n  - one\n - two\n", 3),
        ("# note\napprovers: one\n", 2),
        (
            "filters:\n  '.*': {approvers: [one]}\n  '(':\n    approvers: [two]\n",
            3,
        ),
    ] {
        let owners = owners(&[("OWNERS", "approvers: [root]"), ("a/OWNERS", text)]);
        let problem = owners.of("a/b").problems[0];
        assert_eq!(
            (problem.path.as_str(), problem.line),
            ("a/OWNERS", line),
            "{problem:?}"
        );
        assert_eq!(approvers(&owners, "a/b"), "root");
    }
    let owners = owners(&[
        ("OWNERS", "approvers: [team]"),
        (ALIASES, "aliases:\n  team: one\n"),
    ]);
    assert_eq!(owners.of("a").problems[0].path, ALIASES);
}

#[test]
fn a_broken_file_keeps_no_parent_owners() {
    let text = "options:\n  no_parent_owners: true\napprovers: [one";
    assert_eq!(
        approvers(
            &owners(&[("OWNERS", "approvers: [root]"), ("a/OWNERS", text)]),
            "a/b"
        ),
        ""
    );
}

#[test]
#[ignore = "needs OWNERS_CLONES, a list of git clones that is separated like PATH"]
fn every_file_of_a_real_repository_parses() {
    let clones = std::env::var_os("OWNERS_CLONES").expect("OWNERS_CLONES is not set");
    for clone in std::env::split_paths(&clones) {
        let tree = Tree::of_commit(&Git::at(&clone), "HEAD").unwrap();
        let paths = tree
            .files()
            .map(|(path, _)| path)
            .filter(|path| is_owners_file(path));
        let texts: BTreeMap<_, _> = paths
            .map(|path| (path.to_owned(), tree.read_text(path).unwrap()))
            .collect();
        let owners = Owners::new(&texts);
        let problems: Vec<_> = owners
            .files
            .values()
            .flat_map(|file| &file.problem)
            .chain(&owners.broken_aliases)
            .collect();
        eprintln!("{}: {} files", clone.display(), texts.len());
        assert!(!texts.is_empty() && problems.is_empty(), "{problems:#?}");
    }
}
