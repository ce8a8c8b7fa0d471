use proptest::prelude::*;

use super::*;
use crate::test_cases::seeded;

const BUDGET: usize = 10_000;

/// Numbered lines, one of which tells of a failure.
fn output() -> impl Strategy<Value = Vec<String>> {
    (prop::collection::vec(0..300usize, 1..200), any::<prop::sample::Index>()).prop_map(
        |(widths, failure)| {
            let mark = |at| if at == failure.index(widths.len()) { "FAIL: " } else { "" };
            widths
                .iter()
                .enumerate()
                .map(|(at, width)| format!("{}{at}{}\n", mark(at), ".".repeat(*width)))
                .collect()
        },
    )
}

fn shortened(writes: &[(Stream, &[u8])], whole: Option<&str>) -> Vec<(Stream, u8)> {
    let (mut shortener, mut shown) = (Shortener::new(BUDGET), Vec::new());
    let mut emit = |stream, bytes: &[u8]| {
        shown.extend(bytes.iter().map(|&byte| (stream, byte)));
        Ok(())
    };
    writes.iter().for_each(|(stream, bytes)| shortener.write(*stream, bytes, &mut emit).unwrap());
    shortener.finish(whole.map(String::from), &mut emit).unwrap();
    shown
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn what_fits_or_cannot_be_shown_again_is_unchanged(lines in output(), size in 50..5000usize) {
        let text = lines.concat();
        let streams = [Stream::Stdout, Stream::Stderr].into_iter().cycle();
        let writes: Vec<_> = streams.zip(text.as_bytes().chunks(size)).collect();
        let written = writes.iter().flat_map(|&(stream, bytes)| bytes.iter().map(move |&byte| (stream, byte)));
        let whole = (text.len() <= BUDGET).then_some("show");
        prop_assert!(shortened(&writes, whole).into_iter().eq(written));
    }

    #[test]
    fn a_cut_keeps_the_failure_and_the_end_and_counts_what_it_leaves_out(lines in output(), count in 1..40usize) {
        let chunks: Vec<_> = lines.chunks(count).map(<[String]>::concat).collect();
        let writes: Vec<_> = chunks.iter().map(|chunk| (Stream::Stdout, chunk.as_bytes())).collect();
        let shown: String = shortened(&writes, Some("show")).into_iter().map(|(_, byte)| byte as char).collect();
        prop_assert!(shown.contains("FAIL: ") && shown.ends_with(lines.last().unwrap()));
        let (mut next, mut size) = (0, 0);
        for line in shown.split_inclusive('\n').filter(|line| *line != "\n") {
            if let Some(note) = line.strip_prefix("click: ") {
                next += note.split(' ').next().unwrap().parse::<usize>().unwrap();
            } else {
                prop_assert_eq!(line, &lines[next]);
                (next, size) = (next + 1, size + line.len());
            }
        }
        prop_assert!(next == lines.len() && size <= BUDGET);
    }
}
