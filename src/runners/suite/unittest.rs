//! Splitting unittest's discovery by test module.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    time::Duration,
};

use super::{
    Costs, Merged, Output, Report, Step, Suite, Tally,
    flags::{Known, Sorted},
    output::{Counts, Line, append, lines, number},
    python,
};
use crate::runners::{Invocation, options::listed};

const FLAGS: Known = Known {
    switches: "-v --verbose -q --quiet -b --buffer --locals",
    valued: "-k -s --start-directory -p --pattern -t --top-level-directory",
    lists: "",
};
const COUNT_ORDER: &[&str] = &["failures", "errors", "skipped", "expected failures", "unexpected successes"];
/// From Python 3.12.
const NO_TESTS: i32 = 5;

struct Unittest {
    invocation: Invocation,
    /// The typed switches, if naming a module with them runs it as discovery would.
    switches: Option<Vec<OsString>>,
}

pub fn suite(invocation: Invocation) -> Result<Box<dyn Suite>, String> {
    let all = invocation.all_args();
    let discovers = all.first().is_some_and(|first| first == "discover");
    let args = &all[usize::from(discovers)..];
    let Sorted { flags, operands } = FLAGS.sort(args)?;
    if !discovers && !operands.is_empty() {
        return Err("it names its tests".into());
    }
    let is_plain = invocation.script_args.is_empty()
        && operands.is_empty()
        && flags.iter().all(|flag| listed(FLAGS.switches, flag.name()));
    let switches = is_plain.then(|| args.to_vec());
    Ok(Box::new(Unittest { invocation, switches }))
}

impl Unittest {
    fn task(&self, name: &str, units: &[PathBuf]) -> Step {
        python::task(self.invocation.with_args(&self.invocation.args), name, &self.invocation.folder, units)
    }
}

impl Suite for Unittest {
    fn costs(&self) -> Costs {
        Costs { startup_ms: 70, is_parallel: false }
    }

    fn could_be_test(&self, path: &[u8]) -> bool {
        python::could_be_test(path)
    }

    fn discovery(&self) -> Step {
        self.task("list", &[])
    }

    fn units(&self, discovered: &Output) -> Result<Vec<PathBuf>, String> {
        Ok(python::discovered(discovered)?.1)
    }

    fn group(&self, units: &[PathBuf], _cores: usize) -> Step {
        self.task("run", units)
    }

    fn spellings(&self, unit: &Path) -> Vec<Vec<OsString>> {
        let Some(switches) = &self.switches else { return Vec::new() };
        let path = python::relative(&self.invocation.folder, unit);
        let module = path.to_string_lossy().trim_end_matches(".py").replace(['/', '\\'], ".").into();
        let orders = |name: OsString| {
            [[&switches[..], std::slice::from_ref(&name)].concat(), [&[name], &switches[..]].concat()]
        };
        let mut spellings: Vec<_> =
            [path, module].into_iter().flat_map(orders).map(|args| self.invocation.with_args(args)).collect();
        spellings.dedup();
        spellings
    }

    fn read(&self, group: &Output) -> Option<Report> {
        let stderr = python::without_tally(&group.stderr);
        let parsed = Parsed::of(&stderr, group.exit)?;
        let failures = parsed.counts.get("failures") + parsed.counts.get("errors");
        Some(Report {
            failed: group.exit == 1,
            any_passed: parsed.ran > failures,
            work_ms: Some((parsed.seconds * 1e3) as u64),
        })
    }

    fn merge(&self, groups: &[&Output], elapsed: Duration) -> Merged {
        let texts: Vec<_> = groups.iter().map(|group| python::without_tally(&group.stderr)).collect();
        let all: Vec<_> =
            texts.iter().zip(groups).filter_map(|(text, group)| Parsed::of(text, group.exit)).collect();
        let mut stderr = Vec::new();
        let is_verbose =
            all.iter().any(|parsed| parsed.progress.iter().any(|line| line.text.contains(" ... ")));
        for parsed in &all {
            append(&mut stderr, &parsed.progress);
            // unittest ends its dots, or its verbose lines, with one newline for the whole run.
            stderr.pop_if(|last| *last == b'\n' && !parsed.progress.is_empty());
        }
        stderr.extend((is_verbose || !stderr.is_empty()).then_some(b'\n'));
        let mut problems: Vec<_> = all.iter().flat_map(|parsed| &parsed.problems).collect();
        problems.sort_by_key(|problem| !problem[1].text.starts_with("ERROR"));
        append(&mut stderr, problems.into_iter().flatten());
        append(&mut stderr, all.iter().flat_map(|parsed| &parsed.after));

        let exits = || groups.iter().map(|group| group.exit);
        let exit = if exits().any(|exit| exit == 1) { 1 } else { exits().min().unwrap_or(NO_TESTS) };
        let counts = Counts::sum(all.iter().map(|parsed| &parsed.counts), COUNT_ORDER);
        let counts: Vec<_> = counts.0.iter().map(|(name, count)| format!("{name}={count}")).collect();
        let word = match exit {
            0 => "OK",
            NO_TESTS => "NO TESTS RAN",
            _ => "FAILED",
        };
        let verdict =
            if counts.is_empty() { word.to_owned() } else { format!("{word} ({})", counts.join(", ")) };
        let ran: u64 = all.iter().map(|parsed| parsed.ran).sum();
        let tests = format!("{ran} test{}", if ran == 1 { "" } else { "s" });
        stderr.extend(
            format!("{:-<70}\nRan {tests} in {:.3}s\n\n{verdict}\n", "", elapsed.as_secs_f64()).bytes(),
        );
        let stdout = groups.iter().flat_map(|group| &group.stdout).copied().collect();
        Merged {
            output: Output { stdout, stderr, exit, coloured: false },
            summary: format!("{tests}, {verdict}"),
        }
    }

    fn reports_on_stderr(&self) -> bool {
        true
    }

    fn with_suite_collected(&self, units: &[PathBuf], only: Option<&Output>) -> Option<Step> {
        let parsed = only.and_then(|output| Parsed::of(&output.stderr, output.exit));
        let problems = parsed.iter().flat_map(|parsed| &parsed.problems);
        let tests = problems.map(|problem| Some(problem[1].text.split_once(": ")?.1)).collect::<Option<_>>();
        Some(python::only(self.task("collected", units), tests.unwrap_or_default()))
    }

    fn tally(&self, output: &Output) -> Option<Tally> {
        python::tally(output)
    }
}

struct Parsed<'a> {
    progress: Vec<Line<'a>>,
    /// Each starts with its rule and its title.
    problems: Vec<Vec<Line<'a>>>,
    ran: u64,
    seconds: f64,
    counts: Counts,
    after: Vec<Line<'a>>,
}

impl<'a> Parsed<'a> {
    fn of(stderr: &'a [u8], exit: i32) -> Option<Self> {
        let is_rule =
            |line: &Line, letter: u8| line.text.len() == 70 && line.text.bytes().all(|byte| byte == letter);
        let mut body = lines(stderr);
        let mut end = body.split_off(
            body.windows(2).rposition(|pair| is_rule(&pair[0], b'-') && pair[1].text.starts_with("Ran "))?,
        );
        let after = end.split_off(4.min(end.len()));
        let (ran, seconds) = end[1].text.strip_prefix("Ran ")?.strip_suffix('s')?.split_once(" in ")?;
        let verdict = &end.get(3)?.text;
        let (word, listed) =
            verdict.strip_suffix(')').and_then(|text| text.split_once(" (")).unwrap_or((verdict, ""));
        if !matches!((word, exit), ("OK", 0) | ("FAILED", 1) | ("NO TESTS RAN", NO_TESTS)) {
            return None;
        }
        let mut counts = Counts::default();
        for part in listed.split(", ").filter(|part| !part.is_empty()) {
            let (name, count) = part.split_once('=')?;
            counts.add(name, number(count)?);
        }

        let mut problems = Vec::new();
        let starts_problem = |pair: &[Line]| {
            is_rule(&pair[0], b'=')
                && ["ERROR: ", "FAIL: ", "UNEXPECTED SUCCESS: "]
                    .iter()
                    .any(|word| pair[1].text.starts_with(word))
        };
        while let Some(start) = body.windows(2).rposition(starts_problem) {
            problems.push(body.split_off(start));
        }
        problems.reverse();
        Some(Self {
            progress: body,
            problems,
            ran: number(ran.split(' ').next()?)?,
            seconds: seconds.parse().ok()?,
            counts,
            after,
        })
    }
}
