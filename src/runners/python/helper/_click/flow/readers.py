"""Notes who reads the command line, or asks which distributions are installed.

Both can differ between two runs that share their results.
"""

import sys

from .. import imports
from ..tracking import places, real
from . import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .process import Process

__builtins__ = real.BUILTINS

_COMMAND, _PROGRAM, _WORD = "the command line", "the program's name", "whether the command line has "
_NAMED, _ALL, _WITH_ENTRY_POINTS = "the distribution ", "the installed distributions", "the entry points"
_READS = ("__getitem__", "__iter__", "__len__", "__contains__", "__eq__", "__ne__", "__repr__", "__add__",
          "__reversed__", "copy", "count", "index")  # fmt: skip


def watched(members: "list[Any]", on_read: "Callable[[str, tuple[Any, ...]], None]") -> "list[Any]":
    """A list that tells of each read, with the method's name and arguments."""

    def telling(name: str) -> "Callable[..., object]":
        method = getattr(list, name)

        def read(self: object, *args: object) -> object:
            __tracebackhide__ = True
            on_read(name, args)
            return method(self, *args)

        return read

    methods: dict[str, Any] = {name: telling(name) for name in _READS}
    methods["__radd__"] = lambda self, other: other + self.copy() if type(other) is list else NotImplemented
    methods["__reduce_ex__"] = lambda self, _protocol: (list, (self.copy(),))
    made: list[Any] = type("list", (list,), {**methods, "__module__": "builtins", "__slots__": ()})(members)
    return made


def follow_command_line(process: "Process") -> None:
    def on_read(method: str, args: "tuple[Any, ...]") -> None:
        if not process.is_reader(real.frame_at(2)):
            return
        if method == "__contains__" and type(args[0]) is str:
            process.depend(_WORD + args[0])
        else:
            is_name = method == "__getitem__" and type(args[0]) is int and args[0] == 0
            process.depend(_PROGRAM if is_name else _COMMAND)

    # With `-m`, the first word is filled in later.
    arguments, program = sys.argv[1:], sys.orig_argv if hasattr(sys, "orig_argv") else sys.argv[:]
    program = program[1 : len(program) - len(arguments)]
    process.facts.texts[_PROGRAM] = places.portable(f"{program}")
    process.facts.texts[_COMMAND] = real.digest(places.portable(f"{program} {arguments}"))
    process.facts.tellers[_WORD] = lambda word: f"{word in arguments}"
    sys.argv = watched(sys.argv, on_read)


def follow_distributions(process: "Process") -> None:
    def follow(metadata: "Any") -> None:
        search = metadata.FastPath.search

        def noting(self: object, sought: "Any") -> object:
            caller: Any = real.frame_at(1)
            if places.actor(caller) is not None:
                name = getattr(sought, "name", sought)
                while caller is not None and caller.f_code.co_name != "entry_points":
                    caller = caller.f_back
                process.depend(_NAMED + _normal(name) if name else _WITH_ENTRY_POINTS if caller else _ALL)
            return search(self, sought)

        metadata.FastPath.search = noting

    listings: dict[str, list[str]] = {}

    def installed() -> "list[tuple[str, str]]":
        folders = [folder or "." for folder in sys.path if type(folder) is str]
        for folder in set(folders) - listings.keys():
            with process.tracker.aside():
                listings[folder] = imports.list_metadata(system.list_folder, folder)
        return sorted({(name, folder) for folder in folders for name in listings[folder]})

    has_entry_points: dict[tuple[str, str], bool] = {}

    def having_entry_points(_rest: str) -> str:
        present = installed()
        for name, folder in present:
            if (name, folder) not in has_entry_points:
                with process.tracker.aside():
                    has_entry_points[name, folder] = _has(f"{folder}/{name}/entry_points.txt")
        return real.digest(f"{[name for name, folder in present if has_entry_points[name, folder]]}")

    def named(sought: str) -> str:
        return f"{[name for name, _ in installed() if _normal(name).startswith(sought + '_')]}"

    process.facts.tellers[_NAMED] = named
    process.facts.tellers[_ALL] = lambda _rest: real.digest(f"{[name for name, _ in installed()]}")
    process.facts.tellers[_WITH_ENTRY_POINTS] = having_entry_points
    for name in ("importlib.metadata", "importlib_metadata"):
        imports.after_import(name, follow)


def _normal(name: str) -> str:
    return "_".join(name.lower().replace("-", " ").replace(".", " ").replace("_", " ").split())


def _has(path: str) -> bool:
    try:
        return bool(system.read_file(path))
    except OSError:
        return False
