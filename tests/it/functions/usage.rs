//! Which functions count as run.

use super::{LIB, Project};

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn only_an_edit_of_a_function_that_ran_counts() {
    Project::passing(LIB, "assert lib.used() == 1").is_spared_by("return 2", "return 3").blames(
        "return 1",
        "return 0",
        "lib.py (function used)",
    );
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn comments_and_blank_lines_count_nowhere() {
    Project::passing(LIB, "assert lib.used() == 1")
        .is_spared_by("def used():\n", "# One.\n\n\ndef used():  # Still one.\n\n    # Here too.\n")
        .is_spared_by("return 1", "return (\n        1\n    )");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_function_run_in_a_thread_counts() {
    let test = "\
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor() as pool:
    assert pool.submit(lib.used).result() == 1";
    Project::passing(LIB, test).is_spared_by("return 2", "return 3").is_broken_by("return 1", "return 0");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_closure_counts_as_the_function_around_it() {
    let lib = "\
def adder(step):
    def add(number):
        return number + step
    return add

def scaler(factor):
    return lambda number: number * factor

add_one = adder(1)
";
    Project::passing(lib, "assert lib.add_one(1) == 2").is_spared_by("* factor", "/ factor").blames(
        "+ step",
        "- step",
        "function adder",
    );
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn functions_of_one_name_are_told_apart() {
    let lib = "\
class Box:
    @property
    def size(self):
        return 1

    @size.setter
    def size(self, value):
        print(value, 2)

class Bag:
    def size(self):
        return 3

async def later():
    return 4

def first[T](items: list[T]):
    return items[0]
";
    let test = "import asyncio\nlib.Box().size = 0\nassert asyncio.run(lib.later()) == 4";
    Project::passing(lib, test)
        .is_spared_by("return 1", "return 0")
        .is_spared_by("return 3", "return 0")
        .is_spared_by("items[0]", "items[1]")
        .blames("print(value, 2)", "1 / value", "function Box.size")
        .blames("return 4", "return 0", "function later");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_function_that_first_starts_at_the_recursion_limit_counts() {
    let test = "\
def dive():
    try:
        return dive()
    except RecursionError:
        return lib.used()
assert dive() == 1";
    Project::passing(LIB, test).is_broken_by("return 1", "return 0");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn finalisers_and_signal_handlers_always_count() {
    let lib = format!(
        "import signal, weakref\n{LIB}
class Handle:
    def __del__(self):
        self.close()

    def close(self):
        return 3

def forget():
    return 4

def on_alarm(*_):
    return 5

def watch(thing):
    weakref.finalize(thing, forget)
    signal.signal(signal.SIGALRM, on_alarm)
"
    );
    Project::passing(&lib, "assert lib.used() == 1")
        .is_spared_by("return 2", "return 0")
        .is_rerun_after("return 3", "return 0")
        .is_rerun_after("return 4", "return 0")
        .is_rerun_after("return 5", "return 0");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_failure_is_not_replayed_once_its_traceback_would_differ() {
    let project = Project::passing(LIB, "assert lib.used() == 1");
    project.edit("lib.py", "return 1", "return 1 / 0");
    project.ask().exits(1);
    project.ask().reused().exits(1);
    project.edit("lib.py", "def used", "# One.\ndef used");
    let answer = project.repo.ask_with(&["--output", "full"], project.command).exits(1);
    assert!(answer.done.stderr.contains("lib.py\", line 3"), "{answer:#?}");
}
