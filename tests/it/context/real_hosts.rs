//! What the model is really shown, by Claude Code and by Codex.

use serde_json::json;

use super::{large_module, numbered_lines};
use crate::support::{
    Repo,
    host::{Conversation, Host, read, shell, subagent, terminal, tool},
};

const NOTE: &str = "already in your context";

fn repo() -> Repo {
    Repo::new(&[
        ("a.txt", &numbered_lines(40)),
        ("long.txt", &numbered_lines(300)),
        ("big.py", &large_module()),
    ])
}

fn remembers_and_outlines(host: Host) {
    let repo = repo();
    let mut conversation = Conversation::new(&repo, host);
    let turn = conversation.say(
        "read",
        &[
            read("a.txt"),
            shell("sed -n 3,35p a.txt"),
            shell("sed -n 3,35p a.txt"),
            terminal("echo added >> a.txt"),
            read("a.txt"),
            read("big.py"),
            shell("sed -n 13,23p big.py"),
            read("big.py"),
            shell("cat long.txt"),
            shell("sed -n 135,165p long.txt"),
        ],
    );
    let calls = &turn.calls;
    calls[0].shows("line 30 of");
    calls[1].shows(NOTE).lacks("line 4 of");
    calls[2].shows("line 4 of");
    calls[4].shows("added");
    calls[5].shows("13-23 def step_1(total, weight)").shows("949-959").lacks("return total");
    calls[6].shows("return total");
    calls[7].shows("return total");
    calls[8].lacks("line 150 of");
    calls[9].shows("line 150 of");

    let mut calls = vec![read("a.txt"), subagent(&[read("a.txt"), read("a.txt")])];
    if host == Host::Codex {
        calls.push(tool("collaboration.wait_agent", json!({})));
    }
    let turn = conversation.say("again", &calls);
    turn.calls[0].shows(NOTE);
    let delegated = &turn.calls[1].subagent.as_ref().unwrap().calls;
    delegated[0].shows("line 30 of");
    delegated[1].shows(NOTE);

    match host {
        Host::Claude => conversation.say("/compact", &[]),
        Host::Codex => conversation.say("fill up", &[json!({"shell": "true", "input_tokens": 900_000})]),
    };
    conversation.say("once more", &[shell("head -33 a.txt")]).calls[0].shows("line 3 of");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn claude_remembers_and_outlines() {
    remembers_and_outlines(Host::Claude);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_codex_remembers_and_outlines() {
    remembers_and_outlines(Host::Codex);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn output_that_a_codex_script_drops_is_not_remembered() {
    let repo = repo();
    let drops = tool("exec", json!("await tools.exec_command({cmd: 'cat a.txt'}); text('ok')"));
    let turn = Conversation::new(&repo, Host::Codex).say("read", &[drops, read("a.txt"), read("a.txt")]);
    turn.calls[1].shows("line 30 of");
    turn.calls[2].shows(NOTE);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_file_that_claude_denies_shows_nothing_of_itself() {
    let repo = repo();
    let mut conversation = Conversation::new(&repo, Host::Claude).rule("deny", "Read(./big.py)");
    for call in conversation.say("read", &[read("big.py"), shell("cat big.py")]).calls {
        assert!(call.lacks("step_1").is_error);
    }
}
