//! The flags of each subcommand, and the fields of the JSON that they print.

use regex::Regex;
use serde_json::Value;

use super::Names;
use crate::service::harness::RBAC;
use crate::support::Project;

/// Lines such as `check --format` and `check --format json`, read from the short help.
pub fn flags() -> Names {
    let project = Project::new(&[]);
    let subcommand_line = Regex::new(r"(?m)^  ([a-z][\w-]*)  ").unwrap();
    let flag_line = Regex::new(r"(?m)^ {2,6}(?:(-\w), )?(--[\w-]+)").unwrap();
    let value_list = Regex::new(r"\[possible\s+values:([^\]]+)\]").unwrap();
    let mut names = Names::new();
    for found in subcommand_line.captures_iter(&project.run(&["-h"]).stdout) {
        let subcommand = &found[1];
        names.insert(subcommand.to_owned());
        let help = project.run(&[subcommand, "-h"]).stdout;
        for flag in flag_line.captures_iter(&help) {
            let long = format!("{subcommand} {}", &flag[2]);
            if let Some(short) = flag.get(1) {
                names.insert(format!("{subcommand} {}", short.as_str()));
            }
            let rest = &help[flag.get(0).unwrap().end()..];
            let description = flag_line.split(rest).next().unwrap();
            if let Some(values) = value_list.captures(description) {
                names.extend(
                    values[1]
                        .split(',')
                        .map(|value| format!("{long} {}", value.trim())),
                );
            }
            names.insert(long);
        }
    }
    names
}

/// These bring out the optional parts of a report.
const SETTINGS: &str = r#"
[[chart]]
path = "chart"
profile = [{ name = "single", set = ["leaderElection=false"] }]
installer = [{ user = "author", helm = 3 }]

[[need]]
account = "beacon-operator"
verbs = ["get", "delete"]
resources = ["nodes"]
namespace = "*"
name = "first"
reason = "an example"

[[waiver]]
verbs = ["delete"]
resources = ["nodes"]
reason = "an example"

[[never]]
account = "beacon-operator"
verbs = ["*"]
resources = ["events"]
"#;

const POD_OF_UNKNOWN_PROGRAM: &str = "
apiVersion: v1
kind: Pod
metadata: {name: exporter}
spec:
  serviceAccountName: beacon-operator
  containers: [{name: exporter, image: vendor.example/exporter, command: [python3, exporter.py]}]
";

const LOG: &str = r#"
secrets "a" is forbidden: User "system:serviceaccount:default:beacon-operator" cannot delete resource "secrets" in API group "" in the namespace "shop"
events is forbidden: User "system:serviceaccount:default:beacon-operator" cannot create resource "events" in API group "" in the namespace "shop"
"#;

/// Lines such as `check .findings[].rule`.
pub fn json_fields() -> Names {
    let project = Project::example();
    project.write(".bowsprit.toml", SETTINGS);
    project.write("chart/templates/exporter.yaml", POD_OF_UNKNOWN_PROGRAM);
    project.write("operator.log", LOG);
    project.commit();
    project.replace(RBAC, "[beacons/status]", "[persistentvolumes]");

    let mut names = Names::new();
    for command in [
        "check",
        "check --base HEAD",
        "needs",
        "explain operator.log --chart chart",
    ] {
        let mut args: Vec<&str> = command.split(' ').collect();
        args.extend(["--format", "json"]);
        add_fields(
            &project.run(&args).json(),
            &format!("{} ", args[0]),
            &mut names,
        );
    }
    names
}

fn add_fields(value: &Value, prefix: &str, names: &mut Names) {
    match value {
        Value::Array(items) => {
            for item in items {
                add_fields(item, &format!("{prefix}[]"), names);
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                let path = format!("{prefix}.{name}");
                add_fields(field, &path, names);
                names.insert(path);
            }
        }
        _ => {}
    }
}
