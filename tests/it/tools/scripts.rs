//! Package scripts, under each package manager.

use serde_json::json;

use super::{check, javascript::node_project};
use crate::support::Repo;

fn package(scripts: serde_json::Value) -> Repo {
    let repo = node_project(
        "main",
        &[
            ("package.json", &json!({"name": "calc", "license": "MIT", "scripts": scripts}).to_string()),
            ("add.js", "exports.add = (a, b) => a + b;\n"),
            ("add.test.js", "require('assert').equal(require('./add').add(1, 2), 3);\n"),
        ],
    );
    // With npm's defaults, so that it is Click that keeps the update check from running.
    std::fs::remove_file(repo.scratch.join("home/.npmrc")).unwrap();
    repo
}

fn test_script(line: &str) {
    check(&package(json!({"test": "node --test"})), line)
        .is_reused("")
        .outlasts_a_readme_edit()
        .catches("add.js", "a + b", "a - b");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn npm() {
    test_script("npm test");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn pnpm() {
    test_script("pnpm test");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn yarn() {
    // Yarn 1 reads the README as part of the manifest, so an edit to it counts.
    let repo = package(json!({"test": "node --test"}));
    // Its first run on a machine makes this folder, and so is not reused.
    repo.sh("mkdir -p ~/.cache/yarn/v6/.tmp");
    check(&repo, "yarn test").is_reused("").catches("add.js", "a + b", "a - b");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_build_script_runs_again_when_its_output_is_gone() {
    let repo = package(json!({"build": "tsc --allowJs --lib es5 --typeRoots none --outDir dist add.js"}));
    check(&repo, "npm run build").is_reused("").rebuilds("dist/add.js").ask().reused();
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_pre_script_counts() {
    let repo = package(json!({"pretest": "grep -q yes ready.txt", "test": "node add.test.js"}));
    repo.write("ready.txt", "yes\n");
    check(&repo, "npm test").is_reused("").catches("ready.txt", "yes", "no");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_script_that_fixes_files_does_so_every_time() {
    let mut repo = package(json!({"lint": "biome format --write ugly.js", "lint:hidden": "sh fix.sh"}));
    repo.set("npm_config_update_notifier", "false");
    repo.write("fix.sh", "biome format --write ugly.js\n");
    for script in ["lint", "lint", "lint:hidden", "lint:hidden"] {
        repo.write("ugly.js", "let  a=1\n");
        repo.click(&["run", "--auto", "--", "npm", "run", script]).ok();
        assert_eq!(repo.read("ugly.js"), "let a = 1;\n");
    }
    assert_eq!(repo.log().len(), 2, "the script that shows its --write is not recorded");
}
