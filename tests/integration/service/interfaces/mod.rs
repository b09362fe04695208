//! Every flag, JSON field, route, metric and config key that was ever released still exists.
//!
//! `tests/releases/interfaces` lists them. At each release, run the ignored test here to add the
//! new flags, fields and metrics, and add new routes and config keys yourself.

mod api;
mod command_line;

use std::collections::BTreeSet;
use std::path::PathBuf;

use regex::Regex;
use serde_json::json;

use super::harness::{Request, Scene};
use crate::sim::{self, Change};
use crate::support::{Project, project_path};

/// One name on each line of a file in `tests/releases/interfaces`.
type Names = BTreeSet<String>;

fn path_of(file: &str) -> PathBuf {
    project_path("tests/releases/interfaces").join(file)
}

fn released(file: &str) -> Names {
    let text = std::fs::read_to_string(path_of(file)).unwrap();
    text.lines().map(str::to_owned).collect()
}

#[track_caller]
fn assert_none_is_lost(file: &str, current: &Names) {
    let released = released(file);
    assert!(!released.is_empty(), "{file} is empty");
    let lost: Vec<&String> = released.difference(current).collect();
    assert!(lost.is_empty(), "these are in {file}, but gone: {lost:#?}");
}

/// Each metric with its type, and each of its samples with the names of its labels.
fn metrics() -> Names {
    let scene = Scene::start();
    scene.repo.open_pull("author", Change::none());
    scene.settle();
    let label_value = Regex::new(r#"="[^"]*""#).unwrap();
    let mut names = Names::new();
    for line in scene.service.get("/metrics").body.lines() {
        if let Some(name_and_type) = line.strip_prefix("# TYPE ") {
            names.insert(name_and_type.to_owned());
        } else if !line.starts_with('#') {
            let (sample, _value) = line.rsplit_once(' ').unwrap();
            names.insert(label_value.replace_all(sample, "").into_owned());
        }
    }
    names
}

#[test]
fn released_flags_still_exist() {
    assert_none_is_lost("flags.txt", &command_line::flags());
}

#[test]
fn released_json_fields_still_exist() {
    assert_none_is_lost("json-fields.txt", &command_line::json_fields());
}

#[test]
fn released_api_parameters_and_fields_still_exist() {
    assert_none_is_lost("api.txt", &api::parameters_and_fields());
}

#[test]
fn released_metrics_still_exist() {
    assert_none_is_lost("metrics.txt", &metrics());
}

#[test]
fn released_routes_still_exist() {
    let scene = Scene::start();
    let placeholder = Regex::new(r"\{\w+\}").unwrap();
    // No route takes PUT, so each answers with the methods that it does take.
    let allowed_methods = |path: &str| {
        let url = format!(
            "{}{}",
            scene.service.url,
            placeholder.replace_all(path, "1")
        );
        let reply = Request::put(&url).send();
        match reply.headers.get("allow") {
            Some(methods) => methods.to_str().unwrap().to_owned(),
            None => String::new(),
        }
    };
    assert_eq!(allowed_methods("/no-such-route"), "");
    for route in released("routes.txt") {
        let (method, path) = route.split_once(' ').unwrap();
        assert!(allowed_methods(path).contains(method), "{route} is gone");
    }
}

/// An unknown key or template variable is an error, so it is enough that the config loads.
#[test]
fn released_config_keys_and_template_variables_still_exist() {
    let config = std::fs::read_to_string(path_of("server.toml")).unwrap();
    let build = json!({
        "id": "b1", "projectId": sim::PROJECT, "status": "SUCCESS",
        "substitutions": {"REPO_FULL_NAME": "example/operator", "_PR_NUMBER": "1"},
        "results": {"images": [{"name": "registry.example/operator:1.0"}]},
    });
    let project = Project::new(&[("build.json", &build.to_string())]);
    project.write("app.pem", sim::app_private_key());
    project.write("secret", "an example secret that is long enough");
    let as_app = (
        "app_id = 1\nprivate_key_file = 'app.pem'",
        "push_audience = 'bowsprit'\npush_service_account = 'push@example.com'",
    );
    let with_tokens = ("token_file = 'secret'", "push_token_file = 'secret'");
    for (github_keys, cloud_build_keys) in [as_app, with_tokens] {
        let config = config
            .replace("[github]", &format!("[github]\n{github_keys}"))
            .replace(
                "[cloud_build]",
                &format!("[cloud_build]\n{cloud_build_keys}"),
            );
        project.write("server.toml", config);
        let run = project.run(&["preview", "build.json", "--config", "server.toml"]);
        assert_eq!(run.code, 0, "{run:?}");
        assert!(
            run.stdout.contains("registry.example operator 1.0"),
            "{run:?}"
        );
    }
}

#[test]
#[ignore = "run once for each release; it adds to the lists in tests/releases/interfaces"]
fn record_the_interfaces() {
    let add = |file: &str, mut names: Names| {
        names.extend(released(file));
        let lines: String = names.into_iter().map(|name| name + "\n").collect();
        std::fs::write(path_of(file), lines).unwrap();
    };
    add("flags.txt", command_line::flags());
    add("json-fields.txt", command_line::json_fields());
    add("api.txt", api::parameters_and_fields());
    add("metrics.txt", metrics());
}
