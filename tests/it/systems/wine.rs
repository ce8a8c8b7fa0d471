//! A repository whose `click` is the Windows binary under Wine, with Windows' Python and Node.js.

use std::{collections::BTreeMap, path::Path, sync::LazyLock};

use click::shell::quote;

use super::build;
use crate::support::{Repo, toolbox};

/// `click`, and `it` with the portable tests. Built apart, they would not share their dependencies.
pub static PROGRAMS: LazyLock<BTreeMap<String, String>> =
    LazyLock::new(|| build("x86_64-pc-windows-gnu", &["--bins", "--test", "it"]));

/// Wine shows the whole file system as the drive `Z:`.
pub fn windows_path(path: impl AsRef<Path>) -> String {
    format!("Z:{}", path.as_ref().to_str().unwrap().replace('/', "\\"))
}

pub fn project(files: &[(&str, &str)]) -> Repo {
    let mut repo = Repo::new(files);
    let programs = ["", "Library/bin", "stand-ins"].map(|it| windows_path(toolbox::windows().join(it)));
    repo.set("WINEPATH", format!("{};{}", windows_path(repo.scratch.join("bin")), programs.join(";")));
    repo.set("WINEPREFIX", toolbox::wine().join("prefix"));
    for name in ["WINETEMP", "WINETMP"] {
        repo.set(name, windows_path(repo.scratch.join("tmp")));
    }
    repo.set("WINEDEBUG", "-all");
    repo.set("WINEDLLOVERRIDES", "mshtml,winemenubuilder.exe=");
    repo.set("CLICK_HOME", windows_path(repo.scratch.join("home/click")));
    repo.write("../wine-click", format!("#!/bin/sh\nexec wine {} \"$@\"\n", quote(&PROGRAMS["click"])));
    repo.program = repo.scratch.join("wine-click").to_str().unwrap().to_owned();
    // Otherwise each command would start Wine's services anew, and they would hold its output open.
    repo.sh("exec >/dev/null 2>&1; wineserver --persistent=10 || true; wine cmd /c exit");
    repo
}
