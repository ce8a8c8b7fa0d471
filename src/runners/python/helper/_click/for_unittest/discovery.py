"""Excuses unittest's search for test modules.

The loader gets its own view of `os`, so that no frame of Click's shows in a traceback.
"""

import os
import sys

from .. import marks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..launch import Launch


class _View:
    def __init__(self, module: object, **replaced: object) -> None:
        self._module = module
        vars(self).update(replaced)

    def __getattr__(self, name: str) -> object:
        return getattr(self._module, name)


def excuse(launch: "Launch", loader: "Any") -> None:
    path = _View(os.path, isfile=_excused(launch, os.path.isfile), isdir=_excused(launch, os.path.isdir))
    loader.os = _View(os, listdir=_excused(launch, os.listdir), path=path)


def _excused(launch: "Launch", look: "Callable[[str], object]") -> "Callable[[str], object]":
    def excused(path: str) -> object:
        caller = sys._getframe(1)
        pattern = caller.f_locals.get("pattern")
        if launch.is_in_test or caller.f_code.co_name == "discover" or not isinstance(pattern, str):
            return look(path)
        # Discovery enters packages only, and imports each one that it enters.
        return marks.within(("discover", "n" + pattern, "n__init__.py", "b__init__.py", "p*.*"), look)(path)

    return excused
