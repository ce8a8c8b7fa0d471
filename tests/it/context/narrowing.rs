//! Narrowing from end to end, with the real Vitest and Jest.

use serde_json::{Value, json};

use crate::support::{
    Answer, Repo,
    host::{Conversation, Host, edit, shell, tool},
    toolbox,
};

#[derive(Clone, Copy)]
enum Runner {
    Vitest,
    Jest,
}

/// `b.js` imports `a.js`. `c.js` stands apart, and its test also reads `data.txt`.
fn project(runner: Runner) -> Repo {
    let (script, import): (_, fn(&str) -> String) = match runner {
        Runner::Vitest => ("vitest run --globals", |name| format!("import {name} from './{name}.js';\n")),
        Runner::Jest => ("jest", |name| format!("const {name} = require('./{name}.js');\n")),
    };
    let export = |value: &str| match runner {
        Runner::Vitest => format!("export default {value};\n"),
        Runner::Jest => format!("module.exports = {value};\n"),
    };
    let test = |name: &str, value: &str| {
        format!("{}test('{name}', () => expect({name}).toBe({value}));\n", import(name))
    };
    let mut repo = Repo::new(&[
        ("package.json", &json!({"name": "app", "scripts": {"test": script}}).to_string()),
        ("a.js", &format!("const value = 1;\n{}", export("value"))),
        ("b.js", &(import("a") + &export("a + 1"))),
        ("c.js", &export("'3'")),
        ("data.txt", "3"),
        ("a.test.js", &test("a", "1")),
        ("b.test.js", &test("b", "2")),
        ("c.test.js", &test("c", "process.getBuiltinModule('fs').readFileSync('data.txt', 'utf8')")),
    ]);
    toolbox::use_node(&mut repo, "main");
    repo
}

fn narrowed(repo: &Repo) -> Answer {
    repo.ask_with(&["--narrow"], &["npm", "test"])
}

/// The test files of the newest request that got this decision.
fn files(repo: &Repo, decision: &str) -> Vec<String> {
    let groups = repo.log()[0]["groups"].as_array().unwrap().clone();
    let chosen = groups.iter().filter(|group| group["decision"] == decision);
    let mut files: Vec<String> = chosen
        .flat_map(|group| group["files"].as_array().unwrap())
        .map(|file| file.as_str().unwrap().into())
        .collect();
    files.sort();
    files
}

/// Codex hands a command back unfinished after 30 s, which a busy machine can take.
fn to_the_end(host: Host, line: &str) -> Value {
    let script = format!(
        "// @exec: {{\"yield_time_ms\": 120000}}
         let run = await tools.exec_command({{cmd: {line:?}}}), output = run.output;
         while (run.session_id) {{
           run = await tools.write_stdin({{session_id: run.session_id, chars: ''}});
           output += run.output;
         }}
         text({{...run, output}})"
    );
    if host == Host::Codex { tool("exec", script.into()) } else { shell(line) }
}

fn an_agents_suite_is_narrowed(host: Host, runner: Runner, line: &str) {
    let repo = project(runner);
    repo.click(&["config", "set", "new_errors", "false"]).ok();
    let mut conversation = Conversation::new(&repo, host);
    let turn = conversation
        .say("test", &[edit("a.js", "const value = 1;", "const value = 2;"), to_the_end(host, line)]);
    assert_eq!(turn.calls[1].shows("narrowed").shows("CLICK_ALL_TESTS=1").exit_code(), Some(1));
    assert_eq!(files(&repo, "ran"), ["a.test.js", "b.test.js"]);
    assert_eq!(files(&repo, "skipped"), ["c.test.js"]);

    let turn = conversation.say("all", &[to_the_end(host, &format!("CLICK_ALL_TESTS=1 {line}"))]);
    assert_eq!(turn.calls[0].lacks("narrowed").exit_code(), Some(1));
    assert!(files(&repo, "skipped").is_empty());
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_claude_with_vitest() {
    an_agents_suite_is_narrowed(Host::Claude, Runner::Vitest, "npx vitest run --globals");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn claude_with_jest() {
    an_agents_suite_is_narrowed(Host::Claude, Runner::Jest, "npm test");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_codex_with_vitest() {
    an_agents_suite_is_narrowed(Host::Codex, Runner::Vitest, "npm test");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_codex_with_jest() {
    an_agents_suite_is_narrowed(Host::Codex, Runner::Jest, "npx jest");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_by_default_only_a_failure_ends_a_request_early() {
    let all = ["a.test.js", "b.test.js", "c.test.js"];
    for (data, edit, ran) in [
        ("wrong", "echo >> a.js", &all[..]),
        ("3", "echo >> a.js", &all),
        ("3", "sed -i s/1/2/ a.js", &all[..2]),
    ] {
        let repo = project(Runner::Jest);
        repo.write("data.txt", data);
        repo.commit();
        repo.sh(edit);
        let answer = repo.ask_with(&["--auto"], &["npm", "test"]).exits(repo.run(&["npm", "test"]).code);
        assert_eq!(files(&repo, "ran"), ran);
        assert_eq!(files(&repo, "skipped"), all[ran.len()..]);
        assert_eq!(answer.done.stderr.contains("skipped 1 of 3 test files"), ran.len() == 2);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_setting_skips_after_a_pass_too() {
    let repo = project(Runner::Jest);
    repo.sh("click config set narrow_skip true; echo >> a.js");
    repo.ask_with(&["--auto"], &["npm", "test"]).exits(0);
    assert_eq!(files(&repo, "skipped"), ["c.test.js"]);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_skipped_file_is_not_a_pass() {
    let repo = project(Runner::Jest);
    repo.write("data.txt", "wrong");
    repo.commit();
    repo.sh("echo >> a.js");
    narrowed(&repo).exits(0);
    assert_eq!(files(&repo, "skipped"), ["c.test.js"]);
    repo.ask(&["npm", "test"]).exits(1);

    // Now it is known to fail.
    repo.sh("echo >> a.js");
    narrowed(&repo).exits(1);
    assert!(files(&repo, "skipped").is_empty());
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_file_whose_observed_input_changed_is_never_skipped() {
    let mut repo = project(Runner::Vitest);
    repo.sh("echo >> a.js");
    repo.set("AGENTVERA_ALL_TESTS", "1");
    narrowed(&repo).exits(0);
    assert!(files(&repo, "skipped").is_empty());

    repo.set("AGENTVERA_ALL_TESTS", "");
    repo.write("data.txt", "wrong");
    repo.commit();
    repo.sh("echo >> a.js");
    narrowed(&repo).exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_deleted_module_fails_its_importers() {
    let repo = project(Runner::Jest);
    repo.sh("rm a.js");
    narrowed(&repo).exits(1);
    assert_eq!(files(&repo, "skipped"), ["c.test.js"]);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_the_settings_limit_it_and_turn_it_off() {
    for (setting, value, flag) in [("narrow", "false", "--auto"), ("narrow_limit", "1", "--narrow")] {
        let repo = project(Runner::Jest);
        repo.click(&["config", "set", setting, value]).ok();
        repo.sh("sed -i s/1/2/ a.js");
        repo.ask_with(&[flag], &["npm", "test"]).exits(1);
        assert!(files(&repo, "skipped").is_empty(), "{setting}");
    }
}
