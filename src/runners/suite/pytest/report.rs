//! Reading pytest's terminal report, and making one report of several.

use std::{collections::HashSet, time::Duration};

use crate::runners::{
    python::counts_in,
    suite::{
        Merged, Output, Report,
        output::{Counts, Line, append, lines, number},
        python::without_tally,
    },
};

/// In the order in which pytest prints them. Any other section stays with the one before it.
const SECTIONS: [&str; 8] = [
    "ERRORS",
    "FAILURES",
    "XFAILURES",
    "warnings summary",
    "PASSES",
    "XPASSES",
    "short test summary info",
    "warnings summary (final)",
];
const WARNINGS: usize = 3;
const SHORT_SUMMARY: usize = 6;
const COUNT_ORDER: &[&str] =
    &["failed", "passed", "skipped", "deselected", "xfailed", "xpassed", "warning", "error"];
const NO_TESTS: i32 = 5;

pub struct Parsed<'a> {
    /// Up to the line that counts what was collected; empty under `-q`.
    header: Vec<Line<'a>>,
    collected: Option<(Line<'a>, Counts)>,
    progress: Vec<Line<'a>>,
    /// Each starts with its title.
    sections: [Vec<Line<'a>>; SECTIONS.len()],
    last: Line<'a>,
    counts: Counts,
    /// What was printed after pytest had finished.
    after: Vec<Line<'a>>,
    exit: i32,
}

/// `3 passed` and its like, with no plural in the name.
fn counts_of<'t>(parts: impl Iterator<Item = &'t str>) -> Option<Counts> {
    let mut counts = Counts::default();
    for part in parts.filter(|part| *part != "no tests ran") {
        let (count, name) = part.split_once(' ')?;
        let name =
            name.strip_suffix('s').filter(|one| ["warning", "error", "item"].contains(one)).unwrap_or(name);
        counts.add(name, number(count)?);
    }
    Some(counts)
}

fn worded((name, count): &(String, u64)) -> String {
    let plural = *count != 1 && ["warning", "error", "item"].contains(&name.as_str());
    format!("{count} {name}{}", if plural { "s" } else { "" })
}

impl<'a> Parsed<'a> {
    pub fn of(output: &'a Output) -> Option<Self> {
        let mut body = lines(&output.stdout);
        let after = body.split_off(body.iter().rposition(|line| counts_in(&line.text).is_some())? + 1);
        let last = body.pop()?;
        let counts = counts_of(counts_in(&last.text)?.split(", "))?;
        let failures =
            counts.0.iter().any(|(name, _)| name.ends_with("failed") && name != "xfailed" || name == "error");
        // Any other status, such as that of a collection error, ends the whole suite early.
        if !matches!((output.exit, failures), (0 | NO_TESTS, false) | (1, true))
            || body.iter().any(|line| line.text.starts_with("!!!!"))
        {
            return None;
        }

        let mut parsed = Self {
            header: Vec::new(),
            collected: None,
            progress: Vec::new(),
            sections: <_>::default(),
            last,
            counts,
            after,
            exit: output.exit,
        };
        let has_header = body.first().is_some_and(|line| line.text.contains("= test session starts ="));
        let mut section = None;
        for line in body {
            let title = line.text.strip_prefix('=').map(|title| title.trim_matches(['=', ' ']));
            section = section.max(SECTIONS.iter().position(|known| Some(*known) == title));
            match (section, line.text.split_once("collected ")) {
                (Some(section), _) => parsed.sections[section].push(line),
                (None, Some((_, counts))) if has_header && parsed.collected.is_none() => {
                    let counts = counts_of(counts.trim_end().split(" / "))?;
                    parsed.collected = Some((line, counts));
                }
                (None, _) if has_header && parsed.collected.is_none() => parsed.header.push(line),
                (None, _) => parsed.progress.push(line),
            }
        }
        Some(parsed)
    }

    pub fn report(&self) -> Report {
        Report { failed: self.exit == 1, any_passed: self.counts.get("passed") > 0, work_ms: None }
    }

    /// Lines that each start with a failed test's id; none unless all the failures are among them.
    pub fn failed_tests(&self) -> Vec<&str> {
        let named = |line: &'_ Line| {
            ["FAILED ", "ERROR "].iter().find(|word| line.text.starts_with(**word)).map(|word| word.len())
        };
        let tests: Vec<_> =
            self.sections[SHORT_SUMMARY].iter().filter_map(|line| Some(&line.text[named(line)?..])).collect();
        if tests.len() as u64 == self.counts.get("failed") + self.counts.get("error") {
            tests
        } else {
            Vec::new()
        }
    }
}

pub fn merge(groups: &[&Output], elapsed: Duration) -> Merged {
    let all: Vec<_> = groups.iter().filter_map(|group| Parsed::of(group)).collect();
    let mut counts = Counts::sum(all.iter().map(|parsed| &parsed.counts), COUNT_ORDER);
    let width = all
        .iter()
        .map(|parsed| parsed.last.text.chars().count())
        .max()
        .filter(|_| all.iter().all(|parsed| parsed.last.text.starts_with('=')));
    let mut out = Vec::new();
    write_header(&mut out, &all);
    write_progress(&mut out, &all, width.is_none());
    for section in 0..SECTIONS.len() {
        let present: Vec<_> =
            all.iter().map(|parsed| &parsed.sections[section]).filter(|lines| !lines.is_empty()).collect();
        append(&mut out, present.first().map(|lines| &lines[0]));
        let bodies = present.iter().map(|lines| &lines[1..]);
        match section {
            WARNINGS => {
                let repeated = write_warnings(&mut out, bodies);
                counts
                    .0
                    .iter_mut()
                    .filter(|(name, _)| name == "warning")
                    .for_each(|(_, count)| *count = count.saturating_sub(repeated).max(1));
            }
            SHORT_SUMMARY => write_short_summary(&mut out, bodies),
            _ => append(&mut out, bodies.flatten()),
        }
    }
    append(&mut out, all.iter().flat_map(|parsed| &parsed.after));

    let exits = || all.iter().map(|parsed| parsed.exit);
    let exit = if exits().any(|exit| exit == 1) { 1 } else { exits().min().unwrap_or(NO_TESTS) };
    let summary = if counts.0.is_empty() {
        "no tests ran".to_owned()
    } else {
        counts.0.iter().map(worded).collect::<Vec<_>>().join(", ")
    };
    let last = format!("{summary} in {:.2}s", elapsed.as_secs_f64());
    let last = width.map_or(last.clone(), |width| {
        format!("{:=^width$}", format!(" {last} "), width = width.max(last.len() + 4).min(u16::MAX.into()))
    });
    let coloured = groups.iter().any(|group| group.coloured);
    let style = match (coloured, exit) {
        (false, _) => anstyle::Style::new(),
        (true, 0) => anstyle::AnsiColor::Green.on_default(),
        (true, _) => anstyle::AnsiColor::Red.on_default(),
    };
    out.extend(format!("{style}{last}{style:#}\n").bytes());
    let stderr = groups.iter().flat_map(|group| without_tally(&group.stderr)).collect();
    Merged { output: Output { stdout: out, stderr, exit, coloured }, summary }
}

fn write_header(out: &mut Vec<u8>, all: &[Parsed]) {
    let Some((first, (line, _))) = all.iter().find_map(|parsed| Some((parsed, parsed.collected.as_ref()?)))
    else {
        return;
    };
    append(out, &first.header);
    let sum = Counts::sum(all.iter().filter_map(|parsed| Some(&parsed.collected.as_ref()?.1)), &[]);
    let (items, deselected) = (sum.get("item"), sum.get("deselected"));
    let mut parts = vec![worded(&("item".into(), items))];
    parts.extend(
        [("deselected", deselected), ("skipped", sum.get("skipped"))]
            .iter()
            .filter(|(_, count)| *count > 0)
            .map(|(name, count)| format!("{count} {name}")),
    );
    parts.extend((deselected > 0).then(|| format!("{} selected", items.saturating_sub(deselected))));
    let lead = if line.text.starts_with("collecting ... collected") { "collecting ... " } else { "" };
    out.extend(format!("{lead}collected {}\n\n", parts.join(" / ")).bytes());
}

/// What stands before a line's `[ 40%]`, and how many tests that shows.
fn progress_of<'l>(line: &'l Line) -> Option<(&'l str, usize)> {
    let (text, percent) = line.text.strip_suffix("%]")?.rsplit_once('[')?;
    percent.trim_start().parse::<u8>().ok()?;
    let letters =
        text.split_whitespace().last().filter(|last| last.chars().all(|letter| ".sxXFE".contains(letter)));
    Some((text, letters.filter(|_| !text.contains("::")).map_or(1, str::len)))
}

/// Each group counted up to 100%, so the percentages are worked out anew.
fn write_progress(out: &mut Vec<u8>, all: &[Parsed], is_quiet: bool) {
    /// What fits before the percentage in 80 columns.
    const LETTERS: usize = 72;
    let lines: Vec<_> =
        all.iter().flat_map(|parsed| &parsed.progress).filter(|line| !line.text.is_empty()).collect();
    let total =
        lines.iter().filter_map(|line| progress_of(line)).map(|(_, tests)| tests).sum::<usize>().max(1);
    let mut done = 0;
    let mut percent = |tests: usize| {
        done += tests;
        format!("[{:3}%]\n", done * 100 / total)
    };
    let is_plain_letters = |line: &&Line| {
        !line.raw.contains(&0x1b)
            && progress_of(line)
                .is_some_and(|(text, tests)| text.trim_end().len() == tests && text.is_ascii())
    };
    if is_quiet && lines.iter().all(is_plain_letters) {
        let letters: Vec<_> = lines
            .iter()
            .filter_map(|line| progress_of(line))
            .flat_map(|(text, _)| text.trim_end().bytes())
            .collect();
        for row in letters.chunks(LETTERS) {
            out.extend(format!("{:LETTERS$} {}", String::from_utf8_lossy(row), percent(row.len())).bytes());
        }
        return;
    }
    for line in &lines {
        let start = memchr::memmem::rfind(line.raw, b"%]").and_then(|end| end.checked_sub("[100".len()));
        match progress_of(line).zip(start) {
            Some(((_, tests), start)) => {
                let end = line.raw[start + "[100%]".len()..].trim_ascii_end();
                out.extend([&line.raw[..start], percent(tests).trim_end().as_bytes(), end, b"\n"].concat());
            }
            None => out.extend_from_slice(line.raw),
        }
    }
    out.extend((!is_quiet && !lines.is_empty()).then_some(b'\n'));
}

/// A warning from an import or from the configuration comes once in one process, and once a group
/// here. Returns how many such repeats were left out.
fn write_warnings<'a>(out: &mut Vec<u8>, bodies: impl Iterator<Item = &'a [Line<'a>]>) -> u64 {
    let (mut seen, mut repeated, mut closing) = (HashSet::new(), 0, Vec::new());
    for body in bodies {
        let (blocks, rest) = body
            .split_at(body.iter().position(|line| line.text.starts_with("-- Docs: ")).unwrap_or(body.len()));
        for block in blocks.split_inclusive(|line| line.text.is_empty()) {
            if seen.insert(block.iter().map(|line| line.text.as_str()).collect::<Vec<_>>()) {
                append(out, block);
            } else {
                repeated += block
                    .iter()
                    .take_while(|line| !line.text.is_empty() && !line.text.starts_with(' '))
                    .count() as u64;
            }
        }
        closing.extend(rest.iter().skip(usize::from(!closing.is_empty())));
    }
    append(out, closing);
    repeated
}

/// pytest lists all of one outcome before the next; a message may go on for several lines.
fn write_short_summary<'a>(out: &mut Vec<u8>, bodies: impl Iterator<Item = &'a [Line<'a>]>) {
    const OUTCOMES: [&str; 6] = ["PASSED ", "SKIPPED ", "XFAIL ", "XPASS ", "FAILED ", "ERROR "];
    let mut outcome = 0;
    let mut ranked = Vec::new();
    for line in bodies.flatten() {
        outcome = OUTCOMES.iter().position(|word| line.text.starts_with(word)).unwrap_or(outcome);
        ranked.push((outcome, line));
    }
    ranked.sort_by_key(|(outcome, _)| *outcome);
    append(out, ranked.into_iter().map(|(_, line)| line));
}
