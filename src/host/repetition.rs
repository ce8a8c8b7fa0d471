//! Noticing that a request is one turn of a loop, which only a real run can answer.

use std::{
    env,
    ffi::OsString,
    fs::{self, File},
    io::ErrorKind,
    path::Path,
    time::Duration,
};

use bstr::ByteSlice;

use super::conversation::fingerprint;
use crate::{
    model::{bytes_of, os_string_of},
    settings::remove_idle,
    shell::{self, REPEATERS, Repeat, SHELLS},
    store::Store,
    workspace::Process,
};

/// Longer than one turn of a loop takes.
const ASKED_KEPT_FOR: Duration = Duration::from_hours(6);
/// A subshell, `timeout` and the like can stand between a loop and its request.
const ANCESTORS_SEARCHED: usize = 4;

/// Notes that an agent's shell line asks for this check, and says whether it has done so before.
/// The line itself cannot remember that across its subshells and pipelines.
pub fn is_asked_again(root: &Path, line_id: &str, argv: &[OsString]) -> bool {
    let store = Store::open(root);
    let folder = store.dir().join("cache").join("asked");
    // Files are removed from it, so no symlink may lead elsewhere.
    let is_usable = store.ensure().is_ok()
        && !folder.ancestors().take(2).any(Path::is_symlink)
        && fs::create_dir_all(&folder).is_ok();
    if !is_usable {
        return false;
    }
    let here = env::current_dir().unwrap_or_default();
    let parts = [bytes_of(line_id), bytes_of(&here)].into_iter().chain(argv.iter().map(bytes_of));
    let is_again = File::create_new(folder.join(fingerprint(parts)))
        .is_err_and(|error| error.kind() == ErrorKind::AlreadyExists);
    if !is_again {
        remove_idle(&folder, ASKED_KEPT_FOR);
    }
    is_again
}

/// Whether a shell or `xargs` that started this request was told to repeat it. It takes `/proc`.
///
/// A `click run` that is only written twice is two requests, as in any script.
pub fn is_looped_by_ancestor(argv: &[OsString], is_intercepted: bool) -> bool {
    if !cfg!(target_os = "linux") {
        return false;
    }
    let is_this = |repeat: &Repeat| {
        repeat.may_be(argv)
            && match repeat.has_click_run {
                true => !is_intercepted && repeat.is_looped,
                false => is_intercepted && !repeat.words.is_empty(),
            }
    };
    let may_name_it = |text: &String| is_intercepted || text.contains("click run");
    let ancestors = Process::lineage(std::process::id()).skip(1).take(ANCESTORS_SEARCHED);
    let lines = ancestors.flat_map(|process| orders_of(process.id)).filter(may_name_it);
    lines
        .filter_map(|text| shell::parse(&text))
        .any(|line| shell::repeats(&line.commands).iter().any(is_this))
}

/// What a shell or a repeater was told to run, as shell text: its command line, and its script.
fn orders_of(id: u32) -> Vec<String> {
    let process = Path::new("/proc").join(id.to_string());
    // procfs drops empty words, and gives up at one that is not UTF-8.
    let bytes = fs::read(process.join("cmdline")).unwrap_or_default();
    let words: Vec<_> = bytes.split_str("\0").map(|word| word.to_str_lossy()).collect();
    let words = &words[..words.len().saturating_sub(1)];
    let Some(name) = words.first().and_then(|program| program.rsplit('/').next()) else { return Vec::new() };
    if !SHELLS.contains(&name) && !REPEATERS.contains(&name) {
        return Vec::new();
    }
    // A shell keeps its script open, wherever it has moved to since.
    let script = words[1..].iter().find(|word| !word.starts_with('-')).and_then(|operand| {
        let name = Path::new(&os_string_of(operand.as_bytes())).file_name()?.to_owned();
        let mut open = fs::read_dir(process.join("fd")).ok()?.flatten().map(|entry| entry.path());
        let file = open.find(|link| link.read_link().is_ok_and(|file| file.ends_with(&name)))?;
        file.metadata().ok().filter(|it| it.is_file() && it.len() <= shell::MAX_LINE_BYTES as u64)?;
        Some(String::from_utf8_lossy(&fs::read(file).ok()?).into_owned())
    });
    script.into_iter().chain([shell::join(words)]).collect()
}

/// Whether a shell with job control, which is one at a prompt, started this as its foreground job.
#[cfg(unix)]
pub fn is_started_from_a_prompt() -> bool {
    use crate::workspace::{process_group, process_session};
    let (shell, own) = (std::os::unix::process::parent_id() as i32, process_group(0));
    let foreground = |terminal| Some(rustix::termios::tcgetpgrp(terminal).ok()?.as_raw_pid());
    process_session(shell) == process_session(0)
        && process_group(shell) != own
        && File::open("/dev/tty").is_ok_and(|terminal| foreground(terminal) == own)
}

#[cfg(not(unix))]
pub fn is_started_from_a_prompt() -> bool {
    false
}
