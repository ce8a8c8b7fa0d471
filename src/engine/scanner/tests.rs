use proptest::prelude::*;

use super::*;
use crate::test_cases::seeded;

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_tail_is_the_end_however_the_output_is_cut(
        writes in prop::collection::vec((any::<bool>(), "a|b|c|ab|ca|abc|cab|", prop_oneof![9 => Just(0), 1 => 0..20_000usize]), 0..16),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let mut scanner = Scanner::new(&Store::open(folder.path()), Secrets::default());
        let mut all = String::new();
        for (is_stderr, text, padding) in writes {
            let text = text + &".".repeat(padding);
            scanner.write(if is_stderr { Stream::Stderr } else { Stream::Stdout }, text.as_bytes());
            all += &text;
        }
        prop_assert_eq!(scanner.bytes, all.len() as u64);
        prop_assert!(scanner.tail() == all[all.len().saturating_sub(TAIL)..]);
    }
}
