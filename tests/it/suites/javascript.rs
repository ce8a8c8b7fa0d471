//! Vitest and Jest, by test file.

use super::{ALWAYS_SPLIT, lines_starting, split, whole};
use crate::support::{Done, Repo, toolbox};

const VITEST: &str = "vitest run --globals --testTimeout=600000";
const JEST: &str = "jest --testTimeout=600000";
const NPM_TEST: &[&str] = &["npm", "test"];
const PASSES: &str = "test('passes', () => {});\n";
const FAILS: &str = "test('fails', () => expect(1).toBe(2));\n";

fn project(script: &str, files: &[(&str, &str)]) -> Repo {
    project_with("main", script, files)
}

fn project_with(packages: &str, script: &str, files: &[(&str, &str)]) -> Repo {
    let manifest = format!(r#"{{"name": "sample", "license": "MIT", "scripts": {{"test": "{script}"}}}}"#);
    let mut repo = Repo::new(&[files, &[ALWAYS_SPLIT, ("package.json", &manifest)]].concat());
    toolbox::use_node(&mut repo, packages);
    repo.prepend_path(repo.root.join("node_modules/.bin"));
    repo
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// The status, the counts, each failure's title and what a package manager adds.
fn gist(done: &Done) -> (i32, Vec<String>) {
    let starts =
        ["Test Files", "Test Suites", "Tests", "Snapshots", "Errors", "●", "FAIL  ", "> ", "$ ", "error "];
    let mut lines = lines_starting(done, &starts);
    lines.sort();
    (done.code, lines)
}

fn follows_edits(script: &str, import: fn(&str) -> String) {
    let test = |name: &str| {
        format!("{};\ntest('{name}', () => expect(value).toBe(1));\ntest.todo('later');\n", import(name))
    };
    let repo = project(script, &[("a.test.js", &test("a")), ("ba.test.js", &test("ba"))]);
    repo.write("deep/c.test.js", "test.skip('skipped', () => {});\n");
    repo.sh(r#"echo '{"value": 1}' | tee a.json ba.json"#);
    let first = split(repo.ask(NPM_TEST), &["a.test.js", "ba.test.js", "deep/c.test.js"], &[]);
    assert_eq!(gist(&first.done), gist(&repo.run(NPM_TEST).ok()));

    repo.write("a.json", r#"{"value": 2}"#);
    repo.write("ba.test.js", "throw new Error('cannot load');\n");
    let failing = split(repo.ask(NPM_TEST), &["a.test.js", "ba.test.js"], &["deep/c.test.js"]);
    assert_eq!(gist(&failing.done), gist(&repo.run(NPM_TEST).exits(1)));
    assert_eq!(gist(&repo.ask(NPM_TEST).reused().done), gist(&failing.done));
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn vitest_reruns_only_what_changed_and_answers_as_it_does_bare() {
    follows_edits(VITEST, |name| format!("import {{ value }} from './{name}.json'"));
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn jest_reruns_only_what_changed_and_answers_as_it_does_bare() {
    follows_edits(JEST, |name| format!("const {{ value }} = require('./{name}.json')"));
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_files_come_and_go_without_disturbing_the_others() {
    for script in [VITEST, JEST] {
        let repo =
            project(script, &[("a.test.js", PASSES), ("ba.test.js", PASSES), ("deep/c.test.js", PASSES)]);
        split(repo.ask(NPM_TEST), &["a.test.js", "ba.test.js", "deep/c.test.js"], &[]).exits(0);
        repo.write("a.test.js", FAILS);
        split(repo.ask(NPM_TEST), &["a.test.js"], &["ba.test.js", "deep/c.test.js"]).exits(1);

        // Only the reused failure can fail this run.
        repo.sh("mkdir other && mv deep/c.test.js other/d.test.js && rm -r deep ba.test.js");
        repo.write("new.test.js", PASSES);
        split(repo.ask(NPM_TEST), &["new.test.js", "other/d.test.js"], &["a.test.js"]).exits(1);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_vitest_3_and_jest_29_are_split() {
    for script in [VITEST, JEST] {
        let repo = project_with("older", script, &[("a.test.js", PASSES), ("b.test.js", PASSES)]);
        split(repo.ask(NPM_TEST), &["a.test.js", "b.test.js"], &[]).exits(0);
        repo.write("b.test.js", FAILS);
        let failing = split(repo.ask(NPM_TEST), &["b.test.js"], &["a.test.js"]);
        assert_eq!(gist(&failing.done), gist(&repo.run(NPM_TEST).exits(1)));
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_vitest_runs_a_file_in_each_of_its_projects_and_what_a_test_globs_is_an_input() {
    let config = "export default { test: { projects: [
        { test: { name: 'all', globals: true, testTimeout: 6e5 } },
        { test: { name: 'some', globals: true, testTimeout: 6e5, include: ['a.test.js'] } },
    ] } };";
    let globs = "test('globs', () => expect(Object.keys(import.meta.glob('./data/*'))).toHaveLength(1));";
    let files =
        [("vitest.config.mjs", config), ("a.test.js", PASSES), ("b.test.js", globs), ("data/one.txt", "")];
    let mut repo = project("vitest run", &files);
    // This changes the default reporter.
    repo.set("AI_AGENT", "test");
    let first = split(repo.ask(&["yarn", "test"]), &["a.test.js", "b.test.js"], &[]);
    assert_eq!(gist(&first.done), gist(&repo.run(&["yarn", "test"]).ok()));
    assert_eq!(lines_starting(&first.done, &["Test Files"]), ["Test Files  3 passed (3)"]);

    repo.write("data/two.txt", "");
    split(repo.ask(&["yarn", "test"]), &["b.test.js"], &["a.test.js"]).exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_jest_runs_a_file_in_each_of_its_projects_and_what_a_test_lists_is_an_input() {
    let config = "module.exports = { projects: [{ displayName: 'all' }, { displayName: 'some', testRegex: '/a.test.js$' }] };";
    let lists = "test('lists', (done) => require('fs').readdir('data', { withFileTypes: true }, (_, all) => done(all[1])));";
    let files =
        [("jest.config.js", config), ("a.test.js", PASSES), ("b.test.js", lists), ("data/one.txt", "")];
    let mut repo = project(JEST, &files);
    repo.set("AI_AGENT", "test");
    let first = split(repo.ask(&["pnpm", "test"]), &["a.test.js", "b.test.js"], &[]);
    assert_eq!(gist(&first.done), gist(&repo.run(&["pnpm", "test"]).ok()));
    assert_eq!(lines_starting(&first.done, &["Test Suites"]), ["Test Suites: 3 passed, 3 total"]);

    repo.write("data/two.txt", "");
    split(repo.ask(&["pnpm", "test"]), &["b.test.js"], &["a.test.js"]).exits(1);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_new_mock_anywhere_reruns_jest() {
    let real = "test('is real', () => expect(require('picocolors').isMock).toBeUndefined());";
    let repo = project(JEST, &[("a.test.js", real), ("b.test.js", PASSES)]);
    split(repo.ask(&words(JEST)), &["a.test.js", "b.test.js"], &[]).exits(0);
    repo.write("far/away/__mocks__/picocolors.js", "exports.isMock = true;\n");
    split(repo.ask(&words(JEST)), &["a.test.js", "b.test.js"], &[]).exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_file_run_by_name_counts_unless_the_name_matches_another() {
    let repo = project(JEST, &[("a.test.js", PASSES), ("ba.test.js", PASSES)]);
    for name in ["a.test.js", "ba.test.js"] {
        whole(repo.ask(&[&words(JEST)[..], &[name]].concat())).exits(0);
    }
    let answer = split(repo.ask(&words(JEST)), &["a.test.js"], &["ba.test.js"]).done;
    let expected = ["Test Suites: 2 passed, 2 total", "Ran all test suites."];
    assert_eq!(lines_starting(&answer, &["Test Suites", "Ran"]), expected);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_configuration_that_concerns_the_whole_run_rules_a_split_out() {
    let setup = "module.exports = () => {};";
    for (script, file, text, why) in [
        (VITEST, "vitest.config.mjs", "export default { test: { isolate: false } };", "not isolated"),
        (JEST, "jest.config.json", r#"{"globalSetup": "./setup.js"}"#, "globalSetup"),
        (JEST, "__snapshots__/gone.test.js.snap", "", "a snapshot file is obsolete"),
    ] {
        let repo = project(
            script,
            &[("a.test.js", PASSES), ("b.test.js", PASSES), ("setup.js", setup), (file, text)],
        );
        whole(repo.ask(&words(script)));
        repo.write("a.test.js", "");
        let explained = repo.click(&[&["why", "--"], &words(script)[..]].concat());
        assert!(explained.stdout.contains(why), "{explained:#?}");
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_script_that_drops_the_helper_is_run_whole_and_once() {
    let counts = "test('counts', () => require('fs').appendFileSync('runs.txt', 'x'));";
    let script = format!("NODE_OPTIONS=--no-warnings {JEST}");
    let repo = project(&script, &[("a.test.js", counts), ("b.test.js", PASSES)]);
    whole(repo.ask(NPM_TEST)).exits(0);
    assert_eq!(repo.read("runs.txt"), "x");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_files_that_share_a_port_are_run_whole_and_tests_see_nothing_of_the_helper() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let listens = format!(
        "test('listens', (done) => {{
            const server = require('net').createServer().on('error', done);
            server.listen({port}, '127.0.0.1', () => server.close(done));
        }});"
    );
    let looks = "test('looks', () => expect(JSON.stringify([process.env, process.argv])).not.toMatch(/CLICK_JS|preload|-step/));";
    let repo = project(JEST, &[("a.test.js", looks), ("b.test.js", &listens)]);
    let command = [&words(JEST)[..], &["--maxWorkers=1"]].concat();
    split(repo.ask(&command), &["a.test.js", "b.test.js"], &[]).exits(0);
    repo.write("a.test.js", &listens);
    repo.write("b.test.js", format!("{listens}\n"));
    whole(repo.ask(&command)).ran("split-unsafe").naming(&port.to_string()).exits(0);
}
