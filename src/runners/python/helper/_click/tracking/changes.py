"""Looks for what tests leave behind, and puts each change down to those that can have made it.

The process's own state is checked after every test. Each walk over objects is made as often as its share of
the time allows, and a change counts for every test since the last such walk that can get at it.
"""

from . import real
from .libraries import Libraries
from .members import Members
from .nodes import QUIET, RESTLESS, SETTLED
from .patching import Patching
from .process import Process
from .reaching import Reaching
from .recorder import Recorder
from .settings import Settings
from .sights import Sights
from .state import State
from .submodules import Submodules
from .units import Code, Ledger, Module, Shared, Test, Unit
from .unseen import Unseen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    Window = list[tuple[Test, Unit]]

__builtins__ = real.BUILTINS

_FIRST_SECONDS = 0.01
_CLOSE_SHARE = 0.04


class Write:
    """That a test, or a fixture set up during it, may have changed what is under a key."""

    __slots__ = ("is_pollution", "key", "writer")

    def __init__(self, key: str, writer: Unit, is_pollution: bool) -> None:
        self.key = key
        self.writer = writer
        self.is_pollution = is_pollution


class _Walk:
    def __init__(
        self, look: "Callable[[Window], None]", share_of_time: float, finds_often: bool = False
    ) -> None:
        self.look, self.share_of_time, self.finds_often = look, share_of_time, finds_often
        self.quickest = 1e9
        # How many stretches it has seen, what it has cost, and when it may be made again.
        self.seen = 0
        self.spent = self.due = 0.0


class Changes:
    def __init__(self, ledger: Ledger, recorder: Recorder, libraries: Libraries, process: Process) -> None:
        self._ledger = ledger
        self._libraries = libraries
        self._process = process
        self._recorder = recorder
        self.state = State(ledger, self._watch_cached, recorder.is_as_returned)
        self.touched = Reaching(ledger, recorder, self.state).touched
        self.labels: dict[str, str] = {}
        self.opaque: set[str] = set()
        # The keys of the fixtures whose teardown may have run code of the project's.
        self.with_teardown: set[str] = set()
        self.writes: dict[Test, list[Write]] = {}
        # The changes to the whole process: who made each, what changed, and a text for its new value.
        self.leaks: dict[Test, list[tuple[Unit, str, str]]] = {}
        # The keys of the caches that a test filled with what it may have patched.
        self.filled_in_patch: dict[Test, set[str]] = {}
        self.imported_in_patch: dict[Test, list[Module]] = {}
        self._aliases: dict[str, set[str]] | None = None
        self._patching = Patching(ledger, recorder.lack is None)
        self._sights = Sights(ledger, self.state)
        recorder.on_filled, recorder.on_filled_lazily = self._sights.note, self._sights.note_lazy
        self._cache_keys: dict[Code, dict[str, str]] = {}
        self._cached: set[Code] = set()
        self._settings = Settings(ledger)
        self.submodules = Submodules()
        self._unseen: Unseen | None = None
        self.is_started = self._is_within_test = False
        self._stretches: Window = []
        self._started = self._spent_closely = 0.0
        # What has changed once is likely to change again, and is little.
        self._restless = _Walk(lambda window: self._look_at_state(window, RESTLESS), 0.06, True)
        self._quiet = _Walk(self._look_at_quiet, 0.02)
        self._settled = _Walk(self._look_at_settled, 0.005)
        self._walks = (self._restless, self._quiet, self._settled, _Walk(self._look_at_libraries, 0.005))

    def _watch_cached(self, code: Code) -> None:
        self._cached.add(code)
        self._recorder.watch_cached(code)

    def collected(self, members: Members) -> "dict[str, str]":
        """Returns the facts on which it depends what is followed."""
        self.submodules = Submodules()
        self._unseen = Unseen(self._ledger, members)
        return {"whether the project sets a seed": f"{self._unseen.is_seeded}"}

    def read_settings(self) -> None:
        """To be called before the first test, and not while the collector is paused: that is one of them."""
        self._settings.changes(self._settings.words())

    def start(self, left_before: "Callable[[], set[str]]") -> None:
        """Takes the first look, unless it has been taken. A request that runs no test is spared it."""
        if not self.is_started:
            self.is_started = True
            self.state.add_modules(list(self._ledger.modules.values()))
            self.state.expect_changes(left_before())
            self._note_opaque()
            self._note_counted_caches()
            self._started = real.processor_time()

    def _note_counted_caches(self) -> None:
        """Each call of a cached function changes its statistics."""
        counting = [code for code in list(self._ledger.code.values()) if "cache_info" in code.raw.co_names]
        caches = (
            [keys for code, keys in self.state.caches() if code.is_keyed_by_arguments] if counting else []
        )
        for code in counting:
            for keys in [keys for keys in caches if not code.mentions.isdisjoint(keys)] or caches:
                self.labels.update(keys)
                self.opaque.update(keys)

    def add_module(self, module: Module) -> None:
        self._sights.note(module, [])
        self.state.add_modules([module])

    def begin_teardown(self, shared: Shared) -> None:
        self._sights.begin_teardown(shared)

    def add_fixture(self, key: str, label: str, value: object) -> None:
        self.state.add_fixture(key, label, value)
        self._note_opaque()

    def retire(self, shared: Shared) -> None:
        """Lets go of a fixture's value, once a look has seen what its tests did to it."""
        for test, kept in self._sights.patched_by(shared):
            self._note_patched(test, kept)
        self.state.retire_fixture(shared.key)
        if self._settled.seen == len(self._stretches):
            self.state.drop_retired()

    def aliases(self, keys: "set[str]") -> "dict[str, set[str]]":
        if self._aliases is None:
            self._aliases = self.state.aliases(keys)
        return self._aliases

    def is_pollution(self, write: Write) -> bool:
        """Whichever test comes first fills a memoised attribute, so none needs another in front of it."""
        return write.is_pollution and write.key not in self.state.memo_keys

    def _note_opaque(self) -> None:
        opaque = {} if self._is_within_test else self.state.take_opaque()
        self.labels.update(opaque)
        self.opaque.update(opaque)

    def after(self, test: Test, unit: Unit, may_look: bool = True) -> None:
        """Called when a stretch of a test, or of a fixture within it, has ended."""
        self.submodules.note(test)
        self._is_within_test &= self._ledger.test is not None
        leaks, words = self._process.changes(), self._settings.words()
        if words:
            leaks.update(self._settings.changes(self.touched(unit, words)))
        for what, text in leaks.items():
            self.leaks.setdefault(test, []).append((unit, what, text))
        for key in self._unseen.changes(unit) if self._unseen else ():
            self.labels[key] = key
            self.writes.setdefault(test, []).append(Write(key, unit, True))
        if not self._cached.isdisjoint(unit.code):
            self._note_looks_at_files(unit)
        if unit is test and self._recorder.lack is not None:
            self._guess_fillings(test)
            self._guess_imports(test)
        elif unit is test and self._ledger.test is None:
            for kept in self._sights.patched_in(test) | self._recorder.given_lookalikes:
                self._note_patched(test, kept)
            self._recorder.given_lookalikes.clear()
        self._stretches.append((test, unit))
        now = real.processor_time()
        for walk in self._walks:
            if may_look and walk.due < now:
                self._make(walk)

    def _note_looks_at_files(self, unit: Unit) -> None:
        for code in self._cached & unit.code:
            if code.kept is not None and self._patching.asks_about_files(code.kept):
                code.kept.segments += tuple(set(unit.segments).difference(code.kept.segments))

    def _note_patched(self, test: Test, kept: Unit) -> None:
        if type(kept) is Module:
            self._import_in_patch(test, kept)
        for code in self._cached:
            if code.kept is kept:
                self._fill_in_patch(test, self.state.keys_of_cache(code))

    def _guess_fillings(self, test: Test) -> None:
        names = self._patching.patched(test)
        for code in self._cached if names else ():
            if self._patching.is_read_by(self._patching.whole(code.module), names):
                if code not in self._cache_keys:
                    self._cache_keys[code] = self.state.keys_of_cache(code)
                if self.touched(test, set(self._cache_keys[code])):
                    self._fill_in_patch(test, self._cache_keys[code])

    def _guess_imports(self, test: Test) -> None:
        modules = [one for one in test.within if type(one) is Module]
        names = self._patching.patched(test) if modules else set()
        for module in modules:
            if names and self._patching.is_read_by(module, names):
                self._import_in_patch(test, module)

    def _import_in_patch(self, test: Test, module: Module) -> None:
        """A module keeps what its import found, as a cache does, unless the test unloads it again."""
        if module.name in real.modules:
            self.imported_in_patch.setdefault(test, []).append(module)
            keys = (module.key, module.name, module.name.rpartition(".")[2])
            self._fill_in_patch(test, dict.fromkeys(filter(None, keys), module.label))

    def _fill_in_patch(self, test: Test, keys: "dict[str, str]") -> None:
        self.labels.update(keys)
        self.filled_in_patch.setdefault(test, set()).update(keys)
        self.writes.setdefault(test, []).extend(Write(key, test, True) for key in keys)

    def look(self) -> None:
        for walk in self._walks:
            self._make(walk)

    def let_go(self) -> None:
        """Holds nothing any more that the project has dropped, so that the collector can free it."""
        if self._ledger.test is not None:
            self.after(self._ledger.test, self._ledger.current, may_look=False)
        # What is there only for this test must not count for the others.
        self._is_within_test = True
        self.look()
        self._libraries.forget_unloaded()
        for module in list(self._ledger.modules.values()):
            if module.namespaces and not module.has_scope and module.name not in real.modules:
                self.state.drop_module(module)
                module.namespaces[:] = [{"__file__": module.path}]
        self.state.drop_unreachable()
        self.state.dropped.clear()
        self._sights.let_go()

    def look_at_objects(self) -> None:
        self._make(self._settled)

    def look_closely(self) -> None:
        """Looks out of turn, for as long as that takes a small share of the time."""
        began = real.processor_time()
        if self._spent_closely < _FIRST_SECONDS + _CLOSE_SHARE * (began - self._started):
            self._make(self._quiet)
            self._spent_closely += real.processor_time() - began

    def _make(self, walk: _Walk) -> None:
        if walk.seen < len(self._stretches):
            # Under a limit on processor time, that clock moves only every few milliseconds.
            began = real.clock()
            window, walk.seen = self._stretches[walk.seen :], len(self._stretches)
            walk.look(window)
            taken = real.clock() - began
            walk.quickest = min(walk.quickest * 1.2, taken)
            # A rare change costs the same whenever it is found, and a pause would blame many tests.
            walk.spent += taken if walk.finds_often else walk.quickest
            walk.due = self._started + (walk.spent - _FIRST_SECONDS) / walk.share_of_time

    def _look_at_quiet(self, window: "Window") -> None:
        self._make(self._restless)
        self._look_at_state(window, QUIET)

    def _look_at_settled(self, window: "Window") -> None:
        self._make(self._quiet)
        self._look_at_state(window, SETTLED)
        for test, kept in self._sights.take_outlasting():
            self._note_patched(test, kept)
        self.state.drop_retired()

    def _look_at_state(self, window: "Window", pace: int) -> None:
        changes = self.state.look(pace)
        suspects_of = self._suspects(window, {key for keys, _ in changes for key in keys})
        for keys, is_pollution in changes:
            self.labels.update(keys)
            for test, unit in suspects_of(keys):
                is_patched = not is_pollution and unit is test and self._patching.is_read_in(test)
                if is_patched:
                    self._fill_in_patch(test, keys)
                else:
                    self.writes.setdefault(test, []).extend(Write(key, unit, is_pollution) for key in keys)
        self._note_opaque()

    def _look_at_libraries(self, window: "Window") -> None:
        patches = self._libraries.changes()
        names = {what: what.rpartition(".")[2].partition("[")[0] for what in patches}
        suspects_of = self._suspects(window, set(names.values()))
        for what, text in patches.items():
            for test, unit in suspects_of([names[what]]):
                self.leaks.setdefault(test, []).append((unit, what, text))

    def _suspects(self, window: "Window", keys: "set[str]") -> "Callable[[Iterable[str]], Window]":
        """A change that none of them mentions was made by a library."""
        window = list(dict.fromkeys(window)) if keys else []
        touched = [self.touched(unit, keys) for _, unit in window] if len(window) > 1 else []
        return lambda own: [one for one, found in zip(window, touched) if not found.isdisjoint(own)] or window
