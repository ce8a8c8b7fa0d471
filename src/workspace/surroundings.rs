//! What a command inherits besides its variables. Each counts like one, under a name that says what it is.

use std::path::Path;

use bstr::ByteSlice;

use crate::model::bytes_of;

pub fn surroundings(workspace: &Path) -> Vec<(&'static str, String)> {
    let mut all = process_settings();
    all.push(("the kind of path that the workspace has", path_traits(workspace)));
    all
}

/// What in a path trips up a shell line, a glob, a URL or a tool's default exclusions. Two worktrees
/// share results only if they agree in these.
fn path_traits(path: &Path) -> String {
    /// A `#!` line or a socket's address has little room beyond this.
    const LONG: usize = 100;
    const EXCLUDED: &str = "build dist node_modules site-packages target test tests vendor venv __tests__";
    let text = bytes_of(path);
    let names = || text.split(|byte| b"/\\".contains(byte));
    let is_plain = |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"/_-".contains(byte);
    let odd = text.iter().filter(|byte| !is_plain(byte)).map(|byte| match byte {
        b'A'..=b'Z' => "a capital".to_owned(),
        0x80.. => "a letter beyond ASCII".to_owned(),
        _ => char::from(*byte).to_string(),
    });
    let mut traits: Vec<_> = odd.collect();
    traits.extend(
        EXCLUDED.split(' ').filter(|word| names().any(|name| name == word.as_bytes())).map(Into::into),
    );
    traits.extend(names().any(|name| name.starts_with_str(".")).then(|| "a dot folder".into()));
    traits.extend((text.len() > LONG).then(|| "long".into()));
    traits.sort();
    traits.dedup();
    traits.join("/")
}

#[cfg(unix)]
fn process_settings() -> Vec<(&'static str, String)> {
    use rustix::process::{Resource, geteuid, getrlimit};
    // Past these sizes a limit follows the machine's memory, and is no choice of anybody's.
    let limits = [
        ("the limit on address space", Resource::As, u64::MAX),
        ("the limit on core files", Resource::Core, u64::MAX),
        ("the limit on data size", Resource::Data, u64::MAX),
        ("the limit on file size", Resource::Fsize, u64::MAX),
        ("the limit on locked memory", Resource::Memlock, 64 << 20),
        ("the limit on open files", Resource::Nofile, 1 << 16),
        ("the limit on processes", Resource::Nproc, 1 << 12),
        ("the limit on processor time", Resource::Cpu, u64::MAX),
        ("the limit on stack size", Resource::Stack, u64::MAX),
    ];
    let limits = limits.map(|(name, resource, ample)| {
        let limit = getrlimit(resource);
        (name, format!("{:?}", [limit.current, limit.maximum].map(|it| it.unwrap_or(u64::MAX).min(ample))))
    });
    [("being root", geteuid().is_root().to_string()), ("the umask", umask())]
        .into_iter()
        .chain(limits)
        .collect()
}

/// The call can only read the mask by setting it, so it is used where `/proc` does not tell.
#[cfg(unix)]
fn umask() -> String {
    use rustix::{fs::Mode, process::umask};
    #[cfg(target_os = "linux")]
    if let Ok(Some(mask)) = procfs::process::Process::myself().and_then(|own| Ok(own.status()?.umask)) {
        return format!("{mask:04o}");
    }
    let mask = umask(Mode::RWXG | Mode::RWXO);
    umask(mask);
    format!("{:04o}", mask.bits())
}

#[cfg(not(unix))]
fn process_settings() -> Vec<(&'static str, String)> {
    Vec::new()
}
