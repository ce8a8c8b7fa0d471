"""Work that is done anew in every run, and so counts for no test."""

from . import real
from .units import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = real.BUILTINS

_NO_UNIT = 4294967295


class Aside:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._depth = 0

    def __enter__(self) -> None:
        self._depth += 1
        if self._depth == 1:
            self._load, real.bootstrap._load_unlocked = real.bootstrap._load_unlocked, self._load_for_all
            self._ledger.speak(_NO_UNIT)

    def __exit__(self, *_error: object) -> None:
        self._depth -= 1
        if self._depth == 0:
            real.bootstrap._load_unlocked = self._load
            self._ledger.speak(self._ledger.current.segments[0])

    @real.as_import_machinery
    def _load_for_all(self, spec: object) -> "Any":
        """A module stays loaded for the tests."""
        depth, self._depth = self._depth, 1
        self.__exit__()
        try:
            return self._load(spec)
        finally:
            self.__enter__()
            self._depth = depth
