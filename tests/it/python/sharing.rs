//! Single tests' results on their way between shards, machines and hosts.

use super::{MANAGE, MANAGE_PY, PYTEST, UNITTEST, add_modules, counts, like_bare, project, rewrite};

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn shards_add_up_to_the_suite() {
    for argv in [PYTEST, UNITTEST, MANAGE] {
        let repo = add_modules(project(&[MANAGE_PY]));
        let share = |shard| {
            let tests = &repo.ask_with(&["--shard", shard], argv).exits(0).entry["tests"];
            ["ran", "skipped"].map(|count| tests[count].as_u64().unwrap())
        };
        assert_eq!([share("1/2"), share("2/2")], [[4, 2], [2, 4]], "{argv:?}");
        counts(like_bare(&repo, argv), 0, 6);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn the_last_job_runs_what_a_lost_shard_had() {
    let repo = add_modules(project(&[]));
    repo.write("b.py", "def one():\n    return 22\n");
    repo.ask_with(&["--shard", "1/2"], PYTEST).exits(0);
    like_bare(&repo, PYTEST).exits(1);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_bundle_carries_single_tests_to_whoever_trusts_their_signer() {
    let here = add_modules(project(&[]));
    here.ask(PYTEST).exits(0);
    here.click(&["export", "../tests.bundle"]).ok();
    for (is_trusted, ran) in [(false, 6), (true, 1)] {
        let mut there = add_modules(project(&[]));
        there.set("TMPDIR", here.scratch.join("tmp"));
        there.set("PATH", here.env[std::ffi::OsStr::new("PATH")].clone());
        there.click(&["import", here.scratch.join("tests.bundle").to_str().unwrap()]).ok();
        if is_trusted {
            there.click(&["trust", "add", &here.click(&["key"]).ok().stdout]).ok();
        }
        rewrite(&there, "b");
        counts(like_bare(&there, PYTEST), ran, 6 - ran);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn hosts_share_the_tests_that_do_not_read_what_differs() {
    let reader = "import os, unittest\nclass It(unittest.TestCase):\n    def test_term(self): assert os.environ['TERM'] != 'vt52'\n";
    for argv in [PYTEST, UNITTEST] {
        let mut repo = add_modules(project(&[("test_term.py", reader)]));
        let plain = repo.env.clone();
        repo.set("CLAUDECODE", "1");
        repo.set("TERM", "xterm-256color");
        counts(repo.ask(argv).exits(0), 7, 0);

        repo.env = plain;
        repo.set("NO_COLOR", "1");
        repo.set("TERM", "dumb");
        counts(like_bare(&repo, argv), 1, 6).ran("environment-changed").naming("TERM");
        repo.set("TERM", "vt52");
        repo.ask(argv).exits(1);
    }
}
