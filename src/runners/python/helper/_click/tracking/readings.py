"""Notes who reads a variable of the environment, or a file's times."""

import os

from .. import marks
from . import places, real
from .import_graph import ImportGraph
from .recorder import Recorder
from .units import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

__builtins__ = real.BUILTINS

_RUNNERS_KEYS = tuple(map(real.variable_key, ("PYTEST_CURRENT_TEST", "PYTEST_VERSION")))
_TERMINAL = ("TERM", "TERMINFO", "TERMINFO_DIRS", "COLUMNS", "LINES")
# Native code reads these without `os.environ`.
NATIVE_READERS = {"curses": _TERMINAL, "_curses": _TERMINAL, "readline": (*_TERMINAL, "INPUTRC")}
LOCALE_VARIABLES = ("LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "LC_COLLATE", "LC_TIME", "LC_NUMERIC",
                    "LC_MONETARY", "LC_MESSAGES")  # fmt: skip
# These use a time only to tell whether a file has changed, or to copy it.
_TIME_KEEPERS = frozenset(
    ("importlib", "linecache", "shutil", "zipimport", "importlib_metadata", *places.RUNNERS),
)


# A worker sets these after it has started, so they are no part of the environment that Click compares.
WORKER_VARIABLE = "the worker's variable "


def worker_variable(name: str) -> str:
    return f"{real.environment.get(real.variable_key(name))!r}"


def follow_variables(ledger: Ledger, recorder: Recorder, imports: ImportGraph) -> None:
    def note(name: str) -> None:
        try:
            reader = places.actor(real.frame_at(2))
            if name.startswith("PYTEST_XDIST_"):
                # A library asks which worker it is in only to keep its files apart.
                for one in (ledger.current, *recorder.keepers) if reader == "" else ():
                    one.facts[WORKER_VARIABLE + name] = worker_variable(name)
            elif reader is not None:
                # A library is imported once, for all who use it.
                unit = ledger.common if reader and imports.library_depth else ledger.current
                for one in (unit, *recorder.keepers):
                    one.read_variable(name)
        except Exception:
            ledger.current.variables = ("*",)

    def noting(encode: "Callable[[Any], bytes]") -> "Callable[[Any], bytes]":
        def encodekey(key: object) -> bytes:
            __tracebackhide__ = True
            encoded = encode(key)
            if encoded not in _RUNNERS_KEYS:
                note(real.variable_name(encoded))
            return encoded

        return encodekey

    def listing(method: "Callable[[Any], object]") -> "Callable[[Any], object]":
        def list_all(self: object) -> object:
            note("*")
            return method(self)

        return list_all

    # Wrapping the keys' encoder leaves the traceback of a missing variable as it is.
    for environ in (os.environ,) if real.IS_WINDOWS else (os.environ, os.environb):
        vars(environ)["encodekey"] = noting(vars(environ)["encodekey"])
    kind = type(os.environ)
    for name in ("__iter__", "__len__", "__repr__"):
        setattr(kind, name, listing(getattr(kind, name)))


def follow_times() -> None:
    def noting(member: "Any") -> property:
        def read(status: "Any") -> object:
            caller = real.frame_at().f_back
            if caller is not None and caller.f_globals.get("__name__") == "genericpath":
                caller = caller.f_back
            if caller is None or places.package_of(caller.f_globals) not in _TIME_KEEPERS:
                marks.send("time", f"{status.st_ino}")
            return member.__get__(status)

        return property(read, doc=member.__doc__)

    for name in ("st_mtime", "st_ctime", "st_mtime_ns", "st_ctime_ns"):
        setattr(os.stat_result, name, noting(vars(os.stat_result)[name]))
