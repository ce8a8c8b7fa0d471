//! Test files that are not as apart as their runner would have them.

use super::{BOTH, JEST, PASSES, Project, VITEST};

/// Has either runner take its files one by one, by name.
const IN_ORDER: &[(&str, &str)] = &[
    (
        "vitest.config.mjs",
        "import { existsSync } from 'node:fs';
        class ByName { shard(all) { return all; } sort(all) { return all.toSorted((a, b) => a.moduleId.localeCompare(b.moduleId)); } }
        export default { test: { fileParallelism: false, sequence: { sequencer: ByName }, globalSetup: existsSync('setup.cjs') ? 'setup.cjs' : [] } };",
    ),
    (
        "jest.config.js",
        "module.exports = { maxWorkers: 1, testSequencer: './order.cjs', globalSetup: require('fs').existsSync('setup.cjs') ? './setup.cjs' : undefined };",
    ),
    (
        "order.cjs",
        "module.exports = class { cacheResults() {} sort(all) { return all.toSorted((a, b) => a.path.localeCompare(b.path)); } };",
    ),
];

fn in_order(line: &str, a: &str, b: &str, more: &[(&str, &str)]) -> Project {
    let project = Project::new(line, &[IN_ORDER, &[("a.test.js", a), ("b.test.js", b)], more].concat());
    project.runs(BOTH);
    project
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_files_that_share_a_worker_all_run() {
    let (sets, gets) =
        ("test('a', () => { globalThis.it = 1; });", "test('b', () => expect(globalThis.it).toBe(1));");
    let project = in_order(&format!("{VITEST} --no-isolate"), sets, gets, &[]);
    project.edit("b.test.js", "'b'", "'c'").runs_as_bare(BOTH).exits(0);
    project.edit("a.test.js", "1", "2").runs_as_bare(BOTH).exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_patch_that_jest_leaves_on_a_built_in_module_reaches_the_files_that_held() {
    for holder in ["require('os')", "require('fs').promises", "require('events').prototype", "performance"] {
        let project =
            in_order(JEST, PASSES, &format!("test('b', () => expect({holder}.flag).toBeUndefined());"), &[]);
        project.edit("a.test.js", "{}", &format!("{{ {holder}.flag = 1; }}")).runs_as_bare(BOTH).exits(1);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_file_that_one_writes_and_another_takes_has_both_run() {
    let writes = "test('a', () => require('fs').writeFileSync('out', '1'));";
    let takes = "test('b', () => { expect(require('fs').readFileSync('out', 'utf8')).toBe('1'); require('fs').rmSync('out'); });";
    for line in [VITEST, JEST] {
        let project = in_order(line, writes, takes, &[]);
        project.edit("b.test.js", "'b'", "'c'").runs_as_bare(BOTH).exits(0);
        project.edit("a.test.js", "'1'", "'2'").runs_as_bare(BOTH).exits(1);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_file_that_starts_to_write_reaches_one_that_held() {
    for line in [VITEST, JEST] {
        let project = in_order(
            line,
            PASSES,
            "test('b', () => expect(require('fs').existsSync('out')).toBe(false));",
            &[],
        );
        project.edit("a.test.js", "{}", "require('fs').writeFileSync('out', '')").runs_as_bare(BOTH).exits(1);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_files_that_talk_to_the_server_of_a_global_setup_all_run() {
    let setup = "module.exports = () => new Promise((done) => {
        let count = 0;
        require('net').createServer((socket) => socket.end(String(++count))).listen('\\0' + process.cwd(), done).unref();
    });";
    let counts = |count| {
        format!(
            "test('it', async () => expect(await require('stream/consumers').text(require('net').connect('\\0' + process.cwd()))).toBe('{count}'));"
        )
    };
    for line in [VITEST, JEST] {
        let project = in_order(line, &counts(1), &counts(2), &[("setup.cjs", setup)]);
        project.repo.write("c.test.js", PASSES);
        project.ask(line).exits(0);
        project.edit("b.test.js", "'it'", "'other'").runs_as_bare(BOTH).exits(0);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_file_that_talks_to_its_own_server_holds() {
    let setup = "module.exports = () => { require('os').networkInterfaces(); };";
    let talks = "test('a', async () => {
        const server = require('net').createServer((socket) => socket.end('1')).listen(0, '127.0.0.1');
        await require('events').once(server, 'listening');
        await require('stream/consumers').text(require('net').connect(server.address().port, '127.0.0.1'));
        server.close();
    });";
    let project = in_order(JEST, talks, PASSES, &[("setup.cjs", setup)]);
    project.edit("b.test.js", "passes", "still passes").runs(&["b.test.js"]);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_an_error_outside_any_test_is_not_forgotten() {
    let rejects = "test('a', async () => { Promise.reject(new Error('stray')); await new Promise((done) => setTimeout(done, 50)); });";
    let logs_late = "test('a', () => { require('timers').setTimeout(() => console.log('late'), 1500); });";
    for (line, test) in [(VITEST, rejects), (&format!("{JEST} --runInBand"), logs_late)] {
        let project = Project::new(line, &[("a.test.js", test), ("b.test.js", PASSES)]);
        project.answers_as_bare().exits(1);
        project.edit("b.test.js", "passes", "still passes").answers_as_bare().exits(1);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_jest_still_ends_a_worker_with_a_leaked_timer() {
    let leaks = "test('a', () => { setInterval(() => {}, 1000); });";
    let line = format!("{JEST} --maxWorkers=2 --no-cache");
    let project = Project::new(&line, &[("a.test.js", leaks), ("b.test.js", PASSES)]);
    project.runs(BOTH);
    project.edit("a.test.js", "'a'", "'c'").runs(&["a.test.js"]);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_module_that_jests_environment_imports_counts_for_every_file() {
    let environment = |load: &str| {
        format!("class extends TestEnvironment {{ async setup() {{ this.global.VALUE = {load}.f(); }} }};")
    };
    let imports = "import { TestEnvironment } from 'jest-environment-node';";
    let requires = "const { TestEnvironment } = require('jest-environment-node');";
    let lazily = environment("(await import('./value.mjs'))");
    for packages in ["main", "older"] {
        for (name, text) in [
            (
                "own.mjs",
                format!("{imports} import * as it from './value.mjs'; export default {}", environment("it")),
            ),
            ("own.cjs", format!("{requires} module.exports = {lazily}")),
        ] {
            let test = format!(
                "/** @jest-environment ./{name} */
                import {{ other }} from './value.mjs';
                test('it', () => expect(VALUE + other()).toBe(1));"
            );
            let project = Project::with(
                packages,
                &format!("env NODE_OPTIONS=--experimental-vm-modules {JEST} -i --testMatch=**/*.test.mjs"),
                &[
                    (name, &text),
                    ("value.mjs", "export function f() { return 1; }\nexport function other() { return 0; }"),
                    ("a.test.mjs", &test),
                    ("b.test.mjs", &test),
                ],
            );
            project.runs(&["a.test.mjs", "b.test.mjs"]);
            project.edit("a.test.mjs", "'it'", "'renamed'").runs(&["a.test.mjs"]);
            project.edit("value.mjs", "1", "2").runs_as_bare(&["a.test.mjs", "b.test.mjs"]).exits(1);
        }
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_an_installed_environment_that_a_file_names_costs_no_reuse() {
    for packages in ["main", "older"] {
        let project = Project::with(packages, JEST, super::PAIR);
        project.edit("a.test.js", "test(", "/**\n * @jest-environment node\n */\ntest(").runs(BOTH);
        project.edit("b.cjs", "2", "1 + 1").runs(&["b.test.js"]);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_file_that_only_names_a_module_needs_it_to_be_there() {
    let mocks = "jest.mock('./x.js', () => ({}));\ntest('b', () => {});";
    let imports = "vi.mock('./x.js', () => ({}));\ntest('b', () => import(['./x', 'js'].join('.')));";
    for (line, loads, names) in [(JEST, "require('./x.js');", mocks), (VITEST, "import './x.js';", imports)] {
        let first = format!("{loads}\n{PASSES}");
        let files = [("x.js", ""), ("a.test.js", &first), ("b.test.js", names), ("c.test.js", PASSES)];
        let project = Project::new(line, &files);
        project.runs(&["a.test.js", "b.test.js", "c.test.js"]);
        project.repo.sh("rm c.test.js; echo 'void 0;' > x.js");
        project.runs(&["a.test.js"]);
        project.repo.sh("mv x.js y.js");
        project.edit("a.test.js", "./x", "./y").answers_as_bare().exits(1);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_source_that_jests_environment_or_resolver_reads_counts_whole() {
    let text = "require('fs').readFileSync('a.cjs', 'utf8')";
    let environment = format!(
        "module.exports = class extends require('jest-environment-node').TestEnvironment {{
            constructor(...all) {{ super(...all); if ({text}.includes('edited')) throw new Error(); }}
        }};"
    );
    let resolver = format!(
        "module.exports = (name, options) =>
            options.defaultResolver(name === './b.cjs' && {text}.includes('edited') ? './a.cjs' : name, options);"
    );
    for (flag, own) in [("--env", environment), ("--resolver", resolver)] {
        let project = Project::new(&format!("{JEST} {flag}=./own.cjs"), super::PAIR);
        project.repo.write("own.cjs", own);
        project.runs(BOTH);
        project.edit("b.cjs", "2", "1 + 1").runs(&["b.test.js"]);
        project.edit("a.cjs", ";", "; // edited").answers_as_bare().exits(1);
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_transforms_inputs_count_for_an_installed_module() {
    let transform = "let value;
        exports.process = (text) => ({ code: text.replace('VALUE', (value ??= require('fs').readFileSync('value'))) });
        exports.getCacheKey = () => String(Math.random());";
    let settings = "module.exports = { transform: { 'js$': './transform.cjs' }, transformIgnorePatterns: ['/node_modules/(?!raw)', 'transform'] };";
    let project = Project::new(
        JEST,
        &[
            ("transform.cjs", transform),
            ("jest.config.cjs", settings),
            ("value", "1"),
            ("a.test.js", "test('a', () => expect(require('./in/node_modules/raw')).toBe(1));"),
            ("b.test.js", PASSES),
            ("in/node_modules/raw/index.js", "module.exports = VALUE;"),
        ],
    );
    project.runs(BOTH);
    project.edit("b.test.js", "passes", "holds").runs(&["b.test.js"]);
    project.edit("value", "1", "2").runs_as_bare(&["a.test.js"]).exits(1);
}
