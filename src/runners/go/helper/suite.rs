//! The helper that stands before `go test`, and speaks to the engine for all its packages.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    ffi::{OsStr, OsString},
    fs,
    os::fd::OwnedFd,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

use anyhow::{Context, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    TEST_FOLDERS,
    board::{Board, Orders, Run, Shard},
    child,
    command::{flag_name, names_packages, with_exec},
    engine::{ask, mark},
    package::folder_of,
};
use crate::command::words_of;

/// The segment of what is done anew in every run: here, all of Go's own work.
const BUILDING: u32 = u32::MAX;

/// Stands for the packages that failed before a binary started. Only Go's report names them.
const UNBUILT: &str = "(build)";

struct Suite<'a> {
    folder: &'a Path,
    board: Board,
    _inherited: OwnedFd,
    /// The ids of the builds that ran before, by position.
    known: Vec<String>,
    /// The positions of those whose tickets lie out.
    held: Vec<usize>,
}

pub fn run(folder: &Path, root: &Path, report: &Path, go: &OsStr, args: &[OsString]) -> ExitCode {
    let mut command = Command::new(go);
    if is_shim(go) {
        // It may set variables, so what it reads while it is asked for Go's settings counts for every package.
        let _ = mark("runner");
    }
    let Ok(with_exec) = with_exec(go, args) else {
        command.args(args);
        return child::replace_with(command);
    };
    command.args(with_exec);
    // Without a board, every package runs.
    let announced = |suite| Ok(fs::write(report, "its packages were not recorded").map(|()| suite)?);
    let Ok(suite) = Suite::open(folder, root, go, &words_of(args)).and_then(announced) else {
        return child::replace_with(command);
    };
    let ended = child::run(&mut command);
    // Until then, nothing says which packages were left out.
    if suite.record(root, ended.as_ref().is_ok_and(|status| status.success())).is_ok() {
        let _ = fs::remove_file(report);
    }
    child::end_like(&command, ended)
}

fn is_shim(go: &OsStr) -> bool {
    let program = which::which(go).ok().and_then(|program| program.canonicalize().ok()).unwrap_or_default();
    !program.ancestors().nth(2).is_some_and(|root| root.join("src/runtime").is_dir())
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
        let orders = Orders { root: root.into(), shard, names_packages: names_packages(words) };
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

    fn record(self, root: &Path, has_passed: bool) -> anyhow::Result<()> {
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
        if self.has_outdated(&runs, &handed)? {
            return mark("disturbed\nwhole\na package has written what a reused one reads");
        }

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
        if !has_passed && runs.iter().all(|run| run.passed != Some(false)) {
            tests.push(json!([self.known.len() + found.len(), "failed", 0, 0, null, false, false, [], null]));
            found.push(json!({"id": UNBUILT, "file": root.join(UNBUILT), "is_skipped": false}));
        }
        let record = json!({
            "functions": true, "sources": [], "code": [], "files": [],
            "facts": facts, "units": units, "tests": tests, "handed": handed, "found": found,
        });
        ask::<Value>(self.folder, "record", record).map(drop)
    }

    /// What holds is decided before the packages that run have written anything.
    fn has_outdated(&self, runs: &[Run], handed: &[usize]) -> anyhow::Result<bool> {
        #[derive(Deserialize)]
        struct Reached {
            tests: Vec<usize>,
        }
        let segments: Vec<_> = runs.iter().map(|run| run.segment).collect();
        // Packages have no order, so any position will do.
        let reach = json!({"ran": [[0, segments]], "sources": [], "concerns": []});
        Ok(!handed.is_empty()
            && ask::<Reached>(self.folder, "reach", reach)?.tests.iter().any(|at| handed.contains(at)))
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
