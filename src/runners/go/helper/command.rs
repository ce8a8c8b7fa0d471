//! Reading a `go test` command, and giving it Click's `-exec`.

use std::{
    env,
    ffi::{OsStr, OsString},
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, ensure};

use crate::{
    command::{listed, words_of},
    observe::is_observed,
};

/// Those that can go with a cached result. After any other, it does not matter what a word is.
const VALUED: &str = "C asmflags benchtime buildmode compiler covermode coverpkg coverprofile cpu gccgoflags \
                      gcflags installsuffix ldflags list mod modfile o outputdir overlay p parallel pgo pkgdir \
                      run skip tags timeout toolexec vet";

/// The arguments with Click's `-exec`. The error says why Go must be left as it is.
pub fn with_exec(go: &OsStr, args: &[OsString]) -> anyhow::Result<Vec<OsString>> {
    let words = words_of(args);
    let (moved, flags) = head_of(&words).context("the subcommand is not `test`")?;
    ensure!(is_observed(), "there is no observer");
    ensure!(!words.iter().any(|word| is_exec(word)), "the command has an -exec of its own");
    let mut settings = Command::new(go);
    settings.args(&args[moved]).args([
        "env",
        "GOFLAGS",
        "GOOS",
        "GOARCH",
        "GOHOSTOS",
        "GOHOSTARCH",
        "GOROOT",
    ]);
    let settings = settings.stdin(Stdio::null()).stderr(Stdio::null()).output()?;
    ensure!(starts_binaries_itself(&String::from_utf8_lossy(&settings.stdout)), "Go may use an -exec");
    Ok([&args[..flags], &[exec_flag()?], &args[flags..]].concat())
}

/// Where `-C` and its value are, which must come first, and where the other flags of `test` may start.
fn head_of(words: &[String]) -> Option<(std::ops::Range<usize>, usize)> {
    let moved_at = |at: usize| match words.get(at).and_then(|word| flag_name(word)) {
        Some("C") if words[at].contains('=') => at..at + 1,
        Some("C") => at..at + 2,
        _ => at..at,
    };
    let before = moved_at(0);
    let after = moved_at(before.end + 1);
    (words.get(before.end)? == "test" && after.end <= words.len())
        .then(|| (if before.is_empty() { after.clone() } else { before }, after.end))
}

pub fn flag_name(word: &str) -> Option<&str> {
    word.strip_prefix('-')?.trim_start_matches('-').split('=').next()
}

fn is_exec(word: &str) -> bool {
    flag_name(word.trim_start_matches(['"', '\''])) == Some("exec")
}

/// For another system's binaries, Go looks for a program that starts them. A Go in a container could not
/// start Click's.
fn starts_binaries_itself(settings: &str) -> bool {
    matches!(settings.lines().collect::<Vec<_>>()[..], [flags, system, processor, own_system, own_processor, root]
        if (system, processor) == (own_system, own_processor)
            && Path::new(root).is_dir()
            && !flags.split_whitespace().any(is_exec))
}

/// Go splits the value at spaces outside quotes, and knows no escapes.
fn exec_flag() -> anyhow::Result<OsString> {
    let program = env::current_exe()?;
    let program = program.to_str().context("Click's path is no text")?;
    let quote =
        ['"', '\''].into_iter().find(|quote| !program.contains(*quote)).context("it has both quotes")?;
    Ok(format!("-exec={quote}{program}{quote} helper go package").into())
}

/// Without any, Go tests the present folder and leaves its cache alone.
pub fn names_packages(words: &[String]) -> bool {
    let mut words = words.iter().skip(head_of(words).map_or(0, |(_, flags)| flags));
    while let Some(word) = words.next() {
        match flag_name(word) {
            None => return true,
            Some("args" | "") => break,
            Some(name) if listed(VALUED, name) && !word.contains('=') => drop(words.next()),
            Some(_) => {}
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command::strings;

    #[test]
    fn the_flag_goes_after_a_change_of_folder() {
        for (line, expected) in [
            ("test ./...", Some((1..1, 1))),
            ("-C sub test -v", Some((0..2, 3))),
            ("test --C=sub .", Some((1..2, 2))),
            ("test -C sub", Some((1..3, 3))),
            ("test -C", None),
            ("vet test", None),
        ] {
            assert_eq!(head_of(&strings(line)), expected, "{line}");
        }
    }

    #[test]
    fn no_other_way_to_start_binaries_is_overridden() {
        assert!(starts_binaries_itself("-mod=mod\nlinux\namd64\nlinux\namd64\n/\n"));
        assert!(!starts_binaries_itself("-v '--exec=sudo -E'\nlinux\namd64\nlinux\namd64\n/\n"));
        assert!(!starts_binaries_itself("\njs\nwasm\nlinux\namd64\n/\n"));
        assert!(!starts_binaries_itself("\nlinux\namd64\nlinux\namd64\n/no/such/folder\n"));
        assert!(!starts_binaries_itself(""));
    }

    #[test]
    fn a_flags_value_is_no_package() {
        for (line, expected) in [
            ("test -v ./...", true),
            ("-C sub test --run A .", true),
            ("-C sub test --run A -tags b", false),
            ("test -v -args file", false),
        ] {
            assert_eq!(names_packages(&strings(line)), expected, "{line}");
        }
    }
}
