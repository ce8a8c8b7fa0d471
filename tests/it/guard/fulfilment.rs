//! The Stop hook, and the end of a contract.

use serde_json::json;

use super::agent::{Agent, shown, state, steps};
use crate::support::{host::Host, toolbox};

const RUN: &str = "click run --no-split -- ./check.sh";

#[test]
fn the_agent_is_sent_back_until_each_check_has_passed_for_the_final_tree() {
    for host in Host::ALL {
        let agent = Agent::new(host);
        agent.agree("--allow src --check ./check.sh 'cd docs && grep -q notes notes.txt | cat'");
        agent.shell(RUN).exits(1);
        agent.stop().refused(RUN);
        agent.run("echo 2 > src/limit.txt");
        agent.run(RUN);
        agent.run("echo 3 >> src/limit.txt");
        agent.stop().refused(RUN).refused("sh -c");
        for missing in shown(&agent.repo)["contracts"][0]["missing"].as_array().unwrap() {
            agent.run(missing["command"].as_str().unwrap());
        }
        agent.stop().allowed().tells_user("is fulfilled");
        assert_eq!(state(&agent.repo), "fulfilled");
        assert_eq!(steps(&agent.repo), ["staged", "approved", "fulfilled"]);
        agent.ask_edit("src/limit.txt").refused("fulfilled and closed");
        agent.stop().silent();
    }
}

#[test]
fn it_is_sent_back_three_times_in_a_turn() {
    let agent = Agent::approved(Host::Claude);
    for _ in 0..3 {
        agent.stop().refused(RUN);
    }
    agent.stop().allowed().tells_user("NOT fulfilled: ./check.sh has not passed");
    assert_eq!(state(&agent.repo), "approved");
    agent.prompt("go on");
    agent.stop().refused(RUN);
}

#[test]
fn a_check_that_cannot_be_reused_counts_by_its_real_run() {
    let agent = Agent::approved(Host::Codex);
    agent.repo.write(".click/policy.toml", "[[check]]\ncommand = './check.sh'\nalways_run = true\n");
    agent.repo.commit();
    agent.run("echo 2 > src/limit.txt");
    agent.run(RUN);
    agent.stop().allowed().tells_user("is fulfilled");
}

#[test]
fn a_proposal_excuses_only_the_turn_that_made_it() {
    let agent = Agent::approved(Host::Claude);
    agent.run("click contract stage --goal wider --allow '**' --check true");
    agent.stop().allowed();
    agent.prompt("no, stay within the first one");
    agent.stop().refused(RUN);
}

#[test]
fn a_breach_keeps_it_unfulfilled() {
    let agent = Agent::approved(Host::Claude);
    agent.run("echo 2 > src/limit.txt");
    agent.run("./stray.sh");
    agent.shell(RUN).ok();
    agent.stop().refused("docs/notes.txt");
}

#[test]
fn stopping_before_the_first_change_keeps_the_contract() {
    let agent = Agent::new(Host::Claude);
    agent.agree("--allow src --check true");
    agent.run("click run --no-split -- true");
    agent.stop().allowed().tells_user("stays in force");
    agent.stop().silent();
    agent.ask_edit("src/limit.txt").allowed();
}

#[test]
fn the_contract_survives_resume_and_compaction() {
    for host in Host::ALL {
        let agent = Agent::approved(host);
        agent.send("PreCompact", json!({}));
        for source in ["compact", "resume", "clear"] {
            agent
                .send("SessionStart", json!({ "source": source }))
                .tells_agent("Raise the limit")
                .tells_agent(RUN);
            agent.ask_edit("src/limit.txt").allowed();
            agent.ask_edit("docs/notes.txt").refused("is outside");
        }
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_split_suite_does_not_fulfil() {
    for check in ["pytest -q", "python -m unittest"] {
        let mut agent = Agent::new(Host::Claude);
        agent.repo.prepend_path(toolbox::python313());
        let test = |body: &str| {
            format!(
                "import time, unittest\nclass Case(unittest.TestCase):\n    def test_it(self):\n        {body}\n"
            )
        };
        agent.repo.write("test_a.py", test("time.sleep(1)"));
        agent.repo.write("test_b.py", test("assert int(open('src/limit.txt').read())"));
        agent.agree(&format!("--allow src --check '{check}'"));
        agent.run(&format!("click run --auto -- {check}"));
        agent.run("echo 2 > src/limit.txt");
        agent.run(&format!("click run --auto -- {check}"));
        assert_eq!(agent.repo.log()[0]["tests"], json!({"ran": 1, "reused": 1, "skipped": 0}), "{check}");
        let whole = format!("click run --no-split -- {check}");
        agent.stop().refused(&whole);
        agent.run(&whole);
        agent.stop().allowed().tells_user("is fulfilled");
    }
}

#[test]
fn a_negated_check_keeps_its_sense() {
    let agent = Agent::new(Host::Claude);
    agent.agree("--allow src --check '! grep -q 1 src/limit.txt'");
    agent.run("echo 2 > src/limit.txt");
    agent.run(shown(&agent.repo)["contracts"][0]["missing"][0]["command"].as_str().unwrap());
    agent.stop().allowed().tells_user("is fulfilled");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn an_edit_that_no_test_runs_still_lets_it_be_fulfilled() {
    let mut agent = Agent::new(Host::Claude);
    agent.repo.prepend_path(toolbox::python313());
    agent.repo.write("lib.py", "X = 1\n");
    agent.repo.write("test_a.py", "import lib\ndef test_it(): pass\n");
    agent.agree("--allow lib.py --check 'pytest -q'");
    agent.run("click run --no-split -- pytest -q");
    agent.run("echo '# x' >> lib.py");
    agent.run("click run --no-split -- pytest -q");
    agent.stop().allowed().tells_user("is fulfilled");
}
