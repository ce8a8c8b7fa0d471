"""Runs the tests that lie behind held ones with their results withheld, until these can be believed."""

from ..tracking import real
from . import beside, codec, engine, spare, system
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

        def can_go_on(self, position: int, later: int) -> bool:
            """Whether the last test's teardown has left all that a later test would find bare."""

        def end_scopes(self) -> None:
            """Tears down what is left."""

        def end_attempt(self) -> None:
            """Has the runner forget the attempt."""

        def hand(self, position: int, result: Result) -> None: ...

        def announce(self, position: int) -> None:
            """Shows that a test has begun."""


__builtins__ = real.BUILTINS

# For each attempt, how much it must be able to spare, as a share of what it runs.
_LEAST_GAINS = (0.2, 1.0)
_BRIEF_MICROSECONDS, _FEW = 200_000, 20
_SHARE_FOR_ASKING = 0.1


class Misplaced(Exception):
    """A wide fixture failed, and only a run of every test shows which of them gets the error."""


def settle(plan: "Plan", driver: "Driver", may_withhold: bool) -> None:
    """Afterwards, each test has a result, is held, or has no held test in front of it."""
    attempts, may_divide = 0, may_withhold
    while True:
        chosen = _chosen(plan, driver)
        stretches = beside.divide(plan, chosen) if may_divide else []
        is_behind_held = bool(chosen and plan.held) and min(plan.held) < chosen[-1]
        if not chosen:
            reached = plan.reach()
            if not reached:
                return
            plan.release(reached)
        elif not is_behind_held and not stretches:
            return
        elif not may_withhold:
            plan.demand(range(chosen[-1]), IN_FRONT)
        elif not is_behind_held or (
            attempts < len(_LEAST_GAINS) and _is_worth_trying(plan, chosen, attempts)
        ):
            attempts, may_divide = attempts + 1, False
            wanted = _attempt(plan, driver, chosen, stretches)
            if wanted is None:
                return
            plan.release(wanted)
        else:
            plan.demand(range(chosen[-1]), "most of the tests around it run")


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


def _attempt(
    plan: "Plan", driver: "Driver", chosen: "list[int]", stretches: "list[list[int]]"
) -> "list[int] | None":
    """Returns the held tests that must run as well, in a process in which no test has run; or `None`."""
    # The spare takes the runner's place by sending a marker, so it leaves this block only once it is woken.
    with plan.process.tracker.aside():
        try:
            engine.ask("attempt")
            journal = system.nameless_file()
            driver.output.prepare()
            sleeper = spare.fork()
        except (OSError, engine.NoAnswer):
            plan.demand(range(chosen[-1]), IN_FRONT)
            return None
        if sleeper.is_this_process:
            wanted = sleeper.sleep()
            if wanted is None:
                _show_unfinished(plan, driver, journal)
            plan.process.pid = system.pid()
            system.close(journal)
            return wanted
    were_held = set(plan.held)
    with driver.output.withheld():
        team = beside.Team(plan, driver, stretches)
        try:
            wanted = _run(plan, driver, team, journal)
        finally:
            team.dismiss()
        try:
            if wanted:
                driver.end_scopes()
        except Exception:
            # A test has broken the runner, as by closing its capture file, which every later test meets.
            wanted = list(were_held)
        driver.end_attempt()
    if wanted:
        _undo(plan)
        with plan.process.tracker.aside():
            # The spare knows nothing of the tests that the attempt has already added.
            sleeper.take_over([*wanted, *(were_held - plan.held.keys())])
        # A test has killed the spare, so what is left to do is done here.
        plan.release(wanted)
    sleeper.dismiss()
    system.close(journal)
    return None


def _run(plan: "Plan", driver: "Driver", team: beside.Team, journal: int) -> "list[int]":
    """Returns the held tests that must run in front of some that have run."""
    first_held, began, spent = min(plan.held, default=len(plan.suite.tests)), system.clock(), 0.0
    waiting = _chosen(plan, driver)[::-1]
    while waiting:
        position = waiting.pop()
        following = waiting[-1] if waiting else None
        # A copy's test may yet have to run here, so its scopes stay open.
        result = driver.withhold(position, team.first_promised if following is None else following)
        plan.add(position, result)
        if isinstance(result.error, KeyboardInterrupt):
            plan.is_unchecked = False
            break
        if isinstance(result.error, Misplaced):
            result.error = None
            return list(plan.held)
        if plan.held and driver.output.is_diverted():
            return list(plan.held)
        if first_held < position and not _is_believed(plan, position, result):
            return [*range(position), *plan.reach()]
        _note(journal, position, result)
        if result.error is not None or driver.is_stopping():
            driver.end_scopes()
            reached = plan.reach()
            plan.release(later for later in reached if later > position)
            return reached if min(reached, default=position) < position else []
        # The sooner it is known that a held test must run, the less is done twice.
        hears_team = team.is_needed_for(following)
        try:
            reached = team.gather() if hears_team else []
        except KeyboardInterrupt as error:
            plan.interrupt(team.first_promised, error)
            break
        asked = system.clock()
        is_due = following is None or (
            following > position + 1 and spent < _SHARE_FOR_ASKING * (asked - began)
        )
        if is_due or hears_team:
            reached += plan.reach()
            spent += system.clock() - asked
            if reached and (min(reached) < position or not driver.can_go_on(position, min(reached))):
                return reached
            if reached:
                plan.release(reached)
                first_held = min(plan.held, default=len(plan.suite.tests))
                waiting = _chosen(plan, driver)[::-1]
    return []


def _is_worth_trying(plan: "Plan", chosen: "list[int]", attempts: int) -> bool:
    """An attempt that is discarded costs its time again, which must not dwarf what it could spare."""
    times = [(position, held.microseconds) for position, held in plan.held.items()]
    at_stake = len(chosen) * sorted(time for _, time in times)[len(times) // 2]
    spared = sum(time for position, time in times if position < chosen[-1])
    return at_stake < _BRIEF_MICROSECONDS or len(chosen) < _FEW or spared > at_stake * _LEAST_GAINS[attempts]


def _is_believed(plan: "Plan", position: int, result: Result) -> bool:
    if result.error is not None:
        return False
    return result.outcome == "passed" or result.is_certain or plan.is_as_before(position, result)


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
