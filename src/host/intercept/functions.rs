//! The file of shell functions that an agent's shell sources before its line.

use std::{io, path::Path};

use crate::{host::notes, settings::write_atomically, shell::quote};

const PRELUDE: &str = include_str!("prelude.sh");

/// Past this many, the oldest functions go. They come back when they are typed again.
const MAX_FUNCTIONS: usize = 200;

/// Whether a function can have this name: a shell takes no quotes in one.
pub fn can_name(spelling: &str) -> bool {
    let plain = |c: char| c.is_alphanumeric() || "-_./+@:".contains(c);
    !spelling.is_empty() && !spelling.starts_with(['-', '+']) && spelling.chars().all(plain)
}

/// Makes sure that `file` defines these. Earlier ones stay, as other calls may be about to start.
pub fn define(file: &Path, spellings: &[String]) -> io::Result<()> {
    let click = quote(&notes::own_path()?);
    // The user's own function of that name, such as a version manager's, is left in place.
    let definition = |name: &str| {
        let can_run = format!("[ -x {click} ] && __click_can_start {name}");
        let run = format!("CLICK_FD=$__click_fd {click} run --auto --line=$__click_line --");
        format!(
            r#"typeset -f {name} >/dev/null || function {name} {{ if {can_run}; then {run} {name} "$@"; else command {name} "$@"; fi; }}"#
        )
    };
    let read = || std::fs::read_to_string(file).unwrap_or_default();
    let current = read();
    if current.starts_with(PRELUDE) && spellings.iter().all(|name| current.contains(&definition(name))) {
        return Ok(());
    }
    fs_err::create_dir_all(file.parent().unwrap_or(file))?;
    let lock = fs_err::File::create(file.with_extension("lock"))?;
    lock.file().lock()?;
    let current = read();
    let earlier = current.lines().filter_map(|line| line.strip_prefix("typeset -f ")?.split(' ').next());
    let mut names: Vec<_> =
        earlier.filter(|name| can_name(name) && !spellings.iter().any(|it| it == name)).collect();
    names.drain(..names.len().saturating_sub(MAX_FUNCTIONS));
    names.extend(spellings.iter().map(String::as_str));
    let definitions: Vec<_> = names.into_iter().map(definition).collect();
    write_atomically(file, format!("{PRELUDE}{}\n", definitions.join("\n")))
}
