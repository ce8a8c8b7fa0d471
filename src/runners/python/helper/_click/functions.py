"""Records which of the project's functions run or have their code inspected.

Each is reported once, by a marker, as it happens. Whatever could hide a call is reported as a loss,
after which every source counts whole. So does a process that ends without saying that it is intact.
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
_CODE_ATTRIBUTES = frozenset(
    ("__code__", "gi_code", "cr_code", "ag_code", "gi_frame", "cr_frame", "ag_frame"),
)
# These functions of `inspect` take from a code object only its parameters and its kind.
_SIGNATURE_READERS = ("_signature_from_function", "_has_code_flag")
_HOOK_INSTALLERS = frozenset(
    ("sys.settrace", "sys.setprofile", "sys.addaudithook", "sys.monitoring.register_callback"),
)
# The packages whose hooks call nothing of the project's. doctest only puts back the one that it found.
_HARMLESS_HOOKS = ("coverage", "hypothesis", "doctest", "cProfile", "debugpy", "pydevd", "_pydevd_bundle")
# No code starts on this line. It stands for the source's being compiled, and not loaded as bytecode.
_COMPILED = 0

_Code = type((lambda: None).__code__)
# Tests mock what they please, so the real functions are taken now.
_referents = gc.get_referents
_frame = sys._getframe
_monitoring: "Any" = getattr(sys, "monitoring", None)
_sources: "set[str]" = set()
_reported: "set[tuple[str, int]]" = set()
_forking_for_group = False
_has_lost = False
_tool: "int | None" = None
is_recording = False


def is_project(path: str) -> bool:
    return not path.startswith(_INSTALLED) and "site-packages" not in path and "dist-packages" not in path


def record(machinery: "Any") -> None:
    global is_recording, _tool
    free = [tool for tool in _TOOLS if _monitoring and _monitoring.get_tool(tool) is None]
    if not free:
        if _monitoring:
            _lose("sys.monitoring is taken")
        else:
            marks.send("old")
        return
    tool, disable = free[0], _monitoring.DISABLE

    def started(code: "Any", _offset: int) -> object:
        if code.co_filename in _sources:
            _report_code(code)
        return disable

    _monitoring.use_tool_id(tool, "click")
    _monitoring.register_callback(tool, _monitoring.events.PY_START, started)
    _monitoring.set_events(tool, _monitoring.events.PY_START)
    _give_way(_monitoring, tool)
    _scope_imports(machinery)
    sys.addaudithook(_audit)
    os.register_at_fork(before=lambda: None if _forking_for_group else _lose("a process forked"))
    _tool = tool
    atexit.register(finish)
    is_recording = marks.send("recorder", sys.executable)


def finish() -> None:
    """Says, as the process ends, that the recorder is still in place."""
    if _tool is not None and not _has_lost and _monitoring.get_events(_tool):
        marks.send("intact")


def fork_for_group() -> int:
    """The one fork whose child goes on recording as a group of its own."""
    global _forking_for_group
    _forking_for_group = True
    try:
        return os.fork()
    finally:
        _forking_for_group = False


def _lose(why: str) -> None:
    # What kept a call from being reported may swallow this marker too.
    global _has_lost
    _has_lost = True
    marks.send("lost", why)


def _report(source: str, line: int) -> None:
    if source in _sources and (source, line) not in _reported:
        if not marks.send("ran", source, f"{line}"):
            _lose("a call could not be reported")
        # Only now, since sending can raise, as at the recursion limit.
        _reported.add((source, line))


def _report_code(code: "Any") -> None:
    # These start on a function's first line and hold nothing of its body.
    if not code.co_name.startswith(("<module>", "<generic parameters of ")):
        _report(code.co_filename, code.co_firstlineno)


def _give_way(monitoring: "Any", own_tool: int) -> None:
    """Hands the recorder's tool id to whoever asks for it, as if it had been free."""
    set_events, register_callback = monitoring.set_events, monitoring.register_callback
    free_tool_id = monitoring.free_tool_id
    held = {own_tool}

    def guarded(change: "Callable[..., object]") -> "Callable[..., object]":
        def change_tool(tool: int, *args: object) -> object:
            if tool in held:
                held.clear()
                _lose("the recorder was displaced")
                set_events(tool, 0)
                register_callback(tool, monitoring.events.PY_START, None)
                if change is use_tool_id:
                    free_tool_id(tool)
            return change(tool, *args)

        return change_tool

    use_tool_id = monitoring.use_tool_id
    for name in ("use_tool_id", "set_events", "register_callback", "free_tool_id", "clear_tool_id"):
        if hasattr(monitoring, name):
            setattr(monitoring, name, guarded(getattr(monitoring, name)))


def _audit(event: str, args: "tuple[Any, ...]") -> None:
    if event == "object.__getattr__":
        if args[1] in _CODE_ATTRIBUTES:
            # Asking for the attribute would come back here, and the collector's view does not.
            for code in _referents(args[0]):
                if type(code) is _Code and code.co_filename in _sources and not _reads_signature(_frame()):
                    _report_code(code)
    elif event == "compile":
        if type(args[1]) is str:
            _report(args[1], _COMPILED)
    elif event in _HOOK_INSTALLERS and not _has_lost and not _installs_harmless_hook(_frame()):
        # The interpreter reports no call that is made from within such a hook.
        _lose("the run installed a trace, profile or audit hook")


def _caller(frame: "Any") -> "Any":
    """The nearest frame that is not this module's; `None` if there is none."""
    while frame is not None and frame.f_globals is globals():
        frame = frame.f_back
    return frame


def _package(variables: "dict[str, Any]") -> str:
    """The installed package to which these globals belong; empty for the project's own."""
    is_installed = not is_project(f"{variables.get('__file__')}")
    return f"{variables.get('__name__')}".partition(".")[0] if is_installed else ""


def _reads_signature(own_frame: "Any") -> bool:
    caller = _caller(own_frame)
    return (
        bool(caller)
        and _package(caller.f_globals) == "inspect"
        and caller.f_code.co_name in _SIGNATURE_READERS
    )


def _installs_harmless_hook(own_frame: "Any") -> bool:
    caller = _caller(own_frame)
    variables = caller.f_globals if caller else {}
    if _package(variables) != "threading":
        return _package(variables) in _HARMLESS_HOOKS
    # A new thread installs the hooks that someone left for it.
    hooks = [variables.get(name) for name in ("_trace_hook", "_profile_hook")]
    return all(
        hook is None or _package(getattr(hook, "__globals__", {})) in _HARMLESS_HOOKS for hook in hooks
    )


def _scope_imports(machinery: "Any") -> None:
    """Marks the loader's stat and read of a module that is about to be executed as it is written."""
    loader = machinery.SourceFileLoader
    get_code, exec_module = loader.get_code.__code__, loader.exec_module.__code__
    source_to_code = loader.source_to_code

    def is_plain_import(self: "Any", caller: "Any") -> bool:
        return (
            type(self) is loader
            and is_project(self.path)
            and self.path.startswith("/")
            and "\n" not in self.path
            and caller.f_code is get_code
            and getattr(caller.f_back, "f_code", None) is exec_module
            and getattr(self.source_to_code, "__func__", None) is source_to_code
        )

    def scoped(access: "Callable[..., object]") -> "Callable[..., object]":
        as_import = marks.within(("import",), access)

        def choose(self: "Any", *args: object, **keywords: object) -> object:
            if not is_plain_import(self, _frame(1)):
                return access(self, *args, **keywords)
            _sources.add(self.path)
            return as_import(self, *args, **keywords)

        return choose

    # The last stats the source again, to give the bytecode its mode.
    for name in ("path_stats", "get_data", "_cache_bytecode"):
        setattr(loader, name, scoped(getattr(loader, name)))
