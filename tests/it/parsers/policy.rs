//! A policy's rules, held against the entries that it was written from.

use std::time::Duration;

use click::reuse::{Policy, Rule};
use proptest::prelude::*;

use crate::test_cases::seeded;

fn rule(text: &str) -> Rule {
    Policy::parse(text.as_bytes()).unwrap().rule(&["make".into(), "test".into()], &[])
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_most_careful_of_the_matching_entries_wins(
        entries in prop::collection::vec((any::<[bool; 3]>(), 1..5000u64), 1..5),
        line_end in "\n|\r\n| # note\n",
        start in "\u{feff}?",
        blank in "[ \t\u{a0}]{1,2}",
    ) {
        let entry = |([matches, always_run, split], seconds): &([bool; 3], u64)| {
            let command = ["make", if *matches { "t*" } else { "lint" }].join(&blank);
            format!("[[check]]\ncommand = '{command}'\nalways_run = {always_run}\nsplit = {split}\nmax_age = '{seconds}s'\n")
        };
        let rule = rule(&(start + &entries.iter().map(entry).collect::<String>().replace('\n', &line_end)));
        let matching = || entries.iter().filter(|([matches, ..], _)| *matches);
        prop_assert_eq!(rule.always_run, matching().any(|([_, always_run, _], _)| *always_run));
        prop_assert_eq!(rule.split, matching().map(|([.., split], _)| *split).min());
        prop_assert_eq!(rule.max_age, matching().map(|(_, seconds)| Duration::from_secs(*seconds)).min());
    }

    /// A pattern that matched nothing would make every change safe.
    #[test]
    fn an_input_counts_however_its_path_is_spelt(
        names in prop::collection::vec("[a-cé]{1,2}", 2..4),
        start in "(/|\\./|\\.//)?",
        separator in "/|//|/\\./",
        end in "(/|/\\.|/\\*\\*|/\\*)?",
    ) {
        let rule = rule(&format!("[[check]]\ncommand = '*'\ninputs = ['{start}{}{end}']", names.join(&separator)));
        let folder = names.join("/");
        let is_safe = |path: String| rule.is_safe(path.as_bytes());
        let found = [format!("{folder}/deep/file"), format!("{folder}x/file"), format!("x/{folder}/file")].map(is_safe);
        prop_assert_eq!(found, [false, true, true]);
    }
}
