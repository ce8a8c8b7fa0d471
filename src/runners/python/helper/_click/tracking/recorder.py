"""Records which of the project's code each unit enters.

Only the project's code has events. Arming code again costs as much as several events, so only code that one
unit calls more often than that is disarmed, until the next unit starts.
"""

from . import monitoring, objects, real, sites
from .monitoring import DISABLE, EVENTS
from .real import address
from .units import Code, Ledger, Module, Unit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

__builtins__ = real.BUILTINS

_OFTEN = 6
# Code that was armed again for a cache's sake stays so for about as many calls as that has cost.
_RESPITE = -100
_MOST_RETURNED = 2000
_RESUMABLE = 0x2A0
_EXPRESSIONS = ("<lambda>", "<genexpr>", "<listcomp>", "<setcomp>", "<dictcomp>", "__annotate__")


class Recorder:
    def __init__(self, ledger: Ledger, is_wanted: bool) -> None:
        self._ledger = ledger
        # The calls of each code object, by its address, that no unit has been given yet.
        self._calls: dict[int, int] = {}
        self._disarmed: list[Code] = []
        # The cached functions that are known to keep all the code that is disarmed.
        self._with_all_disarmed: set[Unit] = set()
        self._cached: dict[int, Unit] = {}
        self._returned: dict[int, list[object] | None] = {}
        # Many tests enter the same code, and share one set of it.
        self._sets: dict[frozenset[int], frozenset[Code]] = {}
        # The units of the cached functions that are being computed.
        self.keepers: list[Unit] = []
        self.on_first_entry: Callable[[Code, Any], None] = lambda code, frame: None
        # Returns whether the code's later entries matter too.
        self.on_entry_in_import: Callable[[Code, Any], bool] = lambda code, frame: False
        self.on_filled: Callable[[Unit, list[object]], None] = lambda kept, arguments: None
        self.on_filled_lazily: Callable[[Unit, list[object]], None] = self.on_filled
        # What installed libraries' own caches may hold of the project's work, with the test that began it.
        self.in_libraries: dict[Unit, int] = {}
        # The cached functions that were given a number which equals one of another type, as 1.0 equals 1.
        self.given_lookalikes: set[Unit] = set()
        self._number_types: dict[tuple[Code, str], type] = {}
        # Why whole files count.
        self.lack: str | None = None
        self.is_lost = False
        self._tool = monitoring.borrow(lambda: self.lose("the recorder was displaced")) if is_wanted else None
        if not is_wanted:
            self.lack = "function_level is off"
        elif not monitoring.IS_THERE:
            self.lack = "before Python 3.12, any edit of a source reaches all the tests that import it"
        elif self._tool is None:
            self.lack = "sys.monitoring is taken"
        else:
            # A generator that one test started can go on in another.
            self._events = EVENTS.PY_START | EVENTS.PY_RESUME
            entered = self._counter()
            self._tool.on(EVENTS.PY_START, entered)
            self._tool.on(EVENTS.PY_RESUME, entered)
            self._tool.on(EVENTS.PY_RETURN, self._left)
            self._tool.on(EVENTS.PY_UNWIND, self._left)
        ledger.on_switch = self._switch

    def lose(self, why: str) -> None:
        if self.lack is None:
            self.lack, self.is_lost = why, True
            for unit in self._ledger.active[1:]:
                unit.is_blind = True

    def adopt(self, module: Module, raw: "CodeType") -> None:
        """Takes in a module's code, just before it runs."""
        known = self._ledger.code
        names: dict[str, int] = {}
        waiting = [] if address(raw) in known else [(raw, "", False)]
        while waiting:
            one, prefix, is_in_function = waiting.pop()
            name = prefix + one.co_name
            names[name] = names.get(name, 0) + 1
            name = name if names[name] == 1 else f"{name}#{names[name]}"
            is_frame_only = one.co_name.startswith(("<module>", "<generic parameters of "))
            is_in_function |= bool(one.co_flags & 1) and not is_frame_only and one.co_name not in _EXPRESSIONS
            code = known[address(one)] = Code(module, one, name, is_in_function)
            module.all_code.append(code)
            if code.is_body:
                self._arm(code)
            prefix = prefix if is_frame_only else f"{name}."
            waiting += [
                (inner, prefix, is_in_function) for inner in one.co_consts if type(inner) is type(raw)
            ]
        module.code |= {known[address(raw)]}
        self.on_first_entry(known[address(raw)], None)

    def count(self, raw: object) -> None:
        """Counts code as entered, if it is the project's."""
        if address(raw) in self._ledger.code:
            self._calls.setdefault(address(raw), 0)
            self._keep(self._ledger.code[address(raw)])

    def count_other_threads(self) -> None:
        """A thread can serve a test from within a call that began long before."""
        for thread, top in real.frames_of_threads().items():
            frame: Any = top
            while frame is not None and thread != real.thread_id():
                self.count(frame.f_code)
                frame = frame.f_back

    def watch_cached(self, code: Code) -> None:
        if code.kept is not None:
            return
        ledger = self._ledger
        self.flush()
        self._rearm([code])
        earlier = [unit for unit in (*ledger.shared.values(), *ledger.tests) if code in unit.code]
        imports = [module.work for module in ledger.modules.values() if code in module.code]
        code.kept = self._cached[address(code.raw)] = Unit(code.key, (*earlier, *imports))
        code.kept.code = frozenset([code])
        if self._tool is not None:
            self._tool.set_everywhere(EVENTS.PY_UNWIND)
            self._arm(code)

    def enter_librarys_cache(self, raw: "CodeType") -> None:
        """Called as an installed function that keeps its answers begins."""
        if self._tool is not None and not raw.co_flags & _RESUMABLE:
            if address(raw) not in self._cached:
                self._cached[address(raw)] = Unit(raw.co_name)
                self._tool.set_everywhere(EVENTS.PY_UNWIND)
                self._tool.set_in(raw, EVENTS.PY_RETURN)
            kept = self._cached[address(raw)]
            if not kept.code:
                self.in_libraries[kept] = len(self._ledger.tests)
            self._begin_keeping(raw, kept)

    def _note_arguments(self, code: Code, kept: Unit, frame: "Any") -> None:
        raw = code.raw
        for name in raw.co_varnames[: raw.co_argcount + raw.co_kwonlyargcount]:
            value = sites.local(frame, raw, name)
            if type(value) in (int, bool) or (type(value) is float and value.is_integer()):
                usual = self._number_types.setdefault((code, name), bool if type(value) is bool else int)
                if type(value) is not usual:
                    self.given_lookalikes.add(kept)

    def flush(self) -> None:
        """Gives the calls so far to the unit at work, and to the caches that they filled."""
        calls, known, unit = self._calls, self._ledger.code, self._ledger.current
        if calls:
            addresses = frozenset(calls)
            for one in addresses:
                calls.pop(one, None)
            entered = self._sets.get(addresses)
            if entered is None:
                entered = self._sets[addresses] = frozenset(map(known.__getitem__, addresses))
            unit.code = unit.code | entered if unit.code else entered

    def _counter(self) -> "Callable[[CodeType, int], object]":
        calls, ledger, cached, keepers = self._calls, self._ledger, self._cached, self.keepers
        calls_of, known = calls.get, ledger.code

        def entered(raw: "CodeType", _offset: int) -> object:
            try:
                key = address(raw)
                if keepers:
                    self._keep(known[key])
                count = calls_of(key)
                if count:
                    if count < _OFTEN:
                        calls[key] = count + 1
                        return None
                    self._disarmed.append(known[key])
                    self._with_all_disarmed.clear()
                    return DISABLE
                code = known[key]
                if code.is_new:
                    self.on_first_entry(code, real.frame_at(1))
                    code.is_new = False
                if code.fills and code.kept not in keepers and _is_filled(code, real.frame_at(1)):
                    calls[key] = 0
                elif key in cached:
                    self._begin_keeping(raw, cached[key])
                    if code.is_keyed_by_arguments:
                        self._note_arguments(code, cached[key], real.frame_at(1))
                    calls[key] = 0
                elif ledger.importing and self.on_entry_in_import(code, real.frame_at(1)):
                    calls[key] = 0
                else:
                    calls[key] = 1
            except Exception:
                # Calling anything could fail again, at the recursion limit.
                ledger.current.is_blind = True
            return None

        return entered

    def _keep(self, code: Code) -> None:
        for kept in self.keepers:
            if code not in kept.code:
                kept.code |= {code}

    def _begin_keeping(self, raw: "CodeType", kept: Unit) -> None:
        if kept not in self._with_all_disarmed:
            unseen = [one for one in self._disarmed if one not in kept.code]
            if raw.co_flags & _RESUMABLE:
                kept.needs.add(_work_of(self._ledger.current))
                return
            if unseen:
                self._disarmed = [one for one in self._disarmed if one in kept.code]
                self._rearm(unseen)
                self._calls.update({address(one.raw): _RESPITE for one in unseen})
            self._with_all_disarmed.add(kept)
        self.keepers.append(kept)

    def _left(self, raw: "CodeType", _offset: int, result: "Any") -> None:
        if self.keepers:
            try:
                kept = self._cached.get(address(raw))
                # Otherwise it is other code, or it was entered before it was known to keep anything.
                if kept is not None and kept in self.keepers:
                    self.keepers.remove(kept)
                    self._note_result(kept, result, raw)
            except Exception:
                self._ledger.current.is_blind = True

    def _note_result(self, kept: Unit, result: "Any", raw: "CodeType") -> None:
        if kept not in self.in_libraries:
            frame, names = real.frame_at(2), raw.co_varnames[: raw.co_argcount + raw.co_kwonlyargcount]
            note = (
                self.on_filled_lazily if names and self._ledger.code[address(raw)].fills else self.on_filled
            )
            note(kept, [sites.local(frame, raw, name) for name in names])
            if type(result) in (list, set) and len(self._returned) < _MOST_RETURNED:
                self._returned[address(result)] = list(result) if len(result) < _MOST_RETURNED else None

    def is_as_returned(self, value: "Any") -> bool:
        """Whether a list or a set still holds just the constants with which a cached function returned it."""
        then = self._returned.pop(address(value), None)
        return then is not None and all(map(objects.is_atom, then)) and real.are_same(list(value), then)

    def _switch(self, following: Unit) -> None:
        self.flush()
        # A cached function that imports keeps what the import did, and goes on after it.
        for kept in self.keepers:
            kept.needs.add(following)
        if self._disarmed:
            disarmed, self._disarmed = self._disarmed, []
            self._rearm(disarmed)

    def _arm(self, code: Code) -> None:
        if self._tool is not None:
            self._tool.set_in(code.raw, self._events | (EVENTS.PY_RETURN if code.kept else 0))

    def _rearm(self, disarmed: "list[Code]") -> None:
        # `restart_events` would also arm those of coverage.py, and costs more.
        if self._tool is not None:
            for code in disarmed:
                self._tool.restart_in(code.raw, self._events | (EVENTS.PY_RETURN if code.kept else 0))


def _is_filled(code: Code, frame: "Any") -> bool:
    """Whether a method that fills attributes of its object is only going to read them."""
    holder = sites.local(frame, code.raw, "self")
    for name in code.fills:
        value = objects.own_attribute(holder, name)
        # Anything else could be a placeholder.
        if type(value) not in (int, float, str, bytes, tuple) or not value or value == -1:
            return False
    return True


def _work_of(unit: Unit) -> Unit:
    return unit.work if type(unit) is Module else unit
