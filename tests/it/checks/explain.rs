//! `click why` and `click status`.

use click::model::Reason;
use serde_json::Value;

use super::{CHECK, with_script};
use crate::support::{Repo, toolbox};

#[test]
fn why_and_status_tell_without_running() {
    let repo = with_script("echo run >> $TMPDIR/runs; grep -q 1 data", &[("data", "1")]);
    let why = || repo.click(&["why", "--", "./check"]).ok().stdout;
    let status = || repo.click(&["status"]).ok().stdout;
    assert!(why().contains("no-receipt") && status().contains("No check"));
    repo.ask(CHECK);
    assert!(why().starts_with("reuse") && status().starts_with("holds  ./check"));
    repo.write("data", "2");
    assert!(
        why().contains("input-changed: data")
            && status().starts_with("stale  ./check  [input-changed: data]")
    );
    let json: Value = serde_json::from_str(&repo.click(&["why", "--json", "--", "./check"]).stdout).unwrap();
    assert_eq!(
        (&json["groups"][0]["decision"], &json["groups"][0]["detail"]),
        (&"run".into(), &"data".into())
    );
    assert_eq!((repo.read("../tmp/runs").as_str(), repo.log().len()), ("run\n", 1));
    repo.ask(CHECK);
    assert!(status().starts_with("fails"));
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn why_names_a_changed_constant_once_however_tests_reach_it() {
    let tests = "import shop\ndef test_low(): assert shop.low()\ndef test_high(): assert shop.high()\n";
    let shop = "LIMIT = 1\ndef low(): return LIMIT\ndef high(): return LIMIT + 1\n";
    let mut repo = Repo::new(&[("shop.py", shop), ("test_shop.py", tests)]);
    repo.prepend_path(toolbox::python313());
    repo.ask(&["pytest", "-q"]).exits(0);
    repo.write("shop.py", shop.replace("= 1", "= 20"));
    let printed = repo.click(&["why", "--", "pytest", "-q"]).ok().stdout;
    assert!(
        printed.starts_with("run   2 tests in test_shop.py\n      input-changed: LIMIT in shop.py\n"),
        "{printed}"
    );
}

#[test]
fn the_manual_lists_every_reason() {
    let manual = include_str!("../../../docs/reference.md");
    for reason in Reason::ALL {
        assert!(manual.contains(&format!("| `{reason}` |")), "docs/reference.md lacks {reason}");
    }
}

#[test]
fn a_program_in_place_of_a_subcommand_gets_the_way_to_run_it() {
    let said = with_script("true", &[]).click(&["make", "test"]).exits(2).stderr;
    assert!(said.contains("click run -- make"), "{said}");
}
