//! Splitting pytest by test file.

mod report;

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    time::Duration,
};

use self::report::Parsed;
use super::{Costs, Merged, Output, Report, Step, Suite, Tally, python};
use crate::runners::Invocation;

/// The options that mean the same for each file as for all. Any other means a whole run.
#[rustfmt::skip]
const SWITCHES: &[&str] = &[
    "--quiet", "--verbose", "--showlocals", "--no-showlocals", "--no-header", "--strict", "--strict-markers",
    "--strict-config", "--disable-warnings", "--disable-pytest-warnings", "--runxfail", "--full-trace",
    "--disable-plugin-autoload", "--no-cov", "--benchmark-disable", "--benchmark-skip",
];
#[rustfmt::skip]
const WITH_VALUE: &[&str] = &[
    "-k", "-m", "-p", "-r", "-W", "-c", "--tb", "--color", "--code-highlight", "--show-capture",
    "--import-mode", "--rootdir", "--ignore", "--ignore-glob", "--deselect", "--assert", "--log-level",
    "--pythonwarnings", "--config-file", "--timeout", "--asyncio-mode", "--confcutdir",
];

struct Pytest {
    invocation: Invocation,
    /// The typed arguments, less the paths.
    options: Vec<OsString>,
}

pub fn suite(invocation: Invocation) -> Result<Box<dyn Suite>, String> {
    let (_, script_paths) = separate(&invocation.script_args)?;
    let (options, paths) = separate(&invocation.args)?;
    if !script_paths.is_empty() {
        return Err("the package script names its own paths".into());
    }
    if paths.iter().any(|path| path.to_string_lossy().contains("::")) {
        return Err("it names single tests".into());
    }
    if let [path] = &paths[..]
        && !invocation.folder.join(path).is_dir()
    {
        return Err("it names one file".into());
    }
    Ok(Box::new(Pytest { invocation, options }))
}

/// The options and the paths. The error names an option that rules a split out.
fn separate(args: &[OsString]) -> Result<(Vec<OsString>, Vec<OsString>), String> {
    let (mut options, mut paths, mut args) = (Vec::new(), Vec::new(), args.iter());
    while let Some(arg) = args.next() {
        let word = arg.to_string_lossy();
        if !word.starts_with(['-', '@']) {
            paths.push(arg.clone());
            continue;
        }
        options.push(arg.clone());
        // Short switches can be run together, and can end in one that takes a value.
        let (name, has_value) = match word.strip_prefix("--") {
            Some(_) => {
                word.split_once('=').map_or((word.to_string(), false), |(name, _)| (name.to_owned(), true))
            }
            None => {
                let mut rest = word[1..].trim_start_matches(['q', 'v', 'l']).chars();
                let Some(letter) = rest.next() else { continue };
                (format!("{}{letter}", &word[..1]), rest.next().is_some())
            }
        };
        if WITH_VALUE.contains(&&*name) {
            options.extend(if has_value { None } else { args.next().cloned() });
        } else if !SWITCHES.contains(&&*name) {
            return Err(format!("{name} may need one process"));
        }
    }
    Ok((options, paths))
}

impl Pytest {
    fn task(&self, name: &str, units: &[PathBuf]) -> Step {
        python::task(self.invocation.with_args(&self.invocation.args), name, &self.invocation.folder, units)
    }

    fn named(&self, unit: &Path) -> OsString {
        let name = python::relative(&self.invocation.folder, unit);
        if name.as_encoded_bytes().starts_with(b"-") { Path::new(".").join(name).into() } else { name }
    }
}

impl Suite for Pytest {
    fn costs(&self) -> Costs {
        Costs { startup_ms: 40, is_parallel: false }
    }

    fn could_be_test(&self, path: &[u8]) -> bool {
        python::could_be_test(path)
    }

    fn discovery(&self) -> Step {
        self.task("list", &[])
    }

    fn units(&self, discovered: &Output) -> Result<Vec<PathBuf>, String> {
        let (configured, units) = python::discovered(discovered)?;
        match separate(&configured.iter().map(OsString::from).collect::<Vec<_>>())? {
            (_, paths) if !paths.is_empty() => Err("its configuration adds paths to every run".into()),
            _ if units.iter().any(|unit| self.named(unit).to_string_lossy().contains(['[', ':', '@'])) => {
                Err("pytest cannot be given a test file's name".into())
            }
            _ => Ok(units),
        }
    }

    fn group(&self, units: &[PathBuf], _cores: usize) -> Step {
        let args = self.options.iter().cloned().chain(units.iter().map(|unit| self.named(unit)));
        Step { argv: self.invocation.with_args(args), label: Vec::new(), ..self.task("run", units) }
    }

    fn spellings(&self, unit: &Path) -> Vec<Vec<OsString>> {
        let name = self.named(unit);
        let with_name_at =
            |at: usize| [&self.options[..at], std::slice::from_ref(&name), &self.options[at..]].concat();
        (0..self.options.len()).map(|at| self.invocation.with_args(with_name_at(at))).collect()
    }

    fn read(&self, group: &Output) -> Option<Report> {
        Parsed::of(group).map(|parsed| parsed.report())
    }

    fn merge(&self, groups: &[&Output], elapsed: Duration) -> Merged {
        report::merge(groups, elapsed)
    }

    fn with_suite_collected(&self, units: &[PathBuf], only: Option<&Output>) -> Option<Step> {
        let parsed = only.and_then(Parsed::of);
        Some(python::only(
            self.task("collected", units),
            parsed.as_ref().map(Parsed::failed_tests).unwrap_or_default(),
        ))
    }

    fn tally(&self, output: &Output) -> Option<Tally> {
        python::tally(output)
    }

    fn fork_server(&self) -> Option<Step> {
        Some(self.task("serve", &[]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(line: &str) -> Result<Vec<OsString>, String> {
        separate(&line.split(' ').map(OsString::from).collect::<Vec<_>>()).map(|(_, paths)| paths)
    }

    #[test]
    fn an_options_value_is_no_path() {
        for line in [
            "-qv a",
            "-qk slow a",
            "-kslow a",
            "-ra a",
            "--import-mode importlib a",
            "--pythonwarnings=error a",
            "a --disable-plugin-autoload",
        ] {
            assert_eq!(paths(line), Ok(vec!["a".into()]), "{line}");
        }
    }

    #[test]
    fn any_other_option_is_named() {
        for (line, name) in [("-qx", "-x"), ("--cov=a", "--cov"), ("-n 2", "-n"), ("-s", "-s")] {
            assert_eq!(paths(line), Err(format!("{name} may need one process")));
        }
    }
}
