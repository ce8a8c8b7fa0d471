//! Guarded mode fails closed, and always has a way out.

use std::fs;

use super::agent::{Agent, STAGE};
use crate::support::host::Host;

#[track_caller]
fn fails_closed(agent: &Agent, cause: &str) {
    agent.ask_edit("src/limit.txt").refused(cause).refused("click contract cancel");
    agent.ask_shell("./stray.sh").refused("click mode evidence");
    agent.ask_shell("cat src/limit.txt").allowed();
    agent.ask_shell("make test").allowed();
    agent.stop().allowed().tells_user(cause);
    assert!(agent.repo.click(&["contract", "show"]).exits(1).stderr.contains(cause));
}

#[test]
fn damaged_state_denies_changes_until_the_user_cancels() {
    for damage in ["", "{\"approved\": 3", "\0\0\0", "{\"from\": \"a later version\"}"] {
        let agent = Agent::approved(Host::Claude);
        fs::write(agent.state_file(), damage).unwrap();
        fails_closed(&agent, "state.json is damaged");
        agent.prompt("approve").tells_user("is damaged");
        if damage.is_empty() {
            agent.prompt("cancel");
        } else {
            agent.repo.click(&["contract", "cancel"]).ok();
        }
        agent.ask_edit("src/limit.txt").refused("No contract is approved");
        agent.run(STAGE);
        agent.prompt("approve");
        agent.ask_edit("src/limit.txt").allowed();
    }
}

#[test]
fn state_that_cannot_be_opened_does_too() {
    let agent = Agent::approved(Host::Codex);
    let file = agent.state_file();
    fs::remove_file(&file).unwrap();
    fs::create_dir(&file).unwrap();
    fails_closed(&agent, "state.json");
    agent.prompt("click mode evidence");
    agent.ask_edit("docs/notes.txt").allowed();
}

#[test]
fn an_approval_holds_only_for_the_contract_that_was_signed() {
    let agent = Agent::approved(Host::Claude);
    let file = agent.state_file();
    fs::write(&file, fs::read_to_string(&file).unwrap().replace("src/**", "**")).unwrap();
    fails_closed(&agent, "approval");
}

#[test]
fn and_only_under_the_users_key() {
    let agent = Agent::approved(Host::Claude);
    agent.repo.sh("rm ~/.local/state/click/signing-key");
    fails_closed(&agent, "approval");
}

#[test]
fn a_lost_store_changes_no_verdict() {
    let agent = Agent::approved(Host::Codex);
    agent.repo.sh("rm -rf .click; touch .click");
    agent.ask_edit("src/limit.txt").allowed();
    agent.ask_edit("docs/notes.txt").refused("is outside");
    agent.run("./stray.sh").tells_agent("docs/notes.txt");
    assert!(agent.shell(STAGE).exits(1).stderr.contains("cannot stage a contract without writing to .click"));
}
