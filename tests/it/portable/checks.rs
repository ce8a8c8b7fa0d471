//! Running, reusing and noticing changes.

use std::{fs, thread, time::Duration};

use super::{CHECK, project};
use crate::support::{Done, Repo};

fn runs(repo: &Repo) -> usize {
    repo.read("../runs").lines().count()
}

#[track_caller]
fn settle(repo: &Repo, argv: &[&str]) {
    repo.ask(argv).exits(0);
    repo.ask(argv).reused().exits(0);
}

/// Leaves the size and the modification time as they were.
fn swap_bytes(repo: &Repo, name: &str, text: &str) {
    let path = repo.root.join(name);
    let modified = path.metadata().unwrap().modified().unwrap();
    // The file system's clock must have ticked since the last write.
    thread::sleep(Duration::from_millis(50));
    repo.write(name, text);
    fs::File::options().write(true).open(path).unwrap().set_modified(modified).unwrap();
}

/// A program in `../tools`, which is on `PATH`, that passes.
fn add_tool(repo: &mut Repo, name: &str) {
    match cfg!(windows) {
        true => repo.write(format!("../tools/{name}.cmd"), "@exit /b 0\r\n"),
        false => repo.write(format!("../tools/{name}"), "#!/bin/sh\n"),
    }
    repo.prepend_path(repo.scratch.join("tools"));
}

#[test]
fn a_check_runs_is_reused_and_fails_after_an_edit() {
    let repo = project(&[]);
    assert_eq!(repo.ask(CHECK).ran("no-receipt").exits(0).done.stdout.trim_end(), "good");
    assert!(repo.ask(CHECK).reused().exits(0).done.stderr.starts_with("click: reused pass"));
    assert_eq!(repo.ask_with(&["--output", "full"], CHECK).reused().done.stdout.trim_end(), "good");
    assert_eq!(runs(&repo), 1);
    repo.write("data", "bad\n");
    repo.ask(CHECK).ran("workspace-changed").naming("data").exits(1);
    assert_eq!(runs(&repo), 2);
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_caught() {
    for (name, cause) in [("data", "data"), ("vendor/a/b", "an ignored file")] {
        let repo = project(&[("vendor/a/b", "good\n")]);
        settle(&repo, CHECK);
        swap_bytes(&repo, name, "evil\n");
        repo.ask(CHECK).ran("workspace-changed").naming(cause);
    }
}

#[test]
fn hashes_are_kept_for_the_next_request_and_renewed() {
    let repo = project(&[]);
    let index = || fs::read(repo.root.join(".click/index")).unwrap_or_default();
    for text in ["good\n", "good too\n"] {
        let before = index();
        repo.write("data", text);
        // The hash of a file that has only just been written is not kept.
        thread::sleep(Duration::from_millis(200));
        repo.ask(CHECK).exits(0);
        let after = index();
        assert!(after != before && after.len() > 32);
        repo.ask(CHECK).reused();
        assert_eq!(index(), after);
    }
}

/// On macOS every temporary folder is reached through a link, such as `/var` to `/private/var`.
#[cfg(unix)]
#[test]
fn a_workspace_behind_a_link_is_the_same_workspace() {
    let mut repo = project(&[]);
    let link = repo.scratch.join("link");
    std::os::unix::fs::symlink(&repo.scratch, &link).unwrap();
    repo.set("HOME", link.join("home"));
    repo.set("TMPDIR", link.join("tmp"));
    settle(&repo, CHECK);
    repo.root = link.join("repo");
    repo.set("PWD", repo.root.clone());
    repo.ask(CHECK).reused();
    repo.write("data", "bad\n");
    repo.ask(CHECK).ran("workspace-changed").naming("data").exits(1);
}

#[cfg(unix)]
#[test]
fn a_check_that_is_stopped_leaves_no_process() {
    use click::workspace::Process;
    let repo = project(&[("check", "#!/bin/sh\nsleep 600 &\necho $! > ../sleeper\nkill $PPID\nwait\n")]);
    repo.click(&["run", "--", "./check"]).exits(143);
    assert!(Process::read(std::process::id()).is_some());
    assert!(Process::read(repo.read("../sleeper").trim().parse().unwrap()).is_none());
}

#[test]
fn a_change_of_case_is_a_change() {
    let repo = project(&[("src/name", "")]);
    settle(&repo, CHECK);
    // Wine ignores a rename that changes only the case.
    fs::rename(repo.root.join("src/name"), repo.root.join("src/other")).unwrap();
    fs::rename(repo.root.join("src/other"), repo.root.join("src/Name")).unwrap();
    repo.ask(CHECK).ran("workspace-changed").naming("src/Name");
}

#[test]
fn the_policys_inputs_count_in_any_spelling() {
    let policy = "[[check]]\ncommand = \"./check\"\ninputs = [\"src\", \"caf\u{e9}\"]\n";
    for input in ["Src/a", "CAFE\u{301}/a"] {
        let repo = project(&[(".click/policy.toml", policy)]);
        settle(&repo, CHECK);
        repo.write("docs/a", "");
        repo.ask(CHECK).reused();
        repo.write(input, "");
        repo.ask(CHECK).ran("workspace-changed");
    }
}

#[test]
fn bytes_on_stdin_rule_a_reuse_out() {
    let mut repo = project(&[]);
    add_tool(&mut repo, "mypy");
    settle(&repo, &["mypy", "."]);
    let mut command = repo.command(&[&repo.program, "run", "--", "mypy", "."]);
    Done::from(command.stdin(fs::File::open(repo.root.join("data")).unwrap()).output().unwrap()).ok();
    assert_eq!(repo.log()[0]["groups"][0]["reason"], "reads-stdin");
}

#[test]
fn an_upgrade_behind_an_unchanged_launcher_counts() {
    for (argv, installed) in [
        (["tsc", "--noEmit"], "../tools/node_modules/typescript/package.json"),
        (["mypy", "."], "../tools/Lib/site-packages/mypy/main.py"),
        (["mypy", "."], "../home/Library/Python/3.13/lib/python/site-packages/mypy/main.py"),
        (["mypy", "."], "../home/Python/Python313/site-packages/mypy/main.py"),
        (["cargo", "clippy"], "../home/.rustup/settings.toml"),
        (["cargo", "clippy"], "../home/.rustup/update-hashes/stable"),
    ] {
        let mut repo = project(&[]);
        repo.set("APPDATA", repo.scratch.join("home"));
        add_tool(&mut repo, argv[0]);
        repo.write(installed, "1");
        settle(&repo, &argv);
        repo.write(installed, "22");
        repo.ask(&argv).ran("workspace-changed");
    }
}

#[test]
fn a_workspace_with_a_long_path_keeps_a_sound_store() {
    let mut repo = project(&[]);
    let deep = repo.scratch.join("é ".repeat(40) + "x");
    fs::rename(&repo.root, &deep).unwrap();
    repo.root = deep;
    settle(&repo, CHECK);
    repo.click(&["gc"]).ok();
    repo.click(&["fsck"]).ok();
    repo.ask(CHECK).reused();
}

#[test]
fn a_missing_program_exits_as_in_a_shell() {
    let done = project(&[]).click(&["run", "--", "no-such-program"]).exits(127);
    assert!(done.stderr.contains("no-such-program: command not found"), "{done:?}");
}
