//! Functions that run in a process with no recorder.

use super::{LIB, Project};

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_source_that_a_subprocess_loads_counts_whole() {
    let test = "\
import subprocess, sys
subprocess.run([sys.executable, '-c', 'import lib; assert lib.used() == 1'], check=True, capture_output=True)";
    Project::passing(LIB, test).is_broken_by("return 1", "return 0");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_subprocess_that_loads_no_source_costs_nothing() {
    Project::passing(LIB, "import subprocess\nsubprocess.run(['true'], check=True, capture_output=True)")
        .is_spared_by("return 2", "return 3");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn multiprocessing_counts_with_every_start_method() {
    for method in ["fork", "spawn", "forkserver"] {
        let test = format!(
            "import multiprocessing
with multiprocessing.get_context('{method}').Pool(1) as pool:
    assert pool.apply(lib.used) == 1"
        );
        Project::passing(LIB, &test).is_broken_by("return 1", "return 0");
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_function_that_a_fork_runs_counts() {
    let test = "\
import os
pid = os.fork()
if not pid:
    os._exit(lib.used() - 1)
assert os.waitpid(pid, 0)[1] == 0";
    Project::passing(LIB, test).is_broken_by("return 1", "return 2");
}
