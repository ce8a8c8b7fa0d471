//! Which tests an edit of a Python source reaches, held against bare pytest.
//!
//! A file in `cases` has projects, each after `== name`. A project has files, each after `-- path`, and
//! edits, each after `-- edit path runs test...`: the old lines, a line `=>`, and the new lines.

use std::collections::BTreeSet;

use crate::support::{Repo, toolbox};

const PYTEST: &[&str] = &["pytest", "-q", "-rpfE", "--junitxml=../report.xml", "-p", "no:cacheprovider"];

struct Edit<'a> {
    file: &'a str,
    runs: BTreeSet<&'a str>,
    old: String,
    new: &'a str,
}

impl<'a> Edit<'a> {
    fn parse(header: &'a str, body: &'a str) -> Self {
        let (file, runs) = header.split_once(" runs").unwrap();
        let (old, new) = body.split_once("\n=>").unwrap();
        Self {
            file,
            runs: runs.split_whitespace().collect(),
            old: old.into(),
            new: new.strip_prefix('\n').unwrap_or(new),
        }
    }
}

/// For each test, its name and the time when it really ran.
fn stamps(repo: &Repo) -> BTreeSet<String> {
    let report = repo.read("../report.xml");
    let values = report.split(r#"name="ran" value=""#).skip(1);
    values.map(|rest| rest.split_once('"').unwrap().0.to_owned()).collect()
}

/// A new failure is believed only once the tests before it have run.
fn before_last_failure(report: &str) -> impl Iterator<Item = &str> {
    let before = report.rfind("<failure").map_or("", |at| &report[..at]);
    before
        .split("<testcase ")
        .skip(1)
        .map(|case| case.split_once(r#" name=""#).unwrap().1.split_once('"').unwrap().0)
}

fn verdicts(output: &str) -> BTreeSet<&str> {
    let lines = output
        .lines()
        .filter(|line| ["PASSED ", "FAILED ", "ERROR "].iter().any(|word| line.starts_with(word)));
    lines.map(|line| line.split_once(" - ").map_or(line, |(verdict, _)| verdict)).collect()
}

fn hold_project(project: &str) {
    let (name, rest) = project.split_once("\n-- ").unwrap();
    let mut files = vec![("conftest.py", include_str!("conftest.py"))];
    let mut edits = Vec::new();
    for (header, body) in rest.split("\n-- ").map(|part| part.split_once('\n').unwrap()) {
        match header.strip_prefix("edit ") {
            Some(header) => edits.push(Edit::parse(header, body)),
            None => files.push((header, body)),
        }
    }
    let mut repo = Repo::new(&files);
    repo.prepend_path(toolbox::python313());
    // An edit can keep a file's size and its second, and so its bytecode.
    repo.set("PYTHONDONTWRITEBYTECODE", "1");
    let through_click = [&["run", "--"], PYTEST].concat();
    repo.click(&through_click).ok();
    let first = stamps(&repo);
    repo.sh("cp -Rp .click ../recorded");

    for edit in edits {
        let text = repo.read(edit.file);
        assert_eq!(text.matches(&edit.old).count(), 1, "{name}: {:?}", edit.old);
        repo.write(edit.file, text.replace(&edit.old, edit.new));
        let served = repo.click(&through_click);
        let now = stamps(&repo);
        let ran: BTreeSet<_> = now.difference(&first).map(|stamp| stamp.split_once(' ').unwrap().0).collect();
        let bare = repo.run(PYTEST);
        assert_eq!(
            (served.code, verdicts(&served.stdout)),
            (bare.code, verdicts(&bare.stdout)),
            "{name}: {:?}",
            edit.new
        );
        let report = repo.read("../report.xml");
        let expected: BTreeSet<_> = edit.runs.into_iter().chain(before_last_failure(&report)).collect();
        assert_eq!(ran, expected, "{name}: {:?}\n{}", edit.new, served.stderr);
        repo.write(edit.file, text);
        repo.sh("rm -rf .click && cp -Rp ../recorded .click");
    }
}

fn hold(cases: &str) {
    format!("\n{cases}").split("\n== ").skip(1).for_each(|project| hold_project(project.trim_end()));
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn an_edit_reaches_the_tests_that_use_the_definition() {
    hold(include_str!("cases/definitions.txt"));
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_name_that_is_reached_without_a_mention_counts() {
    hold(include_str!("cases/reflection.txt"));
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn what_an_import_does_counts() {
    hold(include_str!("cases/imports.txt"));
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_what_an_earlier_test_kept_or_left_counts() {
    hold(include_str!("cases/keeping.txt"));
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_what_a_test_leaves_in_a_library_or_a_cache_counts() {
    hold(include_str!("cases/leaving.txt"));
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_what_no_code_of_a_test_names_counts() {
    hold(include_str!("cases/unnamed.txt"));
}
