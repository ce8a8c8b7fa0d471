//! The tree, and receipts in more than one worktree.

use super::{CHECK, breaks, settle, unobserved::unobserved, with_script};
use crate::support::Repo;

fn tree(repo: &Repo) -> String {
    repo.ask(&["true"]).entry["tree"].as_str().unwrap().to_owned()
}

#[test]
fn git_shortcuts_hide_no_change() {
    for (setup, change) in [
        ("git update-index --assume-unchanged data", "echo 2 > data"),
        ("git update-index --skip-worktree data", "echo 2 > data"),
        ("git config core.autocrlf true", "printf '1\\r\\n' > data"),
        ("git config core.fileMode false", "chmod +x data"),
        ("echo 'data filter=f' > .gitattributes; git config filter.f.clean 'echo 1'", "echo 2 > data"),
        ("echo data >> .gitignore", "echo 2 > data"),
    ] {
        let repo = unobserved("grep -qx 1 data && test ! -x data", &[("data", "1\n")]);
        repo.sh(setup);
        breaks(&repo, CHECK, change).naming("data");
    }
}

#[test]
fn the_tree_is_what_git_would_add() {
    let repo = Repo::new(&[("sub/.gitignore", "*.log\n!kept.log\n/top\n"), ("sub/deep/a", "")]);
    repo.sh("mkdir -p build ~/.config/git; touch build/forced; git add -f build/forced; echo excluded > .git/info/exclude; echo '*.swp' > ~/.config/git/ignore");
    for (file, counts) in [
        ("untracked", true),
        ("sub/a.log", false),
        ("sub/deep/kept.log", true),
        ("a.log", true),
        ("sub/top", false),
        ("sub/deep/top", true),
        ("build/forced", true),
        ("build/other", false),
        ("excluded", false),
        ("a.swp", false),
    ] {
        let before = tree(&repo);
        repo.write(file, "x");
        assert_eq!(tree(&repo) != before, counts, "{file}");
    }
}

#[test]
fn symlinks_odd_names_and_submodules_count() {
    let repo = Repo::new(&[("a", "")]);
    repo.sh("git init -q ../lib; cd ../lib; echo 1 > f; echo out > .gitignore; git add -A; git commit -qm x");
    repo.sh("git -c protocol.file.allow=always submodule -q add ../lib lib; ln -s a link; mkfifo pipe; git commit -qm x");
    for change in [
        "ln -sfn missing link",
        "echo 1 > $'bad\\377'",
        "echo 2 > $'bad\\377'",
        "echo 2 > lib/f",
        "touch lib/new",
    ] {
        let before = tree(&repo);
        repo.sh(change);
        assert_ne!(tree(&repo), before, "{change}");
    }
    let before = tree(&repo);
    repo.sh("touch lib/out; mkdir empty; git worktree add -q inner; touch .mcp.json; chmod 444 .mcp.json");
    assert_eq!(tree(&repo), before);
}

#[test]
fn a_repository_needs_no_commit_and_stays_clean() {
    let repo = Repo::without_git();
    repo.sh("git init -q");
    let git = repo.sh("find .git -type f | sort | xargs cksum");
    settle(&repo, &["true"]);
    assert_eq!(repo.sh("find .git -type f | sort | xargs cksum"), git);
    assert_eq!(repo.sh("git status --porcelain"), "");
}

#[test]
fn no_program_that_the_repository_names_is_run() {
    let repo = with_script("true", &[(".gitattributes", "* filter=f\n")]);
    repo.sh("for key in core.fsmonitor filter.f.clean filter.f.process; do git config $key 'touch ../ran'; done; touch check");
    settle(&repo, CHECK);
    assert!(!repo.scratch.join("ran").exists());
}

#[test]
fn outside_a_repository_the_command_just_runs() {
    let repo = Repo::without_git();
    let done = repo.click(&["run", "--", "sh", "-c", "echo hi; exit 4"]).exits(4);
    assert_eq!((&*done.stdout, done.stderr.lines().count()), ("hi\n", 1));
    assert!(done.stderr.contains("not in a git repository") && !repo.root.join(".click").exists());
}

#[test]
fn the_folder_is_part_of_the_check() {
    let repo = Repo::new(&[("a/ok", ""), ("b/other", "")]);
    repo.sh("cd a; click run -- test -e ok");
    assert_eq!(repo.sh("cd b; click run -- test -e ok || echo $?"), "1\n");
}

/// Moves the tests' commands into a new worktree.
fn enter_worktree(repo: &mut Repo, path: &str) {
    repo.sh(&format!("git worktree add -q --detach {path}"));
    repo.root = dunce::canonicalize(repo.root.join(path)).unwrap();
}

#[test]
fn a_sibling_worktree_reuses_and_shows_its_own_path() {
    for path in ["../sibling", "../deep/er/sibling", "worktrees/inner"] {
        let mut repo = with_script("ls > /dev/null; grep -q 1 data; echo $PWD/data", &[("data", "1")]);
        repo.sh("echo worktrees >> .git/info/exclude");
        repo.ask(CHECK).exits(0);
        enter_worktree(&mut repo, path);
        let shown = repo.ask_with(&["--output", "full"], CHECK).reused().done.stdout;
        assert_eq!(shown, format!("{}/data\n", repo.root.display()));
    }
}

#[test]
fn a_sibling_does_not_reuse_what_would_go_otherwise_there() {
    for (script, setup, path) in [
        ("test -e .env", "touch .env", "../sibling"),
        // As an editable install does, the file names the first worktree's sources.
        ("grep -q 1 $(cat ~/link.pth)/data", "echo $PWD > ~/link.pth", "../sibling"),
        ("grep -q 1 ~/link/data", "ln -s $PWD ~/link", "../sibling"),
        ("test -s ../beside", "echo 1 > ../beside", "../deep/sibling"),
        (
            "d=$PWD; while [ -n \"$d\" ]; do d=${d%/*}; test ! -e $d/tool.cfg || exit 1; done",
            "mkdir ../deep; touch ../deep/tool.cfg",
            "../deep/er/sibling",
        ),
    ] {
        let mut repo = with_script(script, &[("data", "1")]);
        repo.sh(setup);
        settle(&repo, CHECK);
        let first = repo.root.clone();
        enter_worktree(&mut repo, path);
        std::fs::write(first.join("data"), "2").unwrap();
        assert_ne!(repo.ask(CHECK).ran("input-changed").done.code, 0, "{script}");
    }
}
