//! What concerns a whole run: coverage, projects, reporters and filters.

use super::{BOTH, JEST, PAIR, PASSES, Project, VITEST, having_run};

#[test]
#[ignore = "runs with tests/run --full"]
fn full_coverage_and_its_thresholds_count_the_files_that_hold() {
    let vitest = |provider| {
        format!(
            "{VITEST} --coverage.enabled --coverage.provider={provider} --coverage.thresholds.functions=100"
        )
    };
    let jest = |provider| {
        format!(
            r#"{JEST} --coverage --coverageProvider={provider} --coverageThreshold={{"global":{{"functions":100}}}}"#
        )
    };
    let (imports, requires) = ("import { f } from './X.js';", "const { f } = require('./X.js');");
    for (line, load, export) in [
        (vitest("v8"), imports, "export const f"),
        (vitest("istanbul"), imports, "export const f"),
        (jest("babel"), requires, "exports.f"),
        (jest("v8"), requires, "exports.f"),
    ] {
        let project = Project::with("plugins", &line, &[]);
        for name in ["a", "b"] {
            project.repo.write(
                format!("{name}.js"),
                format!("{export} = (it) => {{\n  if (it) {{\n    return 0;\n  }}\n  return 1;\n}};\n"),
            );
            let test = format!("{}\ntest('it', () => expect(f()).toBe(1));\n", load.replace('X', name));
            project.repo.write(format!("{name}.test.js"), test);
        }
        project.runs(BOTH);
        project.edit("b.js", "return 1", "return 2 - 1").runs_as_bare(&["b.test.js"]).exits(0);
        project
            .edit("b.js", "};", "};\nfunction unused() {\n  return 2;\n}")
            .runs_as_bare(&["b.test.js"])
            .exits(1);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_file_has_a_result_in_each_of_its_projects() {
    let vitest = "export default { test: { projects: [
        { test: { name: 'all', globals: true, testTimeout: 6e5 } },
        { test: { name: 'some', globals: true, testTimeout: 6e5, include: ['a.test.js'] } },
    ] } };";
    let jest = "module.exports = { projects: [{ displayName: 'all' }, { displayName: 'some', testRegex: '/a.test.js$' }] };";
    for (line, config) in [("vitest run", ("vitest.config.mjs", vitest)), (JEST, ("jest.config.js", jest))] {
        let project = Project::new(line, &[PAIR, &[config]].concat());
        project.runs(BOTH);
        assert_eq!(project.edit("b.cjs", "2", "3").runs_as_bare(&["b.test.js"]).entry["tests"]["reused"], 4);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_vitests_refusal_of_projects_stands_although_one_of_them_holds() {
    let config = "const project = (name, maxWorkers) => ({ test: { name, globals: true, include: [`${name}.test.js`], maxWorkers } });
        export default { test: { projects: [project('a', 2), project('b', 4)] } };";
    let project = Project::new("vitest run", &[PAIR, &[("vitest.config.mjs", config)]].concat());
    project.ask("vitest run a.test.js").exits(0);
    project.answers_as_bare().exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_reporters_get_every_file() {
    for (line, flags) in [(VITEST, "--reporter=json --outputFile=out"), (JEST, "--json --outputFile=out")] {
        let project = Project::new(line, PAIR);
        project.runs(BOTH);
        having_run(project.ask(&format!("{line} {flags}")), &[]).exits(0);
        let report: serde_json::Value = serde_json::from_str(&project.repo.read("out")).unwrap();
        assert_eq!(["numPassedTests", "numPendingTests"].map(|count| &report[count]), [2, 1]);
        assert_eq!(report["snapshot"]["matched"], 1);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_test_that_is_picked_by_name_runs_without_its_neighbours() {
    let leans =
        "let state;\ntest('first', () => { state = 1; });\ntest('second', () => expect(state).toBe(1));\n";
    for line in [VITEST, JEST] {
        let mut project = Project::new(line, &[("a.test.js", leans), ("b.test.js", PASSES)]);
        project.runs(BOTH);
        project.line = format!("{line} -t second");
        project.answers_as_bare().exits(1);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_vitests_pardon_of_an_empty_suite_lasts_for_one_run() {
    let project =
        Project::new(VITEST, &[("a.test.js", "describe('empty', () => {});"), ("b.test.js", PASSES)]);
    project.ask(&format!("{VITEST} --passWithNoTests")).exits(0);
    project.answers_as_bare().exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_bail_ends_the_run_and_keeps_what_passed() {
    for line in [VITEST, JEST].map(|line| format!("{line} --bail=1")) {
        let project = Project::new(&line, PAIR);
        project.runs(BOTH);
        having_run(project.edit("b.cjs", "2", "3").ask(&line), &["b.test.js"]).exits(1);
        project.edit("b.cjs", "3", "1 + 1").runs_as_bare(&["b.test.js"]);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_what_a_test_lists_or_finds_missing_is_an_input() {
    let lists =
        "test('lists', async () => expect(await require('fs').promises.readdir('data')).toHaveLength(1));";
    let globs = "test('globs', () => expect(Object.keys(import.meta.glob('./data/*'))).toHaveLength(1));";
    let imports = "test('misses', async () => { const name = './data/two.js'; await expect(import(name)).rejects.toThrow(); });";
    let requires = "test('misses', () => expect(() => require('./data/two')).toThrow());";
    let threads = format!("{VITEST} --pool=threads");
    for (line, test) in
        [(JEST, lists), (&threads, lists), (VITEST, globs), (VITEST, imports), (JEST, requires)]
    {
        let project = Project::new(line, &[("a.test.js", PASSES), ("b.test.js", test), ("data/one.txt", "")]);
        project.runs(BOTH);
        project.repo.write("data/two.js", "");
        project.ask(line).exits(1);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_new_mock_anywhere_reruns_jest() {
    let real = "test('is real', () => expect(require('picocolors').isMock).toBeUndefined());";
    let project = Project::new(JEST, &[("a.test.js", real), ("b.test.js", PASSES)]);
    project.runs(BOTH);
    project.repo.write("far/away/__mocks__/picocolors.js", "exports.isMock = true;\n");
    project.ask(JEST).exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_an_error_that_typecheck_finds_in_a_source_costs_no_other_file() {
    let project = Project::new(&format!("{VITEST} --typecheck"), PAIR);
    project.repo.write("tsconfig.json", r#"{"compilerOptions": {"types": [], "lib": ["es5"]}}"#);
    project.repo.write("c.test-d.ts", "declare const test: any;\ntest('types', () => {});\n");
    project.repo.write("wrong.ts", "export const n: number = '';\n");
    project.runs_as_bare(&["a.test.js", "b.test.js", "c.test-d.ts"]).exits(1);
    project.edit("wrong.ts", "''", "1").runs_as_bare(&["c.test-d.ts"]).exits(0);
    project.edit("tsconfig.json", "[]", r#"["missing"]"#).answers_as_bare().exits(1);
    project.edit("b.cjs", "2", "1 + 1").runs_as_bare(&["b.test.js", "c.test-d.ts"]).exits(1);
}
