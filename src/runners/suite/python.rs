//! What pytest and unittest share: their steps are carried out by Click's Python helper.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;

use super::{Output, Step, Tally};
use crate::model::os_string_of;

pub const TALLY_MARK: &str = "click-tally:";

/// A unit as a user in `folder` would name it.
pub fn relative(folder: &Path, unit: &Path) -> OsString {
    unit.strip_prefix(folder).unwrap_or(unit).into()
}

/// The command as typed, with a task for the helper; see `tasks.py`.
pub fn task(argv: Vec<OsString>, name: &str, folder: &Path, units: &[PathBuf]) -> Step {
    let paths: Vec<_> = units.iter().map(|unit| unit.as_os_str()).collect();
    let names = units.iter().map(|unit| relative(folder, unit));
    Step {
        argv,
        label: [format!("--click-{name}").into()].into_iter().chain(names).collect(),
        extra_args: Vec::new(),
        env: vec![
            ("CLICK_PYTHON_TASK".into(), name.into()),
            ("CLICK_PYTHON_FILES".into(), paths.join("\n".as_ref())),
        ],
    }
}

/// Narrows a task to the tests that these lines name, unless they are too many for a variable.
pub fn only(mut step: Step, tests: Vec<&str>) -> Step {
    const LONGEST: usize = 100_000;
    let tests = tests.join("\n");
    if !tests.is_empty() && tests.len() < LONGEST {
        step.env.push(("CLICK_PYTHON_TESTS".into(), tests.into()));
    }
    step
}

/// Discovery ends its output with a mark, what rules a split out, the options from the project's
/// configuration, and the files, each after a NUL.
pub fn discovered(output: &Output) -> Result<(Vec<String>, Vec<PathBuf>), String> {
    let (_, list) =
        output.stdout.rsplit_once_str("\0click-files\0").ok_or("the runner did not list its files")?;
    let mut fields = list.split_str("\0");
    let (obstacle, options) = (fields.next().unwrap_or_default(), fields.next().unwrap_or_default());
    if !obstacle.is_empty() {
        return Err(obstacle.to_str_lossy().into_owned());
    }
    let files: Vec<_> = fields.filter(|file| !file.is_empty()).collect();
    if files.iter().any(|file| file.contains(&b'\n')) {
        return Err("a test file's name has a line break in it".into());
    }
    let options = options.lines().map(|option| option.to_str_lossy().into_owned());
    Ok((options.collect(), files.into_iter().map(|file| os_string_of(file).into()).collect()))
}

pub fn tally(output: &Output) -> Option<Tally> {
    let (_, counts) = output.stderr.rsplit_once_str(TALLY_MARK)?;
    let mut counts = counts.lines().next()?.to_str().ok()?.split_whitespace().map(|count| count.parse().ok());
    Some(Tally { passed: counts.next()??, assertions: counts.next()??, errors: counts.next()?? })
}

/// A step's stderr as the runner alone would have written it.
pub fn without_tally(stderr: &[u8]) -> Vec<u8> {
    match stderr.rsplit_once_str(TALLY_MARK) {
        Some((before, rest)) => {
            [before, rest.split_once_str("\n").map_or(&[][..], |(_, after)| after)].concat()
        }
        None => stderr.to_vec(),
    }
}

pub fn could_be_test(path: &[u8]) -> bool {
    path.ends_with(b".py")
        && !path.ends_with(b"conftest.py")
        && !path.ends_with(b"__init__.py")
        && ["test", "Test", "check", "spec"].iter().any(|word| path.contains_str(word))
}
