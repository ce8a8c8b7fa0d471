"""What Click asks of a runner when it splits a suite.

list       name the suite's test files without running them
run        run just these files
collected  run just these files, or just these tests, with every test file loaded
serve      load pytest and its configuration, and fork for each of the above
"""

import os

from . import functions


class Task:
    def __init__(self, options: "dict[str, str]") -> None:
        self.name = options.get("CLICK_PYTHON_TASK", "")
        self.files = [file for file in options.get("CLICK_PYTHON_FILES", "").split("\n") if file]
        # Each is a line of the runner's report that starts with a test's name.
        self.tests = [test for test in options.get("CLICK_PYTHON_TESTS", "").split("\n") if test]
        self.coloured = "CLICK_PYTHON_COLOUR" in options
        self.channels = options.get("CLICK_PYTHON_CHANNELS", "")
        self._report = options.get("CLICK_PYTHON_REPORT")

    def report(self, *facts: str) -> None:
        """Tells Click, with or without an observer, what `RunnerReport` holds of a whole run."""
        if not self._report:
            return
        try:
            with open(self._report, "a", encoding="utf-8", errors="surrogateescape") as file:
                file.write("".join(f"{fact}\0" for fact in facts))
        except OSError:
            # Click trusts no part of a report that it cannot have whole.
            if os.path.exists(self._report):
                os.remove(self._report)
            self._report = None


def write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


def end_with_list(obstacle: str, options: "list[str]", files: "list[str]") -> None:
    """`obstacle` says why the suite must run whole, or is empty."""
    fields = ["", "click-files", obstacle, "\n".join(options), *files]
    write_all(1, os.fsencode("\0".join(fields)))
    functions.finish()
    os._exit(0)


def write_tally(passed: int, assertions: int, errors: int) -> None:
    write_all(2, f"click-tally: {passed} {assertions} {errors}\n".encode())
