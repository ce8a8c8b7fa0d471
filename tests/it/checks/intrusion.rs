//! Click leaves nothing in the way of a command or of another tool.

use std::path::PathBuf;

use super::{
    python::{PYTEST, project},
    settle,
};
use crate::support::{Repo, toolbox};

const ALWAYS_SPLIT: (&str, &str) = (".click/policy.toml", "[[check]]\ncommand = \"*\"\nsplit = true\n");
const PASSES: &str = "def test_it():\n    pass\n";

#[track_caller]
fn passes_both_ways(repo: &Repo, argv: &[&str]) {
    repo.ask(argv).exits(0);
    repo.run(argv).ok();
}

fn with_node(mut repo: Repo, test_script: &str) -> Repo {
    toolbox::use_node(&mut repo, "main");
    repo.prepend_path(repo.root.join("node_modules/.bin"));
    repo.write("package.json", serde_json::json!({"scripts": {"test": test_script}}).to_string());
    repo
}

/// Where the helper lay in a run of this pytest project, as the run itself saw it.
fn helper_folder(repo: &Repo, before: &str) -> PathBuf {
    let test = "import os, re\ndef test_it():\n    \
        folder = re.search('\\0PYTHONPATH=([^:\\0]*)', open('/proc/self/environ').read())[1]\n    \
        assert os.stat(folder).st_mode & 0o777 == 0o700\n    open('../where', 'w').write(folder)\n";
    repo.write("test_it.py", test);
    repo.sh(&format!("{before} click run -- pytest -q"));
    repo.read("../where").into()
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_test_that_walks_the_tree_or_its_temp_folder_meets_no_helper() {
    let walks = "import os, pathlib\ndef test_it():\n    \
        assert {path.name for path in pathlib.Path().rglob('*.py')} == {'test_a.py', 'test_b.py'}\n    \
        assert not os.listdir(os.environ['TMPDIR'])\n";
    for split in [&[][..], &[ALWAYS_SPLIT]] {
        passes_both_ways(&project(&[&[("test_a.py", walks), ("test_b.py", PASSES)], split].concat()), PYTEST);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn the_helpers_folder_is_private_and_goes_with_the_run() {
    let mut repo = project(&[]);
    repo.set("TMPDIR", repo.root.clone());
    repo.set("PYTHONPYCACHEPREFIX", repo.scratch.join("bytecode"));
    let folder = helper_folder(&repo, "umask 0;");
    assert!(!folder.starts_with(&repo.root) && !folder.exists(), "{folder:?}");
    assert_eq!(repo.sh("find ../bytecode -name '.click*'"), "");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_sandbox_that_allows_only_its_own_temp_folder_gets_the_helper() {
    let repo = project(&[]);
    repo.click(&["key"]).ok();
    repo.sh("cd ../tmp; mkdir .click-run-killed .click-run-busy; touch -d '8 days ago' .click-run-killed");
    let scratch = repo.scratch.display();
    let sandbox = format!("bwrap --ro-bind / / --dev /dev --bind {scratch} {scratch} --ro-bind $HOME $HOME");
    assert_eq!(helper_folder(&repo, &sandbox).parent(), Some(&*repo.scratch.join("tmp")));
    repo.sh(&format!("{sandbox} click run -- pytest -q"));
    assert_eq!(repo.log()[0]["decision"], "reused");
    assert_eq!(repo.sh("ls -A ../tmp"), ".click-run-busy\n");
}

#[test]
fn helpers_that_lie_in_the_workspace_are_removed_but_not_through_a_link() {
    let repo = Repo::new(&[]);
    repo.write(".click/helpers/0123456789/sitecustomize.py", "");
    repo.write(".click/cache/dashboard.html", "");
    repo.ask(&["true"]).exits(0);
    assert!(!repo.root.join(".click/helpers").exists());
    assert!(!repo.root.join(".click/cache/dashboard.html").exists());
    repo.write("../other/helpers/mine.py", "");
    repo.sh("rm -r .click; ln -s ../other .click; click run -- true");
    assert!(repo.scratch.join("other/helpers/mine.py").exists());
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn coverage_measures_nothing_of_clicks() {
    let mut repo = Repo::new(&[("test_it.py", PASSES), (".gitignore", ".coverage*\n__pycache__\n")]);
    repo.prepend_path(toolbox::python_plugins());
    repo.write("../rc", "[run]\nparallel = true\n");
    for line in [
        "pytest -q --cov",
        "coverage run -m pytest -q",
        "env COVERAGE_PROCESS_START=../rc pytest -q; coverage combine -q",
    ] {
        let table =
            |prefix: &str| repo.sh(&format!("rm -f .coverage*; {{ {prefix} {line}; }} >&2; coverage report"));
        assert_eq!(table("click run --"), table(""), "{line}");
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_eslint_and_v8_coverage_meet_no_helper() {
    let test = "test('passes', () => {});\n";
    let config = "export default [{rules: {'no-restricted-globals': ['error', 'require']}}];\n";
    let files = [ALWAYS_SPLIT, ("a.test.js", test), ("b.test.js", test), ("eslint.config.mjs", config)];
    let mut repo = with_node(Repo::new(&files), "jest");
    assert_eq!(repo.ask(&["npm", "test"]).exits(0).entry["tests"]["ran"], 2);
    repo.run(&["eslint", "."]).ok();
    repo.set("NODE_V8_COVERAGE", repo.scratch.join("v8"));
    repo.ask(&["jest"]).exits(0);
    repo.sh("grep -rq jest ../v8 && ! grep -rq preload.cjs ../v8");
}

#[test]
fn make_and_unknown_commands_get_no_variable_but_the_mark_of_a_recording() {
    let repo = Repo::new(&[("go.mod", ""), ("package.json", "{}"), ("Makefile", "test:\n\t@env\n")]);
    for argv in [&["make", "test"][..], &["env"]] {
        let through = repo.ask(argv).exits(0).done.stdout;
        let mut through: Vec<_> =
            through.lines().filter(|line| !line.starts_with("CLICK_RECORDING=")).collect();
        let bare = repo.run(argv).stdout;
        let mut bare: Vec<_> = bare.lines().collect();
        through.sort_unstable();
        bare.sort_unstable();
        assert_eq!(through, bare);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_default_for_pythonpath_holds() {
    let test = "import os, app\ndef test_it():\n    assert not [name for name in os.environ if 'CLICK_PYTHON' in name]\n";
    let makefile = "export PYTHONPATH ?= src\nunit:\n\tpytest -q\n";
    let files =
        [("src/app.py", ""), ("test_it.py", test), ("Makefile", makefile), ("vars", "PYTHONPATH=src\n")];
    for script in ["PYTHONPATH=${PYTHONPATH:-src} pytest -q", "make unit || pytest --no-such-flag"] {
        passes_both_ways(&with_node(project(&files), script), &["npm", "test"]);
    }
    let uv = ["uv", "run", "--offline", "--no-project", "--env-file", "vars", "pytest", "-q"];
    passes_both_ways(&project(&files), &uv);
    passes_both_ways(&project(&files), &["env", "PYTHONPATH=src", "pytest", "-q"]);
}

/// Whether the shell line ran with the helper's folder on its path, in a project with these files.
fn gets_helper(files: &[(&str, &str)], line: &str) -> bool {
    let repo = Repo::new(&[files, &[(".gitignore", "local.mk\n")]].concat());
    repo.ask(&["sh", "-c", line]).exits(0).done.stdout.contains(".click-run-")
}

#[test]
fn an_unknown_command_gets_the_python_helper_unless_the_project_spells_its_variable() {
    let code = ("app.py", "HINT = 'Is it on your PYTHONPATH environment variable?'\n");
    assert!(gets_helper(&[code, ("README.md", "export PYTHONPATH=src\n")], "env"));
    assert!(!gets_helper(&[("app.js", "")], "env"));
    assert!(!gets_helper(&[code], "env; : ${PYTHONPATH:-src}"));
    for spelling in [
        ("Makefile", "PYTHONPATH ?= src\n"),
        ("local.mk", "PYTHONPATH ?= src\n"),
        ("ci/deep/test.sh", "export PYTHONPATH=${PYTHONPATH:-src}\n"),
        ("tox.ini", "[testenv]\npass_env = HOME PYTHONPATH http_proxy\n"),
        ("tools/check.py", "import os\nos.environ.setdefault('PYTHONPATH', 'src')\n"),
        ("CMakeLists.txt", "set(OWN $ENV{PYTHONPATH})\n"),
    ] {
        assert!(!gets_helper(&[code, spelling], "env"), "{}", spelling.0);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn the_helper_gets_past_make_and_an_assignment_and_leaves_no_variable() {
    let test = "import os\ndef test_it():\n    first = open('/proc/self/environ').read()\n    \
        print('helper', '.click-run-' in first, os.getenv('PYTHON' 'PATH'))\n    \
        assert not [name for name in os.environ if 'CLICK_PYTHON' in name]\n";
    let repo = project(&[("test_it.py", test), ("Makefile", "test:\n\tpytest -s\n")]);
    for (line, printed) in [
        ("click run -- make test", "helper True None\n"),
        ("PYTHONPATH=src click run -- pytest -s", "helper True src\n"),
        (
            "PYTHONPATH=lib click run -- env PYTHONPATH=a env PYTHONPATH=src:b pytest -s",
            "helper True src:b\n",
        ),
        ("click run -- env PYTHONPATH= python3 -m pytest -s", "helper True \n"),
        ("click run -- env -u PYTHONPATH pytest -s", "helper False None\n"),
    ] {
        let output = repo.sh(line);
        assert!(output.contains(printed), "{line}: {output}");
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_test_finds_pythonpath_as_it_was() {
    let test = "import os\ndef test_it():\n    assert os.environ['PYTHONPATH'] == ''\n";
    let mut repo = project(&[("test_it.py", test)]);
    repo.set("PYTHONPATH", "");
    passes_both_ways(&repo, PYTEST);
    passes_both_ways(&repo, &["python3", "-I", "-m", "pytest", "-q"]);
    settle(&repo, PYTEST);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_default_for_node_options_holds() {
    let test = "test('has it', () => expect(process.env.NODE_OPTIONS).toBe('--no-warnings'));\n";
    let repo = Repo::new(&[ALWAYS_SPLIT, ("a.test.js", test), ("b.test.js", test)]);
    passes_both_ways(&with_node(repo, "NODE_OPTIONS=${NODE_OPTIONS:---no-warnings} jest"), &["npm", "test"]);
}
