//! Having Go's own test cache answer for a package only where Click's result holds too.
//!
//! Go knows what a test binary is built from, and spares even the link. It misses much of what the binary
//! then reads, which the observer sees. So Click's program stands before `go test`, and, through `-exec`,
//! before each test binary. To the log by which Go checks a cached result it adds one file, a *ticket*,
//! whose time names that run. A later request lays out the tickets of the results that hold, and Go finds
//! every other entry outdated. Go keeps the entries of each `-exec` apart, so a bare run's are never used.

mod board;
mod child;
mod command;
mod engine;
mod package;
mod suite;

use std::{ffi::OsString, io, path::Path, process::ExitCode};

use bstr::ByteSlice;

use crate::{
    command::Route,
    runners::{Helpers, Launch, Project, RunnerReport, folders, profile::Profile},
};

/// The name of the file that lists the workspace's folders with tests, each with a NUL after it.
const TEST_FOLDERS: &str = "go/test-folders";

pub fn added_to(mut profile: Profile) -> Profile {
    // No result depends on which Click has recorded it.
    let own = std::env::current_exe().map(|program| folders::chosen(&program, Path::new(".")));
    profile.rules.ignored.extend(own.unwrap_or_default());
    Profile { load_helper: Some(load), ..profile }
}

/// Puts `click helper go suite FOLDER ROOT REPORT` before the word `go`. It sets no variable.
fn load(route: &Route, launch: &mut Launch, helpers: &dyn Helpers, project: &Project) -> io::Result<()> {
    let at = launch.argv.len().checked_sub(route.typed + 1);
    let is_go = |at: &usize| Path::new(&launch.argv[*at]).ends_with("go");
    let is_wanted = helpers.orders().follows_tests || helpers.orders().always_runs;
    let Some(at) = at.filter(is_go).filter(|_| is_wanted) else { return Ok(()) };
    let files = project.snapshot.files();
    let tests = files.iter().filter(|(path, _)| path.ends_with(b"_test.go"));
    let folders = tests.map(|(path, _)| path.rsplit_once_str("/").map_or(&b""[..], |(folder, _)| folder));
    let listed: String = folders.map(|folder| folder.to_str_lossy() + "\0").collect();
    let folder = helpers.unpack(&[(TEST_FOLDERS, &listed)])?;
    let program = std::env::current_exe()?;
    let report =
        helpers.orders().report.as_ref().ok_or_else(|| io::Error::other("it has nowhere to report"))?;
    let paths = [folder.as_path(), project.root, report].map(OsString::from);
    let role = ["helper", "go", "suite"].map(OsString::from);
    launch.argv.splice(at..at, [program.into()].into_iter().chain(role).chain(paths));
    launch.read_report = |why| RunnerReport {
        always_runs: (!why.is_empty()).then(|| why.to_str_lossy().into_owned()),
        ..RunnerReport::default()
    };
    Ok(())
}

pub fn main(words: &[OsString]) -> ExitCode {
    match words {
        [role, folder, root, report, go, args @ ..] if role == "suite" => {
            suite::run(folder.as_ref(), root.as_ref(), report.as_ref(), go, args)
        }
        [role, binary, args @ ..] if role == "package" => package::run(binary.as_ref(), args),
        _ => ExitCode::from(125),
    }
}
