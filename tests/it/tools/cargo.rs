use std::path::Path;

use super::{check, project};
use crate::support::{Repo, toolbox};

const LIBRARY: &str = "pub fn add(a: u8, b: u8) -> u8 {\n    a + b\n}\n\n\
    #[test]\nfn adds() {\n    assert_eq!(add(2, 1), 3);\n}\n";

fn calculator() -> Repo {
    let mut repo = project(&[
        ("Cargo.toml", "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
        ("src/lib.rs", LIBRARY),
        ("src/main.rs", "fn main() {\n    println!(\"{}\", calc::add(1, 2));\n}\n"),
    ]);
    repo.prepend_path(Path::new(env!("CARGO")).parent().unwrap());
    repo.sh("cargo generate-lockfile --offline");
    repo
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn test() {
    let repo = calculator();
    check(&repo, "cargo test")
        .is_reused("1 passed")
        .outlasts_a_readme_edit()
        .catches_new("tests/new.rs", "#[test]\nfn fails() { panic!() }\n")
        .catches("src/lib.rs", "a + b", "a - b");
    repo.write("src/lib.rs", LIBRARY.replace("a + b", "b + a"));
    check(&repo, "cargo test").is_reused("1 passed");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_nextest() {
    let mut repo = calculator();
    repo.prepend_path(toolbox::nextest());
    check(&repo, "cargo nextest run").is_reused("1 passed").outlasts_a_readme_edit().catches(
        "src/lib.rs",
        "a + b",
        "a - b",
    );
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn check_and_clippy() {
    let repo = calculator();
    check(&repo, "cargo clippy -- -D warnings").is_reused("").outlasts_a_readme_edit().catches(
        "src/lib.rs",
        "a + b",
        "a + a",
    );
    check(&repo, "cargo check").is_reused("1 warning").outlasts_a_readme_edit().catches(
        "src/lib.rs",
        "a + a",
        "a + c",
    );
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn build() {
    check(&calculator(), "cargo build")
        .is_reused("")
        .outlasts_a_readme_edit()
        .rebuilds("target/debug/calc")
        .catches("src/lib.rs", "a + b", "a + c");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_pass_on_an_older_source_does_not_outlive_its_timestamp() {
    let repo = calculator();
    repo.sh("cargo test && sed -i 's/a + b/a - b/' src/lib.rs && touch -d '1 hour ago' src/lib.rs");
    let tests = check(&repo, "cargo test");
    // Cargo itself is fooled, and passes on the old binary.
    tests.runs().exits(0);
    repo.sh("touch src/lib.rs");
    tests.fails();
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_readme_that_is_compiled_in_counts_on_a_warm_build() {
    let repo = calculator();
    repo.write(
        "src/main.rs",
        "const _: () = assert!(include_str!(\"../README.md\").len() > 5);\nfn main() {}\n",
    );
    repo.sh("cargo check");
    check(&repo, "cargo check").is_reused("").catches("README.md", "A project.", "");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn products_count_in_a_chosen_target_folder() {
    let mut repo = calculator();
    repo.set("CARGO_TARGET_DIR", "build/[rust]");
    check(&repo, "cargo build").is_reused("").rebuilds("build/[rust]/debug/calc");
}
