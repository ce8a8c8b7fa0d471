//! Package scripts as they are, and the many ways to ask for the same files.

use serde_json::json;

use super::{BOTH, JEST, PAIR, PASSES, Project, VITEST, having_run};

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_result_serves_every_spelling_and_outlasts_a_stash() {
    for line in [VITEST, JEST] {
        let project = Project::new(line, PAIR);
        having_run(project.ask("npm test"), BOTH).exits(0);
        for spelling in ["npm run test", "npm test -- a.test.js", &format!("npx {line}"), line] {
            having_run(project.ask(spelling), &[]).exits(0);
        }
        project.edit("a.cjs", "1", "2 - 1").runs(&["a.test.js"]);
        project.repo.sh("git stash -q");
        having_run(project.ask(&format!("{line} a.test.js")), &[]).exits(0);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_file_that_reads_what_a_wrapper_sets_depends_on_it() {
    let reads = "test('reads', () => expect(process.env.npm_lifecycle_event).toBe('test'));";
    for line in [VITEST, JEST] {
        let project = Project::new(line, &[("a.test.js", PASSES), ("b.test.js", reads)]);
        project.ask("npm test").exits(0);
        project.runs_as_bare(&["b.test.js"]).exits(1);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_chain_runs_as_it_is_written() {
    let mut project = Project::new("npm test", PAIR);
    let scripts =
        json!({"pretest": "node --check b.cjs", "test": format!("node gate.cjs && {JEST} && echo done")});
    project.repo.write("package.json", json!({"scripts": scripts}).to_string());
    project.repo.write("gate.cjs", "process.exitCode = 0;");
    project.runs(BOTH);
    assert!(project.edit("b.cjs", "2", "1 + 1").runs(&["b.test.js"]).done.stdout.ends_with("done\n"));
    project.line = "npm test --silent".into();
    project.edit("gate.cjs", "0", "3").answers_as_bare().exits(3);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_what_a_script_builds_first_is_held_against_the_present() {
    for line in [VITEST, JEST] {
        let built = "test('built', () => expect(require('./out/a.cjs').f()).toBe(1));";
        let mut project = Project::new(
            &format!("mkdir -p out && cp a.cjs out && {line}"),
            &[PAIR[0], ("a.test.js", built), ("b.test.js", PASSES)],
        );
        project.line = "npm test".into();
        project.runs(BOTH);
        project.edit("b.test.js", "passes", "still passes").runs(&["b.test.js"]);
        project.edit("a.cjs", "1", "2").runs_as_bare(&["a.test.js"]).exits(1);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_each_package_of_a_workspace_has_its_own_runner() {
    for line in ["pnpm -r test", "npm test --workspaces", "yarn workspaces run test"] {
        let mut project = Project::new(
            line,
            &[("pnpm-workspace.yaml", "packages: [one, two]\nverifyDepsBeforeRun: false\n")],
        );
        project
            .repo
            .write("package.json", json!({"private": true, "workspaces": ["one", "two"]}).to_string());
        for (name, script) in [("one", VITEST), ("two", JEST)] {
            let manifest = json!({"name": name, "version": "1.0.0", "scripts": {"test": script}});
            project.repo.write(format!("{name}/package.json"), manifest.to_string());
            PAIR.iter().for_each(|(file, text)| project.repo.write(format!("{name}/{file}"), text));
        }
        project.repo.set("CI", "1");
        project.runs(&["one/a.test.js", "one/b.test.js", "two/a.test.js", "two/b.test.js"]);
        project.edit("two/b.cjs", "2", "3").runs_as_bare(&["two/b.test.js"]).exits(1);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_tests_see_nothing_of_the_helper() {
    let looks = "test('looks', () => {
        expect(JSON.stringify([process.env, process.argv, process.execArgv])).not.toMatch(/CLICK_JS|click-run/);
        expect(process.env.NODE_OPTIONS).toBe(process.env.EXPECTED);
    });";
    let in_workers = format!("{JEST} --maxWorkers=2 --workerIdleMemoryLimit=2GB");
    let defaulted = format!("EXPECTED=--no-warnings NODE_OPTIONS=${{NODE_OPTIONS:---no-warnings}} {JEST}");
    for script in [VITEST, &format!("{VITEST} --pool=threads"), JEST, &in_workers, &defaulted] {
        let project = Project::new(script, &[("a.test.js", looks), ("b.test.js", PASSES)]);
        having_run(project.ask("npm test"), BOTH).exits(0);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_the_folder_that_yarn_makes_for_each_script_costs_no_file() {
    let mut project = Project::new(VITEST, PAIR);
    project.repo.set("BERRY_BIN_FOLDER", "/tmp/xfs-1");
    project.runs(BOTH);
    project.repo.set("BERRY_BIN_FOLDER", "/tmp/xfs-2");
    project.runs(&[]);
}
