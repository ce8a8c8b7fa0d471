//! Turning function level off, and its cache.

use super::{LIB, Project, UNITTEST};

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn the_policy_and_the_setting_each_turn_the_route_off() {
    let project = Project::passing(LIB, "assert lib.used() == 1");
    project.is_spared_by("return 2", "return 3");

    project.repo.click(&["config", "set", "function_level", "false"]).ok();
    project.is_rerun_after("return 2", "return 4");
    project.repo.click(&["config", "set", "function_level", "true"]).ok();
    project.is_spared_by("return 2", "return 5");

    project.repo.write(".click/policy.toml", "[[check]]\ncommand = \"python*\"\nfunction_level = false\n");
    project.repo.commit();
    project.is_rerun_after("return 2", "return 6");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_tampered_fingerprint_spares_nothing() {
    let project = Project::passing(LIB, "assert lib.used() == 1");
    let cached = || project.repo.sh("cd .click/cache && ls source-*");
    let passing = cached();
    project.edit("lib.py", "return 1", "return 0");
    project.repo.click(&[&["why", "--"], UNITTEST].concat()).ok();
    let both = cached();
    let broken = both.lines().find(|name| !passing.contains(name)).unwrap();
    project.repo.sh("mkdir ../before && cp -Rp .click ../before");
    for name in passing.lines() {
        project.repo.sh(&format!(
            "rm -rf .click && cp -Rp ../before/.click . && cd .click/cache && cp {name} {broken}"
        ));
        project.ask().ran("input-changed").naming("function used").exits(1);
    }
}
