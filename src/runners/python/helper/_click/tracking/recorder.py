"""Records which of the project's code each unit enters.

Only the project's code has events. Each fires once, and is armed again when another unit starts.
"""

import sys

from . import real
from .units import Code, Ledger, Module, Unit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

__builtins__ = real.BUILTINS

# 0, 1, 2 and 5 are those of debuggers, coverage tools, profilers and optimisers.
_TOOLS = (4, 3)
# How much code is armed again for caches' sake in one unit, before they are taken to keep all of it.
_REARMING_ALLOWANCE = 500
_monitoring: "Any" = getattr(sys, "monitoring", None)


class Recorder:
    def __init__(self, ledger: Ledger, is_wanted: bool) -> None:
        self._ledger = ledger
        self._fired: list[Code] = []
        self._tool: int | None = None
        self._allowance = _REARMING_ALLOWANCE
        self._keepers_entered: set[Unit] = set()
        # Why whole files count.
        self.lack: str | None = None
        self.is_lost = False
        free = [tool for tool in _TOOLS if _monitoring and _monitoring.get_tool(tool) is None]
        if not is_wanted:
            self.lack = "function_level is off"
        elif not _monitoring:
            self.lack = "Python before 3.12 cannot record functions cheaply"
        elif not free:
            self.lack = "sys.monitoring is taken"
        else:
            self._start(free[0])

    def _start(self, tool: int) -> None:
        self._tool = tool
        self._disable = _monitoring.DISABLE
        self._set_events = _monitoring.set_local_events
        self._register = _monitoring.register_callback
        # A generator that one test started can go on in another.
        self._kinds = (_monitoring.events.PY_START, _monitoring.events.PY_RESUME)
        self._events = sum(self._kinds)
        _monitoring.use_tool_id(tool, "click")
        for kind in self._kinds:
            self._register(tool, kind, self._entered)
        self._ledger.on_switch = self._rearm
        self._give_way()

    def lose(self, why: str) -> None:
        if self.lack is None:
            self.lack, self.is_lost = why, True
            for unit in self._ledger.active[1:]:
                unit.is_blind = True

    def adopt(self, module: Module, raw: "CodeType") -> None:
        """Takes in a module's code, just before it runs."""
        waiting = [raw]
        for one in waiting:
            waiting.extend(inner for inner in one.co_consts if type(inner) is type(raw))
            if id(one) not in self._ledger.code:
                code = self._ledger.code[id(one)] = Code(module, one)
                module.all_code.append(code)
                if self._tool is not None and code.is_body:
                    self._set_events(self._tool, one, self._events)
        module.code.add(self._ledger.code[id(raw)])

    def count(self, raw: object) -> None:
        """Counts code as entered, if it is the project's."""
        code = self._ledger.code.get(id(raw))
        if code is not None:
            self._ledger.current.code.add(code)
            for kept in self.keepers():
                kept.code.add(code)

    def count_other_threads(self) -> None:
        """A thread can serve a test from within a call that began long before."""
        for thread, top in real.frames_of_threads().items():
            frame: Any = top
            while frame is not None and thread != real.thread_id():
                self.count(frame.f_code)
                frame = frame.f_back

    def watch_cached(self, code: Code) -> None:
        if code.kept is None:
            ledger = self._ledger
            earlier = (ledger.common, *ledger.modules.values(), *ledger.shared.values(), *ledger.tests)
            code.kept = Unit(code.key, (unit for unit in earlier if code in unit.code))
            code.kept.code.add(code)

    def keepers(self) -> "list[Unit]":
        """The units of the cached functions that are being computed."""
        found = []
        frame: Any = real.frame_at(1) if self._keepers_entered else None
        while frame is not None:
            if self._ledger.module_of(frame.f_globals) is not None:
                code = self._ledger.code.get(id(frame.f_code))
                if code is not None and code.kept is not None:
                    found.append(code.kept)
            frame = frame.f_back
        return found

    def _entered(self, raw: "CodeType", _offset: int) -> object:
        try:
            code = self._ledger.code[id(raw)]
            self._ledger.current.code.add(code)
            for kept in self.keepers() if self._keepers_entered else ():
                kept.code.add(code)
            if code.kept is not None and self._follow(code.kept):
                return None
            self._fired.append(code)
        except Exception:
            # Calling anything could fail again, at the recursion limit.
            self._ledger.current.is_blind = True
            return None
        return self._disable

    def _follow(self, kept: Unit) -> bool:
        """Has what a cached function calls fire again. Returns whether its next miss matters too."""
        self._keepers_entered.add(kept)
        unseen = [code for code in self._fired if code not in kept.code]
        self._allowance -= len(unseen) + 1
        if self._allowance < 0:
            kept.needs.add(self._ledger.current)
            return False
        self._fired = [code for code in self._fired if code in kept.code]
        self._arm(unseen)
        return True

    def _rearm(self) -> None:
        if self._keepers_entered:
            # A cached function that imports keeps what the import did, and goes on after it.
            keepers = self.keepers()
            for kept in keepers:
                kept.needs.add(self._ledger.current)
            self._keepers_entered = set(keepers)
        self._allowance = _REARMING_ALLOWANCE
        fired, self._fired = self._fired, []
        self._arm(fired)

    def _arm(self, fired: "list[Code]") -> None:
        # `restart_events` would also arm those of coverage.py, and costs more.
        tool, events = self._tool, self._events
        if tool is not None:
            for code in fired:
                self._set_events(tool, code.raw, 0)
                self._set_events(tool, code.raw, events)

    def _give_way(self) -> None:
        """Hands the recorder's tool id to whoever asks for it, as if it had been free."""
        use_tool_id, free_tool_id = _monitoring.use_tool_id, _monitoring.free_tool_id

        def guarded(change: "Callable[..., object]") -> "Callable[..., object]":
            def change_tool(tool: int, *args: object) -> object:
                __tracebackhide__ = True
                if self._tool is not None and tool == self._tool:
                    self.lose("the recorder was displaced")
                    self._tool = None
                    for code in list(self._ledger.code.values()):
                        self._set_events(tool, code.raw, 0)
                    for kind in self._kinds:
                        self._register(tool, kind, None)
                    if change is use_tool_id:
                        free_tool_id(tool)
                return change(tool, *args)

            return change_tool

        changes = ("use_tool_id", "free_tool_id", "clear_tool_id", "register_callback")
        for name in (*changes, "set_events", "set_local_events"):
            if hasattr(_monitoring, name):
                setattr(_monitoring, name, guarded(getattr(_monitoring, name)))
