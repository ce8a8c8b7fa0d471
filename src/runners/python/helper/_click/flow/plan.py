"""Which tests hold and which run, from the engine's first answer to the record."""

import sys

from ..tracking import real
from . import engine
from .result import Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from .process import Process

__builtins__ = real.BUILTINS


class Suite:
    """What a driver knows after collection. A test's position is its index in `tests`."""

    def __init__(self, runner: str, setting: "list[str]") -> None:
        self.runner = runner
        self.setting = setting
        self.files: dict[str, int] = {}
        self.tests: list[tuple[str, int]] = []
        # Why every test must run, and why some must.
        self.all: str | None = None
        self.always: dict[int, str] = {}
        self.common_facts: dict[str, str] = {}
        self._counts: dict[str, int] = {}

    def add(self, name: str, file: str) -> str:
        """Returns the test's id."""
        count = self._counts[name] = self._counts.get(name, 0) + 1
        name = name if count == 1 else f"{name} (number {count})"
        self.tests.append((name, self.files.setdefault(file, len(self.files))))
        return name


class Plan:
    def __init__(self, process: "Process", suite: Suite) -> None:
        self.process = process
        self.suite = suite
        tracker, launch = process.tracker, process.launch
        key = {"runner": suite.runner, "interpreter": sys.executable, "packages": launch.packages}
        names = engine.ask("recall", **key, setting=suite.setting)["facts"]
        with tracker.aside():
            facts = {name: process.facts.text(name) for name in names}
            facts.update(tracker.facts([name for name, text in facts.items() if text is None]))
        self._question = {"files": list(suite.files), "tests": suite.tests, "facts": facts}
        self._question.update(scopes=tracker.scopes(), environment=launch.environment)
        self.results: dict[int, Result] = {}
        self.handed: list[int] = []
        # Whether the engine has yet to say what the tests that ran can reach.
        self.is_unchecked = True
        self.choose()

    def choose(self) -> None:
        suite = self.suite
        answer = engine.ask("choose", **self._question, all=suite.all, always=list(suite.always.items()))
        self.held = {position: Result(*rest) for position, *rest in answer["held"]}
        self.before = {position: Result(outcome, 0, report) for position, outcome, report in answer["before"]}
        self.skipped = set(answer["skip"])
        self.order = [position for position in range(len(suite.tests)) if position not in self.skipped]

    def release(self, positions: "Iterable[int]") -> None:
        for position in positions:
            self.held.pop(position, None)

    def reach(self) -> "list[int]":
        """The held tests that must run after all."""
        self.is_unchecked = False
        try:
            found = engine.ask("reach", **self.process.tracker.concerns())["tests"] if self.held else []
        except engine.NoAnswer:
            return list(self.held)
        return [position for position in found if position in self.held]

    def add(self, position: int, result: Result) -> None:
        self.results[position] = result
        self.is_unchecked = True

    def take_held(self, position: int) -> "Result | None":
        """The result to hand over as the runner comes to this test, if it still holds."""
        if position in self.held and self.is_unchecked:
            # No spare is left, so nothing may be missing in front of a test that runs.
            self.release(range(position, max(self.reach(), default=-1) + 1))
        held = self.held.get(position)
        if held is not None:
            self.handed.append(position)
        return held

    def record(self) -> None:
        tables, verdicts = self.process.tracker.describe(self.suite.common_facts)
        tests = []
        for position, result in self.results.items():
            if position in verdicts and result.error is None:
                unit, leaves_state, shares_state, after, never = verdicts[position]
                never = self.process.never or result.never or never
                row = (position, result.outcome, result.microseconds, unit, result.report)
                tests.append((*row, leaves_state, shares_state, after, never))
        try:  # noqa: SIM105
            engine.ask("record", **tables, tests=tests, handed=self.handed)
        except engine.NoAnswer:
            pass
