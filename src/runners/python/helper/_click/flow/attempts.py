"""Runs the tests that lie behind held ones with their results withheld, until these can be believed."""

from ..tracking import real
from . import codec, engine, spare, system
from .plan import IN_FRONT
from .result import Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from .output import Output
    from .plan import Plan

    class Driver(Protocol):
        output: Output
        # After this many failures the runner stops. 0 is no limit.
        most_failures: int

        def withhold(self, position: int, following: "int | None") -> Result:
            """Runs a test, and tears it down against the next one to run."""

        def is_stopping(self) -> bool: ...

        def end_attempt(self) -> bool:
            """Tears down what is left. Returns whether later tests would find things as they do bare."""

        def hand(self, position: int, result: Result) -> None: ...

        def announce(self, position: int) -> None:
            """Shows that a test has begun."""


__builtins__ = real.BUILTINS

_MOST_ATTEMPTS = 2


class Misplaced(Exception):
    """A wide fixture failed, and only a run of every test shows which of them gets the error."""


def settle(plan: "Plan", driver: "Driver", may_withhold: bool) -> None:
    """Afterwards, each test has a result, is held, or has no held test in front of it."""
    attempts = 0
    while plan.held:
        chosen = _chosen(plan, driver)
        if not chosen:
            reached = plan.reach()
            if not reached:
                return
            plan.release(reached)
        elif min(plan.held) > chosen[-1]:
            return
        elif may_withhold and attempts < _MOST_ATTEMPTS:
            attempts += 1
            wanted = _attempt(plan, driver, chosen)
            if wanted is None:
                return
            plan.release(wanted)
        else:
            plan.demand(range(chosen[-1]), IN_FRONT)


def _chosen(plan: "Plan", driver: "Driver") -> "list[int]":
    """The tests that have yet to run, up to where the runner will stop."""
    chosen, failures = [], 0
    for position in plan.order:
        result = plan.held.get(position) or plan.results.get(position)
        if result is None:
            chosen.append(position)
        elif result.outcome == "failed":
            failures += 1
            if failures == driver.most_failures:
                break
    return chosen


def _attempt(plan: "Plan", driver: "Driver", chosen: "list[int]") -> "list[int] | None":
    """Returns the held tests that must run as well, in a process in which no test has run; or `None`."""
    try:
        with plan.process.tracker.aside():
            journal = system.nameless_file()
            driver.output.prepare()
            sleeper = spare.fork()
    except OSError:
        plan.demand(range(chosen[-1]), IN_FRONT)
        return None
    if sleeper.is_this_process:
        wanted = sleeper.sleep()
        if wanted is None:
            _show_unfinished(plan, driver, journal)
        plan.process.pid = system.pid()
        system.close(journal)
        # By speaking, it takes the runner's place.
        with plan.process.tracker.aside():
            return wanted
    with driver.output.withheld():
        wanted = _run(plan, driver, chosen, journal)
    if wanted:
        _undo(plan)
        with plan.process.tracker.aside():
            sleeper.take_over(wanted)
        # A test has killed the spare, so what is left to do is done here.
        plan.release(wanted)
    sleeper.dismiss()
    system.close(journal)
    return None


def _run(plan: "Plan", driver: "Driver", chosen: "list[int]", journal: int) -> "list[int]":
    first_held = min(plan.held)
    while True:
        for position, following in zip(chosen, (*chosen[1:], None)):
            result = driver.withhold(position, following)
            plan.add(position, result)
            if isinstance(result.error, KeyboardInterrupt):
                plan.is_unchecked = False
                driver.end_attempt()
                return []
            if isinstance(result.error, Misplaced):
                result.error = None
                driver.end_attempt()
                return list(plan.held)
            if first_held < position and not _is_believed(plan, position, result):
                driver.end_attempt()
                return [*range(position), *plan.reach()]
            _note(journal, position, result)
            if result.error is not None or driver.is_stopping():
                driver.end_attempt()
                return [earlier for earlier in plan.reach() if earlier < position]
        can_go_on = driver.end_attempt()
        reached = plan.reach()
        if not reached or not can_go_on or min(reached) < chosen[-1]:
            return reached
        plan.release(reached)
        more = _chosen(plan, driver)
        if not more:
            return []
        chosen = more


def _is_believed(plan: "Plan", position: int, result: Result) -> bool:
    if result.error is not None:
        return False
    before = plan.before.get(position)
    return result.outcome == "passed" or result.is_certain or (before is not None and result.is_like(before))


def _undo(plan: "Plan") -> None:
    try:  # noqa: SIM105
        engine.ask("undo", segments=plan.process.tracker.segments_of_tests())
    except engine.NoAnswer:
        pass


def _note(journal: int, position: int, result: Result) -> None:
    try:  # noqa: SIM105
        system.write_all(journal, codec.encode([position, result.outcome, 0, result.report]) + b"\n")
    except OSError:
        # A test may close any descriptor.
        pass


def _show_unfinished(plan: "Plan", driver: "Driver", journal: int) -> None:
    """The first process crashed or was killed. The spare prints what a bare run would have by then."""
    try:
        lines = map(codec.decode, system.read_from(journal).splitlines())
        results = {**plan.held, **{position: Result(*rest) for position, *rest in lines}}
        for position in plan.order:
            if position not in results:
                driver.announce(position)
                break
            driver.hand(position, results[position])
        system.flush_streams()
        driver.output.show_rest()
    finally:
        system.end(0)
