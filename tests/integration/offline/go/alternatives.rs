//! What the source leaves open is settled by the chart's roles.

use super::{needs, project, summary};

/// A program that deletes an object of a library's kind, under a role that names `resource`.
fn deleting(kind: &str, groups: &str, resource: &str) -> serde_json::Value {
    needs(&project(&format!(
        r#"-- objects --
{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: other}},
  rules: [{{apiGroups: [{groups}], resources: [{resource}], verbs: [get]}}]}}
-- main.go --
package main

import (
	toolsv1 "example.dev/tools/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func main() {{
	direct, _ := client.New(nil, client.Options{{}})
	direct.Delete(nil, &toolsv1.{kind}{{}})
}}"#
    )))
}

#[test]
fn a_group_that_the_source_does_not_name_comes_from_the_roles() {
    let report = deleting("Widget", "tools.example.dev", "widgets");
    assert_eq!(
        summary(&report),
        "widgets.tools.example.dev unknown certain: delete\n"
    );
    assert_eq!(report["coverage"][0]["resolved"], 1);
    assert_eq!(report["coverage"][0]["unresolved"], 0);
}

#[test]
fn a_call_is_unchecked_unless_the_roles_name_exactly_one_group() {
    for report in [
        deleting("Widget", "other.example.dev", "gadgets"),
        deleting("Widget", "a.example.dev, b.example.dev", "widgets"),
    ] {
        assert_eq!(summary(&report), "");
        assert_eq!(report["unchecked"][0]["what"], "the API call at main.go:10");
        assert_eq!(report["coverage"][0]["resolved"], 0);
        assert_eq!(report["coverage"][0]["unresolved"], 1);
    }
}

#[test]
fn a_kind_that_ends_in_s_has_the_plural_that_the_roles_use() {
    for plural in ["settings", "settingses"] {
        let report = deleting("Settings", "tools.example.dev", plural);
        assert_eq!(
            summary(&report),
            format!("{plural}.tools.example.dev unknown certain: delete\n")
        );
    }
}

#[test]
fn a_kind_that_no_role_names_is_in_the_group_of_its_package() {
    let needs_of = |package: &str, calls: &str| {
        summary(&needs(&project(&format!(
            r#"-- objects --
{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: other}},
  rules: [{{apiGroups: [sql.example.dev], resources: [databases], verbs: [get]}}]}}
-- main.go --
package main

import (
	tools "example.dev/tools/{package}/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func main() {{
	direct, _ := client.New(nil, client.Options{{}})
	direct.Delete(nil, &tools.User{{}})
	{calls}
}}"#
        ))))
    };
    let guessed = "users.sql.example.dev unknown likely: delete\n";
    assert_eq!(needs_of("apis/sql", ""), guessed);
    assert_eq!(needs_of("sql-operator/api", ""), guessed);
    assert_eq!(needs_of("api", ""), "");
    assert_eq!(
        needs_of("api", "direct.Delete(nil, &tools.Database{})"),
        format!("databases.sql.example.dev unknown certain: delete\n{guessed}")
    );
}

#[test]
fn a_library_with_a_hand_written_client_is_read_like_a_generated_one() {
    let needs_under = |rule: &str| {
        let role = super::grant("boats", "get").replace("['']", "[harbour.acme.io]");
        let role = role.replace("rules: [", &format!("rules: [{rule}"));
        needs(&project(&format!(
            r#"-- objects --
{role}
-- main.go --
package main

import "example.dev/acme/fleet-lib/client"

func main() {{
	api, _ := client.NewForConfig(nil)
	api.Boats("ops").Get(nil, "one", nil)
	api.Cranes("ops").Delete(nil, "one", nil)
}}"#
        )))
    };
    let boats =
        "boats.harbour.acme.io ops likely: get\nboats.harbour.acme.io unknown certain: get\n";
    let cranes = "cranes.harbour.acme.io ops likely: delete\ncranes.harbour.acme.io unknown likely: delete\n";
    assert_eq!(summary(&needs_under("")), format!("{boats}{cranes}"));

    // The guess may be wrong, and this rule the one that grants it.
    let report = needs_under("{apiGroups: [docks.example.dev], resources: ['*'], verbs: ['*']}, ");
    assert_eq!(summary(&report), boats);
    assert_eq!(report["unchecked"][0]["what"], "the API call at main.go:8");
}
