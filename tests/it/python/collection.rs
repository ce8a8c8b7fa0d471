//! The runner collects the whole suite, whichever tests then run.

use super::{PYTEST, UNITTEST, add_modules, append, counts, like_bare, project};

/// After a pass with these files, the script makes the suite fail.
#[track_caller]
fn breaks(files: &[(&str, &str)], argv: &[&str], script: &str) {
    let repo = add_modules(project(files));
    like_bare(&repo, argv).exits(0);
    repo.sh(script);
    assert_ne!(like_bare(&repo, argv).done.code, 0);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_hook_sees_and_changes_every_test() {
    let warns = [("unit/test_old.py", "import warnings\ndef test_old(): warnings.warn('old')\n")];
    let strict = "mkdir api; printf 'import pytest\\ndef pytest_collection_modifyitems(items):\\n for item in items: item.add_marker(pytest.mark.filterwarnings(\"error\"))\\n' > api/conftest.py";
    breaks(&warns, PYTEST, strict);
    let limit = "import pytest\ndef pytest_collection_modifyitems(items):\n    if len(items) > 6: raise pytest.UsageError('too many')\n";
    breaks(&[("conftest.py", limit)], PYTEST, "echo 'def test_more(): pass' >> test_b.py");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn what_one_file_does_as_it_is_imported_reaches_the_others() {
    let mock =
        "printf 'import sys, unittest.mock\\nsys.modules[\"c\"] = unittest.mock.Mock()\\n' >> test_a.py";
    breaks(&[], &["pytest", "-v", "--tb=no"], mock);
    breaks(&[], PYTEST, "echo 'import missing' >> test_b.py");
    breaks(&[], UNITTEST, "echo 'import missing' >> test_b.py");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_folder_that_comes_to_be_entered_is_noticed() {
    let failing = "def test_new(): assert 0\n";
    breaks(&[("env/pyvenv.cfg", ""), ("env/test_new.py", failing)], PYTEST, "rm env/pyvenv.cfg");
    let hook = "def pytest_ignore_collect(collection_path): return collection_path.name[0] == '.'\n";
    breaks(&[("conftest.py", hook)], PYTEST, &format!("mkdir dist; echo '{failing}' > dist/test_new.py"));
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_glob_counts_by_its_pattern() {
    let tests = "import glob, pathlib, pytest\nFOUND = [*glob.glob('*.one'), *map(str, pathlib.Path().glob('*.two'))]\ndef test_none(): assert not FOUND\n";
    for name in ["a.one", "a.two"] {
        let repo = project(&[("test_it.py", tests)]);
        like_bare(&repo, PYTEST).exits(0);
        repo.write("notes.md", "");
        assert_eq!(like_bare(&repo, PYTEST).groups()[0]["reason"], "inputs-unchanged");
        repo.write(name, "");
        like_bare(&repo, PYTEST).exits(1);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_plugin_that_reorders_the_tests_or_owns_the_loop_has_its_way() {
    let reorders = "def pytest_collection_modifyitems(items): items.reverse()\n";
    let owns = "def pytest_runtestloop(session):\n    for item in session.items[::-1]:\n        item.ihook.pytest_runtest_protocol(item=item, nextitem=None)\n    return True\n";
    for conftest in [reorders, owns] {
        let repo = add_modules(project(&[]));
        append(&repo, "test_a.py", "def test_clean(): assert not a.LEFT\n");
        append(&repo, "test_c.py", "def test_leaves(): import a; a.LEFT.append(1)\n");
        append(&repo, "a.py", "LEFT = []\n");
        like_bare(&repo, PYTEST).exits(0);
        repo.write("conftest.py", conftest);
        like_bare(&repo, PYTEST).exits(1);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn where_whole_files_count_a_new_file_still_reaches_tests_that_do_not_import_it() {
    let test = "import collections.abc as abc, mimetypes, a\ndef test_it():\n    assert a.one() == 1 and not mimetypes.guess_type('a.zzq')[0] and not isinstance(1, abc.Sequence)\n";
    let repo = add_modules(project(&[("test_it.py", test)]));
    repo.click(&["config", "set", "function_level", "false"]).ok();
    repo.ask(PYTEST).exits(0);
    repo.sh("cp -Rp .click ../recorded");
    let ask_with_file = |text| {
        repo.sh("rm -rf .click && cp -Rp ../recorded .click");
        repo.write("test_new.py", text);
        repo.ask(PYTEST)
    };
    for deed in [
        "import a; a.one = int",
        "from collections.abc import Sequence\nSequence.register(int)",
        "import mimetypes\ndef set_up(): mimetypes.add_type('a/b', '.zzq')\nif True: set_up()",
    ] {
        ask_with_file(deed).exits(1);
    }
    let harmless =
        "import pytest\npytest.importorskip('os')\n@pytest.mark.parametrize('n', [1])\ndef test_new(n): pass";
    counts(ask_with_file(harmless), 1, 7);
}
