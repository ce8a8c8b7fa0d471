//! Single tests and linters under the runtime observer. With `CLICK_TEST_OBSERVER=runtime`, the tests in `python`
//! and `javascript` run under it too.

use super::project;
use crate::support::{Answer, toolbox};

const PYTEST: &[&str] = &["pytest", "-q"];

#[track_caller]
fn counts(answer: Answer, ran: u64, reused: u64) -> Answer {
    let tests = &answer.entry["tests"];
    assert_eq!((tests["ran"].as_u64(), tests["reused"].as_u64()), (Some(ran), Some(reused)), "{answer:#?}");
    answer
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_test_with_an_unseen_child_runs_after_any_edit_and_reaches_what_it_writes() {
    let tests = "import subprocess
def test_copies(): subprocess.run('cmp -s source build/copy || cp source build/copy', shell=True, check=True)
def test_reads(): assert open('build/copy').read() == '1'
def test_rests(): pass
";
    let repo = project(&[("test_it.py", tests), ("source", "1"), ("build/copy", "1")]);
    let receipt = repo.ask(PYTEST).exits(0).groups()[0]["receipt"].as_str().unwrap().to_owned();
    repo.ask(PYTEST).reused();
    repo.write("NOTES.md", "");
    counts(repo.ask(PYTEST), 1, 2).ran("observation-incomplete").naming("it started cmp");
    repo.write("source", "2");
    repo.ask(PYTEST).exits(1);
    for command in [&["show", &receipt][..], &["why", "--", "pytest", "-q"], &["doctor"]] {
        assert!(repo.click(command).stdout.contains("runtime"), "{command:?}");
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn what_an_unseen_child_leaves_in_a_shared_temp_folder_reaches_the_next_test() {
    let tests = "import pytest, subprocess
@pytest.fixture(scope='module')
def shared(tmp_path_factory): return tmp_path_factory.mktemp('shared')
def test_copies(shared): subprocess.run(['cp', 'source', shared], check=True)
def test_reads(shared): assert (shared / 'source').read_text() == '1'
def test_has_its_own(tmp_path): (tmp_path / 'own').write_text('')
";
    let repo = project(&[("test_it.py", tests), ("source", "1")]);
    repo.ask(PYTEST).exits(0);
    repo.write("source", "2");
    counts(repo.ask(PYTEST).exits(1), 2, 1);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn without_fork_a_discarded_attempt_starts_the_command_again() {
    let tests = "import calc\ndef test_a(): calc.STATE.append(1)\ndef test_b(): pass\ndef test_c(): assert calc.f()\n";
    let mut repo = project(&[("test_it.py", tests), ("calc.py", "STATE = []\ndef f(): return 1\n")]);
    repo.sh("python -m venv --without-pip --system-site-packages ../venv
        echo 'import os; del os.fork' > $(echo ../venv/lib/*/site-packages)/no_fork.pth");
    repo.prepend_path(repo.scratch.join("venv/bin"));
    let argv = &["python", "-m", "pytest", "-q"];
    repo.ask(argv).exits(0);
    repo.write("calc.py", "STATE = []\ndef f(): return 2\n");
    counts(repo.ask(argv), 1, 2).exits(0);
    repo.write("calc.py", "STATE = []\ndef f(): return len(STATE)\n");
    let answer = counts(repo.ask(argv), 3, 0).exits(0);
    assert!(answer.done.stderr.contains("again with every test"), "{answer:#?}");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_linters_are_reused_across_an_unrelated_edit() {
    let mut repo = project(&[
        ("notes.txt", ""),
        ("a.py", "X: int = 1\n"),
        ("a.ts", "export const x: number = 1;\n"),
        ("a.js", "let x = 1;\n"),
        ("tsconfig.json", r#"{"files": ["a.ts"], "compilerOptions": {"types": [], "lib": ["es5"]}}"#),
        ("eslint.config.mjs", "export default [{ rules: { 'no-var': 'error' } }];\n"),
        ("package.json", r#"{"scripts": {"typecheck": "tsc --noEmit"}}"#),
    ]);
    toolbox::use_node(&mut repo, "main");
    repo.prepend_path(toolbox::python());
    repo.prepend_path(repo.root.join("node_modules/.bin"));
    for (line, file, broken) in [
        ("mypy a.py", "a.py", "X: int = ''\n"),
        ("yarn -s typecheck", "a.ts", "export const x: number = '';\n"),
        ("npx eslint a.js", "a.js", "var x = 1;\n"),
    ] {
        let argv: Vec<_> = line.split(' ').collect();
        repo.ask(&argv).exits(0);
        repo.write("notes.txt", line);
        repo.ask(&argv).reused();
        repo.write(file, broken);
        assert_ne!(repo.ask(&argv).ran("input-changed").done.code, 0);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_what_a_native_resolver_or_bundler_reads_is_an_input() {
    let check = "test('it', () => expect(value).toBe(1));\n";
    for (set, runner) in [("main", "vitest"), ("older", "vitest"), ("main", "jest"), ("older", "jest")] {
        let load = if runner == "jest" {
            "const value = require('./value');"
        } else {
            "import value from './value';"
        };
        let export = if runner == "jest" { "module.exports =" } else { "export default" };
        let mut repo = project(&[
            ("package.json", "{}"),
            ("notes.txt", ""),
            ("it.test.js", &format!("{load}\n{check}")),
            ("value/index.js", &format!("{export} 1;\n")),
            ("vitest.config.mjs", "import test from './options.json';\nexport default { test };\n"),
            ("options.json", r#"{"globals": true, "watch": false}"#),
        ]);
        toolbox::use_node(&mut repo, set);
        let argv = &[&*format!("node_modules/.bin/{runner}")];
        repo.ask(argv).exits(0);
        repo.write("notes.txt", "edited");
        assert_eq!(repo.ask(argv).reused().groups()[0]["reason"], "inputs-unchanged", "{set} {runner}");
        repo.write("value.js", format!("{export} 2;\n"));
        repo.ask(argv).naming("value").exits(repo.run(argv).code);
        if runner == "vitest" {
            repo.sh("rm value.js; echo '{\"watch\": false}' > options.json");
            repo.ask(argv).exits(1);
        }
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_file_that_a_linked_packages_entry_would_prefer_is_an_input() {
    for (main, present, built) in
        [("build/a.js", "index.js", "build/a.js"), ("lib", "lib/index.js", "lib.js")]
    {
        let mut repo = project(&[
            ("package.json", "{}"),
            ("it.test.js", "test('it', () => expect(require('own')).toBe(1));\n"),
            ("own/package.json", &format!(r#"{{"main": "{main}"}}"#)),
            (&format!("own/{present}"), "module.exports = 1;\n"),
        ]);
        toolbox::use_node(&mut repo, "main");
        repo.sh("mkdir inner inner/node_modules; mv it.test.js inner; ln -s ../../own inner/node_modules");
        let argv = &["node_modules/.bin/jest"];
        repo.ask(argv).exits(0);
        repo.write(format!("own/{built}"), "module.exports = 2;\n");
        repo.ask(argv).exits(1);
    }
}
