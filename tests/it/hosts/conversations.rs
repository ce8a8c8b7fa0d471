//! Whole conversations in the real hosts.

use serde_json::json;

use super::{history, make_project};
use crate::support::{
    Repo,
    host::{Conversation, Host, edit, shell, subagent, terminal, tool, write},
    toolbox,
};

fn python_project() -> Repo {
    let mut repo = Repo::new(&[
        ("calc.py", "def double(x):\n    return x * 2\n"),
        ("test_calc.py", "from calc import double\n\ndef test_double():\n    assert double(2) == 4\n"),
        ("README.md", "old\n"),
    ]);
    repo.prepend_path(toolbox::python());
    repo
}

/// A reuse after the README's edit shows that the observer worked.
fn run_reuse_edit_rerun(host: Host, sandboxed: bool) {
    let repo = python_project();
    let talk = Conversation::new(&repo, host);
    let mut talk = if sandboxed { talk.sandboxed() } else { talk };
    let pytest = || shell("pytest -q");
    let first = talk.say("go", &[pytest(), pytest(), pytest(), shell("touch ~/probe")]).calls;
    first[0].shows("1 passed").lacks("click: reused");
    first[1].shows("click: reused").shows("1 passed").shows(&format!("{}:", host.name()));
    assert_eq!(first[1].text().trim().lines().count(), 1, "{:#?}", first[1]);
    assert_eq!(repo.scratch.join("home/probe").exists(), !sandboxed);

    let calls = [
        edit("README.md", "old", "new"),
        pytest(),
        edit("calc.py", "    return x * 2", "    return x * 3"),
        pytest(),
    ];
    let second = talk.say("again", &calls).calls;
    assert_eq!(second[3].shows("1 failed").exit_code(), Some(1));
    // Root's sandbox cannot mount a `/proc` of its own, and so has the runtime observer.
    assert_eq!(history(&repo), ["no-receipt", "reused", "repeated", "reused", "input-changed"]);
    let newest = &repo.log()[0];
    assert_eq!(newest["groups"][0]["detail"], "calc.py");
    let shown = repo.click(&["show", newest["id"].as_str().unwrap()]).ok().stdout;
    let agent = newest["agent"].as_str().unwrap();
    assert!(shown.lines().any(|line| line.contains("calc.py") && line.contains(agent)), "{shown}");
    assert!(!repo.click(&["doctor"]).stdout.contains("went wrong"));
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn claude_runs_reuses_and_reruns() {
    run_reuse_edit_rerun(Host::Claude, false);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_claude_does_so_in_its_sandbox() {
    run_reuse_edit_rerun(Host::Claude, true);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn codex_does_so_in_its_sandbox() {
    run_reuse_edit_rerun(Host::Codex, true);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_claude_reuses_the_suite_of_jinja2() {
    let mut repo = Repo::without_git();
    repo.prepend_path(toolbox::python_for_sdists());
    repo.set("PYTHONPATH", repo.root.join("src"));
    repo.run(&["cp", "-r", &format!("{}/.", toolbox::sdist("jinja2").display()), "."]).ok();
    repo.sh("git init -q");
    repo.commit();
    let pytest = || shell("pytest -q");
    let (old, new) = ("    return soft_str(s).upper()", "    return soft_str(s).upper() + \"!\"");
    let calls =
        [pytest(), write("README.md", "new\n"), pytest(), edit("src/jinja2/filters.py", old, new), pytest()];
    let calls = Conversation::new(&repo, Host::Claude).say("go", &calls).calls;
    assert_eq!(calls[0].shows(" passed").exit_code(), Some(0));
    calls[2].shows("click: reused");
    assert_eq!(calls[4].shows("test_upper").shows(" failed").exit_code(), Some(1));
    assert_eq!(history(&repo), ["no-receipt", "reused", "input-changed"]);
    assert!(repo.log()[0]["groups"].to_string().contains("src/jinja2/filters.py"));
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_subagents_share_results_under_their_own_names() {
    for host in Host::ALL {
        let repo = make_project();
        let check = || shell("make test");
        let mut calls = vec![check(), check(), subagent(&[check()])];
        calls.extend((host == Host::Codex).then(|| tool("collaboration.wait_agent", json!({}))));
        let turn = Conversation::new(&repo, host).say("go", &calls);
        let log = repo.log();
        turn.calls[2].subagent.as_ref().unwrap().calls[0].shows(log[2]["agent"].as_str().unwrap());
        assert_eq!(history(&repo), ["no-receipt", "reused", "reused"]);
        assert_ne!(log[0]["agent"], log[1]["agent"]);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_output_is_shaped_for_its_reader_until_click_is_off() {
    for host in Host::ALL {
        let repo = python_project();
        let noisy = "def test_first():\n    assert 'first cause' == ''\n\n\
                     def test_noisy():\n    print('noise noise noise\\n' * 9000)\n    assert False\n";
        repo.write("noisy.py", noisy);
        let calls = [
            shell("pytest -q"),
            shell("pytest -q 2>&1 | grep -c passed"),
            shell("pytest -q noisy.py"),
            terminal("click mode off"),
            shell("pytest -q"),
        ];
        let calls = Conversation::new(&repo, host).say("go", &calls).calls;
        assert!(calls[1].shows("click: reused").text().lines().any(|line| line == "1"), "{:#?}", calls[1]);
        calls[2].shows("first cause").shows("2 failed").shows("click show").lacks("truncated");
        calls[4].shows("1 passed").lacks("click");
        assert_eq!(repo.log().len(), 3);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_claude_routes_checks_after_compacting_and_has_commands() {
    let repo = make_project();
    let mut talk = Conversation::without_rules(&repo, Host::Claude).sandboxed();
    talk.say("go", &[shell("make test")]);
    assert!(!talk.last_request().contains("click:"), "the model was told of the plugin");
    talk.say("/compact", &[]);
    talk.say("go on", &[shell("make test")]).calls[0].shows("click: reused");
    assert!(talk.say("/click:status", &[]).context.unwrap().concat().contains("make test"));
    let context = talk.say("/click:dashboard", &[]).context.unwrap().concat();
    let page = regex::Regex::new(r"/[\w/.-]*dashboard\.html").unwrap().find(&context).unwrap();
    assert!(repo.read(page.as_str()).contains("make test"));
    for mode in ["guarded", "off", "evidence"] {
        let context = talk.say(&format!("/click:mode {mode}"), &[]).context.unwrap().concat();
        assert!(context.contains(&format!("mode is {mode}.")), "{context}");
        assert_eq!(repo.click(&["mode"]).stdout.trim(), mode);
    }
}
