//! Asking an interpreter what a source is, function by function.

use std::{
    io::{self, Write},
    path::Path,
    process::{Command, Stdio},
};

use crate::runners::SourceReader;

pub static READER: SourceReader =
    SourceReader { script: include_str!("helper/fingerprint.py"), describe, manifest: None };

fn describe(interpreter: &Path, sources: &[&[u8]]) -> io::Result<Vec<String>> {
    let mut command = Command::new(interpreter);
    let mut python = command
        .args(["-I", "-S", "-c", READER.script])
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
