//! `patch` and `git apply`, whose files are named by a diff.

use super::{Execution, Reader};
use crate::command::Arguments;

const MAX_DIFF_BYTES: u64 = 16 << 20;

impl Reader<'_> {
    pub(super) fn patch(&mut self, run: Execution) {
        let options = Arguments::read(run.args, "-p --strip -i --input -d --directory -o --output");
        if options.has("--check --stat --numstat --dry-run") && !options.has("--apply") {
            return;
        }
        // A diff can hold more than is read here, such as a change of mode.
        self.opaque(run);
        let is_git = run.program != "patch";
        let (targets, diffs) = options.operands.split_at(usize::from(!is_git).min(options.operands.len()));
        if let Some(target) = options.values("-o --output").first().or(targets.first()) {
            return self.write_through(run, target);
        }
        if options.has("-d --directory --cached") {
            return;
        }
        let files = diffs.iter().copied().chain(options.values("-i --input"));
        let texts: Vec<_> = files.filter_map(|file| read_diff(run, file)).chain(self.input.clone()).collect();
        // Without `-p`, `patch` keeps only a file's last name.
        let given = options.values("-p --strip").pop().and_then(|count| count.parse().ok());
        let stripped = given.unwrap_or(if is_git { 1 } else { usize::MAX - 1 });
        for name in texts.iter().flat_map(|text| names(text, stripped)) {
            self.write_through(run, name.splitn(stripped.saturating_add(1), '/').last().unwrap_or(&name));
        }
    }
}

pub fn read_diff(run: Execution, file: &str) -> Option<String> {
    let path = run.locate(file)?;
    path.metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_DIFF_BYTES)?;
    Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned())
}

/// The new name in each header, the old one of a file that is deleted, and both of one that git moves.
fn names(diff: &str, stripped: usize) -> Vec<String> {
    let name = |line, mark| unquoted(str::strip_prefix(line, mark)?.split('\t').next()?);
    let lines: Vec<_> = diff.lines().collect();
    let headers = lines.windows(3).filter(|lines| lines[2].starts_with("@@"));
    let pairs = headers.filter_map(|lines| name(lines[0], "--- ").zip(name(lines[1], "+++ ")));
    // Git writes these without the first folder that it gives the others.
    let prefix = if stripped == 0 { "" } else { "a/" };
    let moved =
        |line| ["rename from ", "rename to ", "copy to "].into_iter().find_map(|mark| name(line, mark));
    pairs
        .map(|(old, new)| if new == "/dev/null" { old } else { new })
        .chain(lines.iter().copied().filter_map(moved).map(|name| format!("{prefix}{name}")))
        .collect()
}

/// Git quotes a name with unusual characters, which by default include all beyond ASCII.
fn unquoted(name: &str) -> Option<String> {
    Some(gix::quote::ansi_c::undo(name.into()).ok()?.0.to_string())
}
