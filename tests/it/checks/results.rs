//! What an answer looks like, how long it lasts, and what rules it out.

use std::process::Stdio;

use super::{CHECK, eventually, settle, with_script};
use crate::support::Done;

#[test]
fn a_brief_answer_is_one_short_line() {
    let mut repo = with_script("seq 1000", &[]);
    repo.set("CLICK_AGENT", "an-agent-with-a-name-".repeat(10));
    let receipt = repo.ask(CHECK).groups()[0]["receipt"].as_str().unwrap().to_owned();
    let Done { stdout, stderr, .. } = repo.ask_with(&["--output", "brief"], CHECK).reused().done;
    assert!(
        stdout.starts_with("click: reused") && stdout.contains("an-agent") && stdout.contains(&receipt[..10]),
        "{stdout}"
    );
    assert!(stdout.lines().count() == 1 && stdout.trim_end().chars().count() <= 160 && stderr.is_empty());
}

#[test]
fn whole_output_is_the_recorded_bytes_on_their_own_streams() {
    let repo = with_script(r"printf 'out\377\n'; echo err >&2", &[]);
    let bare = repo.command(CHECK).output().unwrap();
    repo.sh("click run -- ./check > ../both 2>&1");
    let replay = repo.command(&["click", "run", "--output", "full", "--", "./check"]).output().unwrap();
    assert_eq!(replay.stdout, bare.stdout);
    let stderr = String::from_utf8(replay.stderr).unwrap();
    assert!(stderr.starts_with("click: reused") && stderr.ends_with("\nerr\n"), "{stderr}");
}

#[test]
fn a_failure_is_replayed_with_its_output_and_status() {
    let repo = with_script("echo broken; echo why >&2; exit 3", &[]);
    repo.ask(CHECK).exits(3);
    let done = repo.ask(CHECK).reused().exits(3).done;
    assert_eq!(done.stdout, "broken\n");
    assert!(
        done.stderr.starts_with("click: replayed failure") && done.stderr.ends_with("\nwhy\n"),
        "{done:?}"
    );
}

#[test]
fn a_failure_is_not_replayed_under_another_sandbox() {
    let mut repo = with_script("exit 1", &[]);
    repo.ask(CHECK);
    repo.set("CODEX_SANDBOX_NETWORK_DISABLED", "1");
    repo.ask(CHECK).ran("sandbox-changed");
}

#[test]
fn results_expire() {
    for (script, setting) in [("true", "pass_lifetime"), ("false", "failure_lifetime")] {
        let repo = with_script(script, &[]);
        repo.ask(CHECK);
        repo.ask(CHECK).reused();
        repo.click(&["config", "set", setting, "1ms"]).ok();
        repo.ask(CHECK).ran("expired");
    }
}

#[test]
fn a_check_that_passed_and_failed_on_the_same_inputs_is_flaky() {
    let repo = with_script("", &[]);
    // Whether a process lives is nothing that the observer can see.
    let mut coin = repo.command(&["sleep", "60"]).spawn().unwrap();
    let argv = ["sh", "-c", "kill -0 $0", &coin.id().to_string()];
    settle(&repo, &argv);
    coin.kill().and_then(|()| coin.wait()).unwrap();
    let forced = repo.ask_with(&["--force"], &argv).ran("forced").exits(1);
    assert_eq!(forced.groups()[0]["flaky"], true);
    repo.ask(&argv).ran("flaky").exits(1);
    assert!(repo.click(&["log", "-n", "1"]).stdout.contains("flaky"));
}

#[test]
fn an_audit_finds_a_receipt_that_no_longer_tells_the_truth() {
    let repo = with_script("", &[]);
    let mut coin = repo.command(&["sleep", "60"]).spawn().unwrap();
    let argv = ["sh", "-c", "kill -0 $0", &coin.id().to_string()];
    let audit = || repo.click(&[&["audit", "--"], &argv[..]].concat());
    assert!(audit().ok().stdout.contains("nothing to audit"));
    settle(&repo, &argv);
    assert!(audit().ok().stdout.contains("1 agree, 0 disagree"));
    coin.kill().and_then(|()| coin.wait()).unwrap();
    assert!(audit().exits(1).stdout.contains("DISAGREES"));
    repo.ask(&argv).ran("flaky");
}

#[test]
fn two_requests_at_once_make_one_run() {
    let mut repo = with_script("", &[]);
    let mut gate = repo.command(&["sleep", "60"]).spawn().unwrap();
    let script = "echo run >> $TMPDIR/runs; while kill -0 $0 2>/dev/null; do sleep 0.02; done";
    let argv = ["click", "run", "--", "sh", "-c", script, &gate.id().to_string()];
    repo.set("CLICK_AGENT", "first");
    let mut first = repo.command(&argv).spawn().unwrap();
    eventually(|| repo.scratch.join("tmp/runs").exists());
    repo.set("CLICK_AGENT", "second");
    let said = std::fs::File::create(repo.scratch.join("said")).unwrap();
    let second = repo.command(&argv).stdout(Stdio::piped()).stderr(said).spawn().unwrap();
    eventually(|| repo.read("../said").contains("waiting for first"));
    gate.kill().and_then(|()| gate.wait()).unwrap();
    assert!(first.wait().unwrap().success());
    Done::from(second.wait_with_output().unwrap()).ok();
    assert!(repo.read("../said").contains("click: reused"));
    assert_eq!(repo.read("../tmp/runs"), "run\n");
}

#[test]
fn the_wait_for_another_request_is_bounded() {
    let repo = with_script("", &[]);
    repo.click(&["config", "set", "wait", "100ms"]).ok();
    let argv = ["sh", "-c", "mkdir $TMPDIR/first 2>/dev/null || exit 0; exec sleep 60"];
    let mut first = repo.command(&[&["click", "run", "--"], &argv[..]].concat()).spawn().unwrap();
    eventually(|| repo.scratch.join("tmp/first").exists());
    repo.ask(&argv).ran("no-receipt").exits(0);
    first.kill().and_then(|()| first.wait()).unwrap();
}

#[test]
fn a_click_inside_click_hides_nothing_from_the_outer_one() {
    let repo = with_script("grep -q 1 data", &[("data", "1")]);
    settle(&repo, CHECK);
    for outer in [
        &["click", "run", "--", "./check"][..],
        &["env", "-u", "CLICK_RECORDING", "click", "run", "--", "./check"],
    ] {
        repo.write("data", "1");
        super::breaks(&repo, outer, "printf 2 > data").naming("data");
    }
}

#[test]
fn an_agent_sees_the_line_while_a_filter_gets_the_bytes() {
    let repo = with_script("echo real", &[("Makefile", "test:\n\t@./check\n")]);
    let agent = |line: &str| repo.sh(&format!("exec 97>&1; export CLICK_FD=97; {line}"));
    assert_eq!(agent("click run --auto -- make test 2>&1"), "real\n");
    assert!(agent("click run --auto -- make test").starts_with("click: reused"));
    let piped = agent("click run --auto -- make test 2>/dev/null | tr a-z A-Z");
    assert!(piped.starts_with("click: reused") && piped.ends_with("\nREAL\n"), "{piped}");
    assert_eq!(
        agent("click run --auto -- sh -c 'echo $CLICK_FD; ls /proc/self/fd | grep -c 97 || true'"),
        "\n0\n"
    );
}
