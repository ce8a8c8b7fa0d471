"""What the drivers call. No error in here reaches a test: it ends the reuse of this run's results."""

from .. import marks
from . import monitoring, objects, parcels, places, readings, real
from .adoption import Adopted, solitary
from .aside import Aside
from .audit import Audit
from .changes import Changes
from .concerns import Concerns
from .description import Description
from .effects import add_effects, is_deed, possible_deeds, statements
from .facts import EXPECTING, LAZY, LEFT, WRITER, Facts, social_name, writer_name
from .guards import Bulk, Guard, Scope
from .heap import Heap
from .implications import Implications
from .import_graph import ImportGraph
from .leaning import lean
from .lending import loans
from .libraries import Libraries
from .lifetimes import Lifetimes, may_be_waiting
from .members import Members
from .process import Process
from .purity import Purity
from .real import address
from .recorder import Recorder
from .reflection import Reflection
from .units import Code, Ledger, Module, Shared, Test, Unit, closure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from .values import Member

    Verdicts = dict[int, tuple[int, bool, bool, list[int], str | None]]

__builtins__ = real.BUILTINS

_UNFINISHED = "the test did not end"


class Tracker:
    def __init__(self, functions: bool) -> None:
        marks.send("runner")
        ledger = self._ledger = Ledger()
        self._guard = Guard(ledger)
        self._heap = Heap()
        self._aside = Aside(ledger)
        self._recorder = Recorder(ledger, functions)
        self._members = Members(ledger)
        self._reflection = Reflection(ledger, self._recorder, self._members)
        self._audit = Audit(ledger, self._recorder, self._heap)
        self._imports = ImportGraph(ledger, self._recorder)
        readings.follow_variables(ledger, self._recorder, self._imports)
        readings.follow_times()
        self._process = Process()
        self._purity = Purity(ledger, self._imports.borrowed)
        self._recorder.on_entry_in_import = self._purity.entered_in_import
        self._libraries = Libraries(ledger, self._members)
        self._imports.on_library = self._libraries.add
        self._changes = Changes(ledger, self._recorder, self._libraries, self._process)
        self._adopted = Adopted(self._changes)
        self._lifetimes = Lifetimes(self._changes, self._members)
        self._facts: Facts | None = None
        self._recalled: set[str] = set()
        self._writers: set[str] = set()
        self._finals: list[Code] = []
        self._set_up: set[str] = set()
        self._entered_before: dict[str, frozenset[Code]] = {}
        self._opaque_values: dict[int, object] = {}
        self._value_users: dict[int, tuple[object, Test]] = {}

    def loading(self, path: "Any") -> Scope:
        def begin() -> bool:
            return self._imports.declare(real.path_text(path)) and marks.send("import")

        return Scope(self._ledger, begin, lambda _: marks.send("end"))

    def importing(self, path: "Any") -> Scope:
        def begin() -> "Module | None":
            text = real.path_text(path)
            return self._imports.begin(text) if places.is_project(text) else None

        return Scope(self._ledger, begin, self._imports.end)

    def aside(self) -> Aside:
        return self._aside

    def depend(self, fact: str, text: str) -> None:
        """Has whatever is at work depend on one of the driver's facts."""
        with self._guard:
            is_for_all = self._imports.library_depth > 0
            for unit in (
                self._ledger.common if is_for_all else self._ledger.current,
                *self._recorder.keepers,
            ):
                unit.facts[fact] = text

    def depend_on_every_source(self) -> None:
        self._ledger.current.is_blind = True

    def leave_behind(self, what: str, text: "str | None") -> None:
        """The present test has changed something that any later one may see; to what, if that is known."""
        test = self._ledger.test
        if test is not None:
            self._changes.leaks.setdefault(test, []).append((test, what, text or f"{real.clock()}"))

    @property
    def spawns(self) -> int:
        """How many programs were started with this process's output for their own."""
        return self._audit.spawns

    @property
    def programs(self) -> int:
        """How many were started in all."""
        return self._audit.programs

    def loans(self) -> "dict[int, dict[str, Any]]":
        """To be called after `describe`."""
        with self._guard:
            return loans(self._ledger)
        return {}

    def segments_of_tests(self) -> "list[int]":
        units = (unit for test in self._ledger.tests for unit in (test, *test.within))
        return sorted({unit.segments[0] for unit in units})

    def collected(self) -> None:
        self._heap.is_growing = False
        with Bulk(self._ledger, self._heap):
            self._imports.find_unseen()
            self._imports.settle()
            self._recorder.flush()
            deeds = self._gather_members()
            patches = sorted(self._libraries.changes().items())
            common = {
                **self._process.facts(),
                **self._changes.collected(self._members),
                "what collection patched in libraries and sys.modules": real.digest(f"{patches}"),
                "what imports did to libraries": real.digest(" ".join(deeds)),
            }
            self._facts = Facts(self._ledger, self._members, common)
            self._ledger.common.needs |= self._libraries.refers
            self._imports.on_module = self._imported_late
            self._heap.on_request = self._let_go
            self._heap.on_chance = self._audit.on_sleep = self._let_go_if_awaited
            self._reflection.collected()

    def _gather_members(self) -> "list[str]":
        """Returns a text for each source's deeds."""
        members = self._members
        deeds: list[Member] = []
        members.gather()
        for module in members.scopes:
            deeds += filter(None, [add_effects(module, members, *self._effects_of(module))])
        members.close()
        self._ledger.common.needs.update(one.module for one in deeds if one.module)
        return sorted(one.text for one in deeds)

    def _effects_of(self, module: Module) -> "tuple[list[Any], Any]":
        return (statements if self._recorder.lack is None else possible_deeds)(module, self._purity)

    def _let_go(self) -> None:
        """A test that calls `gc.collect` expects objects to be gone."""
        with self._guard:
            self._lifetimes.let_go()
            self._reflection.forget_classes()
            objects.forget_shapes()

    def _let_go_if_awaited(self) -> None:
        """A test that waits for an object to go would otherwise wait for ever."""
        test = self._ledger.test
        if test is not None and self._lifetimes.is_overdue():
            with self._guard:
                self._recorder.flush()
                if may_be_waiting(test, self._ledger):
                    self._heap.thaw()
                    self._let_go()

    def end(self) -> None:
        """Lets go of everything. The hooks outlast the modules, whose objects must be finalised in time."""
        self._audit.end()
        monitoring.give_up_all()
        self._imports.end_following()
        self._ledger.forget()
        objects.forget_shapes()
        self._recorder.on_first_entry = self._recorder.on_filled = self._heap.on_request = _ignore
        self._recorder.on_filled_lazily = _ignore
        for part in (
            self._changes,
            self._members,
            self._libraries,
            self._reflection,
            self._purity,
            self._process,
        ):
            vars(part).clear()
        self._facts, self._opaque_values, self._value_users = None, {}, {}
        self._heap.hand_back()

    def _imported_late(self, module: Module) -> None:
        test = self._ledger.test
        if self._changes.is_started:
            with Bulk(self._ledger):
                self._changes.add_module(module)
        if module.has_scope:
            # It was run again, which only its outline can stand for.
            module.needs.add(module.outline)
        elif test is not None and module.is_source and module.namespaces:
            found, _ = self._effects_of(module)
            if any(is_deed(one, module) for one in found):
                self._changes.leaks.setdefault(test, []).append((module, "a library", ""))

    def facts(self, names: "Iterable[str]") -> "dict[str, str | None]":
        with self._guard:
            if self._facts is not None and self._ledger.fault is None:
                own = [name for name in names if self._facts.is_own(name)]
                self._recalled.update(own)
                self._writers.update(name for name in own if name.startswith(WRITER))
                return {name: self._facts.text(name) for name in own}
        return {}

    def scopes(self) -> "dict[str, dict[str, str]]":
        with self._guard:
            if self._facts is not None and self._ledger.fault is None:
                return {module.path: self._members.texts(module) for module in self._members.scopes}
        return {}

    def value_text(self, value: object) -> str:
        with self._guard:
            text, member = self._members.text_of(value)
            if member.opaque:
                self._opaque_values[address(value)] = value
            return text
        return ""

    def enter_shared(self, key: str, label: str) -> None:
        with self._guard:
            ledger = self._ledger
            self._changes.start(self._left_before)
            self._recorder.flush()
            if key not in ledger.shared:
                ledger.shared[key] = Shared(key, label)
            shared = ledger.shared[key]
            if ledger.test is not None:
                # Before a set-up the test has seldom done anything, and a look is dear.
                self._changes.after(ledger.test, ledger.current, may_look=key in self._set_up)
            if key in self._set_up:
                self._changes.begin_teardown(shared)
            if type(ledger.current) is Shared:
                ledger.current.needs.add(shared)
            self._entered_before[key], shared.code = shared.code, frozenset()
            ledger.enter(shared)

    def leave_shared(self, key: str, value: object = None) -> None:
        with self._guard:
            ledger, changes = self._ledger, self._changes
            shared = ledger.shared[key]
            ledger.leave(shared)
            is_teardown = key in self._set_up
            if is_teardown and (shared.code or self._recorder.lack is not None):
                changes.with_teardown.add(shared.key)
            if ledger.test is not None and (not is_teardown or shared.key in changes.with_teardown):
                ledger.test.fixtures_run += (shared,)
            shared.code |= self._entered_before.pop(key, frozenset())
            shared.is_blind |= self._recorder.is_lost
            test = ledger.test or (ledger.tests[-1] if ledger.tests else None)
            if test is not None:
                changes.after(test, shared)
            if is_teardown:
                self._set_up.discard(key)
                changes.retire(shared)
            else:
                self._set_up.add(key)
                changes.add_fixture(shared.key, shared.label, value)

    def enter_test(self, position: int, label: str, is_new: bool, is_changed: bool) -> None:
        if not self._changes.is_started:
            with self._guard:
                self._changes.read_settings()
        with self._guard if self._changes.is_started else Bulk(self._ledger, self._heap):
            self._changes.start(self._left_before)
            test = self._ledger.test = Test(position, label)
            test.never, test.is_new, test.is_changed = _UNFINISHED, is_new, is_changed
            self._look_around(test)
            self._ledger.tests.append(test)
            self._process.mark_filters()
            self._lifetimes.begin_test()
            self._ledger.enter(test)

    def leave_test(
        self,
        modules: "Iterable[Any]",
        shared: "Iterable[str]",
        facts: "dict[str, str]",
        values: "Iterable[object]",
        has_passed: bool,
    ) -> None:
        with self._guard:
            ledger, test = self._ledger, self._ledger.test
            if test is None:
                return
            if real.count_threads():
                self._recorder.count_other_threads()
            self._imports.settle()
            ledger.leave(test)
            ledger.test = None
            test.never = None if test.never == _UNFINISHED else test.never
            test.is_blind |= self._recorder.is_lost
            test.shared = tuple(ledger.shared[key] for key in shared if key in ledger.shared)
            test.needs.update(test.shared)
            test.facts.update(facts)
            test.homes = tuple(map(ledger.module, filter(places.is_project, map(real.path_text, modules))))
            test.needs.update(test.homes)
            for value in values:
                self._share_value(test, value)
                if address(value) in self._opaque_values:
                    test.needs.update([one.outline for one in closure(test.needs) if type(one) is Module])
            self._changes.after(test, test)
            self._look_around(test)
            self._lifetimes.check(test, has_passed)

    def _look_around(self, test: Test) -> None:
        """What a test is known to change must not be put down to its neighbours, or all behind them run."""
        if self._writers and writer_name(test) in self._writers:
            self._changes.look_closely()

    def _share_value(self, test: Test, value: object) -> None:
        """A parameter that several tests get can keep what the earlier ones computed."""
        if not objects.is_atom(value) and objects.shape_of(value).kind not in ("class", "function", "module"):
            if address(value) in self._value_users:
                test.needs.add(self._value_users[address(value)][1])
            self._value_users[address(value)] = (value, test)
            test.keys += self._changes.state.keys_of(value)

    def final(self, functions: "Iterable[Any]") -> None:
        with self._guard:
            waiting, seen = list(functions), set()
            for function in waiting:
                shape = objects.shape_of(function)
                if address(function) not in seen and shape.kind in ("function", "native", "cache"):
                    seen.add(address(function))
                    waiting += [inner for _, inner in objects.parts(function, shape) if callable(inner)]
                    if shape.kind == "function":
                        self._finals += filter(
                            None, [self._ledger.code.get(address(objects.code_of(function)))]
                        )

    def needs_company(self, label: str) -> bool:
        return social_name(label) in self._recalled

    def known(self) -> parcels.Known:
        return parcels.Known(self._ledger)

    def become_worker(self, number: int, on_act: "Callable[[], None]") -> None:
        self._ledger.become_worker(number * parcels.SEGMENTS_EACH)
        self._audit.on_act = on_act

    def pack(self, positions: "set[int]", known: parcels.Known) -> object:
        """In a copy of the runner: what those of these tests depend on that the first process may adopt."""
        ledger, self._audit.on_act = self._ledger, lambda: None
        real.stop_collecting()
        self._changes.look()
        self._lean()
        if ledger.fault is not None or self._recorder.is_lost:
            positions = set()
        tests = solitary(self._changes, ledger.tests, self._set_up, known)
        return parcels.pack(ledger, [test for test in tests if test.position in positions], known)

    def adopt(self, parcel: object) -> "list[int]":
        with Bulk(self._ledger, self._heap):
            tests = parcels.unpack(self._ledger, parcel)
            self._adopted.add(tests)
            return [test.position for test in tests]
        return []

    def reached_among_adopted(self, crossed: "set[int]") -> "list[int]":
        """To be called after `concerns`."""
        with self._guard:
            if self._ledger.fault is None:
                return self._adopted.take_reached(self._left_before(), crossed, self.known())
        return [test.position for test in self._adopted.tests]

    def _left_before(self) -> "set[str]":
        return {name[len(LEFT) :] for name in self._recalled if name.startswith(LEFT)}

    def end_tests(self) -> None:
        """What the runner and its plugins undo from here on is no test's doing."""
        with Bulk(self._ledger):
            self._changes.look()

    def concerns(self) -> "dict[str, Any]":
        ledger = self._ledger
        with Bulk(ledger):
            self._changes.look()
            loaded = {LAZY + module.label for module in ledger.modules.values() if module.all_code}
            unloaded = sorted(name for name in self._recalled - loaded if name.startswith(LAZY))
            finder = Concerns(ledger, self._changes, self._recorder.lack is None, unloaded)
            expected = [name for name in self._recalled if name.startswith(EXPECTING)]
            question = finder.question(self._left_before(), expected, self._finals)
            if ledger.fault is None:
                return question
        reach: dict[str, Any] = {
            "why": ledger.fault,
            "everything": True,
            "sources": [],
            "code": [],
            "facts": [],
        }
        concerns = [{"position": 0, "later": True, **reach}, {"position": 1, "later": False, **reach}]
        return {"ran": [], "sources": [], "concerns": concerns}

    def describe(self, common_facts: "dict[str, str]") -> "tuple[dict[str, Any], Verdicts]":
        ledger = self._ledger
        with Bulk(ledger, self._heap):
            self._changes.look()
            if self._facts is not None and ledger.fault is None:
                ledger.common.facts.update(common_facts)
                return self._describe(self._facts)
        why = ledger.fault or "collection did not end"
        empty: dict[str, Any] = {"sources": [], "code": [], "facts": [], "files": []}
        empty.update(scopes=[], mentions=[])
        return (
            {**empty, "functions": why, "units": [{"segments": [0]}]},
            {test.position: (0, False, False, [], why) for test in (*self._adopted.tests, *ledger.tests)},
        )

    def _lean(self) -> "tuple[dict[Test, list[int]], Implications]":
        ledger, changes = self._ledger, self._changes
        self._recorder.flush()
        self._imports.settle()
        after = lean(ledger, changes, self._audit.kept_files, self._recorder.in_libraries)
        implications = Implications(ledger, self._members)
        implications.add_library_reads(self._reflection.library_code)
        return after, implications

    def _describe(self, facts: Facts) -> "tuple[dict[str, Any], Verdicts]":
        ledger, changes = self._ledger, self._changes
        after, implications = self._lean()
        # A test that was run again counts as it ran then.
        tests = [*self._adopted.tests, *ledger.tests]
        description = Description(ledger, facts, self._members, implications, self._recorder.lack is None)
        numbers = [description.number(_labelled(test)) for test in tests]
        tables = description.tables()
        verdicts: Verdicts = {}
        for test, number in zip(tests, numbers):
            shares = test in changes.leaks or any(map(changes.is_pollution, changes.writes.get(test, ())))
            verdicts[test.position] = (number, test in changes.leaks, shares, after.get(test, []), test.never)
        return {**tables, "functions": self._recorder.lack or True}, verdicts


def _ignore(*_args: object) -> None:
    pass


def _labelled(test: Test) -> Unit:
    if not test.labels:
        return test
    outer = Unit(test.label, [test])
    outer.facts, outer.segments = dict.fromkeys(test.labels), test.segments
    return outer
