//! Loading the helper into a runner without anything else noticing.
//!
//! It arrives through `PYTHONPATH`, which it restores. Whatever comes to that variable first, as
//! `${PYTHONPATH:-src}` or a Makefile's `?=` does, would act on Click's value.

use std::io;

use super::helper;
use crate::{
    command::{Command, Route, listed, words_of},
    runners::{Helpers, Launch},
};

pub fn into_runner(route: &Route, launch: &mut Launch, helpers: &dyn Helpers) -> io::Result<()> {
    let head = words_of(&launch.argv[..launch.argv.len().saturating_sub(route.typed)]);
    match before_python(route, &head) {
        Some(why) => Err(io::Error::other(why)),
        None => helper::inject(route.tool, launch, helpers),
    }
}

pub fn shuns_helper(command: &Command) -> Option<&'static str> {
    // With one of these a `.pth` file starts coverage.py, before the helper can keep out of its sight.
    let early_coverage = ["COVERAGE_PROCESS_START", "COVERAGE_PROCESS_CONFIG", "COV_CORE_SOURCE"];
    if command.variable("PYTHONPATH") != std::env::var("PYTHONPATH").ok() {
        Some("the command sets PYTHONPATH")
    } else {
        early_coverage.iter().find_map(|name| command.variable(name)).map(|_| "coverage would measure it")
    }
}

/// `head` holds the typed words before the runner's own arguments.
fn before_python(route: &Route, head: &[String]) -> Option<&'static str> {
    let is_behind = |names: &str| route.wrappers.iter().any(|wrapper| listed(names, wrapper));
    let names_file = head.iter().any(|word| word.starts_with("--env-file"))
        || (is_behind("uv uvx") && std::env::var_os("UV_ENV_FILE").is_some());
    let dotenv_sets_path =
        || std::fs::read_to_string(route.folder.join(".env")).is_ok_and(|text| text.contains("PYTHONPATH"));
    let isolates = |word: &String| {
        let switches = word.strip_prefix('-').unwrap_or_default().split(['-', 'm', 'W', 'X']).next();
        switches.is_some_and(|switches| switches.contains(['E', 'I', 'S']))
    };
    if names_file || (is_behind("poetry pdm pipenv") && dotenv_sets_path()) {
        Some("a file of variables may set PYTHONPATH")
    } else if head.iter().any(isolates) {
        Some("Python is told to ignore it")
    } else if is_behind("npm pnpm yarn") && route.wrappers.len() > 1 {
        Some("a package script starts it through another program")
    } else {
        None
    }
}
