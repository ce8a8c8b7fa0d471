use click::model::help::Help;
use serde_json::json;

use super::{
    agent::{Agent, helps},
    large_module,
};
use crate::support::{Repo, host::Host};

fn repo() -> Repo {
    Repo::new(&[("big.py", &large_module())])
}

#[test]
fn the_first_full_read_gets_what_the_command_prints() {
    let repo = repo();
    let agent = Agent::new(&repo, Host::Claude);
    let outline = agent.read("big.py", None).unwrap();
    assert!(outline.ends_with(&repo.click(&["outline", "big.py"]).ok().stdout), "{outline}");
    assert!(outline.contains("\n13-23 def step_1(total, weight)\n"), "{outline}");
    let (file_bytes, outline_bytes) = (large_module().len() as u64, outline.len() as u64);
    assert!(outline_bytes * 10 <= file_bytes);
    assert_eq!(helps(&repo), [Help::OutlineGiven { path: "big.py".into(), file_bytes, outline_bytes }]);

    assert_eq!(agent.read("big.py", Some((13, 11))), None, "an outline delivers no lines");
    assert_eq!(agent.read("big.py", None), None);
    agent.is_refused("cat big.py");
    repo.write("big.py", large_module() + "x = 1\n");
    assert_eq!(agent.read("big.py", None), None, "one outline a file");
    agent.send("PreCompact", json!({}));
    assert!(agent.shell("cat big.py").unwrap().contains("sed -n"));
}

#[test]
fn ranges_and_lines_that_do_more_get_no_outline() {
    let repo = repo();
    Agent::new(&repo, Host::Codex)
        .passes("head -n 900 big.py")
        .passes("cat big.py | wc")
        .passes("cat big.py; ls");
}

#[test]
fn a_file_needs_both_the_lines_and_the_bytes() {
    let repo = repo();
    let first = |lines| large_module().split_inclusive('\n').take(lines).collect::<String>();
    repo.write("at_limit.py", first(800));
    repo.write("over.py", first(801));
    repo.write("thin.py", "def f():\n    pass\n".repeat(1000));
    let agent = Agent::new(&repo, Host::Claude);
    assert!(agent.passes("cat at_limit.py").passes("cat thin.py").shell("cat over.py").is_some());
}

#[test]
fn a_file_with_no_useful_outline_is_simply_read() {
    let repo = repo();
    let files = [
        ("crlf.py", large_module().replace('\n', "\r\n").into_bytes()),
        ("latin1.py", [b"# caf\xe9\n", large_module().as_bytes()].concat()),
        ("binary.py", [b"\0", large_module().as_bytes()].concat()),
        ("huge.py", large_module().repeat(70).into_bytes()),
        ("unknown.txt", large_module().into_bytes()),
        ("unparsable.go", ")] ?? }{ not a program at all @@ ((\n".repeat(900).into_bytes()),
        ("statements.py", "print('one of many loose statements')\n".repeat(900).into_bytes()),
        (
            "table.js",
            format!("const a = 1, b = 2, c = [\n{}];\n", "  'one of many rows in a table',\n".repeat(900))
                .into_bytes(),
        ),
        ("minified.js", format!("{}\n", "function f(){}".repeat(50)).repeat(900).into_bytes()),
    ];
    for (name, bytes) in files {
        repo.write(name, bytes);
        assert_eq!(
            Agent::new(&repo, Host::Claude).before("Bash", &json!({"command": format!("cat {name}")})),
            None,
            "{name}"
        );
    }
}

#[test]
fn no_outline_shows_a_file_that_the_host_might_withhold() {
    let repo = repo();
    repo.write(repo.scratch.join("outside.py"), large_module());
    repo.write("private/keys.py", large_module());
    repo.sh("ln -s ../outside.py link.py");
    repo.write(".claude/settings.json", r#"{"permissions": {"deny": ["Read(./private/**)"]}}"#);
    let agent = Agent::new(&repo, Host::Claude);
    agent.passes("cat link.py").passes("cat private/keys.py");
    assert!(agent.shell("cat big.py").is_some());

    let rule = r#"prefix_rule(pattern=["cat"], decision="forbidden")"#;
    repo.write(repo.scratch.join("home/.codex/rules/default.rules"), rule);
    Agent::new(&repo, Host::Codex).with("session_id", "codex").passes("cat big.py");
}

#[test]
fn no_outline_shows_a_file_that_the_command_line_of_the_host_might_withhold() {
    let repo = repo();
    let denial = r#"{"permissions": {"deny": ["Read(./big.py)"]}}"#;
    repo.write("denial.json", denial);
    repo.write("../bin/host", "#!/bin/sh\nclick hook \"$1\" < ../payload\nexit\n");
    let cases: [(&[&str], bool); 10] = [
        (&["claude", "--model", "Read"], true),
        (&["claude", "--disallowedTools", "WebFetch", "--settings", "{}"], true),
        (&["claude", "--disallowedTools", "WebFetch", "Read(./big.py)"], false),
        (&["claude", "--disallowed-tools=Edit,Bash(cat:*)"], false),
        (&["claude", "--settings", denial], false),
        (&["claude", "--settings=denial.json"], false),
        (&["claude", "--settings", "missing.json"], false),
        (&["codex", "-c", "model=small"], true),
        (&["codex", "-c", r#"permissions.mine.filesystem={"big.py"="deny"}"#], false),
        (&["codex", "exec", "Explain the permissions"], true),
    ];
    for (session, (arguments, is_outlined)) in cases.into_iter().enumerate() {
        let payload = json!({
            "hook_event_name": "PreToolUse", "session_id": session.to_string(), "cwd": repo.root,
            "tool_name": "Bash", "tool_use_id": "call_1", "tool_input": {"command": "cat big.py"},
        });
        repo.write("../payload", payload.to_string());
        let reply = repo.run(&[&["host"], arguments].concat()).ok().stdout;
        assert_eq!(reply.contains("def step_1("), is_outlined, "{arguments:?}: {reply}");
    }
}

#[test]
fn no_outline_shows_a_file_outside_the_folder_that_claude_code_started_in() {
    let mut repo = repo();
    repo.write("inner/big.py", large_module());
    repo.set("CLAUDE_PROJECT_DIR", repo.root.join("inner"));
    assert!(Agent::new(&repo, Host::Claude).passes("cat big.py").shell("cat inner/big.py").is_some());
}

#[test]
fn the_switch_stops_it() {
    let repo = repo();
    repo.click(&["config", "set", "outlines", "false"]).ok();
    Agent::new(&repo, Host::Claude).passes("cat big.py").is_refused("cat big.py");
}

#[test]
fn thousands_of_symbols_still_fit_and_reach_the_end() {
    let repo = repo();
    repo.write(
        "many.ts",
        (0..6000).map(|n| format!("export function größe{n}(a: number) {{}}\n")).collect::<String>(),
    );
    let outline = Agent::new(&repo, Host::Claude).read("many.ts", None).unwrap();
    assert!((5_000..=9_800).contains(&outline.len()), "{}", outline.len());
    assert!(outline.lines().last().unwrap().contains("-6000 größe"), "{outline}");
}

#[test]
fn the_cache_follows_content_and_survives_damage() {
    let repo = repo();
    let outline = || repo.click(&["outline", "big.py"]).ok().stdout;
    let first = outline();
    let stamp = || repo.sh("ls -i .click/cache");
    let written = stamp();
    assert_eq!((outline(), stamp()), (first.clone(), written));
    repo.sh("sed -i s/step_1/stop_1/ .click/cache/*");
    assert_eq!(outline(), first);
    repo.sh("sed -i s/step_1/stop_1/ big.py");
    assert_eq!(outline(), first.replace("step_1", "stop_1"));
    assert_eq!(repo.sh("git status --porcelain"), " M big.py\n");
}

#[test]
fn the_command_says_why_there_is_no_outline() {
    let repo = Repo::without_git();
    repo.write("notes.txt", "text");
    repo.write("binary.c", b"\xff\xfe");
    repo.write("empty.rs", "");
    repo.write("huge.py", "#\n".repeat(3 << 20));
    for (file, why) in [
        ("notes.txt", "its language is not one of"),
        ("binary.c", "not UTF-8"),
        ("empty.rs", "no symbols"),
        ("huge.py", "4 MiB"),
        ("missing.py", "No such file"),
        (".", "not a regular file"),
    ] {
        let error = repo.click(&["outline", file]).exits(1).stderr;
        assert!(error.contains(file) && error.contains(why), "{error}");
    }
    repo.write("windows.py", "\u{feff}def f():\r\n    pass\r\n");
    assert_eq!(repo.click(&["outline", "windows.py"]).ok().stdout, "windows.py: 2 lines\n1-2 def f()\n");
    assert!(!repo.root.join(".click").exists());
}
