//! `bowsprit init`.

use crate::support::{Project, Run, bowsprit, git};

fn clone() -> Project {
    let project = Project::example();
    project.write("ci/cloudbuild.yaml", "steps: []");
    project.write("pkg/OWNERS", "approvers: [reviewer]");
    project.write("vendor/other/OWNERS", "approvers: [reviewer]");
    project.commit();
    git(
        project.path(),
        &[
            "remote",
            "add",
            "origin",
            "git@github.com:author/operator.git",
        ],
    );
    git(
        project.path(),
        &[
            "remote",
            "add",
            "upstream",
            "https://author:hunter2@github.com/example/operator.git",
        ],
    );
    project
}

/// `serve` complains about the missing secret only after the config has loaded.
fn assert_loads(project: &Project) {
    let mut serve = bowsprit();
    let run: Run = serve
        .current_dir(project.path())
        .args(["serve", "--config", "bowsprit.toml"])
        .output()
        .unwrap()
        .into();
    assert!(
        run.stderr.contains("github.webhook_secret is required"),
        "{run:?}"
    );
}

#[test]
fn writes_what_it_finds_and_never_overwrites() {
    let project = clone();
    let run = project.run(&[
        "init",
        "--public-url",
        "https://ci.example.com",
        "--cloud-build-project",
        "builds",
    ]);
    assert_eq!(run.code, 0, "{run:?}");
    for found in [
        "charts: chart\n",
        "Cloud Build files: ci/cloudbuild.yaml\n",
        "OWNERS files: 1\n",
    ] {
        assert!(run.stdout.contains(found), "{run:?}");
    }
    let text = project.read("bowsprit.toml");
    let expected = toml::toml! {
        shadow = true
        public_url = "https://ci.example.com"
        [github]
        [cloud_build]
        [[repository]]
        name = "example/operator"
        cloud_build_project = "builds"
    };
    assert_eq!(text.parse::<toml::Table>().unwrap(), expected);
    assert!(!text.contains("hunter2"));
    assert_loads(&project);

    let again = project.run(&["init"]);
    assert!(
        again.code == 2 && again.stderr.contains("bowsprit.toml exists"),
        "{again:?}"
    );
    assert_eq!(project.read("bowsprit.toml"), text);
}

#[test]
fn an_enterprises_clone_gets_the_address_of_its_api() {
    for (host, api_url) in [
        ("git.example", "https://git.example/api/v3"),
        ("example.ghe.com", "https://api.example.ghe.com"),
    ] {
        let project = Project::new(&[("README.md", "An operator.\n")]);
        project.commit();
        let remote = format!("https://{host}/example/operator.git");
        git(project.path(), &["remote", "add", "origin", &remote]);
        let run = project.run(&["init"]);
        assert_eq!(run.code, 0, "{run:?}");
        let config: toml::Table = project.read("bowsprit.toml").parse().unwrap();
        assert_eq!(config["github"]["api_url"].as_str(), Some(api_url));
    }
}

#[test]
fn every_commented_out_key_is_valid() {
    let project = clone();
    assert_eq!(project.run(&["init"]).code, 0);
    let suggestion = regex::Regex::new(r"(?m)^# (\w+ = .*|\[.*)$").unwrap();
    project.write(
        "bowsprit.toml",
        &*suggestion.replace_all(&project.read("bowsprit.toml"), "$1"),
    );
    assert!(
        project
            .read("bowsprit.toml")
            .contains("\nreview = [\"labels\", \"lgtm\", \"approve\"]\n")
    );
    assert_loads(&project);
}

#[test]
fn a_files_name_cannot_add_a_setting() {
    let project = Project::new(&[
        ("a\nshadow = false\n/Chart.yaml", "name: a"),
        ("b\n[github]\n/cloudbuild.yaml", "steps: []"),
    ]);
    let run = project.run(&["init"]);
    assert!(
        run.code == 2 && run.stderr.contains("--repository OWNER/NAME"),
        "{run:?}"
    );

    assert_eq!(
        project
            .run(&["init", "--repository", "example/operator"])
            .code,
        0
    );
    let config: toml::Table = project.read("bowsprit.toml").parse().unwrap();
    assert_eq!(
        config["repository"][0]
            .as_table()
            .unwrap()
            .keys()
            .collect::<Vec<_>>(),
        ["name"]
    );
}
