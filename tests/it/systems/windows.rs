//! The Windows binary, under Wine.

use std::{
    fs, thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use super::{
    assert_all_pass,
    wine::{PROGRAMS, project, windows_path},
};
use crate::support::{
    Repo,
    host::{Conversation, Host, hook, shell, tool},
    repo::{Answer, CLICK},
    toolbox,
};

const PYTEST: &[&str] = &["python", "-m", "pytest", "-q"];
const MAKE: &[(&str, &str)] = &[("Makefile", "test:\n\t@grep good state\n"), ("state", "good\n")];
const SHOP: &[(&str, &str)] = &[
    ("shop.py", "def price():\n    return 1\n\n\ndef tax():\n    return 2\n"),
    (
        "test_shop.py",
        "import shop\n\n\ndef test_price():\n    assert shop.price() == 1\n\n\ndef test_tax():\n    assert shop.tax() == 2\n",
    ),
];

#[test]
#[ignore = "runs with tests/run --full"]
fn full_the_portable_tests_pass() {
    assert_all_pass(project(&[]).run(&["wine", &PROGRAMS["it"], "portable::"]));
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_pytest_runs_is_reused_fails_and_is_shared() {
    let repo = project(SHOP);
    assert!(repo.ask(PYTEST).ran("no-receipt").exits(0).done.stdout.contains("2 passed"));
    repo.ask(PYTEST).reused().exits(0);
    repo.write("shop.py", SHOP[0].1.replace('2', "3"));
    assert!(repo.ask(PYTEST).exits(1).done.stdout.contains("1 failed, 1 passed"));
    repo.write("shop.py", SHOP[0].1);
    assert_eq!(repo.click(&["log"]).ok().stdout.matches("pytest -q").count(), 3);

    repo.click(&["gc"]).ok();
    repo.click(&["export", r"..\bundle"]).ok();
    fs::remove_dir_all(repo.root.join(".click")).unwrap();
    repo.click(&["import", &windows_path(repo.scratch.join("bundle"))]).ok();
    repo.click(&["fsck"]).ok();
    repo.ask_with(&["--output", "brief"], PYTEST).reused().exits(0);
}

#[track_caller]
fn assert_tests(answer: Answer, ran: u32, reused: u32) -> Answer {
    assert_eq!(answer.entry["tests"], json!({"ran": ran, "reused": reused, "skipped": 0}), "{answer:#?}");
    answer
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_an_edit_reruns_one_python_test() {
    let cases = "import unittest\n\nimport shop\n\n\nclass Shop(unittest.TestCase):\n    \
                 def test_price(self):\n        assert shop.price() == 1\n\n    \
                 def test_tax(self):\n        assert shop.tax() == 2\n";
    for (argv, tests) in [(PYTEST, SHOP[1].1), (&["python", "-m", "unittest"], cases)] {
        let repo = project(&[SHOP[0], ("test_shop.py", tests)]);
        assert_tests(repo.ask(argv).exits(0), 2, 0);
        repo.write("README.md", "words\n");
        repo.ask(argv).reused().exits(0);
        repo.write("shop.py", SHOP[0].1.replace('2', "1 + 1"));
        assert_tests(repo.ask(argv).exits(0), 1, 1).naming("shop.py (function tax)");
        repo.write("shop.py", SHOP[0].1.replace('2', "3"));
        repo.ask(argv).exits(1);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_file_is_an_input_in_any_spelling_and_by_its_time() {
    let tests = "import os\n\n\ndef test_text():\n    assert open(r'DATA\\WORD.TXT').read() == 'good'\n\n\n\
                 def test_absence():\n    assert not os.path.exists('Stop')\n\n\n\
                 def test_time():\n    open('old').close()\n    assert os.stat('old').st_mtime < 2e9\n";
    let repo = project(&[("test_it.py", tests), ("data/word.txt", "good"), ("old", "")]);
    assert_tests(repo.ask(PYTEST).exits(0), 3, 0);
    repo.write("README.md", "words\n");
    repo.ask(PYTEST).reused().exits(0);
    for (change, undoing) in [
        ("printf evil > data/word.txt", "printf good > data/word.txt"),
        ("touch STOP", "rm STOP"),
        ("touch -d 2040-01-01 old", "touch old"),
    ] {
        repo.sh(change);
        assert!(repo.ask(PYTEST).exits(1).done.stdout.contains("1 failed, 2 passed"), "{change}");
        repo.sh(undoing);
        repo.ask(PYTEST).exits(0);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_npm_test_is_reused_reruns_one_file_and_fails() {
    let test = |name: &str| {
        format!("require('node:test')('it', () => require('node:assert').ok(require('./lib/{name}.js')));\n")
    };
    let repo = project(&[
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
        (".npmrc", "update-notifier=false\n"),
        ("lib/one.js", "module.exports = 1;\n"),
        ("lib/two.js", "module.exports = 2;\n"),
        ("one.test.js", &test("one")),
        ("two.test.js", &test("two")),
    ]);
    let ask = || repo.ask(&["npm", "test"]);
    assert_tests(ask().ran("no-receipt").exits(0), 2, 0);
    repo.write("README.md", "words\n");
    ask().reused().exits(0);
    repo.write("lib/one.js", "module.exports = 3;\n");
    assert_tests(ask().exits(0), 1, 1).naming("lib/one.js");
    repo.write("lib/one.js", "module.exports = 0;\n");
    ask().exits(1);
}

/// This release of Jest has no native code, so Linux's copy serves.
#[test]
#[ignore = "runs with tests/run --full"]
fn full_an_edit_reruns_one_jest_file() {
    let test = |name: &str| format!("test('it', () => expect(require('../lib/{name}.js')).toBeTruthy());\n");
    let repo = project(&[
        ("package.json", r#"{"jest": {"testTimeout": 600000}}"#),
        ("lib/one.js", "module.exports = 1;\n"),
        ("lib/two.js", "module.exports = 2;\n"),
        ("test/one.test.js", &test("one")),
        ("test/two.test.js", &test("two")),
    ]);
    repo.run(&["cp", "-R", toolbox::node_modules("older").to_str().unwrap(), "."]).ok();
    let ask = || repo.ask(&["node", r"node_modules\jest\bin\jest.js"]);
    assert_tests(ask().exits(0), 2, 0);
    repo.write("lib/one.js", "module.exports = 0;\n");
    assert_tests(ask().exits(1), 1, 1).naming("lib/one.js");
}

/// The check leaves a process that holds `../lock` open, which keeps Windows from deleting it.
#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_terminated_click_leaves_no_process_and_a_finished_one_spares_a_daemon() {
    let daemon = "import os, time\nheld = open('../lock', 'w')\nopen('../started', 'w').close()\n\
                  for _ in range(600):\n    os.path.exists('../stop') and os._exit(0)\n    time.sleep(0.1)\n";
    let check = "import subprocess as s, sys, time\n\
                 s.Popen([sys.executable, 'daemon.py'], stdout=s.DEVNULL, stderr=s.DEVNULL)\ntime.sleep(int(sys.argv[1]))\n";
    let repo = project(&[("daemon.py", daemon), ("check.py", check)]);
    let is_held = || {
        repo.run(&["wine", "cmd", "/c", "del", r"..\lock"]);
        repo.scratch.join("lock").exists()
    };
    let start = |seconds| {
        let click =
            repo.command(&[&repo.program, "run", "--", "python", "check.py", seconds]).spawn().unwrap();
        wait_until(|| fs::remove_file(repo.scratch.join("started")).is_ok());
        click
    };
    let mut click = start("60");
    assert!(is_held());
    click.kill().unwrap();
    click.wait().unwrap();
    wait_until(|| !is_held());

    assert!(start("0").wait().unwrap().success());
    assert!(is_held());
    repo.write("../stop", "");
    wait_until(|| !is_held());
}

#[track_caller]
fn wait_until(is_so: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(40));
        thread::sleep(Duration::from_millis(100));
    }
}

fn before_tool(repo: &Repo, host: Host, tool: &str, input: Value) -> Value {
    let cwd = windows_path(&repo.root);
    let payload =
        json!({"hook_event_name": "PreToolUse", "cwd": cwd, "tool_name": tool, "tool_input": input});
    hook(repo, host, payload)["hookSpecificOutput"].take()
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_hooks_take_windows_paths() {
    let repo = project(SHOP);
    let git_bash_path = format!("/z{}", repo.root.display());
    let line = json!({"command": format!("cd {git_bash_path} && python -m pytest")});
    assert_eq!(before_tool(&repo, Host::Claude, "Bash", line), Value::Null);
    let functions = repo.sh("cat ../home/click/hosts/conversations/*/functions.sh");
    assert!(
        functions.contains("function python ") && functions.contains("/click.exe' run --auto"),
        "{functions}"
    );

    let edit = json!({"file_path": windows_path(repo.root.join("SHOP.py"))});
    assert_eq!(before_tool(&repo, Host::Claude, "Write", edit.clone()), Value::Null);
    repo.click(&["mode", "guarded"]).ok();
    assert_eq!(before_tool(&repo, Host::Claude, "Write", edit)["permissionDecision"], "deny");
    let removal = json!({"command": "Remove-Item shop.py"});
    assert_eq!(before_tool(&repo, Host::Codex, "Bash", removal)["permissionDecision"], "deny");
}

/// Claude Code does not start under Wine, so Linux's is given the hooks, with Linux's Click in them.
#[test]
#[ignore = "runs with tests/run --full"]
fn full_install_gives_claude_hooks_that_need_no_shell() {
    const HOOKS: &str = "hosts/marketplace/src/host/plugin/hooks/hooks.json";
    let repo = project(&[("../bin/claude.cmd", "@echo []\r\n")]);
    assert!(repo.click(&["install", "claude"]).ok().stdout.contains("To try it"));
    let hooks = repo.read(format!("../home/click/{HOOKS}"));
    assert!(!hooks.contains("launch.sh"), "{hooks}");

    let mut linux = with_powershell(Repo::new(MAKE));
    linux.set("CLAUDE_CODE_USE_POWERSHELL_TOOL", "1");
    let mut talk = Conversation::new(&linux, Host::Claude).rule("allow", "PowerShell").without_plugin();
    talk.terminal("click install claude").ok();
    linux.write(format!("../home/.local/state/click/{HOOKS}"), with_linux_click(&hooks));
    // So that only the new hooks can work.
    talk.terminal("find ~ -name launch.sh -delete").ok();
    talk.say("test", &["make test", "true", "make test"].map(shell)).calls[2].shows("click: reused pass");

    linux.click(&["mode", "guarded"]).ok();
    let lines = ["Get-Content state", "Remove-Item state"];
    let turn = talk.say("tidy", &lines.map(|line| tool("PowerShell", json!({ "command": line }))));
    turn.calls[0].shows("good");
    turn.calls[1].shows("cannot read this PowerShell line");
    assert_eq!(linux.read("state"), "good\n");
}

fn with_linux_click(text: &str) -> String {
    text.replace(&format!("Z:{}", PROGRAMS["click"]), CLICK)
}

fn with_powershell(mut repo: Repo) -> Repo {
    repo.prepend_path(toolbox::powershell());
    repo.set("POWERSHELL_TELEMETRY_OPTOUT", "1");
    repo.set("POWERSHELL_UPDATECHECK", "Off");
    repo
}

/// PowerShell does not start under Wine, so Linux's runs the lines, with Linux's Click in them.
#[test]
#[ignore = "runs with tests/run --full"]
fn full_codex_lines_are_routed_in_powershell() {
    let mut repo = project(MAKE);
    repo.set("CODEX_HOME", windows_path(repo.scratch.join("codex")));
    let routed = |host, tool, line: &str| {
        before_tool(&repo, host, tool, json!({ "command": line }))["updatedInput"]["command"]
            .as_str()
            .map(str::to_owned)
    };
    let mut linux = with_powershell(Repo::without_git());
    linux.root = repo.root.clone();
    let run = |profile: &str, line: &str| {
        let line = with_linux_click(&routed(Host::Codex, "Bash", line).unwrap());
        linux.run(&["pwsh", "-NoProfile", "-Command", &format!("{profile}\n{line}")])
    };
    assert_eq!(run("", "make test").ok().stdout, "good\n");
    assert!(run("", "make test; make 'test' 2>&1 | Select-Object -Last 1").ok().stdout.ends_with("good\n"));
    let decisions: Vec<_> = linux.log().iter().map(|entry| entry["decision"].clone()).collect();
    assert_eq!(decisions, ["ran", "reused", "ran"], "the second check of a line is a repetition");
    assert_eq!(run("function make { 'mine' }", "make test").ok().stdout, "mine\n");
    repo.write("state", "bad\n");
    run("", "make test").exits(linux.run(&["pwsh", "-NoProfile", "-Command", "make test"]).code);
    assert_eq!(linux.log()[0]["exit_code"], 2);

    for line in ["make test; Remove-Item state", "make test > out", "make clean", "Get-Content state"] {
        assert_eq!(routed(Host::Codex, "Bash", line), None, "{line}");
    }
    assert_eq!(routed(Host::Claude, "PowerShell", "make test"), None);
    repo.write("../codex/rules/default.rules", "prefix_rule(pattern=['make'], decision='forbidden')\n");
    assert_eq!(routed(Host::Codex, "Bash", "make test"), None);
}
