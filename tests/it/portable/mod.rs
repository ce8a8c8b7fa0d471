//! What must hold on Linux, macOS and Windows alike. These need only git and the system's shell.

mod checkout;
mod checks;
mod guard;

use crate::support::Repo;

const CHECK: &[&str] = &["./check"];

/// A repository without an observer, whose `./check` passes while `data` says "good". On Windows
/// that is `check.cmd`. Each real run adds a line to `../runs`.
fn project(files: &[(&str, &str)]) -> Repo {
    let check = match cfg!(windows) {
        true => (
            "check.cmd",
            "@echo ran>> ..\\runs\r\n@set /p word=<data\r\n@if not %word:~0,4%==good exit /b 1\r\n@echo good\r\n",
        ),
        false => ("check", "#!/bin/sh\necho ran >> ../runs\ngrep good data\n"),
    };
    let mut repo = Repo::new(&[&[check, ("data", "good\n")], files].concat());
    repo.set("CLICK_OBSERVER", "off");
    repo
}
