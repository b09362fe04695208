//! Kustomizations, rendered by the real program.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::*;

const DEFAULT: &str = "config/default/kustomization.yaml";
const ROLE: &str = "config/rbac/role.yaml";
const NAMED: [&str; 2] = ["--kustomize", "config/default"];

fn append(project: &Project, path: &str, text: &str) {
    project.write(path, project.read(path) + text);
}

#[test]
fn a_removed_rule_fails_at_its_source_however_the_kustomization_is_named() {
    let project = Project::kubebuilder_example();
    project.commit();
    let run = check(&project, &[]);
    assert_eq!((run.code, alarms(&run)), (0, vec![]), "{run:?}");

    project.replace(ROLE, STATUS_RULE, "]");
    let by_file = ["--kustomize", "./config/default/kustomization.yaml"];
    for flags in [
        &[][..],
        &NAMED,
        &by_file,
        &["--manifests", "config/default"],
    ] {
        let run = check(&project, &[flags, &["--base", "main"]].concat());
        assert_eq!(alarms(&run), [LACKS_STATUS], "{flags:?} {run:?}");
        let report = run.json();
        assert_eq!(report["charts"], json!(["config/default"]));
        assert_eq!(report["changes"][0]["change"], "removed");
        let finding = &report["findings"][0];
        let account = "system:serviceaccount:beacon-system:beacon-controller-manager";
        assert_eq!(finding["account"], account);
        assert_has(finding["fix"].to_string(), ROLE);
    }
}

#[test]
fn settings_name_a_kustomization_and_its_accounts_by_its_own_namespace() {
    let project = Project::kubebuilder_example();
    let need = need("get", "nodes").replace("'app'", "'beacon-controller-manager'");
    project.write(
        SETTINGS,
        format!("[[chart]]\nkustomize = 'config/default'\n{need}"),
    );
    assert_eq!(
        alarms(&check(&project, &[])),
        ["error declared-need get nodes"]
    );

    let user = "--as=system:serviceaccount:beacon-system:beacon-controller-manager";
    for flags in [&[][..], &NAMED, &["--manifests", "config/default"]] {
        let run = project.run(&[&["can-i", "list", "configmaps", user], flags].concat());
        assert_eq!(run.code, 0, "{run:?}");
    }
}

#[test]
fn a_finding_points_at_the_file_or_the_patch_that_has_the_rule() {
    let project = Project::kubebuilder_example();
    project.replace(ROLE, "[create, patch]", "[create, patch, delete]");
    let place = || check(&project, &NAMED).json()["findings"][0]["evidence"][0].clone();
    assert_eq!(place(), json!({"path": ROLE, "line": 15}));

    // Kustomize 5 itself refuses this old form of `patches`.
    append(&project, DEFAULT, "patches:\n- wider.yaml\n");
    let wider = project.read(ROLE);
    project.replace(ROLE, "patch, delete]", "patch]");
    project.write("config/default/wider.yaml", format!("# A patch.\n{wider}"));
    assert_eq!(
        place(),
        json!({"path": "config/default/wider.yaml", "line": 16})
    );
}

#[test]
fn generators_links_built_in_plugins_and_patched_schemas_render() {
    let project = Project::kubebuilder_example();
    let crd = Project::example().read("chart/crds/beacons.yaml");
    project.write("shared/crd.yaml", crd);
    symlink("../../shared", project.path().join("config/default/linked")).unwrap();
    project.write("shared/settings.env", "MODE=on\n");
    project.write("shared/add.json", r#"[{"op": "add", "path": "/rules/-", "value": {"apiGroups": [""], "resources": ["nodes"], "verbs": ["get"]}}]"#);
    project.write(
        "config/default/plugin.yaml",
        "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: add}\npath: linked/add.json\ntarget: {kind: ClusterRole}\n",
    );
    let more = "\
- linked/crd.yaml
transformers: [plugin.yaml]
configMapGenerator: [{name: settings, envs: [linked/settings.env], files: [linked/add.json]}]
patches:
- target: {kind: CustomResourceDefinition}
  patch: '- {op: remove, path: /spec/versions/0/schema/openAPIV3Schema/properties}'
";
    let text = format!("\u{feff}{}{more}", project.read(DEFAULT));
    project.write(DEFAULT, text.replace('\n', "\r\n"));
    let run = check(&project, &NAMED);
    assert_eq!(findings(&run), ["note unused-grant get nodes"], "{run:?}");
}

#[test]
fn what_is_never_fetched_or_run_is_unchecked_and_does_not_stop_the_chart() {
    let outside = Project::new(&[("secret.yaml", "{kind: Hidden}")]);
    let plugin =
        "transformers:\n- |\n  {apiVersion: example.dev/v1, kind: Shell, metadata: {name: a}}\n";
    let reads_outside =
        "transformers:\n- |\n  {apiVersion: builtin, kind: PatchTransformer, Path: ../../../a}\n";
    let cases = [
        ("- https://example.invalid/base.yaml\n", "is remote"),
        ("Components: [git@example.invalid:org/repo]\n", "is remote"),
        (
            "patches: [{path: 'http://example.invalid/a'}]\n",
            "is remote",
        ),
        ("- ../../../other\n", "leads outside"),
        ("- link.yaml\n", "leads outside"),
        (
            "configMapGenerator: [{name: a, files: [a=link.yaml]}]\n",
            "leads outside",
        ),
        (reads_outside, "leads outside"),
        (plugin, "plugins are never run"),
        ("helmCharts: [{name: a}]\n", "run helm"),
    ];
    let project = Project::example();
    project.add_fixture("config");
    project.commit();
    let link = project.path().join("config/default/link.yaml");
    symlink(outside.path().join("secret.yaml"), link).unwrap();
    let original = project.read(DEFAULT);
    for (addition, cause) in cases {
        project.write(DEFAULT, format!("{original}{addition}"));
        let run = check(&project, &NAMED);
        assert_eq!(run.code, 2, "{addition} {run:?}");
        assert_has(&run.stderr, cause);
        assert_has(run.json()["unchecked"][0]["why"].to_string(), cause);
    }
    let run = check(&project, &["--base", "main"]);
    assert_eq!((run.code, &run.json()["charts"]), (0, &json!(["chart"])));
    assert_has(run.json()["unchecked"][0]["why"].to_string(), "run helm");
}

#[test]
fn loops_floods_and_mistakes_are_refused_with_their_cause() {
    let project = Project::kubebuilder_example();
    for level in 0..20 {
        let next = level + 1;
        let twice = format!("resources: [../{next}, ../{next}/]");
        project.write(&format!("flood/{level}/kustomization.yaml"), twice);
    }
    project.write("flood/20/kustomization.yaml", "resources: []");
    let original = project.read(DEFAULT);
    for (addition, cause) in [
        (
            "- ../default\n",
            "kustomization.yaml:6: `../default` leads in a circle",
        ),
        ("- ../../flood/0\n", "more than 10000 times"),
        (
            "- absent.yaml\n",
            "kustomization.yaml:6: `absent.yaml`: no such file",
        ),
        (
            "resorces: []\n",
            "kustomization.yaml:6: a kustomization has no key `resorces`",
        ),
        ("- [\n", "cannot read this kustomization"),
        ("- ../rbac/role.yaml\n", "does not render: "),
    ] {
        project.write(DEFAULT, format!("{original}{addition}"));
        let run = check(&project, &NAMED);
        assert_eq!(run.code, 2, "{addition} {run:?}");
        assert_has(&run.stderr, cause);
    }
}

#[test]
fn kubectl_renders_it_where_kustomize_is_missing() {
    let programs = Project::new(&[]);
    let kubectl = which::which("kubectl").expect("`make test` installs kubectl");
    symlink(kubectl, programs.path().join("kubectl")).unwrap();
    let project = Project::kubebuilder_example();
    project.replace(ROLE, STATUS_RULE, "]");
    let mut command = crate::support::bowsprit();
    command.current_dir(project.path());
    command.env("PATH", programs.path());
    command.args(["check", "--format", "json"]).args(NAMED);
    let run = Run::from(command.output().unwrap());
    assert_eq!(alarms(&run), [LACKS_STATUS], "{run:?}");
}

#[test]
fn without_the_program_a_discovered_kustomization_is_unchecked() {
    let project = Project::kubebuilder_example();
    project.add_fixture("bundle");
    let mut command = crate::support::bowsprit();
    command.current_dir(project.path()).env("PATH", "");
    let run = Run::from(
        command
            .args(["check", "--format", "json"])
            .output()
            .unwrap(),
    );
    assert_eq!(run.code, 0, "{run:?}");
    assert_eq!(run.json()["unchecked"][0]["what"], "`config/default`");
    assert_has(
        run.json()["unchecked"][0]["why"].to_string(),
        "install kustomize",
    );
}
