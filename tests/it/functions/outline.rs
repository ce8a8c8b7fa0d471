//! What an edit changes without its function's being run.

use super::{LIB, Project, UNITTEST, test_file};
use crate::support::toolbox;

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn everything_outside_bodies_counts() {
    let lib = "\
LIMIT = 10

class Shape:
    sides = 4

def spare(size: int = 1, *, fast=False):
    'Does little.'
    return size
";
    let test = "\
spare = lib.spare
assert (lib.LIMIT, lib.Shape.sides) == (10, 4)
assert (spare.__defaults__, spare.__kwdefaults__) == ((1,), {'fast': False})
assert (spare.__doc__, spare.__annotations__) == ('Does little.', {'size': int})
assert type(spare).__name__ == 'function'";
    let project = Project::passing(lib, test);
    project.is_spared_by("return size", "return -size");
    for (old, new) in [
        ("10", "11"),
        ("4", "3"),
        ("= 1,", "= 2,"),
        ("fast", "slow"),
        (": int", ": str"),
        ("little", "much"),
        ("    'Does little.'\n", ""),
        ("def spare", "@staticmethod\ndef spare"),
    ] {
        project.is_broken_by(old, new);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn adding_yield_changes_a_function_that_never_ran() {
    Project::passing(LIB, "import inspect\nassert not inspect.isgeneratorfunction(lib.spare)")
        .is_spared_by("return 2", "return 3")
        .is_broken_by("return 2", "yield 2");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn dropping_yield_changes_a_generator_that_never_started() {
    Project::passing("def numbers():\n    yield 1 / 0\n", "lib.numbers()").is_broken_by("yield", "return");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn what_a_body_captures_or_tells_its_class_counts() {
    let lib = "class Box:\n    def open(self):\n        return 1\n";
    let test = "assert lib.Box.open.__closure__ is None and lib.Box.__static_attributes__ == ()";
    Project::passing(lib, test)
        .is_spared_by("return 1", "return self.lid")
        .is_broken_by("return 1", "return super().open()")
        .is_broken_by("return 1", "self.lid = 1");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_syntax_error_in_a_function_that_never_runs_counts() {
    let project = Project::passing(LIB, "assert lib.used() == 1");
    // The parser accepts all but the first.
    for broken in ["return (", "break", "nonlocal missing", "await used()"] {
        project.is_broken_by("return 2", broken);
    }
}

const STRICT: &[&str] = &["python", "-W", "error", "-m", "unittest"];

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_new_warning_counts() {
    let files = [("lib.py", LIB), ("test_lib.py", &test_file("assert lib.used() == 1"))];
    Project::new(toolbox::python313(), STRICT, &files)
        .recorded()
        .is_broken_by("return 2", r"return '\d'")
        .is_broken_by("return 2", "return used() is 2");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_warning_that_the_run_gave_does_not_count() {
    let lib = format!("{LIB}PATTERN = '\\d'\n");
    let test = format!("import warnings\nwarnings.simplefilter('ignore')\n{}", test_file("lib.used()"));
    Project::new(toolbox::python313(), UNITTEST, &[("lib.py", &lib), ("test_lib.py", &test)])
        .recorded()
        .is_spared_by("return 2", "return 3");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_warning_that_bytecode_hid_counts() {
    let lib = format!("{LIB}PATTERN = '\\d'\n");
    let files = [("lib.py", lib.as_str()), ("test_lib.py", &test_file("assert lib.used() == 1"))];
    let project = Project::new(toolbox::python313(), STRICT, &files);
    // Click distrusts bytecode that was written within a second of its source.
    project.repo.sh("sleep 1.2; python -c 'import lib'");
    project.recorded().is_broken_by("return 2", "return 30");
}
