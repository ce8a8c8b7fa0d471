//! Ruff and mypy, which are quick enough to be started for each job.

use std::{
    io::{self, Seek, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::{LazyLock, mpsc},
    thread,
};

use anyhow::{Context, ensure};
use bstr::ByteSlice;
use regex::Regex;
use serde::Deserialize;

use super::{
    Problem,
    installed::Installed,
    session::{Job, Process, Session},
};
use crate::{model::Digest, workspace::paths};

pub struct Program {
    pub installed: Installed,
    pub root: PathBuf,
    pub scratch: PathBuf,
}

struct Finished {
    /// Both use 0 and 1 for a check that was made.
    has_checked: bool,
    stdout: String,
    stderr: String,
}

impl Program {
    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.installed.program);
        command.args(args).current_dir(&self.installed.folder);
        command
    }

    fn run(&self, mut command: Command, input: &[u8], job: &Job) -> anyhow::Result<Finished> {
        let (mut stdin, mut stderr) =
            (tempfile::tempfile_in(&self.scratch)?, tempfile::tempfile_in(&self.scratch)?);
        stdin.write_all(input)?;
        stdin.rewind()?;
        command.stdin(stdin).stdout(Stdio::piped()).stderr(stderr.try_clone()?);
        let mut process = Process::start(command, &self.scratch).context("it cannot start")?;
        let (sender, printed) = mpsc::channel();
        let stdout = process.0.stdout.take().context("it has no pipe")?;
        thread::spawn(move || sender.send(io::read_to_string(stdout)));
        let stdout = job.wait_for(&printed)??;
        let has_checked = matches!(process.0.wait()?.code(), Some(0 | 1));
        stderr.rewind()?;
        Ok(Finished { has_checked, stdout, stderr: io::read_to_string(stderr)? })
    }
}

pub struct Ruff(pub Program);

#[derive(Deserialize)]
struct Violation {
    code: Option<String>,
    message: String,
    location: Location,
}

#[derive(Deserialize)]
struct Location {
    row: usize,
}

impl Session for Ruff {
    fn check(&mut self, job: &Job, found: &mut Vec<Option<Vec<Problem>>>) -> anyhow::Result<()> {
        let Self(program) = self;
        for file in job.files {
            // It looks at one file at a time.
            if job.edit_of(file).is_none() {
                found.push(None);
                continue;
            }
            let mut command = program.command(&["check", "--no-fix", "--no-fix-only", "--no-cache"]);
            command
                .args(["--force-exclude", "--output-format=json", "--stdin-filename"])
                .arg(program.root.join(file));
            let finished = program.run(command, &job.text(&program.root, file).unwrap_or_default(), job)?;
            ensure!(finished.has_checked, finished.stderr);
            // Of an excluded file it prints nothing.
            let violations: Vec<Violation> =
                if finished.stdout.is_empty() { Vec::new() } else { serde_json::from_str(&finished.stdout)? };
            let problem = |it: Violation| Problem {
                file: file.clone(),
                line: it.location.row,
                code: it.code.unwrap_or_else(|| "invalid-syntax".into()),
                message: it.message,
            };
            found.push(Some(violations.into_iter().map(problem).collect()));
        }
        Ok(())
    }
}

pub struct Mypy(pub Program);

impl Mypy {
    /// A copy for mypy to read in the file's place. Its cache goes by the size, and else by the real
    /// file's time in seconds and its hash, so blank lines give each copy another size than the last.
    fn shadow(&self, file: &str, mut text: Vec<u8>) -> io::Result<PathBuf> {
        let shadow = self.0.scratch.join(format!("{}.py", Digest::of(file.as_bytes()).short()));
        let size = |path: &Path| path.metadata().map_or(0, |stat| stat.len() as usize);
        let taken = [size(&shadow), size(&self.0.root.join(file))];
        while taken.contains(&text.len()) {
            text.push(b'\n');
        }
        // A confined program may have left a symlink here, which a rename does not follow.
        crate::settings::write_atomically(&shadow, text).map(|()| shadow)
    }
}

impl Session for Mypy {
    fn check(&mut self, job: &Job, found: &mut Vec<Option<Vec<Problem>>>) -> anyhow::Result<()> {
        static ERROR: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(.+?):(\d+)(?::\d+)*: error: (.*?)(?:  \[([\w-]+)\])?$")
                .expect("the pattern is valid")
        });
        let Self(program) = &*self;
        let locate = |file: &String| program.root.join(file);
        let mut command = program.command(&["--no-pretty", "--no-color-output", "--show-error-codes"]);
        command
            .args(["--no-error-summary", "--show-absolute-path", "--cache-dir"])
            .arg(program.scratch.join("mypy"));
        if let Some(python) = &program.installed.python {
            command.arg("--python-executable").arg(python);
        }
        for edit in job.edits.iter().filter(|edit| locate(&edit.file).exists()) {
            let text = job.text(&program.root, &edit.file).unwrap_or_default();
            command.arg("--shadow-file").arg(locate(&edit.file)).arg(self.shadow(&edit.file, text)?);
        }
        let present: Vec<_> = job.files.iter().map(locate).filter(|path| path.exists()).collect();
        ensure!(
            !job.is_baseline || job.edits.iter().all(|edit| locate(&edit.file).exists()),
            "it cannot tell which errors are new once a file is gone"
        );
        let mut problems = vec![Vec::new(); job.files.len()];
        if !present.is_empty() {
            command.args(present);
            let finished = program.run(command, b"", job)?;
            for parts in finished.stdout.lines().filter_map(|line| ERROR.captures(line)) {
                let path = paths::resolve(&program.installed.folder.join(&parts[1]));
                if let Some(at) = job.files.iter().position(|file| locate(file) == path) {
                    let code = parts.get(4).map_or("mypy", |code| code.as_str()).to_owned();
                    let (file, message) = (job.files[at].clone(), parts[3].to_owned());
                    problems[at].push(Problem { file, line: parts[2].parse()?, code, message });
                }
            }
            // An error that stops it is an answer if it lies in these files. A crash also exits with 1.
            let is_clean = finished.has_checked
                && !(finished.stdout.is_empty() && finished.stderr.as_bytes().contains_str("Traceback"));
            ensure!(is_clean || problems.iter().any(|it| !it.is_empty()), finished.stdout + &finished.stderr);
        }
        found.extend(problems.into_iter().map(Some));
        Ok(())
    }
}
