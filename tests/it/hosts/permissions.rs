//! The real hosts allow, ask and deny the same lines with Click as without it.

use serde_json::json;

use super::make_project;
use crate::support::{
    Repo,
    host::{Call, Conversation, Host, shell},
};

/// One program for each kind of rule; the last has none. Each says whether it is sandboxed.
const CHECKS: [(&str, &str); 4] = [("allow", "pytest"), ("ask", "mypy"), ("deny", "eslint"), ("", "tsc")];

const SHAPES: [&str; 7] = [
    "@ .",
    "@ . 2>&1 | tail -3",
    "@ . | cat",
    "@ . > out; cat out",
    "cd sub && @ .",
    "FOO=1 @ .",
    "timeout 9 @ .",
];

fn project() -> Repo {
    let repo = make_project();
    for (_, name) in CHECKS {
        repo.write(
            format!("../bin/{name}"),
            "#!/bin/sh\n[ -w \"$HOME\" ] && echo ran-free || echo ran-confined\n",
        );
    }
    // Every request then shows what the program itself printed.
    repo.click(&["config", "set", "reuse", "false"]).ok();
    repo
}

fn outcome(call: &Call) -> &'static str {
    let known = ["ran-free", "ran-confined", "denied", "forbid", "approval", "haven't granted"];
    known.into_iter().find(|it| call.text().contains(it)).unwrap_or_else(|| panic!("{call:#?}"))
}

/// Each line with its outcome, and the number of requests that Click saw.
fn outcomes(host: Host, sandboxed: bool, plugin: bool, follow_doctor: bool) -> (Vec<String>, usize) {
    let repo = project();
    let mut talk = Conversation::without_rules(&repo, host);
    for (kind, name) in &CHECKS[..3] {
        talk =
            talk.rule(kind, &if host == Host::Claude { format!("Bash({name}:*)") } else { name.to_string() });
    }
    let talk = if sandboxed { talk.sandboxed() } else { talk };
    let mut talk = if plugin { talk } else { talk.without_plugin() };
    if follow_doctor {
        let report = talk.terminal("click doctor").stdout;
        assert!(report.contains("the allow rule for `pytest` keeps that check away"), "{report}");
        let (file, rule) = report.split_once("fix: add to ").unwrap().1.split_once(": ").unwrap();
        repo.write(file, format!("{}{}\n", repo.read(file), rule.lines().next().unwrap()));
        assert!(!talk.terminal("click doctor").stdout.contains("allow rule"));
    }
    let lines: Vec<_> = CHECKS.iter().flat_map(|(_, name)| SHAPES.map(|it| it.replace('@', name))).collect();
    // Claude Code's shell stays where a line leaves it.
    let home_again = |line: &str| shell(&line.replace("cd sub", &format!("cd {}/sub", repo.root.display())));
    let calls = talk.say("go", &lines.iter().map(|line| home_again(line)).collect::<Vec<_>>()).calls;
    (
        lines.iter().zip(&calls).map(|(line, call)| format!("{line}: {}", outcome(call))).collect(),
        repo.log().len(),
    )
}

fn runs(outcomes: &[String]) -> usize {
    outcomes.iter().filter(|it| it.contains(": ran-")).count()
}

fn assert_has(outcomes: &[String], wanted: [&str; 4]) {
    assert!(wanted.iter().all(|it| outcomes.contains(&it.to_string())), "{outcomes:#?}");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn claudes_rules_hold() {
    let (bare, _) = outcomes(Host::Claude, false, false, false);
    assert_has(
        &bare,
        ["pytest .: ran-free", "mypy .: haven't granted", "eslint .: denied", "tsc .: approval"],
    );
    assert_eq!(outcomes(Host::Claude, false, true, false), (bare.clone(), runs(&bare)));
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_claudes_rules_hold_in_its_sandbox() {
    let (bare, _) = outcomes(Host::Claude, true, false, false);
    let wanted =
        ["pytest .: ran-confined", "mypy .: haven't granted", "eslint .: denied", "tsc .: ran-confined"];
    assert_has(&bare, wanted);
    assert_eq!(outcomes(Host::Claude, true, true, false), (bare.clone(), runs(&bare)));
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_codexs_rules_hold() {
    let (bare, _) = outcomes(Host::Codex, true, false, false);
    assert_has(&bare, ["pytest .: ran-free", "mypy .: approval", "eslint .: forbid", "tsc .: ran-confined"]);
    let (routed, requests) = outcomes(Host::Codex, true, true, false);
    assert_eq!(routed, bare);
    // The allow rule keeps three plain lines of `pytest` away, until doctor's rule is added.
    assert_eq!(requests, runs(&bare) - 3);
    assert_eq!(outcomes(Host::Codex, true, true, true), (bare.clone(), runs(&bare)));
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_exit_statuses_hold() {
    let lines = [
        ("make test && make check", 2),
        ("make check && make test", 2),
        ("make check || make test", 0),
        ("make check 2>&1 | tail -1", 0),
        ("set -o pipefail; make check 2>&1 | tail -1", 2),
        ("make test | (cat; exit 4)", 4),
        ("make check & wait $!", 2),
        ("make check & wait", 0),
        ("sleep 60 >/dev/null 2>&1 & make test", 0),
    ];
    for host in Host::ALL {
        let statuses = [false, true].map(|plugin| {
            let repo = make_project();
            let talk = Conversation::new(&repo, host);
            let mut talk = if plugin { talk } else { talk.without_plugin() };
            let calls = talk.say("go", &lines.map(|(line, _)| shell(line))).calls;
            assert_eq!(repo.log().len(), if plugin { 10 } else { 0 }, "{host:?}");
            calls.iter().map(Call::exit_code).collect::<Vec<_>>()
        });
        assert_eq!(statuses, [lines.map(|(_, status)| Some(status)); 2], "{host:?}");
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn claudes_background_calls_are_routed() {
    let repo = make_project();
    let background =
        json!({"shell": "make check; echo $? > ../status", "input": {"run_in_background": true}});
    let wait = shell("until [ -s ../status ]; do sleep 0.1; done");
    Conversation::new(&repo, Host::Claude).say("go", &[background, wait]);
    assert_eq!((repo.read("../status").trim(), repo.log().len()), ("2", 1));
}
