//! Hands libFuzzer's inputs to the target in `src/fuzz.rs` that `FUZZ_TARGET` names.

#![no_main]

use std::sync::LazyLock;

use bowsprit::fuzz::{TARGETS, Target, splice};
use libfuzzer_sys::{fuzz_crossover, fuzz_target};

static CHOSEN: LazyLock<&Target> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_TARGET").expect("FUZZ_TARGET is set");
    TARGETS
        .iter()
        .find(|target| target.name == name)
        .expect("FUZZ_TARGET is one of those in src/fuzz.rs")
});

fn write_seeds() {
    let corpus =
        std::path::PathBuf::from(std::env::var_os("FUZZ_CORPUS").expect("FUZZ_CORPUS is set"));
    for (index, seed) in (CHOSEN.seeds)().iter().enumerate() {
        std::fs::write(corpus.join(format!("seed-{index}")), seed)
            .expect("FUZZ_CORPUS is writable");
    }
}

fuzz_target!(init: write_seeds(), |input: &[u8]| (CHOSEN.read)(&String::from_utf8_lossy(input)));

fuzz_crossover!(|one: &[u8], other: &[u8], out: &mut [u8], seed: u32| {
    let spliced = splice(one, other, seed);
    let length = spliced.len().min(out.len());
    out[..length].copy_from_slice(&spliced[..length]);
    length
});
