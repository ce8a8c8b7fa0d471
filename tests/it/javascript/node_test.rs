//! `node --test`.

use super::{BOTH, PAIR, Project, having_run};

fn project(line: &str) -> Project {
    with("main", line)
}

fn with(packages: &str, line: &str) -> Project {
    let project = Project::with(packages, line, &PAIR[..2]);
    for (name, value) in [("a", 1), ("b", 2)] {
        let test = format!(
            "const {{ it }} = require('node:test');
            it('{name}', () => require('assert').equal(require('./{name}.cjs').f(), {value}));\n"
        );
        project.repo.write(format!("{name}.test.js"), test);
    }
    project
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn nodes_own_runner_reruns_only_what_changed() {
    let project = project("node --test");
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
fn full_a_module_that_waits_for_ever_has_failed() {
    let project = project("node --test");
    project.repo.write("ends.test.mjs", "import { it } from 'node:test';\nawait it('ends', () => {});");
    project.repo.write("waits.test.mjs", "await new Promise(() => {});");
    project.answers_as_bare().exits(1);
    project.edit("b.cjs", "2", "1 + 1").runs_as_bare(&["b.test.js", "waits.test.mjs"]).exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_file_sees_what_an_earlier_one_has_just_written() {
    let project = project("node --test --test-concurrency=1");
    project.repo.write("a.test.js", "require('fs').writeFileSync('out', '1');");
    project
        .repo
        .write("b.test.js", "require('assert').equal(require('fs').readFileSync('out', 'utf8'), '1');");
    project.runs(BOTH);
    project.edit("a.test.js", "'1'", "'2'").runs_as_bare(BOTH).exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_files_that_share_a_process_see_nothing_of_the_helper() {
    let project = project("node --test --test-isolation=none");
    project.edit(
        "a.test.js",
        "it('a'",
        "require('assert').equal(process.env.NODE_OPTIONS, undefined);\nit('a'",
    );
    project.answers_as_bare().exits(0);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_c8_gets_the_coverage_of_the_files_that_hold() {
    let mut project = with("plugins", "node --test");
    project.edit("package.json", "node --test", "c8 --check-coverage --functions 75 --lines 0 node --test");
    project.line = "npm test".into();
    project.edit("a.cjs", "1;", "1;\nexports.unused = () => 0;");
    project.repo.write("c.cjs", "exports.f = () => 3;\nexports.f();");
    project.repo.write("c.test.js", "require('child_process').execFileSync(process.execPath, ['c.cjs']);");
    project.runs_as_bare(&["a.test.js", "b.test.js", "c.test.js"]).exits(0);
    project.edit("b.cjs", "2", "4 / 2").runs_as_bare(&["b.test.js", "c.test.js"]).exits(0);
    let thread = "const thread = new (require('worker_threads').Worker)('./c.cjs');
        thread.on('message', () => thread.unref());";
    project.repo.write("c.test.js", thread);
    let stays = "require('worker_threads').parentPort?.postMessage(setInterval(Date, 1000) && 1);";
    project.edit("c.cjs", "exports.f();", &format!("exports.f();\n{stays}"));
    project.runs_as_bare(&["c.test.js"]).exits(0);
    project.edit("b.cjs", "4 / 2", "1 + 1").runs_as_bare(&["b.test.js", "c.test.js"]).exits(0);
    project.edit("b.cjs", "1;", "1;\nexports.unused = () => 0;");
    project.runs_as_bare(&["b.test.js", "c.test.js"]).exits(1);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn each_file_depends_on_a_way_that_another_took_first() {
    let reads = |path: &str| format!("require('fs').readFileSync('{path}');");
    let starts = "require('child_process').execFileSync('./tool');".to_owned();
    for (first, second, edit) in [
        (reads("link/data"), reads("link/data"), "ln -sfn empty link"),
        (reads("link/data"), reads("link/below/data"), "ln -sfn empty link"),
        (reads("empty/../full/data"), reads("empty/../full/below/data"), "rmdir empty"),
        (starts.clone(), starts, "cp /bin/false interpreter"),
    ] {
        let project = project("node --test --test-concurrency=1");
        project.repo.write("a.test.js", first);
        project.repo.write("b.test.js", second);
        project.repo.sh("mkdir -p empty full/below; touch full/data full/below/data; ln -s full link
            cp /bin/true interpreter; echo \"#!$PWD/interpreter\" > tool; chmod +x tool");
        project.runs(BOTH);
        project.repo.sh(edit);
        project.runs_as_bare(BOTH).exits(1);
    }
}
