"""Blocks within which an error of the tracker's is noted, and reaches no test."""

from . import real
from .heap import Heap
from .units import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

__builtins__ = real.BUILTINS


class Scope:
    def __init__(self, ledger: Ledger, begin: "Callable[[], Any]", end: "Callable[[Any], object]") -> None:
        self._guard, self._begin, self._end = Guard(ledger), begin, end
        self._begun: Any = None

    def __enter__(self) -> None:
        with self._guard:
            self._begun = self._begin()

    def __exit__(self, *_error: object) -> None:
        with self._guard:
            if self._begun:
                self._end(self._begun)


class Guard:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: "BaseException | None", _traceback: object) -> bool:
        if isinstance(error, Exception):
            self._ledger.fail(error)
        return isinstance(error, Exception)


class Bulk(Guard):
    """For work that makes many objects, over which the collector would go again and again."""

    def __init__(self, ledger: Ledger, heap: "Heap | None" = None) -> None:
        """With a heap, what the work leaves is there to stay."""
        super().__init__(ledger)
        self._heap = heap

    def __enter__(self) -> None:
        # Another thread could see it.
        self._is_paused = real.is_collecting() and not real.count_threads()
        if self._is_paused:
            real.stop_collecting()

    def __exit__(self, kind: object, error: "BaseException | None", traceback: object) -> bool:
        if self._is_paused:
            if self._heap is not None:
                self._heap.freeze()
            real.start_collecting()
        return super().__exit__(kind, error, traceback)
