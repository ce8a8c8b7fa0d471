//! The helper that stands before `go test`, and speaks to the engine for all its packages.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    ffi::{OsStr, OsString},
    fs,
    os::fd::OwnedFd,
    path::{Path, PathBuf},
    process::{Command, ExitCode, Stdio},
};

use anyhow::{Context, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    TEST_FOLDERS,
    board::{Board, Orders, Shard},
    child,
    engine::{ask, mark},
    package::folder_of,
};
use crate::{command::words_of, observe::is_observed};

/// The segment of what is done anew in every run: here, all of Go's own work.
const BUILDING: u32 = u32::MAX;

struct Suite<'a> {
    folder: &'a Path,
    board: Board,
    _inherited: OwnedFd,
    /// The ids of the builds that ran before, by position.
    known: Vec<String>,
    /// The positions of those whose tickets lie out.
    held: Vec<usize>,
}

pub fn run(folder: &Path, root: &Path, go: &OsStr, args: &[OsString]) -> ExitCode {
    let mut command = Command::new(go);
    let Ok(with_exec) = with_exec(go, args) else {
        command.args(args);
        return child::replace_with(command);
    };
    command.args(with_exec);
    // Without a board, every package runs.
    let Ok(suite) = Suite::open(folder, root, go, &words_of(args)) else {
        return child::replace_with(command);
    };
    let ended = child::run(&mut command);
    // The engine notices a helper that falls silent.
    let _ = suite.record();
    child::end_like(&command, ended)
}

/// The arguments with Click's `-exec`. The error says why Go must be left as it is.
fn with_exec(go: &OsStr, args: &[OsString]) -> anyhow::Result<Vec<OsString>> {
    let words = words_of(args);
    let (moved, flags) = head_of(&words).context("the subcommand is not `test`")?;
    ensure!(is_observed(), "there is no observer");
    ensure!(!words.iter().any(|word| is_exec(word)), "the command has an -exec of its own");
    let mut settings = Command::new(go);
    settings.args(&args[moved]).args(["env", "GOFLAGS", "GOOS", "GOARCH", "GOHOSTOS", "GOHOSTARCH"]);
    let settings = settings.stdin(Stdio::null()).stderr(Stdio::null()).output()?;
    ensure!(starts_binaries_itself(&String::from_utf8_lossy(&settings.stdout)), "Go may use an -exec");
    Ok([&args[..flags], &[exec_flag()?], &args[flags..]].concat())
}

/// Where `-C` and its value are, which must come first, and where the other flags of `test` may start.
fn head_of(words: &[String]) -> Option<(std::ops::Range<usize>, usize)> {
    let moved_at = |at: usize| match words.get(at).and_then(|word| flag_name(word)) {
        Some("C") if words[at].contains('=') => at..at + 1,
        Some("C") => at..at + 2,
        _ => at..at,
    };
    let before = moved_at(0);
    let after = moved_at(before.end + 1);
    (words.get(before.end)? == "test" && after.end <= words.len())
        .then(|| (if before.is_empty() { after.clone() } else { before }, after.end))
}

fn flag_name(word: &str) -> Option<&str> {
    word.strip_prefix('-')?.trim_start_matches('-').split('=').next()
}

fn is_exec(word: &str) -> bool {
    flag_name(word.trim_start_matches(['"', '\''])) == Some("exec")
}

/// For another system's binaries, Go looks for a program that starts them.
fn starts_binaries_itself(settings: &str) -> bool {
    matches!(settings.lines().collect::<Vec<_>>()[..], [flags, system, processor, own_system, own_processor]
        if (system, processor) == (own_system, own_processor) && !flags.split_whitespace().any(is_exec))
}

/// Go splits the value at spaces outside quotes, and knows no escapes.
fn exec_flag() -> anyhow::Result<OsString> {
    let program = env::current_exe()?;
    let program = program.to_str().context("Click's path is no text")?;
    let quote =
        ['"', '\''].into_iter().find(|quote| !program.contains(*quote)).context("it has both quotes")?;
    Ok(format!("-exec={quote}{program}{quote} helper go package").into())
}

impl<'a> Suite<'a> {
    fn open(folder: &'a Path, root: &Path, go: &OsStr, words: &[String]) -> anyhow::Result<Self> {
        #[derive(Deserialize)]
        struct Recalled {
            facts: Vec<String>,
            shard: Option<(usize, usize)>,
        }
        #[derive(Deserialize)]
        struct Chosen {
            held: Vec<(usize, String, u64, Option<String>)>,
        }
        let (here, go) = (env::current_dir()?, which::which(go)?);
        ensure!(root.to_str().is_some() && go.to_str().is_some(), "a path is no text");
        // The ids tell the results apart. This only keeps one kind of run from pushing out another's.
        let flags =
            words.iter().filter_map(|word| flag_name(word)).filter(|name| !matches!(*name, "C" | "p"));
        let setting: BTreeSet<_> = flags.map(|name| format!("-{name}")).collect();
        mark("runner")?;
        // A package's result is the same from whichever folder it is asked for.
        env::set_current_dir(root)?;
        let recall = json!({"runner": "go", "interpreter": go, "packages": [], "setting": setting});
        let recalled = ask(folder, "recall", recall);
        env::set_current_dir(here)?;
        let Recalled { facts: known, shard } = recalled?;

        let shard = shard.map(|(number, count)| deal(folder, root, number, count)).transpose()?;
        let orders = Orders { root: root.into(), shard };
        let (board, inherited) = Board::create(folder.join("go/board"), &orders)?;
        let files: Vec<_> = known.iter().map(|id| root.join(folder_of(id))).collect();
        let choose = json!({
            "open": "package",
            "files": files,
            "tests": known.iter().zip(0..).collect::<Vec<(_, u32)>>(),
            "facts": known.iter().map(|id| (id, "")).collect::<BTreeMap<_, _>>(),
            "environment": env::vars_os().map(|(name, value)| (text(name), text(value))).collect::<BTreeMap<_, _>>(),
        });
        let mut held = Vec::new();
        for (position, _, _, serial) in ask::<Chosen>(folder, "choose", choose)?.held {
            let id = known.get(position).context("an unknown test holds")?;
            if !orders.is_left_to_others(&files[position]) {
                board.lay_out(id, serial.context("a result has no ticket")?.parse()?)?;
                held.push(position);
            }
        }
        mark(&format!("segment\n{BUILDING}"))?;
        Ok(Self { folder, board, _inherited: inherited, known, held })
    }

    fn record(self) -> anyhow::Result<()> {
        #[derive(Deserialize)]
        struct Seen {
            seen: Vec<bool>,
        }
        let runs = self.board.runs()?;
        // Go looks at a ticket once it has found the entry for a binary, and starts that unless it answers.
        let tickets: Vec<_> = self.held.iter().map(|&at| self.board.ticket(&self.known[at])).collect();
        let Seen { seen } = ask(self.folder, "seen", json!({"segment": BUILDING, "files": tickets}))?;
        let started: BTreeSet<_> = runs.iter().map(|run| folder_of(&run.id)).collect();
        let asked_for = self.held.iter().zip(seen).filter_map(|(&at, is_seen)| is_seen.then_some(at));
        let handed: Vec<_> = asked_for.filter(|&at| !started.contains(&folder_of(&self.known[at]))).collect();

        // A test binary can read any variable before its log starts.
        let mut units = vec![json!({"variables": ["*"]})];
        let (mut facts, mut tests, mut found) = (Vec::new(), Vec::new(), Vec::new());
        for run in &runs {
            let known = self.known.iter().position(|id| *id == run.id).filter(|_| run.passed.is_some());
            let position = known.unwrap_or_else(|| {
                found.push(json!({"id": run.id, "file": run.package, "is_skipped": run.passed.is_none()}));
                self.known.len() + found.len() - 1
            });
            let Some(passed) = run.passed else { continue };
            let (outcome, serial) = (if passed { "passed" } else { "failed" }, run.serial.to_string());
            tests.push(json!([
                position,
                outcome,
                run.microseconds,
                units.len(),
                serial,
                false,
                false,
                [],
                null
            ]));
            units.push(json!({"segments": [run.segment], "facts": [facts.len()]}));
            // As a fact, the id comes back with the next `recall`.
            facts.push((&run.id, ""));
        }
        let record = json!({
            "functions": true, "sources": [], "code": [], "files": [],
            "facts": facts, "units": units, "tests": tests, "handed": handed, "found": found,
        });
        ask::<Value>(self.folder, "record", record).map(drop)
    }
}

/// The folders are dealt out by the workspace alone, so that the shares add up on any machines.
fn deal(folder: &Path, root: &Path, number: usize, count: usize) -> anyhow::Result<Shard> {
    let listed = fs::read_to_string(folder.join(TEST_FOLDERS))?;
    let all: BTreeSet<PathBuf> = listed.split_terminator('\0').map(|name| root.join(name)).collect();
    let own: BTreeSet<_> = all.iter().skip(number - 1).step_by(count).cloned().collect();
    Ok(Shard { others: &all - &own, own: (number > 1).then_some(own) })
}

/// Two values that differ stay different.
fn text(bytes: OsString) -> String {
    bytes.into_string().unwrap_or_else(|bytes| format!("{bytes:?}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command::strings;

    #[test]
    fn the_flag_goes_after_a_change_of_folder() {
        for (line, expected) in [
            ("test ./...", Some((1..1, 1))),
            ("-C sub test -v", Some((0..2, 3))),
            ("test --C=sub .", Some((1..2, 2))),
            ("test -C sub", Some((1..3, 3))),
            ("test -C", None),
            ("vet test", None),
        ] {
            assert_eq!(head_of(&strings(line)), expected, "{line}");
        }
    }

    #[test]
    fn no_other_way_to_start_binaries_is_overridden() {
        assert!(starts_binaries_itself("-mod=mod\nlinux\namd64\nlinux\namd64\n"));
        assert!(!starts_binaries_itself("-v '--exec=sudo -E'\nlinux\namd64\nlinux\namd64\n"));
        assert!(!starts_binaries_itself("\njs\nwasm\nlinux\namd64\n"));
        assert!(!starts_binaries_itself(""));
    }
}
