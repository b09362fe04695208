//! Benchmarks of the service. Each prints its figures beside their baselines from the same run.
//!
//! Arguments pick benchmarks by name, and `BOWSPRIT` names the binary to measure.

#[path = "../../tests/integration/service/harness/mod.rs"]
mod harness;
#[path = "../../tests/integration/service/history.rs"]
mod history;
#[path = "../../tests/integration/sim/mod.rs"]
mod sim;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/integration/support.rs"]
mod support;

mod abuse;
mod backlog;
mod builds;
mod chaos;
mod chaos_heads;
mod dashboard;
mod idle;
mod intake;
mod load;
mod memory;
mod push;
mod soak;

const BENCHMARKS: &[(&str, fn())] = &[
    ("intake", intake::run),
    ("abuse", abuse::run),
    ("memory", memory::run),
    ("backlog", backlog::run),
    ("idle", idle::run),
    ("soak", soak::run),
    ("chaos", chaos::run),
    ("dashboard", dashboard::run),
    ("comments", builds::latency),
    ("push", push::run),
    ("storm", builds::storm),
    ("actions-storm", builds::storm_of_runs),
];

fn main() {
    let wanted: Vec<_> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    let known: Vec<_> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
    for name in &wanted {
        assert!(
            known.contains(&name.as_str()),
            "no benchmark `{name}`; there are {known:?}"
        );
    }
    for (name, run) in BENCHMARKS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("\n== {name}");
            run();
        }
    }
}
