//! `check --fix`, and the same fixes as a patch.

use super::*;
use crate::support::git;

const OWN_RULE: &str = "  - apiGroups: ['']\n    resources: [pods]\n    verbs: [get, list]\n";

#[test]
fn a_rule_is_extended_in_its_own_style_only_where_that_adds_nothing_else() {
    let block = "  # Pods.\n  - apiGroups:\n    - \"\"\n    resources:\n    - pods\n    verbs:\n    - \"get\" # one\n";
    let new_rule = "  - apiGroups: [\"\"]\n    resources: [\"pods\"]\n    verbs: [\"watch\"]\n";
    let two_resources = OWN_RULE.replace("[pods]", "[pods, nodes]");
    let conditional = format!("  {{{{- if true }}}}\n{OWN_RULE}  {{{{- end }}}}\n");
    let watch_nodes = "  - {apiGroups: [''], resources: ['nodes'], verbs: [watch]} # why\n";
    for (before, after) in [
        (OWN_RULE, OWN_RULE.replace("list]", "list, watch]")),
        (block, format!("{block}    - \"watch\"\n")),
        (
            watch_nodes,
            watch_nodes.replace("'nodes'", "'nodes', 'pods'"),
        ),
        (&two_resources, format!("{new_rule}{two_resources}")),
        (&conditional, format!("{new_rule}{conditional}")),
    ] {
        let project = project();
        let saved_on_windows = |rules: &str| RBAC.replace(OWN_RULE, rules).replace('\n', "\r\n");
        project.write(RBAC_FILE, saved_on_windows(before));
        project.write(SETTINGS, need("watch", "pods"));
        let run = check(&project, &["--fix"]);
        assert_eq!((run.code, findings(&run)), (0, vec![]), "{run:?}");
        assert_has(run.stderr, "fixed: `default/app` lacks `watch` on `pods`");
        assert_eq!(project.read(RBAC_FILE), saved_on_windows(&after));
    }
}

/// It has two errors that can be fixed, a risky one, and a waived one.
fn project_with_several_errors() -> Project {
    let project = project();
    let settings = [
        need("watch', 'delete", "pods"),
        need("create", "events") + "namespace = 'other'\n",
        need("get", "secrets"),
        "[[waiver]]\nverbs = ['delete']\nresources = ['pods']\nreason = 'never'\n".to_owned(),
    ];
    project.write(SETTINGS, settings.concat());
    project
}

#[test]
fn risky_and_waived_permissions_are_not_granted() {
    let project = project_with_several_errors();
    project.commit();
    let run = check(&project, &["--fix"]);
    assert_eq!(
        (run.code, findings(&run)),
        (1, vec!["error declared-need get secrets".into()])
    );
    assert_has(run.stderr, "granting it is a risk: can read secrets");
    let changes = check(&project, &["--base", "HEAD"]).json()["changes"].clone();
    let changes = changes.as_array().unwrap().iter();
    let gained: Vec<String> = changes
        .map(|change| format!("{} {}", change["verb"], change["namespace"]))
        .collect();
    assert_eq!(gained, [r#""create" "other""#, r#""watch" null"#]);
}

/// Pastes the comment's patch into the command that the comment names.
fn apply_patch_of_comment(project: &Project) -> String {
    let comment = project.run(&["check", "--format", "markdown"]).stdout;
    let between = |start: &str, end: &str| {
        let (_, rest) = comment.split_once(start).expect(&comment);
        rest.split_once(end).unwrap().0
    };
    project.write("fix.patch", between("```diff\n", "```"));
    let mut command: Vec<&str> = between("Paste this into `git ", "`").split(' ').collect();
    command.push("fix.patch");
    git(project.path(), &command);
    comment
}

#[test]
fn the_comments_patch_does_what_fix_does() {
    for ending in ["\n", "\r\n"] {
        let project = project_with_several_errors();
        project.write(RBAC_FILE, RBAC.trim_end().replace('\n', ending));
        project.commit();
        let comment = apply_patch_of_comment(&project);
        assert_has(comment, "It leaves out the risky grants");
        assert_eq!(
            findings(&check(&project, &[])),
            ["error declared-need get secrets"]
        );
    }
}

#[test]
fn nothing_is_written_through_a_link_or_for_a_name_that_a_template_would_run() {
    let project = project();
    project.write(SETTINGS, need("watch", "pods") + "name = '{{ fail 1 }}'");
    let run = check(&project, &["--fix"]);
    assert_has(run.stderr, "characters that a template could act on");
    assert_eq!(project.read(RBAC_FILE), RBAC);

    project.write(SETTINGS, need("watch", "pods") + "namespace = 'other'");
    project.write("notes.txt", "");
    let link = project.path().join("chart/templates/app-watch-pods.yaml");
    std::os::unix::fs::symlink("../../notes.txt", link).unwrap();
    let run = check(&project, &["--fix"]);
    assert_has(run.stderr, "is not a plain file of this checkout");
    assert_eq!(project.read("notes.txt"), "");
}

const CONTROLLER: &str = "pkg/controller/beacon.go";
const STATUS_MARKER: &str =
    "// +kubebuilder:rbac:groups=example.dev,resources=beacons/status,verbs=update\n";

/// The example operator, whose chart reads a ClusterRole that controller-gen writes, directly or
/// through `recipe`. The role lacks `update` on `beacons/status`.
fn generated_project(recipe: &str) -> Project {
    let project = Project::example();
    let rbac = project
        .read(RBAC_FILE)
        .replace("beacons/status", "beacons/finalizers");
    let (role, rest) = rbac.split_once("---\n").unwrap();
    project.write("chart/generated/role.yaml", role);
    project.write("config/rbac/role.yaml", role);
    let reads_role = "{{ .Files.Get \"generated/role.yaml\" }}";
    project.write("chart/templates/role.yaml", reads_role);
    project.write(RBAC_FILE, rest);
    let markers = "\
// +kubebuilder:rbac:groups=core,resources=configmaps;events,verbs=*
// +kubebuilder:rbac:groups=example.dev,resources=beacons;beacons/finalizers,verbs=list;watch;update

type BeaconReconciler";
    project.replace(CONTROLLER, "type BeaconReconciler", markers);
    project.write("Makefile", format!("OUT ?= chart/generated\n{recipe}"));
    project.commit();
    project
}

#[test]
fn the_fix_for_a_generated_role_is_a_marker_and_the_make_target() {
    let direct = "rbac: tools ## Roles\n\t$(GEN) rbac:roleName=a \\\n\t\toutput:rbac:dir=$(OUT)\n";
    let copied = "manifests:\n\t$(GEN) rbac:roleName=a\nchart:\n\tcp config/rbac/role.yaml $(OUT)/role.yaml\n";
    for (recipe, command) in [
        (direct, "`make rbac`"),
        (copied, "`make manifests` and `make chart`"),
    ] {
        let project = generated_project(recipe);
        let run = check(&project, &["--fix"]);
        assert_has(&run.stderr, &format!("now run {command}"));
        assert_eq!(git(project.path(), &["diff", "--name-only"]), CONTROLLER);
        let fixed = project.read(CONTROLLER);
        assert_has(&fixed, &format!("verbs=list;watch;update\n{STATUS_MARKER}"));

        // The role has not been regenerated, so the error stays, and the marker is not repeated.
        assert_eq!(run.code, 1);
        assert_eq!(run.json()["findings"][0]["regenerate"], command);
        check(&project, &["--fix"]);
        assert_eq!(project.read(CONTROLLER), fixed);

        git(project.path(), &["checkout", "-q", "."]);
        let comment = apply_patch_of_comment(&project);
        assert_has(
            comment,
            &format!("then run {command}:\n\n```go\n{STATUS_MARKER}"),
        );
        assert_eq!(project.read(CONTROLLER), fixed);
    }
}

#[test]
fn a_chart_that_is_kept_by_hand_beside_a_generated_role_is_edited() {
    let compares = "verify:\n\tdiff config/rbac/role.yaml chart/templates/role.yaml\n";
    let project = generated_project(&format!("manifests:\n\t$(GEN) rbac:roleName=a\n{compares}"));
    let role = project.read("config/rbac/role.yaml");
    project.write("chart/templates/role.yaml", role);
    assert_eq!(check(&project, &["--fix"]).code, 0);
    assert_eq!(
        git(project.path(), &["diff", "--name-only"]),
        "chart/templates/role.yaml"
    );

    // With a script that copies the generated files, it is no longer kept by hand.
    project.write(
        "chart/templates/role.yaml",
        project.read("config/rbac/role.yaml"),
    );
    let script = "for f in config/rbac/*; do cp $f chart/templates; done";
    project.write("hack/chart.sh", script);
    assert_eq!(
        check(&project, &[]).json()["findings"][0]["regenerate"],
        "`make manifests` and `hack/chart.sh`"
    );
}

const ROLE: &str = "config/rbac/role.yaml";
const BOTH_SUBRESOURCES: &str = "[beacons/finalizers, beacons/status]";

#[test]
fn a_kustomization_a_bundle_and_plain_yaml_are_fixed_in_their_source_files() {
    let csv = "bundle/manifests/beacon.clusterserviceversion.yaml";
    for (flag, path, file) in [
        ("--kustomize", "config/default", ROLE),
        ("--bundle", "bundle", csv),
        ("--manifests", "deploy", "deploy/rbac.yaml"),
    ] {
        let project = Project::kubebuilder_example();
        project.add_fixture("bundle");
        project.add_fixture("deploy");
        let sound = project.read(file);
        project.replace(file, BOTH_SUBRESOURCES, "[beacons/finalizers]");
        let run = check(&project, &[flag, path, "--fix"]);
        assert_eq!(run.code, 0, "{run:?}");
        assert_eq!(project.read(file), sound);
    }
}

#[test]
fn a_kubebuilder_project_gets_a_marker_and_its_role_is_left_alone() {
    let project = Project::kubebuilder_example();
    project.replace(ROLE, BOTH_SUBRESOURCES, "[beacons/finalizers]");
    let marker = "// +kubebuilder:rbac:groups=example.dev,resources=beacons,verbs=list;watch\n";
    let declaration = "type BeaconReconciler";
    project.replace(CONTROLLER, declaration, &format!("{marker}\n{declaration}"));
    let recipe = "manifests: controller-gen\n\t$(CONTROLLER_GEN) rbac:roleName=manager-role crd\n";
    project.write("Makefile", recipe);
    project.commit();
    let run = check(&project, &["--fix"]);
    assert_has(run.stderr, "now run `make manifests`");
    assert_eq!(git(project.path(), &["diff", "--name-only"]), CONTROLLER);
    assert_has(
        project.read(CONTROLLER),
        &format!("{marker}{STATUS_MARKER}"),
    );
}
