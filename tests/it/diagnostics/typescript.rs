use click::model::help::Help;
use serde_json::json;

use super::{TSCONFIG, assert_errors, project, warm_agent};
use crate::{
    context::agent::{Agent, helps},
    support::{
        Repo,
        host::{Conversation, Host, edit},
    },
};

const OLD_ERROR: &str = "export const old: number = 'text';\n";
const SIZE: &str = "export const size = 1;\n";

fn library(packages: &str) -> Repo {
    project(
        packages,
        &[
            ("tsconfig.json", TSCONFIG),
            ("src/a.ts", &format!("{OLD_ERROR}{SIZE}")),
            ("src/index.ts", "export * from './a';\n"),
            ("src/user.ts", "import { size } from './index';\nexport const area: number = size;\n"),
        ],
    )
}

fn reports_only_new_errors(packages: &str) {
    let repo = library(packages);
    let agent = warm_agent(&repo, "src/a.ts");
    assert_eq!(agent.write("src/a.ts", &format!("// moved\n\n{OLD_ERROR}{SIZE}")), "");
    assert_eq!(agent.write("src/a.ts", &format!("{}{SIZE}", OLD_ERROR.replace("old", "renamed"))), "");

    let twin = OLD_ERROR.replace("old", "twin");
    let told = agent.write("src/a.ts", &format!("{twin}{}{SIZE}", OLD_ERROR.replace("old", "renamed")));
    assert_eq!(
        told,
        "click: 1 new error after the edit of src/a.ts:\n\
         src/a.ts:1: Type 'string' is not assignable to type 'number'. (TS2322)"
    );
    assert_eq!(helps(&repo), [Help::NewErrors { path: "src/a.ts".into(), count: 1 }]);

    assert_errors(&agent.write("src/a.ts", "export const size = 'big';\n"), &["src/user.ts:2 TS2322"]);
    assert_eq!(agent.write("src/a.ts", SIZE), "");
    assert_errors(&agent.write("src/a.ts", &format!("{SIZE}const unused = 1;\n")), &["src/a.ts:2 TS6133"]);

    let importing = format!("{SIZE}export {{ later }} from './new/later';\n");
    assert_errors(&agent.write("src/a.ts", &importing), &["src/a.ts:2 TS2307"]);
    assert_errors(&agent.write("src/new/later.ts", "export const other = 1;\n"), &["src/a.ts:2 TS2305"]);

    // What another process changes is the baseline, not the edit's doing.
    repo.write("src/index.ts", "export const size = 'changed';\n");
    assert_eq!(agent.write("src/user.ts", &format!("// note\n{}", repo.read("src/user.ts"))), "");
    assert_eq!(agent.write("outside.ts", OLD_ERROR), "", "no tsconfig includes it");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn typescript_5() {
    reports_only_new_errors("main");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn typescript_6() {
    reports_only_new_errors("typescript6");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn typescript_7() {
    reports_only_new_errors("typescript7");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_referenced_project_checks_its_own_files() {
    for packages in ["typescript6", "typescript7"] {
        let repo = library(packages);
        repo.write("tsconfig.app.json", TSCONFIG);
        repo.write("tsconfig.json", r#"{"files": [], "references": [{"path": "./tsconfig.app.json"}]}"#);
        let agent = warm_agent(&repo, "src/a.ts");
        assert_errors(&agent.write("src/a.ts", "export const size = null;\n"), &["src/user.ts:2 TS2322"]);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn an_edit_inside_a_function_can_still_break_an_importer() {
    let repo = library("typescript6");
    repo.write("tsconfig.json", TSCONFIG.replace(r#""strict""#, r#""stripInternal": true, "strict""#));
    repo.write("src/user.ts", "import { size } from './a';\nexport const area: number = size().value;\n");
    for source in [
        "export function size() { return { value: VALUE }; }",
        "/** @internal */\nexport function size() { return { value: VALUE }; }",
        "export function size() { return new (class { private p = 0; value = VALUE; q = this.p; })(); }",
    ] {
        repo.write("src/a.ts", source.replace("VALUE", "1"));
        let agent = warm_agent(&repo, "src/a.ts");
        assert_eq!(agent.write("src/a.ts", &source.replace("VALUE", "2")), "");
        assert_errors(
            &agent.write("src/a.ts", &source.replace("VALUE", "'text'")),
            &["src/user.ts:2 TS2322"],
        );
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn an_edit_that_only_adds_can_still_break_an_importer() {
    let repo = library("typescript6");
    let module = "export interface Box { size: number }\nexport function make() { return [name]; }\n";
    repo.write("src/global.d.ts", "declare const name: string;\n");
    repo.write("src/other.ts", "export const taken = 1;\n");
    repo.write("src/index.ts", "export * from './a';\nexport * from './other';\n");
    let user = "import * as a from './a';\nexport const box: a.Box = { size: 1 };\nexport const names: string[] = a.make();\n";
    repo.write("src/user.ts", format!("{user}export const all: Record<string, () => unknown> = a;\n"));
    repo.write("src/a.ts", module);
    let agent = warm_agent(&repo, "src/a.ts");
    for (added, error) in [
        ("export interface Box { more: number }", &["src/user.ts:2 TS2741"][..]),
        ("const name = 1;", &["src/user.ts:3 TS2322"]),
        ("export const taken = 2;", &["src/index.ts:2 TS2308", "src/user.ts:4 TS2322"]),
    ] {
        repo.write("src/a.ts", module);
        assert_errors(&agent.write("src/a.ts", &format!("{module}{added}\n")), error);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn eight_importers_are_checked() {
    let repo = library("typescript7");
    repo.sh("rm src/index.ts src/user.ts");
    for number in 0..12 {
        repo.write(
            format!("src/user{number}.ts"),
            "import { size } from './a';\nexport const n: number = size;\n",
        );
    }
    let told = warm_agent(&repo, "src/a.ts").write("src/a.ts", "export const size = '';\n");
    assert!(told.starts_with("click: 8 new errors"), "{told}");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn each_agent_is_compared_with_its_own_baseline() {
    let repo = library("typescript7");
    let first = warm_agent(&repo, "src/a.ts");
    let second = Agent::new(&repo, Host::Claude).with("agent_id", "second");
    let broken = format!("{OLD_ERROR}{SIZE}missing();\n");
    first.start_edit("src/a.ts");
    repo.write("src/a.ts", &broken);
    second.start_edit("src/a.ts");
    assert_errors(&first.finish_edit("src/a.ts"), &["src/a.ts:3 TS2304"]);
    repo.write("src/a.ts", format!("{broken}absent();\n"));
    assert_errors(&second.finish_edit("src/a.ts"), &["src/a.ts:4 TS2304"]);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_moved_file_keeps_its_old_errors_and_breaks_its_importer() {
    let repo = library("typescript7");
    warm_agent(&repo, "src/a.ts");
    let agent = Agent::new(&repo, Host::Codex);
    let patch = json!({"command": "*** Begin Patch\n*** Update File: src/a.ts\n*** Move to: src/b.ts\n@@\n export const size = 1;\n*** End Patch\n"});
    assert_eq!(agent.before("apply_patch", &patch), None);
    repo.sh("mv src/a.ts src/b.ts");
    let told = agent.after("apply_patch", &patch, "Exit code: 0\nOutput:\nSuccess.\n".into());
    assert_errors(&told, &["src/index.ts:1 TS2307", "src/user.ts:1 TS2305"]);
}

fn tells_the_model_in_the_same_turn(host: Host) {
    let repo = library("main");
    repo.write("eslint.config.mjs", "export default [{ rules: { eqeqeq: 'error' } }];\n");
    repo.write("tool.js", "let same;\n");
    // The host's hooks find this worker, which is warm however busy the machine is.
    warm_agent(&repo, "src/a.ts");
    let calls = [
        edit("src/a.ts", SIZE.trim_end(), "export const size = 2;"),
        edit("src/a.ts", "export const size = 2;", "export const size = 'big';"),
        edit("tool.js", "let same;", "let same = 1 == 2;"),
    ];
    let turn = Conversation::new(&repo, host).say("edit", &calls);
    turn.calls[0].lacks("click:");
    turn.calls[1].shows("src/user.ts:2: Type 'string' is not assignable").lacks("src/a.ts:1");
    turn.calls[2].shows("tool.js:1: Expected '===' and instead saw '=='. (eqeqeq)");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn claude_tells_the_model_in_the_same_turn() {
    tells_the_model_in_the_same_turn(Host::Claude);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn codex_tells_the_model_in_the_same_turn() {
    tells_the_model_in_the_same_turn(Host::Codex);
}
