//! Splitting pytest and unittest suites.

use serde_json::Value;

use super::python::{PYTEST, UNITTEST, project};
use crate::support::{Answer, Repo, toolbox};

const SPLIT: (&str, &str) = (".click/policy.toml", "[[check]]\ncommand = \"*\"\nsplit = true\n");

fn test_of(module: &str, body: &str) -> String {
    format!(
        "import os, socket, sys, time, unittest\nimport {module}\n\nclass It(unittest.TestCase):\n    def test_one(self):\n        {body}\n\n    def test_two(self):\n        pass\n"
    )
}

/// Three modules, each with a test file. The policy keeps so quick a suite from running whole.
fn suite(more: &[(&str, &str)]) -> Repo {
    let repo = project(&[&[SPLIT], more].concat());
    for name in ["a", "b", "c"] {
        repo.write(format!("{name}.py"), "X = 1\n");
        if !repo.root.join(format!("test_{name}.py")).exists() {
            repo.write(format!("test_{name}.py"), test_of(name, &format!("self.assertEqual({name}.X, 1)")));
        }
    }
    repo.commit();
    repo
}

fn ran(answer: &Answer) -> Vec<String> {
    let ran = answer.groups().iter().filter(|group| group["decision"] == "ran");
    let files = |group: &Value| {
        group["files"]
            .as_array()
            .unwrap()
            .iter()
            .map(|file| file.as_str().unwrap())
            .collect::<Vec<_>>()
            .join("+")
    };
    ran.map(files).collect()
}

/// All that a runner prints, less its times, its addresses and Click's own lines.
fn shape(text: &str) -> String {
    let unstable = regex::Regex::new(r"(?m)^click: .*\n|in \d+\.\d+s|0x[0-9a-f]+|=+").unwrap();
    unstable.replace_all(text, "").into_owned()
}

#[track_caller]
fn like_bare(repo: &Repo, argv: &[&str]) -> Answer {
    let (answer, bare) = (repo.ask_with(&["--output", "full"], argv), repo.run(argv));
    assert_eq!(shape(&answer.done.stdout), shape(&bare.stdout));
    assert_eq!(shape(&answer.done.stderr), shape(&bare.stderr));
    answer.exits(bare.code)
}

fn follows_edits(commands: &[&[&str]]) {
    for argv in commands {
        let repo = suite(&[]);
        let cold = like_bare(&repo, argv);
        assert_eq!(ran(&cold), ["test_a.py", "test_b.py", "test_c.py"]);
        assert!(cold.done.stderr.starts_with("click: split suite: 3 groups run"), "{cold:?}");
        repo.write("b.py", "X = 22\n");
        assert_eq!(ran(&like_bare(&repo, argv).naming("b.py").exits(1)), ["test_b.py"]);
        repo.write("a.py", "X = 333\n");
        let replayed = like_bare(&repo, argv).exits(1);
        assert_eq!(
            (ran(&replayed), &replayed.entry["decision"]),
            (vec!["test_a.py".into()], &"partial".into())
        );
        like_bare(&repo, argv).reused().exits(1);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn only_the_affected_group_runs_and_the_answer_is_the_runners() {
    follows_edits(&[PYTEST, UNITTEST]);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_verbose_and_filtered_suites_are_split_too() {
    follows_edits(&[&["pytest"], &["pytest", "-v", "-k", "one"], &[UNITTEST, &["discover", "-v"]].concat()]);
}

/// The helper reaches into the runner, whose internals differ from version to version.
fn splits_under(tools: &str, argv: &[&str]) {
    let mut repo = suite(&[("conftest.py", "")]);
    repo.prepend_path(toolbox::other_python(tools));
    assert_eq!(ran(&like_bare(&repo, argv).exits(0)), ["test_a.py", "test_b.py", "test_c.py"]);
    repo.write("NOTES.md", "new");
    repo.write("b.py", "X = 22\n");
    assert_eq!(ran(&like_bare(&repo, argv).exits(1)), ["test_b.py"]);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_pytest_8_is_split() {
    splits_under("pytest8", PYTEST);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_the_oldest_and_the_newest_python_are_split() {
    for tools in ["python39", "python315"] {
        splits_under(tools, PYTEST);
        splits_under(tools, UNITTEST);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_pytest_7_is_run_and_reused_whole() {
    let mut repo = suite(&[]);
    repo.prepend_path(toolbox::other_python("pytest7"));
    assert_eq!(like_bare(&repo, PYTEST).exits(0).entry["split"], false);
    repo.ask(PYTEST).reused();
    repo.write("b.py", "X = 22\n");
    like_bare(&repo, PYTEST).ran("input-changed").exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_plugin_that_judges_the_whole_session_keeps_its_say() {
    let limit =
        "def pytest_sessionfinish(session):\n    session.exitstatus = int(session.testscollected > 2)\n";
    for plugin in ["limit.py", "vendor/site-packages/limit.py"] {
        let mut repo = suite(&[(plugin, limit), ("pytest.ini", "[pytest]\naddopts = -p limit\n")]);
        repo.set("PYTHONPATH", "vendor/site-packages");
        repo.ask(PYTEST).exits(1);
    }

    let mut repo = suite(&[("test_a.py", "def test_it(snapshot):\n    assert snapshot == 1\n")]);
    repo.prepend_path(toolbox::python_plugins());
    repo.sh("pytest --snapshot-update");
    assert_eq!(repo.ask(PYTEST).exits(0).entry["split"], true);
    repo.sh("cp __snapshots__/test_a.ambr __snapshots__/test_gone.ambr");
    like_bare(&repo, PYTEST).exits(1);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn files_come_and_go_without_disturbing_the_others() {
    for argv in [PYTEST, UNITTEST] {
        let repo = suite(&[]);
        repo.ask(argv);
        repo.write("test_new.py", test_of("a", "self.fail()"));
        assert_eq!(ran(&like_bare(&repo, argv).exits(1)), ["test_new.py"]);
        repo.sh("rm test_new.py; mv test_c.py test_d.py");
        assert_eq!(ran(&like_bare(&repo, argv).exits(0)), ["test_d.py"]);
        repo.sh("rm test_d.py");
        like_bare(&repo, argv).reused();
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_wholly_reused_answer_starts_no_runner() {
    let repo =
        suite(&[("conftest.py", "import os\nopen(os.environ['TMPDIR'] + '/starts', 'a').write('x')\n")]);
    repo.ask(PYTEST);
    repo.ask(PYTEST);
    let starts = repo.read("../tmp/starts");
    repo.write("README.md", "new");
    assert!(repo.ask(PYTEST).reused().done.stdout.contains("6 passed"));
    assert_eq!(repo.read("../tmp/starts"), starts);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_file_that_was_run_alone_counts_for_the_suite() {
    for (whole, alone) in [
        (&["pytest", "-q"][..], &["pytest", "-q", "test_b.py"][..]),
        (&["pytest", "-q"], &["pytest", "test_b.py", "-q"]),
        (UNITTEST, &["python3", "-m", "unittest", "test_b"]),
    ] {
        let repo = suite(&[]);
        repo.ask(alone).exits(0);
        assert_eq!(ran(&like_bare(&repo, whole)), ["test_a.py", "test_c.py"]);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn what_needs_one_process_runs_whole_and_is_reused_whole() {
    for (flag, file) in [
        ("-x", ("README.md", "")),
        ("--junitxml=../report.xml", ("README.md", "")),
        ("-q", ("pytest.ini", "[pytest]\naddopts = --maxfail=2\n")),
        (
            "--mine",
            (
                "conftest.py",
                "def pytest_addoption(parser):\n    parser.addoption('--mine', action='store_true')\n",
            ),
        ),
        ("-q", (SPLIT.0, "[[check]]\ncommand = \"*\"\nsplit = false\n")),
    ] {
        let repo = suite(&[file]);
        assert_eq!(ran(&repo.ask(&["pytest", flag]).exits(0)), [""], "{flag} {file:?}");
        repo.ask(&["pytest", flag]).reused();
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_collection_error_or_a_clash_of_names_is_the_whole_commands() {
    like_bare(&suite(&[("test_bad.py", "import nothing_of_that_name\n")]), PYTEST).exits(2);
    like_bare(
        &suite(&[("x/test_same.py", "def test_x(): pass\n"), ("y/test_same.py", "def test_y(): pass\n")]),
        PYTEST,
    )
    .exits(2);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_runner_that_dies_midway_is_never_printed_as_a_pass() {
    let repo = suite(&[("test_b.py", &test_of("b", "os._exit(0)"))]);
    assert!(!repo.ask(PYTEST).ran("split-unsafe").done.stdout.contains("passed"));
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_file_that_needs_anothers_import_is_run_with_the_suite_collected() {
    for argv in [PYTEST, UNITTEST] {
        let repo = suite(&[("test_c.py", &test_of("c", "sys.modules['a']"))]);
        assert_eq!(like_bare(&repo, argv).exits(0).groups().len(), 3);
        repo.ask(argv).reused();
        repo.write("c.py", "X = 22\n");
        assert_eq!(like_bare(&repo, argv).exits(0).entry["confirmations"], 0);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_committed_failure_is_confirmed_once() {
    for argv in [PYTEST, UNITTEST] {
        let repo = suite(&[("test_b.py", &test_of("b", "self.assertEqual(b.X, 2)"))]);
        assert_eq!(like_bare(&repo, argv).exits(1).entry["confirmations"], 1);
        assert_eq!(like_bare(&repo, argv).reused().entry["confirmations"], 0);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_an_error_that_a_whole_run_bears_out_is_replayed_afterwards() {
    let repo = suite(&[("test_b.py", &test_of("b", "b.missing"))]);
    like_bare(&repo, PYTEST).ran("split-unsafe").exits(1);
    repo.write("a.py", "X = 1  # edited\n");
    assert_eq!(ran(&like_bare(&repo, PYTEST).exits(1)), ["test_a.py"]);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_whole_run_that_disagrees_wins_for_good() {
    // The second test needs the first to have run, so its error is the split's fault.
    let needs =
        suite(&[("test_a.py", &test_of("a", "a.READY = True")), ("test_b.py", &test_of("a", "a.READY"))]);
    needs.ask(PYTEST).ran("split-unsafe").exits(0);
    // The first test breaks the second, which only a whole run shows.
    let spoils = suite(&[("test_a.py", &test_of("b", "b.X = 2"))]);
    spoils.ask(PYTEST).exits(0);
    assert!(spoils.ask_with(&["--force"], PYTEST).exits(1).done.stderr.contains("will not be split again"));
    for (repo, exit) in [(needs, 0), (spoils, 1)] {
        repo.ask(PYTEST).exits(exit);
        repo.write("c.py", "X = 1  # edited\n");
        assert!(repo.click(&[&["why", "--"], PYTEST].concat()).stdout.contains("disagreed"));
        assert_eq!(ran(&repo.ask(PYTEST).exits(exit)), [""]);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn groups_that_share_a_file_or_a_port_stay_together() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let serve =
        format!("server = socket.create_server(('127.0.0.1', {port})); time.sleep(0.2); server.close()");
    let write = "print(1, file=open('build/shared', 'w'))";
    for (first, second, shared) in
        [(write, "open('build/shared').close()", "build/shared"), (&serve, &serve, "port")]
    {
        let repo = suite(&[
            ("test_a.py", &test_of("a", first)),
            ("test_b.py", &test_of("b", second)),
            ("build/keep", ""),
        ]);
        repo.ask(PYTEST).ran("split-unsafe").naming(shared).exits(0);
        repo.write("a.py", "X = 22\n");
        assert_eq!(ran(&repo.ask(PYTEST).exits(0)), ["test_a.py+test_b.py"]);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_conftest_that_cannot_be_forked_gets_a_process_a_group() {
    let conftest = "import threading\nthread = threading.Thread(target=threading.Event().wait, daemon=True)\nthread.start()\n";
    let repo = suite(&[
        ("conftest.py", conftest),
        ("test_a.py", &test_of("conftest", "assert conftest.thread.is_alive()")),
    ]);
    assert_eq!(ran(&like_bare(&repo, PYTEST).exits(0)).len(), 3);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn last_failed_knows_every_groups_failures() {
    let repo = suite(&[]);
    repo.ask(PYTEST);
    repo.sh("echo 'X = 22' | tee a.py b.py c.py");
    repo.ask(PYTEST).exits(1);
    assert!(repo.run(&[PYTEST, &["--lf"]].concat()).stdout.lines().last().unwrap().starts_with("3 failed"));
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_without_an_observer_only_the_policy_splits_and_spares() {
    let groups: String = ["a", "b", "c"]
        .map(|name| format!("[[check]]\ncommand = \"*\"\nsplit = true\nfiles = [\"test_{name}.py\"]\ninputs = [\"{name}.py\", \"test_{name}.py\"]\n"))
        .concat();
    let mut repo = suite(&[(SPLIT.0, "")]);
    repo.set("CLICK_OBSERVER", "off");
    assert_eq!(ran(&repo.ask(PYTEST)), [""]);
    repo.write(SPLIT.0, format!("{}{groups}", SPLIT.1));
    repo.commit();
    assert_eq!(ran(&like_bare(&repo, PYTEST)).len(), 3);
    repo.write("b.py", "X = 22\n");
    let answer = like_bare(&repo, PYTEST).exits(1);
    assert_eq!(
        (ran(&answer), &answer.groups()[0]["reason"]),
        (vec!["test_b.py".into()], &"owner-policy".into())
    );
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn shards_add_up_to_the_suite() {
    let repo = suite(&[]);
    let shares: Vec<_> = ["1/2", "2/2"]
        .iter()
        .flat_map(|shard| ran(&repo.ask_with(&["--shard", shard], PYTEST).exits(0)))
        .collect();
    assert_eq!(shares, ["test_a.py", "test_c.py", "test_b.py"]);
    like_bare(&repo, PYTEST).reused();
    repo.click(&["run", "--shard", "3/2", "--", "true"]).exits(125);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn why_and_audit_go_group_by_group() {
    let repo = suite(&[]);
    repo.ask(PYTEST);
    repo.write("b.py", "X = 22\n");
    let why = repo.click(&[&["why", "--"], PYTEST].concat()).ok().stdout;
    assert!(
        why.contains("reuse test_a.py") && why.contains("run   test_b.py\n      input-changed: b.py"),
        "{why}"
    );
    assert!(repo.click(&[&["audit", "--"], PYTEST].concat()).ok().stdout.contains("2 agree, 0 disagree"));
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn an_interrupted_suite_leaves_no_process_and_no_verdict() {
    let repo = suite(&[(
        "test_b.py",
        &test_of("b", "print(os.getpid(), file=open(os.environ['TMPDIR'] + '/pid', 'w')); time.sleep(60)"),
    )]);
    let mut click = repo.command(&[&["click", "run", "--"], PYTEST].concat()).spawn().unwrap();
    super::eventually(|| std::fs::read(repo.scratch.join("tmp/pid")).is_ok_and(|pid| pid.ends_with(b"\n")));
    repo.sh(&format!("kill {}", click.id()));
    assert!(!click.wait().unwrap().success());
    super::eventually(|| !super::process::is_alive(&repo.read("../tmp/pid")));
    assert_eq!(repo.log()[0]["exit_code"], 143);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_runner_that_the_helper_cannot_enter_runs_whole() {
    let (repo, argv) = (suite(&[]), ["python3", "-E", "-m", "pytest", "-q"]);
    assert_eq!(ran(&like_bare(&repo, &argv)), [""]);
    repo.write("b.py", "X = 22\n");
    assert!(repo.click(&[&["why", "--"], &argv[..]].concat()).stdout.contains("does not load"));
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_touched_file_or_a_passing_name_does_not_tie_groups_together() {
    let (writes, reads) = (
        "os.utime('data/x'); os.mkdir('data/tmp'); os.rmdir('data/tmp')",
        "open('data/x').close(); os.listdir('data')",
    );
    let repo =
        suite(&[("test_a.py", &test_of("a", writes)), ("test_b.py", &test_of("b", reads)), ("data/x", "")]);
    assert_eq!(ran(&repo.ask(PYTEST).exits(0)).len(), 3);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn groups_may_all_make_the_way_to_a_cache() {
    let makes = "os.makedirs(os.path.expanduser('~/.config/go/telemetry'), exist_ok=True)";
    let repo = suite(&[("test_a.py", &test_of("a", makes)), ("test_b.py", &test_of("b", makes))]);
    assert_eq!(ran(&repo.ask(UNITTEST).exits(0)).len(), 3);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn files_that_always_run_leave_the_others_reusable() {
    let policy = "[[check]]\ncommand = \"*\"\nsplit = true\nfiles = [\"test_b.py\"]\nalways_run = true\n";
    let repo = suite(&[(SPLIT.0, policy)]);
    repo.ask(UNITTEST);
    repo.ask_with(&["--force"], UNITTEST);
    assert_eq!(ran(&repo.ask(UNITTEST)), ["test_b.py"]);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn what_one_machine_knows_leaves_no_file_out_of_the_shards() {
    let shares = "open('shared', 'w').close()";
    let repo = suite(&[("test_a.py", &test_of("a", shares)), ("test_b.py", &test_of("b", shares))]);
    repo.ask(UNITTEST).ran("split-unsafe");
    repo.write("b.py", "X = 22\n");
    assert_eq!(ran(&repo.ask_with(&["--shard", "2/2"], UNITTEST)), ["test_a.py+test_b.py"]);

    let mut repo = suite(&[(SPLIT.0, "")]);
    repo.set("CLICK_OBSERVER", "off");
    repo.write("b.py", "X = 22\n");
    repo.ask_with(&["--shard", "2/2"], UNITTEST).exits(1);
    repo.click(&["run", "--shard", "2/2", "--", "false"]).ok();
}
