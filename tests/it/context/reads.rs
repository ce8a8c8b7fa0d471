use std::{fs, io::Write};

use click::model::help::Help;
use serde_json::json;

use super::{
    agent::{Agent, helps},
    numbered_lines,
};
use crate::support::{Repo, host::Host};

fn repo() -> Repo {
    Repo::new(&[("a.txt", &numbered_lines(100)), ("sub/b c.txt", &(numbered_lines(31) + "no newline"))])
}

#[test]
fn a_second_read_is_refused_once_and_logged() {
    for host in [Host::Claude, Host::Codex] {
        let repo = repo();
        let agent = Agent::new(&repo, host);
        let note = agent.passes("cat a.txt").shell("cat a.txt").unwrap();
        assert_eq!(
            note,
            "click: a.txt is already in your context, unchanged. Repeat the same call to read it anyway."
        );
        agent.passes("cat a.txt");
        let bytes = (repo.read("a.txt").len() - note.len()) as u64;
        let refused = Help::ReadRefused { path: "a.txt".into(), saved_bytes: bytes };
        assert_eq!(helps(&repo), [refused, Help::ReadRepeated { path: "a.txt".into(), bytes }]);
    }
}

#[test]
fn a_read_that_costs_less_than_a_turn_is_let_through() {
    let repo = repo();
    let agent = Agent::new(&repo, Host::Claude);
    agent.passes("cat a.txt").passes("head -3 a.txt").passes("head -27 a.txt");
    assert_eq!(helps(&repo), []);
    agent.is_refused("head -28 a.txt");
}

#[test]
fn every_way_to_read_shares_one_memory() {
    let repo = repo();
    repo.sh("ln -s a.txt link.txt");
    let agent = Agent::new(&repo, Host::Claude);
    assert_eq!(agent.read("a.txt", None), None);
    for line in [
        "cat -n a.txt",
        "head a.txt a.txt a.txt",
        "head -n 35 a.txt",
        "head -37 ./a.txt",
        "head --lines=38 link.txt",
        "tail -n33 a.txt 2>/dev/null",
        "tail -n +60 a.txt",
        "sed -n '3,39p' a.txt",
        "sed -n '3p;20,$p' a.txt",
        "cd sub && sed -n -e 4,+32p ../a.txt",
        "head -20 a.txt; tail -20 a.txt",
    ] {
        agent.is_refused(line);
    }
    agent.passes("cat 'sub/b c.txt'");
    assert!(agent.read("sub/b c.txt", Some((2, 99))).unwrap().contains("sub/b c.txt:2-32 is already"));
}

#[test]
fn only_delivered_ranges_count_and_they_add_up() {
    let repo = repo();
    let agent = Agent::new(&repo, Host::Claude);
    agent.passes("head -n 40 a.txt").passes("sed -n 30,41p a.txt").passes("tail -n 50 a.txt");
    agent.is_refused("sed -n 1,41p a.txt").is_refused("sed -n 51,999p a.txt");
    assert_eq!(agent.read("a.txt", Some((42, 9))), None);
    agent.is_refused("cat a.txt").passes("cat a.txt 'sub/b c.txt'").is_refused("cat 'sub/b c.txt'");
    agent.passes("sed -n 200,300p a.txt").passes("sed -n 200,300p a.txt");
}

#[test]
fn refusals_side_by_side_are_each_overcome() {
    let repo = repo();
    let agent = Agent::new(&repo, Host::Claude);
    agent.passes("cat a.txt").is_refused("head -30 a.txt").is_refused("tail -30 a.txt");
    agent.passes("head -30 a.txt").passes("tail -30 a.txt");
}

#[test]
fn a_line_that_does_anything_else_is_never_refused() {
    let repo = repo();
    let agent = Agent::new(&repo, Host::Claude);
    agent.passes("cat a.txt");
    for line in [
        "cat a.txt > copy",
        "cat a.txt >> copy",
        "cat a.txt 2> errors",
        "cat a.txt | wc -l",
        "cat a.txt && touch done",
        "echo $(cat a.txt)",
        "{ cat a.txt; } > copy",
        "cat a.txt missing.txt",
        "cat -A a.txt",
        "cat a.txt -",
        "cat $PWD/a.txt",
        "cat a.*",
        "head -c 5 a.txt",
        "head -n -5 a.txt",
        "sed -n 's/line/row/p' a.txt",
        "sed -n '1p;1w copy' a.txt",
        "sed 1,5p a.txt",
        "cat a.txt &",
        "cat 'a.txt",
    ] {
        agent.passes(line);
    }
    assert_eq!(agent.before("Bash", &json!({"command": "tail -f a.txt"})), None);
}

#[test]
fn output_that_went_elsewhere_was_not_delivered() {
    for line in ["cat a.txt > copy", "cat a.txt | wc -l", "false && cat a.txt"] {
        Agent::new(&repo(), Host::Codex).passes(line).passes("cat a.txt");
    }
}

#[test]
fn a_cut_failed_or_denied_read_was_not_delivered() {
    let repo = repo();
    let (input, text) = (json!({"command": "cat a.txt"}), repo.read("a.txt"));
    let claude = |session: &str| Agent::new(&repo, Host::Claude).with("session_id", session);

    let agent = claude("saved to a file");
    agent.after("Bash", &input, json!({"stdout": text, "persistedOutputPath": "/elsewhere"}));
    agent.passes("cat a.txt");

    let agent = claude("failed");
    agent.send("PostToolUseFailure", json!({"tool_name": "Bash", "tool_input": input, "error": text}));
    agent.passes("cat a.txt");

    let agent = claude("denied");
    assert_eq!(agent.before("Bash", &input), None);
    agent.passes("cat a.txt");

    let agent = Agent::new(&repo, Host::Codex);
    agent.after("Bash", &input, text.replace("line 50 of", "…3 tokens truncated…").into());
    agent.passes("cat a.txt");

    repo.write("long.txt", numbered_lines(2500));
    let agent = claude("capped");
    assert_eq!((agent.read("long.txt", None), agent.read("long.txt", None)), (None, None));
    agent.is_refused("sed -n 1970,2000p long.txt").passes("sed -n 1970,2001p long.txt");
}

#[test]
fn a_script_must_have_passed_the_output_on() {
    let repo = repo();
    let text = repo.read("a.txt");
    let cases = [
        (text.clone(), true),
        (json!({ "output": text }).to_string(), true),
        ("ok".to_owned(), false),
        (text[..500].to_owned(), false),
        (text.repeat(2), false),
    ];
    for (number, (result, was_seen)) in cases.into_iter().enumerate() {
        let path = repo.scratch.join("rollout.jsonl");
        let mut transcript = fs::File::create(&path).unwrap();
        let agent = Agent::new(&repo, Host::Codex)
            .with("session_id", number.to_string())
            .with("tool_use_id", "exec-1")
            .with("transcript_path", path.to_str());
        agent.passes("cat a.txt");
        let event = json!({"payload": {"type": "item_completed", "output": text}});
        let output = json!({"payload": {"type": "custom_tool_call_output", "output": [{"text": result}]}});
        writeln!(transcript, "{event}\n{output}").unwrap();
        assert_eq!(agent.shell("cat a.txt").is_some(), was_seen, "case {number}");
    }
    Agent::new(&repo, Host::Codex).with("tool_use_id", "exec-1").passes("cat a.txt").passes("cat a.txt");
}

#[test]
fn a_changed_file_is_read_again_even_with_its_old_size_and_time() {
    let repo = repo();
    let agent = Agent::new(&repo, Host::Claude);
    agent.passes("cat a.txt");
    repo.sh("cp -p a.txt old; sed -i 's/line 99/LINE 99/' a.txt; touch -r old a.txt");
    agent.passes("head -30 a.txt").passes("tail -30 a.txt");
}

#[test]
fn each_agent_and_subagent_has_its_own_memory() {
    let repo = repo();
    let agent = || Agent::new(&repo, Host::Claude);
    agent().with("agent_id", "first").passes("cat a.txt").is_refused("cat a.txt");
    agent().passes("cat a.txt");
    agent().with("agent_id", "second").passes("cat a.txt");
    agent().with("session_id", "../other").passes("cat a.txt");
}

#[test]
fn compacting_or_clearing_forgets_wherever_the_agent_stands() {
    let repo = repo();
    let agent = Agent::new(&repo, Host::Claude);
    agent.passes("cat a.txt").send("SessionStart", json!({"source": "resume"}));
    agent.is_refused("head -30 a.txt");
    for (event, source) in [("PreCompact", ""), ("SessionStart", "compact"), ("SessionStart", "clear")] {
        agent.send(event, json!({"source": source, "cwd": repo.scratch}));
        agent.passes("cat a.txt");
    }
}

#[test]
fn odd_files_are_let_through() {
    let repo = repo();
    repo.write("binary", numbered_lines(40) + "\0");
    repo.write("latin1", [numbered_lines(40).as_bytes(), b"caf\xe9\n"].concat());
    repo.write("crlf", numbered_lines(40).replace('\n', "\r\n"));
    repo.write("minified", "a=1;".repeat(4000));
    repo.write("huge", numbered_lines(8_000));
    repo.write("empty", "");
    repo.sh("mkfifo pipe.py");
    let agent = Agent::new(&repo, Host::Claude);
    for name in ["binary", "latin1", "crlf", "minified", "huge", "empty", "sub", "missing"] {
        agent.passes(&format!("head -40 {name}")).passes(&format!("head -40 {name}"));
    }
    let input = json!({"command": "cat pipe.py"});
    assert_eq!(agent.after("Bash", &input, json!({"stdout": "text"})), "");
    assert_eq!(agent.before("Bash", &input), None);
}

#[test]
fn damaged_memory_is_no_memory() {
    let repo = repo();
    let agent = Agent::new(&repo, Host::Claude);
    agent.passes("cat a.txt");
    repo.sh(
        "for note in ~/.local/state/click/conversations/*/*.read; do test -s $note; echo '{' > $note; done",
    );
    agent.passes("cat a.txt").is_refused("cat a.txt");
}

#[test]
fn the_switch_and_off_mode_stop_it() {
    for args in [&["config", "set", "read_memory", "false"][..], &["mode", "off"]] {
        let repo = repo();
        let agent = Agent::new(&repo, Host::Claude);
        agent.passes("cat a.txt");
        repo.click(args).ok();
        agent.passes("cat a.txt");
    }
}
