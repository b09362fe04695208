//! Go that cannot be read or followed is unchecked, and stops nothing else.

use super::{needs, project, summary};

const SOUND: &str = "-- main.go --\nfunc main() {\n\tkubernetes.NewForConfigOrDie(nil).CoreV1().Nodes().List(ctx, metav1.ListOptions{})\n\tother()\n}";

/// Why something was not checked, given this beside a sound file.
fn unchecked_with(other: &str) -> String {
    let project = project(SOUND);
    project.write("other.go", format!("package main\n{other}\n"));
    let report = needs(&project);
    assert_eq!(summary(&report), "nodes cluster certain: list\n");
    report["unchecked"].to_string()
}

#[test]
fn a_file_that_does_not_parse() {
    assert!(unchecked_with("func other( { ] if").contains("does not parse as Go at line 2"));
}

#[test]
fn a_huge_file() {
    assert!(unchecked_with(&"var _ = 1\n".repeat(120_000)).contains("larger than 1 MiB"));
}

#[test]
fn deep_nesting() {
    let text = format!(
        "func other() {{ _ = {}1{} }}",
        "(".repeat(20_000),
        ")".repeat(20_000)
    );
    assert!(unchecked_with(&text).contains("nested too deeply"));
}

#[test]
fn cycles_and_long_chains_end() {
    let mut text = String::from(
        "type a = b\ntype b = a\ntype c struct{ *c }\nvar x = y\nvar y = x\n\
         func grow(s string, v *c) { grow(s+s, &c{v}); v.missing() }\nfunc other() { var _ a; grow(x+\"a\", nil); f0() }\n",
    );
    text.extend((0..3000).map(|n| format!("func f{n}() {{ f{}() }}\n", n + 1)));
    assert_eq!(unchecked_with(&text), "[]");
}

#[test]
fn new_takes_an_expression() {
    assert_eq!(
        unchecked_with("func other() { _ = new(len(\"a\") + 1); _ = new([]byte) }"),
        "[]"
    );
}

#[test]
fn a_kind_from_run_time_is_unchecked() {
    let project = project(
        "-- main.go --\nfunc main() { dynamic.NewForConfigOrDie(nil).Resource(lookup.Any()).List(ctx, metav1.ListOptions{}) }",
    );
    let report = needs(&project);
    assert_eq!(report["coverage"][0]["unresolved"], 1);
    assert!(
        report["unchecked"][0]["what"]
            .as_str()
            .unwrap()
            .starts_with("the API call at main.go:")
    );
}

#[test]
fn containers_past_the_limit_are_unchecked() {
    let others: String = (0..200)
        .map(|n| super::deployment(&format!("a{n}"), "image: example.dev/beacon"))
        .collect();
    let report = needs(&project(&format!(
        "-- objects --\n{others}\n-- main.go --\nfunc main() {{}}"
    )));
    assert!(
        report["unchecked"]
            .to_string()
            .contains("only a chart's first 200 containers are read")
    );
}
