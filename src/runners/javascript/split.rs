//! Splitting Vitest and Jest by test file. A preloaded helper carries out their steps.

use std::{
    env,
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    sync::OnceLock,
    time::Duration,
};

use bstr::ByteSlice;
use serde::Deserialize;

use super::wrapping::{self, STEP_FLAG};
use crate::{
    command::{Flags, Invocation, listed},
    runners::{
        Helpers, Launch,
        suite::{
            Merged, Output, Report, Step, Suite,
            flags::{Sorted, ends_in_list, sort},
            output::Line,
        },
    },
};

const HELPER: &[(&str, &str)] = &[
    // Without it Node.js would read one from the shared folder above.
    ("package.json", "{}"),
    ("preload.cjs", include_str!("helper/preload.cjs")),
    ("jest.cjs", include_str!("helper/jest.cjs")),
    ("search.cjs", include_str!("helper/search.cjs")),
    ("task.cjs", include_str!("helper/task.cjs")),
    ("vitest.cjs", include_str!("helper/vitest.cjs")),
];
const LIST_MARK: &str = "\nclick-files:";

/// What tells one runner from the other.
pub struct Runner {
    pub flags: Flags<'static>,
    /// The subcommand that runs the tests, and those that do something else.
    pub verbs: (Option<&'static str>, &'static [&'static str]),
    /// Flags with which only some of the suite is asked for.
    pub selectors: &'static str,
    /// Keeps discovery from depending on what the last run left in a cache.
    pub discovery_args: &'static [&'static str],
    pub startup_ms: u64,
    pub reports_on_stderr: bool,
    pub read: fn(&Output) -> Option<Report>,
    pub merge: fn(&[&Output], Duration) -> Merged,
}

struct JavaScript {
    runner: &'static Runner,
    invocation: Invocation,
    has_filters: bool,
    has_selectors: bool,
    /// What discovery found.
    units: OnceLock<Vec<PathBuf>>,
}

#[derive(Deserialize)]
struct Discovered {
    files: Vec<PathBuf>,
    obstacle: Option<String>,
}

pub fn suite(runner: &'static Runner, invocation: Invocation) -> Result<Box<dyn Suite>, String> {
    let Sorted { flags, mut operands } = sort(runner.flags, &invocation.all_args())?;
    match operands.first().map(String::as_str) {
        Some(verb) if runner.verbs.1.contains(&verb) => return Err(format!("`{verb}` picks its own files")),
        Some(verb) if runner.verbs.0 == Some(verb) => drop(operands.remove(0)),
        _ => {}
    }
    if matches!(&operands[..], [only] if invocation.folder.join(only).is_file()) {
        return Err("it names one file".into());
    }
    let has_selectors = flags.iter().any(|flag| listed(runner.selectors, &flag.name));
    let has_filters = !operands.is_empty();
    Ok(Box::new(JavaScript { runner, invocation, has_filters, has_selectors, units: OnceLock::new() }))
}

impl JavaScript {
    fn step(&self, task: &str, units: &[PathBuf]) -> Step {
        let names = units.iter().map(|unit| relative(&self.invocation.folder, unit));
        // One variable each, since the length of one is limited.
        let files =
            units.iter().enumerate().map(|(at, unit)| (format!("CLICK_JS_FILE_{at}").into(), unit.into()));
        Step {
            argv: self.invocation.with_args(&self.invocation.args),
            label: [format!("--click-{task}").into()].into_iter().chain(names).collect(),
            extra_args: vec![STEP_FLAG.into()],
            env: files.collect(),
        }
    }
}

impl Suite for JavaScript {
    fn startup_ms(&self) -> u64 {
        self.runner.startup_ms
    }

    fn could_be_test(&self, path: &[u8]) -> bool {
        let extension = path.rsplit_str(".").next().unwrap_or_default();
        (extension.contains_str("js") || extension.contains_str("ts"))
            && extension != b"json"
            && !path.contains_str(".config.")
            && ["test", "Test", "spec", "Spec"].iter().any(|word| path.contains_str(word))
    }

    fn discovery(&self) -> Step {
        let mut step = self.step("list", &[]);
        step.extra_args.extend(self.runner.discovery_args.iter().map(OsString::from));
        step
    }

    fn units(&self, discovered: &Output) -> Result<Vec<PathBuf>, String> {
        let line = discovered.stdout.rsplit_once_str(LIST_MARK).and_then(|(_, rest)| rest.lines().next());
        let Discovered { files, obstacle } = line
            .and_then(|line| serde_json::from_slice(line).ok())
            .ok_or("the runner did not list its files")?;
        obstacle.map_or(Ok(()), Err)?;
        self.units.get_or_init(|| files.clone());
        Ok(files)
    }

    fn group(&self, units: &[PathBuf], cores: usize) -> Step {
        let mut step = self.step("run", units);
        step.env.push(("CLICK_JS_CORES".into(), cores.max(1).to_string().into()));
        step
    }

    /// A file's name is only a filter to these runners, so it counts where it matches no other file.
    fn spellings(&self, unit: &Path) -> Vec<Vec<OsString>> {
        let name = relative(&self.invocation.folder, unit);
        let is_only_match = |units: &Vec<PathBuf>| {
            name.as_encoded_bytes().iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-./".contains(byte))
                && units.iter().all(|other| other == unit || !is_mistakable(unit, name.as_ref(), other))
        };
        // Behind some of the flags, a name would be taken for one more value.
        let follows_flag = ends_in_list(self.runner.flags, &self.invocation.all_args());
        if self.has_filters || follows_flag || !self.units.get().is_some_and(is_only_match) {
            return Vec::new();
        }
        let mut spellings = vec![self.invocation.with_more_args([&name])];
        // npm passes a file's name on without a `--` too.
        let without_separator = spellings[0].iter().filter(|word| *word != "--").cloned().collect();
        spellings.extend(self.invocation.args.is_empty().then_some(without_separator));
        spellings.dedup();
        spellings
    }

    fn prepare(&self, launch: &mut Launch, helpers: &dyn Helpers) -> io::Result<()> {
        let script = helpers.unpack(HELPER)?.join("preload.cjs");
        let script = script.to_str().ok_or_else(|| io::Error::other("the helper's path is not UTF-8"))?;
        let own = env::var_os("NODE_OPTIONS");
        // The space also tells the helper that the variable was set.
        let space = if own.is_some() { " " } else { "" };
        let preload = format!("{space}--require \"{}\"", script.replace('\\', r"\\").replace('"', "\\\""));
        let mut options = own.unwrap_or_default();
        options.push(&preload);
        launch.env.extend([("NODE_OPTIONS".into(), options), ("CLICK_JS_PRELOAD".into(), preload.into())]);
        Ok(())
    }

    fn read(&self, group: &Output) -> Option<Report> {
        (self.runner.read)(group)
    }

    fn merge(&self, groups: &[&Output], elapsed: Duration) -> Merged {
        let (own, wrappers): (Vec<_>, Vec<_>) = groups.iter().map(|group| wrapping::peel(group)).unzip();
        let mut merged = (self.runner.merge)(&own.iter().collect::<Vec<_>>(), elapsed);
        let typical = groups.iter().position(|group| group.exit == merged.output.exit);
        typical.inspect(|at| wrappers[*at].surround(&mut merged.output));
        merged
    }

    fn reports_on_stderr(&self) -> bool {
        self.runner.reports_on_stderr
    }

    fn may_narrow(&self) -> bool {
        !self.has_filters && !self.has_selectors
    }
}

/// Vitest also tries the name as seen from each project's folder, which may be any above the file.
fn is_mistakable(unit: &Path, name: &Path, other: &Path) -> bool {
    let from = |folder| Some(could_match(unit.strip_prefix(folder).ok()?, other.strip_prefix(folder).ok()?));
    could_match(name, other) || unit.ancestors().skip(1).any(|folder| from(folder) == Some(true))
}

/// Vitest looks for a filter's text in a path, and Jest takes it for a regular expression. Both ignore case.
fn could_match(filter: &Path, path: &Path) -> bool {
    let [filter, path] = [filter, path].map(|path| path.as_os_str().as_encoded_bytes());
    let is_alike = |(wanted, found): (&u8, &u8)| b"./".contains(wanted) || wanted.eq_ignore_ascii_case(found);
    !path.is_ascii() || path.windows(filter.len().max(1)).any(|part| filter.iter().zip(part).all(is_alike))
}

/// Without the empty lines at either end.
pub fn trimmed<'a, 'b>(lines: &'a [Line<'b>]) -> &'a [Line<'b>] {
    let end = lines.iter().rposition(|line| !line.text.is_empty()).map_or(0, |last| last + 1);
    &lines[lines.iter().position(|line| !line.text.is_empty()).unwrap_or(0)..end]
}

/// A unit as a user in `folder` would name it.
fn relative(folder: &Path, unit: &Path) -> OsString {
    unit.strip_prefix(folder).unwrap_or(unit).into()
}
