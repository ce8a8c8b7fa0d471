"""Excuses the listing that a glob makes: only the names that match its pattern matter."""

import os
import sys

from . import imports, marks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from .launch import Launch

_MATCHES = "the names that match "
# Click reads a pattern as Python does only without these.
_INEXACT = ("[", "]", "{", "}", "\\", "/", "\n", "**")
_list_folder, _absolute = os.listdir, os.path.abspath


def excuse(launch: "Launch") -> None:
    def scope_for(folder: object, pattern: object) -> "tuple[str, ...] | None":
        if type(folder) is not str or type(pattern) is not str or any(map(pattern.__contains__, _INEXACT)):
            return None
        # On Windows a pattern matches in any case.
        if launch.is_in_test or os.name == "nt" or ("*" not in pattern and "?" not in pattern):
            return None
        if launch.process is not None:
            launch.process.depend_on_path(_MATCHES, f"{_absolute(folder)}/{pattern}")
        return ("discover", "n" + pattern)

    def excuse_glob(glob: "Any") -> None:
        match = glob._glob1

        def _glob1(folder: object, pattern: object, *args: object, **keywords: object) -> object:
            is_relative_to_descriptor = len(args) > 1 and args[0] is not None
            scope = None if is_relative_to_descriptor else scope_for(folder, pattern)
            return (marks.within(scope, match) if scope else match)(folder, pattern, *args, **keywords)

        glob._glob1 = _glob1

    def excuse_paths(pathlib: "Any") -> None:
        find = pathlib.Path.glob

        def glob(path: object, pattern: object, **keywords: object) -> object:
            __tracebackhide__ = True
            # From Python 3.13 the call itself lists the folder.
            is_plain = type(path) is pathlib.PosixPath and not keywords
            scope = scope_for(f"{path}", pattern) if is_plain else None
            if scope is None:
                return find(path, pattern, **keywords)
            return _excused(marks.within(scope, find)(path, pattern), marks.within(scope, next))

        glob.__doc__, glob.__module__, glob.__qualname__ = find.__doc__, find.__module__, find.__qualname__
        pathlib.Path.glob = glob

    imports.after_import("glob", excuse_glob)
    imports.after_import("pathlib", excuse_paths)
    if launch.process is not None:
        launch.process.facts.tell_of_paths(_MATCHES, _matches)


def _excused(paths: "Iterator[object]", step: "Callable[..., object]") -> "Iterator[object]":
    while (path := step(paths, None)) is not None:
        yield path


def _matches(place: str) -> "str | None":
    folder, _, pattern = place.rpartition("/")
    fnmatch = sys.modules.get("fnmatch")
    try:
        names = marks.within(("discover", "n" + pattern), _list_folder)(folder or "/")
    except (OSError, ValueError):
        names = []
    return f"{sorted(fnmatch.filter(names, pattern))}" if fnmatch else None
