//! Runs that end early, while results are being withheld.

use super::{PYTEST, UNITTEST, add_modules, like_bare, project, shape};
use crate::support::Repo;

/// The tests in front of b's hold, and b's does this.
fn ending_with(argv: &[&str], statement: &str) -> Repo {
    let repo = add_modules(project(&[]));
    like_bare(&repo, argv).exits(0);
    repo.write("b.py", format!("def one():\n    import os, time\n    {statement}\n"));
    repo
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_crash_shows_how_far_the_run_came() {
    for argv in [PYTEST, UNITTEST] {
        like_bare(&ending_with(argv, "os._exit(7)"), argv).exits(7);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_timeout_shows_which_test_hangs() {
    let argv = ["timeout", "600", "pytest", "-v"];
    // The alarm signal makes the limit run out at once, however busy the machine is.
    like_bare(&ending_with(&argv, "os.kill(os.getppid(), 14); time.sleep(600)"), &argv).exits(124);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn an_interrupt_or_an_exit_reports_the_tests_before_it() {
    like_bare(&ending_with(PYTEST, "os.kill(os.getpid(), 2); time.sleep(600)"), PYTEST).exits(2);
    like_bare(&ending_with(PYTEST, "__import__('pytest').exit('enough')"), PYTEST).exits(2);
    let repo = ending_with(UNITTEST, "raise KeyboardInterrupt");
    let progress = |text: &str| shape(text).split("Traceback").next().unwrap().to_owned();
    let answer = repo.ask_with(&["--output", "full"], UNITTEST);
    assert_eq!(progress(&answer.done.stderr), progress(&repo.run(UNITTEST).stderr));
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn what_modules_hold_is_finalised_as_the_interpreter_ends() {
    let app = "class Noisy:\n    def __del__(self): print('finalised')\nHELD = {'it': Noisy()}\n";
    let tests = "import unittest, app\nclass It(unittest.TestCase):\n    def test_it(self): self.assertTrue(app.HELD)\n";
    let repo = project(&[("app.py", app), ("test_it.py", tests)]);
    for argv in [PYTEST, UNITTEST] {
        assert!(like_bare(&repo, argv).done.stdout.ends_with("finalised\n"));
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_test_that_closes_the_output_ends_the_run_as_it_does_bare() {
    for (argv, statement) in [(PYTEST, "os.sys.stdout.close()"), (UNITTEST, "os.close(1); print(); return 1")]
    {
        let repo = ending_with(argv, statement);
        let (answer, bare) = (repo.ask_with(&["--output", "full"], argv), repo.run(argv));
        let last_line = |text: &str| shape(text).lines().last().map(str::to_owned);
        assert_eq!(last_line(&answer.done.stdout), last_line(&bare.stdout));
        assert_ne!(bare.code, 0);
        answer.exits(bare.code);
    }
}
