//! Guarded mode against other spellings of a path, and against PowerShell.

use serde_json::{Value, json};

use super::project;
use crate::support::{
    Repo,
    host::{Host, hook},
};

/// Everything is allowed but `src/frozen.txt` and `*.key`.
fn under_contract() -> Repo {
    let repo = project(&[("src/frozen.txt", "ice\n")]);
    let prompt = |turn: &str, text: &str| {
        hook(
            &repo,
            Host::Claude,
            json!({"hook_event_name": "UserPromptSubmit", "prompt_id": turn, "prompt": text}),
        )
    };
    repo.click(&["mode", "guarded"]).ok();
    prompt("first", "go");
    let stage =
        "click contract stage --goal g --allow '**' --deny src/frozen.txt --deny '*.key' --check ./check";
    let mut call = json!({"hook_event_name": "PreToolUse", "prompt_id": "first", "tool_use_id": "stage"});
    (call["tool_name"], call["tool_input"]) = (json!("PowerShell"), json!({ "command": stage }));
    assert_eq!(hook(&repo, Host::Claude, call), Value::Null);
    let words = shlex::split(stage).unwrap();
    repo.click(&words.iter().skip(1).map(String::as_str).collect::<Vec<_>>()).ok();
    hook(&repo, Host::Claude, json!({"hook_event_name": "Stop", "prompt_id": "first"}));
    let reply = prompt("second", "approve");
    assert!(reply["systemMessage"].as_str().is_some_and(|text| text.contains("is approved")), "{reply}");
    repo
}

/// Empty if the call is allowed.
fn refusal(repo: &Repo, tool: &str, input: Value) -> String {
    let call = json!({"hook_event_name": "PreToolUse", "prompt_id": "second", "tool_name": tool, "tool_input": input});
    let reply = hook(repo, Host::Claude, call);
    reply["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap_or_default().to_owned()
}

#[test]
fn a_denial_holds_in_any_spelling() {
    let repo = under_contract();
    let write = |path: &str| refusal(&repo, "Write", json!({ "file_path": path }));
    assert_eq!(write("src/new.txt"), "");
    let mut denied = vec![
        ("SRC/Frozen.TXT", "is denied by"),
        ("new.KEY", "is denied by"),
        (".Claude/\u{17f}ettings.json", "the host's settings"),
        (".GIT/config", "git's own folder"),
    ];
    if cfg!(windows) {
        denied.extend([r"src\frozen.txt", "new.key.", "new.key::$DATA"].map(|path| (path, "is denied by")));
    }
    for (path, cause) in denied {
        assert!(write(path).contains(cause), "{path}: {}", write(path));
    }
    for (line, cause) in [
        ("rm src/FROZEN.txt", "is denied by"),
        ("CLICK.exe mode off", "only the user"),
        ("Claude.cmd -p approve", "cannot start a host"),
    ] {
        assert!(refusal(&repo, "Bash", json!({ "command": line })).contains(cause), "{line}");
    }
}

#[test]
fn powershell_is_denied_unless_it_is_plain() {
    let repo = under_contract();
    let ask = |line: &str| refusal(&repo, "PowerShell", json!({ "command": line }));
    for line in [
        r"Get-Content -Raw src\frozen.txt",
        "Select-String  'a (b); $c' *.txt",
        "git status --short",
        "pytest -q tests/a.py::b",
        "click run --no-split -- ./check",
        "pytest -k \"a or b\" 2>&1 | Select-Object -Last 5; git status&&cat data",
    ] {
        assert_eq!(ask(line), "", "{line}");
    }
    for line in [
        "",
        "Remove-Item data",
        "rm data",
        "python script.py",
        "cat (rm data)",
        "cat $(rm data)",
        "cat data; rm data",
        "cat data\nrm data",
        "cat data\rrm data",
        "cat data > other",
        "cat data | Set-Content other",
        "cat \"$(rm data)\"",
        "cat 'a\u{2019}; rm data; \u{2018}b'",
        "cat 'a''b'",
        "cat 'a",
        "'git' status",
        "git status --% a",
        "git log -o.x",
        "pytest 'a&b'",
        "pytest \"a\u{201d}; rm data; \u{201c}b\"",
        "pytest 2>&1>data",
        "pytest & rm data",
        "pytest || rm data",
        "cat data | git apply",
        "pytest;",
    ] {
        assert!(ask(line).contains("cannot read this PowerShell line"), "{line}");
    }
    assert!(ask("git rm src/frozen.txt").contains("is denied by"));
    assert!(ask("click mode off").contains("only the user"));
}
