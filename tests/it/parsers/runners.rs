//! Merged reports, held against the groups that they were made from.

use std::time::Duration;

use bstr::ByteSlice;
use click::runners::suite::Output;
use proptest::prelude::*;

use super::targets::{
    reports::{COMMANDS, Group},
    runners::{adapter, suite},
};
use crate::test_cases::seeded;

/// A failure's message can quote anything, such as the report of a run that passed.
const QUOTES: &[&str] =
    &["=== 9 passed in 0.01s ===", "Ran 9 tests in 0.001s", "OK", "Tests: 9 passed", "PASS"];

fn groups() -> impl Strategy<Value = Vec<Group>> {
    let message = prop_oneof!["E [ -~é]{0,20}", prop::sample::select(QUOTES).prop_map(String::from)];
    let group = (1..90usize, prop_oneof![Just(0), 0..4usize], message);
    prop::collection::vec(group, 1..5).prop_map(|groups| {
        let named =
            |((passed, failed, message), at)| Group { name: format!("group{at}"), passed, failed, message };
        groups.into_iter().zip(0..).map(named).collect()
    })
}

fn text_of(output: &Output) -> String {
    [&output.stdout[..], &output.stderr].concat().to_str_lossy().into_owned()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_merged_report_has_every_failure_and_the_sum_of_the_counts(
        command in prop::sample::select(&COMMANDS[..]),
        groups in groups(),
    ) {
        let suite = suite(command);
        let outputs: Vec<_> = groups.iter().map(|group| group.output(command)).collect();
        for (group, output) in groups.iter().zip(&outputs) {
            prop_assert_eq!(suite.read(output).map(|report| report.failed), Some(group.failed > 0));
        }
        let merged = suite.merge(&outputs.iter().collect::<Vec<_>>(), Duration::from_secs(1));
        let text = text_of(&merged.output);
        for Group { name, failed, message, .. } in &groups {
            prop_assert!((1..=*failed).all(|at| text.contains(&format!("{name}_{at}"))), "{text}");
            prop_assert!(text.matches(message.as_str()).count() >= *failed, "{text}");
        }

        let (passed, failed) = groups.iter().fold((0, 0), |sum, it| (sum.0 + it.passed, sum.1 + it.failed));
        prop_assert_eq!(merged.output.exit, i32::from(failed > 0));
        prop_assert_eq!(suite.read(&merged.output).map(|report| report.failed), Some(failed > 0));
        let summary = |output: &Output| adapter(command).summary(&text_of(output));
        prop_assert_eq!(summary(&merged.output), Some(merged.summary.clone()));
        let whole = Group { name: "whole".into(), passed, failed, message: String::new() };
        prop_assert_eq!(summary(&whole.output(command)), Some(merged.summary));
    }

    #[test]
    fn a_report_that_is_cut_short_or_belies_its_status_is_not_read_as_a_pass(
        command in prop::sample::select(&COMMANDS[..]),
        groups in groups(),
        cut: prop::sample::Index,
    ) {
        let (suite, mut output) = (suite(command), groups[0].output(command));
        prop_assert!(suite.read(&Output { exit: 1 - output.exit, ..output.clone() }).is_none(), "status");
        let report = if suite.reports_on_stderr() { &mut output.stderr } else { &mut output.stdout };
        report.truncate(cut.index(report.len()));
        prop_assert!(suite.read(&output).is_none_or(|report| report.failed == (output.exit == 1)));
    }
}

#[test]
fn absurd_counts_still_merge_into_a_failure() {
    let numbers = regex::bytes::Regex::new(r"\b7\b").unwrap();
    for command in COMMANDS {
        let suite = suite(command);
        let sound = Group { name: "a".into(), passed: 7, failed: 7, message: String::new() }.output(command);
        let huge = |bytes: &[u8]| {
            let bytes = bytes.replace("14", "7");
            numbers.replace_all(&bytes, u64::MAX.to_string().as_bytes()).into_owned()
        };
        let absurd = Output { stdout: huge(&sound.stdout), stderr: huge(&sound.stderr), ..sound.clone() };
        let groups: Vec<_> = [&sound, &absurd].into_iter().filter(|it| suite.read(it).is_some()).collect();
        assert_eq!(suite.merge(&groups, Duration::ZERO).output.exit, 1, "{command}");
    }
    let tail = format!("test result: ok. {} passed; 0 failed;\n", u64::MAX).repeat(2);
    assert_eq!(adapter("cargo test").summary(&tail), Some(format!("{} passed", usize::MAX)));
}
