//! Agents' lines in a real Bash, with the hook called and the functions sourced as each host does.

use std::fs;

use serde_json::{Value, json};

use super::{history, make_project, shell_payload};
use crate::support::{Done, Repo, host::Host};

pub(super) struct Agent<'a> {
    repo: &'a Repo,
    host: Host,
    id: &'a str,
}

impl<'a> Agent<'a> {
    pub(super) fn start(repo: &'a Repo, host: Host) -> Self {
        let agent = Self { repo, host, id: "main1" };
        agent.hook(json!({"hook_event_name": "SessionStart", "source": "startup"}));
        agent
    }

    fn hook(&self, mut payload: Value) -> Value {
        (payload["cwd"], payload["session_id"]) = (json!(self.repo.root), json!("main1"));
        payload["agent_id"] = json!(Some(self.id).filter(|id| *id != "main1"));
        self.repo.write("../payload", payload.to_string());
        let reply =
            self.repo.sh(&format!("CLAUDE_ENV_FILE=../env click hook {} < ../payload", self.host.name()));
        serde_json::from_str(&reply).unwrap_or_default()
    }

    /// Both streams go to one pipe, and come back as `stdout`.
    pub(super) fn run(&self, line: &str) -> Done {
        let reply = self.hook(shell_payload(line));
        let script = match self.host {
            Host::Claude => format!("{}\n{line}", self.repo.read("../env")),
            Host::Codex => {
                reply["hookSpecificOutput"]["updatedInput"]["command"].as_str().unwrap_or(line).into()
            }
        };
        let mut command = self.repo.command(&["bash", "-c", &format!("exec 2>&1\n{script}")]);
        match self.host {
            Host::Claude => command.env("CLAUDE_CODE_SESSION_ID", "main1"),
            Host::Codex => command.env("CODEX_SESSION_ID", "main1").env("CODEX_THREAD_ID", self.id),
        };
        command.output().unwrap().into()
    }
}

#[test]
fn checks_are_routed_as_agents_type_them() {
    for host in Host::ALL {
        let repo = make_project();
        repo.write(".venv/bin/ruff", "#!/bin/sh\necho clean\n");
        repo.write("../home/tools/ruff", "#!/bin/sh\necho clean\n");
        let agent = Agent::start(&repo, host);
        for (line, requests) in [
            ("make test", 1),
            ("FOO=1 make test", 1),
            ("env FOO=1 make test", 1),
            ("timeout 60 make test", 1),
            ("time make test", 1),
            (".venv/bin/ruff check", 1),
            ("./.venv/bin/ruff check *", 1),
            ("~/tools/ruff check", 1),
            ("cd sub && make test 2>&1 | tail -20", 1),
            ("make test && .venv/bin/ruff check", 2),
            ("for d in . sub; do (cd $d && make test); done", 2),
            ("t=test; echo \"$(make $t)\"", 1),
            ("time (make test)", 1),
            ("echo 'type check' && which make && make test", 1),
            ("command -v make && make test", 0),
            ("make other", 0),
            (".venv/bin/ruff check --fix", 0),
            ("echo make test", 0),
        ] {
            let before = repo.log().len();
            agent.run(line).ok();
            assert_eq!(repo.log().len() - before, requests, "{host:?}: {line}");
        }
    }
}

#[test]
fn a_script_that_the_hook_cannot_see_is_routed_by_its_name() {
    let repo = make_project();
    let agent = Agent::start(&repo, Host::Codex);
    for (line, is_routed) in
        [("npm test", true), ("pnpm run lint:js", true), ("npm install", false), ("ls test", false)]
    {
        assert_eq!(!agent.hook(shell_payload(line)).is_null(), is_routed, "{line}");
    }
}

#[test]
fn a_line_does_what_it_does_without_click() {
    let repo = make_project();
    let agent = Agent::start(&repo, Host::Claude);
    for check in ["make test", "timeout 9 make test", "env A=1 make test", "pytest"] {
        agent.run(check);
    }
    for line in [
        "make test >/dev/null && make check >/dev/null 2>&1",
        "make check >/dev/null 2>&1 || make test >/dev/null",
        "set -eu -o pipefail; make check 2>&1 | cat >/dev/null; echo unreached",
        "make check >/dev/null 2>&1 & wait $!",
        "timeout 9 sleep 8 & kill $!; wait $! || kill -0 $! 2>/dev/null",
        "echo typed | make other",
        "timeout 0.01 sleep 8",
        "env sh -c 'kill -9 $$' 2>/dev/null | cat; echo ${PIPESTATUS[0]} 2>/dev/null",
        "env yes | head -1; echo ${PIPESTATUS[0]}",
        "env | grep -c CLICK_",
        "env printf '<%s>' '' 'a b' -- '$x' $'\\xff'",
        "pytest 2>/dev/null",
        "make() { echo mine; }; make test",
        "command -v pytest; type pytest 2>/dev/null",
    ] {
        let (bare, routed) = (repo.run(&["bash", "-c", &format!("exec 2>&1\n{line}")]), agent.run(line));
        let own_lines =
            |text: &str| text.lines().filter(|it| !it.starts_with("click: ")).collect::<Vec<_>>().join("\n");
        assert_eq!((routed.code, own_lines(&routed.stdout)), (bare.code, own_lines(&bare.stdout)), "{line}");
    }
}

#[test]
fn a_reuse_is_one_line_for_the_agent_and_real_bytes_for_the_rest() {
    for host in Host::ALL {
        let repo = make_project();
        let agent = Agent::start(&repo, host);
        repo.write("quiet/Makefile", "test:\n\t@echo '3 passed in 0.01s'\n");
        agent.run("make test").ok();
        assert!(agent.run("true; make test").ok().stdout.ends_with("\ngood\n3 passed\n"));
        agent.run("make -s -C quiet test").ok();
        let brief = agent.run("true && make -s -C quiet test").ok().stdout;
        assert!(brief.starts_with("click: reused") && brief.lines().count() == 1, "{brief}");
        assert!(brief.contains(&format!("{}:main1", host.name())) && brief.contains(" ago"), "{brief}");
        for line in [
            "make test 2>&1 | cat > ../out",
            "make test > ../out 2>&1",
            "o=$(make test 2>&1); echo \"$o\" > ../out",
        ] {
            assert!(agent.run(line).ok().stdout.starts_with("click: reused"), "{line}");
            assert_eq!(repo.read("../out"), "good\n3 passed\n", "{line}");
        }
    }
}

#[test]
fn only_the_very_next_identical_line_forces_a_run() {
    for host in Host::ALL {
        let repo = make_project();
        let agent = Agent::start(&repo, host);
        let helper = Agent { id: "help2", ..agent };
        let edited =
            json!({"hook_event_name": "PostToolUse", "tool_name": "Write", "tool_input": {"file_path": "x"}});
        let expect = |agent: &Agent, line: &str, wanted: &str| {
            agent.run(line).ok();
            assert_eq!(history(&repo).last().unwrap(), wanted, "{host:?}: {:?}", history(&repo));
            assert_eq!(repo.log()[0]["agent"], format!("{}:{}", host.name(), agent.id));
        };
        expect(&agent, "make test", "no-receipt");
        expect(&agent, "make test", "reused");
        expect(&helper, "make test", "reused");
        expect(&agent, "make test", "repeated");
        expect(&agent, "make test", "reused");
        expect(&agent, "make test | tail -1", "reused");
        expect(&agent, "make test | tail -1", "repeated");
        expect(&agent, "make test", "reused");
        agent.run("true");
        expect(&agent, "make test", "reused");
        agent.hook(edited);
        expect(&agent, "make test", "reused");
        repo.click(&["config", "set", "repeat", "false"]).ok();
        expect(&agent, "make test", "reused");
    }
}

#[test]
fn a_command_is_routed_once_the_policy_that_names_it_is_committed() {
    for host in Host::ALL {
        let repo = make_project();
        repo.write("scripts/verify", "#!/bin/sh\necho verified\n");
        repo.write(".click/policy.toml", "[[check]]\ncommand = \"./scripts/verify all*\"\n");
        let agent = Agent::start(&repo, host);
        agent.run("./scripts/verify all").ok();
        assert!(repo.log().is_empty());
        repo.commit();
        for line in ["./scripts/verify all", "./scripts/verify one", "./scripts/verify all"] {
            agent.run(line).ok();
        }
        assert_eq!(history(&repo), ["no-receipt", "reused"]);
    }
}

#[test]
fn the_mode_can_change_within_a_conversation() {
    for host in Host::ALL {
        let repo = make_project();
        repo.click(&["mode", "off"]).ok();
        let agent = Agent::start(&repo, host);
        for (mode, requests) in [("off", 0), ("evidence", 1), ("off", 1), ("evidence", 2)] {
            repo.click(&["mode", mode]).ok();
            let functions = agent.run("make test >/dev/null; declare -F").ok().stdout;
            assert_eq!((repo.log().len(), functions.is_empty()), (requests, mode == "off"), "{host:?}");
        }
    }
}

#[test]
fn sibling_worktrees_share_results() {
    let repo = make_project();
    repo.sh("git worktree add -q ../sibling");
    let agent = Agent::start(&repo, Host::Claude);
    agent.run("make test").ok();
    let output = Agent { id: "help2", ..agent }.run("cd ../sibling && make test").ok().stdout;
    assert!(output.starts_with("click: reused") && output.contains("claude:main1"), "{output}");
}

#[test]
fn odd_paths_stay_text() {
    for host in Host::ALL {
        let mut repo = make_project();
        let odd = repo.scratch.join("a b'\"$(touch made)`touch made`\\é");
        fs::create_dir(&odd).unwrap();
        // A symlink would not do: Click writes the path of the file itself.
        repo.run(&["cp", crate::support::repo::CLICK, odd.to_str().unwrap()]).ok();
        repo.prepend_path(&odd);
        repo.set("CLICK_HOME", odd.join("home"));
        let agent = Agent::start(&repo, host);
        agent.run("make test").ok();
        assert!(agent.run("make test").ok().stdout.starts_with("click: reused"));
        assert!(!repo.root.join("made").exists());
    }
}

#[test]
fn other_shells_run_the_line_untouched() {
    let repo = make_project();
    let reply = Agent::start(&repo, Host::Codex).hook(shell_payload("make test"));
    let line = reply["hookSpecificOutput"]["updatedInput"]["command"].as_str().unwrap();
    for shell in [&["sh", "-c", line][..], &["bash", "--posix", "-c", line]] {
        assert_eq!(repo.run(shell).ok().stdout, "good\n3 passed\n");
    }
    assert!(repo.log().is_empty());
}

#[test]
fn git_bash_keeps_the_scripts_that_windows_cannot_start() {
    let mut repo = make_project();
    repo.set("OS", "Windows_NT");
    repo.write("../bin/ruff", "#!/bin/sh\necho clean\n");
    let agent = Agent::start(&repo, Host::Claude);
    assert_eq!(agent.run("ruff check").ok().stdout, "clean\n");
    assert_eq!(history(&repo), [""; 0]);
    repo.write("../bin/ruff.cmd", "");
    agent.run("ruff check").ok();
    assert_eq!(history(&repo), ["no-receipt"]);
}

#[test]
fn a_powershell_line_is_left_untouched() {
    let repo = make_project();
    let call = json!({"hook_event_name": "PreToolUse", "tool_name": "PowerShell", "tool_input": {"command": "make test"}});
    assert_eq!(Agent::start(&repo, Host::Claude).hook(call), Value::Null);
    assert_eq!(repo.sh("find ~ -name '*.sh'"), "");
}
