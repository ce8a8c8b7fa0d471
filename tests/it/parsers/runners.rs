//! The summaries that are read from tools' output.

use super::targets::runners::adapter;

#[test]
fn absurd_counts_do_not_overflow() {
    let tail = format!("test result: ok. {} passed; 0 failed;\n", u64::MAX).repeat(2);
    assert_eq!(adapter("cargo test").summary(&tail), Some(format!("{} passed", usize::MAX)));
}

#[test]
fn mocha_and_nodes_runner_are_summed_up_by_their_counts() {
    let summary = |command, tail| adapter(command).summary(tail).unwrap();
    assert_eq!(summary("mocha", "  3 passing (12ms)\n  1 failing\n\n  1) it"), "3 passing, 1 failing");
    assert_eq!(summary("node --test", "# tests 3\n# pass 3\n# fail 0\n"), "3 passed");
}
