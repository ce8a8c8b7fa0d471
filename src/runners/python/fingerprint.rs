//! Asking an interpreter what a source is, function by function.

use std::{
    collections::BTreeSet,
    io::{self, Write},
    path::Path,
    process::{Command, Stdio},
};

use serde::Deserialize;

use crate::model::{CodeUse, Detail, Digest, Function, StoredPath};

pub const SCRIPT: &str = include_str!("helper/fingerprint.py");

/// The line that the recorder reports of a source that was compiled, and not loaded as bytecode.
const COMPILED: u32 = 0;

#[derive(Debug, Deserialize)]
pub struct Fingerprint {
    outline: String,
    warnings: Vec<String>,
    functions: Vec<Described>,
}

#[derive(Debug, Deserialize)]
struct Described {
    name: String,
    lines: (u32, u32),
    body: String,
    /// The interpreter may run it where the recorder hears of no call.
    may_run_unseen: bool,
}

/// One line of JSON for each source, which [`Fingerprint::parse`] reads.
pub fn describe(interpreter: &Path, sources: &[&[u8]]) -> io::Result<Vec<String>> {
    let mut command = Command::new(interpreter);
    let mut python = command
        .args(["-I", "-S", "-c", SCRIPT])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let mut stdin = python.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
    let output = std::thread::scope(|scope| {
        scope.spawn(move || {
            sources.iter().try_for_each(|source| {
                writeln!(stdin, "{}", source.len()).and_then(|()| stdin.write_all(source))
            })
        });
        python.wait_with_output()
    })?;
    let lines: Vec<_> = String::from_utf8_lossy(&output.stdout).lines().map(str::to_owned).collect();
    if lines.len() == sources.len() {
        Ok(lines)
    } else {
        Err(io::Error::other("the interpreter did not describe them"))
    }
}

fn digest(hash: &str) -> Digest {
    Digest::of(hash.as_bytes())
}

impl Fingerprint {
    /// The inner `None` is a source that does not compile.
    pub fn parse(line: &str) -> Option<Option<Self>> {
        serde_json::from_str(line).ok()
    }

    fn outline(&self) -> Digest {
        digest(&self.outline)
    }

    fn warnings(&self) -> Vec<Digest> {
        self.warnings.iter().map(|warning| digest(warning)).collect()
    }

    /// What a run depended on, given the first lines of the code that it started or inspected.
    pub fn use_by(&self, started: &BTreeSet<u32>, path: StoredPath, interpreter: StoredPath) -> CodeUse {
        let is_used = |one: &&Described| {
            one.may_run_unseen || started.range(one.lines.0..).next().is_some_and(|line| *line <= one.lines.1)
        };
        let function = |one: &Described| Function { name: one.name.clone(), body: digest(&one.body) };
        CodeUse {
            path,
            interpreter,
            outline: self.outline(),
            // Bytecode gives no warning, but any edit has the source compiled again, and then even
            // an old one may be an error.
            warnings: if started.contains(&COMPILED) { self.warnings() } else { Vec::new() },
            used: self.functions.iter().filter(is_used).map(function).collect(),
        }
    }

    /// How this version differs in the part that a run used of an earlier one.
    pub fn change_from(&self, earlier: &CodeUse) -> Option<Detail> {
        let is_same = |used: &&Function| {
            self.functions.iter().any(|now| now.name == used.name && digest(&now.body) == used.body)
        };
        let mut new_warnings = self.warnings();
        for old in &earlier.warnings {
            new_warnings.iter().position(|new| new == old).map(|at| new_warnings.swap_remove(at));
        }
        if self.outline() != earlier.outline {
            Some(Detail::path(&earlier.path).remarking("it changed outside function bodies"))
        } else if !new_warnings.is_empty() {
            Some(
                Detail::path(&earlier.path)
                    .remarking("compiling it gives a new warning, or one that bytecode had hidden"),
            )
        } else {
            let changed = earlier.used.iter().find(|used| !is_same(used))?;
            Some(Detail::Function { path: earlier.path.clone(), name: changed.name.clone() })
        }
    }
}
