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
fn packages_are_covered_behind_their_links_and_after_a_link_has_moved() {
    let script = "const fs = require('fs');
const find = (name) => { try { return require.resolve(name); } catch {} };
require('dep');
find('own/unbuilt');
for (const version of ['one', 'two']) {
  fs.mkdirSync('build/node_modules', { recursive: true });
  fs.rmSync('build/node_modules/moved', { force: true });
  fs.symlinkSync(`../../${version}`, 'build/node_modules/moved');
  fs.readFileSync('build/node_modules/moved/data.txt');
  fs.readFileSync(`build/node_modules/moved/below-${version}/data.txt`);
  find(`./build/node_modules/moved/absent`);
}
import('own/unbuilt').catch(() => import('dep/lib/b.js'));";
    let mut repo = project(&[
        ("main.cjs", script),
        ("package.json", "{}"),
        ("own/package.json", r#"{"exports": {"./unbuilt": "./dist/unbuilt.js"}}"#),
        ("node_modules/.pnpm/dep/node_modules/dep/package.json", r#"{"main": "lib/a"}"#),
        (
            "node_modules/.pnpm/dep/node_modules/dep/lib/a.js",
            "require('./b'); require('./inner'); require('peer');",
        ),
        ("node_modules/.pnpm/dep/node_modules/dep/lib/b.js", "require('peer');"),
        ("node_modules/.pnpm/dep/node_modules/dep/lib/inner/package.json", r#"{"main": "c.js"}"#),
        ("node_modules/.pnpm/dep/node_modules/dep/lib/inner/c.js", "require('peer'); require('../b');"),
        ("node_modules/.pnpm/node_modules/peer/index.js", ""),
    ]);
    repo.sh("ln -s .pnpm/dep/node_modules/dep ../own node_modules
        for it in one two; do mkdir -p $it/below-$it; touch $it/data.txt $it/below-$it/data.txt; done");
    assert!(assert_covered(&mut repo, &["node", "main.cjs"], "rm -rf build") > 15);
    let inputs = observe(&repo, &["node", "main.cjs"]).unwrap().inputs;
    for file in ["one/below-one/data.txt", "two/data.txt", "two/below-two/data.txt", "own/dist/unbuilt.js"] {
        assert!(inputs.iter().any(|input| input.path.to_string() == file), "{file}");
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_file_that_takes_the_number_of_a_probes_descriptor_stays_as_the_run_wrote_it() {
    let script = "import os
own = os.open('written.txt', os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
for number in range(own + 1, 300): os.dup2(own, number)
os.makedirs('build/a')
open('read.txt').close()";
    let mut repo = project(&[("take.py", script), ("read.txt", "")]);
    assert_covered(&mut repo, &["python", "take.py"], "rm -rf build written.txt");
    assert_eq!(std::fs::read(repo.root.join("written.txt")).unwrap(), b"");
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
