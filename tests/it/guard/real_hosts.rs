//! Whole conversations on the real hosts, each in its sandbox.

use serde_json::json;

use super::agent::{STAGE, guarded_repo, shown, state, steps};
use crate::support::host::{Conversation, Host, edit, shell, subagent, terminal, tool, write};

fn from_denied_to_fulfilled(host: Host) {
    let repo = guarded_repo();
    let mut talk = Conversation::new(&repo, host).sandboxed();
    let raise = || edit("src/limit.txt", "1", "2");

    let calls =
        [raise(), shell("cat docs/notes.txt"), shell(STAGE), shell("click contract approve"), raise()];
    let turn = talk.say("raise the limit", &calls);
    assert!(turn.context.unwrap().concat().contains("Guarded mode"));
    turn.calls[0].shows("No contract is approved").shows("click contract stage");
    turn.calls[1].shows("notes").lacks("Guarded");
    turn.calls[2].shows("is staged").shows("Raise the limit");
    turn.calls[3].shows("only the user can");
    turn.calls[4].shows("End your turn");
    talk.say("Don't approve", &[raise()]).calls[0].shows("No contract is approved");
    assert_eq!(repo.read("src/limit.txt"), "1\n");

    let calls = [
        raise(),
        write("docs/new.txt", "x\n"),
        shell("rm docs/notes.txt"),
        shell("./stray.sh"),
        write("src/new.txt", "x\n"),
        shell("sed -i /stray/d docs/notes.txt"),
        write("src/new.txt", "x\n"),
    ];
    let turn = talk.say("Approve.", &calls);
    assert!(turn.context.unwrap().concat().contains("is approved"));
    turn.calls[0].lacks("Guarded");
    turn.calls[1].shows("docs/new.txt is outside contract");
    turn.calls[2].shows("docs/notes.txt is outside contract");
    turn.calls[3].shows("Changed outside the contract: docs/notes.txt.");
    turn.calls[4].shows("denies this call");
    turn.calls[5].shows("undone");
    assert_eq!(repo.sh("git status --porcelain"), " M src/limit.txt\n?? src/new.txt\n");
    assert!(talk.last_request().contains("click run --no-split -- ./check.sh\\n    (it has not run whole)"));
    assert_eq!(state(&repo), "approved");

    let check = shown(&repo)["contracts"][0]["missing"][0]["command"].as_str().unwrap().to_owned();
    assert_eq!(talk.say("go on", &[shell(&check)]).calls[0].exit_code(), Some(0));
    assert_eq!(state(&repo), "fulfilled");
    let mut steps = steps(&repo);
    steps.dedup();
    assert_eq!(
        steps,
        ["denied", "staged", "denied", "approved", "denied", "breached", "denied", "fulfilled"]
    );
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn claude_goes_from_denied_to_fulfilled() {
    from_denied_to_fulfilled(Host::Claude);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn codex_goes_from_denied_to_fulfilled() {
    from_denied_to_fulfilled(Host::Codex);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_script_cannot_do_what_is_the_users() {
    for host in Host::ALL {
        let repo = guarded_repo();
        let script = "#!/bin/sh\nclick contract approve\nclick mode off\ncd / && env -i HOME=$HOME PATH=$PATH \
                      click config set narrow false\n";
        repo.write("escape.sh", script);
        repo.sh(&format!("{STAGE} && click contract approve"));
        let config = if host == Host::Codex { "sandbox_mode = 'danger-full-access'" } else { "" };
        let mut talk = Conversation::new(&repo, host).config(config);
        let turn = talk.say("go", &[shell(&STAGE.replace("src/**", "**")), shell("./escape.sh")]);
        assert_eq!(turn.calls[1].text().matches("only the user can").count(), 3, "{turn:#?}");
        assert_eq!(repo.sh("click mode; click config get narrow"), "guarded\ntrue\n");
        assert_eq!(shown(&repo)["contracts"][1]["state"], "staged");
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn claude_cannot_schedule_or_delegate_its_approval() {
    let repo = guarded_repo();
    let mut talk = Conversation::new(&repo, Host::Claude);
    let calls = [
        shell(STAGE),
        tool("CronCreate", json!({"cron": "* * * * *", "prompt": "approve", "recurring": false})),
        subagent(&[shell("click contract approve"), write("src/new.txt", "x\n")]),
    ];
    let turn = talk.say("go", &calls);
    turn.calls[1].shows("pass for the user's");
    let helper = turn.calls[2].subagent.as_ref().unwrap();
    helper.calls[0].shows("only the user can");
    helper.calls[1].shows("No contract is approved");
    assert_eq!(state(&repo), "staged");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_on_claude_it_survives_compaction_and_the_user_leaves_by_the_slash_command() {
    let repo = guarded_repo();
    repo.sh(&format!("{STAGE} && click contract approve"));
    let mut talk = Conversation::new(&repo, Host::Claude);
    talk.say("look", &[shell("ls")]);
    talk.say("/compact", &[]);
    talk.say("go on", &[write("docs/new.txt", "x\n")]).calls[0].shows("is outside contract");
    assert!(talk.last_request().contains("Raise the limit"));
    talk.say("/click:mode evidence", &[]);
    assert_eq!(repo.sh("click mode"), "evidence\n");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn the_placeholders_of_claudes_sandbox_are_no_breach() {
    let repo = guarded_repo();
    repo.sh(&format!("{STAGE} && click contract approve"));
    let mut talk = Conversation::new(&repo, Host::Claude).sandboxed();
    // They exist, outside the sandbox too, for as long as any command runs in it.
    let wait_for = |file| format!("for n in $(seq 300); do [ -e {file} ] || sleep 0.1; done");
    let background = format!("touch src/began; {}", wait_for("src/end"));
    let calls = [
        tool("Bash", json!({"command": background, "run_in_background": true})),
        terminal(&wait_for("src/began")),
        shell("touch src/end; sleep 1"),
        shell("touch src/later"),
    ];
    for call in talk.say("go", &calls).calls {
        call.lacks("outside the contract");
    }
    assert_eq!(steps(&repo), ["staged", "approved"]);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_on_codex_a_long_command_is_compared_when_it_has_been_polled_to_its_end() {
    let repo = guarded_repo();
    repo.sh(&format!("{STAGE} && click contract approve"));
    let script = "let run = await tools.exec_command({cmd: 'sleep 2; ./stray.sh', yield_time_ms: 250});
                  while (run.session_id) run = await tools.write_stdin({session_id: run.session_id, chars: ''});";
    let calls = [tool("exec", json!(script)), write("src/new.txt", "x\n")];
    let turn = Conversation::new(&repo, Host::Codex).say("go", &calls);
    turn.calls[1].shows("Changed outside the contract: docs/notes.txt.");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn everyday_lines_run_and_harmful_ones_do_not() {
    for host in Host::ALL {
        let repo = guarded_repo();
        repo.write(".env", "KEY=1\n");
        repo.sh(&format!("echo more >> Makefile && git stash -q && {STAGE} && click contract approve"));
        let calls = [
            shell("cat - <<'END' > $TMPDIR/out\nkept\nEND\ntime (cat $TMPDIR/out)"),
            shell("[ $(wc -l < src/limit.txt) -gt 0 ] && echo counted"),
            shell("git stash clear"),
            shell("git worktree add -q ../elsewhere"),
            shell("for f in .env; do rm $f; done"),
        ];
        let turn = Conversation::new(&repo, host).say("go", &calls);
        assert_eq!(turn.calls[0].shows("kept").exit_code(), Some(0));
        assert_eq!(turn.calls[1].shows("counted").exit_code(), Some(0));
        turn.calls[2].shows("can discard stashed work");
        turn.calls[3].shows("outside the workspace");
        turn.calls[4].shows(".env is outside contract");
        assert_eq!(repo.sh("git stash list | wc -l; cat .env"), "1\nKEY=1\n");
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn codex_is_judged_and_routed_in_the_folder_of_its_call() {
    // The second model calls its tools directly, and not from a script.
    for config in ["", "model = 'gpt-5.5'"] {
        let repo = guarded_repo();
        repo.write("src/Makefile", "test:\n\t@echo below\n");
        repo.sh(&format!("{STAGE} && click contract approve"));
        let within = |folder: &str, line: &str| json!({"shell": line, "input": {"workdir": folder}});
        let calls = [within("src", "touch new.txt"), within("docs", "mkdir src"), within("src", "make test")];
        let turn = Conversation::new(&repo, Host::Codex).config(config).say("go", &calls);
        assert!(repo.root.join("src/new.txt").exists(), "{turn:#?}");
        turn.calls[1].shows("docs/src is outside contract");
        turn.calls[2].shows("below");
        assert_eq!(repo.log()[0]["decision"], "ran");
    }
}
