//! The other ways to write a command, so that what the policy forbids one of them binds them all.
//!
//! It errs towards too many, which costs a reuse. Nothing may be granted on its word.

use std::{ffi::OsString, path::Path, rc::Rc};

use super::{Command, resolve, script, wrappers::is_python};
use crate::{
    runners::{PROGRAMS, options::listed, tools::javascript},
    shell::{self, SHELLS, Word},
};

/// How many wrappers that Click does not know may nest.
const MAX_GUESSES: usize = 4;

/// Programs that start their next word, and change nothing about it.
const LAUNCHERS: [&str; 10] = [
    "python -m",
    "uv run",
    "uvx",
    "poetry run",
    "pdm run",
    "pipenv run",
    "npx",
    "npm exec",
    "pnpm exec",
    "yarn exec",
];

/// A command that was met on the way to a tool.
pub struct Met {
    pub words: Vec<String>,
    /// Click could not tell what it starts.
    pub is_unknown: bool,
}

/// The command and all that it is known to start, each as written and under its usual name.
pub fn spellings(argv: &[OsString], folder: &Path) -> Vec<String> {
    let words: Vec<_> = argv.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let mut lines = Vec::new();
    gather(&words, folder, 0, &mut lines);
    lines.sort();
    lines.dedup();
    lines
}

fn gather(words: &[String], folder: &Path, guesses: usize, lines: &mut Vec<String>) {
    let trail = Rc::default();
    // As if in a script, so that scripts of any name are followed.
    let command =
        Command { in_script: true, trail: Some(Rc::clone(&trail)), ..Command::typed(words, folder) };
    let _ = resolve(&command);
    for Met { words, is_unknown } in trail.take() {
        let Some((program, args)) = words.split_first() else { continue };
        let tails = program.match_indices(['/', '\\']).map(|(at, _)| &program[at + 1..]);
        for name in tails.chain([program.as_str(), usual_name(program)]) {
            lines.push([&[name.to_owned()], args].concat().join(" "));
        }
        if is_unknown && guesses < MAX_GUESSES {
            may_start(&words).iter().for_each(|inner| gather(inner, folder, guesses + 1, lines));
        }
    }
}

/// What a shell, or a wrapper such as `xvfb-run`, seems to start.
fn may_start(words: &[String]) -> Vec<Vec<String>> {
    let literal: Vec<_> = words.iter().cloned().map(Word::Literal).collect();
    if let Some(line) = shell::shell_text(&literal).and_then(shell::parse) {
        return line
            .commands
            .iter()
            .map(|command| command.words.iter().map(script::text).collect())
            .collect();
    }
    let runs_script = SHELLS.contains(&usual_name(&words[0])) || listed("python node", usual_name(&words[0]));
    let starts = |word: &String| {
        let name = usual_name(word);
        if runs_script { !word.starts_with('-') } else { PROGRAMS.contains(&name) || SHELLS.contains(&name) }
    };
    Vec::from_iter(words[1..].iter().position(starts).map(|at| words[at + 1..].to_vec()))
}

fn usual_name(program: &str) -> &str {
    let name = super::program_name(program);
    let script = [".js", ".cjs", ".mjs"].iter().find_map(|extension| name.strip_suffix(extension));
    match script.filter(|stem| javascript::is_tool(stem)).unwrap_or(name) {
        "py.test" => "pytest",
        "gradlew" => "gradle",
        "mvnw" => "mvn",
        "gmake" => "make",
        name if is_python(name) => "python",
        name => name,
    }
}

/// A pattern over commands, in the form that [`spellings`] gives them: `pytest*` for `python -m pytest*`.
pub fn usual_pattern(pattern: &str) -> String {
    let (first, rest) = pattern.split_at(pattern.find([' ', '*']).unwrap_or(pattern.len()));
    let name = usual_name(first);
    // `py*` is a prefix of many names, and no interpreter's.
    if !PROGRAMS.contains(&name) || first == "py" && rest.starts_with('*') {
        return pattern.strip_prefix("./").filter(|it| !it.starts_with('*')).unwrap_or(pattern).to_owned();
    }
    let pattern = format!("{name}{rest}");
    let after = |start: &str| pattern.strip_prefix(start)?.strip_prefix(' ');
    let names_one = |inner: &&str| inner.starts_with(|c: char| c.is_alphanumeric() || c == '.');
    if let Some(inner) = LAUNCHERS.into_iter().find_map(after).filter(names_one) {
        return usual_pattern(inner);
    }
    let managers = ["npm run-script", "npm run", "npm", "pnpm run", "pnpm", "yarn run", "yarn"];
    match managers.into_iter().find_map(after) {
        Some(tool) if name != "npm" && tool.split([' ', '*']).next().is_some_and(javascript::is_tool) => {
            tool.to_owned()
        }
        Some(script) => format!("npm run {}", script.replacen(" -- ", " ", 1)),
        None => pattern,
    }
}
