//! The owner's committed policy.

use std::net::TcpListener;

use super::{CHECK, breaks, settle, spares, unobserved::unobserved, with_script};

const POLICY: &str = ".click/policy.toml";
const DOCS_ARE_SAFE: &str = "[[check]]\ncommand = \"./check*\"\nsafe_changes = [\"docs/**\", \"*.md\"]\n";

#[test]
fn declared_changes_are_safe_without_an_observer() {
    let by_inputs = "[[check]]\ncommand = \"./check\"\ninputs = [\"src\", \"check\"]\n";
    let from_windows = format!("\u{feff}{}", DOCS_ARE_SAFE.replace('\n', "\r\n"));
    for policy in [DOCS_ARE_SAFE, by_inputs, &from_windows] {
        let repo = unobserved("true", &[(POLICY, policy), ("src/a", "")]);
        let answer = spares(&repo, CHECK, "echo b >> README.md; mkdir docs; touch docs/x");
        assert_eq!(answer.groups()[0]["reason"], "owner-policy");
        repo.write("src/a", "x");
        repo.ask(CHECK).ran("workspace-changed").naming("src/a");
    }
}

#[test]
fn an_observed_input_beats_the_policy() {
    breaks(&with_script("grep -qx a README.md", &[(POLICY, DOCS_ARE_SAFE)]), CHECK, "echo b > README.md");
}

#[test]
fn an_uncommitted_policy_grants_nothing_and_is_warned_of() {
    let repo = unobserved("true", &[]);
    repo.click(&["init"]).ok();
    assert_eq!(repo.sh("git status --porcelain -uall"), "?? .click/policy.toml\n");
    repo.write(POLICY, DOCS_ARE_SAFE);
    repo.click(&["init"]).exits(1);
    settle(&repo, CHECK);
    repo.write("README.md", "b");
    assert!(repo.ask(CHECK).ran("workspace-changed").done.stderr.contains("uncommitted"));
}

#[test]
fn a_mistake_gives_file_line_and_cause_and_grants_nothing() {
    for (mistake, cause) in [
        ("safe_change = []", "unknown field"),
        ("max_age = \"soon\"", "length of time"),
        ("safe_changes = [\"a[\"]", "unclosed"),
        ("safe_changes = [\"../x\"]", "inside the repository"),
        ("inputs = []", "empty"),
        ("split = yes", "quoted"),
    ] {
        let repo = with_script("true", &[(POLICY, &format!("[[check]]\ncommand = \"*\"\n{mistake}\n"))]);
        repo.ask(CHECK);
        let said = repo.ask(CHECK).ran("always-run").exits(0).done.stderr;
        assert!(said.contains(".click/policy.toml:3: ") && said.contains(cause), "{said}");
    }
}

#[test]
fn every_line_of_the_starter_policy_is_valid() {
    let uncommented =
        click::reuse::STARTER_POLICY.lines().skip(2).map(|line| line.strip_prefix("# ").unwrap_or(line));
    let policy = click::reuse::Policy::parse(uncommented.collect::<Vec<_>>().join("\n").as_bytes()).unwrap();
    assert_eq!(policy.programs(), ["make", "pytest"]);
}

#[test]
fn a_declared_service_spares_a_pass_and_never_a_failure() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let repo = with_script(
        "",
        &[(POLICY, &format!("[[check]]\ncommand = \"bash *\"\nservices = [\"localhost:{port}\"]\n"))],
    );
    let script = format!("exec 3<>/dev/tcp/127.0.0.1/{port}; exit $0");
    settle(&repo, &["bash", "-c", &script, "0"]);
    repo.ask(&["bash", "-c", &script, "1"]);
    repo.ask(&["bash", "-c", &script, "1"]).ran("external-service");
}

#[test]
fn it_sets_lifetimes_and_ignores_variables() {
    for (line, reason) in [("always_run = true", "always-run"), ("max_age = \"1ms\"", "expired")] {
        let repo = with_script("true", &[(POLICY, &format!("[[check]]\ncommand = \"./check\"\n{line}\n"))]);
        repo.ask(CHECK);
        repo.ask(CHECK).ran(reason);
    }
    let mut repo = with_script("true", &[(POLICY, "[env]\nignore = [\"BUILD_*\"]\n")]);
    settle(&repo, CHECK);
    repo.set("BUILD_ID", "7");
    repo.ask(CHECK).reused();
}

#[test]
fn a_command_that_it_names_is_intercepted() {
    let repo = with_script("true", &[(POLICY, DOCS_ARE_SAFE), ("other", "#!/bin/sh\n")]);
    repo.click(&["run", "--auto", "--", "./other"]).ok();
    assert!(repo.log().is_empty());
    repo.ask_with(&["--auto"], CHECK).ran("no-receipt");
    repo.ask_with(&["--auto"], CHECK).reused();
}

#[test]
fn a_limit_on_some_files_binds_the_whole_command_and_a_grant_does_not() {
    let for_part = |line| format!("[[check]]\ncommand = \"./check\"\nfiles = [\"live/**\"]\n{line}\n");
    for (line, reason) in [("always_run = true", "always-run"), ("max_age = \"1ms\"", "expired")] {
        let repo = with_script("true", &[(POLICY, &for_part(line))]);
        repo.ask(CHECK);
        repo.ask(CHECK).ran(reason);
    }
    let repo = with_script("true", &[(POLICY, &for_part("max_age = \"7d\""))]);
    repo.click(&["config", "set", "pass_lifetime", "1ms"]).ok();
    repo.ask(CHECK);
    repo.ask(CHECK).ran("expired");
}
