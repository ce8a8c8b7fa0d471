"""The tracker's own facts, all as they stood after collection."""

import sys

from . import objects, places, real
from .import_graph import RESOLUTION
from .units import Ledger, Module
from .values import Hasher, TooLarge

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = real.BUILTINS

# Facts under these names never change. They label results, so that a concern can name them.
LEFT = "what tests leave in "
_FIXTURE = "the fixture "
PRESENCE = "the presence of the module "
_STATE, _STATE_END = "the state of ", " after collection"


def state_name(module: Module) -> str:
    return f"{_STATE}{module.label}{_STATE_END}"


def is_state(name: str) -> bool:
    return name.startswith(_STATE) and name.endswith(_STATE_END)


class Facts:
    def __init__(self, ledger: Ledger, common: "dict[str, str]") -> None:
        self._ledger = ledger
        self._path = [entry for entry in sys.path if type(entry) is str]
        self.loaded = {name: _origin(module) for name, module in list(real.modules.items())}
        self._texts: dict[str, str | None] = dict(common)
        self._refers: list[tuple[Module, set[Module]]] = []
        ledger.common.facts.update(common)
        for module in list(ledger.modules.values()):
            if module.namespaces or module.all_code:
                self._texts[state_name(module)] = self._hash(module)
        for module, refers in self._refers:
            module.needs |= refers

    def _hash(self, module: Module) -> "str | None":
        hasher = Hasher(self._ledger, module)
        self._refers.append((module, hasher.refers))
        try:
            return hasher.of_module(module)
        except (TooLarge, RecursionError, RuntimeError):
            return None

    def is_own(self, name: str) -> bool:
        return is_state(name) or name in self._texts or name.startswith((LEFT, _FIXTURE, PRESENCE, RESOLUTION))

    def text(self, name: str) -> "str | None":
        """`None` if it cannot be told."""
        if name not in self._texts:
            if name.startswith(RESOLUTION):
                self._texts[name] = self._resolve(name[len(RESOLUTION) :])
            elif name.startswith(PRESENCE):
                return "imported" if name[len(PRESENCE) :] in self.loaded else "not imported"
            else:
                return "not imported" if name.startswith(_STATE) else ""
        return self._texts[name]

    def _resolve(self, name: str) -> str:
        if name in sys.builtin_module_names or real.is_frozen(name):
            return "the interpreter"
        origin = self.loaded.get(name)
        if origin is None:
            spec = real.machinery.PathFinder.find_spec(name, self._path)
            origin = "nowhere" if spec is None else spec.origin or "a namespace"
        return places.portable(origin)


def _origin(module: "Any") -> "str | None":
    path = (objects.module_variables(module) or {}).get("__file__")
    return path if type(path) is str else None
