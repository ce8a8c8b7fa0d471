//! `node --test` and Mocha.

use super::{BOTH, PAIR, Project, having_run};

fn project(packages: &str, line: &str, head: &str) -> Project {
    let project = Project::with(packages, line, &PAIR[..2]);
    for (name, value) in [("a", 1), ("b", 2)] {
        let test = format!(
            "{head}it('{name}', () => require('assert').equal(require('./{name}.cjs').f(), {value}));\n"
        );
        project.repo.write(format!("{name}.test.js"), test);
    }
    project
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn nodes_own_runner_reruns_only_what_changed() {
    let project = project("main", "node --test", "const { it } = require('node:test');\n");
    assert_eq!(project.runs(BOTH).entry["tests"]["ran"], 2);
    project.edit("b.cjs", "2", "3").runs_as_bare(&["b.test.js"]).exits(1);
    project.edit("b.cjs", "3", "2");
    having_run(project.ask("npm test -- a.test.js"), &[]).exits(0);

    project.edit("a.test.js", "it('a'", "process.on('exit', () => { process.exitCode = 1; });\nit('a'");
    project.runs_as_bare(&["a.test.js"]).exits(1);
    project.edit("b.cjs", "2", "1 + 1").runs_as_bare(BOTH).exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_mochas_files_share_a_process() {
    let project = project("plugins", "mocha a.test.js b.test.js", "");
    project.ask(&project.line).exits(0);
    assert!(project.repo.ask_with(&["--auto"], &["npm", "test"]).exits(0).entry.is_object());
    project.ask(&project.line).reused();
    project.edit("a.test.js", "it(", "require('./b.cjs').f = () => 3;\nit(").answers_as_bare().exits(1);
}
