//! One Node.js process that keeps one checker loaded.

use std::{
    io::{self, BufRead, BufReader, Write},
    path::Path,
    process::{Command, Stdio},
    sync::mpsc::{self, Receiver, Sender},
    thread,
};

use anyhow::{Context, bail};
use serde::Deserialize;

use super::{
    Checker, Problem,
    installed::Installed,
    session::{Changes, Job, Process, Session},
};
use crate::settings::write_atomically;

const SCRIPTS: [(&str, &str); 6] = [
    ("main.cjs", include_str!("scripts/main.cjs")),
    ("shared.cjs", include_str!("scripts/shared.cjs")),
    ("typescript.cjs", include_str!("scripts/typescript.cjs")),
    ("surface.cjs", include_str!("scripts/surface.cjs")),
    ("servers.cjs", include_str!("scripts/servers.cjs")),
    ("eslint.cjs", include_str!("scripts/eslint.cjs")),
];
/// Starts the lines of stdout that are answers.
const MARK: &[u8] = b"\x01click ";

/// Puts the scripts in the worker's folder, beside an empty scratch folder.
pub fn install(folder: &Path) -> io::Result<()> {
    let _ = std::fs::remove_dir_all(folder.join("scratch"));
    fs_err::create_dir_all(folder.join("scratch"))?;
    SCRIPTS.iter().try_for_each(|(name, text)| write_atomically(&folder.join(name), text))
}

/// One line of a job's answer.
#[derive(Deserialize)]
enum Step {
    Checked(Option<Vec<Problem>>),
    Failed(String),
}

pub struct Helper {
    _process: Process,
    jobs: Sender<String>,
    answers: Receiver<Step>,
    /// What the next job tells it.
    changes: Changes,
}

impl Helper {
    pub fn start(
        checker: Checker,
        installed: &Installed,
        root: &Path,
        folder: &Path,
    ) -> anyhow::Result<Self> {
        let mut command = Command::new(which::which_global("node").context("node is not on PATH")?);
        // A type checker makes many objects that live for one check, and with less room each is copied.
        command.arg("--max-semi-space-size=64");
        command.arg(folder.join("main.cjs")).arg(checker.title()).arg(root).current_dir(root);
        command.arg(&installed.program).arg(&installed.folder).args(&installed.python);
        // Where CI is set, typescript-eslint would assume that no file ever changes.
        command.env("TSESTREE_SINGLE_RUN", "false");
        // Pyright's Python package would ask the network for a newer version.
        command.env("PYRIGHT_PYTHON_IGNORE_WARNINGS", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::inherit());
        let mut process = Process::start(command, &folder.join("scratch")).context("node cannot start")?;
        let pipes = process.0.stdin.take().zip(process.0.stdout.take());
        let (mut stdin, stdout) = pipes.context("node has no pipes")?;

        // Each pipe has a thread, so that a helper that hangs can be given up.
        let (jobs, queued) = mpsc::channel::<String>();
        thread::spawn(move || queued.iter().try_for_each(|job| writeln!(stdin, "{job}")));
        let (answered, answers) = mpsc::channel();
        thread::spawn(move || {
            let lines = BufReader::new(stdout).split(b'\n').map_while(Result::ok);
            let mut found = lines.filter_map(|line| serde_json::from_slice(line.strip_prefix(MARK)?).ok());
            found.try_for_each(|answer| answered.send(answer))
        });
        Ok(Self { _process: process, jobs, answers, changes: Changes::default() })
    }
}

impl Session for Helper {
    fn notice(&mut self, changes: &Changes) {
        self.changes.edited.extend_from_slice(&changes.edited);
        self.changes.added.extend_from_slice(&changes.added);
        self.changes.removed.extend_from_slice(&changes.removed);
    }

    fn check(&mut self, job: &Job, found: &mut Vec<Option<Vec<Problem>>>) -> anyhow::Result<()> {
        let changes = std::mem::take(&mut self.changes);
        let line = serde_json::json!({
            "files": job.files, "edits": job.edits, "isBaseline": job.is_baseline, "changes": changes,
        });
        let _ = self.jobs.send(line.to_string());
        for _ in job.files {
            match job.wait_for(&self.answers)? {
                Step::Checked(problems) => found.push(problems),
                Step::Failed(why) => bail!(why),
            }
        }
        Ok(())
    }
}
