//! The commands of the README and the guide, read from their Markdown and run in order.

use regex::Regex;

use super::{blocks, path_of, read};
use crate::support::{
    Repo,
    host::{Conversation, Host},
    toolbox,
};

/// `shipping` builds and installs the crate, which takes minutes. Here `click` is on `PATH` already.
const INSTALLATION: &str = "cargo install --locked --path .";
/// It starts these tests, so they can only ask it for its usage.
const TESTS: &str = "tests/run";

/// A reader with the checkout's files that the pages use, Python 3.13, and an empty home.
fn reader() -> Repo {
    let mut repo = Repo::without_git();
    repo.prepend_path(toolbox::python313());
    repo.set("CHECKOUT", path_of(""));
    repo.sh(
        r#"mkdir fixtures tests; cp -R "$CHECKOUT/fixtures/demo" fixtures; cp "$CHECKOUT/tests/run" tests"#,
    );
    repo
}

/// Runs a line as typed, and returns whether it succeeded and all that it printed.
fn type_in(repo: &mut Repo, line: &str) -> (bool, String) {
    if let Some(folder) = line.strip_prefix("cd ") {
        repo.root = repo.root.join(folder).canonicalize().unwrap();
        return (true, String::new());
    }
    let done = match line {
        TESTS => repo.run(&[TESTS, "--help"]),
        "click install" | "click doctor" => {
            Conversation::new(repo, Host::Claude).without_plugin().terminal(line)
        }
        _ => repo.run(&["bash", "-c", &format!("exec 2>&1; {}", line.replace(INSTALLATION, "click -V"))]),
    };
    (done.code == 0, done.stdout + &done.stderr)
}

/// A page shows some of the lines, with ids, times and a user of its own, and `…` for the rest of one.
#[track_caller]
fn assert_shows(printed: &str, shown: &str) {
    let varying = Regex::new(r"\b[0-9a-f]{10}\b|\b[\d.]+ ?(s|ms|min)\b|run by \S+| +").unwrap();
    let steady = |line: &str| varying.replace_all(line, " ").split_whitespace().collect::<Vec<_>>().join(" ");
    let mut lines = printed.lines().map(steady);
    for wanted in shown.lines().map(steady) {
        let fits = |line: String| {
            wanted.strip_suffix('…').map_or(line == wanted, |it| line.starts_with(it.trim_end()))
        };
        assert!(lines.any(fits), "the page shows {wanted:?}, which is not next in:\n{printed}");
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn those_of_the_readme_work_and_the_demonstration_prints_what_it_shows() {
    let (mut repo, mut printed) = (reader(), String::new());
    let readme = read("README.md");
    for (language, block) in blocks(&readme) {
        if language == "console" {
            assert_shows(&printed, block);
            continue;
        }
        for line in block.lines().map(|line| line.split(" #").next().unwrap().trim_end()) {
            let (has_succeeded, text) = type_in(&mut repo, line);
            assert!(has_succeeded, "{line}:\n{text}");
            printed += &text;
        }
    }
    assert!(printed.contains("reused 11 tests"), "{printed}");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn those_of_the_guide_print_what_it_shows() {
    let mut repo = reader();
    for (language, block) in blocks(&read("docs/guide.md")) {
        assert_eq!(language, "console");
        for step in block.strip_prefix("$ ").unwrap().split("\n$ ") {
            let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
            let (has_succeeded, printed) = type_in(&mut repo, line);
            assert!(has_succeeded || shown.contains("FAIL"), "{line}:\n{printed}");
            assert_shows(&printed, shown);
        }
    }
    assert!(!repo.log().is_empty());
}
