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
    assert!(unchecked_with(&text).contains("objects after 24 of one type"));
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

/// Why the analysis of `program` was cut short, with what it still found.
fn limits_and_needs(program: &str) -> (Vec<String>, String) {
    let report = needs(&project(&format!("-- main.go --\n{program}")));
    let mut limits = Vec::new();
    for entry in report["unchecked"].as_array().unwrap() {
        if entry["kind"] == "limit" {
            limits.push(entry["what"].as_str().unwrap().to_owned());
        }
    }
    (limits, summary(&report))
}

const LIST_NODES: &str = "kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})";

#[test]
fn the_161st_implementation_is_followed_and_the_limit_is_reported() {
    let mut program = String::from("type task interface{ Do() }\n");
    let mut tasks = String::new();
    for n in 0..=160 {
        let body = if n == 160 { LIST_NODES } else { "" };
        program += &format!("type t{n} struct{{}}\nfunc (t{n}) Do() {{ {body} }}\n");
        tasks += &format!("t{n}{{}}, ");
    }
    program += &format!("func main() {{ for _, t := range []task{{{tasks}}} {{ t.Do() }} }}");
    let (limits, needs) = limits_and_needs(&program);
    assert_eq!(
        limits,
        ["a variable's values after the first 160, in the program in ."]
    );
    assert_eq!(needs, "nodes cluster likely: list\n");
}

#[test]
fn each_limit_that_leaves_code_out_is_reported() {
    let costly = format!(
        "func costly(n int) {{ if n == 2 {{ {LIST_NODES} }}\n{} }}\n\
         func main() {{ costly(1); costly(2) }}",
        "_ = []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9}\n".repeat(11_000)
    );
    let mut wrappers = format!("type w0 struct{{}}\nfunc (w0) Do() {{ {LIST_NODES} }}\n");
    wrappers.extend((1..10).map(|n| format!("type w{n} struct{{ w{} }}\n", n - 1)));
    wrappers += "func main() { w9{}.Do() }";
    let rules = format!(
        "func main() {{ _ = []rbacv1.PolicyRule{{{}}} }}",
        "{Verbs: nil}, ".repeat(25)
    );
    let commands = "func main() { c := &cobra.Command{}; c.AddCommand(c); c.Execute() }";
    let passes = "func main() { var a, b any; for range 3 { a = b; b = kube } }";
    for (program, limit) in [
        (costly.as_str(), "further calls of costly functions"),
        (&wrappers, "deeply nested wrappers"),
        (&rules, "a variable's objects after 24 of one type"),
        (commands, "subcommands below level 4"),
        (passes, "a loop's passes after the first 2"),
    ] {
        let (limits, _needs) = limits_and_needs(program);
        assert_eq!(limits, [format!("{limit}, in the program in .")]);
    }
}

#[test]
fn build_files_that_are_not_read_are_reported() {
    let project = project(SOUND);
    project.write("Makefile", "# padding\n".repeat(21_000));
    for n in 0..=200 {
        project.write(&format!("hack/{n}.sh"), "true\n");
    }
    let unchecked = needs(&project)["unchecked"].to_string();
    assert!(unchecked.contains("Makefile, which is over 200 kB"));
    assert!(unchecked.contains("the scripts and workflows after the first 200"));
}
