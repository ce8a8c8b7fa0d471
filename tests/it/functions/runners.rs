//! Split suites under pytest and unittest, and the switches.

use super::{LIB, PYTEST, Project, UNITTEST, test_file};
use crate::support::{Answer, toolbox};

const POLICY: &str = ".click/policy.toml";

/// Two test files that call `used` and one that calls `spare`, each a group.
fn split(command: &'static [&'static str], lib: &str) -> Project {
    let (used, spare) = (test_file("assert lib.used() == 1"), test_file("assert lib.spare() == 2"));
    let files = [
        ("lib.py", lib),
        ("conftest.py", "import lib\n\ndef helper():\n    return 4\n"),
        ("test_a.py", &used),
        ("test_b.py", &used),
        ("test_c.py", &spare),
        (POLICY, "[[check]]\ncommand = \"py*\"\nsplit = true\n"),
    ];
    Project::new(toolbox::python313(), command, &files).recorded()
}

fn files_with(answer: &Answer, field: &str, value: impl Into<serde_json::Value>) -> Vec<String> {
    let value = value.into();
    let groups = answer.groups().iter().filter(|group| group[field] == value);
    groups
        .flat_map(|group| group["files"].as_array().unwrap())
        .map(|file| file.as_str().unwrap().into())
        .collect()
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn only_the_files_that_ran_the_function_run_again() {
    for command in [PYTEST, UNITTEST] {
        let project = split(command, LIB);
        project.edit("lib.py", "return 2", "return 3");
        let why = project.repo.click(&[&["why", "--"], command].concat()).ok().stdout;
        assert!(why.contains("lib.py (function spare)") && why.contains("code-unchanged"), "{why}");

        let answer = project.ask().exits(1);
        assert_eq!(files_with(&answer, "decision", "ran"), ["test_c.py"], "{answer:#?}");
        assert_eq!(files_with(&answer, "reason", "code-unchanged"), ["test_a.py", "test_b.py"]);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_memoised_function_counts_for_every_file_that_calls_it() {
    let project = split(PYTEST, &format!("import functools\n\n@functools.cache\n{LIB}"));
    let answer = project.ask_after("return 1", "return 0").exits(1);
    assert_eq!(files_with(&answer, "exit_code", 1), ["test_a.py", "test_b.py"], "{answer:#?}");
    assert_eq!(files_with(&answer, "decision", "reused"), ["test_c.py"]);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_value_memoised_before_the_groups_fork_counts_for_them_all() {
    let project = split(PYTEST, &format!("import functools\n\n@functools.cache\n{LIB}used()\n"));
    let answer = project.ask_after("return 1", "return 0").exits(1);
    assert_eq!(files_with(&answer, "exit_code", 1), ["test_a.py", "test_b.py"], "{answer:#?}");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn test_files_count_whole() {
    let project = Project::passing(LIB, "assert lib.used() == 1");
    project.edit("test_lib.py", "import lib\n", "import lib  # The subject.\n");
    project.ask().ran("input-changed").naming("test_lib.py").exits(0);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn the_policy_and_the_setting_each_turn_the_route_off() {
    let project = Project::passing(LIB, "assert lib.used() == 1");
    project.is_spared_by("return 2", "return 3");

    project.repo.click(&["config", "set", "function_level", "false"]).ok();
    project.is_rerun_after("return 2", "return 4", "lib.py");
    project.repo.click(&["config", "set", "function_level", "true"]).ok();
    project.is_spared_by("return 2", "return 5");

    project.repo.write(POLICY, "[[check]]\ncommand = \"python*\"\nfunction_level = false\n");
    project.repo.commit();
    project.is_rerun_after("return 2", "return 6", "lib.py");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_tampered_fingerprint_spares_nothing() {
    let project = Project::passing(LIB, "assert lib.used() == 1");
    let cached = || project.repo.sh("cd .click/cache && ls python-*");
    let passing = cached();
    project.edit("lib.py", "return 1", "return 0");
    project.repo.click(&[&["why", "--"], UNITTEST].concat()).ok();
    let both = cached();
    let broken = both.lines().find(|name| *name != passing.trim()).unwrap();
    project.repo.sh(&format!("cd .click/cache && cp {} {broken}", passing.trim()));
    project.ask().ran("input-changed").naming("function used").exits(1);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn the_search_for_test_files_goes_by_functions_too() {
    let project = split(PYTEST, &format!("{LIB}\ndef skipped():\n    return []\n"));
    project.edit("conftest.py", "import lib", "import lib\ncollect_ignore = lib.skipped()");
    project.ask().exits(0);
    let repeats_search = || {
        let why = project.repo.click(&[&["why", "--"], PYTEST].concat()).ok().stdout;
        why.contains("the search for test files")
    };
    project.edit("lib.py", "return 2", "return 3");
    assert!(!repeats_search());
    project.edit("lib.py", "return []", "return ['test_c.py']");
    assert!(repeats_search());
    assert_eq!(files_with(&project.ask().exits(0), "exit_code", 0), ["test_a.py", "test_b.py"]);
}
