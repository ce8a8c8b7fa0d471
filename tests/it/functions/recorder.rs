//! A recorder that is displaced, loses events, or has company.

use std::fs;

use super::{LIB, Project, UNITTEST, test_file};
use crate::support::toolbox;

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_displaced_recorder_falls_back_to_whole_files() {
    for displace in [
        "sys.monitoring.set_events(4, 0)",
        "sys.monitoring.register_callback(4, sys.monitoring.events.PY_START, None)",
        "sys.monitoring.free_tool_id(4)",
        "sys.monitoring.use_tool_id(4, 'mine')\nassert sys.monitoring.get_events(4) == 0",
    ] {
        Project::passing(LIB, &format!("import sys\n{displace}\nassert lib.used() == 1"))
            .is_broken_by("return 1", "return 0");
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_hook_that_hides_calls_falls_back_to_whole_files() {
    let in_thread = "thread = threading.Thread(target=int)\nthread.start()\nthread.join()";
    for hooked in [
        "sys.settrace(hook)\n(lambda: 0)()\nsys.settrace(None)",
        "sys.setprofile(hook)\nsys.setprofile(None)",
        "sys.addaudithook(hook)\nid(0)",
        &format!("threading.settrace(hook)\n{in_thread}"),
        "watch = sys.monitoring
watch.use_tool_id(2, 'mine')
watch.register_callback(2, watch.events.PY_RETURN, hook)
watch.set_events(2, watch.events.PY_RETURN)
(lambda: 0)()
watch.set_events(2, 0)",
    ] {
        let test = format!(
            "import sys, threading
seen = set()
hook = lambda *_: seen.add(lib.used())
{hooked}
assert seen == {{1}}"
        );
        Project::passing(LIB, &test).is_broken_by("return 1", "return 0");
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_report_that_a_mock_swallows_falls_back_to_whole_files() {
    // As a fake file system does, which replaces `os.access` under whatever name a module holds it.
    let test = "\
import os, sys
from contextlib import ExitStack
from unittest import mock
with ExitStack() as patches:
    real = os.access
    for module in list(sys.modules.values()):
        for name in [name for name, value in vars(module).items() if value is real]:
            patches.enter_context(mock.patch.object(module, name, lambda *_: False))
    assert lib.used() == 1";
    Project::passing(LIB, test).is_broken_by("return 1", "return 0");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_process_that_ends_abruptly_falls_back_to_whole_files() {
    Project::passing(LIB, "import os\nos._exit(0)").is_rerun_after("return 2", "return 3");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_coverage_measures_the_same_beside_the_recorder() {
    const COVERED: &[&str] = &["python", "-m", "coverage", "run", "--include=lib.py", "-m", "unittest"];
    let versions = fs::read_dir(toolbox::python_plugins().join("../lib")).unwrap().map(Result::unwrap);
    let coverage = versions.map(|one| one.path().join("site-packages/coverage")).next().unwrap();
    for core in ["sysmon", "pytrace"] {
        let files = [("lib.py", LIB), ("test_lib.py", &test_file("assert lib.used() == 1"))];
        let mut project = Project::new(toolbox::python313(), COVERED, &files);
        let packages = project.repo.scratch.join("site-packages");
        fs::create_dir(&packages).unwrap();
        project.repo.sh(&format!("cp -R '{}' '{}'", coverage.display(), packages.display()));
        project.repo.set("PYTHONPATH", packages);
        project.repo.set("COVERAGE_CORE", core);
        let project = project.recorded();
        assert_eq!(project.repo.sh("python -m coverage report --format=total"), "75\n", "{core}");

        project.blames("return 1", "return 0", "lib.py");
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn another_tool_of_sys_monitoring_costs_nothing() {
    let test = "\
import cProfile, sys
with cProfile.Profile() as profile:
    assert lib.used() == 1
sys.monitoring.restart_events()
assert any(getattr(entry.code, 'co_name', '') == 'used' for entry in profile.getstats())";
    Project::passing(LIB, test).is_spared_by("return 2", "return 3").is_broken_by("return 1", "return 0");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn before_python_3_12_click_why_says_that_whole_files_count() {
    let files = [("lib.py", LIB), ("test_lib.py", &test_file("assert lib.used() == 1"))];
    let mut project = Project::new(toolbox::python(), UNITTEST, &files);
    // The toolbox's Python is the machine's own, so a later one has to lose what 3.11 lacks.
    let is_later = project.repo.run(&["python", "-c", "import sys; sys.monitoring"]).code == 0;
    if is_later {
        let forget = "import sys; del sys.monitoring\n";
        let site = project.repo.sh("python -m venv --without-pip ../old; echo ../old/lib/*/site-packages");
        project.repo.write(format!("{}/forget.pth", site.trim()), forget);
        project.repo.prepend_path(project.repo.scratch.join("old/bin"));
    }
    let project = project.recorded();
    project.edit("lib.py", "return 2", "return 3");
    let why = project.repo.click(&[&["why", "--"], UNITTEST].concat()).ok().stdout;
    assert!(why.contains("Python 3.12"), "{why}");
    project.ask().ran("input-changed").exits(0);
}
