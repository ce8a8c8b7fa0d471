"""Tells of native code, whose calls raise no audit event."""

from . import files, stand_ins
from .channel import tell
from .stand_ins import before, replace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Function = Callable[..., Any]

# Their import tables name calls that take a path, for a backtrace or a library of mathematics. No function
# of theirs opens a file itself, apart from the parser's, which is followed below.
_KNOWN_PACKAGES = ("ast_serialize", "hypothesis", "numpy", "orjson", "pydantic_core", "rpds")
_STANDARD_FOLDERS = ("lib-dynload", "DLLs")
_STANDARD_OPENERS = ("_dbm", "_gdbm", "_tkinter")
_SYSTEM_LIBRARIES = ("kernel32", "shell32", "user32", "msvcrt", "libc", "libm", "libpthread", "libsystem")
# Libraries look these up as they load.
_HARMLESS_FUNCTIONS = (
    *("Py", "_Py", "GetLastError", "GetStdHandle", "GetCommandLine", "CommandLineToArgv", "LocalFree"),
    *("GetConsole", "SetConsole", "FillConsole", "ReadConsole", "WriteConsole", "pthread_setname"),
)


def note_module(name: str, path: str) -> None:
    folder = path.replace("\\", "/").split("/")[-2:][0]
    is_known = folder in _STANDARD_FOLDERS or (
        name.partition(".")[0] in _KNOWN_PACKAGES and "-packages" in path
    )
    files.look("read" if is_known else "library", path)


def note_import(name: str) -> None:
    if name in _STANDARD_OPENERS:
        tell("blind", f"it imported {name}, which opens files")


def _import(name: str, path: "str | None", *_search: object) -> None:
    """The event has a path only for a native module."""
    note_import(name)
    if path is None:
        stand_ins.importing(name)
    else:
        note_module(name, path)


def _load_library(name: object) -> None:
    stem = f"{name}".lower().replace("/usr/lib/", "", 1).partition(".")[0]
    if name is not None and stem not in _SYSTEM_LIBRARIES:
        files.look("read", name)
        tell("blind", f"it loaded {name} through ctypes")


def _find_function(_library: object, name: object) -> None:
    if not f"{name}".startswith(_HARMLESS_FUNCTIONS):
        tell("blind", f"it calls {name} through ctypes")


def _patch_parser(module: "Any") -> None:
    """mypy's."""

    def parse(fnam: str, source: object = None, *_args: object, **_keywords: object) -> None:
        if source is None:
            files.look("read", fnam)

    replace(module, "parse", before(parse))


def _unseen(what: str) -> "Function":
    return lambda *_: tell("blind", f"it {what}")


HANDLERS: "dict[str, Function]" = {
    "import": _import,
    "ctypes.dlopen": _load_library,
    **dict.fromkeys(("ctypes.dlsym", "ctypes.dlsym/handle"), _find_function),
    "sqlite3.load_extension": _unseen("loaded an extension of SQLite"),
    "cpython.PyInterpreterState_New": _unseen("started a second interpreter"),
}


def install() -> None:
    stand_ins.on_import("ast_serialize", _patch_parser)
