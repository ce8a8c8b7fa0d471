"""Keeps the garbage collector from going again and again over what collection and the tracker have built.

Those objects are frozen, so only the collections that come by chance pass them over. Whoever asks for a
collection or for the collector's view gets all of it, as does the interpreter when it exits.
"""

from . import places, real

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

__builtins__ = real.BUILTINS

_gc = real.built_in("gc")
_freeze, _unfreeze, _counts, _thresholds = _gc.freeze, _gc.unfreeze, _gc.get_count, _gc.get_threshold
_referrers = _gc.get_referrers
_OLDEST = 2
VIEWS = ("gc.get_objects", "gc.get_referrers")


class Heap:
    def __init__(self) -> None:
        # Called before a collection that the project has asked for.
        self.on_request: Callable[[], None] = lambda: None
        # Called before one that has come by itself, in code other than the helper's.
        self.on_chance: Callable[[], None] = lambda: None
        # While the runner collects, nearly all that survives a collection stays.
        self.is_growing = True
        self._clean_for: object = None
        self._is_frozen = self._is_asked_for = self._is_over = False
        self._witness = [object()]
        real.on_collection.append(self._collecting)

    def freeze(self) -> None:
        if self._is_in_charge():
            self._is_frozen = True
            _freeze()
            self._witness = [object()]

    def thaw(self) -> None:
        was_frozen, self._is_frozen = self._is_frozen, False
        if was_frozen and self._is_in_charge():
            _unfreeze()

    def _is_in_charge(self) -> bool:
        """Until the project freezes objects itself. All that was there then stays frozen, as it does bare."""
        was_frozen, self._is_frozen = self._is_frozen, False
        # The collector's view leaves out what is frozen. Asking for it comes back to `thaw`.
        if self._witness and not any(one is self._witness for one in _referrers(self._witness[0])):
            self._witness = []
        self._is_frozen = was_frozen
        return bool(self._witness)

    def hand_back(self) -> None:
        self._is_over, self._clean_for = True, None
        self.thaw()

    def _collecting(self, phase: str, details: "dict[str, int]") -> None:
        if self._is_over:
            return
        if phase == "start":
            self._is_asked_for = details["generation"] == _OLDEST and not _is_due()
        caller: Any = real.frame_at().f_back if self._is_asked_for else None
        package = places.package_of(caller.f_globals) if caller else ""
        if phase == "stop":
            # pytest collects several times in one loop. After a round that found nothing, none will.
            self._clean_for = caller if package == "_pytest" and not details["collected"] else None
            if self._is_asked_for or (self.is_growing and details["generation"]):
                self.freeze()
        elif self._is_asked_for and (caller is None or caller is not self._clean_for):
            self.thaw()
            if caller is not None and package not in places.RUNNERS:
                self.on_request()
        elif not self._is_asked_for and details["generation"] and not _is_helpers(real.frame_at().f_back):
            self.on_chance()


def _is_helpers(frame: "Any") -> bool:
    return frame is None or places.package_of(frame.f_globals) == places.HELPER


def _is_due() -> bool:
    """Whether the interpreter would start a full collection by itself now."""
    counts, thresholds = _counts(), _thresholds()
    return bool(real.is_collecting() and counts[0] > thresholds[0] > 0 and counts[2] > thresholds[2])
