//! Loading the helper into a runner without anything else noticing.
//!
//! It arrives through `PYTHONPATH`, which it restores. Whatever comes to that variable first, as
//! `${PYTHONPATH:-src}` or a Makefile's `?=` does, would act on Click's value.

use std::{env, ffi::OsString, io};

use super::{
    helper,
    mentions::{self, Readers},
    report,
};
use crate::{
    command::{Command, Route, listed, words_of},
    model::{bytes_of, os_string_of},
    runners::{Helpers, Launch, Project},
};

const ASSIGNMENT: &str = "PYTHONPATH=";

/// For a command that starts pytest or unittest, and nothing else.
pub fn into_runner(
    route: &Route,
    launch: &mut Launch,
    helpers: &dyn Helpers,
    project: &Project,
) -> io::Result<()> {
    let head = head_of(route, launch)?;
    let is_in_script = route.wrappers.iter().any(|wrapper| listed("npm pnpm yarn", wrapper));
    if is_in_script && route.wrappers.len() > 1 {
        // The words of the script's own wrappers are not at hand.
        return below(launch, helpers, project);
    }
    inject(route.tool, &head, launch, helpers)
}

/// For a command whose Python code sets a runner up before anything else happens, as Django's does.
pub fn into_script(
    route: &Route,
    launch: &mut Launch,
    helpers: &dyn Helpers,
    project: &Project,
) -> io::Result<()> {
    let head = head_of(route, launch)?;
    if route.wrappers.iter().any(|wrapper| listed("npm pnpm yarn", wrapper)) {
        return below(launch, helpers, project);
    }
    let others: Vec<_> = head.iter().filter(|word| !word.starts_with(ASSIGNMENT)).cloned().collect();
    mentions::rule_out(&others, project, Readers::BeforeTests)?;
    inject("any", &head, launch, helpers)
}

/// For a command that may start a runner anywhere below it.
pub fn below(launch: &mut Launch, helpers: &dyn Helpers, project: &Project) -> io::Result<()> {
    if mentions::EARLY_COVERAGE.iter().chain(&["UV_ENV_FILE"]).any(|name| env::var_os(name).is_some()) {
        return Err(io::Error::other("coverage or a file of variables comes before it"));
    }
    mentions::rule_out(&words_of(&launch.argv), project, Readers::Any)?;
    inject("any", &[], launch, helpers)
}

fn inject(runner: &str, head: &[String], launch: &mut Launch, helpers: &dyn Helpers) -> io::Result<()> {
    helper::inject(runner, launch, helpers)?;
    launch.read_report = report::parse;
    match head.iter().rposition(|word| word.starts_with(ASSIGNMENT)) {
        Some(at) => move_into_assignment(launch, at),
        None => Ok(()),
    }
}

/// `env PYTHONPATH=…` would drop the helper's folder, so that goes into the word at `at`.
fn move_into_assignment(launch: &mut Launch, at: usize) -> io::Result<()> {
    let injected = launch.env.extract_if(.., |(name, _)| name == "PYTHONPATH").last().unwrap_or_default().1;
    let typed = os_string_of(&bytes_of(&launch.argv[at])[ASSIGNMENT.len()..]);
    // As one entry among others, an empty value would stand for the current folder.
    let others = env::split_paths(&typed).filter(|_| !typed.is_empty());
    let mut word = OsString::from(ASSIGNMENT);
    word.push(env::join_paths(env::split_paths(&injected).take(1).chain(others)).map_err(io::Error::other)?);
    launch.argv[at] = word;
    launch.env.push(("CLICK_PYTHON_HAD_PATH".into(), "1".into()));
    Ok(())
}

pub fn shuns_helper(command: &Command) -> Option<&'static str> {
    if command.in_script && command.variable("PYTHONPATH") != env::var("PYTHONPATH").ok() {
        Some("a script sets PYTHONPATH")
    } else {
        mentions::EARLY_COVERAGE
            .iter()
            .find_map(|name| command.variable(name))
            .map(|_| "coverage would measure it")
    }
}

/// The typed words before the runner's own arguments. The error says why no helper gets past them.
fn head_of(route: &Route, launch: &Launch) -> io::Result<Vec<String>> {
    let head = words_of(&launch.argv[..launch.argv.len().saturating_sub(route.typed)]);
    before_python(route, &head).map_or(Ok(head), |why| Err(io::Error::other(why)))
}

fn before_python(route: &Route, head: &[String]) -> Option<&'static str> {
    let is_behind = |names: &str| route.wrappers.iter().any(|wrapper| listed(names, wrapper));
    let names_file = head.iter().any(|word| word.starts_with("--env-file"))
        || (is_behind("uv uvx") && env::var_os("UV_ENV_FILE").is_some());
    let dotenv_sets_path =
        || std::fs::read_to_string(route.folder.join(".env")).is_ok_and(|text| text.contains("PYTHONPATH"));
    let isolates = |word: &String| {
        let switches = word.strip_prefix('-').unwrap_or_default().split(['-', 'm', 'W', 'X']).next();
        switches.is_some_and(|switches| switches.contains(['E', 'I', 'S']))
    };
    let unsets = |word: &String| listed("-i - --ignore-environment", word) || word.ends_with("PYTHONPATH");
    if names_file || (is_behind("poetry pdm pipenv") && dotenv_sets_path()) {
        Some("a file of variables may set PYTHONPATH")
    } else if head.iter().any(isolates) {
        Some("Python is told to ignore it")
    } else if is_behind("env") && head.iter().any(unsets) {
        Some("`env` takes its variables away")
    } else {
        None
    }
}
