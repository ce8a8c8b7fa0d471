//! xdist, whose workers report in no fixed order.

use super::{add_modules, append, counts, project_with_plugins, rewrite};

const SERIAL: &[&str] = &["pytest", "-q"];
const PARALLEL: &[&str] = &["pytest", "-q", "-n", "2"];

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn workers_share_results_with_a_serial_run() {
    let repo = add_modules(project_with_plugins(&[]));
    repo.ask(SERIAL).exits(0);
    rewrite(&repo, "b");
    assert!(counts(repo.ask(PARALLEL).exits(0), 2, 4).done.stdout.contains("6 passed"));
    counts(repo.ask(&["pytest", "-x"]).exits(0), 0, 6);
    repo.write("b.py", "def one():\n    return 22\n");
    assert!(repo.ask(PARALLEL).exits(1).done.stdout.contains("1 failed, 5 passed"));
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn one_worker_gives_the_verdict_of_the_whole_order() {
    let argv = ["pytest", "-q", "-n", "1"];
    let repo = add_modules(project_with_plugins(&[("app.py", "LEFT = []\n")]));
    append(&repo, "test_a.py", "import app\ndef test_leaves(): app.LEFT.append(1)\n");
    repo.ask(&argv).exits(0);
    append(&repo, "test_c.py", "import app\ndef test_needs(): assert app.LEFT == [1]\n");
    repo.ask(&argv).exits(0);
    append(&repo, "test_b.py", "import app\ndef test_adds(): app.LEFT.append(2)\n");
    repo.ask(&argv).exits(1);
    repo.run(&argv).exits(1);
}
