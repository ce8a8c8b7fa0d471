//! Running `git` with the workspace's remotes and credentials, and without touching its `.git`.
//!
//! Whatever git fetches or makes goes to a temporary object folder. Remotes are addressed by URL,
//! for which git updates no tracking ref.

use std::{
    ffi::{OsStr, OsString},
    fs::File,
    io::{Seek, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, ensure};
use bstr::ByteSlice;
use tempfile::TempDir;

use crate::model::{bytes_of, os_string_of};

pub(super) struct Git {
    root: PathBuf,
    objects: TempDir,
}

impl Git {
    pub fn new(root: &Path) -> anyhow::Result<Self> {
        let own = run(command(root).args(["rev-parse", "--git-path", "objects"]))?;
        let objects = tempfile::Builder::new().prefix("click-git-").tempdir()?;
        // Git checks what it fetched against the repository's refs, so it must see their objects.
        fs_err::create_dir(objects.path().join("info"))?;
        fs_err::write(objects.path().join("info/alternates"), bytes_of(&root.join(os_string_of(&own))))?;
        Ok(Self { root: root.to_owned(), objects })
    }

    /// The URL of a named remote. Anything else is taken to be one already.
    pub fn url(&self, remote: &OsStr, to_push: bool) -> OsString {
        let mut get_url = self.command(&["remote", "get-url"]);
        get_url.args(to_push.then_some("--push")).arg("--").arg(remote);
        run(&mut get_url).map_or_else(|_| remote.to_owned(), |url| os_string_of(&url))
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut git = command(&self.root);
        git.env("GIT_OBJECT_DIRECTORY", self.objects.path()).args(args);
        git
    }

    /// Runs a command that reads `input` and prints an object's id.
    pub fn make(&self, args: &[&str], input: File) -> anyhow::Result<String> {
        let mut git = self.command(args);
        for role in ["AUTHOR", "COMMITTER"] {
            git.env(format!("GIT_{role}_NAME"), "Click").env(format!("GIT_{role}_EMAIL"), "click@invalid");
        }
        Ok(run(git.stdin(input))?.to_str_lossy().into_owned())
    }
}

fn command(root: &Path) -> Command {
    let mut git = Command::new("git");
    // With nothing in common, offering the remote each local commit would only take time.
    git.args(["-c", "core.fsmonitor=false", "-c", "fetch.negotiationAlgorithm=noop"]);
    git.current_dir(root).env_remove("CLICK_SIGNING_KEY").stdin(Stdio::null());
    git
}

/// Returns git's output without its last line feed, or its own words on failure.
pub(super) fn run(git: &mut Command) -> anyhow::Result<Vec<u8>> {
    let output = git.output().context("cannot run git")?;
    ensure!(output.status.success(), "git said: {}", output.stderr.trim().to_str_lossy());
    Ok(output.stdout.trim_end_with(|c| c == '\n' || c == '\r').to_vec())
}

/// A file to serve as git's standard input, which cannot block as a pipe can.
pub(super) fn input(fill: impl FnOnce(&mut dyn Write) -> anyhow::Result<()>) -> anyhow::Result<File> {
    let mut file = tempfile::tempfile()?;
    fill(&mut file)?;
    file.rewind()?;
    Ok(file)
}

pub(super) fn text_input(text: &str) -> anyhow::Result<File> {
    input(|file| Ok(file.write_all(text.as_bytes())?))
}
