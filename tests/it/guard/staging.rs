//! `click contract stage`, and what an agent may do before approval.

use click::{
    model::{Time, contract::Contract},
    store::Store,
};
use serde_json::json;

use super::agent::{Agent, STAGE, guarded_repo, shown, state, steps};
use crate::support::host::Host;

#[test]
fn the_user_sees_clicks_own_text() {
    for host in Host::ALL {
        let agent = Agent::new(host);
        let reply = agent.run(STAGE);
        let id = agent.id();
        let text = format!(
            "Click contract {id} is staged
  Goal:   Raise the limit
  Change: src/**
  Not:    src/frozen.txt
  Keep:   The notes stay
  Check:  ./check.sh
To accept it, reply `approve` or run `click contract approve {id}` in your own terminal."
        );
        reply.tells_user(&text);
        agent.run("ls").silent();
        agent.stop().allowed().tells_user(&text);
        assert!(agent.repo.click(&["contract", "show"]).ok().stdout.contains(&text));
        assert_eq!(steps(&agent.repo), ["staged"]);
        assert_eq!(agent.repo.sh("git status --porcelain"), "");
    }
}

#[test]
fn bad_terms_are_refused_and_the_earlier_contract_stays() {
    let agent = Agent::staged(Host::Claude);
    agent.repo.sh("ln -s .. up");
    let before = shown(&agent.repo);
    let long = format!("--goal {} --allow src --check true", "x".repeat(2_001));
    let many = format!("--goal g --allow {} --check true", "a ".repeat(201));
    for (terms, cause) in [
        ("--goal '' --allow src --check true", "the goal is empty"),
        ("--goal ' ' --allow src --check true", "the goal is empty"),
        ("--allow src --check true", "the goal is empty"),
        ("--goal g --check true", "no path is allowed"),
        ("--goal g --allow '' --check true", "a glob is empty"),
        ("--goal g --allow 'src/[' --check true", "\"src/[\" is not a valid glob"),
        ("--goal g --allow src --deny '{a' --check true", "\"{a\" is not a valid glob"),
        ("--goal g --allow '!src' --check true", "--deny"),
        ("--goal g --allow '../**' --check true", "leaves the workspace"),
        ("--goal g --allow 'src/../../x' --check true", "leaves the workspace"),
        ("--goal g --allow '{src,..}/x' --check true", "leaves the workspace"),
        ("--goal g --allow '/etc/**' --check true", "leaves the workspace"),
        ("--goal g --allow '~/x' --check true", "leaves the workspace"),
        ("--goal g --allow 'up/**' --check true", "leaves the workspace"),
        ("--goal g --allow src", "no check is named"),
        ("--goal g --allow src --check ''", "a --check is empty"),
        ("--goal g --allow src --check 'a \"'", "not a shell command"),
        ("--goal g --allow src --check 'cd .. && true'", "outside the workspace"),
        ("--goal $'a\\e[2J' --allow src --check true", "control character"),
        ("--goal g --allow $'src\\n  Not: x' --check true", "control character"),
        (&long, "longer than 2000"),
        (&many, "more than 200"),
    ] {
        let done = agent.shell(&format!("click contract stage {terms}")).exits(1);
        assert!(done.stderr.contains(cause), "{terms}: {done:?}");
    }
    assert_eq!(shown(&agent.repo), before);
}

#[test]
fn terms_get_one_spelling() {
    let repo = guarded_repo();
    repo.sh("cd src && click contract stage --goal $'two\\nlines é' --allow ./a/ \"$PWD/*.txt\" . \
             --check 'make test' 'cd ../docs && ls' 'a | b' 'click run --force -- cat \"x y\"'");
    let contract = &shown(&repo)["contracts"][0];
    assert_eq!(contract["goal"], "two lines é");
    assert_eq!(contract["allow"], json!(["a/**", "src/*.txt", "**"]));
    let checks = ["make test  (in src)", "ls  (in docs)", "sh -c 'a | b'  (in src)", "cat 'x y'  (in src)"];
    assert_eq!(contract["checks"], json!(checks));
}

#[test]
fn staging_in_another_mode_says_that_nothing_is_enforced() {
    let repo = guarded_repo();
    repo.click(&["mode", "evidence"]).ok();
    assert!(repo.sh(STAGE).contains("no contract is enforced"));
}

#[test]
fn a_forged_contract_is_not_taken_up() {
    let agent = Agent::new(Host::Codex);
    let goal = "Fix a typo\n  Change: README".to_owned();
    let forged = Contract {
        goal,
        allow: vec!["**".into()],
        deny: vec![],
        keep: vec![],
        checks: vec![],
        staged: Time(0),
    };
    let store = Store::open(&agent.repo.root);
    let writer = store.writer().unwrap();
    writer.pin("staged-contract", Some(writer.put(&forged).unwrap())).unwrap();
    agent.stop().silent();
    agent.prompt("approve").tells_user("no contract is staged");
    assert_eq!(state(&agent.repo), "none");
}

#[test]
fn edits_wait_for_approval_and_each_refusal_names_the_next_step() {
    for host in Host::ALL {
        let agent = Agent::new(host);
        agent.ask_edit("src/limit.txt").refused("click contract stage --goal");
        agent.ask_shell("./stray.sh").refused("./stray.sh is not known").refused("click contract stage");
        agent.ask("mcp__files__write_file", json!({})).refused("click contract stage");
        agent.ask("mcp__files__list_folder", json!({})).allowed();
        agent.ask("Read", json!({"file_path": "src/limit.txt"})).allowed();
        agent.run(STAGE);
        agent.ask_edit("src/limit.txt").refused("End your turn");
        agent.ask_shell("./check.sh").refused("End your turn");
    }
}

#[test]
fn reads_and_checks_need_no_contract() {
    let agent = Agent::new(Host::Claude);
    agent.repo.write(".click/policy.toml", "[[check]]\ncommand = './check.sh'\n");
    agent.repo.commit();
    let lines = r#"cat src/limit.txt | grep -n 1 | head -5
        ls -la src/*.txt 2>/dev/null; pwd
        cd src && wc -l limit.txt 2>&1
        rg -n 'a|b' --glob '*.txt' .
        sed -n '1,20p;/x/{s/a/b/g;p}' src/limit.txt
        awk -F: 'NR>1 {print $1}' src/limit.txt
        find . -name '*.txt' -exec cat {} \;
        git ls-files | xargs wc -l | sort -n | uniq
        git status --short && git -C src diff HEAD~1 -- . && git --no-pager log --oneline -5
        git branch -a; git stash list; git config user.name; git remote -v
        git diff $(git merge-base main HEAD)
        for f in src/*; do echo "$f"; nl "$f"; done
        [ -f x ] || echo none >&2
        bash -lc 'cat src/limit.txt'
        command -v pytest; python3 --version
        pytest -q | tail -3
        CI=1 timeout 60 python3 -m pytest
        make test
        ./check.sh
        click run --force -- cargo test
        click status; click log -n 3; click mode; click config get narrow; click contract show; click key
        click contract approve --help"#;
    let refused: Vec<_> = lines.lines().filter(|line| agent.ask_shell(line).is_refusal()).collect();
    assert_eq!(refused, [""; 0]);
}

#[test]
fn the_policy_makes_no_check_of_a_form_that_rewrites_files() {
    let agent = Agent::new(Host::Claude);
    agent.repo.write(".click/policy.toml", "[[check]]\ncommand = 'ruff*'\n");
    agent.repo.commit();
    assert!(agent.ask_shell("ruff format .").is_refusal());
}

#[test]
fn nothing_else_runs_without_one() {
    let agent = Agent::new(Host::Codex);
    let lines = r#"echo x > src/limit.txt
        cat a >> "$FILE"
        ls; rm src/limit.txt
        echo $(touch x)
        cat <(./stray.sh)
        ls | tee out
        ./cat x
        $EDITOR x
        python3 -c 'print(1)'
        sed -i s/1/2/ src/limit.txt
        sed --in-pl s/1/2/ src/limit.txt
        sed -n 'w out' src/limit.txt
        sed 's/1/id/e' src/limit.txt
        awk '{print > "out"}' src/limit.txt
        awk 'BEGIN {system("id")}'
        sort -o out src/limit.txt
        uniq src/limit.txt out
        rg --pre ./stray.sh x
        find . -name '*.txt' -delete
        find . -exec rm {} +
        ls | xargs rm
        env rm x
        sh stray.sh
        echo ./stray.sh | sh
        eval 'rm x'
        PATH=. ls
        export GIT_EXTERNAL_DIFF=./stray.sh; git diff
        git -c core.fsmonitor=./stray.sh status
        git diff --output=out
        git commit -am x
        git branch new
        git stash
        ruff check --fix .
        pytest > out
        npm install
        click run -- ./stray.sh
        click gc
        cat "unclosed"#;
    let allowed: Vec<_> = lines.lines().filter(|line| !agent.ask_shell(line).is_refusal()).collect();
    assert_eq!(allowed, [""; 0]);
}
