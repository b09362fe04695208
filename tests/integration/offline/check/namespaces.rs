//! A chart that only works in one namespace, when nobody has named one.

use super::*;

const GUIDE: &str = "```\nhelm upgrade --install app ./chart \\\r\n  --namespace beacons\n```\n";
const ERROR: &str = "error wrong-namespace";
const WARNING: &str = "warning wrong-namespace";

fn with_fixed_subject() -> Project {
    let project = project();
    project.replace(RBAC_FILE, "{{ .Release.Namespace }}", "beacons");
    project
}

#[test]
fn an_error_that_goes_away_in_the_documented_namespace_is_a_warning() {
    let project = with_fixed_subject();
    assert_eq!(findings(&check(&project, &[])), [ERROR]);

    project.write("README.md", GUIDE);
    let run = check(&project, &[]);
    assert_eq!(findings(&run), [WARNING]);
    assert_has(message(&run), "does not happen in the namespace `beacons`");
    assert_eq!(findings(&check(&project, &["-n", "default"])), [ERROR]);
    assert_eq!(findings(&check(&project, &["-n", "beacons"])), [""; 0]);
}

#[test]
fn an_error_that_the_chart_has_there_too_stays() {
    let project = with_fixed_subject();
    project.write("docs/install.md", GUIDE);
    project.replace(
        RBAC_FILE,
        "ClusterRole, name: app}",
        "ClusterRole, name: gone}",
    );
    assert_eq!(
        findings(&check(&project, &[])),
        ["error missing-role", WARNING]
    );
}

#[test]
fn a_change_cannot_excuse_itself_by_rewriting_the_guide() {
    let project = project();
    project.commit();
    project.replace(RBAC_FILE, "{{ .Release.Namespace }}", "beacons");
    project.write("README.md", GUIDE);
    assert_eq!(findings(&check(&project, &["--base", "main"])), [ERROR]);
}

#[test]
fn a_chart_whose_pod_and_account_are_in_a_fixed_namespace_is_meant_for_it() {
    let project = project();
    project.commit();
    let fixed = WORKLOAD.replace(
        "metadata:\n  name: app",
        "metadata:\n  name: app\n  namespace: beacons",
    );
    project.write(WORKLOAD_FILE, fixed);
    assert_eq!(findings(&check(&project, &[])), [WARNING]);
    assert_eq!(findings(&check(&project, &["--base", "main"])), [ERROR]);
}
