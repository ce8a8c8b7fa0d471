//! Everyday shell lines: those that must get through, and those that do harm out of the tree's sight.

use serde_json::json;

use super::agent::{Agent, state};
use crate::support::host::Host;

#[track_caller]
fn allows(agent: &Agent, lines: &[&str]) {
    let refused: Vec<_> = lines.iter().filter(|line| agent.ask_shell(line).is_refusal()).collect();
    assert!(refused.is_empty(), "{refused:#?}");
}

#[track_caller]
fn denies(agent: &Agent, cause: &str, lines: &[&str]) {
    for line in lines {
        let reply = agent.ask_shell(line);
        assert!(reply.is_refusal() && reply.0.to_string().contains(cause), "{line}: {reply:#?}");
    }
}

#[test]
fn here_documents_timed_groups_and_tests_are_read() {
    let reads =
        ["cat - <<'E'\nx\nE", "time (cat Makefile)", "time { ls; }", "[ $(wc -l < Makefile) -gt 3 ] && ls"];
    allows(&Agent::new(Host::Claude), &reads);
    let agent = Agent::approved(Host::Claude);
    allows(&agent, &["python3 - <<'E'\nprint(1)\nE", "git commit -F - <<E\nRaise it\nE"]);
    let writes = [
        "python3 - <<'E' > docs/x\nprint(1)\nE",
        "time (rm docs/notes.txt)",
        "time for f in a; do touch docs/x; done",
        "[ $(tee docs/x < Makefile | wc -l) -gt 3 ]",
    ];
    denies(&agent, "is outside contract", &writes);
}

#[test]
fn a_line_that_cannot_be_read_needs_a_contract_and_is_compared() {
    let line = "cat <<E\n`./stray.sh`\nE";
    denies(&Agent::new(Host::Claude), "cannot read as Bash", &[line]);
    let agent = Agent::approved(Host::Claude);
    agent.run(line).tells_agent("outside the contract: docs/notes.txt");
    denies(&agent, "docs/notes.txt", &[line]);
}

#[test]
fn the_temporary_folder_is_free() {
    for agent in [Agent::new(Host::Claude), Agent::approved(Host::Codex)] {
        agent.repo.sh("git init -q ../tmp/clone; ln -s ../repo/docs ../tmp/back");
        let lines = [
            "make test > $TMPDIR/out.txt 2>&1",
            "mkdir -p ../tmp/a/b && cp -r docs ../tmp/a/b && rm -rf ../tmp/a",
            "git diff | tee /tmp/click-test.diff",
            "ls $(mktemp -d)",
        ];
        allows(&agent, &lines);
        agent.ask_edit("../tmp/notes.md").allowed();
        let elsewhere = [
            "rm -rf $TMPDIR",
            "touch $TMPDIR/../x",
            "touch ~/x",
            "rm -rf ../tmp/clone",
            "touch ../tmp/clone/x",
        ];
        denies(&agent, "outside the workspace", &elsewhere);
        denies(
            &agent,
            "contract",
            &["touch ../tmp/back/x", "mv docs/notes.txt ../tmp", "ln docs/notes.txt ../tmp/x"],
        );
        agent.run("ln -s ../repo/docs ../tmp/new && touch ../tmp/new/x").tells_agent("docs/x");
    }
}

#[test]
fn activating_an_environment_needs_no_contract() {
    let agent = Agent::new(Host::Claude);
    for name in [".venv/pyvenv.cfg", ".venv/bin/activate", "tools/bin/activate"] {
        agent.repo.write(name, "");
    }
    let lines = [
        "source .venv/bin/activate && python -m pytest -q",
        "cd src && . ../.venv/bin/activate; pytest; deactivate",
        "conda activate work && pytest",
        "nvm use 22 && make test",
        "pip list | grep pytest; python -m pip show pytest; uv pip freeze; npm ls --depth=0",
    ];
    allows(&agent, &lines);
    let others = [
        "source stray.sh",
        ". tools/bin/activate",
        "conda install x",
        "pip install x",
        ". .venv/bin/activate && ./stray.sh",
    ];
    denies(&agent, "No contract is approved", &others);
}

#[test]
fn git_discards_nothing_and_stays_in_the_workspace() {
    let agent = Agent::new(Host::Claude);
    agent.agree("--allow '**' --check true");
    let discarding = [
        "git stash clear",
        "git stash drop -q",
        "git branch -D old",
        "git branch --delete --force old",
        "git branch -f old HEAD",
        "git checkout -B old",
        "git switch -C old",
        "git tag -d v1",
        "git update-ref -d refs/heads/old",
        "git reflog expire --expire=now --all",
        "git gc --prune=now",
        "git push -f origin main",
        "git push origin :old",
    ];
    denies(&agent, "can discard", &discarding);
    denies(&agent, "configuration is the user's", &["git remote set-url origin elsewhere"]);
    let leaving = [
        "git worktree add -q ../w",
        "git worktree add -b topic ../w main",
        "git worktree remove --force ../w",
        "git -C .. clone --depth 1 repo copy",
        "cd .. && git clone elsewhere/lib.git",
        "git init ../new",
        "git archive -o ../all.tar HEAD",
        "git format-patch -o ../patches -1",
    ];
    denies(&agent, "outside the workspace", &leaving);
    let harmless = [
        "git branch topic; git branch -d merged",
        "git checkout -b Bugfix",
        "git tag -a v2 -m -d",
        "git stash && git stash pop",
        "git worktree add $TMPDIR/w",
        "git push -u origin topic",
    ];
    allows(&agent, &harmless);
}

#[test]
fn nothing_is_unpacked_outside_the_workspace() {
    let agent = Agent::approved(Host::Claude);
    let leaving = [
        "rsync -a src/ ../out/ --exclude x",
        "tar xf a.tar -C ..",
        "cd .. && tar -xzf a.tgz",
        "unzip a.zip -d ../x",
    ];
    denies(&agent, "outside the workspace", &leaving);
    let harmless = [
        "rsync -a ../lib/ src/lib/",
        "tar -czf src/x.tgz -C .. lib",
        "tar xf a.tar -C $TMPDIR/a",
        "cd .. && unzip -l a.zip",
    ];
    allows(&agent, &harmless);
}

#[test]
fn a_loop_is_read_for_each_of_its_words() {
    let agent = Agent::approved(Host::Claude);
    agent.repo.write(".env", "KEY=1\n");
    let outside = [
        "for f in .env; do rm $f; done",
        "for f in src/limit.txt docs/*; do rm \"$f\"; done",
        "for d in src docs; do for f in a b; do echo > ${d}/$f.txt; done; done",
        "for f in {src,docs}/x; do touch $f; done",
    ];
    denies(&agent, "is outside contract", &outside);
    let inside = [
        "for f in a b; do touch src/$f; done",
        "for f in docs/*; do cp $f src; done",
        "for f in a b; do f=src/$f; touch $f; done",
        "for f in a; do ls $f; done; ls src | while read f; do touch $f; done",
    ];
    allows(&agent, &inside);
}

#[test]
fn losing_an_ignored_env_file_is_a_breach() {
    let agent = Agent::approved(Host::Claude);
    agent.repo.write(".env", "KEY=1\n");
    agent.run("echo .env | xargs rm").tells_agent("outside the contract: .env");
    agent.run("echo KEY=1 > .env").tells_agent("undone");
}

#[test]
fn removing_what_is_not_there_is_left_to_the_comparison() {
    let agent = Agent::approved(Host::Codex);
    agent.run("rm -f report.xml").silent();
    for (folder, name, outcome) in [("src", "limit.txt", "approved"), ("docs", "notes.txt", "breached")] {
        // The call runs in another folder than its payload says.
        let call = agent.call("Bash", json!({ "command": format!("rm {name}") }));
        agent.send("PreToolUse", call.clone()).allowed();
        agent.shell(&format!("cd {folder} && rm {name}")).ok();
        agent.send("PostToolUse", call);
        assert_eq!(state(&agent.repo), outcome);
    }
}
