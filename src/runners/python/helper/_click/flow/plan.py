"""Which tests hold and which run, from the engine's first answer to the record."""

import sys

from ..tracking import parcels, real
from . import codec, coverage, engine
from .result import Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from .process import Process

__builtins__ = real.BUILTINS

IN_FRONT = "it comes before a test that runs, which this runner cannot try alone"
_SHARES = "shares state"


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
        # Whether this process is one of several, which the runner gives tests as they become free.
        self.is_in_worker = False
        self._counts: dict[str, int] = {}

    def add(self, name: str, file: str) -> str:
        """Returns the test's id."""
        count = self._counts[name] = self._counts.get(name, 0) + 1
        name = name if count == 1 else f"{name} (number {count})"
        self.tests.append((name, self.files.setdefault(file, len(self.files))))
        return name

    def own_fact(self, position: int) -> str:
        """Names all that the runner gives a test, such as its parameters. No other test depends on it."""
        return f"what {self.runner} gives {self.tests[position][0]}"


class Plan:
    def __init__(self, process: "Process", suite: Suite) -> None:
        self.process = process
        self.suite = suite
        tracker, launch = process.tracker, process.launch
        instances = coverage.measuring()
        self.coverage = coverage.Coverage(process, instances) if instances else None
        if self.coverage is not None:
            suite.setting += self.coverage.setting()
            suite.all = suite.all or self.coverage.needs_every_test()
        key = {"runner": suite.runner, "interpreter": sys.executable, "packages": launch.packages}
        names = engine.ask("recall", **key, setting=suite.setting)["facts"]
        self._recalled = frozenset(names)
        facts = {name: process.facts.text(name) for name in names}
        with tracker.aside():
            facts.update(tracker.facts([name for name, text in facts.items() if text is None]))
        tests = {"files": list(suite.files), "tests": suite.tests, "always": list(suite.always.items())}
        present = {"facts": facts, "scopes": tracker.scopes(), "environment": launch.environment}
        answer = engine.ask("choose", **tests, **present, all=suite.all)
        self.held = {position: Result(*rest) for position, *rest in answer["held"]}
        self._before = {
            position: Result(outcome, 0, report) for position, outcome, report in answer["before"]
        }
        self._changed = set(answer["changed"])
        # By position, where copies of the runner could help: a test's microseconds, and whether it has
        # passed without sharing state.
        self.expected: list[tuple[int, bool]] = answer["expected"]
        self.jobs: int = answer["jobs"]
        # The held tests that a copy has run.
        self._adopted: set[int] = set()
        self._waited = 0
        self.skipped = set(answer["skip"])
        self.order = [position for position in range(len(suite.tests)) if position not in self.skipped]
        self.results: dict[int, Result] = {}
        self.handed: list[int] = []
        # Whether the engine has yet to say what the tests that ran can reach.
        self.is_unchecked = True
        if suite.is_in_worker:
            self._prepare_worker([position for position in self.order if position not in self.held])
        redone: set[str] = set()
        while self.coverage is not None and (unbacked := coverage.unbacked(self._held_reports(), redone)):
            self.demand(unbacked, "its coverage was counted under a test that does not hold")

    def _held_reports(self) -> "dict[int, dict[str, Any]]":
        return {position: codec.unpack(held.report) for position, held in self.held.items() if held.report}

    def _prepare_worker(self, running: "list[int]") -> None:
        """What a test may need runs before it: the rest of its file, and whatever leaves state."""
        tests, last = self.suite.tests, max(running, default=0)
        last_in_file = {tests[position][1]: position for position in sorted(running)}
        needed = [position for position in self.held if position <= last_in_file.get(tests[position][1], -1)]
        needed += [
            position for position, it in self._held_reports().items() if position < last and _SHARES in it
        ]
        self.demand(needed, "a worker cannot run a test again with those before it")

    def demand(self, positions: "Iterable[int]", why: str) -> None:
        """Has these tests run, with those that they need, and tells the engine the cause."""
        wanted = [position for position in positions if position in self.held]
        if wanted:
            self.release(wanted, is_reached=False)
            concern = {"position": 0, "later": True, "why": why, "tests": wanted}
            self.release(self._ask_reach({"ran": [], "sources": [], "concerns": [concern]}))

    def release(self, positions: "Iterable[int]", is_reached: bool = True) -> None:
        for position in positions:
            # What has reached it may make it do other things.
            if self.held.pop(position, None) is not None and is_reached:
                self._changed.add(position)

    def is_as_before(self, position: int, result: Result) -> bool:
        """On the same inputs the outcome is enough, since a message can have the time in it."""
        before = self._before.get(position)
        if before is None or before.outcome != result.outcome:
            return False
        return position not in self._changed or result.has_message_of(before)

    def is_solitary(self, position: int) -> bool:
        is_social = self.process.tracker.needs_company(self.suite.tests[position][0])
        return self.expected[position][1] and not is_social and position not in self.suite.always

    def adopt(self, results: "dict[int, Result]", seconds_waited: float) -> None:
        self._waited = int(seconds_waited * 1e6)
        self.held.update(results)
        self._adopted.update(results)
        self.is_unchecked = True

    def reach(self) -> "list[int]":
        """The held tests that must run after all."""
        self.is_unchecked = False
        reached = self._ask_reach(self._concerns()) if self.held else []
        return reached + self._reached_among_adopted() if self._adopted else reached

    def _reached_among_adopted(self) -> "list[int]":
        try:
            crossed = engine.ask("cross", first=parcels.SEGMENTS_EACH)["segments"]
            reached = self.process.tracker.reached_among_adopted(set(crossed))
        except engine.NoAnswer:
            reached = list(self._adopted)
        last = max(self.held.keys() & reached, default=-1)
        return [position for position in self._adopted & self.held.keys() if position <= last]

    def _ask_reach(self, question: "dict[str, Any]") -> "list[int]":
        try:
            return [
                position for position in engine.ask("reach", **question)["tests"] if position in self.held
            ]
        except engine.NoAnswer:
            return list(self.held)

    def _concerns(self) -> "dict[str, Any]":
        question = self.process.tracker.concerns()
        if self.suite.is_in_worker:
            # It may yet be given any test.
            later = [concern for concern in question["concerns"] if concern["later"]]
            question["concerns"] += [{**it, "later": False, "position": it["position"] + 1} for it in later]
        return question

    def add(self, position: int, result: Result) -> None:
        self.results[position] = result
        self.is_unchecked = True

    def interrupt(self, position: "int | None", error: BaseException) -> None:
        """Has the run end as the runner comes to that test."""
        if position is not None:
            result = self.results[position] = Result()
            result.error, result.calls, result.has_begun = error.with_traceback(None), [], False
        self.is_unchecked = False

    def take_held(self, position: int) -> "Result | None":
        """The result to hand over as the runner comes to this test, if it still holds."""
        if position in self.held and self.is_unchecked:
            reached = self.reach()
            if self.suite.is_in_worker:
                self._prepare_worker(reached)
            else:
                # No spare is left, so nothing may be missing in front of a test that runs.
                self.demand(range(position, max(reached, default=-1) + 1), IN_FRONT)
        held = self.held.get(position)
        if held is not None and position in self._adopted:
            self.results[position] = held
        elif held is not None:
            self.handed.append(position)
            if self.coverage is not None:
                self.coverage.add(codec.unpack(held.report))
        return held

    def begin_test(self, position: int) -> None:
        if self.coverage is not None:
            self.coverage.begin_test()
        is_new = self.suite.own_fact(position) not in self._recalled
        self.process.tracker.enter_test(
            position, self.suite.tests[position][0], is_new, position in self._changed
        )
        self.process.is_in_test = True

    def keep(
        self, position: int, result: Result, report: "dict[str, Any]", facts: "list[str]"
    ) -> "dict[str, str]":
        """Gives a test's result its report. Returns the texts of the facts that it depends on."""
        self.process.is_in_test = False
        if self.coverage is not None:
            facts += self.coverage.end_test(result, report)
        result.keep(report)
        return self.process.facts.named([self.suite.own_fact(position), *facts])

    def end_run(self) -> None:
        self.process.is_reporting = True
        self.process.tracker.end_tests()
        # Reports are made anew in every run.
        self.process.tracker.aside().__enter__()
        if self.coverage is not None:
            self.coverage.put_back()

    def record(self) -> None:
        tables, verdicts = self.process.tracker.describe({})
        loans = self.process.tracker.loans() if self.coverage is not None else {}
        tests = []
        for position, result in self.results.items():
            if position in verdicts and result.error is None:
                unit, leaves_state, shares_state, after, never = verdicts[position]
                result.extend({**loans.get(position, {}), **({_SHARES: True} if shares_state else {})})
                never = self.process.never or result.never or never
                row = (position, result.outcome, result.microseconds, unit, result.report)
                tests.append((*row, leaves_state, shares_state, after, never))
        beside = sum(self.held[position].microseconds for position in self._adopted & self.held.keys())
        engine.ask("record", **tables, tests=tests, handed=self.handed, overlap=max(beside - self._waited, 0))
