"""Steps in where pytest's loop calls for a test: it runs the test, or hands over the result that holds.

No plugin is registered. The driver stands between a hook's caller and all of its implementations.
"""

from .. import marks
from ..flow import attempts, codec, database, readers, system
from ..flow.output import Output
from ..flow.plan import Plan, Suite
from ..flow.result import Result
from ..flow.scopes import Scopes
from ..tracking import places, real
from ..tracking.readings import WORKER_VARIABLE, worker_variable
from ..tracking.real import address
from . import constants, items, options, plugins, reports
from .fixtures import Fixtures

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..flow.process import Process

__builtins__ = real.BUILTINS

_CHOICE, _ARGUMENTS = "the tests that were chosen", "pytest's arguments"


class Driver:
    def __init__(self, process: "Process", config: "Any") -> None:
        self._process = process
        self._tracker = process.tracker
        self._config = config
        self._plan: Plan | None = None
        self._scopes = Scopes(process.tracker)
        self._fixtures = Fixtures(self._scopes)
        self._database = database.Database(process.tracker)
        self._notes: reports.Notes | None = None
        self._withheld: list[Any] | None = None
        self._failures = self._last_withheld = 0
        self._is_misplaced = False
        self._flushes = True
        hooks = config.pluginmanager.hook
        self._call = hooks.pytest_runtest_protocol._hookexec
        hooks.pytest_runtestloop._hookexec = self._loop
        hooks.pytest_runtest_protocol._hookexec = self._protocol
        hooks.pytest_fixture_setup._hookexec = real.built_in("_functools").partial(
            self._fixtures.set_up, self._call
        )
        for name in (reports.START, reports.REPORT, reports.FINISH, reports.WARNING):
            getattr(hooks, name)._hookexec = self._log
        options.follow_readers(process, config)
        constants.follow(process, config)

    def _loop(self, name: str, hooks: "list[Any]", given: "Any", first: bool) -> object:
        """A loop of someone else's comes before pytest's, and then every test runs as it does bare."""
        __tracebackhide__ = True
        for hook in hooks:
            if getattr(hook.function, "__module__", "") == "_pytest.main" or _is_worker(hook.plugin):
                hook.function = self._prepared(hook.function)
        try:
            return self._call(name, hooks, given, first)
        except BaseException as error:
            marks.leave_traceback(error)
            raise
        finally:
            self._process.is_reporting = True

    def _prepared(self, loop: "Callable[[Any], object]") -> "Callable[[Any], object]":
        def pytest_runtestloop(session: "Any") -> object:
            __tracebackhide__ = True
            option = self._config.option
            is_broken = session.testsfailed and not option.continue_on_collection_errors
            if session.items and not is_broken and not option.collectonly and self._plan is None:
                self._begin(session)
            try:
                return loop(session)
            except BaseException as error:
                marks.leave_traceback(error)
                raise
            finally:
                self._end()

        return pytest_runtestloop

    def _end(self) -> None:
        if self._plan is not None:
            self._flush_each_result(True)
            self._scopes.spoil_open()
            self._plan.end_run()
            if self._plan.suite.is_in_worker:
                # xdist kills a worker that is slow to exit.
                self._process.end()

    def _begin(self, session: "Any") -> None:
        try:
            plan = Plan(self._process, self._describe(session))
        except Exception:
            # With no engine, or a pytest whose internals differ, every test runs.
            return
        self._plan = self._process.plan = plan
        if plan.skipped and not plan.suite.is_in_worker:
            self._config.hook.pytest_deselected(
                items=[self._items[position] for position in sorted(plan.skipped)]
            )
            session.items[:] = [self._items[position] for position in plan.order]
            session.testscollected = len(plan.order)
        self._watch_session(session)
        if not plan.suite.is_in_worker:
            is_stepwise = self._config.getoption("stepwise", False)
            attempts.settle(plan, self, self._plugins.allow_withholding and not is_stepwise)

    def _describe(self, session: "Any") -> Suite:
        config, facts = self._config, self._process.facts
        self._session = session
        self._items = list(session.items)
        self._positions = {address(item): position for position, item in enumerate(self._items)}
        self._protocol_hooks = config.pluginmanager.hook.pytest_runtest_protocol
        self.most_failures = config.getoption("maxfail", 0) or 0
        self._plugins = plugins.Plugins(session)
        self._tracker.collected()
        self._tracker.final(self._plugins.own_final)
        suite = Suite("pytest", [*options.setting(config), *self._plugins.setting()])
        suite.all = options.needs_every_test(config) or self._plugins.need_every_test
        suite.is_in_worker = hasattr(config, "workerinput")
        if suite.is_in_worker:
            # It has this from the process that started it.
            self._process.launch.environment.pop("PYTEST_VERSION", None)
        facts.tellers[WORKER_VARIABLE] = worker_variable
        if len(self._positions) < len(self._items):
            raise ValueError("a test is listed twice")
        self._given = items.Items(self._process, session, self._plugins.judges)
        for position, item in enumerate(self._items):
            why = self._given.add(item, suite.add(item.nodeid, f"{item.path}"), suite.own_fact(position))
            if why is not None:
                suite.always[position] = why
        self._writer = getattr(config.pluginmanager.get_plugin("terminalreporter"), "_tw", None)
        self._capture = config.pluginmanager.get_plugin("capturemanager")
        is_by_descriptor = self._capture is not None and config.option.capture == "fd"
        self.output = Output(self._is_capturing if is_by_descriptor else None)
        self._process.at_exit.append(self.output.end)
        self._reports = reports.Reports(config, self.output, self._plugins.read_reports)
        facts.texts.update(options.display_facts(self._process, config))
        facts.texts[reports.OUTPUT] = self._reports.readers
        facts.texts[_ARGUMENTS] = places.portable(f"{config.args}")
        facts.texts[_CHOICE] = real.digest("\n".join(name for name, _ in suite.tests))
        return suite

    def _is_capturing(self) -> bool:
        return getattr(self._capture._global_capturing, "_state", None) == "started"

    def _watch_session(self, session: "Any") -> None:
        def noting(fact: str) -> "Callable[..., None]":
            def note(*_read: object) -> None:
                if self._process.is_in_test and places.actor(real.frame_at(2)) == "":
                    self._process.depend(fact)

            return note

        session.items = readers.watched(session.items, noting(_CHOICE))
        self._config.args = readers.watched(self._config.args, noting(_ARGUMENTS))

    def _protocol(self, name: str, hooks: "list[Any]", given: "Any", first: bool) -> object:
        __tracebackhide__ = True
        plan = self._plan
        position = None if plan is None else self._positions.pop(address(given["item"]), None)
        try:
            if plan is None or position is None or self._process.is_in_test:
                if plan is not None:
                    self._process.never = "a plugin runs tests in its own way"
                return self._call(name, hooks, given, first)
            result = plan.results.get(position) or plan.take_held(position)
            if result is None:
                self._flush_each_result(True)
                result = self._run(position, given["nextitem"], hooks)
                plan.add(position, result)
            else:
                self._flush_each_result(False)
                self._hand_in_turn(position, result, given["nextitem"])
            if result.error is not None:
                raise result.error
        except BaseException as error:
            marks.leave_traceback(error)
            raise
        return True

    def _flush_each_result(self, is_wanted: bool) -> None:
        """A write for each dot would cost more than all the rest of a hand-over."""
        if is_wanted != self._flushes and self._writer is not None:
            self._flushes = is_wanted
            if is_wanted:
                del self._writer.flush
                self._writer.flush()
            else:
                self._writer.flush = lambda: None

    def _run(self, position: int, following: "Any", hooks: "list[Any]") -> Result:
        __tracebackhide__ = True
        item, result, session = self._items[position], Result(), self._session
        notes = self._notes = reports.Notes(self._reports, item)
        request = getattr(item, "_request", None)
        self._fixtures.watch_packages(item)
        self._fixtures.has_warned = False
        self._scopes.closed.clear()
        spawns = self._tracker.spawns
        assert self._plan is not None
        # This looks at the file of the test, which must not count as the test's own doing.
        _ = item.location
        self._plan.begin_test(position)
        self.output.listen()
        began = system.clock()
        try:
            self._call("pytest_runtest_protocol", hooks, {"item": item, "nextitem": following}, True)
        except BaseException as error:
            marks.leave_traceback(error)
            result.error = error
        result.microseconds = int((system.clock() - began) * 1e6)
        self._note_output()
        self._notes = None
        result.outcome, result.never = notes.outcome, notes.never
        if self._tracker.spawns != spawns and self.output.misses_children:
            result.never = "a program that it started may have printed"
        if session.shouldstop or (session.shouldfail and notes.outcome != "failed"):
            result.never = "it stopped the session"
        self._finish(position, result, notes, getattr(request, "_fixture_defs", {}))
        return result

    def _finish(self, position: int, result: Result, notes: reports.Notes, asked: "dict[str, Any]") -> None:
        assert self._plan is not None
        item, scopes = self._items[position], self._scopes
        result.is_certain = notes.is_skipped_in_set_up and not asked
        if "django_db_setup" in asked and _flushes_database(item, asked):
            self._database.note_flush()
        self._check_plugins(notes)
        keys = self._fixtures.used_by(item, asked)
        names = self._given.facts(item, self._plan.suite.tests[position][0], asked)
        values = items.parameters(item).values()
        facts = self._plan.keep(position, result, notes.report(), [*names, *notes.facts])
        self._tracker.leave_test(self._given.modules(item), keys, facts, values, result.outcome != "failed")
        result.never = result.never or notes.never
        if notes.loss or not notes.has_reports:
            result.lose(notes.loss or "it gave no report")
        scopes.use(keys, result)
        if self._fixtures.has_warned:
            result.never = "a wide fixture gave a warning in it"
        self._is_misplaced = notes.has_failed_teardown and bool(scopes.closed)
        if self._is_misplaced:
            scopes.spoil(scopes.closed, "the teardown of a fixture that it uses may have failed")

    def _check_plugins(self, notes: reports.Notes) -> None:
        if self._plugins.have_noted():
            self._tracker.leave_behind("pytest's configuration, session or plugins", None)
            if self._plugins.own_final:
                notes.never = "it notes something that a final hook may read"

    def _note_output(self) -> None:
        for printed in self.output.take():
            assert self._notes is not None
            self._notes.events.append([reports.PRINT, *printed])
            if self._withheld is not None:
                self._withheld.append((reports.PRINT, *printed))

    def _log(self, name: str, hooks: "list[Any]", given: "Any", first: bool) -> object:
        __tracebackhide__ = True
        notes = self._notes
        if notes is None or system.pid() != self._process.pid:
            return self._call(name, hooks, given, first)
        self._note_output()
        notes.add(name, given)
        try:
            if self._withheld is not None:
                self._withheld.append((name, hooks, given, first))
                if name == reports.REPORT:
                    # It counts the failures, and decides whether to stop.
                    self._session.pytest_runtest_logreport(given["report"])
                return []
            if not self._plugins.has_own_logging:
                return self._call(name, hooks, given, first)
            # What the project's hook notes here, it also notes of a held test.
            self._check_plugins(notes)
            answers = self._call(name, hooks, given, first)
            self._plugins.have_noted()
            return answers
        finally:
            self.output.listen()

    def withhold(self, position: int, following: "int | None") -> Result:
        assert self._plan is not None
        if self._withheld is None:
            self._failures = self._session.testsfailed
        calls = self._withheld = []
        self._last_withheld = position
        hooks = self._protocol_hooks.get_hookimpls()
        self._following = self._boundary(position, following)
        result = self._run(position, self._following, hooks)
        result.calls = calls
        if self._is_misplaced and following != position + 1 and position + 1 < len(self._items):
            # Bare, the failure may belong to a later test.
            result.error = result.error or attempts.Misplaced()
        self._stop = (self._session.shouldfail, self._session.shouldstop)
        calls.append(("stop", self._session.shouldstop))
        return result

    def _boundary(self, position: int, following: "int | None") -> "Any":
        """The next test to run, or a held one before it that would end more of the open scopes."""
        if following is None or following == position + 1:
            return following and self._items[following]
        chain = set(self._items[position].listchain())
        by_parent = {item.parent: item for item in self._items[position + 1 : following + 1]}
        candidates = reversed(by_parent.values())
        return min(candidates, key=lambda item: sum(node in chain for node in item.listchain()))

    def is_stopping(self) -> bool:
        return any(self._stop)

    def can_go_on(self, position: int, later: int) -> bool:
        chain = set(self._items[position].listchain())
        kept = chain.intersection(self._following.listchain() if self._following else ())
        needed = chain.intersection(self._boundary(position, later).listchain())
        return kept == needed or (kept < needed and not self._scopes.closed)

    def end_scopes(self) -> None:
        if self._session._setupstate.stack:
            self._tear_down(next(reversed(self._session._setupstate.stack)), None)

    def end_attempt(self) -> None:
        session = self._session
        self._withheld = None
        session.testsfailed = self._failures
        # From pytest 8 these are properties that refuse to be unset.
        for name in vars(session).keys() & {"shouldfail", "shouldstop", "_shouldfail", "_shouldstop"}:
            setattr(session, name, False)

    def _tear_down(self, node: "Any", following: "Any") -> "Any":
        """Ends the scopes that `following` does not need, as if during the teardown of `node`."""
        runner, capture = real.modules["_pytest.runner"], self._capture

        def end_scopes() -> None:
            __tracebackhide__ = True
            self._session._setupstate.teardown_exact(following)

        self._scopes.closed.clear()
        if capture is not None:
            capture.resume_global_capture()
        try:
            call = runner.CallInfo.from_call(end_scopes, "teardown", reraise=KeyboardInterrupt)
        finally:
            if capture is not None:
                capture.suspend_global_capture(in_=False)
                for stream, text in zip(("stdout", "stderr"), capture.read_global_capture()):
                    if hasattr(node, "add_report_section"):
                        node.add_report_section("teardown", stream, text)
        if call.excinfo is not None:
            self._scopes.spoil(self._scopes.closed, "the teardown of a fixture that it uses failed")
        return call

    def _hand_in_turn(self, position: int, result: Result, following: "Any") -> None:
        """The tests that ran in front may have left scopes open, which end where they do bare."""
        item, open_nodes, teardown = self._items[position], self._session._setupstate.stack, None
        is_due = open_nodes and position >= self._last_withheld
        if is_due and (following is None or next(reversed(open_nodes)) not in following.listchain()):
            warnings = real.modules["_pytest.warnings"]
            with warnings.catch_warnings_for_item(self._config, item.ihook, "runtest", item):
                call = self._tear_down(item, following)
            if call.excinfo is not None:
                teardown = self._reports.kind.from_item_and_call(item, call)
        if result.report is None:
            self.hand(position, result, teardown)
        else:
            # To show a warning, pytest reads its source.
            with self._tracker.aside():
                self.hand(position, result, teardown)

    def hand(self, position: int, result: Result, teardown: object = None) -> None:
        self._process.is_reporting = True
        if result.calls is None:
            report = codec.unpack(result.report)
            self._reports.tell(self._items[position], report, result.microseconds / 1e6, teardown)
        for name, *rest in result.calls or ():
            if name == reports.PRINT:
                self.output.show(*rest)
            elif name != "stop":
                self._call(name, *rest)
            elif rest[0]:
                self._session.shouldstop = rest[0]
        result.calls = None
        if self._plugins.has_own_logging:
            self._plugins.have_noted()
        self._process.is_reporting = False

    def announce(self, position: int) -> None:
        item = self._items[position]
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)


def _is_worker(plugin: object) -> bool:
    return type(plugin).__name__ == "WorkerInteractor"


def _flushes_database(item: "Any", fixtures: "dict[str, Any]") -> bool:
    """As pytest-django decides it."""
    mark = item.get_closest_marker("django_db")
    is_marked = mark and (
        any(mark.args[:2]) or mark.kwargs.get("transaction") or mark.kwargs.get("reset_sequences")
    )
    cls = getattr(item, "cls", None)
    return bool(
        is_marked
        or database.is_flushing(cls)
        or fixtures.keys() & {"transactional_db", "live_server", "django_db_reset_sequences"}
    )
