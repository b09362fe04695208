//! `bowsprit preview`, and templates that are broken.

use serde_json::json;

use super::{TEST_FAILURE, assert_says};
use crate::service::harness::{Postgres, REPOSITORY, Service};
use crate::sim::{Auth, Push, Sim};
use crate::support::{Project, project_path};

fn project(template: &str) -> Project {
    let build = json!({
        "id": "b1", "status": "FAILURE", "steps": [{"id": "e2e", "status": "FAILURE"}],
        "substitutions": {"_PR_NUMBER": "7", "_VERSION": "1.2"},
    });
    Project::new(&[
        ("build.json", &build.to_string()),
        ("log", TEST_FAILURE),
        ("template", template),
    ])
}

#[test]
fn it_needs_no_database_and_no_credentials() {
    let project = project("#{{ pull_request }} {{ build.substitutions._VERSION }}");
    let agones = project_path("config/agones.toml");
    let failure = project.run(&[
        "preview",
        "build.json",
        "--log",
        "log",
        "--config",
        agones.to_str().unwrap(),
    ]);
    assert_says(
        &failure.stdout,
        &["Build Failed 😭", "Step `e2e` failed.", "`TestFleet`"],
    );
    assert_eq!(
        project
            .run(&["preview", "build.json", "--template", "template"])
            .stdout,
        "#7 1.2\n"
    );
    assert_says(&project.run(&["preview", "log"]).stderr, &["not JSON"]);
}

#[test]
fn the_example_templates_render() {
    for file in std::fs::read_dir(project_path("examples/templates")).unwrap() {
        let project = project(&std::fs::read_to_string(file.unwrap().path()).unwrap());
        assert_says(
            &project
                .run(&["preview", "build.json", "--template", "template"])
                .stdout,
            &["Build Failed"],
        );
    }
}

#[test]
fn a_template_error_names_its_line_even_in_a_branch_that_this_build_does_not_take() {
    for (template, phrases) in [
        ("a\n{% if %}", ["syntax error", "template:2"]),
        (
            "a\n{% if build.suceeded %}b{% endif %}",
            ["line 2 uses `build.suceeded`", "did you mean `succeeded`"],
        ),
        (
            "{% for image in images %}\n{{ image.nmae }}{% endfor %}",
            ["undefined", "template:2"],
        ),
        (
            "{% if build.succeeded %}\n{{ commit | shout }}{% endif %}",
            ["unknown filter", "template:2"],
        ),
    ] {
        assert_says(
            &project(template)
                .run(&["preview", "build.json", "--template", "template"])
                .stderr,
            &phrases,
        );
    }
}

#[test]
fn a_broken_template_or_conflicting_settings_stop_start_up() {
    let sim = Sim::start();
    let database = Postgres::shared().new_database();
    for (settings, phrase) in [
        (
            "comment.template = '''a\n{{ comit }}'''",
            "template of example/operator is broken: line 2",
        ),
        (
            "cloud_build_project = 'p'\nbuilds.mode = 'manual'",
            "manual_triggers",
        ),
    ] {
        let config = format!(
            "{}[[repository]]\nname = '{REPOSITORY}'\n{settings}",
            sim.config(Auth::Token, Push::Token)
        );
        let output = Service::prepare(&config, Some(database.clone()))
            .command("serve")
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert_says(&String::from_utf8_lossy(&output.stderr), &[phrase]);
    }
}
