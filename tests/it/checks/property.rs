//! Random edits, with every answer compared to the bare command's.

use proptest::{
    prelude::*,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};

use super::{CHECK, with_script};

/// What it reads, lists and probes depends on what it finds, and all of that shows in its output.
const SCRIPT: &str = r#"
next=$(cat pointer 2>/dev/null) && cat "$next" 2>/dev/null
[ -e .env ] && cat .env 2>/dev/null
[ -x a ] && echo executable
[ -d sub ] && for entry in sub/*; do echo "$entry"; done
cat link/x ~/outside 2>/dev/null
echo "$MODE"
! grep -qs 2 b vendor/dep
"#;

const PATHS: &[&str] = &[
    "pointer",
    "a",
    "b",
    "unread",
    ".env",
    "sub/x",
    "sub/y",
    "other/x",
    "vendor/dep",
    "../home/outside",
    "link",
];
const TEXTS: &[&str] = &["1", "2", "a", "b", "sub", "other", "sub/x"];

fn edit() -> impl Strategy<Value = String> {
    let path = || prop::sample::select(PATHS);
    (path(), path(), prop::sample::select(TEXTS), 0..12).prop_map(|(path, other, text, kind)| match kind {
        0..4 => format!("mkdir -p $(dirname {path}); printf {text} > {path}"),
        4 => format!("cp -p {path} ../was; printf {text} > {path}; touch -r ../was {path}"),
        5 => format!("rm -rf {path}"),
        6 => format!("ln -sfn {text} {path}"),
        7 => format!("mv {path} {other}"),
        8 => format!("if [ -x {path} ]; then chmod -x {path}; else chmod +x {path}; fi"),
        9 => "git add -A; git commit -qm x".into(),
        10 => "git checkout -q .; git clean -qfd".into(),
        _ => format!("MODE={text}"),
    })
}

fn compare_with_bare(cases: u32) {
    let seeded = TestRng::from_seed(RngAlgorithm::ChaCha, b"click compares with bare command");
    let config = Config { cases, failure_persistence: None, max_shrink_iters: 50, ..Config::default() };
    let reuses = std::cell::Cell::new(0);
    let outcome = TestRunner::new_with_rng(config, seeded).run(
        &(prop::collection::vec(edit(), 25), prop::bool::weighted(0.75)),
        |(edits, observed)| {
            let mut repo = with_script(
                SCRIPT,
                &[("pointer", "a"), ("a", "1"), ("b", "1"), ("sub/x", "1"), ("other/x", "2")],
            );
            repo.set("CLICK_OBSERVER", if observed { "on" } else { "off" });
            // Without an observer, nothing vouches for a file outside the workspace.
            for edit in edits.iter().filter(|edit| observed || !edit.contains("outside")) {
                match edit.strip_prefix("MODE=") {
                    Some(mode) => repo.set("MODE", mode),
                    None => drop(repo.run(&["sh", "-c", edit])),
                }
                let (answer, bare) = (repo.ask_with(&["--output", "full"], CHECK), repo.run(CHECK));
                prop_assert_eq!(
                    (answer.done.code, answer.done.stdout),
                    (bare.code, bare.stdout),
                    "after {}",
                    edit
                );
                reuses.set(reuses.get() + u32::from(answer.entry["decision"] == "reused"));
            }
            Ok(())
        },
    );
    outcome.unwrap();
    assert!(reuses.get() > 8 * cases, "only {} of the answers were reuses", reuses.get());
}

#[test]
fn every_answer_is_the_bare_commands() {
    compare_with_bare(4);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_every_answer_is_the_bare_commands() {
    compare_with_bare(12);
}
