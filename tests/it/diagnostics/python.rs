use super::{assert_errors, project, warm_agent};
use crate::{
    context::agent::Agent,
    support::{
        Repo,
        host::{Conversation, Host, edit},
        toolbox,
    },
};

const RUFF: &str = "[tool.ruff]\nfix = true\nexclude = ['made']\nlint.select = ['F']\n";
const OLD_ERROR: &str = "old: int = 'text'\n";
const SIZE: &str = "def size() -> int:\n    return 111\n";

fn with_library(repo: Repo, config: &str) -> Repo {
    repo.write("app/pyproject.toml", config);
    repo.write("app/shop/__init__.py", "");
    repo.write("app/shop/box.py", format!("{OLD_ERROR}{SIZE}"));
    repo.write("app/shop/user.py", "from . import (\n    box,\n)\n\narea: int = box.size()\n");
    repo
}

fn with_tools_on_path(config: &str) -> Repo {
    let mut repo = with_library(Repo::new(&[]), config);
    repo.prepend_path(toolbox::python());
    repo
}

/// The codes are those of a wrong assignment and of a wrong result.
fn reports_only_new_type_errors(repo: &Repo, [assignment, result]: [&str; 2]) {
    let agent = warm_agent(repo, "app/shop/box.py");
    let write = |text: String| agent.write("app/shop/box.py", &text);
    // An edit that keeps the size, and a baseline that no earlier check has given.
    repo.write("notes", "");
    let told = write(format!("{OLD_ERROR}{}", SIZE.replace("111", "'1'")));
    assert_errors(&told, &[&format!("app/shop/box.py:3 {result}")]);
    assert_eq!(write(format!("# moved\n{OLD_ERROR}{SIZE}")), "");
    let told = write(format!("{OLD_ERROR}{}", SIZE.replace("111", "'1'").replace("int", "str")));
    assert_errors(&told, &[&format!("app/shop/user.py:5 {assignment}")]);
    assert_errors(&agent.write("app/shop/new.py", OLD_ERROR), &[&format!("app/shop/new.py:1 {assignment}")]);
    assert_eq!(repo.sh("find . -name '.*_cache'"), "");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn mypy_in_the_projects_environment() {
    let repo = with_library(Repo::new(&[]), "");
    repo.sh(&format!("ln -s {} app/.venv", toolbox::python().parent().unwrap().display()));
    reports_only_new_type_errors(&repo, ["assignment", "return-value"]);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_pyright() {
    let repo = with_library(project("pyright", &[]), "[tool.pyright]\n");
    reports_only_new_type_errors(&repo, ["reportAssignmentType", "reportReturnType"]);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn ruff_on_the_path_is_used_once_the_project_configures_it() {
    let repo = with_tools_on_path("");
    let agent = Agent::new(&repo, Host::Claude);
    assert_eq!(agent.write("app/a.py", "import os\n"), "");
    repo.write("app/pyproject.toml", RUFF);
    assert_errors(&agent.write("app/a.py", "import sys\nimport os\n"), &["app/a.py:1 F401"]);
    assert_eq!(repo.read("app/a.py"), "import sys\nimport os\n", "nothing is fixed");
    assert_errors(&agent.write("app/a.py", "x = = 1\n"), &["app/a.py:1 invalid-syntax"]);
    assert_eq!(agent.write("app/made/a.py", "import os\n"), "");
    repo.write("app/pyproject.toml", "[tool.ruff]\nnonsense = 1\n");
    let told = agent.write("app/a.py", "");
    assert!(told.contains("not checked by Ruff") && told.contains("nonsense"), "{told}");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_both_hosts_tell_the_model_in_the_same_turn() {
    for host in [Host::Claude, Host::Codex] {
        let repo = with_tools_on_path(&format!("{RUFF}[tool.mypy]\n"));
        warm_agent(&repo, "app/shop/box.py");
        let turn = Conversation::new(&repo, host)
            .say("edit", &[edit("app/shop/box.py", "    return 111", "    return lost")]);
        turn.calls[0].shows("(F821)").shows("(name-defined)").lacks("box.py:1");
    }
}
