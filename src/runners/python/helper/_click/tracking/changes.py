"""Looks for what tests leave behind, and puts each change down to those that can have made it.

The process's own state is checked after every test. The walk over objects costs more, so it is made as
often as its share of the time allows, and a change counts for every test since the last walk that
mentions its key.
"""

from . import real
from .libraries import Libraries
from .process import Process
from .recorder import Recorder
from .state import State
from .units import Ledger, Module, Shared, Test, Unit, closure

__builtins__ = real.BUILTINS

_SHARE_OF_TIME = 0.03
_FIRST_SECONDS = 0.02


class Write:
    """That a test, or a fixture set up during it, may have changed what is under a key."""

    __slots__ = ("is_pollution", "key", "writer")

    def __init__(self, key: str, writer: Unit, is_pollution: bool) -> None:
        self.key = key
        self.writer = writer
        self.is_pollution = is_pollution


class Changes:
    def __init__(self, ledger: Ledger, recorder: Recorder, libraries: Libraries, process: Process) -> None:
        self._ledger = ledger
        self._recorder = recorder
        self._libraries = libraries
        self._process = process
        self.state = State(ledger, recorder.watch_cached)
        self.labels: dict[str, str] = {}
        self.opaque: set[str] = set()
        # The keys of the fixtures whose teardown may have run code of the project's.
        self.with_teardown: set[str] = set()
        self.writes: dict[Test, list[Write]] = {}
        # The changes to the whole process: who made each, what changed, and a text for its new value.
        self.leaks: dict[Test, list[tuple[Unit, str, str]]] = {}
        self._window: list[tuple[Test, Unit]] = []
        self._retired: set[str] = set()
        self._reaches: dict[frozenset[Unit], frozenset[str]] = {}
        self._started = real.clock()
        self._spent = 0.0
        self.is_started = False

    def start(self) -> None:
        """Takes the first look, unless it has been taken. A request that runs no test is spared it."""
        if self.is_started:
            return
        self.is_started, self._started = True, real.clock()
        for module in list(self._ledger.modules.values()):
            self.state.add_module(module)
        self._note_opaque()

    def add_fixture(self, key: str, label: str, value: object) -> None:
        if key in self._retired:
            self.look()
            self._retired.discard(key)
        self.state.add_fixture(key, label, value)
        self._note_opaque()

    def retire(self, key: str) -> None:
        """Lets go of a fixture's value, once a look has seen what its tests did to it."""
        if self._window:
            self._retired.add(key)
        else:
            self.state.remove_fixture(key)

    def _note_opaque(self) -> None:
        opaque = self.state.take_opaque()
        self.labels.update(opaque)
        self.opaque.update(opaque)

    def after(self, test: Test, unit: Unit, may_look: bool = True) -> None:
        """Called when a stretch of a test, or of a fixture within it, has ended."""
        for what, text in self._process.changes().items():
            self.leaks.setdefault(test, []).append((unit, what, text))
        self._window.append((test, unit))
        if may_look and self._spent < _FIRST_SECONDS + _SHARE_OF_TIME * (real.clock() - self._started):
            self.look()

    def look(self) -> None:
        if not self._window:
            return
        began = real.clock()
        window, self._window = list(dict.fromkeys(self._window)), []
        polluted, filled = self.state.look()
        patches = self._libraries.changes()
        self._note_opaque()
        while self._retired:
            self.state.remove_fixture(self._retired.pop())
        self.labels.update({**filled, **polluted})
        keys = {*polluted, *filled}
        names = {what: what.rpartition(".")[2].partition("[")[0] for what in patches}
        sought = {*keys, *names.values()}
        touched = [self.touched(unit, sought) for _, unit in window] if sought else []
        # A change that none of them mentions was made by a library, or under a computed name.
        unexplained = sought.difference(*touched)
        for (test, unit), mentioned in zip(window, touched):
            suspected = mentioned | unexplained
            for key in keys & suspected:
                self.writes.setdefault(test, []).append(Write(key, unit, key in polluted))
            for what, name in names.items():
                if name in suspected:
                    self.leaks.setdefault(test, []).append((unit, what, patches[what]))
        self._spent += real.clock() - began

    def touched(self, unit: Unit, keys: "set[str]") -> "set[str]":
        """Those of the keys that a test or a fixture mentions."""
        if unit.is_blind:
            return set(keys)
        found: set[str] = set()
        if isinstance(unit, Shared):
            found |= keys & {unit.key}
        elif isinstance(unit, Test):
            found |= keys & {shared.key for shared in unit.shared}
            for inner in unit.within:
                if isinstance(inner, Module):
                    found.update(*(keys & code.mentions for code in list(inner.code)))
        if self._recorder.lack is not None:
            return found | (keys & self._reach(unit))
        return found.union(*(keys & code.mentions for code in list(unit.code)))

    def _reach(self, unit: Unit) -> "frozenset[str]":
        """Without a recorder, a unit is taken to run all the code of the modules that it can reach."""
        needs = frozenset(unit.needs)
        if needs not in self._reaches:
            modules = [one for one in closure(needs) if isinstance(one, Module)]
            functions = (code for module in modules for code in module.all_code if code.is_function)
            self._reaches[needs] = frozenset().union(*(code.mentions for code in functions))
        return self._reaches[needs]
