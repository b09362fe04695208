//! The install command for each way in which packages name their images. Every command is rendered.

use std::collections::BTreeSet;
use std::process::Command;

use regex::Regex;
use serde_json::json;

use super::assert_says;
use crate::support::Project;

const BUILT: &str = "ci.example/pr/app:abc1234";

/// A project whose chart has `values`, and a pod with a container for each of `images`.
fn chart(values: &str, images: &[&str]) -> Project {
    let project = Project::new(&[]);
    add_chart(&project, "chart", values, images);
    project
}

fn add_chart(project: &Project, directory: &str, values: &str, images: &[&str]) {
    let mut pod =
        "apiVersion: v1\nkind: Pod\nmetadata: {name: app}\nspec:\n  containers:\n".to_owned();
    for (index, image) in images.iter().enumerate() {
        let image = image.replace("$.", ".Values.");
        pod += &format!("  - name: c{index}\n    image: {image}\n");
    }
    let name = directory.rsplit('/').next().unwrap();
    let chart_yaml = format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\nappVersion: 1.0.0\n");
    project.write(&format!("{directory}/Chart.yaml"), chart_yaml);
    project.write(&format!("{directory}/values.yaml"), values);
    project.write(&format!("{directory}/templates/pod.yaml"), pod);
}

fn comment(project: &Project, built: &[&str]) -> String {
    let images: Vec<_> = built.iter().map(|name| json!({"name": name})).collect();
    let build = json!({
        "id": "1", "status": "SUCCESS", "results": {"images": images},
        "substitutions": {"COMMIT_SHA": "abc1234".repeat(6)[..40], "_PR_NUMBER": "7"},
    });
    project.write("build.json", build.to_string());
    let run = project.run(&["preview", "build.json", "--checkout", "."]);
    assert_eq!(run.code, 0, "{}", run.stderr);
    run.stdout
}

/// Runs the comment's commands with `verb` replaced by one that only renders, and returns the images.
fn rendered_images(
    project: &Project,
    comment: &str,
    verb: &str,
    renders: &str,
) -> BTreeSet<String> {
    assert_says(comment, &[verb]);
    let block = comment.split("```").nth(1).unwrap();
    let (_, after_checkout) = block.split_once("--detach").unwrap();
    let (_, script) = after_checkout.split_once('\n').unwrap();
    let scratch = tempfile::tempdir().unwrap();
    let output = Command::new("sh")
        .args([
            "-ec",
            &script
                .replace(verb, renders)
                .replace("kubectl kustomize", "kustomize build"),
        ])
        .env("TMPDIR", scratch.path())
        .current_dir(project.path())
        .output()
        .unwrap();
    assert!(output.status.success(), "{comment}\n{output:?}");
    let image = Regex::new(r"(?m)(?:image|value): (\S+)$").unwrap();
    let output = String::from_utf8(output.stdout).unwrap();
    image
        .captures_iter(&output)
        .map(|found| found[1].to_owned())
        .collect()
}

/// Returns the comment.
#[track_caller]
fn assert_installs(project: &Project, built: &[&str], expected: &[&str]) -> String {
    let comment = comment(project, built);
    let images = rendered_images(project, &comment, "helm upgrade --install", "helm template");
    let expected = expected.iter().map(|image| image.to_string()).collect();
    assert_eq!(images, expected, "{comment}");
    comment
}

#[track_caller]
fn assert_only_pulls(project: &Project, built: &str, why: &str) {
    let comment = comment(project, &[built]);
    assert_says(&comment, &[&format!("docker pull {built}"), why]);
    assert!(!comment.contains("helm upgrade"), "{comment}");
}

#[test]
fn each_usual_way_to_name_an_image_is_understood() {
    let digest = format!("sha256:{}", "a".repeat(64));
    let pinned = format!("image: {{repository: o.example/app, tag: v1, digest: '{digest}'}}");
    for (values, image) in [
        ("image: o.example/app:v1", "{{ $.image }}"),
        (
            "image: {registry: o.example, repository: team/app}",
            "{{ $.image.registry }}/{{ $.image.repository }}:{{ $.image.tag | default .Chart.AppVersion }}",
        ),
        (
            "global: {hub: o.example/team, tag: v1}",
            "{{ $.global.hub }}/app:{{ $.global.tag }}",
        ),
        (
            &pinned,
            "{{ $.image.repository }}{{ if $.image.digest }}@{{ $.image.digest }}{{ else }}:{{ $.image.tag }}{{ end }}",
        ),
        (
            "image: {override: ''}",
            "{{ $.image.override | default \"o.example/app:v1\" }}",
        ),
        (
            "image: {repository: '', tag: v1}",
            "{{ required \"give one\" $.image.repository }}:{{ $.image.tag }}",
        ),
    ] {
        let project = chart(values, &[image, "busybox:1"]);
        assert_installs(&project, &[BUILT], &[BUILT, "busybox:1"]);
    }

    let by_digest = format!("ci.example/pr/app@{digest}");
    let image = "{{ $.image.repository }}{{ with $.image.digest }}@{{ . }}{{ else }}:v1{{ end }}";
    let project = chart("image: {repository: o.example/app}", &[image]);
    assert_installs(&project, &[&by_digest], &[&by_digest]);
}

#[test]
fn a_shared_value_is_used_only_if_no_other_image_changes() {
    let project = chart(
        "image: {registry: o.example/team, tag: v1, app: {}, agent: {}, sdk: {}}",
        &[
            "{{ $.image.registry }}/app:{{ $.image.app.tag | default $.image.tag }}",
            "{{ $.image.registry }}/agent:{{ $.image.tag }}
    env:
    - name: SIDECAR
      value: {{ .Values.image.registry }}/sdk:{{ $.image.sdk.tag | default $.image.tag }}",
        ],
    );
    let all = [
        "ci.example/pr/app:2-amd64",
        "ci.example/pr/agent:2-amd64",
        "ci.example/pr/sdk:2-linux-amd64",
    ];
    let built = [&["ci.example/pr/app:2-arm64"], &all[..]].concat();
    let comment = assert_installs(&project, &built, &all);
    assert_eq!(comment.matches("--set-string").count(), 3, "{comment}");
    assert_says(&comment, &["for `amd64` nodes"]);

    let agent = "o.example/team/agent:v2";
    let expected = [agent, "o.example/team/app:v1", "o.example/team/sdk:v1"];
    let comment = assert_installs(&project, &[agent], &expected);
    assert_says(
        &comment,
        &["did not replace `o.example/team/app` and `o.example/team/sdk`"],
    );

    assert_only_pulls(&project, BUILT, "leave its other images as they are");
    assert_only_pulls(
        &project,
        "ci.example/pr/app-e2e:1",
        "No image in `chart` has the name",
    );
}

#[test]
fn no_command_is_given_that_would_not_run_the_image() {
    let values = "image: {repository: o.example/app, tag: 1.0.0}";
    for image in [
        "o.example/app:v1",
        "{{ $.image.repository }}:v{{ $.image.tag }}",
        "{{ $.image.repository }}:{{ $.image.tag | trunc 5 }}",
    ] {
        assert_only_pulls(&chart(values, &[image]), BUILT, "No settings were found");
    }
    assert_only_pulls(
        &chart(values, &["{{ end }}"]),
        BUILT,
        "`chart` does not render",
    );
    assert_only_pulls(&Project::new(&[]), BUILT, "no chart or kustomization");

    let compares = "{{ $.image.repository }}:{{ $.image.tag }}{{ if semverCompare \"<1\" $.image.tag }}-old{{ end }}";
    let project = chart(values, &[compares]);
    assert_only_pulls(&project, BUILT, "No settings were found");
    let release = "ci.example/pr/app:2.0.0";
    assert_installs(&project, &[release], &[release]);
}

#[test]
fn the_settings_and_every_chart_that_is_needed_are_in_the_command() {
    let project = Project::new(&[("ci.yaml", "helper: o.example/helper:2")]);
    let values = "image: o.example/app:v1\nhelper: o.example/helper:1";
    add_chart(
        &project,
        "charts/app",
        values,
        &["{{ $.image }}", "{{ $.helper }}"],
    );
    add_chart(&project, "charts/all-in-one", values, &["{{ $.image }}"]);
    add_chart(&project, "charts/parent", "", &["busybox:1"]);
    add_chart(
        &project,
        "common/agent",
        "image: o.example/agent:v1",
        &["{{ $.image }}"],
    );
    let dependency =
        "dependencies: [{name: agent, version: 1.0.0, repository: 'file://../../common/agent'}]";
    let chart_yaml = project.read("charts/parent/Chart.yaml") + dependency;
    project.write("charts/parent/Chart.yaml", chart_yaml);
    let settings = "
        [[chart]]
        path = 'charts/all-in-one'
        [[chart]]
        path = 'charts/app'
        release = 'mine'
        namespace = 'system'
        values = ['ci.yaml']
        set = ['motto=$(touch pwned); a b']
        [[chart]]
        path = 'charts/parent'";
    project.write(".bowsprit.toml", settings);

    let agent = "ci.example/pr/agent-ci:1";
    let expected = [BUILT, agent, "o.example/helper:2", "busybox:1"];
    let comment = assert_installs(&project, &[BUILT, agent], &expected);
    assert_says(
        &comment,
        &["mine ./charts/app", "--namespace system --create-namespace"],
    );
    assert!(!comment.contains("all-in-one"), "{comment}");
    assert!(!project.path().join("pwned").exists());
}

#[test]
fn a_test_pod_is_never_pointed_at_an_image_that_was_not_built() {
    let values = "image: {repository: o.example/app, tag: v1}\ntests: {enabled: true}";
    let project = chart(values, &["{{ $.image.repository }}:{{ $.image.tag }}"]);
    let test_pod = "{{ if .Values.tests.enabled }}
apiVersion: v1
kind: Pod
metadata: {name: test, annotations: {helm.sh/hook: test}}
spec:
  containers:
  - image: {{ .Values.image.repository }}
{{ end }}";
    project.write("chart/templates/test.yaml", test_pod);
    assert_installs(&project, &[BUILT], &[BUILT]);
    project.replace("chart/templates/test.yaml", ".Values.tests.enabled", "true");
    assert_only_pulls(&project, BUILT, "No settings were found");
}

#[test]
fn a_kustomization_is_installed_through_an_overlay_outside_the_clone() {
    const APPLY: &str = "kubectl apply --server-side -f -";
    let project = Project::kubebuilder_example();
    let comment_on_example = comment(&project, &[BUILT, "ci.example/pr/app-bundle:abc1234"]);
    let images = rendered_images(&project, &comment_on_example, APPLY, "cat");
    assert!(images.contains(BUILT), "{comment_on_example}");

    // This one pins a digest, has a second image, and takes a file from above its directory.
    let pod = format!(
        "apiVersion: v1\nkind: Pod\nmetadata: {{name: app}}\nspec:\n  containers:\n  \
         - {{name: a, image: 'o.example/app:v1@sha256:{}'}}\n  - {{name: b, image: 'busybox:1'}}",
        "a".repeat(64)
    );
    let project = Project::new(&[
        ("pod.yaml", &pod),
        ("deploy/kustomization.yaml", "resources: [../pod.yaml]"),
        (".bowsprit.toml", "[[chart]]\nkustomize = 'deploy'"),
    ]);
    let built = "ci.example/pr/app:1234567";
    let images = rendered_images(&project, &comment(&project, &[built]), APPLY, "cat");
    assert_eq!(
        images,
        BTreeSet::from([built, "busybox:1"].map(String::from))
    );

    project.write("deploy/kustomization.yaml", "resources: [../../pod.yaml]");
    assert_only_pulls(&project, BUILT, "`deploy` does not render");
}

#[test]
fn a_value_that_only_the_user_knows_is_asked_for() {
    let image = "{{ $.image }} # {{ required \"name it\" $.clusterName }}";
    let comment = comment(&chart("image: o.example/app:v1", &[image]), &[BUILT]);
    assert_says(
        &comment,
        &[&format!("image={BUILT}"), "needs your own `clusterName`"],
    );
    assert!(!comment.contains("bowspritunset"), "{comment}");
}

#[test]
fn text_that_is_not_safe_to_paste_never_reaches_the_command() {
    let project = chart(
        "'a;id;image': o.example/app:v1",
        &["{{ index .Values \"a;id;image\" }}"],
    );
    assert_only_pulls(&project, BUILT, "No settings were found");

    let project = chart("image: o.example/app:v1", &["{{ $.image }}"]);
    let comment = comment(
        &project,
        &["ci.example/app:1,x=y", "ci.example/app:$(id)", "--help"],
    );
    assert!(!comment.contains("```"), "{comment}");
    for setting in [
        "release = '--post-renderer=x'",
        "namespace = 'a b'",
        "set = [\"a='\"]",
    ] {
        project.write(
            ".bowsprit.toml",
            format!("[[chart]]\npath = 'chart'\n{setting}"),
        );
        assert_only_pulls(&project, BUILT, "not safe to paste");
    }
}
