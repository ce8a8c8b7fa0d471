//! One Node.js process that runs one checker.

use std::{
    io::{self, BufRead, BufReader, Write},
    path::Path,
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    thread,
    time::{Duration, Instant},
};

use anyhow::Context;
use serde::{Deserialize, Serialize};

use super::{Checker, Findings, Problem, Query, confine, too_slow};
use crate::{model::Time, settings::write_atomically};

const SCRIPTS: [(&str, &str); 5] = [
    ("main.cjs", include_str!("scripts/main.cjs")),
    ("shared.cjs", include_str!("scripts/shared.cjs")),
    ("typescript.cjs", include_str!("scripts/typescript.cjs")),
    ("native.cjs", include_str!("scripts/native.cjs")),
    ("eslint.cjs", include_str!("scripts/eslint.cjs")),
];
/// Starts the lines of stdout that are answers.
const MARK: &[u8] = b"\x01click ";
/// A large project's first check goes on past its deadline, so that the next is warm. Not for ever.
const STUCK_AFTER: Duration = Duration::from_secs(180);

/// Puts the scripts in the worker's folder, beside an empty scratch folder.
pub fn install(folder: &Path) -> io::Result<()> {
    let _ = std::fs::remove_dir_all(folder.join("scratch"));
    fs_err::create_dir_all(folder.join("scratch"))?;
    SCRIPTS.iter().try_for_each(|(name, text)| write_atomically(&folder.join(name), text))
}

#[derive(Default, Serialize)]
pub struct Changes {
    pub edited: Vec<String>,
    pub added: Vec<String>,
    pub removed: Vec<String>,
    /// About to be edited.
    expected: Vec<String>,
}

impl Changes {
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.edited.iter().chain(&self.added).chain(&self.removed)
    }
}

/// One line of a job's answer.
#[derive(Deserialize)]
enum Step {
    Checked(Vec<Problem>),
    Failed(String),
    Ended,
}

pub struct Helper {
    child: Child,
    jobs: Sender<String>,
    answers: Receiver<(u64, Step)>,
    /// What the next job tells it.
    changes: Changes,
    last_job: u64,
    busy_since: Option<Instant>,
    has_failed: bool,
}

impl Helper {
    pub fn start(checker: Checker, root: &Path, folder: &Path) -> anyhow::Result<Self> {
        let scratch = folder.join("scratch");
        let mut command = Command::new(which::which_global("node").context("node is not on PATH")?);
        command.arg(folder.join("main.cjs")).arg(checker.package()).arg(root).current_dir(root);
        command.envs(["TMPDIR", "TEMP", "TMP", "XDG_CACHE_HOME"].map(|name| (name, &scratch)));
        // Where CI is set, typescript-eslint would assume that no file ever changes.
        command.env("TSESTREE_SINGLE_RUN", "false");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::inherit());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = confine::spawn(command, &scratch).context("node cannot start")?;
        let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).context("node has no pipes")?;

        // Each pipe has a thread, since a busy helper must not keep the worker past a deadline.
        let (jobs, queued) = mpsc::channel::<String>();
        thread::spawn(move || queued.iter().try_for_each(|job| writeln!(stdin, "{job}")));
        let (answered, answers) = mpsc::channel();
        thread::spawn(move || {
            let lines = BufReader::new(stdout).split(b'\n').map_while(Result::ok);
            let mut found = lines.filter_map(|line| serde_json::from_slice(line.strip_prefix(MARK)?).ok());
            found.try_for_each(|answer| answered.send(answer))
        });
        Ok(Self {
            child,
            jobs,
            answers,
            changes: Changes::default(),
            last_job: 0,
            busy_since: None,
            has_failed: false,
        })
    }

    pub fn notice(&mut self, changes: &Changes) {
        self.changes.edited.extend_from_slice(&changes.edited);
        self.changes.added.extend_from_slice(&changes.added);
        self.changes.removed.extend_from_slice(&changes.removed);
    }

    pub fn start_job(&mut self, files: &[String], query: &Query) {
        self.last_job += 1;
        self.busy_since.get_or_insert_with(Instant::now);
        let expected = if query.is_baseline { query.files.clone() } else { Vec::new() };
        let changes = Changes { expected, ..std::mem::take(&mut self.changes) };
        let job = serde_json::json!({"id": self.last_job, "deadline": query.deadline, "files": files, "changes": changes});
        let _ = self.jobs.send(job.to_string());
    }

    /// What it has found in the job's `count` files by the deadline.
    pub fn finish_job(&mut self, count: usize, deadline: Time) -> Findings {
        let mut by_file = Vec::new();
        let stopped = loop {
            match self.receive(deadline.since(Time::now())) {
                Ok(None) => {}
                Ok(Some(Step::Checked(problems))) => by_file.push(problems),
                Ok(Some(Step::Failed(why))) => break Some(why),
                Ok(Some(Step::Ended)) | Err(RecvTimeoutError::Timeout) => {
                    break (by_file.len() < count).then(too_slow);
                }
                Err(RecvTimeoutError::Disconnected) => break Some("it crashed".into()),
            }
        };
        Findings { by_file, stopped }
    }

    /// Whether it is worth keeping. This discards the answers that came too late.
    pub fn is_sound(&mut self) -> bool {
        while self.receive(Duration::ZERO).is_ok() {}
        !self.has_failed && self.busy_since.is_none_or(|time| time.elapsed() < STUCK_AFTER)
    }

    /// The next step, or `None` for one of an earlier job.
    fn receive(&mut self, wait: Duration) -> Result<Option<Step>, RecvTimeoutError> {
        let received = self.answers.recv_timeout(wait);
        // Node.js remembers a module that failed to load, even once it is mended.
        self.has_failed |= matches!(received, Ok((_, Step::Failed(_))) | Err(RecvTimeoutError::Disconnected));
        let (id, step) = received?;
        let is_current = id == self.last_job;
        self.busy_since = (!is_current || matches!(step, Step::Checked(_))).then(Instant::now);
        Ok(is_current.then_some(step))
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
