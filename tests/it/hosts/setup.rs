//! `click install`, `uninstall` and `doctor`.

use super::{history, make_project};
use crate::support::{
    Done,
    host::{Conversation, Host, shell},
};

#[track_caller]
fn assert_says(done: &Done, wanted: &[&str]) {
    let said = format!("{}{}", done.stdout, done.stderr);
    assert!(wanted.iter().all(|text| said.contains(text)), "expected {wanted:?}:\n{said}");
}

fn install_use_uninstall(host: Host) {
    let repo = make_project();
    let name = host.name();
    let mut talk = Conversation::new(&repo, host).without_plugin();
    assert_says(
        &talk.terminal("click doctor").exits(1),
        &["not installed", &format!("fix: click install {name}")],
    );
    assert_says(&talk.terminal(&format!("click install {name}")).ok(), &["To try it", "`click log`"]);
    if host == Host::Codex {
        assert_says(&talk.terminal("click doctor").exits(1), &["not trusted", "/hooks", "never fired"]);
        talk.trust_hooks();
    }
    // A second installation keeps Codex's approval.
    talk.terminal(&format!("click install {name}")).ok();
    talk.say("go", &[shell("make test"), shell("make test")]);
    assert_eq!(history(&repo), ["no-receipt", "reused"]);
    assert_says(&talk.terminal("click doctor").ok(), &["last started", "is sound", "receipts can be signed"]);

    assert_says(
        &talk.terminal("click uninstall").ok(),
        &[&format!("{}: removed", host.title()), "was not installed"],
    );
    talk.say("again", &[shell("make test")]).calls[0].shows("good").lacks("click");
    assert_eq!(repo.log().len(), 2);
    assert_eq!(repo.sh("ls ~/.local/state/click | grep -e hosts -e signing-key"), "signing-key\n");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn the_binary_installs_into_claude() {
    install_use_uninstall(Host::Claude);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_the_binary_installs_into_codex() {
    install_use_uninstall(Host::Codex);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_installing_replaces_a_plugin_from_the_repository() {
    let repo = make_project();
    Conversation::new(&repo, Host::Claude).terminal("true");
    let lists =
        "click install && claude plugin marketplace list --json && codex plugin marketplace list --json";
    let done = Conversation::new(&repo, Host::Codex).terminal(lists).ok();
    assert_says(&done, &["Claude Code: installed", "Codex CLI: installed", "hosts/marketplace"]);
    assert!(!done.stdout.contains(env!("CARGO_MANIFEST_DIR")), "{}", done.stdout);
}

#[test]
fn missing_and_failing_hosts_are_named() {
    let mut repo = make_project();
    repo.set("PATH", repo.scratch.join("bin"));
    assert_says(&repo.click(&["install"]).exits(1), &["neither `claude` nor `codex` is on PATH"]);
    assert_says(&repo.click(&["install", "codex"]).exits(1), &["`codex` is not on PATH"]);
    assert_says(&repo.click(&["doctor"]).ok(), &["receipts can be signed", "neither"]);
    repo.write("../bin/claude", "#!/bin/sh\necho unknown command >&2; exit 1\n");
    assert_says(&repo.click(&["install"]).exits(1), &["`claude plugin marketplace add ", "unknown command"]);
    assert_says(&repo.click(&["doctor"]).exits(1), &["fix: update Claude Code"]);
}

#[test]
fn doctor_gives_a_fix_for_each_problem() {
    let mut repo = make_project();
    repo.ask(&["make", "test"]);
    repo.sh("for f in .click/objects/*/*; do rm -f $f; echo x > $f; done; echo x > ~/.local/state/click/signing-key");
    repo.write(".click/policy.toml", "[[check]]\n");
    repo.commit();
    repo.click(&["mode", "off"]).ok();
    repo.write("../other/click", "#!/bin/sh\n");
    repo.set("PATH", repo.scratch.join("other"));
    repo.click(&["config", "set", "observer", "false"]).ok();
    let done = repo.click(&["doctor"]).exits(1);
    assert_says(
        &done,
        &["another file", "not a signing key", "is damaged", "policy.toml:1", "is off", "warn observer"],
    );
    let problems = done.stdout.lines().filter(|line| line.starts_with("warn") || line.starts_with("FAIL"));
    assert_eq!(problems.count(), done.stdout.matches(" fix: ").count());
}
