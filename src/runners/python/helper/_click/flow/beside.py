"""Runs later stretches of a long suite in copies of the runner, while the first process does the earliest.

A copy takes only tests that have shared nothing so far, and ends before it would change anything outside
itself. Its results count as held ones: any that something can have reached is dropped, and the first process
runs that test in its turn. It may fail there, which is believed only behind all that comes before it. So the
copies' results in front of it are dropped too.
"""

import os

from ..tracking import parcels, real
from . import forking, system
from .result import Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from .attempts import Driver
    from .plan import Plan

__builtins__ = real.BUILTINS

_marshal = real.built_in("marshal")
_sleep = real.built_in("time").sleep
# Less than this for each process would not make up for starting it.
_LEAST_MICROSECONDS = 700_000
# A test that waits for what an earlier one does would wait for ever.
_PATIENCE, _LEAST_SECONDS = 3, 5


def divide(plan: "Plan", chosen: "list[int]") -> "list[list[int]]":
    """The stretches for the copies, each of which is to take as long as the tests in front of them all."""
    if plan.coverage is not None or not plan.expected or not forking.IS_POSSIBLE:
        return []
    costs = {position: plan.expected[position][0] for position in chosen}
    copies = min(plan.jobs, sum(costs.values()) // _LEAST_MICROSECONDS) - 1
    front, taken, given = sum(costs.values()), 0, []
    for position in reversed(chosen) if copies > 0 else ():
        cost = costs[position] if plan.is_solitary(position) else 0
        if taken + cost / 2 > (front - costs[position] / 2) * copies:
            break
        front, taken = front - costs[position], taken + cost
        given += [position] if plan.is_solitary(position) else []
    copies = min(copies, taken // _LEAST_MICROSECONDS)
    stretches: list[list[int]] = [[] for _ in range(copies)]
    done = 0
    for position in reversed(given) if copies > 0 else ():
        stretches[min((done + costs[position] // 2) * copies // taken, copies - 1)].append(position)
        done += costs[position]
    return [stretch for stretch in stretches if stretch]


class _Worker:
    def __init__(self, plan: "Plan", driver: "Driver", number: int, stretch: "list[int]") -> None:
        self._plan, self._stretch = plan, stretch
        self._results: dict[int, Result] = {}
        seconds = sum(plan.expected[position][0] for position in stretch) / 1e6
        self._deadline = system.clock() + _LEAST_SECONDS + _PATIENCE * seconds
        self._known = plan.process.tracker.known()
        self._file = system.nameless_file()
        with plan.process.tracker.aside():
            self._copy = forking.Copy()
            if not self._copy.pid:
                plan.process.tracker.become_worker(number, self._finish)
        if not self._copy.pid:
            self._work(driver)

    def _work(self, driver: "Driver") -> "NoReturn":
        try:
            self._copy.part(kept=self._file)
            self._plan.process.pid = system.pid()
            for position, following in zip(self._stretch, (*self._stretch[1:], None)):
                printed = driver.output.count
                result = driver.withhold(position, following)
                if result.error is not None or driver.is_stopping() or self._copy.has_lost_parent():
                    break
                # A set-up's output, or a warning that shows once, could come from both processes.
                if (result.outcome == "passed" or result.is_certain) and driver.output.count == printed:
                    self._results[position] = result
            self._finish()
        finally:
            system.end(0)

    def _finish(self) -> "NoReturn":
        try:
            rows = {
                position: (result.outcome, result.microseconds, result.report)
                for position, result in self._results.items()
                if result.is_whole and not result.never
            }
            parcel = self._plan.process.tracker.pack(set(rows), self._known)
            system.write_all(self._file, _marshal.dumps((rows, parcel)))
        finally:
            system.end(0)

    def gather(self) -> "dict[int, Result]":
        try:
            while system.wait_for(self._copy.pid, os.WNOHANG)[0] == 0 and system.clock() < self._deadline:
                _sleep(0.002)
        except OSError:
            # A test has reaped it.
            pass
        try:
            rows, parcel = _marshal.loads(system.read_from(self._file))
        except (OSError, EOFError, ValueError, TypeError):
            return {}
        return {position: Result(*rows[position]) for position in self._plan.process.tracker.adopt(parcel)}

    def dismiss(self) -> None:
        self._copy.kill()
        try:  # noqa: SIM105
            system.close(self._file)
        except OSError:
            pass


class Team:
    def __init__(self, plan: "Plan", driver: "Driver", stretches: "list[list[int]]") -> None:
        self._plan = plan
        self._workers: list[_Worker] = []
        self._promised: list[int] = []
        for number, stretch in enumerate(stretches[: parcels.MOST_WORKERS], 1):
            try:
                self._workers.append(_Worker(plan, driver, number, stretch))
            except OSError:
                break
            self._promised += stretch
        plan.held.update(
            {position: Result(microseconds=plan.expected[position][0]) for position in self._promised}
        )

    @property
    def first_promised(self) -> "int | None":
        return self._promised[0] if self._promised else None

    def is_needed_for(self, position: "int | None") -> bool:
        """Whether the first process must hear from the copies before it goes on to this test, or ends."""
        return bool(self._promised) and (position is None or position > self._promised[0])

    def gather(self) -> "list[int]":
        """Puts the copies' results in place, and returns the tests for which there is none."""
        began = system.clock()
        results = {
            position: result for worker in self._workers for position, result in worker.gather().items()
        }
        promised = [position for position in self._promised if position in self._plan.held]
        self._promised = []
        last_lost = max((position for position in promised if position not in results), default=-1)
        adopted = {position: results[position] for position in promised if position > last_lost}
        self._plan.adopt(adopted, system.clock() - began)
        return [position for position in promised if position not in adopted]

    def dismiss(self) -> None:
        self._plan.release(self._promised, is_reached=False)
        while self._workers:
            self._workers.pop().dismiss()
