//! Each way in which Python and Node.js reach a file, under both observers.

use super::{assert_covered, observe, project};
use crate::support::Repo;

/// Each script reads the files in `in/`, and writes below `build/`.
fn with_inputs(script: (&str, &str)) -> Repo {
    let repo = project(&[script, ("package.json", "{}")]);
    let names = regex::Regex::new(r"in/[\w/.]*\w\.(txt|cjs|mjs|py)").unwrap();
    names.find_iter(script.1).for_each(|name| repo.write(name.as_str(), ""));
    repo.sh("ln -s target.txt in/link; touch in/target.txt");
    repo
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn pythons_calls_are_covered() {
    let mut repo = with_inputs(("calls.py", include_str!("scripts/calls.py")));
    repo.sh("python -c 'import sqlite3; sqlite3.connect(\"in/data.db\").execute(\"create table t (a)\")'");
    assert!(assert_covered(&mut repo, &["python", "calls.py"], "rm -rf build") > 30);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn nodes_calls_are_covered() {
    let mut repo = with_inputs(("calls.cjs", include_str!("scripts/calls.cjs")));
    repo.write("node_modules/dep/package.json", r#"{"exports": "./dist/a.js"}"#);
    repo.write("node_modules/dep/dist/package.json", r#"{"type": "module"}"#);
    repo.write("node_modules/dep/dist/a.js", "");
    repo.write("in/module/package.json", r#"{"main": "main.cjs"}"#);
    assert!(assert_covered(&mut repo, &["node", "--env-file=in/env.txt", "calls.cjs"], "rm -rf build") > 30);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_process_and_its_children_find_their_variables_as_they_are_bare() {
    // A project that spells the variable does not get the runners' helper, which stays in sight of a mere script.
    let python = "import os, subprocess, sys
os.getenv('PYTHONPATH')
print(sorted((name, value) for name, value in os.environ.items() if name != 'CLICK_RECORDING'), sys.path[1:], flush=True)
if len(sys.argv) == 1: subprocess.run([sys.executable, 'show.py', 'child'], env={}); subprocess.run('node show.cjs; python show.py child', shell=True)
try: os.stat('absent')
except OSError as error: print(error.__traceback__.tb_next, os.stat, os.stat in os.supports_fd)";
    let node = "const { CLICK_RECORDING, ...env } = process.env;\nconsole.log(Object.entries(env).sort(), process.execArgv);";
    let mut repo = project(&[("show.py", python), ("show.cjs", node)]);
    for (path, options) in [(None, None), (Some("lib"), Some("--no-warnings")), (Some(""), Some(""))] {
        path.into_iter().for_each(|path| repo.set("PYTHONPATH", path));
        options.into_iter().for_each(|options| repo.set("NODE_OPTIONS", options));
        let argv = &["python", "show.py"];
        assert_eq!(repo.ask(argv).exits(0).done.stdout, repo.run(argv).stdout);
    }
    assert_eq!(observe(&repo, &["python", "show.py"]).unwrap().gap, None);
}
