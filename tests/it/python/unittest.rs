//! What unittest prints of results that it is handed.

use super::{MANAGE, MANAGE_PY, UNITTEST, add_modules, append, counts, like_bare, project, rewrite};

const KINDS: &str = r#"import sys, unittest, warnings

class Kinds(unittest.TestCase):
    def test_prints(self):
        print("out")
        print("err", file=sys.stderr)
    def test_warns(self): warnings.warn("old")
    def test_parts(self):
        for part in range(2):
            with self.subTest(part=part):
                if part: self.skipTest("odd")
    @unittest.skip("marked")
    def test_marked(self): pass
    @unittest.expectedFailure
    def test_expected(self): self.fail()
"#;

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn every_kind_of_result_is_reported_as_it_is_bare() {
    let repo = add_modules(project(&[("test_ab.py", KINDS)]));
    counts(like_bare(&repo, UNITTEST).exits(0), 11, 0);
    rewrite(&repo, "c");
    counts(like_bare(&repo, &["python", "-m", "unittest"]), 1, 10);
    counts(like_bare(&repo, &["python", "-m", "unittest", "-f", "-k", "calls"]), 0, 3);
    counts(like_bare(&repo, &["python", "-m", "unittest", "test_b.It.test_rests"]), 0, 1);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn failures_are_reported_and_stop_the_run_as_they_do_bare() {
    let repo = add_modules(project(&[]));
    like_bare(&repo, UNITTEST).exits(0);
    let tests = "    def test_parts(self):\n        for part in range(3):\n            with self.subTest('m', part=part): self.assertEqual(1 / part, 1)\n";
    append(&repo, "test_b.py", tests);
    for option in ["-v", "-f", "-b", "-q"] {
        like_bare(&repo, &["python", "-m", "unittest", option]).exits(1);
    }
    rewrite(&repo, "a");
    counts(like_bare(&repo, UNITTEST), 2, 5);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_class_or_module_that_fails_to_set_up_or_tear_down_is_reported_once() {
    for addition in [
        "    @classmethod\n    def setUpClass(cls): assert open('flag').read() == 'up'\n",
        "    @classmethod\n    def tearDownClass(cls): assert open('flag').read() == 'up'\n",
        "def setUpModule():\n    if open('flag').read() != 'up': raise unittest.SkipTest('down')\n",
        "def tearDownModule(): assert open('flag').read() == 'up'\n",
    ] {
        let repo = add_modules(project(&[("flag", "up")]));
        append(&repo, "test_b.py", addition);
        like_bare(&repo, UNITTEST).exits(0);
        repo.write("flag", "down");
        like_bare(&repo, UNITTEST);
        like_bare(&repo, &["python", "-m", "unittest", "-k", "calls"]);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_projects_script_with_its_own_suite_is_served() {
    let loads =
        "def load_tests(loader, tests, pattern):\n    return loader.discover('checks', 'check_*.py', '.')\n";
    let repo = add_modules(project(&[MANAGE_PY, ("test_more.py", loads), ("checks/__init__.py", "")]));
    like_bare(&repo, MANAGE).exits(0);
    rewrite(&repo, "b");
    counts(like_bare(&repo, MANAGE), 1, 5);
    repo.write(
        "checks/check_it.py",
        "import unittest\nclass It(unittest.TestCase):\n    def test(self): self.fail()\n",
    );
    like_bare(&repo, MANAGE).exits(1);
}
