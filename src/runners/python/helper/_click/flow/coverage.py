"""Keeps each test's share of coverage.py's data with its result, and puts that of held tests back."""

import sys

from ..tracking import places, real
from . import facts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .process import Process
    from .result import Result

    Lines = dict[str, set[Any]]

__builtins__ = real.BUILTINS

_MEASURING_OPTIONS = ("branch", "source", "source_pkgs", "source_dirs", "run_include", "run_omit",
                      "cover_pylib", "timid", "concurrency")  # fmt: skip
_FOR_CHILDREN = ("COVERAGE_PROCESS_START", "COVERAGE_PROCESS_CONFIG", "COV_CORE_SOURCE")


def measuring() -> "list[Any]":
    kind = getattr(real.modules.get("coverage.control"), "Coverage", None)
    return [] if kind is None else list(kind._instances)


class Coverage:
    def __init__(self, process: "Process", instances: "list[Any]") -> None:
        self._process = process
        self._instances = instances
        self._config = instances[-1].config
        self._collector = instances[-1]._collector
        self._core = self._collector.tracer_name()
        self._taken: Lines = {}
        self._programs = 0

    def setting(self) -> "list[str]":
        options = [f"coverage {name}={getattr(self._config, name, None)}" for name in _MEASURING_OPTIONS]
        return [f"coverage {self._core}", *map(places.portable, options)]

    def needs_every_test(self) -> "str | None":
        config = self._config
        if len(self._instances) > 1 or config.plugins:
            return "coverage is measured with a plugin, or twice"
        if config.dynamic_context not in (None, "none"):
            return "coverage notes which test ran each line"
        if any(name not in real.modules for name in self._instances[-1]._inorout.source_pkgs):
            return "only the tests import a package whose coverage is measured"
        return None

    def _take(self) -> "Lines":
        taken = {}
        for path, lines in list(self._collector.data.items()):
            if lines:
                taken[path] = lines.copy()
                # The tracers keep writing to this very set.
                lines -= taken[path]
                self._taken.setdefault(path, set()).update(taken[path])
        return taken

    def begin_test(self) -> None:
        self._take()
        self._programs = self._process.tracker.programs
        if self._core == "SysMonitor":
            # It hears of each line only once.
            vars(sys)["monitoring"].restart_events()

    def end_test(self, result: "Result", report: "dict[str, Any]") -> "list[str]":
        """Adds the lines to the report, and returns the facts that their numbers depend on."""
        taken = self._take()
        report["coverage"] = {path: list(lines) for path, lines in taken.items()}
        measures_children = "multiprocessing" in (self._config.concurrency or ())
        measures_children |= any(real.variable_key(name) in real.environment for name in _FOR_CHILDREN)
        if measures_children and self._programs != self._process.tracker.programs:
            result.never = "the coverage of a process that it started is measured"
        return [name for path in taken for name in facts.quoted(path)]

    def add(self, report: "dict[str, Any]") -> None:
        for path, lines in report.get("coverage", {}).items():
            self._taken.setdefault(path, set()).update(lines)

    def put_back(self) -> None:
        while self._taken:
            path, lines = self._taken.popitem()
            self._collector.data.setdefault(path, set()).update(lines)


def unbacked(reports: "dict[int, dict[str, Any]]", redone: "set[str]") -> "list[int]":
    """The held tests that lean on work, such as an import, whose lines no held test has.

    `redone` gathers the work that the tests which were found so far will do.
    """
    found = []
    lent: dict[str, int] = {}
    anywhere = {work for report in reports.values() for work in report.get("lends", ())}
    for position, report in sorted(reports.items()):
        # Any one test that leans on an import or a fixture does that work when it runs.
        missing = set(report.get("shares", ())) - anywhere - redone
        if missing or any(lent.get(work, 0) < count for work, count in report.get("borrows", {}).items()):
            found.append(position)
            redone |= set(report.get("shares", ()))
        else:
            for work in report.get("lends", ()):
                lent[work] = lent.get(work, 0) + 1
    return found
