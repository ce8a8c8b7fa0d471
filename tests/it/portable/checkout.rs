//! What a checkout changes on macOS and Windows is no change of the user's.

use std::fs;

use click::workspace::Workspace;

use crate::support::Repo;

fn uncommitted(repo: &Repo) -> Vec<String> {
    let workspace = Workspace::open(&repo.root).unwrap();
    workspace.uncommitted(&workspace.snapshot().unwrap()).unwrap().iter().map(ToString::to_string).collect()
}

fn configure(repo: &Repo, key: &str, value: &str) {
    repo.run(&["git", "config", key, value]).ok();
}

fn check_out_again(repo: &Repo, name: &str) {
    fs::remove_file(repo.root.join(name)).unwrap();
    repo.run(&["git", "checkout", "-q", "--", name]).ok();
}

#[test]
fn line_endings_count_only_where_git_does_not_convert_them() {
    for (autocrlf, attributes) in [("true", ""), ("false", "a text eol=crlf\n")] {
        let repo = Repo::new(&[
            ("a", "1\n2\n"),
            ("b", "1\n"),
            (".gitattributes", &format!("{attributes}b -text\n")),
        ]);
        configure(&repo, "core.autocrlf", autocrlf);
        check_out_again(&repo, "a");
        assert_eq!(repo.read("a"), "1\r\n2\r\n");
        repo.write("a", "1\r\n2\r\n");
        assert!(uncommitted(&repo).is_empty());
        repo.write("a", "1\r\n3\r\n");
        repo.write("b", "1\r\n");
        assert_eq!(uncommitted(&repo), ["a", "b"]);
    }
}

#[test]
fn the_executable_bit_counts_only_where_git_keeps_it() {
    let repo = Repo::new(&[("tool", "text\n")]);
    repo.run(&["git", "update-index", "--chmod=+x", "tool"]).ok();
    repo.run(&["git", "commit", "-qm", "executable"]).ok();
    configure(&repo, "core.fileMode", "true");
    assert_eq!(uncommitted(&repo).len(), usize::from(cfg!(unix)));
    configure(&repo, "core.fileMode", "false");
    assert!(uncommitted(&repo).is_empty());
}

#[cfg(unix)]
#[test]
fn a_link_that_git_checks_out_as_a_file_is_unchanged() {
    let repo = Repo::new(&[]);
    std::os::unix::fs::symlink("target", repo.root.join("link")).unwrap();
    repo.commit();
    configure(&repo, "core.symlinks", "false");
    check_out_again(&repo, "link");
    assert!(uncommitted(&repo).is_empty());
    configure(&repo, "core.symlinks", "true");
    assert_eq!(uncommitted(&repo), ["link"]);
}

#[test]
fn names_are_told_apart_as_git_tells_them() {
    for (key, ignored, committed, on_disk) in
        [("core.ignoreCase", "Out", "out", "OUT"), ("core.precomposeUnicode", "\u{e9}", "\u{e9}", "e\u{301}")]
    {
        let repo =
            Repo::new(&[(&format!("{committed}.py"), "1\n"), (".gitignore", &format!("{ignored}.log\n"))]);
        fs::remove_file(repo.root.join(format!("{committed}.py"))).unwrap();
        repo.write(format!("{on_disk}.py"), "1\n");
        repo.write(format!("{on_disk}.log"), "");
        configure(&repo, key, "false");
        assert_eq!(uncommitted(&repo).len(), 3);
        configure(&repo, key, "true");
        assert!(uncommitted(&repo).is_empty());
        repo.write(format!("{on_disk}.py"), "2\n");
        assert_eq!(uncommitted(&repo), [format!("{on_disk}.py")]);
    }
}
