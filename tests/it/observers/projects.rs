//! Real projects' suites under both observers.

use std::path::Path;

use super::{assert_covered, project};
use crate::support::{Repo, toolbox};

fn copy_of(sources: &Path) -> Repo {
    let repo = project(&[]);
    repo.sh(&format!("cp -r '{}'/. .", sources.display()));
    repo
}

#[track_caller]
fn python_project_is_covered(name: &str, line: &str) {
    let mut repo = copy_of(&toolbox::sdist(name));
    repo.prepend_path(toolbox::python_for_sdists());
    repo.set("PYTHONPATH", "src");
    assert!(assert_covered(&mut repo, &Vec::from_iter(line.split(' ')), ":") > 30);
}

/// `sets` are those of the toolbox that have the runner.
#[track_caller]
fn package_is_covered(name: &str, sets: &[&str], line: &str) {
    for set in sets {
        let mut repo = copy_of(&toolbox::node_modules("projects").join(name));
        toolbox::use_node(&mut repo, set);
        repo.prepend_path(repo.root.join("node_modules/.bin"));
        assert!(assert_covered(&mut repo, &Vec::from_iter(line.split(' ')), "rm -rf ../tmp/jest_*") > 3);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_jinja2_is_covered() {
    python_project_is_covered("jinja2", "pytest -q");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_marshmallow_is_covered() {
    python_project_is_covered("marshmallow", "pytest -q");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_pallets_click_is_covered() {
    // Some other files start pagers, editors and shells, which are gaps.
    python_project_is_covered(
        "click",
        "pytest -q tests/test_basic.py tests/test_imports.py tests/test_testing.py",
    );
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_zod_is_covered_under_vitest() {
    package_is_covered("zod", &["main", "older"], "vitest run src/v4/classic/tests/array.test.ts");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_process_warning_is_covered_under_jest() {
    package_is_covered("process-warning", &["main", "older"], "jest test/jest.test.js");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_process_warning_is_covered_under_node() {
    package_is_covered(
        "process-warning",
        &["main"],
        "node --test test/emit-once-only.test.js test/index.test.js",
    );
}
