//! Asking an interpreter what a source is, function by function.

use std::{
    io::{self, Write},
    ops::RangeInclusive,
    path::Path,
    process::{Command, Stdio},
};

use serde::Deserialize;

use crate::model::{CodeUse, Digest, Function};

pub const SCRIPT: &str = include_str!("helper/fingerprint.py");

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

    pub fn outline(&self) -> Digest {
        digest(&self.outline)
    }

    pub fn warnings(&self) -> Vec<Digest> {
        self.warnings.iter().map(|warning| digest(warning)).collect()
    }

    /// The functions that hold some code which started. A finaliser always counts, since the
    /// collector can run it inside the recorder's own callback, where no call is reported.
    pub fn used(&self, started_within: impl Fn(RangeInclusive<u32>) -> bool) -> Vec<Function> {
        let is_used =
            |one: &&Described| one.name.ends_with("__del__") || started_within(one.lines.0..=one.lines.1);
        self.functions
            .iter()
            .filter(is_used)
            .map(|one| Function { name: one.name.clone(), body: digest(&one.body) })
            .collect()
    }

    /// How this version differs in the part that a run used of an earlier one.
    pub fn change_from(&self, earlier: &CodeUse) -> Option<String> {
        let is_same = |used: &&Function| {
            self.functions.iter().any(|now| now.name == used.name && digest(&now.body) == used.body)
        };
        let mut new_warnings = self.warnings();
        for old in &earlier.warnings {
            new_warnings.iter().position(|new| new == old).map(|at| new_warnings.swap_remove(at));
        }
        if self.outline() != earlier.outline {
            Some("it changed outside function bodies".into())
        } else if !new_warnings.is_empty() {
            Some("compiling it gives a new warning".into())
        } else {
            earlier.used.iter().find(|used| !is_same(used)).map(|used| format!("function {}", used.name))
        }
    }
}
