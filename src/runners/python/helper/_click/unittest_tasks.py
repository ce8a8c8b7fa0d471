"""Carries out a task inside unittest, whose own discovery still finds and loads the modules."""

import os
import sys

from .tasks import Task, end_with_list, write_tally

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def install(task: Task, unittest: "Any") -> None:
    if task.name == "list":
        _list(unittest)
    elif task.name == "collected":
        _select(task, unittest)


def _list(unittest: "Any") -> None:
    """Discovery imports the packages, and is stopped at each module."""
    files = []
    find = unittest.TestLoader._find_test_path
    match = unittest.TestLoader._match_path

    def note(loader: "Any", name: str, path: str, pattern: str) -> bool:
        if match(loader, name, path, pattern):
            files.append(path)
        return False

    def find_package(loader: "Any", path: str, *args: "Any", **keywords: "Any") -> "Any":
        tests, enters = find(loader, path, *args, **keywords)
        if tests is not None and (tests.countTestCases() or not enters):
            end_with_list(f"the package {os.path.basename(path)} loads tests of its own", [], [])
        return tests, enters

    unittest.TestLoader._match_path = note
    unittest.TestLoader._find_test_path = find_package
    unittest.TestProgram.runTests = lambda _: end_with_list("", [], files)


def _select(task: Task, unittest: "Any") -> None:
    run = unittest.TestProgram.runTests
    load = unittest.TestLoader._find_test_path
    own: list[Any] = []

    def load_and_note(loader: "Any", path: str, *args: "Any", **keywords: "Any") -> "Any":
        found = load(loader, path, *args, **keywords)
        if path in task.files and found[0] is not None:
            own.extend(_cases(found[0]))
        return found

    def run_own(program: "Any") -> None:
        # A failure outside a test, as in setUpClass, names none, and then all of them run.
        named = [test for test in own if any(line.startswith(str(test)) for line in task.tests)]
        all_named = all(any(line.startswith(str(test)) for test in named) for line in task.tests)
        program.test = unittest.TestSuite(named if named and all_named else own)
        try:
            run(program)
        finally:
            result = program.result
            failed = {getattr(test, "test_case", test) for test, _ in result.failures}
            failed.update(result.unexpectedSuccesses)
            sys.stderr.flush()
            passed = max(result.testsRun - len(failed) - len(result.errors), 0)
            write_tally(passed, len(failed), len(result.errors))

    unittest.TestLoader._find_test_path = load_and_note
    unittest.TestProgram.runTests = run_own


def _cases(tests: "Any") -> "Iterator[Any]":
    if hasattr(tests, "addTest"):
        for test in tests:
            yield from _cases(test)
    else:
        yield tests
