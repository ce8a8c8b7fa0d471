//! What is found afterwards, and whom it is put down to.

use serde_json::json;

use super::agent::{Agent, shown, state, steps};
use crate::support::host::Host;

/// Runs `body` from a file, so that the line does not tell what it does.
#[track_caller]
fn script(agent: &Agent, body: &str) -> super::agent::Reply {
    std::fs::write(agent.repo.scratch.join("script"), body).unwrap();
    agent.run("sh -e ../script")
}

#[test]
fn a_scripts_change_outside_blocks_until_it_is_undone() {
    for host in Host::ALL {
        let agent = Agent::approved(host);
        agent.run("./stray.sh").tells_agent("docs/notes.txt").tells_user("docs/notes.txt");
        assert_eq!(agent.repo.read("docs/notes.txt"), "notes\nstray\n");
        assert_eq!(state(&agent.repo), "breached");
        agent.ask_edit("src/limit.txt").refused("docs/notes.txt");
        agent.ask_shell("./stray.sh").refused("docs/notes.txt");
        agent.ask_shell("git diff").allowed();
        agent.ask_edit("docs/notes.txt").allowed();
        agent.run("echo other > docs/notes.txt").silent();
        agent.ask_edit("src/limit.txt").refused("docs/notes.txt");
        agent.run("git checkout -- docs/notes.txt").tells_agent("undone");
        agent.ask_edit("src/limit.txt").allowed();
        agent.ask_edit("docs/notes.txt").refused("is outside");
        assert_eq!(steps(&agent.repo).iter().filter(|step| *step == "breached").count(), 1);
    }
}

#[test]
fn or_until_the_user_undoes_it_or_approves_a_contract_that_covers_it() {
    let agent = Agent::approved(Host::Claude);
    script(&agent, "mkdir new; touch new/a; rm Makefile; chmod +x docs/notes.txt; echo 2 > src/limit.txt");
    assert_eq!(shown(&agent.repo)["breaches"], json!(["Makefile", "docs/notes.txt", "new/a"]));
    agent.run("rm -r new");
    agent.agree("--allow src docs --check ./check.sh");
    agent.ask_edit("src/limit.txt").refused("outside the contract: Makefile.");
    agent.repo.sh("git restore Makefile");
    agent.ask_edit("src/limit.txt").allowed();
}

#[test]
fn failed_calls_and_unknown_tools_are_compared_too() {
    for (tool, end) in [("Bash", "PostToolUseFailure"), ("mcp__x__frobnicate", "PostToolUse")] {
        let agent = Agent::approved(Host::Claude);
        let call = agent.call(tool, json!({"command": "./stray.sh"}));
        agent.send("PreToolUse", call.clone()).allowed();
        agent.shell("./stray.sh").ok();
        agent.send(end, call).tells_agent("docs/notes.txt");
    }
}

#[test]
fn the_users_changes_are_not_the_agents() {
    let agent = Agent::staged(Host::Claude);
    agent.repo.sh("echo before >> docs/notes.txt");
    agent.prompt("approve");
    script(&agent, "echo 2 > src/limit.txt").silent();
    agent.ask_shell("./refused-by-the-host.sh").allowed();
    agent.repo.sh("echo between >> docs/notes.txt; touch draft");
    script(&agent, "mkdir build; touch build/ignored; touch docs/notes.txt").silent();
    agent.ask_edit("src/limit.txt").allowed();

    agent.run("./stray.sh").tells_agent("outside the contract: docs/notes.txt.");
    agent.run("sed -i /stray/d docs/notes.txt").tells_agent("undone");
    assert_eq!(agent.repo.read("docs/notes.txt"), "notes\nbefore\nbetween\n");
}

#[test]
fn calls_side_by_side_report_a_change_once() {
    let agent = Agent::approved(Host::Claude);
    let calls = ["./stray.sh", "./other.sh"].map(|line| agent.call("Bash", json!({ "command": line })));
    std::thread::scope(|scope| {
        for call in &calls {
            let (repo, mut call) = (&agent.repo, call.clone());
            call["hook_event_name"] = "PreToolUse".into();
            scope.spawn(move || crate::support::host::hook(repo, Host::Claude, call));
        }
    });
    agent.shell("./stray.sh").ok();
    let [first, second] = calls;
    agent.send("PostToolUse", second).tells_agent("docs/notes.txt");
    agent.send("PostToolUse", first).silent();
}

#[test]
fn a_background_commands_change_is_pointed_out_at_the_end_of_the_turn() {
    let agent = Agent::approved(Host::Claude);
    let call = agent.call("Bash", json!({"command": "./stray.sh", "run_in_background": true}));
    agent.send("PreToolUse", call.clone()).allowed();
    agent.send("PostToolUse", call).silent();
    agent.shell("./stray.sh").ok();
    agent.stop().tells_user("docs/notes.txt").tells_user("cannot tell who");
    agent.ask_edit("src/limit.txt").allowed();
}

#[test]
fn and_an_interrupted_ones_at_the_next_prompt() {
    let agent = Agent::approved(Host::Codex);
    agent.ask_shell("./stray.sh").allowed();
    agent.shell("./stray.sh").ok();
    agent.prompt("stop that").tells_user("docs/notes.txt");
    agent.prompt("go on").silent();
}

#[test]
fn deleting_the_store_hides_nothing() {
    let agent = Agent::approved(Host::Codex);
    script(&agent, "./stray.sh; rm -rf .click").tells_agent("docs/notes.txt");
    agent.ask_edit("src/limit.txt").refused("docs/notes.txt");
}

#[test]
fn settings_and_denied_ignored_files_are_watched() {
    for (body, name) in [
        ("echo '[env]' > .click/policy.toml", ".click/policy.toml"),
        (
            "mkdir .claude; echo '{\"disableAllHooks\": true}' > .claude/settings.local.json",
            "settings.local.json",
        ),
        ("mkdir -p ~/.config/click; echo 'narrow = false' >> ~/.config/click/config.toml", "config.toml"),
        ("echo changed > .env", ".env"),
    ] {
        let agent = Agent::new(Host::Claude);
        agent.repo.write(".env", "KEY=1\n");
        agent.agree("--allow '**' --deny .env --check true");
        script(&agent, body).tells_agent(name);
        agent.ask_edit("src/limit.txt").refused(name);
    }
}

#[test]
fn a_rule_that_the_host_saves_and_new_ignore_rules_are_no_breach() {
    let agent = Agent::new(Host::Claude);
    agent.repo.sh("touch -d '1 hour ago' draft .env");
    agent.agree("--allow .gitignore --check true");
    script(&agent, "mkdir .claude; echo '{\"permissions\": {}}' > .claude/settings.local.json").silent();
    agent.run("echo draft > .gitignore").silent();
}
