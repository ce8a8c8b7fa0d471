//! What hooks leave in the user's home for the launcher and for `click doctor`.

use std::{
    io,
    path::{Path, PathBuf},
};

use crate::{
    model::{Time, hook::Host},
    settings::{Home, write_atomically},
};

const KEPT_TROUBLES: usize = 20;

pub fn folder(home: &Home) -> PathBuf {
    home.state_dir().join("hosts")
}

/// A path as a POSIX shell needs it, which on Windows is Git Bash.
pub fn shell_path(path: &Path) -> io::Result<String> {
    let text = path.to_str().ok_or_else(|| io::Error::other(format!("{} is not UTF-8", path.display())))?;
    Ok(if cfg!(windows) { text.replace('\\', "/") } else { text.to_owned() })
}

pub fn own_path() -> io::Result<String> {
    shell_path(dunce::simplified(&std::env::current_exe()?))
}

/// Tells `plugin/hooks/launch.sh` which binary to start.
pub fn note_binary(home: &Home) -> io::Result<()> {
    write_atomically(&binary_file(home), own_path()? + "\n")
}

/// After an upgrade that moved the binary, each hook would search for it, and perhaps start it through Node.
pub fn renew_binary(home: &Home) -> io::Result<()> {
    let is_gone =
        std::fs::read_to_string(binary_file(home)).is_ok_and(|noted| !Path::new(noted.trim_end()).exists());
    if is_gone { note_binary(home) } else { Ok(()) }
}

fn binary_file(home: &Home) -> PathBuf {
    folder(home).join("binary")
}

pub fn note_start(home: &Home, host: Host) -> io::Result<()> {
    write_atomically(&start_file(home, host), serde_json::to_vec(&Time::now())?)
}

/// When a conversation's first hook last fired.
pub fn last_start(home: &Home, host: Host) -> Option<Time> {
    serde_json::from_slice(&std::fs::read(start_file(home, host)).ok()?).ok()
}

pub fn forget_start(home: &Home, host: Host) {
    let _ = std::fs::remove_file(start_file(home, host));
}

fn start_file(home: &Home, host: Host) -> PathBuf {
    folder(home).join(format!("{}.started", host.name()))
}

/// A hook has nobody to report to, so its last few troubles are kept for `click doctor`.
pub fn note_trouble(home: &Home, host: Host, trouble: &str) {
    tracing::warn!("{trouble}");
    let trouble: String = trouble.chars().take(400).map(|c| if c.is_control() { ' ' } else { c }).collect();
    let mut lines = troubles(home);
    lines.drain(..lines.len().saturating_sub(KEPT_TROUBLES - 1));
    lines.push(format!("{:.0} {}: {trouble}", Time::now().timestamp(), host.name()));
    let _ = write_atomically(&trouble_file(home), lines.join("\n") + "\n");
}

/// Oldest first.
pub fn troubles(home: &Home) -> Vec<String> {
    std::fs::read_to_string(trouble_file(home)).unwrap_or_default().lines().map(str::to_owned).collect()
}

pub fn trouble_file(home: &Home) -> PathBuf {
    folder(home).join("trouble.log")
}
