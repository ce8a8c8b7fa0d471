//! pytest and unittest, test by test: Click's answer is held against the bare command's.

mod beside;
mod collection;
mod coverage;
mod endings;
mod forecasts;
mod policy;
mod reports;
mod sharing;
mod spellings;
mod state;
mod unittest;
mod workers;

use crate::support::{Answer, Repo, toolbox};

const PYTEST: &[&str] = &["pytest", "-v", "-ra"];
const UNITTEST: &[&str] = &["python", "-m", "unittest", "-v"];
const MANAGE: &[&str] = &["python", "manage.py", "test"];

/// Stands for Django's, which also ends in unittest's runner.
const MANAGE_PY: (&str, &str) = (
    "manage.py",
    "import sys, unittest\nsuite = unittest.TestLoader().discover('.')\nsys.exit(not unittest.TextTestRunner(verbosity=2).run(suite).wasSuccessful())\n",
);

/// Python 3.13, which records functions, with a pytest that has no plugins.
fn project(files: &[(&str, &str)]) -> Repo {
    let mut repo = Repo::new(files);
    repo.prepend_path(toolbox::python313());
    repo
}

/// Python 3.11, which records whole modules, with pytest-cov, xdist and syrupy.
fn project_with_plugins(files: &[(&str, &str)]) -> Repo {
    let mut repo = Repo::new(files);
    repo.prepend_path(toolbox::python_plugins());
    repo
}

/// Three modules, each with a file of two tests that both runners find. The first test calls its module.
fn add_modules(repo: Repo) -> Repo {
    for name in ["a", "b", "c"] {
        repo.write(format!("{name}.py"), "def one():\n    return 1\n");
        let tests = format!(
            "import unittest\nimport {name}\n\nclass It(unittest.TestCase):\n    def test_calls(self):\n        self.assertEqual({name}.one(), 1)\n\n    def test_rests(self):\n        pass\n"
        );
        repo.write(format!("test_{name}.py"), tests);
    }
    repo.commit();
    repo
}

/// Changes a module's function, and keeps its tests passing.
fn rewrite(repo: &Repo, module: &str) {
    repo.sh(&format!("sed -i 's/return /return 0 + /' {module}.py"));
}

fn append(repo: &Repo, file: &str, text: &str) {
    repo.write(file, repo.read(file) + text);
}

/// All that a runner prints, less its times, its addresses and Click's own lines.
fn shape(text: &str) -> String {
    let unstable = regex::Regex::new(r"(?m)^click: .*\n|in \d+\.\d+s|0x[0-9a-f]+|=+").unwrap();
    unstable.replace_all(text, "").into_owned()
}

/// Asserts the bare command's status and output, which has its counts and the tests' ids.
#[track_caller]
fn like_bare(repo: &Repo, argv: &[&str]) -> Answer {
    let (answer, bare) = (repo.ask_with(&["--output", "full"], argv), repo.run(argv));
    for (through_click, bare) in [(&answer.done.stdout, &bare.stdout), (&answer.done.stderr, &bare.stderr)] {
        assert!(shape(through_click) == shape(bare), "{argv:?} printed\n{through_click}\nand bare\n{bare}");
    }
    answer.exits(bare.code)
}

/// Asserts how many tests ran, and how many were reused.
#[track_caller]
fn counts(answer: Answer, ran: u64, reused: u64) -> Answer {
    let tests = &answer.entry["tests"];
    assert_eq!((tests["ran"].as_u64(), tests["reused"].as_u64()), (Some(ran), Some(reused)), "{answer:#?}");
    answer
}
