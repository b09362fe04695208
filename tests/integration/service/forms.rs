//! The three forms that agones-bot has used, by configuration and template alone.

use serde_json::json;

use crate::support::{Project, project_path};

struct Form {
    repository: &'static str,
    number: u32,
    id: &'static str,
    commit: &'static str,
    registry: &'static str,
    /// Each after `agones-`.
    images: &'static [&'static str],
}

/// The comment on a success, then that on a failure. Without a `template`, that of `config/agones.toml`.
fn comments(form: &Form, template: Option<&str>) -> String {
    let project = Project::new(&[]);
    let config = match template {
        None => std::fs::read_to_string(project_path("config/agones.toml")).unwrap(),
        Some(name) => format!(
            "[[repository]]\nname = '{}'\ncloud_build_project = 'agones-images'\ncomment.template_file = '{}'",
            form.repository,
            project_path("examples/templates").join(name).display()
        ),
    };
    project.write("bowsprit.toml", config);
    let images: Vec<_> = form
        .images
        .iter()
        .map(|image| json!({"name": format!("{}/agones-{image}", form.registry)}))
        .collect();
    let comment = |status| {
        let build = json!({
            "id": form.id, "projectId": "agones-images", "status": status,
            "logUrl": format!("https://console.cloud.google.com/cloud-build/builds/{}", form.id),
            "logsBucket": "gs://agones-build-logs",
            "steps": [{"id": "e2e-test", "status": status}],
            "results": {"images": images},
            "substitutions": {"REPO_FULL_NAME": form.repository, "_PR_NUMBER": form.number.to_string(),
                              "COMMIT_SHA": format!("{:0<40}", form.commit)},
        });
        project.write("build.json", build.to_string());
        let run = project.run(&["preview", "build.json", "--config", "bowsprit.toml"]);
        assert_eq!(run.code, 0, "{run:?}");
        run.stdout
    };
    ["SUCCESS", "FAILURE"].map(comment).join("\n========\n\n")
}

#[test]
fn today() {
    let form = Form {
        repository: "googleforgames/agones",
        number: 4148,
        id: "12a334ef-2ffb-4db7-9f36-7753dcadf448",
        commit: "cbc4b92",
        registry: "us-docker.pkg.dev/agones-images/ci",
        images: &[
            "controller:1.49.0-dev-cbc4b92-amd64",
            "extensions:1.49.0-dev-cbc4b92-amd64",
            "sdk:1.49.0-dev-cbc4b92-linux-amd64",
            "ping:1.49.0-dev-cbc4b92-amd64",
            "allocator:1.49.0-dev-cbc4b92-amd64",
        ],
    };
    insta::assert_snapshot!(comments(&form, None));
}

#[test]
fn in_2022() {
    let form = Form {
        repository: "googleforgames/agones",
        number: 2816,
        id: "8271a5f5-2d78-45d1-a512-03c0f2a2b62f",
        commit: "3c0591e",
        registry: "us-docker.pkg.dev/agones-images/ci",
        images: &[
            "controller:1.28.0-3c0591e-amd64",
            "sdk:1.28.0-3c0591e-linux-amd64",
            "ping:1.28.0-3c0591e-amd64",
            "allocator:1.28.0-3c0591e-amd64",
        ],
    };
    insta::assert_snapshot!(comments(&form, Some("agones-2022.md.j2")));
}

#[test]
fn in_2019() {
    let form = Form {
        repository: "GoogleCloudPlatform/agones",
        number: 730,
        id: "07dbee1a-4023-4f2d-bb91-296e39d37e4e",
        commit: "3ad4dfc",
        registry: "gcr.io/agones-images",
        images: &[
            "controller:0.10.0-3ad4dfc",
            "sdk:0.10.0-3ad4dfc",
            "ping:0.10.0-3ad4dfc",
        ],
    };
    insta::assert_snapshot!(comments(&form, Some("agones-2019.md.j2")));
}
