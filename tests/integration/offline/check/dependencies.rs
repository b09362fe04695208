//! Dependencies that are not in a chart's `charts/` directory.

use std::process::Command;

use super::file_server::FileServer;
use super::*;

/// A chart whose roles are all in its dependency, which is in `roles/`.
fn depending_on(repository: &str) -> Project {
    let dependency =
        format!("dependencies:\n- {{name: roles, version: ^1.0.0, repository: '{repository}'}}\n");
    Project::new(&[
        ("chart/Chart.yaml", &format!("{CHART}{dependency}")),
        (WORKLOAD_FILE, WORKLOAD),
        ("roles/Chart.yaml", &CHART.replace("app", "roles")),
        ("roles/templates/rbac.yaml", RBAC),
        (
            SETTINGS,
            &format!("[[chart]]\npath = 'chart'\n{}", need("get", "pods")),
        ),
    ])
}

#[test]
fn a_dependency_in_the_repository_is_copied_in() {
    let run = check(&depending_on("file://../roles"), &[]);
    assert_eq!((run.code, findings(&run)), (0, vec![]), "{run:?}");
    assert_has(
        check(&depending_on("file://../../roles"), &[]).stderr,
        "leads outside the repository",
    );
}

#[test]
fn helmignore_applies_before_the_size_limits_and_to_a_local_dependency() {
    let project = depending_on("file://../roles");
    project.write("chart/.helmignore", "# Not shipped.\r\nmedia/\r\n");
    project.write("chart/media/demo.mov", "");
    let video = std::fs::File::create(project.path().join("chart/media/demo.mov"));
    video.unwrap().set_len(100 << 20).unwrap();
    project.write("roles/.helmignore", "*.draft.yaml\n");
    project.write("roles/templates/new.draft.yaml", "{{ fail \"a draft\" }}");
    let run = check(&project, &[]);
    assert_eq!((run.code, findings(&run)), (0, vec![]), "{run:?}");
}

#[test]
fn a_remote_dependency_is_fetched_only_where_allowed() {
    let server = FileServer::start();
    let url = server.url.clone();
    let project = depending_on(&url);
    let roles = project.path().join("roles");
    for args in [
        ["package", roles.to_str().unwrap()].as_slice(),
        &["repo", "index", "."],
    ] {
        let mut helm = Command::new("helm");
        let output = helm.current_dir(server.files.path()).args(args).output();
        assert!(output.unwrap().status.success());
    }

    let refused = check(&project, &[]);
    assert_has(
        refused.json()["unchecked"].to_string(),
        "is not an allowed repository",
    );
    assert_eq!(
        findings(&refused),
        ["warning declared-need get pods"],
        "the dependency may grant it"
    );
    assert_eq!(server.requests(), 0);

    grow_index(&server.files);
    project.commit();
    project.write("chart/values.yaml", "changed: true\n");
    let allowed = check(&project, &["--allow-repository", &url, "--base", "main"]);
    let downloads = server.requests();
    assert_eq!(
        downloads, 2,
        "the index and the archive, once for both sides"
    );
    assert_eq!(
        (allowed.code, findings(&allowed)),
        (0, vec![]),
        "{allowed:?}"
    );
}

/// Adds other charts until the index is 25 MB, which is the size of Bitnami's.
fn grow_index(project: &Project) {
    let mut entries = "entries:\n  other:\n".to_owned();
    for version in 0.. {
        entries += &format!(
            "  - name: other\n    version: 1.0.{version}\n    apiVersion: v2\n    urls: [other.tgz]\n    \
             keywords: [cache, database, store]\n    annotations: {{category: Database, licenses: MIT}}\n    \
             maintainers: [{{name: author, url: example.dev}}]\n    description: {}\n",
            "word ".repeat(120)
        );
        if entries.len() > 25_000_000 {
            break;
        }
    }
    project.replace("index.yaml", "entries:\n", &entries);
}

/// A large index only sometimes dies under a render's limits, so this looks at the limits themselves.
#[cfg(target_os = "linux")]
#[test]
fn a_download_gets_more_time_and_memory_than_a_render() {
    use std::os::unix::fs::PermissionsExt;

    let script = format!(
        r#"#!/bin/sh
        [ "$1" = pull ] || exec '{}' "$@"
        echo "$(ulimit -t) s, $(($(ulimit -d) / 1024)) MiB, GOMEMLIMIT ${{GOMEMLIMIT:-unset}}" >&2
        exit 1"#,
        which::which("helm").unwrap().display()
    );
    let tools = Project::new(&[("helm", &script)]);
    let executable = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(tools.path().join("helm"), executable).unwrap();
    let path = std::env::var("PATH").unwrap();

    let server = FileServer::start();
    let project = depending_on(&server.url);
    let output = crate::support::bowsprit()
        .current_dir(project.path())
        .env("PATH", format!("{}:{path}", tools.path().display()))
        .args(["check", "--format", "json"])
        .args(["--allow-repository", &server.url])
        .output();
    let report = Run::from(output.unwrap()).json();
    assert_has(
        report["unchecked"].to_string(),
        "120 s, 2048 MiB, GOMEMLIMIT unset",
    );
}

#[test]
fn a_library_beside_the_chart_stands_in_for_its_published_copy() {
    let project = project();
    let dependency = "dependencies: [{name: common, version: '1.2.*', repository: 'oci://example.invalid/charts'}]";
    project.write("chart/Chart.yaml", format!("{CHART}{dependency}"));
    project.replace(
        RBAC_FILE,
        "[get, list]",
        r#"{{ include "common.verbs" . }}"#,
    );
    let helper = r#"{{ define "common.verbs" }}[get]{{ end }}"#;
    project.write("common/templates/_verbs.tpl", helper);
    for (version, code) in [("1.2.3", 0), ("2.0.0", 2)] {
        let library = format!("apiVersion: v2\nname: common\ntype: library\nversion: {version}");
        project.write("common/Chart.yaml", library);
        assert_eq!(check(&project, &[]).code, code, "{version}");
    }
}
