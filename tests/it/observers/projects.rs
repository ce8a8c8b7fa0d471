//! Real projects' suites under both observers.

use std::path::Path;

use super::{assert_covered, project};
use crate::support::{Repo, toolbox};

fn copy_of(sources: &Path) -> Repo {
    let repo = project(&[]);
    repo.sh(&format!("cp -r '{}'/. .", sources.display()));
    repo
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_python_projects_are_covered() {
    for (name, line) in [
        ("jinja2", "pytest -q"),
        ("marshmallow", "pytest -q"),
        // The other files start pagers, editors and shells, which are gaps.
        (
            "click",
            "pytest -q tests/test_basic.py tests/test_imports.py tests/test_types.py tests/test_testing.py",
        ),
    ] {
        let mut repo = copy_of(&toolbox::sdist(name));
        repo.prepend_path(toolbox::python_for_sdists());
        repo.set("PYTHONPATH", "src");
        let argv: Vec<_> = line.split(' ').collect();
        assert!(assert_covered(&mut repo, &argv, ":") > 30, "{name}");
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_javascript_projects_are_covered() {
    let (published, main) = (toolbox::node_modules("projects"), toolbox::node_modules("main"));
    let zod = "vitest run src/v4/classic/tests/array.test.ts";
    for (sources, set, line) in [
        (published.join("zod"), "main", zod),
        (published.join("zod"), "older", zod),
        (main.join("gensync"), "main", "jest"),
        (main.join("gensync"), "older", "jest"),
        (
            published.join("process-warning"),
            "main",
            "node --test test/emit-once-only.test.js test/index.test.js",
        ),
    ] {
        let mut repo = copy_of(&sources);
        // It names a preset that only serves old versions of Node.js.
        repo.sh("rm -f test/.babelrc");
        toolbox::use_node(&mut repo, set);
        repo.prepend_path(repo.root.join("node_modules/.bin"));
        let argv: Vec<_> = line.split(' ').collect();
        assert!(assert_covered(&mut repo, &argv, "rm -rf ../tmp/jest_*") > 3, "{line}");
    }
}
