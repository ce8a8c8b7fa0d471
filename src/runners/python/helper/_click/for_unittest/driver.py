"""Takes the place of the outermost suite's loop: it runs a test, or hands over the result that holds."""

from .. import marks
from ..flow import attempts, codec, database, facts, system
from ..flow.output import Output
from ..flow.plan import Plan, Suite
from ..flow.result import Result
from ..flow.scopes import Scopes
from ..tracking import real
from . import cases
from .results import Results

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..flow.process import Process
    from .results import Notes

__builtins__ = real.BUILTINS
__unittest = True

_FAILURES = "how failures are shown"
_STOPPED = "it stopped the run"


def begin(process: "Process", top: "Any", result: "Any", run: object) -> "Driver | None":
    try:
        found = cases.flatten(top, run)
        if not found or not isinstance(result, real.modules["unittest"].TestResult):
            return None
        process.tracker.collected()
        suite = Suite("unittest", cases.setting(process, result))
        suite.all = cases.needs_every_test(result)
        for position, case in enumerate(found):
            suite.add(case.test.id(), cases.file_of(case))
            if cases.stands_for_a_module(case):
                suite.always[position] = "its module was not imported"
            else:
                process.facts.texts[suite.own_fact(position)] = cases.describe(process, case)
        colours = getattr(getattr(result, "_theme", None), "fail", "")
        # With `failfast` a test ends at its first failed subtest.
        process.facts.texts[_FAILURES] = f"{result.tb_locals} {bool(colours)} {bool(result.failfast)}"
        process.plan = Plan(process, suite)
    except Exception:
        # With no engine, or a suite that runs in its own way, every test runs.
        return None
    return Driver(process, process.plan, top, result, found)


class Driver:
    def __init__(
        self, process: "Process", plan: Plan, top: "Any", result: "Any", found: "list[cases.Case]"
    ) -> None:
        self._process = process
        self._tracker = process.tracker
        self._plan = plan
        self._top = top
        self._result = result
        self._cases = found
        self._scopes = Scopes(process.tracker)
        self._database = database.Database(process.tracker)
        self.output = Output(None)
        self._results = Results(result, self.output)
        self.most_failures = 1 if result.failfast else 0
        # The test whose class or module is set up.
        self._in_class: cases.Case | None = None
        self._in_module: cases.Case | None = None
        # What the set-up of each gave, if that was no success.
        self._broken: dict[str, str] = {}
        self._is_misplaced = False
        self._last_withheld = 0

    def run(self) -> "Any":
        __tracebackhide__ = True
        plan, result = self._plan, self._result
        result._testRunEntered = True
        try:
            attempts.settle(plan, self, may_withhold=True)
            for position, following in zip(plan.order, (*plan.order[1:], None)):
                if result.shouldStop:
                    break
                known = plan.results.get(position) or plan.take_held(position)
                if known is None:
                    known = self._run(position, following)
                    plan.add(position, known)
                elif known.has_begun:
                    self.hand(position, known)
                    if position >= self._last_withheld:
                        self._tear_down_in_turn(following)
                self._cases[position].release()
                if known.error is not None:
                    raise known.error
            self._tear_down_in_turn(None)
        except BaseException as error:
            marks.leave_traceback(error)
            raise
        finally:
            plan.end_run()
            self._scopes.spoil_open()
            self._results.close()
        result._testRunEntered = False
        return result

    def _run(self, position: int, following: "int | None") -> Result:
        __tracebackhide__ = True
        case, result = self._cases[position], Result()
        modules, spawns = cases.modules_of(case), self._tracker.spawns
        rows = None if database.is_guarded(case.cls) else database.changes()
        self._scopes.closed.clear()
        self._plan.begin_test(position)
        notes = self._results.listen(case.test)
        began, broken, is_scope_noisy = system.clock(), None, False
        try:
            broken = self._set_up(case, notes)
            is_scope_noisy = self._results.count() > 0
            if broken is None:
                case.test(self._result)
            heard = self._results.count()
            self._tear_down(None if self._result.shouldStop else following)
            is_scope_noisy |= self._results.count() > heard
        except BaseException as error:
            marks.leave_traceback(error)
            result.error = error
        result.microseconds = int((system.clock() - began) * 1e6)
        self._results.stop_listening()
        if database.is_flushing(case.cls):
            self._database.note_flush()
        elif rows is not None:
            self._database.note_writes(rows)
        result.outcome = broken if broken and notes.outcome == "passed" else notes.outcome
        result.is_certain = result.outcome == "skipped" and _is_marked_skipped(case)
        texts = self._plan.keep(position, result, notes.report(), _facts(notes))
        self._tracker.leave_test(modules, _keys(case), texts, (), result.outcome != "failed")
        self._scopes.use(_keys(case), result)
        if notes.loss:
            result.lose(notes.loss)
        if broken or notes.has_scope_event:
            result.never = "the set-up or teardown of its class or module did not succeed"
            self._scopes.spoil(self._scopes.closed, result.never)
        elif is_scope_noisy:
            result.never = "the set-up or teardown of its class or module printed"
        elif self._tracker.spawns != spawns and self.output.misses_children:
            result.never = "a program that it started may have printed"
        if self._result.shouldStop and result.outcome != "failed":
            result.never = _STOPPED
        self._is_misplaced = notes.has_scope_event
        return result

    def _set_up(self, case: cases.Case, notes: "Notes") -> "str | None":
        """Returns the test's outcome if its module or class keeps it from running."""
        __tracebackhide__ = True
        module, cls = _keys(case)
        # With this unset, the suite's methods set up without tearing down.
        self._result._previousTestClass = None
        if self._in_module is None:
            self._in_module = case
            self._open(module, self._top._handleModuleFixture, case, notes)
        if self._in_class is None:
            self._in_class = case
            self._open(cls, self._top._handleClassSetUp, case, notes)
        self._result._previousTestClass = case.cls
        if self._result._moduleSetUpFailed:
            return self._broken[module]
        return self._broken[cls] if getattr(case.cls, "_classSetupFailed", False) else None

    def _open(self, key: str, set_up: "Callable[..., object]", case: cases.Case, notes: "Notes") -> None:
        __tracebackhide__ = True
        self._scopes.begin(key, key)
        try:
            set_up(case.test, self._result)
        finally:
            self._scopes.end_set_up(key, None)
        self._broken[key] = notes.outcome

    def _close(self, key: str, tear_down: "Callable[..., object]", *args: object) -> None:
        __tracebackhide__ = True
        self._scopes.begin(key, key)
        try:
            tear_down(*args, self._result)
        finally:
            self._scopes.end_teardown(key)

    def _tear_down(self, following: "int | None") -> None:
        """Ends the scopes that the test at `following` does not need."""
        __tracebackhide__ = True
        cls = None if following is None else self._cases[following].cls
        if self._in_class is not None and self._in_class.cls is not cls:
            case, self._in_class = self._in_class, None
            self._close(_keys(case)[1], self._top._tearDownPreviousClass, None)
        if self._in_module is not None and self._in_module.cls.__module__ != (cls and cls.__module__):
            case, self._in_module = self._in_module, None
            self._close(_keys(case)[0], self._top._handleModuleTearDown)

    def _tear_down_in_turn(self, following: "int | None") -> None:
        """The tests that ran in front may have left scopes open, which end where they do bare."""
        if self._in_module is not None:
            told = len(self._result.errors) + len(self._result.skipped)
            self._scopes.closed.clear()
            self._tear_down(following)
            if told != len(self._result.errors) + len(self._result.skipped):
                self._scopes.spoil(self._scopes.closed, "the teardown of its class or module failed")

    def withhold(self, position: int, following: "int | None") -> Result:
        self._results.withhold()
        self._last_withheld = position
        case = self._cases[position]
        result = self._run(position, self._boundary(position, following))
        if not result.is_whole or (self._is_misplaced and self._has_held_neighbour(case)):
            result.error = result.error or attempts.Misplaced()
        return result

    def _has_held_neighbour(self, case: cases.Case) -> bool:
        is_class_only = not self._result._moduleSetUpFailed and _keys(case)[0] not in self._scopes.closed
        others = (self._cases[position].cls for position in self._plan.held)
        return any(
            cls is case.cls or (not is_class_only and cls.__module__ == case.cls.__module__) for cls in others
        )

    def _boundary(self, position: int, following: "int | None") -> "int | None":
        """The next test to run, or a held one before it that would end more of the open scopes."""
        if following is None:
            return None
        own = self._cases[position].cls

        def shared(later: int) -> int:
            cls = self._cases[later].cls
            return int(cls is own) + int(cls.__module__ == own.__module__)

        return min(range(position + 1, following + 1), key=shared)

    def is_stopping(self) -> bool:
        return bool(self._result.shouldStop)

    def can_go_on(self, position: int, later: int) -> bool:
        own, other = self._cases[position].cls, self._cases[self._boundary(position, later) or 0].cls
        needed = (other is own, other.__module__ == own.__module__)
        return needed == (self._in_class is not None, self._in_module is not None)

    def end_scopes(self) -> None:
        self._tear_down(None)

    def end_attempt(self) -> None:
        self._results.restore()

    def hand(self, position: int, result: Result) -> None:
        self._results.tell(self._cases[position].test, codec.unpack(result.report))
        if result.never == _STOPPED:
            self._result.stop()

    def announce(self, position: int) -> None:
        self._result.startTest(self._cases[position].test)


def _facts(notes: "Notes") -> "list[str]":
    quotes = facts.quoted_in("\n".join(part for event in notes.events for part in event if type(part) is str))
    return [_FAILURES, *quotes] if notes.has_traceback else quotes


def _keys(case: cases.Case) -> "tuple[str, str]":
    module = case.cls.__module__
    return f"the module {module}", f"the class {module}.{case.cls.__qualname__}"


def _is_marked_skipped(case: cases.Case) -> bool:
    method = getattr(case.cls, f"{vars(case.test).get('_testMethodName')}", None)
    return any(getattr(one, "__unittest_skip__", False) for one in (case.cls, method))
