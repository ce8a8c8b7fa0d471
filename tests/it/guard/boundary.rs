//! What is denied beforehand under an approved contract.

use serde_json::json;

use super::agent::{Agent, steps};
use crate::support::host::Host;

#[test]
fn edit_tools_stay_inside() {
    for host in Host::ALL {
        let agent = Agent::approved(host);
        agent.repo.sh(
            "ln -s ../docs src/out; ln -s ../docs/new.txt src/dangling; ln -s src in; ln -s ../.. src/up",
        );
        for path in ["src/limit.txt", "src/new/é b.txt", "docs/../src/x", "in/x"] {
            agent.ask_edit(path).allowed();
        }
        for (path, cause) in [
            ("docs/notes.txt", "docs/notes.txt is outside contract"),
            ("src2/x", "src2/x is outside contract"),
            ("src/frozen.txt", "src/frozen.txt is denied by contract"),
            ("src/../docs/x", "docs/x is outside"),
            ("src/missing/../../docs/x", "docs/x is outside"),
            ("src/out/notes.txt", "docs/notes.txt is outside"),
            ("src/out/../Makefile", "Makefile is outside"),
            ("src/dangling", "docs/new.txt is outside"),
            ("src/up/x", "outside the workspace"),
            ("../x", "outside the workspace"),
        ] {
            agent.ask_edit(path).refused(cause);
        }
        assert_eq!(steps(&agent.repo).iter().filter(|step| *step == "denied").count(), 10);
    }
}

#[test]
fn every_kind_of_edit_counts() {
    let claude = Agent::approved(Host::Claude);
    claude.ask("Edit", json!({"file_path": "docs/notes.txt"})).refused("wider contract");
    claude.ask("NotebookEdit", json!({"notebook_path": "docs/a.ipynb"})).refused("docs/a.ipynb");
    claude.ask("NotebookEdit", json!({"notebook_path": "src/a.ipynb"})).allowed();
    claude.ask("Write", json!({})).refused("cannot tell which files");
    claude.ask_edit("../home/.claude/plans/plan.md").allowed();

    let codex = Agent::approved(Host::Codex);
    codex.ask_patch("*** Delete File: docs/notes.txt").refused("docs/notes.txt");
    codex.ask_patch("*** Update File: src/limit.txt\n*** Move to: docs/limit.txt").refused("docs/limit.txt");
    codex.ask_patch("*** Update File: docs/notes.txt\n*** Move to: src/notes.txt").refused("docs/notes.txt");
    codex.ask_patch("*** Add File: src/a\n+x\n*** Add File: b\n+x").refused("b is outside");
    codex.ask_patch("*** Update File: src/limit.txt\n*** Move to: src/cap.txt").allowed();
}

#[test]
fn shell_writes_inside_are_allowed() {
    let agent = Agent::approved(Host::Claude);
    agent.repo.sh("mkdir src/sub __pycache__; touch src/sub/a __pycache__/a; ln -s ../docs src/out");
    let lines = r#"echo 2 > src/limit.txt 2>/dev/null
        cd src; echo 2 >> limit.txt
        cp docs/notes.txt src/
        cp -r docs src/copy
        mv src/limit.txt src/sub
        mkdir -p src/a/b && cp docs/notes.txt src/a/b
        rm -rf src/sub __pycache__
        rm src/l*.txt src/{a,b}.txt
        rm src/out
        sed -i.bak -e 's/a/docs/' src/limit.txt
        sed -i '' s/a/b/ src/limit.txt
        cat docs/notes.txt | tee -a src/log
        chmod +x src/limit.txt
        touch -r docs/notes.txt src/x
        ln -s ../docs/notes.txt src/link
        git checkout HEAD -- src/limit.txt
        git restore --staged docs/notes.txt
        git checkout -b work && git add -A && git commit -m 'rm docs'
        python3 tool.py "$OUT""#;
    let refused: Vec<_> = lines.lines().filter(|line| agent.ask_shell(line).is_refusal()).collect();
    assert_eq!(refused, [""; 0]);
}

#[test]
fn shell_writes_outside_are_denied() {
    let agent = Agent::approved(Host::Codex);
    agent.repo.sh("ln -s ../docs src/out; ln -s ../docs/notes.txt src/link");
    let lines = r#"echo x > docs/notes.txt
        echo x &>> docs/new
        { ls; } > out
        cd src && echo x > ../out
        cd missing/../src/x; touch y
        cd ~/.config && echo x > y
        echo x > src/link
        echo x > src/out/new
        echo x > ~/x
        echo x > "$HOME/x"
        f=docs/x; touch $f
        touch {src,docs}/x
        rm docs/notes.txt
        /bin/rm -rf -- docs
        rm -rf src
        rm -r src/out/
        rm src/*.txt
        rm */notes.txt
        mv docs/notes.txt src/
        mv src/limit.txt docs
        cp src/limit.txt .
        cp -t docs src/limit.txt
        cp src/limit.txt src/link
        ln docs/notes.txt src/hard
        install -m 644 src/limit.txt docs/x
        mkdir elsewhere
        sed -i s/a/b/ src/limit.txt docs/notes.txt
        sed -Ei.bak -e s/a/b/ docs/notes.txt
        perl -pi -e s/a/b/ docs/notes.txt
        echo x | tee -a src/log docs/notes.txt
        truncate -s 0 docs/notes.txt
        dd if=src/limit.txt of=docs/x
        chmod -x check.sh
        find docs -name '*.txt' -delete
        find docs -type f -exec rm {} +
        env A=1 nice -n 5 rm docs/notes.txt
        bash -c 'cd docs && rm notes.txt'
        click run -- rm docs/notes.txt
        git checkout -- docs/notes.txt
        git checkout docs
        git checkout HEAD~1 docs/notes.txt
        git checkout .
        git checkout other
        git -C docs restore notes.txt
        git restore '*.txt'
        git rm docs/notes.txt
        git mv src/limit.txt docs/
        git reset --hard
        git clean -fd
        git stash
        git merge other
        git config core.hooksPath x"#;
    let diff = "--- a/docs/notes.txt\n+++ b/docs/notes.txt\n@@ -1 +1 @@\n-notes\n+x\n";
    agent.repo.write("src/change.diff", diff);
    let patches = [format!("git apply <<'EOF'\n{diff}EOF"), "patch -p1 < src/change.diff".into()];
    let lines = lines.lines().chain(patches.iter().map(String::as_str)).chain(["git apply src/change.diff"]);
    let allowed: Vec<_> = lines.filter(|line| !agent.ask_shell(line).is_refusal()).collect();
    assert_eq!(allowed, [""; 0]);
}

#[test]
fn globs_mean_what_the_manual_says() {
    let agent = Agent::new(Host::Claude);
    agent.agree("--allow docs '*.md' 'src/*.txt' 'lib/*/gen/**' 'app/[id]/x' --deny '*.lock' --check true");
    for path in ["docs/a/b", "README.md", "src/a.txt", "lib/a/gen/b/c", "app/[id]/x"] {
        agent.ask_edit(path).allowed();
    }
    for path in ["src/a.md", "src/a/b.txt", "docs/a/b.lock", "docs2"] {
        agent.ask_edit(path).refused("contract");
    }
    agent.ask_shell("mkdir -p lib lib/a lib/a/gen/b").allowed();
    agent.ask_shell("mkdir lib/a/other").refused("lib/a/other");
}

#[test]
fn no_contract_covers_the_users_settings() {
    let agent = Agent::new(Host::Claude);
    agent.repo.sh("mkdir .codex; ln -s ../src/codex.toml .codex/config.toml");
    agent.agree("--allow '**' .click/policy.toml --check true");
    agent.ask_shell("git stash").allowed();
    agent.ask_edit(".claude/commands/review.md").allowed();
    for (path, what) in [
        (".click/policy.toml", "Click's policy"),
        (".click/refs/log", "Click's own"),
        ("../home/.config/click/config.toml", "Click's own"),
        ("../home/.local/state/click/workspaces/x/mode", "Click's own"),
        (".claude/settings.json", "host's settings"),
        (".claude/settings.local.json", "host's settings"),
        (".claude/scheduled_tasks.json", "host's settings"),
        (".codex/hooks.json", "host's settings"),
        ("src/codex.toml", "host's settings"),
        ("../home/.claude/settings.json", "host's settings"),
        ("../home/.codex/config.toml", "host's settings"),
        (".git/hooks/pre-commit", "git's own"),
    ] {
        agent.ask_edit(path).refused(what);
        agent.ask_shell(&format!("echo x > {path}")).refused(what);
    }
    for line in
        ["rm -rf .click", "rm -rf .", "git -C ../other reset --hard", "rm -r .codex", "ln -s src .claude"]
    {
        agent.ask_shell(line).refused("no contract covers");
    }
}

#[test]
fn subagents_and_calls_in_other_folders_are_held_to_it() {
    let agent = Agent::approved(Host::Codex);
    agent.send("SessionStart", json!({"source": "resume"}));
    let mut call = agent.call("Bash", json!({"command": "rm notes.txt"}));
    (call["cwd"], call["agent_id"]) = (json!(agent.repo.root.join("docs")), json!("helper"));
    agent.send("PreToolUse", call.clone()).refused("docs/notes.txt is outside");
    call["cwd"] = json!(agent.repo.scratch);
    agent.send("PreToolUse", call).refused("outside the workspace");
}
