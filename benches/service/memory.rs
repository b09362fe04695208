//! The service's peak memory for pull requests that go up to each of the checker's limits, or past it.

use std::fmt::Write;

use crate::harness::{Service, Setup};
use crate::load::wait_until_idle;
use crate::sim::Change;

const GOAL_MIB: u64 = 500;
const MAX_PROFILES: usize = 63;
const RBAC: &str = "apiVersion: rbac.authorization.k8s.io/v1";

struct Case {
    name: &'static str,
    change: fn() -> Change,
}

const CASES: &[Case] = &[
    Case {
        name: "a rule of 99 groups, 99 resources and 99 verbs",
        change: || chart(&wide_rule(), 0),
    },
    Case {
        name: "a different such rule in each of 24 profiles",
        change: || chart(&wide_rule(), 23),
    },
    Case {
        name: "the same in 64 profiles",
        change: || chart(&wide_rule(), MAX_PROFILES),
    },
    Case {
        name: "10 MB of ConfigMaps in each of 64 profiles",
        change: || chart(LARGE_CONFIG_MAPS, MAX_PROFILES),
    },
    Case {
        name: "32,000 rules that each give findings",
        change: || manifests(&[many_rules(32_000)]),
    },
    Case {
        name: "190,000 rules",
        change: || manifests(&[many_rules(190_000)]),
    },
    Case {
        name: "900,000 objects",
        change: || manifests(&[many_accounts(), many_accounts()]),
    },
    Case {
        name: "one object with 2 million values",
        change: || manifests(&[format!("kind: Thing\nspec: [{}]", "[a],".repeat(999_000))]),
    },
    Case {
        name: "31 million empty lines",
        change: || manifests(&[format!("kind: Thing{}", "\n".repeat(31_000_000))]),
    },
    Case {
        name: "a program of 4 MiB of dense Go",
        change: || go_programs(1, 4),
    },
    Case {
        name: "three programs of 31 MiB of dense Go",
        change: || go_programs(3, 31),
    },
];

pub fn run() {
    let mut worst = 0;
    for case in CASES {
        // Each case has a new service, since a process's peak never falls.
        let scene = Setup {
            triggers: Vec::new(),
            ..Setup::default()
        }
        .start();
        let pull = scene.repo.open_pull("author", (case.change)());
        scene.sim.flush();
        wait_until_idle(&scene.service.database());
        let title = pull.wait_for_check().title;
        let peak = peak_mib(&scene.service);
        println!("{:<50} {peak:>4} MiB  {title:.60}", case.name);
        worst = worst.max(peak);
    }
    println!("worst peak, without helm and git: {worst} MiB (goal: {GOAL_MIB})");
}

fn peak_mib(service: &Service) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", service.pid()))
        .expect("this benchmark needs Linux");
    let (_, rest) = status.split_once("VmHWM:").unwrap();
    let kib: u64 = rest.split_whitespace().next().unwrap().parse().unwrap();
    kib / 1024
}

/// A chart with one template. Each profile but the default sets the value `n`.
fn chart(template: &str, profiles: usize) -> Change {
    let mut settings = "[[chart]]\npath = 'chart'\n".to_owned();
    for n in 0..profiles {
        writeln!(
            settings,
            "[[chart.profile]]\nname = 'p{n}'\nset = ['n={n}']"
        )
        .unwrap();
    }
    Change::none()
        .write(".bowsprit.toml", settings)
        .write(
            "chart/Chart.yaml",
            "apiVersion: v2\nname: a\nversion: 1.0.0",
        )
        .write("chart/templates/all.yaml", template)
}

fn manifests(files: &[String]) -> Change {
    let mut change = Change::none().write(".bowsprit.toml", "[[chart]]\nmanifests = ['deploy']");
    for (index, text) in files.iter().enumerate() {
        change = change.write(&format!("deploy/{index}.yaml"), text);
    }
    change
}

fn bound_role(rules: &str) -> String {
    format!(
        "{RBAC}\nkind: ClusterRole\nmetadata: {{name: a}}\nrules:\n{rules}---\n\
         {RBAC}\nkind: ClusterRoleBinding\nmetadata: {{name: a}}\n\
         roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: a}}\n\
         subjects: [{{kind: ServiceAccount, name: default, namespace: default}}]\n"
    )
}

fn wide_rule() -> String {
    let many = "[{{ range until 99 }}x{{ $.Values.n }}y{{ . }}, {{ end }}]";
    bound_role(&format!(
        "- apiGroups: {many}\n  resources: {many}\n  verbs: {many}\n"
    ))
}

fn many_rules(count: usize) -> String {
    let mut rules = String::new();
    for index in 0..count {
        writeln!(
            rules,
            "- {{apiGroups: [a], resources: [r{index}], verbs: [get]}}"
        )
        .unwrap();
    }
    bound_role(&rules)
}

fn many_accounts() -> String {
    "---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}\n".repeat(450_000)
}

const LARGE_CONFIG_MAPS: &str = r#"{{ range until 200 }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: a{{ . }}}
data: {a: {{ repeat 50000 "x" }}{{ $.Values.n }} }
{{ end }}"#;

/// Each file has nearly 1 MiB of tiny functions, which take ten times the memory of usual code.
fn go_programs(programs: usize, files: usize) -> Change {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n\
               spec: {containers: [{name: a, image: example.dev/a, command: [/p0]}]}";
    let mut change = chart(pod, 0).write("go.mod", "module example.dev/a");
    for program in 0..programs {
        let main = format!("cmd/p{program}/main.go");
        change = change.write(&main, "package main\nfunc main() {}");
        for file in 0..files {
            let mut source = "package main\n".to_owned();
            for index in 0..26_000 {
                writeln!(
                    source,
                    "func f{file}_{index}(a int) {{ g(a,a.b,{program}+a) }}"
                )
                .unwrap();
            }
            change = change.write(&format!("cmd/p{program}/f{file}.go"), source);
        }
    }
    change
}
