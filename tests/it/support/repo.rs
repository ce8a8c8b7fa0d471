//! A throwaway git repository with its own home and a sealed environment.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use serde_json::Value;

pub const CLICK: &str = env!("CARGO_BIN_EXE_click");
/// Names another program for the tests to take for `click`, such as a build under an emulator.
pub const OTHER_CLICK: &str = "CLICK_UNDER_TEST";

pub struct Repo {
    /// What [`Repo::click`] starts.
    pub program: String,
    /// Holds `repo`, `home`, `tmp` and `bin`, which leads `PATH` and has `click` in it.
    pub scratch: PathBuf,
    pub root: PathBuf,
    pub env: BTreeMap<OsString, OsString>,
    _cleanup: tempfile::TempDir,
}

/// A finished process.
#[derive(Debug)]
pub struct Done {
    /// As a shell reports it: 128 + the number for a signal.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// A finished `click run`, with its entry in the log.
#[derive(Debug)]
pub struct Answer {
    pub done: Done,
    pub entry: Value,
}

impl Repo {
    /// A repository with these files committed. One that starts with `#!` is executable.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let repo = Self::without_git();
        repo.write(".gitignore", "__pycache__/\n.env\nbuild/\nvendor/\nnode_modules\n");
        for (name, text) in files {
            repo.write(name, text);
        }
        repo.run(&["git", "init", "-q", "-b", "main"]).ok();
        repo.commit();
        repo
    }

    pub fn without_git() -> Self {
        // The random part may have a capital or not, and paths that differ in that share no results.
        let cleanup = tempfile::Builder::new().prefix("Click-test-").tempdir().unwrap();
        let scratch = dunce::canonicalize(cleanup.path()).unwrap();
        for name in ["repo", "home", "tmp", "bin"] {
            fs::create_dir(scratch.join(name)).unwrap();
        }
        let program = std::env::var(OTHER_CLICK).unwrap_or_else(|_| CLICK.into());
        #[cfg(unix)]
        std::os::unix::fs::symlink(&program, scratch.join("bin/click")).unwrap();
        let mut repo = Self {
            program,
            root: scratch.join("repo"),
            env: BTreeMap::new(),
            scratch: scratch.clone(),
            _cleanup: cleanup,
        };
        repo.set("HOME", scratch.join("home"));
        repo.set("TMPDIR", scratch.join("tmp"));
        repo.set("PATH", "/usr/local/bin:/usr/bin:/bin");
        if cfg!(windows) {
            for name in ["PATH", "PATHEXT", "ComSpec", "SystemRoot"] {
                repo.set(name, std::env::var_os(name).unwrap());
            }
            for (name, folder) in
                [("USERPROFILE", "home"), ("APPDATA", "home"), ("LOCALAPPDATA", "home"), ("TMP", "tmp")]
            {
                repo.set(name, scratch.join(folder));
            }
        }
        repo.prepend_path(scratch.join("bin"));
        repo.set("LANG", "C.UTF-8");
        if let Some(observer) = std::env::var_os("CLICK_TEST_OBSERVER") {
            repo.set("CLICK_OBSERVER", observer);
        }
        for role in ["AUTHOR", "COMMITTER"] {
            repo.set(format!("GIT_{role}_NAME"), "test");
            repo.set(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        repo
    }

    pub fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        self.env.insert(name.into(), value.into());
    }

    pub fn prepend_path(&mut self, folder: impl AsRef<Path>) {
        let mut path = folder.as_ref().as_os_str().to_owned();
        path.push(if cfg!(windows) { ";" } else { ":" });
        path.push(&self.env[OsStr::new("PATH")]);
        self.set("PATH", path);
    }

    pub fn write(&self, name: impl AsRef<Path>, text: impl AsRef<[u8]>) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, &text).unwrap();
        #[cfg(unix)]
        if text.as_ref().starts_with(b"#!") {
            use std::os::unix::fs::PermissionsExt;
            fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        }
    }

    pub fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    pub fn commit(&self) {
        self.run(&["git", "add", "-A"]).ok();
        self.run(&["git", "commit", "-q", "--allow-empty", "-m", "state"]).ok();
    }

    /// A command in the repository's root, with the sealed environment and no stdin.
    pub fn command(&self, argv: &[&str]) -> Command {
        let mut command = Command::new(argv[0]);
        command.args(&argv[1..]).current_dir(&self.root).stdin(Stdio::null());
        command.env_clear().envs(&self.env);
        // As a shell does. Rust would start some programs with `posix_spawn`, which has them ignore two signals.
        #[cfg(unix)]
        // SAFETY: the closure does nothing.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut command, || Ok(()))
        };
        command
    }

    pub fn run(&self, argv: &[&str]) -> Done {
        self.command(argv).output().unwrap().into()
    }

    /// Runs a bash script that must succeed, and returns its stdout.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.run(&["bash", "-ec", script]).ok().stdout
    }

    pub fn click(&self, args: &[&str]) -> Done {
        self.run(&[&[self.program.as_str()], args].concat())
    }

    /// Sends `argv` through `click run`.
    #[track_caller]
    pub fn ask(&self, argv: &[&str]) -> Answer {
        self.ask_with(&[], argv)
    }

    #[track_caller]
    pub fn ask_with(&self, flags: &[&str], argv: &[&str]) -> Answer {
        let done = self.click(&[&["run"], flags, &["--"], argv].concat());
        let newest = self.click(&["log", "--json", "-n", "1"]).ok().stdout;
        let entry = serde_json::from_str(&newest).unwrap_or(Value::Null);
        Answer { done, entry }
    }

    /// The requests in the log, newest first.
    pub fn log(&self) -> Vec<Value> {
        let lines = self.click(&["log", "--json"]).ok().stdout;
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl From<Output> for Done {
    fn from(output: Output) -> Self {
        let code = output.status.code();
        #[cfg(unix)]
        let code =
            code.or(std::os::unix::process::ExitStatusExt::signal(&output.status).map(|signal| 128 + signal));
        Self {
            code: code.unwrap(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Done {
    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\nstdout: {}\nstderr: {}", self.stdout, self.stderr);
        self
    }
}

impl Answer {
    /// Asserts that nothing ran.
    #[track_caller]
    pub fn reused(self) -> Self {
        assert_eq!(self.entry["decision"], "reused", "{self:#?}");
        self
    }

    /// Asserts that some group ran for this reason.
    #[track_caller]
    pub fn ran(self, reason: &str) -> Self {
        let matches = |group: &Value| group["decision"] == "ran" && group["reason"] == reason;
        assert!(self.groups().iter().any(matches), "expected {reason}: {self:#?}");
        self
    }

    /// Asserts that some group's cause names this.
    #[track_caller]
    pub fn naming(self, cause: &str) -> Self {
        let names = |group: &Value| group["detail"].as_str().is_some_and(|text| text.contains(cause));
        assert!(self.groups().iter().any(names), "expected {cause}: {self:#?}");
        self
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.done.code, code, "{self:#?}");
        self
    }

    pub fn groups(&self) -> &[Value] {
        self.entry["groups"].as_array().map_or(&[], Vec::as_slice)
    }
}
