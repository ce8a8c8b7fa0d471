//! The other ways to write a command, so that what the policy forbids one of them binds them all.
//!
//! It errs towards too many, which costs a reuse. Nothing may be granted on its word.

use std::{ffi::OsString, path::Path};

use super::{
    context::{Command, program_name, words_of},
    lexer::listed,
    resolver::{Met, Resolver, Tools, is_python},
    script,
};
use crate::shell::{self, SHELLS, Word};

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

impl<T: Tools> Resolver<T> {
    /// The command and all that it is known to start, each as written and under its usual name.
    pub fn spellings(&self, argv: &[OsString], folder: &Path) -> Vec<String> {
        let words = words_of(argv);
        let mut lines = Vec::new();
        self.gather(&words, folder, 0, &mut lines);
        lines.sort();
        lines.dedup();
        lines
    }

    fn gather(&self, words: &[String], folder: &Path, guesses: usize, lines: &mut Vec<String>) {
        self.start_trail();
        // As if in a script, so that scripts of any name are followed.
        let _ = self.resolve(&Command { in_script: true, ..Command::typed(words, folder) });
        for Met { words, is_unknown } in self.trail.take().unwrap_or_default() {
            let Some((program, args)) = words.split_first() else { continue };
            let tails = program.match_indices(['/', '\\']).map(|(at, _)| &program[at + 1..]);
            for name in tails.chain([program.as_str(), self.usual_name(program)]) {
                lines.push([&[name.to_owned()], args].concat().join(" "));
            }
            if is_unknown && guesses < MAX_GUESSES {
                self.may_start(&words)
                    .iter()
                    .for_each(|inner| self.gather(inner, folder, guesses + 1, lines));
            }
        }
    }

    /// What a shell, or a wrapper such as `xvfb-run`, seems to start.
    fn may_start(&self, words: &[String]) -> Vec<Vec<String>> {
        let literal: Vec<_> = words.iter().cloned().map(Word::Literal).collect();
        if let Some(line) = shell::shell_text(&literal).and_then(shell::parse) {
            return line
                .commands
                .iter()
                .map(|command| command.words.iter().map(script::text).collect())
                .collect();
        }
        let runs_script =
            SHELLS.contains(&self.usual_name(&words[0])) || listed("python node", self.usual_name(&words[0]));
        let starts = |word: &String| {
            let name = self.usual_name(word);
            if runs_script { !word.starts_with('-') } else { self.is_known(name) || SHELLS.contains(&name) }
        };
        Vec::from_iter(words[1..].iter().position(starts).map(|at| words[at + 1..].to_vec()))
    }

    fn usual_name<'a>(&self, program: &'a str) -> &'a str {
        let name = program_name(program);
        let script = [".js", ".cjs", ".mjs"].iter().find_map(|extension| name.strip_suffix(extension));
        match script.filter(|stem| self.is_node_package(stem)).unwrap_or(name) {
            name if is_python(name) => "python",
            name => self.called(name).map_or(name, |names| names.usual),
        }
    }

    /// A pattern over commands, in the form that [`Self::spellings`] gives them: `pytest*` for `python -m pytest*`.
    pub fn usual_pattern(&self, pattern: &str) -> String {
        let (first, rest) = pattern.split_at(pattern.find([' ', '*']).unwrap_or(pattern.len()));
        let name = self.usual_name(first);
        // `py*` is a prefix of many names, and no interpreter's.
        if !self.is_known(name) || first == "py" && rest.starts_with('*') {
            return pattern
                .strip_prefix("./")
                .filter(|it| !it.starts_with('*'))
                .unwrap_or(pattern)
                .to_owned();
        }
        let pattern = format!("{name}{rest}");
        let after = |start: &str| pattern.strip_prefix(start)?.strip_prefix(' ');
        let names_one = |inner: &&str| inner.starts_with(|c: char| c.is_alphanumeric() || c == '.');
        if let Some(inner) = LAUNCHERS.into_iter().find_map(after).filter(names_one) {
            return self.usual_pattern(inner);
        }
        let managers = ["npm run-script", "npm run", "npm", "pnpm run", "pnpm", "yarn run", "yarn"];
        match managers.into_iter().find_map(after) {
            Some(tool)
                if name != "npm"
                    && tool.split([' ', '*']).next().is_some_and(|name| self.is_node_package(name)) =>
            {
                tool.to_owned()
            }
            Some(script) => format!("npm run {}", script.replacen(" -- ", " ", 1)),
            None => pattern,
        }
    }
}
