"""The generators of random numbers that libraries keep for everyone, such as those of `random` and NumPy."""

from . import objects, places, real
from .real import address

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

__builtins__ = real.BUILTINS

# By the native class that holds it: a state that `==` can compare.
_READERS: "dict[str, Callable[[Any, Any], object]]" = {
    "_random.Random": lambda cls, generator: cls.getstate(generator),
    "numpy.random.mtrand.RandomState": lambda cls, generator: _plain(cls.get_state(generator, legacy=False)),
    "torch._C.Generator": lambda cls, generator: _plain(cls.get_state(generator)),
}


def is_seeding(name: str) -> bool:
    return name in ("seed", "reseed_random") or name.startswith("seed_") or name.endswith("_seed")


class Generators:
    def __init__(self) -> None:
        self._searched: set[str] = set()
        self._count = 0
        self._found: dict[int, tuple[object, Any]] = {}
        self._states: dict[int, object] = {}
        self.have_moved()

    def have_moved(self) -> bool:
        """Whether one was used since the last call. One that has come since then may have been."""
        if len(real.modules) != self._count:
            self._search()
        before = self._states
        self._states = {
            key: _READERS[objects.class_name(cls)](cls, one) for key, (one, cls) in self._found.items()
        }
        return self._states != before

    def _search(self) -> None:
        self._count = len(real.modules)
        values: list[object] = []
        for name in real.modules.keys() - self._searched:
            self._searched.add(name)
            variables = objects.module_variables(real.modules.get(name)) or {}
            values += variables.values() if places.package_of(variables) else ()
        kinds = {address(type(value)): type(value) for value in values}
        natives = {key: native for key, kind in kinds.items() for native in _natives(kind)}
        for value in values:
            if address(type(value)) in natives:
                self._found[address(value)] = (value, natives[address(type(value))])


def _natives(cls: type) -> "list[object]":
    return [one for one in objects.ancestry(cls) if objects.class_name(one) in _READERS]


def _plain(state: "Any") -> object:
    """Arrays become lists."""
    if type(state) is dict:
        return {key: _plain(part) for key, part in state.items()}
    return state.tolist() if hasattr(state, "tolist") else state
