"""Borrows tool ids of `sys.monitoring`, and hands them to whoever asks, as if they had been free."""

import sys

from . import real

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

__builtins__ = real.BUILTINS

# 0, 1, 2 and 5 are those of debuggers, coverage tools, profilers and optimisers.
_IDS = (4, 3)
_CHANGES = (
    "use_tool_id",
    "free_tool_id",
    "clear_tool_id",
    "register_callback",
    "set_events",
    "set_local_events",
)
_monitoring: "Any" = getattr(sys, "monitoring", None)
_real = dict(vars(_monitoring)) if _monitoring else {}
_set_local_events: "Any" = _real.get("set_local_events")
_held: "dict[int, Tool]" = {}

IS_THERE = _monitoring is not None
EVENTS: "Any" = _real.get("events")
DISABLE = _real.get("DISABLE")


class Tool:
    def __init__(self, number: int, on_loss: "Callable[[], None]") -> None:
        self._number: int | None = number
        self._on_loss = on_loss
        self._events: list[int] = []
        self._watched: dict[int, CodeType] = {}
        _real["use_tool_id"](number, "click")

    def on(self, event: int, callback: "Callable[..., object]") -> None:
        self._events.append(event)
        _real["register_callback"](self._number, event, callback)

    def set_everywhere(self, events: int) -> None:
        if self._number is not None:
            _real["set_events"](self._number, events)

    def set_in(self, raw: "CodeType", events: int) -> None:
        if self._number is not None:
            self._watched[real.address(raw)] = raw
            _set_local_events(self._number, raw, events)

    def restart_in(self, raw: "CodeType", events: int) -> None:
        """Undoes `DISABLE` in code that `set_in` has been given."""
        if self._number is not None:
            _set_local_events(self._number, raw, 0)
            _set_local_events(self._number, raw, events)

    def give_up(self) -> None:
        self.set_everywhere(0)
        for raw in list(self._watched.values()):
            self.set_in(raw, 0)
        self.silence()
        self._on_loss()

    def silence(self) -> None:
        for event in self._events:
            _real["register_callback"](self._number, event, None)
        self._number = None


def borrow(on_loss: "Callable[[], None]") -> "Tool | None":
    free = [number for number in _IDS if IS_THERE and _real["get_tool"](number) is None]
    if not free:
        return None
    if not _held:
        for name in _real.keys() & _CHANGES:
            setattr(_monitoring, name, _giving_way(name))
    tool = _held[free[0]] = Tool(free[0], on_loss)
    return tool


def give_up_all() -> None:
    while _held:
        _held.popitem()[1].silence()


def _giving_way(name: str) -> "Callable[..., object]":
    def change_tool(number: int, *args: object) -> object:
        __tracebackhide__ = True
        if type(number) is int and number in _held:
            _held.pop(number).give_up()
            if name == "use_tool_id":
                _real["free_tool_id"](number)
        return _real[name](number, *args)

    return change_tool
