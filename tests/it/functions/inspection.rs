//! Code and sources that a test looks at without running them.

use super::{LIB, Project};

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn getsource_makes_the_whole_file_count() {
    Project::passing(LIB, "import inspect\nassert '#' not in inspect.getsource(lib)")
        .is_broken_by("return 2", "return 2  # Two.");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn so_does_any_other_look_at_the_file() {
    for look in [
        "assert '#' not in open(lib.__file__).read()",
        "assert '#' not in lib.__loader__.get_source('lib')",
        "import pkgutil\nassert b'#' not in pkgutil.get_data('lib', 'lib.py')",
        &format!("import os\nassert os.path.getsize('lib.py') == {}", LIB.len()),
    ] {
        Project::passing(LIB, look).is_broken_by("return 2", "return 2  # Two.");
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_doctest_makes_the_whole_file_count() {
    let lib = LIB.replace("    return 1", "    '''\n    >>> used()\n    1\n    '''\n    return 1");
    Project::passing(&lib, "import doctest\nassert doctest.testmod(lib) == (0, 1)")
        .is_rerun_after("return 2", "return 2  # Two.")
        .is_broken_by("return 1", "return 0");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn inspected_code_counts_as_run() {
    let lib = format!("{LIB}\ndef numbers():\n    yield 3\n");
    for (look, old) in [
        ("assert 1 in lib.used.__code__.co_consts", "1"),
        ("import dis\nassert '(1)' in dis.Bytecode(lib.used).dis()", "1"),
        ("assert 3 in lib.numbers().gi_code.co_consts", "3"),
        ("waiting = lib.numbers()\nassert 3 in waiting.gi_frame.f_code.co_consts", "3"),
    ] {
        Project::passing(&lib, look).is_spared_by("return 2", "return 0").is_broken_by(old, "0");
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_signature_is_no_part_of_the_body() {
    Project::passing(LIB, "import inspect\nassert str(inspect.signature(lib.spare)) == '()'")
        .is_spared_by("return 2", "local = 3")
        .is_broken_by("spare()", "spare(more)");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_source_that_is_not_plainly_imported_counts_whole() {
    let reading = "\
import importlib, importlib.machinery as machinery
plain = machinery.SourceFileLoader.source_to_code
def checked(self, data, path):
    assert b'#' not in data
    return plain(self, data, path)
import shutil
shutil.rmtree('__pycache__', ignore_errors=True)
machinery.SourceFileLoader.source_to_code = checked
importlib.reload(lib)
machinery.SourceFileLoader.source_to_code = plain";
    Project::passing(LIB, reading).is_broken_by("return 2", "return 2  # Two.");
    Project::passing(LIB, "import runpy\nassert runpy.run_module('lib')['used']() == 1")
        .is_broken_by("return 1", "return 3");
}
