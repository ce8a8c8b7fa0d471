//! From what an agent types to a contract, and what makes a contract sound.

use std::{ffi::OsString, path::Path};

use anyhow::{Context, ensure};

use super::{
    boundary::{Boundary, fixed_start},
    paths,
};
use crate::{
    engine::check_of,
    model::{Check, Time, contract::Contract, text::Inert},
    shell::{self, Command},
};

const MAX_ITEMS: usize = 200;
const MAX_TEXT_CHARACTERS: usize = 2_000;

/// A contract as it is typed.
pub struct Draft {
    pub goal: String,
    pub allow: Vec<String>,
    pub deny: Vec<String>,
    pub keep: Vec<String>,
    /// Shell lines.
    pub checks: Vec<String>,
}

impl Draft {
    /// Globs start at `root`, and checks run in `cwd`.
    pub(super) fn into_contract(self, root: &Path, cwd: &Path) -> anyhow::Result<Contract> {
        let one_line = |text: &String| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let globs = |globs: &[String]| globs.iter().map(|glob| normalise(glob, root)).collect();
        let contract = Contract {
            goal: one_line(&self.goal),
            allow: globs(&self.allow),
            deny: globs(&self.deny),
            keep: self.keep.iter().map(one_line).collect(),
            checks: self.checks.iter().map(|line| check(line, root, cwd)).collect::<anyhow::Result<_>>()?,
            staged: Time::now(),
        };
        validate(&contract)?;
        for glob in &contract.allow {
            let start = paths::resolve(&root.join(fixed_start(glob)));
            ensure!(start.starts_with(root), "the glob {glob:?} leaves the workspace: it leads to {start:?}");
        }
        Ok(contract)
    }
}

pub fn validate(contract: &Contract) -> anyhow::Result<()> {
    let Contract { goal, allow, deny, keep, checks, .. } = contract;
    ensure!(!goal.trim().is_empty(), "the goal is empty; say with --goal what the work is for");
    ensure!(!allow.is_empty(), "no path is allowed; name the files that will change with --allow GLOB");
    ensure!(keep.iter().all(|text| !text.is_empty()), "a --keep is empty");
    let lines: Vec<_> = checks.iter().map(Check::to_string).collect();
    let goal = std::slice::from_ref(goal);
    for (flag, texts) in [("goal", goal), ("allow", allow), ("deny", deny), ("keep", keep), ("check", &lines)]
    {
        ensure!(texts.len() <= MAX_ITEMS, "--{flag} is given more than {MAX_ITEMS} times");
        for text in texts {
            let fits = text.chars().count() <= MAX_TEXT_CHARACTERS;
            ensure!(fits, "a --{flag} is longer than {MAX_TEXT_CHARACTERS} characters");
            ensure!(Inert(text).to_string() == *text, "--{flag} {text:?} holds a control character");
        }
    }
    Boundary::of(contract)?;
    ensure!(!checks.is_empty(), "no check is named; say how the work will be checked with --check CMD");
    ensure!(checks.iter().all(|check| !check.argv.is_empty()), "a --check is empty");
    Ok(())
}

fn normalise(glob: &str, root: &Path) -> String {
    let path = Path::new(glob);
    let relative = || paths::inside(root, path).or_else(|| paths::inside(root, &paths::resolve(path)));
    let glob = match path.is_absolute().then(relative).flatten() {
        Some(relative) => format!("./{relative}"),
        None if glob.trim().is_empty() => return String::new(),
        None if path.has_root() => return glob.to_owned(),
        // As an escape, a backslash would make `--deny src\secret` deny nothing.
        None if cfg!(windows) => glob.replace('\\', "/"),
        None => glob.to_owned(),
    };
    let parts: Vec<_> = glob.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    match parts.join("/") {
        whole if whole.is_empty() => "**".to_owned(),
        folder if glob.ends_with('/') && !folder.ends_with("**") => folder + "/**",
        other => other,
    }
}

/// One plain command, perhaps after a `cd`, is itself. Any other line is left to `sh -c`.
fn check(line: &str, root: &Path, cwd: &Path) -> anyhow::Result<Check> {
    let parsed = shell::parse(line).with_context(|| format!("--check {line:?} is not a shell command"))?;
    ensure!(!parsed.commands.is_empty(), "a --check is empty");
    let only = match &parsed.commands[..] {
        [command] => Some(command),
        [first, command] if first.program() == Some("cd") => Some(command),
        _ => None,
    };
    let is_plain = |command: &&Command| {
        command.assignments.is_empty()
            && command.redirections.is_empty()
            && command.prints_to_caller()
            && !command.negated
    };
    let plain = only.filter(is_plain).and_then(|it| Some((it.argv()?, cwd.join(it.folder.as_ref()?))));
    let (argv, folder) = plain.unwrap_or_else(|| (vec!["sh", "-c", line.trim()], cwd.to_owned()));
    let argv = match &argv[..] {
        ["click", "run", rest @ ..] => rest.splitn(2, |word| *word == "--").last().unwrap_or_default(),
        argv => argv,
    };
    let folder = paths::resolve(&folder);
    ensure!(folder.starts_with(root), "--check {line:?} runs outside the workspace");
    Ok(check_of(root, &folder, &argv.iter().map(OsString::from).collect::<Vec<_>>()))
}
