"""Records which of the project's functions run or have their code inspected.

Each is reported once, by a marker, as it happens, so a crash or `os._exit` loses nothing. Whatever
could hide a call is reported as a loss, after which every source counts whole.
"""

import atexit
import gc
import os
import sys

from . import marks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# 0, 1, 2 and 5 are those of debuggers, coverage tools, profilers and optimisers.
_TOOLS = (4, 3)
_INSTALLED = (sys.base_prefix + os.sep + "lib", sys.prefix + os.sep + "lib")
_CODE_ATTRIBUTES = ("__code__", "gi_code", "cr_code", "ag_code")
_HOOK_INSTALLERS = ("sys.settrace", "sys.setprofile", "sys.addaudithook", "sys.monitoring.register_callback")

_Code = type((lambda: None).__code__)
_referents = gc.get_referents
_sources: "set[str]" = set()
_reported: "set[tuple[str, int]]" = set()
_forking_for_group = False
is_recording = False


def is_project(path: str) -> bool:
    return not path.startswith(_INSTALLED) and "site-packages" not in path


def record(machinery: "Any") -> None:
    global is_recording
    monitoring: Any = getattr(sys, "monitoring", None)
    free = [tool for tool in _TOOLS if monitoring and monitoring.get_tool(tool) is None]
    if not free:
        _lose("sys.monitoring is taken" if monitoring else "function level needs Python 3.12 or later")
        return
    tool, disable = free[0], monitoring.DISABLE

    def started(code: "Any", _offset: int) -> object:
        _report(code)
        return disable

    monitoring.use_tool_id(tool, "click")
    monitoring.register_callback(tool, monitoring.events.PY_START, started)
    monitoring.set_events(tool, monitoring.events.PY_START)
    for name in ("set_events", "register_callback", "free_tool_id", "clear_tool_id"):
        if hasattr(monitoring, name):
            setattr(monitoring, name, _guarded(getattr(monitoring, name), tool))
    _scope_imports(machinery)
    sys.addaudithook(_audit)
    os.register_at_fork(before=lambda: _forking_for_group or _lose("a process forked"))
    atexit.register(lambda: monitoring.get_events(tool) and marks.send("intact"))
    is_recording = marks.send("recorder", sys.executable)


def fork_for_group() -> int:
    """The one fork whose child goes on recording as a group of its own."""
    global _forking_for_group
    _forking_for_group = True
    try:
        return os.fork()
    finally:
        _forking_for_group = False


def _lose(why: str) -> None:
    marks.send("lost", why)


def _report(code: "Any") -> None:
    place = (code.co_filename, code.co_firstlineno)
    if place[0] in _sources and place not in _reported and code.co_name != "<module>":
        _reported.add(place)
        if not marks.send("ran", place[0], str(place[1])):
            _lose("a call could not be reported")


def _guarded(change: "Callable[..., object]", own_tool: int) -> "Callable[..., object]":
    def guarded(tool: int, *args: object) -> object:
        if tool == own_tool or sys._getframe(1).f_code.co_filename in _sources:
            _lose("the recorder was displaced")
        return change(tool, *args)

    return guarded


def _audit(event: str, args: "tuple[Any, ...]") -> None:
    if event == "object.__getattr__":
        if args[1] in _CODE_ATTRIBUTES:
            # Asking for the attribute would come back here; the collector's view raises no event.
            for referent in _referents(args[0]):
                if type(referent) is _Code:
                    _report(referent)
    elif event in _HOOK_INSTALLERS and _is_called_by_project():
        # The interpreter reports no call that is made from within such a hook.
        _lose("the project installed a trace, profile or audit hook")


def _is_called_by_project() -> bool:
    return sys._getframe(2).f_code.co_filename in _sources


def _scope_imports(machinery: "Any") -> None:
    """Marks the loader's stat and read of a module that is about to be executed."""
    loader = machinery.SourceFileLoader
    exec_module = machinery._LoaderBasics.exec_module.__code__

    def scoped(access: "Callable[[Any, str], object]") -> "Callable[[Any, str], object]":
        as_import = marks.within(("import",), access)

        def choose(self: "Any", path: str) -> object:
            caller = sys._getframe(1).f_back
            if type(self) is not loader or not caller or caller.f_code is not exec_module:
                return access(self, path)
            if not is_project(self.path) or not os.path.isabs(self.path) or "\n" in self.path:
                return access(self, path)
            _sources.add(self.path)
            return as_import(self, path)

        return choose

    loader.path_stats = scoped(loader.path_stats)
    loader.get_data = scoped(loader.get_data)
