"""State that tests share and no walk over objects shows: a seeded generator, and the lists of subclasses."""

from . import objects, real
from .members import Members
from .units import Ledger

__builtins__ = real.BUILTINS

_CHANCE, _SUBCLASSES = "the state of random", "__subclasses__"
_subclasses_of = vars(type)["__subclasses__"]


class Unseen:
    def __init__(self, ledger: Ledger, members: Members) -> None:
        mentioned = {name for code in list(ledger.code.values()) for name in code.raw.co_names}
        # Without a seed, no test can rely on what the others drew.
        self.is_seeded = "seed" in mentioned
        self._classes = [one.cls for one in members.classes.values()] if _SUBCLASSES in mentioned else []
        self._chance = self._state_of_random()
        self._subclasses = self._all_subclasses()

    def changes(self) -> "list[str]":
        """The keys of what has changed since the last call."""
        if not self.is_seeded and not self._classes:
            return []
        chance, subclasses = self._state_of_random(), self._all_subclasses()
        found = [_CHANCE] if chance != self._chance else []
        found += [_SUBCLASSES] if subclasses - self._subclasses else []
        self._chance, self._subclasses = chance, subclasses
        return found

    def _state_of_random(self) -> object:
        generator = (objects.module_variables(real.modules.get("random")) or {}).get("_inst")
        native = (objects.module_variables(real.modules.get("_random")) or {}).get("Random")
        is_there = self.is_seeded and native is not None and issubclass(type(generator), native)
        return objects.class_variables(native)["getstate"](generator) if is_there else None

    def _all_subclasses(self) -> "set[int]":
        return set(map(real.address, real.flatten(map(_subclasses_of, self._classes))))
