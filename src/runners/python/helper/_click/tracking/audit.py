"""Follows the interpreter's audit events: code that is loaded or inspected, files that may be kept,
and whatever could hide a call from the recorder."""

import os
import sys

from . import objects, places, real
from .heap import VIEWS, Heap
from .recorder import Recorder
from .units import Ledger, Module, names_in, words_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

__builtins__ = real.BUILTINS

_CODE_ATTRIBUTES = frozenset(
    ("__code__", "gi_code", "cr_code", "ag_code", "gi_frame", "cr_frame", "ag_frame"),
)
# These functions of `inspect` take from a code object only its parameters, its kind and its file.
_SIGNATURE_READERS = ("_signature_from_function", "_has_code_flag", "getfile")
_HOOK_INSTALLERS = ("sys.settrace", "sys.setprofile", "sys.addaudithook", "sys.monitoring.register_callback")
# The packages whose hooks call nothing of the project's. doctest only puts back the one that it found.
_HARMLESS_HOOKS = ("coverage", "hypothesis", "doctest", "cProfile", "debugpy", "pydevd", "_pydevd_bundle")
_LISTINGS = ("os.listdir", "os.scandir")
# Two tests that do any of this at once could disturb each other.
_ACTS = (
    *(f"os.{name}" for name in "mkdir remove rename rmdir symlink link chmod chown truncate utime".split()),  # noqa: SIM905
    *("os.kill", "os.killpg", "os.exec", "os.forkpty", "fcntl.flock", "fcntl.lockf"),
    *("socket.bind", "socket.sendto", "_thread.start_new_thread", "_thread.start_joinable_thread"),
)
# These check a source's times before they use it again, which the observer sees.
_SOURCE_READERS = ("linecache", "tokenize")
_PROBE = f"{places.HELPER}.probe"
_NOWHERE = (os.devnull, ":memory:")
_BYTECODE = f"{places.SEPARATOR}__pycache__"
_Code = type((lambda: None).__code__)
_WRITE_ONLY, _WRITING = os.O_WRONLY, os.O_WRONLY | os.O_RDWR | os.O_CREAT


def _is_generated(raw: "Any", caller: "Any") -> bool:
    """Text that is evaluated, as opposed to a library's module."""
    return (
        not raw.co_filename.startswith(("<frozen ", *places.HELPER_FILES))
        and not places.is_absolute(raw.co_filename)
        and places.package_of(caller.f_globals) != "importlib"
    )


def _names_of(raw: "Any") -> "list[str]":
    names = list(raw.co_names)
    for constant in raw.co_consts:
        if type(constant) is _Code or type(constant) is str:
            names += names_in(constant) if type(constant) is str else _names_of(constant)
    return names


class Audit:
    def __init__(self, ledger: Ledger, recorder: Recorder, heap: Heap) -> None:
        self._ledger = ledger
        self._recorder = recorder
        self._is_own_fork = False
        self.spawns = self.programs = 0
        # The project's files that a library read and may have kept, with how many tests had begun.
        self.kept_files: dict[str, int] = {}
        # Called before a test acts.
        self.on_act: Callable[[], None] = lambda: None
        self.on_sleep: Callable[[], None] = lambda: None
        handlers: dict[str, Callable[[Any, Any], None]] = {
            "exec": self._executed,
            "compile": self._compiled,
            "os.putenv": self._set_variable,
            "os.unsetenv": self._set_variable,
            "open": self._opened,
            "time.sleep": lambda _args, _caller: self.on_sleep(),
            "pickle.find_class": self._unpickled,
            **dict.fromkeys(VIEWS, lambda _args, _caller: heap.thaw()),
            **dict.fromkeys(_LISTINGS, self._reached_out),
            **dict.fromkeys(("socket.connect", "sqlite3.connect"), self._connected),
            **dict.fromkeys(_ACTS, self._acted),
            **dict.fromkeys(("os.system", "os.posix_spawn", "subprocess.Popen"), self._spawned),
        }
        if recorder.lack is None:
            handlers["object.__getattr__"] = self._inspected
            handlers.update(dict.fromkeys(_HOOK_INSTALLERS, self._hooked))

        def hear(event: str, args: "tuple[Any, ...]") -> None:
            if event in handlers and (event != "object.__getattr__" or args[1] in _CODE_ATTRIBUTES):
                try:
                    caller = real.frame_at().f_back
                    # The runtime observer stands between a caller and some functions, and lends variables.
                    while caller is not None and caller.f_globals.get("__package__") == _PROBE:
                        if event.endswith("env"):
                            return
                        caller = caller.f_back
                    handlers[event](args, caller)
                except RecursionError:
                    ledger.current.is_blind = True
                except Exception as error:
                    ledger.fail(error)

        self._handlers = handlers
        sys.addaudithook(hear)
        if not real.IS_WINDOWS:
            os.register_at_fork(before=self._forking, after_in_child=self._forked)

    def end(self) -> None:
        self._handlers.clear()

    def _executed(self, args: "Any", caller: "Any") -> None:
        raw, current = args[0], self._ledger.current
        if type(raw) is not _Code:
            return
        module = self._ledger.modules.get(raw.co_filename)
        # pytest's bytecode keeps the name that the file had when it was compiled.
        is_awaited = module is None and type(current) is Module and not current.all_code
        if is_awaited and raw.co_filename.endswith(places.SEPARATOR + current.label.rpartition("/")[2]):
            module = current if type(current) is Module and places.is_project(raw.co_filename) else None
        if module is not None:
            self._recorder.adopt(module, raw)
        elif raw.co_filename.startswith("<doctest "):
            self._mention(*_names_of(raw), "__doc__")
        elif (
            caller and _is_generated(raw, caller) and (self._ledger.test or places.actor(caller) is not None)
        ):
            self._mention(*_names_of(raw))

    def _mention(self, *names: str) -> None:
        for unit in (self._ledger.current, *self._recorder.keepers):
            unit.mentions = unit.mentions.union(names)

    def _unpickled(self, args: "Any", _caller: "Any") -> None:
        module = self._ledger.module_of(objects.module_variables(real.modules.get(args[0])) or {})
        self._ledger.current.needs.update(filter(None, [module]))
        self._mention(*words_of(args[1]))

    def _set_variable(self, args: "Any", _caller: "Any") -> None:
        name = real.variable_name(args[0])
        if not name.startswith("PYTEST_"):
            for unit in self._ledger.active[1:]:
                self._ledger.variables_set.setdefault(unit, set()).add(name)

    def _compiled(self, args: "Any", _caller: "Any") -> None:
        if type(args[1]) is str and args[1] in self._ledger.modules:
            self._ledger.modules[args[1]].is_compiled = True

    def _inspected(self, args: "Any", caller: "Any") -> None:
        package = places.package_of(caller.f_globals) if caller else ""
        if package in ("_pytest", places.HELPER):
            return
        if package == "inspect" and caller.f_code.co_name in _SIGNATURE_READERS:
            return
        # Asking for the attribute would come back here, and the collector's view does not.
        for held in real.referents(args[0]):
            if type(held) is _Code:
                self._recorder.count(held)

    def _hooked(self, _args: "Any", caller: "Any") -> None:
        while caller is not None and places.package_of(caller.f_globals) == places.HELPER:
            caller = caller.f_back
        variables = caller.f_globals if caller else {}
        installers = [variables]
        if places.package_of(variables) == "threading":
            # A new thread installs the hooks that someone left for it.
            hooks = [variables.get(name) for name in ("_trace_hook", "_profile_hook")]
            installers = [getattr(hook, "__globals__", {}) for hook in hooks if hook is not None]
        if any(places.package_of(installer) not in _HARMLESS_HOOKS for installer in installers):
            # The interpreter reports no call that is made from within such a hook.
            self._recorder.lose("the run installed a trace, profile or audit hook")

    def _reached_out(self, _args: "Any", _caller: "Any") -> None:
        segment = self._ledger.current.segments[0]
        for kept in self._recorder.keepers:
            if segment not in kept.segments:
                kept.segments += (segment,)

    def _act(self) -> None:
        if self._ledger.test is not None:
            self._ledger.test.acts = True
            self.on_act()

    def _acted(self, args: "Any", caller: "Any") -> None:
        package = places.package_of(caller.f_globals) if caller else ""
        # Bytecode is written whole, whoever comes first.
        is_harmless = args and type(args[0]) is str and (args[0] in _NOWHERE or _BYTECODE in args[0])
        if not is_harmless and package not in ("importlib", places.HELPER):
            self._act()

    def _connected(self, args: "Any", caller: "Any") -> None:
        self._reached_out(args, caller)
        self._acted(args, caller)

    def _spawned(self, args: "Any", caller: "Any") -> None:
        self._reached_out(args, caller)
        self._act()
        ends = caller.f_locals if caller and caller.f_globals.get("__name__") == "subprocess" else {}
        self.programs += 1
        self.spawns += -1 in (ends.get("c2pwrite", -1), ends.get("errwrite", -1))

    def _opened(self, args: "Any", caller: "Any") -> None:
        path, _mode, flags = args
        if self._ledger.current is self._ledger.common or caller is None or type(path) is int:
            return
        if flags & _WRITING:
            self._acted(args, caller)
        if caller.f_globals is vars(real.machinery) or places.package_of(caller.f_globals) in _SOURCE_READERS:
            return
        self._reached_out(args, caller)
        if flags & _WRITE_ONLY:
            return
        if type(path) not in (str, bytes) and not objects.class_module(type(path)).startswith("pathlib"):
            return
        path = real.path_text(path)
        path = path if isinstance(path, str) else path.decode("utf-8", "surrogateescape")
        if not places.is_absolute(path):
            if not places.actor(caller):
                return
            path = f"{real.working_folder()}{places.SEPARATOR}{path}"
        if places.is_project_data(path) and _BYTECODE not in path and places.actor(caller):
            self.kept_files.setdefault(path, len(self._ledger.tests))

    def _forking(self) -> None:
        caller = real.frame_at().f_back
        self._is_own_fork = caller is not None and places.package_of(caller.f_globals) == places.HELPER
        if not self._is_own_fork:
            self._act()
            # What the child enters stays in the child.
            self._ledger.current.is_blind = True
            self.spawns += 1
            self.programs += 1

    def _forked(self) -> None:
        self._ledger.is_forked_child |= not self._is_own_fork
