//! libFuzzer's way into one of the targets; see `run`.
#![no_main]

mod targets;

use std::{env, fs, path::PathBuf, sync::LazyLock};

use targets::Target;

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("CLICK_FUZZ_TARGET").expect("tests/fuzz/run names the target");
    targets::ALL.iter().find(|target| target.name == name).unwrap_or_else(|| panic!("{name} is no target"))
});

fn start_corpus() {
    let corpus = PathBuf::from(env::var_os("CLICK_FUZZ_CORPUS").expect("tests/fuzz/run names the corpus"));
    for (number, sample) in (TARGET.samples)().iter().enumerate() {
        fs::write(corpus.join(format!("sample-{number}")), sample).unwrap();
    }
}

libfuzzer_sys::fuzz_target!(init: start_corpus(), |input: &[u8]| { (TARGET.check)(input); });
